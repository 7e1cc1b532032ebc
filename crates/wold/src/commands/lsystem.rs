//! `wold lsystem`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use wold_flora::{Dna, Export, Grammar, Space};

use super::{has_extension, print_path};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Lsystem {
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
    /// Each seed makes other random choices
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
    /// Keep the turtle in the plane
    #[arg(long = "2d")]
    is_flat: bool,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long, requires = "output")]
    force: bool,
}

impl Lsystem {
    pub(super) fn run(&self) -> Result<()> {
        let output = match &self.output {
            Some(file) => Some(Output::new(file, self.force).reading([&self.file]).check()?),
            None => None,
        };
        let mut grammar = Grammar::read(&self.file)?;
        if let Some(steps) = self.steps {
            grammar = grammar.with_steps(steps);
        }
        let word = grammar.derive(self.seed, self.space())?;
        match &output {
            Some(file) if has_extension(file, "glb") => self.write_model(&grammar, file)?,
            Some(file) => word.draw()?.write(file)?,
            None => {}
        }

        if self.print {
            let mut out = BufWriter::new(io::stdout().lock());
            writeln!(out, "{word}")?;
            out.flush()?;
        } else if let Some(file) = &self.output {
            print_path(file)?;
        } else {
            let length = word.len();
            eprintln!(
                "The word has {length} symbols. `--print` prints it, and `-o FILE` draws it."
            );
        }
        Ok(())
    }

    fn space(&self) -> Space {
        if self.is_flat { Space::Flat } else { Space::Solid }
    }

    /// Writes the grammar as a plant of thin, smooth branches.
    fn write_model(&self, grammar: &Grammar, file: &Path) -> Result<()> {
        let mut dna = Dna::default();
        dna.grammar = Some(Arc::new(grammar.clone()));
        dna.branch_width = 0.025;
        dna.roots = 0.0;
        dna.knots = 0.0;
        dna.stubs = 0.0;
        let export = Export { space: self.space(), seed: self.seed, ..Default::default() };
        export.write(&dna, file)?;
        Ok(())
    }
}
