//! Where the sun, moon and stars stand. The sun's formulas are the low-precision ones of the Astronomical Almanac.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec3, Quat, Vec3};

/// The days from one spring to the next.
pub const DAYS_PER_YEAR: f64 = 365.2422;
/// The days from one full moon to the next.
const DAYS_PER_MOON: f64 = 29.5306;
/// The degrees between the equator and the ecliptic.
const OBLIQUITY: f64 = 23.44;

/// The sun, moon and stars, as they are seen from one place at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Heavens {
    /// The unit vector towards the sun.
    pub to_sun: Vec3,
    /// The unit vector towards the moon.
    pub to_moon: Vec3,
    /// Turns a direction among the stars, whose y is the celestial pole, into one in the world.
    pub world_from_stars: Quat,
}

impl Heavens {
    /// The heavens at a `latitude` in degrees north.
    ///
    /// `day` is 1 at the start of 1 January, and its fraction is the local mean solar time. The moon
    /// is full at `full_moon_day`, which is counted alike.
    pub fn new(day: f64, latitude: f64, full_moon_day: f64) -> Self {
        // The formulas count from noon. They are a quarter of a day off in the mean, through leap years.
        let days = day - 1.5 + 0.25;
        let mean_longitude = (280.46 + 360.0 * days / DAYS_PER_YEAR).to_radians();
        let anomaly = (357.528 + 360.0 * days / DAYS_PER_YEAR).to_radians();
        let centre = 1.915 * libm::sin(anomaly) + 0.02 * libm::sin(2.0 * anomaly);
        let sun_longitude = mean_longitude + centre.to_radians();
        let moon_longitude = sun_longitude + PI + TAU * (day - full_moon_day) / DAYS_PER_MOON;

        // The stars turn westwards about the pole, which stands over the northern horizon.
        let sidereal_angle = mean_longitude + TAU * (day.rem_euclid(1.0) - 0.5);
        let world_from_stars = DQuat::from_rotation_x(latitude.to_radians() - FRAC_PI_2)
            * DQuat::from_rotation_y(-sidereal_angle);
        let on_ecliptic = |longitude: f64| {
            let (sin, cos) = libm::sincos(longitude);
            let among_stars =
                DQuat::from_rotation_z(OBLIQUITY.to_radians()) * DVec3::new(sin, 0.0, cos);
            (world_from_stars * among_stars).as_vec3()
        };
        Self {
            to_sun: on_ecliptic(sun_longitude),
            to_moon: on_ecliptic(moon_longitude),
            world_from_stars: world_from_stars.as_quat(),
        }
    }

    /// Still stars, a sun in some direction, and a full moon opposite it.
    pub fn with_sun(to_sun: Vec3) -> Self {
        Self { to_sun, to_moon: -to_sun, world_from_stars: Quat::from_rotation_x(-0.8) }
    }

    /// The share of the moon's disc that the sun lights.
    pub fn moon_phase(&self) -> f32 {
        0.5 - 0.5 * self.to_sun.dot(self.to_moon)
    }

    /// The sun's bearing, in degrees clockwise from north.
    pub fn sun_azimuth(&self) -> f32 {
        libm::atan2f(self.to_sun.x, -self.to_sun.z).to_degrees().rem_euclid(360.0)
    }

    /// The sun's degrees above the horizon.
    pub fn sun_elevation(&self) -> f32 {
        libm::asinf(self.to_sun.y.clamp(-1.0, 1.0)).to_degrees()
    }
}

/// The unit vector at an `azimuth` in degrees clockwise from north, and an `elevation` in degrees above the horizon.
pub fn direction_of(azimuth: f32, elevation: f32) -> Vec3 {
    let (east, north) = libm::sincosf(azimuth.to_radians());
    let (up, level) = libm::sincosf(elevation.to_radians());
    Vec3::new(east * level, up, -north * level)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of Reda and Andreas, "Solar Position Algorithm for Solar Radiation Applications" (NREL, 2008).
    #[test]
    fn the_sun_stands_where_nrel_has_it() {
        // 17 October at 12:30:30, seven hours behind Greenwich, at 105.1786° west.
        let hour = 12.0 + 30.5 / 60.0 + 7.0 - 105.1786 / 15.0;
        let heavens = Heavens::new(290.0 + hour / 24.0, 39.742476, 0.0);
        let published = direction_of(194.34024, 90.0 - 50.11162);
        assert!(heavens.to_sun.angle_between(published).to_degrees() < 0.4, "{heavens:?}");
    }

    #[test]
    fn the_solstices_and_the_equation_of_time_are_those_of_the_almanac() {
        let noon = |day: f64, latitude| Heavens::new(day + 0.5, latitude, 0.0);
        // London's noon sun in June and in December, and Sydney's, which stands in the north.
        assert!((noon(172.0, 51.5).sun_elevation() - 61.94).abs() < 0.1);
        assert!((noon(355.0, 51.5).sun_elevation() - 15.06).abs() < 0.1);
        assert!((noon(172.0, -33.87).sun_elevation() - 32.69).abs() < 0.1);
        assert!(noon(172.0, -33.87).to_sun.z < 0.0);
        // The sun is due south 16.4 minutes early on 3 November, and 14.2 minutes late on 11 February.
        for (day, minutes) in [(307.0, -16.4), (42.0, 14.2)] {
            assert!((noon(day + minutes / 1440.0, 45.0).sun_azimuth() - 180.0).abs() < 0.1);
        }
        // It rises in the east at the equinox, and does not set on Svalbard in June.
        assert!((Heavens::new(79.0 + 6.12 / 24.0, 45.0, 0.0).sun_azimuth() - 90.0).abs() < 0.5);
        assert!((Heavens::new(172.0, 78.0, 0.0).sun_elevation() - 11.44).abs() < 0.1);
    }

    #[test]
    fn a_full_moon_is_high_at_midnight_and_a_new_one_is_dark() {
        let full = Heavens::new(355.0, 45.0, 355.0);
        assert!(full.moon_phase() > 0.999 && full.to_moon.y > 0.9);
        assert!(Heavens::new(355.0 + DAYS_PER_MOON / 2.0, 45.0, 355.0).moon_phase() < 1e-3);
    }
}
