//! A world's vegetation as a content stream.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_objects::WorldObjects;
use bevy_wold_render::Renderer;
use bevy_wold_render::vegetation::{DrawnVegetation, InstanceStore, SpeciesGpu, SpeciesUploader};
use bevy_wold_terrain::{StreamedTerrain, Views};
use bevy_wold_world::{
    ContentStream, LoadOutcome, Quality, ResourceRow, StreamContext, StreamProgress,
};
use wold_format::{VegetationIndex, sections};
use wold_runtime::vegetation::{Standing, VegetationKey, VegetationStream};
use wold_save::Save;
use wold_stream::{Limits, Pool};
use wold_terrain::Area;
use wold_vegetation::VegetationLayer;
use wold_vegetation::VegetationViewer;

use crate::eyes::eye_of;
use crate::loading::{self, Arrival, VegetationLoaded};
use crate::unthinned::Unthinned;
use crate::{VegetationSettings, VegetationStatus};

/// The vegetation that is loaded of one world. It is on the world's entity.
///
/// Games ask [`Vegetation`](crate::Vegetation). This is for plugins that build on it, as physics does.
#[derive(Component)]
#[require(DrawnVegetation)]
pub struct StreamedVegetation {
    /// It has no layers until the index has loaded.
    pub(crate) stream: VegetationStream,
    /// The species on the GPU, by layer and coarseness.
    pub(crate) species: BTreeMap<(usize, u32), Arc<SpeciesGpu>>,
    /// The instances on the GPU, if there is one.
    pub(crate) instances: Option<InstanceStore>,
    /// The entity and the eye of each 3D camera, the viewers first.
    pub(crate) eyes: Vec<(Entity, VegetationViewer)>,
    uploader: Option<SpeciesUploader>,
    /// The limits of the pool, from which the stream has worked out how much fits.
    limits: Limits,
    /// The generation of the ground that it stands on.
    terrain_generation: u64,
    follower: SaveFollower,
    /// What bodies collide with. It is there only while there are bodies, and `stream` is thinned.
    unthinned: Option<Unthinned>,
    revision: u64,
    /// Whether a new bake has other layers, which cannot be hot reloaded.
    has_new_layers: bool,
}

/// Names one of vegetation's loads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VegetationFileKey {
    /// The index that the world starts with.
    Index,
    /// The index of a later bake.
    RebakedIndex,
    /// A directory, a species, a sector's maps or a cell.
    Resource(VegetationKey),
    /// A directory, a sector's maps or a cell that bodies collide with, while the budget thins the others.
    Unthinned(VegetationKey),
}

/// What vegetation's stream needs from the ECS.
#[derive(SystemParam)]
pub struct VegetationParam<'w, 's> {
    worlds: Query<'w, 's, (&'static StreamedTerrain, Option<&'static WorldObjects>)>,
    statuses: Query<'w, 's, &'static mut VegetationStatus>,
    renderer: Option<Renderer<'w>>,
    views: Res<'w, Views>,
    settings: Res<'w, VegetationSettings>,
    quality: Res<'w, Quality>,
}

/// A revision that no stream has had, so that one which has restarted is not taken for its predecessor.
fn next_revision() -> u64 {
    static REVISIONS: AtomicU64 = AtomicU64::new(0);
    REVISIONS.fetch_add(1, Ordering::Relaxed)
}

/// Keeps one stream in step with the save and the ground.
#[derive(Default)]
pub(crate) struct SaveFollower {
    /// Whether the stream has been told of all that is in the save.
    has_whole_save: bool,
    /// The revision of the ground's tiles in the frame before.
    terrain_revision: u64,
}

impl SaveFollower {
    /// Fells and plants as the save says, and hides or moves instances as the stamps say.
    fn apply(
        &mut self,
        stream: &mut VegetationStream,
        ground: &StreamedTerrain,
        objects: Option<&WorldObjects>,
    ) {
        let no_save = Save::default();
        let save = objects.map_or(&no_save, WorldObjects::save);
        if std::mem::replace(&mut self.has_whole_save, true) {
            stream.mark_dirty(save, Some(objects.map_or(&[], WorldObjects::recently_changed)));
        } else {
            stream.mark_dirty(save, None);
        }
        let ground = ground.stream();
        let terrain_revision = ground.streamer().revision();
        let has_new_ground = self.terrain_revision != terrain_revision;
        self.terrain_revision = terrain_revision;
        let stamps = &ground.stamps;
        stream.apply_changes(
            save,
            (&ground.terrain(), has_new_ground),
            stamps,
            stamps.dirty_regions(),
        );
    }
}

impl StreamedVegetation {
    /// The trees, bushes and rocks whose feet are in `area`, in world metres.
    pub fn standing(&self, area: Area, terrain: &StreamedTerrain) -> Vec<Standing> {
        self.stream.standing(area, &terrain.stream().terrain())
    }

