//! The Cook-Torrance material.

use bevy::asset::{embedded_asset, uuid_handle};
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
use wold_material::{CookTorranceSettings, Highlight, Ramp};

use crate::texture_to_image;

/// Registers the material, its shader, and the images of the built-in ramps.
pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "cook_torrance.wgsl");
    app.add_plugins(MaterialPlugin::<CookTorranceMaterial>::default());
    let mut images = app.world_mut().resource_mut::<Assets<Image>>();
    for ramp in [Ramp::Skin, Ramp::Feathers] {
        let image = texture_to_image(ramp.texture());
        images.insert(&ramp_handle(ramp), image).expect("a UUID is always a valid asset id");
    }
}

/// The handle of a built-in ramp's image.
fn ramp_handle(ramp: Ramp) -> Handle<Image> {
    match ramp {
        Ramp::Skin => CookTorrance::SKIN_RAMP,
        Ramp::Feathers => CookTorrance::FEATHER_RAMP,
    }
}

/// A standard material that is lit as its [`CookTorrance`] extension says. Make one with [`CookTorrance::over`].
pub type CookTorranceMaterial = ExtendedMaterial<StandardMaterial, CookTorrance>;

/// Cook and Torrance's highlight with Beckmann's distribution, a ramp for diffuse light, and a rim light.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(100, CookTorranceUniform)]
#[bind_group_data(CookTorranceKey)]
pub struct CookTorrance {
    /// The slope of the microfacets, which is Beckmann's m, from 0 to 1.
    pub roughness: f32,
    /// How far the highlight takes the base colour, from 0 to 1.
    pub tint: f32,
    /// The reflectance at normal incidence, from 0 to 10. Skin and plastic have about 0.04.
    pub reflectance: f32,
    /// How far `ramp` replaces Lambert's falloff of diffuse light, from 0 to 1.
    pub lightwarp: f32,
    /// A linear texture whose channels replace `roughness`, `tint`, `reflectance` and `lightwarp`.
    ///
    /// Red holds a Phong exponent of `1 + 149 × red`, and full blue is a reflectance of 10.
    #[texture(101)]
    #[sampler(102)]
    pub rtnl: Option<Handle<Image>>,
    /// One linear row of diffuse light, from facing away from a light on the left to facing it on
    /// the right. A value of a half is as bright as N·L = 1.
    #[texture(103)]
    pub ramp: Option<Handle<Image>>,
    /// Multiplies diffuse light. Metals look best with little.
    pub diffuse: f32,
    /// The strength of the light along the outline. The default, 0, turns it off.
    pub rim: f32,
    /// The exponent of the rim light's falloff. A higher one gives a thinner rim.
    pub rim_power: f32,
    /// The specular model. All but the default are for comparison.
    pub highlight: Highlight,
}

impl CookTorrance {
    /// A [`ramp`](Self::ramp) in which light wraps past the terminator, and red the farthest.
    pub const SKIN_RAMP: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a11");
    /// A [`ramp`](Self::ramp) in which light falls off in fine steps.
    pub const FEATHER_RAMP: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a12");

    /// A material with this lighting, and with the colour, normal map, occlusion, glow, alpha and
    /// sides of `base`. The normal map needs no tangents.
    pub fn over(self, base: StandardMaterial) -> CookTorranceMaterial {
        // The shader ignores these features, so they would only cost time and bindings.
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

    /// The lighting that a material file describes, without the textures that it names.
    pub(crate) fn from_settings(settings: CookTorranceSettings) -> Self {
        Self {
            roughness: settings.roughness,
            tint: settings.tint,
            reflectance: settings.reflectance,
            lightwarp: settings.lightwarp,
            rtnl: None,
            ramp: settings.ramp.map(ramp_handle),
            diffuse: settings.diffuse,
            rim: settings.rim,
            rim_power: settings.rim_power,
            highlight: settings.highlight,
        }
    }
}

impl Default for CookTorrance {
    fn default() -> Self {
        Self::from_settings(CookTorranceSettings::default())
    }
}

/// The numbers of a [`CookTorrance`], as its shader reads them. `cook_torrance.wgsl` mirrors it.
#[derive(ShaderType)]
struct CookTorranceUniform {
    roughness: f32,
    tint: f32,
    reflectance: f32,
    lightwarp: f32,
    diffuse: f32,
    rim: f32,
    rim_power: f32,
}

impl From<&CookTorrance> for CookTorranceUniform {
    fn from(material: &CookTorrance) -> Self {
        Self {
            roughness: material.roughness,
            tint: material.tint,
            reflectance: material.reflectance,
            lightwarp: material.lightwarp,
            diffuse: material.diffuse,
            rim: material.rim,
            rim_power: material.rim_power,
        }
    }
}

/// The pipeline key of a [`CookTorrance`] material: which parts of the shader it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CookTorranceKey {
    has_rtnl_texture: bool,
    has_ramp: bool,
    has_rim: bool,
    highlight: Highlight,
}

impl From<&CookTorrance> for CookTorranceKey {
    fn from(material: &CookTorrance) -> Self {
        Self {
            has_rtnl_texture: material.rtnl.is_some(),
            has_ramp: material.ramp.is_some(),
            has_rim: material.rim > 0.0,
            highlight: material.highlight,
        }
    }
}

impl MaterialExtension for CookTorrance {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_materials/cook_torrance.wgsl".into()
    }

    fn specialize(
        _pipeline: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _layout: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let Some(fragment) = &mut descriptor.fragment else { return Ok(()) };
        let shader_defs = &mut fragment.shader_defs;
        let key = key.bind_group_data;
        if key.has_rtnl_texture {
            shader_defs.push("RTNL".into());
        }
        if key.has_ramp {
            shader_defs.push("LIGHTWARP".into());
        }
        if key.has_rim {
            shader_defs.push("RIM".into());
        }
        match key.highlight {
            Highlight::None => shader_defs.push("NO_HIGHLIGHT".into()),
            Highlight::Phong => shader_defs.push("PHONG".into()),
            Highlight::CookTorrance => {}
        }
        Ok(())
    }
}
