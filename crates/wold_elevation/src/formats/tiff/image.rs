//! Reads a TIFF's pixels on several threads, in blocks of whole *chunks* (strips or tiles).

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tiff_reader::{ColorModel, ExtraSample, Ifd, TiffFile};
use wold_core::{Error, Raster, Rect, Result};

use super::chunks::{Chunks, SampleLayout};
use super::{CONVERT_HELP, MAX_CHUNK_BYTES, explain, geokeys, open_file};
use crate::formats::pixels::PixelLayout;
use crate::formats::{Sink, ValueType, band_rows, checked_size, read_rows};

/// Several threads read a file only as far as their unpacked chunks fit in this together.
const PARALLEL_CHUNK_BYTES: usize = MAX_CHUNK_BYTES / 4;
const MAX_THREADS: usize = 8;
/// Chunks that unpack to at most this are gathered into blocks, which the canvas takes much faster.
const MAX_GATHERED_CHUNK_BYTES: usize = 1 << 22;
/// About how many pixels wide a block of gathered chunks is.
const BLOCK_WIDTH: usize = 1024;

/// Values of the tag `SampleFormat`.
mod sample_format {
    pub(super) const UNSIGNED: u16 = 1;
    pub(super) const SIGNED: u16 = 2;
    pub(super) const FLOAT: u16 = 3;
    pub(super) const UNDEFINED: u16 = 4;
}

/// The first image of a TIFF. It holds no file open, since a mosaic may have thousands.
pub(super) struct TiffImage {
    path: PathBuf,
    pub(super) rect: Rect,
    /// The layout of its pixels once they are unpacked.
    pub(super) pixels: PixelLayout,
    /// Whether its last channel is opacity.
    pub(super) has_alpha: bool,
    /// Whether the channel that is read has been multiplied by that opacity.
    is_premultiplied: bool,
    /// Whether its colours are YCbCr, CMYK or Lab, which are converted to RGB.
    is_converted: bool,
    /// The bits in each stored sample.
    bits: u16,
    /// The value of a chunk that the file leaves out.
    sparse_value: f32,
    chunks: Chunks,
}

impl TiffImage {
    /// Reads the tags that describe the pixels, and checks that they fit the file and the limits.
    pub(super) fn read(
        path: &Path,
        tiff: &TiffFile,
        tags: &Ifd,
        colors: &ColorModel,
        map_channel: Option<usize>,
    ) -> Result<Self> {
        let rect = checked_size(path, [tags.width().into(), tags.height().into()])?;
        let explained = |error| explain(path, error);
        let bits = tags.bits_per_sample().map_err(explained)?;
        let formats = tags.sample_format().map_err(explained)?;
        let stored_type = the_same(&formats).zip(the_same(&bits)).and_then(value_type);
        let (Some(mut value_type), Some(bits)) = (stored_type, the_same(&bits)) else {
            let cause = "its pixels are of a kind that Wold cannot read";
            return Err(Error::new(path, cause, "convert it with `gdal_translate -ot Float32`"));
        };
        let stored = SampleLayout {
            bits,
            unpacked_bytes: value_type.bytes(),
            per_pixel: tags.samples_per_pixel().max(1).into(),
        };
        let chunks = Chunks::read(path, tiff, tags, rect, stored)?;
        if chunks.unpacked_bytes() > MAX_CHUNK_BYTES {
            let cause = "one strip or tile is too large: it unpacks to more than 256 MiB";
            return Err(Error::new(path, cause, CONVERT_HELP));
        }

        let is_converted = matches!(
            colors,
            ColorModel::YCbCr { .. } | ColorModel::Cmyk { .. } | ColorModel::CieLab { .. }
        );
        let mut channels = stored.per_pixel;
        if is_converted {
            let converted = tags.decoded_raster_layout().map_err(explained)?;
            channels = converted.samples_per_pixel;
            value_type = if converted.bytes_per_sample == 1 { ValueType::U8 } else { value_type };
        }
        let is_color = is_converted || matches!(colors, ColorModel::Rgb { .. });
        if is_color && bits == 8 && value_type == ValueType::U8 {
            value_type = ValueType::Rgb;
        }
        let last_extra = tags.extra_samples().map_err(explained)?.pop().filter(|_| channels > 1);
        let has_alpha = matches!(
            last_extra,
            Some(ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha)
        );
        let big_endian = cfg!(target_endian = "big");
        let mut pixels = PixelLayout { value_type, channels, big_endian, has_alpha, channel: 0 };
        if let Some(channel) = map_channel {
            pixels = pixels.for_map_channel(channel);
        }
        Ok(Self {
            path: path.to_owned(),
            rect,
            pixels,
            has_alpha,
            is_premultiplied: last_extra == Some(ExtraSample::AssociatedAlpha)
                && map_channel.is_some_and(|channel| channel + 1 < channels),
            is_converted,
            bits,
            // GDAL leaves out a chunk that is all no-data or, in a file with no such value, all zero.
            sparse_value: geokeys::nodata(path, tags)?.map_or(0.0, |nodata| nodata as f32),
            chunks,
        })
    }

    /// The lowest and the highest value that the image can store, or 0 and 1 in floats.
    pub(super) fn value_limits(&self) -> [f64; 2] {
        if usize::from(self.bits) < 8 * self.pixels.value_type.bytes() {
            [0.0, f64::from((1_u32 << self.bits) - 1)]
        } else {
            self.pixels.value_type.limits()
        }
    }

