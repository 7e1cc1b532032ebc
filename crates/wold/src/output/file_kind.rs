//! Tells the kinds of file that commands write from one another, and from anything else.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use wold_core::{IoContext, Result};

/// How much of a file is read to tell its kind.
const SNIFFED_BYTES: u64 = 4096;

/// What a file holds, as far as its first bytes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Png,
    Tiff,
    Glb,
    Svg,
    Film,
    /// Binary data with no signature.
    Raw,
    /// Text, or a format that Wold never writes with `-o`.
    Other,
}

impl FileKind {
    /// The bytes that files start with. After the films come Wold's other formats, JPEG, OpenEXR and
    /// ZIP, which would otherwise pass for RAW.
    const SIGNATURES: [(&[u8], Self); 12] = [
        (b"\x89PNG\r\n\x1a\n", Self::Png),
        (b"II*\0", Self::Tiff),
        (b"MM\0*", Self::Tiff),
        (b"II+\0", Self::Tiff),
        (b"MM\0+", Self::Tiff),
        (b"glTF", Self::Glb),
        (b"WOLDFILM", Self::Film),
        (b"WOLD", Self::Other),
        (b"\xff\xd8\xff\xe0", Self::Other),
        (b"\xff\xd8\xff\xe1", Self::Other),
        (b"\x76\x2f\x31\x01", Self::Other),
        (b"PK\x03\x04", Self::Other),
    ];

    /// The kind that a file's name promises, if it is one that Wold writes.
    pub(super) fn of_extension(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "png" => Some(Self::Png),
            "tif" | "tiff" => Some(Self::Tiff),
            "glb" => Some(Self::Glb),
            "svg" => Some(Self::Svg),
            "wfilm" => Some(Self::Film),
            "r16" | "raw" => Some(Self::Raw),
            _ => None,
        }
    }

    /// The kind that a file's first bytes show.
    pub(super) fn of_file(file: &Path) -> Result<Self> {
        let mut start = Vec::new();
        File::open(file)
            .and_then(|opened| opened.take(SNIFFED_BYTES).read_to_end(&mut start))
            .in_file(file)?;
        Ok(Self::of_content(&start))
    }

    fn of_content(start: &[u8]) -> Self {
        let signed = Self::SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
        if let Some(&(_, kind)) = signed {
            return kind;
        }
        let text = String::from_utf8_lossy(start);
        // The last character may have been cut in two.
        let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
        let is_binary = text.contains(|letter: char| {
            letter == char::REPLACEMENT_CHARACTER
                || (letter.is_control() && !letter.is_whitespace())
        });
        // The samples of level ground repeat, and may happen to be letters.
        let is_level = start.len() >= 4 && start.chunks(2).all(|sample| sample == &start[..2]);
        if is_binary || is_level {
            Self::Raw
        } else if text.contains("<svg") {
            Self::Svg
        } else {
            Self::Other
        }
    }

    /// What an error calls a file of this kind.
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Png => "a PNG image",
            Self::Tiff => "a TIFF image",
            Self::Glb => "a glTF model",
            Self::Svg => "an SVG drawing",
            Self::Film => "a converted film",
            Self::Raw => "RAW heights",
            Self::Other => "of the kind that would be written",
        }
    }
}
