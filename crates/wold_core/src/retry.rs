//! Retries changes to files that another program has open.
//!
//! On Windows, virus scanners and sync clients hold a new file for a moment, and it cannot be
//! renamed or deleted meanwhile.

use std::io;
use std::time::Duration;

/// Milliseconds between attempts, about two seconds in all.
const PAUSES: [u64; 8] = [5, 10, 25, 60, 150, 350, 600, 800];

/// Whether an operation may have failed only because another program has the file open.
pub(crate) fn is_in_use(error: &io::Error) -> bool {
    // Windows' codes for access denied, a sharing violation, a lock violation, and a mapped file.
    let is_windows_code = cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33 | 1224));
    is_windows_code || error.kind() == io::ErrorKind::ResourceBusy
}

/// Runs a file operation, and retries it for about two seconds while another program has the file open.
pub fn retry_while_in_use<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in PAUSES {
        match operation() {
            Err(error) if is_in_use(&error) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    operation()
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;

    use super::*;
    use crate::IoContext;

    fn failing(times: usize, kind: ErrorKind) -> (io::Result<()>, usize) {
        let mut tries = 0;
        let outcome = retry_while_in_use(|| {
            tries += 1;
            if tries > times { Ok(()) } else { Err(kind.into()) }
        });
        (outcome, tries)
    }

    #[test]
    fn only_a_held_file_is_tried_again_and_not_for_ever() {
        assert!(matches!(failing(3, ErrorKind::ResourceBusy), (Ok(()), 4)));
        assert!(matches!(failing(3, ErrorKind::NotFound), (Err(_), 1)));
        let error = failing(usize::MAX, ErrorKind::ResourceBusy).0.in_file("a.toml").unwrap_err();
        assert!(error.help.contains("close the program"), "{error}");
    }
}
