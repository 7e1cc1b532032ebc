//! The options `--hour`, `--clock-speed`, `--weather` and `--season`.

use bevy::prelude::*;
use bevy_wold::Season;
use bevy_wold::sky::{Clock, Weather, WeatherKind};

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct DayArgs {
    /// The time of day, from 0 to 24, at 45° north with a full moon [default: the world's own sun]
    #[arg(long, value_name = "H", value_parser = hour, allow_negative_numbers = true)]
    hour: Option<f64>,
    /// Have the day run on from that hour, so many times as fast as life
    #[arg(long, value_name = "N", value_parser = crate::values::not_negative, requires = "hour")]
    clock_speed: Option<f64>,
    /// The weather
    #[arg(long, value_name = "NAME", default_value = "clear")]
    weather: WeatherName,
    /// The time of year
    #[arg(long, value_name = "NAME", default_value = "summer")]
    season: SeasonName,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum WeatherName {
    #[default]
    Clear,
    Overcast,
    Fog,
    Rain,
    Snow,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum SeasonName {
    Spring,
    #[default]
    Summer,
    Autumn,
    Winter,
}

fn hour(text: &str) -> Result<f64, &'static str> {
    let hour = text.parse().ok().filter(|hour| (0.0..=24.0).contains(hour));
    hour.ok_or("write a number from 0 to 24, such as 18.5 for half past six in the evening")
}

impl DayArgs {
    /// Gives an app the season, the weather and, if there is an hour, a clock.
    pub(super) fn apply(self, world: &mut World) {
        let season = match self.season {
            SeasonName::Spring => Season::SPRING,
            SeasonName::Summer => Season::SUMMER,
            SeasonName::Autumn => Season::AUTUMN,
            SeasonName::Winter => Season::WINTER,
        };
        world.insert_resource(season);
        world.insert_resource(Weather::steady(match self.weather {
            WeatherName::Clear => WeatherKind::Clear,
            WeatherName::Overcast => WeatherKind::Overcast,
            WeatherName::Fog => WeatherKind::Fog,
            WeatherName::Rain => WeatherKind::Rain,
            WeatherName::Snow => WeatherKind::Snow,
        }));
        if let Some(hour) = self.hour {
            let speed = self.clock_speed.unwrap_or(0.0) as f32;
            world.insert_resource(Clock { speed, ..Clock::stopped_at(hour, season) });
        }
    }
}
