//! The weather, as a function of the clock alone.

use serde::{Deserialize, Serialize};
use wold_core::noise::{self, mix, smoothstep};

/// One kind of weather turns into the next over this many hours.
const BLEND_HOURS: f64 = 1.0;
/// Each spell of changing weather lasts this many hours.
const SPELL_HOURS: f64 = 5.0;
/// Weather that is older than this many hours has left no trace.
const MEMORY_HOURS: f64 = 120.0;

/// A kind of weather.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WeatherKind {
    /// The world's own clouds and haze.
    #[default]
    Clear,
    /// A sheet of cloud.
    Overcast,
    /// Fog in still air.
    Fog,
    /// Dark cloud, wind and rain.
    Rain,
    /// Falling snow, which settles.
    Snow,
}

impl WeatherKind {
    /// Every kind, from the fairest.
    pub const ALL: [Self; 5] = [Self::Clear, Self::Overcast, Self::Fog, Self::Rain, Self::Snow];

    /// The conditions after this kind has lasted for days.
    fn settled(self) -> Conditions {
        let clear = Conditions::default();
        let overcast = Conditions { cloud: 1.0, fog_density: 1.0 / 20_000.0, wind: 0.5, ..clear };
        match self {
            Self::Clear => clear,
            Self::Overcast => overcast,
            Self::Fog => Conditions { cloud: 0.9, fog_density: 1.0 / 130.0, wind: 0.08, ..clear },
            Self::Rain => Conditions {
                gloom: 1.0,
                fog_density: 1.0 / 8000.0,
                rain: 1.0,
                wind: 0.75,
                wetness: 1.0,
                ..overcast
            },
            Self::Snow => Conditions {
                cloud: 0.76,
                fog_density: 1.0 / 7000.0,
                snowfall: 1.0,
                wind: 0.3,
                snow_cover: 1.0,
                ..overcast
            },
        }
    }
}

/// The weather at one moment. All but the fog run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The share of the otherwise clear sky that the weather has clouded over.
    pub cloud: f32,
    /// How dark those clouds are.
    pub gloom: f32,
    /// The share of the light that a metre of fog, rain or snow scatters, near the ground.
    pub fog_density: f32,
    /// How hard it rains.
    pub rain: f32,
    /// How hard it snows.
    pub snowfall: f32,
    /// The wind's strength, from a calm to a gale.
    pub wind: f32,
    /// How wet the ground is, and so how full the puddles are.
    pub wetness: f32,
    /// How much snow has settled.
    pub snow_cover: f32,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            cloud: 0.0,
            gloom: 0.0,
            fog_density: 0.0,
            rain: 0.0,
            snowfall: 0.0,
            wind: 0.35,
            wetness: 0.0,
            snow_cover: 0.0,
        }
    }
}

impl Conditions {
    /// Moves the air a `share` of the way to `target`. Fog and rain come after the clouds, and go before them.
    fn blend_air(&mut self, target: &Self, share: f32) {
        let late = |from: f32, to: f32| {
            let lagging = if to > from { share.powi(3) } else { 1.0 - (1.0 - share).powi(3) };
            mix(from, to, lagging)
        };
        self.cloud = mix(self.cloud, target.cloud, share);
        self.gloom = mix(self.gloom, target.gloom, share);
        self.wind = mix(self.wind, target.wind, share);
        self.fog_density = late(self.fog_density, target.fog_density);
        self.rain = late(self.rain, target.rain);
        self.snowfall = late(self.snowfall, target.snowfall);
    }

    /// Lets the ground soak, dry, whiten or thaw for some hours, under the weather of `target`.
    fn weather_ground(&mut self, target: &Self, hours: f32) {
        let approach = |from: f32, to: f32, rising_hours: f32, falling_hours: f32| {
            let time_constant = if to > from { rising_hours } else { falling_hours };
            mix(to, from, libm::expf(-hours / time_constant))
        };
        self.wetness = approach(self.wetness, target.wetness, 0.5, 2.0);
        let thaw_hours = mix(8.0, 1.0, target.rain);
        self.snow_cover = approach(self.snow_cover, target.snow_cover, 1.2, thaw_hours);
    }
}

/// One kind of weather, from some hour on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Spell {
    start: f64,
    kind: WeatherKind,
}

/// What the weather is before the first change that a game has made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Climate {
    Steady(WeatherKind),
    Changing { seed: u32 },
}

/// The weather at every hour. Equal forecasts give equal weather on every machine, in whatever order they are asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    climate: Climate,
    /// The changes that a game has made, in order. The climate ends at the first.
    changes: Vec<Spell>,
}

impl Default for Forecast {
    fn default() -> Self {
        Self::steady(WeatherKind::Clear)
    }
}

impl Forecast {
    /// One kind of weather for ever.
    pub fn steady(kind: WeatherKind) -> Self {
        Self { climate: Climate::Steady(kind), changes: Vec::new() }
    }

