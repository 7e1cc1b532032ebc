//! glTF in and out, and simplification.

mod accessor;
mod file;
mod foliage;
mod materials;
mod optimise;
mod pieces;
mod primitive;
mod scene;
mod shading;
mod sketching;
mod solids;
mod write;
mod write_materials;

pub use file::GltfFile;
pub use foliage::thinned_leaves;
pub use optimise::levels_of_detail;
pub use sketching::sketches;
pub use solids::solids;
pub use write::{write_glb, write_glb_of_alternatives};

use crate::{Geometry, Material, Model};

/// A model, with all that it names.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Its nodes.
    pub model: Model,
    /// Each has normals and texture coordinates, and tangents where a normal map needs them.
    pub geometries: Vec<Geometry>,
    /// Each with its name.
    pub materials: Vec<(String, Material)>,
    /// Only those that a material uses.
    pub images: Vec<Picture>,
    /// Each node whose name ends in `-col`, by its index, with the geometry that it does not draw.
    pub colliders: Vec<(usize, Vec<Geometry>)>,
}

/// An image file, not yet decoded.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// Its path from the model's folder, unless it is embedded.
    pub uri: Option<String>,
    /// What the model calls it.
    pub name: String,
    /// A PNG or JPEG.
    pub bytes: Vec<u8>,
}

/// A failure's cause, where the mend is always to export the model again.
type Checked<T> = Result<T, String>;
