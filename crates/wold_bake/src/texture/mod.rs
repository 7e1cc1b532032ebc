//! Ground textures: generated or read, brought to a colour, and mipmapped.

mod canvas;
mod image_file;
mod looks;
mod patterns;

pub(crate) use image_file::ImageFile;
pub(crate) use looks::defaults;

use wold_core::Result;
use wold_format::GroundTexture;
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
}

/// The images that a material names.
pub(crate) struct MaterialImages {
    pub(crate) albedo: Option<ImageFile>,
    pub(crate) normal: Option<ImageFile>,
    pub(crate) height: Option<ImageFile>,
}

impl MaterialImages {
    pub(crate) fn each(&self) -> [Option<&ImageFile>; 3] {
        [self.albedo.as_ref(), self.normal.as_ref(), self.height.as_ref()]
    }
}

/// Returns a material's texture of `size` texels a side, and its mean linear colour.
///
/// `images` take the place of what `look` would generate, and `color` sets the mean, in sRGB.
pub(crate) fn make(
    size: u32,
    look: GeneratedTexture,
    color: Option<[u8; 3]>,
    images: &MaterialImages,
) -> Result<(GroundTexture, Color)> {
    let generated = if images.albedo.is_some() { GeneratedTexture::Plain } else { look };
    let mut texels = looks::paint(generated, size as usize).texels();
    apply_images(&mut texels, images, size)?;

    // A user's albedo keeps its own colour, unless the material gives one.
    let default_color = images.albedo.is_none().then(|| defaults(look).color);
    normalise(&mut texels, color.or(default_color).map(|srgb| srgb.map(from_srgb)));

    let mut levels = vec![encode(&texels)];
    while texels.len() > 1 {
        texels = halved(&texels);
        levels.push(encode(&texels));
    }
    Ok((GroundTexture::new(levels), texels[0].color))
}

/// Replaces each part of the texels for which there is an image.
fn apply_images(texels: &mut [Texel], images: &MaterialImages, size: u32) -> Result<()> {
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
        for (texel, [right, up, _]) in texels.iter_mut().zip(image.decode(size)?) {
            texel.normal = [f32::from(right) / 127.5 - 1.0, 1.0 - f32::from(up) / 127.5];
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
    }
}

/// One mip level as [`GroundTexture`] lays it out: colours and heights, then normals and occlusion.
fn encode(texels: &[Texel]) -> Vec<u8> {
    let unsigned = |unit: f32| (unit * 255.0 + 0.5) as u8;
    let signed = |value: f32| (128.5 + 127.0 * value) as u8;
    let mut bytes = Vec::with_capacity(8 * texels.len());
    for texel in texels {
        let [red, green, blue] = texel.color.map(f32::sqrt);
        bytes.extend([red, green, blue, texel.height].map(unsigned));
    }
    for texel in texels {
        let [x, y] = texel.normal.map(signed);
        bytes.extend([x, y, unsigned(texel.occlusion), 0]);
    }
    bytes
}
