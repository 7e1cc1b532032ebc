//! The generated ground textures. Their colours are relative: the mean is set afterwards.

use wold_core::noise::{smoothstep, unit};
use wold_source::Look;

use super::painting::{Color, Dice, Painting, blend, facet, mottle, scaled};

const WHITE: Color = [1.0; 3];

/// What a material has unless it says otherwise.
pub(crate) struct Defaults {
    pub(crate) color: [u8; 3],
    pub(crate) repeat: f32,
    pub(crate) roughness: f32,
}

pub(crate) fn defaults(look: Look) -> Defaults {
    let (color, repeat, roughness) = match look {
        Look::Grass => ([0x5a, 0x68, 0x3b], 2.5, 0.95),
        Look::Heath => ([0x37, 0x45, 0x2c], 4.0, 0.95),
        Look::Soil => ([0x65, 0x58, 0x45], 3.0, 0.95),
        Look::Gravel => ([0x7a, 0x74, 0x6a], 4.0, 0.9),
        Look::Rock => ([0x69, 0x65, 0x5d], 10.0, 0.85),
        Look::Sand => ([0xc4, 0xb2, 0x8a], 4.0, 0.9),
        Look::Snow => ([0xe9, 0xed, 0xf2], 8.0, 0.6),
        _ => ([0x80; 3], 4.0, 0.9),
    };
    Defaults { color, repeat, roughness }
}

pub(super) fn paint(look: Look, size: usize) -> Painting {
    match look {
        Look::Grass => grass(size),
        Look::Heath => heath(size),
        Look::Soil => stony(size, 900, [0.002, 0.012]),
        Look::Gravel => stony(size, 9000, [0.004, 0.034]),
        Look::Rock => rock(size),
        Look::Sand => sand(size),
        Look::Snow => snow(size),
        _ => Painting::new(size, |_| (0.0, WHITE)),
    }
}

fn grain(seed: u32, [u, v]: [f32; 2]) -> f32 {
    unit(seed, (u * 2048.0) as i32, (v * 2048.0) as i32) - 0.5
}

fn grass(size: usize) -> Painting {
    let mut painting =
        Painting::new(size, |at| (0.0, scaled([0.62, 0.5, 0.5], 1.0 + grain(1, at))));
    let mut dice = Dice(11, 0);
    for _ in 0..4200 {
        let root = dice.place();
        let vigour = 1.0 + 0.55 * mottle(12, root, 8, 2);
        let dryness = mottle(14, root, 4, 3) + dice.between(-0.4, 0.5);
        let tuft = blend([0.8, 1.0, 0.8], [1.45, 1.15, 1.15], dryness);
        for _ in 0..9 {
            let direction = dice.direction();
            let length = dice.between(0.007, 0.02) * vigour;
            let is_straw = dice.between(0.0, 1.0) < 0.035;
            let color =
                if is_straw { [2.4, 1.55, 2.4] } else { scaled(tuft, dice.between(0.75, 1.25)) };
            let (rise, curl) = (dice.between(0.003, 0.007) * vigour, dice.between(-0.6, 0.6));
            let centre = [0, 1].map(|axis| root[axis] + direction[axis] * length * 1.1);
            painting.lay(centre, direction, [length, 0.004], |along, across| {
                let (grown, aside) =
                    ((along + 1.0) / 2.0, across - curl * (along * along - 0.5) * 2.0);
                (aside.abs() < 0.42 - 0.24 * grown)
                    .then(|| (rise * (0.3 + grown), scaled(color, 0.7 + 0.55 * grown)))
            });
        }
    }
    painting
}

fn heath(size: usize) -> Painting {
    let mut painting = Painting::new(size, |at| (0.0, scaled([0.8, 0.6, 0.6], 1.0 + grain(2, at))));
    let mut dice = Dice(21, 0);
    for _ in 0..620 {
        let (root, radius) = (dice.place(), dice.between(0.018, 0.055));
        let plant = scaled(
            blend([0.8, 1.0, 0.9], [1.6, 1.2, 0.9], dice.between(-0.6, 1.0)),
            dice.between(0.8, 1.2),
        );
        for _ in 0..(radius * radius * 60_000.0) as u32 {
            let (outwards, out) = (dice.direction(), dice.between(0.0, 1.0).sqrt());
            let centre = [0, 1].map(|axis| root[axis] + outwards[axis] * out * radius);
            let height = 0.3 * radius * (1.0 - out * out) + dice.between(0.001, 0.004);
            let color = scaled(plant, dice.between(0.65, 1.45) * (1.15 - 0.35 * out));
            painting.lay(centre, dice.direction(), [0.006, 0.003], |along, across| {
                (across.abs() < 1.0 - along * along).then_some((height + 0.001 * along, color))
            });
        }
    }
    painting
}

