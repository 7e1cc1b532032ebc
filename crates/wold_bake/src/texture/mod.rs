//! Ground textures: generated or read, brought to a colour, mipmapped and compressed.

mod blocks;
mod canvas;
mod image_file;
mod looks;
mod patterns;

pub(crate) use image_file::ImageFile;
pub(crate) use looks::defaults;

use ctt::Quality;
use serde::{Deserialize, Serialize};
use wold_core::Result;
use wold_format::{GroundTexture, TexelEncoding, TextureLevel};
use wold_mesh::from_srgb;
use wold_source::GeneratedTexture;

/// After normalising, heights lie this far from their middle on average, in a range of 0 to 1.
const HEIGHT_SPREAD: f32 = 0.18;

/// Linear red, green and blue.
type Color = [f32; 3];

/// One texel of a ground texture, before it is encoded.
#[derive(Clone, Copy)]
struct Texel {
    color: Color,
    /// Where two materials meet, the higher one shows.
    height: f32,
    /// The normal's x (right) and y (down).
    normal: [f32; 2],
    /// The share of ambient light that reaches the texel.
    occlusion: f32,
    /// Perceptual roughness. Only how it differs from the mean is stored.
    roughness: f32,
}

/// The images that a material names.
pub(crate) struct MaterialImages {
    pub(crate) albedo: Option<ImageFile>,
    pub(crate) normal: Option<ImageFile>,
    pub(crate) height: Option<ImageFile>,
    pub(crate) roughness: Option<ImageFile>,
    pub(crate) occlusion: Option<ImageFile>,
    /// Occlusion in red, and roughness in green.
    pub(crate) arm: Option<ImageFile>,
}

impl MaterialImages {
    pub(crate) fn each(&self) -> [Option<&ImageFile>; 6] {
        [&self.albedo, &self.normal, &self.height, &self.roughness, &self.occlusion, &self.arm]
            .map(Option::as_ref)
    }
}

/// All that a material's texture follows from, besides its images.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Recipe {
    /// Texels along a side.
    pub(crate) size: u32,
    /// What is generated, as far as no image takes its place.
    pub(crate) look: GeneratedTexture,
    /// The mean colour to bring it to, in sRGB.
    pub(crate) color: Option<[u8; 3]>,
    /// Whether the normal map has green down.
    pub(crate) is_normal_directx: bool,
}

/// The means of a finished texture.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TextureMeans {
    pub(crate) color: Color,
    /// It is `None` if no image gives the roughness.
    pub(crate) roughness: Option<f32>,
}

/// Returns a material's texture, and its means.
pub(crate) fn make(
    recipe: Recipe,
    images: &MaterialImages,
) -> Result<(GroundTexture, TextureMeans)> {
    let generated = if images.albedo.is_some() { GeneratedTexture::Plain } else { recipe.look };
    let mut texels = looks::paint(generated, recipe.size as usize).texels();
    apply_images(&mut texels, images, recipe)?;

    // A user's albedo keeps its own colour, unless the material gives one.
    let default_color = images.albedo.is_none().then(|| defaults(recipe.look).color);
    normalise(&mut texels, recipe.color.or(default_color).map(|srgb| srgb.map(from_srgb)));
    let mean_roughness = mean(&texels, |texel| texel.roughness);

    // Every world has generated textures, whose noise hides what a quick encoder gets wrong.
    let has_images = images.each().iter().any(Option::is_some);
    let quality = if has_images { Quality::VeryFast } else { Quality::UltraFast };
    let mut levels = vec![blocks::compress(&encode(&texels, mean_roughness), quality)];
    while texels.len() > 1 {
        texels = halved(&texels);
        levels.push(blocks::compress(&encode(&texels, mean_roughness), quality));
    }

    let has_roughness = images.roughness.is_some() || images.arm.is_some();
    let means =
        TextureMeans { color: texels[0].color, roughness: has_roughness.then_some(mean_roughness) };
    Ok((GroundTexture { encoding: TexelEncoding::Blocks, levels }, means))
}

