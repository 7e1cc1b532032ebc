//! Passes the save on to the ground, whose stamps count whether their objects are spawned or not.

use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_terrain::stamps::{SavedStamp, Stamp};
use bevy_wold_world::InWorld;

use crate::{ObjectId, WorldObject, WorldObjects};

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

/// A system that has the ground follow the changes made so far, which it otherwise does once a frame.
///
/// Run it between two changes if the second depends on what `Ground` says of the first.
pub fn update_stamps(mut worlds: Query<(&mut WorldObjects, Option<&mut StreamedTerrain>)>) {
    for (mut objects, terrain) in &mut worlds {
        let changed: Vec<ObjectId> = objects.stream.take_changed().into_iter().collect();
        if let Some(mut terrain) = terrain {
            terrain.apply_save(objects.save(), &changed);
        }
        objects.already_stamped.extend(changed);
    }
}

/// Lists the objects that have changed since the last frame. It runs after [`update_stamps`].
pub(crate) fn publish_changes(mut worlds: Query<&mut WorldObjects>) {
    for mut objects in &mut worlds {
        let changed = std::mem::take(&mut objects.already_stamped);
        objects.recently_changed = changed.into_iter().collect();
    }
}
