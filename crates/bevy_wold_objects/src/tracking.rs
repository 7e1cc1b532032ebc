//! Notices what the game does to objects' entities, and records it as changes.

use std::time::Duration;

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use bevy_wold_terrain::stamps::{Resting, SavedStamp};
use bevy_wold_world::{InWorld, OpenWorld, WorldAnchor, WorldOrigin};

use crate::messages::ChangeWriter;
use crate::properties::{self, AssetNames};
use crate::{Change, ObjectSettings, ObjectSystems, WorldObject, WorldObjects};

/// Makes a component last on objects.
pub trait SaveComponentExt {
    /// Makes adding, changing or removing a `T` on an object's own entity a [`Change`], so that it
    /// survives unloading and is saved. `T` needs `#[reflect(Component)]`.
    fn save_component<T: Component + Reflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;
}

impl SaveComponentExt for App {
    fn save_component<T: Component + Reflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let track = track_component::<T>.after(track_despawns).in_set(ObjectSystems::Track);
        self.register_type::<T>().add_systems(SpawnScene, track)
    }
}

/// Records a `Destroy` for each object whose entity, or whose [`WorldObject`], the game has removed.
pub(crate) fn track_despawns(
    mut commands: Commands,
    mut removed: RemovedComponents<WorldObject>,
    mut worlds: Query<(Entity, &OpenWorld, &mut WorldObjects)>,
    changes: ChangeWriter,
) {
    let mut changes = changes.into_queues();
    for entity in removed.read() {
        for (world, open, mut objects) in &mut worlds {
            let Some(id) = objects.entities.ids.remove(&entity) else { continue };
            objects.entities.by_id.remove(&id);
            let was_swept =
                objects.source.as_ref().is_none_or(|source| source.sweeps != open.sweeps());
            // An object that was already on its way out was not destroyed by this either.
            if !was_swept && objects.stream.is_spawned(id) {
                objects.stream.apply(&Change::Destroy { id });
                changes.write(Some(world), Change::Destroy { id });
            }
            // If the entity lives on, it is the game's from here on.
            if let Ok(mut entity) = commands.get_entity(entity) {
                entity.try_remove::<(WorldAnchor, InWorld, SavedStamp)>();
            }
        }
    }
}

/// Makes a baked object stay at the height that the game has moved it to.
pub(crate) fn stop_resting(mut entity: EntityCommands) {
    entity.queue_silenced(|mut entity: EntityWorldMut| {
        if let Some(mut resting) = entity.get_mut::<Resting>() {
            resting.baked = None;
        }
    });
}

/// On an object: changing its `Transform` is no change to the world. It is neither saved nor sent.
///
/// Use it for what only sways or bobs, or whose motion the game replicates itself. The object comes and
/// goes with the place that it last had. [`Objects::move_to`](crate::Objects::move_to) still moves it for good.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
pub struct UntrackedMotion;

/// An object that has sent a move lately.
#[derive(Clone, Copy)]
pub(crate) struct RecentMove {
    sent_at: Duration,
    /// Whether it has moved again since.
    is_outdated: bool,
}

type MovedRoot = (Changed<Transform>, Without<ChildOf>, Without<UntrackedMotion>);

/// Records a move for each object whose `Transform` the game has changed.
pub(crate) fn track_moves(
    mut commands: Commands,
    mut moved: Query<(Entity, &WorldObject, &InWorld, &Transform, &mut WorldAnchor), MovedRoot>,
    mut worlds: Query<&mut WorldObjects>,
    origin: Res<WorldOrigin>,
    time: Res<Time<Real>>,
    changes: ChangeWriter,
) {
    let mut changes = changes.into_queues();
    for (entity, &WorldObject(id), &InWorld(world), transform, mut anchor) in &mut moved {
        let placement = origin.to_placement(*transform);
        if anchor.matches(transform) || !placement.is_finite() {
            continue;
        }
        let Ok(mut objects) = worlds.get_mut(world) else { continue };
        if !objects.stream.is_spawned(id) {
            continue;
        }
        *anchor = WorldAnchor::from_transform(*transform, *origin);
        stop_resting(commands.entity(entity));
        if let Some(change) = objects.stream.change_to_move(id, placement) {
            objects.stream.apply(&change);
            match objects.recent_moves.get_mut(&id) {
                Some(recent) if matches!(change, Change::Move { .. }) => recent.is_outdated = true,
                _ => {
                    objects
                        .recent_moves
                        .insert(id, RecentMove { sent_at: time.elapsed(), is_outdated: false });
                    changes.write(Some(world), change);
                }
            }
        }
    }
}

