//! L-systems, DNA and plants, through the public API.

mod checks;
mod dna;
mod grammars;
mod plants;
mod turtle;

use std::path::Path;

use wold_flora::{Dna, Grammar, Result, Space};

fn grammar(text: &str) -> Result<Grammar> {
    Grammar::parse(Path::new("a.lsys"), text)
}

/// The word that a grammar derives in so many steps, as text.
fn word(text: &str, steps: u32) -> String {
    grammar(text).unwrap().with_steps(steps).derive(1, Space::Solid).unwrap().to_string()
}

fn species(name: &str) -> Dna {
    Dna::species(name).unwrap()
}
