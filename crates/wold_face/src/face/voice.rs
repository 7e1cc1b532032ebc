//! The top layer: a spoken line, and the scene that is acted with it.

use std::sync::Arc;

use super::budget::WeightBudget;
use super::ease;
use super::pose::Pose;
use crate::Speech;
use crate::channels::{ChannelWeights, FF, FacePart, OH, OU, PP, PartWeights};
use crate::rules::{Rules, Scene};

/// The seconds over which the mouth goes back to the mood after a line.
const RELEASE: f32 = 0.25;
/// A sound's clock that is off by more than this many seconds has been moved on purpose.
const SEEK_THRESHOLD: f64 = 0.25;
/// The share of the mouth's corners that any speech takes from the layers below.
const CORNERS_TAKEN: f32 = 0.25;
/// The share of the lips that any speech takes from the layers below.
const LIPS_TAKEN: f32 = 0.6;
/// How far an "f" seals the lips, where a "p" counts as 1.
const F_SEALING: f32 = 0.8;
/// How far an "o" or a "u" narrows the mouth, where a "p" counts as 1.
const VOWEL_NARROWING: f32 = 0.6;

/// The line that one face is speaking, the scene that it is acting, or both.
#[derive(Clone, Debug)]
pub(super) struct Voice {
    speech: Option<Arc<Speech>>,
    /// The scene's index in the rules.
    scene: Option<usize>,
    /// Seconds from the start of the line.
    time: f64,
    /// The length of the line or of the scene, whichever is longer.
    duration: f64,
    /// What the sound's clock reads at the end of the coming step.
    pub sound_time: Option<f64>,
}

impl Voice {
    pub(super) fn new(rules: &Rules, speech: Option<Arc<Speech>>, scene: Option<usize>) -> Self {
        let scene_seconds = scene.map_or(0.0, |scene| f64::from(rules.scenes[scene].seconds));
        let speech_seconds = speech.as_ref().map_or(0.0, |speech| speech.duration());
        let duration = speech_seconds.max(scene_seconds);
        Self { speech, scene, time: 0.0, duration, sound_time: None }
    }

    /// The same line under `new` rules, with its scene if they still have that.
    pub(super) fn carried_over(self, old: &Rules, new: &Rules) -> Self {
        let new_index = |scene: usize| new.scenes().position(|name| name == old.scenes[scene].name);
        let scene = self.scene.and_then(new_index);
        Self { time: self.time, sound_time: self.sound_time, ..Self::new(new, self.speech, scene) }
    }

    pub(super) fn is_speaking(&self) -> bool {
        self.time < self.duration
    }

    /// Whether the line has ended and faded out.
    pub(super) fn is_over(&self) -> bool {
        self.time >= self.duration + f64::from(RELEASE)
    }

    /// The layer's weight: 1 during the line, fading to 0 after it.
    pub(super) fn weight(&self) -> f32 {
        1.0 - ease(self.duration, RELEASE, self.time)
    }

    /// Moves on by `step` seconds, or with the sound's clock. Returns whether that clock jumped.
    pub(super) fn advance(&mut self, step: f64) -> bool {
        // A sound's clock stops at its end, so the release runs on the face's clock.
        let sound_time = match self.sound_time.take() {
            Some(sound_time) if self.is_speaking() => sound_time,
            _ => {
                self.time += step;
                return false;
            }
        };
        // A sound's clock moves a buffer at a time, so it is followed at up to double speed.
        let followed = sound_time.clamp(self.time, self.time + 2.0 * step);
        let has_jumped = (sound_time - followed).abs() > SEEK_THRESHOLD;
        self.time = if has_jumped { sound_time } else { followed };
        has_jumped
    }

    /// Adds the line's visemes and the scene's clip to `pose`, and takes their share of `budget`.
    pub(super) fn add_to(
        &self,
        pose: &mut Pose,
        budget: &mut WeightBudget,
        rules: &Rules,
        alive: f32,
    ) {
        let weight = self.weight() * alive;
        if let Some(speech) = &self.speech {
            speech.add_visemes(self.time, weight, &mut pose.weights);
            budget.take(&speech_mask(&pose.weights, weight), 1.0);
        }
        if let Some(scene) = self.scene {
            let scene = &rules.scenes[scene];
            let gains = budget.take(&self.scene_mask(scene), weight);
            pose.add_clip(&scene.clip, self.time, gains);
        }
    }

    /// The share of each part of the face that a scene takes from the layers below.
    fn scene_mask(&self, scene: &Scene) -> PartWeights {
        let mut mask = scene.mask.map(|share| share * scene.expression);
        // Without cues, the scene's own mouth does the talking.
        if self.speech.is_none() {
            for part in [FacePart::Lips, FacePart::Jaw, FacePart::Other] {
                mask[part as usize] = scene.mask[part as usize];
            }
        }
        mask
    }
}

/// The share of each part of the face that speech takes, given its visemes and its layer's weight.
fn speech_mask(visemes: &ChannelWeights, weight: f32) -> PartWeights {
    // A smile or a snarl would hold the lips apart, and keep them from rounding.
    let sealed = visemes[PP] + F_SEALING * visemes[FF];
    let narrowed = sealed + VOWEL_NARROWING * (visemes[OH] + visemes[OU]);
    let mut mask = [0.0; FacePart::COUNT];
    mask[FacePart::Corners as usize] = CORNERS_TAKEN * weight + (1.0 - CORNERS_TAKEN) * narrowed;
    mask[FacePart::Lips as usize] = LIPS_TAKEN * weight + (1.0 - LIPS_TAKEN) * sealed;
    mask[FacePart::Jaw as usize] = weight;
    mask
}
