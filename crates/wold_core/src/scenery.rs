//! The light, weather and viewpoints that a world is shown with.

use serde::{Deserialize, Serialize};

/// A world's sun, haze, clouds and sea.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sky {
    /// The sun's bearing, in degrees clockwise from north.
    pub sun_azimuth: f32,
    /// The sun's degrees above the horizon, from −90 to 90.
    pub sun_elevation: f32,
    /// Metres at which haze, at the world's lowest ground, hides nineteen twentieths of the view.
    pub visibility: f32,
    /// How much of the sky has cloud, from 0 to 1.
    pub clouds: f32,
    /// The height of the sea in metres, if there is one.
    pub sea_level: Option<f32>,
    /// Metres of water through which the sea bed still shows well.
    pub sea_clarity: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self {
            sun_azimuth: 235.0,
            sun_elevation: 28.0,
            visibility: 60_000.0,
            clouds: 0.4,
            sea_level: None,
            sea_clarity: 6.0,
        }
    }
}

/// A named view, in world metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Viewpoint {
    /// What `--camera` calls it.
    pub name: String,
    /// Where the camera is.
    pub from: [f64; 3],
    /// What it looks at.
    pub to: [f64; 3],
}
