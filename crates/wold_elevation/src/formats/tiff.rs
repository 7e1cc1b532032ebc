//! The pixels of TIFF and BigTIFF files, a strip or tile at a time.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError, TiffResult};
use wold_core::{Error, IoContext, Raster, Rect, Result};

use super::pixels::Pixels;
use super::{
    ElevationFile, Number, Sink, band_rows, checked_size, damaged, file_bytes, geokeys, read_rows,
};

pub(super) type TiffDecoder = Decoder<BufReader<File>>;

/// The most that all threads' unpacked chunks may take together.
const CHUNK_BUDGET: usize = 256 << 20;
const MAX_THREADS: usize = 8;
const CONVERT: &str = "convert it with `gdal_translate -co TILED=YES -co COMPRESS=DEFLATE`";

struct Layout {
    path: PathBuf,
    rect: Rect,
    pixels: Pixels,
    chunk_size: [usize; 2],
    /// Each chunk's offset and length. An empty one holds no data.
    chunks: Vec<(u64, u64)>,
    /// The byte order of strips whose rows can be read straight from the file.
    plain_strips: Option<ByteOrder>,
}

pub(super) fn open(path: &Path, channel: Option<usize>) -> Result<ElevationFile> {
    let mut decoder = start(path)?;
    let mut layout = Layout::read(path, &mut decoder)?;
    let channels = layout.pixels.channels;
    if channel.is_some() && usize::from(setting(&mut decoder, Tag::SamplesPerPixel)) > channels {
        return Err(Error::new(
            path,
            "its channels lie in separate planes",
            "convert it with `gdal_translate -co INTERLEAVE=PIXEL`",
        ));
    }
    layout.pixels = layout.pixels.of_channel(channel);
    let mut file = ElevationFile::new(path, layout.rect, layout.pixels.number, move |sink| {
        layout.decode(sink)
    });
    file.channels = channels;
    geokeys::describe(&mut decoder, &mut file)?;
    Ok(file)
}

fn start(path: &Path) -> Result<TiffDecoder> {
    let file = BufReader::with_capacity(1 << 16, File::open(path).in_file(path)?);
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = usize::MAX;
    Ok(Decoder::new(file).map_err(|error| fault(path, error))?.with_limits(limits))
}

pub(super) fn fault(path: &Path, error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(what) => {
            Error::new(path, format!("Wold cannot read this TIFF: {what}"), CONVERT)
        }
        _ => damaged(path, error),
    }
}

impl Layout {
    fn read(path: &Path, decoder: &mut TiffDecoder) -> Result<Self> {
        let fault = |error| fault(path, error);
        let (width, height) = decoder.dimensions().map_err(fault)?;
        let rect = checked_size(path, [width.into(), height.into()])?;
        let pixels = pixels(decoder).map_err(fault)?.ok_or_else(|| {
            Error::new(
                path,
                "its pixels are of a kind that holds no heights",
                "save it with one band of 8 to 64 bits",
            )
        })?;
        let is_strips = decoder.get_chunk_type() == ChunkType::Strip;
        let tags = match is_strips {
            true => [Tag::StripOffsets, Tag::StripByteCounts],
            false => [Tag::TileOffsets, Tag::TileByteCounts],
        };
        let [offsets, lengths] = tags.map(|tag| decoder.get_tag_u64_vec(tag).map_err(fault));
        let chunks: Vec<(u64, u64)> = offsets?.into_iter().zip(lengths?).collect();
        let bytes = file_bytes(path)?;
        if chunks.iter().any(|(offset, length)| offset.saturating_add(*length) > bytes) {
            return Err(damaged(path, "its pixels run past its end"));
        }
        let (chunk_width, chunk_height) = decoder.chunk_dimensions();
        let chunk_size = [chunk_width as usize, chunk_height.min(height) as usize];
        if chunk_size.contains(&0)
            || chunks.len()
                < rect.width().div_ceil(chunk_size[0]) * rect.height().div_ceil(chunk_size[1])
        {
            return Err(damaged(
                path,
                format!("it has too few strips or tiles for {width} by {height} pixels"),
            ));
        }
        let is_plain = is_strips
            && setting(decoder, Tag::Compression) == 1
            && setting(decoder, Tag::Predictor) == 1;
        let plain_strips = is_plain.then(|| decoder.byte_order());
        let layout = Self { path: path.to_owned(), rect, pixels, chunk_size, chunks, plain_strips };
        if !is_plain && layout.chunk_bytes() > CHUNK_BUDGET {
            return Err(Error::new(
                path,
                "one strip or tile is too large: it unpacks to more than 256 MiB",
                CONVERT,
            ));
        }
        Ok(layout)
    }

    fn chunk_bytes(&self) -> usize {
        self.chunk_size[0].saturating_mul(self.chunk_size[1] * self.pixels.stride())
    }

