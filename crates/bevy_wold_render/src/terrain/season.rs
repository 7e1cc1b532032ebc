//! The season, as the shaders of the ground and of plants read it.

use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use wold_sky::SeasonState;

/// On a world's entity: the mean colours that its deciduous woods take on, for the canopy that far ground shows.
///
/// Each multiplies the luminance that the canopy has in summer.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct CanopyColors {
    /// Once the leaves have turned.
    pub autumn: Vec3,
    /// Once they have fallen.
    pub twigs: Vec3,
}

/// The season and the snow. `season.wgsl` mirrors this.
#[derive(ShaderType, Clone, Copy, Debug, Default)]
pub struct SeasonUniform {
    canopy_autumn: Vec3,
    turned: f32,
    canopy_twigs: Vec3,
    fallen: f32,
    blossom: f32,
    freshness: f32,
    dryness: f32,
    /// How much snow has settled at every height, from 0 to 1.
    snow_depth: f32,
    /// The height from which snow lies in any weather.
    snow_line: f32,
}

impl SeasonUniform {
    /// Snow has settled to a depth from 0 to 1 everywhere, and lies from a line up.
    pub fn new(state: SeasonState, canopy: CanopyColors, snow_depth: f32, snow_line: f32) -> Self {
        let SeasonState { turned, fallen, blossom, freshness, dryness, .. } = state;
        Self {
            canopy_autumn: canopy.autumn,
            turned,
            canopy_twigs: canopy.twigs,
            fallen,
            blossom,
            freshness,
            dryness,
            snow_depth,
            snow_line,
        }
    }
}
