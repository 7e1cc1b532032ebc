//! How the wind reaches plants' shaders.

use bevy::prelude::*;
use bevy_wold_render::wind::{WindShaderPlugin, WindUniform};
use bevy_wold_world::{Wind, WorldOrigin};

use crate::FloraSystems;

/// Gusts repeat over this many metres, so that a shift of the origin does not move them.
const GUST_PERIOD: f64 = 240.0;
/// In the strongest gust, no vertex moves more than this many times its sway. Bounding boxes allow for it.
pub(crate) const MAX_SWAY_FACTOR: f32 = 2.5;

/// Adds the [`Wind`], and passes it to shaders. Plants and vegetation each add it, and the first counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct WindPlugin;

impl Plugin for WindPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Wind>();
        let is_added_already = app.world().contains_resource::<WindUniform>();
        if is_added_already || !bevy_wold_render::has_renderer(app) {
            return;
        }
        app.add_plugins(WindShaderPlugin)
            .add_systems(SpawnScene, update_uniform.in_set(FloraSystems::Inputs));
    }

    fn is_unique(&self) -> bool {
        false
    }
}

/// Derives the uniform from the wind and the floating origin. It counts as changed only if it has.
fn update_uniform(
    wind: Res<Wind>,
    origin: Option<Res<WorldOrigin>>,
    mut uniform: ResMut<WindUniform>,
) {
    let origin_downwind = origin.map_or(0.0, |origin| origin.0.dot(wind.direction.as_dvec2()));
    uniform.set_if_neq(WindUniform {
        direction: vec3(wind.direction.x, 0.0, wind.direction.y),
        strength: saturate(wind.strength),
        gusts: saturate(wind.gusts),
        origin_downwind: (origin_downwind % GUST_PERIOD) as f32,
    });
}

/// Clamps to the range from 0 to 1. Unlike `f32::clamp`, it turns NaN into 0.
fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}
