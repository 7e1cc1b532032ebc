//! Files with no header: RAW, R16, R32 and SRTM `.hgt`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use wold_core::{Error, IoContext, Result};

use super::pixels::Pixels;
use super::{ElevationFile, Number, checked_size, damaged, file_bytes, raw_shape, read_rows};
use crate::ReadOptions;
use crate::georeference::{Lattice, System};

pub(super) fn open(path: &Path, extension: &str, options: &ReadOptions) -> Result<ElevationFile> {
    let shape = raw_shape::settle(path, extension, options)?;
    let mut file = headerless(path, shape.size, shape.pixels)?;
    file.notes.extend(shape.note);
    Ok(file)
}

/// An SRTM tile: big-endian metres, one degree wide, named for its south-west corner.
pub(super) fn open_hgt(path: &Path, options: &ReadOptions) -> Result<ElevationFile> {
    let bytes = file_bytes(path)?;
    let side = (bytes / 2).isqrt();
    let Some(size) =
        [[side; 2], [1801, 3601]].into_iter().find(|[w, h]| w * h * 2 == bytes && *w > 1)
    else {
        return Err(damaged(path, format!("{bytes} bytes is not the size of an SRTM tile")));
    };
    let mut file = headerless(path, size, Pixels::plain(Number::I16, true))?;
    match corner_in_name(&path.file_name().unwrap_or_default().to_string_lossy()) {
        Some([longitude, latitude]) => {
            let step = size.map(|samples| 1.0 / (samples - 1) as f64);
            file.location =
                Some((System::Degrees, Lattice { first: [longitude, -latitude - 1.0], step }));
        }
        None if options.spacing.is_some() => {}
        None => {
            let cause = "the name does not say where this SRTM tile lies";
            return Err(Error::new(path, cause, "name it like N44W072.hgt, or give --spacing"));
        }
    }
    Ok(file)
}

/// The longitude and latitude in a name such as `N44W072`.
fn corner_in_name(name: &str) -> Option<[f64; 2]> {
    name.to_ascii_uppercase().as_bytes().windows(7).find_map(|word| {
        let degrees = |part: &[u8], [positive, negative]: [u8; 2]| {
            let value = f64::from(str::from_utf8(&part[1..]).ok()?.parse::<u8>().ok()?);
            (part[0] == positive).then_some(value).or((part[0] == negative).then_some(-value))
        };
        Some([degrees(&word[3..], *b"EW")?, degrees(&word[..3], *b"NS")?])
    })
}

fn headerless(path: &Path, size: [u64; 2], pixels: Pixels) -> Result<ElevationFile> {
    let rect = checked_size(path, size)?;
    let owned = path.to_owned();
    Ok(ElevationFile::new(path, rect, pixels.number, move |sink| {
        let mut file = BufReader::new(File::open(&owned).in_file(&owned)?);
        let mut bytes = vec![0; rect.width() * pixels.stride()];
        read_rows(rect, sink, |row| {
            file.read_exact(&mut bytes).in_file(&owned)?;
            pixels.decode(&bytes, row);
            Ok(())
        })
    }))
}
