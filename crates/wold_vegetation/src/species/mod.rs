//! What a layer's instances look like: a pool of variants, each with meshes and an impostor.
//!
//! A [`GrowthRecipe`], [`rocks`], [`logs`], [`grass_tufts`] or a model gives [`SpeciesMeshes`] and textures.
//! [`SpeciesMeshes::finish`] turns those into a [`Species`] to store, and its [`SpeciesSummary`].

mod bounds;
mod grass;
mod grown;
mod impostor;
mod log;
mod mesh;
mod render;
mod rock;
mod seasons;
mod silhouette;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use wold_mesh::Bitmap;

pub use self::bounds::{ColliderKind, VariantBounds};
pub use self::grass::grass_tufts;
pub use self::grown::GrowthRecipe;
pub use self::impostor::{AZIMUTHS, ELEVATIONS, IMPOSTOR_MIPS};
pub use self::log::logs;
pub use self::mesh::{PartMaterial, SpeciesMesh, SpeciesVertex, resized};
use self::render::{ColorTally, VariantRenderer};
pub use self::rock::{RockKind, rocks};
pub use self::seasons::{BARE_FOLIAGE_TEXTURE, SeasonalFoliage};

/// The most levels of detail that are meshes.
pub const MAX_LEVELS: usize = 4;
/// The most times that a species' textures are halved, and its finest meshes dropped, to fit a budget.
pub const MAX_COARSENESS: u32 = 3;
/// Each level's share of the first one's triangles, unless a species makes its own.
pub const LEVEL_SHARES: [f32; MAX_LEVELS] = [1.0, 0.3, 0.085, 0.022];

/// A level's error is about its size over the square root of its triangles, since they share its
/// surface out. It takes over once that error is below this many pixels.
const MAX_ERROR_PIXELS: f32 = 9.0;
/// Texels along the side of each view of an impostor.
const IMPOSTOR_TEXELS: usize = 64;
/// An impostor takes over below this many pixels, where each of its texels covers little more than one.
const IMPOSTOR_PIXELS: f32 = 80.0;
/// In a gale's strongest gust, no vertex moves more than this many times its sway.
const MAX_SWAY_FACTOR: f32 = 2.5;
/// A texel is drawn if its alpha is at least this.
const ALPHA_CUTOFF: u8 = 128;
/// A species with no impostors is still rendered at this many texels a view, to find its colour.
const MIN_VIEW_TEXELS: usize = 16;

/// A species' meshes, before its bounds, colour and impostors are worked out from them.
#[derive(Clone, Debug, Default)]
pub struct SpeciesMeshes {
    /// Each variant's levels, from the finest. All have as many.
    pub variants: Vec<Vec<SpeciesMesh>>,
    /// For each level of detail, the size on screen in pixels below which it gives way to the next.
    pub min_pixels: Vec<f32>,
    /// Metres by which a gale moves the trunk's top, a branch and a leaf.
    pub sway: Vec3,
    /// Whether the species takes on the colour of the ground even up close, and is lit as that is.
    pub is_grass_tuft: bool,
    /// Whether all of an instance leans with the ground, and not just its foot.
    pub lies_flat: bool,
    /// Texels along a side of each view of its impostors, or 0 for none.
    pub impostor_texels: usize,
    /// The corners of the collider that an artist has made for it. With none, its shape decides.
    pub collider_points: Vec<Vec3>,
    /// Whether its textures include [`BARE_FOLIAGE_TEXTURE`], so that it needs bare impostors too.
    pub sheds_leaves: bool,
}

/// What is known of a species before its file has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpeciesSummary {
    /// The bounds and collider of each variant.
    pub variant_bounds: Vec<VariantBounds>,
    /// For each level of detail, the size on screen in pixels below which it gives way to the next.
    pub min_pixels: Vec<f32>,
    /// Metres by which a gale moves the trunk's top, a branch and a leaf.
    pub sway: Vec3,
    /// Whether the species takes on the colour of the ground even up close, and is lit as that is.
    pub is_grass_tuft: bool,
    /// Whether all of an instance leans with the ground, and not just its foot.
    pub lies_flat: bool,
    /// Whether the species has impostors.
    pub has_impostor: bool,
    /// The mean linear colour of the leaves, or of everything if there are none.
    pub color: Vec3,
    /// The share of the visible surface that is leaves.
    pub leafiness: f32,
    /// The bytes of GPU memory that the species takes at each coarseness.
    pub bytes: [u64; MAX_COARSENESS as usize + 1],
}

/// A species' baked file: all that its instances are drawn with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Species {
    /// Each variant's levels of detail, from the finest.
    pub variants: Vec<Vec<SpeciesMesh>>,
    /// Squares of one size, which vertices name by their index.
    pub textures: Vec<SpeciesTexture>,
    /// Two atlases for each variant: its colour and cover from every side, and then its normal and depth.
    /// In a species that sheds its leaves, each variant's colour and cover in winter follow.
    pub impostors: Vec<SpeciesTexture>,
}

