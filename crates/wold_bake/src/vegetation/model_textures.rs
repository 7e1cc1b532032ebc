//! Turns the materials of a user's glTF plant into one set of square textures of the same size.

use std::path::Path;

use glam::{DVec4, Vec3};
use image::RgbaImage;
use image::imageops::{self, FilterType};
use wold_core::{Error, Result};
use wold_mesh::tools::{Scene, decode_image};
use wold_mesh::{Alpha, Bitmap, Material, TextureSlot};
use wold_vegetation::species::{PartMaterial, SpeciesTexture, resized};

use super::model::is_leaf;

const MAX_TEXTURES: usize = 16;
/// The least texels along the side of a plant's textures.
const MIN_SIDE: u32 = 8;
/// The most texels along the side of a plant's textures.
const MAX_SIDE: u32 = 1024;
/// Plants are never blended, so a blended material is cut off at this alpha.
const BLENDED_CUTOFF: f32 = 0.4;
/// The alpha from which a plant's texel is drawn.
const DRAWN_ALPHA: u8 = 128;

/// What one of a plant's textures is made from.
#[derive(Clone, Copy, PartialEq)]
enum TextureSource {
    /// Nothing: it is plain white.
    White,
    /// The scene's image with an index, whose texels are drawn from an alpha of `cutoff`.
    Color { image: usize, cutoff: u8 },
    /// The scene's normal map with an index.
    Normals { image: usize },
}

impl TextureSource {
    fn of_color(material: &Material) -> Self {
        let Some(map) = material.map(TextureSlot::BaseColor) else { return Self::White };
        let cutoff = match material.alpha {
            Alpha::Opaque => 0.0,
            Alpha::Mask(cutoff) => cutoff,
            Alpha::Blend => BLENDED_CUTOFF,
        };
        Self::Color { image: map.image, cutoff: (cutoff * 255.0) as u8 }
    }

    /// Decodes the image, if there is one. `file` is the model's.
    fn decode(self, scene: &Scene, file: &Path) -> Result<Option<RgbaImage>> {
        let (Self::Color { image, .. } | Self::Normals { image }) = self else { return Ok(None) };
        let image = &scene.images[image];
        let path = match &image.uri {
            Some(uri) => file.with_file_name("").join(uri),
            None => file.to_owned(),
        };
        decode_image(&image.bytes, &path).map(Some)
    }
}

/// Returns a plant's textures, and for each of the scene's materials, which of them it uses.
pub(super) fn convert_materials(
    scene: &Scene,
    file: &Path,
) -> Result<(Vec<SpeciesTexture>, Vec<PartMaterial>)> {
    let mut sources = Vec::new();
    let mut materials = Vec::new();
    for (_, material) in &scene.materials {
        let texture = index_of(&mut sources, TextureSource::of_color(material));
        // Texture 0 is always a colour, so it stands for no normal map.
        let normals = match material.map(TextureSlot::Normal) {
            Some(map) if !is_leaf(material) => {
                index_of(&mut sources, TextureSource::Normals { image: map.image })
            }
            _ => 0,
        };
        let color = Vec3::from_slice(&material.base_color);
        materials.push(PartMaterial {
            texture,
            normal_map: normals,
            is_leaf: is_leaf(material),
            color,
        });
    }
    if sources.len() > MAX_TEXTURES {
        let cause = format!("a plant has at most {MAX_TEXTURES} colour and normal textures");
        return Err(Error::new(file, cause, "merge its materials"));
    }

    let images: Vec<Option<RgbaImage>> =
        sources.iter().map(|source| source.decode(scene, file)).collect::<Result<_>>()?;
    let largest = images.iter().flatten().map(longer_side).fold(MIN_SIDE, u32::max);
    let side = largest.next_power_of_two().min(MAX_SIDE);
    let textures = sources.into_iter().zip(images).map(|(source, image)| match (source, image) {
        (TextureSource::Color { cutoff, .. }, Some(image)) => color_texture(image, cutoff, side),
        (_, Some(image)) => {
            SpeciesTexture::Normals(resized(&supersampled(&image, side), side as usize))
        }
        (_, None) => {
            let pixels = vec![[255; 4]; side.pow(2) as usize];
            SpeciesTexture::Color(Bitmap { size: [side as usize; 2], pixels })
        }
    });
    Ok((textures.collect(), materials))
}

/// The index of a source in a list, to which it is added if it is new.
fn index_of(sources: &mut Vec<TextureSource>, source: TextureSource) -> u8 {
    let index = sources.iter().position(|&known| known == source).unwrap_or_else(|| {
        sources.push(source);
        sources.len() - 1
    });
    index as u8
}

fn longer_side(image: &RgbaImage) -> u32 {
    image.width().max(image.height())
}

/// Stretches an image to a square of 1, 2 or 4 times `side`, from which it is then averaged down.
fn supersampled(image: &RgbaImage, side: u32) -> Bitmap {
    let large_side = longer_side(image).next_power_of_two().clamp(side, 4 * side);
    let square = imageops::resize(image, large_side, large_side, FilterType::Triangle);
    Bitmap {
        size: [large_side as usize; 2],
        pixels: square.pixels().map(|pixel| pixel.0).collect(),
    }
}

/// A colour texture whose alpha is scaled so that `cutoff` becomes [`DRAWN_ALPHA`]. A cutoff of 0 means opaque.
fn color_texture(mut image: RgbaImage, cutoff: u8, side: u32) -> SpeciesTexture {
    if cutoff > 0 {
        fill_clear_texels(&mut image);
    }
    let mut square = supersampled(&image, side);
    for [.., alpha] in &mut square.pixels {
        let scaled = (u32::from(*alpha) * u32::from(DRAWN_ALPHA)).checked_div(cutoff.into());
        *alpha = scaled.unwrap_or(255).min(255) as u8;
    }
    SpeciesTexture::Color(resized(&square, side as usize))
}

/// Gives clear texels the mean colour, so that whatever was left in them cannot fringe the leaves.
fn fill_clear_texels(image: &mut RgbaImage) {
    // The sum's w counts the texels.
    let mut sum = DVec4::ZERO;
    for pixel in image.pixels() {
        let [red, green, blue, alpha] = pixel.0;
        if alpha >= DRAWN_ALPHA {
            sum += DVec4::new(red.into(), green.into(), blue.into(), 1.0);
        }
    }
    let mean = (sum / sum.w.max(1.0)).with_w(0.0).to_array().map(|value| value as u8);
    for pixel in image.pixels_mut() {
        if let [.., 0] = pixel.0 {
            pixel.0 = mean;
        }
    }
}
