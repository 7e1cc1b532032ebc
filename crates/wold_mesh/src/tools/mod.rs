//! What the bake and the exporters do with models: glTF in and out, and simplification.

mod collider;
mod foliage;
mod indexing;
mod lod;
mod pieces;
mod proxy;
mod read;
mod write;

pub use collider::solids;
pub use foliage::thinned_leaves;
pub use lod::levels_of_detail;
pub use proxy::proxy_meshes;
pub use read::GltfFile;
pub use write::{write_glb, write_glb_of_alternatives};

use crate::{Geometry, Material, Model};

/// A model, with the geometry, materials and images that it names by index.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The node tree, with its skins and animations.
    pub model: Model,
    /// The geometries. Each has normals and texture coordinates, and tangents where a normal map
    /// needs them.
    pub geometries: Vec<Geometry>,
    /// Each material, after its name.
    pub materials: Vec<(String, Material)>,
    /// The images that the materials use.
    pub images: Vec<EncodedImage>,
    /// The index of each node whose name ends in `-col`, with its geometry, which is not drawn.
    pub colliders: Vec<(usize, Vec<Geometry>)>,
}

/// An image file that a model uses, not yet decoded.
#[derive(Clone, Debug, Default)]
pub struct EncodedImage {
    /// The file's path from the model's folder, or `None` if it is embedded.
    pub uri: Option<String>,
    /// The image's name in the model.
    pub name: String,
    /// The contents of the PNG or JPEG file.
    pub bytes: Vec<u8>,
}
