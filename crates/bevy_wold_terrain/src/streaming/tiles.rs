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

/// How the terrain pool is shared between the materials' textures and the tiles.
pub(super) struct TileBudget {
    /// The pool's hard limit, from which the rest follows.
    pub(super) hard_limit: u64,
    /// Texels along the side of each material's texture on the GPU.
    pub(super) texture_size: u32,
    /// The bytes of all materials' textures.
    pub(super) texture_bytes: u64,
    /// The bytes of one tile, in main and graphics memory together.
    pub(super) tile_bytes: u64,
    /// The most tiles that can be held at once.
    pub(super) capacity: u32,
}

impl TileBudget {
    /// Gives up to a quarter of `hard_limit` to the materials' textures, and the rest to tiles.
    pub(super) fn new(manifest: &Manifest, hard_limit: u64, renderer: Option<&Renderer>) -> Self {
        let mut texture_size = 1;
        let mut texture_bytes = 0;
        let mut tile_bytes = TILE_CPU_BYTES;
        if renderer.is_some() {
            texture_size = TerrainGpu::largest_material_size(manifest, hard_limit / 4);
            texture_bytes = TerrainGpu::material_bytes(manifest, texture_size);
            tile_bytes += TerrainGpu::TILE_BYTES;
        }

        let grid = &manifest.grid;
        let tiles_in_budget = (hard_limit - texture_bytes) / tile_bytes;
        let tiles_in_world: usize =
            (0..=grid.top_level()).map(|level| grid.tiles(level).area()).sum();
        let array_layers = renderer.map_or(u32::MAX, Renderer::max_texture_array_layers);
        let capacity = tiles_in_budget.min(tiles_in_world as u64).min(array_layers.into()) as u32;
        let capacity = capacity.max(TerrainStream::MIN_CAPACITY);
        Self { hard_limit, texture_size, texture_bytes, tile_bytes, capacity }
    }
}

impl StreamedTerrain {
    /// Starts to load the tiles that the viewers want, and cancels the loads that are in their way.
    pub(super) fn request_tiles(
        &mut self,
        context: &mut StreamContext<Self>,
        views: &Views,
        detail: LodTolerance,
    ) {
        let soft_limit =
            context.limits(Pool::TERRAIN).soft.saturating_sub(self.budget.texture_bytes);
        self.stream.keep_unused(context.keep_unused(), soft_limit);
        for load in self.stream.request(context.now(), views.current_and_predicted(), detail) {
            let job = loading::tile(context.files(), self.manifest.grid, self.gpu.clone(), load);
            context.start_load(TerrainKey::Tile(load), job);
        }
        let in_the_way = self.stream.to_cancel();
        context.cancel_loads(
            |key| matches!(key, TerrainKey::Tile(load) if in_the_way.contains(&load.key)),
        );
    }

    /// Whether a new bake fits the textures that are allocated, and means the same by each material's index.
    pub(super) fn can_hot_reload(&self, new: &Arc<Manifest>) -> bool {
        let old = &self.manifest;
        if Arc::ptr_eq(old, new) {
            return true;
        }
        let old_names = old.materials.iter().map(|material| &material.name);
        let new_names = new.materials.iter().map(|material| &material.name);
        old_names.eq(new_names)
            && old.texture_size == new.texture_size
            && old.max_depth == new.max_depth
    }

    /// Turns to the world's latest bake, and loads the textures and resident tiles that it has changed.
    pub(super) fn hot_reload(&mut self, context: &mut StreamContext<Self>) {
        let new = context.manifest();
        if !Arc::ptr_eq(&self.manifest, new) {
            self.reload_textures(context);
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

    fn reload_textures(&self, context: &mut StreamContext<Self>) {
        let Some(gpu) = &self.gpu else { return };
        let materials = self.manifest.materials.iter().zip(&context.manifest().materials);
        for (index, (old, new)) in materials.enumerate() {
            if old.texture != new.texture {
                let key = TerrainKey::Texture(index);
                context.drop_loads(|loading| loading == key);
                let job = loading::texture(context.files(), Arc::clone(gpu), index, new.texture);
                context.start_load(key, job);
            }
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
