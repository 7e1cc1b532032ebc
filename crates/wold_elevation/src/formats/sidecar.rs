//! The small text files that lie beside a raster: `.prj` and world files.

use std::io::Read;
use std::path::Path;

use super::open_text;
use crate::georeference::{CoordinateSystem, Lattice, Location};

/// Metres in an international foot. A US survey foot is two parts in a million longer.
pub(super) const FOOT: f64 = 0.3048;

/// The coordinate system in the `.prj` file beside `raster`, which has well-known text or
/// ArcInfo's older list of keys.
pub(super) fn system(raster: &Path) -> Option<CoordinateSystem> {
    let text: String = read_sidecar(raster, "prj")?.to_uppercase().split_whitespace().collect();
    if text.starts_with("GEOG") || text.contains("PROJECTIONGEOGRAPHIC") {
        return Some(CoordinateSystem::Degrees);
    }
    if text.contains("PSEUDO-MERCATOR") || text.contains("WEB_MERCATOR") {
        return Some(CoordinateSystem::WEB_MERCATOR);
    }
    // A projection's own unit is the last before any vertical system, as in `UNIT["Foot",0.3048]`.
    let horizontal = text.split("VERT").next()?;
    let metres_per_unit = match horizontal.rsplit_once("UNIT[") {
        Some((_, unit)) => unit.split([',', ']']).nth(1)?.parse().ok()?,
        None if text.contains("UNITSFEET") => FOOT,
        None if text.starts_with("PROJECTION") => 1.0,
        None => return None,
    };
    Some(CoordinateSystem::Projected { code: None, metres_per_unit })
}

/// The location in the world file beside `raster`, such as a `.tfw` or `.pgw`, unless it is rotated.
pub(super) fn world_file(raster: &Path, extension: &str) -> Option<Location> {
    let text = read_sidecar(raster, extension)?.replace(',', ".");
    let numbers: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    // The steps east and north have two rotation terms between them. Then comes the first pixel's centre.
    let [east, 0.0, 0.0, north, x, y] = numbers[..] else { return None };
    let lattice = Lattice { first: [x, -y], step: [east, -north] };
    Some(Location { system: system(raster).unwrap_or(CoordinateSystem::guess(lattice)), lattice })
}

/// The text of the file beside `raster` that has `extension`, in lower or upper case.
fn read_sidecar(raster: &Path, extension: &str) -> Option<String> {
    let open = |extension: &str| open_text(&raster.with_extension(extension)).ok();
    let mut reader = open(extension).or_else(|| open(&extension.to_uppercase()))?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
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
            let location = world_file(&raster, "pgw").unwrap();
            assert_eq!(location.lattice, Lattice { first: [1000.0, -5000.0], step: [2.0, 2.0] });
            assert_eq!(
                location.system,
                CoordinateSystem::Projected { code: None, metres_per_unit: FOOT }
            );
        }
    }

    #[test]
    fn a_name_in_latin_1_does_not_hide_the_system() {
        let folder = tempfile::tempdir().unwrap();
        let raster = folder.path().join("land.asc");
        fs::write(raster.with_extension("PRJ"), b"GEOGCS[\"R\xe9union\"]").unwrap();
        assert_eq!(system(&raster), Some(CoordinateSystem::Degrees));
    }
}
