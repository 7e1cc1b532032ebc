//! The props' textures, which all repeat.

use std::io::Cursor;

use glam::{Vec2, Vec3};
use image::{ImageFormat, RgbImage};
use wold_core::noise::{self, smoothstep};

/// Metres across one copy of any of them.
pub(crate) const REPEAT: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Surface {
    Stone,
    Plaster,
    Wood,
    /// Pale, so that a tint makes it clay or slate.
    Tile,
    Thatch,
}

impl Surface {
    pub(crate) const ALL: [Self; 5] =
        [Self::Stone, Self::Plaster, Self::Wood, Self::Tile, Self::Thatch];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Its colour and normal map, from the models' folder.
    pub(crate) fn uris(self) -> [String; 2] {
        ["", "_normal"].map(|suffix| format!("textures/{}{suffix}.png", self.name()))
    }

    /// Its colour and normal map, as PNG files.
    pub(crate) fn paint(self, size: u32, seed: u32) -> [Vec<u8>; 2] {
        let place = |index: u32| {
            (Vec2::new((index % size) as f32, (index / size) as f32) + 0.5) / size as f32
        };
        let texels: Vec<(Vec3, f32)> =
            (0..size * size).map(|index| self.at(place(index), seed)).collect();
        let texel = |x: u32, y: u32| texels[(y % size * size + x % size) as usize];
        let bytes =
            |unit: Vec3| image::Rgb(unit.to_array().map(|channel| (channel * 255.0 + 0.5) as u8));
        let normals = RgbImage::from_fn(size, size, |x, y| {
            let rise = Vec2::new(
                texel(x + size - 1, y).1 - texel(x + 1, y).1,
                texel(x, y + 1).1 - texel(x, y + size - 1).1,
            );
            bytes(rise.extend(2.0 * REPEAT / size as f32).normalize() * 0.5 + 0.5)
        });
        [RgbImage::from_fn(size, size, |x, y| bytes(texel(x, y).0)), normals].map(|image| {
            let mut png = Cursor::new(Vec::new());
            image.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
            png.into_inner()
        })
    }

    /// The sRGB colour, and the height in metres. `at` runs from 0 to 1, across and down.
    fn at(self, at: Vec2, seed: u32) -> (Vec3, f32) {
        // Noise repeats after `across` features, which stretch when there are fewer of them down.
        let grain = |salt: u32, across: i32, down: i32| {
            let rows = at.y * down as f32;
            let row = |index: i32| {
                noise::gradient_repeating(
                    seed * 16 + salt,
                    at.x * across as f32,
                    (index % down) as f32 * 1.37 + 0.4,
                    across - 1,
                )
            };
            match across == down {
                true => noise::gradient_repeating(
                    seed * 16 + salt,
                    at.x * across as f32,
                    rows,
                    across - 1,
                ),
                false => noise::mix(
                    row(rows as i32),
                    row(rows as i32 + 1),
                    smoothstep(0.0, 1.0, rows.fract()),
                ),
            }
        };
        let (stain, fine) = (
            0.6 * grain(1, 4, 4) + 0.4 * grain(2, 16, 16),
            0.6 * grain(3, 64, 64) + 0.4 * grain(4, 128, 128),
        );
        match self {
            Self::Stone => {
                let (within, luck) =
                    courses(at + 0.004 * Vec2::new(grain(5, 16, 16), grain(6, 16, 16)), 5, 9);
                let edge = (within.min(1.0 - within) * Vec2::new(0.6, 0.33)).min_element();
                let (face, block) = (
                    smoothstep(0.004, 0.022, edge),
                    Vec3::new(0.48, 0.465, 0.43)
                        .lerp(Vec3::new(0.55, 0.5, 0.42), (luck * 7.0).fract()),
                );
                (
                    Vec3::new(0.35, 0.33, 0.29).lerp(block * (0.84 + 0.26 * luck), face)
                        * (1.0 + 0.1 * stain + 0.09 * fine),
                    0.018 * face + 0.003 * fine + 0.008 * stain,
                )
            }
            Self::Plaster => (
                Vec3::new(0.78, 0.745, 0.67) * (1.0 + 0.07 * stain + 0.025 * fine),
                0.005 * stain + 0.001 * fine,
            ),
            Self::Wood => {
                let (within, luck) =
                    ((at.x * 13.0).fract(), noise::unit(7, (at.x * 13.0) as i32, 0));
                let (face, fibres) =
                    (smoothstep(0.0, 0.07, within.min(1.0 - within)), grain(5, 256, 6));
                (
                    Vec3::new(0.55, 0.43, 0.31)
                        * (0.55 + 0.45 * face)
                        * (0.86 + 0.24 * luck + 0.16 * fibres + 0.08 * stain),
                    0.008 * face + 0.0015 * fibres,
                )
            }
            Self::Tile => {
                let (within, luck) = courses(at, 12, 11);
                let (face, lap) = (
                    smoothstep(0.0, 0.08, within.x.min(1.0 - within.x)),
                    smoothstep(0.0, 0.3, within.y),
                );
                let shade =
                    (0.55 + 0.45 * face * lap) * (0.82 + 0.28 * luck + 0.14 * stain + 0.05 * fine);
                (
                    Vec3::new(0.68, 0.665 + 0.06 * stain, 0.65) * shade,
                    0.025 * within.y + 0.006 * face,
                )
            }
            Self::Thatch => {
                let (straws, within) = (
                    0.6 * grain(5, 256, 12) + 0.4 * grain(6, 64, 6),
                    (at.y * 6.0 + 0.13 * grain(7, 64, 6) + 1.0).fract(),
                );
                let shade = (0.8 + 0.2 * smoothstep(0.0, 0.4, within))
                    * (1.0 + 0.3 * straws + 0.16 * stain);
                (Vec3::new(0.49, 0.41, 0.28) * shade, 0.03 * within + 0.006 * straws)
            }
        }
    }
}

/// Where `at` lies within its block, and a lot for that block, among staggered rows of blocks.
fn courses(at: Vec2, across: i32, down: i32) -> (Vec2, f32) {
    let y = at.y.rem_euclid(1.0) * down as f32;
    let x = (at.x + (0.5 * y.floor() + 0.3 * noise::unit(3, y as i32, 0)) / across as f32)
        .rem_euclid(1.0)
        * across as f32;
    (Vec2::new(x.fract(), y.fract()), noise::unit(4, x as i32, y as i32))
}
