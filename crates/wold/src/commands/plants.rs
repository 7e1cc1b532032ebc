//! `wold plant`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::value_parser;
use serde_json::json;
use wold_core::{Error, closest_word};
use wold_flora::{Dna, Export, GENES, Plant, Scale, Space};

use super::print_path;
use crate::output::Output;
use crate::values::share;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the built-in species
    List {
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// List the genes, with their ranges and defaults
    Genes {
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Write a species' DNA, to edit
    #[command(
        after_help = "Examples:\n  wold plant new oak -o oak.toml\n  wold plant new random -o odd.toml --seed 5"
    )]
    New {
        /// As `list` prints it, or `random`
        species: String,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Write one individual instead of the type
        #[arg(long, value_name = "N")]
        seed: Option<u32>,
        /// Replace a file that holds other DNA, or anything else
        #[arg(long)]
        force: bool,
    },
    /// Write individuals of one species, and print their paths
    #[command(after_help = "Example:\n  wold plant vary oak.toml --count 20 -o oaks")]
    Vary {
        /// A file, or the name of a species
        dna: PathBuf,
        /// How many
        #[arg(long, value_name = "N", default_value = "8", value_parser = value_parser!(u32).range(1..=100_000))]
        count: u32,
        /// The folder to write them in
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Each seed gives others
        #[arg(long, value_name = "N", default_value = "1")]
        seed: u32,
        /// Replace files that hold other DNA, or anything else
        #[arg(long)]
        force: bool,
    },
    /// Write a child of two parents
    #[command(after_help = "Example:\n  wold plant breed willow cherry -o child.toml --seed 3")]
    Breed {
        /// A file, or the name of a species
        a: PathBuf,
        /// Another
        b: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Each seed gives another child
        #[arg(long, value_name = "N", default_value = "1")]
        seed: u32,
        /// Replace a file that holds other DNA, or anything else
        #[arg(long)]
        force: bool,
    },
    /// Write a model, a sprite or a sheet of sprites
    #[command(
        after_help = "Examples:\n  wold plant export oak -o oak.glb --triangles 8000\n  wold plant export fern.toml -o ferns.png --2d --count 9"
    )]
    Export(ExportArgs),
    /// Shape and breed plants with sliders, in a window
    #[cfg(feature = "gui")]
    #[command(after_help = "Example:\n  wold plant lab oak.toml")]
    Lab {
        /// A file, or the name of a species
        #[arg(default_value = "oak")]
        dna: PathBuf,
    },
}

#[derive(clap::Args)]
pub(crate) struct ExportArgs {
    /// A file, or the name of a species
    dna: PathBuf,
    /// A .glb or .png file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The stylised plant in the plane
    #[arg(long = "2d")]
    is_flat: bool,
    /// From 0, a seedling, to 1
    #[arg(long, value_name = "0..1", default_value = "1", value_parser = share, allow_hyphen_values = true)]
    age: f32,
    /// Each seed gives another individual
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
    /// How many individuals
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=256))]
    count: u32,
    /// The most that the finest level of detail has [default: all it needs]
    #[arg(long, value_name = "N", conflicts_with = "is_flat", value_parser = value_parser!(u32).range(Plant::MIN_TRIANGLES as i64..))]
    triangles: Option<u32>,
    /// Along the longer side of each sprite
    #[arg(long, value_name = "N", default_value = "512", value_parser = value_parser!(u32).range(8..=4096))]
    pixels: u32,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long)]
    force: bool,
}

impl Command {
    pub(super) fn run(self) -> Result<()> {
        match self {
            Self::List { json } => list_species(json),
            Self::Genes { json } => {
                let genes = if json { genes_as_json() } else { genes_as_table() };
                Ok(writeln!(io::stdout(), "{genes}")?)
            }
            Self::New { species, output, seed, force } => {
                write_dna(&[(output, new_dna(&species, seed)?)], force)
            }
            Self::Vary { dna, count, output, seed, force } => {
                write_dna(&individuals(&dna, count, seed, &output)?, force)
            }
            Self::Breed { a, b, output, seed, force } => {
                let child = find_dna(&a)?.bred_with(&find_dna(&b)?, seed);
                write_dna(&[(output, child)], force)
            }
            #[cfg(feature = "gui")]
            Self::Lab { dna } => Ok(crate::gui::lab::run(find_dna(&dna)?, &dna)?),
            Self::Export(args) => args.run(),
        }
    }
}

