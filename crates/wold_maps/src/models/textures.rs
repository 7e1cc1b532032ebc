//! The few textures that all generated models share. Users may paint over their files.

use std::io::Cursor;

use glam::{Vec2, Vec3};
use image::{ImageFormat, Rgb, RgbImage};
use wold_core::noise::{gradient_repeating, unit};

use super::STOREY;

/// Texels along the side of a texture.
const SIZE: u32 = 256;

/// A texture that repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Texture {
    /// White plaster.
    Plain,
    /// White plaster with two windows each way.
    Windows,
    /// White slates or tiles.
    Roof,
    /// Courses of stone.
    Stone,
}

impl Texture {
    /// The name of its material slot.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plain => "plaster",
            Self::Windows => "windows",
            Self::Roof => "roof",
            Self::Stone => "stone",
        }
    }

    pub(super) fn file_name(self) -> String {
        format!("{}.png", self.name())
    }

    /// The metres across one copy of it.
    pub(super) fn metres(self) -> f32 {
        match self {
            Self::Plain | Self::Windows => 2.0 * STOREY,
            Self::Roof | Self::Stone => 3.0,
        }
    }

    pub(super) fn to_png(self) -> Vec<u8> {
        let image = RgbImage::from_fn(SIZE, SIZE, |x, y| {
            let uv = (Vec2::new(x as f32, y as f32) + 0.5) / SIZE as f32;
            Rgb(self.color_at(uv).to_array().map(wold_mesh::to_srgb))
        });
        let mut png = Cursor::new(Vec::new());
        image.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
        png.into_inner()
    }

    /// The linear colour at a place, from 0 to 1 across and down.
    fn color_at(self, uv: Vec2) -> Vec3 {
        let stains = 0.92
            + 0.05 * gradient_repeating(1, uv.x * 8.0, uv.y * 4.0, 3)
            + 0.03 * gradient_repeating(2, uv.x * 64.0, uv.y * 64.0, 63);
        match self {
            Self::Plain => Vec3::splat(stains),
            Self::Windows => window(uv * 2.0).unwrap_or(Vec3::splat(stains)),
            Self::Roof => {
                let (within, shade) = in_courses(uv, [10, 12]);
                let shadow =
                    if within.y < 0.16 || within.x < 0.06 { 0.45 } else { 0.75 + 0.25 * within.y };
                Vec3::splat(stains * shadow * (0.75 + 0.35 * shade))
            }
            Self::Stone => {
                let (within, shade) = in_courses(uv, [6, 12]);
                let is_joint = within.y < 0.1 || within.x < 0.05;
                Vec3::new(0.3, 0.275, 0.235)
                    * stains
                    * if is_joint { 0.5 } else { 0.65 + 0.6 * shade }
            }
        }
    }
}

/// The place within its block of a place on a wall of staggered blocks, and a shade of that block's own from 0 to 1.
fn in_courses(uv: Vec2, [columns, rows]: [i32; 2]) -> (Vec2, f32) {
    let down = uv.y * rows as f32;
    let across =
        uv.x * columns as f32 + 0.5 * (down as i32 % 2) as f32 + 0.3 * unit(4, 0, down as i32);
    (Vec2::new(across, down).fract(), unit(3, across as i32 % columns, down as i32))
}

/// The colour of the window at a place, which counts in bays across and storeys down, unless there is wall.
fn window(place: Vec2) -> Option<Vec3> {
    const HALF_SIZE: Vec2 = Vec2::new(0.52, 0.68);
    let offset = (place.fract() - Vec2::new(0.5, 0.46)) * STOREY;
    let beyond = offset.abs() - HALF_SIZE;
    let shade = unit(5, place.x as i32, place.y as i32);
    if beyond.max_element() < 0.0 {
        let is_frame = beyond.max_element() > -0.07 || offset.x.abs() < 0.035;
        // The lintel shades the top of the glass, and the sky shows in the rest.
        let glass = Vec3::new(0.035, 0.05, 0.07) * (0.5 + shade + 0.7 * offset.y.max(-0.5));
        return Some(if is_frame { Vec3::splat(0.55) } else { glass });
    }
    if beyond.y < 0.0 && beyond.x < 0.42 {
        let slats = 0.8 + 0.3 * (offset.y * 8.0).rem_euclid(1.0);
        return Some(Vec3::new(0.17, 0.095, 0.05) * slats);
    }
    let is_sill = offset.y > 0.0 && beyond.y < 0.1 && beyond.x < 0.1;
    is_sill.then_some(Vec3::splat(0.4))
}
