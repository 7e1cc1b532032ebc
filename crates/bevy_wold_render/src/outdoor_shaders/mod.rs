//! The shader modules under `wold::outdoors`: far shadows, sky visibility, weather, haze and the sky.

use bevy::prelude::*;
use bevy::shader::load_shader_library;

/// Adds the shader modules under `wold::outdoors`. It needs a renderer, and may be added any number of times.
///
/// Their functions change nothing in a view that Wold's sky does not light.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutdoorShadersPlugin;

/// Says that the modules have been added.
#[derive(Resource)]
struct IsAdded;

impl Plugin for OutdoorShadersPlugin {
    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<IsAdded>() {
            return;
        }
        app.insert_resource(IsAdded);
        load_shader_library!(app, "bindings.wgsl");
        load_shader_library!(app, "clouds.wgsl");
        load_shader_library!(app, "haze.wgsl");
        load_shader_library!(app, "shadows.wgsl");
        load_shader_library!(app, "sky.wgsl");
        load_shader_library!(app, "surface.wgsl");
    }

    fn is_unique(&self) -> bool {
        false
    }
}