/// A picture, and how its mipmaps are made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SpeciesTexture {
    /// A colour map in sRGB, drawn only where it is half opaque.
    Color(Bitmap),
    /// A normal map, with green up.
    Normals(Bitmap),
}

impl SpeciesTexture {
    /// The texture's pixels, at full size.
    pub fn bitmap(&self) -> &Bitmap {
        let (Self::Color(bitmap) | Self::Normals(bitmap)) = self;
        bitmap
    }

    /// The texture's mip levels, from full size. Leaves cover as much in each as in the first.
    pub fn mipmaps(&self) -> Vec<Bitmap> {
        match self {
            Self::Color(bitmap) => bitmap.masked_mipmaps(),
            Self::Normals(bitmap) => bitmap.mipmaps(false),
        }
    }
}

impl SpeciesMeshes {
    /// The triangles that the finest mesh of something of this size may have.
    pub fn triangle_budget(metres: f32, is_detail: bool) -> usize {
        if is_detail { 700 } else { (metres * 1100.0).clamp(3600.0, 18_000.0) as usize }
    }

    /// Meshes whose levels change by their projected error, and but for a detail end in an impostor.
    pub fn with_default_distances(
        variants: Vec<Vec<SpeciesMesh>>,
        sway: Vec3,
        is_detail: bool,
    ) -> Self {
        let level_count = variants.first().map_or(0, Vec::len);
        let triangles = |level: usize| {
            variants.iter().map(|levels| levels[level].indices.len() / 3).max().unwrap_or(0)
        };
        // Work from the coarsest level, so that no level ends nearer than the one before it.
        let mut pixels = if is_detail { 1.0 } else { IMPOSTOR_PIXELS };
        let mut min_pixels = vec![pixels; level_count];
        for level in (1..level_count).rev() {
            pixels = pixels.max(MAX_ERROR_PIXELS * (triangles(level) as f32).sqrt());
            min_pixels[level - 1] = pixels;
        }
        let impostor_texels = if is_detail { 0 } else { IMPOSTOR_TEXELS };
        Self { variants, min_pixels, sway, impostor_texels, ..Self::default() }
    }

    /// Makes every mesh `factor` times as large.
    pub fn scale(&mut self, factor: f32) {
        self.sway *= factor;
        for point in &mut self.collider_points {
            *point *= factor;
        }
        for mesh in self.variants.iter_mut().flatten() {
            for vertex in &mut mesh.vertices {
                vertex.position = vertex.position.map(|metres| metres * factor);
            }
        }
    }

    /// Lowers each variant by a `share` of its height.
    pub fn sink(&mut self, share: f32) {
        let mut deepest = 0.0_f32;
        for levels in &mut self.variants {
            let depth = share
                * levels[0].vertices.iter().map(|vertex| vertex.position[1]).fold(0.0, f32::max);
            deepest = deepest.max(depth);
            for vertex in levels.iter_mut().flat_map(|mesh| &mut mesh.vertices) {
                vertex.position[1] -= depth;
            }
        }
        for point in &mut self.collider_points {
            point.y -= deepest;
        }
    }

    /// The species' summary, but for its colour and leafiness, given the texels of all its textures.
    pub fn summary(&self, collider: Option<ColliderKind>, texels: usize) -> SpeciesSummary {
        let measure = |levels: &Vec<SpeciesMesh>| {
            let mut bounds = VariantBounds::measure(levels, collider, self.lies_flat);
            if collider.is_none() && !self.collider_points.is_empty() {
                bounds.solid = Some(wold_mesh::Solid::Hull(self.collider_points.clone()));
            }
            bounds
        };
        SpeciesSummary {
            variant_bounds: self.variants.iter().map(measure).collect(),
            min_pixels: self.min_pixels.clone(),
            sway: self.sway,
            is_grass_tuft: self.is_grass_tuft,
            lies_flat: self.lies_flat,
            has_impostor: self.impostor_texels > 0,
            color: Vec3::ONE,
            leafiness: 1.0,
            bytes: std::array::from_fn(|coarseness| self.gpu_bytes(texels, coarseness)),
        }
    }

    /// About the GPU memory that the species takes at a coarseness, given the texels of its textures at full size.
    fn gpu_bytes(&self, texture_texels: usize, coarseness: usize) -> u64 {
        const OVERHEAD_BYTES: usize = 1024;
        let kept_meshes =
            self.variants.iter().flat_map(|levels| &levels[coarseness.min(levels.len() - 1)..]);
        let mesh_bytes: usize = kept_meshes.map(SpeciesMesh::bytes).sum();

        let atlas_texels = AZIMUTHS * ELEVATIONS * self.impostor_texels.pow(2);
        let atlases_per_variant = if self.sheds_leaves { 3 } else { 2 };
        let texels = texture_texels + atlases_per_variant * self.variants.len() * atlas_texels;
        // A texel is four bytes, mipmaps add a third, and each halving leaves a quarter.
        let texture_bytes = (texels * 4 * 4 / 3) >> (2 * coarseness);
        (mesh_bytes + texture_bytes + OVERHEAD_BYTES) as u64
    }

