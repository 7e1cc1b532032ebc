//! A world's ground as a content stream: its tiles, its materials' textures and its stamps.

mod stamps;
mod textures;
mod tiles;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_render::Renderer;
use bevy_wold_render::terrain::{DrawnTerrain, TerrainGpu};
use bevy_wold_world::{
    ContentStream, LoadOutcome, Quality, ResourceRow, StreamContext, StreamProgress,
};
use wold_core::{Error, ObjectId};
use wold_format::{Manifest, StampIndex, sections};
use wold_runtime::terrain::{TerrainStream, TileLoad};
use wold_stream::{Limits, Pool};
use wold_terrain::primitives::{Clipmaps, PrimitiveSource};

use self::textures::GroundTextures;
use self::tiles::TileBudget;
use crate::loading::{self, Loaded};
use crate::masks::StampMasks;
use crate::stamps::StampOwner;
use crate::{TerrainSettings, TerrainStatus, Views};

/// The ground that is loaded of one world. It is on the world's entity.
///
/// Games ask [`Ground`](crate::Ground). This is for plugins whose content stands on the ground.
#[derive(Component)]
#[require(DrawnTerrain)]
pub struct StreamedTerrain {
    pub(crate) stream: TerrainStream,
    /// The manifest of the bake that the stream follows.
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) gpu: Option<Arc<TerrainGpu>>,
    pub(crate) masks: StampMasks,
    /// It is `None` where there is no renderer.
    pub(crate) textures: Option<GroundTextures>,
    /// Whether it has yet to be given the stamps of entities that were there before it.
    pub(crate) lacks_entity_stamps: bool,
    /// Whether it has yet to be given all stamps of the save.
    lacks_saved_stamps: bool,
    /// Objects whose stamps must be looked up in the save again.
    objects_to_restamp: Vec<ObjectId>,
    /// The owners of the stamps that were refused.
    refused_stamps: Vec<StampOwner>,
    budget: TileBudget,
    generation: u64,
}

/// Names one of the ground's loads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TerrainKey {
    /// A tile that a viewer wants.
    Tile(TileLoad),
    /// The texture of the material with this index.
    Texture(usize),
    /// The resident tiles that a new bake has changed.
    ReloadedTiles,
    /// The index of the baked stamps.
    StampIndex,
    /// The chunk of baked stamps with this number in the index.
    StampChunk(usize),
}

/// What one of the ground's loads gives.
pub struct TerrainLoaded(pub(crate) Loaded);

/// What the ground's stream needs from the ECS.
#[derive(SystemParam)]
pub struct TerrainParam<'w, 's> {
    renderer: Option<Renderer<'w>>,
    views: Res<'w, Views>,
    settings: Res<'w, TerrainSettings>,
    quality: Res<'w, Quality>,
    time: Res<'w, Time<Real>>,
    statuses: Query<'w, 's, &'static mut TerrainStatus>,
}

impl StreamedTerrain {
    /// The tiles and stamps that are resident, with no engine around them.
    #[inline]
    pub fn stream(&self) -> &TerrainStream {
        &self.stream
    }

    /// The manifest of the bake that is shown.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// A number that is higher each time that any world's ground starts afresh.
    ///
    /// What was built on an earlier generation must be built again.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Metres across a cell of the lattice on which stamps reshape the ground.
    pub fn lattice_cell(&self) -> f64 {
        self.stream.stamps.lattice().fine.spacing
    }

