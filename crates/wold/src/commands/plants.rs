//! `wold plant`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::value_parser;
use serde_json::json;
use wold_core::{Error, closest_word};
use wold_flora::{Dna, Export, GENES, Plant, Scale, Space};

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
        let mut out = io::stdout();
        match self {
            Self::List { json: true } => {
                writeln!(out, "{}", json!(Vec::from_iter(Dna::species_names())))?
            }
            Self::List { json: false } => {
                Dna::species_names().try_for_each(|name| writeln!(out, "{name}"))?
            }
            Self::Genes { json } => {
                writeln!(out, "{}", if json { genes_as_json() } else { genes_as_table() })?
            }
            Self::New { species, output, seed, force } if species == "random" => {
                write_dna(&[(output, Dna::random(seed.unwrap_or(1)))], force)?
            }
            Self::New { species, output, seed, force } => {
                let dna = find(Path::new(&species))?;
                let dna = seed.map_or_else(|| dna.clone(), |seed| dna.varied(seed));
                write_dna(&[(output, dna)], force)?;
            }
            Self::Vary { dna: named, count, output, seed, force } => {
                let dna = find(&named)?;
                let stem = named.file_stem().unwrap_or_default().to_string_lossy();
                let digits = count.ilog10() as usize + 1;
                let individual = |number: u32| {
                    let file = output.join(format!("{stem}_{number:0digits$}.toml"));
                    (file, dna.varied(wold_core::noise::hash(seed, number as i32, 0)))
                };
                write_dna(&Vec::from_iter((1..=count).map(individual)), force)?;
            }
            Self::Breed { a, b, output, seed, force } => {
                write_dna(&[(output, find(&a)?.bred_with(&find(&b)?, seed))], force)?
            }
            #[cfg(feature = "gui")]
            Self::Lab { dna } => crate::gui::lab::run(find(&dna)?, &dna)?,
            Self::Export(args) => {
                let mut export = Export::default();
                export.space = if args.is_flat { Space::Flat } else { Space::Solid };
                (export.seed, export.age, export.count, export.pixels) =
                    (args.seed, args.age, args.count, args.pixels as usize);
                export.triangles = args.triangles.map_or(usize::MAX, |most| most as usize);
                let output = Output::new(&args.output, args.force).check()?;
                export.write(&find(&args.dna)?, &output)?;
                writeln!(out, "{}", args.output.display())?;
            }
        }
        Ok(())
    }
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
        writeln!(io::stdout(), "{}", file.display())?;
    }
    Ok(())
}

/// The DNA in a file or, if there is no such file, that of a species.
fn find(named: &Path) -> wold_core::Result<Dna> {
    let name = named.to_string_lossy();
    match Dna::species(&name) {
        Some(dna) if !named.is_file() => Ok(dna),
        _ if named.exists() || name.contains(['.', '/', '\\']) => Dna::read(named),
        _ => {
            let guess = closest_word(&name, Dna::species_names())
                .map(|word| format!("did you mean `{word}`? "))
                .unwrap_or_default();
            let names = Vec::from_iter(Dna::species_names()).join(", ");
            Err(Error::new(
                named,
                "this is neither a file nor a species",
                format!("{guess}the species are: {names}"),
            ))
        }
    }
}

fn genes_as_json() -> String {
    // By way of text, or 0.1 would print with all the digits of its `f64`.
    let short = |value: f32| value.to_string().parse::<f64>().ok();
    let genes = GENES.iter().map(|gene| json!({
        "name": gene.name, "group": gene.group, "range": gene.range.map(short), "default": short(gene.default),
        "whole": gene.scale == Scale::Whole, "description": gene.description,
    }));
    serde_json::Value::from_iter(genes).to_string()
}

/// In Markdown. `docs/genes.md` is this.
fn genes_as_table() -> String {
    let mut lines = vec!["# Genes".to_owned()];
    for group in GENES.chunk_by(|a, b| a.group == b.group) {
        lines.push(format!(
            "\n## {}\n\n| Gene | Range | Default | What it does |\n|---|---|---|---|",
            group[0].group
        ));
        lines.extend(group.iter().map(|gene| {
            let ([low, high], whole) =
                (gene.range, if gene.scale == Scale::Whole { ", whole" } else { "" });
            format!(
                "| `{}` | {low} to {high}{whole} | {} | {} |",
                gene.name, gene.default, gene.description
            )
        }));
    }
    lines.join("\n")
}
