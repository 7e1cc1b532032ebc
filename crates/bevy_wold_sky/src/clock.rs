//! The date and the time of day.

use bevy::prelude::*;
use bevy_wold_world::Season;
use serde::{Deserialize, Serialize};
use wold_sky::{DAYS_PER_YEAR, Heavens};

use crate::driven::drive;

/// The date, the time and the place. Insert it to have it move the sun, the moon, the stars, the
/// weather and the [`Season`]. Without one, the sun stands where the world has it.
///
/// It runs on virtual time, so it stops while the game is paused. Machines whose clocks and
/// [`Weather`](crate::Weather) agree have the same sky.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default)]
pub struct Clock {
    /// The day of the year, where 1 is 1 January. It counts on into later years. The default is 15 July.
    pub day: i32,
    /// The local mean solar time, from 0 to 24. The default is noon.
    pub hour: f64,
    /// Degrees north of the equator, from −90 to 90. The default is 45.
    pub latitude: f32,
    /// Its seconds for each second of the game. The default, 60, gives a day of 24 minutes, and 0 stops it.
    pub speed: f32,
    /// A day that ends with a full moon. The default is the default day.
    pub full_moon_day: i32,
}

impl Default for Clock {
    fn default() -> Self {
        Self { speed: 60.0, ..Self::stopped_at(12.0, Season::SUMMER) }
    }
}

impl Clock {
    /// A clock that stands at an hour of a day in some season, with a full moon, at 45° north.
    pub fn stopped_at(hour: f64, season: Season) -> Self {
        let day = season.day as i32;
        Self { day, hour, latitude: 45.0, speed: 0.0, full_moon_day: day }
    }

    /// The hours since the start of day 0, which is what a [`Forecast`](crate::Forecast) goes by.
    pub fn hours(&self) -> f64 {
        let hour = if self.hour.is_finite() { self.hour } else { 12.0 };
        24.0 * f64::from(self.day) + hour
    }

    /// Where the sun, the moon and the stars stand.
    pub fn heavens(&self) -> Heavens {
        let latitude = crate::settings::within(self.latitude, -90.0, 90.0);
        Heavens::new(self.hours() / 24.0, latitude.into(), f64::from(self.full_moon_day) + 1.0)
    }

    /// The season after some [`Self::hours`]. South of the equator it is half a year on.
    pub fn season_at(&self, hours: f64) -> Season {
        let shift = if self.latitude < 0.0 { DAYS_PER_YEAR / 2.0 } else { 0.0 };
        Season { day: (hours / 24.0 + shift).rem_euclid(DAYS_PER_YEAR) as f32 }
    }
}

/// Moves the clock on, and the season with it.
pub(crate) fn advance(
    mut clock: ResMut<Clock>,
    mut season: ResMut<Season>,
    mut given_season: Local<Season>,
    time: Res<Time>,
) {
    let passed = f64::from(clock.speed) * time.delta_secs_f64() / 3600.0;
    if passed != 0.0 && passed.is_finite() {
        let hour = clock.hour + passed;
        clock.day = clock.day.saturating_add(hour.div_euclid(24.0) as i32);
        clock.hour = hour.rem_euclid(24.0);
    }
    let mut driven = *season;
    drive(&mut driven, &mut given_season, clock.season_at(clock.hours()));
    season.set_if_neq(driven);
}
