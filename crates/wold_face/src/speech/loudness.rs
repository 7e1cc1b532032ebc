//! Mouth shapes for a sound that has no cues.

use wold_core::noise::smoothstep;

use super::{Cue, Speech};
use crate::channels::AA;

const WINDOWS_PER_SECOND: u32 = 50;
/// A sound is never taken to be quieter than this (−40 dB), or hiss would be spoken.
const QUIETEST_VOICE: f32 = 0.01;

impl Speech {
    /// Opens the mouth as far as the sound is loud, measured against its own loud passages.
    ///
    /// `samples` run from −1 to 1 with `channels` interleaved, at `rate` frames a second. With no
    /// samples, rate or channels, the speech is empty.
    pub fn from_loudness(samples: &[f32], rate: u32, channels: usize) -> Self {
        if rate == 0 || channels == 0 {
            return Self::new(Vec::new(), 0.0);
        }
        let frames = (rate / WINDOWS_PER_SECOND).max(1) as usize;
        let levels: Vec<f32> = samples.chunks(frames.saturating_mul(channels)).map(level).collect();
        let mut voiced: Vec<f32> =
            levels.iter().copied().filter(|&level| level > QUIETEST_VOICE / 4.0).collect();
        voiced.sort_by(f32::total_cmp);
        // Not the very loudest, which may be a click.
        let loud = voiced.get(voiced.len() * 9 / 10).map_or(1.0, |loud| loud.max(QUIETEST_VOICE));
        let seconds = |frame: usize| frame as f64 / f64::from(rate);
        let cues = levels.iter().enumerate().map(|(window, level)| Cue {
            start: seconds(window * frames),
            channel: AA,
            strength: 0.85 * smoothstep(0.1, 1.1, level / loud),
        });
        let duration = seconds(samples.len() / channels);
        Self::new(cues.collect(), duration)
    }
}

/// The standard deviation, so that a steady offset counts as silence.
fn level(window: &[f32]) -> f32 {
    let samples = || window.iter().map(|&v| if v.is_finite() { f64::from(v) } else { 0.0 });
    let mean = samples().sum::<f64>() / window.len() as f64;
    libm::sqrt(samples().map(|v| (v - mean) * (v - mean)).sum::<f64>() / window.len() as f64) as f32
}
