//! Bakes a Wold source world: incremental, parallel and deterministic.
//!
//! New files are written beside the old under names made from their content. The manifest is
//! swapped last, and only then are unused files removed, so the last good bake always works.

mod colors;
mod export;
mod index;
mod leftovers;
mod materials;
mod objects;
mod pack;
mod preview;
mod reading;
mod stages;
mod store;
mod texture;
mod tiles;
mod vegetation;

use std::path::Path;

use wold_core::{Error, Progress, Result};
use wold_source::SourceWorld;

#[doc(hidden)]
pub use crate::export::{export_glb, export_map};
use crate::index::Index;
pub use crate::pack::{PackReport, pack};
#[doc(hidden)]
pub use crate::preview::{Preview, Shown};
#[doc(hidden)]
pub use crate::reading::bake_for_reading;
use crate::store::Store;

/// Raise this whenever the same source would bake to other bytes, so that old bakes are redone.
const RECIPE: u32 = 7;

/// How to bake.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// Reuse nothing.
    pub force: bool,
    /// Leave out materials, normals and colour, for a server.
    pub heights_only: bool,
    /// Give placeholders to objects whose models or prefabs are at fault, instead of failing.
    ///
    /// The bake records those errors, and cannot be packed.
    pub keep_going: bool,
}

/// What a bake did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BakeReport {
    /// Sectors that were made anew.
    pub sectors_baked: u64,
    /// Sectors that were up to date.
    pub sectors_reused: u64,
    /// Zones that were made anew.
    pub zones_baked: u64,
    /// Zones that were up to date.
    pub zones_reused: u64,
    /// What [`BakeOptions::keep_going`] passed over.
    pub faults: Vec<Error>,
}

/// Brings the baked world in `folder` up to date, on the current rayon thread pool.
///
/// Files in `folder` that Wold did not write are left alone.
pub fn bake(
    world: &SourceWorld,
    folder: &Path,
    options: BakeOptions,
    progress: Progress,
) -> Result<BakeReport> {
    let _no_saves = world.lock_for_reading();
    let survey = stages::Survey::of(world, options)?;
    let store = Store::open(folder)?;
    let old = if options.force { Index::default() } else { Index::of_last_bake(&store) };
    stages::bake_all(survey, &store, &old, progress).map(|(.., report)| report)
}

/// Every fault that would stop a bake of the source world in `folder`.
pub fn check(folder: &Path) -> Vec<Error> {
    let mut faults = SourceWorld::check(folder);
    if let Ok(world) = SourceWorld::open(folder) {
        faults.extend(materials::check(&world));
        faults.extend(objects::check(&world));
        faults.extend(vegetation::check(&world));
    }
    faults
}
