//! The head's skin: a globe of quads, with rings of lids and lips let into three holes.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::smoothstep;

use super::morphs::FaceMesh;
use super::skull::{EYE, EYE_OPENING, MOUTH, bump, lip_line, on_face, scalp};
use super::vertex::Role;
use crate::shape::Shape;

const COLUMNS: usize = 72;
const ROWS: usize = 48;

/// The columns and rows of the quads that are left out.
struct Hole {
    columns: Range<usize>,
    rows: Range<usize>,
}

/// A vertex on the edge of a hole.
struct RimVertex {
    index: u32,
    /// The unit direction to it from the middle of the hole.
    direction: Vec2,
}

/// A vertex of one of the rings that line a hole.
struct LiningVertex {
    position: Vec3,
    tint: Vec3,
    role: Role,
}

const LEFT_EYE: Hole = Hole { columns: 38..53, rows: 20..32 };
const RIGHT_EYE: Hole = Hole { columns: 19..34, rows: 20..32 };
const LIPS: Hole = Hole { columns: 24..48, rows: 8..18 };

/// The skin, and the inside of the mouth.
pub(super) fn build() -> (FaceMesh, FaceMesh) {
    let mut skin = FaceMesh::new(globe(), Role::Skin);
    lids(&mut skin, &LEFT_EYE, 1.0);
    lids(&mut skin, &RIGHT_EYE, -1.0);
    lips(&mut skin);
    skin.shape = skin.shape.smoothed();
    (skin, FaceMesh::new(mouth_lining(), Role::Skin))
}

/// The index of a vertex of the globe.
fn vertex_index(column: usize, row: usize) -> u32 {
    (row * (COLUMNS + 1) + column) as u32
}

/// The whole head as a grid of longitude and latitude, less the holes for the eyes and the mouth.
fn globe() -> Shape {
    let mut shape = Shape::sheet(COLUMNS, ROWS, |u, v| {
        // Most of the quads go to the face.
        let u = 2.0 * u - 1.0;
        let v = 2.0 * v - 1.0;
        scalp(PI * u * (0.42 + 0.58 * u * u), PI / 2.0 * v * (0.68 + 0.32 * v * v))
    });
    shape.tints = shape.positions.iter().copied().map(complexion).collect();
    shape.triangles.retain(|triangle| {
        let corner = triangle[0] as usize;
        let column = corner % (COLUMNS + 1);
        let row = corner / (COLUMNS + 1);
        let holds_quad = |hole: &Hole| hole.columns.contains(&column) && hole.rows.contains(&row);
        ![LEFT_EYE, RIGHT_EYE, LIPS].iter().any(holds_quad)
    });
    shape
}

/// The skin's tint, which blushes on the cheeks.
fn complexion(at: Vec3) -> Vec3 {
    let blush = bump(vec2(at.x.abs(), at.y), vec2(0.07, -0.042), vec2(0.05, 0.04));
    Vec3::ONE.lerp(vec3(1.0, 0.68, 0.68), blush * smoothstep(0.0, 0.05, at.z))
}

impl Hole {
    /// The vertices around the hole, anticlockwise.
    fn rim(&self) -> Vec<RimVertex> {
        let Self { columns, rows } = self;
        let from_middle =
            |at: usize, range: &Range<usize>| (at - range.start) as f32 / range.len() as f32 - 0.5;
        let vertex = |column: usize, row: usize| RimVertex {
            index: vertex_index(column, row),
            direction: vec2(from_middle(column, columns), from_middle(row, rows)).normalize(),
        };
        let bottom = columns.clone().map(|column| vertex(column, rows.start));
        let right = rows.clone().map(|row| vertex(columns.end, row));
        let top = columns.clone().rev().map(|column| vertex(column + 1, rows.end));
        let left = rows.clone().rev().map(|row| vertex(columns.start, row + 1));
        bottom.chain(right).chain(top).chain(left).collect()
    }

    /// Lines the hole with rings of quads, from its rim inwards.
    ///
    /// `vertex` takes the ring's number from the inside, a direction, and the rim's x and y in that direction.
    fn line(
        &self,
        skin: &mut FaceMesh,
        rings: usize,
        vertex: impl Fn(usize, Vec2, Vec2) -> LiningVertex,
    ) {
        let rim = self.rim();
        let mut outer: Vec<u32> = rim.iter().map(|vertex| vertex.index).collect();
        let uv_sum: Vec2 = outer.iter().map(|&index| skin.shape.uvs[index as usize]).sum();
        let middle_uv = uv_sum / rim.len() as f32;
        for ring in (0..rings).rev() {
            let mut inner = Vec::new();
            for &RimVertex { index, direction } in &rim {
                let rim_position = skin.shape.positions[index as usize];
                let rim_uv = skin.shape.uvs[index as usize];
                let LiningVertex { position, tint, role } =
                    vertex(ring, direction, rim_position.truncate());
                let uv = middle_uv.lerp(rim_uv, 0.5 + 0.5 * ring as f32 / rings as f32);
                inner.push(skin.shape.add_vertex(position, uv, tint * complexion(position)));
                skin.roles.push(role);
            }
            for this in 0..rim.len() {
                let next = (this + 1) % rim.len();
                skin.shape.add_quad([inner[this], outer[this], outer[next], inner[next]]);
            }
            outer = inner;
        }
    }
}

