//! Writes heights as GeoTIFF, 16-bit PNG or R16, and maps as 8-bit PNG.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use tiff::encoder::{TiffEncoder, TiffKind, colortype::Gray32Float};
use tiff::tags::Tag;
use wold_core::{Error, Grid, IoContext, Raster, Rect, Result, SECTOR_CELLS};

use crate::Georeference;
use crate::formats::{ExportedTags, GDAL_METADATA_TAG, RANGE_KEYWORD, SPACING_KEYWORD};

/// More samples than this go into a BigTIFF, well before a TIFF's offsets would pass 32 bits.
const MAX_TIFF_SAMPLES: usize = 1 << 29;

/// The heights that [`export`] writes.
pub struct HeightExport<'a> {
    /// The world's grid, cut down to the samples to write.
    pub grid: Grid,
    /// Where the world lies on a map. A GeoTIFF keeps it.
    pub georeference: Option<&'a Georeference>,
    /// The metres that 0 and 65535 mean in 16 bits. `None` takes the lowest and highest height.
    pub range: Option<[f64; 2]>,
    /// Reads the heights over a rectangle, in steps.
    pub heights: &'a dyn Fn(Rect) -> Result<Raster<i32>>,
}

/// Writes `file`, whole or not at all, in the format of its extension: `.tif`, `.png` or `.r16`.
///
/// For a 16-bit file, returns the metres that 0 and 65535 mean.
pub fn export(file: &Path, export: &HeightExport) -> Result<Option<[f64; 2]>> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "tif" | "tiff" => {
            write_atomically(file, |out| export.write_geotiff(out))?;
            Ok(None)
        }
        "png" => {
            let range = export.range_or_extremes()?;
            write_atomically(file, |out| export.write_png(out, range))?;
            Ok(Some(range))
        }
        "r16" | "raw" => {
            let range = export.range_or_extremes()?;
            write_atomically(file, |out| export.write_u16(out, range, u16::to_le_bytes))?;
            Ok(Some(range))
        }
        _ => Err(Error::new(
            file,
            "Wold cannot export this format",
            "end the name in .tif, .png or .r16, or in .glb for a scene",
        )),
    }
}

/// Writes an 8-bit PNG of one, three or four `channels`, whole or not at all. `texels` reads any
/// rectangle within `samples`, and the first `channels` of each texel are written.
pub fn export_png(
    file: &Path,
    samples: Rect,
    channels: usize,
    texels: &dyn Fn(Rect) -> Result<Raster<[u8; 4]>>,
) -> Result<()> {
    write_atomically(file, |out| {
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
            let bytes: Vec<u8> =
                band.values().iter().flat_map(|texel| &texel[..channels]).copied().collect();
            stream.write_all(&bytes)?;
        }
        stream.finish()?;
        Ok(writer.finish()?)
    })
}

/// Has `write` fill a temporary file beside `file`, and then renames that into place.
///
/// An [`Error`] that `write` wraps in its I/O error comes out as it was, naming its own file.
fn write_atomically(
    file: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let temporary = file.with_extension(format!("{}.part", std::process::id()));
    let written = File::create(&temporary).and_then(|out| {
        let mut out = BufWriter::new(out);
        write(&mut out)?;
        out.into_inner()?.sync_all()?;
        wold_core::retry_while_in_use(|| std::fs::rename(&temporary, file))
    });
    let Err(error) = written else { return Ok(()) };
    std::fs::remove_file(&temporary).ok();
    match error.downcast::<Error>() {
        Ok(wrapped) => Err(wrapped),
        Err(error) => Err(error).in_file(file),
    }
}

/// The part of `samples` in each row of sectors.
fn bands(samples: Rect) -> impl Iterator<Item = Rect> {
    (samples.sectors().first[1]..=samples.sectors().last[1]).map(move |sector| Rect {
        first: [samples.first[0], samples.first[1].max(sector * SECTOR_CELLS)],
        last: [samples.last[0], samples.last[1].min((sector + 1) * SECTOR_CELLS - 1)],
    })
}

