//! Wold's models: their types and, with the `tools` feature, glTF in and out and simplification.
//!
//! This crate serves the other Wold crates. Its types mirror the baked files, and change with them.

#![doc(hidden)]

mod bitmap;
mod canvas;
mod geometry;
mod material;
mod model;
mod sketch;
mod solid;
#[cfg(feature = "tools")]
pub mod tools;

pub use bitmap::{Bitmap, from_srgb, to_srgb};
pub use canvas::{Canvas, rasterise};
pub use geometry::{Geometry, Level, Morph, Topology};
pub use material::{Alpha, Map, Material, Sampler, Slot, Wrap};
pub use model::{
    Animation, Channel, Interpolation, Light, LightKind, Model, Node, Part, Skin, Track,
};
pub use sketch::Sketch;
pub use solid::{Collision, Solid};
