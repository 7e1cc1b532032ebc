//! The generated ramps. Diffuse light is `2 × ramp(N·L / 2 + 1/2)`.

use serde::{Deserialize, Serialize};
use wold_core::noise::smoothstep;

use crate::Texture;

const WIDTH: u32 = 256;
const FEATHER_STEPS: f32 = 9.0;

/// A ramp that needs no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ramp {
    /// Light wraps past the terminator, and red the farthest.
    Skin,
    /// Light falls off in fine steps, each with a bright lip.
    Feathers,
}

impl Ramp {
    pub(crate) fn named(name: &str) -> Option<Self> {
        [("skin", Self::Skin), ("feathers", Self::Feathers)]
            .into_iter()
            .find_map(|(own, ramp)| (own == name).then_some(ramp))
    }

    /// What stands for N·L.
    fn light(self, facing: f32) -> [f32; 3] {
        match self {
            Self::Skin => [0.62, 0.34, 0.27].map(|wrap| {
                let past = facing + wrap;
                if facing > wrap { facing } else { past.max(0.0).powi(2) / (4.0 * wrap) }
            }),
            Self::Feathers => {
                let at = ((facing + 0.25) / 1.25).max(0.0) * FEATHER_STEPS;
                let stepped = (at.floor()
                    + smoothstep(0.0, 0.18, at.fract()) * (1.25 - 0.25 * at.fract()))
                    / FEATHER_STEPS;
                [1.35, 1.25, 1.1].map(|power| libm::powf(stepped, power))
            }
        }
    }

    /// One row.
    pub fn texture(self) -> Texture {
        let texel = |index: u32| {
            let [red, green, blue] = self
                .light(2.0 * index as f32 / (WIDTH - 1) as f32 - 1.0)
                .map(|light| (127.5 * light + 0.5) as u8);
            [red, green, blue, 255]
        };
        Texture {
            size: [WIDTH, 1],
            levels: 1,
            is_color: false,
            texels: (0..WIDTH).flat_map(texel).collect(),
        }
    }
}
