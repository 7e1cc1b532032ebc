//! `wold lsystem`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use wold_flora::{Dna, Export, Grammar, Space};

use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A grammar
    file: PathBuf,
    /// How many times to rewrite [default: as the file says]
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// Print the word, without spaces
    #[arg(long)]
    print: bool,
    /// Draw its lines as .png or .svg, or clothe them in bark as .glb
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Each seed draws other lots
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
    /// Keep the turtle in the plane
    #[arg(long = "2d")]
    is_flat: bool,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long, requires = "output")]
    force: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let output = args
        .output
        .as_deref()
        .map(|file| Output::new(file, args.force).reading([&args.file]).check())
        .transpose()?;
    let mut grammar = Grammar::read(&args.file)?;
    if let Some(steps) = args.steps {
        grammar = grammar.with_steps(steps);
    }
    let space = if args.is_flat { Space::Flat } else { Space::Solid };
    let word = grammar.derive(args.seed, space)?;
    match &output {
        Some(file) if file.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("glb")) => {
            let (mut dna, mut export) = (Dna::default(), Export::default());
            (dna.branch_width, dna.roots, dna.knots, dna.stubs) = (0.025, 0.0, 0.0, 0.0);
            (dna.grammar, export.space, export.seed) =
                (Some(Arc::new(grammar.clone())), space, args.seed);
            export.write(&dna, file)?;
        }
        Some(file) => word.draw()?.write(file)?,
        None => {}
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match &args.output {
        _ if args.print => writeln!(out, "{word}")?,
        Some(file) => writeln!(out, "{}", file.display())?,
        None => eprintln!(
            "The word has {} symbols. `--print` prints it, and `-o FILE` draws it.",
            word.len()
        ),
    }
    Ok(out.flush()?)
}
