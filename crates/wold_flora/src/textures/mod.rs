//! The textures of a species' 3D meshes.

mod bark;
mod blade;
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

/// A quarter of the foliage atlas. They are in rows from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtlasCell {
    Leaves,
    OtherLeaves,
    Blossom,
    Flower,
}

/// Pixels along a side of the foliage atlas.
const ATLAS_SIDE: usize = 1024;
/// Keeps cells from bleeding into each other in mipmaps, as a share of a cell.
const MARGIN: f32 = 0.02;
/// A place in the foliage texture that is solid leaf, for a grammar's polygons.
pub(crate) const SOLID_LEAF_UV: [f32; 2] = [0.992, 0.992];

impl AtlasCell {
    /// The texture coordinates of a point from −1 to 1 across the cell, and from 0 to 1 up it.
    #[inline]
    pub(crate) fn uv(self, across: f32, up: f32) -> [f32; 2] {
        // The flower leaves a corner free, for the solid leaf.
        let margin = if self == Self::Flower { MARGIN * 4.0 } else { MARGIN };
        let in_cell = Vec2::new(across * 0.5 + 0.5, 1.0 - up) * (1.0 - 2.0 * margin) + margin;
        let corner = Vec2::new((self as u32 % 2) as f32, (self as u32 / 2) as f32);
        ((in_cell + corner) * 0.5).into()
    }

    /// Whether the cell holds the atlas's pixel with this index.
    fn contains_pixel(self, index: usize) -> bool {
        let column = index % ATLAS_SIDE * 2 / ATLAS_SIDE;
        let row = index / ATLAS_SIDE * 2 / ATLAS_SIDE;
        row * 2 + column == self as usize
    }
}

impl Dna {
    /// Whether `self` and `other` are sure to paint the same textures.
    pub fn has_textures_of(&self, other: &Self) -> bool {
        crate::GENES
            .iter()
            .filter(|gene| !["Form", "Seasons"].contains(&gene.group))
            .all(|gene| gene.get(self) == gene.get(other))
    }

    /// Paints the species' textures.
    pub fn textures(&self) -> Textures {
        let dna = self.clamped();
        let [bark, bark_normals] = bark::paint(&dna);
        Textures { bark, bark_normals, foliage: foliage::paint(&dna) }
    }

    /// Paints what is left of [`Textures::foliage`] once the leaves have fallen: twigs, or for a herb nothing.
    pub fn bare_foliage(&self) -> Bitmap {
        foliage::paint_bare(&self.clamped())
    }
}