    /// Publishes the [`TerrainStatus`], and reports the same to the driver.
    fn report(
        &self,
        context: &StreamContext<Self>,
        status: Option<Mut<TerrainStatus>>,
    ) -> StreamProgress {
        // The two streamers count their own files, and know nothing of these loads.
        let other_loads = context
            .loading()
            .filter(|key| !matches!(key, TerrainKey::Tile(_) | TerrainKey::StampChunk(_)))
            .count();
        let waits = usize::from(self.masks.is_waiting) + usize::from(self.must_grow());
        let loading = self.stream.missing() + self.stream.stamps.missing() + other_loads + waits;
        let tile_bytes = self.stream.held_bytes();
        let texture_bytes = self.textures.as_ref().map_or(0, GroundTextures::bytes);
        if let Some(mut status) = status {
            let drawn = self.gpu.as_ref().map(|gpu| gpu.last_draw_count()).unwrap_or_default();
            *status = TerrainStatus {
                covers_world: self.stream.covers_world(),
                is_settled: loading == 0 && !self.stream.is_morphing(),
                loading,
                errors: context.errors(),
                resident_bytes: tile_bytes + texture_bytes,
                is_over_budget: self.is_over_budget(),
                lowered_textures: self.textures.as_ref().map_or(0, GroundTextures::lowered_count),
                refused_stamps: self.refused_stamps.len(),
                mask_bytes: self.masks.bytes(),
                mask_texels_drawn: self.masks.work.as_ref().map_or(0, |work| work.texels()),
                patches: self.stream.patches().len(),
                draws: drawn.draws,
                triangles: drawn.triangles,
            };
        }
        let stamp_bytes = self.stream.stamps.streamer.held_bytes(Pool::STAMPS) + self.masks.bytes();
        StreamProgress {
            missing: loading,
            is_blending: self.stream.is_morphing(),
            held_bytes: vec![
                (Pool::TERRAIN, tile_bytes),
                (Pool::GROUND_TEXTURES, texture_bytes),
                (Pool::STAMPS, stamp_bytes),
            ],
        }
    }

    /// Tells the right streamer of a failed load, so that it retries, and logs the first failure.
    fn fail_load(&mut self, key: TerrainKey, error: &Error, context: &mut StreamContext<Self>) {
        let is_first_failure = match key {
            TerrainKey::Tile(load) => self.stream.failed(load, context.now()),
            TerrainKey::StampChunk(number) => {
                self.stream.stamps.streamer.failed(number, context.now())
            }
            TerrainKey::StampIndex => {
                // The world goes without baked stamps, and keeps the game's own.
                self.set_stamp_index(StampIndex::default(), Vec::new(), context);
                true
            }
            TerrainKey::Texture(_) | TerrainKey::ReloadedTiles => true,
        };
        if is_first_failure {
            context.report_failed_load(error);
        }
    }
}

/// The terrain pool's hard limit, which fixes how many tiles the GPU's textures can grow to hold.
fn hard_limit(context: &StreamContext<StreamedTerrain>) -> u64 {
    context.limits(Pool::TERRAIN).hard.max(Limits::MIN_TERRAIN_BYTES)
}

impl ContentStream for StreamedTerrain {
    const NAME: &'static str = "terrain";

    type Key = TerrainKey;
    type Loaded = TerrainLoaded;
    type Param = TerrainParam<'static, 'static>;

    fn open(context: &mut StreamContext<Self>, param: &mut TerrainParam) -> Option<Self> {
        static GENERATIONS: AtomicU64 = AtomicU64::new(0);

        let manifest = context.manifest();
        let renderer = param.renderer.as_ref();
        let budget = TileBudget::new(manifest, hard_limit(context), renderer);
        let gpu =
            renderer.map(|renderer| Arc::new(TerrainGpu::new(renderer, budget.initial_capacity)));
        Some(Self {
            stream: TerrainStream::new(manifest, budget.initial_capacity, budget.tile_bytes),
            manifest: Arc::clone(manifest),
            gpu,
            masks: StampMasks::default(),
            textures: None,
            lacks_entity_stamps: true,
            lacks_saved_stamps: true,
            objects_to_restamp: Vec::new(),
            refused_stamps: Vec::new(),
            budget,
            generation: GENERATIONS.fetch_add(1, Ordering::Relaxed) + 1,
        })
    }

    fn must_restart(&self, context: &StreamContext<Self>, param: &TerrainParam) -> bool {
        param.renderer.as_ref().is_some_and(Renderer::is_new)
            || self.budget.hard_limit != hard_limit(context)
            || !self.can_hot_reload(context.manifest())
    }

