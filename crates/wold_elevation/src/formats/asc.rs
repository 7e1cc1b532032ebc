//! ESRI ASCII grids: a header of keys and numbers, and then the values from the north-west.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use wold_core::{Error, ErrorKind, IoContext, Rect, Result, closest_word};

use super::{
    RasterFile, Sink, TextReader, ValueType, checked_size, corrupt, file_bytes, open_text,
    read_rows,
};
use crate::georeference::GeoTransform;

/// The keys that a header may have.
const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
/// Reading a word stops after about this many bytes, so that a file with no spaces takes no memory.
const MAX_WORD_BYTES: usize = 400;

/// Reads the header of an ESRI ASCII grid.
pub(super) fn open(path: &Path) -> Result<RasterFile> {
    let header = Header::read(&mut Words::open(path)?)?;
    let rect = header.samples()?;
    if rect.area() as u64 > file_bytes(path)? {
        let why = format!("it is too short for {} by {} values", rect.width(), rect.height());
        return Err(corrupt(path, why));
    }

    let owned_path = path.to_owned();
    let read = move |sink: Sink| read_values(&owned_path, rect, sink);
    let mut file = RasterFile::new(path, rect, ValueType::F64, read);
    file.metadata.transform = Some(header.transform(rect)?);
    file.metadata.nodata = header.get("nodata_value");
    Ok(file)
}

/// Hands the values after the header to `sink`. There must be just enough to fill `rect`.
fn read_values(path: &Path, rect: Rect, sink: Sink) -> Result<()> {
    let mut words = Words::open(path)?;
    Header::read(&mut words)?;
    let expected = format!("the header promises {} by {} values", rect.width(), rect.height());
    read_rows(rect, sink, |row| {
        for value in row {
            if words.is_at_end() {
                let cause = format!("the file is cut off: {expected}");
                let help = "copy it again, or correct `ncols` and `nrows`";
                return Err(words.error(cause, help).with_kind(ErrorKind::Corrupt));
            }
            *value = words.number()? as f32;
            words.advance()?;
        }
        Ok(())
    })?;
    if !words.is_at_end() {
        let cause = format!("{expected}, and there are more");
        return Err(words.error(cause, "correct `ncols` and `nrows`"));
    }
    Ok(())
}

/// The numbers in a grid's header, by their keys.
struct Header {
    path: PathBuf,
    numbers: BTreeMap<&'static str, f64>,
}

impl Header {
    /// Reads the header, and leaves `words` at the first value.
    fn read(words: &mut Words) -> Result<Self> {
        let mut numbers = BTreeMap::new();
        while !words.is_at_end() && words.number().is_err() {
            let key = words.header_key()?;
            words.advance()?;
            numbers.insert(key, words.number()?);
            words.advance()?;
        }
        Ok(Self { path: words.path.clone(), numbers })
    }

    fn get(&self, key: &str) -> Option<f64> {
        self.numbers.get(key).copied()
    }

    fn require(&self, key: &str) -> Result<f64> {
        self.get(key).ok_or_else(|| {
            let help = format!("an ESRI ASCII grid starts with lines such as `{key} 100`");
            Error::new(&self.path, format!("the header has no `{key}`"), help)
        })
    }

    /// The samples that `ncols` and `nrows` give the grid.
    fn samples(&self) -> Result<Rect> {
        let size = [self.require("ncols")?, self.require("nrows")?];
        if size.iter().any(|count| count.fract() != 0.0 || *count < 0.0) {
            let cause = "`ncols` and `nrows` are not whole numbers";
            return Err(Error::new(&self.path, cause, "correct the header"));
        }
        checked_size(&self.path, size.map(|count| count as u64))
    }

