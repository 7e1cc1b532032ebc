//! Works out the size, type and byte order of a RAW file.
//!
//! Ground is smooth, so the reading that makes neighbours most alike is the likeliest. That
//! evidence only ever refuses or ranks: nothing ambiguous is guessed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use wold_core::{Error, IoContext, Result};

use super::pixels::Pixels;
use super::{checked_size, file_bytes};
use crate::{ReadOptions, Sample};

/// How much of a file's middle is examined.
const EXCERPT_BYTES: u64 = 1 << 21;
/// One reading is clearly worse when its neighbours differ by this many more bits.
const CLEARLY: f32 = 1.5;

pub(super) struct Shape {
    pub(super) size: [u64; 2],
    pub(super) pixels: Pixels,
    pub(super) note: Option<String>,
}

pub(super) fn settle(path: &Path, extension: &str, options: &ReadOptions) -> Result<Shape> {
    let bytes = file_bytes(path)?;
    let samples = match (options.sample, extension) {
        (Some(sample), _) => vec![sample],
        (None, "r8") => vec![Sample::U8],
        (None, "r16") => vec![Sample::U16],
        (None, "r32" | "f32") => vec![Sample::F32],
        (None, _) => vec![Sample::U16, Sample::F32, Sample::U8],
    };
    let excerpt = excerpt(path, bytes)?;
    let big_endian = options.big_endian == Some(true);
    let (sample, size) = choose(path, bytes, &samples, options.size, &excerpt)?;
    let note = match options.big_endian {
        Some(false) => None,
        _ => check_byte_order(path, &excerpt, sample, big_endian)?,
    };
    Ok(Shape { size, pixels: Pixels::plain(sample.into(), big_endian), note })
}

fn choose(
    path: &Path,
    bytes: u64,
    samples: &[Sample],
    stated: Option<[usize; 2]>,
    excerpt: &[u8],
) -> Result<(Sample, [u64; 2])> {
    let stated = stated.map(|size| size.map(|v| v as u64));
    if let Some(size) = stated {
        let area = checked_size(path, size)?.area() as u64;
        if let Some(&sample) = samples.iter().find(|&&sample| area * width_of(sample) == bytes) {
            return Ok((sample, size));
        }
    }
    let mut fits: Vec<(f32, Sample, [u64; 2])> = Vec::new();
    for &sample in samples.iter().filter(|&&sample| bytes.is_multiple_of(width_of(sample))) {
        let count = bytes / width_of(sample);
        let values = decode(excerpt, sample, false);
        let widths = (count.isqrt() / 3).max(2)..=(count.isqrt() * 3).min(count / 2);
        for width in widths.filter(|&width| count.is_multiple_of(width)) {
            let misfit = roughness(&values, width as usize) - roughness(&values, 1);
            fits.push((misfit, sample, [width, count / width]));
        }
    }
    fits.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_square = |fit: &&(f32, Sample, [u64; 2])| fit.2[0] == fit.2[1];
    let squares: Vec<_> = fits.iter().filter(is_square).collect();
    if let (&[&(misfit, sample, size)], None) = (&squares[..], stated)
        && fits.iter().all(|other| other.1 != sample || misfit <= other.0.max(0.0) + CLEARLY)
    {
        return Ok((sample, size));
    }

    // Of each type the smoothest reading, and of the likeliest type the squarest ones too.
    let oblongs = samples.iter().flat_map(|&sample| {
        let mut oblongs: Vec<_> =
            fits.iter().filter(|fit| fit.1 == sample && !is_square(fit)).collect();
        if let [_, others @ ..] = &mut oblongs[..] {
            others.sort_by_key(|fit| fit.2[0].abs_diff(fit.2[1]));
        }
        oblongs.into_iter().take(if sample == samples[0] { 9 } else { 1 })
    });
    let candidates: Vec<String> = (squares.iter().copied().chain(oblongs))
        .map(|(_, sample, [w, h])| format!("--size {w}x{h} --sample {sample:?}").to_lowercase())
        .collect();
    let cause = match (stated, candidates.is_empty()) {
        (Some([w, h]), _) => format!("its {bytes} bytes are not {w}x{h} samples, or it is cut off"),
        (None, true) => format!("its {bytes} bytes fit no likely size, so it may be cut off"),
        (None, false) => format!("its {bytes} bytes do not settle its size and sample type"),
    };
    let help = match candidates.is_empty() {
        true => "export it again, or give --size WxH and --sample".to_owned(),
        false => format!("say which it is; these fit:\n    {}", candidates.join("\n    ")),
    };
    Err(Error::new(path, cause, help))
}

