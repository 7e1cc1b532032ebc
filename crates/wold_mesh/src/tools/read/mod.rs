//! Reads `.gltf` and `.glb` files. No file, however damaged, causes a panic.

mod accessor;
mod animation;
mod document;
mod file;
mod material;
mod primitive;
mod scene;
mod shading;

pub use file::GltfFile;

/// A result whose error is only a cause. [`GltfFile`] adds the path, and the advice to export again.
type ReadResult<T> = Result<T, String>;

/// The largest position or scale that a model may have: 10,000 km.
const MAX_METRES: f32 = 1e7;
