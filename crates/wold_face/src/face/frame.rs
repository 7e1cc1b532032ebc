//! One moment of a face, as the layers build it up.

use wold_core::noise::mix;

use crate::channels::{BLINK, COUNT, JAW_OPEN, MOUTH_CLOSE, SQUINT, Shares, WIDE, Weights};
use crate::keys::AnimationId;
use crate::rules::{Clip, Rules, Source};

/// A model's own animation at one moment. Only a rig can turn it into weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Play {
    pub animation: AnimationId,
    pub time: f64,
    pub repeats: bool,
    pub gains: Shares,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub weights: Weights,
    pub plays: Vec<Play>,
    /// How many plays a held frame keeps.
    most_held: usize,
}

impl Clone for Frame {
    /// Keeps the spare capacity, so that a copy does not allocate in a frame either.
    fn clone(&self) -> Self {
        let mut plays = Vec::with_capacity(self.plays.capacity());
        plays.extend_from_slice(&self.plays);
        Self { plays, ..*self }
    }
}

impl Frame {
    pub(super) fn new() -> Self {
        Self { weights: [0.0; COUNT], plays: Vec::new(), most_held: 0 }
    }

    /// Makes room for all that `rules` can play at once, and for what is fading out.
    pub(super) fn reserve(&mut self, rules: &Rules) {
        // A reaction that starts again plays twice for a moment.
        let live = 2 * rules.animations().count();
        self.most_held = self.most_held.max(4 * live);
        self.plays.reserve(self.most_held + live);
    }

    pub(super) fn clear(&mut self) {
        self.weights = [0.0; COUNT];
        self.plays.clear();
    }

    pub(super) fn add(&mut self, clip: &Clip, time: f64, gains: Shares) {
        match clip.source {
            Source::Keys(ref keys) => keys.add(time, clip.repeats, &gains, &mut self.weights),
            Source::Animation(animation, _) => {
                self.plays.push(Play { animation, time, repeats: clip.repeats, gains });
            }
        }
    }

    /// Keeps lids and lips from passing through each other, whatever was authored.
    pub(super) fn limit(&mut self) {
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

    /// Becomes a copy of `shown`, without allocating.
    pub(super) fn hold(&mut self, shown: &Self) {
        self.weights = shown.weights;
        self.plays.clear();
        self.plays.extend_from_slice(&shown.plays);
        let strength = |play: &Play| play.gains.iter().sum::<f32>();
        self.plays.sort_unstable_by(|a, b| strength(b).total_cmp(&strength(a)));
        self.plays.truncate(self.most_held);
    }

    /// Goes back towards `held`: all the way when `arrived` is 0.
    pub(super) fn fade_from(&mut self, held: &Self, arrived: f32) {
        for (weight, &held) in self.weights.iter_mut().zip(&held.weights) {
            *weight = mix(held, *weight, arrived).clamp(0.0, 1.0);
        }
        let scaled = |play: &Play, by: f32| Play { gains: play.gains.map(|g| g * by), ..*play };
        self.plays.iter_mut().for_each(|play| *play = scaled(play, arrived));
        self.plays.extend(held.plays.iter().map(|play| scaled(play, 1.0 - arrived)));
    }
}

/// The share of each part that the layers above have left. Layers take from it, top down, so
/// together they never drive a part past one whole pose.
pub(super) struct Room(pub Shares);

impl Room {
    /// Takes `amount` of the parts that a layer `covers`, and returns the layer's gains.
    pub(super) fn take(&mut self, covers: &Shares, amount: f32) -> Shares {
        let taken: Shares = std::array::from_fn(|part| self.0[part] * covers[part] * amount);
        self.0 = std::array::from_fn(|part| self.0[part] - taken[part]);
        taken
    }
}

/// 0 at `start`, rising smoothly to 1 after `seconds`.
pub(super) fn ease(start: f64, seconds: f32, now: f64) -> f32 {
    wold_core::noise::smoothstep(0.0, seconds, (now - start) as f32)
}
