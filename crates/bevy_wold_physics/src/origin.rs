//! Moves Avian's world with the floating origin.

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::GroundCollider;
use bevy_wold_world::{IgnoreOrigin, OriginShifted, WorldOrigin};

type Shifted = (
    &'static mut Position,
    &'static mut Transform,
    Option<&'static mut Collider>,
    Option<&'static GroundCollider>,
);

/// Avian would find the new transforms by itself, but only in its next step, and a query before
/// that would miss the ground.
pub(crate) fn shift(
    mut all: Query<Shifted, Without<IgnoreOrigin>>,
    origin: Res<WorldOrigin>,
    mut shifts: MessageReader<OriginShifted>,
) {
    let offset: Vec3 = shifts.read().map(|shift| shift.offset).sum();
    for (mut position, mut transform, collider, ground) in &mut all {
        // A changed `Position` would wake sleepers, and overrule a game's leap of this frame.
        let position = position.bypass_change_detection();
        position.0 += offset;
        if let Some(ground) = ground {
            position.0 = origin.to_local(ground.centre);
            transform.translation = position.0;
        }
        if let Some(mut collider) = collider {
            collider.set_changed();
        }
    }
}
