//! Shares out the parts of a face among its layers.

use crate::channels::{FacePart, PartWeights};

/// The share of each part of the face that the layers above have left.
///
/// Layers take from it from the top down, so together they never drive a part past one whole pose.
pub(super) struct WeightBudget {
    pub remaining: PartWeights,
}

impl WeightBudget {
    /// The budget before any layer has taken from it.
    pub(super) const FULL: Self = Self { remaining: [1.0; FacePart::COUNT] };

    /// Takes `amount` of what is left of the parts in a layer's `mask`, and returns the layer's gains.
    pub(super) fn take(&mut self, mask: &PartWeights, amount: f32) -> PartWeights {
        let taken: PartWeights =
            std::array::from_fn(|part| self.remaining[part] * mask[part] * amount);
        self.remaining = std::array::from_fn(|part| self.remaining[part] - taken[part]);
        taken
    }

    /// The mean share that is left, over all the parts.
    pub(super) fn mean_remaining(&self) -> f32 {
        (self.remaining.iter().sum::<f32>() / FacePart::COUNT as f32).max(0.0)
    }
}
