//! Rivers and lakes as their authors give them, before they meet the ground.

use glam::{DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::Outline;
use wold_terrain::Area;

/// A point that a river curves through.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiverPoint {
    /// Where the middle of its surface is, in metres.
    pub position: DVec3,
    /// The metres from one waterline to the other.
    pub width: f32,
    /// The metres of water in its middle.
    pub depth: f32,
    /// The metres a second at which its middle flows, unless that is to follow from its slope.
    pub speed: Option<f32>,
}

impl RiverPoint {
    /// The depth that suits a river of some width. As in nature, it grows more slowly than the width.
    pub fn usual_depth(width: f32) -> f32 {
        0.3 * libm::powf(width, 0.6)
    }
}

/// A river.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiverDesign {
    /// What it curves through, from its source to its mouth. There are at least two, and none is at
    /// the place of the one before.
    pub points: Vec<RiverPoint>,
    /// Whether its heights are yet to be taken from the ground. Otherwise they never rise.
    pub rests: bool,
    /// The metres over which each bank returns to the ground, unless that is to follow from its width.
    pub banks: Option<f32>,
}

impl RiverDesign {
    /// A rectangle that holds all of its water.
    pub fn area(&self) -> Area {
        /// A smooth curve strays from its points by less than this share of its longest segment.
        const MAX_BULGE: f64 = 0.3;

        let places: Vec<_> = self.points.iter().map(|point| point.position.xz()).collect();
        let longest =
            places.array_windows().map(|&[from, to]| from.distance(to)).fold(0.0, f64::max);
        let widest = self.points.iter().map(|point| point.width).fold(0.0, f32::max);
        let [low, high] = Outline(places).bounds();
        Area { low, high }.grown(MAX_BULGE * longest + f64::from(widest))
    }
}

/// A lake.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LakeDesign {
    /// Its outline. No two edges cross.
    pub outline: Outline,
    /// The height of its surface, in metres.
    pub level: f64,
    /// The metres of water in a bed that is dug for it, whose waterline is the outline.
    /// With `None` it fills the ground as that is.
    pub depth: Option<f32>,
    /// The metres over which its bank returns to the ground.
    pub banks: f32,
    /// Whether its bank may be higher than [`Self::MAX_EMBANKMENT`].
    pub is_dammed: bool,
}

impl LakeDesign {
    /// The most corners of an outline. One that is dug is a stamp, and has a stamp's limits.
    pub const MAX_CORNERS: usize = 2048;
    /// The most metres by which the ground at its outline may lie below its level. A low bank makes up for that.
    pub const MAX_EMBANKMENT: f64 = 2.0;

    /// A rectangle that holds all of its water.
    pub fn area(&self) -> Area {
        let [low, high] = self.outline.bounds();
        Area { low, high }
    }
}
