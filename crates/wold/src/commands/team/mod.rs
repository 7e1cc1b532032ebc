//! The commands of teamwork, and the locks that other commands take.

mod locks;
mod resolve;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use wold_core::Error;
use wold_source::editing::{self, Draft};
use wold_team::{Conflict, Markers, Repository, Synced};

use self::resolve::{Resolve, list_conflicts};
use super::print_json;
use crate::open::{source_folder, warn};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make git merge and compare this world; run it once in each clone
    #[command(after_help = "Example:\n  wold git-setup my_game/island --lfs")]
    GitSetup {
        /// A source folder, inside a git repository
        world: PathBuf,
        /// Keep sectors, models, textures and films in Git LFS
        #[arg(long)]
        lfs: bool,
    },
    /// Reserve layers and sectors, all or none; editing does this by itself
    #[command(after_help = "Example:\n  wold lock island village 4500,6200")]
    Lock {
        /// A source folder
        world: PathBuf,
        /// A layer's name; a sector as X_Z; the sectors at X,Z or over X,Z,X,Z; or a file's path
        #[arg(required = true, allow_hyphen_values = true)]
        what: Vec<String>,
    },
    /// Release locks, or break a stale one
    #[command(after_help = "Examples:\n  wold unlock island\n  wold unlock island 17_24 --force")]
    Unlock {
        /// A source folder
        world: PathBuf,
        /// As for `lock` [default: all of yours whose work is on the team's branch]
        #[arg(allow_hyphen_values = true)]
        what: Vec<String>,
        /// Also if it is another's, or its work is not on the team's branch
        #[arg(long)]
        force: bool,
    },
    /// List who holds what
    #[command(after_help = "Example:\n  wold locks island")]
    Locks {
        /// A source folder
        world: PathBuf,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Say in words what has changed since a revision
    #[command(after_help = "Example:\n  wold diff island HEAD~3")]
    Diff {
        /// A source folder
        world: PathBuf,
        /// [default: the last commit]
        #[arg(value_name = "REV")]
        revision: Option<String>,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// List the places that a merge could not settle, or choose what stays there
    #[command(
        after_help = "Examples:\n  wold resolve island\n  wold resolve island 2 --theirs\n  wold resolve island --mine"
    )]
    Resolve(Resolve),
    /// Commit the world, pull, check, push and unlock
    #[command(after_help = "Example:\n  wold sync island -m \"Dig the mill pond\"")]
    Sync {
        /// A source folder
        world: PathBuf,
        /// [default: what changed]
        #[arg(short, long, allow_hyphen_values = true)]
        message: Option<String>,
    },
}

impl Command {
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::GitSetup { world, lfs } => set_up(world, *lfs),
            Self::Lock { world, what } => locks::lock(&open_repository(world)?, what),
            Self::Unlock { world, what, force } => {
                locks::unlock(&open_repository(world)?, what, *force)
            }
            Self::Locks { world, json } => locks::list(&open_repository(world)?, *json),
            Self::Diff { world, revision, json } => {
                diff(&open_repository(world)?, revision.as_deref(), *json)
            }
            Self::Resolve(args) => args.run(),
            Self::Sync { world, message } => sync(world, message.as_deref()),
        }
    }
}

/// Runs commands on a world, locks what they touched if it is a team's, and saves.
pub(super) fn change<T>(
    world: &Path,
    commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>,
) -> wold_core::Result<T> {
    let folder = source_folder(world)?;
    editing::change_guarded(&|paths| admit(folder, paths), folder, commands)
}

/// Locks the `paths` that a command is about to save, if the world in `folder` is a team's.
pub(super) fn admit(folder: &Path, paths: &[String]) -> wold_core::Result<()> {
    warn(&wold_team::admit(folder, paths)?);
    Ok(())
}

/// Tells a team's clone what to run if it lacks the drivers, or if git cannot be used in it.
pub(crate) fn warn_if_not_set_up(folder: &Path) {
    let readiness = match Repository::of_team(folder) {
        Ok(Some(repository)) => repository.check_drivers(),
        Ok(None) => Ok(()),
        Err(error) => Err(error),
    };
    if let Err(error) = readiness {
        warn(&[error]);
    }
}

/// An error for each conflict that waits for a choice in the world in `folder`.
pub(super) fn conflict_errors(folder: &Path) -> Vec<Error> {
    // Where git cannot be used, `warn_if_not_set_up` says so.
    let Ok(Some(repository)) = Repository::of_team(folder) else { return Vec::new() };
    let to_error = |conflict: &Conflict| {
        let cause = format!("conflict: both sides of a merge changed {conflict}");
        Error::new(folder.join(conflict.path()), cause, "run `wold resolve`")
    };
    match repository.conflicts() {
        Ok(conflicts) => conflicts.iter().map(to_error).collect(),
        Err(error) => vec![error],
    }
}

/// Opens the repository of a `WORLD` argument, with a warning if this clone is not set up.
fn open_repository(world: &Path) -> wold_core::Result<Repository> {
    let folder = source_folder(world)?;
    let repository = Repository::open(folder)?;
    warn_if_not_set_up(folder);
    Ok(repository)
}

fn print_note(note: String) {
    eprintln!("note: {note}");
}

fn set_up(world: &Path, adds_lfs: bool) -> Result<()> {
    for note in wold_team::set_up(source_folder(world)?, &std::env::current_exe()?, adds_lfs)? {
        eprintln!("warning: {note}");
    }
    let world = world.display();
    eprintln!("git now merges {world}; commit its .gitattributes, and run this in each clone");
    Ok(())
}

fn diff(repository: &Repository, revision: Option<&str>, as_json: bool) -> Result<()> {
    let changes = repository.diff(revision)?;
    if as_json {
        let files = changes.0.iter().map(|file| {
            let words: Value = file.changes.iter().map(|change| change.words.as_str()).collect();
            json!({"path": file.path, "changes": words})
        });
        let totals = changes.totals();
        return print_json(&json!({
            "objects": totals.things,
            "area_m2": totals.square_metres,
            "greatest_change_m": totals.rise,
            "files": files.collect::<Value>(),
        }));
    }
    let mut out = stdout().lock();
    for file in &changes.0 {
        write!(out, "{file}")?;
    }
    writeln!(out, "changed: {}", changes.summary())?;
    Ok(())
}

fn sync(world: &Path, message: Option<&str>) -> Result<()> {
    let repository = Repository::open(source_folder(world)?)?;
    match repository.sync(message, Markers::Write, &mut print_note)? {
        Synced::Done { news, warning } => {
            eprintln!("{news}");
            warn(warning.as_slice());
            Ok(())
        }
        Synced::Stopped(conflicts) => {
            list_conflicts(&conflicts)?;
            let cause = "your work and the team's are in conflict";
            Err(Error::new(world, cause, "choose with `wold resolve`, and sync again").into())
        }
    }
}
