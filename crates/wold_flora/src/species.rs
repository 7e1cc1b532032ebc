//! The species that come with Wold.

use std::path::Path;

use crate::Dna;

/// Pairs each name with the text of its DNA file.
macro_rules! species {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../species/", $name, ".toml")))),*] };
}

const SPECIES: &[(&str, &str)] = species![
    "oak",
    "birch",
    "pine",
    "spruce",
    "willow",
    "palm",
    "cherry",
    "bush",
    "fern",
    "grass",
    "wildflower",
    "buttercup",
    "fantasy"
];

impl Dna {
    /// The names of the built-in species.
    pub fn species_names() -> impl Iterator<Item = &'static str> {
        SPECIES.iter().map(|(name, _)| *name)
    }

    /// The built-in species with this name, in any case.
    pub fn species(name: &str) -> Option<Self> {
        let (name, text) = SPECIES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        let (dna, _grammar_path) = Self::parse(Path::new(name), text).ok()?;
        Some(dna)
    }
}