/// Replaces each part of the texels for which there is an image.
fn apply_images(texels: &mut [Texel], images: &MaterialImages, recipe: Recipe) -> Result<()> {
    let size = recipe.size;
    let unit = |byte: u8| f32::from(byte) / 255.0;
    if let Some(image) = &images.albedo {
        for (texel, srgb @ [_, green, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.color = srgb.map(from_srgb);
            // Without a height map, brighter counts as higher.
            texel.height = f32::from(green);
        }
    }
    if let Some(image) = &images.height {
        for (texel, [_, green, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.height = f32::from(green);
        }
    }
    if let Some(image) = &images.normal {
        let green_to_down = if recipe.is_normal_directx { 1.0 } else { -1.0 };
        for (texel, [red, green, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.normal = [2.0 * unit(red) - 1.0, (2.0 * unit(green) - 1.0) * green_to_down];
        }
    }
    if let Some(image) = images.occlusion.as_ref().or(images.arm.as_ref()) {
        for (texel, [red, _, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.occlusion = unit(red);
        }
    }
    if let Some(image) = images.roughness.as_ref().or(images.arm.as_ref()) {
        for (texel, [_, green, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.roughness = unit(green);
        }
    }
    Ok(())
}

/// The mean of one value of each texel.
fn mean(texels: &[Texel], value: impl Fn(&Texel) -> f32) -> f32 {
    let sum: f64 = texels.iter().map(|texel| f64::from(value(texel))).sum();
    (sum / texels.len() as f64) as f32
}

/// Brings the mean to `color`, and centres and spreads the heights, so that no material wins a
/// blend by being brighter.
fn normalise(texels: &mut [Texel], color: Option<Color>) {
    let gains: Color = std::array::from_fn(|channel| match color {
        Some(color) => color[channel] / mean(texels, |texel| texel.color[channel]).max(1e-6),
        None => 1.0,
    });
    let middle = mean(texels, |texel| texel.height);
    let spread = mean(texels, |texel| (texel.height - middle).abs()).max(1e-4);
    for texel in texels {
        for (channel, gain) in texel.color.iter_mut().zip(gains) {
            *channel = (*channel * gain).clamp(0.0, 1.0);
        }
        texel.height = (0.5 + HEIGHT_SPREAD * (texel.height - middle) / spread).clamp(0.0, 1.0);
    }
}

/// The next mip level, by a box filter.
fn halved(texels: &[Texel]) -> Vec<Texel> {
    let size = texels.len().isqrt();
    let mut smaller = Vec::with_capacity(texels.len() / 4);
    for rows in texels.chunks_exact(2 * size) {
        let (north, south) = rows.split_at(size);
        for x in (0..size).step_by(2) {
            smaller.push(average([north[x], north[x + 1], south[x], south[x + 1]]));
        }
    }
    smaller
}

fn average([a, b, c, d]: [Texel; 4]) -> Texel {
    let mean =
        |value: &dyn Fn(&Texel) -> f32| (value(&a) + value(&b) + value(&c) + value(&d)) / 4.0;
    Texel {
        color: std::array::from_fn(|channel| mean(&|texel| texel.color[channel])),
        height: mean(&|texel| texel.height),
        normal: std::array::from_fn(|axis| mean(&|texel| texel.normal[axis])),
        occlusion: mean(&|texel| texel.occlusion),
        roughness: mean(&|texel| texel.roughness),
    }
}

/// One mip level in plain texels.
fn encode(texels: &[Texel], mean_roughness: f32) -> TextureLevel {
    let unsigned = |unit: f32| (unit * 255.0 + 0.5) as u8;
    let signed = |value: f32| (128.5 + 127.0 * value) as u8;
    let mut level = TextureLevel {
        size: texels.len().isqrt() as u32,
        color_and_height: Vec::with_capacity(4 * texels.len()),
        normals: Vec::with_capacity(2 * texels.len()),
        occlusion_and_roughness: Vec::with_capacity(2 * texels.len()),
    };
    for texel in texels {
        let [red, green, blue] = texel.color.map(f32::sqrt);
        let roughness = 0.5 + 0.5 * (texel.roughness - mean_roughness);
        level.color_and_height.extend([red, green, blue, texel.height].map(unsigned));
        level.normals.extend(texel.normal.map(signed));
        level.occlusion_and_roughness.extend([texel.occlusion, roughness].map(unsigned));
    }
    level
}
