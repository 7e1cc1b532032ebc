//! A line of speech as mouth shapes in time.

mod cues;
mod loudness;

use wold_core::noise::smoothstep;

use crate::channels::{PP, SILENCE, Weights};

/// Seconds that one shape takes to become the next, centred on the cue.
const BLEND: f64 = 0.07;
/// The shortest "p": its two half blends, and a frame at 30 Hz with the lips shut.
const SHORTEST_CLOSURE: f64 = BLEND + 0.035;
/// Seconds over which a face changes over to a new line, or to new rules.
pub(crate) const CHANGEOVER: f64 = 0.1;

/// The mouth shapes of one spoken line, which any number of faces can share.
#[derive(Clone, Debug, PartialEq)]
pub struct Speech {
    /// In order of time. Each lasts until the next, and the last is silence.
    cues: Vec<Cue>,
    duration: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Cue {
    start: f64,
    channel: usize,
    strength: f32,
}

impl Cue {
    fn new(start: f64, channel: usize) -> Self {
        Self { start, channel, strength: 1.0 }
    }
}

impl Speech {
    fn new(mut cues: Vec<Cue>, duration: f64) -> Self {
        cues.push(Cue::new(duration, SILENCE));
        cues.dedup_by_key(|cue| (cue.channel, cue.strength));
        widen_closures(&mut cues);
        Self { cues, duration }
    }

    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// Adds the visemes at `time`, which sum to no more than `gain`.
    pub(crate) fn add(&self, time: f64, gain: f32, weights: &mut Weights) {
        let begun = self.cues.partition_point(|cue| cue.start < time + BLEND / 2.0);
        let mut taken = 0.0;
        for cue in self.cues[..begun].iter().rev() {
            let arrived = smoothstep(-0.5, 0.5, ((time - cue.start) / BLEND) as f32);
            if cue.channel != SILENCE {
                weights[cue.channel] += (arrived - taken) * cue.strength * gain;
            }
            if arrived >= 1.0 {
                break;
            }
            taken = arrived;
        }
    }
}

/// Takes time from the neighbours of each brief "p", which blending would otherwise leave open.
fn widen_closures(cues: &mut [Cue]) {
    // Middles are taken first, so that one widening cannot push the next along.
    let middles: Vec<_> = (1..cues.len())
        .filter(|&next| cues[next - 1].channel == PP)
        .map(|next| (next - 1, cues[next - 1].start.midpoint(cues[next].start).max(CHANGEOVER)))
        .collect();
    let mut last_end = 0.0_f64;
    for (index, middle) in middles {
        let start = (middle - SHORTEST_CLOSURE / 2.0).max(last_end);
        last_end = middle + SHORTEST_CLOSURE / 2.0;
        let (up_to, after) = cues.split_at_mut(index + 1);
        for cue in up_to.iter_mut().rev().take_while(|cue| cue.start > start) {
            cue.start = start;
        }
        for cue in after.iter_mut().take_while(|cue| cue.start < last_end) {
            cue.start = last_end;
        }
    }
}
