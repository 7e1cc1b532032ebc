//! Days of 24 minutes, with weather that comes and goes, and keys that skip ahead.

use bevy::prelude::*;
use bevy_wold::sky::{Clock, SkySystems, Weather, WeatherKind};

use crate::role::is_in_charge;
use crate::{Notice, Role};

/// Its weather is clear for the first day.
const WEATHER_SEED: u32 = 18;
const START_HOUR: f64 = 14.0;
const HOURS_PER_SKIP: f64 = 3.0;
/// About a season, and three whole moons, so that the night is as bright as it was.
const DAYS_PER_SKIP: i32 = 89;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(clock_plugin)
        .add_systems(Update, skip_ahead.run_if(is_in_charge).before(SkySystems));
}

/// The days and their weather, without the keys.
pub(crate) fn clock_plugin(app: &mut App) {
    app.insert_resource(Clock { hour: START_HOUR, ..default() })
        .insert_resource(Weather::changing(WEATHER_SEED));
}

/// N skips some hours, M a season, and V calls the next kind of weather.
fn skip_ahead(
    keys: Res<ButtonInput<KeyCode>>,
    mut clock: ResMut<Clock>,
    mut weather: ResMut<Weather>,
    mut notice: ResMut<Notice>,
    role: Option<Res<Role>>,
    mut called_kinds: Local<usize>,
) {
    if keys.just_pressed(KeyCode::KeyN) {
        clock.hour += HOURS_PER_SKIP;
        notice.0 = format!("It is {:.0} o'clock", clock.hour.floor() % 24.0);
    }
    if keys.just_pressed(KeyCode::KeyM) {
        clock.day += DAYS_PER_SKIP;
        notice.0 = "A season has passed".into();
    }
    // Players share only the clock, from which the weather follows.
    if keys.just_pressed(KeyCode::KeyV) && role.is_none() {
        *called_kinds += 1;
        let kind = WeatherKind::ALL[*called_kinds % WeatherKind::ALL.len()];
        weather.change_to(kind, clock.hours());
        notice.0 = format!("{kind:?} within the hour");
    }
}
