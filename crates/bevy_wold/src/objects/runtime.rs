//! Drives the stream, frame by frame.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use wold_core::ContentId;
use wold_format::{Catalogue, Manifest, sections};
use wold_runtime::objects::{Key, ObjectStream};
use wold_stream::{Pool, QuickMap};

use super::dressing::Spawned;
use super::host::{Engine, Frame};
use super::loading::{self, Loaded};
use super::lod::Eyes;
use super::store::Store;
use super::{Change, ObjectId, ObjectSettings, ObjectStatus, Order, Preload, TeleportPolicy};
use crate::files::{Files, Job};
use crate::{Budgets, WoldWorld, WorldAsset, WorldOrigin};

#[derive(Resource)]
pub(crate) struct Runtime {
    pub(crate) stream: ObjectStream,
    pub(crate) world: Option<OpenWorld>,
    pub(super) scene: Scenery,
    /// Orders by the zone's name. They wait for the catalogue, and lasting ones outlive it.
    pub(super) orders: BTreeMap<String, Order>,
    /// Changes that spawned entities have yet to show.
    pub(super) to_show: Vec<Change>,
    pub(crate) preloads: BTreeMap<u64, Preload>,
    pub(crate) pools: BTreeSet<Pool>,
    /// The origin that entities were placed by.
    pub(super) origin: WorldOrigin,
    has_paused_time: bool,
}

pub(crate) struct OpenWorld {
    pub(crate) manifest: Manifest,
    pub(crate) files: Files,
    /// While this is there, the stream knows nothing of the world.
    pub(super) catalogue: Option<Job<ObjectStream>>,
    pub(super) draws: bool,
    /// The catalogue that was asked for last, and its load if that is a later bake's.
    asked: Option<ContentId>,
    patch: Option<Job<Catalogue>>,
}

/// What the stream has had made.
#[derive(Default)]
pub(super) struct Scenery {
    pub(super) jobs: QuickMap<Key, Job<Loaded>>,
    pub(super) store: Store,
    pub(super) objects: QuickMap<ObjectId, Spawned>,
    pub(super) ids: EntityHashMap<ObjectId>,
    pub(super) stand_ins: QuickMap<Key, Entity>,
    /// The entities whose components were set in the latest update, and when that was over.
    pub(super) touched: (EntityHashSet, Tick),
    pub(super) faults: BTreeSet<String>,
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            stream: ObjectStream::new(Arc::default(), false),
            world: None,
            scene: Scenery::default(),
            orders: BTreeMap::new(),
            to_show: Vec::new(),
            preloads: BTreeMap::new(),
            pools: Pool::BUILT_IN.iter().copied().filter(|&pool| pool != Pool::TERRAIN).collect(),
            origin: WorldOrigin::default(),
            has_paused_time: false,
        }
    }
}

impl Runtime {
    /// The catalogue, once it has loaded.
    pub(super) fn catalogue(&self) -> Option<&Catalogue> {
        self.world
            .as_ref()
            .filter(|world| world.catalogue.is_none())
            .map(|_| &**self.stream.catalogue())
    }

    /// The game's changes and orders carry over.
    fn replace_stream(&mut self, mut stream: ObjectStream) {
        stream.replace_save(self.stream.save());
        self.stream = stream;
    }

    /// Turns to a new bake of the open world, and returns whether it could.
    fn follow(&mut self, manifest: &Manifest) -> bool {
        let Some(world) = &mut self.world else { return false };
        if world.manifest != *manifest {
            world.manifest = manifest.clone();
        }
        if world.catalogue.is_some() || self.stream.is_patching() {
            return true;
        }
        match world.patch.as_mut().and_then(Job::poll).flatten().inspect(|_| world.patch = None) {
            Some(Ok(new)) if new.cell != self.stream.catalogue().cell => return false,
            Some(Ok(new)) => self.stream.patch(new),
            Some(Err(fault)) => {
                self.scene.faults.insert(fault.to_string());
                world.files.report(&fault);
            }
            None => {}
        }
        if world.patch.is_none()
            && std::mem::replace(&mut world.asked, manifest.section(sections::OBJECTS))
                != manifest.section(sections::OBJECTS)
        {
            let (files, id) = (world.files.clone(), manifest.section(sections::OBJECTS));
            world.patch = Some(Job::spawn(async move { files.unpack_or_default(id).await }, Ok));
        }
        true
    }

