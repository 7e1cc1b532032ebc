//! Starts spoken lines once their files have loaded, and keeps the lips in sync with their sound.

use std::sync::Arc;
use std::time::Duration;

use bevy::audio::Source;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_face::Speech;

use crate::rigs::StillLoading;
use crate::{Cues, Face};

/// Has the entity's [`Face`] say a line. The component is removed when the line ends.
#[derive(Component, Default)]
pub struct Speak {
    cues: Option<Handle<Cues>>,
    /// The entity whose `AudioPlayer` plays the line.
    audio_player: Option<Entity>,
    /// The scene of the face's rules in which the line is acted.
    scene: Option<String>,
    /// Derives mouth shapes from the sound, for a line with no cues.
    loudness_task: Option<Task<Speech>>,
    has_started: bool,
}

impl Speak {
    /// A line whose mouth shapes come from a cue file.
    pub fn cues(cues: Handle<Cues>) -> Self {
        Self { cues: Some(cues), ..default() }
    }

    /// Keeps the line in sync with the `AudioPlayer` of the entity `player`.
    ///
    /// A line with no cues takes its mouth shapes from that sound's loudness. With no audio device,
    /// the line runs on the game's time.
    #[must_use]
    pub fn with_sound(self, player: Entity) -> Self {
        Self { audio_player: Some(player), ..self }
    }

    /// Acts the line as the scene called `name` in the face's rules says.
    #[must_use]
    pub fn in_scene(self, name: &str) -> Self {
        Self { scene: Some(name.into()), ..self }
    }
}

/// Starts each line that is ready, passes on its sound's clock, and removes [`Speak`] when it ends.
pub(crate) fn update_speech(
    mut commands: Commands,
    mut speakers: Query<(Entity, &mut Speak, &mut Face)>,
    sources: SpeechSources,
) {
    for (entity, mut line, mut face) in &mut speakers {
        if !line.has_started {
            let Ok(speech) = sources.mouth_shapes(&mut line) else { continue };
            line.has_started = true;
            line.loudness_task = None;
            start_line(&mut face, line.scene.as_deref(), speech);
        } else if !face.is_speaking() {
            commands.entity(entity).try_remove::<Speak>();
        }
        if let Some(position) = line.audio_player.and_then(|player| sources.position(player)) {
            face.state.simulation.set_sound_time(position.as_secs_f64());
        }
    }
}

/// Starts a line in `scene`. If there is no scene, or the rules lack it, the line is only spoken.
fn start_line(face: &mut Face, scene: Option<&str>, speech: Option<Arc<Speech>>) {
    if let Some(scene) = scene {
        let is_known = face.perform(scene, speech.clone());
        if is_known {
            return;
        }
        error!("a face's rules have no scene `{scene}`\n  help: add it under [scenes]");
    }
    if let Some(speech) = speech {
        face.speak(speech);
    }
}

/// The cue files and the sounds that lines refer to.
#[derive(SystemParam)]
pub(crate) struct SpeechSources<'w, 's> {
    server: Res<'w, AssetServer>,
    cues: Res<'w, Assets<Cues>>,
    /// `None` in an app with no audio plugin.
    sounds: Option<Res<'w, Assets<AudioSource>>>,
    players: Query<'w, 's, &'static AudioPlayer>,
    sinks: Query<'w, 's, &'static AudioSink>,
    spatial_sinks: Query<'w, 's, &'static SpatialAudioSink>,
}

impl SpeechSources<'_, '_> {
    /// A line's mouth shapes, from its cues or else from its sound. They are `None` if it has
    /// neither, or if the file could not be read.
    fn mouth_shapes(&self, line: &mut Speak) -> Result<Option<Arc<Speech>>, StillLoading> {
        let Some(handle) = &line.cues else { return self.mouth_shapes_from_sound(line) };
        match self.cues.get(handle) {
            Some(cues) => Ok(Some(Arc::clone(&cues.0))),
            None if self.server.load_state(handle).is_failed() => Ok(None),
            None => Err(StillLoading),
        }
    }

    /// Mouth shapes that follow the loudness of a line's sound, which a background task measures.
    fn mouth_shapes_from_sound(
        &self,
        line: &mut Speak,
    ) -> Result<Option<Arc<Speech>>, StillLoading> {
        let player = line.audio_player.and_then(|player| self.players.get(player).ok());
        if line.loudness_task.is_none()
            && let Some(player) = player
            && let Some(sound) = self.sounds.as_ref().and_then(|sounds| sounds.get(&player.0))
        {
            line.loudness_task = Some(measure_loudness(sound.clone()));
        }
        if let Some(speech) = line.loudness_task.as_mut().and_then(check_ready) {
            return Ok(Some(Arc::new(speech)));
        }
        let may_arrive = self.sounds.is_some()
            && player.is_some_and(|player| !self.server.load_state(&player.0).is_failed());
        if may_arrive { Err(StillLoading) } else { Ok(None) }
    }

    /// How much of its sound the entity `player` has played, or `None` if it is playing nothing.
    fn position(&self, player: Entity) -> Option<Duration> {
        if let Ok(sink) = self.sinks.get(player)
            && !sink.empty()
        {
            return Some(sink.position());
        }
        let sink = self.spatial_sinks.get(player).ok()?;
        (!sink.empty()).then(|| sink.position())
    }
}

/// Starts a task that decodes `sound`, and opens the mouth by its loudness.
fn measure_loudness(sound: AudioSource) -> Task<Speech> {
    AsyncComputeTaskPool::get().spawn(async move {
        let decoder = sound.decoder();
        let sample_rate = decoder.sample_rate().get();
        let channels = decoder.channels().get();
        let samples: Vec<f32> = decoder.collect();
        Speech::from_loudness(&samples, sample_rate, channels.into())
    })
}
