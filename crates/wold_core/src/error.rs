//! One diagnostic for every fault in a user's files: where, why, and what to do.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A result whose failure is a fault in a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault in a file. It prints as `file:line: cause`, with the mend on the next line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The file at fault.
    pub file: PathBuf,
    /// The line in a text file, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What the user can do about it.
    pub mend: String,
}

impl Error {
    /// A fault in `file` as a whole.
    pub fn new(file: impl AsRef<Path>, cause: impl Display, mend: impl Display) -> Self {
        Self {
            file: file.as_ref().to_owned(),
            line: None,
            cause: cause.to_string(),
            mend: mend.to_string(),
        }
    }

    /// The same fault, at a line counted from 1.
    #[must_use]
    pub fn at_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}\n  help: {}", self.cause, self.mend)
    }
}

/// Turns an I/O failure into an [`Error`] that names its file.
pub trait IoContext<T> {
    /// Blames `file`.
    fn in_file(self, file: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let mend = match error.kind() {
                ErrorKind::UnexpectedEof => {
                    return Error::new(file, "the file is cut off", "copy or download it again");
                }
                _ if crate::held::is_held(&error) => {
                    "close the program that has it open, or check its permissions"
                }
                ErrorKind::NotFound => "check the path",
                ErrorKind::IsADirectory => "name a file, not a folder",
                ErrorKind::NotADirectory | ErrorKind::AlreadyExists => "choose another path",
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                    "check the permissions of the file and its folder"
                }
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some disk space",
                _ => "check the file and its disk, then try again",
            };
            Error::new(file, error, mend)
        })
    }
}

/// The known word that `typed` is most likely a slip for, if any is near.
pub fn closest_word<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&typed, word), word))
        // Likeness misses two swapped letters in a short word.
        .filter(|(likeness, word)| {
            *likeness > 0.78 || (word.len() > 2 && strsim::osa_distance(&typed, word) == 1)
        })
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_file_line_cause_and_mend() {
        let error = Error::new("a/world.toml", "no spacing", "add one").at_line(7);
        assert_eq!(error.to_string(), "a/world.toml:7: no spacing\n  help: add one");
    }

    #[test]
    fn only_a_near_word_is_suggested() {
        assert_eq!(closest_word("spaceing", ["origin", "spacing"]), Some("spacing"));
        assert_eq!(closest_word("banana", ["origin", "spacing"]), None);
    }
}
