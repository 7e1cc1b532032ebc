//! The meshes of sheets, ponds, the sea and the view from under water.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexFormat};
use bevy::prelude::*;
use wold_water::WaterVertex;

/// The x and z of a vertex's flow, and then those of its normal.
pub(super) const MOTION: MeshVertexAttribute =
    MeshVertexAttribute::new("Water_Motion", 0x776f_6c64_0101, VertexFormat::Float32x4);
/// The metres of water in a river's channel at a vertex, and the share of white water there.
pub(super) const CHANNEL: MeshVertexAttribute =
    MeshVertexAttribute::new("Water_Channel", 0x776f_6c64_0102, VertexFormat::Float32x2);

/// The sea's disc has this many spokes. `waves.wgsl` has the same number.
const SEA_SPOKES: u32 = 96;
/// Within this many metres the cells of the sea's disc are square, and small enough for waves.
const WAVE_RADIUS: f32 = 300.0;
/// The metres to the rim of the sea's disc.
const SEA_RADIUS: f32 = 2e6;

/// The mesh of rivers, lakes or a pond.
pub(super) fn inland(vertices: &[WaterVertex], triangles: &[[u32; 3]]) -> Mesh {
    let motions: Vec<Vec4> =
        vertices.iter().map(|vertex| (vertex.flow, vertex.tilt).into()).collect();
    let channels: Vec<Vec2> =
        vertices.iter().map(|vertex| vec2(vertex.channel_depth, vertex.foam)).collect();
    triangle_mesh(
        vertices.iter().map(|vertex| vertex.position).collect(),
        triangles.as_flattened().to_vec(),
    )
    .with_inserted_attribute(MOTION, motions)
    .with_inserted_attribute(CHANNEL, channels)
}

/// A level disc of still water, with a radius of 1.
pub(super) fn pond() -> Mesh {
    const CORNERS: u32 = 48;
    let vertex = |corner: u32| WaterVertex {
        position: on_circle(corner, CORNERS),
        tilt: Vec2::ZERO,
        flow: Vec2::ZERO,
        channel_depth: 0.0,
        foam: 0.0,
    };
    let triangles: Vec<[u32; 3]> = (2..CORNERS).map(|corner| [0, corner - 1, corner]).collect();
    inland(&(0..CORNERS).map(vertex).collect::<Vec<_>>(), &triangles)
}

/// A level disc out to the horizon. Its rings grow with their radius, so its cells look about alike in size.
pub(super) fn sea() -> Mesh {
    let next_radius = |&radius: &f32| {
        let growth = if radius < WAVE_RADIUS { TAU / SEA_SPOKES as f32 } else { 1.0 };
        (radius < SEA_RADIUS).then_some(radius + (radius * growth).max(0.5))
    };
    let radii: Vec<f32> = std::iter::successors(Some(0.0), next_radius).collect();
    let ring =
        |&radius: &f32| (0..SEA_SPOKES).map(move |spoke| on_circle(spoke, SEA_SPOKES) * radius);
    let positions = radii.iter().flat_map(ring).collect();

    // Two triangles join each pair of neighbouring spokes between a ring and the next.
    let mut indices = Vec::new();
    for ring in 0..radii.len() as u32 - 1 {
        for spoke in 0..SEA_SPOKES {
            let inner = ring * SEA_SPOKES + spoke;
            let next_inner = ring * SEA_SPOKES + (spoke + 1) % SEA_SPOKES;
            let outer = inner + SEA_SPOKES;
            let next_outer = next_inner + SEA_SPOKES;
            indices.extend([inner, next_inner, outer, next_inner, next_outer, outer]);
        }
    }
    triangle_mesh(positions, indices)
}

/// One triangle that covers clip space.
pub(super) fn fullscreen_triangle() -> Mesh {
    triangle_mesh(
        vec![vec3(-1.0, -1.0, 0.0), vec3(3.0, -1.0, 0.0), vec3(-1.0, 3.0, 0.0)],
        vec![0, 1, 2],
    )
}

/// One of `count` points that are evenly spread on a level circle with a radius of 1.
fn on_circle(index: u32, count: u32) -> Vec3 {
    let angle = index as f32 / count as f32 * TAU;
    vec3(angle.cos(), 0.0, angle.sin())
}

/// The mesh stays on the GPU alone, so nothing can pick it.
fn triangle_mesh(positions: Vec<Vec3>, indices: Vec<u32>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(Indices::U32(indices))
}
