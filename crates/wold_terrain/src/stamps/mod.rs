//! Stamps: shapes that level, dig, hole and paint the ground, and leave no trace when they go.
//!
//! Their effects add up and are clamped, so their order never matters. Where levels overlap, the
//! ground goes to their weighted mean. Depth counts down from the levelled ground.

mod check;
mod painting;
pub(crate) mod polygon;

pub use check::StampError;
pub use painting::Painting;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;

/// A shape, and what it does to the ground.
///
/// Its place gives it a position, a turn about the vertical, and a scale along x and z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stamp {
    /// The outline within which it acts.
    pub shape: Shape,
    /// Metres inside the outline over which it fades in; for a road, the width of each shoulder.
    /// With `None` that is a quarter of the way to the middle, or half a road's width, or 0 if painted.
    #[serde(default)]
    pub soft: Option<f32>,
    /// Metres by which it lowers the ground. All stamps together stop at the world's `max_depth`.
    #[serde(default)]
    pub depth: f32,
    /// It pulls the ground to this many metres above its own place, or above a road's points.
    #[serde(default)]
    pub level: Option<f32>,
    /// Whether there is no ground within its outline.
    #[serde(default)]
    pub hole: bool,
    /// How far it shifts the colour of what grows and lies on the ground, from 0 to 1.
    #[serde(default)]
    pub tint: f32,
    /// One of the world's materials, to lay over the ground.
    #[serde(default)]
    pub material: Option<String>,
    /// How much of the ground its materials cover, from 0 to 1.
    #[serde(default = "full_opacity")]
    pub opacity: f32,
}

fn full_opacity() -> f32 {
    1.0
}

/// Where a [`Stamp`] acts, in metres from its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// A disc.
    Circle {
        /// Metres from its middle to its outline.
        radius: f32,
    },
    /// A rectangle around the place.
    Rectangle {
        /// Its width along x and z, in metres.
        size: Vec2,
    },
    /// Any polygon.
    Polygon {
        /// Its corners as x and z, clockwise or anticlockwise.
        corners: Vec<Vec2>,
    },
    /// A rectangle in which an image says how strong each effect is.
    Painted {
        /// Its width along x and z, in metres.
        size: Vec2,
        /// The image, whose top edge lies towards −z.
        painting: Painting,
        /// What red, green, blue and alpha drive. An effect that none drives follows red.
        channels: [Option<Effect>; 4],
    },
    /// A smooth curve, level from side to side.
    Road {
        /// The points that its middle runs through. It is a loop if the last is the first.
        points: Vec<Vec3>,
        /// Metres between its shoulders.
        width: f32,
    },
}

/// What a channel of a [`Painting`] drives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Effect {
    /// The share of [`Stamp::depth`].
    Depth,
    /// The pull towards [`Stamp::level`], or else to the stamp's own height.
    Level,
    /// A hole, wherever the stamps together reach a half.
    Hole,
    /// The share of [`Stamp::tint`], or of 1 if that is 0.
    Tint,
    /// The cover of one of the world's materials.
    Material(String),
}

/// What a stamp belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// A stamp, road or object of the world or of a save.
    Object(ObjectId),
    /// Something of the engine's, by a number of its choice.
    Other(u64),
}

impl Stamp {
    /// The most metres across a stamp, or across a road with its shoulders.
    pub const MAX_SIZE: f32 = 4096.0;
    /// The most metres along a road.
    pub const MAX_ROAD_LENGTH: f32 = 100_000.0;
    /// The most corners of a polygon.
    pub const MAX_CORNERS: usize = 256;
    /// The default of a world's `max_depth`, in metres.
    pub const DEFAULT_MAX_DEPTH: f32 = 32.0;

    /// A stamp with no effects yet. A road starts with one: it levels the ground to its points.
    pub fn new(shape: Shape) -> Self {
        let level = matches!(shape, Shape::Road { .. }).then_some(0.0);
        Self {
            shape,
            soft: None,
            depth: 0.0,
            level,
            hole: false,
            tint: 0.0,
            material: None,
            opacity: 1.0,
        }
    }

    /// The names of the materials that the stamp lays over the ground.
    pub fn materials(&self) -> impl Iterator<Item = &str> {
        let channels = match &self.shape {
            Shape::Painted { channels, .. } => &channels[..],
            _ => &[],
        };
        let painted = channels.iter().filter_map(|effect| match effect {
            Some(Effect::Material(name)) => Some(name),
            _ => None,
        });
        self.material.iter().chain(painted).map(String::as_str)
    }
}
