//! Writes heights as GeoTIFF, 16-bit PNG or R16.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use tiff::encoder::{TiffEncoder, TiffKind, colortype::Gray32Float};
use tiff::tags::Tag;
use wold_core::{Error, Grid, IoContext, Raster, Rect, Result, SECTOR_CELLS};

use crate::Georeference;
use crate::formats::{RANGE_KEYWORD, SPACING_KEYWORD};

/// Heights to write.
pub struct Export<'a> {
    /// The world's grid, cut down to the samples to write.
    pub grid: Grid,
    /// Where the world lies on a map. A GeoTIFF keeps it if that needs no resampling.
    pub georeference: Option<&'a Georeference>,
    /// The metres that 0 and 65535 mean in 16 bits. `None` takes the lowest and highest height.
    pub range: Option<[f64; 2]>,
    /// The heights over a rectangle, in steps.
    pub heights: &'a dyn Fn(Rect) -> Result<Raster<i32>>,
}

/// Writes `file`, whole or not at all, in the format of its extension: `.tif`, `.png` or `.r16`.
///
/// Returns the range of a 16-bit file.
pub fn export(file: &Path, export: &Export) -> Result<Option<[f64; 2]>> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let range = match extension.as_str() {
        "tif" | "tiff" => None,
        "png" | "r16" | "raw" => Some(export.range.map_or_else(|| export.full_range(), Ok)?),
        _ => {
            return Err(Error::new(
                file,
                "Wold cannot export this format",
                "end the name in .tif, .png or .r16, or in .glb for a scene",
            ));
        }
    };
    write_whole(file, |out| {
        let is_big = export.grid.samples.area() > 1 << 29;
        match range {
            None if is_big => {
                export.write_tiff(TiffEncoder::new_big(out).map_err(io::Error::other)?)
            }
            None => export.write_tiff(TiffEncoder::new(out).map_err(io::Error::other)?),
            Some(range) if extension == "png" => export.write_png(out, range),
            Some(range) => export.write_units(out, range, u16::to_le_bytes),
        }
    })?;
    Ok(range)
}

/// Writes an 8-bit PNG of one, three or four `channels`, whole or not at all.
pub fn export_png(
    file: &Path,
    samples: Rect,
    channels: usize,
    texels: &dyn Fn(Rect) -> Result<Raster<[u8; 4]>>,
) -> Result<()> {
    write_whole(file, |out| {
        let mut encoder = png::Encoder::new(out, samples.width() as u32, samples.height() as u32);
        encoder.set_color(match channels {
            1 => png::ColorType::Grayscale,
            3 => png::ColorType::Rgb,
            _ => png::ColorType::Rgba,
        });
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer()?;
        for band in bands(samples) {
            let band = texels(band).map_err(io::Error::other)?;
            stream.write_all(
                &band
                    .values()
                    .iter()
                    .flat_map(|texel| &texel[..channels])
                    .copied()
                    .collect::<Vec<_>>(),
            )?;
        }
        stream.finish()?;
        Ok(writer.finish()?)
    })
}

fn write_whole(
    file: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let part = file.with_extension(format!("{}.part", std::process::id()));
    let written = File::create(&part).and_then(|out| {
        let mut out = BufWriter::new(out);
        write(&mut out)?;
        out.into_inner()?.sync_all()?;
        wold_core::retry_while_in_use(|| std::fs::rename(&part, file))
    });
    written.or_else(|error| {
        std::fs::remove_file(&part).ok();
        error.downcast::<Error>().map_or_else(|error| Err(error).in_file(file), Err)
    })
}

/// The part of `samples` in each row of sectors.
fn bands(samples: Rect) -> impl Iterator<Item = Rect> {
    (samples.sectors().first[1]..=samples.sectors().last[1]).map(move |sector| Rect {
        first: [samples.first[0], samples.first[1].max(sector * SECTOR_CELLS)],
        last: [samples.last[0], samples.last[1].min((sector + 1) * SECTOR_CELLS - 1)],
    })
}

