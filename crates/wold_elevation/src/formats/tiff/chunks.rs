//! Finds and unpacks a TIFF's *chunks*, which are its strips or its tiles.
//!
//! `tiff-reader` can read any window of an image whole, but not in half floats, in samples of 17 to
//! 31 bits, or where WebP has dropped an opaque alpha, and it holds an uncompressed strip in memory.
//! So its codecs are called a chunk at a time from here.

use std::io::Cursor;
use std::path::Path;

use image::codecs::webp::WebPDecoder;
use image::{DynamicImage, ImageDecoder};
use tiff_reader::error::Result as TiffResult;
use tiff_reader::{ByteOrder, Ifd, TiffError, TiffFile, filters};
use wold_core::{Raster, Rect, Result};

use crate::formats::corrupt;

/// An uncompressed strip that is larger than this is read a row at a time.
const MAX_UNSPLIT_STRIP_BYTES: usize = 1 << 20;
/// The value of the tag `PlanarConfiguration` for an image that stores each band apart.
const SEPARATE_PLANES: u16 = 2;
/// The value of the tags `Predictor` and `FillOrder` that changes nothing.
const PLAIN: u16 = 1;

/// Values of the tag `Compression`.
mod compression {
    pub(super) const NONE: u16 = 1;
    pub(super) const JPEG: u16 = 7;
    pub(super) const PACKBITS: u16 = 32773;
    pub(super) const LERC: u16 = 34887;
    pub(super) const ZSTD: u16 = 50000;
    pub(super) const WEBP: u16 = 50001;
}

/// How an image's samples are stored.
#[derive(Clone, Copy)]
pub(super) struct SampleLayout {
    pub(super) bits: u16,
    /// The bytes that one sample is unpacked into.
    pub(super) unpacked_bytes: usize,
    pub(super) per_pixel: usize,
}

/// The bytes of the file that hold one chunk of one plane.
#[derive(Clone, Copy)]
struct ByteRange {
    offset: u64,
    /// Zero for a *sparse* chunk, which the file leaves out.
    length: u64,
}

/// Where an image's chunks lie, and how they are packed.
pub(super) struct Chunks {
    /// The width and height of a chunk. Those at the image's edges reach past it.
    pub(super) size: [usize; 2],
    /// How many chunks lie across and down the image.
    count: [usize; 2],
    /// Plane by plane, and within each row by row from the north-west.
    ranges: Vec<ByteRange>,
    samples: SampleLayout,
    /// One, or else one for each of a pixel's samples.
    planes: usize,
    compression: u16,
    predictor: u16,
    has_reversed_bits: bool,
}

impl Chunks {
    /// Reads the table of chunks of an image that spans `rect`, and checks that it fits the file.
    pub(super) fn read(
        path: &Path,
        tiff: &TiffFile,
        tags: &Ifd,
        rect: Rect,
        samples: SampleLayout,
    ) -> Result<Self> {
        let (size, offsets, lengths) = if tags.is_tiled() {
            let size =
                [tags.tile_width(), tags.tile_height()].map(|side| side.unwrap_or(0) as usize);
            (size, tags.tile_offsets(), tags.tile_byte_counts())
        } else {
            let rows = rect.height().min(tags.rows_per_strip() as usize);
            ([rect.width(), rows], tags.strip_offsets(), tags.strip_byte_counts())
        };
        let pairs = offsets.unwrap_or_default().into_iter().zip(lengths.unwrap_or_default());
        let ranges: Vec<ByteRange> =
            pairs.map(|(offset, length)| ByteRange { offset, length }).collect();
        if ranges
            .iter()
            .any(|range| range.offset.saturating_add(range.length) > tiff.source().len())
        {
            return Err(corrupt(path, "its pixels run past its end"));
        }

        let planes =
            if tags.planar_configuration() == SEPARATE_PLANES { samples.per_pixel } else { 1 };
        let count = [rect.width().div_ceil(size[0].max(1)), rect.height().div_ceil(size[1].max(1))];
        if size.contains(&0) || ranges.len() < count[0] * count[1] * planes {
            let why = format!(
                "it has too few strips or tiles for {} by {} pixels",
                rect.width(),
                rect.height()
            );
            return Err(corrupt(path, why));
        }
        let compression = tags.compression();
        let has_predictor = ![compression::NONE, compression::PACKBITS].contains(&compression);
        let mut chunks = Self {
            size,
            count,
            ranges,
            samples,
            planes,
            compression,
            predictor: if has_predictor { tags.predictor() } else { PLAIN },
            has_reversed_bits: tags.fill_order() != PLAIN,
        };
        let has_plain_strips = compression == compression::NONE && !tags.is_tiled();
        if has_plain_strips && chunks.unpacked_bytes() > MAX_UNSPLIT_STRIP_BYTES {
            chunks.split_into_rows(path, rect.height())?;
        }
        Ok(chunks)
    }

