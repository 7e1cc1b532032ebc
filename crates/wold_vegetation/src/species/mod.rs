//! What a layer's instances look like: a pool of variants, each with meshes and an impostor.

mod grown;
mod impostor;
mod mesh;
mod rock;
mod shape;
mod sward;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use wold_mesh::Bitmap;

pub use self::grown::Growing;
pub use self::impostor::{AZIMUTHS, ELEVATIONS, IMPOSTOR_MIPS};
pub use self::mesh::{Mesh, Vertex, Wear, resized};
pub use self::rock::rocks;
pub use self::shape::{Collider, Shape};
pub use self::sward::sward;

/// The most levels of detail that are meshes.
pub const MAX_LEVELS: usize = 4;
/// The most times that a species' textures are halved, and its finest meshes dropped, to fit a budget.
pub const MAX_COARSENESS: u32 = 3;
/// Each level's share of the first one's triangles, unless a species makes its own.
pub const LEVEL_SHARES: [f32; MAX_LEVELS] = [1.0, 0.38, 0.14, 0.055];

/// A species' meshes, before anything is worked out from them.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// Each variant's levels, from the finest. All have as many.
    pub variants: Vec<Vec<Mesh>>,
    /// The pixels of size below which each level gives way to the next.
    pub least_pixels: Vec<f32>,
    /// Metres by which a gale moves the trunk's top, a branch and a leaf.
    pub sway: Vec3,
    /// Whether it takes on the colour of the ground even up close, and is lit as that is.
    pub is_sward: bool,
    /// Whether all of it leans with the ground, and not just its foot.
    pub lies_flat: bool,
    /// Texels along a side of each view of its impostors, or 0 for none.
    pub impostor_texels: usize,
}

/// What is known of a species before its file has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Each variant's.
    pub shapes: Vec<Shape>,
    /// As in its [`Form`].
    pub least_pixels: Vec<f32>,
    /// Likewise.
    pub sway: Vec3,
    /// Likewise.
    pub is_sward: bool,
    /// Likewise.
    pub lies_flat: bool,
    /// Whether it has impostors.
    pub has_impostor: bool,
    /// The mean linear colour of its leaves, or of all of it if it has none.
    pub color: Vec3,
    /// The share of what is seen of it that is leaves.
    pub leafiness: f32,
    /// The graphics memory that it takes at each coarseness.
    pub bytes: [u64; MAX_COARSENESS as usize + 1],
}

/// A species' file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Species {
    /// As in its [`Form`].
    pub variants: Vec<Vec<Mesh>>,
    /// Squares of one size, which vertices name by their index.
    pub textures: Vec<Texture>,
    /// For each variant, its colour and cover from every side; and then its normal and depth.
    pub impostors: Vec<Texture>,
}

/// A picture, and how its mipmaps are made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Texture {
    /// In sRGB, drawn only where it is half opaque.
    Color(Bitmap),
    /// Normals, with green up.
    Normals(Bitmap),
}

impl Texture {
    /// The picture.
    pub fn bitmap(&self) -> &Bitmap {
        let (Self::Color(bitmap) | Self::Normals(bitmap)) = self;
        bitmap
    }

    /// Itself and each half of that. Leaves cover as much in each as in the first.
    pub fn mipmaps(&self) -> Vec<Bitmap> {
        match self {
            Self::Color(bitmap) => bitmap.masked_mipmaps(),
            Self::Normals(bitmap) => bitmap.mipmaps(false),
        }
    }
}

impl Form {
    /// The triangles that the finest mesh of something of this size may have.
    pub fn triangles(metres: f32, is_detail: bool) -> usize {
        if is_detail { 700 } else { (metres * 1100.0).clamp(3600.0, 18_000.0) as usize }
    }

    /// A form with the usual distances for meshes of [`LEVEL_SHARES`].
    pub fn usual(variants: Vec<Vec<Mesh>>, sway: Vec3, is_detail: bool) -> Self {
        let (least_pixels, impostor_texels) = if is_detail {
            (vec![170.0, 70.0, 28.0, 1.0], 0)
        } else {
            (vec![460.0, 230.0, 125.0, 76.0], 64)
        };
        Self { variants, least_pixels, sway, impostor_texels, ..Self::default() }
    }