impl HeightExport<'_> {
    fn to_metres(&self, steps: i32) -> f64 {
        f64::from(steps) / f64::from(self.grid.steps_per_metre)
    }

    /// Calls `visit` with each row of heights in metres, from north to south.
    fn visit_rows(&self, mut visit: impl FnMut(&[f64]) -> io::Result<()>) -> io::Result<()> {
        for band in bands(self.grid.samples) {
            let heights = (self.heights)(band).map_err(io::Error::other)?;
            for row in heights.values().chunks_exact(band.width()) {
                let metres: Vec<f64> = row.iter().map(|&steps| self.to_metres(steps)).collect();
                visit(&metres)?;
            }
        }
        Ok(())
    }

    /// The range that was asked for, or else the lowest and highest height. Flat ground gets a
    /// range of one metre.
    fn range_or_extremes(&self) -> Result<[f64; 2]> {
        if let Some(range) = self.range {
            return Ok(range);
        }
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for band in bands(self.grid.samples) {
            for &steps in (self.heights)(band)?.values() {
                let height = self.to_metres(steps);
                low = low.min(height);
                high = high.max(height);
            }
        }
        Ok([low, if high > low { high } else { low + 1.0 }])
    }

    /// Writes every height as 16 bits, in which 0 means `low` and 65535 `high`.
    fn write_u16(
        &self,
        out: &mut impl Write,
        [low, high]: [f64; 2],
        to_bytes: fn(u16) -> [u8; 2],
    ) -> io::Result<()> {
        let quantise = |height: &f64| ((height - low) / (high - low) * 65_535.0).round() as u16;
        self.visit_rows(|row| {
            let bytes: Vec<u8> = row.iter().map(quantise).flat_map(to_bytes).collect();
            out.write_all(&bytes)
        })
    }

    /// Writes a 16-bit grey PNG, with its range and spacing in text chunks for a later import.
    fn write_png(&self, out: &mut impl Write, range: [f64; 2]) -> io::Result<()> {
        let samples = self.grid.samples;
        let [low, high] = range;
        let mut encoder = png::Encoder::new(out, samples.width() as u32, samples.height() as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.add_text_chunk(RANGE_KEYWORD.into(), format!("{low},{high}"))?;
        encoder.add_text_chunk(SPACING_KEYWORD.into(), self.grid.spacing.to_string())?;
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer()?;
        self.write_u16(&mut stream, range, u16::to_be_bytes)?;
        stream.finish()?;
        Ok(writer.finish()?)
    }

    /// Writes 32-bit floats in metres, as a TIFF or, if there are very many, a BigTIFF.
    fn write_geotiff(&self, out: &mut (impl Write + Seek)) -> io::Result<()> {
        if self.grid.samples.area() > MAX_TIFF_SAMPLES {
            self.encode_geotiff(TiffEncoder::new_big(out).map_err(io::Error::other)?)
        } else {
            self.encode_geotiff(TiffEncoder::new(out).map_err(io::Error::other)?)
        }
    }

    fn encode_geotiff<W: Write + Seek, K: TiffKind>(
        &self,
        mut encoder: TiffEncoder<W, K>,
    ) -> io::Result<()> {
        let samples = self.grid.samples;
        let tags = ExportedTags::new(&self.grid, self.georeference);
        let image =
            encoder.new_image::<Gray32Float>(samples.width() as u32, samples.height() as u32);
        let tagged = image.and_then(|mut image| {
            image.rows_per_strip(1)?;
            let directory = image.encoder();
            directory.write_tag(Tag::ModelPixelScaleTag, &tags.pixel_scale[..])?;
            directory.write_tag(Tag::ModelTiepointTag, &tags.tie_point[..])?;
            directory.write_tag(Tag::GeoKeyDirectoryTag, &tags.key_directory[..])?;
            if !tags.key_texts.is_empty() {
                directory.write_tag(Tag::GeoAsciiParamsTag, tags.key_texts.as_str())?;
            }
            directory.write_tag(Tag::Unknown(GDAL_METADATA_TAG), tags.gdal_metadata.as_str())?;
            Ok(image)
        });
        let mut image = tagged.map_err(io::Error::other)?;
        self.visit_rows(|row| {
            let strip: Vec<f32> = row.iter().map(|&height| height as f32).collect();
            image.write_strip(&strip).map_err(io::Error::other)
        })?;
        image.finish().map_err(io::Error::other)
    }
}
