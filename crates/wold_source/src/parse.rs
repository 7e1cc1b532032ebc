//! Reads `world.toml`, and finds the line of whatever is wrong in it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};
use wold_core::{Error, IoContext, Result, closest_word};

use crate::manifest::{FORMAT, Manifest};

const MAX_BYTES: u64 = 16 << 20;

/// The text of a TOML file, whichever Unicode form it was saved in.
#[derive(Clone, Debug)]
pub(crate) struct TomlText {
    pub(crate) file: PathBuf,
    pub(crate) text: String,
}

impl TomlText {
    pub(crate) fn read(file: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|open| open.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .in_file(file)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::new(
                file,
                "the file is larger than 16 MiB",
                "restore it from version control",
            ));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let read = Self { file: file.to_owned(), text: text.into_owned() };
        match read.text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
            Some(at) => Err(read
                .at_byte(Some(at), Error::new(file, "the text is not UTF-8", "save it as UTF-8"))),
            None => Ok(read),
        }
    }

    /// The manifest, or at least one fault.
    pub(crate) fn manifest(&self) -> std::result::Result<Manifest, Vec<Error>> {
        let table: toml::Table =
            toml::from_str(&self.text).map_err(|error| vec![self.explain(&error)])?;
        if let Some(format) =
            table.get("format").and_then(toml::Value::as_integer).filter(|&format| format > FORMAT)
        {
            let cause = format!(
                "this world has format version {format}, and this Wold reads up to {FORMAT}"
            );
            return Err(vec![self.at_keys("format", Error::new(&self.file, cause, "update Wold"))]);
        }
        let manifest: Manifest =
            toml::from_str(&self.text).map_err(|error| vec![self.explain(&error)])?;
        let faults: Vec<Error> = (manifest.faults().into_iter())
            .map(|fault| {
                self.at_keys(&fault.keys, Error::new(&self.file, fault.cause, "correct the value"))
            })
            .collect();
        if faults.is_empty() { Ok(manifest) } else { Err(faults) }
    }

    /// Puts `error` at the deepest of some dotted keys and indices that the text has.
    pub(crate) fn at_keys(&self, keys: &str, error: Error) -> Error {
        let Ok(document) = Document::parse(self.text.as_str()) else { return error };
        let (mut item, mut start): (&Item, _) = (document.as_item(), None);
        for key in keys.split('.') {
            let Some(inner) =
                key.parse::<usize>().map_or_else(|_| item.get(key), |index| item.get(index))
            else {
                break;
            };
            (item, start) = (inner, inner.span().map(|span| span.start).or(start));
        }
        self.at_byte(start, error)
    }

    fn at_byte(&self, at: Option<usize>, error: Error) -> Error {
        let Some(at) = at else { return error };
        error.at_line(self.text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1)
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let message =
            error.message().replace("field", "key").replace("variant", "value").replace('\n', "; ");
        let start = error.span().map(|span| span.start);
        let line = start.and_then(|at| {
            self.text
                .get(self.text.get(..at)?.rfind('\n').map_or(0, |end| end + 1)..)?
                .lines()
                .next()
        });
        // Serde quotes the unknown word first, and then each one that it knows.
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let (cause, mend) = match (&quoted[..], line.unwrap_or_default()) {
            (_, line) if line.starts_with("<<<<<<<") => (
                "a merge left conflict markers here".into(),
                "keep one side, and delete the markers".into(),
            ),
            ([typed, known @ ..], _) if message.starts_with("unknown") => (
                message.split(", expected").next().unwrap_or_default().to_owned(),
                match closest_word(typed, known.iter().copied()) {
                    Some(word) => format!("did you mean `{word}`?"),
                    None => format!("use one of: {}", known.join(", ")),
                },
            ),
            ([key], _) if message.starts_with("missing key") => {
                (message.clone(), format!("add `{key}`"))
            }
            (_, line) if line.contains('\\') => {
                (message.clone(), "write paths with forward slashes".into())
            }
            (_, line) => (
                message.clone(),
                format!("correct `{}`", line.trim().chars().take(80).collect::<String>()),
            ),
        };
        self.at_byte(start, Error::new(&self.file, cause, mend))
    }
}