    /// Gives all levels one silhouette, bakes the impostors, and finds the species' colour.
    pub fn finish(
        mut self,
        textures: Vec<SpeciesTexture>,
        collider: Option<ColliderKind>,
    ) -> (SpeciesSummary, Species) {
        let texels = textures.iter().map(|texture| texture.bitmap().pixels.len()).sum();
        let mut summary = self.summary(collider, texels);
        let mut mipmaps: Vec<Vec<Bitmap>> = textures.iter().map(SpeciesTexture::mipmaps).collect();
        let mut impostors = Vec::new();
        let mut tally = ColorTally::default();
        for (levels, bounds) in self.variants.iter_mut().zip(&summary.variant_bounds) {
            if !self.lies_flat {
                silhouette::match_to_finest(levels, bounds, &mipmaps);
            }
            let renderer =
                VariantRenderer { mesh: impostor_source(levels), bounds, mipmaps: &mipmaps };
            let atlases =
                impostor::bake(&renderer, self.impostor_texels.max(MIN_VIEW_TEXELS), &mut tally);
            if summary.has_impostor {
                impostors.extend(atlases);
            }
        }
        if self.sheds_leaves && summary.has_impostor {
            mipmaps.swap(grown::FOLIAGE.texture.into(), BARE_FOLIAGE_TEXTURE);
            for (levels, bounds) in self.variants.iter().zip(&summary.variant_bounds) {
                let renderer =
                    VariantRenderer { mesh: impostor_source(levels), bounds, mipmaps: &mipmaps };
                impostors.push(impostor::bake_bare(&renderer, self.impostor_texels));
            }
        }
        summary.color = tally.mean_color();
        summary.leafiness = tally.leaf_share();
        (summary, Species { variants: self.variants, textures, impostors })
    }
}

/// The level of a variant that its impostor is made from. The second has detail enough.
fn impostor_source(levels: &[SpeciesMesh]) -> &SpeciesMesh {
    levels.get(1).unwrap_or(&levels[0])
}

impl SpeciesSummary {
    /// The radius of a sphere around the foot that holds any variant, however it leans.
    pub fn reach(&self) -> f32 {
        let heights = self.variant_bounds.iter().flat_map(|bounds| bounds.heights);
        self.radius().hypot(heights.map(f32::abs).fold(0.0, f32::max))
    }

    /// Metres from the foot to the farthest side of any variant.
    pub fn radius(&self) -> f32 {
        self.variant_bounds.iter().map(|shape| shape.radius).fold(0.0, f32::max)
    }

    /// Metres from the foot to the top of the tallest variant.
    pub fn height(&self) -> f32 {
        self.variant_bounds
            .iter()
            .map(|&VariantBounds { heights: [_, top], .. }| top)
            .fold(0.01, f32::max)
    }

    /// The most metres by which a gale moves any vertex of an instance of scale 1.
    pub fn max_sway(&self) -> f32 {
        MAX_SWAY_FACTOR * self.sway.element_sum()
    }

    /// The size in metres by which an instance's level of detail is chosen.
    pub fn size(&self) -> f32 {
        self.height().max(self.radius())
    }
}

impl Species {
    /// Whether the species' parts agree with one another and with its summary, as those of an intact file do.
    pub fn is_valid_for(&self, summary: &SpeciesSummary) -> bool {
        let atlas_counts: &[usize] = if summary.has_impostor { &[2, 3] } else { &[0] };
        self.variants.len() == summary.variant_bounds.len()
            && self.variants.iter().all(|levels| levels.len() == summary.min_pixels.len())
            && atlas_counts.iter().any(|count| self.impostors.len() == count * self.variants.len())
            && !self.textures.is_empty()
            && form_texture_array(&self.textures)
            && form_texture_array(&self.impostors)
    }
}

/// Whether some textures can be the layers of one array: complete, of one size, and with sides that are powers of two.
fn form_texture_array(textures: &[SpeciesTexture]) -> bool {
    const MIN_SIDE: usize = 8;
    textures.iter().map(SpeciesTexture::bitmap).all(|bitmap| {
        let [width, height] = bitmap.size;
        bitmap.size == textures[0].bitmap().size
            && bitmap.size.iter().all(|&side| side.is_power_of_two() && side >= MIN_SIDE)
            && bitmap.pixels.len() == width * height
    })
}
