//! Rivers, lakes and the sea, with no engine.
//!
//! | To | Use |
//! |---|---|
//! | find where water would run on some ground | [`derive`](mod@derive) |
//! | give rivers their heights, and join them | [`Network::lay_out`] |
//! | carve their beds and banks, as stamps | [`Network::primitives`] |
//! | get the triangles that are both drawn and queried | [`Network::sheets`] |
//! | tell how far the ground's samples are from water | [`Shores`] |
//! | move the sea with the wind | [`Sea`] |
//!
//! A water surface is wider than its water. Its edges lie beneath the banks, so the shoreline is
//! wherever the ground comes through, and no gap can open there.

mod carving;
mod crossings;
pub mod derive;
mod design;
mod network;
mod profile;
mod river;
mod sea;
mod sheet;
mod shores;
mod surroundings;
mod tessellation;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_terrain::Terrain;
use wold_terrain::stamps::Owner;

pub use self::crossings::Crossing;
pub use self::design::{LakeDesign, RiverDesign, RiverPoint};
pub use self::network::{Body, Network, Problem};
pub use self::sea::{Sea, SeaBed, Wave, Waves};
pub use self::sheet::{WaterSheet, WaterVertex};
pub use self::shores::{Shore, Shores};

/// The metres by which a bank stands above its water.
pub const FREEBOARD: f64 = 0.3;

/// The top of some water, whether or not the ground lies above it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// Its height in metres.
    pub height: f64,
    /// The x and z of its velocity, in metres a second.
    pub flow: Vec2,
}

/// The water at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WaterSample {
    /// The height of its surface, in metres.
    pub surface: f32,
    /// The metres from that down to the ground. It is above 0.
    pub depth: f32,
    /// The x and z of its velocity, in metres a second.
    pub flow: Vec2,
}

impl WaterSample {
    /// The metres from the surface down to some `height`, which are below 0 in the air.
    ///
    /// It is `None` for a height more than a metre beneath the bed, since that is in a cave.
    pub fn depth_of(&self, height: f32) -> Option<f32> {
        const CAVE_DEPTH: f32 = 1.0;
        Some(self.surface - height).filter(|&depth| depth <= self.depth + CAVE_DEPTH)
    }
}

impl Surface {
    /// The surface of water that does not flow.
    #[inline]
    pub fn still(height: f64) -> Self {
        Self { height, flow: Vec2::ZERO }
    }

    /// The higher of two surfaces that may be there, which is the one that shows.
    #[inline]
    pub fn higher(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(first), Some(second)) if first.height > second.height => Some(first),
            _ => second.or(first),
        }
    }

    /// The water between this surface and the ground at an x and z, unless the ground is the higher.
    ///
    /// In a hole, the ground is where it would be. Beyond the world, it is that of the nearest edge.
    pub fn over(self, terrain: &Terrain, position: DVec2) -> Option<WaterSample> {
        // No stamp has this owner, so all of them count.
        self.above(terrain.resting_height(terrain.nearest_inside(position), Owner::Other(0))?)
    }

    /// The water between this surface and `ground` at some height, unless the ground is the higher.
    #[inline]
    pub fn above(self, ground: f64) -> Option<WaterSample> {
        let depth = (self.height - ground) as f32;
        (depth > 0.0).then_some(WaterSample { surface: self.height as f32, depth, flow: self.flow })
    }
}

/// What one chunk of a baked world's water holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BakedWater {
    /// The rivers and lakes of one square.
    Sheet(WaterSheet),
    /// Where the sea is, over the whole world.
    SeaBed(SeaBed),
}

/// Rounds an x and a z down to whole numbers, within a billion of 0. It spares queries the call that `floor` may be.
#[inline]
fn floor_to_index(position: DVec2) -> [i32; 2] {
    position.to_array().map(|number| {
        let truncated = (number as i32).clamp(-(1 << 30), 1 << 30);
        truncated - i32::from(f64::from(truncated) > number)
    })
}