    /// The same as [`Self::standing`], but near physics bodies it also has those that the budget has left out.
    pub fn standing_near_bodies(&self, area: Area, terrain: &StreamedTerrain) -> Vec<Standing> {
        let mut found = self.standing(area, terrain);
        if let Some(unthinned) = &self.unthinned {
            found.extend(unthinned.stream.standing(area, &terrain.stream().terrain()));
            found.sort_by_key(|instance| instance.id);
            found.dedup_by_key(|instance| instance.id);
        }
        found
    }

    /// The world's layers, and then one for each different plant of the game's.
    pub fn layers(&self) -> &[Arc<VegetationLayer>] {
        &self.stream.layers
    }

    /// Whether the world has any vegetation layer, or the game has planted anything.
    pub fn has_layers(&self) -> bool {
        !self.stream.layers.is_empty()
    }

    /// A number that rises whenever a tree, bush or rock has come, gone or moved.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    fn start_stream(&mut self, index: VegetationIndex, context: &StreamContext<Self>) {
        let draws = self.uploader.is_some();
        self.stream = VegetationStream::new(context.manifest(), index, self.limits, draws);
    }

    /// Keeps the vegetation around bodies loaded in full, for as long as the budget thins the rest.
    fn update_unthinned(
        &mut self,
        context: &mut StreamContext<Self>,
        ground: &StreamedTerrain,
        objects: Option<&WorldObjects>,
        views: &Views,
    ) {
        if views.bodies.is_empty() || !self.stream.is_thinned() && self.unthinned.is_none() {
            return self.drop_unthinned(context);
        }
        let unthinned = self.unthinned.get_or_insert_with(|| Unthinned::new(&self.stream, context));
        unthinned.follower.apply(&mut unthinned.stream, ground, objects);
        if unthinned.update(context, ground, views) {
            self.revision = next_revision();
        }
    }

    fn drop_unthinned(&mut self, context: &mut StreamContext<Self>) {
        if self.unthinned.take().is_some() {
            context.drop_loads(|key| matches!(key, VegetationFileKey::Unthinned(_)));
            self.revision = next_revision();
        }
    }

    /// Starts to load what the viewers can see.
    fn request(
        &mut self,
        context: &mut StreamContext<Self>,
        ground: &StreamedTerrain,
        views: &Views,
        detail: f32,
    ) {
        let terrain = ground.stream().terrain();
        let mut eyes = Vec::new();
        self.eyes.clear();
        if self.has_layers() {
            let eye = |view| eye_of(view, &terrain, detail);
            eyes.extend(views.current_and_predicted().iter().map(eye));
            let cameras = views.cameras().chain(views.other_cameras());
            self.eyes.extend(cameras.map(|(camera, view)| (camera, eye(view))));
        }
        self.stream.streamer.keep_unused = context.keep_unused();
        for (key, load) in self.stream.request(context.now(), &eyes, &terrain) {
            let layers = &self.stream.layers;
            let job = loading::resource(context.files(), self.uploader.as_ref(), layers, key, load);
            context.start_load(VegetationFileKey::Resource(key), job);
        }
    }

    /// Passes what has changed in the stream on to the log, the GPU and [`Self::revision`].
    fn publish_changes(&mut self, context: &mut StreamContext<Self>, ground: &StreamedTerrain) {
        for error in self.stream.take_errors() {
            if context.count_error(&error) {
                warn!("a plant is left out: {error}");
            }
        }
        for key in self.stream.unloaded_species.drain(..) {
            if let VegetationKey::Species(layer, coarseness) = key {
                self.species.remove(&(layer, coarseness));
            }
        }
        let changed_cells = std::mem::take(&mut self.stream.changed_cells);
        let has_ground_moved =
            ground.stream().stamps.dirty_regions().iter().any(|region| region.reshapes);
        let is_solid = |&(layer, _): &(usize, [i32; 2])| !self.stream.layers[layer].is_detail;
        if has_ground_moved || changed_cells.iter().any(is_solid) {
            self.revision = next_revision();
        }
        if let Some(instances) = &mut self.instances {
            for (layer, at) in changed_cells {
                instances.sync_cell(&self.stream, layer, at);
            }
        }
    }

    fn status(&self, context: &StreamContext<Self>) -> VegetationStatus {
        let is_reloading =
            self.has_new_layers || context.is_loading(VegetationFileKey::RebakedIndex);
        let for_bodies = self.unthinned.as_ref().map_or(0, |unthinned| unthinned.stream.missing());
        let loading = self.stream.missing() + for_bodies + usize::from(is_reloading);
        let drawn = self.instances.as_ref().map(InstanceStore::last_draw_count).unwrap_or_default();
        VegetationStatus {
            is_settled: loading == 0,
            loading,
            errors: context.errors(),
            resident_bytes: self.stream.streamer.held_bytes(Pool::VEGETATION),
            resident_instances: self.stream.instance_count(),
            density: self.stream.density_share,
            reach: self.stream.distance_share,
            instances: drawn.instances,
            draws: drawn.draws,
            triangles: drawn.triangles,
        }
    }
}

impl ContentStream for StreamedVegetation {
    const NAME: &'static str = "vegetation";

    type Key = VegetationFileKey;
    type Loaded = VegetationLoaded;
    type Param = VegetationParam<'static, 'static>;

