//! The water's material, and the three instances of it that there are.

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, CompareFunction, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use super::meshes::{CHANNEL, MOTION};
use super::uniform::WaterUniform;

/// What a [`WaterMaterial`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum WaterKind {
    /// Rivers, lakes and ponds.
    Inland,
    /// A disc that its shader keeps around the camera.
    Sea,
    /// One triangle over the whole view of a camera that is under water.
    Underwater,
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
#[bind_group_data(WaterKind)]
pub(super) struct WaterMaterial {
    kind: WaterKind,
    #[uniform(0)]
    pub(super) uniform: WaterUniform,
    /// The image of [`ripples`](super::images::ripples), once there is any water.
    #[texture(1)]
    #[sampler(2)]
    pub(super) ripples: Option<Handle<Image>>,
    /// The image of the [sea's bed](super::images::sea_bed), if the world has a map of that.
    #[texture(3, sample_type = "s_int")]
    pub(super) sea_bed: Handle<Image>,
}

impl From<&WaterMaterial> for WaterKind {
    fn from(material: &WaterMaterial) -> Self {
        material.kind
    }
}

impl Material for WaterMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_water/drawing/shaders/water.wgsl".into()
    }

    fn reads_view_transmission_texture(&self) -> bool {
        true
    }

    /// Sorts water before all glass, and the view from under water before the surfaces that it must not cover.
    fn depth_bias(&self) -> f32 {
        if self.kind == WaterKind::Underwater { -2e9 } else { -1e9 }
    }

    /// Water stays out of the depth prepass, since it needs the depth of what lies beneath it.
    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _pipeline: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        descriptor.primitive.cull_mode = None;
        let definition = match key.bind_group_data {
            WaterKind::Inland => {
                let attributes = [
                    Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
                    MOTION.at_shader_location(1),
                    CHANNEL.at_shader_location(2),
                ];
                descriptor.vertex.buffers = vec![layout.0.get_layout(&attributes)?];
                "INLAND"
            }
            WaterKind::Sea => "SEA",
            WaterKind::Underwater => {
                if let Some(depth) = &mut descriptor.depth_stencil {
                    depth.depth_write_enabled = Some(false);
                    depth.depth_compare = Some(CompareFunction::Always);
                }
                "UNDERWATER"
            }
        };
        descriptor.vertex.shader_defs.push(definition.into());
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.push(definition.into());
        }
        Ok(())
    }
}

/// The material of each [`WaterKind`].
#[derive(Resource)]
pub(super) struct WaterMaterials {
    pub(super) inland: Handle<WaterMaterial>,
    pub(super) sea: Handle<WaterMaterial>,
    pub(super) underwater: Handle<WaterMaterial>,
    /// The image of a sea that has no map.
    pub(super) no_sea_bed: Handle<Image>,
}

impl FromWorld for WaterMaterials {
    fn from_world(world: &mut World) -> Self {
        let no_sea_bed = world.add_asset(super::images::sea_bed([1, 1], &[0]));
        let [inland, sea, underwater] = [WaterKind::Inland, WaterKind::Sea, WaterKind::Underwater]
            .map(|kind| {
                world.add_asset(WaterMaterial {
                    kind,
                    uniform: default(),
                    ripples: None,
                    sea_bed: no_sea_bed.clone(),
                })
            });
        Self { inland, sea, underwater, no_sea_bed }
    }
}
