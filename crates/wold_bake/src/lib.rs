//! Bakes a Wold source world: incremental, parallel and deterministic.
//!
//! New files are written beside the old under names made from their content. The manifest is
//! swapped last, and only then are unused files removed, so the last good bake always works.

mod index;
mod materials;
mod store;
mod texture;
mod tiles;

use std::path::Path;

use wold_baked::Manifest;
use wold_baked::format::Kind;
use wold_core::{Error, Progress, Result};
use wold_source::SourceWorld;

use crate::index::Index;
use crate::store::Store;

/// Raise this whenever the same source would bake to other bytes, so that old bakes are redone.
const RECIPE: u32 = 1;

/// How to bake.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// Reuse nothing.
    pub force: bool,
    /// Leave out materials, normals and colour, for a server.
    pub heights_only: bool,
}

/// What a bake did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BakeReport {
    /// Sectors that were made anew.
    pub sectors_baked: u64,
    /// Sectors that were up to date.
    pub sectors_reused: u64,
}

/// Brings the baked world in `folder` up to date, on the current rayon thread pool.
pub fn bake(
    world: &SourceWorld,
    folder: &Path,
    options: BakeOptions,
    progress: Progress,
) -> Result<BakeReport> {
    let _no_saves = world.lock_for_reading();
    let sources = materials::sources(world, options.heights_only)?;
    let store = Store::open(folder)?;
    let baked = bake_into(&store, world, &sources, options, progress);
    if baked.is_err() {
        store.roll_back();
    }
    baked
}

fn bake_into(
    store: &Store,
    world: &SourceWorld,
    sources: &[materials::Source],
    options: BakeOptions,
    progress: Progress,
) -> Result<BakeReport> {
    let old = if options.force { Index::default() } else { Index::of_last_bake(store) };
    let materials = materials::bake(sources, store, &old)?;
    let palette: Vec<[f32; 3]> = materials.baked.iter().map(|material| material.color).collect();
    let terrain = tiles::bake(world, &palette, store, &old, progress)?;

    let mut manifest =
        Manifest::new(*world.grid(), terrain.roots.iter().map(|root| root.file.id).collect());
    let (low, high) = terrain
        .roots
        .iter()
        .fold((i32::MAX, i32::MIN), |all, root| (all.0.min(root.low), all.1.max(root.high)));
    manifest.height_range =
        [low, high].map(|steps| steps as f32 / world.grid().steps_per_metre as f32);
    manifest.sky = *world.sky();
    manifest.cameras = world.cameras().to_vec();
    manifest.materials = materials.baked;
    manifest.texture_size = materials.size;
    let sectors = terrain.entries.iter().filter(|(key, _)| key.level == 0);
    manifest.height_bytes = sectors.map(|(_, entry)| u64::from(entry.height_bytes)).sum();

    let index = Index { tiles: terrain.entries, textures: materials.entries };
    let mut files = index.files();
    let own = store.put(Kind::Index, index.encode())?;
    files.insert(own.id, own.bytes);
    manifest.index = Some(own.id);
    manifest.data_bytes = files.values().map(|&bytes| u64::from(bytes)).sum();
    store.publish(&manifest, &files)?;
    Ok(terrain.report)
}

/// Every fault that would stop a bake of the source world in `folder`.
pub fn check(folder: &Path) -> Vec<Error> {
    let mut faults = SourceWorld::check(folder);
    if let Ok(world) = SourceWorld::open(folder) {
        faults.extend(materials::check(&world));
    }
    faults
}
