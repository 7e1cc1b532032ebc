//! Wood as tubes: a ring of vertices at each joint, swept along the limb by parallel transport.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Vec2, Vec3A};
use wold_core::noise::mix;
use wold_mesh::Geometry;

use super::crown::Crown;
use super::tube_plan::{MAX_SIDES, TubePlan};
use crate::math::{direction, normalize_or, orthonormalize};
use crate::skeleton::{Joint, Skeleton};

/// The metres of girth that the bark's texture spans, on a limb thick enough to repeat it.
const BARK_WIDTH: f32 = 1.1;

/// For each number of sides, the corners of a unit polygon. The first comes again at the end, for the texture's seam.
static UNIT_POLYGONS: LazyLock<Vec<Vec<Vec2>>> = LazyLock::new(|| {
    let polygon = |sides: usize| {
        let corner = |index: usize| direction((index % sides) as f32 * 360.0 / sides as f32);
        (0..=sides).map(corner).collect()
    };
    (0..=MAX_SIDES).map(|sides| polygon(sides.max(1))).collect()
});

/// A cross-section of a tube.
struct Ring<'a> {
    joint: &'a Joint,
    /// With `y_axis`, the unit axes of its plane.
    x_axis: Vec3A,
    y_axis: Vec3A,
    /// How far the texture's u advances along each side.
    u_per_side: f32,
    v: f32,
    /// The share of the light that reaches it.
    light: f32,
}

/// The state of one plant's wood mesh while it is filled in.
struct TubeBuilder<'a> {
    skeleton: &'a Skeleton,
    crown: &'a Crown,
    inverse_size: f32,
    mesh: Geometry,
    /// How many of the mesh's vertices are filled in.
    vertex_count: usize,
    /// How many of the mesh's triangles are filled in.
    triangle_count: usize,
}

/// Builds the wood mesh that `plan` describes.
pub(super) fn mesh(plan: &TubePlan, skeleton: &Skeleton, crown: &Crown) -> Geometry {
    let mut mesh = super::zeroed_geometry(plan.vertex_count, plan.triangle_count);
    mesh.tangents = vec![[0.0; 4]; plan.vertex_count];
    let inverse_size = 1.0 / skeleton.size;
    let mut builder =
        TubeBuilder { skeleton, crown, inverse_size, mesh, vertex_count: 0, triangle_count: 0 };
    let unit_polygons = &*UNIT_POLYGONS;
    let mut first_joint = 0;
    for tube in &plan.tubes {
        builder
            .add_tube(&plan.joints[first_joint..][..tube.joint_count], &unit_polygons[tube.sides]);
        first_joint += tube.joint_count;
    }
    builder.mesh
}

