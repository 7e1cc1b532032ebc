//! Bakes a variant's impostor: an atlas of views from every side. `impostor.wgsl` reads what this makes.
//!
//! No light is baked in. With its colour, normal and depth, an impostor is lit as its mesh is.

use std::f32::consts::TAU;

use glam::{Vec3, Vec4};
use wold_core::noise::{self, mix};
use wold_mesh::{Bitmap, to_srgb};

use super::SpeciesTexture;
use super::render::{ColorTally, SAMPLES_PER_TEXEL, TexelSum, VariantRenderer};

/// The views across an impostor's atlas, which go round the plant.
pub const AZIMUTHS: usize = 8;
/// The views down an impostor's atlas, which rise from level.
pub const ELEVATIONS: usize = 4;
/// The most mip levels of an impostor's atlas. Past these, its views would run together.
pub const IMPOSTOR_MIPS: usize = 5;
/// Radians between one row of views and the next.
const ELEVATION_STEP: f32 = 0.42;
/// The alpha of a texel that is all plant. Filtering closes small gaps, so a half-covered one is left out.
const FULL_COVER_ALPHA: f32 = 222.0;
/// The share of the twigs that a bare impostor keeps.
const TWIG_SHARE: f32 = 0.62;
/// Texels along the side of the blocks whose mean fills their empty texels.
const FILL_BLOCK: usize = 4;

/// The atlas of colour and cover, and that of normal and depth, with `texels` along a side of each view.
pub(super) fn bake(
    renderer: &VariantRenderer,
    texels: usize,
    tally: &mut ColorTally,
) -> [SpeciesTexture; 2] {
    let mut colors = Bitmap::new([AZIMUTHS * texels, ELEVATIONS * texels]);
    let mut normals = colors.clone();
    for row in 0..ELEVATIONS {
        for column in 0..AZIMUTHS {
            let azimuth = column as f32 * TAU / AZIMUTHS as f32;
            let elevation = row as f32 * ELEVATION_STEP;
            let view = renderer.render(texels, azimuth, elevation, tally);
            let [view_colors, view_normals] = encode_view(&view, texels);
            let corner = [column * texels, row * texels];
            colors.paste(&view_colors, corner);
            normals.paste(&view_normals, corner);
        }
    }
    [SpeciesTexture::Color(colors), SpeciesTexture::Normals(normals)]
}

/// The atlas of colour and cover of a variant whose `renderer` has the bare foliage.
///
/// Twigs cover too little of any texel to pass the alpha test. So a texel is opaque or clear, by a
/// chance that grows with its cover.
pub(super) fn bake_bare(renderer: &VariantRenderer, texels: usize) -> SpeciesTexture {
    let [colors, _normals] = bake(renderer, texels, &mut ColorTally::default());
    let mut colors = colors.bitmap().clone();
    for (index, [.., alpha]) in colors.pixels.iter_mut().enumerate() {
        // A GPU filters twigs thinner than they are drawn here, but leaves solid wood as it is.
        let cover = f32::from(*alpha) / FULL_COVER_ALPHA;
        let chance = cover * mix(TWIG_SHARE, 1.0, cover.powi(3));
        let is_opaque = noise::unit(0, index as i32, 0) < chance;
        *alpha = if is_opaque { FULL_COVER_ALPHA as u8 } else { 0 };
    }
    SpeciesTexture::Color(colors)
}

/// One view's colour and cover, and its normal and depth.
///
/// An empty texel takes the mean of its block, or else of the view, so that filtering leaves no dark fringe.
fn encode_view(view: &[TexelSum], texels: usize) -> [Bitmap; 2] {
    let blocks_across = texels / FILL_BLOCK;
    let block_of =
        |index: usize| index / texels / FILL_BLOCK * blocks_across + index % texels / FILL_BLOCK;
    let mut blocks = vec![TexelSum::default(); blocks_across.pow(2)];
    for (index, &texel) in view.iter().enumerate() {
        blocks[block_of(index)] += texel;
    }
    // A tiny count keeps an empty view from dividing by 0.
    let mut whole_view = TexelSum { color: Vec4::W * 1e-6, normal_and_depth: Vec4::ZERO };
    for &block in &blocks {
        whole_view += block;
    }

    let mut colors = Bitmap::new([texels; 2]);
    let mut normals = Bitmap::new([texels; 2]);
    for (index, &texel) in view.iter().enumerate() {
        let nearest_first = [texel, blocks[block_of(index)]];
        let source = nearest_first.into_iter().find(|sum| sum.count() > 0.0).unwrap_or(whole_view);
        let mean_color: Vec3 = source.color.truncate() / source.count();
        let [red, green, blue] = mean_color.to_array().map(to_srgb);
        let alpha = (texel.count() / SAMPLES_PER_TEXEL as f32 * FULL_COVER_ALPHA + 0.5) as u8;
        colors.pixels[index] = [red, green, blue, alpha];
        normals.pixels[index] = (source.normal_and_depth / source.count()).to_array().map(quantize);
    }
    [colors, normals]
}

/// A number from −1 to 1 as a byte, in 32 steps. Those show nowhere, and make the file much smaller.
fn quantize(value: f32) -> u8 {
    ((value * 15.5 + 16.0) as u8).min(31) * 8 + 4
}
