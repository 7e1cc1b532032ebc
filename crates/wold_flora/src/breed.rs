//! Variation within a species, and breeding by crossover and mutation.
//!
//! All of it works on normalised genes, which run from 0 to 1 over each gene's range.

use crate::random::{child_key, random_signed, random_unit};
use crate::{Dna, GENES, Gene, Scale};

/// The share of a gene's range by which individuals differ.
const INDIVIDUAL_VARIATION: f32 = 0.05;
/// The chance that a child's gene mutates.
const MUTATION_CHANCE: f32 = 0.1;
/// The greatest share of a gene's range by which a mutation moves it.
const MAX_MUTATION: f32 = 0.2;
/// The chance that a random species lacks an optional feature, such as thorns.
const LACKS_FEATURE_CHANCE: f32 = 0.6;

impl Dna {
    /// Another individual of the same species. What the species lacks, such as thorns, it lacks too.
    #[must_use]
    pub fn varied(&self, seed: u32) -> Self {
        let mut dna = self.clamped();
        for gene in GENES {
            let value = gene.get(&dna);
            if value == 0.0 {
                continue;
            }
            // A few degrees are enough to turn green to yellow, or to line branches up in rows.
            let is_sensitive = gene.scale == Scale::Hue || gene.name == "phyllotaxis";
            let damping = if is_sensitive { 0.3 } else { 1.0 };
            let key = key_for_name(seed, gene.name);
            let change = random_signed(key, 0) * INDIVIDUAL_VARIATION * damping;
            gene.set_normalized(&mut dna, gene.normalize(value) + change);
        }
        dna
    }

    /// A child of `self` and `other`, by crossover and mutation. It takes one parent's grammar.
    #[must_use]
    pub fn bred_with(&self, other: &Self, seed: u32) -> Self {
        let mother = self.clamped();
        let father = other.clamped();
        // Genes that make one part cross over together, or a child would be a jumble.
        let bias_to_father = |group: &str| random_unit(key_for_name(seed, group), 0);
        let mut child = if bias_to_father("Form") > 0.5 { father.clone() } else { mother.clone() };

        for gene in GENES {
            let key = key_for_name(seed, gene.name);
            let from = gene.normalize(gene.get(&mother));
            let to = gene.normalize(gene.get(&father));
            let mut difference = to - from;
            if gene.scale == Scale::Hue {
                // Go the shorter way round the colour wheel.
                difference -= difference.round();
            }
            // The bias is stretched past 0 and 1, so that many genes come whole from one parent.
            let stretched_bias = bias_to_father(gene.group) * 1.6 - 0.3;
            let blend = (stretched_bias + random_signed(key, 1) * 0.3).clamp(0.0, 1.0);
            let mutates = random_unit(key, 2) < MUTATION_CHANCE;
            let mutation = if mutates { random_signed(key, 3) * MAX_MUTATION } else { 0.0 };
            gene.set_normalized(&mut child, from + difference * blend + mutation);
        }
        child
    }

    /// A random species. Any gene may take any value, but most have one stem, and few extras.
    pub fn random(seed: u32) -> Self {
        let mut dna = Self::default();
        for gene in GENES {
            let key = key_for_name(seed, gene.name);
            let [min, _] = gene.range;
            let is_optional = gene.default == min;
            let is_lacking = is_optional && random_unit(key, 5) < LACKS_FEATURE_CHANCE;
            gene.set_normalized(&mut dna, if is_lacking { 0.0 } else { random_unit(key, 4) });
        }
        dna
    }
}

/// The random key of a gene or group. It goes by name, so that a new gene does not change the others'.
fn key_for_name(seed: u32, name: &str) -> u32 {
    name.bytes().fold(seed, |key, byte| child_key(key, byte.into()))
}

impl Gene {
    /// Where `value` lies in the gene's range, from 0 to 1.
    fn normalize(&self, value: f32) -> f32 {
        let [low, high] = self.range;
        match self.scale {
            Scale::Ratio => libm::logf(value / low) / libm::logf(high / low),
            _ => (value - low) / (high - low),
        }
    }

    /// Sets the gene from a position in its range, from 0 to 1, rounded to as few digits as read well in a file.
    fn set_normalized(&self, dna: &mut Dna, position: f32) {
        let [low, high] = self.range;
        let value = match self.scale {
            Scale::Ratio => low * libm::powf(high / low, position),
            Scale::Hue => low + (high - low) * (position - position.floor()),
            Scale::Linear | Scale::Whole => low + (high - low) * position,
        };
        let steps_per_unit = if value >= 10.0 {
            10.0
        } else if value >= 0.1 {
            1e3
        } else {
            1e4
        };
        self.set(dna, (value * steps_per_unit).round() / steps_per_unit);
    }
}
