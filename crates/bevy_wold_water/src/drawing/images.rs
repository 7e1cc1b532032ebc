//! The images that the water's shader reads.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use wold_core::noise::{smoothstep, unit};

/// The texels along a side of the image of ripples.
const SIZE: usize = 256;
/// How many sine waves add up to the ripples.
const RIPPLE_WAVES: i32 = 72;
/// The fewest and the most cycles that one of those has across the image.
const RIPPLE_CYCLES: [f32; 2] = [3.0, 36.0];

/// An image that tiles, with mips. Red and green are the slope of ripples, around one half.
/// Blue is a web of foam, and alpha is broad noise.
pub(super) fn ripples() -> Image {
    let mut texels = vec![Vec4::ZERO; SIZE * SIZE];
    let sines: Vec<f32> = (0..SIZE).map(|step| (TAU * step as f32 / SIZE as f32).sin()).collect();
    // Whole numbers of cycles make it tile, and let a table stand in for each sine.
    let mut add_wave =
        |seed: u32, number: i32, [fewest, most]: [f32; 2], weight: &dyn Fn(Vec2) -> Vec4| {
            let direction = Vec2::from_angle(number as f32 * 2.399_963);
            let cycles = (direction * fewest * (most / fewest).powf(unit(seed, number, 0))).round();
            let weight = weight(cycles.normalize());
            let phase = (unit(seed, number, 1) * SIZE as f32) as i32;
            for (z, row) in texels.chunks_exact_mut(SIZE).enumerate() {
                let start = phase + cycles.y as i32 * z as i32;
                for (x, texel) in row.iter_mut().enumerate() {
                    *texel += weight * sines[(start + cycles.x as i32 * x as i32) as usize % SIZE];
                }
            }
        };
    for number in 0..RIPPLE_WAVES {
        add_wave(1, number, RIPPLE_CYCLES, &|direction| {
            (direction * 0.034).extend(0.0).extend(0.0)
        });
    }
    for number in 0..14 {
        add_wave(2, number, [1.0, 7.0], &|_| Vec4::W * 0.07);
    }
    for (index, texel) in texels.iter_mut().enumerate() {
        // The ripples bend the web, so that its strands are not straight.
        let uv =
            vec2((index % SIZE) as f32, (index / SIZE) as f32) / SIZE as f32 + 0.03 * texel.xy();
        let foam =
            0.5 * foam_web(uv, 9) + 0.3 * foam_web(uv, 23) + 0.5 * texel.w + 0.1 + 0.25 * texel.x;
        *texel = vec4(texel.x + 0.5, texel.y + 0.5, foam, texel.w + 0.5);
    }

    let size = Extent3d { width: SIZE as u32, height: SIZE as u32, depth_or_array_layers: 1 };
    let mut image = Image::new_uninit(
        size,
        TextureDimension::D2,
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::RENDER_WORLD,
    );
    image.texture_descriptor.mip_level_count = SIZE.ilog2() + 1;
    let levels =
        std::iter::successors(Some(texels), |level| (level.len() > 1).then(|| halved(level)));
    image.data = Some(
        levels
            .flatten()
            .flat_map(|texel| texel.to_array().map(|share| (share * 255.0 + 0.5) as u8))
            .collect(),
    );
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(ImageAddressMode::Repeat);
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}

/// Worley's noise with so many `cells` along a side, from 0 in the middle of a bubble to 1 between bubbles.
fn foam_web(uv: Vec2, cells: i32) -> f32 {
    let position = uv * cells as f32;
    let mut nearest = f32::MAX;
    for neighbour in 0..9 {
        let cell = position.floor().as_ivec2() + ivec2(neighbour % 3 - 1, neighbour / 3 - 1);
        let IVec2 { x, y } = cell.rem_euclid(IVec2::splat(cells));
        nearest = nearest
            .min(position.distance_squared(cell.as_vec2() + vec2(unit(3, x, y), unit(4, x, y))));
    }
    smoothstep(0.1, 0.8, nearest.sqrt())
}

/// The next mip of a square image.
fn halved(texels: &[Vec4]) -> Vec<Vec4> {
    let side = texels.len().isqrt();
    let mean_at = |index: usize| {
        let first = 2 * (index / (side / 2)) * side + 2 * (index % (side / 2));
        (texels[first] + texels[first + 1] + texels[first + side] + texels[first + side + 1]) / 4.0
    };
    (0..texels.len() / 4).map(mean_at).collect()
}

/// An image with the lowest height of each square of a sea's map, in its steps.
pub(super) fn sea_bed([width, height]: [u32; 2], steps: &[i16]) -> Image {
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let bytes = steps.iter().flat_map(|steps| steps.to_le_bytes()).collect();
    Image::new(
        size,
        TextureDimension::D2,
        bytes,
        TextureFormat::R16Sint,
        RenderAssetUsages::RENDER_WORLD,
    )
}
