//! The hidden commands that `wold git-setup` has git call.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wold_team::drivers;

#[derive(clap::Subcommand)]
#[expect(clippy::enum_variant_names, reason = "they are the commands' names")]
pub(crate) enum Command {
    #[command(hide = true)]
    GitMerge { base: PathBuf, ours: PathBuf, theirs: PathBuf, path: String },
    /// The path; then the file, id and mode of each version; and more for a rename
    #[command(hide = true)]
    GitDiff { arguments: Vec<String> },
    #[command(hide = true)]
    GitText { file: PathBuf },
    #[command(hide = true)]
    GitPushed,
}

impl Command {
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::GitMerge { base, ours, theirs, path } => {
                let overlaps = drivers::merge([base, ours, theirs], path)?;
                if !overlaps.is_empty() {
                    bail!(
                        "{}",
                        overlaps
                            .iter()
                            .map(ToString::to_string)
                            .collect::<Vec<_>>()
                            .join("\nerror: ")
                    );
                }
            }
            // A failure would end all of git's diff.
            Self::GitDiff { arguments } => match &arguments[..] {
                [path, old, _, _, new, ..] => {
                    match drivers::diff([old, new].map(Path::new), path) {
                        Ok(changes) => write!(stdout(), "{changes}")?,
                        Err(fault) => writeln!(stdout(), "{fault}")?,
                    }
                }
                unmerged => writeln!(
                    stdout(),
                    "{}\n  unmerged: `wold resolve` lists the places",
                    unmerged.join(" ")
                )?,
            },
            Self::GitText { file } => write!(
                stdout(),
                "{}",
                drivers::text(file).unwrap_or_else(|fault| fault.cause + "\n")
            )?,
            Self::GitPushed => {
                drivers::pushed()?.iter().for_each(|lock| eprintln!("unlocked {}", lock.part))
            }
        }
        Ok(())
    }
}
