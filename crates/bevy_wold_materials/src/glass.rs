//! The glass material.

use bevy::asset::{embedded_asset, load_internal_asset, uuid_handle};
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, FragmentState, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use bevy_wold_render::back_faces::{BACK_FACES_IMAGE, BackFacesPlugin};
use wold_material::Glass;

/// The fragment shader of glass's shadows. It has a fixed handle, since `specialize` cannot load assets.
const SHADOW_SHADER: Handle<Shader> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a13");

/// Registers the material, its shaders, and the pass that draws its back faces.
pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "glass.wgsl");
    load_internal_asset!(app, SHADOW_SHADER, "glass_shadow.wgsl", Shader::from_wgsl);
    app.add_plugins(MaterialPlugin::<GlassMaterial>::default())
        .add_plugins(BackFacesPlugin::<GlassMaterial>::default());
}

/// Glass or ice, for a closed, solid mesh. It refracts light where it enters and again where it leaves.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_wold_materials::GlassMaterial;
/// let ice = GlassMaterial { ior: 1.31, cloudiness: 0.2, ..default() };
/// ```
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(0, GlassUniform)]
pub struct GlassMaterial {
    /// The index of refraction: 1.31 for ice, and 1.5, the default, for glass.
    pub ior: f32,
    /// The colour that white light has after passing through `depth` of the solid.
    pub color: Color,
    /// The metres of the solid over which `color` and `cloudiness` are measured. The default is 0.1.
    pub depth: f32,
    /// The share of light that `depth` of the solid scatters, as frost does, from 0 to 1.
    pub cloudiness: f32,
    /// The Beckmann roughness of the highlights, from 0 to 1.
    pub roughness: f32,
    /// The image into which the back faces of all glass are drawn in each frame. Leave it at its default.
    #[texture(1, sample_type = "float", filterable = false)]
    pub back_faces: Handle<Image>,
}

impl GlassMaterial {
    /// The glass that a material file describes.
    pub(crate) fn from_settings(settings: Glass) -> Self {
        Self {
            ior: settings.ior,
            color: LinearRgba::from_f32_array_no_alpha(settings.color).into(),
            depth: settings.depth,
            cloudiness: settings.cloudiness,
            roughness: settings.roughness,
            back_faces: BACK_FACES_IMAGE,
        }
    }
}

impl Default for GlassMaterial {
    fn default() -> Self {
        Self::from_settings(Glass::default())
    }
}

/// A [`GlassMaterial`] as its shader reads it. `glass.wgsl` mirrors it.
#[derive(ShaderType)]
struct GlassUniform {
    /// The absorption coefficient of each colour, per metre.
    absorption: Vec3,
    /// The scattering coefficient, per metre.
    scattering: f32,
    ior: f32,
    roughness: f32,
}

impl From<&GlassMaterial> for GlassUniform {
    fn from(glass: &GlassMaterial) -> Self {
        // The Beer-Lambert law, solved for the coefficient that lets so much through `depth`.
        let coefficient =
            |transmittance: f32| -transmittance.clamp(1e-4, 1.0).ln() / glass.depth.max(1e-4);
        Self {
            absorption: glass.color.to_linear().to_vec3().map(coefficient),
            scattering: coefficient(1.0 - glass.cloudiness),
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

    /// Glass stays out of the depth prepass, since it needs the depth of what lies behind it.
    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _pipeline: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _layout: &MeshVertexBufferLayoutRef,
        _key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // Only the shadow pipeline comes with no fragment shader.
        let fragment = descriptor
            .fragment
            .get_or_insert_with(|| FragmentState { shader: SHADOW_SHADER, ..default() });
        // Glass adds a sharp reflection of its own, in place of the blurred one of `lighting.wgsl`.
        fragment.shader_defs.push("NO_ENVIRONMENT_SPECULAR".into());
        Ok(())
    }
}
