//! A world's objects as a content stream.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_render::Renderer;
use bevy_wold_world::{
    ContentStream, LoadOutcome, ResourceRow, StreamContext, StreamProgress, WorldMembers,
    WorldOrigin,
};
use wold_format::{Catalogue, Manifest, sections};
use wold_runtime::objects::{ObjectKey, ObjectStream};
use wold_stream::{LoadState, Pool, QuickMap};

use crate::host::{BevyHost, Engine, FrameBudget};
use crate::loading::{self, Loaded};
use crate::lod::LodViewers;
use crate::status::TeleportPause;
use crate::store::Store;
use crate::world_objects::ObjectSource;
use crate::{ObjectSettings, ObjectStatus, Preload, WorldObject, WorldObjects};

/// How many times as much work is done in a frame while a loading screen hides the frame rate.
const PAUSED_SPEED_UP: u32 = 8;

/// The assets that are loaded for a world's objects. The objects themselves are in [`WorldObjects`].
#[derive(Component)]
pub(crate) struct StreamedObjects {
    pub(crate) store: Store,
    /// Whether meshes stay in main memory too.
    pub(crate) keeps_meshes: bool,
    /// The entity of each stand-in that shows.
    pub(crate) stand_ins: QuickMap<ObjectKey, Entity>,
    /// What the game wants preloaded, by the number in its [`ObjectKey::Game`].
    pub(crate) preloads: BTreeMap<u64, Preload>,
    /// The pools that objects and preloaded assets count in.
    pub(crate) pools: BTreeSet<Pool>,
    /// Whether a new bake has another grid of automatic zones, which cannot be hot reloaded.
    has_new_zone_grid: bool,
    /// The manifest whose switches and landmarks have been taken.
    followed_manifest: Option<Arc<Manifest>>,
}

/// Names one of the loads for a world's objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ObjectLoad {
    /// The catalogue that the world starts with.
    Catalogue,
    /// The catalogue of a later bake.
    RebakedCatalogue,
    /// The list of what has a name or a tag.
    Landmarks,
    /// A zone's file, a stand-in or a resource.
    Resource(ObjectKey),
}

/// What the objects' stream needs from the ECS.
#[derive(SystemParam)]
pub(crate) struct ObjectParam<'w, 's> {
    worlds: Query<'w, 's, &'static mut WorldObjects>,
    members: Query<'w, 's, &'static WorldMembers>,
    objects: Query<'w, 's, (), With<WorldObject>>,
    engine: Engine<'w, 's>,
    picking: Option<Res<'w, crate::settings::KeepMeshesForPicking>>,
    settings: Res<'w, ObjectSettings>,
    viewers: Res<'w, LodViewers>,
    origin: Res<'w, WorldOrigin>,
    pause: Res<'w, TeleportPause>,
}

impl StreamedObjects {
    /// Hands the stream a zone, stand-in or resource whose load has ended.
    fn finish_resource(
        &mut self,
        key: ObjectKey,
        outcome: LoadOutcome<Loaded>,
        stream: &mut ObjectStream,
        context: &mut StreamContext<Self>,
    ) {
        match (key, outcome) {
            (_, LoadOutcome::Cancelled) => stream.streamer.cancelled(key),
            (_, LoadOutcome::Failed(mut error)) => {
                let (kind, name) = stream.describe(key);
                error.cause = format!("{} ({kind} {name})", error.cause);
                if stream.streamer.failed(key, context.now()) {
                    context.report_failed_load(&error);
                }
            }
            (ObjectKey::Zone(zone), LoadOutcome::Loaded(Loaded::Zone(file))) => {
                stream.zone_loaded(zone, file);
            }
            (_, LoadOutcome::Loaded(mut loaded)) => {
                if let Loaded::StandIn { objects, .. } = &mut loaded {
                    stream.stand_in_loaded(key, std::mem::take(objects));
                } else {
                    stream.streamer.loaded(key);
                }
                self.store.loaded.insert(key, loaded);
            }
        }
    }

    /// Starts to load the catalogue of a new bake, unless an earlier one is still taking over.
    fn hot_reload(stream: &ObjectStream, context: &mut StreamContext<Self>) {
        let is_busy = stream.is_reloading() || context.is_loading(ObjectLoad::RebakedCatalogue);
        if context.has_new_section(sections::OBJECTS) && !is_busy {
            let root = context.take_section(sections::OBJECTS);
            let job = loading::rebaked_catalogue(context.files(), root);
            context.start_load(ObjectLoad::RebakedCatalogue, job);
        }
    }

