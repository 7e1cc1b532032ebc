//! Drives each world's stream, frame by frame.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice, RenderQueue};
use wold_core::Error;
use wold_format::{Manifest, sections};
use wold_runtime::terrain::{TerrainStream, TileLoad};
use wold_stream::{Limits, Pool};
use wold_terrain::marks::{MarkSource, Windows};

use super::TerrainSettings;
use super::loading::{Loader, RenewalJob, TileJob};
use super::render::{self, TerrainGpu};
use super::stamping::Stamping;
use super::views::Views;
use crate::files::{Files, Job};
use crate::filtering::anisotropy;
use crate::{Budgets, WoldWorld, WorldAsset};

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
    /// Entities and objects whose stamps were refused, wholly or in part. The log names the first 100.
    pub refused_stamps: usize,
    /// The bytes of the stamps' masks, which count in no pool. They are 0 until there is a stamp.
    pub mask_bytes: u64,
    /// Texels of those masks that were drawn in this frame.
    pub mask_texels_drawn: usize,
    /// Patches chosen, in every direction.
    pub patches: usize,
    /// Draw calls in the latest rendered frame, in all passes together.
    pub draws: u32,
    /// Triangles in the latest rendered frame, in all passes together.
    pub triangles: u64,
}

#[derive(Component)]
pub(crate) struct Streaming {
    /// It differs for each stream that is started.
    pub(crate) number: u64,
    pub(crate) manifest: Manifest,
    pub(crate) stream: TerrainStream,
    pub(crate) stamps: Stamping,
    pub(crate) loader: Loader,
    /// A bit for each material whose texture is in.
    pub(super) textured: u32,
    budget_bytes: u64,
    texture_bytes: u64,
    tiles: Vec<(TileLoad, TileJob)>,
    renewal: Option<RenewalJob>,
    textures: Vec<(usize, Job<()>)>,
    logged: HashSet<std::path::PathBuf>,
}

#[derive(SystemParam)]
pub(crate) struct Renderer<'w> {
    pub(crate) device: Res<'w, RenderDevice>,
    pub(crate) queue: Res<'w, RenderQueue>,
    pub(crate) adapter: Res<'w, RenderAdapterInfo>,
}

/// Starts a stream for each world that has none, or whose stream cannot follow a change of manifest, budget or device.
pub(crate) fn restart(
    mut commands: Commands,
    mut worlds: Query<(Entity, &WoldWorld, Option<&mut Streaming>, &mut TerrainStatus)>,
    orphans: Query<Entity, (With<Streaming>, Without<WoldWorld>)>,
    (assets, server): (Res<Assets<WorldAsset>>, Res<AssetServer>),
    budgets: Res<Budgets>,
    renderer: Option<Renderer>,
) {
    for entity in &orphans {
        commands.entity(entity).remove::<Streaming>();
    }

    let has_new_device = renderer.as_ref().is_some_and(|renderer| renderer.device.is_changed());
    for (entity, world, streaming, mut status) in &mut worlds {
        let Some(asset) = assets.get(&world.0) else { continue };
        let budget =
            budgets.limits(Pool::TERRAIN, asset.manifest()).hard.max(Limits::MIN_TERRAIN_BYTES);
        let follows = |mut old: Mut<Streaming>| old.budget_bytes == budget && old.follow(asset);
        if has_new_device || !streaming.is_some_and(follows) {
            let renderer = renderer.as_ref();
            commands.entity(entity).insert(Streaming::new(asset, &server, budget, renderer));
            *status = TerrainStatus::default();
        }
    }
}

