//! The commands of teamwork, and the locks that other commands take.

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use wold_core::{Error, Rect};
use wold_source::SourceWorld;
use wold_source::editing::{self, Draft, Part};
use wold_team::{Claimed, Conflict, Keep, Markers, Repository, Synced};

use crate::open::source_folder;
use crate::values::numbers;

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

#[derive(clap::Args)]
pub(crate) struct Resolve {
    /// A source folder
    world: PathBuf,
    /// Their numbers in the list [default: all]
    #[arg(requires = "keep")]
    places: Vec<usize>,
    /// Only the place that is nearest to this
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true, requires = "keep", conflicts_with = "places")]
    at: Option<[f64; 2]>,
    /// Keep your version, in a rebase too
    #[arg(long, group = "keep")]
    mine: bool,
    /// Keep the other
    #[arg(long, group = "keep")]
    theirs: bool,
    /// Add up both sides' sculpting
    #[arg(long, group = "keep")]
    both: bool,
    /// Choose nothing, and merge only the files that need no choice
    #[arg(long, conflicts_with = "keep")]
    auto: bool,
}

fn warn(fault: &Error) {
    eprintln!("warning: {fault}");
}

fn note(note: String) {
    eprintln!("note: {note}");
}

/// Tells a team's clone what to run if it lacks the drivers, or if git cannot be used in it.
pub(crate) fn remind(folder: &Path) {
    let readiness = match Repository::of_team(folder) {
        Ok(Some(team)) => team.check_drivers(),
        Ok(None) => Ok(()),
        Err(error) => Err(error),
    };
    if let Err(error) = readiness {
        warn(&error);
    }
}

/// An error for each place that waits for a choice.
pub(super) fn unsettled(folder: &Path) -> Vec<Error> {
    // Where git cannot be used, `remind` says so.
    let Ok(Some(team)) = Repository::of_team(folder) else { return Vec::new() };
    let as_error = |conflict: &Conflict| {
        Error::new(
            folder.join(conflict.path()),
            format!("conflict: both sides of a merge changed {conflict}"),
            "run `wold resolve`",
        )
    };
    match team.conflicts() {
        Ok(conflicts) => conflicts.iter().map(as_error).collect(),
        Err(error) => vec![error],
    }
}

/// Locks what a command is about to save, in a team's world.
pub(super) fn admit(folder: &Path, paths: &[String]) -> wold_core::Result<()> {
    for warning in wold_team::admit(folder, paths)? {
        warn(&warning);
    }
    Ok(())
}

/// Runs commands, locks what they touched, and saves.
pub(super) fn change<T>(
    world: &Path,
    commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>,
) -> wold_core::Result<T> {
    let folder = source_folder(world)?;
    editing::change_through(&|paths| admit(folder, paths), folder, commands)
}

fn open(world: &Path) -> wold_core::Result<Repository> {
    let folder = source_folder(world)?;
    let repository = Repository::open(folder)?;
    remind(folder);
    Ok(repository)
}

/// A layer that is not there can be named as `layers/NAME.toml`.
fn parts(team: &Repository, words: &[&String]) -> wold_core::Result<BTreeSet<Part>> {
    let (folder, mut parts) = (team.folder(), BTreeSet::new());
    let grid = *SourceWorld::open(folder)?.grid();
    for word in words {
        let path = Path::new(word)
            .strip_prefix(folder)
            .map_or(word.to_string(), |path| path.to_string_lossy().into())
            .replace('\\', "/");
        let sectors = match (
            numbers::<2>(word).map(|[x, z]| [x, z, x, z]).or(numbers::<4>(word)),
            Part::of(&format!("terrain/base/{word}.wsec")).or(Part::of(&path)),
        ) {
            (Ok([x, z, other_x, other_z]), _) => {
                let [first, last] =
                    [[x.min(other_x), z.min(other_z)], [x.max(other_x), z.max(other_z)]]
                        .map(|at| grid.to_samples(at).map(|index| index.round() as i32));
                Rect { first, last }.sectors()
            }
            (_, Some(Part::Sector(sector))) => Rect { first: sector, last: sector },
            (_, named) => {
                let layers = folder.join("layers");
                let exists = !word.contains(['/', '\\', '.'])
                    && (layers.join(format!("{word}.toml")).exists() || layers.join(word).is_dir());
                let help = "give a layer's name, X,Z or a file's path; a layer that is yet to come is `layers/NAME.toml`";
                parts.insert(named.or(exists.then(|| Part::layer(word))).ok_or_else(|| {
                    Error::new(folder, format!("`{word}` is no layer or sector"), help)
                })?);
                continue;
            }
        };
        let inside = sectors.intersection(&grid.samples.sectors()).ok_or_else(|| {
            Error::new(
                folder,
                format!("{word} is outside the world"),
                "`wold info` says where it lies",
            )
        })?;
        parts.extend(inside.points().map(Part::Sector));
    }
    Ok(parts)
}