/// Earth under `count` stones, most of them near the smaller radius.
fn stony(size: usize, count: u32, [smallest, largest]: [f32; 2]) -> Painting {
    let mut painting = Painting::new(size, |at| {
        let clods = mottle(31, at, 8, 5);
        (
            0.004 * clods + 0.0006 * grain(3, at),
            scaled([0.95, 0.9, 0.82], 0.9 + 0.3 * clods + 0.35 * grain(4, at)),
        )
    });
    let mut dice = Dice(32, 0);
    for _ in 0..count {
        let lot = dice.between(0.0, 1.0);
        let radius = smallest + (largest - smallest) * (0.2 * lot + 0.8 * libm::powf(lot, 30.0));
        let color = scaled(
            blend([1.0, 1.05, 1.2], [1.2, 1.05, 0.9], dice.between(0.0, 1.0)),
            dice.between(0.7, 1.6),
        );
        let faces = [(); 7].map(|()| (dice.direction(), dice.between(1.0, 1.7)));
        let (tilt, extent) = (dice.between(-0.2, 0.2), [radius, radius * dice.between(0.6, 0.95)]);
        painting.lay(dice.place(), dice.direction(), extent, |along, across| {
            let cuts = faces.iter().map(|([x, z], depth)| (x * along + z * across) * depth);
            let inside = 1.0 - cuts.fold((along * along + across * across).sqrt(), f32::max);
            let speckle = 1.0 + 0.25 * grain(5, [along, across]);
            (inside > 0.0)
                .then(|| (0.002 + radius * inside.min(0.45 + tilt * along), scaled(color, speckle)))
        });
    }
    painting
}

fn rock(size: usize) -> Painting {
    Painting::new(size, |at| {
        let bent = [0, 1].map(|axis| at[axis] + 0.022 * mottle(41 + 9 * axis as u32, at, 4, 4));
        let (mut height, mut shade) = (0.0, 1.0);
        for (seed, counts, depth) in
            [(61, [4, 8], 0.03), (62, [16, 16], 0.011), (63, [32, 64], 0.0035)]
        {
            let facet = facet(seed, bent, counts);
            let lot = |shift: u32| (facet.bits >> shift & 31) as f32 / 15.5 - 1.0;
            let face =
                0.5 * lot(16) + 0.6 * (lot(21) * facet.offset[0] + lot(26) * facet.offset[1]);
            height += depth * face * smoothstep(-0.04, 0.12, facet.margin);
            // Only some joints have opened into cracks.
            let crack =
                smoothstep(0.06, 0.0, facet.margin) * smoothstep(0.0, 0.4, mottle(seed, at, 8, 1));
            shade *= (1.0 + 0.13 * lot(11)) * (1.0 - 0.45 * crack);
        }
        let weathering = mottle(71, at, 8, 6);
        let lichen = smoothstep(0.3, 0.55, mottle(81, at, 16, 4));
        let stone = blend(
            [0.95, 1.0, 1.06],
            [1.14, 1.0, 0.86],
            0.5 + mottle(91, [at[0], at[1] * 4.0], 2, 2),
        );
        let color = blend(stone, [1.25, 1.3, 1.0], 0.6 * lichen);
        (
            height + 0.0035 * weathering,
            scaled(color, shade * (1.0 + 0.35 * weathering + 0.2 * grain(6, at))),
        )
    })
}

fn sand(size: usize) -> Painting {
    Painting::new(size, |at| {
        let phase = 20.0 * at[1] + 6.0 * at[0] + 1.5 * mottle(101, at, 4, 2) + 8.0;
        let ripple = smoothstep(0.0, 1.0, (2.0 * phase.fract() - 1.0).abs()) - 0.5;
        let swell = mottle(103, at, 4, 4);
        let height =
            0.0022 * ripple * smoothstep(-0.6, 0.4, swell) + 0.003 * swell + 0.0003 * grain(7, at);
        (height, scaled(WHITE, 1.0 + 0.04 * ripple + 0.07 * swell + 0.2 * grain(8, at)))
    })
}

fn snow(size: usize) -> Painting {
    Painting::new(size, |at| {
        let drift = mottle(111, [at[0], 2.0 * at[1] + at[0]], 4, 5);
        (0.004 * drift + 0.0002 * grain(9, at), scaled(WHITE, 1.0 + 0.04 * drift))
    })
}
