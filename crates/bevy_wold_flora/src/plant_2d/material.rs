//! The one material that all 2D plants share, and the vertex layout that it reads.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::VertexAttributeValues::Unorm8x4;
use bevy::mesh::{Indices, MeshVertexAttribute, MeshVertexBufferLayoutRef, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError, VertexFormat,
};
use bevy::shader::ShaderRef;
use bevy::sprite_render::{Material2d, Material2dKey};
use bevy_wold_render::wind::WindUniform;
use wold_flora::FlatMesh;

const SHADER: &str = "embedded://bevy_wold_flora/plant_2d/plant.wgsl";

/// The sRGB colour that a vertex would have at the plant's foot.
const FOOT_COLOR: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_FootColor", 0x574f_4c44_0001, VertexFormat::Unorm8x4);
/// The sRGB colour that a vertex would have at the plant's tips.
const TIP_COLOR: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_TipColor", 0x574f_4c44_0002, VertexFormat::Unorm8x4);
/// The metres that a gale moves a vertex with its trunk, its branch and its leaf.
const SWAY: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_Sway", 0x574f_4c44_0003, VertexFormat::Float32x3);
/// Where in their swing a vertex's branch and leaf are, in turns.
const PHASES: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_Phases", 0x574f_4c44_0004, VertexFormat::Float32x2);
/// How far along the wood a vertex is, from 0 at the foot to 1 at the tips.
const DISTANCE_ALONG_WOOD: MeshVertexAttribute =
    MeshVertexAttribute::new("Plant_Distance", 0x574f_4c44_0005, VertexFormat::Float32);

/// Draws 2D plants unlit, in their vertex colours, swaying in the wind.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(super) struct PlantMaterial2d {
    #[uniform(0)]
    wind: WindUniform,
}

impl Material2d for PlantMaterial2d {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _key: Material2dKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let vertex_layout = layout.0.get_layout(&[
            Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
            FOOT_COLOR.at_shader_location(1),
            TIP_COLOR.at_shader_location(2),
            DISTANCE_ALONG_WOOD.at_shader_location(3),
            SWAY.at_shader_location(4),
            PHASES.at_shader_location(5),
        ])?;
        descriptor.vertex.buffers = vec![vertex_layout];
        Ok(())
    }
}

/// The handle of the material that all 2D plants share.
#[derive(Resource)]
pub(super) struct SharedMaterial(pub(super) Handle<PlantMaterial2d>);

impl FromWorld for SharedMaterial {
    fn from_world(world: &mut World) -> Self {
        Self(world.add_asset(PlantMaterial2d::default()))
    }
}

/// Copies the wind to the shared material when it changes.
pub(super) fn update_wind(
    wind: Res<WindUniform>,
    shared: Res<SharedMaterial>,
    mut materials: ResMut<Assets<PlantMaterial2d>>,
) {
    if wind.is_changed()
        && let Some(mut material) = materials.get_mut(&shared.0)
    {
        material.wind = *wind;
    }
}

/// Bevy's mesh of `geometry`, with the attributes that [`PlantMaterial2d`] reads.
pub(super) fn to_mesh(geometry: FlatMesh) -> Mesh {
    let positions: Vec<[f32; 3]> = geometry.positions.iter().map(|&[x, y]| [x, y, 0.0]).collect();
    let foot_colors = geometry.colors.iter().map(|&[foot, _]| foot).collect();
    let tip_colors = geometry.colors.iter().map(|&[_, tip]| tip).collect();
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(FOOT_COLOR, Unorm8x4(foot_colors))
        .with_inserted_attribute(TIP_COLOR, Unorm8x4(tip_colors))
        .with_inserted_attribute(DISTANCE_ALONG_WOOD, geometry.distances)
        .with_inserted_attribute(SWAY, geometry.sways)
        .with_inserted_attribute(PHASES, geometry.phases)
        .with_inserted_indices(Indices::U32(geometry.indices))
}
