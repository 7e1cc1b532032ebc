//! Makes the mip levels of a model's texture, by what its material does with alpha.

use std::path::Path;

use serde::Serialize;
use wold_core::Result;

use super::{Scene, decode_image};
use crate::{Alpha, Bitmap, Material, TextureSlot, from_srgb, to_srgb};

/// The points at which a level's alpha coverage is measured.
const COVERAGE_SAMPLES: u32 = 1 << 14;
/// The most that a level's alpha is multiplied or divided by.
const MAX_ALPHA_SCALE: f32 = 64.0;

/// What a texture's alpha channel is used for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum AlphaUse {
    /// Nothing: glTF says to ignore it.
    Ignored,
    /// It is the opacity.
    Blended,
    /// Nothing is drawn where it is below this cutoff, which is above 0 and at most 1.
    Tested(f32),
}

impl AlphaUse {
    /// What a material does with the alpha of the texture in a slot.
    pub fn of(material: &Material, slot: TextureSlot) -> Self {
        match material.alpha {
            _ if slot != TextureSlot::BaseColor => Self::Ignored,
            Alpha::Opaque => Self::Ignored,
            Alpha::Blend => Self::Blended,
            Alpha::Mask(cutoff) => {
                let [.., alpha_factor] = material.base_color;
                let cutoff = cutoff / alpha_factor;
                // Any other cutoff passes all texels or none, so there is no coverage to keep.
                if cutoff > 0.0 && cutoff <= 1.0 { Self::Tested(cutoff) } else { Self::Blended }
            }
        }
    }
}

/// The mip chain of a texture, from the image itself.
///
/// Where alpha is used, clear texels lend no colour to coarser levels. An alpha-tested texture
/// covers as much at every level as at the first, so that a fence does not vanish with distance.
/// Its chain ends early where a level is too coarse for that.
pub fn texture_mipmaps(mut image: Bitmap, is_srgb: bool, alpha: AlphaUse) -> Vec<Bitmap> {
    if alpha == AlphaUse::Ignored {
        for [.., alpha] in &mut image.pixels {
            *alpha = u8::MAX;
        }
        return image.mipmaps(is_srgb);
    }
    let halved = |last: &Bitmap| (last.size != [1, 1]).then(|| halved_by_alpha(last));
    let mut levels: Vec<Bitmap> = std::iter::successors(Some(image), halved).collect();
    if let AlphaUse::Tested(cutoff) = alpha {
        keep_coverage(&mut levels, 255.0 * cutoff);
    }
    levels
}

/// Takes the images out of the `scene` of a model's `file`, and returns their mip chains.
///
/// A chain depends on how its image is used, so each use gets its own. The scene's materials then
/// name their images by index into the result.
pub fn take_mipmapped_images(scene: &mut Scene, file: &Path) -> Result<Vec<Vec<Bitmap>>> {
    let encoded = std::mem::take(&mut scene.images);
    let mut chains = Vec::new();
    let mut uses = Vec::new();
    for (_, material) in &mut scene.materials {
        for index in 0..material.maps.len() {
            let alpha = AlphaUse::of(material, material.maps[index].slot);
            let map = &mut material.maps[index];
            let image_use = (map.image, map.slot.is_color(), alpha);
            if let Some(known) = uses.iter().position(|known| *known == image_use) {
                map.image = known;
                continue;
            }
            let image = &encoded[map.image];
            let image_file =
                image.uri.as_ref().map_or(file.to_owned(), |uri| file.with_file_name(uri));
            let bitmap = Bitmap::from(&decode_image(&image.bytes, &image_file)?);
            map.image = chains.len();
            chains.push(texture_mipmaps(bitmap, map.slot.is_color(), alpha));
            uses.push(image_use);
        }
    }
    Ok(chains)
}

/// The next mip level of an sRGB image, in which each colour counts by its alpha.
fn halved_by_alpha(image: &Bitmap) -> Bitmap {
    let [width, height] = image.size;
    let mut half = Bitmap::new(image.size.map(|side| (side / 2).max(1)));
    for (y, row) in half.pixels.chunks_mut(half.size[0]).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            let block = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]| {
                image.pixels
                    [(2 * y + down).min(height - 1) * width + (2 * x + right).min(width - 1)]
            });
            // The small extra weight keeps the colour of a block that is all clear.
            let weights = block.map(|[.., alpha]| f32::from(alpha) + 1e-3);
            let total: f32 = weights.iter().sum();
            for channel in 0..3 {
                let light = block
                    .iter()
                    .zip(weights)
                    .map(|(texel, weight)| weight * from_srgb(texel[channel]));
                pixel[channel] = to_srgb(light.sum::<f32>() / total);
            }
            pixel[3] = (total / 4.0 + 0.5) as u8;
        }
    }
    half
}

