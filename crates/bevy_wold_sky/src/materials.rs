//! The material of the sky dome.

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, ShaderType};
use bevy::shader::{ShaderRef, load_shader_library};
use wold_core::Sky;

use crate::daylight::Daylight;

/// Registers the material and its shaders.
pub(crate) fn plugin(app: &mut App) {
    load_shader_library!(app, "sky.wgsl");
    embedded_asset!(app, "dome.wgsl");
    app.add_plugins(MaterialPlugin::<DomeMaterial>::default());
}

/// The sky as shaders read it. `sky.wgsl` mirrors it, and describes each field.
#[derive(ShaderType, Clone, Copy, Default)]
pub(crate) struct SkyUniform {
    to_sun: Vec3,
    cloud_cover: f32,
    sun_color: Vec3,
    zenith_color: Vec3,
    horizon_color: Vec3,
}

impl SkyUniform {
    pub(crate) fn new(sky: &Sky) -> Self {
        let daylight = Daylight::new(sky);
        Self {
            to_sun: daylight.to_sun,
            cloud_cover: sky.clouds,
            sun_color: daylight.sun,
            zenith_color: daylight.zenith,
            horizon_color: daylight.horizon,
        }
    }
}

/// Draws the sky, the sun's disc and the clouds, behind everything else.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct DomeMaterial {
    #[uniform(0)]
    pub(crate) sky: SkyUniform,
}

impl Material for DomeMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_sky/dome.wgsl".into()
    }

    /// Masked meshes are drawn after opaque ones, so only the sky that shows is shaded.
    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Mask(0.5)
    }

    fn enable_prepass() -> bool {
        false
    }
}
