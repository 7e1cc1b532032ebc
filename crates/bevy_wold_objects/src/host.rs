//! Does in Bevy what the engine-free [`ObjectStream`] decides: loads, creates, spawns and despawns.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_wold_render::Renderer;
use bevy_wold_terrain::stamps::{BakedRest, Resting};
use bevy_wold_world::{InWorld, StreamContext, WorldAnchor, WorldOrigin};
use wold_core::{Error, Properties};
use wold_format::{Blueprint, Catalogue};
use wold_runtime::objects::{Appearance, ObjectHost, ObjectKey, ObjectStream, SpawnRequest};
use wold_stream::Backend;

use crate::loading::{self, TextureSupport};
use crate::lod::LodViewers;
use crate::models::Spawned;
use crate::properties::{AssetNames, SetComponents, is_same_component};
use crate::store::{Collections, Created};
use crate::streaming::{ObjectLoad, StreamedObjects};
use crate::tracking::stop_resting;
use crate::world_objects::ObjectEntities;
use crate::{
    BakedCollider, Change, ObjectId, ObjectSettings, ObjectSpawned, Placeholder, Placement,
    StandIn, WorldObject, ZoneLoaded, ZoneUnloading,
};

/// Preparing a resource costs the renderer about as much as this many new entities do.
const ENTITIES_PER_RESOURCE: i64 = 8;

/// The parts of Bevy that objects are spawned and created through.
#[derive(SystemParam)]
pub(crate) struct Engine<'w, 's> {
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) renderer: Option<Renderer<'w>>,
    collections: Option<Collections<'w>>,
    formats: Option<Res<'w, CompressedImageFormatSupport>>,
    spawned: MessageWriter<'w, ObjectSpawned>,
    loaded: MessageWriter<'w, ZoneLoaded>,
    unloading: MessageWriter<'w, ZoneUnloading>,
}

/// What is left of the work that one frame may do, so that a zone arrives without a hitch.
pub(crate) struct FrameBudget {
    /// When the frame's first resource was created.
    started: Option<Instant>,
    create_time: Duration,
    upload_bytes: u64,
    /// Entities that may still be spawned or despawned. The last object may take it below zero.
    entities: i64,
}

impl FrameBudget {
    /// The budget that the settings give, times `speed_up`.
    pub(crate) fn new(settings: &ObjectSettings, speed_up: u32) -> Self {
        Self {
            started: None,
            create_time: settings.create_time * speed_up,
            upload_bytes: settings.upload_bytes.saturating_mul(speed_up.into()),
            entities: i64::from(settings.entities_per_frame.max(1)) * i64::from(speed_up),
        }
    }

    /// Takes the cost of creating a resource, if there is room. There always is for the frame's first.
    fn spend_on_resource(&mut self, bytes: u64) -> bool {
        if let Some(started) = self.started
            && (bytes > self.upload_bytes || started.elapsed() > self.create_time)
        {
            return false;
        }
        self.started.get_or_insert_with(Instant::now);
        self.upload_bytes = self.upload_bytes.saturating_sub(bytes);
        // Resources never take the last entity, so spawning cannot starve.
        self.entities = (self.entities - ENTITIES_PER_RESOURCE).max(self.entities.min(1));
        true
    }
}

/// The [`ObjectHost`] that one world's stream works through for one frame.
pub(crate) struct BevyHost<'a, 'c, 'w, 's> {
    pub(crate) engine: &'a mut Engine<'w, 's>,
    pub(crate) context: &'a mut StreamContext<'c, StreamedObjects>,
    pub(crate) assets: &'a mut StreamedObjects,
    pub(crate) entities: &'a mut ObjectEntities,
    pub(crate) catalogue: Arc<Catalogue>,
    /// The objects to leave out of stand-ins, since the game has moved or destroyed them.
    pub(crate) gone: Arc<BTreeSet<ObjectId>>,
    pub(crate) viewers: &'a LodViewers,
    pub(crate) origin: WorldOrigin,
    pub(crate) budget: FrameBudget,
}