    /// Takes what depends on switches from a new manifest, and starts to load its landmarks if they have changed.
    fn follow_manifest(&mut self, objects: &mut WorldObjects, context: &mut StreamContext<Self>) {
        let manifest = context.manifest();
        let old = self.followed_manifest.as_ref();
        if old.is_some_and(|old| Arc::ptr_eq(old, manifest)) {
            return;
        }
        if **objects.save().switched_content() != *manifest.switched {
            objects.stream.set_switched_content(manifest.switched.clone().into());
        }
        // Loads may end in any order, so a newer list waits for the one under way.
        if context.is_loading(ObjectLoad::Landmarks) {
            return;
        }
        let root = manifest.section(sections::LANDMARKS);
        if old.is_none_or(|old| old.section(sections::LANDMARKS) != root) {
            context.start_load(ObjectLoad::Landmarks, loading::landmarks(context.files(), root));
        }
        self.followed_manifest = Some(Arc::clone(manifest));
    }

    /// Stores the world's [`ObjectStatus`], and reports the same to the driver.
    fn report(&self, objects: &mut WorldObjects, context: &StreamContext<Self>) -> StreamProgress {
        let progress = objects.stream.progress();
        let is_reloading = self.has_new_zone_grid
            || context.has_new_section(sections::OBJECTS)
            || context.is_loading(ObjectLoad::RebakedCatalogue)
            || context.is_loading(ObjectLoad::Landmarks);
        let held_bytes: Vec<(Pool, u64)> =
            self.pools.iter().map(|&pool| (pool, objects.held_bytes(pool))).collect();
        let status = ObjectStatus {
            arrival: if objects.has_catalogue { progress.arrival } else { Some(0.0) },
            is_settled: objects.has_catalogue && progress.is_settled && !is_reloading,
            spawned: progress.spawned,
            loading: objects.stream.streamer.missing(),
            errors: context.errors() + objects.warnings.len(),
            resident_bytes: held_bytes.iter().map(|(_, bytes)| bytes).sum(),
        };
        objects.status = status;
        let missing = status.loading + usize::from(!status.is_settled);
        StreamProgress { missing, is_blending: false, held_bytes }
    }
}

impl ContentStream for StreamedObjects {
    const NAME: &'static str = "objects";
    const SPAWNS_ENTITIES: bool = true;

    type Key = ObjectLoad;
    type Loaded = Loaded;
    type Param = ObjectParam<'static, 'static>;

    fn open(context: &mut StreamContext<Self>, param: &mut ObjectParam) -> Option<Self> {
        let mut objects = param.worlds.get_mut(context.entity()).ok()?;
        let draws = param.engine.renderer.is_some();
        let keeps_meshes = param.settings.keep_meshes || param.picking.is_some();
        let sweeps = context.world().sweeps();
        objects.source = Some(ObjectSource { files: context.files().clone(), draws, sweeps });
        let root = context.take_section(sections::OBJECTS);
        context.start_load(
            ObjectLoad::Catalogue,
            loading::catalogue(context.files(), root, draws, keeps_meshes),
        );
        Some(Self {
            store: Store::default(),
            keeps_meshes,
            stand_ins: QuickMap::default(),
            preloads: BTreeMap::new(),
            pools: BTreeSet::from([Pool::MESHES, Pool::TEXTURES, Pool::GAME]),
            has_new_zone_grid: false,
            followed_manifest: None,
        })
    }

    fn must_restart(&self, context: &StreamContext<Self>, param: &ObjectParam) -> bool {
        let objects = param.worlds.get(context.entity());
        let has_new_objects = objects.is_ok_and(|objects| objects.source.is_none());
        let has_new_device = param.engine.renderer.as_ref().is_some_and(Renderer::is_new);
        self.has_new_zone_grid || has_new_objects || has_new_device
    }

    fn close(&mut self, world: Entity, param: &mut ObjectParam) {
        let members = param.members.get(world).into_iter().flat_map(WorldMembers::iter);
        let objects = members.filter(|&member| param.objects.contains(member));
        for entity in objects.chain(self.stand_ins.values().copied()).chain(self.store.entities()) {
            param.engine.commands.entity(entity).try_despawn();
        }
        if let Ok(mut objects) = param.worlds.get_mut(world) {
            objects.stop_stream();
        }
    }

