//! Hands the light, the weather and the land's clipmap to the renderer, once in each frame.

use bevy::ecs::system::SystemParam;
use bevy::light::CascadeShadowConfig;
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy_wold_render::outdoors::{
    CLOUD_PERIOD, NOISE_PERIOD, OutdoorCamera, OutdoorFrame, OutdoorUniform,
};
use bevy_wold_world::{Quality, Season, SnowCover, WorldOrigin};
use wold_core::noise::{mix, smoothstep};

use crate::cameras::GivenBySky;
use crate::land::LandAround;
use crate::settings::within;
use crate::world_sky::WorldSky;
use crate::{Clock, Clouds, Daylight, Haze, SkyDome, Sun};

/// Haze thins by a factor of e over this many metres of height.
const HAZE_HEIGHT: f32 = 2200.0;
/// The same height for thick fog, and for rain and snow, which come down from the clouds.
const FOG_HEIGHT: f32 = 60.0;
const PRECIPITATION_HEIGHT: f32 = 1500.0;
/// The share of the light that a metre of valley mist scatters at noon, and at dawn.
const NOON_MIST: f32 = 1.0 / 40_000.0;
const DAWN_MIST: f32 = 1.0 / 2600.0;

/// All that the frame is made from.
#[derive(SystemParam)]
pub(crate) struct FrameInputs<'w> {
    daylight: Res<'w, Daylight>,
    world: Res<'w, WorldSky>,
    land: Res<'w, LandAround>,
    clock: Option<Res<'w, Clock>>,
    dome: Res<'w, SkyDome>,
    haze: Res<'w, Haze>,
    clouds: Res<'w, Clouds>,
    season: Res<'w, Season>,
    snow: Res<'w, SnowCover>,
    origin: Res<'w, WorldOrigin>,
    quality: Res<'w, Quality>,
    time: Res<'w, Time>,
}

type SunComponents =
    (&'static DirectionalLight, &'static GlobalTransform, &'static CascadeShadowConfig);

pub(crate) fn publish_frame(
    mut frame: ResMut<OutdoorFrame>,
    inputs: FrameInputs,
    cameras: Query<(Entity, &Camera, &GivenBySky, Has<AtmosphereSettings>)>,
    suns: Query<SunComponents, With<Sun>>,
) {
    let outdoors =
        cameras.iter().filter(|(_, camera, given, _)| camera.is_active && given.is_outdoors);
    let cameras = outdoors.map(|(entity, _, given, has_atmosphere)| OutdoorCamera {
        entity,
        has_haze: given.haze.is_some(),
        has_sky: inputs.dome.draws_sky && !has_atmosphere,
    });
    let mut uniform = inputs.uniform();
    let mut has_shadows = false;
    if let Some((light, transform, cascades)) = suns.iter().next() {
        has_shadows = light.shadow_maps_enabled;
        uniform.to_light = *transform.back();
        uniform.cascades_end = cascades.bounds.last().copied().unwrap_or(0.0);
    }
    let land = &inputs.land;
    *frame = OutdoorFrame {
        cameras: cameras.collect(),
        uniform,
        sky: Some(inputs.daylight.sky.clone()),
        cloud_steps: inputs.quality.pick([2, 3, 5, 8]),
        has_shadows,
        origin: inputs.origin.0,
        finest_level: land.finest_level,
        levels: land.levels.clone(),
        occluders: land.occluders.clone(),
        fallen_leaves: inputs.season.state().fallen,
    };
}

impl FrameInputs<'_> {
    fn uniform(&self) -> OutdoorUniform {
        let Daylight { heavens, weather, sources, lighting, .. } = &*self.daylight;
        let lowland = self.world.lowland();
        let [_, _, ambient, ..] = lighting.ambient;
        // An optical depth of 3 lets 5% through.
        let visibility =
            within(self.haze.visibility.unwrap_or(self.world.sky.visibility), 1.0, 1e9);
        let fog_height =
            mix(PRECIPITATION_HEIGHT, FOG_HEIGHT, smoothstep(0.0, 0.004, weather.fog_density));
        // Under a clock the clouds go by it alone, so that every machine has the same.
        let seconds =
            self.clock.as_ref().map_or(self.time.elapsed_secs_f64(), |clock| clock.hours() * 60.0);
        let velocity =
            if self.clouds.velocity.is_finite() { self.clouds.velocity } else { Vec2::ZERO };
        OutdoorUniform {
            focus: (self.land.focus - self.origin.0).as_vec2(),
            to_light: lighting.to_light,
            direct: lighting.direct,
            overcast: lighting.overcast,
            light_on_clouds: lighting.on_clouds,
            ambient,
            lowland,
            to_sun: heavens.to_sun,
            star_radiance: 2.0 * sources.moon_illuminance * within(self.dome.stars, 0.0, 1e3),
            to_moon: heavens.to_moon,
            // The moon's disc is far dimmer than its light asks for, or it would be blown out. By day it still shows.
            moon_radiance: 3.0 * sources.moon_illuminance + 0.7 * ambient.y,
            stars_from_world: heavens.world_from_stars.inverse().to_array(),
            cloud_offset: ((self.origin.0 - velocity.as_dvec2() * seconds) % CLOUD_PERIOD)
                .as_vec2(),
            cloud_height: lowland + within(self.clouds.height, 0.0, 1e5),
            // A sky looks cloudier than it is, since clouds near the horizon hide the gaps between them.
            cloud_cover: sources.cloud_cover.powf(1.6),
            haze_densities: vec3(3.0 / visibility, self.mist_density(), weather.fog_density),
            rain: weather.rain,
            haze_heights: vec3(HAZE_HEIGHT, within(self.haze.mist_height, 1.0, 1e4), fog_height),
            wetness: weather.wetness,
            noise_offset: (self.origin.0 % NOISE_PERIOD).as_vec2(),
            snow_cover: self.snow.depth,
            snow_line: self.snow.line,
            ground_color: sources.ground_color,
            sea_level: self.world.sky.sea_level.unwrap_or(-1e9),
            light_at_eye: self.land.light_at_eye(lighting.to_light),
            ..default()
        }
    }

    /// Mist gathers through the night, and burns off as the sun climbs in the east. It also rises from wet ground.
    fn mist_density(&self) -> f32 {
        let to_sun = self.daylight.heavens.to_sun;
        let coolness =
            smoothstep(0.45, 0.05, to_sun.y) * mix(0.15, 1.0, smoothstep(-0.5, 0.7, to_sun.x));
        let dampness = coolness.max(0.6 * self.daylight.weather.wetness);
        mix(NOON_MIST, DAWN_MIST, dampness) * within(self.haze.mist, 0.0, 1e4)
    }
}
