//! Mouth shapes for a sound that has no cues.

use wold_core::noise::smoothstep;

use super::{Cue, Speech};
use crate::channels::AA;

const WINDOWS_PER_SECOND: u32 = 50;
/// A voice is never taken to be quieter than this (−40 dB), or hiss would be spoken.
const MIN_VOICE_LEVEL: f32 = 0.01;
/// A window at or below this level is a pause, and says nothing about how loud the voice is.
const PAUSE_LEVEL: f32 = MIN_VOICE_LEVEL / 4.0;
/// The weight of the viseme "aa" in the loudest windows.
const MAX_OPENING: f32 = 0.85;

impl Speech {
    /// Opens the mouth as far as the sound is loud, measured against its own loud passages.
    ///
    /// `samples` run from −1 to 1 with `channels` interleaved, at `rate` frames a second. With no
    /// samples, rate or channels, the speech is empty.
    pub fn from_loudness(samples: &[f32], rate: u32, channels: usize) -> Self {
        if rate == 0 || channels == 0 {
            return Self::new(Vec::new(), 0.0);
        }
        let window_frames = (rate / WINDOWS_PER_SECOND).max(1) as usize;
        let windows = samples.chunks(window_frames.saturating_mul(channels));
        let levels: Vec<f32> = windows.map(level).collect();
        let voice_level = voice_level(&levels);

        let seconds = |frame: usize| frame as f64 / f64::from(rate);
        let cues = levels.iter().enumerate().map(|(window, level)| Cue {
            start: seconds(window * window_frames),
            channel: AA,
            strength: MAX_OPENING * smoothstep(0.1, 1.1, level / voice_level),
        });
        let duration = seconds(samples.len() / channels);
        Self::new(cues.collect(), duration)
    }
}

/// The level of a voice's loud passages: the 90th percentile, since the very loudest may be a click.
fn voice_level(levels: &[f32]) -> f32 {
    let mut voiced: Vec<f32> =
        levels.iter().copied().filter(|&level| level > PAUSE_LEVEL).collect();
    voiced.sort_by(f32::total_cmp);
    voiced.get(voiced.len() * 9 / 10).map_or(1.0, |level| level.max(MIN_VOICE_LEVEL))
}

/// The loudness of a window, as its standard deviation, so that a steady offset counts as silence.
fn level(window: &[f32]) -> f32 {
    let samples =
        window.iter().map(|&sample| if sample.is_finite() { f64::from(sample) } else { 0.0 });
    let count = window.len() as f64;
    let mean = samples.clone().sum::<f64>() / count;
    let variance = samples.map(|sample| (sample - mean) * (sample - mean)).sum::<f64>() / count;
    libm::sqrt(variance) as f32
}
