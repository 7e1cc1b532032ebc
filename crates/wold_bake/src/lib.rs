//! Bakes a Wold source world: incremental, parallel and deterministic.
//!
//! | To | Use |
//! |---|---|
//! | bring a baked world up to date | [`bake`] |
//! | find every error that would stop a bake | [`check`] |
//! | find likely mistakes in a level | [`warnings`] |
//! | list what a path or an area places | [`generated_by`] |
//! | gather a bake into bundles, to ship it | [`pack`] |
//! | keep a bake of unsaved edits, as the editor does | [`Preview`] |
//! | bake only what a query or a view needs of a large world | [`Preview::bake_for`] |
//! | share results with a team, or spread a bake over machines | [`bake_with_cache`], [`bake_shard`] |
//! | bake a game's own kind of content | [`ChunkStep`], or a [`BakeStep`] of your own, in [`BakeSteps`] |
//! | write a bake out for other tools | [`export_glb`], [`export_map`] |
//!
//! A bake has three stages:
//!
//! 1. What does not depend on the ground: models, prefabs, species and ground textures.
//! 2. The ground's tiles.
//! 3. What stands on the ground, as one [`BakeStep`] for each section of the manifest: stamps,
//!    objects, vegetation, and then the game's own.
//!
//! New files are written beside the old under names made from their content. The manifest is
//! swapped last, and only then are unused files removed, so the last good bake always works.

mod cache;
mod check;
mod export;
mod focus;
mod ground;
mod index;
mod inputs;
mod leftovers;
mod level;
mod materials;
mod meta_files;
mod navigation;
mod objects;
mod pack;
mod pipeline;
mod preview;
mod reading;
mod scope;
mod shard;
mod stamps;
mod steps;
mod store;
mod texture;
mod tiles;
mod vegetation;
mod water;

use std::path::Path;
use std::sync::Arc;

pub use wold_cache::SharedCache;
use wold_core::{Error, Progress, Result};
use wold_source::SourceWorld;

use crate::cache::ResultCache;
pub use crate::check::{check, generated_by, warnings};
pub use crate::export::{export_glb, export_map};
pub use crate::focus::{Focus, View};
use crate::index::Index;
pub use crate::meta_files::check_meta_files;
pub use crate::objects::ModelShape;
pub use crate::pack::{PackReport, pack};
use crate::pipeline::Pipeline;
pub use crate::preview::{Preview, PreviewUpdate};
pub use crate::reading::bake_for_reading;
pub use crate::shard::{Shard, bake_shard};
pub use crate::steps::{BakeContext, BakeJob, BakeStep, BakeSteps, ChunkStep, ItemContext};
use crate::store::Store;

/// Raise this whenever the same source would bake to other bytes, so that old bakes are redone.
const BAKE_VERSION: u32 = 13;

/// How to bake.
#[derive(Clone, Debug, Default)]
pub struct BakeOptions {
    /// Reuse nothing from the last bake.
    pub force: bool,
    /// Leave out materials, normals and colour, for a server.
    pub heights_only: bool,
    /// Give placeholders to objects whose models or prefabs have errors, instead of failing.
    ///
    /// The bake records those errors, and cannot be packed.
    pub keep_going: bool,
    /// The steps that bake the game's own kinds of content.
    pub steps: BakeSteps,
}

/// What a bake did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BakeReport {
    /// How many sectors were made anew.
    pub sectors_baked: u64,
    /// How many sectors were up to date.
    pub sectors_reused: u64,
    /// How many zones were made anew.
    pub zones_baked: u64,
    /// How many zones were up to date.
    pub zones_reused: u64,
    /// How many results came from a shared cache.
    pub results_fetched: u64,
    /// How many results were sent to a shared cache.
    pub results_shared: u64,
    /// The errors that [`BakeOptions::keep_going`] passed over.
    pub errors: Vec<Error>,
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
    bake_with_cache(world, folder, options, None, progress)
}

/// Does what [`bake`] does, but takes each result that a shared `cache` has, and gives it those that it lacks.
///
/// The bake has the same bytes, whatever the cache holds or does. With [`BakeOptions::force`] it takes none.
pub fn bake_with_cache(
    world: &SourceWorld,
    folder: &Path,
    options: BakeOptions,
    cache: Option<Arc<SharedCache>>,
    progress: Progress,
) -> Result<BakeReport> {
    let no_saves = world.lock_for_reading();
    let pipeline = Pipeline::new(world, &options)?;
    let mut store = Store::open(folder)?;
    store.cache = cache.map(|cache| ResultCache::new(cache, options.force));
    let old = if options.force { Index::default() } else { Index::of_last_bake(&store) };
    let (baked, mut report) = pipeline.bake_and_publish(&store, &old, progress)?;
    drop(no_saves);
    if let Some(cache) = &store.cache {
        cache.share_bake(&store, &baked.index, &old, &mut report, progress);
    }
    Ok(report)
}
