//! The day, the sky and the weather, and their light on everything that Bevy draws.
//!
//! With no setup, the sun stands where the `[sky]` of the loaded world has it. A [`Clock`] moves it.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_sky::{Clock, Weather};
//! // A day of 24 minutes, from dawn, with weather that comes and goes.
//! fn start_day(mut commands: Commands) {
//!     commands.insert_resource(Clock { hour: 5.0, latitude: 57.0, ..default() });
//!     commands.insert_resource(Weather::changing(7));
//! }
//! ```
//!
//! [`Sunlight`], [`SkyDome`], [`Haze`] and [`Clouds`] each set one part, and [`Daylight`] tells what came of it all.

mod cameras;
mod clock;
mod daylight;
mod distant_land;
mod dome;
mod driven;
mod frame;
mod lamps;
mod land;
mod precipitation;
mod settings;
mod sun;
mod weather;
mod world_sky;

pub use clock::Clock;
pub use daylight::Daylight;
pub use land::SkyStatus;
pub use settings::{Clouds, Haze, SkyDome, SkySettings, Sunlight};
pub use sun::Sun;
pub use weather::Weather;
pub use wold_core::Sky;
pub use wold_sky::{Conditions, Forecast, Heavens, WeatherKind};

use bevy::prelude::*;
use bevy_wold_render::image_uploads::ImageUploadsPlugin;
use bevy_wold_render::outdoors::OutdoorsPlugin;
use bevy_wold_water::WaterPlugin;
use bevy_wold_world::{OpenWorld, WorldPlugin};

/// Spawns a [`Sun`] and a sky, and gives haze, sky light and an exposure to each camera that sees a world or that sun.
/// It adds the [`WaterPlugin`], for the sea. With no renderer it still keeps the clock and the weather.
///
/// The sky is that of the oldest world. If a game despawns these entities, as it may to leave a level,
/// they return with the next world.
///
/// It touches only what it has put there. A camera's own fog, environment light or exposure stays,
/// and so does each value that a game gives the sun, such as its cascades.
#[derive(Clone, Copy, Debug, Default)]
pub struct SkyPlugin;

/// The systems that move the [`Clock`] on, and work out the [`Daylight`]. They run in `Update`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SkySystems;

impl Plugin for SkyPlugin {
    fn build(&self, app: &mut App) {
        let day = (
            world_sky::choose_sky,
            clock::advance.run_if(resource_exists::<Clock>),
            daylight::update_daylight,
            (weather::drive_wind_and_snow, world_sky::tell_water),
        );
        app.add_plugins((WorldPlugin, WaterPlugin))
            .init_resource::<SkySettings>()
            .init_resource::<Sunlight>()
            .init_resource::<SkyDome>()
            .init_resource::<Haze>()
            .init_resource::<Clouds>()
            .init_resource::<Weather>()
            .init_resource::<Daylight>()
            .init_resource::<SkyStatus>()
            .init_resource::<land::LandAround>()
            .init_resource::<world_sky::WorldSky>()
            .add_systems(Update, day.chain().in_set(SkySystems));
        if !bevy_wold_render::has_renderer(app) {
            return;
        }

        let spawn_missing = || (sun::spawn_if_missing, dome::spawn_if_missing);
        let drawing = (
            spawn_missing().run_if(any_match_filter::<Changed<OpenWorld>>),
            (sun::update_sun, dome::show_or_hide),
            (cameras::recolor_sky_light, cameras::update_cameras),
        );
        app.add_plugins((OutdoorsPlugin, ImageUploadsPlugin))
            .add_plugins((dome::plugin, precipitation::plugin, lamps::plugin, land::plugin))
            .init_resource::<cameras::SkyLight>()
            .add_observer(cameras::make_way_for_generated_light)
            .add_systems(Startup, spawn_missing())
            .add_systems(Update, drawing.chain().after(SkySystems))
            .add_systems(
                Update,
                (distant_land::update_distant_land, distant_land::tint_for_season)
                    .chain()
                    .after(SkySystems),
            )
            .add_systems(Last, frame::publish_frame.after(land::LandSystems));
    }
}
