//! A swan carved in ice, on a plinth.

use glam::{Vec3, Vec4, vec3, vec4};
use wold_mesh::{Alpha, Material};

use crate::math::round_corners;
use crate::model_builder::{ModelBuilder, dielectric};
use crate::shape::Shape;
use crate::surface_nets;
use crate::surfaces::{Surface, TEXTURE_METRES};

const PLINTH_HEIGHT: f32 = 0.6;

/// A swan 1.3 m tall on a plinth of 0.6 m, as a `.glb`.
///
/// The slots are `ice`, which is one closed surface, and `plinth`.
pub fn ice_statue() -> Vec<u8> {
    let mut model = ModelBuilder::new("IceStatue");
    let ice = Material {
        base_color: [0.7, 0.87, 0.96, 0.75],
        alpha: Alpha::Blend,
        ..dielectric([1.0; 3], 0.1)
    };
    model.add("ice", ice, [swan().moved(Vec3::Y * PLINTH_HEIGHT)]);
    let course = |low: f32, high: f32, ledge: f32| {
        let size = vec3(0.7 + ledge, high - low, 1.0 + ledge);
        Shape::block(Vec3::Y * (low + high) / 2.0, size).with_uvs(|metres| metres / TEXTURE_METRES)
    };
    let courses =
        [course(0.0, 0.14, 0.16), course(0.14, 0.5, 0.0), course(0.5, PLINTH_HEIGHT, 0.1)];
    let stone = model.surface(Surface::Stone);
    model.add("plinth", stone, courses);
    model.into_glb()
}

/// The lesser of two distances, with a fillet about `width` wide.
fn smooth_min(a: f32, b: f32, width: f32) -> f32 {
    let overlap = (width - (a - b).abs()).max(0.0);
    a.min(b) - overlap * overlap / (4.0 * width)
}

/// The signed distance to a chain of round cones, through points that have their radius as w.
fn limb(at: Vec3, path: &[Vec4]) -> f32 {
    path.array_windows().map(|&[from, to]| round_cone(at, from, to)).fold(f32::INFINITY, f32::min)
}

/// The signed distance to the hull of two balls, each of which has its radius as w.
fn round_cone(at: Vec3, from: Vec4, to: Vec4) -> f32 {
    let start = from.truncate();
    let axis = (to - from).truncate();
    let length = axis.length();
    let along = (at - start).dot(axis) / axis.length_squared();
    // On a cone, the nearest ball lies towards the thick end.
    let taper = ((to.w - from.w) / length).clamp(-0.95, 0.95);
    let shift = taper / (1.0 - taper * taper).sqrt() * at.distance(start + axis * along) / length;
    let nearest = from.lerp(to, (along + shift).clamp(0.0, 1.0));
    at.distance(nearest.truncate()) - nearest.w
}

/// The swan, meshed from a signed distance field. It faces +z.
fn swan() -> Shape {
    // A path in the plane of symmetry, from each point's z, y and radius.
    let upright = |path: &[(f32, f32, f32)], rounding: u32| {
        round_corners(
            &Vec::from_iter(path.iter().map(|&(z, y, radius)| vec4(0.0, y, z, radius))),
            rounding,
        )
    };
    let body = upright(
        &[(0.2, 0.28, 0.2), (-0.05, 0.24, 0.27), (-0.36, 0.28, 0.15), (-0.58, 0.48, 0.025)],
        2,
    );
    let neck = [
        (0.28, 0.32, 0.14),
        (0.44, 0.52, 0.085),
        (0.24, 0.82, 0.06),
        (0.13, 1.1, 0.052),
        (0.26, 1.28, 0.052),
        (0.4, 1.2, 0.066),
    ];
    let neck = upright(&neck, 3);
    let head = upright(&[(0.39, 1.205, 0.072), (0.46, 1.13, 0.042), (0.53, 1.05, 0.022)], 0);
    // The z and y of the tip of each of a wing's feathers.
    let tips =
        [(-0.28, 1.0), (-0.39, 0.91), (-0.46, 0.8), (-0.49, 0.68), (-0.48, 0.56), (-0.43, 0.45)];
    let feathers = tips.map(|(z, y)| {
        let root = vec4(0.17, 0.32, 0.12, 0.09);
        let bend = vec4(0.31, 0.3 + 0.6 * (y - 0.36), 0.34 + 0.8 * z - 0.3 * (1.0 - y), 0.09);
        round_corners(&[root, bend, vec4(0.2 + 0.2 * y, y, z, 0.036)], 3)
    });
    let bounds = [vec3(-0.51, -0.05, -0.66), vec3(0.51, 1.38, 0.62)];
    surface_nets::mesh(bounds, 0.018, |at| {
        let at = at.with_x(at.x.abs());
        let wing =
            feathers.iter().fold(1.0, |wing, feather| smooth_min(wing, limb(at, feather), 0.028));
        let front = smooth_min(limb(at, &neck), limb(at, &head), 0.015);
        let bird = smooth_min(smooth_min(limb(at, &body), front, 0.07), wing, 0.04);
        let pool = (((at - Vec3::Y * 0.02) / vec3(0.33, 0.09, 0.47)).length() - 1.0) * 0.09;
        // The base is cut flat, just clear of the stone.
        -smooth_min(-smooth_min(bird, pool, 0.05), at.y - 0.002, 0.03)
    })
}
