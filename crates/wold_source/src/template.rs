//! The files that a world starts with.

use std::path::Path;

use wold_core::{Grid, Result};
use wold_elevation::Georeference;

use crate::MANIFEST_FILE;
use crate::manifest::FORMAT;
use crate::save::Save;

/// The numbers that fit the default sky and materials to a world. All are metres.
pub(crate) struct Climate {
    /// The length of the world's longer side.
    size: f64,
    sea_level: Option<f32>,
    /// The height above which no trees grow.
    tree_line: f32,
    /// The height above which snow lies.
    snow_line: f32,
    /// The height over which one zone gives way to the next.
    fade: f32,
}

impl Climate {
    /// The climate of a generated island, whose highest point is at about `peak`.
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

    /// The climate of flat ground at a `height`, which leaves room to sculpt mountains on it.
    pub(crate) fn flat(height: f32, size: f64) -> Self {
        Self {
            size,
            sea_level: None,
            tree_line: height + 500.0,
            snow_line: height + 900.0,
            fade: 100.0,
        }
    }

    /// The climate of imported ground between a `low` and a `high` height.
    ///
    /// Zones lie where they do in temperate mountains, but never swallow a high plain.
    pub(crate) fn imported([low, high]: [f32; 2], size: f64, map: Option<&Georeference>) -> Self {
        let on_earth = map.is_some_and(Georeference::is_on_earth);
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

/// A `${name}` in a template, and the text that replaces it.
type Placeholder = (&'static str, String);

/// The text of a new `world.toml`. `base` is the body of that table. A world that `is_bare` has no vegetation.
pub(crate) fn manifest(
    seed: u32,
    grid: &Grid,
    base: &str,
    map: Option<&Georeference>,
    climate: &Climate,
    is_bare: bool,
) -> String {
    // The vegetation and the shore come first, since they have placeholders of their own.
    let vegetation = if is_bare { "" } else { include_str!("template/vegetation.toml.in") };
    let mut placeholders = vec![("vegetation", vegetation.to_owned())];
    placeholders.extend(sea_placeholders(climate.sea_level));
    placeholders.extend(climate_placeholders(climate));
    placeholders.extend(spacing_placeholders(grid.spacing));
    placeholders.extend([
        ("format", FORMAT.to_string()),
        ("seed", seed.to_string()),
        ("spacing", format!("{:?}", grid.spacing)),
        ("origin", format!("{:?}", grid.origin)),
        ("first", format!("{:?}", grid.samples.first)),
        ("last", format!("{:?}", grid.samples.last)),
        ("steps", grid.steps_per_metre.to_string()),
        ("base", base.to_owned()),
        ("georeference", map.map(georeference_table).unwrap_or_default()),
    ]);

    let mut text = include_str!("template/world.toml.in").to_owned();
    for (name, value) in placeholders {
        text = text.replace(&format!("${{{name}}}"), &value);
    }
    text
}

fn georeference_table(map: &Georeference) -> String {
    let Georeference { system, first, step, .. } = map;
    let system = toml::Value::from(system.as_str());
    format!(
        "\n# Lets later imports land beside this one.\n\
         [georeference]\nsystem = {system}\nfirst = {first:?}\nstep = {step:?}\n"
    )
}

/// The sea, its beach, and the bands that keep plants out of it.
fn sea_placeholders(sea_level: Option<f32>) -> [Placeholder; 5] {
    // Only a generated island has its sea at exactly 0, with a bed and a beach.
    let has_beach = sea_level == Some(0.0);
    let sea = match sea_level {
        Some(_) if has_beach => "sea_level = 0.0".to_owned(),
        Some(level) => {
            format!("sea_level = {level:?}\nsea_clarity = 0.1 # the data has no sea bed")
        }
        None => "# sea_level = 0.0".to_owned(),
    };
    let shore = if has_beach { include_str!("template/shore.toml.in") } else { "" };
    let sand = if has_beach { ", \"sand\"" } else { "" };
    let above_shore = sea_level.map(|level| format!("from = {}, ", level + 4.0));
    let shore_band =
        sea_level.map(|level| format!("height = {{ from = {}, fade = 1 }}\n", level + 1.0));
    [
        ("shore", shore.to_owned()),
        ("sea", sea),
        ("sand", sand.to_owned()),
        ("above_shore", above_shore.unwrap_or_default()),
        ("shore_band", shore_band.unwrap_or_default()),
    ]
}

/// The haze, and the heights at which one material or wood gives way to the next.
fn climate_placeholders(climate: &Climate) -> [Placeholder; 9] {
    let Climate { size, tree_line, snow_line, fade, .. } = *climate;
    let whole = |metres: f32| metres.round().to_string();
    let visibility_km = ((size * 4.0).max(100_000.0) / 1e3).round();
    [
        ("visibility", format!("{visibility_km}000")),
        ("conifer_line", whole(tree_line - 3.0 * fade)),
        ("spruce_line", whole(tree_line - 0.8 * fade)),
        ("tree_line", whole(tree_line)),
        ("scree_line", whole(snow_line - 1.9 * fade)),
        ("gully_snow_line", whole(snow_line - 1.2 * fade)),
        ("snow_line", whole(snow_line)),
        ("edge", whole(0.4 * fade)),
        ("fade", whole(fade)),
    ]
}

/// The sizes of noise, and the bands, that suit samples `spacing` metres apart.
fn spacing_placeholders(spacing: f64) -> [Placeholder; 8] {
    // Blotches smaller than a few cells would only flicker.
    let blotch =
        |metres: f64, least_cells: f64| metres.max(spacing * least_cells).round().to_string();
    // Broad cells come from radar, whose noise would show as spots under sharp thresholds.
    let band = |fine: &str, broad: &str| String::from(if spacing < 10.0 { fine } else { broad });
    [
        ("wood", blotch(620.0, 60.0)),
        ("grove", blotch(130.0, 10.0)),
        ("small", blotch(28.0, 6.0)),
        ("large", blotch(300.0, 110.0)),
        (
            "heath_slope",
            band("from = 12, fade = 5, jitter = -12", "from = 7, fade = 18, jitter = -9"),
        ),
        ("heath_bulge", band("to = 4, fade = 6", "to = 16, fade = 20")),
        ("meadow_bulge", band("from = 4, fade = 8", "from = 12, fade = 20")),
        ("snow_bulge", band("to = -0.6, fade = 0.6", "to = -3, fade = 7")),
    ]
}
