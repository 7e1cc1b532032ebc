//! The glass material.

use bevy::asset::uuid_handle;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, FragmentState, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use bevy_wold_render::back_faces::BACK_FACES_IMAGE;

const SHADOW_SHADER: Handle<Shader> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a13");

pub(crate) fn plugin(app: &mut App) {
    let shader =
        Shader::from_wgsl(include_str!("glass_shadow.wgsl"), "bevy_wold/shading/glass_shadow.wgsl");
    app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADOW_SHADER, shader).ok();
}

/// A closed, solid mesh that bends light where it enters and again where it leaves.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(0, Constants)]
pub struct GlassMaterial {
    /// Its index of refraction: 1.31 for ice, and 1.5 for glass.
    pub ior: f32,
    /// What is left of white light after `depth`.
    pub color: Color,
    /// In metres.
    pub depth: f32,
    /// From 0 to 1: the share of light that `depth` scatters, as frost does.
    pub cloudiness: f32,
    /// That of its highlights, from 0 to 1.
    pub roughness: f32,
    #[texture(1, sample_type = "float", filterable = false)]
    back_faces: Handle<Image>,
}

impl GlassMaterial {
    pub(crate) fn of(
        wold_material::Glass { ior, color, depth, cloudiness, roughness }: wold_material::Glass,
    ) -> Self {
        Self {
            ior,
            color: LinearRgba::from_f32_array_no_alpha(color).into(),
            depth,
            cloudiness,
            roughness,
            back_faces: BACK_FACES_IMAGE,
        }
    }
}

impl Default for GlassMaterial {
    fn default() -> Self {
        Self::of(default())
    }
}

#[derive(ShaderType)]
struct Constants {
    absorption: Vec3,
    scattering: f32,
    ior: f32,
    roughness: f32,
}

impl From<&GlassMaterial> for Constants {
    fn from(glass: &GlassMaterial) -> Self {
        let per_metre = |left: f32| -left.clamp(1e-4, 1.0).ln() / glass.depth.max(1e-4);
        Self {
            absorption: glass.color.to_linear().to_vec3().map(per_metre),
            scattering: per_metre(1.0 - glass.cloudiness),
            ior: glass.ior.max(1.0),
            roughness: glass.roughness,
        }
    }
}

impl Material for GlassMaterial {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_materials/glass.wgsl".into()
    }

    fn reads_view_transmission_texture(&self) -> bool {
        true
    }

    /// It needs the depth of what lies behind it.
    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // Only a shadow has no fragment shader.
        let fragment = descriptor
            .fragment
            .get_or_insert_with(|| FragmentState { shader: SHADOW_SHADER, ..default() });
        fragment.shader_defs.push("MIRRORS_ITSELF".into());
        Ok(())
    }
}
