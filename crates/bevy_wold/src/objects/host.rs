//! Does in Bevy what the stream decides.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy::light::NotShadowCaster;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use wold_core::{Error, Properties};
use wold_format::{Blueprint, Catalogue};
use wold_runtime::objects::{Host, Key, Look, ObjectStream, Spawn};
use wold_stream::Backend;

use super::dressing::Spawned;
use super::lod::Eyes;
use super::properties::{AssetNames, SetComponents, is_same_component};
use super::runtime::Scenery;
use super::store::{Collections, Created};
use super::tracking::{Anchor, stop_resting};
use super::{
    Change, ObjectId, ObjectSpawned, Placeholder, Placement, Preload, StandIn, WorldObject,
    ZoneLoaded, ZoneUnloading, loading,
};
use crate::WorldOrigin;
use crate::files::Files;
#[cfg(feature = "physics")]
use crate::physics::BakedCollider;
#[cfg(feature = "terrain")]
use crate::stamps::resting::Resting;

/// Preparing a resource costs the renderer about as much as this many new entities do.
const ENTITIES_PER_RESOURCE: i64 = 8;

#[derive(SystemParam)]
pub(super) struct Engine<'w, 's> {
    commands: Commands<'w, 's>,
    collections: Option<Collections<'w>>,
    formats: Option<Res<'w, CompressedImageFormatSupport>>,
    adapter: Option<Res<'w, RenderAdapterInfo>>,
    spawned: MessageWriter<'w, ObjectSpawned>,
    loaded: MessageWriter<'w, ZoneLoaded>,
    unloading: MessageWriter<'w, ZoneUnloading>,
}

/// One frame's work, and what is left of its budgets.
pub(super) struct Frame<'a, 'w, 's> {
    pub(super) engine: &'a mut Engine<'w, 's>,
    pub(super) scene: &'a mut Scenery,
    pub(super) files: Files,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) gone: Arc<BTreeSet<ObjectId>>,
    pub(super) preloads: &'a BTreeMap<u64, Preload>,
    pub(super) eyes: &'a Eyes,
    pub(super) origin: WorldOrigin,
    /// When the first resource was created.
    pub(super) started: Option<Instant>,
    pub(super) create_time: Duration,
    pub(super) upload_bytes: u64,
    pub(super) entities: i64,
}

impl Frame<'_, '_, '_> {
    /// Makes a spawned object show a change. `saved` is where the save has it.
    pub(super) fn show(&mut self, change: &Change, stream: &ObjectStream) {
        let Some(root) = self.scene.objects.get(&change.id()).map(|spawned| spawned.root) else {
            return;
        };
        if let Change::Component { id, name, value } = change {
            // The change may hold only some fields. The others are as they were baked.
            let mut baked = stream.baked_properties(*id).cloned().unwrap_or_default();
            baked.retain(|baked_name, _| is_same_component(baked_name, name));
            self.set_components(root, *id, &baked, Some(&[(name.clone(), value.clone())].into()));
        } else if let Some(placement) = stream.saved_placement(change.id()) {
            self.engine
                .commands
                .entity(root)
                .try_insert(Anchor::with_transform(placement, self.origin));
            stop_resting(self.engine.commands.entity(root));
        }
    }

    fn set_components(
        &mut self,
        entity: Entity,
        id: ObjectId,
        baked: &Properties,
        saved: Option<&BTreeMap<String, Option<String>>>,
    ) {
        self.scene.touched.0.insert(entity);
        if !baked.is_empty() || saved.is_some_and(|saved| !saved.is_empty()) {
            let names = AssetNames {
                files: self.files.clone(),
                catalogue: Arc::clone(&self.catalogue),
                loads: self.engine.collections.is_some(),
            };
            let command = SetComponents {
                entity,
                id,
                baked: baked.clone(),
                saved: saved.cloned().unwrap_or_default(),
                names,
            };
            self.engine.commands.queue(|world: &mut World| command.apply(world));
        }
    }

    fn put_on(&mut self, spawned: &mut Spawned, blueprint: &Blueprint, look: Look) {
        let (commands, store) = (&mut self.engine.commands, &mut self.scene.store);
        if let (Look::Placeholder, Some(collections)) = (look, &mut self.engine.collections) {
            let side = blueprint.radius.max(1.0);
            let transform = Transform::from_xyz(0.0, side / 2.0, 0.0).with_scale(Vec3::splat(side));
            spawned.child(
                commands,
                spawned.root,
                (Placeholder, store.placeholder(collections), transform),
            );
        }
        let parts = blueprint.parts.iter().map(|part| part.mesh).zip(spawned.parts.clone());
        for (mesh, wearer) in [(blueprint.mesh, spawned.root)].into_iter().chain(parts) {
            if let Some(Created::Model(model)) =
                mesh.and_then(|mesh| store.created.get(&look.key(mesh)?))
                && commands.get_entity(wearer).is_ok()
            {
                spawned.dress(commands, wearer, model);
            }
        }
        self.entities -= spawned.count;
    }
}

