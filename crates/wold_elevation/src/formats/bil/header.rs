//! The keys and values of a `.hdr` file.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use wold_core::{Error, Rect, Result};

use super::Interleave;
use crate::formats::checked_size;
use crate::formats::sidecar::Sidecar;

/// A `.hdr` file's values, by their keys in lower case.
pub(super) struct Header<'a> {
    path: &'a Path,
    values: BTreeMap<String, &'a str>,
}

impl<'a> Header<'a> {
    /// Reads Esri's form: a key and a value on each line.
    pub(super) fn of_esri(file: &'a Sidecar) -> Self {
        let mut values = BTreeMap::new();
        for line in file.text.split(['\n', '\r']) {
            let mut words = line.split_whitespace();
            if let Some((key, value)) = words.next().zip(words.next()) {
                values.insert(key.to_lowercase(), value);
            }
        }
        Self { path: &file.path, values }
    }

    /// Reads ENVI's form: `key = value`, where a value in braces may span lines.
    pub(super) fn of_envi(file: &'a Sidecar) -> Self {
        let mut values = BTreeMap::new();
        let mut rest = file.text.as_str();
        while let Some((before, after)) = rest.split_once('=') {
            let key = before.rsplit(['\n', '\r']).next().unwrap_or_default();
            let after = after.trim_start_matches([' ', '\t']);
            let (value, after_value) = match after.strip_prefix('{') {
                Some(braced) => braced.split_once('}').unwrap_or((braced, "")),
                None => after.split_once(['\n', '\r']).unwrap_or((after, "")),
            };
            values.insert(key.trim().to_lowercase(), value.trim());
            rest = after_value;
        }
        Self { path: &file.path, values }
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.values.get(key).copied()
    }

    /// The number that a key has, if the key is there. It may have a decimal comma.
    pub(super) fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.replace(',', ".").parse().map_err(|_| self.invalid(key));
        self.text(key).map(parse).transpose()
    }

    pub(super) fn required<T: FromStr>(&self, key: &str) -> Result<T> {
        self.number(key)?.ok_or_else(|| self.error(format!("the header has no `{key}`")))
    }

    /// The samples of a raster whose width and height are under two keys.
    pub(super) fn samples(&self, width_key: &str, height_key: &str) -> Result<Rect> {
        checked_size(self.path, [self.required(width_key)?, self.required(height_key)?])
    }

    /// The number of bands under `key`, or 1.
    pub(super) fn bands(&self, key: &str) -> Result<u64> {
        let bands: u16 = self.number(key)?.unwrap_or(1);
        if bands == 0 { Err(self.invalid(key)) } else { Ok(bands.into()) }
    }

    /// How bands are interleaved: as `key` says, or else as `default` does.
    pub(super) fn interleave(&self, key: &str, default: &str) -> Result<Interleave> {
        match self.text(key).unwrap_or(default).to_lowercase().as_str() {
            "bil" | "flt" => Ok(Interleave::ByLine),
            "bip" => Ok(Interleave::ByPixel),
            "bsq" => Ok(Interleave::Sequential),
            _ => Err(self.invalid(key)),
        }
    }

    /// The error for a key whose value Wold cannot use.
    pub(super) fn invalid(&self, key: &str) -> Error {
        let value: String = self.text(key).unwrap_or_default().chars().take(60).collect();
        self.error(format!("Wold cannot use `{}` as `{key}`", value.escape_debug()))
    }

    fn error(&self, cause: String) -> Error {
        Error::new(
            self.path,
            cause,
            "correct the header, or convert the file with `gdal_translate`",
        )
    }
}
