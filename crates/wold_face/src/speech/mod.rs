//! A line of speech as mouth shapes in time.

mod cue_rows;
mod cues;
mod loudness;

use wold_core::noise::smoothstep;

use crate::channels::{ChannelWeights, PP, SILENCE};

/// Seconds that one shape takes to become the next, centred on the cue.
const BLEND: f64 = 0.07;
/// The fewest seconds that a "p" lasts: its two half blends, and a frame at 30 Hz with the lips shut.
const MIN_CLOSURE: f64 = BLEND + 0.035;
/// Seconds over which a face cross-fades to a new line, or to new rules.
pub(crate) const CROSSFADE: f64 = 0.1;

/// The mouth shapes of one spoken line, which any number of faces can share.
#[derive(Clone, Debug, PartialEq)]
pub struct Speech {
    /// The cues in order of time. Each lasts until the next, and the last is silence.
    cues: Vec<Cue>,
    duration: f64,
}

/// The start of one mouth shape.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cue {
    /// Seconds from the start of the line.
    start: f64,
    /// The viseme's channel.
    channel: usize,
    /// The viseme's weight once it has blended in.
    strength: f32,
}

impl Cue {
    fn new(start: f64, channel: usize) -> Self {
        Self { start, channel, strength: 1.0 }
    }
}

impl Speech {
    /// Makes speech of cues in order of time, and ends it with silence at `duration`.
    fn new(mut cues: Vec<Cue>, duration: f64) -> Self {
        cues.push(Cue::new(duration, SILENCE));
        cues.dedup_by_key(|cue| (cue.channel, cue.strength));
        widen_closures(&mut cues);
        Self { cues, duration }
    }

    /// The length of the line, in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// Adds the visemes at `time` to `weights`. They sum to no more than `gain`.
    pub(crate) fn add_visemes(&self, time: f64, gain: f32, weights: &mut ChannelWeights) {
        let begun = self.cues.partition_point(|cue| cue.start < time + BLEND / 2.0);
        // Go back from the newest cue. Each shows as far as it has blended in, less what later ones cover.
        let mut later_progress = 0.0;
        for cue in self.cues[..begun].iter().rev() {
            let progress = smoothstep(-0.5, 0.5, ((time - cue.start) / BLEND) as f32);
            if cue.channel != SILENCE {
                weights[cue.channel] += (progress - later_progress) * cue.strength * gain;
            }
            if progress >= 1.0 {
                break;
            }
            later_progress = progress;
        }
    }
}

/// Takes time from the neighbours of each brief "p", which blending would otherwise leave open.
fn widen_closures(cues: &mut [Cue]) {
    // The middles are found first, so that one widening cannot push the next along.
    let mut middles = Vec::new();
    for (index, [cue, next]) in cues.array_windows().enumerate() {
        if cue.channel == PP {
            // At the very start of a line, the face is still fading in, and the lips would not meet.
            middles.push((index, cue.start.midpoint(next.start).max(CROSSFADE)));
        }
    }

    let mut last_end = 0.0_f64;
    for (index, middle) in middles {
        let start = (middle - MIN_CLOSURE / 2.0).max(last_end);
        last_end = middle + MIN_CLOSURE / 2.0;
        let (up_to, after) = cues.split_at_mut(index + 1);
        for cue in up_to.iter_mut().rev().take_while(|cue| cue.start > start) {
            cue.start = start;
        }
        for cue in after.iter_mut().take_while(|cue| cue.start < last_end) {
            cue.start = last_end;
        }
    }
}
