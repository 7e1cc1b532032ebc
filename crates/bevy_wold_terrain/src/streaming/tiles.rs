//! How many tiles a world may hold, which to load, and how a new bake replaces them.

use std::sync::Arc;

use bevy_wold_render::Renderer;
use bevy_wold_render::terrain::{TerrainGpu, TileTexels};
use bevy_wold_world::StreamContext;
use wold_format::Manifest;
use wold_runtime::terrain::{TerrainStream, TileReload};
use wold_stream::Pool;
use wold_terrain::lod::LodTolerance;

use super::{StreamedTerrain, TerrainKey};
use crate::{Views, loading};

/// A sector's heights and materials, which stay in main memory for queries.
const TILE_CPU_BYTES: u64 = 4 * (259 * 259 + 257 * 257);

/// The GPU's textures start with room for this many bytes of tiles, and grow if the viewers want more.
const INITIAL_BYTES: u64 = 256 << 20;

/// How many tiles the terrain pool has room for.
pub(super) struct TileBudget {
    /// The pool's hard limit, from which the rest follows.
    pub(super) hard_limit: u64,
    /// The bytes of one tile, in main and graphics memory together.
    pub(super) tile_bytes: u64,
    /// The tiles that there is room for at first.
    pub(super) initial_capacity: u32,
    /// The most tiles that the hard limit has room for.
    max_capacity: u32,
    /// The most tiles that the GPU or the world has room for, whatever the limit.
    ceiling: u32,
}

impl TileBudget {
    pub(super) fn new(manifest: &Manifest, hard_limit: u64, renderer: Option<&Renderer>) -> Self {
        let tile_bytes = TILE_CPU_BYTES + renderer.map_or(0, |_| TerrainGpu::TILE_BYTES);
        let grid = &manifest.grid;
        let tiles_in_world: usize =
            (0..=grid.top_level()).map(|level| grid.tiles(level).area()).sum();
        let array_layers = renderer.map_or(u32::MAX, Renderer::max_texture_array_layers);
        let capacity_of = |bytes: u64| {
            let tiles = (bytes / tile_bytes).min(tiles_in_world as u64).min(array_layers.into());
            (tiles as u32).max(TerrainStream::MIN_CAPACITY)
        };
        Self {
            hard_limit,
            tile_bytes,
            initial_capacity: capacity_of(hard_limit.min(INITIAL_BYTES)),
            max_capacity: capacity_of(hard_limit),
            ceiling: capacity_of(u64::MAX),
        }
    }
}

impl StreamedTerrain {
    /// The most tiles that may be held. Those under bodies pass the hard limit if they must, since what collides never depends on memory.
    fn max_capacity(&self) -> u32 {
        self.budget.max_capacity.max(self.stream.required_capacity().min(self.budget.ceiling))
    }

    /// Whether the viewers want more tiles than there are slots for, and the budget allows more slots.
    pub(super) fn must_grow(&self) -> bool {
        let capacity = self.stream.capacity();
        self.stream.wanted_count() > capacity && capacity < self.max_capacity()
    }

    /// Whether the viewers want more tiles than the budget has room for.
    pub(super) fn is_over_budget(&self) -> bool {
        self.stream.wanted_count() > self.max_capacity()
    }

    /// Makes room for the tiles that the viewers want, and a quarter more, since growing copies every tile.
    fn grow(&mut self, renderer: Option<&Renderer>) {
        let wanted = self.stream.wanted_count();
        let capacity = (wanted + wanted / 4).min(self.max_capacity());
        self.stream.grow(capacity);
        if let Some((gpu, renderer)) = self.gpu.as_mut().zip(renderer) {
            *gpu = Arc::new(gpu.grown(renderer, capacity));
        }
    }

    /// Starts to load the tiles that the viewers want, and cancels the loads that are in their way.
    pub(super) fn request_tiles(
        &mut self,
        context: &mut StreamContext<Self>,
        views: &Views,
        detail: LodTolerance,
        renderer: Option<&Renderer>,
    ) {
        self.stream.require(&views.body_areas);
        if self.must_grow() {
            // A worker would write its tile into the old textures, so those that are under way finish first.
            if context.loading().any(|key| matches!(key, TerrainKey::Tile(_))) {
                return;
            }
            self.grow(renderer);
        }
        self.stream.keep_unused(context.keep_unused(), context.limits(Pool::TERRAIN).soft);
        for load in self.stream.request(context.now(), views.current_and_predicted(), detail) {
            let job = loading::tile(context.files(), self.manifest.grid, self.gpu.clone(), load);
            context.start_load(TerrainKey::Tile(load), job);
        }
        let in_the_way = self.stream.to_cancel();
        context.cancel_loads(
            |key| matches!(key, TerrainKey::Tile(load) if in_the_way.contains(&load.key)),
        );
    }

    /// Whether a new bake means the same by each material's index, and by the depths in the stamps' masks.
    pub(super) fn can_hot_reload(&self, new: &Arc<Manifest>) -> bool {
        let old = &self.manifest;
        if Arc::ptr_eq(old, new) {
            return true;
        }
        let old_names = old.materials.iter().map(|material| &material.name);
        let new_names = new.materials.iter().map(|material| &material.name);
        old_names.eq(new_names) && old.max_depth == new.max_depth
    }

    /// Turns to the world's latest bake, and loads the resident tiles that it has changed.
    pub(super) fn hot_reload(&mut self, context: &mut StreamContext<Self>) {
        let new = context.manifest();
        if !Arc::ptr_eq(&self.manifest, new) {
            self.stream.set_manifest(new);
            self.manifest = Arc::clone(new);
        }
        if !context.is_loading(TerrainKey::ReloadedTiles)
            && let Some(reload) = self.stream.begin_reload()
        {
            let job =
                loading::reloaded_tiles(context.files(), new.grid, self.gpu.is_some(), reload);
            context.start_load(TerrainKey::ReloadedTiles, job);
        }
    }

    /// Replaces resident tiles with those of a new bake, all in one frame, so that no crack opens.
    pub(super) fn swap_tiles(&mut self, reload: TileReload, texels: &[TileTexels]) {
        let slots = self.stream.finish_reload(reload);
        let Some(gpu) = &self.gpu else { return };
        for (slot, texels) in slots.into_iter().zip(texels) {
            // A tile has no slot if it was unloaded while its successor was being read.
            if let Some(slot) = slot {
                gpu.write_tile(slot, texels);
            }
        }
    }
}
