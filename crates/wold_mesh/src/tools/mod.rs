//! What the bake and the exporters do with models: glTF in and out, and simplification.

mod collider;
mod conventions;
mod foliage;
mod images;
mod indexing;
mod lod;
mod mipmaps;
mod pieces;
mod proxy;
mod read;
mod write;

pub use collider::solids;
pub use conventions::authored_levels;
pub use foliage::thinned_leaves;
pub use images::decode_image;
pub use lod::levels_of_detail;
pub use mipmaps::{AlphaUse, take_mipmapped_images, texture_mipmaps};
pub use proxy::{bounds_at_rest, proxy_meshes, triangles_at_rest};
pub use read::GltfFile;
pub use write::{write_glb, write_glb_of_alternatives};

use glam::Mat4;
use wold_core::Error;

use crate::{Geometry, Material, MeshPrimitive, Model};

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
    /// The meshes whose nodes are named as colliders.
    pub colliders: Vec<AuthoredCollider>,
    /// What the model's file has that Wold does not show.
    pub warnings: Vec<Error>,
}

impl Scene {
    /// The mesh primitives of one [authored level](authored_levels), each with its transform
    /// relative to the model in the rest pose. A `level` past the coarsest gives the coarsest.
    pub fn primitives_at_rest(&self, level: u8) -> Vec<(Mat4, MeshPrimitive)> {
        let levels = authored_levels(&self.model);
        let level = level.min(levels.iter().flatten().copied().max().unwrap_or(0));
        let transforms = self.model.model_from_meshes();
        let mut primitives = Vec::new();
        for (index, node) in self.model.nodes.iter().enumerate() {
            if levels.get(index).copied().flatten().is_none_or(|own| own == level) {
                primitives.extend(node.parts.iter().map(|&part| (transforms[index], part)));
            }
        }
        primitives
    }
}

/// A mesh that an artist has made to be a model's collider.
#[derive(Clone, Debug)]
pub struct AuthoredCollider {
    /// The index of each node that places a copy of the mesh.
    pub nodes: Vec<usize>,
    /// The mesh's primitives.
    pub geometries: Vec<Geometry>,
    /// Whether its name asks for the convex hull of the mesh.
    pub is_convex: bool,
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
