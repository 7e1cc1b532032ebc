//! Starts lines once their files have loaded, and keeps them to their sound's clock.

use std::sync::Arc;

use bevy::audio::Source;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_face::Speech;

use crate::{Cues, Face};

/// Has the entity's [`Face`] say a line. It is removed when the line ends.
#[derive(Component, Default)]
pub struct Speak {
    cues: Option<Handle<Cues>>,
    sound: Option<Entity>,
    scene: Option<String>,
    listening: Option<Task<Speech>>,
    has_begun: bool,
}

impl Speak {
    /// With the mouth shapes of a file.
    pub fn cues(cues: Handle<Cues>) -> Self {
        Self { cues: Some(cues), ..default() }
    }

    /// It follows the clock of an entity's `AudioPlayer`, and with no cues its loudness. With no audio device it goes on alone.
    #[must_use]
    pub fn with_sound(self, player: Entity) -> Self {
        Self { sound: Some(player), ..self }
    }

    /// It is acted as one of the rules' scenes says.
    #[must_use]
    pub fn in_scene(self, name: &str) -> Self {
        Self { scene: Some(name.into()), ..self }
    }
}

type Player<'a> = (Option<&'a AudioPlayer>, Option<&'a AudioSink>, Option<&'a SpatialAudioSink>);

fn listen(source: AudioSource) -> Task<Speech> {
    AsyncComputeTaskPool::get().spawn(async move {
        let decoder = source.decoder();
        let (rate, channels) = (decoder.sample_rate().get(), decoder.channels().get());
        Speech::from_loudness(&decoder.collect::<Vec<_>>(), rate, channels.into())
    })
}

pub(crate) fn speak(
    mut commands: Commands,
    (mut speakers, players): (Query<(Entity, &mut Speak, &mut Face)>, Query<Player>),
    (server, cues): (Res<AssetServer>, Res<Assets<Cues>>),
    sources: Option<Res<Assets<AudioSource>>>,
) {
    for (entity, mut line, mut face) in &mut speakers {
        let (source, plain, spatial) =
            line.sound.and_then(|sound| players.get(sound).ok()).unwrap_or_default();
        if !line.has_begun {
            if line.cues.is_none() && line.listening.is_none() {
                line.listening =
                    source.and_then(|source| sources.as_ref()?.get(&source.0)).cloned().map(listen);
            }
            let heard = line.listening.as_mut().and_then(check_ready).map(Arc::new);
            let speech = line
                .cues
                .as_ref()
                .and_then(|handle| cues.get(handle))
                .map(|cues| Arc::clone(&cues.0))
                .or(heard);
            let awaited = line
                .cues
                .as_ref()
                .map(|cues| cues.id().untyped())
                .or(source.filter(|_| sources.is_some()).map(|source| source.0.id().untyped()));
            if speech.is_none() && awaited.is_some_and(|id| !server.load_state(id).is_failed()) {
                continue;
            }
            (line.has_begun, line.listening) = (true, None);
            if !line.scene.as_ref().is_some_and(|scene| face.perform(scene, speech.clone())) {
                line.scene.iter().for_each(|scene| {
                    error!("a face's rules have no scene `{scene}`\n  help: add it under [scenes]")
                });
                speech.into_iter().for_each(|speech| face.speak(speech));
            }
        } else if !face.is_speaking() {
            commands.entity(entity).try_remove::<Speak>();
        }
        let clock = plain
            .filter(|sink| !sink.empty())
            .map(AudioSink::position)
            .or(spatial.filter(|sink| !sink.empty()).map(SpatialAudioSink::position));
        if let Some(clock) = clock {
            face.state.face.set_sound_time(clock.as_secs_f64());
        }
    }
}
