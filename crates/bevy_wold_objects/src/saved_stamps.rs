//! Passes the save on to the ground, whose stamps count whether their objects are spawned or not.

use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_terrain::stamps::{SavedStamp, Stamp};
use bevy_wold_world::InWorld;

use crate::{WorldObject, WorldObjects};

type TouchedStamp = (With<Stamp>, Or<(Changed<Stamp>, Changed<GlobalTransform>)>);

/// Marks each object whose stamp the save has, which is so once the game has placed or moved it.
pub(crate) fn mark_saved_stamps(
    mut commands: Commands,
    stamped: Query<(Entity, &WorldObject, &InWorld, Has<SavedStamp>), TouchedStamp>,
    worlds: Query<&WorldObjects>,
) {
    for (entity, object, &InWorld(world), is_marked) in &stamped {
        let Ok(objects) = worlds.get(world) else { continue };
        let is_saved = objects.stream.saved_placement(object.id()).is_some();
        if is_saved && !is_marked {
            commands.entity(entity).try_insert(SavedStamp);
        } else if !is_saved && is_marked {
            commands.entity(entity).try_remove::<SavedStamp>();
        }
    }
}

/// Lists the objects that have changed since the last frame, and has the ground follow them.
pub(crate) fn publish_changes(
    mut worlds: Query<(&mut WorldObjects, Option<&mut StreamedTerrain>)>,
) {
    for (mut objects, terrain) in &mut worlds {
        objects.recently_changed = objects.stream.take_changed().into_iter().collect();
        if let Some(mut terrain) = terrain {
            terrain.apply_save(objects.save(), objects.recently_changed());
        }
    }
}
