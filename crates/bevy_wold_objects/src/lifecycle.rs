//! What happens to a game's changes as worlds come and go.
//!
//! Changes go with their world. Two kinds are meant for a world that is not there yet, and wait for it:
//! those made while there is none, and a save loaded in the very frame in which its world is replaced.

use bevy::prelude::*;
use bevy_wold_world::{OpenWorld, WoldWorld, WorldOrder};

use crate::WorldObjects;

/// The changes and orders that wait for the next world to be spawned.
#[derive(Resource, Default)]
pub(crate) struct UnclaimedObjects(pub(crate) WorldObjects);

/// Gives a world that has just been spawned what was waiting for it.
pub(crate) fn adopt_unclaimed_changes(_spawned: On<Add, WorldObjects>, mut commands: Commands) {
    commands.queue(hand_over_unclaimed);
}

/// Forgets the changes to a world that is despawned, removed or given another handle.
pub(crate) fn forget_closed_world(
    closed: On<Remove, OpenWorld>,
    mut worlds: Query<&mut WorldObjects>,
    mut unclaimed: ResMut<UnclaimedObjects>,
    mut commands: Commands,
) {
    let Ok(mut objects) = worlds.get_mut(closed.entity) else { return };
    let old = std::mem::take(&mut *objects);
    // Commands are deferred, so a system that swaps worlds and then loads a save still saw the old one.
    if old.has_fresh_save {
        unclaimed.0 = WorldObjects::from_save(old.save());
        commands.queue(hand_over_unclaimed);
    }
}

type NotYetOpen = (With<WoldWorld>, Without<OpenWorld>);

/// Moves the waiting changes and orders to the oldest world that has not opened yet, if there is one.
fn hand_over_unclaimed(ecs: &mut World) {
    let mut candidates = ecs.query_filtered::<(Entity, &WorldOrder), NotYetOpen>();
    let Some((world, _)) = candidates.iter(ecs).min_by_key(|(_, order)| **order) else { return };
    let unclaimed = std::mem::take(&mut ecs.resource_mut::<UnclaimedObjects>().0);
    let Some(mut objects) = ecs.get_mut::<WorldObjects>(world) else { return };
    for change in unclaimed.save().changes() {
        objects.apply_change(change);
    }
    objects.orders.extend(unclaimed.orders);
}

/// Ends the frame in which a save counts as just loaded.
pub(crate) fn end_frame(mut worlds: Query<&mut WorldObjects>) {
    for mut objects in &mut worlds {
        objects.has_fresh_save = false;
    }
}
