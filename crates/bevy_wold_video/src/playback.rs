//! Keeps one player for each film that some mesh shows, and passes its frames to the GPU.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_wold_render::image_uploads::ImageUploads;
use bevy_wold_world::{IS_IN_BROWSER, IgnoreOrigin};
use wold_film::{Player, VideoFrame};

use crate::Film;
use crate::screens::Screens;
use crate::sound::{FilmSound, SharedGains};

/// Pauses and seeks films. One that no mesh shows any more starts again from the beginning.
///
/// Sound is heard from the `SpatialListener`, or else from the first active 3D camera.
#[derive(Resource, Default)]
pub struct Films {
    /// Whether each of the game's frames waits for the film's frame at the game's elapsed time.
    ///
    /// Pictures then repeat exactly, which suits screenshots and tests, at the cost of stalls.
    /// It is off by default.
    pub is_exact: bool,
    playing: HashMap<AssetId<Film>, Playback>,
    /// What the game has asked of each film, which may not have loaded yet.
    controls: HashMap<AssetId<Film>, Controls>,
}

impl Films {
    /// Holds a film's picture and silences it, or lets it go on.
    pub fn set_paused(&mut self, film: impl Into<AssetId<Film>>, is_paused: bool) {
        self.controls.entry(film.into()).or_default().is_paused = is_paused;
    }

    /// Jumps to so many seconds from a film's start.
    pub fn seek(&mut self, film: impl Into<AssetId<Film>>, seconds: f64) {
        self.controls.entry(film.into()).or_default().seek_to = Some(seconds);
    }

    /// The seconds from a film's start, or `None` while no mesh shows it.
    pub fn position(&self, film: impl Into<AssetId<Film>>) -> Option<f64> {
        let playback = self.playing.get(&film.into())?;
        Some(playback.player.position())
    }

    /// How many frames have been decoded of each film that is playing, in no set order.
    pub fn decoded_frames(&self) -> Vec<u64> {
        self.playing.values().map(|playback| playback.player.decoded_frames()).collect()
    }
}

/// What the game has asked of one film.
#[derive(Default)]
struct Controls {
    is_paused: bool,
    /// The seconds to jump to in the next update.
    seek_to: Option<f64>,
}

impl Controls {
    /// Pauses or resumes `player`, and makes the jump that was asked for.
    fn apply(&mut self, player: &mut Player) {
        if self.is_paused && !player.is_paused() {
            player.pause();
        } else if !self.is_paused && player.is_paused() {
            player.resume();
        }
        if let Some(seconds) = self.seek_to.take() {
            player.seek(seconds);
        }
    }
}

/// One film that is playing.
struct Playback {
    player: Player,
    gains: Arc<SharedGains>,
    /// The entity that plays the sound, if the film has any and the app has audio.
    audio_player: Option<Entity>,
    has_logged_error: bool,
}

/// Where playing films send their pictures and their sound.
#[derive(SystemParam)]
pub(crate) struct PlaybackOutputs<'w, 's> {
    commands: Commands<'w, 's>,
    uploads: ResMut<'w, ImageUploads>,
    /// `None` in an app with no audio plugin.
    sounds: Option<ResMut<'w, Assets<FilmSound>>>,
}

impl PlaybackOutputs<'_, '_> {
    /// Starts a player for `film`, and an entity that plays its sound.
    fn start(&mut self, film: &Film, loops: bool) -> Playback {
        let player = Player::new(film.contents.clone(), loops);
        let gains = Arc::<SharedGains>::default();
        let mut audio_player = None;
        if let Some(mono) = player.sound()
            && let Some(sounds) = &mut self.sounds
        {
            let sound = sounds.add(FilmSound { mono, gains: Arc::clone(&gains) });
            audio_player = Some(self.commands.spawn((AudioPlayer(sound), IgnoreOrigin)).id());
        }
        Playback { player, gains, audio_player, has_logged_error: false }
    }

    /// Ends a player, and despawns the entity that plays its sound.
    fn stop(&mut self, playback: Playback) {
        if let Some(audio_player) = playback.audio_player {
            self.commands.entity(audio_player).try_despawn();
        }
    }

    /// Writes each plane of `frame` into `film`'s texture for it.
    fn show(&mut self, film: &Film, frame: VideoFrame) {
        let sizes = frame.plane_sizes();
        for (plane, texels) in frame.planes.into_iter().enumerate() {
            self.uploads.write(&film.planes[plane], sizes[plane].into(), texels);
        }
    }
}

/// Starts and stops players as screens come and go, and advances each by one frame of the game.
pub(crate) fn play_films(
    mut films: ResMut<Films>,
    screens: Screens,
    film_assets: Res<Assets<Film>>,
    mut film_events: MessageReader<AssetEvent<Film>>,
    time: Res<Time>,
    mut outputs: PlaybackOutputs,
) {
    let Films { is_exact, playing, controls } = &mut *films;
    let demands = screens.demands();

    for (id, playback) in playing.extract_if(|id, _| !demands.contains_key(id)) {
        outputs.stop(playback);
        controls.remove(&id);
    }
    // A film whose file has changed gets a new player below, and stays paused if it was.
    for event in film_events.read() {
        if let AssetEvent::Modified { id } = event
            && let Some(playback) = playing.remove(id)
        {
            outputs.stop(playback);
        }
    }

    for (id, demand) in demands {
        let Some(film) = film_assets.get(id) else { continue };
        let playback = playing.entry(id).or_insert_with(|| outputs.start(film, demand.loops));
        playback.gains.set(demand.gains);
        let player = &mut playback.player;
        controls.entry(id).or_default().apply(player);

        let new_frame = if *is_exact {
            player.seek(time.elapsed_secs_f64());
            player.wait_for_frame()
        } else {
            player.update(time.delta_secs_f64(), demand.is_visible)
        };
        if let Some(frame) = new_frame {
            outputs.show(film, frame);
        }
        if !playback.has_logged_error
            && let Some(error) = player.error()
        {
            if IS_IN_BROWSER {
                warn_once!("{error}");
            } else {
                error!("{error}");
            }
            playback.has_logged_error = true;
        }
    }
}
