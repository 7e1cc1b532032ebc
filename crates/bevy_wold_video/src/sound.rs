//! A film's sound, panned to where its screens are.
//!
//! Bevy's own panning gives the farther ear more, and a source for each screen would drift apart.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use bevy::audio::{ChannelCount, Decodable, SampleRate, Source};
use bevy::prelude::*;

/// The share of the way to a new gain that one sample goes, so that a change makes no click.
const EASING: f32 = 0.002;

/// The left and the right.
#[derive(Clone, Default)]
pub(crate) struct Gains(Arc<[AtomicU32; 2]>);

impl Gains {
    pub(crate) fn set(&self, gains: Vec2) {
        self.0
            .iter()
            .zip(gains.to_array())
            .for_each(|(own, gain)| own.store(gain.to_bits(), Relaxed));
    }
}

/// What each ear gets of a sound at `place`, in the listener's space. It is whole within a tenth of its reach.
pub(crate) fn gains(place: Vec3, reach: f32) -> Vec2 {
    let away = place.length() / reach.max(1e-3);
    let angle = (0.9 * place.x / place.length().max(0.5) + 1.0) * std::f32::consts::FRAC_PI_4;
    Vec2::from_angle(angle) * (0.1 / away.max(0.1)) * (1.0 - away.powi(4)).max(0.0)
}

/// A playing film, as Bevy's audio takes it.
#[derive(Asset, TypePath, Clone)]
pub struct FilmSound {
    pub(crate) mono: wold_film::Sound,
    pub(crate) gains: Gains,
}

/// Left and right by turns.
pub struct Stereo {
    sound: FilmSound,
    gains: Vec2,
    right: Option<f32>,
}

impl Decodable for FilmSound {
    type Decoder = Stereo;

    fn decoder(&self) -> Stereo {
        Stereo { sound: self.clone(), gains: Vec2::ZERO, right: None }
    }
}

impl Iterator for Stereo {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        self.right.take().or_else(|| {
            let wanted =
                self.sound.gains.0.each_ref().map(|gain| f32::from_bits(gain.load(Relaxed)));
            self.gains = self.gains.lerp(wanted.into(), EASING);
            let both = self.gains * self.sound.mono.next()?;
            self.right = Some(both.y);
            Some(both.x)
        })
    }
}

impl Source for Stereo {
    fn current_span_len(&self) -> Option<usize> {
        None
    }
    fn channels(&self) -> ChannelCount {
        ChannelCount::MIN.saturating_add(1)
    }
    fn sample_rate(&self) -> SampleRate {
        SampleRate::new(self.sound.mono.rate()).unwrap_or(SampleRate::MIN)
    }
    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