    fn take_catalogue(&mut self) {
        let Some(world) = &mut self.world else { return };
        let Some(outcome) = world.catalogue.as_mut().and_then(Job::poll).flatten() else { return };
        world.catalogue = None;
        match outcome {
            Ok(stream) => self.replace_stream(stream),
            Err(fault) => {
                self.scene.faults.insert(fault.to_string());
                world.files.report(&fault);
            }
        }
        self.orders.retain(|name, &mut order| {
            match self.stream.catalogue().zone(name) {
                Some(zone) => self.stream.order(zone, Some(order)),
                None => error!(
                    "the game has an order for zone `{name}`, which this world does not have"
                ),
            }
            matches!(order, Order::Pin | Order::Destroy)
        });
    }

    fn take_finished(&mut self, files: &Files, now: std::time::Duration) {
        let Scenery { jobs, store, faults, .. } = &mut self.scene;
        jobs.retain(|&key, job| {
            match (job.poll(), key) {
                (None, _) => return true,
                (Some(None), _) => self.stream.streamer.cancelled(key),
                (Some(Some(Ok(Loaded::Zone(file)))), Key::Zone(zone)) => {
                    self.stream.zone_loaded(zone, file)
                }
                (Some(Some(Ok(mut loaded))), _) => {
                    match &mut loaded {
                        Loaded::StandIn { objects, .. } => {
                            self.stream.stand_in_loaded(key, std::mem::take(objects))
                        }
                        _ => self.stream.streamer.loaded(key),
                    }
                    store.loaded.insert(key, loaded);
                }
                (Some(Some(Err(mut fault))), _) => {
                    let (kind, name) = self.stream.describe(key);
                    fault.cause = format!("{} ({kind} {name})", fault.cause);
                    if self.stream.streamer.failed(key, now)
                        && faults.insert(fault.file.display().to_string())
                    {
                        files.report(&fault);
                    }
                }
            }
            false
        });
    }
}

/// Follows new bakes of a world, and starts afresh for another world or graphics device.
pub(super) fn restart(
    mut commands: Commands,
    worlds: Query<&WoldWorld>,
    (assets, server): (Res<Assets<WorldAsset>>, Res<AssetServer>),
    device: Option<Res<RenderDevice>>,
    mut runtime: ResMut<Runtime>,
) {
    let asset = worlds.iter().find_map(|world| assets.get(&world.0));
    let has_new_device = runtime
        .world
        .as_ref()
        .is_some_and(|open| open.draws && device.as_ref().is_some_and(Res::is_changed));
    let is_current = match (asset, &runtime.world) {
        (Some(asset), Some(open))
            if open.files.manifest == *asset.path()
                && open.manifest.grid == asset.manifest().grid
                && open.manifest.links == asset.manifest().links =>
        {
            runtime.follow(asset.manifest())
        }
        (asset, open) => asset.is_none() && open.is_none(),
    };
    if !is_current || has_new_device {
        let old = std::mem::take(&mut runtime.scene);
        for entity in
            old.ids.into_keys().chain(old.stand_ins.into_values()).chain(old.store.entities())
        {
            commands.entity(entity).try_despawn();
        }
        runtime.replace_stream(ObjectStream::new(Arc::default(), false));
        runtime.world = asset.map(|asset| {
            let (files, draws) = (Files::new(&server, asset), device.is_some());
            let catalogue = Some(loading::catalogue(
                &files.insistent(),
                asset.manifest().section(sections::OBJECTS),
                draws,
            ));
            OpenWorld {
                manifest: asset.manifest().clone(),
                files,
                catalogue,
                draws,
                asked: asset.manifest().section(sections::OBJECTS),
                patch: None,
            }
        });
    }
    runtime.take_catalogue();
}