impl Command {
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::GitSetup { world, lfs } => {
                let notes =
                    wold_team::set_up(source_folder(world)?, &std::env::current_exe()?, *lfs)?;
                notes.iter().for_each(|note| eprintln!("warning: {note}"));
                eprintln!(
                    "git now merges {}; commit its .gitattributes, and run this in each clone",
                    world.display()
                );
            }
            Self::Lock { world, what } => {
                let team = open(world)?;
                let parts = parts(&team, &Vec::from_iter(what))?;
                if let Claimed::Refused(fault) | Claimed::Unlocked(fault) = team.claim(&parts) {
                    return Err(fault.into());
                }
                parts.iter().for_each(|part| eprintln!("locked {part}"));
            }
            Self::Unlock { world, what, force } => {
                // Places may start with a minus, so a flag after them arrives as one of them.
                let (flags, words): (Vec<_>, Vec<_>) =
                    what.iter().partition(|word| *word == "--force");
                let team = open(world)?;
                let unlocked = team.unlock(&parts(&team, &words)?, *force || !flags.is_empty())?;
                for lock in &unlocked.released {
                    match lock.is_mine {
                        true => eprintln!("unlocked {}", lock.part),
                        false => eprintln!(
                            "warning: broke {}'s lock on {}; tell them, since their work there may now conflict",
                            lock.owner, lock.part
                        ),
                    }
                }
                unlocked.kept.iter().for_each(|lock| {
                    eprintln!("kept {}, whose work is not on the team's branch", lock.part)
                });
                if unlocked.released.len() + unlocked.kept.len() == 0 {
                    eprintln!("there was nothing to unlock");
                }
            }
            Self::Locks { world, json } => list_locks(&open(world)?, *json)?,
            Self::Diff { world, revision, json } => {
                diff(&open(world)?, revision.as_deref(), *json)?
            }
            Self::Resolve(args) => args.run()?,
            Self::Sync { world, message } => {
                let team = Repository::open(source_folder(world)?)?;
                match team.sync(message.as_deref(), Markers::Write, &mut note)? {
                    Synced::Done { news, warning } => {
                        eprintln!("{news}");
                        warning.iter().for_each(warn);
                    }
                    Synced::Stopped(conflicts) => {
                        list_conflicts(&conflicts)?;
                        return Err(Error::new(
                            world,
                            "your work and the team's are in conflict",
                            "choose with `wold resolve`, and sync again",
                        )
                        .into());
                    }
                }
            }
        }
        Ok(())
    }
}

fn list_locks(team: &Repository, as_json: bool) -> Result<()> {
    let (locks, mut out) = (team.locks()?, stdout().lock());
    if as_json {
        let each = locks.iter().map(|lock| json!({"what": lock.part.to_string(), "path": lock.part.path(), "owner": lock.owner, "since": lock.since, "mine": lock.is_mine}));
        return Ok(writeln!(out, "{:#}", json!({"locks": each.collect::<Value>()}))?);
    }
    if locks.is_empty() {
        eprintln!("nothing is locked");
    }
    for lock in locks {
        writeln!(
            out,
            "{:24}  {}{}  since {}",
            lock.part.to_string(),
            lock.owner,
            if lock.is_mine { " (you)" } else { "" },
            lock.since
        )?;
    }
    Ok(())
}

