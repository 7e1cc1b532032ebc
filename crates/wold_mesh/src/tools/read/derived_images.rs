//! Makes the images that a material needs where Bevy lacks one of glTF's factors or models.

use glam::{Vec3, Vec4};
use image::imageops::{self, FilterType};
use image::{Rgba, RgbaImage};
use wold_core::Result;

use super::specular_glossiness::SpecularGlossiness;
use crate::{from_srgb, to_srgb};

/// How one of a scene's images is made from the file's, which it names by index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ImageRecipe {
    /// The file's image as it is.
    Unchanged(usize),
    /// A normal map whose slopes are multiplied by `scale`.
    ScaledNormals { image: usize, scale: f32 },
    /// An occlusion map that darkens only by a share, its `strength`.
    WeakenedOcclusion { image: usize, strength: f32 },
    /// The base colour of a specular-glossiness material.
    ConvertedColor(SpecularGlossinessImages),
    /// The metalness and roughness of a specular-glossiness material.
    ConvertedMetallicRoughness(SpecularGlossinessImages),
}

/// A specular-glossiness material with at least one image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SpecularGlossinessImages {
    pub factors: SpecularGlossiness,
    pub diffuse: Option<usize>,
    pub specular_glossiness: Option<usize>,
}

impl ImageRecipe {
    /// The file's image that this one is named after.
    pub(super) fn main_image(&self) -> usize {
        match *self {
            Self::Unchanged(image)
            | Self::ScaledNormals { image, .. }
            | Self::WeakenedOcclusion { image, .. } => image,
            Self::ConvertedColor(images) => {
                images.diffuse.or(images.specular_glossiness).unwrap_or_default()
            }
            Self::ConvertedMetallicRoughness(images) => {
                images.specular_glossiness.or(images.diffuse).unwrap_or_default()
            }
        }
    }

    /// Works out the image's texels. `decode` gives those of one of the file's images.
    pub(super) fn make(&self, decode: impl Fn(usize) -> Result<RgbaImage>) -> Result<RgbaImage> {
        match *self {
            Self::Unchanged(image) => decode(image),
            Self::ScaledNormals { image, scale } => {
                let mut normals = decode(image)?;
                for texel in normals.pixels_mut() {
                    let stored = 2.0 * linear_data(texel).truncate() - 1.0;
                    let normal = (stored * Vec3::new(scale, scale, 1.0)).normalize_or(Vec3::Z);
                    *texel = Rgba((0.5 * normal + 0.5).extend(1.0).to_array().map(to_byte));
                }
                Ok(normals)
            }
            Self::WeakenedOcclusion { image, strength } => {
                let mut occlusion = decode(image)?;
                for texel in occlusion.pixels_mut() {
                    let light = to_byte(1.0 + strength * (linear_data(texel).x - 1.0));
                    *texel = Rgba([light, light, light, u8::MAX]);
                }
                Ok(occlusion)
            }
            Self::ConvertedColor(images) => images.map_texels(decode, |surface| {
                let color = surface.to_metallic_roughness().base_color;
                Rgba([to_srgb(color.x), to_srgb(color.y), to_srgb(color.z), to_byte(color.w)])
            }),
            Self::ConvertedMetallicRoughness(images) => images.map_texels(decode, |surface| {
                let converted = surface.to_metallic_roughness();
                Rgba([0, to_byte(converted.roughness), to_byte(converted.metallic), u8::MAX])
            }),
        }
    }
}

impl SpecularGlossinessImages {
    /// An image of what `texel_of` makes of the material at each texel, as large as the larger of its images.
    fn map_texels(
        &self,
        decode: impl Fn(usize) -> Result<RgbaImage>,
        texel_of: impl Fn(SpecularGlossiness) -> Rgba<u8>,
    ) -> Result<RgbaImage> {
        let decode_or_white = |image: Option<usize>| match image {
            Some(image) => decode(image),
            None => Ok(RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4]))),
        };
        let diffuse = decode_or_white(self.diffuse)?;
        let specular = decode_or_white(self.specular_glossiness)?;
        let width = diffuse.width().max(specular.width());
        let height = diffuse.height().max(specular.height());
        let diffuse = imageops::resize(&diffuse, width, height, FilterType::Triangle);
        let specular = imageops::resize(&specular, width, height, FilterType::Triangle);
        Ok(RgbaImage::from_fn(width, height, |x, y| {
            let specular = linear_color(specular.get_pixel(x, y));
            texel_of(SpecularGlossiness {
                diffuse: self.factors.diffuse * linear_color(diffuse.get_pixel(x, y)),
                specular: self.factors.specular * specular.truncate(),
                glossiness: self.factors.glossiness * specular.w,
            })
        }))
    }
}

/// A texel that holds data, with each channel from 0 to 1.
fn linear_data(texel: &Rgba<u8>) -> Vec4 {
    Vec4::from(texel.0.map(f32::from)) / 255.0
}

/// A texel that holds an sRGB colour and a linear alpha, with each channel from 0 to 1.
fn linear_color(&Rgba([red, green, blue, alpha]): &Rgba<u8>) -> Vec4 {
    Vec4::new(from_srgb(red), from_srgb(green), from_srgb(blue), f32::from(alpha) / 255.0)
}

fn to_byte(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}