/// Scales the alpha of each coarser level so that as much of it passes `cutoff` as of the first.
///
/// The method is Ignacio Castaño's, from "Computing Alpha Mipmaps" (2010).
fn keep_coverage(levels: &mut Vec<Bitmap>, cutoff: f32) {
    let wanted = AlphaSamples::new(&levels[0]).coverage(1.0, cutoff);
    let tolerance = 0.1 * wanted.min(1.0 - wanted) + 0.002;
    for index in 1..levels.len() {
        let samples = AlphaSamples::new(&levels[index]);
        let scale = samples.scale_for_coverage(wanted, cutoff);
        if (samples.coverage(scale, cutoff) - wanted).abs() > tolerance {
            // The level is too even: all of it would pass, or none.
            levels.truncate(index);
            return;
        }
        for [.., alpha] in &mut levels[index].pixels {
            *alpha = scaled(*alpha, scale);
        }
    }
}

fn scaled(alpha: u8, scale: f32) -> u8 {
    (f32::from(alpha) * scale + 0.5) as u8
}

/// Bilinear samples spread over an image: each has the alpha of four texels, and their weights.
struct AlphaSamples(Vec<([u8; 4], [f32; 4])>);

impl AlphaSamples {
    fn new(image: &Bitmap) -> Self {
        /// The steps of Roberts's R2 sequence, as shares of 2³². No pattern in a texture repeats with them.
        const STEPS: [u32; 2] = [0xc13f_a9a9, 0x91e1_0da6];

        let [width, height] = image.size;
        let sample = |number: u32| {
            // Positions are in texels, with 32 bits after the point.
            let x = u64::from(number.wrapping_mul(STEPS[0])) * width as u64;
            let y = u64::from(number.wrapping_mul(STEPS[1])) * height as u64;
            let [column, row] = [x, y].map(|position| (position >> 32) as usize);
            let [across, along] = [x, y].map(|position| position as u32 as f32 / u32::MAX as f32);
            let alphas = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]| {
                image.pixels[(row + down) % height * width + (column + right) % width][3]
            });
            let weights = [
                (1.0 - across) * (1.0 - along),
                across * (1.0 - along),
                (1.0 - across) * along,
                across * along,
            ];
            (alphas, weights)
        };
        Self((0..COVERAGE_SAMPLES).map(sample).collect())
    }

    /// The share of the samples that reach `cutoff`, once each texel's alpha is multiplied by `scale`.
    fn coverage(&self, scale: f32, cutoff: f32) -> f32 {
        /// Lets four opaque texels pass a cutoff of 1, however their weights round.
        const ROUNDING: f32 = 1e-3;

        let passes = |(alphas, weights): &&([u8; 4], [f32; 4])| {
            let terms = alphas.iter().zip(weights);
            let alpha: f32 =
                terms.map(|(&alpha, weight)| f32::from(scaled(alpha, scale)) * weight).sum();
            alpha + ROUNDING >= cutoff
        };
        self.0.iter().filter(passes).count() as f32 / self.0.len() as f32
    }

    /// The scale of alpha whose coverage is nearest to `wanted`, by bisection.
    fn scale_for_coverage(&self, wanted: f32, cutoff: f32) -> f32 {
        const STEPS: usize = 12;

        let mut low = 1.0 / MAX_ALPHA_SCALE;
        let mut high = MAX_ALPHA_SCALE;
        let mut best_scale = 1.0;
        let mut least_miss = f32::INFINITY;
        for _ in 0..STEPS {
            let scale = (low * high).sqrt();
            let miss = self.coverage(scale, cutoff) - wanted;
            if miss.abs() < least_miss {
                least_miss = miss.abs();
                best_scale = scale;
            }
            if miss < 0.0 {
                low = scale;
            } else {
                high = scale;
            }
        }
        best_scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(texel: impl Fn(usize, usize) -> [u8; 4]) -> Bitmap {
        Bitmap {
            size: [256; 2],
            pixels: (0..256 * 256).map(|at| texel(at % 256, at / 256)).collect(),
        }
    }

    #[test]
    fn a_fence_covers_as_much_at_every_level() {
        let fence = image(|x, y| [90, 90, 90, if x % 32 < 5 || y % 32 < 5 { 255 } else { 0 }]);
        for cutoff in [0.1, 0.5, 0.9] {
            let levels = texture_mipmaps(fence.clone(), true, AlphaUse::Tested(cutoff));
            assert!(levels.len() >= 3, "{cutoff}: {}", levels.len());
            for level in &levels {
                let coverage = AlphaSamples::new(level).coverage(1.0, 255.0 * cutoff);
                assert!((0.22..0.36).contains(&coverage), "{cutoff} {:?}: {coverage}", level.size);
            }
        }
    }

    #[test]
    fn clear_texels_lend_no_colour_and_ignored_alpha_hides_none() {
        let leaves = image(|x, _| if x % 2 == 0 { [40, 160, 20, 255] } else { [0; 4] });
        let blended = texture_mipmaps(leaves, true, AlphaUse::Blended);
        assert_eq!(blended.last().unwrap().pixels, [[40, 160, 20, 128]]);
        let opaque = texture_mipmaps(image(|_, _| [200, 120, 40, 0]), true, AlphaUse::Ignored);
        assert_eq!(opaque.last().unwrap().pixels, [[200, 120, 40, 255]]);
    }
}
