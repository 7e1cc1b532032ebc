//! Drives each world's stream, frame by frame.

use std::sync::Arc;
use std::time::Duration;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use wold_baked::{Manifest, TerrainStream, TileLoad};
use wold_core::Error;

use super::TerrainSettings;
use super::loading::{Loader, TileTask};
use super::render::{self, TerrainGpu};
use super::views::Views;
use crate::{WoldWorld, WorldAsset};

/// A sector's heights and materials, which stay in main memory for queries.
const TILE_CPU_BYTES: u64 = 4 * (259 * 259 + 257 * 257);

/// How a [`WoldWorld`]'s ground is doing.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
pub struct TerrainStatus {
    /// Whether there is ground everywhere, however coarse.
    pub covers_world: bool,
    /// Whether all that the viewers want and the budget allows is loaded and done morphing.
    pub is_settled: bool,
    /// Files that are wanted and not yet in.
    pub loading: usize,
    /// Files that could not be read. The log names each.
    pub faults: usize,
    /// The bytes of tiles and textures, resident and loading.
    pub resident_bytes: u64,
    /// Patches chosen, in every direction.
    pub patches: usize,
    /// Draw calls in the latest rendered frame, in all passes together.
    pub draws: u32,
    /// Triangles in the latest rendered frame, in all passes together.
    pub triangles: u64,
}

#[derive(Component)]
pub(super) struct Streaming {
    pub(super) manifest: Manifest,
    pub(super) stream: TerrainStream,
    pub(super) loader: Loader,
    /// A bit for each material whose texture is in.
    pub(super) textured: u32,
    budget_bytes: u64,
    texture_bytes: u64,
    tiles: Vec<(TileLoad, TileTask)>,
    textures: Vec<(usize, Task<wold_core::Result<()>>)>,
    logged: HashSet<std::path::PathBuf>,
}

/// Starts a stream for each world that has none, or whose manifest, budget or device has changed.
pub(super) fn restart(
    mut commands: Commands,
    mut worlds: Query<(Entity, &WoldWorld, Option<&Streaming>, &mut TerrainStatus)>,
    orphans: Query<Entity, (With<Streaming>, Without<WoldWorld>)>,
    (assets, server): (Res<Assets<WorldAsset>>, Res<AssetServer>),
    settings: Res<TerrainSettings>,
    renderer: (Option<Res<RenderDevice>>, Option<Res<RenderQueue>>),
) {
    for entity in &orphans {
        commands.entity(entity).remove::<Streaming>();
    }
    let renderer = renderer.0.zip(renderer.1);
    let has_new_device = renderer.as_ref().is_some_and(|(device, _)| device.is_changed());
    for (entity, world, streaming, mut status) in &mut worlds {
        let Some(asset) = assets.get(&world.0) else { continue };
        let is_current = |old: &Streaming| {
            old.manifest == *asset.manifest() && old.budget_bytes == settings.budget_bytes()
        };
        if streaming.is_none_or(|old| has_new_device || !is_current(old)) {
            let renderer = renderer.as_ref().map(|(device, queue)| (&**device, &**queue));
            commands.entity(entity).insert(Streaming::new(
                asset,
                &server,
                settings.budget_bytes(),
                renderer,
            ));
            *status = TerrainStatus::default();
        }
    }
}

pub(super) fn stream(
    mut worlds: Query<(&mut Streaming, &mut TerrainStatus)>,
    views: Res<Views>,
    settings: Res<TerrainSettings>,
    time: Res<Time<Real>>,
) {
    for (mut world, mut status) in &mut worlds {
        let world = &mut *world;
        world.take_finished(time.elapsed());
        for load in world.stream.request(time.elapsed(), &views.now_and_soon, settings.detail()) {
            world.tiles.push((load, world.loader.tile(load)));
        }
        let seconds = if settings.morph { time.delta_secs() } else { f32::INFINITY };
        world.stream.select(seconds, &views.now, settings.detail());

        let loading = world.stream.missing() + world.textures.len();
        let (draws, triangles) = world.loader.gpu.as_ref().map_or((0, 0), |gpu| gpu.last_frame());
        *status = TerrainStatus {
            covers_world: world.stream.covers_world(),
            is_settled: loading == 0 && !world.stream.is_morphing(),
            loading,
            faults: world.logged.len(),
            resident_bytes: world.stream.held_bytes() + world.texture_bytes,
            patches: world.stream.patches().len(),
            draws,
            triangles,
        };
    }
}

impl Streaming {
    fn new(
        asset: &WorldAsset,
        assets: &AssetServer,
        budget_bytes: u64,
        renderer: Option<(&RenderDevice, &RenderQueue)>,
    ) -> Self {
        let manifest = asset.manifest().clone();
        let (texture_size, texture_bytes) =
            renderer.map_or((1, 0), |_| render::fit_textures(&manifest, budget_bytes / 4));
        let tile_bytes = TILE_CPU_BYTES + renderer.map_or(0, |_| render::TILE_BYTES);
        let grid = manifest.grid;
        let in_world: usize = (0..=grid.top_level()).map(|level| grid.tiles(level).area()).sum();
        let layers =
            renderer.map_or(u32::MAX, |(device, _)| device.limits().max_texture_array_layers);
        let capacity = ((budget_bytes - texture_bytes) / tile_bytes)
            .min(in_world as u64)
            .min(layers.into()) as u32;
        let capacity = capacity.max(TerrainStream::MIN_CAPACITY);

        let gpu = renderer.map(|(device, queue)| {
            Arc::new(TerrainGpu::new(
                device,
                queue,
                capacity,
                manifest.materials.len(),
                texture_size,
            ))
        });
        let loader =
            Loader { assets: assets.clone(), manifest_path: asset.path().clone(), grid, gpu };
        let textures = (manifest.materials.iter().enumerate())
            .filter_map(|(index, material)| {
                Some((index, loader.texture(loader.gpu.clone()?, index, material.texture)))
            })
            .collect();
        Self {
            stream: TerrainStream::new(&manifest, capacity, tile_bytes),
            manifest,
            loader,
            textured: 0,
            budget_bytes,
            texture_bytes,
            tiles: Vec::new(),
            textures,
            logged: HashSet::new(),
        }
    }

    fn take_finished(&mut self, now: Duration) {
        let mut faults: Vec<Error> = Vec::new();
        self.tiles.retain_mut(|(load, task)| {
            match check_ready(task) {
                None => return true,
                Some(Ok((tile, children))) => self.stream.loaded(*load, tile, children),
                Some(Err(fault)) => faults.extend(self.stream.failed(*load, now).then_some(fault)),
            }
            false
        });
        self.textures.retain_mut(|(material, task)| {
            match check_ready(task) {
                None => return true,
                Some(Ok(())) => self.textured |= 1 << *material,
                Some(Err(fault)) => faults.push(fault),
            }
            false
        });
        faults.retain(|fault| self.logged.insert(fault.file.clone()));
        for fault in &faults {
            error!("{fault}");
        }
        // A file also goes missing when the world is baked again, and then there is a new manifest.
        if !faults.is_empty() {
            self.loader.assets.reload(&self.loader.manifest_path);
        }
    }
}
