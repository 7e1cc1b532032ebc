//! The small text files that lie beside a raster: `.prj` and world files.

use std::fs;
use std::path::Path;

use crate::georeference::{Lattice, System};

/// A US survey foot is two parts in a million longer.
pub(super) const FOOT: f64 = 0.3048;

fn text_beside(path: &Path, extension: &str) -> Option<String> {
    let read = |extension: String| fs::read(path.with_extension(extension)).ok();
    let bytes = read(extension.to_owned()).or_else(|| read(extension.to_uppercase()))?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_uppercase())
}

/// The system in the `.prj` file, which is well-known text or ArcInfo's older list of keys.
pub(super) fn system(path: &Path) -> Option<System> {
    let text: String = text_beside(path, "prj")?.split_whitespace().collect();
    if text.starts_with("GEOG") || text.contains("PROJECTIONGEOGRAPHIC") {
        return Some(System::Degrees);
    } else if text.contains("PSEUDO-MERCATOR") || text.contains("WEB_MERCATOR") {
        return Some(System::WEB_MERCATOR);
    }
    let horizontal = text.split("VERT").next()?;
    let metres_per_unit = match horizontal.rsplit_once("UNIT[") {
        Some((_, unit)) => unit.split([',', ']']).nth(1)?.parse().ok()?,
        None if text.contains("UNITSFEET") => FOOT,
        None if text.starts_with("PROJECTION") => 1.0,
        None => return None,
    };
    Some(System::Projected { code: None, metres_per_unit })
}

/// The location in a world file, such as `.tfw` or `.pgw`, unless it is rotated.
pub(super) fn world_file(path: &Path, extension: &str) -> Option<(System, Lattice)> {
    let text = text_beside(path, extension)?.replace(',', ".");
    let numbers: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    let [east, 0.0, 0.0, north, x, y] = numbers[..] else { return None };
    let lattice = Lattice { first: [x, -y], step: [east, -north] };
    Some((system(path).unwrap_or(System::guess(lattice)), lattice))
}