impl Export<'_> {
    /// Calls `visit` with each row in turn, in metres.
    fn rows(&self, mut visit: impl FnMut(&[f64]) -> io::Result<()>) -> io::Result<()> {
        let steps = f64::from(self.grid.steps_per_metre);
        for band in bands(self.grid.samples) {
            for row in
                (self.heights)(band).map_err(io::Error::other)?.values().chunks_exact(band.width())
            {
                visit(&row.iter().map(|&height| f64::from(height) / steps).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    fn full_range(&self) -> Result<[f64; 2]> {
        let mut range = [f64::MAX, f64::MIN];
        let scanned = self.rows(|row| {
            range =
                row.iter().fold(range, |[low, high], &height| [low.min(height), high.max(height)]);
            Ok(())
        });
        if let Err(Ok(error)) = scanned.map_err(io::Error::downcast::<Error>) {
            return Err(error);
        }
        Ok([range[0], if range[1] > range[0] { range[1] } else { range[0] + 1.0 }])
    }

    fn write_units(
        &self,
        out: &mut impl Write,
        [low, high]: [f64; 2],
        bytes: fn(u16) -> [u8; 2],
    ) -> io::Result<()> {
        self.rows(|row| {
            let units =
                row.iter().map(|height| ((height - low) / (high - low) * 65_535.0).round() as u16);
            out.write_all(&units.flat_map(bytes).collect::<Vec<_>>())
        })
    }

    fn write_png(&self, out: &mut impl Write, range: [f64; 2]) -> io::Result<()> {
        let samples = self.grid.samples;
        let mut encoder = png::Encoder::new(out, samples.width() as u32, samples.height() as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.add_text_chunk(RANGE_KEYWORD.into(), format!("{},{}", range[0], range[1]))?;
        encoder.add_text_chunk(SPACING_KEYWORD.into(), self.grid.spacing.to_string())?;
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer()?;
        self.write_units(&mut stream, range, u16::to_be_bytes)?;
        stream.finish()?;
        Ok(writer.finish()?)
    }

    fn write_tiff<W: Write + Seek, K: TiffKind>(
        &self,
        mut encoder: TiffEncoder<W, K>,
    ) -> io::Result<()> {
        let Grid { samples, spacing, .. } = self.grid;
        let mapped =
            self.georeference.filter(|map| map.step == [spacing; 2] && map.system != "degrees");
        let [x, south] = mapped
            .map_or(self.grid.position(samples.first), |map| map.lattice().place_of(samples.first));
        let code = mapped.and_then(|map| map.system.strip_prefix("EPSG:")?.parse().ok());
        // Projected (or, with no code, a local grid), tied at a pixel's corner, and in metres.
        let mut keys = vec![[1024, 0, 1, if code.is_some() { 1 } else { 32767 }], [1025, 0, 1, 1]];
        keys.extend(code.map(|code| [3072, 0, 1, code]));
        keys.push([3076, 0, 1, 9001]);
        keys.insert(0, [1, 1, 0, keys.len() as u16]);
        let corner = [0.0, 0.0, 0.0, x - spacing / 2.0, spacing / 2.0 - south, 0.0];

        let mut image = (encoder
            .new_image::<Gray32Float>(samples.width() as u32, samples.height() as u32))
        .and_then(|mut image| {
            image.rows_per_strip(1)?;
            image.encoder().write_tag(Tag::ModelPixelScaleTag, &[spacing, spacing, 0.0][..])?;
            image.encoder().write_tag(Tag::ModelTiepointTag, &corner[..])?;
            image.encoder().write_tag(Tag::GeoKeyDirectoryTag, keys.as_flattened())?;
            Ok(image)
        })
        .map_err(io::Error::other)?;
        self.rows(|row| {
            image
                .write_strip(&row.iter().map(|&height| height as f32).collect::<Vec<_>>())
                .map_err(io::Error::other)
        })?;
        image.finish().map_err(io::Error::other)
    }
}
