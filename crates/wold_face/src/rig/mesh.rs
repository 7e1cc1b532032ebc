//! Drives the morph targets of one mesh.

use super::names::Term;
use crate::channels::FacePart;
use crate::face::Pose;
use crate::keyframes::{AnimationId, Interpolation, Keyframes};

/// How a face's pose becomes the morph weights of one mesh.
#[derive(Clone, Debug, Default)]
pub(super) struct MeshRig {
    /// The part of the face that each target is in.
    parts: Vec<FacePart>,
    /// The targets that copy one channel, as most do. They are kept apart for speed.
    direct_targets: Vec<DirectTarget>,
    /// The other targets that the rig writes.
    mixed_targets: Vec<MixedTarget>,
    /// The model's own morph animations, as far as they move this mesh.
    animations: Vec<(AnimationId, Keyframes)>,
}

/// A morph target whose weight is that of one channel.
#[derive(Clone, Copy, Debug)]
struct DirectTarget {
    target: u32,
    channel: u32,
}

/// A morph target whose weight is a weighted sum of channels. One that only animations move has no terms.
#[derive(Clone, Debug)]
struct MixedTarget {
    target: usize,
    terms: Vec<Term>,
}

impl MeshRig {
    /// Makes the rig from each target's terms, where `None` leaves a target alone.
    pub(super) fn new(targets: Vec<Option<Vec<Term>>>) -> Self {
        let mut mesh = Self::default();
        for (target, terms) in targets.into_iter().enumerate() {
            let Some(terms) = terms else {
                mesh.parts.push(FacePart::Other);
                continue;
            };
            mesh.parts.push(FacePart::of(terms[0].channel));
            if let [Term { channel, gain: 1.0 }] = terms[..] {
                let direct = DirectTarget { target: target as u32, channel: channel as u32 };
                mesh.direct_targets.push(direct);
            } else {
                mesh.mixed_targets.push(MixedTarget { target, terms });
            }
        }
        mesh
    }

    pub(super) fn target_count(&self) -> usize {
        self.parts.len()
    }

    /// Whether [`Self::write`] sets the weight of `target`.
    pub(super) fn drives(&self, target: usize) -> bool {
        self.direct_targets.iter().any(|direct| direct.target as usize == target)
            || self.mixed_targets.iter().any(|mixed| mixed.target == target)
    }

    /// Whether [`Self::write`] sets any weight.
    pub(super) fn drives_any(&self) -> bool {
        !self.direct_targets.is_empty() || !self.mixed_targets.is_empty()
    }

    pub(super) fn animation(&self, id: AnimationId) -> Option<&Keyframes> {
        self.animations.iter().find(|(known, _)| *known == id).map(|(_, keyframes)| keyframes)
    }

    /// Adds or replaces an animation. `weights` has a row of every target's weight for each time.
    pub(super) fn set_animation(&mut self, id: AnimationId, times: &[f32], weights: &[f32]) {
        let part_of = |target: usize| self.parts[target];
        let keyframes = Keyframes::new(times.to_vec(), weights, part_of, Interpolation::Linear);
        // Animations add to a weight, so each target that they move must first be set to something.
        for track in keyframes.tracks() {
            if !self.drives(track.target) {
                self.mixed_targets.push(MixedTarget { target: track.target, terms: Vec::new() });
            }
        }
        self.animations.retain(|(old, _)| *old != id);
        self.animations.push((id, keyframes));
    }

    /// Sets the weights of the driven targets for `pose`. Targets beyond the end of `weights` are skipped.
    pub(super) fn write(&self, pose: &Pose, weights: &mut [f32]) {
        for &DirectTarget { target, channel } in &self.direct_targets {
            if let Some(weight) = weights.get_mut(target as usize) {
                *weight = pose.weights[channel as usize];
            }
        }
        for MixedTarget { target, terms } in &self.mixed_targets {
            if let Some(weight) = weights.get_mut(*target) {
                let mut sum = 0.0;
                for term in terms {
                    sum += pose.weights[term.channel] * term.gain;
                }
                *weight = sum.clamp(0.0, 1.0);
            }
        }

        // Add every animation, and only then clamp what they moved.
        for sample in &pose.animations {
            if let Some(keyframes) = self.animation(sample.animation) {
                keyframes.add_sample(sample.time, sample.repeats, &sample.gains, weights);
            }
        }
        let playing = pose.animations.iter().filter_map(|sample| self.animation(sample.animation));
        for track in playing.flat_map(Keyframes::tracks) {
            if let Some(weight) = weights.get_mut(track.target) {
                *weight = weight.clamp(0.0, 1.0);
            }
        }
    }
}
