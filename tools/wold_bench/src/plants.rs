//! Triangles and symbols a second, on one core.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use wold_flora::{Dna, Grammar, Space};

use crate::run::{self, median, outdo, report};

const ROUNDS: usize = 5;

/// Millions of whatever `work` counts, a second, over half a second of seeds.
fn rate(mut work: impl FnMut(u32) -> Result<usize>) -> Result<f64> {
    let (start, mut count, mut seed) = (Instant::now(), 0, 0);
    while start.elapsed().as_secs_f64() < 0.5 {
        (count, seed) = (count + work(seed)?, seed + 1);
    }
    Ok(count as f64 / start.elapsed().as_secs_f64() / 1e6)
}

/// The median of each, after they have taken turns.
fn in_turns<const N: usize>(mut round: impl FnMut() -> Result<[f64; N]>) -> Result<[f64; N]> {
    let rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]))))
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    let species = Dna::species_names()
        .map(Dna::species)
        .collect::<Option<Vec<Dna>>>()
        .context("a species is missing")?;
    let grow_all = |seed: u32| {
        species
            .iter()
            .map(|dna| Ok(black_box(dna.grow(seed, 1.0)?.mesh(usize::MAX)).triangles()))
            .sum()
    };
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts");
    let [ours, ez_tree, procedural] = in_turns(|| {
        Ok([
            rate(grow_all)?,
            run::run(&scripts, "node ez-tree.js")?.figure("/rate")? / 1e6,
            rate(peers::procedural_tree)?,
        ])
    })?;
    outdo("Triangles a second, DNA to mesh, against ez-tree", "million", [ours, ez_tree], 20.0);
    outdo("The same, against bevy_procedural_tree", "million", [ours, procedural], 20.0);
    report("Triangles in a species, on average", &(grow_all(1)? / species.len()).to_string());
    let each = |work: &dyn Fn(&Dna) -> Result<usize>| -> Result<String> {
        let millions = rate(|_| {
            species.iter().try_for_each(|dna| work(dna).map(drop)).map(|()| species.len())
        })?;
        Ok(format!("{:.1} ms", 1e-3 / millions))
    };
    report(
        "A plant with all four levels of detail",
        &each(&|dna| Ok(black_box(dna.grow(1, 1.0)?.levels(usize::MAX)).len()))?,
    );
    report("A species' textures", &each(&|dna| Ok(black_box(dna.textures()).bark.pixels.len()))?);

    let derive = |_: u32| {
        let grammar = Grammar::parse(&scratch.join("a"), "axiom: F\nsteps: 7\nF -> F[+F]F[-F]F")?;
        Ok(black_box(grammar.derive(1, Space::Flat)?).len())
    };
    anyhow::ensure!(derive(0)? == peers::symbios(0)?, "the two words differ in length");
    outdo(
        "Symbols a second, against symbios",
        "million",
        in_turns(|| Ok([rate(derive)?, rate(peers::symbios)?]))?,
        2.0,
    );
    Ok(())
}

#[cfg(feature = "peers")]
mod peers {
    use anyhow::{Result, anyhow};
    use bevy::mesh::Indices;
    use bevy_procedural_tree::meshgen::generate_tree_meshes;

    pub(super) fn procedural_tree(seed: u32) -> Result<usize> {
        let (wood, leaves) =
            generate_tree_meshes(&Default::default(), &mut fastrand::Rng::with_seed(seed.into()))
                .map_err(|error| anyhow!("{error}"))?;
        Ok([wood, leaves].iter().map(|mesh| mesh.indices().map_or(0, Indices::len) / 3).sum())
    }

    pub(super) fn symbios(_: u32) -> Result<usize> {
        let mut system = symbios::System::new();
        system.add_rule("F -> F [ + F ] F [ - F ] F")?;
        system.set_axiom("F")?;
        system.derive(7)?;
        Ok(system.state.len())
    }
}

#[cfg(not(feature = "peers"))]
mod peers {
    pub(super) use self::procedural_tree as symbios;

    pub(super) fn procedural_tree(_: u32) -> anyhow::Result<usize> {
        anyhow::bail!("this part needs the `peers` feature, which `./dev bench` turns on")
    }
}
