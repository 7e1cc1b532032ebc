//! The one material that all 2D plants share, and the vertices that it reads.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{
    Indices, MeshVertexAttribute, MeshVertexBufferLayoutRef, PrimitiveTopology,
    VertexAttributeValues,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError, VertexFormat,
};
use bevy::shader::ShaderRef;
use bevy::sprite_render::{Material2d, Material2dKey};
use wold_flora::FlatMesh;

use crate::wind::Blowing;

const NEAR_COLOR: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_NearColor", 0x574f_4c44_0001, VertexFormat::Unorm8x4);
const FAR_COLOR: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_FarColor", 0x574f_4c44_0002, VertexFormat::Unorm8x4);
const SWAY: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_Sway", 0x574f_4c44_0003, VertexFormat::Float32x4);
const PHASES: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_Phases", 0x574f_4c44_0004, VertexFormat::Float32x2);

#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct FlatMaterial {
    #[uniform(0)]
    wind: Blowing,
}

impl Material2d for FlatMaterial {
    fn vertex_shader() -> ShaderRef {
        "embedded://bevy_wold_flora/flat.wgsl".into()
    }

    fn fragment_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let attributes = [Mesh::ATTRIBUTE_POSITION, NEAR_COLOR, FAR_COLOR, SWAY, PHASES];
        let located: Vec<_> = attributes
            .iter()
            .zip(0..)
            .map(|(attribute, location)| attribute.at_shader_location(location))
            .collect();
        descriptor.vertex.buffers = vec![layout.0.get_layout(&located)?];
        Ok(())
    }
}

#[derive(Resource)]
pub(crate) struct Shared(pub(crate) Handle<FlatMaterial>);

impl FromWorld for Shared {
    fn from_world(world: &mut World) -> Self {
        Self(world.add_asset(FlatMaterial::default()))
    }
}

pub(crate) fn blow(
    wind: Res<Blowing>,
    shared: Res<Shared>,
    mut materials: ResMut<Assets<FlatMaterial>>,
) {
    if wind.is_changed() {
        materials.insert(&shared.0, FlatMaterial { wind: *wind }).ok();
    }
}

pub(crate) fn mesh(flat: FlatMesh) -> Mesh {
    let colors = |end: usize| {
        VertexAttributeValues::Unorm8x4(flat.colors.iter().map(|colors| colors[end]).collect())
    };
    let sways: Vec<[f32; 4]> = flat
        .sways
        .iter()
        .zip(&flat.distances)
        .map(|(&[trunk, branch, leaf], &distance)| [trunk, branch, leaf, distance])
        .collect();
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_POSITION,
            flat.positions.iter().map(|&[x, y]| [x, y, 0.0]).collect::<Vec<_>>(),
        )
        .with_inserted_attribute(NEAR_COLOR, colors(0))
        .with_inserted_attribute(FAR_COLOR, colors(1))
        .with_inserted_attribute(SWAY, sways)
        .with_inserted_attribute(PHASES, flat.phases)
        .with_inserted_indices(Indices::U32(flat.indices))
}
