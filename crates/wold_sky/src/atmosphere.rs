//! Scatters sunlight through the Earth's air.
//!
//! The coefficients are those of Hillaire, "A Scalable and Production Ready Sky and Atmosphere
//! Rendering Technique" (2020). Light that scatters once is integrated, and the rest is a fit.

use std::f32::consts::PI;

use glam::Vec3;
use wold_core::noise::smoothstep;

use crate::SkyTable;

// All lengths are in kilometres.
const GROUND_RADIUS: f32 = 6360.0;
const TOP_RADIUS: f32 = 6440.0;
/// The height of the eye, and of the ground that the sun shines on.
const EYE_HEIGHT: f32 = 0.3;
const RAYLEIGH_SCATTERING: Vec3 = Vec3::new(5.802e-3, 13.558e-3, 33.1e-3);
const RAYLEIGH_SCALE_HEIGHT: f32 = 8.0;
/// This is a summer's haze, and several times Hillaire's. Fine haze scatters more blue than red.
const MIE_SCATTERING: Vec3 = Vec3::new(17e-3, 23e-3, 32e-3);
const MIE_SCALE_HEIGHT: f32 = 1.8;
/// How strongly haze scatters forwards. The glow right round the sun is narrower than a table can hold.
const MIE_ASYMMETRY: f32 = 0.65;
/// Ozone is weighed over the bands that the eye sees, in which it takes more red than at Hillaire's one wavelength.
const OZONE_ABSORPTION: Vec3 = Vec3::new(1.3e-3, 1.6e-3, 0.085e-3);
/// The radiance that has scattered more than once, under a high sun of illuminance 1.
const MULTIPLE_SCATTERING: Vec3 = Vec3::new(0.012, 0.022, 0.04);
/// Multiplies all light, so that a high sun is nearly white, as the eye sees it.
const WHITE_BALANCE: Vec3 = Vec3::new(0.96, 1.0, 1.1);
const VIEW_STEPS: usize = 14;
const SUN_STEPS: usize = 8;
/// With the sun this many degrees up or less, it gives the sky no light.
const DARK_ELEVATION: i32 = -16;

/// The clear sky under a sun of illuminance 1, at any elevation.
///
/// It keeps a table for each whole degree that it has been asked about, and blends between those.
#[derive(Clone, Debug, Default)]
pub struct Atmosphere {
    /// By degrees above [`DARK_ELEVATION`].
    tables: Vec<Option<SkyTable>>,
}

impl Atmosphere {
    /// The sky's radiance with the sun at an elevation in degrees.
    pub(crate) fn sky(&mut self, sun_elevation: f32) -> SkyTable {
        let above_dark = (sun_elevation - DARK_ELEVATION as f32).max(0.0);
        let lower = above_dark as usize;
        let mut sky = self.table(lower).clone();
        for (radiance, higher) in sky.0.iter_mut().zip(&self.table(lower + 1).0) {
            *radiance = radiance.lerp(*higher, above_dark.fract());
        }
        sky
    }

    fn table(&mut self, degrees_above_dark: usize) -> &SkyTable {
        self.tables.resize(self.tables.len().max(degrees_above_dark + 1), None);
        self.tables[degrees_above_dark].get_or_insert_with(|| {
            let elevation = (DARK_ELEVATION + degrees_above_dark as i32) as f32;
            let (up, level) = libm::sincosf(elevation.to_radians());
            SkyTable::from_fn(|direction| radiance(direction, Vec3::new(level, up, 0.0)))
        })
    }

    /// The share of each colour that reaches a height in kilometres, from a light whose elevation has some sine.
    ///
    /// It ignores the ground, so the caller decides when the light has set.
    pub(crate) fn transmittance(height: f32, elevation_sine: f32) -> Vec3 {
        let to_light =
            Vec3::new((1.0 - elevation_sine.powi(2)).max(0.0).sqrt(), elevation_sine, 0.0);
        let position = Vec3::Y * (GROUND_RADIUS + EYE_HEIGHT + height);
        transmittance(position, to_light) * WHITE_BALANCE
    }
}

/// What the air at one place does to light, for each kilometre.
struct Air {
    rayleigh: Vec3,
    mie: Vec3,
    extinction: Vec3,
}

