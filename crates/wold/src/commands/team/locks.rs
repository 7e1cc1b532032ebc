//! `wold lock`, `wold unlock` and `wold locks`.

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use wold_core::{Error, Grid, Rect, WorldPath};
use wold_source::SourceWorld;
use wold_source::editing::LockUnit;
use wold_team::{Claimed, Repository, Unlocked};

use crate::commands::print_json;
use crate::values::numbers;

/// Locks all that `words` name, or nothing.
pub(super) fn lock(repository: &Repository, words: &[String]) -> Result<()> {
    let parts = parse_parts(repository.folder(), words)?;
    if let Claimed::Refused(error) | Claimed::Unlocked(error) = repository.claim(&parts) {
        return Err(error.into());
    }
    for part in parts {
        eprintln!("locked {part}");
    }
    Ok(())
}

/// Releases the locks on what `words` name, or with none all of the user's whose work is shared.
pub(super) fn unlock(repository: &Repository, words: &[String], force: bool) -> Result<()> {
    // Places may start with a minus, so a flag after them arrives as one of them.
    let (flags, words): (Vec<String>, Vec<String>) =
        words.iter().cloned().partition(|word| word == "--force");
    let parts = parse_parts(repository.folder(), &words)?;
    let Unlocked { released, kept } = repository.unlock(&parts, force || !flags.is_empty())?;
    for lock in &released {
        if lock.is_mine {
            eprintln!("unlocked {}", lock.part);
        } else {
            eprintln!(
                "warning: broke {}'s lock on {}; tell them, since their work there may now conflict",
                lock.owner, lock.part
            );
        }
    }
    for lock in &kept {
        eprintln!("kept {}, whose work is not on the team's branch", lock.part);
    }
    if released.is_empty() && kept.is_empty() {
        eprintln!("there was nothing to unlock");
    }
    Ok(())
}

/// Prints who holds what.
pub(super) fn list(repository: &Repository, as_json: bool) -> Result<()> {
    let locks = repository.locks()?;
    if as_json {
        let locks = locks.iter().map(|lock| {
            json!({
                "what": lock.part.to_string(),
                "path": lock.part.path(),
                "owner": lock.owner,
                "since": lock.since,
                "mine": lock.is_mine,
            })
        });
        return print_json(&json!({"locks": locks.collect::<Value>()}));
    }
    if locks.is_empty() {
        eprintln!("nothing is locked");
    }
    let mut out = stdout().lock();
    for lock in locks {
        let what = lock.part.to_string();
        let you = if lock.is_mine { " (you)" } else { "" };
        writeln!(out, "{what:24}  {}{you}  since {}", lock.owner, lock.since)?;
    }
    Ok(())
}

/// The sectors and layers that some arguments name, in the world in `folder`.
fn parse_parts(folder: &Path, words: &[String]) -> wold_core::Result<BTreeSet<LockUnit>> {
    let grid = *SourceWorld::open(folder)?.grid();
    let mut parts = BTreeSet::new();
    for word in words {
        let sectors = match sectors_at(&grid, word) {
            Some(sectors) => sectors,
            None => match part_named(folder, word)? {
                LockUnit::Sector(sector) => Rect { first: sector, last: sector },
                layer @ LockUnit::Layer(_) => {
                    parts.insert(layer);
                    continue;
                }
            },
        };
        let Some(inside) = sectors.intersection(&grid.samples.sectors()) else {
            let cause = format!("{word} is outside the world");
            return Err(Error::new(folder, cause, "`wold info` says where it lies"));
        };
        parts.extend(inside.points().map(LockUnit::Sector));
    }
    Ok(parts)
}

/// The sectors at `X,Z` or over `X,Z,X,Z`, if `word` is one of those.
fn sectors_at(grid: &Grid, word: &str) -> Option<Rect> {
    let [x, z, other_x, other_z] = match numbers(word) {
        Ok([x, z]) => [x, z, x, z],
        Err(_) => numbers(word).ok()?,
    };
    let nearest_sample = |at| grid.to_samples(at).map(|index| index.round() as i32);
    let first = nearest_sample([x.min(other_x), z.min(other_z)]);
    let last = nearest_sample([x.max(other_x), z.max(other_z)]);
    Some(Rect { first, last }.sectors())
}

/// Reads a sector as `X_Z`, the path of a sector's or a layer's file, or the name of a layer.
///
/// A layer that is not there yet can only be named by its path.
fn part_named(folder: &Path, word: &str) -> wold_core::Result<LockUnit> {
    let path = WorldPath::within(folder, Path::new(word)).unwrap_or_else(|| WorldPath::new(word));
    if let Some(part) = LockUnit::of(&format!("terrain/base/{word}.wsec")).or(LockUnit::of(&path)) {
        return Ok(part);
    }
    let layers = folder.join("layers");
    let is_name = !word.contains(['/', '\\', '.']);
    if is_name && (layers.join(format!("{word}.toml")).exists() || layers.join(word).is_dir()) {
        return Ok(LockUnit::layer(word));
    }
    let help = "give a layer's name, X,Z or a file's path; a layer that is yet to come is \
                `layers/NAME.toml`";
    Err(Error::new(folder, format!("`{word}` is no layer or sector"), help))
}
