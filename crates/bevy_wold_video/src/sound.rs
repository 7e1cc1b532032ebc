//! A film's sound, panned to where its screens are.
//!
//! Bevy's spatial audio is not used: it gives the farther ear more, and a source for each screen
//! would drift out of sync with the others.

use std::f32::consts::FRAC_PI_4;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use bevy::audio::{ChannelCount, Decodable, SampleRate, Source};
use bevy::prelude::*;

/// The share of the way to a new gain that one sample goes, so that a change makes no click.
const GAIN_SMOOTHING: f32 = 0.002;
/// A sound is at full volume within this share of its reach.
const FULL_VOLUME_SHARE: f32 = 0.1;
const STEREO: ChannelCount = ChannelCount::new(2).unwrap();

/// The gains for the left (x) and the right (y) ear of a sound at `position`, in the listener's
/// space. It fades out at `reach` metres.
pub(crate) fn stereo_gains(position: Vec3, reach: f32) -> Vec2 {
    let distance = position.length();
    // Constant-power panning, which stops short of either side, and centres a very near sound.
    let pan = 0.9 * position.x / distance.max(0.5);
    let panning = Vec2::from_angle((pan + 1.0) * FRAC_PI_4);
    // The volume falls inversely with distance, and a window takes it to 0 at the reach.
    let share_of_reach = distance / reach.max(1e-3);
    let falloff = FULL_VOLUME_SHARE / share_of_reach.max(FULL_VOLUME_SHARE);
    let window = (1.0 - share_of_reach.powi(4)).max(0.0);
    panning * falloff * window
}

/// Two gains that the game sets and the audio thread reads, with no lock. Each holds an `f32`'s bits.
#[derive(Default)]
pub(crate) struct SharedGains {
    left: AtomicU32,
    right: AtomicU32,
}

impl SharedGains {
    /// Sets the left gain to x, and the right to y.
    pub(crate) fn set(&self, gains: Vec2) {
        self.left.store(gains.x.to_bits(), Relaxed);
        self.right.store(gains.y.to_bits(), Relaxed);
    }

    fn get(&self) -> Vec2 {
        vec2(f32::from_bits(self.left.load(Relaxed)), f32::from_bits(self.right.load(Relaxed)))
    }
}

/// The sound of a film that is playing, as an audio source.
///
/// The plugin spawns one entity with an `AudioPlayer<FilmSound>` for each such film.
#[derive(Asset, TypePath, Clone)]
pub struct FilmSound {
    pub(crate) mono: wold_film::Sound,
    pub(crate) gains: Arc<SharedGains>,
}

impl Decodable for FilmSound {
    type Decoder = FilmSoundDecoder;

    fn decoder(&self) -> FilmSoundDecoder {
        FilmSoundDecoder { sound: self.clone(), smoothed_gains: Vec2::ZERO, right_sample: None }
    }
}

/// The samples of a [`FilmSound`] in stereo, left and right by turns.
pub struct FilmSoundDecoder {
    sound: FilmSound,
    smoothed_gains: Vec2,
    /// The right sample of the pair whose left one was given last.
    right_sample: Option<f32>,
}

impl Iterator for FilmSoundDecoder {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if let Some(sample) = self.right_sample.take() {
            return Some(sample);
        }
        self.smoothed_gains = self.smoothed_gains.lerp(self.sound.gains.get(), GAIN_SMOOTHING);
        let pair = self.smoothed_gains * self.sound.mono.next()?;
        self.right_sample = Some(pair.y);
        Some(pair.x)
    }
}

impl Source for FilmSoundDecoder {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        STEREO
    }

    fn sample_rate(&self) -> SampleRate {
        SampleRate::new(self.sound.mono.rate()).unwrap_or(SampleRate::MIN)
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