impl Air {
    fn at(position: Vec3) -> Self {
        let height = (position.length() - GROUND_RADIUS).max(0.0);
        let rayleigh = RAYLEIGH_SCATTERING * libm::expf(-height / RAYLEIGH_SCALE_HEIGHT);
        let mie = MIE_SCATTERING * libm::expf(-height / MIE_SCALE_HEIGHT);
        // Ozone lies in a layer 30 km thick, round a height of 25 km.
        let ozone = OZONE_ABSORPTION * (1.0 - (height - 25.0).abs() / 15.0).max(0.0);
        Self { rayleigh, mie, extinction: rayleigh + 1.1 * mie + ozone }
    }
}

/// The middle and length of each of some steps along a ray to the top of the air. Near ones are shorter.
fn steps(start: Vec3, direction: Vec3, count: usize) -> impl Iterator<Item = (Vec3, f32)> {
    let along = start.dot(direction);
    let length =
        (along * along + TOP_RADIUS * TOP_RADIUS - start.length_squared()).max(0.0).sqrt() - along;
    (0..count).map(move |step| {
        let [near, far] = [step, step + 1].map(|end| length * (end as f32 / count as f32).powi(2));
        (start + direction * near.midpoint(far), far - near)
    })
}

/// The share of each colour that gets from the top of the air to a position.
fn transmittance(position: Vec3, to_light: Vec3) -> Vec3 {
    let depths =
        steps(position, to_light, SUN_STEPS).map(|(at, length)| Air::at(at).extinction * length);
    (-depths.sum::<Vec3>()).map(libm::expf)
}

/// The radiance that reaches the eye from a direction.
fn radiance(direction: Vec3, to_sun: Vec3) -> Vec3 {
    let cosine = direction.dot(to_sun);
    let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    // The phase function of Henyey and Greenstein.
    let spread = 1.0 + MIE_ASYMMETRY * (MIE_ASYMMETRY - 2.0 * cosine);
    let mie_phase = (1.0 - MIE_ASYMMETRY.powi(2)) / (4.0 * PI * spread * spread.sqrt());

    let mut sum = Vec3::ZERO;
    let mut clearness = Vec3::ONE;
    for (position, length) in steps(Vec3::Y * (GROUND_RADIUS + EYE_HEIGHT), direction, VIEW_STEPS) {
        let air = Air::at(position);
        let sun_sine = position.normalize().dot(to_sun);
        // The Earth's shadow has a soft edge, so that no step shows in the table.
        let nearest_to_ground =
            position.length() * (1.0 - sun_sine.min(0.0).powi(2)).sqrt() - GROUND_RADIUS;
        let unshadowed =
            if sun_sine >= 0.0 { 1.0 } else { (nearest_to_ground / 3.0 + 1.0).clamp(0.0, 1.0) };
        let sunlight = transmittance(position, to_sun) * unshadowed;

        let scattered = sunlight * (air.rayleigh * rayleigh_phase + air.mie * mie_phase)
            + multiple_scattering(sun_sine) * (air.rayleigh + air.mie * haze_tint(sun_sine));
        let step_clearness = (-air.extinction * length).map(libm::expf);
        sum +=
            clearness * scattered * (1.0 - step_clearness) / air.extinction.max(Vec3::splat(1e-12));
        clearness *= step_clearness;
    }
    sum * WHITE_BALANCE
}

/// The radiance that has scattered more than once. It falls off exponentially through twilight.
fn multiple_scattering(sun_sine: f32) -> Vec3 {
    let growth = libm::expf(40.0 * sun_sine);
    let by_day = libm::log1pf(growth) / 40.0;
    let round_sunset = growth / (1.0 + growth);
    MULTIPLE_SCATTERING * (0.9 * by_day + 0.2 * round_sunset)
}

/// Tints what haze scatters more than once. Near the ground, under a low sun, that light is warm.
fn haze_tint(sun_sine: f32) -> Vec3 {
    let lowness = smoothstep(0.3, 0.07, sun_sine) * smoothstep(-0.14, -0.04, sun_sine);
    Vec3::ONE.lerp(Vec3::new(2.0, 0.75, 0.16), lowness)
}
