//! The built-in lightwarp ramps. Diffuse light is `2 × ramp(N·L / 2 + 1/2)`.

use serde::{Deserialize, Serialize};
use wold_core::noise::smoothstep;

use crate::Texture;

/// The texels in a built-in ramp.
const WIDTH: u32 = 256;

/// A built-in lightwarp ramp, which needs no image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ramp {
    /// Light wraps past the terminator, and red the farthest.
    Skin,
    /// Light falls off in fine steps, each with a bright lip.
    Feathers,
}

impl Ramp {
    /// The ramp that a material file calls `name`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "skin" => Some(Self::Skin),
            "feathers" => Some(Self::Feathers),
            _ => None,
        }
    }

    /// The ramp as a texture of one row, which runs from N·L = -1 to N·L = 1.
    pub fn texture(self) -> Texture {
        let texel = |index: u32| {
            let n_dot_l = 2.0 * index as f32 / (WIDTH - 1) as f32 - 1.0;
            let light = match self {
                Self::Skin => skin_light(n_dot_l),
                Self::Feathers => feather_light(n_dot_l),
            };
            // The shader doubles what it reads, so a light of 1 is stored as one half.
            let [red, green, blue] = light.map(|channel| (127.5 * channel + 0.5) as u8);
            [red, green, blue, 255]
        };
        let texels = (0..WIDTH).flat_map(texel).collect();
        Texture { size: [WIDTH, 1], levels: 1, is_color: false, texels }
    }
}

/// Wrapped diffuse lighting: Lambert's, with a parabola in place of its corner at the terminator.
fn skin_light(n_dot_l: f32) -> [f32; 3] {
    /// How far below zero N·L can be while red, green and blue are still lit.
    const WRAPS: [f32; 3] = [0.62, 0.34, 0.27];

    WRAPS.map(|wrap| {
        if n_dot_l > wrap { n_dot_l } else { (n_dot_l + wrap).max(0.0).powi(2) / (4.0 * wrap) }
    })
}

/// A staircase of light, in which each step rises quickly, overshoots, and settles.
fn feather_light(n_dot_l: f32) -> [f32; 3] {
    const STEPS: f32 = 9.0;
    /// How far below zero N·L can be while the surface is still lit.
    const WRAP: f32 = 0.25;
    /// The share of a step over which it rises.
    const RISE: f32 = 0.18;
    const OVERSHOOT: f32 = 0.25;
    /// Red has the highest exponent, which makes the shade slightly blue.
    const EXPONENTS: [f32; 3] = [1.35, 1.25, 1.1];

    let steps = ((n_dot_l + WRAP) / (1.0 + WRAP)).max(0.0) * STEPS;
    let within_step = steps.fract();
    let lip = smoothstep(0.0, RISE, within_step) * (1.0 + OVERSHOOT - OVERSHOOT * within_step);
    let light = (steps.floor() + lip) / STEPS;
    EXPONENTS.map(|exponent| libm::powf(light, exponent))
}