/// Lines an eye's hole with its lids. `side` is 1 for the left eye, and −1 for the right.
fn lids(skin: &mut FaceMesh, hole: &Hole, side: f32) {
    // The share of the way out to the rim, how far it follows the lid's edge, and its lift.
    const RINGS: [(f32, f32, f32); 9] = [
        (0.0, 1.0, -0.006),
        (0.0, 1.0, 0.0),
        (0.12, 1.0, 0.0008),
        (0.17, 0.98, 0.0006),
        (0.3, 0.78, 0.0003),
        (0.42, 0.55, 0.0),
        (0.55, 0.33, 0.0),
        (0.68, 0.14, 0.0),
        (0.84, 0.03, 0.0),
    ];
    hole.line(skin, RINGS.len(), |ring, direction, rim| {
        let (out, grip, lift) = RINGS[ring];
        let edge = EYE * vec2(side, 1.0) + EYE_OPENING * direction;
        let upper = smoothstep(-0.25, 0.3, direction.y);
        // The upper lid stands proud, so that it closes over the lower one.
        let lift = lift + 0.002 * upper * grip.sqrt();
        let tint = match ring {
            0..=1 => vec3(0.55, 0.36, 0.34).lerp(Vec3::splat(0.03), upper),
            2 => vec3(0.95, 0.85, 0.85).lerp(Vec3::splat(0.03), upper),
            _ => Vec3::ONE.lerp(vec3(0.88, 0.78, 0.8), upper * grip.sqrt()),
        };
        let role = Role::Lid { direction: direction * vec2(side, 1.0), grip };
        LiningVertex { position: on_face(edge.lerp(rim, out), lift), tint, role }
    });
}

/// How far the lips turn in before the mouth's lining starts.
const LIP_DEPTH: f32 = 0.005;

/// The inner edge of the lips, in a direction from their middle. They never quite touch, which tells the upper from the lower.
fn lip_edge(direction: Vec2) -> Vec2 {
    let x = MOUTH.x * direction.x;
    vec2(x, lip_line(x) + 0.00002 * (10.0 * direction.y).clamp(-1.0, 1.0))
}

/// Lines the mouth's hole with the lips.
fn lips(skin: &mut FaceMesh) {
    // The share of the way out to the rim, the lift, and the tint.
    const RINGS: [(f32, f32, Vec3); 9] = [
        (0.0, -LIP_DEPTH, vec3(0.15, 0.04, 0.05)),
        (0.025, 0.0, vec3(0.4, 0.15, 0.18)),
        (0.07, 0.003, vec3(0.82, 0.42, 0.48)),
        (0.15, 0.004, vec3(0.88, 0.48, 0.54)),
        (0.23, 0.0028, vec3(0.9, 0.54, 0.6)),
        (0.3, 0.0012, vec3(1.0, 0.94, 0.94)),
        (0.44, 0.0002, Vec3::ONE),
        (0.62, 0.0, Vec3::ONE),
        (0.8, 0.0, Vec3::ONE),
    ];
    LIPS.line(skin, RINGS.len(), |ring, direction, rim| {
        let (out, lift, tint) = RINGS[ring];
        let fullness = direction.y.abs() * if direction.y > 0.0 { 0.8 } else { 1.0 };
        // The lips thin towards their corners.
        let out = out * (1.0 - (0.75 - 0.75 * fullness) * smoothstep(0.9, 0.25, out));
        let lift = if lift > 0.0 { lift * fullness } else { lift };
        let position = on_face(lip_edge(direction).lerp(rim, out), lift);
        LiningVertex { position, tint, role: Role::Skin }
    });
}

/// The inside of the mouth: a bag behind the lips.
fn mouth_lining() -> Shape {
    // Half the width and height, and the depth, from the throat forwards.
    const RINGS: [(Vec2, f32); 4] = [
        (vec2(0.0, 0.0), 0.06),
        (vec2(0.035, 0.014), 0.05),
        (vec2(0.046, 0.02), 0.024),
        (vec2(0.04, 0.012), 0.007),
    ];
    let rim = LIPS.rim();
    let lining = Shape::grid(rim.len(), RINGS.len(), |column, ring| {
        let direction = rim[(rim.len() - column) % rim.len()].direction;
        match RINGS.get(ring) {
            Some(&(size, depth)) => on_face(Vec2::Y * MOUTH.y + size * direction, -depth),
            None => on_face(lip_edge(direction), -LIP_DEPTH),
        }
    });
    // Few renderers shade a hollow this small, so it is painted dark.
    lining.tinted(vec3(0.06, 0.04, 0.05))
}
