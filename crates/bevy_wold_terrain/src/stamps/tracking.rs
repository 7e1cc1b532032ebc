//! Hands each world the stamps of entities as they change, and tells the game what that did to the ground.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_world::{InWorld, WorldOrigin};
use wold_core::Placement;

use super::{GroundChanged, Stamp};
use crate::StreamedTerrain;

/// Marks an entity whose [`Stamp`] reaches the ground through the save, so that it does not count twice.
///
/// Objects that the game has placed or moved have it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct SavedStamp;

/// Where each entity's stamp was last put, and the origin at the time.
#[derive(Default)]
pub(crate) struct AppliedStamps {
    placements: EntityHashMap<Placement>,
    origin: WorldOrigin,
}

type Stamped = (Entity, Ref<'static, Stamp>, Ref<'static, GlobalTransform>);

/// The entities whose stamp or transform has changed since the calling system last ran.
///
/// Reading the ticks as slices is several times quicker than a `Changed` filter.
fn changed_entities(stamped: &Query<Stamped>) -> Vec<Entity> {
    let mut changed = Vec::new();
    for (entities, stamps, transforms) in stamped.contiguous_iter().into_iter().flatten() {
        let now = stamps.this_run_tick().get();
        let ticks_since_last_run = now.wrapping_sub(stamps.last_run_tick().get());
        let is_new = |tick: &Tick| now.wrapping_sub(tick.get()) < ticks_since_last_run;
        let ticks = stamps.changed_ticks_slice().iter().zip(transforms.changed_ticks_slice());
        for (&entity, (stamp_tick, transform_tick)) in entities.iter().zip(ticks) {
            if is_new(stamp_tick) | is_new(transform_tick) {
                changed.push(entity);
            }
        }
    }
    changed
}

/// The worlds that entities' stamps go to.
#[derive(SystemParam)]
pub(crate) struct StampTargets<'w, 's> {
    worlds: Query<'w, 's, (Entity, &'static mut StreamedTerrain)>,
    parents: Query<'w, 's, &'static ChildOf>,
    memberships: Query<'w, 's, &'static InWorld>,
}

impl StampTargets<'_, '_> {
    /// Puts an entity's stamp on the world that its root is in, or on all worlds if it is in none.
    fn set(&mut self, entity: Entity, placement: Placement, stamp: &Stamp) {
        let own_world = self.memberships.get(self.parents.root_ancestor(entity)).ok();
        for (world, mut terrain) in &mut self.worlds {
            let applies = own_world.is_none_or(|own| own.0 == world);
            terrain
                .stream
                .stamps
                .set_stamp(entity.to_bits(), applies.then_some((placement, &stamp.0)));
        }
    }

    fn remove(&mut self, entity: Entity) {
        for (_, mut terrain) in &mut self.worlds {
            terrain.stream.stamps.set_stamp(entity.to_bits(), None);
        }
    }
}

/// Applies each entity's [`Stamp`] that is new, changed or moved, and takes away those that are gone.
pub(crate) fn track_entities(
    stamped: Query<Stamped>,
    saved: Query<(), With<SavedStamp>>,
    mut removed: RemovedComponents<Stamp>,
    mut targets: StampTargets,
    origin: Res<WorldOrigin>,
    mut applied: Local<AppliedStamps>,
) {
    for entity in removed.read().filter(|&entity| !stamped.contains(entity)) {
        applied.placements.remove(&entity);
        targets.remove(entity);
    }

    let old_origin = std::mem::replace(&mut applied.origin, *origin);
    let has_shifted = old_origin != *origin;
    let mut has_new_ground = false;
    for (_, mut terrain) in &mut targets.worlds {
        has_new_ground |= std::mem::take(&mut terrain.lacks_entity_stamps);
    }
    let due = if has_new_ground || has_shifted {
        stamped.iter().map(|(entity, ..)| entity).collect()
    } else {
        changed_entities(&stamped)
    };

    for (entity, stamp, transform) in stamped.iter_many(due) {
        if saved.contains(entity) {
            if applied.placements.remove(&entity).is_some() {
                targets.remove(entity);
            }
            continue;
        }
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        let mut placement = Placement { position: origin.to_world(translation), rotation, scale };
        let old = applied.placements.get(&entity).copied();
        // A shift of the origin rounds translations, and must not be taken for a move.
        if has_shifted && let Some(old) = old {
            let magnitude = translation.length().max(old_origin.to_local(old.position).length());
            let rounding = 4.0 * f32::EPSILON * magnitude;
            if old.position.distance(placement.position) <= rounding.into() {
                placement.position = old.position;
            }
        }
        if has_new_ground || stamp.is_changed() || old != Some(placement) {
            applied.placements.insert(entity, placement);
            targets.set(entity, placement, &stamp);
        }
    }
}

/// Sends a [`GroundChanged`] for each region that a stamp or a new bake has changed in this frame.
pub(crate) fn announce_changes(
    worlds: Query<(Entity, &StreamedTerrain)>,
    origin: Res<WorldOrigin>,
    mut changes: MessageWriter<GroundChanged>,
) {
    let to_local = |corner: DVec2| (corner - origin.0).as_vec2();
    for (world, terrain) in &worlds {
        for region in terrain.stream.stamps.dirty_regions().iter().filter(|region| region.is_edit) {
            // The triangles around a stamp's outermost points tilt too.
            let area = region.area.grown(terrain.lattice_cell());
            changes.write(GroundChanged {
                world,
                area: Rect::from_corners(to_local(area.low), to_local(area.high)),
                is_reshaped: region.reshapes,
            });
        }
    }
}