    fn open(context: &mut StreamContext<Self>, param: &mut VegetationParam) -> Option<Self> {
        let (ground, _) = param.worlds.get(context.entity()).ok()?;
        if let Some(root) = context.take_section(sections::VEGETATION) {
            context.start_load(VegetationFileKey::Index, loading::index(context.files(), root));
        }
        let limits = context.limits(Pool::VEGETATION);
        let uploader = param.renderer.as_ref().map(SpeciesUploader::new);
        Some(Self {
            stream: VegetationStream::new(
                context.manifest(),
                default(),
                limits,
                uploader.is_some(),
            ),
            species: BTreeMap::new(),
            instances: param.renderer.as_ref().map(InstanceStore::new),
            eyes: Vec::new(),
            uploader,
            limits,
            terrain_generation: ground.generation(),
            follower: SaveFollower::default(),
            unthinned: None,
            revision: next_revision(),
            has_new_layers: false,
        })
    }

    fn must_restart(&self, context: &StreamContext<Self>, param: &VegetationParam) -> bool {
        let generation = param.worlds.get(context.entity()).map(|(ground, _)| ground.generation());
        self.has_new_layers
            || generation != Ok(self.terrain_generation)
            || self.limits != context.limits(Pool::VEGETATION)
    }

    fn close(&mut self, world: Entity, param: &mut VegetationParam) {
        if let Ok(mut status) = param.statuses.get_mut(world) {
            *status = VegetationStatus::default();
        }
    }

    fn finish_load(
        &mut self,
        key: VegetationFileKey,
        outcome: LoadOutcome<VegetationLoaded>,
        context: &mut StreamContext<Self>,
        _param: &mut VegetationParam,
    ) {
        match (key, outcome) {
            (VegetationFileKey::Unthinned(key), outcome) => {
                if let Some(unthinned) = &mut self.unthinned {
                    unthinned.finish_load(key, outcome, context);
                }
            }
            (VegetationFileKey::Resource(key), LoadOutcome::Cancelled) => {
                self.stream.streamer.cancelled(key);
            }
            (VegetationFileKey::Resource(key), LoadOutcome::Failed(error)) => {
                if self.stream.streamer.failed(key, context.now()) {
                    context.report_failed_load(&error);
                }
            }
            (_, LoadOutcome::Failed(error)) => context.report_failed_load(&error),
            (_, LoadOutcome::Cancelled) => {}
            (key, LoadOutcome::Loaded(VegetationLoaded(arrival))) => match (key, arrival) {
                (_, Arrival::Index(index)) => self.start_stream(index, context),
                (_, Arrival::RebakedIndex(index, directories)) => {
                    self.drop_unthinned(context);
                    match self.stream.reload(index, directories) {
                        Some(stale) => context.drop_loads(
                            |load| matches!(load, VegetationFileKey::Resource(key) if stale.contains(&key)),
                        ),
                        None => self.has_new_layers = true,
                    }
                }
                (VegetationFileKey::Resource(key), Arrival::Resource(loaded, species)) => {
                    if let VegetationKey::Species(layer, coarseness) = key
                        && let Some(species) = species
                    {
                        self.species.insert((layer, coarseness), species);
                    }
                    self.stream.loaded(key, loaded);
                }
                (_, Arrival::Resource(..)) => unreachable!("an index's job gives an index"),
            },
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut VegetationParam,
    ) -> StreamProgress {
        let waiting = StreamProgress { missing: 1, ..default() };
        let Ok((ground, objects)) = param.worlds.get(context.entity()) else { return waiting };
        if context.is_loading(VegetationFileKey::Index) {
            return waiting;
        }
        if context.has_new_section(sections::VEGETATION)
            && !context.is_loading(VegetationFileKey::RebakedIndex)
        {
            let root = context.take_section(sections::VEGETATION);
            let job = loading::rebaked_index(context.files(), &self.stream, root);
            context.start_load(VegetationFileKey::RebakedIndex, job);
        }
        self.follower.apply(&mut self.stream, ground, objects);
        self.request(context, ground, &param.views, param.settings.detail_at(*param.quality));
        self.update_unthinned(context, ground, objects, &param.views);
        self.publish_changes(context, ground);

        let status = self.status(context);
        if let Ok(mut published) = param.statuses.get_mut(context.entity()) {
            *published = status;
        }
        let for_bodies = self.unthinned.as_ref().map(|unthinned| {
            (Pool::COLLIDERS, unthinned.stream.streamer.held_bytes(Pool::VEGETATION))
        });
        StreamProgress {
            missing: status.loading,
            is_blending: false,
            held_bytes: [(Pool::VEGETATION, status.resident_bytes)]
                .into_iter()
                .chain(for_bodies)
                .collect(),
        }
    }

    fn resource_rows(
        &self,
        _world: Entity,
        now: Duration,
        _: &VegetationParam,
    ) -> Vec<ResourceRow> {
        let rows = self.stream.streamer.usage().map(|usage| {
            let (kind, name) = self.stream.describe(usage.key);
            ResourceRow::of_usage(&usage, now, kind, name)
        });
        rows.collect()
    }
}
