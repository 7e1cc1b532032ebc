//! A plant that a player has sown.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement, Result};
use wold_flora::{Dna, GENES, Grammar};

use crate::Change;

/// A plant of a player's own, as a save holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Planted {
    /// The text of a DNA file.
    pub genes: String,
    /// The text of its grammar, or nothing for the built-in one.
    pub grammar: String,
    /// Which individual it is.
    pub seed: u32,
    /// From 0, a seedling, to 1.
    pub age: f32,
}

impl Planted {
    /// What its component is called, and what it is called if the game has a `Planted` too.
    pub(crate) const NAMES: [&str; 2] = ["Planted", "bevy_wold::Planted"];

    /// An individual of a DNA.
    pub fn new(dna: &Dna, seed: u32, age: f32) -> Self {
        let genes = GENES.iter().map(|gene| {
            format!("{} = {}\n", gene.name, gene.get(dna).clamp(gene.range[0], gene.range[1]))
        });
        let grammar = dna.grammar.as_ref().map_or("", |grammar| grammar.text());
        Self {
            genes: genes.collect(),
            grammar: grammar.to_owned(),
            seed,
            age: if age > 0.0 { age.min(1.0) } else { 0.0 },
        }
    }

    /// Its DNA.
    pub fn dna(&self) -> Result<Dna> {
        let file = Path::new("a planted DNA");
        let (mut dna, _) = Dna::parse(file, &self.genes)?;
        dna.grammar = (!self.grammar.is_empty())
            .then(|| Grammar::parse(file, &self.grammar).map(Arc::new))
            .transpose()?;
        Ok(dna)
    }

    /// The changes that plant it. It stands on the ground, at from a quarter to four times its size.
    pub fn changes(&self, id: ObjectId, placement: Placement) -> [Change; 2] {
        let value = serde_json::to_string(self).ok();
        [
            Change::Place { id, prefab: String::new(), placement },
            Change::Component { id, name: Self::NAMES[0].into(), value },
        ]
    }
}
