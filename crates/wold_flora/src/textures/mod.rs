//! The pictures that a species' 3D meshes wear.

mod bark;
mod foliage;

use glam::Vec2;
use wold_mesh::Bitmap;

pub(crate) use self::foliage::{BLOSSOM_HALF_WIDTH, petal_breadth};
use crate::Dna;

/// A species' textures. They depend on its DNA alone, so all seeds and ages share them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Textures {
    /// The wood's colour, in sRGB. It repeats both ways.
    pub bark: Bitmap,
    /// The wood's normals, in tangent space with green up, as in glTF.
    pub bark_normals: Bitmap,
    /// Sprays, blossom and a flower, in sRGB. Draw where alpha is a half or more.
    pub foliage: Bitmap,
}

/// A quarter of the foliage texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Leaves,
    OtherLeaves,
    Blossom,
    Flower,
}

/// Keeps cells from bleeding into each other in mipmaps, as a share of a cell.
const MARGIN: f32 = 0.02;
/// A place in the foliage texture that is solid leaf, for a grammar's polygons.
pub(crate) const SOLID_LEAF: [f32; 2] = [0.992, 0.992];

impl Cell {
    /// The texture coordinates of a place from −1 to 1 across it, and from 0 to 1 up it.
    #[inline]
    pub(crate) fn uv(self, across: f32, up: f32) -> [f32; 2] {
        // The flower leaves a corner free.
        let margin = if self == Self::Flower { MARGIN * 4.0 } else { MARGIN };
        let inner = Vec2::new(across * 0.5 + 0.5, 1.0 - up) * (1.0 - 2.0 * margin) + margin;
        ((inner + Vec2::new((self as u32 % 2) as f32, (self as u32 / 2) as f32)) * 0.5).into()
    }
}

impl Dna {
    /// Whether the two are sure to paint the same textures.
    pub fn has_textures_of(&self, other: &Self) -> bool {
        crate::GENES
            .iter()
            .filter(|gene| gene.group != "Form")
            .all(|gene| gene.get(self) == gene.get(other))
    }

    /// Paints its textures.
    pub fn textures(&self) -> Textures {
        let dna = self.clamped();
        let [bark, bark_normals] = bark::paint(&dna);
        Textures { bark, bark_normals, foliage: foliage::paint(&dna) }
    }
}
