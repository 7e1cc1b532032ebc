//! The material through which Bevy builds the terrain's pipelines.

use std::sync::Arc;

use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{
    sampler, texture_2d_array, uniform_buffer_sized,
};
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;
use bevy::shader::ShaderRef;

use super::{MaskGpu, TerrainGpu};
use crate::DebugView;
use bevy_wold_render::array_binding as array;

#[derive(Asset, TypePath, Clone)]
pub(super) struct TerrainMaterial {
    pub(super) gpu: Arc<TerrainGpu>,
    pub(super) masks: Option<Arc<MaskGpu>>,
    pub(super) show: DebugView,
    /// A shader that can discard is slower, so only the patches with holes get one.
    pub(super) has_holes: bool,
}

impl PartialEq for TerrainMaterial {
    fn eq(&self, other: &Self) -> bool {
        let key = |material: &Self| {
            (
                Arc::as_ptr(&material.gpu),
                material.masks.as_ref().map(Arc::as_ptr),
                material.show,
                material.has_holes,
            )
        };
        key(self) == key(other)
    }
}

impl AsBindGroup for TerrainMaterial {
    type Data = DebugView;
    type Param = ();

    fn label() -> &'static str {
        "wold terrain"
    }

    fn bind_group_data(&self) -> DebugView {
        self.show
    }

    fn unprepared_bind_group(
        &self,
        _: &BindGroupLayout,
        _: &RenderDevice,
        _: &mut (),
        _: bool,
    ) -> Result<UnpreparedBindGroup, AsBindGroupError> {
        let bindings = [
            OwnedBindingResource::Buffer(self.gpu.uniform.clone()),
            array(&self.gpu.heights),
            array(&self.gpu.normals),
            array(&self.gpu.surfaces),
            array(&self.gpu.materials),
            OwnedBindingResource::Sampler(SamplerBindingType::Filtering, self.gpu.sampler.clone()),
            array(self.masks.as_ref().map_or(&self.gpu.no_masks, |masks| &masks.texture)),
        ];
        Ok(UnpreparedBindGroup { bindings: BindingResources((0..).zip(bindings).collect()) })
    }

    fn bind_group_layout_entries(_: &RenderDevice, _: bool) -> Vec<BindGroupLayoutEntry> {
        let filtered = texture_2d_array(TextureSampleType::Float { filterable: true });
        let entries = (
            uniform_buffer_sized(false, None),
            texture_2d_array(TextureSampleType::Sint),
            filtered,
            filtered,
            filtered,
            sampler(SamplerBindingType::Filtering),
            texture_2d_array(TextureSampleType::Uint),
        );
        BindGroupLayoutEntries::sequential(ShaderStages::VERTEX_FRAGMENT, entries).to_vec()
    }
}

impl Material for TerrainMaterial {
    fn vertex_shader() -> ShaderRef {
        "embedded://bevy_wold_terrain/render/shaders/vertex.wgsl".into()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_terrain/render/shaders/forward.wgsl".into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        if self.has_holes { AlphaMode::Mask(0.5) } else { AlphaMode::Opaque }
    }

    fn prepass_vertex_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn prepass_fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_terrain/render/shaders/prepass.wgsl".into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        Self::prepass_vertex_shader()
    }

    fn deferred_fragment_shader() -> ShaderRef {
        Self::prepass_fragment_shader()
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        use VertexFormat::{Float32x2, Float32x4, Sint32x4};
        let instance = [Sint32x4, Sint32x4, Sint32x4, Float32x4, Float32x2];
        descriptor.vertex.buffers =
            vec![VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, instance)];
        descriptor.primitive.cull_mode = Some(Face::Back);
        if let Some(fragment) = &mut descriptor.fragment {
            fragment
                .shader_defs
                .push(format!("SHOW_{:?}", key.bind_group_data).to_uppercase().into());
        }
        Ok(())
    }
}
