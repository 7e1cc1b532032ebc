//! The pixels of TIFF and BigTIFF files, a *chunk* (a strip or a tile) at a time.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError, TiffResult};
use wold_core::{Error, IoContext, Raster, Rect, Result};

use super::pixels::PixelLayout;
use super::{
    RasterFile, Sink, ValueType, band_rows, checked_size, corrupt, file_bytes, geokeys, read_rows,
};

pub(super) type TiffDecoder = Decoder<BufReader<File>>;

/// The most that one compressed chunk may unpack to.
const MAX_CHUNK_BYTES: usize = 256 << 20;
/// Several threads read a file only as far as their unpacked chunks fit in this together.
const PARALLEL_CHUNK_BYTES: usize = MAX_CHUNK_BYTES / 4;
const MAX_THREADS: usize = 8;
/// Chunks that unpack to at most this are gathered into blocks, which the canvas takes much faster.
const MAX_GATHERED_CHUNK_BYTES: usize = 1 << 22;
/// About how many pixels wide a block of gathered chunks is.
const BLOCK_WIDTH: usize = 1024;
/// The help for a TIFF that is valid, but that Wold cannot read.
const CONVERT_HELP: &str = "convert it with `gdal_translate -co TILED=YES -co COMPRESS=DEFLATE`";

/// Values of TIFF tags.
mod code {
    /// Of `Compression` and `Predictor`.
    pub(super) const NONE: u16 = 1;
    /// Of `PlanarConfiguration`.
    pub(super) const SEPARATE_PLANES: u16 = 2;
    // Of `SampleFormat`.
    pub(super) const UNSIGNED: u16 = 1;
    pub(super) const SIGNED: u16 = 2;
    pub(super) const FLOAT: u16 = 3;
    // Of `ExtraSamples`.
    pub(super) const PREMULTIPLIED_ALPHA: u16 = 1;
    pub(super) const STRAIGHT_ALPHA: u16 = 2;
}

/// Where a TIFF's pixels lie in its file.
struct TiffImage {
    path: PathBuf,
    rect: Rect,
    pixels: PixelLayout,
    chunk_width: usize,
    chunk_height: usize,
    /// Row by row from the north-west.
    chunks: Vec<Chunk>,
    /// The file's byte order, if it has uncompressed strips, whose rows can be read directly.
    uncompressed_strips: Option<ByteOrder>,
}

/// The bytes of the file that hold one strip or tile.
#[derive(Clone, Copy)]
struct Chunk {
    offset: u64,
    /// Zero for a chunk that was left out because it holds no data.
    length: u64,
}

/// Reads the tags of a TIFF file, for one channel of a map, or with `None` for heights.
pub(super) fn open(path: &Path, map_channel: Option<usize>) -> Result<RasterFile> {
    let mut decoder = open_decoder(path)?;
    let mut image = TiffImage::read(path, &mut decoder)?;
    let channels = image.pixels.channels;
    if let Some(channel) = map_channel {
        if usize::from(tag_or_one(&mut decoder, Tag::SamplesPerPixel)) > channels {
            let help = "convert it with `gdal_translate -co INTERLEAVE=PIXEL`";
            return Err(Error::new(path, "its channels lie in separate planes", help));
        }
        image.pixels = image.pixels.for_map_channel(channel);
    }
    let mut file =
        RasterFile::new(path, image.rect, image.pixels.value_type, move |sink| image.decode(sink));
    file.channels = channels;
    geokeys::read_georeference(&mut decoder, &mut file)?;
    Ok(file)
}

impl TiffImage {
    /// Reads the tags that describe the pixels, and checks that they fit the file and the limits.
    fn read(path: &Path, decoder: &mut TiffDecoder) -> Result<Self> {
        let (width, height) = decoder.dimensions().map_err(|error| explain(path, error))?;
        let rect = checked_size(path, [width.into(), height.into()])?;
        let Some(pixels) = pixel_layout(decoder).map_err(|error| explain(path, error))? else {
            let cause = "its pixels are of a kind that holds no heights";
            return Err(Error::new(path, cause, "save it with one band of 8 to 64 bits"));
        };

        let chunks = read_chunk_table(decoder).map_err(|error| explain(path, error))?;
        let bytes = file_bytes(path)?;
        if chunks.iter().any(|chunk| chunk.offset.saturating_add(chunk.length) > bytes) {
            return Err(corrupt(path, "its pixels run past its end"));
        }
        let (chunk_width, chunk_height) = decoder.chunk_dimensions();
        let chunk_width = chunk_width as usize;
        let chunk_height = chunk_height.min(height) as usize;
        let chunks_cover_image = chunk_width > 0
            && chunk_height > 0
            && chunks.len()
                >= rect.width().div_ceil(chunk_width) * rect.height().div_ceil(chunk_height);
        if !chunks_cover_image {
            let why = format!("it has too few strips or tiles for {width} by {height} pixels");
            return Err(corrupt(path, why));
        }

        let has_uncompressed_strips = decoder.get_chunk_type() == ChunkType::Strip
            && tag_or_one(decoder, Tag::Compression) == code::NONE
            && tag_or_one(decoder, Tag::Predictor) == code::NONE;
        let image = Self {
            path: path.to_owned(),
            rect,
            pixels,
            chunk_width,
            chunk_height,
            chunks,
            uncompressed_strips: has_uncompressed_strips.then(|| decoder.byte_order()),
        };
        if !has_uncompressed_strips && image.chunk_bytes() > MAX_CHUNK_BYTES {
            let cause = "one strip or tile is too large: it unpacks to more than 256 MiB";
            return Err(Error::new(path, cause, CONVERT_HELP));
        }
        Ok(image)
    }

