//! ESRI ASCII grids.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use wold_core::{Error, IoContext, Result, closest_word};

use super::{ElevationFile, Number, checked_size, damaged, file_bytes, read_rows, sidecar};
use crate::georeference::{Lattice, System};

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
const LONGEST_WORD: usize = 400;

pub(super) fn open(path: &Path) -> Result<ElevationFile> {
    let (header, _) = read_header(path)?;
    let get = |key: &str| header.get(key).copied();
    let need = |key: &str| {
        let help = format!("an ESRI ASCII grid starts with lines such as `{key} 100`");
        get(key).ok_or_else(|| Error::new(path, format!("the header has no `{key}`"), help))
    };
    let size = [need("ncols")?, need("nrows")?];
    if size.iter().any(|count| count.fract() != 0.0 || *count < 0.0) {
        return Err(Error::new(
            path,
            "`ncols` and `nrows` are not whole numbers",
            "correct the header",
        ));
    }
    let rect = checked_size(path, size.map(|count| count as u64))?;
    if rect.area() as u64 > file_bytes(path)? {
        return Err(damaged(
            path,
            format!("it is too short for {} by {} values", size[0], size[1]),
        ));
    }
    let step = [
        get("dx").map_or_else(|| need("cellsize"), Ok)?,
        get("dy").map_or_else(|| need("cellsize"), Ok)?,
    ];
    if !step.iter().all(|step| *step > 0.0) {
        return Err(Error::new(path, "`cellsize` is not above zero", "correct the header"));
    }
    let centre = |centre: &str, corner: &str, step: f64| {
        get(centre).unwrap_or(get(corner).unwrap_or(0.0) + step / 2.0)
    };
    let north = centre("yllcenter", "yllcorner", step[1]) + (size[1] - 1.0) * step[1];
    let lattice = Lattice { first: [centre("xllcenter", "xllcorner", step[0]), -north], step };

    let owned = path.to_owned();
    let mut file = ElevationFile::new(path, rect, Number::F64, move |sink| {
        let (_, mut words) = read_header(&owned)?;
        let expected = format!("the header promises {} by {} values", size[0], size[1]);
        read_rows(rect, sink, |row| {
            for value in row {
                if words.word.is_empty() {
                    let cause = format!("the file is cut off: {expected}");
                    return Err(words.fault(cause, "copy it again, or correct `ncols` and `nrows`"));
                }
                *value = words.number()? as f32;
                words.advance()?;
            }
            Ok(())
        })?;
        match words.word.is_empty() {
            true => Ok(()),
            false => Err(words
                .fault(format!("{expected}, and there are more"), "correct `ncols` and `nrows`")),
        }
    });
    let system = sidecar::system(path).unwrap_or_else(|| {
        let system = System::guess(lattice);
        if system == System::Degrees {
            file.notes.push("there is no .prj file, so the cell size was taken as degrees; --spacing overrides it".into());
        }
        system
    });
    file.location = Some((system, lattice));
    file.nodata = get("nodata_value");
    Ok(file)
}

/// The header's numbers by key, and the words from the first value on.
fn read_header(path: &Path) -> Result<(BTreeMap<&'static str, f64>, Words)> {
    let file =
        DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path).in_file(path)?);
    let reader = BufReader::with_capacity(1 << 16, file);
    let mut words = Words { path: path.to_owned(), reader, word: Vec::new(), line: 1 };
    let mut header = BTreeMap::new();
    words.advance()?;
    while !words.word.is_empty() && words.number().is_err() {
        let typed = words.text().to_lowercase();
        let typed = if typed == "nodata" { "nodata_value" } else { &typed };
        let Some(key) = KEYS.into_iter().find(|key| *key == typed) else {
            let help = match closest_word(typed, KEYS) {
                Some(key) => format!("did you mean `{key}`?"),
                None => {
                    format!("an ESRI ASCII grid has the keys {}, and then numbers", KEYS.join(", "))
                }
            };
            return Err(words.fault(format!("unknown header key `{}`", words.text()), &help));
        };
        words.advance()?;
        header.insert(key, words.number()?);
        words.advance()?;
    }
    Ok((header, words))
}

/// A file's words, one at a time, however long its lines are.
struct Words {
    path: PathBuf,
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    /// Empty at the end of the file.
    word: Vec<u8>,
    line: usize,
}

impl Words {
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
            if left > 0 || available == 0 || self.word.len() > LONGEST_WORD {
                return Ok(());
            }
        }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.word).chars().take(30).flat_map(char::escape_debug).collect()
    }

    /// ArcGIS writes a decimal comma in many locales.
    fn number(&self) -> Result<f64> {
        let word = str::from_utf8(&self.word).unwrap_or_default();
        word.parse().or_else(|_| word.replace(',', ".").parse()).map_err(|_| {
            self.fault(
                format!("`{}` is not a number", self.text()),
                "write numbers with spaces between them",
            )
        })
    }

    fn fault(&self, cause: String, help: &str) -> Error {
        Error::new(&self.path, cause, help).at_line(self.line)
    }
}