    /// Where the centres of the grid's cells lie.
    fn transform(&self, samples: Rect) -> Result<GeoTransform> {
        let cell_size = |key: &str| self.get(key).map_or_else(|| self.require("cellsize"), Ok);
        let dx = cell_size("dx")?;
        let dy = cell_size("dy")?;
        if !(dx > 0.0 && dy > 0.0) {
            return Err(Error::new(
                &self.path,
                "`cellsize` is not above zero",
                "correct the header",
            ));
        }
        // The header gives the centre of the south-west cell, or its outer corner.
        let centre = |centre_key: &str, corner_key: &str, step: f64| {
            self.get(centre_key).unwrap_or(self.get(corner_key).unwrap_or(0.0) + step / 2.0)
        };
        let west = centre("xllcenter", "xllcorner", dx);
        let south = centre("yllcenter", "yllcorner", dy);
        let north = south + (samples.height() as f64 - 1.0) * dy;
        Ok(GeoTransform::north_up([west, north], [dx, dy]))
    }
}

/// A file's words, one at a time, however long its lines are.
struct Words {
    path: PathBuf,
    reader: BufReader<TextReader>,
    /// The current word, which is empty at the end of the file.
    word: Vec<u8>,
    /// The line of the current word, from 1.
    line: usize,
}

impl Words {
    /// Opens a file at its first word.
    fn open(path: &Path) -> Result<Self> {
        let reader = BufReader::with_capacity(1 << 16, open_text(path).in_file(path)?);
        let mut words = Self { path: path.to_owned(), reader, word: Vec::new(), line: 1 };
        words.advance()?;
        Ok(words)
    }

    fn is_at_end(&self) -> bool {
        self.word.is_empty()
    }

    /// Moves on to the next word, which may span several fillings of the buffer.
    fn advance(&mut self) -> Result<()> {
        // 0x1a ends files from DOS; 0xc2 0xa0 is a no-break space.
        let is_space = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, 0x1a | 0xc2 | 0xa0);
        self.word.clear();
        loop {
            let mut buffer = self.reader.fill_buf().in_file(&self.path)?;
            let available = buffer.len();
            if self.word.is_empty() {
                let spaces = buffer.iter().take_while(|byte| is_space(byte)).count();
                self.line += buffer[..spaces].iter().filter(|&&byte| byte == b'\n').count();
                buffer = &buffer[spaces..];
            }
            let letters = buffer.iter().take_while(|byte| !is_space(byte)).count();
            self.word.extend_from_slice(&buffer[..letters]);
            let left = buffer.len() - letters;
            self.reader.consume(available - left);
            let has_ended = left > 0 || available == 0;
            if has_ended || self.word.len() > MAX_WORD_BYTES {
                return Ok(());
            }
        }
    }

    /// The start of the current word, fit to show in a message.
    fn printable(&self) -> String {
        String::from_utf8_lossy(&self.word).chars().take(30).flat_map(char::escape_debug).collect()
    }

    /// The current word as a number. It may have a decimal comma, as ArcGIS writes in many locales.
    fn number(&self) -> Result<f64> {
        let word = str::from_utf8(&self.word).unwrap_or_default();
        word.parse().or_else(|_| word.replace(',', ".").parse()).map_err(|_| {
            let cause = format!("`{}` is not a number", self.printable());
            self.error(cause, "write numbers with spaces between them")
        })
    }

    /// The current word as one of [`KEYS`], whatever its case.
    fn header_key(&self) -> Result<&'static str> {
        let typed = self.printable().to_lowercase();
        let typed = if typed == "nodata" { "nodata_value" } else { &typed };
        if let Some(key) = KEYS.into_iter().find(|key| *key == typed) {
            return Ok(key);
        }
        let help = match closest_word(typed, KEYS) {
            Some(key) => format!("did you mean `{key}`?"),
            None => {
                format!("an ESRI ASCII grid has the keys {}, and then numbers", KEYS.join(", "))
            }
        };
        Err(self.error(format!("unknown header key `{}`", self.printable()), &help))
    }

    /// An error at the line of the current word.
    fn error(&self, cause: String, help: &str) -> Error {
        Error::new(&self.path, cause, help).at_line(self.line)
    }
}
