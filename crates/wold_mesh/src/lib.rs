//! Wold's models: their types and, with the `tools` feature, glTF in and out and simplification.
//!
//! A [`Model`] is a tree of [`Node`]s that name their [`Geometry`] and [`Material`]s by index, as
//! glTF does. The bake stores these types as they are, in a positional format, so a change to the
//! order or type of a field needs a new version of the baked files.
//!
//! | To | Use |
//! |---|---|
//! | Read a `.gltf`, `.glb` or `.vrm` file | `tools::GltfFile` |
//! | Write a `.glb` file | `tools::write_glb` |
//! | Make levels of detail, proxy meshes and colliders | the other functions in `tools` |
//! | Make mipmaps, or convert sRGB | [`Bitmap`], [`from_srgb`], [`to_srgb`] |
//! | Draw sprites and textures on the CPU | [`rasterise`], [`Canvas`] |
//!
//! This crate serves the other Wold crates. Games use `bevy_wold` or `wold_baked`.

mod bitmap;
mod canvas;
mod geometry;
mod material;
mod model;
mod proxy;
mod solid;
mod srgb;
#[cfg(feature = "tools")]
pub mod tools;

pub use bitmap::Bitmap;
pub use canvas::{Canvas, rasterise};
pub use geometry::{Geometry, LodLevel, Morph, Topology};
pub use material::{Alpha, Material, Sampler, TextureMap, TextureSlot, Wrap};
pub use model::{
    Animation, Channel, Interpolation, Light, LightKind, MeshPrimitive, Model, Node, Skin, Track,
};
pub use proxy::ProxyMesh;
pub use solid::{Collision, Solid};
pub use srgb::{from_srgb, to_srgb};