    fn finish_load(
        &mut self,
        key: ObjectLoad,
        outcome: LoadOutcome<Loaded>,
        context: &mut StreamContext<Self>,
        param: &mut ObjectParam,
    ) {
        let Ok(mut objects) = param.worlds.get_mut(context.entity()) else { return };
        match (key, outcome) {
            (ObjectLoad::Resource(key), outcome) => {
                self.finish_resource(key, outcome, &mut objects.stream, context);
            }
            (_, LoadOutcome::Loaded(Loaded::Stream(stream))) => objects.start_stream(*stream),
            (_, LoadOutcome::Loaded(Loaded::Landmarks(landmarks))) => {
                objects.landmarks = Some(landmarks)
            }
            (_, LoadOutcome::Loaded(Loaded::Catalogue(catalogue))) => {
                if catalogue.cell == objects.stream.catalogue().cell {
                    objects.stream.reload(*catalogue);
                } else {
                    self.has_new_zone_grid = true;
                }
            }
            (ObjectLoad::Catalogue, LoadOutcome::Failed(error)) => {
                context.report_failed_load(&error);
                // The game's own objects can still spawn, without models.
                objects.start_stream(ObjectStream::new(Arc::new(Catalogue::default()), false));
            }
            (ObjectLoad::Landmarks, LoadOutcome::Failed(error)) => {
                context.report_failed_load(&error);
                // A game that waits for them must not wait for ever.
                objects.landmarks.get_or_insert_default();
            }
            (_, LoadOutcome::Failed(error)) => context.report_failed_load(&error),
            _ => unreachable!("these jobs give what they are for, and are never cancelled"),
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut ObjectParam,
    ) -> StreamProgress {
        let Ok(objects) = param.worlds.get_mut(context.entity()) else { return default() };
        let objects = objects.into_inner();
        objects.entities.set_by_stream.clear();
        let unshown_changes = std::mem::take(&mut objects.unshown_changes);
        self.follow_manifest(objects, context);
        if !objects.has_catalogue {
            return self.report(objects, context);
        }

        Self::hot_reload(&objects.stream, context);
        let stream = &mut objects.stream;
        for &pool in &self.pools {
            stream.streamer.set_limits(pool, context.limits(pool));
        }
        stream.streamer.keep_unused = context.keep_unused();
        stream.policy = param.settings.teleport;

        let now = context.now();
        let speed_up = if param.pause.0 { PAUSED_SPEED_UP } else { 1 };
        let mut host = BevyHost {
            engine: &mut param.engine,
            context,
            assets: self,
            entities: &mut objects.entities,
            catalogue: Arc::clone(stream.catalogue()),
            gone: stream.gone(),
            viewers: &param.viewers,
            origin: *param.origin,
            budget: FrameBudget::new(&param.settings, speed_up),
        };
        for change in &unshown_changes {
            host.show_change(change, stream);
        }
        stream.update(now, &param.viewers.positions(*param.origin), &mut host);
        self.report(objects, context)
    }

    fn resource_rows(&self, world: Entity, now: Duration, param: &ObjectParam) -> Vec<ResourceRow> {
        let Ok(WorldObjects { stream, .. }) = param.worlds.get(world) else { return Vec::new() };
        let users = users_by_resource(stream);
        let mut rows = Vec::new();
        for usage in stream.streamer.usage() {
            let (kind, name) = stream.describe(usage.key);
            let mut row = ResourceRow::of_usage(&usage, now, kind, name);
            row.needed_by = users.get(&usage.key).map(|users| users.join(", ")).unwrap_or_default();
            if let ObjectKey::Game(number) = usage.key
                && let Some(preload) = self.preloads.get(&number)
            {
                row.name = preload.path.to_string();
                row.needed_by = "the game".into();
            }
            rows.push(row);
        }
        rows
    }
}

/// The names of the zones that want each resource, and of the loaded resources that need it.
fn users_by_resource(stream: &ObjectStream) -> BTreeMap<ObjectKey, Vec<String>> {
    let mut users: BTreeMap<ObjectKey, Vec<String>> = BTreeMap::new();
    for zone in stream.zones() {
        for key in zone.wants {
            users.entry(key).or_default().push(zone.name.clone());
        }
    }
    for usage in stream.streamer.usage().filter(|usage| usage.state != LoadState::Waiting) {
        let (_, name) = stream.describe(usage.key);
        for &need in &usage.cost.needs {
            users.entry(need).or_default().push(name.clone());
        }
    }
    users
}
