//! The small things that stand about a village.

use std::f32::consts::FRAC_PI_4;

use glam::{Mat3, Vec2, Vec3, vec3};

use crate::builder::{Builder, CLAY, DARK, PLANKS, Paint, STONE, TIMBER};
use crate::math::{axes_up_slope, rotation_y};
use crate::surfaces::Surface;

/// A model's name, and what builds it.
pub(crate) type Recipe = (&'static str, fn(&mut Builder));

pub(crate) const ALL: &[Recipe] = &[
    ("well", well),
    ("barrel", barrel),
    ("crate", wooden_crate),
    ("haystack", haystack),
    ("fence", fence),
    ("field_gate", field_gate),
    ("lamp", lamp),
    ("bridge", bridge),
    ("low_wall", low_wall),
    ("pillar", pillar),
    ("cart", cart),
    ("stall", stall),
    ("pool", pool),
];
/// The metres that one panel of fence covers. Its rails reach a little further.
const FENCE_LENGTH: f32 = 3.0;
/// Darker stone, for the top of a wall.
const COPING: Paint = Paint::new(Surface::Stone, vec3(0.72, 0.72, 0.74));

fn well(builder: &mut Builder) {
    builder.lathe(STONE, Vec3::ZERO, 14, &[(1.15, -1.0), (1.1, 0.9), (0.8, 0.9), (0.8, 0.4)]);
    builder.lathe(DARK, Vec3::ZERO, 14, &[(0.8, 0.4), (0.0, 0.4)]);
    for x in [-0.95, 0.95] {
        builder.beam(TIMBER, Vec3::X * x, vec3(x, 2.5, 0.0), 0.15);
    }
    builder.beam(PLANKS, vec3(-1.2, 1.7, 0.0), vec3(1.2, 1.7, 0.0), 0.13);
    builder.roof(CLAY, PLANKS, Vec2::new(2.0, 1.3), 2.4, 0.65);
}

/// A stone basin of 6 by 4 m, with steps. Its coping hides the edge of the hole that it sits in.
fn pool(builder: &mut Builder) {
    let inner = Vec2::new(5.0, 3.0);
    let depth = 1.3;
    let tiles = Paint::new(Surface::Stone, vec3(0.75, 0.9, 0.9));
    builder.solid_block(tiles, Vec3::Y * (-depth - 0.3), vec3(inner.x, 0.3, inner.y));
    builder.on_walls(inner, -depth, |builder, wall, length| {
        // The long walls and their coping run on past the short ones.
        let is_long = wall % 2 == 0;
        let length = if is_long { length + 1.0 } else { length };
        let coping_length = length + 0.2 - if is_long { 0.0 } else { 0.4 };
        builder.solid_block(tiles, Vec3::Z * 0.25, vec3(length, depth - 0.04, 0.5));
        builder.solid_block(STONE, vec3(0.0, depth - 0.04, 0.25), vec3(coping_length, 0.14, 0.7));
    });
    for step in 1..6 {
        let x = inner.x / 2.0 - 0.32 * (step as f32 - 0.5);
        let height = depth + 0.1 - 0.233 * step as f32;
        builder.solid_block(tiles, vec3(x, -depth, 0.0), vec3(0.32, height, inner.y));
    }
    let signs = [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    builder.water(&signs.map(|(x, z)| vec3(x * inner.x / 2.0, -0.3, z * inner.y / 2.0)));
}

fn barrel(builder: &mut Builder) {
    builder.lathe(
        PLANKS,
        Vec3::ZERO,
        12,
        &[(0.28, -0.1), (0.37, 0.25), (0.39, 0.45), (0.37, 0.65), (0.31, 0.92), (0.0, 0.9)],
    );
    for hoop_height in [0.2, 0.64] {
        builder.lathe(DARK, Vec3::Y * hoop_height, 12, &[(0.378, 0.0), (0.378, 0.06)]);
    }
}

fn wooden_crate(builder: &mut Builder) {
    builder.block(PLANKS, Vec3::Y * -0.1, Vec3::splat(0.8));
    builder.on_walls(Vec2::splat(0.8), 0.0, |builder, _, _| {
        let bottom_left = vec3(-0.38, -0.1, 0.0);
        let top_left = vec3(-0.38, 0.68, 0.0);
        let top_right = vec3(0.38, 0.68, 0.0);
        builder.beam(TIMBER, bottom_left, top_left, 0.09);
        builder.beam(TIMBER, top_left, top_right, 0.08);
        builder.beam(TIMBER, bottom_left, top_right, 0.06);
    });
}

fn haystack(builder: &mut Builder) {
    let profile = [(1.4, -0.6), (1.65, 0.7), (1.55, 1.5), (1.15, 2.3), (0.55, 2.9), (0.0, 3.15)];
    builder.lathe(Paint::new(Surface::Thatch, vec3(1.0, 0.95, 0.7)), Vec3::ZERO, 14, &profile);
    builder.beam(TIMBER, Vec3::Y * 3.0, vec3(0.06, 3.9, 0.0), 0.07);
}

fn fence(builder: &mut Builder) {
    let end = FENCE_LENGTH / 2.0;
    for x in [-end, 0.0] {
        builder.beam(TIMBER, vec3(x, -0.6, 0.0), vec3(x + 0.03, 1.15, 0.0), 0.12);
    }
    for y in [0.45, 0.9] {
        builder.beam(PLANKS, vec3(-end - 0.1, y, 0.08), vec3(end + 0.1, y + 0.05, 0.08), 0.08);
    }
}

/// Two posts, and a barred gate that stands open.
fn field_gate(builder: &mut Builder) {
    let end = FENCE_LENGTH / 2.0;
    for x in [-end, end] {
        builder.solid_block(TIMBER, vec3(x, -0.6, 0.0), vec3(0.18, 2.0, 0.18));
    }
    builder.within(rotation_y(1.25), Vec3::X * -end, |builder| {
        for y in [0.3, 0.7, 1.1] {
            builder.beam(PLANKS, vec3(0.1, y, 0.0), vec3(2.0, y, 0.0), 0.08);
        }
        builder.beam(PLANKS, vec3(0.1, 0.3, 0.0), vec3(2.0, 1.1, 0.0), 0.07);
        builder.beam(TIMBER, vec3(2.0, 0.2, 0.0), vec3(2.0, 1.2, 0.0), 0.09);
    });
}

/// A lantern that hangs from the arm of a post. The arm points along +x.
fn lamp(builder: &mut Builder) {
    builder.solid_block(TIMBER, Vec3::Y * -0.6, vec3(0.14, 3.7, 0.14));
    builder.beam(TIMBER, vec3(-0.1, 2.95, 0.0), vec3(0.8, 2.95, 0.0), 0.09);
    builder.beam(TIMBER, vec3(0.0, 2.45, 0.0), vec3(0.5, 2.95, 0.0), 0.06);
    builder.lantern(vec3(0.68, 2.42, 0.0));
}

/// One bay of a trestle bridge, which runs along x. Its deck is level with its origin.
fn bridge(builder: &mut Builder) {
    let size = vec3(6.0, 0.2, 4.6);
    builder.solid_block(PLANKS, Vec3::Y * (0.03 - size.y), size);
    for z in [-0.47, 0.47].map(|share| share * size.z) {
        let end = size.x / 2.0;
        builder.block(TIMBER, vec3(0.0, -0.55, z), vec3(size.x, 0.4, 0.3));
        builder.solid_block(PLANKS, vec3(0.0, 0.95, z), vec3(size.x, 0.1, 0.12));
        builder.block(TIMBER, vec3(0.0, -12.0, z), vec3(0.3, 12.0, 0.3));
        for x in [-2.0, 0.0, 2.0] {
            builder.block(TIMBER, vec3(x, 0.0, z), vec3(0.13, 0.95, 0.13));
        }
        for x in [0.2 - end, end - 0.2] {
            builder.beam(TIMBER, vec3(0.0, -2.6, z), vec3(x, -0.45, z), 0.18);
        }
    }
}

/// A length of stone wall, with foundations for a slope.
fn low_wall(builder: &mut Builder) {
    builder.solid_block(STONE, Vec3::Y * -1.0, vec3(3.0, 3.2, 0.6));
    builder.block(COPING, Vec3::Y * 2.2, vec3(3.0, 0.14, 0.78));
}

/// What stands at a corner of a [`low_wall`].
fn pillar(builder: &mut Builder) {
    builder.solid_block(STONE, Vec3::Y * -1.5, vec3(1.0, 4.3, 1.0));
    builder.block(COPING, Vec3::Y * 2.8, vec3(1.2, 0.18, 1.2));
}

fn cart(builder: &mut Builder) {
    builder.block(PLANKS, Vec3::Y * 0.7, vec3(1.3, 0.08, 2.2));
    builder.on_walls(Vec2::new(1.3, 2.2), 0.75, |builder, _, length| {
        builder.block(PLANKS, Vec3::ZERO, vec3(length, 0.4, 0.06))
    });
    for side in [-1.0, 1.0] {
        builder.beam(TIMBER, vec3(0.5 * side, 0.72, 0.0), vec3(0.4 * side, 0.1, 3.0), 0.08);
        let on_edge = Mat3::from_cols(Vec3::NEG_Y, Vec3::X, Vec3::Z);
        builder.within(on_edge, vec3(0.8 * side, 0.55, -0.2), wheel);
    }
}

/// Adds a spoked wheel, whose axle is along y.
fn wheel(builder: &mut Builder) {
    let rim = [(0.48, -0.04), (0.58, -0.04), (0.58, 0.04), (0.48, 0.04), (0.48, -0.04)];
    builder.lathe(TIMBER, Vec3::ZERO, 14, &rim);
    for spoke in 0..4 {
        let end = rotation_y(spoke as f32 * FRAC_PI_4) * Vec3::X * 0.5;
        builder.beam(PLANKS, -end, end, 0.05);
    }
}

fn stall(builder: &mut Builder) {
    builder.block(PLANKS, vec3(0.0, -0.4, 0.6), vec3(2.8, 1.3, 0.7));
    for (x, z) in [(-1.45, -0.9), (1.45, -0.9), (-1.45, 0.9), (1.45, 0.9)] {
        builder.beam(TIMBER, vec3(x, -0.5, z), vec3(x, 2.4 - 0.25 * z, z), 0.09);
    }
    let slope = axes_up_slope(vec3(0.0, 0.25, -1.0).normalize());
    builder.within(slope, vec3(0.0, 2.1, 1.3), awning);
}

/// Adds a cloth of red and white stripes, in the plane of x and y.
fn awning(builder: &mut Builder) {
    for stripe in 0..7 {
        let color = if stripe % 2 == 0 { vec3(0.55, 0.07, 0.06) } else { Vec3::splat(0.9) };
        let foot = Vec3::X * (stripe as f32 - 3.0) * 0.46;
        builder.block(Paint::new(Surface::Plaster, color), foot, vec3(0.46, 2.5, 0.03));
    }
}