    fn close(&mut self, world: Entity, param: &mut TerrainParam) {
        if let Ok(mut status) = param.statuses.get_mut(world) {
            *status = TerrainStatus::default();
        }
    }

    fn finish_load(
        &mut self,
        key: TerrainKey,
        outcome: LoadOutcome<TerrainLoaded>,
        context: &mut StreamContext<Self>,
        _param: &mut TerrainParam,
    ) {
        let loaded = match outcome {
            LoadOutcome::Loaded(TerrainLoaded(loaded)) => loaded,
            LoadOutcome::Failed(error) => return self.fail_load(key, &error, context),
            LoadOutcome::Cancelled => {
                if let TerrainKey::Tile(load) = key {
                    self.stream.cancelled(load);
                }
                return;
            }
        };
        match (key, loaded) {
            (TerrainKey::Tile(load), Loaded::Tile(tile, children)) => {
                self.stream.loaded(load, tile, children);
            }
            (TerrainKey::Texture(material), Loaded::Texture) => {
                if let Some(textures) = &mut self.textures {
                    textures.uploaded |= 1 << material;
                }
            }
            (TerrainKey::StampChunk(number), Loaded::StampChunk(chunk)) => {
                self.objects_to_restamp.extend(self.stream.stamps.loaded(number, chunk));
            }
            (_, Loaded::ReloadedTiles(reload, texels)) => self.swap_tiles(reload, &texels),
            (_, Loaded::StampIndex(index, chunks)) => self.set_stamp_index(index, chunks, context),
            _ => unreachable!("each kind of key is started with its own kind of job"),
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut TerrainParam,
    ) -> StreamProgress {
        let views = &param.views;
        let detail = param.settings.detail(*param.quality);
        let foci = views.foci(&self.stream.terrain());

        // Load what a new bake has changed, and what the viewers want.
        self.hot_reload(context);
        if let Some(renderer) = &param.renderer {
            GroundTextures::update(&mut self.textures, context, renderer);
        }
        if context.has_new_section(sections::STAMPS) && !context.is_loading(TerrainKey::StampIndex)
        {
            let root = context.take_section(sections::STAMPS);
            let job = loading::stamp_index(context.files(), &self.stream.stamps, root);
            context.start_load(TerrainKey::StampIndex, job);
        }
        self.request_stamps(context, views, &foci);
        self.request_tiles(context, views, detail, param.renderer.as_ref());

        // Choose the patches to draw, and bring the masks up to date for them.
        let seconds = if param.settings.morph { param.time.delta_secs() } else { f32::INFINITY };
        let drawn_views = if self.gpu.is_some() { views.current() } else { &[] };
        self.stream.stamps.exact_areas =
            Clipmaps::finest_areas(self.stream.stamps.lattice(), &foci);
        self.stream.select(seconds, drawn_views, detail);
        if let Some(gpu) = &self.gpu {
            self.masks.update(&self.stream.stamps, gpu, &foci);
        }

        self.report(context, param.statuses.get_mut(context.entity()).ok())
    }

    fn resource_rows(&self, _world: Entity, now: Duration, _: &TerrainParam) -> Vec<ResourceRow> {
        let mut rows = Vec::new();
        for usage in self.stream.streamer().usage() {
            let name = format!("level {} at {},{}", usage.key.level, usage.key.x, usage.key.z);
            rows.push(ResourceRow::of_usage(&usage, now, "tile", name));
        }
        for usage in self.stream.stamps.streamer.usage() {
            rows.push(ResourceRow::of_usage(&usage, now, "stamps", format!("chunk {}", usage.key)));
        }
        if let Some(textures) = &self.textures {
            let name = "the ground's materials".to_owned();
            rows.push(ResourceRow::resident("textures", name, textures.bytes(), "the world"));
        }
        if self.masks.gpu.is_some() {
            let name = "the stamps' clipmap".to_owned();
            rows.push(ResourceRow::resident("masks", name, self.masks.bytes(), "the view"));
        }
        rows
    }
}
