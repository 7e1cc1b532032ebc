//! Hands each world the stamps that have changed: those of entities, and those of the save.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec2;
use bevy::prelude::*;
use wold_core::Placement;
use wold_terrain::Area;

use super::{GroundChanged, Stamp};
use crate::WorldOrigin;
#[cfg(feature = "objects")]
use crate::objects::{WorldObject, runtime::Runtime};
use crate::terrain::Streaming;

/// Where each entity's stamp was put, and the origin at the time.
#[derive(Default)]
pub(crate) struct Known {
    placements: EntityHashMap<Placement>,
    origin: WorldOrigin,
}

type Stamped = (Entity, Ref<'static, Stamp>, Ref<'static, GlobalTransform>);

/// Reading the ticks as slices is several times quicker than a `Changed` filter.
fn touched(all: &Query<Stamped>) -> Vec<Entity> {
    let mut touched = Vec::new();
    for (entities, stamps, transforms) in all.contiguous_iter().into_iter().flatten() {
        let (now, last_run) = (stamps.this_run_tick().get(), stamps.last_run_tick().get());
        let is_new = |tick: &Tick| now.wrapping_sub(tick.get()) < now.wrapping_sub(last_run);
        let ticks = stamps.changed_ticks_slice().iter().zip(transforms.changed_ticks_slice());
        touched.extend(
            entities
                .iter()
                .zip(ticks)
                .filter(|(_, (stamp, transform))| is_new(stamp) | is_new(transform))
                .map(|(&entity, _)| entity),
        );
    }
    touched
}

pub(crate) fn track_entities(
    all: Query<Stamped>,
    mut removed: RemovedComponents<Stamp>,
    mut worlds: Query<&mut Streaming>,
    origin: Res<WorldOrigin>,
    mut known: Local<Known>,
    #[cfg(feature = "objects")] (objects, runtime): (Query<&WorldObject>, Option<Res<Runtime>>),
) {
    let old_origin = std::mem::replace(&mut known.origin, *origin);
    let has_new_world = worlds.iter().any(|world| world.stamps.lacks_entities);
    let mut set = |entity: Entity, stamp: Option<(Placement, &Stamp)>| {
        for mut world in &mut worlds {
            world
                .stream
                .stamps
                .set(entity.to_bits(), stamp.map(|(placement, stamp)| (placement, &stamp.0)));
        }
    };
    for entity in removed.read().filter(|&entity| !all.contains(entity)) {
        known.placements.remove(&entity);
        set(entity, None);
    }
    let update = |(entity, stamp, transform): (Entity, Ref<Stamp>, Ref<GlobalTransform>)| {
        // The save has the stamp of an object that the game has placed or moved.
        #[cfg(feature = "objects")]
        if objects
            .get(entity)
            .ok()
            .zip(runtime.as_ref())
            .is_some_and(|(object, runtime)| runtime.stream.saved_placement(object.id()).is_some())
        {
            return known.placements.remove(&entity).into_iter().for_each(|_| set(entity, None));
        }
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        let mut placement = Placement { position: origin.to_world(translation), rotation, scale };
        let old = known.placements.get(&entity).copied();
        // A shift of the origin rounds translations, and must not be taken for a move.
        if let Some(old) = old.filter(|_| old_origin != *origin) {
            let rounding = 4.0
                * f32::EPSILON
                * translation.length().max(old_origin.to_local(old.position).length());
            if old.position.distance(placement.position) <= rounding.into() {
                placement.position = old.position;
            }
        }
        if has_new_world || stamp.is_changed() || old != Some(placement) {
            known.placements.insert(entity, placement);
            set(entity, Some((placement, &stamp)));
        }
    };
    if has_new_world || old_origin != *origin {
        all.iter().for_each(update);
    } else {
        all.iter_many(touched(&all)).for_each(update);
    }
    worlds.iter_mut().for_each(|mut world| world.stamps.lacks_entities = false);
}

#[cfg(feature = "objects")]
pub(crate) fn track_save(mut worlds: Query<&mut Streaming>, runtime: Option<ResMut<Runtime>>) {
    let Some(mut runtime) = runtime else { return };
    let changed = runtime.stream.take_changed();
    for world in &mut worlds {
        let Streaming { loader, stream, stamps, .. } = world.into_inner();
        if runtime.world.as_ref().is_none_or(|open| open.files.manifest != loader.files.manifest) {
            continue;
        }
        if std::mem::take(&mut stamps.lacks_save) {
            stream.stamps.follow(runtime.stream.save(), None);
        }
        stamps.to_follow.extend(&changed);
        #[cfg(feature = "vegetation")]
        {
            stamps.saved = changed.iter().copied().collect();
        }
        stream.stamps.follow(runtime.stream.save(), Some(&std::mem::take(&mut stamps.to_follow)));
    }
}

pub(crate) fn announce(
    worlds: Query<&Streaming>,
    origin: Res<WorldOrigin>,
    mut changes: MessageWriter<GroundChanged>,
) {
    for dirt in
        worlds.iter().flat_map(|world| world.stream.stamps.dirt()).filter(|dirt| dirt.is_edit)
    {
        // The triangles around a stamp's outermost points tilt too.
        let Area { low, high } =
            dirt.area.grown(worlds.iter().map(Streaming::lattice_cell).fold(0.0, f64::max));
        let local = |corner: DVec2| (corner - origin.0).as_vec2();
        changes.write(GroundChanged {
            area: Rect::from_corners(local(low), local(high)),
            is_reshaped: dirt.reshapes,
        });
    }
}
