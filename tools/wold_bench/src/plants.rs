//! Triangles and symbols a second, on one core.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wold_flora::{Dna, Grammar, Space};

use crate::process::execute;
use crate::table::{compare_rates, report};
use crate::timing::median;

const ROUNDS: usize = 5;

/// Millions a second of whatever `work` counts, over half a second. Each call gets the next seed.
fn millions_per_second(mut work: impl FnMut(u32) -> Result<usize>) -> Result<f64> {
    let start = Instant::now();
    let mut count = 0;
    let mut seed = 0;
    while start.elapsed().as_secs_f64() < 0.5 {
        count += work(seed)?;
        seed += 1;
    }
    Ok(count as f64 / start.elapsed().as_secs_f64() / 1e6)
}

/// Calls `round` several times, and gives the median of each of its figures.
fn medians_of<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| median(rounds.iter().map(|figures| figures[index]))))
}

/// The mean milliseconds that `work` takes for one of some species.
fn milliseconds_each(species: &[Dna], work: impl Fn(&Dna) -> Result<()>) -> Result<f64> {
    let millions = millions_per_second(|_| {
        for dna in species {
            work(dna)?;
        }
        Ok(species.len())
    })?;
    Ok(1e-3 / millions)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    measure_growing()?;
    measure_deriving(scratch)
}

/// Grows a plant of each species to its finest mesh, and counts the triangles.
fn grow_all(species: &[Dna], seed: u32) -> Result<usize> {
    let mut triangles = 0;
    for dna in species {
        triangles += black_box(dna.grow(seed, 1.0)?.mesh(usize::MAX)).triangles();
    }
    Ok(triangles)
}

fn measure_growing() -> Result<()> {
    let species: Option<Vec<Dna>> = Dna::species_names().map(Dna::species).collect();
    let species = species.context("a species is missing")?;
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts");
    let [ours, ez_tree, procedural] = medians_of(|| {
        Ok([
            millions_per_second(|seed| grow_all(&species, seed))?,
            execute(&scripts, "node ez-tree.js")?.figure("/rate")? / 1e6,
            millions_per_second(peers::procedural_tree)?,
        ])
    })?;
    let what = "Triangles a second, DNA to mesh, against ez-tree";
    compare_rates(what, "million", [ours, ez_tree], 20.0);
    compare_rates("The same, against bevy_procedural_tree", "million", [ours, procedural], 20.0);
    let mean_triangles = grow_all(&species, 1)? / species.len();
    report("Triangles in a species, on average", &mean_triangles.to_string());

    let all_levels = milliseconds_each(&species, |dna| {
        black_box(dna.grow(1, 1.0)?.levels(usize::MAX));
        Ok(())
    })?;
    report("A plant with all four levels of detail", &format!("{all_levels:.1} ms"));
    let textures = milliseconds_each(&species, |dna| {
        black_box(dna.textures());
        Ok(())
    })?;
    report("A species' textures", &format!("{textures:.1} ms"));
    Ok(())
}

/// Times parsing a grammar and deriving its word.
fn measure_deriving(scratch: &Path) -> Result<()> {
    let derive = |_seed: u32| {
        let grammar = Grammar::parse(&scratch.join("a"), "axiom: F\nsteps: 7\nF -> F[+F]F[-F]F")?;
        Ok(black_box(grammar.derive(1, Space::Flat)?).len())
    };
    ensure!(derive(0)? == peers::symbios(0)?, "the two words differ in length");
    let rates =
        medians_of(|| Ok([millions_per_second(derive)?, millions_per_second(peers::symbios)?]))?;
    compare_rates("Symbols a second, against symbios", "million", rates, 2.0);
    Ok(())
}

#[cfg(feature = "peers")]
mod peers {
    use anyhow::{Result, anyhow};
    use bevy::mesh::Indices;
    use bevy_procedural_tree::meshgen::generate_tree_meshes;

    /// Makes the default tree of `bevy_procedural_tree`, and counts its triangles.
    pub(super) fn procedural_tree(seed: u32) -> Result<usize> {
        let (wood, leaves) =
            generate_tree_meshes(&Default::default(), &mut fastrand::Rng::with_seed(seed.into()))
                .map_err(|error| anyhow!("{error}"))?;
        Ok([wood, leaves].iter().map(|mesh| mesh.indices().map_or(0, Indices::len) / 3).sum())
    }

    /// Derives the same word with `symbios`, and counts its symbols.
    pub(super) fn symbios(_seed: u32) -> Result<usize> {
        let mut system = symbios::System::new();
        system.add_rule("F -> F [ + F ] F [ - F ] F")?;
        system.set_axiom("F")?;
        system.derive(7)?;
        Ok(system.state.len())
    }
}

#[cfg(not(feature = "peers"))]
mod peers {
    use anyhow::{Result, bail};

    const MISSING: &str = "this part needs the `peers` feature, which `./dev bench` turns on";

    pub(super) fn procedural_tree(_seed: u32) -> Result<usize> {
        bail!(MISSING)
    }

    pub(super) fn symbios(_seed: u32) -> Result<usize> {
        bail!(MISSING)
    }
}
