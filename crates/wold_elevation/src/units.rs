//! What a file's values mean in metres, and which of them mean nothing.

use std::sync::{Mutex, PoisonError};

use wold_core::{Error, Grid, Result};

use crate::formats::{ElevationFile, Number};
use crate::{Encoding, ReadOptions};

/// What data providers write for "no data", whether or not the header says so.
const SENTINELS: [f32; 6] = [-32_768.0, -32_767.0, 32_767.0, 65_535.0, -9999.0, -99_999.0];
/// Unsigned values above this cannot be metres on Earth.
const HIGHEST_PEAK: f32 = 9000.0;
/// What a full-range heightmap spans when nobody says.
const DEFAULT_RELIEF: f64 = 600.0;
/// R·65536 + G·256 + B where all three are 1.
const GREY_UNIT: f32 = 65_793.0;

/// Turns one file's values into metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    scale: f64,
    offset: f64,
    /// NaN where there is none.
    nodata: [f32; 2],
    /// False where every value is a height, as in a heightmap stretched over its type.
    has_sentinels: bool,
}

impl Conversion {
    /// Converts in place, with NaN for no data.
    pub(crate) fn apply(&self, values: &mut [f32]) {
        let sentinels = if self.has_sentinels { SENTINELS } else { [f32::NAN; 6] };
        for value in values {
            let metres = (f64::from(*value) * self.scale + self.offset) as f32;
            let marked =
                sentinels.iter().chain(&self.nodata).fold(false, |any, mark| any | (mark == value));
            *value = if !marked & (metres.abs() <= Grid::MAX_HEIGHT) { metres } else { f32::NAN };
        }
    }
}

/// What a pass over some files found.
#[derive(Clone, Copy)]
struct Survey {
    low: f32,
    high: f32,
    all_grey: bool,
}

/// The conversion for each file. Files of one type that leave it open are judged together, so
/// that the tiles of a mosaic agree.
pub(crate) fn conversions(
    files: &[ElevationFile],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Conversion>> {
    let mut settled: Vec<(Number, [f64; 2])> = Vec::new();
    let mut all = Vec::new();
    for file in files {
        let mut note = |text: &str| notes.push(format!("{}: {text}", file.path.display()));
        if options.encoding.is_some() && file.number != Number::Rgb {
            return Err(Error::new(
                &file.path,
                "--encoding is for 8-bit colour images, and this is not one",
                "leave it out",
            ));
        }
        let is_open = |file: &ElevationFile| match file.number {
            Number::Rgb => options.encoding.is_none(),
            Number::U8 => options.range.is_none() && file.to_metres.is_none(),
            Number::U16 => {
                options.range.is_none() && file.to_metres.is_none() && file.location.is_none()
            }
            _ => false,
        };
        let [scale, offset] = match (options.encoding, options.range) {
            _ if is_open(file) => match settled.iter().find(|known| known.0 == file.number) {
                Some(known) => known.1,
                None => {
                    let alike =
                        files.iter().filter(|other| other.number == file.number && is_open(other));
                    let linear = infer(file, survey(alike, options)?, options, &mut note)?;
                    settled.push((file.number, linear));
                    linear
                }
            },
            (Some(encoding), _) => decoding(encoding),
            (None, Some(range)) => stretch(file.number, range),
            (None, None) => file.to_metres.unwrap_or([1.0, 0.0]),
        };
        let is_grey = file.number == Number::Rgb
            && ![Encoding::Terrarium, Encoding::TerrainRgb]
                .map(decoding)
                .contains(&[scale, offset]);
        let unit = if is_grey { f64::from(GREY_UNIT) } else { 1.0 };
        if is_grey || matches!(file.number, Number::U8 | Number::I8) {
            let step = scale * unit;
            note(&format!(
                "8 bits give only 256 heights, {step:.2} m apart, so slopes will show terracing; export 16 bits if you can"
            ));
        }
        let asked = options.nodata.map(|value| match file.number {
            Number::Rgb if !is_grey => ((value - offset) / scale).round(),
            _ => value * unit,
        });
        // Black is how both colour encodings mark no data.
        let own = file.nodata.or((file.number == Number::Rgb && !is_grey).then_some(0.0));
        let is_stretched =
            options.range.is_some() || (file.location.is_none() && [scale, offset] != [1.0, 0.0]);
        all.push(Conversion {
            scale,
            offset,
            nodata: [own, asked].map(|value| value.map_or(f32::NAN, |value| value as f32)),
            has_sentinels: file.number.is_float() || (file.number != Number::Rgb && !is_stretched),
        });
    }
    Ok(all)
}

fn decoding(encoding: Encoding) -> [f64; 2] {
    match encoding {
        Encoding::TerrainRgb => [0.1, -10_000.0],
        Encoding::Terrarium => [1.0 / 256.0, -32_768.0],
    }
}

fn stretch(number: Number, [low, high]: [f64; 2]) -> [f64; 2] {
    let [least, most] = number.limits();
    let scale = (high - low) / (most - least);
    [scale, low - least * scale]
}

fn survey<'a>(
    files: impl Iterator<Item = &'a ElevationFile>,
    options: &ReadOptions,
) -> Result<Survey> {
    let found = Mutex::new(Survey { low: f32::MAX, high: f32::MIN, all_grey: true });
    let nodata = options.nodata.map_or(f32::NAN, |value| value as f32);
    for file in files {
        file.read(&|block| {
            let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
            for &value in block.values().iter().filter(|&&value| value > 0.0 && value != nodata) {
                let all_grey = found.all_grey && (value as u32).is_multiple_of(GREY_UNIT as u32);
                *found =
                    Survey { low: found.low.min(value), high: found.high.max(value), all_grey };
            }
            Ok(())
        })?;
    }
    Ok(found.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn infer(
    file: &ElevationFile,
    found: Survey,
    options: &ReadOptions,
    note: &mut impl FnMut(&str),
) -> Result<[f64; 2]> {
    if file.number == Number::Rgb && !found.all_grey {
        let is_earthly = |encoding: &(Encoding, &str)| {
            let [scale, offset] = decoding(encoding.0);
            [found.low, found.high]
                .iter()
                .all(|&value| (f64::from(value) * scale + offset).abs() < 12_000.0)
        };
        let encodings = [(Encoding::Terrarium, "Terrarium"), (Encoding::TerrainRgb, "Terrain-RGB")];
        let (encoding, name) = encodings.into_iter().find(is_earthly).ok_or_else(|| {
            let help = "give a grey heightmap, or --encoding terrain-rgb or terrarium";
            Error::new(
                &file.path,
                "this is a colour picture, and its colours do not look like heights",
                help,
            )
        })?;
        note(&format!("its colours were read as {name}"));
        return Ok(decoding(encoding));
    }
    if let Some(range) = options.range {
        return Ok(stretch(file.number, range));
    }
    let high = match file.number {
        Number::U16 if found.high > HIGHEST_PEAK => DEFAULT_RELIEF,
        Number::U16 => 65_535.0,
        _ => 255.0,
    };
    note(&format!("it does not say what its values mean, so --range 0,{high} was assumed"));
    Ok(stretch(file.number, [0.0, high]))
}
