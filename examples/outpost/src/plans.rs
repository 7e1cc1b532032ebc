//! What can be built, and whether it fits somewhere.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::stamps::Shape;

/// A road's width, in metres.
const ROAD_WIDTH: f32 = 3.0;
/// The length of the longest road, in metres.
const MAX_ROAD_LENGTH: f32 = 120.0;
/// The steepest ground that can be built on, in degrees.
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
    /// The x and z of its middle, relative to the floating origin.
    pub at: Vec2,
    /// Radians anticlockwise, seen from above.
    pub yaw: f32,
}

impl Site {
    /// The site around `at` whose own x points along `axis`.
    pub(crate) fn along(at: Vec2, axis: Vec2) -> Self {
        Self { at, yaw: -axis.to_angle() }
    }

    /// The direction of the site's own x.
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
    /// A road's stamp, which follows the ground. A prefab has none here.
    pub(crate) road: Option<Stamp>,
}

impl Design {
    /// An object's design, if it is a road or a prefab with stamps. `stamp` is the one on its entity.
    pub(crate) fn of(
        id: ObjectId,
        stamp: Option<&Stamp>,
        objects: &Objects,
        ground: &Ground,
    ) -> Option<Self> {
        if let Some(Shape::Road { points, .. }) = stamp.map(|stamp| &stamp.shape) {
            return Some(Self::Road(points.first()?.xz().distance(points.last()?.xz())));
        }
        let prefab = objects.prefab(id)?;
        let has_stamps = !ground.prefab_stamps(prefab).is_empty();
        has_stamps.then(|| Self::Prefab(prefab.to_owned()))
    }

    /// The length and width of the ground that the design makes flat.
    pub(crate) fn size(&self, ground: &Ground) -> Option<Vec2> {
        match self {
            Self::Road(length) => Some(vec2(*length, ROAD_WIDTH)),
            Self::Prefab(name) => {
                ground.prefab_stamps(name).iter().find_map(|(stamp, _)| levelled_size(stamp))
            }
        }
    }

    /// How the design would stand at `site`, or why it cannot. It may overlap `moved`, which it replaces.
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

        let outline = Stamp::rectangle(size.x, size.y);
        let place = site.transform(0.0);
        let footprint = ground.footprint(&outline, place).ok_or("That is outside the world")?;
        for owner in ground.stamps_under(&outline, place) {
            if let StampOwner::Object(id) = owner
                && Some(id) != moved
                && self.is_blocked_by(id, objects)
            {
                return Err("Something is in the way");
            }
        }
        if footprint.slope > MAX_SLOPE {
            return Err("That is too steep");
        }

        Ok(match *self {
            Self::Prefab(_) => Plan { transform: site.transform(footprint.mean), road: None },
            Self::Road(length) => plan_road(site, length, footprint.mean, ground),
        })
    }

    /// Whether the design may not be built on another object's stamps.
    fn is_blocked_by(&self, other: ObjectId, objects: &Objects) -> bool {
        match objects.prefab(other) {
            // The world's own stamps and roads are copies of no prefab.
            None => false,
            // The player's roads have a prefab with no name, and roads may join them.
            Some("") => !matches!(self, Self::Road(_)),
            Some(_) => true,
        }
    }
}

/// The size of the part of a rectangular stamp that is fully level.
fn levelled_size(stamp: &Stamp) -> Option<Vec2> {
    match stamp.shape {
        Shape::Rectangle { size } if stamp.level.is_some() => {
            Some(size - 2.0 * stamp.soft.unwrap_or(0.0))
        }
        _ => None,
    }
}

/// Drapes a straight road over the ground. Its middle is at `height`.
fn plan_road(site: Site, length: f32, height: f32, ground: &Ground) -> Plan {
    let middle = vec3(site.at.x, height, site.at.y);
    let to_end = site.axis() * length / 2.0;
    let points = ground.drape(&[site.at - to_end, site.at + to_end]);
    let road = Stamp::road(points.into_iter().map(|point| point - middle), ROAD_WIDTH)
        .shoulders(2.0)
        .material("track");
    Plan { transform: Transform::from_translation(middle), road: Some(road) }
}
