//! One moment of a face, as the layers build it up.

use wold_core::noise::mix;

use crate::channels::{
    BLINK, CHANNEL_COUNT, ChannelWeights, JAW_OPEN, MOUTH_CLOSE, PartWeights, SQUINT, WIDE,
};
use crate::keyframes::AnimationId;
use crate::rules::{Clip, ClipSource, Rules};

/// One of a model's own glTF animations at one moment. Only a rig can turn it into weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnimationSample {
    pub animation: AnimationId,
    /// Seconds from the animation's start.
    pub time: f64,
    pub repeats: bool,
    /// How strongly the animation moves each part of the face.
    pub gains: PartWeights,
}

impl AnimationSample {
    fn scaled(&self, factor: f32) -> Self {
        Self { gains: self.gains.map(|gain| gain * factor), ..*self }
    }

    fn total_gain(&self) -> f32 {
        self.gains.iter().sum()
    }
}

/// All that a face shows at one moment: its channels' weights, and the animations that add to them.
#[derive(Debug)]
pub(crate) struct Pose {
    pub weights: ChannelWeights,
    pub animations: Vec<AnimationSample>,
    /// The most animations that a snapshot keeps, so that none outgrows what was reserved.
    max_snapshot_animations: usize,
}

impl Clone for Pose {
    /// Keeps the spare capacity, so that a cloned face does not allocate in a frame either.
    fn clone(&self) -> Self {
        let mut animations = Vec::with_capacity(self.animations.capacity());
        animations.extend_from_slice(&self.animations);
        Self { animations, ..*self }
    }
}

impl Pose {
    /// The neutral pose.
    pub(super) fn new() -> Self {
        Self { weights: [0.0; CHANNEL_COUNT], animations: Vec::new(), max_snapshot_animations: 0 }
    }

    /// Reserves memory for all the animations that `rules` can play at once, and for those fading out.
    pub(super) fn reserve(&mut self, rules: &Rules) {
        /// How many overlapping cross-fades a snapshot has room for.
        const MAX_FADES: usize = 4;

        // A reaction that starts again plays twice for a moment.
        let max_playing = 2 * rules.animations().count();
        self.max_snapshot_animations = self.max_snapshot_animations.max(MAX_FADES * max_playing);
        self.animations.reserve(self.max_snapshot_animations + max_playing);
    }

    /// Returns to the neutral pose.
    pub(super) fn clear(&mut self) {
        self.weights = [0.0; CHANNEL_COUNT];
        self.animations.clear();
    }

    /// Adds a clip as it is `time` seconds in, with each part of the face scaled by its gain.
    pub(super) fn add_clip(&mut self, clip: &Clip, time: f64, gains: PartWeights) {
        let repeats = clip.repeats;
        match &clip.source {
            ClipSource::Keyframes(keys) => {
                keys.add_sample(time, repeats, &gains, &mut self.weights)
            }
            ClipSource::Animation { id, .. } => {
                self.animations.push(AnimationSample { animation: *id, time, repeats, gains });
            }
        }
    }

    /// Clamps the weights, so that lids and lips never pass through each other, whatever was authored.
    pub(super) fn clamp(&mut self) {
        let weights = &mut self.weights;
        for weight in weights.iter_mut() {
            *weight = weight.clamp(0.0, 1.0);
        }
        for side in 0..2 {
            let open = 1.0 - weights[BLINK + side];
            for lid in [SQUINT + side, WIDE + side] {
                weights[lid] = weights[lid].min(open);
            }
        }
        weights[MOUTH_CLOSE] = weights[MOUTH_CLOSE].min(weights[JAW_OPEN]);
    }

    /// Becomes a snapshot of `shown` with its strongest animations, without allocating.
    pub(super) fn copy_from(&mut self, shown: &Self) {
        self.weights = shown.weights;
        self.animations.clear();
        self.animations.extend_from_slice(&shown.animations);
        self.animations.sort_unstable_by(|a, b| b.total_gain().total_cmp(&a.total_gain()));
        self.animations.truncate(self.max_snapshot_animations);
    }

    /// Cross-fades from `snapshot`, which shows alone at a `progress` of 0, to this pose at 1.
    pub(super) fn fade_from(&mut self, snapshot: &Self, progress: f32) {
        for (weight, &earlier) in self.weights.iter_mut().zip(&snapshot.weights) {
            *weight = mix(earlier, *weight, progress).clamp(0.0, 1.0);
        }
        for sample in &mut self.animations {
            *sample = sample.scaled(progress);
        }
        let fading_out = snapshot.animations.iter().map(|sample| sample.scaled(1.0 - progress));
        self.animations.extend(fading_out);
    }
}
