//! The parts of the face that are not its skin: eyes, brows, nose, teeth and tongue.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::{mix, smoothstep};

use super::morphs::FaceMesh;
use super::skull::{EYE, MOUTH, eyeball, face, on_face};
use super::vertex::Role;
use crate::math::unit_circle;
use crate::shape::Shape;

const IRIS_RADIUS: f32 = 0.0172;
/// The middle of the left pupil. It is set in a little, so that the eyes rest on something near.
pub(super) const PUPIL: Vec2 = vec2(EYE.x - 0.002, EYE.y + 0.0015);

/// Rings, each a radius and a tint, painted on an eyeball from the outside in.
fn disc(centre: Vec2, lift: f32, sides: usize, rings: &[(f32, Vec3)]) -> Shape {
    let mut shape = Shape::grid(sides, rings.len() - 1, |side, ring| {
        let (radius, _) = rings[ring];
        let at = centre + unit_circle(TAU * (side % sides) as f32 / sides as f32) * radius;
        at.extend(eyeball(at) + lift)
    });
    shape.tints = rings.iter().flat_map(|&(_, tint)| vec![tint; sides + 1]).collect();
    shape
}

pub(super) fn eyes() -> FaceMesh {
    let white = vec3(0.93, 0.92, 0.9);
    let black = Vec3::splat(0.004);
    let rings = [
        (0.038, white * 0.6),
        (0.031, white * 0.8),
        (0.024, white),
        (IRIS_RADIUS + 0.0005, white),
        (IRIS_RADIUS, vec3(0.01, 0.03, 0.035)),
        (0.0152, vec3(0.03, 0.17, 0.2)),
        (0.0098, vec3(0.12, 0.4, 0.36)),
        (0.0092, black),
        (0.0, black),
    ];
    let balls = FaceMesh::new(disc(PUPIL, 0.0, 28, &rings).with_mirror_image(), Role::Eye);
    // A painted glint keeps them alive in the shade.
    let glints = [-1.0, 1.0].map(|side| {
        let centre = PUPIL * vec2(side, 1.0) + vec2(-0.0055, 0.0055);
        disc(centre, 0.0004, 10, &[(0.003, Vec3::ONE), (0.0, Vec3::ONE)])
    });
    balls.with(FaceMesh::new(Shape::from_iter(glints), Role::Eye))
}

pub(super) fn brows() -> FaceMesh {
    let path = [
        (0.017, 0.056, 0.0),
        (0.0185, 0.0563, 0.007),
        (0.033, 0.06, 0.0076),
        (0.056, 0.061, 0.007),
        (0.075, 0.054, 0.005),
        (0.087, 0.044, 0.0),
    ];
    let brow = Shape::tube(8, 2, &path.map(|(x, y, radius)| vec3(x, y, 0.0).extend(radius)));
    let brow = brow.bent(|at| on_face(at.truncate(), 0.003 + 0.65 * at.z));
    FaceMesh::new(brow.with_mirror_image(), Role::Brow)
}

pub(super) fn nose() -> FaceMesh {
    let tip = Shape::ball(18, on_face(vec2(0.0, -0.031), 0.001), vec3(0.0165, 0.015, 0.018));
    let wing = Shape::ball(12, on_face(vec2(0.014, -0.037), -0.001), vec3(0.0105, 0.009, 0.011));
    let mut nose = Shape::from_iter([tip, wing.with_mirror_image()]);
    let redden = |at: &Vec3| smoothstep(0.0, 0.02, at.z - face(at.truncate()));
    nose.tints =
        nose.positions.iter().map(|at| Vec3::ONE.lerp(vec3(1.0, 0.74, 0.72), redden(at))).collect();
    FaceMesh::new(nose, Role::Nose)
}

/// A row of teeth between two heights from the lips, and `depth` behind the skin.
fn tooth_row(half_width: f32, [low, high]: [f32; 2], depth: f32) -> Shape {
    const COLUMNS: usize = 32;
    let mut row = Shape::sheet(COLUMNS, 4, |u, v| {
        let across = 2.0 * u - 1.0;
        let y = mix(low, high, (2.0 * v - 0.5).clamp(0.0, 1.0));
        // The first and last rows turn back, to give the teeth some thickness.
        let is_edge = v == 0.0 || v == 1.0;
        let depth = depth + 0.007 * across * across + if is_edge { 0.004 } else { 0.0 };
        on_face(vec2(half_width * across, MOUTH.y + y + 0.004 * across * across), -depth)
    });
    for (index, tint) in row.tints.iter_mut().enumerate() {
        let column = index % (COLUMNS + 1);
        let gap_shade = if column.is_multiple_of(4) { 0.8 } else { 1.0 };
        let across = row.positions[index].x / half_width;
        *tint *= gap_shade * (1.0 - 0.45 * across * across);
    }
    // Facing forwards, they catch the light as a cartoon's do.
    row.normals.fill(Vec3::Z);
    row
}

pub(super) fn teeth() -> FaceMesh {
    FaceMesh::new(tooth_row(0.046, [-0.0045, 0.02], 0.009), Role::Fixed)
        .with(FaceMesh::new(tooth_row(0.04, [-0.022, -0.0055], 0.011), Role::Jaw))
}

pub(super) fn tongue() -> FaceMesh {
    let centre = on_face(vec2(0.0, MOUTH.y - 0.003), -0.038);
    FaceMesh::new(Shape::ball(14, centre, vec3(0.021, 0.01, 0.024)), Role::Tongue)
}