    /// What one chunk unpacks to.
    fn chunk_bytes(&self) -> usize {
        self.chunk_width.saturating_mul(self.chunk_height * self.pixels.stride())
    }

    /// Cuts the image into blocks of whole chunks, each of which one thread reads.
    fn blocks(&self) -> Vec<Rect> {
        let width = self.chunk_width * (BLOCK_WIDTH / self.chunk_width).max(1);
        let height = self.chunk_height * (band_rows(width) / self.chunk_height).max(1);
        let columns = self.rect.width().div_ceil(width);
        let rows = self.rect.height().div_ceil(height);
        let block_at = |[x, z]: [i32; 2]| {
            Rect::sized([x * width as i32, z * height as i32], width, height)
                .intersection(&self.rect)
        };
        Rect::sized([0, 0], columns, rows).points().filter_map(block_at).collect()
    }

    /// Hands every value to `sink`. Each of a few threads opens the file, and takes blocks in turn.
    fn decode(&self, sink: Sink) -> Result<()> {
        let blocks = self.blocks();
        let threads = (PARALLEL_CHUNK_BYTES / self.chunk_bytes())
            .clamp(1, MAX_THREADS.min(blocks.len()))
            .min(rayon::current_num_threads());
        let next_block = AtomicUsize::new(0);
        (0..threads).into_par_iter().try_for_each(|_| {
            let mut decoder = open_decoder(&self.path)?;
            while let Some(&block) = blocks.get(next_block.fetch_add(1, Ordering::Relaxed)) {
                let decoded = match self.uncompressed_strips {
                    Some(order) => self.copy_rows(decoder.inner(), order, block, sink),
                    None => self.unpack_block(&mut decoder, block, sink),
                };
                if decoded.is_err() {
                    // Leave the other threads nothing more to take.
                    next_block.store(blocks.len(), Ordering::Relaxed);
                    return decoded;
                }
            }
            Ok(())
        })
    }

    /// Reads a block of uncompressed strips a row at a time, so that a strip may be of any size.
    fn copy_rows(
        &self,
        file: &mut (impl Read + Seek),
        order: ByteOrder,
        block: Rect,
        sink: Sink,
    ) -> Result<()> {
        let pixels = PixelLayout { big_endian: order == ByteOrder::BigEndian, ..self.pixels };
        let mut bytes = vec![0; block.width() * pixels.stride()];
        let mut z = block.first[1] as usize;
        read_rows(block, sink, |row| {
            let strip = self.chunks[z / self.chunk_height];
            let offset_in_strip = z % self.chunk_height * bytes.len();
            z += 1;
            if strip.length == 0 {
                row.fill(f32::NAN);
                return Ok(());
            }
            if (offset_in_strip + bytes.len()) as u64 > strip.length {
                return Err(corrupt(&self.path, "a strip is too short for its rows"));
            }
            if offset_in_strip == 0 {
                file.seek(SeekFrom::Start(strip.offset)).in_file(&self.path)?;
            }
            file.read_exact(&mut bytes).in_file(&self.path)?;
            pixels.decode(&bytes, row);
            Ok(())
        })
    }