impl ExportArgs {
    fn run(&self) -> Result<()> {
        let export = Export {
            space: if self.is_flat { Space::Flat } else { Space::Solid },
            seed: self.seed,
            age: self.age,
            count: self.count,
            pixels: self.pixels as usize,
            triangles: self.triangles.map_or(usize::MAX, |most| most as usize),
        };
        let output = Output::new(&self.output, self.force).check()?;
        export.write(&find_dna(&self.dna)?, &output)?;
        print_path(&self.output)
    }
}

fn list_species(as_json: bool) -> Result<()> {
    let names = Vec::from_iter(Dna::species_names());
    let list = if as_json { json!(names).to_string() } else { names.join("\n") };
    Ok(writeln!(io::stdout(), "{list}")?)
}

/// The DNA of a species or a file, or of one individual of it. `random` makes up a species.
fn new_dna(species: &str, seed: Option<u32>) -> wold_core::Result<Dna> {
    if species == "random" {
        return Ok(Dna::random(seed.unwrap_or(1)));
    }
    let dna = find_dna(Path::new(species))?;
    Ok(match seed {
        Some(seed) => dna.varied(seed),
        None => dna,
    })
}

/// Varies the DNA that is `named`, and gives each individual a numbered file in `folder`.
fn individuals(named: &Path, count: u32, seed: u32, folder: &Path) -> Result<Vec<(PathBuf, Dna)>> {
    let dna = find_dna(named)?;
    let stem = named.file_stem().unwrap_or_default().to_string_lossy();
    let digits = count.ilog10() as usize + 1;
    let individual = |number: u32| {
        let file = folder.join(format!("{stem}_{number:0digits$}.toml"));
        (file, dna.varied(wold_core::noise::hash(seed, number as i32, 0)))
    };
    Ok((1..=count).map(individual).collect())
}

/// Writes DNA files and prints their paths. If one may not be replaced, none is written.
fn write_dna(files: &[(PathBuf, Dna)], force: bool) -> Result<()> {
    let outputs = files
        .iter()
        .map(|(file, dna)| Output::new(file, force).check_dna(dna))
        .collect::<wold_core::Result<Vec<PathBuf>>>()?;
    for ((file, dna), output) in files.iter().zip(outputs) {
        // A file that holds this DNA already keeps its text too.
        if !dna.is_in_file(&output) {
            dna.write(&output)?;
        }
        print_path(file)?;
    }
    Ok(())
}

/// The DNA in a file or, if there is no such file, that of a species.
fn find_dna(named: &Path) -> wold_core::Result<Dna> {
    let name = named.to_string_lossy();
    if !named.is_file()
        && let Some(dna) = Dna::species(&name)
    {
        return Ok(dna);
    }
    let is_path = named.exists() || name.contains(['.', '/', '\\']);
    if is_path {
        return Dna::read(named);
    }
    let mut help = format!("the species are: {}", Vec::from_iter(Dna::species_names()).join(", "));
    if let Some(word) = closest_word(&name, Dna::species_names()) {
        help = format!("did you mean `{word}`? {help}");
    }
    Err(Error::new(named, "this is neither a file nor a species", help))
}

/// The genes as a JSON array, on one line.
fn genes_as_json() -> String {
    // By way of text, or 0.1 would print with all the digits of its `f64`.
    let short = |value: f32| value.to_string().parse::<f64>().ok();
    let genes = GENES.iter().map(|gene| {
        json!({
            "name": gene.name,
            "group": gene.group,
            "range": gene.range.map(short),
            "default": short(gene.default),
            "whole": gene.scale == Scale::Whole,
            "description": gene.description,
        })
    });
    serde_json::Value::from_iter(genes).to_string()
}

/// The genes as Markdown, with a table for each group. `docs/genes.md` is this text.
fn genes_as_table() -> String {
    let purpose = "A plant's [DNA](plants.md) sets any of these. `wold plant new oak -o oak.toml` writes them all.";
    let mut lines = vec![format!("# Genes\n\n{purpose}")];
    for group in GENES.chunk_by(|one, next| one.group == next.group) {
        lines.push(format!("\n## {}\n", group[0].group));
        lines.push("| Gene | Range | Default | What it does |".into());
        lines.push("|---|---|---|---|".into());
        for gene in group {
            let [low, high] = gene.range;
            let whole = if gene.scale == Scale::Whole { ", whole" } else { "" };
            lines.push(format!(
                "| `{}` | {low} to {high}{whole} | {} | {} |",
                gene.name, gene.default, gene.description
            ));
        }
    }
    lines.join("\n")
}
