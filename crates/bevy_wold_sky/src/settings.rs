//! What a game can set of each part of the sky. Changes apply at once.

use bevy::prelude::*;
use wold_core::Sky;

/// What a game can change about the sky as a whole.
#[derive(Resource, Clone, Debug)]
pub struct SkySettings {
    /// Replaces all of the world's own `[sky]`, its sea too. To change one part, see [`Sunlight`], [`Haze`] and [`Clouds`].
    pub sky: Option<Sky>,
    /// Whether the sky, rain, snowfall, distant land and the sea are drawn. Their light stays either way.
    pub visible: bool,
    /// Whether the sun and the moon cast shadows, those of clouds too.
    pub shadows: bool,
}

impl Default for SkySettings {
    fn default() -> Self {
        Self { sky: None, visible: true, shadows: true }
    }
}

/// Where the sun stands, and how bright it and the moon are.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Sunlight {
    /// The sun's degrees clockwise from north, in place of the clock's or the world's.
    pub azimuth: Option<f32>,
    /// The sun's degrees above the horizon, in place of the clock's or the world's.
    pub elevation: Option<f32>,
    /// The sun's lux above the air. The sky's light and the exposure follow it. The default is 127,000.
    pub illuminance: f32,
    /// The lux of a full moon. The default is 2, which is eight times the real one's, so that a
    /// moonlit landscape and a lamplit street fit one exposure.
    pub moon_illuminance: f32,
}

impl Default for Sunlight {
    fn default() -> Self {
        Self { azimuth: None, elevation: None, illuminance: 127_000.0, moon_illuminance: 2.0 }
    }
}

/// What is drawn behind the world.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct SkyDome {
    /// Whether Wold draws the sky. Turn it off for a skybox of your own.
    pub draws_sky: bool,
    /// Whether Wold draws land from the world's edge to the horizon.
    pub draws_distant_land: bool,
    /// Multiplies the brightness of the stars. The default is 1.
    pub stars: f32,
}

impl Default for SkyDome {
    fn default() -> Self {
        Self { draws_sky: true, draws_distant_land: true, stars: 1.0 }
    }
}

/// The haze of fair weather. A camera's own `DistanceFog` takes its place.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Haze {
    /// The metres at which it hides 95% of the view over the lowest land, in place of the world's.
    pub visibility: Option<f32>,
    /// Multiplies the mist in valleys, which is thickest at dawn. The default is 1.
    pub mist: f32,
    /// The metres of height over which that mist thins by a factor of e. The default is 70.
    pub mist_height: f32,
}

impl Default for Haze {
    fn default() -> Self {
        Self { visibility: None, mist: 1.0, mist_height: 70.0 }
    }
}

/// The clouds of fair weather.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Clouds {
    /// How cloudy it is, from 0 to 1, in place of the world's. At 1 a sheet hides the sun.
    pub cover: Option<f32>,
    /// The metres from the lowest land up to their base. The default is 1,800.
    pub height: f32,
    /// The metres along x and z that they drift in a second. Under a clock, that is in each minute of the day.
    pub velocity: Vec2,
}

impl Default for Clouds {
    fn default() -> Self {
        Self { cover: None, height: 1800.0, velocity: vec2(11.0, 3.0) }
    }
}

/// A setting within its range. One that is no number counts as the least.
pub(crate) fn within(value: f32, least: f32, most: f32) -> f32 {
    if value > least { value.min(most) } else { least }
}
