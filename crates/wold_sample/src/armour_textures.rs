//! The armour's textures, whose three bands are steel, gold scrolls on steel, and gold.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::{self, mix, smoothstep};
use wold_mesh::{Bitmap, to_srgb};

use crate::math::unit_circle;

/// Texels along a side.
const SIZE: usize = 512;

// The range of v for each band. The gaps keep mipmaps from mixing them.
pub(crate) const STEEL: [f32; 2] = [0.05, 0.62];
pub(crate) const SCROLLS: [f32; 2] = [0.68, 0.8];
pub(crate) const GOLD: [f32; 2] = [0.85, 0.95];

/// What the metal is like at one texel. Each field runs from 0 to 1.
struct Texel {
    gold: f32,
    scratch: f32,
    tarnish: f32,
    grit: f32,
}

/// The armour's RTNL texture, as a linear PNG: smoothness, tint mask, reflectance and no lightwarp.
pub fn armour_rtnl() -> Vec<u8> {
    paint(|Texel { gold, scratch, tarnish, grit }| {
        let steel = mix(mix(0.36, 0.12, tarnish) + 0.1 * (grit - 0.5), 0.05, scratch);
        let smoothness = mix(steel.clamp(0.05, 0.4), 0.42 - 0.2 * tarnish.max(scratch), gold);
        let tint_mask = mix(60.0, 255.0, gold);
        let reflectance = mix(14.0, 24.0, gold);
        [255.0 * smoothness, tint_mask, reflectance, 0.0].map(|value| value.round() as u8)
    })
}

/// The armour's base colour, as an sRGB PNG.
pub(crate) fn base_color() -> Vec<u8> {
    paint(|Texel { gold, scratch, tarnish, grit }| {
        let metal = vec3(0.36, 0.38, 0.42).lerp(vec3(0.86, 0.55, 0.12), gold);
        let worn = metal * (Vec3::ONE - vec3(0.14, 0.16, 0.19) * tarnish);
        let [r, g, b] = (worn * (0.96 + 0.06 * grit + 0.2 * scratch)).to_array().map(to_srgb);
        [r, g, b, 255]
    })
}

/// A PNG with the pixel that `color` gives for each texel of the metal.
fn paint(color: impl Fn(Texel) -> [u8; 4]) -> Vec<u8> {
    let pixels = scratches().into_iter().enumerate().map(|(index, scratch)| {
        let x = index % SIZE;
        let y = index / SIZE;
        let at = (vec2(x as f32, y as f32) + 0.5) / SIZE as f32;
        let cloud = |across: i32| {
            let at = at * across as f32;
            noise::gradient_repeating(across as u32, at.x, at.y, across - 1)
        };
        let dent = 0.8 * smoothstep(0.45, 0.75, cloud(32));
        let tarnish =
            smoothstep(-0.5, 0.9, cloud(8) + 0.5 * cloud(16) + 0.35 * cloud(64)).max(dent);
        color(Texel {
            gold: gilding(at),
            scratch,
            tarnish,
            grit: noise::unit(5, x as i32, y as i32),
        })
    });
    Bitmap { size: [SIZE; 2], pixels: pixels.collect() }.to_png()
}

/// How much of a point of the texture is gold, from 0 to 1.
fn gilding(at: Vec2) -> f32 {
    // This runs from −1 to 1 over the band of scrolls.
    let across = 2.0 * (at.y - SCROLLS[0]) / (SCROLLS[1] - SCROLLS[0]) - 1.0;
    if across < -1.2 {
        // The first rows are gold, since filtering wraps round to them from the gold band.
        return f32::from(at.y < 0.01);
    }
    // A vine between two borders, with a berry in each bend.
    let waves = 12.0 * at.x;
    let vine = (across - 0.42 * unit_circle(TAU * waves).y).abs() - 0.13;
    let bend = if waves.fract() < 0.5 { -0.25 } else { 0.25 };
    let berry = vec2(((2.0 * waves).fract() - 0.5) * 1.3, across - bend).length() - 0.2;
    smoothstep(0.03, -0.03, vine.min(berry).min(0.76 - across.abs()))
}

/// The depth of scratching at each texel, from 0 to 1. Each scratch is a slight curve that fades out.
fn scratches() -> Vec<f32> {
    let mut depths = vec![0.0_f32; SIZE * SIZE];
    for number in 0..420 {
        let random = |index: i32| noise::unit(9, number, index);
        let start = vec2(random(0), random(1)) * SIZE as f32;
        let length = 6.0 + 50.0 * random(2) * random(3);
        for step in (0..length as u32).map(|step| step as f32) {
            let at = start + unit_circle(TAU * random(4) + 0.004 * step) * step;
            let [x, y] = at.to_array().map(|texels| (texels + SIZE as f32) as usize % SIZE);
            depths[y * SIZE + x] = depths[y * SIZE + x].max(1.0 - 0.7 * step / length);
        }
    }
    depths
}
