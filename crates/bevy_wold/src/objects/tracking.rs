//! Notices what the game does to objects' entities, and records it as changes.

use bevy::ecs::system::SystemChangeTick;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;

use super::properties::{self, AssetNames};
use super::runtime::Runtime;
use super::{Change, ObjectChanged, Placement, WorldObject};
use crate::{WoldSystems, WorldOrigin};

/// After the origin is settled, and before anything despawns.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tracking;

/// Where an entity is known to be.
#[derive(Component)]
pub(crate) struct Anchor {
    pub(crate) position: DVec3,
    transform: Transform,
}

impl Anchor {
    /// Moves it up or down without that being a change.
    #[cfg(feature = "terrain")]
    pub(crate) fn set_height(&mut self, height: f32) {
        (self.position.y, self.transform.translation.y) = (height.into(), height);
    }

    pub(super) fn with_transform(placement: Placement, origin: WorldOrigin) -> (Self, Transform) {
        let transform = origin.transform(placement);
        (Self { position: placement.position, transform }, transform)
    }
}

/// Makes a component last on objects.
pub trait SaveComponentExt {
    /// From now on, adding, changing or removing a `T` on an object's own entity is a [`Change`],
    /// so it survives unloading and is saved. `T` needs `#[reflect(Component)]`.
    fn save_component<T: Component + Reflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;
}

impl SaveComponentExt for App {
    fn save_component<T: Component + Reflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        self.register_type::<T>().add_systems(
            SpawnScene,
            track_component::<T>
                .after(track_despawns)
                .in_set(Tracking)
                .in_set(WoldSystems::Objects),
        )
    }
}

impl Runtime {
    /// Applies a change of this game's own, and tells of it.
    pub(super) fn record(&mut self, change: Change, changes: &mut MessageWriter<ObjectChanged>) {
        self.stream.apply(&change);
        changes.write(ObjectChanged(change));
    }
}

/// Puts entities back in their exact places after the origin has moved, by a shift or by hand.
pub(super) fn follow_origin(
    mut anchored: Query<(&mut Anchor, &mut Transform), Without<ChildOf>>,
    origin: Res<WorldOrigin>,
    mut runtime: ResMut<Runtime>,
) {
    if runtime.origin == *origin {
        return;
    }
    let offset = (std::mem::replace(&mut runtime.origin, *origin).0 - origin.0).as_vec2();
    for (mut anchor, mut transform) in &mut anchored {
        let old = anchor.transform.translation;
        anchor.transform.translation = origin.to_local(anchor.position);
        if [old, old + Vec3::new(offset.x, 0.0, offset.y)].contains(&transform.translation) {
            transform.translation = anchor.transform.translation;
        }
    }
}

pub(super) fn track_despawns(
    mut commands: Commands,
    mut removed: RemovedComponents<WorldObject>,
    mut runtime: ResMut<Runtime>,
    mut changes: MessageWriter<ObjectChanged>,
) {
    for entity in removed.read() {
        if let Some(id) = runtime.scene.ids.remove(&entity) {
            runtime.scene.objects.remove(&id);
            // An object that is already on its way out was not destroyed by this.
            if runtime.stream.is_spawned(id) {
                runtime.record(Change::Destroy { id }, &mut changes);
            }
            if let Ok(mut entity) = commands.get_entity(entity) {
                entity.try_remove::<Anchor>();
            }
        }
    }
}

/// A baked object that the game has moved stays where it was put.
pub(super) fn stop_resting(mut _entity: EntityCommands) {
    #[cfg(feature = "terrain")]
    _entity.queue_silenced(|mut entity: EntityWorldMut| {
        entity
            .get_mut::<crate::stamps::resting::Resting>()
            .into_iter()
            .for_each(|mut resting| resting.baked = None);
    });
}

type Moved = (Changed<Transform>, Without<ChildOf>);

pub(super) fn track_moves(
    mut objects: Query<(Entity, &WorldObject, &Transform, &mut Anchor), Moved>,
    mut commands: Commands,
    mut runtime: ResMut<Runtime>,
    mut changes: MessageWriter<ObjectChanged>,
) {
    for (entity, &WorldObject(id), &transform, mut anchor) in &mut objects {
        let placement = runtime.origin.placement(transform);
        if transform != anchor.transform && placement.is_finite() && runtime.stream.is_spawned(id) {
            *anchor = Anchor { position: placement.position, transform };
            stop_resting(commands.entity(entity));
            runtime
                .stream
                .moving(id, placement)
                .into_iter()
                .for_each(|change| runtime.record(change, &mut changes));
        }
    }
}

type ChangedOnObject<T> = (Changed<T>, With<WorldObject>);

fn track_component<T: Component + Reflect + TypePath>(
    changed: Query<(Entity, Ref<T>), ChangedOnObject<T>>,
    (mut removed, bare): (RemovedComponents<T>, Query<(), Without<T>>),
    (registry, ticks): (Res<AppTypeRegistry>, SystemChangeTick),
    mut runtime: ResMut<Runtime>,
    mut changes: MessageWriter<ObjectChanged>,
) {
    let registry = registry.read();
    let mut names = AssetNames::of(&runtime);
    let (touched, when) = &runtime.scene.touched;
    let by_game = changed.iter().filter(|(entity, value)| {
        !touched.contains(entity) || value.last_changed().is_newer_than(*when, ticks.this_run())
    });
    let written = by_game.filter_map(|(entity, value)| {
        properties::write(&*value, &registry, names.as_ref())
            .map(|(name, json)| (entity, name, Some(json)))
    });
    let lost = removed
        .read()
        .filter(|&entity| bare.contains(entity))
        .map(|entity| (entity, properties::name_of::<T>(&registry).to_owned(), None));
    for (entity, name, value) in written.chain(lost).collect::<Vec<_>>() {
        let Some(&id) = runtime.scene.ids.get(&entity) else { continue };
        // An object that is on its way out has none, and what happens to it is no change.
        let Some(baked) = runtime.stream.baked_properties(id) else { continue };
        let changed_fields = value.as_ref().zip(names.as_mut()).and_then(|(json, names)| {
            properties::changed_since_bake::<T>(json, baked, &registry, names)
        });
        let saved = runtime.stream.saved_component(id, &name);
        let is_as_baked = saved.is_none() && changed_fields.as_deref() == Some("{}");
        let value = changed_fields.or(value);
        if !is_as_baked && saved != Some(&value) {
            runtime.record(Change::Component { id, name, value }, &mut changes);
        }
    }
}

/// Runs once the stream's commands have, so that what they set is not taken for the game's doing.
pub(super) fn mark_own_changes(mut runtime: ResMut<Runtime>, ticks: SystemChangeTick) {
    runtime.scene.touched.1 = ticks.this_run();
}
