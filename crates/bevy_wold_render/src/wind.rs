//! The wind as shaders read it, which single plants and vegetation share.

use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use bevy::shader::load_shader_library;

/// The struct `Wind` of the shader module `bevy_wold::wind`.
#[derive(Resource, ShaderType, Clone, Copy, Debug, Default, PartialEq)]
pub struct WindUniform {
    /// The unit vector along which the wind blows. Its y is 0.
    pub direction: Vec3,
    /// From 0, a calm, to 1, a gale.
    pub strength: f32,
    /// From 0, a steady wind, to 1, in which it all but dies between gusts.
    pub gusts: f32,
    /// The metres by which the floating origin lies downwind of the world's, wrapped to the period of the gusts.
    pub origin_downwind: f32,
}

/// Adds the shader module `bevy_wold::wind`, and a [`WindUniform`] that starts calm. It needs a renderer.
#[derive(Clone, Copy, Debug, Default)]
pub struct WindShaderPlugin;

impl Plugin for WindShaderPlugin {
    fn build(&self, app: &mut App) {
        load_shader_library!(app, "wind.wgsl");
        app.init_resource::<WindUniform>();
    }
}