    /// Makes each row of an image of uncompressed strips a chunk, so that a strip may be of any size.
    fn split_into_rows(&mut self, path: &Path, image_rows: usize) -> Result<()> {
        let row_bytes = self.stored_row_bytes() as u64;
        let strip_rows = self.size[1];
        let mut rows = Vec::new();
        for strips in self.ranges.chunks(self.count[1]).take(self.planes) {
            for row in 0..image_rows {
                let strip = strips[row / strip_rows];
                let start = (row % strip_rows) as u64 * row_bytes;
                if strip.length > 0 && start + row_bytes > strip.length {
                    return Err(corrupt(path, "a strip is too short for its rows"));
                }
                rows.push(ByteRange {
                    offset: strip.offset + start,
                    length: row_bytes.min(strip.length),
                });
            }
        }
        self.ranges = rows;
        self.size[1] = 1;
        self.count[1] = image_rows;
        Ok(())
    }

    /// What all the planes of one chunk unpack to.
    pub(super) fn unpacked_bytes(&self) -> usize {
        let pixel_bytes = self.samples.per_pixel * self.samples.unpacked_bytes;
        self.size[0].saturating_mul(self.size[1]).saturating_mul(pixel_bytes)
    }

    /// The bytes in one row of one plane of a chunk, once it is decompressed.
    fn stored_row_bytes(&self) -> usize {
        let samples = self.size[0] * self.samples.per_pixel / self.planes;
        (samples * usize::from(self.samples.bits)).div_ceil(8)
    }

    /// Whether the chunks are packed in a way that only `tiff-reader`'s reader of windows undoes.
    pub(super) fn needs_whole_reader(&self) -> bool {
        [compression::JPEG, compression::LERC].contains(&self.compression) || self.has_reversed_bits
    }

    /// The index of each chunk that touches `window`, and its part of that.
    pub(super) fn within(&self, window: Rect) -> impl Iterator<Item = (usize, Rect)> {
        let [width, height] = self.size;
        let chunk_of = |[x, z]: [i32; 2]| [x / width as i32, z / height as i32];
        let chunks = Rect { first: chunk_of(window.first), last: chunk_of(window.last) };
        chunks.points().filter_map(move |[column, row]| {
            let whole = Rect::sized([column * width as i32, row * height as i32], width, height);
            Some((row as usize * self.count[0] + column as usize, whole.intersection(&window)?))
        })
    }

    /// Gives `value` to those of `values` that lie in sparse chunks.
    pub(super) fn fill_sparse(&self, values: &mut Raster<f32>, value: f32) {
        let per_plane = self.count[0] * self.count[1];
        for (index, rect) in self.within(values.rect()) {
            if (0..self.planes).all(|plane| self.ranges[plane * per_plane + index].length == 0) {
                values.paste(&Raster::filled(rect, value));
            }
        }
    }

    /// The first `rows` of a chunk, as whole pixels in this machine's byte order.
    pub(super) fn unpack(&self, tiff: &TiffFile, index: usize, rows: usize) -> TiffResult<Vec<u8>> {
        if self.planes == 1 {
            return self.unpack_plane(tiff, index, rows);
        }
        let sample_bytes = self.samples.unpacked_bytes;
        let pixel_bytes = self.planes * sample_bytes;
        let mut pixels = vec![0; self.size[0] * rows * pixel_bytes];
        for plane in 0..self.planes {
            let samples =
                self.unpack_plane(tiff, plane * self.count[0] * self.count[1] + index, rows)?;
            let pairs =
                pixels.chunks_exact_mut(pixel_bytes).zip(samples.chunks_exact(sample_bytes));
            for (pixel, sample) in pairs {
                pixel[plane * sample_bytes..][..sample_bytes].copy_from_slice(sample);
            }
        }
        Ok(pixels)
    }

