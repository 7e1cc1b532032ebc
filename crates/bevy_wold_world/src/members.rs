//! Ties root entities to the world that they belong to.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use crate::OpenWorld;

/// Makes an entity that has no parent belong to a world, given by its entity.
///
/// It is then despawned with that world, and takes the world's `Visibility` and `RenderLayers`.
/// Streamed objects have it. On an entity of your own it also confines a `Stamp` or a
/// `RestOnGround` to that world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = WorldMembers)]
pub struct InWorld(pub Entity);

/// On a world's entity: all entities that are [`InWorld`] it.
#[derive(Component, Debug)]
#[relationship_target(relationship = InWorld, linked_spawn)]
pub struct WorldMembers(EntityHashSet);

/// An empty root entity, which tells a sweep of the scene from the destruction of an object.
///
/// Despawning an object's entity destroys that object for good. But a game may also leave a level by
/// despawning every root entity, and that must not end up in the save. No game aims at this entity,
/// so if it goes, the others went in such a sweep.
#[derive(Component)]
#[component(on_remove = count_sweep)]
#[require(Transform, Visibility)]
pub(crate) struct SweepDetector {
    world: Entity,
}

fn count_sweep(mut ecs: DeferredWorld, context: HookContext) {
    let Some(world) = ecs.get::<SweepDetector>(context.entity).map(|detector| detector.world)
    else {
        return;
    };
    if let Some(mut open) = ecs.get_mut::<OpenWorld>(world) {
        open.sweeps += 1;
        open.has_sweep_detector = false;
    }
}

/// Gives a [`SweepDetector`] to each open world that lacks one.
pub(crate) fn spawn_sweep_detectors(
    mut commands: Commands,
    mut worlds: Query<(Entity, &mut OpenWorld)>,
    detectors: Query<&SweepDetector>,
) {
    for (world, mut open) in &mut worlds {
        if open.has_sweep_detector {
            continue;
        }
        open.has_sweep_detector = true;
        // An entity that is given another handle keeps the detector that it had.
        if !detectors.iter().any(|detector| detector.world == world) {
            commands.spawn((SweepDetector { world }, InWorld(world)));
        }
    }
}
