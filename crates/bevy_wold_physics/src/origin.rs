//! Moves Avian's world with the floating origin.

use avian3d::prelude::*;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy_transform_interpolation::{LastEasingTick, TranslationEasingState};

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

type ShiftedRoot = (Without<ChildOf>, Without<IgnoreOrigin>);

/// Shifts the two places that each interpolated or extrapolated transform is eased between.
///
/// Easing starts afresh for a transform that the game has changed, which would lose the rest of a step. So
/// the shift is passed off as the easing's own work. The game's real changes have been noticed just before it.
pub(crate) fn shift_easing(
    mut states: Query<&mut TranslationEasingState, ShiftedRoot>,
    mut shifts: MessageReader<OriginShifted>,
    mut last_easing: ResMut<LastEasingTick>,
    ticks: SystemChangeTick,
) {
    for shift in shifts.read() {
        for mut state in &mut states {
            state.start = state.start.map(|start| start + shift.offset);
            state.end = state.end.map(|end| end + shift.offset);
        }
        **last_easing = ticks.this_run();
    }
}
