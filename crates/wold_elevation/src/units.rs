//! What a file's values mean in metres, and which of them mean nothing.

use multiversion::multiversion;
use parking_lot::Mutex;
use wold_core::{Error, Grid, Result};

use crate::formats::{RasterFile, ValueType};
use crate::{ColorEncoding, ReadOptions};

/// What data providers write for "no data", where the header does not say so.
const SENTINELS: [f32; 6] = [-32_768.0, -32_767.0, 32_767.0, 65_535.0, -9999.0, -99_999.0];
/// Unsigned values above this cannot be metres on Earth.
const HIGHEST_PEAK: f32 = 9000.0;
/// No ground on Earth is this many metres above or below the sea.
pub(crate) const MAX_EARTHLY_HEIGHT: f64 = 12_000.0;
/// The metres that a full-range heightmap spans when nobody says.
const DEFAULT_RELIEF: f64 = 600.0;
/// One step of grey in a colour image: R·65536 + G·256 + B where all three are 1.
const GREY_STEP: u32 = 65_793;

/// The linear function that turns a file's values into metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ToMetres {
    pub(crate) scale: f64,
    pub(crate) offset: f64,
}

impl ToMetres {
    /// For values that are metres already.
    pub(crate) const IDENTITY: Self = Self { scale: 1.0, offset: 0.0 };

    /// For colours, as R·65536 + G·256 + B, that hold heights in `encoding`.
    fn decoding(encoding: ColorEncoding) -> Self {
        match encoding {
            ColorEncoding::TerrainRgb => Self { scale: 0.1, offset: -10_000.0 },
            ColorEncoding::Terrarium => Self { scale: 1.0 / 256.0, offset: -32_768.0 },
        }
    }

    /// For values whose `least` and `most` stand for `low` and `high` metres.
    pub(crate) fn stretching([least, most]: [f64; 2], [low, high]: [f64; 2]) -> Self {
        let scale = (high - low) / (most - least);
        Self { scale, offset: low - least * scale }
    }

    /// Whether this is the decoding of one of the colour encodings.
    fn is_decoding(self) -> bool {
        [ColorEncoding::Terrarium, ColorEncoding::TerrainRgb].map(Self::decoding).contains(&self)
    }

    #[inline]
    fn apply(self, value: f32) -> f64 {
        f64::from(value) * self.scale + self.offset
    }
}

/// Turns one file's values into metres, and its no-data values into NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    to_metres: ToMetres,
    /// The file's own no-data value and the user's, each NaN if there is none.
    nodata: [f32; 2],
    /// Whether [`SENTINELS`] mean no data. They do not in a file that declares its own no-data
    /// value, or in a heightmap that is stretched over its type.
    has_sentinels: bool,
}