    fn decode(&self, sink: Sink) -> Result<()> {
        // Small chunks are gathered into blocks, which the canvas takes much faster.
        let [chunk_width, chunk_height] = self.chunk_size;
        let width = chunk_width * (1024 / chunk_width).max(1);
        let height = chunk_height * (band_rows(width) / chunk_height).max(1);
        let blocks = Rect::sized(
            [0, 0],
            self.rect.width().div_ceil(width),
            self.rect.height().div_ceil(height),
        );
        let blocks: Vec<Rect> = (blocks.points())
            .filter_map(|[x, z]| {
                Rect::sized([x * width as i32, z * height as i32], width, height)
                    .intersection(&self.rect)
            })
            .collect();
        let threads =
            (CHUNK_BUDGET / 4 / self.chunk_bytes()).clamp(1, MAX_THREADS.min(blocks.len()));
        let next = AtomicUsize::new(0);
        (0..threads.min(rayon::current_num_threads())).into_par_iter().try_for_each(|_| {
            let mut decoder = start(&self.path)?;
            while let Some(&block) = blocks.get(next.fetch_add(1, Ordering::Relaxed)) {
                let decoded = match self.plain_strips {
                    Some(order) => self.copy_rows(decoder.inner(), order, block, sink),
                    None => self.unpack_block(&mut decoder, block, sink),
                };
                decoded.inspect_err(|_| next.store(blocks.len(), Ordering::Relaxed))?;
            }
            Ok(())
        })
    }

    fn copy_rows(
        &self,
        file: &mut (impl Read + Seek),
        order: ByteOrder,
        block: Rect,
        sink: Sink,
    ) -> Result<()> {
        let pixels = Pixels { big_endian: order == ByteOrder::BigEndian, ..self.pixels };
        let mut bytes = vec![0; block.width() * pixels.stride()];
        let mut z = block.first[1] as usize;
        read_rows(block, sink, |row| {
            let (offset, length) = self.chunks[z / self.chunk_size[1]];
            let within = z % self.chunk_size[1] * bytes.len();
            z += 1;
            if length == 0 {
                row.fill(f32::NAN);
                return Ok(());
            } else if (within + bytes.len()) as u64 > length {
                return Err(damaged(&self.path, "a strip is too short for its rows"));
            } else if within == 0 {
                file.seek(SeekFrom::Start(offset)).in_file(&self.path)?;
            }
            file.read_exact(&mut bytes).in_file(&self.path)?;
            pixels.decode(&bytes, row);
            Ok(())
        })
    }

    fn unpack_block(&self, decoder: &mut TiffDecoder, block: Rect, sink: Sink) -> Result<()> {
        let [width, height] = self.chunk_size;
        let mut bytes = Vec::new();
        let mut gathered = (self.chunk_bytes() <= 1 << 22).then(|| Raster::filled(block, f32::NAN));
        for top in (block.first[1]..=block.last[1]).step_by(height) {
            for left in (block.first[0]..=block.last[0]).step_by(width) {
                let index = top as usize / height * self.rect.width().div_ceil(width)
                    + left as usize / width;
                let rect =
                    Rect::sized([left, top], width, height).intersection(&block).unwrap_or(block);
                let row_bytes = rect.width() * self.pixels.stride();
                bytes.resize(row_bytes * rect.height(), 0);
                if self.chunks[index].1 == 0 {
                    continue;
                }
                decoder
                    .read_chunk_bytes(index as u32, &mut bytes)
                    .map_err(|error| fault(&self.path, error))?;
                let mut rows = bytes.chunks_exact(row_bytes);
                match &mut gathered {
                    Some(values) => (top..).zip(rows).for_each(|(z, row)| {
                        self.pixels.decode(row, values.run_mut([left, z], rect.width()));
                    }),
                    None => read_rows(rect, sink, |row| {
                        self.pixels.decode(rows.next().unwrap_or_default(), row);
                        Ok(())
                    })?,
                }
            }
        }
        gathered.map_or(Ok(()), sink)
    }
}

/// The first value of a tag whose default is 1.
fn setting(decoder: &mut TiffDecoder, tag: Tag) -> u16 {
    let values = decoder.find_tag_unsigned_vec::<u16>(tag).ok().flatten();
    values.and_then(|values| values.first().copied()).unwrap_or(1)
}

fn pixels(decoder: &mut TiffDecoder) -> TiffResult<Option<Pixels>> {
    let color = decoder.colortype()?;
    let is_planar = setting(decoder, Tag::PlanarConfiguration) == 2;
    let number = match (setting(decoder, Tag::SampleFormat), color.bit_depth()) {
        (1, 8) if matches!(color, ColorType::RGB(_) | ColorType::RGBA(_)) && is_planar => {
            return Ok(None);
        }
        (1, 8) if matches!(color, ColorType::RGB(_) | ColorType::RGBA(_)) => Number::Rgb,
        (1, 8) => Number::U8,
        (1, 16) => Number::U16,
        (1, 32) => Number::U32,
        (2, 8) => Number::I8,
        (2, 16) => Number::I16,
        (2, 32) => Number::I32,
        (3, 16) => Number::F16,
        (3, 32) => Number::F32,
        (3, 64) => Number::F64,
        _ => return Ok(None),
    };
    let channels = if is_planar { 1 } else { usize::from(color.num_samples()) };
    let last_extra = decoder
        .find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?
        .and_then(|extra| extra.last().copied());
    let alpha = channels > 1 && matches!(last_extra, Some(1 | 2));
    Ok(Some(Pixels { number, channels, big_endian: cfg!(target_endian = "big"), alpha, first: 0 }))
}