fn diff(team: &Repository, revision: Option<&str>, as_json: bool) -> Result<()> {
    let (changes, mut out) = (team.diff(revision)?, stdout().lock());
    if as_json {
        let files = changes.0.iter().map(|file| json!({"path": file.path, "changes": file.changes.iter().map(|change| change.words.as_str()).collect::<Value>()}));
        let wold_team::Totals { things: objects, square_metres: area, rise } = changes.totals();
        return Ok(writeln!(
            out,
            "{:#}",
            json!({"objects": objects, "area_m2": area, "greatest_change_m": rise, "files": files.collect::<Value>()})
        )?);
    }
    changes.0.iter().try_for_each(|file| write!(out, "{file}"))?;
    Ok(writeln!(out, "changed: {}", changes.summary())?)
}

fn list_conflicts(conflicts: &[Conflict]) -> Result<()> {
    for (number, conflict) in (1..).zip(conflicts) {
        let (files, [mine, theirs]) = (
            BTreeSet::from_iter(conflict.overlaps.iter().map(|overlap| overlap.path.as_str())),
            &conflict.sides,
        );
        writeln!(
            stdout(),
            "{number}  {conflict}, in {}\n     mine: {mine}\n   theirs: {theirs}",
            Vec::from_iter(files).join(", ").replace(char::is_control, "?")
        )?;
    }
    Ok(())
}

impl Resolve {
    fn run(&self) -> Result<()> {
        let team = open(&self.world)?;
        let all = team.conflicts()?;
        let keep = [(self.mine, Keep::Mine), (self.theirs, Keep::Theirs), (self.both, Keep::Both)]
            .into_iter()
            .find_map(|(is_given, keep)| is_given.then_some(keep));
        let numbered = |number: &usize| {
            number.checked_sub(1).and_then(|index| all.get(index)).cloned().ok_or_else(|| {
                Error::new(
                    &self.world,
                    format!("there is no conflict {number}"),
                    "`wold resolve` alone lists them",
                )
            })
        };
        let chosen = match self.at {
            Some(at) => {
                let away = all.iter().filter_map(|conflict| {
                    conflict.area.map(|[low, high]| {
                        (low.max(at.into()).min(high).distance(at.into()), conflict)
                    })
                });
                away.min_by(|one, other| one.0.total_cmp(&other.0))
                    .map(|(_, conflict)| conflict.clone())
                    .into_iter()
                    .collect()
            }
            None if keep.is_some() && self.places.is_empty() => all.clone(),
            None => self.places.iter().map(numbered).collect::<wold_core::Result<_>>()?,
        };
        let left = match keep {
            Some(keep) => team.resolve(&chosen, keep, Markers::Write, &mut note)?,
            None if self.auto => team.resolve(&[], Keep::Mine, Markers::Write, &mut note)?,
            None => all,
        };
        list_conflicts(&left)?;
        eprintln!("{}", self.next_step(&team, &left)?);
        Ok(())
    }

    /// What the user should do next, with these conflicts `left`.
    fn next_step(&self, team: &Repository, left: &[Conflict]) -> Result<String> {
        if !left.is_empty() {
            return Ok("choose with --mine or --theirs, for all of these or by number".into());
        }
        let unmerged = team.unmerged_paths()?;
        if !unmerged.is_empty() {
            return Ok(format!(
                "these files are still unmerged, and need no choice: {}\n  help: run `wold resolve {} --auto`; settle a link or a submodule with git",
                unmerged.join(", ").replace(char::is_control, "?"),
                self.world.display()
            ));
        }
        Ok(match team.operation()? {
            Some(operation) => format!("all is settled: go on with {}", operation.next_command()),
            None => "there are no conflicts".into(),
        })
    }
}