pub(super) fn stream(
    mut worlds: Query<(&mut Streaming, &mut TerrainStatus)>,
    views: Res<Views>,
    settings: Res<TerrainSettings>,
    budgets: Res<Budgets>,
    time: Res<Time<Real>>,
) {
    for (mut world, mut status) in &mut worlds {
        let world = &mut *world;
        let foci = views.foci(&world.stream.terrain());
        let places: Vec<_> = views
            .now_and_soon
            .iter()
            .map(|view| view.position.xz())
            .chain(foci.iter().map(|focus| focus.nearest))
            .collect();
        world.stamps.follow(
            world.manifest.section(sections::STAMPS),
            &world.stream.stamps,
            &world.loader.files,
        );
        let faults = world.stamps.load(
            &mut world.stream.stamps,
            &world.loader.files,
            time.elapsed(),
            &places,
        );
        world.take_finished(time.elapsed(), faults);
        let soft = budgets.limits(Pool::TERRAIN, &world.manifest).soft;
        world.stream.keep_unused(budgets.keep_unused, soft.saturating_sub(world.texture_bytes));
        for load in world.stream.request(time.elapsed(), &views.now_and_soon, settings.detail()) {
            world.tiles.push((load, world.loader.tile(load)));
        }
        let in_the_way =
            world.tiles.iter().filter(|(load, _)| world.stream.to_cancel().contains(&load.key));
        in_the_way.for_each(|(_, job)| job.cancel());
        let seconds = if settings.morph { time.delta_secs() } else { f32::INFINITY };
        let drawn = if world.loader.gpu.is_some() { &views.now[..] } else { &[] };
        world.stream.stamps.exact = Windows::finest(world.stream.stamps.lattice(), &foci);
        world.stream.select(seconds, drawn, settings.detail());

        if let Some(gpu) = &world.loader.gpu {
            world.stamps.draw(&mut world.stream.stamps, gpu, &foci);
        }

        let loading = world.stream.missing()
            + world.textures.len()
            + world.stream.stamps.missing()
            + usize::from(world.renewal.is_some() || world.stamps.is_renewing());
        let (draws, triangles) = world.loader.gpu.as_ref().map_or((0, 0), |gpu| gpu.last_frame());
        *status = TerrainStatus {
            covers_world: world.stream.covers_world(),
            is_settled: loading == 0 && !world.stream.is_morphing(),
            loading,
            faults: world.logged.len(),
            resident_bytes: world.stream.held_bytes() + world.texture_bytes,
            refused_stamps: world.stamps.refused.len(),
            mask_bytes: world.stamps.masks.as_ref().map_or(0, |masks| masks.bytes()),
            mask_texels_drawn: world.stamps.work.as_ref().map_or(0, |work| work.texels()),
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
        renderer: Option<&Renderer>,
    ) -> Self {
        let manifest = asset.manifest().clone();
        let (texture_size, texture_bytes) =
            renderer.map_or((1, 0), |_| render::fit_textures(&manifest, budget_bytes / 4));
        let tile_bytes = TILE_CPU_BYTES + renderer.map_or(0, |_| render::TILE_BYTES);
        let grid = manifest.grid;
        let in_world: usize = (0..=grid.top_level()).map(|level| grid.tiles(level).area()).sum();
        let layers =
            renderer.map_or(u32::MAX, |renderer| renderer.device.limits().max_texture_array_layers);
        let capacity = ((budget_bytes - texture_bytes) / tile_bytes)
            .min(in_world as u64)
            .min(layers.into()) as u32;
        let capacity = capacity.max(TerrainStream::MIN_CAPACITY);

        let gpu = renderer.map(|Renderer { device, queue, adapter }| {
            Arc::new(TerrainGpu::new(
                device,
                queue,
                capacity,
                manifest.materials.len(),
                texture_size,
                anisotropy(adapter),
            ))
        });
        let loader = Loader { files: Files::new(assets, asset), grid, gpu };
        let textures = (manifest.materials.iter().enumerate())
            .filter_map(|(index, material)| {
                Some((index, loader.texture(loader.gpu.clone()?, index, material.texture)))
            })
            .collect();
        static STARTED: AtomicU64 = AtomicU64::new(0);
        Self {
            number: STARTED.fetch_add(1, Relaxed) + 1,
            stream: TerrainStream::new(&manifest, capacity, tile_bytes),
            stamps: Stamping::new(),
            manifest,
            loader,
            textured: 0,
            budget_bytes,
            texture_bytes,
            tiles: Vec::new(),
            renewal: None,
            textures,
            logged: HashSet::new(),
        }
    }

    /// Turns to a new bake of the same world, and returns whether it could.
    fn follow(&mut self, asset: &WorldAsset) -> bool {
        let (old, new) = (&self.manifest, asset.manifest());
        let fits = (old.grid, old.materials.len(), old.texture_size, old.max_depth, &old.links)
            == (new.grid, new.materials.len(), new.texture_size, new.max_depth, &new.links)
            && old.materials.iter().zip(&new.materials).all(|(old, new)| old.name == new.name)
            && self.loader.files.manifest == *asset.path();
        if fits && old != new {
            for (index, (old, new)) in old.materials.iter().zip(&new.materials).enumerate() {
                if let Some(gpu) = self.loader.gpu.clone().filter(|_| old.texture != new.texture) {
                    self.textures.retain(|(material, _)| *material != index);
                    self.textures.push((index, self.loader.texture(gpu, index, new.texture)));
                }
            }
            self.stream.follow(new);
            self.manifest = new.clone();
        }
        fits
    }

    fn renew_tiles(&mut self) -> Option<Error> {
        let outcome =
            self.renewal.as_mut().and_then(Job::poll).flatten().inspect(|_| self.renewal = None);
        let fault = outcome.and_then(|outcome| {
            outcome
                .map(|(renewal, texels)| {
                    for (slot, texels) in self.stream.renew(renewal).into_iter().zip(&texels) {
                        self.loader
                            .gpu
                            .iter()
                            .zip(slot)
                            .for_each(|(gpu, slot)| gpu.write_tile(slot, texels));
                    }
                })
                .err()
        });
        if self.renewal.is_none() {
            self.renewal = self.stream.renewal().map(|renewal| self.loader.renewal(renewal));
        }
        fault
    }

    /// Metres across a cell of the stamps' lattice.
    pub(crate) fn lattice_cell(&self) -> f64 {
        self.stream.stamps.lattice().fine.spacing
    }

    /// Logs `faults` along with its own.
    fn take_finished(&mut self, now: Duration, mut faults: Vec<Error>) {
        self.tiles.retain_mut(|(load, job)| {
            match job.poll() {
                None => return true,
                Some(None) => self.stream.cancelled(*load),
                Some(Some(Ok((tile, children)))) => self.stream.loaded(*load, tile, children),
                Some(Some(Err(fault))) => {
                    faults.extend(self.stream.failed(*load, now).then_some(fault))
                }
            }
            false
        });
        self.textures.retain_mut(|(material, job)| {
            match job.poll() {
                None => return true,
                Some(Some(Err(fault))) => faults.push(fault),
                Some(_) => self.textured |= 1 << *material,
            }
            false
        });
        faults.extend(self.renew_tiles());
        faults.retain(|fault| self.logged.insert(fault.file.clone()));
        faults.iter().for_each(|fault| self.loader.files.report(fault));
    }
}
