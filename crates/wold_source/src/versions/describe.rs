//! Says in words how one version of a file differs from another.

use std::collections::BTreeSet;

use wold_core::{Grid, Raster, Result};
use wold_merge::{TableChange, diff_tables};

use super::channels::{SectorContent, SectorPath, area_of, short_name};
use super::{Area, Version, is_toml};
use crate::SourceWorld;

/// One difference between two versions of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// What happened, in words.
    pub words: String,
    /// Where it happened in the world, if anywhere.
    pub area: Option<Area>,
    /// The area of the ground whose height changed.
    pub square_metres: f64,
    /// The greatest change in height, in metres. It is negative for a fall.
    pub rise: f32,
    /// Whether it is a change to one thing in a list, such as an object.
    pub is_thing: bool,
}

impl From<TableChange> for Change {
    fn from(TableChange { words, area, is_thing }: TableChange) -> Self {
        Self { words, area, is_thing, ..Self::default() }
    }
}

/// Lists how the file at `path` has changed. The list is empty only if the versions are the same.
pub fn describe(
    world: &SourceWorld,
    path: &str,
    old: Version,
    new: Version,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    if let Some(file) = SectorPath::parse(path) {
        changes = describe_sector(&file.on_its_grid(world), file, old, new)?;
    } else if is_toml(path) {
        changes.extend(diff_tables(old, new).into_iter().flatten().map(Change::from));
    }
    if changes.is_empty() && old != new {
        let words = match (old, new) {
            (None, _) => "added",
            (_, None) => "removed",
            _ if is_toml(path) => "comments, order or layout changed",
            _ => "changed",
        };
        changes.push(Change { words: words.into(), ..Change::default() });
    }
    Ok(changes)
}

/// Gives a change for each channel of a sector's file that differs.
fn describe_sector(
    world: &SourceWorld,
    file: SectorPath,
    old: Version,
    new: Version,
) -> Result<Vec<Change>> {
    let old = file.decode(world, old)?;
    let new = file.decode(world, new)?;
    let Some(shared) = old.rect.intersection(&new.rect) else { return Ok(Vec::new()) };
    let names: BTreeSet<&String> = old.by_name.keys().chain(new.by_name.keys()).collect();

    let mut changes = Vec::new();
    for name in names {
        let before = old.get(name);
        let after = new.get(name);
        let differences = Raster::from_fn(shared, |at| after[at].saturating_sub(before[at]));
        changes.extend(describe_channel(world.grid(), file.content, name, &differences));
    }
    Ok(changes)
}

/// Sums up what was added to each sample of one channel. Gives `None` if nothing was.
fn describe_channel(
    grid: &Grid,
    content: SectorContent,
    name: &str,
    differences: &Raster<i32>,
) -> Option<Change> {
    let changed = Vec::from_iter(differences.rect().points().filter(|&at| differences[at] != 0));
    let area = area_of(grid, &changed)?;
    let square_metres = changed.len() as f64 * grid.spacing.powi(2);
    let action = match content {
        SectorContent::Base => "imported".into(),
        SectorContent::Sculpting => "sculpted".into(),
        SectorContent::Holes => "holes changed".into(),
        SectorContent::Maps => format!("{} imported", short_name(name)),
        SectorContent::Paint => format!("{} repainted", short_name(name)),
    };
    if !content.is_height() {
        let [low, high] = area;
        let [x, z] = low.midpoint(high).to_array();
        let words = format!("{action} over {square_metres:.0} m² around {x:.0},{z:.0}");
        return Some(Change { words, area: Some(area), ..Change::default() });
    }

    let greatest =
        changed.iter().map(|&at| differences[at]).max_by_key(|steps| steps.unsigned_abs())?;
    let rise = greatest as f32 * grid.step();
    // A round brush has a flat top, so this takes the middle of the samples that tie.
    let peaks = Vec::from_iter(changed.iter().filter(|&&at| differences[at] == greatest));
    let [x, z] = grid.position(*peaks[peaks.len() / 2]);
    let words = format!(
        "{square_metres:.0} m² {action}; the greatest change in height is {rise:+.2} m, at {x:.0},{z:.0}"
    );
    Some(Change { words, area: Some(area), square_metres, rise, is_thing: false })
}
