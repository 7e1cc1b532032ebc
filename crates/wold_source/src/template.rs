//! The files that a world starts with.

use std::path::Path;

use wold_core::{Grid, Result};
use wold_elevation::Georeference;

use crate::MANIFEST_FILE;
use crate::manifest::FORMAT;
use crate::save::Save;

/// The numbers that fit the default sky and materials to a world. All are metres.
pub(crate) struct Climate {
    size: f64,
    sea_level: Option<f32>,
    tree_line: f32,
    snow_line: f32,
    /// The height over which one zone gives way to the next.
    fade: f32,
}

impl Climate {
    pub(crate) fn island(peak: f32, size: f64) -> Self {
        let top = peak.max(400.0);
        Self {
            size,
            sea_level: Some(0.0),
            tree_line: 0.45 * top,
            snow_line: 0.74 * top,
            fade: 0.1 * top,
        }
    }

    pub(crate) fn flat(height: f32, size: f64) -> Self {
        Self {
            size,
            sea_level: None,
            tree_line: height + 500.0,
            snow_line: height + 900.0,
            fade: 100.0,
        }
    }

    /// Zones lie where they do in temperate mountains, but never swallow a high plain.
    pub(crate) fn imported([low, high]: [f32; 2], size: f64, map: Option<&Georeference>) -> Self {
        let on_earth = map.is_some_and(|map| map.system != "projected");
        // Elevation models draw the sea at 0, so the water must lie just above.
        let sea_level = (on_earth && low <= 0.0 && high > 0.0).then_some(0.5);
        let snow_line = (low + (0.72 * (high - low)).max(900.0)).max(2800.0);
        Self { size, sea_level, tree_line: snow_line - 600.0, snow_line, fade: 220.0 }
    }
}

/// Stages a new world's manifest, and a `.gitignore` if it has none.
pub(crate) fn stage(save: &Save, folder: &Path, manifest: &str) -> Result<()> {
    if !folder.join(".gitignore").exists() {
        save.write(Path::new(".gitignore"), b"/baked/\n/.wold/\n")?;
    }
    save.write(Path::new(MANIFEST_FILE), manifest.as_bytes())
}

/// The text of a new `world.toml`. `base` is the body of that table.
pub(crate) fn manifest(
    seed: u32,
    grid: &Grid,
    base: &str,
    map: Option<&Georeference>,
    climate: &Climate,
    is_bare: bool,
) -> String {
    let georeference = map.map_or(String::new(), |Georeference { system, first, step, .. }| {
        format!("\n# Lets later imports land beside this one.\n[georeference]\nsystem = {system:?}\nfirst = {first:?}\nstep = {step:?}\n")
    });
    let (sea, shore) = match climate.sea_level {
        Some(0.0) => ("sea_level = 0.0".to_owned(), include_str!("template/shore.toml.in")),
        Some(level) => {
            (format!("sea_level = {level:?}\nsea_clarity = 0.1 # the data has no sea bed"), "")
        }
        None => ("# sea_level = 0.0".to_owned(), ""),
    };
    // Blotches smaller than a few cells would only flicker.
    let blotch = |metres: f64, cells: f64| metres.max(grid.spacing * cells).round().to_string();
    // Broad cells come from radar, whose noise would show as spots under sharp thresholds.
    let by_cell =
        |fine: &str, broad: &str| if grid.spacing < 10.0 { fine } else { broad }.to_owned();
    let lowest = |above_sea: f32| {
        climate.sea_level.map_or(String::new(), |level| format!("from = {}, ", level + above_sea))
    };
    let values = [
        (
            "vegetation",
            if is_bare { "" } else { include_str!("template/vegetation.toml.in") }.to_owned(),
        ),
        ("above_shore", lowest(4.0)),
        (
            "shore_band",
            climate.sea_level.map_or(String::new(), |level| {
                format!("height = {{ from = {}, fade = 1 }}\n", level + 1.0)
            }),
        ),
        ("sand", if shore.is_empty() { "" } else { ", \"sand\"" }.to_owned()),
        ("conifer_line", (climate.tree_line - 3.0 * climate.fade).round().to_string()),
        ("spruce_line", (climate.tree_line - 0.8 * climate.fade).round().to_string()),
        ("wood", blotch(620.0, 60.0)),
        ("grove", blotch(130.0, 10.0)),
        ("format", FORMAT.to_string()),
        ("seed", seed.to_string()),
        ("spacing", format!("{:?}", grid.spacing)),
        ("origin", format!("{:?}", grid.origin)),
        ("first", format!("{:?}", grid.samples.first)),
        ("last", format!("{:?}", grid.samples.last)),
        ("steps", grid.steps_per_metre.to_string()),
        ("base", base.to_owned()),
        ("georeference", georeference),
        ("visibility", ((climate.size * 4.0).max(100_000.0) / 1e3).round().to_string() + "000"),
        ("sea", sea),
        ("shore", shore.to_owned()),
        ("tree_line", climate.tree_line.round().to_string()),
        ("snow_line", climate.snow_line.round().to_string()),
        ("gully_snow_line", (climate.snow_line - 1.2 * climate.fade).round().to_string()),
        ("scree_line", (climate.snow_line - 1.9 * climate.fade).round().to_string()),
        ("edge", (0.4 * climate.fade).round().to_string()),
        (
            "heath_slope",
            by_cell("from = 12, fade = 5, jitter = -12", "from = 7, fade = 18, jitter = -9"),
        ),
        ("heath_bulge", by_cell("to = 4, fade = 6", "to = 16, fade = 20")),
        ("meadow_bulge", by_cell("from = 4, fade = 8", "from = 12, fade = 20")),
        ("snow_bulge", by_cell("to = -0.6, fade = 0.6", "to = -3, fade = 7")),
        ("fade", climate.fade.round().to_string()),
        ("small", blotch(28.0, 6.0)),
        ("large", blotch(300.0, 110.0)),
    ];
    let text = include_str!("template/world.toml.in").to_owned();
    values.iter().fold(text, |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
}