impl Conversion {
    fn new(
        file: &RasterFile,
        to_metres: ToMetres,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Self {
        // A colour image holds either encoded heights or 256 greys.
        let is_color = file.value_type == ValueType::Rgb;
        let is_encoded = is_color && to_metres.is_decoding();
        let is_grey = is_color && !is_encoded;
        let value_step = if is_grey { f64::from(GREY_STEP) } else { 1.0 };
        if is_grey || matches!(file.value_type, ValueType::U8 | ValueType::I8) {
            let step = to_metres.scale.abs() * value_step;
            let note = format!(
                "8 bits give only 256 heights, {step:.2} m apart, so slopes will show terracing; export 16 bits if you can"
            );
            add_note(notes, file, &note);
        }

        // Black is how both colour encodings mark no data.
        let own_nodata = file.metadata.nodata.or(is_encoded.then_some(0.0));
        // The user gives that of an encoded image in metres, and any other as it is stored.
        let asked_nodata = options.nodata.map(|value| {
            if is_encoded {
                ((value - to_metres.offset) / to_metres.scale).round()
            } else {
                value * value_step
            }
        });
        let is_stretched =
            options.range.is_some() || (file.location.is_none() && to_metres != ToMetres::IDENTITY);
        Self {
            to_metres,
            nodata: [own_nodata, asked_nodata]
                .map(|value| value.map_or(f32::NAN, |value| value as f32)),
            has_sentinels: file.metadata.nodata.is_none()
                && (file.value_type.is_float() || (!is_color && !is_stretched)),
        }
    }

    /// Converts `values` to metres in place, with NaN for no data and for heights past the limit.
    pub(crate) fn apply(&self, values: &mut [f32]) {
        convert(self, values);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn convert(conversion: &Conversion, values: &mut [f32]) {
    let sentinels = if conversion.has_sentinels { SENTINELS } else { [f32::NAN; 6] };
    // `|` and `&` in place of `||` and `&&` leave the loop with no branch, so that it vectorises.
    for value in values {
        let metres = conversion.to_metres.apply(*value) as f32;
        let nodata_values = sentinels.iter().chain(&conversion.nodata);
        let is_nodata = nodata_values.fold(false, |any, nodata| any | (nodata == value));
        *value = if !is_nodata & (metres.abs() <= Grid::MAX_HEIGHT) { metres } else { f32::NAN };
    }
}

/// The conversion for each file. Files of one type that do not say what their values mean are
/// judged together, so that the tiles of a mosaic agree.
pub(crate) fn conversions(
    files: &[RasterFile],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Conversion>> {
    let mut inferred: Vec<(ValueType, ToMetres)> = Vec::new();
    let mut conversions = Vec::new();
    for file in files {
        if options.encoding.is_some() && file.value_type != ValueType::Rgb {
            let cause = "--encoding is for 8-bit colour images, and this is not one";
            return Err(Error::new(&file.path, cause, "leave it out"));
        }
        if options.height_unit.is_some() && file.value_type == ValueType::Rgb {
            let cause = "--height-unit is for files of numbers, and this is a colour image";
            return Err(Error::new(&file.path, cause, "give --range or --encoding instead"));
        }
        let to_metres = if !needs_inference(file, options) {
            stated_units(file, options)
        } else if let Some(&(_, known)) = inferred.iter().find(|(of, _)| *of == file.value_type) {
            known
        } else {
            let alike = files.iter().filter(|other| {
                other.value_type == file.value_type && needs_inference(other, options)
            });
            let to_metres =
                infer_units(file, ValueStatistics::of(alike, options)?, options, notes)?;
            inferred.push((file.value_type, to_metres));
            to_metres
        };
        conversions.push(Conversion::new(file, to_metres, options, notes));
    }
    Ok(conversions)
}

/// Whether neither the file nor the user settles what its values mean.
fn needs_inference(file: &RasterFile, options: &ReadOptions) -> bool {
    let is_unscaled = options.range.is_none() && file.to_metres.is_none();
    match file.value_type {
        ValueType::Rgb => options.encoding.is_none(),
        ValueType::U8 => is_unscaled,
        ValueType::U16 => is_unscaled && file.location.is_none(),
        _ => false,
    }
}

/// What the user says that a file's values mean, or else what the file says, or else metres.
fn stated_units(file: &RasterFile, options: &ReadOptions) -> ToMetres {
    if let Some(encoding) = options.encoding {
        ToMetres::decoding(encoding)
    } else if let Some(range) = options.range {
        ToMetres::stretching(file.value_limits, range)
    } else {
        file.to_metres.unwrap_or(ToMetres::IDENTITY)
    }
}

/// Guesses what a file's values mean from what they are, and notes the guess.
fn infer_units(
    file: &RasterFile,
    values: ValueStatistics,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<ToMetres> {
    if file.value_type == ValueType::Rgb && !values.is_all_grey {
        return infer_encoding(file, values, notes);
    }
    if let Some(range) = options.range {
        return Ok(ToMetres::stretching(file.value_limits, range));
    }
    let high = match file.value_type {
        ValueType::U16 if values.high > HIGHEST_PEAK => DEFAULT_RELIEF,
        ValueType::Rgb => 255.0,
        _ => file.value_limits[1],
    };
    let note = format!("it does not say what its values mean, so --range 0,{high} was assumed");
    add_note(notes, file, &note);
    Ok(ToMetres::stretching(file.value_limits, [0.0, high]))
}

/// The first colour encoding in which all the values are heights that the Earth has.
fn infer_encoding(
    file: &RasterFile,
    values: ValueStatistics,
    notes: &mut Vec<String>,
) -> Result<ToMetres> {
    let encodings =
        [(ColorEncoding::Terrarium, "Terrarium"), (ColorEncoding::TerrainRgb, "Terrain-RGB")];
    for (encoding, name) in encodings {
        let to_metres = ToMetres::decoding(encoding);
        let is_earthly = |value: f32| to_metres.apply(value).abs() < MAX_EARTHLY_HEIGHT;
        if is_earthly(values.low) && is_earthly(values.high) {
            add_note(notes, file, &format!("its colours were read as {name}"));
            return Ok(to_metres);
        }
    }
    Err(Error::new(
        &file.path,
        "this is a colour picture, and its colours do not look like heights",
        "give a grey heightmap, or --encoding terrain-rgb or terrarium",
    ))
}

fn add_note(notes: &mut Vec<String>, file: &RasterFile, note: &str) {
    notes.push(format!("{}: {note}", file.path.display()));
}

/// What the values of some files are like, leaving out zero and no-data.
#[derive(Clone, Copy)]
pub(crate) struct ValueStatistics {
    low: f32,
    high: f32,
    /// Whether every value, taken as a colour, has equal red, green and blue.
    pub(crate) is_all_grey: bool,
}

impl ValueStatistics {
    /// Reads all of `files`.
    pub(crate) fn of<'a>(
        files: impl Iterator<Item = &'a RasterFile>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let statistics = Mutex::new(Self { low: f32::MAX, high: f32::MIN, is_all_grey: true });
        let nodata = options.nodata.map_or(f32::NAN, |value| value as f32);
        for file in files {
            file.read(&|block| {
                let mut found = statistics.lock();
                for &value in block.values().iter().filter(|&&value| value > 0.0 && value != nodata)
                {
                    found.low = found.low.min(value);
                    found.high = found.high.max(value);
                    found.is_all_grey =
                        found.is_all_grey && (value as u32).is_multiple_of(GREY_STEP);
                }
                Ok(())
            })?;
        }
        Ok(statistics.into_inner())
    }
}