    /// Makes it `factor` times as large.
    pub fn scale(&mut self, factor: f32) {
        self.sway *= factor;
        let vertices = self.variants.iter_mut().flatten().flat_map(|mesh| &mut mesh.vertices);
        vertices.for_each(|vertex| vertex.position = vertex.position.map(|metres| metres * factor));
    }

    /// All of its summary but its colour, given the texels of its textures.
    pub fn summary(&self, collider: Option<Collider>, texels: usize) -> Summary {
        let impostors =
            2 * self.variants.len() * AZIMUTHS * ELEVATIONS * self.impostor_texels.pow(2);
        let bytes = std::array::from_fn(|coarseness| {
            let meshes =
                self.variants.iter().flat_map(|levels| &levels[coarseness.min(levels.len() - 1)..]);
            (meshes.map(Mesh::bytes).sum::<usize>()
                + (((texels + impostors) * 16 / 3) >> (2 * coarseness))
                + 1024) as u64
        });
        Summary {
            shapes: self
                .variants
                .iter()
                .map(|levels| Shape::of(levels, collider, self.lies_flat))
                .collect(),
            least_pixels: self.least_pixels.clone(),
            sway: self.sway,
            is_sward: self.is_sward,
            lies_flat: self.lies_flat,
            has_impostor: self.impostor_texels > 0,
            color: Vec3::ONE,
            leafiness: 1.0,
            bytes,
        }
    }

    /// Gives all levels one outline, draws its impostors, and finds its colour.
    pub fn finish(
        mut self,
        textures: Vec<Texture>,
        collider: Option<Collider>,
    ) -> (Summary, Species) {
        let mut summary = self
            .summary(collider, textures.iter().map(|texture| texture.bitmap().pixels.len()).sum());
        let mipmaps: Vec<Vec<Bitmap>> = textures.iter().map(Texture::mipmaps).collect();
        let (mut impostors, mut seen) = (Vec::new(), impostor::Tally::default());
        for (levels, shape) in self.variants.iter_mut().zip(&summary.shapes) {
            if !self.lies_flat {
                impostor::match_outlines(levels, shape, &mipmaps);
            }
            let pair = impostor::draw(
                &levels[1.min(levels.len() - 1)],
                shape,
                &mipmaps,
                self.impostor_texels.max(16),
                &mut seen,
            );
            impostors.extend(pair.into_iter().filter(|_| summary.has_impostor));
        }
        (summary.color, summary.leafiness) = seen.color_and_leafiness();
        (summary, Species { variants: self.variants, textures, impostors })
    }
}

impl Summary {
    /// Metres from the foot to the farthest side of any variant.
    pub fn radius(&self) -> f32 {
        self.shapes.iter().map(|shape| shape.radius).fold(0.0, f32::max)
    }

    /// Metres from the foot to the top of the tallest variant.
    pub fn height(&self) -> f32 {
        self.shapes.iter().map(|shape| shape.heights[1]).fold(0.01, f32::max)
    }

    /// The metres by which it is judged how large an instance looks.
    pub fn size(&self) -> f32 {
        self.height().max(self.radius())
    }
}

impl Species {
    /// Whether its parts agree with one another and with its summary, as those of a sound file do.
    pub fn fits(&self, summary: &Summary) -> bool {
        let are_alike = |textures: &[Texture]| {
            textures.iter().map(Texture::bitmap).all(|bitmap| {
                bitmap.size == textures[0].bitmap().size
                    && bitmap.size.iter().all(|side| side.is_power_of_two() && *side >= 8)
                    && bitmap.pixels.len() == bitmap.size[0] * bitmap.size[1]
            })
        };
        self.variants.len() == summary.shapes.len()
            && self.variants.iter().all(|levels| levels.len() == summary.least_pixels.len())
            && self.impostors.len() == 2 * self.variants.len() * usize::from(summary.has_impostor)
            && !self.textures.is_empty()
            && are_alike(&self.textures)
            && are_alike(&self.impostors)
    }
}