    /// Cuts the image into blocks of whole chunks, each of which one thread reads.
    fn blocks(&self) -> Vec<Rect> {
        let [chunk_width, chunk_height] = self.chunks.size;
        let width = chunk_width * (BLOCK_WIDTH / chunk_width).max(1);
        let height = chunk_height * (band_rows(width) / chunk_height).max(1);
        let columns = self.rect.width().div_ceil(width);
        let rows = self.rect.height().div_ceil(height);
        let block_at = |[x, z]: [i32; 2]| {
            Rect::sized([x * width as i32, z * height as i32], width, height)
                .intersection(&self.rect)
        };
        Rect::sized([0, 0], columns, rows).points().filter_map(block_at).collect()
    }

    /// Hands every value to `sink`. Each of a few threads takes blocks in turn.
    pub(super) fn decode(&self, sink: Sink) -> Result<()> {
        let tiff = open_file(&self.path, 0)?;
        let blocks = self.blocks();
        let threads = (PARALLEL_CHUNK_BYTES / self.chunks.unpacked_bytes())
            .clamp(1, MAX_THREADS.min(blocks.len()))
            .min(rayon::current_num_threads());
        let next_block = AtomicUsize::new(0);
        let sink_whole = |mut values: Raster<f32>| {
            self.chunks.fill_sparse(&mut values, self.sparse_value);
            sink(values)
        };
        (0..threads).into_par_iter().try_for_each(|_| {
            while let Some(&block) = blocks.get(next_block.fetch_add(1, Ordering::Relaxed)) {
                let decoded = self.decode_block(&tiff, block, &sink_whole);
                if decoded.is_err() {
                    // Leave the other threads nothing more to take.
                    next_block.store(blocks.len(), Ordering::Relaxed);
                    return decoded;
                }
            }
            Ok(())
        })
    }

    /// Unpacks the chunks of a block. Small ones go to `sink` together, and large ones in bands.
    fn decode_block(&self, tiff: &TiffFile, block: Rect, sink: Sink) -> Result<()> {
        if self.is_converted || self.chunks.needs_whole_reader() {
            let [column, row] = block.first.map(|index| index as usize);
            let bytes = if self.is_converted {
                tiff.read_decoded_window_bytes(0, row, column, block.height(), block.width())
            } else {
                tiff.read_window_bytes(0, row, column, block.height(), block.width())
            };
            let bytes = bytes.map_err(|error| explain(&self.path, error))?;
            return self.hand_over(&bytes, block.width(), block, sink);
        }

        let is_gathering = self.chunks.unpacked_bytes() <= MAX_GATHERED_CHUNK_BYTES;
        let mut gathered = is_gathering.then(|| Raster::filled(block, f32::NAN));
        let [chunk_width, _] = self.chunks.size;
        for (index, rect) in self.chunks.within(block) {
            let bytes = self.chunks.unpack(tiff, index, rect.height());
            let bytes = bytes.map_err(|error| explain(&self.path, error))?;
            let Some(values) = &mut gathered else {
                self.hand_over(&bytes, chunk_width, rect, sink)?;
                continue;
            };
            let rows = bytes.chunks_exact(chunk_width * self.pixels.stride());
            for (z, row) in (rect.first[1]..=rect.last[1]).zip(rows) {
                self.decode_row(row, values.run_mut([rect.first[0], z], rect.width()));
            }
        }
        gathered.map_or(Ok(()), sink)
    }

    /// Hands the values of `rect` to `sink`, from unpacked rows of `row_pixels` each.
    fn hand_over(&self, bytes: &[u8], row_pixels: usize, rect: Rect, sink: Sink) -> Result<()> {
        let mut rows = bytes.chunks_exact(row_pixels * self.pixels.stride());
        read_rows(rect, sink, |values| {
            self.decode_row(rows.next().unwrap_or_default(), values);
            Ok(())
        })
    }

    fn decode_row(&self, bytes: &[u8], values: &mut [f32]) {
        self.pixels.decode(bytes, values);
        if self.is_premultiplied {
            let mut alphas = vec![0.0; values.len()];
            self.pixels.for_map_channel(self.pixels.channels - 1).decode(bytes, &mut alphas);
            let [_, opaque] = self.value_limits();
            for (value, alpha) in values.iter_mut().zip(alphas).filter(|(_, alpha)| *alpha > 0.0) {
                *value *= opaque as f32 / alpha;
            }
        }
    }
}

/// The value that every sample of a pixel has in a tag, if they all have the same.
fn the_same(values: &[u16]) -> Option<u16> {
    values.first().copied().filter(|first| values.iter().all(|value| value == first))
}

/// The type that holds samples of a format and a number of bits.
fn value_type((format, bits): (u16, u16)) -> Option<ValueType> {
    use sample_format::{FLOAT, SIGNED, UNDEFINED, UNSIGNED};
    Some(match (format, bits) {
        (UNSIGNED | UNDEFINED, 1..=8) => ValueType::U8,
        (UNSIGNED | UNDEFINED, 9..=16) => ValueType::U16,
        (UNSIGNED | UNDEFINED, 17..=32) => ValueType::U32,
        (UNSIGNED | UNDEFINED, 64) => ValueType::U64,
        (SIGNED, 8) => ValueType::I8,
        (SIGNED, 16) => ValueType::I16,
        (SIGNED, 32) => ValueType::I32,
        (SIGNED, 64) => ValueType::I64,
        (FLOAT, 16) => ValueType::F16,
        (FLOAT, 32) => ValueType::F32,
        (FLOAT, 64) => ValueType::F64,
        _ => return None,
    })
}
