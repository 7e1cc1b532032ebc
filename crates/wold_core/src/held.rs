//! Copes with files that another program holds open, as Windows' scanners and sync clients do for a moment.

use std::io::{self, ErrorKind};
use std::time::Duration;

/// Milliseconds between tries, about two seconds in all.
const PAUSES: [u64; 8] = [5, 10, 25, 60, 150, 350, 600, 800];

/// Whether a failure may be for no other reason than that a program has the file open.
pub(crate) fn is_held(error: &io::Error) -> bool {
    // Access denied, a sharing violation, a lock violation, and a mapped file.
    error.kind() == ErrorKind::ResourceBusy
        || cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33 | 1224))
}

/// Makes a change to the disk, and tries again for a while if its file is held open.
#[doc(hidden)]
pub fn patiently<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in PAUSES {
        match change() {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    change()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::IoContext;

    fn failing(times: usize, kind: ErrorKind) -> (io::Result<()>, usize) {
        let mut tries = 0;
        let outcome = patiently(|| {
            tries += 1;
            if tries > times { Ok(()) } else { Err(kind.into()) }
        });
        (outcome, tries)
    }

    #[test]
    fn only_a_held_file_is_tried_again_and_not_for_ever() {
        assert!(matches!(failing(3, ErrorKind::ResourceBusy), (Ok(()), 4)));
        assert!(matches!(failing(3, ErrorKind::NotFound), (Err(_), 1)));
        let fault = failing(usize::MAX, ErrorKind::ResourceBusy).0.in_file("a.toml").unwrap_err();
        assert!(fault.mend.contains("close the program"), "{fault}");
    }
}
