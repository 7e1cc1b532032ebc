//! Keeps streamed entities at their exact places while the origin moves.

use bevy::math::DVec3;
use bevy::prelude::*;
use wold_core::Placement;

use crate::WorldOrigin;

/// The exact position of a streamed entity, in world metres.
///
/// Shifting an `f32` translation rounds it. After each move of the origin, an anchored entity's
/// translation is worked out afresh from this, unless the game has moved the entity meanwhile.
#[derive(Component, Clone, Copy, Debug)]
pub struct WorldAnchor {
    position: DVec3,
    /// The transform that stands for `position` under the current origin.
    transform: Transform,
}

impl WorldAnchor {
    /// The anchor and the transform of an entity at `placement`.
    pub fn with_transform(placement: Placement, origin: WorldOrigin) -> (Self, Transform) {
        let transform = origin.to_transform(placement);
        (Self { position: placement.position, transform }, transform)
    }

    /// Anchors an entity where its transform has it now.
    pub fn from_transform(transform: Transform, origin: WorldOrigin) -> Self {
        Self { position: origin.to_world(transform.translation), transform }
    }

    /// The position in world metres.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// Whether `transform` is still the one that the entity was anchored with.
    pub fn matches(&self, transform: &Transform) -> bool {
        self.transform == *transform
    }

    /// Moves the anchor up or down, for an entity that follows the ground.
    pub fn set_height(&mut self, height: f32) {
        self.position.y = height.into();
        self.transform.translation.y = height;
    }
}

/// Puts anchored entities back in their exact places after the origin has moved, by a shift or by hand.
pub(crate) fn follow_origin(
    mut anchored: Query<(&mut WorldAnchor, &mut Transform), Without<ChildOf>>,
    origin: Res<WorldOrigin>,
    mut anchored_origin: ResMut<AnchoredOrigin>,
) {
    if anchored_origin.0 == *origin {
        return;
    }
    let offset = (anchored_origin.0.0 - origin.0).as_vec2();
    anchored_origin.0 = *origin;
    for (mut anchor, mut transform) in &mut anchored {
        let before = anchor.transform.translation;
        let shifted = before + Vec3::new(offset.x, 0.0, offset.y);
        anchor.transform.translation = origin.to_local(anchor.position);
        // Any other translation is a move by the game, which must not be undone.
        if transform.translation == before || transform.translation == shifted {
            transform.translation = anchor.transform.translation;
        }
    }
}

/// The origin that the transforms in all [`WorldAnchor`]s count from.
#[derive(Resource, Default)]
pub(crate) struct AnchoredOrigin(WorldOrigin);