    /// Unpacks the chunks of a block. Small ones go to `sink` together, and large ones in bands.
    fn unpack_block(&self, decoder: &mut TiffDecoder, block: Rect, sink: Sink) -> Result<()> {
        let chunks_across = self.rect.width().div_ceil(self.chunk_width);
        let is_gathering = self.chunk_bytes() <= MAX_GATHERED_CHUNK_BYTES;
        let mut gathered = is_gathering.then(|| Raster::filled(block, f32::NAN));
        let mut bytes = Vec::new();
        for top in (block.first[1]..=block.last[1]).step_by(self.chunk_height) {
            for left in (block.first[0]..=block.last[0]).step_by(self.chunk_width) {
                let index = top as usize / self.chunk_height * chunks_across
                    + left as usize / self.chunk_width;
                if self.chunks[index].length == 0 {
                    continue;
                }
                let whole_chunk = Rect::sized([left, top], self.chunk_width, self.chunk_height);
                let rect = whole_chunk.intersection(&block).unwrap_or(block);
                let row_bytes = rect.width() * self.pixels.stride();
                bytes.resize(row_bytes * rect.height(), 0);
                decoder
                    .read_chunk_bytes(index as u32, &mut bytes)
                    .map_err(|error| explain(&self.path, error))?;

                let mut rows = bytes.chunks_exact(row_bytes);
                if let Some(values) = &mut gathered {
                    for (z, row) in (top..).zip(rows) {
                        self.pixels.decode(row, values.run_mut([left, z], rect.width()));
                    }
                } else {
                    read_rows(rect, sink, |row| {
                        self.pixels.decode(rows.next().unwrap_or_default(), row);
                        Ok(())
                    })?;
                }
            }
        }
        match gathered {
            Some(values) => sink(values),
            None => Ok(()),
        }
    }
}

fn open_decoder(path: &Path) -> Result<TiffDecoder> {
    let file = BufReader::with_capacity(1 << 16, File::open(path).in_file(path)?);
    // `MAX_CHUNK_BYTES` takes the place of the decoder's own limit on a chunk.
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = usize::MAX;
    Ok(Decoder::new(file).map_err(|error| explain(path, error))?.with_limits(limits))
}

/// Adds the file and a suggestion to an error from the TIFF decoder.
fn explain(path: &Path, error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(what) => {
            Error::new(path, format!("Wold cannot read this TIFF: {what}"), CONVERT_HELP)
        }
        _ => corrupt(path, error),
    }
}

/// The first value of a tag, or 1, which is the default of each tag that this is used for.
fn tag_or_one(decoder: &mut TiffDecoder, tag: Tag) -> u16 {
    let values = decoder.find_tag_unsigned_vec::<u16>(tag).ok().flatten();
    values.and_then(|values| values.first().copied()).unwrap_or(1)
}

/// Where each strip or tile lies in the file.
fn read_chunk_table(decoder: &mut TiffDecoder) -> TiffResult<Vec<Chunk>> {
    let (offsets_tag, lengths_tag) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let offsets = decoder.get_tag_u64_vec(offsets_tag)?;
    let lengths = decoder.get_tag_u64_vec(lengths_tag)?;
    Ok(offsets.into_iter().zip(lengths).map(|(offset, length)| Chunk { offset, length }).collect())
}

/// The layout of the pixels that the decoder unpacks, or `None` if they cannot hold heights.
fn pixel_layout(decoder: &mut TiffDecoder) -> TiffResult<Option<PixelLayout>> {
    let color = decoder.colortype()?;
    let is_rgb = matches!(color, ColorType::RGB(_) | ColorType::RGBA(_));
    let is_planar = tag_or_one(decoder, Tag::PlanarConfiguration) == code::SEPARATE_PLANES;
    let value_type = match (tag_or_one(decoder, Tag::SampleFormat), color.bit_depth()) {
        (code::UNSIGNED, 8) if is_rgb && is_planar => return Ok(None),
        (code::UNSIGNED, 8) if is_rgb => ValueType::Rgb,
        (code::UNSIGNED, 8) => ValueType::U8,
        (code::UNSIGNED, 16) => ValueType::U16,
        (code::UNSIGNED, 32) => ValueType::U32,
        (code::SIGNED, 8) => ValueType::I8,
        (code::SIGNED, 16) => ValueType::I16,
        (code::SIGNED, 32) => ValueType::I32,
        (code::FLOAT, 16) => ValueType::F16,
        (code::FLOAT, 32) => ValueType::F32,
        (code::FLOAT, 64) => ValueType::F64,
        _ => return Ok(None),
    };
    // Of separate planes, only the first is read.
    let channels = if is_planar { 1 } else { usize::from(color.num_samples()) };
    let extra_samples =
        decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
    let has_alpha = channels > 1
        && matches!(
            extra_samples.last(),
            Some(&(code::PREMULTIPLIED_ALPHA | code::STRAIGHT_ALPHA))
        );
    let big_endian = cfg!(target_endian = "big");
    Ok(Some(PixelLayout { value_type, channels, big_endian, has_alpha, channel: 0 }))
}