pub(super) fn stream(
    mut runtime: ResMut<Runtime>,
    mut engine: Engine,
    (settings, budgets): (Res<ObjectSettings>, Res<Budgets>),
    eyes: Res<Eyes>,
    time: Res<Time<Real>>,
) {
    let runtime = &mut *runtime;
    runtime.scene.touched.0.clear();
    let Some(world) = runtime.world.as_ref().filter(|world| world.catalogue.is_none()) else {
        return runtime.to_show.clear();
    };
    for &pool in &runtime.pools {
        runtime.stream.streamer.set_limits(pool, budgets.limits(pool, &world.manifest));
    }
    (runtime.stream.policy, runtime.stream.streamer.keep_unused) =
        (settings.teleport, budgets.keep_unused);
    let files = world.files.clone();
    runtime.take_finished(&files, time.elapsed());

    // Nobody is watching the frame rate of a loading screen.
    let haste = if runtime.has_paused_time { 8 } else { 1 };
    let mut frame = Frame {
        engine: &mut engine,
        scene: &mut runtime.scene,
        files,
        catalogue: Arc::clone(runtime.stream.catalogue()),
        gone: runtime.stream.gone(),
        preloads: &runtime.preloads,
        eyes: &eyes,
        origin: runtime.origin,
        started: None,
        create_time: settings.create_time * haste,
        upload_bytes: settings.upload_bytes.saturating_mul(haste.into()),
        entities: i64::from(settings.entities_per_frame.max(1)) * i64::from(haste),
    };
    for change in runtime.to_show.drain(..) {
        frame.show(&change, &runtime.stream);
    }
    runtime.stream.update(time.elapsed(), &eyes.positions(runtime.origin), &mut frame);
}

/// Publishes the status, and holds time still while the policy says so.
pub(super) fn report(
    mut runtime: ResMut<Runtime>,
    mut status: ResMut<ObjectStatus>,
    mut time: ResMut<Time<Virtual>>,
    settings: Res<ObjectSettings>,
    #[cfg(feature = "terrain")] terrains: Query<&crate::terrain::TerrainStatus>,
) {
    let (progress, is_open) = (runtime.stream.progress(), runtime.catalogue().is_some());
    #[cfg(feature = "terrain")]
    let lacks_ground = terrains.iter().any(|terrain| terrain.loading > 0);
    #[cfg(not(feature = "terrain"))]
    let lacks_ground = false;
    let is_opening = runtime.world.is_some() && !is_open;
    let awaits_ground = runtime.has_paused_time && lacks_ground;
    let arrival =
        progress.arrival.or(is_opening.then_some(0.0)).or(status.arrival.filter(|_| awaits_ground));
    *status = ObjectStatus {
        arrival: arrival.map(|share| share.max(status.arrival.unwrap_or(0.0))),
        is_settled: is_open
            && progress.is_settled
            && runtime.world.as_ref().is_some_and(|open| {
                open.patch.is_none() && open.asked == open.manifest.section(sections::OBJECTS)
            }),
        spawned: progress.spawned,
        loading: runtime.stream.streamer.missing(),
        faults: runtime.scene.faults.len(),
        resident_bytes: runtime
            .pools
            .iter()
            .map(|&pool| runtime.stream.streamer.held_bytes(pool))
            .sum(),
    };
    let must_wait = arrival.is_some() && settings.teleport == TeleportPolicy::Pause;
    if must_wait && !time.is_paused() {
        time.pause();
        runtime.has_paused_time = true;
    } else if !must_wait && std::mem::take(&mut runtime.has_paused_time) {
        time.unpause();
    }
}
