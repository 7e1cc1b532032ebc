//! Works out the size, type and byte order of a RAW file.
//!
//! Ground is smooth, so the reading that makes neighbours most alike is the likeliest. That
//! evidence only ever refuses or ranks: nothing ambiguous is guessed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use wold_core::{Error, IoContext, Result};

use super::pixels::PixelLayout;
use super::{checked_size, file_bytes};
use crate::{RawSampleType, ReadOptions};

/// How much of a file's middle is examined.
const EXCERPT_BYTES: u64 = 1 << 21;
/// About the most pairs of values that roughness is measured on.
const MAX_PAIRS: usize = 20_000;
/// One reading is clearly worse when its neighbours differ by this many more bits.
const CLEARLY_WORSE: f32 = 1.5;
/// No side of a likely size is more than this many times that of the square, or less than one in
/// this many.
const MAX_STRETCH: u64 = 3;
/// How many sizes that are not square an error lists for the likeliest sample type.
const MAX_SUGGESTED_OBLONGS: usize = 9;

/// How to read a RAW file.
pub(super) struct RawShape {
    /// Its width and height.
    pub(super) size: [u64; 2],
    pub(super) pixels: PixelLayout,
    /// A doubt about the byte order, for the user to read.
    pub(super) note: Option<String>,
}

/// One way to read a file that fits its length.
#[derive(Clone, Copy)]
struct Reading {
    sample: RawSampleType,
    width: u64,
    height: u64,
    /// How many more bits neighbours differ by down a column than along a row.
    misfit: f32,
}

impl Reading {
    fn is_square(&self) -> bool {
        self.width == self.height
    }
}

impl RawShape {
    /// Takes what `options` and the `extension` say, and the rest from the file's length and content.
    pub(super) fn detect(path: &Path, extension: &str, options: &ReadOptions) -> Result<Self> {
        let bytes = file_bytes(path)?;
        // The sample types that the file may have, the likeliest first.
        let samples = match (options.sample, extension) {
            (Some(sample), _) => vec![sample],
            (None, "r8") => vec![RawSampleType::U8],
            (None, "r16") => vec![RawSampleType::U16],
            (None, "r32" | "f32") => vec![RawSampleType::F32],
            (None, _) => vec![RawSampleType::U16, RawSampleType::F32, RawSampleType::U8],
        };
        let excerpt = read_excerpt(path, bytes)?;
        let stated_size = options.size.map(|size| size.map(|side| side as u64));
        let (sample, size) = choose_type_and_size(path, bytes, &samples, stated_size, &excerpt)?;

        let big_endian = options.big_endian == Some(true);
        let note = match options.big_endian {
            Some(false) => None,
            _ => check_byte_order(path, &excerpt, sample, big_endian)?,
        };
        Ok(Self { size, pixels: PixelLayout::single_channel(sample.into(), big_endian), note })
    }
}

/// The sample type and size of a file of `bytes`: the stated size if that fits, or with none stated
/// the only square. Anything else is an error that lists the readings that fit.
fn choose_type_and_size(
    path: &Path,
    bytes: u64,
    samples: &[RawSampleType],
    stated_size: Option<[u64; 2]>,
    excerpt: &[u8],
) -> Result<(RawSampleType, [u64; 2])> {
    if let Some(size) = stated_size {
        let area = checked_size(path, size)?.area() as u64;
        if let Some(&sample) = samples.iter().find(|&&sample| area * sample_bytes(sample) == bytes)
        {
            return Ok((sample, size));
        }
    }
    let readings = ranked_readings(bytes, samples, excerpt);
    if stated_size.is_none()
        && let Some(square) = unambiguous_square(&readings)
    {
        return Ok((square.sample, [square.width, square.height]));
    }

    let suggestions = suggested_options(&readings, samples);
    let cause = if let Some([width, height]) = stated_size {
        format!("its {bytes} bytes are not {width}x{height} samples, or it is cut off")
    } else if suggestions.is_empty() {
        format!("its {bytes} bytes fit no likely size, so it may be cut off")
    } else {
        format!("its {bytes} bytes do not settle its size and sample type")
    };
    let help = if suggestions.is_empty() {
        "export it again, or give --size WxH and --sample".to_owned()
    } else {
        format!("say which it is; these fit:\n    {}", suggestions.join("\n    "))
    };
    Err(Error::new(path, cause, help))
}

/// Every likely way to read a file of `bytes` as one of `samples`, the smoothest first.
fn ranked_readings(bytes: u64, samples: &[RawSampleType], excerpt: &[u8]) -> Vec<Reading> {
    let mut readings = Vec::new();
    for &sample in samples.iter().filter(|&&sample| bytes.is_multiple_of(sample_bytes(sample))) {
        let count = bytes / sample_bytes(sample);
        let values = decode(excerpt, sample, false);
        let narrowest = (count.isqrt() / MAX_STRETCH).max(2);
        let widest = (count.isqrt() * MAX_STRETCH).min(count / 2);
        for width in (narrowest..=widest).filter(|&width| count.is_multiple_of(width)) {
            let misfit = roughness(&values, width as usize) - roughness(&values, 1);
            readings.push(Reading { sample, width, height: count / width, misfit });
        }
    }
    readings.sort_by(|a, b| a.misfit.total_cmp(&b.misfit));
    readings
}

