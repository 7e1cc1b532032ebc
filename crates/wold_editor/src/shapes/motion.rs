//! What a drag or the gizmo does to the selection.

use bevy::math::{DQuat, DVec2, DVec3, Vec3Swizzles};

/// A scale and a rotation about a pivot, and then a translation.
///
/// Places turn only about the vertical. An object alone takes the rest of the rotation, about its own place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Motion {
    /// The x and z that scaling and turning leave in place.
    pub(crate) pivot: DVec2,
    pub(crate) scale: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) translation: DVec3,
    /// Whether it first swaps east and west about the pivot.
    pub(crate) mirrors: bool,
}

impl Motion {
    /// A motion that only moves.
    pub(crate) fn from_translation(translation: DVec3) -> Self {
        Self {
            pivot: DVec2::ZERO,
            scale: DVec3::ONE,
            rotation: DQuat::IDENTITY,
            translation,
            mirrors: false,
        }
    }

    /// The degrees by which it turns about the vertical.
    pub(super) fn yaw(&self) -> f64 {
        2.0 * f64::atan2(self.rotation.y, self.rotation.w).to_degrees()
    }

    /// Whether it changes any size.
    pub(super) fn scales(&self) -> bool {
        self.scale != DVec3::ONE
    }

    /// The factor for a thing with one size, such as a radius: that of the axis that changes most.
    pub(super) fn even_scale(&self) -> f64 {
        let change = |factor: &f64| factor.ln().abs();
        let factors = self.scale.to_array().into_iter();
        factors.max_by(|a, b| change(a).total_cmp(&change(b))).unwrap_or(1.0)
    }

    /// Where a `place` ends up.
    pub(super) fn move_place(&self, place: DVec2) -> DVec2 {
        let mut offset = (place - self.pivot) * self.scale.xz();
        if self.mirrors {
            offset.x = -offset.x;
        }
        self.pivot + turned(offset, self.yaw()) + self.translation.xz()
    }
}

/// An `offset` after a yaw of some `degrees`. Yaw is anticlockwise from above, where z points down the page.
pub(super) fn turned(offset: DVec2, degrees: f64) -> DVec2 {
    DVec2::from_angle(-degrees.to_radians()).rotate(offset)
}
