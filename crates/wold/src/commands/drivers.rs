//! The hidden commands that `wold git-setup` has git call.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wold_team::{Versions, drivers};

#[derive(clap::Subcommand)]
#[expect(clippy::enum_variant_names, reason = "they are the commands' names")]
pub(crate) enum Command {
    /// Merge three versions of a file into ours
    #[command(hide = true)]
    GitMerge { base: PathBuf, ours: PathBuf, theirs: PathBuf, path: String },
    /// Compare two versions of a file
    #[command(hide = true)]
    GitDiff {
        /// The path; then the file, id and mode of each version; and more for a rename
        arguments: Vec<String>,
    },
    /// Say what one version of a sector's file holds
    #[command(hide = true)]
    GitText { file: PathBuf },
    /// Release the locks whose work has been pushed
    #[command(hide = true)]
    GitPushed,
}

impl Command {
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::GitMerge { base, ours, theirs, path } => {
                let files = Versions { base, first: ours, second: theirs };
                merge(files.map(PathBuf::as_path), path)?;
            }
            Self::GitDiff { arguments } => diff(arguments)?,
            Self::GitText { file } => {
                let text = drivers::text(file).unwrap_or_else(|error| error.cause + "\n");
                write!(stdout(), "{text}")?;
            }
            Self::GitPushed => {
                for lock in drivers::pushed()? {
                    eprintln!("unlocked {}", lock.part);
                }
            }
        }
        Ok(())
    }
}

/// Fails if conflicts are left, which is how git learns of them.
fn merge(files: Versions<&Path>, path: &str) -> Result<()> {
    let conflicts = drivers::merge(files, path)?;
    if !conflicts.is_empty() {
        let messages: Vec<String> = conflicts.iter().map(ToString::to_string).collect();
        bail!("{}", messages.join("\nerror: "));
    }
    Ok(())
}

/// Prints an error in place of the changes, since a failure would end all of git's diff.
fn diff(arguments: &[String]) -> Result<()> {
    // For an unmerged file, git gives only the path.
    let [path, old_file, _old_id, _old_mode, new_file, ..] = arguments else {
        writeln!(stdout(), "{}\n  unmerged: `wold resolve` lists the places", arguments.join(" "))?;
        return Ok(());
    };
    match drivers::diff(Path::new(old_file), Path::new(new_file), path) {
        Ok(changes) => write!(stdout(), "{changes}")?,
        Err(error) => writeln!(stdout(), "{error}")?,
    }
    Ok(())
}