impl BevyHost<'_, '_, '_, '_> {
    /// Makes an object's entity show a change that is in the save already, if the object is spawned.
    pub(crate) fn show_change(&mut self, change: &Change, stream: &ObjectStream) {
        let Some(root) = self.entities.by_id.get(&change.id()).map(|spawned| spawned.root) else {
            return;
        };
        if let Change::Component { id, name, value } = change {
            // The change may hold only some fields. The others are as they were baked.
            let mut baked = stream.baked_properties(*id).cloned().unwrap_or_default();
            baked.retain(|baked_name, _| is_same_component(baked_name, name));
            let saved = BTreeMap::from([(name.clone(), value.clone())]);
            self.set_components(root, *id, &baked, Some(&saved));
        } else if let Some(placement) = stream.saved_placement(change.id()) {
            let mut entity = self.engine.commands.entity(root);
            entity.try_insert(WorldAnchor::with_transform(placement, self.origin));
            stop_resting(entity);
        }
    }

    /// Gives an entity its `baked` components, with the `saved` ones laid over them.
    fn set_components(
        &mut self,
        entity: Entity,
        id: ObjectId,
        baked: &Properties,
        saved: Option<&BTreeMap<String, Option<String>>>,
    ) {
        self.entities.set_by_stream.insert(entity);
        if baked.is_empty() && saved.is_none_or(BTreeMap::is_empty) {
            return;
        }
        let command = SetComponents {
            world: self.context.entity(),
            entity,
            id,
            baked: baked.clone(),
            saved: saved.cloned().unwrap_or_default(),
            names: AssetNames {
                files: self.context.files().clone(),
                catalogue: Arc::clone(&self.catalogue),
                loads: self.engine.collections.is_some(),
            },
        };
        self.engine.commands.queue(|ecs: &mut World| command.apply(ecs));
    }

    /// Attaches the models of a blueprint, or a placeholder, to an object's entities.
    fn attach_models(
        &mut self,
        spawned: &mut Spawned,
        blueprint: &Blueprint,
        appearance: Appearance,
    ) {
        let commands = &mut self.engine.commands;
        let store = &mut self.assets.store;
        if appearance == Appearance::Placeholder
            && let Some(collections) = &mut self.engine.collections
        {
            let side = blueprint.radius.max(1.0);
            let transform = Transform::from_xyz(0.0, side / 2.0, 0.0).with_scale(Vec3::splat(side));
            let placeholder = (Placeholder, store.placeholder(collections), transform);
            spawned.spawn_child(commands, spawned.root, placeholder);
        }
        let root = (blueprint.mesh, spawned.root, false);
        let parts = blueprint.parts.iter().zip(spawned.parts.clone());
        let parts = parts.map(|(part, entity)| (part.mesh, entity, part.placement.is_mirrored()));
        for (mesh, entity, is_part_mirrored) in [root].into_iter().chain(parts) {
            let created = mesh.and_then(|mesh| store.created.get(&appearance.key(mesh)?));
            if let Some(Created::Model(model)) = created
                && commands.get_entity(entity).is_ok()
            {
                spawned.attach_model(
                    commands,
                    entity,
                    model,
                    spawned.is_mirrored != is_part_mirrored,
                );
            }
        }
        self.budget.entities -= spawned.entity_count;
    }
}

impl Backend<ObjectKey> for BevyHost<'_, '_, '_, '_> {
    fn start(&mut self, key: ObjectKey) {
        let files = self.context.files();
        let job = if let ObjectKey::Game(number) = key {
            let preload = self.assets.preloads.get(&number);
            preload.map(|preload| loading::preloaded_asset(files.server(), preload.path.clone()))
        } else {
            let support = TextureSupport {
                formats: self
                    .engine
                    .formats
                    .as_ref()
                    .map_or(CompressedImageFormats::NONE, |all| all.0),
                anisotropy: self.engine.renderer.as_ref().map_or(1, Renderer::anisotropy),
            };
            loading::resource(
                files,
                &self.catalogue,
                key,
                &self.gone,
                support,
                self.assets.keeps_meshes,
            )
        };
        if let Some(job) = job {
            self.context.start_load(ObjectLoad::Resource(key), job);
        }
    }

    fn cancel(&mut self, key: ObjectKey) {
        self.context.cancel_loads(|load| load == ObjectLoad::Resource(key));
    }

