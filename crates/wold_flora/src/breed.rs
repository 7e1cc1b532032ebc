//! Individuals of a species, and children of two.

use crate::math::{descend, lot, signed_lot};
use crate::{Dna, GENES, Gene, Scale};

/// The share of a gene's range by which individuals differ.
const INDIVIDUAL: f32 = 0.05;
const MUTATION_CHANCE: f32 = 0.1;
const MUTATION: f32 = 0.2;

impl Dna {
    /// Another individual of the same species. What the species lacks, such as thorns, it lacks too.
    #[must_use]
    pub fn varied(&self, seed: u32) -> Self {
        let mut dna = self.clamped();
        for gene in GENES {
            let value = gene.get(&dna);
            // A few degrees are enough to turn green to yellow, or to line branches up in rows.
            let is_touchy = gene.scale == Scale::Hue || gene.name == "phyllotaxis";
            if value != 0.0 {
                let change =
                    signed_lot(gene.key(seed), 0) * INDIVIDUAL * if is_touchy { 0.3 } else { 1.0 };
                gene.put(&mut dna, gene.place(value) + change);
            }
        }
        dna
    }

    /// A child of the two, by crossover and mutation. It takes one parent's grammar.
    #[must_use]
    pub fn bred_with(&self, other: &Self, seed: u32) -> Self {
        let parents = [self.clamped(), other.clamped()];
        // Genes that make one part cross over together, or a child would be a jumble.
        let leaning = |group: &str| lot(name_key(seed, group), 0);
        let mut child = parents[usize::from(leaning("Form") > 0.5)].clone();
        for gene in GENES {
            let key = gene.key(seed);
            let [from, to] = parents.each_ref().map(|parent| gene.place(gene.get(parent)));
            let span =
                if gene.scale == Scale::Hue { to - from - (to - from).round() } else { to - from };
            let share =
                (leaning(gene.group) * 1.6 - 0.3 + signed_lot(key, 1) * 0.3).clamp(0.0, 1.0);
            let mutation =
                if lot(key, 2) < MUTATION_CHANCE { signed_lot(key, 3) * MUTATION } else { 0.0 };
            gene.put(&mut child, from + span * share + mutation);
        }
        child
    }

    /// A species drawn by lot. Any gene may take any value, but most have one stem, and few extras.
    pub fn random(seed: u32) -> Self {
        let mut dna = Self::default();
        for gene in GENES {
            let (key, is_extra) = (gene.key(seed), gene.default == gene.range[0]);
            gene.put(&mut dna, if is_extra && lot(key, 5) < 0.6 { 0.0 } else { lot(key, 4) });
        }
        dna
    }
}

/// Lots go by name, so that a new gene does not change the others'.
fn name_key(seed: u32, name: &str) -> u32 {
    name.bytes().fold(seed, |key, byte| descend(key, byte.into()))
}

impl Gene {
    fn key(&self, seed: u32) -> u32 {
        name_key(seed, self.name)
    }

    /// Where `value` lies in the range, from 0 to 1.
    fn place(&self, value: f32) -> f32 {
        let [low, high] = self.range;
        match self.scale {
            Scale::Ratio => libm::logf(value / low) / libm::logf(high / low),
            _ => (value - low) / (high - low),
        }
    }

    /// Sets the value at `place`, to as few digits as read well in a file.
    fn put(&self, dna: &mut Dna, place: f32) {
        let [low, high] = self.range;
        let value = match self.scale {
            Scale::Ratio => low * libm::powf(high / low, place),
            Scale::Hue => low + (high - low) * (place - place.floor()),
            Scale::Linear | Scale::Whole => low + (high - low) * place,
        };
        let steps = if value >= 10.0 {
            10.0
        } else if value >= 0.1 {
            1e3
        } else {
            1e4
        };
        self.set(dna, (value * steps).round() / steps);
    }
}
