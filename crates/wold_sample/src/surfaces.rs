//! The props' textures, which all repeat.

use std::io::Cursor;

use glam::{Vec2, Vec3, vec2, vec3};
use image::{ImageFormat, Rgb, RgbImage};
use wold_core::noise::{self, smoothstep};

/// Metres across one repeat of any of the textures.
pub(crate) const TEXTURE_METRES: f32 = 3.0;

/// A building material, which has a colour map and a normal map.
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

    /// The paths of its colour map and its normal map, from the models' folder.
    pub(crate) fn uris(self) -> [String; 2] {
        ["", "_normal"].map(|suffix| format!("textures/{}{suffix}.png", self.name()))
    }

    /// Its colour map and its normal map, as PNG files of `size` texels a side.
    pub(crate) fn paint(self, size: u32, seed: u32) -> [Vec<u8>; 2] {
        let mut texels = Vec::new();
        for y in 0..size {
            for x in 0..size {
                let uv = (vec2(x as f32, y as f32) + 0.5) / size as f32;
                texels.push(self.texel(&TexturePoint::new(uv, seed)));
            }
        }
        let texel = |x: u32, y: u32| &texels[(y % size * size + x % size) as usize];
        let colors = RgbImage::from_fn(size, size, |x, y| to_bytes(texel(x, y).color));
        // Normals come from central differences of the height.
        let normals = RgbImage::from_fn(size, size, |x, y| {
            let rightward = texel(x + size - 1, y).height - texel(x + 1, y).height;
            let upward = texel(x, y + 1).height - texel(x, y + size - 1).height;
            let normal = vec3(rightward, upward, 2.0 * TEXTURE_METRES / size as f32).normalize();
            to_bytes(normal * 0.5 + 0.5)
        });
        [to_png(&colors), to_png(&normals)]
    }

    fn texel(self, point: &TexturePoint) -> Texel {
        match self {
            Self::Stone => stone(point),
            Self::Plaster => plaster(point),
            Self::Wood => wood(point),
            Self::Tile => tile(point),
            Self::Thatch => thatch(point),
        }
    }
}

/// A pixel whose channels are given from 0 to 1.
fn to_bytes(channels: Vec3) -> Rgb<u8> {
    Rgb(channels.to_array().map(|channel| (channel * 255.0 + 0.5) as u8))
}

fn to_png(image: &RgbImage) -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
    png.into_inner()
}

/// What a surface is like at one point.
struct Texel {
    /// In sRGB, from 0 to 1.
    color: Vec3,
    /// In metres.
    height: f32,
}

/// A point of a texture, with the noise that all surfaces use.
struct TexturePoint {
    /// From 0 to 1, across and down.
    uv: Vec2,
    seed: u32,
    /// Broad noise, from about −1 to 1.
    stain: f32,
    /// Fine noise, from about −1 to 1.
    grit: f32,
}

impl TexturePoint {
    fn new(uv: Vec2, seed: u32) -> Self {
        let mut point = Self { uv, seed, stain: 0.0, grit: 0.0 };
        point.stain = 0.6 * point.noise(1, 4) + 0.4 * point.noise(2, 16);
        point.grit = 0.6 * point.noise(3, 64) + 0.4 * point.noise(4, 128);
        point
    }

    /// Noise that repeats, with `frequency` features each way. That is a power of two, and `salt` picks the pattern.
    fn noise(&self, salt: u32, frequency: i32) -> f32 {
        let at = self.uv * frequency as f32;
        noise::gradient_repeating(self.seed * 16 + salt, at.x, at.y, frequency - 1)
    }

    /// Noise that repeats, with a power of two of features `across`, and any fewer `down`, which stretches them.
    fn streaks(&self, salt: u32, across: i32, down: i32) -> f32 {
        let x = self.uv.x * across as f32;
        let y = self.uv.y * down as f32;
        let row = |index: i32| {
            let row_y = (index % down) as f32 * 1.37 + 0.4;
            noise::gradient_repeating(self.seed * 16 + salt, x, row_y, across - 1)
        };
        noise::mix(row(y as i32), row(y as i32 + 1), smoothstep(0.0, 1.0, y.fract()))
    }
}