impl TubeBuilder<'_> {
    /// Sweeps one of [`UNIT_POLYGONS`] through the joints with these indices.
    #[inline]
    fn add_tube(&mut self, joint_indices: &[u32], polygon: &[Vec2]) {
        let skeleton = self.skeleton;
        let joint = |index: usize| &skeleton.joints[joint_indices[index] as usize];
        let sides = polygon.len() - 1;
        let ring_count = joint_indices.len() - 1;
        let texture_repeats = ((joint(0).radius * (TAU / BARK_WIDTH) + 0.5) as i32).max(1) as f32;
        let u_per_side = texture_repeats / sides as f32;

        let mut incoming = Vec3A::ZERO;
        let mut x_axis = Vec3A::X;
        let mut v = joint(0).distance * 7.0;
        let mut light = 1.0;
        for index in 0..ring_count {
            let here = joint(index);
            let next = joint(index + 1);
            let step = next.position - here.position;
            let length = step.length();
            let outgoing = if length > 1e-10 { step * (1.0 / length) } else { Vec3A::Y };
            let heading =
                if index == 0 { outgoing } else { normalize_or(incoming + outgoing, outgoing) };
            // Carrying the frame along keeps the tube from twisting.
            x_axis = orthonormalize(x_axis, heading);
            light = self.light_at(here.position);

            let first_vertex = self.vertex_count as u32;
            let ring =
                Ring { joint: here, x_axis, y_axis: heading.cross(x_axis), u_per_side, v, light };
            self.add_ring(&ring, polygon);
            if index + 1 < ring_count {
                self.join_to_next_ring(first_vertex, sides);
            } else {
                self.join_to_tip(first_vertex, sides);
            }

            // The texture is twice as tall as wide, and keeps that shape as the girth shrinks.
            let twice_girth = TAU * (here.radius + next.radius).max(skeleton.size * 1e-3);
            v += length * texture_repeats / twice_girth;
            incoming = outgoing;
        }

        let tip = joint(ring_count);
        let vertex = self.vertex_count;
        let Geometry { positions, normals, tangents, uvs: [uvs, wind_weights], colors, .. } =
            &mut self.mesh;
        positions[vertex] = tip.position.into();
        normals[vertex] = incoming.into();
        tangents[vertex] = orthonormalize(x_axis, incoming).extend(1.0).into();
        uvs[vertex] = [texture_repeats * 0.5, -v];
        wind_weights[vertex] = [tip.sway, 0.0];
        colors[vertex] = [light, light, light, 1.0];
        self.vertex_count += 1;
    }

    /// The ambient occlusion of wood, which is darker inside the crown and near the ground.
    #[inline]
    fn light_at(&self, position: Vec3A) -> f32 {
        let in_crown = (self.crown.relative_height(position) * 3.3).min(1.0);
        let off_ground = (position.y * self.inverse_size * 20.0).clamp(0.0, 1.0);
        mix(1.0, 0.55, in_crown) * mix(0.72, 1.0, off_ground)
    }

    /// Adds a vertex for each corner of `polygon`.
    #[inline]
    fn add_ring(&mut self, ring: &Ring, polygon: &[Vec2]) {
        let Ring { joint, x_axis, y_axis, u_per_side, v, light } = *ring;
        let vertices = self.vertex_count..self.vertex_count + polygon.len();
        let Geometry { positions, normals, tangents, uvs: [uvs, wind_weights], colors, .. } =
            &mut self.mesh;
        let positions = &mut positions[vertices.clone()];
        let normals = &mut normals[vertices.clone()];
        let tangents = &mut tangents[vertices.clone()];
        let uvs = &mut uvs[vertices.clone()];
        for (index, corner) in polygon.iter().enumerate() {
            let outward = x_axis * corner.x + y_axis * corner.y;
            positions[index] = (joint.position + outward * joint.radius).into();
            normals[index] = outward.into();
            tangents[index] = (y_axis * corner.x - x_axis * corner.y).extend(1.0).into();
            uvs[index] = [index as i32 as f32 * u_per_side, -v];
        }
        wind_weights[vertices.clone()].fill([joint.sway, 0.0]);
        colors[vertices].fill([light, light, light, 1.0]);
        self.vertex_count += polygon.len();
    }

    /// Adds two triangles on each side, between the ring that starts at `first_vertex` and the one after it.
    #[inline]
    fn join_to_next_ring(&mut self, first_vertex: u32, sides: usize) {
        let stride = sides as u32 + 1;
        for (low, triangle) in (first_vertex..).zip(self.next_triangles(sides)) {
            *triangle = [low, low + 1, low + stride];
        }
        for (low, triangle) in (first_vertex..).zip(self.next_triangles(sides)) {
            *triangle = [low + 1, low + stride + 1, low + stride];
        }
    }

    /// Adds a cone, between the ring that starts at `first_vertex` and the single vertex after it.
    #[inline]
    fn join_to_tip(&mut self, first_vertex: u32, sides: usize) {
        let tip = first_vertex + sides as u32 + 1;
        for (low, triangle) in (first_vertex..).zip(self.next_triangles(sides)) {
            *triangle = [low, low + 1, tip];
        }
    }

    /// The next `count` of the mesh's triangles, to fill in.
    #[inline]
    fn next_triangles(&mut self, count: usize) -> &mut [[u32; 3]] {
        let first = self.triangle_count;
        self.triangle_count += count;
        let (triangles, _) = self.mesh.indices.as_chunks_mut();
        &mut triangles[first..first + count]
    }
}
