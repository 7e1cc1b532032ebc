//! The generated ground textures. Their colours are relative: the mean is set afterwards.

use wold_core::noise::{mix, smoothstep};
use wold_source::GeneratedTexture;

use super::Color;
use super::canvas::{Canvas, Point};
use super::patterns::{Rng, fractal_noise, grain, voronoi};

const WHITE: Color = [1.0; 3];

/// What a material has unless it says otherwise.
pub(crate) struct LookDefaults {
    /// The mean colour, in sRGB.
    pub(crate) color: [u8; 3],
    /// Metres across one copy of the texture.
    pub(crate) repeat: f32,
    pub(crate) roughness: f32,
}

/// The colour, size and roughness that suit a look.
pub(crate) fn defaults(look: GeneratedTexture) -> LookDefaults {
    let (color, repeat, roughness) = match look {
        GeneratedTexture::Grass => ([0x5a, 0x68, 0x3b], 2.5, 0.95),
        GeneratedTexture::Heath => ([0x37, 0x45, 0x2c], 4.0, 0.95),
        GeneratedTexture::Soil => ([0x65, 0x58, 0x45], 3.0, 0.95),
        GeneratedTexture::Gravel => ([0x7a, 0x74, 0x6a], 4.0, 0.9),
        GeneratedTexture::Rock => ([0x69, 0x65, 0x5d], 10.0, 0.85),
        GeneratedTexture::Sand => ([0xc4, 0xb2, 0x8a], 4.0, 0.9),
        GeneratedTexture::Snow => ([0xe9, 0xed, 0xf2], 8.0, 0.6),
        _ => ([0x80; 3], 4.0, 0.9),
    };
    LookDefaults { color, repeat, roughness }
}

/// Generates a look, at `size` points a side.
pub(super) fn paint(look: GeneratedTexture, size: usize) -> Canvas {
    match look {
        GeneratedTexture::Grass => grass(size),
        GeneratedTexture::Heath => heath(size),
        GeneratedTexture::Soil => stony(size, 900, [0.002, 0.012]),
        GeneratedTexture::Gravel => stony(size, 9000, [0.004, 0.034]),
        GeneratedTexture::Rock => Canvas::new(size, rock),
        GeneratedTexture::Sand => Canvas::new(size, sand),
        GeneratedTexture::Snow => Canvas::new(size, snow),
        _ => Canvas::new(size, |_| Point { height: 0.0, color: WHITE }),
    }
}

fn scaled(color: Color, factor: f32) -> Color {
    color.map(|channel| channel * factor)
}

/// The colour that is `share` of the way from `a` to `b`, but never beyond either.
fn blend(a: Color, b: Color, share: f32) -> Color {
    std::array::from_fn(|channel| mix(a[channel], b[channel], share.clamp(0.0, 1.0)))
}

/// Flat, grainy earth for plants to be drawn on.
fn bare_earth(size: usize, seed: u32, color: Color) -> Canvas {
    Canvas::new(size, |at| Point { height: 0.0, color: scaled(color, 1.0 + grain(seed, at)) })
}

/// Tufts of curled blades, lush in some patches and dry in others, with a few straws.
fn grass(size: usize) -> Canvas {
    const TUFTS: usize = 4200;
    const BLADES_PER_TUFT: usize = 9;
    const STRAW: Color = [2.4, 1.55, 2.4];

    let mut canvas = bare_earth(size, 1, [0.62, 0.5, 0.5]);
    let mut rng = Rng::new(11);
    for _ in 0..TUFTS {
        let root = rng.place();
        let vigour = 1.0 + 0.55 * fractal_noise(12, root, 8, 2);
        let dryness = fractal_noise(14, root, 4, 3) + rng.between(-0.4, 0.5);
        let tuft_color = blend([0.8, 1.0, 0.8], [1.45, 1.15, 1.15], dryness);
        for _ in 0..BLADES_PER_TUFT {
            let direction = rng.direction();
            let length = rng.between(0.007, 0.02) * vigour;
            let is_straw = rng.between(0.0, 1.0) < 0.035;
            let color = if is_straw { STRAW } else { scaled(tuft_color, rng.between(0.75, 1.25)) };
            let rise = rng.between(0.003, 0.007) * vigour;
            let curl = rng.between(-0.6, 0.6);
            let centre = [0, 1].map(|axis| root[axis] + direction[axis] * length * 1.1);
            // A blade follows a parabola. It narrows, rises and brightens towards its tip.
            canvas.draw(centre, direction, [length, 0.004], |along, across| {
                let to_tip = (along + 1.0) / 2.0;
                let from_midrib = across - curl * (along * along - 0.5) * 2.0;
                (from_midrib.abs() < 0.42 - 0.24 * to_tip).then(|| Point {
                    height: rise * (0.3 + to_tip),
                    color: scaled(color, 0.7 + 0.55 * to_tip),
                })
            });
        }
    }
    canvas
}

