//! Makes [`Objects`] a system parameter.
//!
//! Deriving would put a `Query` in it, which cannot be narrowed to one world for [`Objects::of`],
//! and whose state would add a second lifetime. So it is built from the items of that query.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::query::FilteredAccessSet;
use bevy::ecs::system::{SystemMeta, SystemParam, SystemParamValidationError};
use bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell;
use bevy::prelude::*;
use bevy_wold_world::{WoldWorld, WorldOrder, WorldOrigin};

use crate::lifecycle::UnclaimedObjects;
use crate::messages::ChangeWriter;
use crate::{Objects, WorldObjects};

type WorldSlot = (Entity, &'static WorldOrder, &'static mut WorldObjects);

/// All that [`Objects`] borrows from the ECS.
#[derive(SystemParam)]
struct Parts<'w, 's> {
    worlds: Query<'w, 's, WorldSlot, With<WoldWorld>>,
    unclaimed: ResMut<'w, UnclaimedObjects>,
    origin: Res<'w, WorldOrigin>,
    registry: Res<'w, AppTypeRegistry>,
    changes: ChangeWriter<'w>,
}

/// The state that a system keeps for its [`Objects`].
pub struct ObjectsState(<Parts<'static, 'static> as SystemParam>::State);

#[expect(unsafe_code, reason = "`SystemParam` is an unsafe trait")]
// SAFETY: all access is declared by `Parts`, and all data comes from it.
unsafe impl SystemParam for Objects<'_> {
    type State = ObjectsState;
    type Item<'w, 's> = Objects<'w>;

    fn init_state(world: &mut World) -> ObjectsState {
        ObjectsState(Parts::init_state(world))
    }

    fn init_access(
        state: &ObjectsState,
        system_meta: &mut SystemMeta,
        access: &mut FilteredAccessSet,
        world: &mut World,
    ) {
        Parts::init_access(&state.0, system_meta, access, world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut ObjectsState,
        system_meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        change_tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller grants the access that `init_access` declared, which is that of `Parts`.
        let parts = unsafe { Parts::get_param(&mut state.0, system_meta, world, change_tick) }?;
        let mut worlds: Vec<_> = parts.worlds.into_iter().collect();
        worlds.sort_by_key(|(_, order, _)| **order);
        Ok(Objects {
            worlds: worlds
                .into_iter()
                .map(|(world, _, objects)| (world, objects.into_inner()))
                .collect(),
            unclaimed: &mut parts.unclaimed.into_inner().0,
            origin: *parts.origin,
            registry: parts.registry.into_inner(),
            changes: parts.changes.into_queues(),
        })
    }
}