    fn unpack_plane(&self, tiff: &TiffFile, index: usize, rows: usize) -> TiffResult<Vec<u8>> {
        let SampleLayout { bits, unpacked_bytes, per_pixel } = self.samples;
        let per_pixel = per_pixel / self.planes;
        let row_samples = self.size[0] * per_pixel;
        if self.ranges[index].length == 0 {
            return Ok(vec![0; row_samples * rows * unpacked_bytes]);
        }
        let row_bytes = self.stored_row_bytes();
        let mut bytes = self.decompress(tiff, index)?;
        if bytes.len() < row_bytes * rows {
            let reason = "it is too short for its rows".to_owned();
            return Err(TiffError::DecompressionFailed { index, reason });
        }
        bytes.truncate(row_bytes * rows);

        let order = tiff.byte_order();
        if usize::from(bits) == 8 * unpacked_bytes {
            for row in bytes.chunks_exact_mut(row_bytes) {
                filters::fix_endianness_and_predict(
                    row,
                    bits,
                    per_pixel as u16,
                    order,
                    self.predictor,
                )?;
            }
            return Ok(bytes);
        }
        if self.predictor != PLAIN {
            return Err(TiffError::UnsupportedPredictor(self.predictor));
        }
        // GDAL writes 24 bits highest first, and libtiff then swaps them in a big-endian file.
        if bits == 24 && order == ByteOrder::BigEndian {
            for sample in bytes.chunks_exact_mut(3) {
                sample.reverse();
            }
        }
        let mut samples = Vec::with_capacity(row_samples * rows * unpacked_bytes);
        for row in bytes.chunks_exact(row_bytes) {
            unpack_bits(row, self.samples, row_samples, &mut samples);
        }
        Ok(samples)
    }

    fn decompress(&self, tiff: &TiffFile, index: usize) -> TiffResult<Vec<u8>> {
        let ByteRange { offset, length } = self.ranges[index];
        let limit = self.stored_row_bytes() * self.size[1];
        // No codec makes data half as large again, but a small chunk may have a header.
        let length = (length as usize).min(2 * limit + 4096);
        let stored = tiff.source().read_exact_at(offset, length)?;
        let failed = |reason: String| TiffError::DecompressionFailed { index, reason };
        match self.compression {
            compression::NONE => Ok(stored),
            // The C library is three times as fast as `tiff-reader`'s own.
            compression::ZSTD => {
                zstd::bulk::decompress(&stored, limit).map_err(|error| failed(error.to_string()))
            }
            compression::WEBP => {
                self.decode_webp(&stored).map_err(|error| failed(error.to_string()))
            }
            other => filters::decompress(other, &stored, index, None, limit),
        }
    }

    /// Decodes a WebP chunk into as many channels as the image has.
    fn decode_webp(&self, stored: &[u8]) -> image::ImageResult<Vec<u8>> {
        let decoder = WebPDecoder::new(Cursor::new(stored))?;
        let (width, height) = decoder.dimensions();
        if width as usize != self.size[0] || height as usize > self.size[1] {
            return Err(std::io::Error::other("its picture has another size").into());
        }
        let picture = DynamicImage::from_decoder(decoder)?;
        Ok(if self.samples.per_pixel == 4 {
            picture.into_rgba8().into_raw()
        } else {
            picture.into_rgb8().into_raw()
        })
    }
}

/// Appends `count` samples to `unpacked`, from a row in which they lie bit against bit, highest first.
fn unpack_bits(row: &[u8], layout: SampleLayout, count: usize, unpacked: &mut Vec<u8>) {
    let mut bytes = row.iter();
    let mut buffer: u64 = 0;
    let mut buffered_bits = 0;
    for _ in 0..count {
        while buffered_bits < layout.bits {
            buffer = buffer << 8 | u64::from(bytes.next().copied().unwrap_or(0));
            buffered_bits += 8;
        }
        buffered_bits -= layout.bits;
        let sample = (buffer >> buffered_bits) & ((1 << layout.bits) - 1);
        match layout.unpacked_bytes {
            1 => unpacked.push(sample as u8),
            2 => unpacked.extend((sample as u16).to_ne_bytes()),
            _ => unpacked.extend((sample as u32).to_ne_bytes()),
        }
    }
}
