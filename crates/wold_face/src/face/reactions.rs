//! The middle layer: a reaction's attack, hold and release.

use wold_core::noise::mix;

use super::frame::{Frame, ease};
use crate::channels::Shares;
use crate::rules::Reaction;

/// Seconds over which keyframes that start again take over from their earlier run.
const RESTART: f32 = 0.12;

/// The latest run of one reaction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    attacked_at: f64,
    weight_at_attack: f32,
    released_at: f64,
    /// When its keyframes began.
    origin: f64,
    /// When they began before, if that run still showed.
    earlier_origin: Option<f64>,
}

impl Run {
    pub(super) const NEVER: Self = Self {
        attacked_at: f64::NEG_INFINITY,
        weight_at_attack: 0.0,
        released_at: f64::NEG_INFINITY,
        origin: 0.0,
        earlier_origin: None,
    };

    pub(super) fn trigger(&mut self, reaction: &Reaction, now: f64) {
        let weight = self.weight(reaction, now);
        if weight == 0.0 {
            (self.origin, self.earlier_origin) = (now, None);
        } else if !reaction.clip.repeats && now - self.origin >= f64::from(RESTART) {
            (self.origin, self.earlier_origin) = (now, Some(self.origin));
        }
        // Starting the attack afresh on every frame of a hail of hits would stall it.
        if now >= self.released_at {
            (self.attacked_at, self.weight_at_attack) = (now, weight);
        }
        self.released_at = now + f64::from(reaction.attack + reaction.hold);
    }

    pub(super) fn weight(&self, reaction: &Reaction, now: f64) -> f32 {
        if now >= self.released_at + f64::from(reaction.release) {
            return 0.0;
        }
        mix(self.weight_at_attack, 1.0, ease(self.attacked_at, reaction.attack, now))
            * (1.0 - ease(self.released_at, reaction.release, now))
    }

    pub(super) fn add(&self, reaction: &Reaction, now: f64, gains: Shares, frame: &mut Frame) {
        let mut share = 1.0;
        if let Some(earlier) = self.earlier_origin {
            share = ease(self.origin, RESTART, now);
            if share < 1.0 {
                frame.add(&reaction.clip, now - earlier, gains.map(|gain| gain * (1.0 - share)));
            }
        }
        frame.add(&reaction.clip, now - self.origin, gains.map(|gain| gain * share));
    }
}
