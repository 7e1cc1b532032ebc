//! The middle layer: each reaction's envelope of attack, hold and release.

use wold_core::noise::mix;

use super::ease;
use super::pose::Pose;
use crate::channels::PartWeights;
use crate::rules::Reaction;

/// The seconds over which a clip that starts again takes over from its earlier run.
const RESTART_FADE: f32 = 0.12;

/// The latest run of one reaction on one face.
#[derive(Clone, Copy, Debug)]
pub(super) struct ReactionState {
    attack_start: f64,
    /// The weight that the attack rises from.
    weight_at_attack: f32,
    release_start: f64,
    /// When the reaction's clip began.
    clip_start: f64,
    /// When the clip began before, if that run still showed when it started again.
    earlier_clip_start: Option<f64>,
}

impl ReactionState {
    /// The state of a reaction that has never played.
    pub(super) const IDLE: Self = Self {
        attack_start: f64::NEG_INFINITY,
        weight_at_attack: 0.0,
        release_start: f64::NEG_INFINITY,
        clip_start: 0.0,
        earlier_clip_start: None,
    };

    /// Starts the reaction, or prolongs it from its present weight.
    pub(super) fn trigger(&mut self, reaction: &Reaction, now: f64) {
        let weight = self.weight(reaction, now);
        if weight == 0.0 {
            self.earlier_clip_start = None;
            self.clip_start = now;
        } else if !reaction.clip.repeats && now - self.clip_start >= f64::from(RESTART_FADE) {
            self.earlier_clip_start = Some(self.clip_start);
            self.clip_start = now;
        }
        // Starting the attack afresh on every frame of a hail of hits would stall it.
        if now >= self.release_start {
            self.attack_start = now;
            self.weight_at_attack = weight;
        }
        self.release_start = now + f64::from(reaction.attack + reaction.hold);
    }

    /// The value of the reaction's envelope at time `now`, from 0 to 1.
    pub(super) fn weight(&self, reaction: &Reaction, now: f64) -> f32 {
        if now >= self.release_start + f64::from(reaction.release) {
            return 0.0;
        }
        let attack = mix(self.weight_at_attack, 1.0, ease(self.attack_start, reaction.attack, now));
        let release = 1.0 - ease(self.release_start, reaction.release, now);
        attack * release
    }

    /// Adds the reaction's clip to `pose`, cross-faded with any earlier run of it.
    pub(super) fn add_to(
        &self,
        pose: &mut Pose,
        reaction: &Reaction,
        now: f64,
        gains: PartWeights,
    ) {
        let mut new_share = 1.0;
        if let Some(earlier_start) = self.earlier_clip_start {
            new_share = ease(self.clip_start, RESTART_FADE, now);
            if new_share < 1.0 {
                let earlier_gains = gains.map(|gain| gain * (1.0 - new_share));
                pose.add_clip(&reaction.clip, now - earlier_start, earlier_gains);
            }
        }
        pose.add_clip(&reaction.clip, now - self.clip_start, gains.map(|gain| gain * new_share));
    }
}
