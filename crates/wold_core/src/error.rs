//! The error for any problem with a user's files: where it is, why, and what to do.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::retry::is_in_use;

/// A result that fails with an [`Error`] about a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A problem with a file. It prints as `file:line: cause`, with the help on the next line.
///
/// Match on its [`kind`](Self::kind) to tell, say, a save that does not exist yet from a corrupt one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// What sort of problem it is.
    pub kind: ErrorKind,
    /// The file that has the problem.
    pub file: PathBuf,
    /// The line in a text file, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What the user can do about it.
    pub help: String,
}

/// The sorts of [`Error`] that a program may want to handle differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file does not exist.
    NotFound,
    /// The file is cut off, fails its checksum, or is a file of another kind.
    Corrupt,
    /// A later release of Wold wrote the file, in a format that this one cannot read.
    NewerVersion,
    /// The file could not be read or written, for a reason such as permissions or a full disk.
    Io,
    /// The file was read, and something that it says is wrong or past a limit.
    Invalid,
}

impl Error {
    /// An error of kind [`ErrorKind::Invalid`] in `file` as a whole.
    pub fn new(file: impl AsRef<Path>, cause: impl Display, help: impl Display) -> Self {
        Self {
            kind: ErrorKind::Invalid,
            file: file.as_ref().to_owned(),
            line: None,
            cause: cause.to_string(),
            help: help.to_string(),
        }
    }

    /// Sets the line of the error, counted from 1.
    #[must_use]
    pub fn at_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// Sets the kind of the error.
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// Describes an I/O error that an operation on `file` returned.
    pub fn from_io(file: impl AsRef<Path>, error: &io::Error) -> Self {
        use io::ErrorKind as Io;

        let help = match error.kind() {
            Io::UnexpectedEof => {
                return Self::new(file, "the file is cut off", "copy or download it again")
                    .with_kind(ErrorKind::Corrupt);
            }
            Io::NotFound => {
                return Self::new(file, error, "check the path").with_kind(ErrorKind::NotFound);
            }
            _ if is_in_use(error) => "close the program that has it open, or check its permissions",
            Io::IsADirectory => "name a file, not a folder",
            Io::NotADirectory | Io::AlreadyExists => "choose another path",
            Io::PermissionDenied | Io::ReadOnlyFilesystem => {
                "check the permissions of the file and its folder"
            }
            Io::StorageFull | Io::QuotaExceeded => "free some disk space",
            _ => "check the file and its disk, then try again",
        };
        Self::new(file, error, help).with_kind(ErrorKind::Io)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}\n  help: {}", self.cause, self.help)
    }
}

/// Turns an I/O error into an [`Error`] that names its file.
pub trait IoContext<T> {
    /// Names the file that the failed operation was on.
    fn in_file(self, file: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| Error::from_io(file, &error))
    }
}

/// The known word that `typed` is most likely a misspelling of, if any is close.
pub fn closest_word<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&typed, word), word))
        // Jaro-Winkler similarity misses two swapped letters in a short word.
        .filter(|(similarity, word)| {
            *similarity > 0.78 || (word.len() > 2 && strsim::osa_distance(&typed, word) == 1)
        })
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_file_line_cause_and_help() {
        let error = Error::new("a/world.toml", "no spacing", "add one").at_line(7);
        assert_eq!(error.to_string(), "a/world.toml:7: no spacing\n  help: add one");
    }

    #[test]
    fn only_a_near_word_is_suggested() {
        assert_eq!(closest_word("spaceing", ["origin", "spacing"]), Some("spacing"));
        assert_eq!(closest_word("banana", ["origin", "spacing"]), None);
    }
}
