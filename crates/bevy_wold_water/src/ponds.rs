//! Still water that a game adds as it runs.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_world::WorldOrigin;
use wold_water::Surface;

/// A level disc of water around an entity. It fills whatever hollow is there, such as one that the entity's `Stamp` digs.
///
/// Make it as wide as that hollow, so that its edge lies beneath the ground. Each query looks at
/// every pond that has an entity, so a lake of a layer file suits water that never changes.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
#[require(Transform, Visibility)]
pub struct Pond {
    /// The metres from the entity to its edge. The entity's scale and rotation do not count.
    pub radius: f32,
    /// The metres from the entity up to its surface.
    pub height: f32,
}

impl Default for Pond {
    fn default() -> Self {
        Self { radius: 4.0, height: -0.25 }
    }
}

/// Where every [`Pond`] was when transforms last propagated.
#[derive(Resource, Default)]
pub(crate) struct Ponds(pub(crate) Vec<PlacedPond>);

/// A pond in world metres.
pub(crate) struct PlacedPond {
    pub(crate) entity: Entity,
    pub(crate) centre: DVec2,
    pub(crate) radius: f64,
    pub(crate) level: f64,
}

impl PlacedPond {
    /// Its surface at an x and z, unless that is beyond its edge.
    pub(crate) fn surface(&self, position: DVec2) -> Option<Surface> {
        (self.centre.distance_squared(position) < self.radius * self.radius)
            .then(|| Surface::still(self.level))
    }
}

pub(crate) fn list_ponds(
    ponds: Query<(Entity, &Pond, &GlobalTransform)>,
    origin: Res<WorldOrigin>,
    mut list: ResMut<Ponds>,
) {
    list.0.clear();
    for (entity, pond, transform) in &ponds {
        let middle = origin.to_world(transform.translation() + Vec3::Y * pond.height);
        if middle.is_finite() && pond.radius.is_finite() && pond.radius > 0.0 {
            list.0.push(PlacedPond {
                entity,
                centre: middle.xz(),
                radius: pond.radius.into(),
                level: middle.y,
            });
        }
    }
}
