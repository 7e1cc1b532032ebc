//! Bakes a Wold source world: incremental, parallel and deterministic.
//!
//! New files are written beside the old under names made from their content. The manifest is
//! swapped last, and only then are unused files removed, so the last good bake always works.

mod index;
mod materials;
mod objects;
mod store;
mod texture;
mod tiles;
mod vegetation;

use std::path::Path;

use wold_baked::format::Kind;
use wold_baked::{BakedWorld, Manifest};
use wold_core::{Error, Progress, Result};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};

use crate::index::Index;
use crate::objects::Inputs;
use crate::store::Store;

/// Raise this whenever the same source would bake to other bytes, so that old bakes are redone.
const RECIPE: u32 = 3;

/// How to bake.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// Reuse nothing.
    pub force: bool,
    /// Leave out materials, normals and colour, for a server.
    pub heights_only: bool,
    /// Give placeholders to objects whose models or prefabs are at fault, instead of failing.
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
pub fn bake(
    world: &SourceWorld,
    folder: &Path,
    options: BakeOptions,
    progress: Progress,
) -> Result<BakeReport> {
    let _no_saves = world.lock_for_reading();
    let sources = materials::sources(world, options.heights_only)?;
    let fingerprints = if options.force {
        Fingerprints::forgotten(world.folder())
    } else {
        Fingerprints::recall(world.folder())
    };
    let layers = Layers::open(world, &fingerprints).map_err(|mut faults| faults.swap_remove(0))?;
    let store = Store::open(folder)?;
    let old = if options.force { Index::default() } else { Index::of_last_bake(&store) };
    let inputs = Inputs {
        world,
        layers: &layers,
        fingerprints: &fingerprints,
        store: Some(&store),
        old: &old.objects,
        progress,
    };
    let baked = bake_into(&store, &inputs, &sources, &old, options);
    fingerprints.keep();
    if baked.is_err() {
        store.roll_back();
    }
    baked
}

fn bake_into(
    store: &Store,
    inputs: &Inputs,
    sources: &[materials::Source],
    old: &Index,
    options: BakeOptions,
) -> Result<BakeReport> {
    let Inputs { world, progress, .. } = *inputs;
    // Models come first, since their faults are the likeliest and the ground takes longest.
    let library = objects::Library::gather(inputs)?;
    if let Some(fault) = library.faults.first().filter(|_| !options.keep_going) {
        return Err(fault.clone());
    }
    let flora =
        vegetation::Flora::bake(world, inputs.layers, inputs.fingerprints, store, &old.vegetation)?;
    let materials = materials::bake(sources, store, old)?;
    let palette: Vec<[f32; 3]> = materials.baked.iter().map(|material| material.color).collect();
    let terrain = tiles::bake(world, (&palette, &flora.crowns()), store, old, progress)?;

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

    manifest.budgets = world.budgets();
    manifest.max_depth = world.max_depth();

    let mut report = terrain.report;
    let ground = BakedWorld::new(store.folder(), manifest.clone());
    let objects = objects::bake(inputs, store, library, (&ground, &terrain.entries), &mut report)?;
    if let Some(fault) = report.faults.first().filter(|_| !options.keep_going) {
        return Err(fault.clone());
    }
    (manifest.objects, manifest.zones) = objects.counts();
    manifest.stamps = objects.stamps.index.map(|file| file.id);
    manifest.catalogue = objects.catalogue.map(|file| file.id);

    let vegetation = flora.finish(&ground, &terrain.entries, store, &old.vegetation, progress)?;
    (manifest.vegetation, manifest.instances) =
        (vegetation.index.map(|file| file.id), vegetation.instances);
    let index = Index { tiles: terrain.entries, textures: materials.entries, objects, vegetation };
    let mut files = index.files();
    let own = store.put(Kind::Index, index.encode())?;
    files.insert(own.id, own.bytes);
    manifest.index = Some(own.id);
    manifest.data_bytes = files.values().map(|&bytes| u64::from(bytes)).sum();
    store.publish(&manifest, &files)?;
    Ok(report)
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
