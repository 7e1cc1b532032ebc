//! Works out this frame's light, from the world's sky, the clock, the weather and the game's settings.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use wold_core::noise::{mix, smoothstep};
use wold_sky::{Atmosphere, Conditions, Heavens, LightSources, Lighting, SkyTable, direction_of};

use crate::land::LandAround;
use crate::settings::within;
use crate::sun::DrivenValues;
use crate::world_sky::WorldSky;
use crate::{Clock, Clouds, Sunlight, Weather};

/// The sky, the weather and the light in this frame. [`SkySystems`](crate::SkySystems) keep it up to date, also on a server.
#[derive(Resource, Clone, Debug)]
pub struct Daylight {
    /// Where the sun, the moon and the stars stand.
    pub heavens: Heavens,
    /// The weather.
    pub weather: Conditions,
    pub(crate) sources: LightSources,
    pub(crate) lighting: Lighting,
    /// The lighting's sky, as the renderer takes it.
    pub(crate) sky: Arc<SkyTable>,
}

impl Daylight {
    /// The lux on level ground in the open.
    pub fn illuminance(&self) -> f32 {
        self.lighting.illuminance()
    }

    /// How far lamps are on: 0 by day, and 1 from sunset to sunrise. Dark weather lights them earlier.
    pub fn lamps(&self) -> f32 {
        smoothstep(5.0, 1.0, self.heavens.sun_elevation() - 8.0 * self.weather.gloom)
    }

    fn new(sources: LightSources, weather: Conditions, atmosphere: &mut Atmosphere) -> Self {
        let lighting = Lighting::new(&sources, atmosphere);
        Self {
            heavens: sources.heavens,
            weather,
            sources,
            sky: Arc::new(lighting.sky.clone()),
            lighting,
        }
    }
}

impl Default for Daylight {
    fn default() -> Self {
        let sky = WorldSky::default().sky;
        let sources = LightSources {
            heavens: Heavens::with_sun(direction_of(sky.sun_azimuth, sky.sun_elevation)),
            sun_illuminance: Sunlight::default().illuminance,
            moon_illuminance: Sunlight::default().moon_illuminance,
            cloud_cover: sky.clouds,
            gloom: 0.0,
            ground_color: LandAround::default().ground_color,
        };
        Self::new(sources, Conditions::default(), &mut Atmosphere::default())
    }
}

/// All that the light follows from.
#[derive(SystemParam)]
pub(crate) struct DaylightInputs<'w, 's> {
    world: Res<'w, WorldSky>,
    land: Res<'w, LandAround>,
    clock: Option<Res<'w, Clock>>,
    weather: Res<'w, Weather>,
    sunlight: Res<'w, Sunlight>,
    clouds: Res<'w, Clouds>,
    suns: Query<'w, 's, (&'static Transform, &'static DrivenValues)>,
}

impl DaylightInputs<'_, '_> {
    /// The heavens of the clock or else of the world, with the sun wherever the game has put it.
    fn heavens(&self) -> Heavens {
        let turned_by_game =
            self.suns.iter().find_map(|(transform, given)| given.direction_of_game(transform));
        let Sunlight { azimuth, elevation, .. } = *self.sunlight;
        let to_sun = |own_azimuth: f32, own_elevation: f32| {
            let azimuth = azimuth.filter(|degrees| degrees.is_finite()).unwrap_or(own_azimuth);
            let elevation = within(elevation.unwrap_or(own_elevation), -90.0, 90.0);
            turned_by_game.unwrap_or_else(|| direction_of(azimuth, elevation))
        };
        let Some(clock) = &self.clock else {
            return Heavens::with_sun(to_sun(
                self.world.sky.sun_azimuth,
                self.world.sky.sun_elevation,
            ));
        };
        let mut heavens = clock.heavens();
        heavens.to_sun = to_sun(heavens.sun_azimuth(), heavens.sun_elevation());
        heavens
    }
}

/// Works out the [`Daylight`]. It counts as changed only if it has.
pub(crate) fn update_daylight(
    inputs: DaylightInputs,
    mut daylight: ResMut<Daylight>,
    mut atmosphere: Local<Atmosphere>,
) {
    let weather = inputs.weather.conditions(inputs.clock.as_deref());
    let fair_cover = within(inputs.clouds.cover.unwrap_or(inputs.world.sky.clouds), 0.0, 1.0);
    let sources = LightSources {
        heavens: inputs.heavens(),
        sun_illuminance: within(inputs.sunlight.illuminance, 0.0, 1e6),
        moon_illuminance: within(inputs.sunlight.moon_illuminance, 0.0, 1e6),
        cloud_cover: mix(fair_cover, 1.0, weather.cloud),
        gloom: weather.gloom,
        ground_color: inputs.land.ground_color,
    };
    if sources != daylight.sources || weather != daylight.weather {
        *daylight = Daylight::new(sources, weather, &mut atmosphere);
    }
}