/// Sends the latest place of each object whose moves have been held back for long enough.
pub(crate) fn send_held_moves(
    mut worlds: Query<(Entity, &mut WorldObjects)>,
    settings: Res<ObjectSettings>,
    time: Res<Time<Real>>,
    changes: ChangeWriter,
) {
    let mut changes = changes.into_queues();
    for (world, objects) in &mut worlds {
        let WorldObjects { recent_moves, stream, .. } = objects.into_inner();
        recent_moves.retain(|&id, recent| {
            if time.elapsed() < recent.sent_at + settings.move_interval {
                return true;
            }
            let Some(placement) = stream.saved_placement(id).filter(|_| recent.is_outdated) else {
                return false;
            };
            changes.write(Some(world), Change::Move { id, placement });
            *recent = RecentMove { sent_at: time.elapsed(), is_outdated: false };
            true
        });
    }
}

/// The objects' entities on which a `T` has been added, changed or removed.
#[derive(SystemParam)]
struct ComponentChanges<'w, 's, T: Component> {
    changed: Query<'w, 's, (Entity, &'static InWorld, Ref<'static, T>), ChangedOnObject<T>>,
    removed: RemovedComponents<'w, 's, T>,
    without: Query<'w, 's, &'static InWorld, Without<T>>,
}

type ChangedOnObject<T> = (Changed<T>, With<WorldObject>);

/// Records a change for each `T` that the game has added to an object, changed or removed.
fn track_component<T: Component + Reflect + TypePath>(
    mut components: ComponentChanges<T>,
    mut worlds: Query<&mut WorldObjects>,
    registry: Res<AppTypeRegistry>,
    ticks: SystemChangeTick,
    changes: ChangeWriter,
) {
    let mut changes = changes.into_queues();
    let registry = registry.read();
    let mut record = |entity: Entity, world: Entity, component: Option<Ref<T>>| {
        let Ok(mut objects) = worlds.get_mut(world) else { return };
        let entities = &objects.entities;
        let is_streams_doing = component.as_ref().is_some_and(|component| {
            entities.set_by_stream.contains(&entity)
                && !component.last_changed().is_newer_than(entities.set_at, ticks.this_run())
        });
        if !is_streams_doing
            && let Some(change) =
                component_change(&objects, entity, component.as_deref(), &registry)
        {
            objects.stream.apply(&change);
            changes.write(Some(world), change);
        }
    };
    for (entity, &InWorld(world), component) in &components.changed {
        record(entity, world, Some(component));
    }
    for entity in components.removed.read() {
        if let Ok(&InWorld(world)) = components.without.get(entity) {
            record(entity, world, None);
        }
    }
}

/// The change by which an object comes to have `component`, or to lack it, unless the save says so already.
fn component_change<T: Reflect + TypePath>(
    objects: &WorldObjects,
    entity: Entity,
    component: Option<&T>,
    registry: &bevy::reflect::TypeRegistry,
) -> Option<Change> {
    let id = *objects.entities.ids.get(&entity)?;
    // An object that is on its way out has no baked properties, and what happens to it is no change.
    let baked = objects.stream.baked_properties(id)?;
    let name = properties::name_of::<T>(registry).to_owned();
    let saved = objects.stream.saved_component(id, &name);

    let mut value = None;
    if let Some(component) = component {
        let mut names = AssetNames::of(objects)?;
        let (_, json) = properties::write(component, registry, Some(&names))?;
        let changed_fields =
            properties::changed_since_bake::<T>(&json, baked, registry, &mut names);
        let is_as_baked = changed_fields.as_deref() == Some("{}");
        if is_as_baked && saved.is_none() {
            return None;
        }
        value = Some(changed_fields.unwrap_or(json));
    }
    (saved != Some(&value)).then_some(Change::Component { id, name, value })
}

/// Notes when the stream's commands have run, so that what they set is not taken for the game's doing.
pub(crate) fn mark_own_changes(mut worlds: Query<&mut WorldObjects>, ticks: SystemChangeTick) {
    for mut objects in &mut worlds {
        objects.entities.set_at = ticks.this_run();
    }
}