fn check_byte_order(
    path: &Path,
    excerpt: &[u8],
    sample: Sample,
    big_endian: bool,
) -> Result<Option<String>> {
    let [asked, swapped] = [big_endian, !big_endian].map(|order| decode(excerpt, sample, order));
    let (steps, bends) = match sample {
        Sample::F32 => {
            let worse = 8.0 * (wildness(&asked) - wildness(&swapped));
            (worse, worse)
        }
        _ => {
            let slopes =
                |values: &[f32]| values.windows(2).map(|v| v[1] - v[0]).collect::<Vec<_>>();
            let bends = roughness(&slopes(&asked), 1) - roughness(&slopes(&swapped), 1);
            (roughness(&asked, 1) - roughness(&swapped, 1), bends)
        }
    };
    let flag = if big_endian { "leave out --big-endian" } else { "add --big-endian" };
    // Eight bits stretched to sixteen look just like small numbers in the wrong order.
    let stretched = sample != Sample::F32 && asked.iter().all(|value| value % 256.0 == 0.0);
    if steps > CLEARLY && bends > CLEARLY && !stretched && !big_endian {
        let cause = "it reads as noise in little-endian byte order, and as ground in big-endian";
        return Err(Error::new(path, cause, format!("{flag}, or --little-endian to insist")));
    } else if steps > CLEARLY && bends > CLEARLY && !stretched {
        let cause = "it reads as noise in big-endian byte order, and as ground in little-endian";
        return Err(Error::new(path, cause, flag));
    }
    Ok((steps > CLEARLY)
        .then(|| format!("the byte order may be wrong; if the heights are, {flag}")))
}

fn width_of(sample: Sample) -> u64 {
    Pixels::plain(sample.into(), false).stride() as u64
}

fn excerpt(path: &Path, bytes: u64) -> Result<Vec<u8>> {
    let mut excerpt = Vec::new();
    let mut file = File::open(path).in_file(path)?;
    file.seek(SeekFrom::Start(bytes.saturating_sub(EXCERPT_BYTES) / 8 * 4)).in_file(path)?;
    file.take(EXCERPT_BYTES).read_to_end(&mut excerpt).in_file(path)?;
    Ok(excerpt)
}

fn decode(bytes: &[u8], sample: Sample, big_endian: bool) -> Vec<f32> {
    let mut values = vec![0.0; bytes.len() / width_of(sample) as usize];
    Pixels::plain(sample.into(), big_endian).decode(bytes, &mut values);
    values
}

/// The bits in the mean difference between values that are `apart`.
fn roughness(values: &[f32], apart: usize) -> f32 {
    let pairs = values.iter().zip(values.iter().skip(apart)).step_by(values.len() / 20_000 + 1);
    let differences =
        pairs.map(|(a, b)| f64::from((a - b).abs())).filter(|difference| *difference < 1e6);
    let (sum, count) = differences.fold((0.0, 1.0), |(sum, count), one| (sum + one, count + 1.0));
    (sum / count + 1e-6).log2() as f32
}

/// The share of values that no height would have.
fn wildness(values: &[f32]) -> f32 {
    let wild =
        values.iter().filter(|v| (1e6..1e37).contains(&v.abs()) || (v.abs() < 1e-9 && **v != 0.0));
    wild.count() as f32 / values.len().max(1) as f32
}
