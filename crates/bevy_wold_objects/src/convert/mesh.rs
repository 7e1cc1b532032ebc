//! Geometry as Bevy's meshes.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{
    Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues as Values, VertexFormat,
};
use bevy::prelude::*;
use wold_format::StandInMesh;
use wold_mesh::{Geometry, Topology};

/// The `Mesh` of one LOD of a baked primitive.
pub(crate) fn geometry(geometry: Geometry) -> Mesh {
    let fits_u16 = geometry.fits_u16_indices();
    let Geometry {
        topology,
        indices,
        positions,
        normals,
        tangents,
        uvs: [uv, second_uv],
        colors,
        joints,
        weights,
        morphs,
    } = geometry;
    let topology = match topology {
        Topology::Triangles => PrimitiveTopology::TriangleList,
        Topology::Lines => PrimitiveTopology::LineList,
        Topology::Points => PrimitiveTopology::PointList,
    };
    // The main world reads the names of morph targets, so such a mesh stays there too.
    let usage = if morphs.is_empty() {
        RenderAssetUsages::RENDER_WORLD
    } else {
        RenderAssetUsages::default()
    };
    let vertex_count = positions.len();
    let is_skinned = !joints.is_empty();

    let mut mesh = Mesh::new(topology, usage);
    mesh.insert_indices(if fits_u16 {
        Indices::U16(indices.into_iter().map(|index| index as u16).collect())
    } else {
        Indices::U32(indices)
    });
    let attributes = [
        (Mesh::ATTRIBUTE_POSITION, Values::Float32x3(positions)),
        (Mesh::ATTRIBUTE_NORMAL, Values::Float32x3(normals)),
        (Mesh::ATTRIBUTE_TANGENT, Values::Float32x4(tangents)),
        (Mesh::ATTRIBUTE_UV_0, Values::Float32x2(uv)),
        (Mesh::ATTRIBUTE_UV_1, Values::Float32x2(second_uv)),
        (Mesh::ATTRIBUTE_COLOR, Values::Float32x4(colors)),
        (Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(joints)),
        (Mesh::ATTRIBUTE_JOINT_WEIGHT, Values::Float32x4(weights)),
    ];
    for (attribute, values) in attributes.into_iter().filter(|(_, values)| !values.is_empty()) {
        mesh.insert_attribute(attribute, values);
    }
    if !morphs.is_empty() {
        let mut targets = Vec::with_capacity(morphs.len() * vertex_count);
        for morph in &morphs {
            for vertex in 0..vertex_count {
                // The offsets of position, normal and tangent. A target may lack any of them.
                let offset_in = |offsets: &Vec<[f32; 3]>| {
                    offsets.get(vertex).copied().map_or(Vec3::ZERO, Vec3::from)
                };
                targets.push(MorphAttributes::from(morph.offsets.each_ref().map(offset_in)));
            }
        }
        mesh.set_morph_targets(targets);
        mesh.set_morph_target_names(morphs.into_iter().map(|morph| morph.name).collect());
    }
    if is_skinned {
        mesh.generate_skinned_mesh_bounds().ok();
    }
    mesh
}

/// The `Mesh` of a zone's merged HLOD, and its bounds. It is `None` if no triangles are left.
pub(crate) fn stand_in(merged: StandInMesh) -> Option<(Mesh, Aabb)> {
    let bounds = Aabb::enclosing(merged.positions.iter().copied().map(Vec3::from))?;
    let packed = |attribute: MeshVertexAttribute, format: VertexFormat| MeshVertexAttribute {
        format,
        ..attribute
    };
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, merged.positions)
        .with_inserted_attribute(
            packed(Mesh::ATTRIBUTE_NORMAL, VertexFormat::Snorm8x4),
            Values::Snorm8x4(merged.normals),
        )
        .with_inserted_attribute(
            packed(Mesh::ATTRIBUTE_COLOR, VertexFormat::Unorm16x4),
            Values::Unorm16x4(merged.colors),
        );
    Some((mesh, bounds))
}

/// A triangle with no area, laid out as most baked geometry is.
pub(crate) fn degenerate_triangle(has_tangents: bool) -> Mesh {
    geometry(Geometry {
        indices: vec![0; 3],
        positions: vec![[0.0; 3]],
        normals: vec![[0.0, 1.0, 0.0]],
        tangents: if has_tangents { vec![[1.0, 0.0, 0.0, 1.0]] } else { Vec::new() },
        uvs: [vec![[0.0; 2]], Vec::new()],
        ..Geometry::default()
    })
}
