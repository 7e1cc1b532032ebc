//! A looping film of a sailing boat at sunset, with chimes.
//!
//! Everything that moves is a function of `phase`, which goes once round a circle in a loop.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::{self, smoothstep};

use crate::avi::Clip;
use crate::math::unit_circle;

const SECONDS: u32 = 4;
const SIZE: [u32; 2] = [256, 144];
const FRAMES_PER_SECOND: u32 = 15;
const SAMPLES_PER_SECOND: u32 = 24_000;

/// The width of a pixel. Positions are in picture heights, from the bottom left.
const PIXEL: f32 = 1.0 / SIZE[1] as f32;
const HORIZON: f32 = 0.42;
const SUN: Vec2 = vec2(1.2, 0.5);
const SUNLIGHT: Vec3 = vec3(1.0, 0.93, 0.66);
const SHADOW: Vec3 = vec3(0.17, 0.09, 0.2);
/// The sea is painted as this many swells, from the horizon forwards.
const SWELLS: u32 = 9;
/// The boat sails just behind this swell.
const BOAT_SWELL: u32 = 5;

/// A seamless loop of 4 s, as an uncompressed AVI: 256 by 144 at 15 frames a second, with mono sound.
pub fn film() -> Vec<u8> {
    let frame_count = SECONDS * FRAMES_PER_SECOND;
    let sample =
        |number: u32| (chimes(number as f32 / SAMPLES_PER_SECOND as f32) * 32_767.0) as i16;
    let clip = Clip {
        size: SIZE,
        frames_per_second: FRAMES_PER_SECOND,
        samples_per_second: SAMPLES_PER_SECOND,
        frames: (0..frame_count)
            .map(|number| frame(TAU * number as f32 / frame_count as f32))
            .collect(),
        samples: (0..SECONDS * SAMPLES_PER_SECOND).map(sample).collect(),
    };
    clip.to_avi()
}

/// One frame's sRGB pixels, in rows from the top.
fn frame(phase: f32) -> Vec<[u8; 3]> {
    let [width, height] = SIZE;
    let mut pixels = Vec::new();
    for row in 0..height {
        for column in 0..width {
            let at = vec2(column as f32, (height - row) as f32) * PIXEL;
            pixels.push(picture(at, phase).to_array().map(|channel| (channel * 255.0) as u8));
        }
    }
    pixels
}

/// How much of a pixel lies in a shape, when its middle is `inside` the edge by so much.
fn cover(inside: f32) -> f32 {
    smoothstep(-0.7 * PIXEL, 0.7 * PIXEL, inside)
}

/// The film's sRGB colour at a point, painted from back to front.
fn picture(at: Vec2, phase: f32) -> Vec3 {
    let mut color = if at.y > HORIZON - PIXEL { sky(at, phase) } else { Vec3::ZERO };
    for index in 0..SWELLS {
        if index == BOAT_SWELL {
            color = boat(at, phase, color);
        }
        if at.y <= HORIZON + PIXEL {
            color = swell(index, at, phase, color);
        }
    }
    color
}

/// Paints one swell over `behind`. Nearer ones are lower, longer and darker.
fn swell(index: u32, at: Vec2, phase: f32, behind: Vec3) -> Vec3 {
    let nearness = index as f32 / (SWELLS - 1) as f32;
    let angle = at.x * 40.0 / (1.0 + 4.5 * nearness) + 2.4 * index as f32;
    let wave = libm::sinf(angle + phase) + 0.35 * libm::sinf(2.1 * angle - phase);
    let depth = HORIZON - nearness * (0.14 + 0.21 * nearness) + 0.02 * nearness * wave - at.y;

    // Crests catch the light, and most of all in the sun's path.
    let water = vec3(0.62, 0.36, 0.48).lerp(vec3(0.07, 0.15, 0.33), nearness.sqrt());
    let crest = smoothstep(0.012 + 0.04 * nearness, 0.0, depth);
    let sun_path = smoothstep(0.14 + 0.25 * nearness, 0.0, (at.x - SUN.x + 0.04 * wave).abs());
    let lit = water.lerp(vec3(1.0, 0.76, 0.45), crest * (0.14 + 0.8 * sun_path) + 0.1 * sun_path);
    behind.lerp(lit, cover(depth))
}

