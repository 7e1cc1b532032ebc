//! What can be built, and whether it fits somewhere.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::stamps::Shape;

const ROAD_WIDTH: f32 = 3.0;
const MAX_ROAD_LENGTH: f32 = 120.0;
/// In degrees.
const MAX_SLOPE: f32 = 22.0;

/// Something to build.
#[derive(Clone, Debug, PartialEq)]
pub enum Design {
    /// One of the world's prefabs, which brings its own stamps.
    Prefab(String),
    /// A straight road of this many metres, along its site's x.
    Road(f32),
}

/// Where to build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// Its middle, relative to the origin.
    pub at: Vec2,
    /// Radians anticlockwise, seen from above.
    pub yaw: f32,
}

impl Site {
    /// The direction of its own x.
    pub(crate) fn axis(&self) -> Vec2 {
        Vec2::from_angle(-self.yaw)
    }

    fn transform(&self, height: f32) -> Transform {
        Transform::from_xyz(self.at.x, height, self.at.y)
            .with_rotation(Quat::from_rotation_y(self.yaw))
    }
}

/// A design, fitted to its site.
pub(crate) struct Plan {
    pub(crate) transform: Transform,
    pub(crate) road: Option<Stamp>,
}

impl Design {
    /// That of an object that the player may move and demolish. `stamp` is the one on its entity.
    pub(crate) fn of(
        id: ObjectId,
        stamp: Option<&Stamp>,
        objects: &Objects,
        ground: &Ground,
    ) -> Option<Self> {
        match stamp.map(|stamp| &stamp.shape) {
            Some(Shape::Road { points, .. }) => {
                Some(Self::Road(points.first()?.xz().distance(points.last()?.xz())))
            }
            _ => objects
                .prefab(id)
                .filter(|prefab| !ground.prefab_stamps(prefab).is_empty())
                .map(|prefab| Self::Prefab(prefab.to_owned())),
        }
    }

    /// The sides of the ground that it makes flat.
    pub(crate) fn size(&self, ground: &Ground) -> Option<Vec2> {
        match self {
            Self::Road(length) => Some(vec2(*length, ROAD_WIDTH)),
            Self::Prefab(name) => {
                ground.prefab_stamps(name).into_iter().find_map(|(stamp, _)| match stamp.shape {
                    Shape::Rectangle { size } if stamp.level.is_some() => {
                        Some(size - 2.0 * stamp.soft.unwrap_or(0.0))
                    }
                    _ => None,
                })
            }
        }
    }

    /// How it would stand at `site`, or why it cannot. It may overlap `moved`, which it replaces.
    pub(crate) fn plan(
        &self,
        site: Site,
        moved: Option<ObjectId>,
        objects: &Objects,
        ground: &Ground,
    ) -> Result<Plan, &'static str> {
        let size = self.size(ground).ok_or("This world has no such building")?;
        if !(1.0..=MAX_ROAD_LENGTH).contains(&size.x) {
            return Err("A road is from 1 to 120 m long");
        }
        let (outline, flat) = (Stamp::rectangle(size.x, size.y), site.transform(0.0));
        let footprint = ground.footprint(&outline, flat).ok_or("That is outside the world")?;
        let is_road = matches!(self, Self::Road(_));
        // Roads may join roads. The world's own stamps and roads are copies of no prefab.
        let is_in_the_way = |owner: &StampOwner| match *owner {
            StampOwner::Object(id) => {
                Some(id) != moved
                    && objects.prefab(id).is_some_and(|prefab| !(is_road && prefab.is_empty()))
            }
            StampOwner::Entity(_) => false,
        };
        if ground.stamps_under(&outline, flat).iter().any(is_in_the_way) {
            Err("Something is in the way")
        } else if footprint.slope > MAX_SLOPE {
            Err("That is too steep")
        } else if is_road {
            let origin = Transform::from_translation(site.transform(footprint.mean).translation);
            let points = ground.drape(&[-0.5, 0.5].map(|end| site.at + site.axis() * end * size.x));
            let road =
                Stamp::road(points.into_iter().map(|point| point - origin.translation), ROAD_WIDTH)
                    .shoulders(2.0)
                    .material("track");
            Ok(Plan { transform: origin, road: Some(road) })
        } else {
            Ok(Plan { transform: site.transform(footprint.mean), road: None })
        }
    }
}
