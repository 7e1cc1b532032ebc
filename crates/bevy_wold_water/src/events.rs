//! Tells when entities go into water and come out of it.

use bevy::prelude::*;
use wold_water::WaterSample;

use crate::Water;

/// An entity has left the water once it is this many metres above it, so that bobbing sends nothing.
const LEAVING_HEIGHT: f32 = 0.15;

/// Gives an entity [`InWater`] while it is in water, and has [`WaterEntered`] and [`WaterLeft`] sent for it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
#[require(Transform)]
pub struct DetectsWater {
    /// The metres from the entity straight down to the point that counts, such as a character's feet.
    pub below: f32,
}

/// On an entity that [`DetectsWater`]: the water that it is in, as of the last frame.
#[derive(Component, Clone, Copy, Debug, PartialEq, Deref)]
pub struct InWater(pub WaterSample);

/// An entity that [`DetectsWater`] has gone into water, or water has come to it.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WaterEntered {
    /// The entity.
    pub entity: Entity,
    /// The water there.
    pub water: WaterSample,
}

/// An entity's stay in water has ended: it has come out, or it or the water is no more.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaterLeft {
    /// The entity.
    pub entity: Entity,
}

pub(crate) fn detect(
    mut commands: Commands,
    mut detectors: Query<(Entity, &DetectsWater, &GlobalTransform, Option<&mut InWater>)>,
    former_detectors: Query<Entity, (With<InWater>, Without<DetectsWater>)>,
    water: Water,
    mut entries: MessageWriter<WaterEntered>,
) {
    for (entity, detector, transform, in_water) in &mut detectors {
        let point = transform.translation() - Vec3::Y * detector.below;
        let least_depth = if in_water.is_some() { -LEAVING_HEIGHT } else { 0.0 };
        let is_deep_enough =
            |water: &WaterSample| water.depth_of(point.y).is_some_and(|depth| depth >= least_depth);
        match (water.sample(point.xz()).filter(is_deep_enough), in_water) {
            (Some(water), Some(mut in_water)) => in_water.0 = water,
            (Some(water), None) => {
                commands.entity(entity).try_insert(InWater(water));
                entries.write(WaterEntered { entity, water });
            }
            (None, Some(_)) => _ = commands.entity(entity).try_remove::<InWater>(),
            (None, None) => {}
        }
    }
    for entity in former_detectors {
        commands.entity(entity).try_remove::<InWater>();
    }
}

/// Sends [`WaterLeft`] however a stay ends, even by a despawn.
pub(crate) fn leave_on_removal(removed: On<Remove, InWater>, mut exits: MessageWriter<WaterLeft>) {
    exits.write(WaterLeft { entity: removed.entity });
}
