//! The villager from the neck down, in a tunic, hose and boots.

use glam::{Vec3, vec3, vec4};
use wold_mesh::Material;

use super::skin_material;
use crate::math::unit_circle;
use crate::model_builder::{ModelBuilder, dielectric};
use crate::shape::Shape;

// The linear colours of the clothes.
pub(super) const RUST: Vec3 = vec3(0.42, 0.065, 0.035);
const GREEN: Vec3 = vec3(0.06, 0.2, 0.13);
const LINEN: Vec3 = vec3(0.78, 0.7, 0.54);
const HOSE: Vec3 = vec3(0.13, 0.1, 0.085);
/// The trunk is this much shallower than it is wide.
const TRUNK: Vec3 = vec3(1.0, 1.0, 0.74);

pub(super) fn cloth_material() -> Material {
    dielectric([1.0; 3], 0.9)
}

/// Adds the body to the model's newest node.
pub(super) fn build(model: &mut ModelBuilder) {
    let neck = Shape::lathe(14, 0, &[(0.056, 1.28), (0.046, 1.35), (0.05, 1.43)]);
    model.add("skin", skin_material(), [neck, hand().with_mirror_image()]);
    let leg = [
        vec4(0.075, 0.25, 0.0, 0.05),
        vec4(0.082, 0.47, 0.015, 0.062),
        vec4(0.075, 0.8, 0.0, 0.08),
    ];
    let legs = Shape::tube(12, 1, &leg).with_mirror_image().tinted(HOSE);
    model.add("cloth", cloth_material(), [tunic(), sleeve().with_mirror_image(), scarf(), legs]);
    let belt = [(0.14, 0.895), (0.165, 0.897), (0.162, 0.948), (0.14, 0.95)];
    let purse = Shape::ball(10, vec3(-0.125, 0.85, 0.105), vec3(0.045, 0.055, 0.03));
    let leather = [boot().with_mirror_image(), Shape::lathe(24, 1, &belt).scaled(TRUNK), purse];
    model.add("leather", dielectric([0.15, 0.065, 0.028], 0.55), leather);
    let buttons = [(1.02, 0.119), (1.1, 0.127), (1.18, 0.125)]
        .map(|(y, z)| Shape::ball(8, vec3(0.0, y, z), vec3(0.012, 0.012, 0.007)));
    let brass = Material { metallic: 1.0, ..dielectric([0.9, 0.62, 0.2], 0.35) };
    model.add("brass", brass, buttons.into_iter().chain([buckle()]));
}

fn tunic() -> Shape {
    let profile = [
        (0.0, 0.72),
        (0.2, 0.665),
        (0.21, 0.67),
        (0.19, 0.8),
        (0.142, 0.92),
        (0.165, 1.02),
        (0.178, 1.17),
        (0.17, 1.27),
        (0.1, 1.315),
        (0.04, 1.33),
    ];
    let pleat = |at: Vec3| {
        let fold = unit_circle(8.0 * libm::atan2f(at.x, at.z)).x * 0.2 * (0.9 - at.y).max(0.0);
        at * vec3(1.0 + fold, 1.0, 1.0 + fold) * TRUNK
    };
    Shape::lathe(32, 1, &profile).bent(pleat).tinted(GREEN)
}

fn sleeve() -> Shape {
    let cap = [
        vec4(0.08, 1.262, 0.0, 0.05),
        vec4(0.19, 1.24, 0.0, 0.062),
        vec4(0.222, 1.12, -0.008, 0.062),
    ];
    let arm = [
        vec4(0.2, 1.22, 0.0, 0.045),
        vec4(0.25, 1.03, -0.025, 0.056),
        vec4(0.265, 0.9, 0.02, 0.05),
        vec4(0.266, 0.875, 0.026, 0.032),
        vec4(0.268, 0.845, 0.032, 0.037),
    ];
    Shape::from_iter([
        Shape::tube(12, 2, &cap).tinted(GREEN),
        Shape::tube(12, 1, &arm).tinted(LINEN),
    ])
}

fn scarf() -> Shape {
    let roll = [(0.07, 1.29), (0.1, 1.3), (0.085, 1.345), (0.045, 1.35)];
    let tail = |x: f32| {
        let path = [
            vec4(0.0, 1.3, 0.095, 0.008),
            vec4(0.6 * x, 1.265, 0.118, 0.024),
            vec4(x, 1.205, 0.128, 0.0),
        ];
        Shape::tube(6, 1, &path)
    };
    let knot = Shape::ball(8, vec3(0.0, 1.3, 0.098), Vec3::splat(0.02));
    Shape::from_iter([Shape::lathe(16, 1, &roll), knot, tail(0.05), tail(-0.04)]).tinted(RUST)
}

/// The left hand.
fn hand() -> Shape {
    let palm = Shape::ball(10, vec3(0.27, 0.812, 0.04), vec3(0.024, 0.055, 0.043));
    let digit = |root: Vec3, knuckle: Vec3, tip: Vec3| {
        let end = tip + (tip - knuckle).normalize() * 0.008;
        Shape::tube(
            6,
            0,
            &[root.extend(0.013), knuckle.extend(0.012), tip.extend(0.0105), end.extend(0.0)],
        )
    };
    let fingers = [(0.013, 0.735), (0.032, 0.72), (0.051, 0.715), (0.069, 0.725)]
        .map(|(z, y)| digit(vec3(0.272, 0.795, z), vec3(0.274, y + 0.03, z), vec3(0.258, y, z)));
    let thumb = digit(vec3(0.265, 0.83, 0.06), vec3(0.255, 0.8, 0.092), vec3(0.248, 0.775, 0.098));
    fingers.into_iter().chain([palm, thumb]).collect()
}

fn boot() -> Shape {
    let shaft =
        [(0.055, 0.02), (0.048, 0.13), (0.06, 0.26), (0.072, 0.265), (0.076, 0.33), (0.05, 0.33)];
    let foot = Shape::ball(14, vec3(0.0, 0.03, 0.05), vec3(0.06, 0.065, 0.13));
    Shape::from_iter([Shape::lathe(12, 1, &shaft), foot.bent(|at| at.with_y(at.y.max(0.0)))])
        .moved(Vec3::X * 0.078)
}

fn buckle() -> Shape {
    let corners = [(0, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, -1)]
        .map(|(x, y)| vec4(0.026 * x as f32, 0.922 + 0.027 * y as f32, 0.124, 0.005));
    Shape::tube(6, 1, &corners)
}
