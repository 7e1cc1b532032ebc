//! Keeps one player for each film that some mesh shows.

use std::sync::{Mutex, PoisonError};

use bevy::camera::primitives::Aabb;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_wold_render::image_uploads::ImageUploads;
use wold_film::Player;

use crate::sound::{FilmSound, Gains, gains};
use crate::{Film, VideoMaterial};

/// Pauses and seeks films. One that no mesh shows any more starts again from the beginning.
///
/// Sound is heard from the `SpatialListener`, or else from the first active 3D camera.
#[derive(Resource, Default)]
pub struct Films {
    /// Whether each frame waits for the picture of the game's elapsed time, so that it repeats exactly.
    #[doc(hidden)]
    pub is_exact: bool,
    playing: HashMap<AssetId<Film>, Playback>,
    /// Whether to be paused, and where to go.
    wishes: HashMap<AssetId<Film>, (bool, Option<f64>)>,
}

struct Playback {
    player: Mutex<Player>,
    gains: Gains,
    speaker: Option<Entity>,
    has_failed: bool,
}

impl Playback {
    fn player(&self) -> std::sync::MutexGuard<'_, Player> {
        self.player.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Films {
    /// Holds its picture and silences it, or lets it go on.
    pub fn set_paused(&mut self, film: impl Into<AssetId<Film>>, is_paused: bool) {
        self.wishes.entry(film.into()).or_default().0 = is_paused;
    }

    /// Goes to so many seconds from its start.
    pub fn seek(&mut self, film: impl Into<AssetId<Film>>, seconds: f64) {
        self.wishes.entry(film.into()).or_default().1 = Some(seconds);
    }

    /// Seconds from its start, while it plays.
    pub fn position(&self, film: impl Into<AssetId<Film>>) -> Option<f64> {
        Some(self.playing.get(&film.into())?.player().position())
    }

    /// For each film that plays, how many pictures have been decoded.
    #[doc(hidden)]
    pub fn decoded_frames(&self) -> Vec<u64> {
        self.playing.values().map(|playback| playback.player().decoded_frames()).collect()
    }
}

/// What all the screens of one film come to.
struct Audience {
    is_seen: bool,
    loops: bool,
    gains: Vec2,
}

type Screen<'a> =
    (&'a MeshMaterial3d<VideoMaterial>, &'a GlobalTransform, &'a ViewVisibility, Option<&'a Aabb>);
type Ears<'w, 's> = (
    Query<'w, 's, &'static GlobalTransform, With<SpatialListener>>,
    Query<'w, 's, (&'static GlobalTransform, &'static Camera), With<Camera3d>>,
);

pub(crate) fn play(
    mut commands: Commands,
    (screens, (listeners, cameras)): (Query<Screen>, Ears),
    (materials, assets): (Res<Assets<VideoMaterial>>, Res<Assets<Film>>),
    mut sounds: Option<ResMut<Assets<FilmSound>>>,
    (films, mut uploads, time): (ResMut<Films>, ResMut<ImageUploads>, Res<Time>),
    mut events: MessageReader<AssetEvent<Film>>,
) {
    let ears = listeners
        .iter()
        .chain(
            cameras.iter().filter(|(_, camera)| camera.is_active).map(|(transform, _)| transform),
        )
        .next();
    let (ears, mut audiences) =
        (ears.map(GlobalTransform::to_isometry), HashMap::<AssetId<Film>, Audience>::new());
    for (material, transform, visibility, bounds) in &screens {
        let Some(video) = materials.get(material).map(|material| &material.extension) else {
            continue;
        };
        let audience = audiences.entry(video.film.id()).or_insert(Audience {
            is_seen: false,
            loops: video.loops,
            gains: Vec2::ZERO,
        });
        let place =
            transform.transform_point(bounds.map_or(Vec3::ZERO, |bounds| bounds.center.into()));
        audience.is_seen |= visibility.get();
        audience.gains = audience.gains.max(ears.map_or(Vec2::ZERO, |ears| {
            video.volume * gains(ears.inverse_transform_point(place).into(), video.reach)
        }));
    }
    let Films { is_exact, playing, wishes } = films.into_inner();
    let reloaded: Vec<_> = events
        .read()
        .filter_map(|event| if let AssetEvent::Modified { id } = event { Some(*id) } else { None })
        .collect();
    for (id, playback) in
        playing.extract_if(|id, _| !audiences.contains_key(id) || reloaded.contains(id))
    {
        playback.speaker.into_iter().for_each(|speaker| commands.entity(speaker).try_despawn());
        if !audiences.contains_key(&id) {
            wishes.remove(&id);
        }
    }
    for (id, audience) in audiences {
        let Some(film) = assets.get(id) else { continue };
        let playback = playing.entry(id).or_insert_with(|| {
            let (player, gains) =
                (Player::new(film.contents.clone(), audience.loops), Gains::default());
            let sound = player
                .sound()
                .zip(sounds.as_mut())
                .map(|(mono, sounds)| sounds.add(FilmSound { mono, gains: gains.clone() }));
            Playback {
                player: Mutex::new(player),
                gains,
                speaker: sound.map(|sound| {
                    commands.spawn((AudioPlayer(sound), bevy_wold_world::IgnoreOrigin)).id()
                }),
                has_failed: false,
            }
        });
        playback.gains.set(audience.gains);
        let (player, (is_paused, goal)) = (
            playback.player.get_mut().unwrap_or_else(PoisonError::into_inner),
            wishes.entry(id).or_default(),
        );
        if *is_paused != player.is_paused() {
            if *is_paused { player.pause() } else { player.resume() }
        }
        goal.take().into_iter().for_each(|seconds| player.seek(seconds));
        let frame = match *is_exact {
            true => {
                player.seek(time.elapsed_secs_f64());
                player.wait_for_frame()
            }
            false => player.update(time.delta_secs_f64(), audience.is_seen),
        };
        if let Some(frame) = frame {
            let sizes = frame.plane_sizes();
            for ((image, size), pixels) in film.planes.iter().zip(sizes).zip(frame.planes) {
                uploads.write(image, size.into(), pixels);
            }
        }
        if let Some(fault) = player.error().filter(|_| !playback.has_failed) {
            error!("{fault}");
            playback.has_failed = true;
        }
    }
}
