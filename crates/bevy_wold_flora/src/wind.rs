//! The one wind.

use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use bevy::shader::load_shader_library;

use bevy_wold_world::WorldOrigin;

/// Gusts repeat over this many metres, so that a shift of the origin does not move them.
const GUST_PERIOD: f64 = 240.0;
/// No vertex moves more than this many times its sway, in the strongest gust.
pub(crate) const MOST_SWAY: f32 = 2.5;

/// Moves every plant, and its shadow. Changing it touches each species' material.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Wind {
    /// The way it blows, in x and z. 2D plants feel its x.
    pub direction: Dir2,
    /// From 0, a calm, to 1, a gale. It is 0.35 at first.
    pub strength: f32,
    /// From 0, a steady wind, to 1, in which it all but dies between gusts.
    pub gusts: f32,
}

impl Default for Wind {
    fn default() -> Self {
        Self { direction: Dir2::X, strength: 0.35, gusts: 0.6 }
    }
}

/// `wind.wgsl` mirrors this.
#[derive(Resource, ShaderType, Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub struct Blowing {
    /// The direction, and then the strength and the gusts.
    pub flow: Vec4,
    /// How far downwind the origin is, in x.
    pub origin: Vec4,
}

pub(crate) fn follow(
    wind: Res<Wind>,
    origin: Option<Res<WorldOrigin>>,
    mut blowing: ResMut<Blowing>,
) {
    let downwind =
        origin.map_or(0.0, |origin| origin.0.dot(wind.direction.as_dvec2()) % GUST_PERIOD);
    let [strength, gusts] =
        [wind.strength, wind.gusts].map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 });
    blowing.set_if_neq(Blowing {
        flow: wind.direction.extend(strength).extend(gusts),
        origin: Vec4::X * downwind as f32,
    });
}

/// Adds the [`Wind`], and passes it to shaders. Plants and vegetation each add it, and the first counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct WindPlugin;

impl Plugin for WindPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Wind>();
        if bevy_wold_render::has_renderer(app) && !app.world().contains_resource::<Blowing>() {
            load_shader_library!(app, "wind.wgsl");
            app.init_resource::<Blowing>().add_systems(SpawnScene, follow);
        }
    }

    fn is_unique(&self) -> bool {
        false
    }
}
