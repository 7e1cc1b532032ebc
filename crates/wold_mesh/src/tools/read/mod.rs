//! Reads `.gltf` and `.glb` files. No file, however damaged, causes a panic.
//!
//! Whatever an engine might not know is resolved here, so that a [`Scene`](super::Scene) is plain
//! glTF: compressed geometry is decoded, instances become nodes, and every image is a PNG or a JPEG.

mod accessor;
mod animation;
mod buffers;
mod derived_images;
mod document;
mod draco;
mod extensions;
mod file;
mod instancing;
mod material;
mod meshes;
mod meshopt_views;
mod primitive;
mod resources;
mod scene;
mod shading;
mod specular_glossiness;
mod textures;
mod vrm;
mod warnings;

pub use file::GltfFile;

/// A result whose error is only a cause. [`GltfFile`] adds the path, and the advice to export again.
type ReadResult<T> = Result<T, String>;

/// The largest position or scale that a model may have: 10,000 km.
const MAX_METRES: f32 = 1e7;
