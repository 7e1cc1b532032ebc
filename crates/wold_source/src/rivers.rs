//! Derives a world's rivers and lakes from its ground, as the text of a layer file.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use glam::{DVec2, Vec3Swizzles};
use parking_lot::Mutex;
use rayon::prelude::*;
use wold_core::{ContentId, Error, Rect, Result, SECTOR_CELLS};
use wold_water::derive::{Derived, Plan};

use crate::editing::Draft;
use crate::manifest::FORMAT;
use crate::{SourceWorld, layers, sector};

/// The layer that derived rivers and lakes go into.
const LAYER: &str = "rivers";
/// The path within a world of that layer's file.
pub const RIVERS_FILE: &str = "layers/rivers.toml";
/// How that file starts. The hash of all its later lines follows, which tells whether someone has edited it.
const HEADER: &str = "# Derived from the ground by `wold rivers`. Edit it like any layer. ";

/// How to derive rivers and lakes.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewRivers {
    /// The square metres that must drain to a place for a river to start there. By default that
    /// follows from the world's size.
    pub catchment: Option<f64>,
    /// Whether to replace the layer `rivers` even if someone has edited it.
    pub force: bool,
}

/// What was derived.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RiversReport {
    /// How many rivers there are.
    pub rivers: usize,
    /// The metres along all of those.
    pub length: f64,
    /// How many lakes there are.
    pub lakes: usize,
    /// The square metres that drain to a river's source.
    pub catchment: f64,
}

impl Draft {
    /// Replaces the layer `rivers` with the rivers and lakes that the ground would have.
    pub fn derive_rivers(&mut self, new: NewRivers) -> Result<RiversReport> {
        let world = self.world();
        let mut old_paths = layers::paths(&world.files)?;
        old_paths.retain(|path| layers::layer_of(path) == LAYER);
        for path in old_paths.iter().filter(|_| !new.force) {
            if !is_as_derived(&world.files.text(path)?.text) {
                return Err(edited_error(&world.folder().join(path)));
            }
        }
        let (text, report) = derive(world, new.catchment)?;
        for path in old_paths {
            self.write(&path, None);
        }
        self.write(RIVERS_FILE, Some(text.into_bytes()));
        Ok(report)
    }
}

fn edited_error(file: &Path) -> Error {
    let cause = "this layer has been edited, and deriving rivers again would lose that";
    Error::new(
        file,
        cause,
        "give the layer another name to keep it, or replace it with `wold rivers --force`",
    )
}

/// Whether a layer file's `text` is as it was derived, but for its line endings.
fn is_as_derived(text: &str) -> bool {
    let text = text.replace('\r', "");
    text.split_once('\n').is_some_and(|(_, body)| with_header(body) == text)
}

fn with_header(body: &str) -> String {
    format!("{HEADER}({:.8})\n{body}", ContentId::of(body.as_bytes()).to_string())
}

/// The text of the layer file with a world's rivers and lakes, and what is in it.
pub(crate) fn derive(
    world: &SourceWorld,
    catchment: Option<f64>,
) -> Result<(String, RiversReport)> {
    let plan = plan_of(world)?;
    let catchment = catchment.unwrap_or_else(|| plan.usual_catchment());
    let derived = plan.derive(world.sky().sea_level, catchment);
    let segments = derived.rivers.iter().flat_map(|river| river.points.array_windows());
    let report = RiversReport {
        rivers: derived.rivers.len(),
        length: segments.map(|[from, to]| from.position.xz().distance(to.position.xz())).sum(),
        lakes: derived.lakes.len(),
        catchment,
    };
    Ok((with_header(&to_toml(&derived, world.max_depth())), report))
}

/// Reduces all of a world's ground to a plan, a block at a time.
fn plan_of(world: &SourceWorld) -> Result<Plan> {
    let grid = world.grid();
    let plan = Plan::new(grid);
    // Generated ground is made at about the plan's resolution, unless it has been changed.
    let half_cell_level = plan.cell_samples().ilog2().saturating_sub(1);
    let plan = Mutex::new(plan);
    let mut stored: BTreeSet<[i32; 2]> = BTreeSet::new();
    if let Some(island) = world.island() {
        stored.extend(world.sectors_in(&sector::BASE)?);
        stored.extend(world.sectors_in(&sector::SCULPTED)?);
        stored.retain(|&sector| grid.samples.sectors().contains(sector));

        let level = half_cell_level.min(island.coarsest_level());
        let points = grid.samples.in_blocks_of(1 << level);
        let blocks: Vec<Rect> = points
            .sectors()
            .points()
            .filter_map(|block| Rect::of_sector(block).intersection(&points))
            .collect();
        blocks.into_par_iter().for_each(|block| {
            let mut heights = island.heights_at_level(block, level);
            for point in block.points().filter(|point| {
                stored.contains(&point.map(|index| (index << level).div_euclid(SECTOR_CELLS)))
            }) {
                heights[point] = f32::INFINITY;
            }
            plan.lock().add(&heights, 1 << level);
        });
    } else if world.detail().is_some() && half_cell_level > 0 {
        let points = grid.samples.in_blocks_of(1 << half_cell_level);
        let blocks: Vec<Rect> = points
            .sectors()
            .points()
            .filter_map(|block| Rect::of_sector(block).intersection(&points))
            .collect();
        blocks.into_par_iter().try_for_each(|block| -> Result<()> {
            let heights = world.heights_at_level(block, half_cell_level)?;
            plan.lock().add(&heights.map(|steps| steps as f32 * grid.step()), 1 << half_cell_level);
            Ok(())
        })?;
    } else {
        stored.extend(grid.samples.sectors().points());
    }
    stored.into_par_iter().try_for_each(|sector| -> Result<()> {
        let heights = world.sector(sector)?.map(|steps| steps as f32 * grid.step());
        plan.lock().add(&heights, 1);
        Ok(())
    })?;
    Ok(plan.into_inner())
}

/// The tables of some rivers and lakes, in a world whose stamps dig up to `max_depth` metres.
fn to_toml(derived: &Derived, max_depth: f32) -> String {
    // An id names a place, so that it stays while the ground there does.
    let mut ids = BTreeSet::new();
    let mut id_at = |kind: &str, place: DVec2| {
        let stem = format!("{kind}_{:.0}_{:.0}", place.x, place.y);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        std::iter::once(stem.clone())
            .chain(numbered)
            .find(|id| ids.insert(id.clone()))
            .unwrap_or_default()
    };
    let deepest = max_depth - wold_water::FREEBOARD as f32;

    let mut text = format!("format = {FORMAT}\n");
    for river in &derived.rivers {
        let id = id_at("river", river.points[0].position.xz());
        let points: Vec<[f64; 3]> =
            river.points.iter().map(|point| point.position.into()).collect();
        let widths: Vec<f32> = river.points.iter().map(|point| point.width).collect();
        _ = write!(text, "\n[[river]]\nid = \"{id}\"\npoints = {points:?}\nwidths = {widths:?}\n");
        if river.points.iter().any(|point| point.depth > deepest) {
            let depths: Vec<f32> =
                river.points.iter().map(|point| point.depth.min(deepest)).collect();
            _ = writeln!(text, "depths = {depths:.2?}");
        }
    }
    for lake in &derived.lakes {
        let id = id_at("lake", lake.area().centre());
        let polygon: Vec<[f64; 2]> = lake.outline.0.iter().map(|&corner| corner.into()).collect();
        _ = write!(
            text,
            "\n[[lake]]\nid = \"{id}\"\npolygon = {polygon:?}\nlevel = {:?}\ndam = true\n",
            lake.level
        );
    }
    text
}
