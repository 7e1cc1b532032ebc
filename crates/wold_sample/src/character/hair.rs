//! What rides on the head without changing shape: hair, ears and a cap.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec3, vec3};
use wold_core::noise::{self, mix, smoothstep};

use super::body::{RUST, cloth_material};
use super::skull::scalp;
use super::{hair_material, skin_material};
use crate::math::axes_along;
use crate::model_builder::ModelBuilder;
use crate::shape::Shape;

/// Adds the hair, ears and cap to the model's newest node.
pub(super) fn build(model: &mut ModelBuilder) {
    model.add("hair", hair_material(), [mop(), fringe(), tufts()]);
    model.add("skin", skin_material(), [ear().with_mirror_image()]);
    model.add("cloth", cloth_material(), [cap()]);
}

/// The latitude at which the hair starts.
fn hairline(longitude: f32) -> f32 {
    let back = longitude.abs();
    0.85 - 0.68 * smoothstep(0.7, 1.4, back) - 0.7 * smoothstep(1.6, 2.3, back)
}

/// A shell of hair over the scalp, from the hairline up.
fn mop() -> Shape {
    Shape::sheet(36, 8, |u, v| {
        let longitude = TAU * u - PI;
        let volume = if v == 0.0 { 0.98 } else { 1.07 };
        scalp(longitude, mix(hairline(longitude), FRAC_PI_2, v * v)) * volume
    })
}

/// A tapering lock that lies on the scalp, through a longitude and latitude at each end.
fn lock(root: [f32; 2], tip: [f32; 2], radius: f32) -> Shape {
    let [root_longitude, root_latitude] = root;
    let [tip_longitude, tip_latitude] = tip;
    let path = [(0.0, 0.7), (0.35, 1.1), (0.7, 0.8), (1.0, 0.0)].map(|(along, girth)| {
        let longitude = mix(root_longitude, tip_longitude, along * along);
        let at = scalp(longitude, mix(root_latitude, tip_latitude, along));
        (at * 1.05).extend(radius * girth)
    });
    Shape::tube(7, 1, &path)
}

/// The locks over the forehead and temples.
fn fringe() -> Shape {
    let locks = [
        ([0.55, 1.1], [-0.12, 0.62], 0.02),
        ([0.1, 1.1], [-0.6, 0.61], 0.02),
        ([-0.4, 1.1], [-1.05, 0.48], 0.02),
        ([-0.9, 1.0], [-1.3, 0.25], 0.018),
        ([0.7, 1.1], [0.35, 0.68], 0.016),
        ([0.7, 1.05], [1.05, 0.5], 0.019),
        ([1.1, 0.95], [1.3, 0.25], 0.018),
        ([1.45, 0.6], [1.3, -0.14], 0.015),
        ([-1.45, 0.6], [-1.3, -0.14], 0.015),
    ];
    locks.into_iter().map(|(root, tip, radius)| lock(root, tip, radius)).collect()
}

/// The locks round the back of the head.
fn tufts() -> Shape {
    let tuft = |number: i32| {
        let longitude = mix(1.85, TAU - 1.85, number as f32 / 10.0);
        let end =
            hairline(longitude.min(TAU - longitude)) - 0.12 - 0.15 * noise::unit(3, number, 0);
        lock([longitude, 0.6], [longitude + 0.1, end], 0.023)
    };
    (0..=10).map(tuft).collect()
}

/// The left ear.
fn ear() -> Shape {
    let profile =
        [(0.0, -0.012), (0.026, -0.01), (0.03, 0.008), (0.019, 0.009), (0.014, 0.0), (0.0, 0.0)];
    let mut ear = Shape::lathe(14, 1, &profile);
    let hollow = |at: &Vec3| smoothstep(0.022, 0.008, at.length());
    ear.tints = ear
        .positions
        .iter()
        .map(|at| vec3(1.0, 0.88, 0.86).lerp(vec3(0.8, 0.5, 0.48), hollow(at)))
        .collect();
    ear.scaled(vec3(1.1, 1.0, 0.85))
        .transformed(axes_along(vec3(0.65, 0.0, 0.75)))
        .moved(vec3(0.131, -0.014, 0.004))
}

fn cap() -> Shape {
    let crown =
        [(0.1, 0.0), (0.125, 0.015), (0.155, 0.04), (0.125, 0.078), (0.05, 0.092), (0.0, 0.092)];
    let band = [(0.1, -0.012), (0.122, -0.014), (0.127, 0.016), (0.11, 0.02)];
    let parts = [
        Shape::lathe(26, 2, &crown).tinted(RUST),
        Shape::lathe(24, 1, &band).tinted(RUST * 0.55),
        Shape::ball(8, Vec3::Y * 0.097, vec3(0.009, 0.014, 0.009)).tinted(RUST * 0.55),
    ];
    Shape::from_iter(parts)
        .transformed(axes_along(vec3(0.14, 1.0, -0.3)))
        .moved(vec3(0.004, 0.102, -0.016))
}
