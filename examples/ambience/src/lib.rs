//! Areas of ambient sound: a kind of content that a game adds to Wold, with no edit to Wold.
//!
//! This file is the game's side, which streams and plays them. `source.rs` has the table that
//! designers write and how it is baked, and `main.rs` the command line and editor that know it.

#[cfg(feature = "tools")]
pub mod source;

use bevy::audio::Volume;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::{ChunkedContent, ChunkedContentPlugin, Placement, Viewer};
use serde::{Deserialize, Serialize};

/// The name of the table in layer files, of the section in the bake, and of the memory pool.
pub const NAME: &str = "ambience";

/// An area of sound, as it is baked. Each one near a viewer is a component of an entity of its own.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SoundArea {
    /// Its middle, on the ground, in world metres.
    pub position: [f64; 3],
    /// Metres from the middle at which it has faded out.
    pub radius: f32,
    /// The sound that loops, as a path among the game's assets.
    pub sound: String,
    /// How loud it is in the middle, from 0 to 1.
    pub volume: f32,
}

impl ChunkedContent for SoundArea {
    const SECTION: &'static str = NAME;
    const LOAD_DISTANCE: f64 = 50.0;

    fn placement(&self) -> Placement {
        Placement::at(DVec3::from(self.position))
    }
}

/// Streams each world's [`SoundArea`]s and, in an app that has audio, plays them.
pub struct AmbiencePlugin;

impl Plugin for AmbiencePlugin {
    fn build(&self, app: &mut App) {
        let has_audio = resource_exists::<Assets<AudioSource>>;
        app.add_plugins(ChunkedContentPlugin::<SoundArea>::default())
            .add_systems(Update, (start_sounds, fade_with_distance).run_if(has_audio));
    }
}

/// Starts the loop of each area that has just streamed in, silently. It ends with the entity.
fn start_sounds(
    mut commands: Commands,
    areas: Query<(Entity, &SoundArea), Added<SoundArea>>,
    assets: Res<AssetServer>,
) {
    for (entity, area) in &areas {
        let player = AudioPlayer::new(assets.load(&area.sound));
        commands
            .entity(entity)
            .insert((player, PlaybackSettings::LOOP.with_volume(Volume::SILENT)));
    }
}

/// Makes each area as loud as the nearest viewer hears it.
fn fade_with_distance(
    mut areas: Query<(&SoundArea, &GlobalTransform, &mut AudioSink)>,
    viewers: Query<&GlobalTransform, With<Viewer>>,
) {
    for (area, place, mut sink) in &mut areas {
        let distances =
            viewers.iter().map(|viewer| viewer.translation().distance(place.translation()));
        let nearest = distances.fold(f32::INFINITY, f32::min);
        let share = (1.0 - nearest / area.radius).max(0.0);
        sink.set_volume(Volume::Linear(area.volume * share));
    }
}