/// Low domes of small leaves, darker towards their rims.
fn heath(size: usize) -> Canvas {
    const PLANTS: usize = 620;
    const LEAVES_PER_SQUARED_RADIUS: f32 = 60_000.0;

    let mut canvas = bare_earth(size, 2, [0.8, 0.6, 0.6]);
    let mut rng = Rng::new(21);
    for _ in 0..PLANTS {
        let root = rng.place();
        let radius = rng.between(0.018, 0.055);
        let hue = blend([0.8, 1.0, 0.9], [1.6, 1.2, 0.9], rng.between(-0.6, 1.0));
        let plant_color = scaled(hue, rng.between(0.8, 1.2));
        for _ in 0..(radius * radius * LEAVES_PER_SQUARED_RADIUS) as u32 {
            let outwards = rng.direction();
            // The square root spreads leaves evenly over the disc.
            let to_rim = rng.between(0.0, 1.0).sqrt();
            let centre = [0, 1].map(|axis| root[axis] + outwards[axis] * to_rim * radius);
            let height = 0.3 * radius * (1.0 - to_rim * to_rim) + rng.between(0.001, 0.004);
            let color = scaled(plant_color, rng.between(0.65, 1.45) * (1.15 - 0.35 * to_rim));
            canvas.draw(centre, rng.direction(), [0.006, 0.003], |along, across| {
                let is_inside = across.abs() < 1.0 - along * along;
                is_inside.then_some(Point { height: height + 0.001 * along, color })
            });
        }
    }
    canvas
}

/// Earth under `count` stones, most of them near the smaller radius.
fn stony(size: usize, count: u32, [smallest, largest]: [f32; 2]) -> Canvas {
    let mut canvas = Canvas::new(size, |at| {
        let clods = fractal_noise(31, at, 8, 5);
        Point {
            height: 0.004 * clods + 0.0006 * grain(3, at),
            color: scaled([0.95, 0.9, 0.82], 0.9 + 0.3 * clods + 0.35 * grain(4, at)),
        }
    });
    let mut rng = Rng::new(32);
    for _ in 0..count {
        let rank = rng.between(0.0, 1.0);
        let radius = smallest + (largest - smallest) * (0.2 * rank + 0.8 * libm::powf(rank, 30.0));
        let hue = blend([1.0, 1.05, 1.2], [1.2, 1.05, 0.9], rng.between(0.0, 1.0));
        let color = scaled(hue, rng.between(0.7, 1.6));
        let faces = [(); 7].map(|()| (rng.direction(), rng.between(1.0, 1.7)));
        let tilt = rng.between(-0.2, 0.2);
        let half_size = [radius, radius * rng.between(0.6, 0.95)];
        // A stone is a cone, cut by some steeper faces and by a tilted top.
        canvas.draw(rng.place(), rng.direction(), half_size, |along, across| {
            let cone = (along * along + across * across).sqrt();
            let cuts = faces.iter().map(|([x, z], steepness)| (x * along + z * across) * steepness);
            let inside = 1.0 - cuts.fold(cone, f32::max);
            (inside > 0.0).then(|| Point {
                height: 0.002 + radius * inside.min(0.45 + tilt * along),
                color: scaled(color, 1.0 + 0.25 * grain(5, [along, across])),
            })
        });
    }
    canvas
}

/// Tilted Voronoi facets at three scales, with cracks, weathering and lichen.
fn rock(at: [f32; 2]) -> Point {
    // Warping the place keeps the joints from being straight.
    let warped =
        [0, 1].map(|axis| at[axis] + 0.022 * fractal_noise(41 + 9 * axis as u32, at, 4, 4));
    let mut height = 0.0;
    let mut shade = 1.0;
    for (seed, cells, depth) in [(61, [4, 8], 0.03), (62, [16, 16], 0.011), (63, [32, 64], 0.0035)]
    {
        let facet = voronoi(seed, warped, cells);
        // Five of the facet's bits, as a number from −1 to 1.
        let random = |shift: u32| (facet.bits >> shift & 31) as f32 / 15.5 - 1.0;
        let [dx, dz] = facet.offset;
        let plane = 0.5 * random(16) + 0.6 * (random(21) * dx + random(26) * dz);
        height += depth * plane * smoothstep(-0.04, 0.12, facet.margin);
        // Only some joints have opened into cracks.
        let is_open = smoothstep(0.0, 0.4, fractal_noise(seed, at, 8, 1));
        let crack = smoothstep(0.06, 0.0, facet.margin) * is_open;
        shade *= (1.0 + 0.13 * random(11)) * (1.0 - 0.45 * crack);
    }

    let [u, v] = at;
    let weathering = fractal_noise(71, at, 8, 6);
    let lichen = smoothstep(0.3, 0.55, fractal_noise(81, at, 16, 4));
    let strata = 0.5 + fractal_noise(91, [u, v * 4.0], 2, 2);
    let stone = blend([0.95, 1.0, 1.06], [1.14, 1.0, 0.86], strata);
    let color = blend(stone, [1.25, 1.3, 1.0], 0.6 * lichen);
    Point {
        height: height + 0.0035 * weathering,
        color: scaled(color, shade * (1.0 + 0.35 * weathering + 0.2 * grain(6, at))),
    }
}

/// Wavering ripples, which fade out in the dips of a gentle swell.
fn sand(at: [f32; 2]) -> Point {
    let [u, v] = at;
    let phase = 20.0 * v + 6.0 * u + 1.5 * fractal_noise(101, at, 4, 2) + 8.0;
    let ripple = smoothstep(0.0, 1.0, (2.0 * phase.fract() - 1.0).abs()) - 0.5;
    let swell = fractal_noise(103, at, 4, 4);
    Point {
        height: 0.0022 * ripple * smoothstep(-0.6, 0.4, swell)
            + 0.003 * swell
            + 0.0003 * grain(7, at),
        color: scaled(WHITE, 1.0 + 0.04 * ripple + 0.07 * swell + 0.2 * grain(8, at)),
    }
}

/// Drifts, drawn out at a slant by the wind.
fn snow(at: [f32; 2]) -> Point {
    let [u, v] = at;
    let drift = fractal_noise(111, [u, 2.0 * v + u], 4, 5);
    Point {
        height: 0.004 * drift + 0.0002 * grain(9, at),
        color: scaled(WHITE, 1.0 + 0.04 * drift),
    }
}
