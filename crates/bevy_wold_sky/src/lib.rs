//! Sun, sky and haze, from the `[sky]` of the loaded world.
//!
//! Everything is analytic, so it costs little and runs on any driver.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_sky::{Sky, SkySettings};
//! // Overrides the world's sky, to move the sun through a day.
//! fn move_sun(mut settings: ResMut<SkySettings>, time: Res<Time>) {
//!     let sky = settings.sky.get_or_insert_with(Sky::default);
//!     sky.sun_elevation = 60.0 * (0.01 * time.elapsed_secs()).sin();
//! }
//! ```

mod active_sky;
mod backdrop;
mod cameras;
mod daylight;
mod materials;
mod sun;

pub use sun::Sun;
pub use wold_core::Sky;

use bevy::prelude::*;
use bevy_wold_water::WaterPlugin;
use bevy_wold_world::{OpenWorld, WorldPlugin};

use self::active_sky::ActiveSky;

/// Spawns a [`Sun`] and a sky, and gives haze and sky light to each camera that sees a world. It adds the [`WaterPlugin`], for the sea.
///
/// The sky is that of the oldest world. If a game despawns these entities, as it may to leave a level,
/// they return with the next world.
///
/// It touches only what it has put there. A camera's own fog or environment light stays, and so does
/// each value that a game gives the sun, such as its cascades.
#[derive(Clone, Copy, Debug, Default)]
pub struct SkyPlugin;

impl Plugin for SkyPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((WorldPlugin, WaterPlugin))
            .init_resource::<SkySettings>()
            .init_resource::<ActiveSky>()
            .add_systems(Update, (active_sky::choose_sky, active_sky::tell_water).chain());
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        let spawn_missing = || (sun::spawn_if_missing, backdrop::spawn_if_missing);
        let systems = (
            spawn_missing().run_if(any_match_filter::<Changed<OpenWorld>>),
            (sun::update_sun, backdrop::update_backdrop, cameras::update_cameras),
        );
        app.add_plugins(materials::plugin)
            .add_observer(cameras::make_way_for_generated_light)
            .add_systems(Startup, spawn_missing())
            .add_systems(Update, systems.chain().after(active_sky::choose_sky));
    }
}

/// What a game can change about the sky. Changes apply at once.
#[derive(Resource, Clone, Debug)]
pub struct SkySettings {
    /// Replaces the world's own sky, for instance to move the sun through a day.
    pub sky: Option<Sky>,
    /// Whether the sky and sea are drawn. Their light stays either way.
    pub visible: bool,
    /// Whether the sun casts shadows.
    pub shadows: bool,
}

impl Default for SkySettings {
    fn default() -> Self {
        Self { sky: None, visible: true, shadows: true }
    }
}