    /// Weather that may change every five hours, by the rolls of a `seed`.
    pub fn changing(seed: u32) -> Self {
        Self { climate: Climate::Changing { seed }, changes: Vec::new() }
    }

    /// Has the weather turn to a `kind` in the hour after `hours`, and stay so. It replaces any later change.
    pub fn change_to(&mut self, kind: WeatherKind, hours: f64) {
        self.changes.retain(|change| change.start < hours);
        let forgotten = self.changes.partition_point(|change| change.start < hours - MEMORY_HOURS);
        self.changes.drain(..forgotten.saturating_sub(1));
        self.changes.push(Spell { start: hours, kind });
    }

    /// The weather at some `hours` on the clock. `is_freezing` says whether it snows or rains at any other.
    pub fn at(&self, hours: f64, is_freezing: impl Fn(f64) -> bool) -> Conditions {
        let spells = self.spells_until(hours, is_freezing);
        let mut conditions = spells[0].kind.settled();
        for (index, spell) in spells.iter().enumerate().skip(1) {
            let target = spell.kind.settled();
            let blend = smoothstep(0.0, 1.0, ((hours - spell.start) / BLEND_HOURS) as f32);
            conditions.blend_air(&target, blend);
            // The ground feels a spell only once it has set in.
            let felt_from = |spell: &Spell| (spell.start + 0.7 * BLEND_HOURS).min(hours);
            let end = spells.get(index + 1).map_or(hours, felt_from);
            conditions.weather_ground(&target, (end - felt_from(spell)) as f32);
        }
        conditions
    }

    /// The spells that have left a trace by some hour, in order. There is at least one.
    fn spells_until(&self, hours: f64, is_freezing: impl Fn(f64) -> bool) -> Vec<Spell> {
        let mut spells = Vec::new();
        match self.climate {
            Climate::Steady(kind) => spells.push(Spell { start: f64::MIN, kind }),
            Climate::Changing { seed } => {
                let end = self.changes.first().map_or(hours, |change| change.start.min(hours));
                let last = (end / SPELL_HOURS).floor() as i32;
                for index in last.saturating_sub((MEMORY_HOURS / SPELL_HOURS) as i32)..=last {
                    let start = f64::from(index) * SPELL_HOURS;
                    spells.push(Spell { start, kind: roll(seed, index, is_freezing(start)) });
                }
            }
        }
        spells.extend(self.changes.iter().take_while(|change| change.start <= hours));
        spells
    }
}

/// The weather of the spell with some index, in a changing climate.
fn roll(seed: u32, index: i32, is_freezing: bool) -> WeatherKind {
    match noise::unit(seed, index, 0) {
        ..0.56 => WeatherKind::Clear,
        ..0.72 => WeatherKind::Overcast,
        ..0.8 => WeatherKind::Fog,
        _ if is_freezing => WeatherKind::Snow,
        _ => WeatherKind::Rain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(conditions: Conditions) -> [f32; 8] {
        let Conditions { cloud, gloom, fog_density, rain, snowfall, wind, wetness, snow_cover } =
            conditions;
        [cloud, gloom, fog_density * 130.0, rain, snowfall, wind, wetness, snow_cover]
    }

    #[test]
    fn changing_weather_has_every_kind_and_never_jumps() {
        let mut forecast = Forecast::changing(7);
        let is_freezing = |hours: f64| hours > 200.0;
        let mut before = numbers(forecast.at(0.0, is_freezing));
        let mut most = [0.0_f32; 8];
        for minute in 1..24_000 {
            let hours = f64::from(minute) / 60.0;
            // A game may step in at any moment, even while the weather is turning.
            if minute > 21_000 && minute % 37 == 0 {
                forecast.change_to(WeatherKind::ALL[minute as usize % 5], hours);
            }
            let now = numbers(forecast.at(hours, is_freezing));
            for index in 0..8 {
                assert!((now[index] - before[index]).abs() < 0.06, "{index} at {hours}");
                most[index] = most[index].max(now[index]);
            }
            before = now;
        }
        assert!(most.iter().all(|&value| value > 0.7), "{most:?}");
    }

    #[test]
    fn rain_fills_puddles_that_outlast_it_and_a_late_joiner_sees_the_same() {
        let mut forecast = Forecast::default();
        forecast.change_to(WeatherKind::Rain, 10.0);
        let joined_in_the_rain = forecast.clone();
        forecast.change_to(WeatherKind::Clear, 14.0);
        let at = |hours| forecast.at(hours, |_| false);

        assert_eq!(at(10.0), Conditions::default());
        assert_eq!(joined_in_the_rain.at(12.0, |_| false), at(12.0));
        assert!(at(13.0).rain == 1.0 && at(13.0).wetness > 0.95);
        assert!(at(15.0).rain == 0.0 && at(15.0).wetness > 0.8);
        assert!(at(24.0).wetness < 0.02);
    }
}
