//! The colours of the sun and the sky, from the sun's height. It is a fit by eye, and no physical model.

use std::f32::consts::PI;

use bevy::prelude::*;
use wold_core::Sky;
use wold_core::noise::smoothstep;

/// The sun's illuminance above the atmosphere. It is far dimmer than the real sun, to suit Bevy's
/// default exposure, and so a game's own lights.
pub(crate) const SUN_LUX: f32 = 9500.0;
/// The optical depth of the atmosphere straight up, for red, green and blue.
const ZENITH_OPTICAL_DEPTH: Vec3 = Vec3::new(0.045, 0.1, 0.21);
/// The sky overhead by day, in candela a square metre.
const DAY_ZENITH: Vec3 = Vec3::new(70.0, 235.0, 660.0);
/// The sky at the horizon by day, in candela a square metre.
const DAY_HORIZON: Vec3 = Vec3::new(560.0, 800.0, 1080.0);
/// The sky at the horizon around sunset, before it dims with the sun.
const DUSK_HORIZON: Vec3 = Vec3::new(1150.0, 720.0, 560.0);
/// The share of each colour that the ground bounces back.
const GROUND_ALBEDO: Vec3 = Vec3::new(0.14, 0.15, 0.1);
/// Haze thins by a factor of e over this many metres of height.
const HAZE_SCALE_HEIGHT: f32 = 2200.0;
/// How much haze scatters red and blue, compared with green.
const HAZE_TINT: Vec3 = Vec3::new(0.72, 1.0, 1.5);

/// The direction of the sun, and the linear colours of the sun and the sky.
pub(crate) struct Daylight {
    /// The unit vector towards the sun.
    pub(crate) to_sun: Vec3,
    /// The sunlight that reaches the ground, in lux.
    pub(crate) sun: Vec3,
    /// The sky overhead, in candela a square metre.
    pub(crate) zenith: Vec3,
    /// The sky at the horizon, and so the haze, in candela a square metre.
    pub(crate) horizon: Vec3,
}

/// The indirect light from three directions, in candela a square metre.
pub(crate) struct AmbientColors {
    pub(crate) above: Vec3,
    pub(crate) sides: Vec3,
    pub(crate) below: Vec3,
}

impl Daylight {
    /// The light under `sky`.
    pub(crate) fn new(sky: &Sky) -> Self {
        // The azimuth runs clockwise from north, which is -z.
        let azimuth = sky.sun_azimuth.to_radians();
        let elevation = sky.sun_elevation.to_radians();
        let to_sun = Vec3::new(
            azimuth.sin() * elevation.cos(),
            elevation.sin(),
            -azimuth.cos() * elevation.cos(),
        );

        // A low sun shines through more air, which takes its blue first (the Beer-Lambert law).
        let air_mass = 1.0 / (to_sun.y.max(0.0) + 0.05);
        let transmittance = (-ZENITH_OPTICAL_DEPTH * air_mass).exp();
        let share_above_horizon = smoothstep(-0.02, 0.03, to_sun.y);

        // The sky dims to 1% at night, and its horizon reddens while the sun is near it.
        let brightness = 0.01 + 0.99 * smoothstep(-0.15, 0.3, to_sun.y);
        let dusk = smoothstep(0.3, 0.0, to_sun.y) * smoothstep(-0.2, -0.05, to_sun.y);
        Self {
            to_sun,
            sun: SUN_LUX * transmittance * share_above_horizon,
            zenith: DAY_ZENITH * brightness,
            horizon: DAY_HORIZON.lerp(DUSK_HORIZON, dusk) * brightness,
        }
    }

    /// The light from the sky above, and the sky's and the sun's light that the ground bounces back.
    pub(crate) fn ambient(&self) -> AmbientColors {
        let above = self.zenith.lerp(self.horizon, 0.5) * 0.8 + self.sun * 0.012;
        let sun_on_ground = self.sun * self.to_sun.y.max(0.0) / PI;
        let below = (above + sun_on_ground) * GROUND_ALBEDO;
        AmbientColors { above, sides: above.lerp(below, 0.35), below }
    }
}

/// The share of each colour that a metre of haze scatters, for a camera `altitude` metres above
/// the lowest ground. At that ground, `visibility` metres of haze hide 95% of the view.
pub(crate) fn haze_extinction(visibility: f32, altitude: f32) -> Vec3 {
    // Bevy's fog is uniform, so it gets the mean density between the ground and the camera.
    let scale_heights = (altitude / HAZE_SCALE_HEIGHT).max(1e-3);
    let mean_density = (1.0 - (-scale_heights).exp()) / scale_heights;
    // An optical depth of 3 lets 5% through.
    HAZE_TINT * 3.0 / visibility * mean_density
}
