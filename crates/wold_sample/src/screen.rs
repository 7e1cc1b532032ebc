//! An outdoor screen in a timber frame.

use glam::{Vec2, Vec3, vec2, vec3};

use crate::assembly::{Assembly, plain};
use crate::shape::{Shape, pointing};
use crate::surfaces::{REPEAT, Surface};

const PICTURE: Vec2 = vec2(3.2, 1.8);
/// The height of the picture's lower edge.
const SILL: f32 = 1.1;
const POST: f32 = 0.18;

/// A screen of 3.2 by 1.8 m on posts, as a `.glb`.
///
/// The slots are `wood` and `screen`, whose texture coordinates run from 0 at the top left to 1.
pub fn screen() -> Vec<u8> {
    let mut model = Assembly::new("Screen");
    let picture =
        Shape::sheet(1, 1, |u, v| vec3((u - 0.5) * PICTURE.x, SILL + v * PICTURE.y, 0.03));
    model.add("screen", plain([0.8, 0.78, 0.72], 0.9), [picture]);
    let (x, top, middle) = ((PICTURE.x + POST) / 2.0, SILL + PICTURE.y, SILL + PICTURE.y / 2.0);
    let beam = |from: Vec3, to: Vec3, thickness: f32| {
        Shape::block(Vec3::ZERO, vec3(thickness, from.distance(to), thickness))
            .transformed(pointing(to - from))
            .moved(from.midpoint(to))
    };
    let rail = |y: f32| beam(vec3(-x - 0.25, y, 0.0), vec3(x + 0.25, y, 0.0), 0.14);
    // The posts run into the ground, so that it can stand on a slope.
    let support = [
        beam(vec3(x, -0.4, 0.0), vec3(x, top + 0.2, 0.0), POST),
        beam(vec3(x, -0.4, -1.2), vec3(x, middle, -0.03), 0.11),
        beam(vec3(x, 0.5, 0.0), vec3(x - 0.55, SILL - 0.07, 0.0), 0.09),
    ];
    let frame = [Shape::from_iter(support).paired(), rail(SILL - 0.07), rail(top + 0.07)];
    let roof = Shape::block(Vec3::ZERO, vec3(PICTURE.x + 0.9, 0.05, 0.6));
    let timber = [
        Shape::from_iter(frame).tinted(Vec3::splat(0.5)),
        Shape::block(vec3(0.0, middle, -0.02), PICTURE.extend(0.04)),
        roof.transformed(pointing(vec3(0.0, 1.0, -0.2))).moved(vec3(0.0, top + 0.22, 0.05)),
    ];
    let wood = model.surface(Surface::Wood);
    model.add("wood", wood, timber.map(|shape| shape.with_uvs(|metres| metres / REPEAT)));
    model.into_glb()
}
