//! Bakes the agents that a world names, and their coarse graph.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use wold_baked::BakedWorld;
use wold_core::{ContentId, NavigationMark, Result};
use wold_format::{CustomFile, FileKind, Manifest, Section, WorldReader, sections};
use wold_navigation::{GraphChunk, GraphIndex};
use wold_terrain::Area;

use crate::{BakeContext, BakeStep};

/// Runs after all else that stands on the ground, since it reads the bake as a server would.
pub(crate) struct NavigationStep {
    /// The manifest with every other section of Wold's own.
    pub(crate) manifest: Manifest,
    /// A preview goes without the graph, whose chunks are then built when a route needs them.
    pub(crate) has_graph: bool,
}

impl BakeStep for NavigationStep {
    fn section(&self) -> &str {
        sections::NAVIGATION
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let agents = context.world().agents().to_vec();
        if agents.is_empty() {
            return Ok(None);
        }
        let chunks = if self.has_graph { self.bake_chunks(context)? } else { BTreeMap::new() };
        let count = agents.len() as u64;
        let root = context
            .store
            .put(FileKind::Custom, GraphIndex { agents, chunks }.to_file()?.encode())?;
        Ok(Some(Section::new(root.id).with_count("agents", count)))
    }
}

impl NavigationStep {
    fn bake_chunks(&self, context: &BakeContext) -> Result<BTreeMap<[i32; 2], ContentId>> {
        let reader = WorldReader::new(context.store.folder(), &self.manifest);
        let world = BakedWorld::with_reader(reader, self.manifest.clone());
        let agents = context.world().agents();
        let prefabs = ContentId::of_value(&world.cached_catalogue()?.blueprints);
        let switched = ContentId::of_value(&self.manifest.switched);
        let for_all = (GraphChunk::VERSION, agents, switched, self.manifest.sky.sea_level);

        let places: Vec<[i32; 2]> = GraphChunk::covering(world.terrain().area()).points().collect();
        let chunks = places.into_par_iter().map(|at| {
            context.store.check_cancelled()?;
            let area = GraphChunk::area(at);
            let zones = zone_files_near(area, &world)?;
            // After an edit to a model, a prefab or a zone, only this quick job runs for most chunks.
            let objects = if zones.is_empty() {
                None
            } else {
                let inputs = ("objects", &for_all, at, prefabs, zones);
                Some(context.job(&inputs, |_| GraphChunk::hash_objects(&world, agents, at))?)
            };
            let inputs = (&for_all, at, objects, hash_ground_in(area, &world, context));
            let file = context.job(&inputs, |job| {
                job.write(&CustomFile::new(&GraphChunk::build(&world, agents, at)?, Vec::new())?)
            })?;
            Ok((at, file))
        });
        chunks.collect()
    }
}

/// The files of the zones whose objects may change the chunk that covers `area`.
fn zone_files_near(area: Area, world: &BakedWorld) -> Result<Vec<ContentId>> {
    let zones = world.zones_near(area.grown(NavigationMark::MAX_LINK_LENGTH.into()))?;
    Ok(zones.map(|zone| zone.file.0).collect())
}

/// Hashes of the heights, stamps and water that the chunk covering `area` is built from.
fn hash_ground_in(area: Area, world: &BakedWorld, context: &BakeContext) -> impl Serialize + use<> {
    /// Beyond its own square, a chunk looks this many metres for a river's bed.
    const STAMP_REACH: f64 = 72.0;

    let ground = context.ground.when(None);
    let near = area.grown(STAMP_REACH);
    let sheets: Vec<ContentId> =
        world.water_sheets(area).map(|sheet| ContentId::of_value(&*sheet)).collect();
    (ground.heights_hash(near), ground.primitives_hash(near, |_| true), sheets)
}
