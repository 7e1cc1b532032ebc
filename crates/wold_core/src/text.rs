//! Reads the text files that users write, and finds the line of whatever is wrong in TOML.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml_edit::{Document, DocumentMut, Item};

use crate::{Error, ErrorKind, IoContext, Result, closest_word};

/// The text of a file, whichever Unicode form it was saved in.
#[derive(Clone, Debug)]
pub struct TextFile {
    /// The path that errors name.
    pub file: PathBuf,
    /// The decoded text, without any byte order mark.
    pub text: String,
}

impl TextFile {
    /// A larger file is refused.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// Reads and decodes a file.
    pub fn read(file: &Path) -> Result<Self> {
        Self::decode(file, &Self::bytes(file)?)
    }

    /// A file's bytes, unless it is too large to be text.
    pub fn bytes(file: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|open| open.take(Self::MAX_BYTES + 1).read_to_end(&mut bytes))
            .in_file(file)?;
        if bytes.len() as u64 > Self::MAX_BYTES {
            return Err(Error::new(
                file,
                "the file is larger than 64 MiB",
                "split it, or restore it from version control",
            ));
        }
        Ok(bytes)
    }

    /// Decodes the bytes of `file`, which are UTF-8, or UTF-16 with a byte order mark.
    pub fn decode(file: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        // Old Macs end lines with a carriage return alone.
        let text = if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") };
        let read = Self { file: file.to_owned(), text };
        match read.text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
            Some(at) => Err(read
                .at_byte(Some(at), Error::new(file, "the text is not UTF-8", "save it as UTF-8"))),
            None => Ok(read),
        }
    }

    /// Reads any TOML whose `format` is no later than `newest`.
    pub fn table(&self, newest: i64) -> Result<toml::Table> {
        self.parse(newest, |table: &toml::Table| {
            table.get("format").and_then(toml::Value::as_integer).unwrap_or(newest)
        })
    }

    /// Reads a file whose version `format` gives. A newer one is refused, whatever else is in it.
    pub fn parse<T: DeserializeOwned>(&self, newest: i64, format: impl Fn(&T) -> i64) -> Result<T> {
        let parsed = toml::from_str(&self.text);
        let stated = || toml::from_str::<toml::Table>(&self.text).ok()?.get("format")?.as_integer();
        match parsed.as_ref().ok().map(format).or_else(stated).filter(|&format| format > newest) {
            Some(format) => {
                let cause = format!(
                    "this file has format version {format}, and this Wold reads up to {newest}"
                );
                let error = Error::new(&self.file, cause, "update Wold");
                Err(self.at_keys("format", error.with_kind(ErrorKind::NewerVersion)))
            }
            None => parsed.map_err(|error| self.explain(&error)),
        }
    }

    /// The text after `edit`, with comments, order and line ends as they were.
    pub fn edited(&self, edit: impl FnOnce(&mut DocumentMut)) -> Result<String> {
        let mut document: DocumentMut =
            self.text.parse().map_err(|error| Error::new(&self.file, error, "correct it"))?;
        edit(&mut document);
        let edited = document.to_string();
        Ok(if self.text.contains("\r\n") {
            edited.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            edited
        })
    }

    /// Puts `error` at the deepest of some dotted keys and indices that the text has.
    ///
    /// This parses the whole text. For several errors, use [`Self::all_at_keys`].
    pub fn at_keys(&self, keys: &str, error: Error) -> Error {
        let Ok(document) = Document::parse(self.text.as_str()) else { return error };
        self.at_byte(offset_of_keys(document.as_item(), keys), error)
    }

    /// Puts each error at the deepest of its dotted keys and indices that the text has, with one parse for all.
    pub fn all_at_keys(&self, errors: Vec<(String, Error)>) -> Vec<Error> {
        let document = Document::parse(self.text.as_str()).ok();
        let line_ends: Vec<usize> = self.text.match_indices('\n').map(|(at, _)| at).collect();
        let locate = |(keys, error): (String, Error)| match document
            .as_ref()
            .and_then(|document| offset_of_keys(document.as_item(), &keys))
        {
            Some(offset) => error.at_line(line_ends.partition_point(|&end| end < offset) + 1),
            None => error,
        };
        errors.into_iter().map(locate).collect()
    }

    fn at_byte(&self, at: Option<usize>, error: Error) -> Error {
        let Some(at) = at else { return error };
        error.at_line(self.text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1)
    }

    /// Adds the file, the line and a suggestion to an error from the TOML parser.
    fn explain(&self, error: &toml::de::Error) -> Error {
        let start = error.span().map(|span| span.start);
        let line = start.and_then(|at| self.line_at(at)).unwrap_or_default();
        // The manual says "key" and "value" for what serde calls a field and a variant.
        let cause =
            error.message().replace("field", "key").replace("variant", "value").replace('\n', "; ");

        let error = if line.starts_with("<<<<<<<") {
            Error::new(
                &self.file,
                "a merge left conflict markers here",
                "run `wold resolve` in a world; or keep one side, and delete the markers",
            )
        } else if let Some(error) = self.explain_wrong_name(error.message(), &cause) {
            error
        } else if line.contains('\u{a0}') {
            let cause = "this line has a no-break space, as pasted text may";
            Error::new(&self.file, cause, "type its spaces again")
        } else if line.contains('\\') {
            Error::new(&self.file, cause, "write paths with forward slashes")
        } else {
            let excerpt: String = line.trim().chars().take(80).collect();
            Error::new(&self.file, cause, format!("correct `{excerpt}`"))
        };
        self.at_byte(start, error)
    }

    /// Suggests a name if serde's `message` is about an unknown or a missing one.
    ///
    /// Serde gives the names that it expects only in its message, each between backticks.
    fn explain_wrong_name(&self, message: &str, cause: &str) -> Option<Error> {
        let mut names = message.split('`').skip(1).step_by(2);
        let name = names.next()?;
        if message.starts_with("missing field") {
            return Some(Error::new(&self.file, cause, format!("add `{name}`")));
        }
        let unknown = cause.strip_prefix("unknown ")?.split(' ').next()?;
        let expected: Vec<&str> = names.collect();
        let help = match closest_word(name, expected.iter().copied()) {
            Some(word) => format!("did you mean `{word}`?"),
            None => format!("use one of: {}", expected.join(", ")),
        };
        Some(Error::new(&self.file, format!("unknown {unknown} `{name}`"), help))
    }

    /// The line that holds the byte at `offset`.
    fn line_at(&self, offset: usize) -> Option<&str> {
        let line_start = self.text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
        self.text[line_start..].lines().next()
    }
}

/// Where the deepest of some dotted keys and indices that a document has starts, in bytes.
fn offset_of_keys(root: &Item, keys: &str) -> Option<usize> {
    let mut item = root;
    let mut offset = None;
    for key in keys.split('.') {
        let inner = key.parse::<usize>().map_or_else(|_| item.get(key), |index| item.get(index));
        let Some(inner) = inner else { break };
        item = inner;
        offset = inner.span().map(|span| span.start).or(offset);
    }
    offset
}
