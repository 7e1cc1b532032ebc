//! OpenEXR.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exr::block::UncompressedBlock;
use exr::block::reader::Reader;
use exr::meta::attribute::SampleType;
use wold_core::{Error, IoContext, Raster, Rect, Result};

use super::pixels::Pixels;
use super::{ElevationFile, Number, checked_size, damaged, file_bytes};

/// The channels that may hold heights, the likeliest first.
const CHANNELS: [&str; 6] = ["Y", "R", "Z", "HEIGHT", "V", "G"];
const MAX_BLOCK_BYTES: usize = 256 << 20;

pub(super) fn open(path: &Path, of_map: Option<usize>) -> Result<ElevationFile> {
    let meta = start(path)?.into_meta_data();
    let header = meta.headers.first().ok_or_else(|| damaged(path, "it has no layer"))?;
    let rect = checked_size(path, [header.layer_size.0 as u64, header.layer_size.1 as u64])?;
    let block = header.max_block_pixel_size();
    let block_bytes =
        block.0.saturating_mul(block.1).saturating_mul(header.channels.bytes_per_pixel);
    if header.chunk_count as u64 * 8 > file_bytes(path)? || block_bytes > MAX_BLOCK_BYTES {
        return Err(damaged(path, "its blocks do not fit in it"));
    }
    let names: Vec<String> = (header.channels.list.iter())
        .map(|channel| {
            channel.name.to_string().rsplit('.').next().unwrap_or_default().to_uppercase()
        })
        .collect();
    let channel = (CHANNELS.iter().find_map(|wanted| names.iter().position(|name| name == wanted)))
        .or_else(|| names.iter().position(|name| name != "A"))
        .unwrap_or(0);
    // The file keeps them in the order of the alphabet.
    let colors: Vec<usize> = ["Y", "R", "G", "B", "A"]
        .iter()
        .filter_map(|wanted| names.iter().position(|name| name == wanted))
        .collect();
    let channel = of_map.and_then(|index| colors.get(index).copied()).unwrap_or(channel);
    let number = match header.channels.list.get(channel).map(|channel| channel.sample_type) {
        Some(SampleType::F16) => Number::F16,
        Some(SampleType::F32) => Number::F32,
        Some(SampleType::U32) => Number::U32,
        None => return Err(damaged(path, "it has no channel")),
    };
    let pixels = Pixels::plain(number, cfg!(target_endian = "big"));

    let owned = path.to_owned();
    let mut file = ElevationFile::new(path, rect, number, move |sink| {
        let chunks = start(&owned)?
            .filter_chunks(false, |_, _, block| block.layer == 0 && block.level == (0, 0).into())
            .map_err(|error| fault(&owned, error))?;
        for chunk in chunks {
            let block = (chunk
                .and_then(|chunk| UncompressedBlock::decompress_chunk(chunk, &meta, false)))
            .map_err(|error| fault(&owned, error))?;
            let (corner, size) = (block.index.pixel_position, block.index.pixel_size);
            let area = Rect::sized([corner.0 as i32, corner.1 as i32], size.0, size.1);
            let mut values = Raster::filled(area, f32::NAN);
            let lines = block.lines(&meta.headers[block.index.layer].channels);
            let lines = lines.filter(|line| line.location.channel == channel);
            for (line, row) in lines.zip(values.values_mut().chunks_exact_mut(size.0)) {
                pixels.decode(line.value, row);
            }
            sink(values)?;
        }
        Ok(())
    });
    (file.channels, file.is_linear) = (colors.len().max(1), true);
    Ok(file)
}

fn start(path: &Path) -> Result<Reader<BufReader<File>>> {
    exr::block::read(BufReader::new(File::open(path).in_file(path)?), false)
        .map_err(|error| fault(path, error))
}

fn fault(path: &Path, error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::NotSupported(what) => Error::new(
            path,
            format!("Wold cannot read this EXR: {what}"),
            "save it flat, with ZIP or PIZ compression",
        ),
        _ => damaged(path, error),
    }
}