impl Backend<Key> for Frame<'_, '_, '_> {
    fn start(&mut self, key: Key) {
        let formats =
            self.engine.formats.as_ref().map_or(CompressedImageFormats::NONE, |support| support.0);
        let anisotropy = self.engine.adapter.as_deref().map_or(1, crate::filtering::anisotropy);
        let job = match key {
            Key::Game(number) => self
                .preloads
                .get(&number)
                .map(|preload| loading::asset(&self.files.assets, preload.path.clone(), false)),
            _ => {
                loading::start(&self.files, &self.catalogue, key, &self.gone, (formats, anisotropy))
            }
        };
        self.scene.jobs.extend(job.map(|job| (key, job)));
    }

    fn cancel(&mut self, key: Key) {
        self.scene.jobs.get(&key).inspect(|job| job.cancel());
    }

    fn create(&mut self, key: Key, bytes: u64) -> bool {
        if self.started.is_some_and(|started| {
            bytes > self.upload_bytes || started.elapsed() > self.create_time
        }) {
            return false;
        }
        self.started.get_or_insert_with(Instant::now);
        self.upload_bytes = self.upload_bytes.saturating_sub(bytes);
        self.entities = (self.entities - ENTITIES_PER_RESOURCE).max(self.entities.min(1));
        self.scene.store.create(key, &mut self.engine.commands, self.engine.collections.as_mut());
        true
    }

    fn unload(&mut self, key: Key) {
        self.scene.store.unload(key, &mut self.engine.commands);
    }
}

impl Host for Frame<'_, '_, '_> {
    fn has_time(&mut self) -> bool {
        self.entities > 0
    }

    fn spawn(&mut self, object: Spawn) {
        let Spawn { id, blueprint, placement, properties, saved, look, .. } = object;
        let (anchor, transform) = Anchor::with_transform(placement, self.origin);
        let bundle = (WorldObject(id), anchor, transform, Visibility::default());
        #[cfg(feature = "terrain")]
        let bundle =
            (bundle, Resting::new(object.lift.map(|lift| (lift, transform.translation.y))));
        #[cfg(feature = "physics")]
        let bundle = (bundle, BakedCollider(blueprint.collider));
        let root = self.engine.commands.spawn(bundle).id();
        let parts = blueprint.parts.iter().map(|part| {
            let transform = WorldOrigin::default().transform(part.placement);
            let bundle = (ChildOf(root), transform, Visibility::default());
            #[cfg(feature = "physics")]
            let bundle = (bundle, BakedCollider(part.collider));
            let entity = self.engine.commands.spawn(bundle).id();
            self.set_components(entity, id, &part.properties, None);
            entity
        });
        let parts: Vec<Entity> = parts.collect();
        let pixels_per_metre =
            self.eyes.pixels_per_metre(transform.translation) * transform.scale.max_element();
        let mut spawned = Spawned {
            root,
            count: 1 + parts.len() as i64,
            parts,
            outfit: Vec::new(),
            pixels_per_metre,
        };
        self.put_on(&mut spawned, blueprint, look);
        self.set_components(root, id, properties, saved);
        self.scene.objects.insert(id, spawned);
        self.scene.ids.insert(root, id);
        self.engine.spawned.write(ObjectSpawned { id, entity: root });
    }

    fn dress(&mut self, id: ObjectId, blueprint: &Blueprint, look: Look) {
        if let Some(mut spawned) = self.scene.objects.remove(&id) {
            spawned.undress(&mut self.engine.commands);
            self.put_on(&mut spawned, blueprint, look);
            self.scene.objects.insert(id, spawned);
        }
    }

    fn despawn(&mut self, id: ObjectId) {
        if let Some(spawned) = self.scene.objects.remove(&id) {
            self.scene.ids.remove(&spawned.root);
            self.engine.commands.entity(spawned.root).try_despawn();
            self.entities -= spawned.count;
        }
    }

    fn show_stand_in(&mut self, key: Key, is_shown: bool) {
        let Scenery { store, stand_ins, .. } = self.scene;
        if !is_shown {
            stand_ins
                .remove(&key)
                .into_iter()
                .for_each(|entity| self.engine.commands.entity(entity).try_despawn());
        } else if let (Some(Created::StandIn(mesh, bounds, origin)), Some(collections)) =
            (store.created.get(&key), &mut self.engine.collections)
        {
            let mesh = (
                StandIn,
                Mesh3d(mesh.clone()),
                *bounds,
                Anchor::with_transform(Placement::at(*origin), self.origin),
            );
            let mut entity = self
                .engine
                .commands
                .spawn((mesh, MeshMaterial3d(store.stand_in_material(collections))));
            // That far off, a shadow map's texels are larger than a house.
            entity.insert_if(NotShadowCaster, || matches!(key, Key::StandIn(_, 1, _)));
            stand_ins.insert(key, entity.id());
        }
    }

    fn zone_loaded(&mut self, name: &str) {
        self.engine.loaded.write(ZoneLoaded { name: name.to_owned() });
    }

    fn zone_unloading(&mut self, name: &str) {
        self.engine.unloading.write(ZoneUnloading { name: name.to_owned() });
    }

    fn fault(&mut self, fault: Error) {
        error!("{fault}");
        self.scene.faults.insert(fault.to_string());
    }
}
