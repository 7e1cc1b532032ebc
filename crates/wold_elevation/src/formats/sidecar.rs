//! The small text files that lie beside a raster: world files, `.prj` and `.aux.xml`.

use std::io::Read;
use std::path::{Path, PathBuf};

use glam::DVec2;
use wold_core::{Error, IoContext, Result};

use super::{Metadata, gdal_xml, open_text};
use crate::georeference::GeoTransform;

/// An `.aux.xml` file with a histogram or a table of classes may take some megabytes.
const MAX_BYTES: u64 = 64 << 20;

/// A file that describes a raster.
pub(super) struct Sidecar {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

impl Sidecar {
    /// Reads the file that has `extension` in place of the `raster`'s own, if there is one.
    pub(super) fn read(raster: &Path, extension: &str) -> Result<Option<Self>> {
        let Some(path) = path_beside(raster, extension) else { return Ok(None) };
        let mut bytes = Vec::new();
        let reader = open_text(&path).in_file(&path)?;
        reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).in_file(&path)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::new(path, "the file is larger than 64 MiB", "export it again"));
        }
        wold_core::refuse_lfs_pointer(&bytes, &path)?;
        Ok(Some(Self { path, text: String::from_utf8_lossy(&bytes).into_owned() }))
    }
}

/// The file that has `extension`, in lower or upper case, in place of the `raster`'s own.
pub(super) fn path_beside(raster: &Path, extension: &str) -> Option<PathBuf> {
    let spellings = [extension.to_owned(), extension.to_lowercase(), extension.to_uppercase()];
    spellings.iter().map(|spelling| raster.with_extension(spelling)).find(|path| path.is_file())
}

/// Adds what the files beside a `raster` say of it and of one `band`, which counts from 0.
///
/// As in GDAL, an `.aux.xml` file wins over the raster's own header, and that over a world file.
pub(super) fn read_all(raster: &Path, band: usize, metadata: &mut Metadata) -> Result<()> {
    let extension = raster.extension().unwrap_or_default().to_string_lossy();
    if let Some(aux) = Sidecar::read(raster, &format!("{extension}.aux.xml"))? {
        gdal_xml::read_aux_file(&aux.path, &aux.text, band, metadata)?;
    }
    if metadata.transform.is_none() {
        metadata.transform = read_world_file(raster, &extension)?;
    }
    if metadata.transform.is_some()
        && metadata.system.is_none()
        && let Some(prj) = Sidecar::read(raster, "prj")?
        && !metadata.set_systems(&prj.text)
    {
        let cause = "this is not a coordinate system in well-known text";
        return Err(Error::new(prj.path, cause, "export it again, or delete it and give --crs"));
    }
    Ok(())
}

/// The transform in the world file of a raster with `extension`. That of a `.tif` is a `.tfw`, a
/// `.tifw` or a `.wld`.
fn read_world_file(raster: &Path, extension: &str) -> Result<Option<GeoTransform>> {
    let ends: String = extension.chars().take(1).chain(extension.chars().last()).collect();
    for extension in [format!("{ends}w"), format!("{extension}w"), "wld".to_owned()] {
        let Some(file) = Sidecar::read(raster, &extension)? else { continue };
        let text = file.text.replace(',', ".");
        let numbers: Vec<f64> =
            text.split_whitespace().map_while(|word| word.parse().ok()).collect();
        let [column_x, column_y, row_x, row_y, x, y, ..] = numbers[..] else {
            let help =
                "give it six lines: four of the pixel's size, and then the first pixel's centre";
            return Err(Error::new(
                file.path,
                "this world file lacks some of its six numbers",
                help,
            ));
        };
        return Ok(Some(GeoTransform {
            first: DVec2::new(x, y),
            column_step: DVec2::new(column_x, column_y),
            row_step: DVec2::new(row_x, row_y),
        }));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// `text` as UTF-8 without and with a byte-order mark, and as UTF-16 in both byte orders.
    fn in_each_encoding(text: &str) -> [Vec<u8>; 4] {
        let marked = format!("\u{feff}{text}");
        [
            text.into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ]
    }

    #[test]
    fn sidecars_read_alike_in_utf_8_and_utf_16() {
        let folder = tempfile::tempdir().unwrap();
        let raster = folder.path().join("land.png");
        let world_files = in_each_encoding("2\r\n0\r\n0\r\n-2\r\n1000\r\n5000\r\n");
        let projections = in_each_encoding(r#"PROJCS["Local",UNIT["Foot",0.3048]]"#);
        for (world, projection) in world_files.into_iter().zip(projections) {
            fs::write(raster.with_extension("pgw"), world).unwrap();
            fs::write(raster.with_extension("prj"), projection).unwrap();
            let mut metadata = Metadata::default();
            read_all(&raster, 0, &mut metadata).unwrap();
            assert_eq!(
                metadata.transform,
                Some(GeoTransform::north_up([1000.0, 5000.0], [2.0; 2]))
            );
            assert_eq!(metadata.system.unwrap().linear_unit(), Some(0.3048));
        }
    }

    #[test]
    fn a_name_in_latin_1_does_not_hide_the_system() {
        let folder = tempfile::tempdir().unwrap();
        let raster = folder.path().join("land.asc");
        fs::write(raster.with_extension("PRJ"), b"GEOGCS[\"R\xe9union\"]").unwrap();
        let transform = Some(GeoTransform::north_up([55.0, -21.0], [0.5; 2]));
        let mut metadata = Metadata { transform, ..Metadata::default() };
        read_all(&raster, 0, &mut metadata).unwrap();
        assert!(metadata.system.unwrap().is_geographic());
    }
}
