//! An outdoor screen in a timber frame.

use glam::{Vec2, Vec3, vec2, vec3};

use crate::math::axes_along;
use crate::model_builder::{ModelBuilder, dielectric};
use crate::shape::Shape;
use crate::surfaces::{Surface, TEXTURE_METRES};

/// The picture's width and height.
const PICTURE: Vec2 = vec2(3.2, 1.8);
/// The height of the picture's lower edge.
const SILL: f32 = 1.1;
/// The thickness of a post.
const POST: f32 = 0.18;

/// A screen of 3.2 by 1.8 m on posts, as a `.glb`.
///
/// The slots are `wood` and `screen`, whose texture coordinates run from 0 at the top left to 1.
pub fn screen() -> Vec<u8> {
    let mut model = ModelBuilder::new("Screen");
    let picture =
        Shape::sheet(1, 1, |u, v| vec3((u - 0.5) * PICTURE.x, SILL + v * PICTURE.y, 0.03));
    model.add("screen", dielectric([0.8, 0.78, 0.72], 0.9), [picture]);
    let wood = model.surface(Surface::Wood);
    model.add(
        "wood",
        wood,
        timbers().map(|shape| shape.with_uvs(|metres| metres / TEXTURE_METRES)),
    );
    model.into_glb()
}

/// The frame, the board behind the picture, and the roof.
fn timbers() -> [Shape; 3] {
    let x = (PICTURE.x + POST) / 2.0;
    let top = SILL + PICTURE.y;
    let middle = SILL + PICTURE.y / 2.0;
    let beam = |from: Vec3, to: Vec3, thickness: f32| {
        Shape::block(Vec3::ZERO, vec3(thickness, from.distance(to), thickness))
            .transformed(axes_along(to - from))
            .moved(from.midpoint(to))
    };
    let rail = |y: f32| beam(vec3(-x - 0.25, y, 0.0), vec3(x + 0.25, y, 0.0), 0.14);
    // The posts run into the ground, so that it can stand on a slope.
    let support = [
        beam(vec3(x, -0.4, 0.0), vec3(x, top + 0.2, 0.0), POST),
        beam(vec3(x, -0.4, -1.2), vec3(x, middle, -0.03), 0.11),
        beam(vec3(x, 0.5, 0.0), vec3(x - 0.55, SILL - 0.07, 0.0), 0.09),
    ];
    let frame =
        [Shape::from_iter(support).with_mirror_image(), rail(SILL - 0.07), rail(top + 0.07)];
    let roof = Shape::block(Vec3::ZERO, vec3(PICTURE.x + 0.9, 0.05, 0.6));
    [
        Shape::from_iter(frame).tinted(Vec3::splat(0.5)),
        Shape::block(vec3(0.0, middle, -0.02), PICTURE.extend(0.04)),
        roof.transformed(axes_along(vec3(0.0, 1.0, -0.2))).moved(vec3(0.0, top + 0.22, 0.05)),
    ]
}
