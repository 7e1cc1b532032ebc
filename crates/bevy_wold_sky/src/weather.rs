//! The weather, and what it does to the wind and the snow.

use bevy::prelude::*;
use bevy_wold_world::{Season, SnowCover, Wind};
use serde::{Deserialize, Serialize};
use wold_sky::{Conditions, Forecast, WeatherKind};

use crate::driven::drive;
use crate::world_sky::WorldSky;
use crate::{Clock, Daylight};

/// The weather at every hour of the [`Clock`]. By default it is always clear.
///
/// It depends on nothing else, so a server need send it only when it changes.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_wold_sky::{Clock, Weather, WeatherKind};
/// fn call_the_rain(mut weather: ResMut<Weather>, clock: Res<Clock>) {
///     weather.change_to(WeatherKind::Rain, clock.hours());
/// }
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Deref, DerefMut, Serialize, Deserialize)]
pub struct Weather(pub Forecast);

impl Weather {
    /// One kind of weather, at once and for ever. It needs no clock.
    pub fn steady(kind: WeatherKind) -> Self {
        Self(Forecast::steady(kind))
    }

    /// Weather that may change every five hours of the clock, by the rolls of a `seed`. In winter it snows in place of rain.
    pub fn changing(seed: u32) -> Self {
        Self(Forecast::changing(seed))
    }

    /// The weather that a clock has reached, or with none that at hour 0.
    pub(crate) fn conditions(&self, clock: Option<&Clock>) -> Conditions {
        let is_freezing =
            |hours: f64| clock.is_some_and(|clock| clock.season_at(hours).state().is_freezing());
        self.at(clock.map_or(0.0, Clock::hours), is_freezing)
    }
}

/// Sets the wind's strength, unless the game has set that itself, and says where snow lies.
pub(crate) fn drive_wind_and_snow(
    daylight: Res<Daylight>,
    season: Res<Season>,
    world: Res<WorldSky>,
    mut wind: ResMut<Wind>,
    mut given_wind: Local<Wind>,
    mut snow: ResMut<SnowCover>,
) {
    let mut driven = *wind;
    drive(&mut driven.strength, &mut given_wind.strength, daylight.weather.wind);
    wind.set_if_neq(driven);
    let line = world.lowland() + season.state().snow_line;
    snow.set_if_neq(SnowCover { depth: daylight.weather.snow_cover, line });
}
