//! The procedural textures of one DNA.

use bevy::image::{ImageAddressMode, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
use wold_flora::Dna;

use crate::texture::mipmapped_image;

/// The coarsest mip level of the foliage atlas that is sampled. Below its 32 pixels the atlas's
/// cells run together, and leaf cards would show as squares.
const MAX_FOLIAGE_MIP: f32 = 5.0;

/// The images that all 3D plants of one DNA share.
pub(super) struct PlantTextures {
    /// The wood's base colour.
    pub(super) bark: Image,
    /// The wood's normal map.
    pub(super) bark_normals: Image,
    /// An atlas of leaves and flowers, with alpha.
    pub(super) foliage: Image,
}

impl PlantTextures {
    /// Draws the textures and their mipmaps, which is too slow for the main thread. Bark is
    /// sampled with the given anisotropy.
    pub(super) fn generate(dna: &Dna, anisotropy: u16) -> Self {
        let bitmaps = dna.textures();
        let repeating = ImageSamplerDescriptor {
            address_mode_u: ImageAddressMode::Repeat,
            address_mode_v: ImageAddressMode::Repeat,
            ..ImageSamplerDescriptor::linear()
        };
        let bark_sampler =
            ImageSamplerDescriptor { anisotropy_clamp: anisotropy, ..repeating.clone() };
        let foliage_sampler =
            ImageSamplerDescriptor { lod_max_clamp: MAX_FOLIAGE_MIP, ..repeating };

        let bark_levels = bitmaps.bark.mipmaps(true);
        let normal_levels = bitmaps.bark_normals.mipmaps(false);
        let foliage_levels = bitmaps.foliage.masked_mipmaps();
        Self {
            bark: mipmapped_image(bark_levels, Rgba8UnormSrgb, bark_sampler.clone()),
            bark_normals: mipmapped_image(normal_levels, Rgba8Unorm, bark_sampler),
            foliage: mipmapped_image(foliage_levels, Rgba8UnormSrgb, foliage_sampler),
        }
    }
}