/// The square reading, if there is just one, and no other size of its type is clearly smoother.
fn unambiguous_square(readings: &[Reading]) -> Option<Reading> {
    let squares: Vec<Reading> = readings.iter().copied().filter(Reading::is_square).collect();
    let [square] = squares[..] else { return None };
    let mut rivals = readings.iter().filter(|other| other.sample == square.sample);
    let holds_up = rivals.all(|other| square.misfit <= other.misfit.max(0.0) + CLEARLY_WORSE);
    holds_up.then_some(square)
}

/// The command-line options for the readings that are worth suggesting: the squares, the smoothest
/// other size of each type, and the squarest other sizes of the likeliest type.
fn suggested_options(readings: &[Reading], samples: &[RawSampleType]) -> Vec<String> {
    let mut suggested: Vec<Reading> = readings.iter().copied().filter(Reading::is_square).collect();
    for &sample in samples {
        let is_oblong = |reading: &Reading| reading.sample == sample && !reading.is_square();
        let mut oblongs: Vec<Reading> = readings.iter().copied().filter(is_oblong).collect();
        if let [_smoothest, others @ ..] = &mut oblongs[..] {
            others.sort_by_key(|reading| reading.width.abs_diff(reading.height));
        }
        oblongs.truncate(if sample == samples[0] { MAX_SUGGESTED_OBLONGS } else { 1 });
        suggested.extend(oblongs);
    }
    let as_options = |Reading { sample, width, height, .. }| {
        format!("--size {width}x{height} --sample {sample:?}").to_lowercase()
    };
    suggested.into_iter().map(as_options).collect()
}

/// Refuses a byte order in which the file is noise while it is ground in the other. Returns a note
/// if the other order only looks better.
fn check_byte_order(
    path: &Path,
    excerpt: &[u8],
    sample: RawSampleType,
    big_endian: bool,
) -> Result<Option<String>> {
    let asked = decode(excerpt, sample, big_endian);
    let swapped = decode(excerpt, sample, !big_endian);
    let is_doubtful;
    let is_wrong;
    if sample == RawSampleType::F32 {
        // Floats in the wrong order have random exponents.
        let excess = implausible_share(&asked) - implausible_share(&swapped);
        is_doubtful = 8.0 * excess > CLEARLY_WORSE;
        is_wrong = is_doubtful;
    } else {
        let slopes = |values: &[f32]| values.windows(2).map(|v| v[1] - v[0]).collect::<Vec<_>>();
        let rougher_heights = roughness(&asked, 1) - roughness(&swapped, 1);
        let rougher_slopes = roughness(&slopes(&asked), 1) - roughness(&slopes(&swapped), 1);
        // Eight bits stretched to sixteen look just like small numbers in the wrong order.
        let is_stretched = asked.iter().all(|value| value % 256.0 == 0.0);
        is_doubtful = rougher_heights > CLEARLY_WORSE;
        is_wrong = is_doubtful && rougher_slopes > CLEARLY_WORSE && !is_stretched;
    }

    let help = if big_endian { "leave out --big-endian" } else { "add --big-endian" };
    if is_wrong && big_endian {
        let cause = "it reads as noise in big-endian byte order, and as ground in little-endian";
        Err(Error::new(path, cause, help))
    } else if is_wrong {
        let cause = "it reads as noise in little-endian byte order, and as ground in big-endian";
        Err(Error::new(path, cause, format!("{help}, or --little-endian to insist")))
    } else if is_doubtful {
        Ok(Some(format!("the byte order may be wrong; if the heights are, {help}")))
    } else {
        Ok(None)
    }
}

fn sample_bytes(sample: RawSampleType) -> u64 {
    PixelLayout::single_channel(sample.into(), false).stride() as u64
}

/// The middle of a file of `bytes`, from a multiple of four, so that it splits no sample.
fn read_excerpt(path: &Path, bytes: u64) -> Result<Vec<u8>> {
    let start = bytes.saturating_sub(EXCERPT_BYTES) / 2;
    let mut file = File::open(path).in_file(path)?;
    file.seek(SeekFrom::Start(start / 4 * 4)).in_file(path)?;
    let mut excerpt = Vec::new();
    file.take(EXCERPT_BYTES).read_to_end(&mut excerpt).in_file(path)?;
    Ok(excerpt)
}

fn decode(bytes: &[u8], sample: RawSampleType, big_endian: bool) -> Vec<f32> {
    let mut values = vec![0.0; bytes.len() / sample_bytes(sample) as usize];
    PixelLayout::single_channel(sample.into(), big_endian).decode(bytes, &mut values);
    values
}

/// The number of bits in the mean difference between values that lie `apart` places apart.
fn roughness(values: &[f32], apart: usize) -> f32 {
    let pairs = values.iter().zip(values.iter().skip(apart));
    let mut sum = 0.0;
    // Starting at one keeps the mean finite where there are no pairs.
    let mut count = 1.0;
    for (a, b) in pairs.step_by(values.len() / MAX_PAIRS + 1) {
        let difference = f64::from((a - b).abs());
        // A larger difference is a step to a no-data value.
        if difference < 1e6 {
            sum += difference;
            count += 1.0;
        }
    }
    (sum / count + 1e-6).log2() as f32
}

/// The share of values that are too large or too small for any height. The very largest floats do
/// not count, since they mark no-data.
fn implausible_share(values: &[f32]) -> f32 {
    let is_huge = |value: f32| (1e6..1e37).contains(&value.abs());
    let is_tiny = |value: f32| value.abs() < 1e-9 && value != 0.0;
    let count = values.iter().filter(|&&value| is_huge(value) || is_tiny(value)).count();
    count as f32 / values.len().max(1) as f32
}