/// The colour of the sky, with its sun, clouds and gulls.
fn sky(at: Vec2, phase: f32) -> Vec3 {
    let from_sun = at.distance(SUN);
    let glow = 0.55 * smoothstep(0.42, 0.0, from_sun);
    let clear = vec3(1.0, 0.64, 0.34)
        .lerp(vec3(0.86, 0.4, 0.46), smoothstep(HORIZON, 0.72, at.y))
        .lerp(vec3(0.25, 0.2, 0.48), smoothstep(0.6, 1.08, at.y))
        .lerp(SUNLIGHT, glow.max(cover(0.11 - from_sun)));
    let drift = at * vec2(1.8, 13.0) + unit_circle(phase) * 0.04;
    let cloud = smoothstep(0.1, 0.5, noise::fractal(4, drift.x, drift.y, 3));
    let color = clear.lerp(vec3(1.0, 0.68, 0.58), 0.6 * cloud * smoothstep(0.55, 0.7, at.y));
    let homes = [vec2(1.42, 0.8), vec2(1.55, 0.73), vec2(1.02, 0.85)];
    color.lerp(SHADOW, homes.into_iter().map(|home| gull_cover(home, at, phase)).sum())
}

/// How much of the pixel at `at` is covered by the gull that circles round `home`.
fn gull_cover(home: Vec2, at: Vec2, phase: f32) -> f32 {
    if at.distance_squared(home) > 0.005 {
        return 0.0;
    }
    let phase = phase + 9.0 * home.x;
    let from_body = at - home - unit_circle(phase) * vec2(0.025, 0.01);
    let along_wing = from_body.x.abs();
    let wing_height = along_wing * (0.7 + 0.5 * libm::sinf(4.0 * phase) - 16.0 * along_wing);
    cover(0.005 - 0.1 * along_wing - (from_body.y - wing_height).abs()) * cover(0.035 - along_wing)
}

/// Paints the boat over `behind`.
fn boat(at: Vec2, phase: f32, behind: Vec3) -> Vec3 {
    if !(0.3..0.95).contains(&at.x) {
        return behind;
    }
    // These are the boat's own coordinates, in which it neither bobs nor rocks.
    let keel = vec2(0.62, 0.26 + 0.012 * libm::sinf(phase + 1.0));
    let Vec2 { x, y } = unit_circle(0.07 * libm::sinf(phase)).rotate(at - keel);
    let up_sail = (y - 0.1) / 0.42;
    let belly = 0.14 * up_sail * (1.0 - up_sail);
    let deck_height = 0.055 + 0.5 * x * x;
    let flutter = 0.006 * libm::sinf(70.0 * x + 4.0 * phase);

    // Each part is how far the point is inside it: the least of its distances inside each edge.
    let mainsail = (y - 0.1).min(-0.008 - x).min(x + 0.19 * (1.0 - up_sail) + belly);
    let jib = (y - 0.09).min(x - 0.014 - 0.4 * belly).min(0.21 * (0.92 - up_sail) + belly - x);
    let mast = (0.005 - x.abs()).min(0.56 - y).min(y);
    let pennant = (0.016 + 0.2 * x - (y - 0.542 - flutter).abs()).min(-x);
    let between_ends = 0.16 + 0.9 * y - x.abs();
    let hull = (deck_height - y).min(between_ends);
    let stripe = (0.004 - (deck_height - 0.016 - y).abs()).min(between_ends);
    behind
        .lerp(vec3(0.98, 0.86, 0.76) * (1.0 + x), cover(mainsail))
        .lerp(vec3(1.0, 0.9, 0.7), cover(jib))
        .lerp(SHADOW, cover(mast))
        .lerp(vec3(0.9, 0.15, 0.15), cover(pennant))
        .lerp(SHADOW, cover(hull))
        .lerp(vec3(0.85, 0.45, 0.25), cover(stripe))
}

/// A pentatonic tune, from −1 to 1. The last notes ring on into the next loop.
fn chimes(seconds: f32) -> f32 {
    const HERTZ: [f32; 8] = [523.25, 659.26, 783.99, 880.0, 783.99, 587.33, 659.26, 392.0];
    let mut sum = 0.0;
    for (index, hertz) in HERTZ.into_iter().enumerate() {
        let age = (seconds + SECONDS as f32 - 0.5 * index as f32) % SECONDS as f32;
        let partial = |ratio: f32, decay: f32| {
            libm::sinf(TAU * (hertz * ratio * age).fract()) * libm::expf(-decay * age)
        };
        let attack = smoothstep(0.0, 0.008, age);
        sum += attack * (partial(1.0, 2.5) + 0.25 * partial(2.0, 5.0) + 0.08 * partial(4.0, 9.0));
    }
    0.2 * sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loop_has_no_seam() {
        for at in (0..64 * 36).map(|at| vec2((at % 64) as f32, (at / 64) as f32) / 36.0) {
            assert!(picture(at, 0.0).abs_diff_eq(picture(at, TAU), 0.004), "at {at}");
        }
        assert!((chimes(0.0) - chimes(SECONDS as f32 - 1e-6)).abs() < 0.002);
    }
}
