//! A plant that a player has sown.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement, Result};
use wold_flora::{Dna, GENES, Grammar};

use crate::{Change, ComponentNames};

/// The names under which a save may hold a [`Planted`] component.
pub(crate) const PLANTED_NAMES: ComponentNames =
    ComponentNames { short: "Planted", qualified: "bevy_wold::Planted" };

/// A plant of a player's own, as a save holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Planted {
    /// The text of a DNA file.
    pub genes: String,
    /// The text of the plant's grammar, or nothing for the built-in one.
    pub grammar: String,
    /// Which individual of the DNA the plant is.
    pub seed: u32,
    /// How far the plant has grown: from 0, a seedling, to 1.
    pub age: f32,
}

impl Planted {
    /// An individual of a DNA.
    pub fn new(dna: &Dna, seed: u32, age: f32) -> Self {
        let genes = GENES.iter().map(|gene| {
            let [least, most] = gene.range;
            format!("{} = {}\n", gene.name, gene.get(dna).clamp(least, most))
        });
        let grammar = dna.grammar.as_ref().map_or("", |grammar| grammar.text());
        Self {
            genes: genes.collect(),
            grammar: grammar.to_owned(),
            seed,
            // This also turns a NaN into 0.
            age: if age > 0.0 { age.min(1.0) } else { 0.0 },
        }
    }

    /// Parses the genes and the grammar.
    pub fn dna(&self) -> Result<Dna> {
        let file = Path::new("a planted DNA");
        let (mut dna, _) = Dna::parse(file, &self.genes)?;
        dna.grammar = match self.grammar.as_str() {
            "" => None,
            text => Some(Arc::new(Grammar::parse(file, text)?)),
        };
        Ok(dna)
    }

    /// The changes that plant this as the object `id`. It stands on the ground, at from a quarter to four times its size.
    pub fn changes(&self, id: ObjectId, placement: Placement) -> [Change; 2] {
        let value = serde_json::to_string(self).ok();
        [
            Change::Place { id, prefab: String::new(), placement },
            Change::Component { id, name: PLANTED_NAMES.short.into(), value },
        ]
    }
}
