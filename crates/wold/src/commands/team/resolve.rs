//! `wold resolve`.

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use wold_baked::glam::DVec2;
use wold_core::Error;
use wold_team::{Conflict, Keep, Markers, Repository};

use super::{open_repository, print_note};
use crate::values::numbers;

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

impl Resolve {
    pub(super) fn run(&self) -> Result<()> {
        let repository = open_repository(&self.world)?;
        let all = repository.conflicts()?;
        let left = match self.keep() {
            Some(keep) => {
                repository.resolve(&self.chosen(all)?, keep, Markers::Write, &mut print_note)?
            }
            None if self.auto => {
                repository.resolve(&[], Keep::Mine, Markers::Write, &mut print_note)?
            }
            None => all,
        };
        list_conflicts(&left)?;
        eprintln!("{}", self.next_step(&repository, &left)?);
        Ok(())
    }

    /// The choice that the flags make, if any.
    fn keep(&self) -> Option<Keep> {
        if self.mine {
            Some(Keep::Mine)
        } else if self.theirs {
            Some(Keep::Theirs)
        } else if self.both {
            Some(Keep::Both)
        } else {
            None
        }
    }

    /// The conflicts that the choice is for: the nearest to `--at`, the numbered ones, or else `all`.
    fn chosen(&self, all: Vec<Conflict>) -> wold_core::Result<Vec<Conflict>> {
        if let Some(at) = self.at {
            return Ok(Vec::from_iter(nearest(all, at.into())));
        }
        if self.places.is_empty() {
            return Ok(all);
        }
        let mut chosen = Vec::new();
        for number in &self.places {
            let Some(conflict) = number.checked_sub(1).and_then(|index| all.get(index)) else {
                let cause = format!("there is no conflict {number}");
                return Err(Error::new(&self.world, cause, "`wold resolve` alone lists them"));
            };
            chosen.push(conflict.clone());
        }
        Ok(chosen)
    }

    /// What the user should do next, with these conflicts `left`.
    fn next_step(&self, repository: &Repository, left: &[Conflict]) -> Result<String> {
        if !left.is_empty() {
            return Ok("choose with --mine or --theirs, for all of these or by number".into());
        }
        let unmerged = repository.unmerged_paths()?;
        if !unmerged.is_empty() {
            return Ok(format!(
                "these files are still unmerged, and need no choice: {}\n  \
                 help: run `wold resolve {} --auto`; settle a link or a submodule with git",
                list_paths(unmerged.iter().map(String::as_str)),
                self.world.display()
            ));
        }
        Ok(match repository.operation()? {
            Some(operation) => format!("all is settled: go on with {}", operation.next_command()),
            None => "there are no conflicts".into(),
        })
    }
}

/// The conflict whose area is nearest to a position. Those with no area do not count.
fn nearest(conflicts: Vec<Conflict>, at: DVec2) -> Option<Conflict> {
    let with_distances = conflicts.into_iter().filter_map(|conflict| {
        let [low, high] = conflict.area?;
        Some((at.max(low).min(high).distance(at), conflict))
    });
    let (_, conflict) = with_distances.min_by(|(one, _), (other, _)| one.total_cmp(other))?;
    Some(conflict)
}

/// Prints each conflict with its number, its files, and what each side has there.
pub(super) fn list_conflicts(conflicts: &[Conflict]) -> Result<()> {
    let mut out = stdout().lock();
    for (number, conflict) in (1..).zip(conflicts) {
        let files = list_paths(conflict.overlaps.iter().map(|overlap| overlap.path.as_str()));
        let [mine, theirs] = &conflict.sides;
        writeln!(out, "{number}  {conflict}, in {files}")?;
        writeln!(out, "     mine: {mine}")?;
        writeln!(out, "   theirs: {theirs}")?;
    }
    Ok(())
}

/// Some paths in order and each once, with nothing in them that a terminal would obey.
fn list_paths<'a>(paths: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(BTreeSet::from_iter(paths)).join(", ").replace(char::is_control, "?")
}
