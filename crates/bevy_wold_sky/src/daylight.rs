//! The colours of a day, from the height of the sun.

use bevy::prelude::*;
use wold_core::Sky;
use wold_core::noise::smoothstep;

/// Far dimmer than the real sun: it suits Bevy's default exposure, and so a game's own lights.
pub(crate) const SUN_LUX: f32 = 9500.0;
/// Haze thins by a factor of e over this many metres of height.
const HAZE_HEIGHT: f32 = 2200.0;

/// Linear colours: the sun's in lux, the sky's in candela a square metre.
pub(crate) struct Daylight {
    pub(crate) to_sun: Vec3,
    pub(crate) sun: Vec3,
    pub(crate) zenith: Vec3,
    pub(crate) horizon: Vec3,
}

impl Daylight {
    pub(crate) fn of(sky: &Sky) -> Self {
        let (azimuth, elevation) = (sky.sun_azimuth.to_radians(), sky.sun_elevation.to_radians());
        let to_sun = Vec3::new(
            azimuth.sin() * elevation.cos(),
            elevation.sin(),
            -azimuth.cos() * elevation.cos(),
        );
        let air_masses = 1.0 / (to_sun.y.max(0.0) + 0.05);
        let through_air = (-Vec3::new(0.045, 0.1, 0.21) * air_masses).exp();
        let brightness = 0.01 + 0.99 * smoothstep(-0.15, 0.3, to_sun.y);
        let dusk = smoothstep(0.3, 0.0, to_sun.y) * smoothstep(-0.2, -0.05, to_sun.y);
        Self {
            to_sun,
            sun: SUN_LUX * through_air * smoothstep(-0.02, 0.03, to_sun.y),
            zenith: Vec3::new(70.0, 235.0, 660.0) * brightness,
            horizon: Vec3::new(560.0, 800.0, 1080.0).lerp(Vec3::new(1150.0, 720.0, 560.0), dusk)
                * brightness,
        }
    }

    /// The light from above, from the sides, and back from the ground.
    pub(crate) fn ambient(&self) -> [Vec3; 3] {
        let above = self.zenith.lerp(self.horizon, 0.5) * 0.8 + self.sun * 0.012;
        let below = (above + self.sun * self.to_sun.y.max(0.0) / std::f32::consts::PI)
            * Vec3::new(0.14, 0.15, 0.1);
        [above, above.lerp(below, 0.35), below]
    }
}

/// How much of each colour a metre of air scatters, for a camera this far above the lowest ground.
pub(crate) fn haze(visibility: f32, altitude: f32) -> Vec3 {
    let scale_heights = (altitude / HAZE_HEIGHT).max(1e-3);
    let mean_density = (1.0 - (-scale_heights).exp()) / scale_heights;
    Vec3::new(0.72, 1.0, 1.5) * 3.0 / visibility * mean_density
}
