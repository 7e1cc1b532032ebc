//! Splits the Play command into a program and its arguments.

/// The words of a command line as Windows splits it, or else as a POSIX shell does. `None` means that a quote is not closed.
pub(super) fn split(line: &str, is_on_windows: bool) -> Option<Vec<String>> {
    if is_on_windows { Some(winsplit::split(line)) } else { shlex::split(line) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_keeps_its_backslashes_and_double_quotes_work_everywhere() {
        let words = split(r#"target\release\game.exe "C:\My Worlds\a" \\host\share {baked}"#, true);
        let expected = [r"target\release\game.exe", r"C:\My Worlds\a", r"\\host\share", "{baked}"];
        assert_eq!(words.unwrap(), expected);
        for is_on_windows in [true, false] {
            let words = split(r#""../my game/run"  --at {from}"#, is_on_windows);
            assert_eq!(words.unwrap(), ["../my game/run", "--at", "{from}"]);
        }
    }
}
