//! The Cook-Torrance material.

use bevy::asset::uuid_handle;
use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use wold_material::CookTorranceSettings;

use crate::Highlight;

/// Make one with [`CookTorrance::over`].
pub type CookTorranceMaterial = ExtendedMaterial<StandardMaterial, CookTorrance>;

/// Cook and Torrance's highlight with Beckmann's distribution, a ramp for diffuse light, and a rim.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(100, Constants)]
#[bind_group_data(Features)]
#[non_exhaustive]
pub struct CookTorrance {
    /// The slope of its microfacets: Beckmann's m, from 0 to 1.
    pub roughness: f32,
    /// From 0 to 1: how far the highlight takes the base colour.
    pub tint: f32,
    /// At normal incidence, from 0 to 10. Skin and plastic have about 0.04.
    pub reflectance: f32,
    /// From 0 to 1: how far the ramp reshapes diffuse light.
    pub lightwarp: f32,
    /// A linear texture that replaces those four, in that order. Red is a Phong exponent of `1 + 149 × red`, and white blue is 10.
    #[texture(101)]
    #[sampler(102)]
    pub rtnl: Option<Handle<Image>>,
    /// A linear row, from facing away from a light to facing it. Half is as bright as N·L = 1.
    #[texture(103)]
    pub ramp: Option<Handle<Image>>,
    /// Multiplies diffuse light. Metals look best with little.
    pub diffuse: f32,
    /// How bright the light along its outline is.
    pub rim: f32,
    /// Higher makes that thinner.
    pub rim_power: f32,
    /// The others are for comparison.
    pub highlight: Highlight,
}

impl CookTorrance {
    /// Light wraps past the terminator, and red the farthest.
    pub const SKIN_RAMP: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a11");
    /// Light falls off in fine steps.
    pub const FEATHER_RAMP: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a12");

    /// It takes the base's colour, normal map, occlusion, glow, alpha and sides. A normal map needs no tangents.
    pub fn over(self, base: StandardMaterial) -> CookTorranceMaterial {
        let base = StandardMaterial {
            opaque_render_method: OpaqueRendererMethod::Forward,
            specular_transmission: 0.0,
            diffuse_transmission: 0.0,
            clearcoat: 0.0,
            anisotropy_strength: 0.0,
            metallic_roughness_texture: None,
            ..base
        };
        ExtendedMaterial { base, extension: self }
    }

    pub(crate) fn of(
        CookTorranceSettings {
            roughness,
            tint,
            reflectance,
            lightwarp,
            diffuse,
            rim,
            rim_power,
            highlight,
            ramp,
            ..
        }: CookTorranceSettings,
    ) -> Self {
        let ramp = ramp.map(|ramp| {
            if ramp == wold_material::Ramp::Skin { Self::SKIN_RAMP } else { Self::FEATHER_RAMP }
        });
        Self {
            roughness,
            tint,
            reflectance,
            lightwarp,
            rtnl: None,
            ramp,
            diffuse,
            rim,
            rim_power,
            highlight,
        }
    }
}

impl Default for CookTorrance {
    fn default() -> Self {
        Self::of(CookTorranceSettings::default())
    }
}

#[derive(ShaderType)]
struct Constants {
    rtnl: Vec4,
    diffuse: f32,
    rim: f32,
    rim_power: f32,
}

impl From<&CookTorrance> for Constants {
    fn from(own: &CookTorrance) -> Self {
        Self {
            rtnl: vec4(own.roughness, own.tint, own.reflectance, own.lightwarp),
            diffuse: own.diffuse,
            rim: own.rim,
            rim_power: own.rim_power,
        }
    }
}

/// Which of the shader's parts a material needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features([bool; 5]);

impl From<&CookTorrance> for Features {
    fn from(own: &CookTorrance) -> Self {
        Self([
            own.rtnl.is_some(),
            own.ramp.is_some(),
            own.rim > 0.0,
            own.highlight == Highlight::Phong,
            own.highlight == Highlight::None,
        ])
    }
}

impl MaterialExtension for CookTorrance {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_materials/cook_torrance.wgsl".into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let names = ["RTNL", "LIGHTWARP", "RIM", "PHONG", "NO_HIGHLIGHT"]
            .into_iter()
            .zip(key.bind_group_data.0)
            .filter(|(_, is_on)| *is_on);
        descriptor.fragment.iter_mut().for_each(|fragment| {
            fragment.shader_defs.extend(names.clone().map(|(name, _)| name.into()))
        });
        Ok(())
    }
}