/// One of the blocks in staggered rows, as in a brick wall.
struct Brick {
    /// Where the point lies within it, from 0 to 1.
    within: Vec2,
    /// The block's own random number, from 0 to 1.
    random: f32,
}

impl Brick {
    /// The block at `uv`, where the texture has so many `across` and `down`.
    fn at(uv: Vec2, across: i32, down: i32) -> Self {
        let y = uv.y.rem_euclid(1.0) * down as f32;
        let stagger = 0.5 * y.floor() + 0.3 * noise::unit(3, y as i32, 0);
        let x = (uv.x + stagger / across as f32).rem_euclid(1.0) * across as f32;
        Self { within: vec2(x.fract(), y.fract()), random: noise::unit(4, x as i32, y as i32) }
    }
}

/// Courses of rough blocks in mortar.
fn stone(point: &TexturePoint) -> Texel {
    const MORTAR: Vec3 = vec3(0.35, 0.33, 0.29);
    const GREY: Vec3 = vec3(0.48, 0.465, 0.43);
    const BUFF: Vec3 = vec3(0.55, 0.5, 0.42);

    let wobble = 0.004 * vec2(point.noise(5, 16), point.noise(6, 16));
    let Brick { within, random } = Brick::at(point.uv + wobble, 5, 9);
    let metres_from_joint = (within.min(1.0 - within) * vec2(0.6, 0.33)).min_element();
    let on_block = smoothstep(0.004, 0.022, metres_from_joint);
    let block_color = GREY.lerp(BUFF, (random * 7.0).fract()) * (0.84 + 0.26 * random);
    Texel {
        color: MORTAR.lerp(block_color, on_block) * (1.0 + 0.1 * point.stain + 0.09 * point.grit),
        height: 0.018 * on_block + 0.003 * point.grit + 0.008 * point.stain,
    }
}

fn plaster(point: &TexturePoint) -> Texel {
    Texel {
        color: vec3(0.78, 0.745, 0.67) * (1.0 + 0.07 * point.stain + 0.025 * point.grit),
        height: 0.005 * point.stain + 0.001 * point.grit,
    }
}

/// Upright planks, with dark gaps between them.
fn wood(point: &TexturePoint) -> Texel {
    let planks_across = point.uv.x * 13.0;
    let within = planks_across.fract();
    let plank_tone = noise::unit(7, planks_across as i32, 0);
    let on_plank = smoothstep(0.0, 0.07, within.min(1.0 - within));
    let fibres = point.streaks(5, 256, 6);
    let brightness = 0.86 + 0.24 * plank_tone + 0.16 * fibres + 0.08 * point.stain;
    Texel {
        color: vec3(0.55, 0.43, 0.31) * (0.55 + 0.45 * on_plank) * brightness,
        height: 0.008 * on_plank + 0.0015 * fibres,
    }
}

/// Rows of roof tiles, each shaded by the one that laps over it.
fn tile(point: &TexturePoint) -> Texel {
    let Brick { within, random } = Brick::at(point.uv, 12, 11);
    let on_tile = smoothstep(0.0, 0.08, within.x.min(1.0 - within.x));
    let clear_of_lap = smoothstep(0.0, 0.3, within.y);
    let brightness = 0.82 + 0.28 * random + 0.14 * point.stain + 0.05 * point.grit;
    let shade = (0.55 + 0.45 * on_tile * clear_of_lap) * brightness;
    Texel {
        color: vec3(0.68, 0.665 + 0.06 * point.stain, 0.65) * shade,
        height: 0.025 * within.y + 0.006 * on_tile,
    }
}

/// Ragged courses of straw.
fn thatch(point: &TexturePoint) -> Texel {
    let straws = 0.6 * point.streaks(5, 256, 12) + 0.4 * point.streaks(6, 64, 6);
    let within_course = (point.uv.y * 6.0 + 0.13 * point.streaks(7, 64, 6) + 1.0).fract();
    let clear_of_lap = smoothstep(0.0, 0.4, within_course);
    let shade = (0.8 + 0.2 * clear_of_lap) * (1.0 + 0.3 * straws + 0.16 * point.stain);
    Texel { color: vec3(0.49, 0.41, 0.28) * shade, height: 0.03 * within_course + 0.006 * straws }
}