    fn create(&mut self, key: ObjectKey, bytes: u64) -> bool {
        if !self.budget.spend_on_resource(bytes) {
            return false;
        }
        let Engine { commands, collections, .. } = self.engine;
        self.assets.store.create(key, self.context.entity(), commands, collections.as_mut());
        true
    }

    fn unload(&mut self, key: ObjectKey) {
        self.assets.store.unload(key, &mut self.engine.commands);
    }
}

impl ObjectHost for BevyHost<'_, '_, '_, '_> {
    fn has_time(&mut self) -> bool {
        self.budget.entities > 0
    }

    fn spawn(&mut self, object: SpawnRequest) {
        let SpawnRequest { id, blueprint, placement, lift, properties, saved, appearance } = object;
        let world = self.context.entity();
        let (anchor, transform) = WorldAnchor::with_transform(placement, self.origin);
        let baked_rest = lift.map(|lift| BakedRest { lift, height: transform.translation.y });
        let root_bundle = (
            WorldObject(id),
            InWorld(world),
            anchor,
            transform,
            Visibility::default(),
            Resting::of_object(id, baked_rest),
            BakedCollider(blueprint.collider),
        );
        let root = self.engine.commands.spawn(root_bundle).id();

        let mut parts = Vec::with_capacity(blueprint.parts.len());
        for part in &blueprint.parts {
            let part_bundle = (
                ChildOf(root),
                WorldOrigin::default().to_transform(part.placement),
                Visibility::default(),
                BakedCollider(part.collider),
            );
            let entity = self.engine.commands.spawn(part_bundle).id();
            self.set_components(entity, id, &part.properties, None);
            parts.push(entity);
        }

        let size = self.viewers.apparent_size(transform.translation).times(placement.max_scale());
        let mut spawned = Spawned::new(root, parts, size, placement.is_mirrored());
        self.attach_models(&mut spawned, blueprint, appearance);
        self.set_components(root, id, properties, saved);
        self.entities.by_id.insert(id, spawned);
        self.entities.ids.insert(root, id);
        self.engine.spawned.write(ObjectSpawned { world, id, entity: root });
    }

    fn attach_meshes(&mut self, id: ObjectId, blueprint: &Blueprint, appearance: Appearance) {
        if let Some(mut spawned) = self.entities.by_id.remove(&id) {
            spawned.detach_models(&mut self.engine.commands);
            self.attach_models(&mut spawned, blueprint, appearance);
            self.entities.by_id.insert(id, spawned);
        }
    }

    fn despawn(&mut self, id: ObjectId) {
        if let Some(spawned) = self.entities.by_id.remove(&id) {
            self.entities.ids.remove(&spawned.root);
            self.engine.commands.entity(spawned.root).try_despawn();
            self.budget.entities -= spawned.entity_count;
        }
    }

    fn show_stand_in(&mut self, key: ObjectKey, is_shown: bool) {
        let StreamedObjects { store, stand_ins, .. } = self.assets;
        if !is_shown {
            if let Some(entity) = stand_ins.remove(&key) {
                self.engine.commands.entity(entity).try_despawn();
            }
            return;
        }
        let Some(collections) = &mut self.engine.collections else { return };
        let material = store.stand_in_material(collections);
        let Some(Created::StandIn { mesh, bounds, origin }) = store.created.get(&key) else {
            return;
        };
        let entity = self.engine.commands.spawn((
            StandIn,
            InWorld(self.context.entity()),
            Mesh3d(mesh.clone()),
            MeshMaterial3d(material),
            *bounds,
            WorldAnchor::with_transform(Placement::at(*origin), self.origin),
        ));
        stand_ins.insert(key, entity.id());
    }

    fn zone_loaded(&mut self, name: &str) {
        self.engine
            .loaded
            .write(ZoneLoaded { world: self.context.entity(), name: name.to_owned() });
    }

    fn zone_unloading(&mut self, name: &str) {
        let world = self.context.entity();
        self.engine.unloading.write(ZoneUnloading { world, name: name.to_owned() });
    }

    fn report_error(&mut self, error: Error) {
        if self.context.count_error(&error) {
            error!("{error}");
        }
    }
}
