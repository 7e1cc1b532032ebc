//! What a level tells a game about an object, besides its look: its name, and the space that it watches.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::Outline;

/// What designers and games call a thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// Its name, which is empty if it has none. Several things may have the same.
    pub name: String,
    /// The groups that it is in, such as `spawn`.
    pub tags: Vec<String>,
}

impl Label {
    /// The name of the component that holds an object's label.
    pub const COMPONENT: &str = "bevy_wold::ObjectLabel";

    /// Whether there is neither a name nor a tag.
    pub fn is_empty(&self) -> bool {
        self.name.is_empty() && self.tags.is_empty()
    }
}

/// The shape of a trigger volume, in its object's own space. A box or a prism stands on that object's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Volume {
    /// A box.
    Box {
        /// Its metres along x, y and z.
        size: Vec3,
    },
    /// A sphere around the origin.
    Sphere {
        /// Its radius in metres.
        radius: f32,
    },
    /// A polygon that is extruded upwards.
    Prism {
        /// The x and z of its corners.
        corners: Vec<Vec2>,
        /// Its metres along y.
        height: f32,
    },
}

impl Volume {
    /// The name of the component that holds an object's volume.
    pub const COMPONENT: &str = "bevy_wold::TriggerVolume";

    /// A box or a prism also reaches this share of its height beneath its origin, since ground is seldom level.
    pub const SHARE_BELOW: f32 = 0.25;

    /// Whether a point of the object's own space is inside.
    pub fn contains(&self, point: Vec3) -> bool {
        let is_within = |height: f32| (-Self::SHARE_BELOW * height..=height).contains(&point.y);
        match self {
            Self::Box { size } => {
                is_within(size.y) && point.xz().abs().cmple(size.xz() / 2.0).all()
            }
            Self::Sphere { radius } => point.length() <= *radius,
            Self::Prism { corners, height } => {
                let outline = || Outline(corners.iter().copied().map(Vec2::as_dvec2).collect());
                is_within(*height)
                    && point.length() <= self.radius()
                    && outline().contains(point.xz().as_dvec2())
            }
        }
    }

    /// The metres from the origin to the farthest point inside.
    pub fn radius(&self) -> f32 {
        match self {
            Self::Box { size } => (*size * Vec3::new(0.5, 1.0, 0.5)).length(),
            Self::Sphere { radius } => *radius,
            Self::Prism { corners, height } => {
                corners.iter().map(|corner| corner.extend(*height).length()).fold(0.0, f32::max)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_holds_what_is_inside_it_and_nothing_beyond_its_radius() {
        let l_shape = [[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]];
        let corners = l_shape.map(|[x, z]| Vec2::new(x as f32, z as f32)).to_vec();
        for (volume, inside, outside) in [
            (Volume::Box { size: Vec3::new(2.0, 4.0, 6.0) }, [0.9, -0.9, -2.9], [0.9, 4.1, 0.0]),
            (Volume::Sphere { radius: 2.0 }, [0.0, -1.9, 0.0], [1.5, 0.0, 1.5]),
            (Volume::Prism { corners, height: 2.0 }, [3.9, 1.9, 0.9], [2.0, 1.0, 2.0]),
        ] {
            assert!(
                volume.contains(inside.into()) && !volume.contains(outside.into()),
                "{volume:?}"
            );
            assert!(Vec3::from(inside).length() <= volume.radius());
        }
    }
}
