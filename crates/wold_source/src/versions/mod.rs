//! Compares and merges versions of a world's files. It knows nothing of git.

mod chunks;
mod describe;
mod fields;
mod lines;
mod moves;
mod order;
mod samples;
mod sheet;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_core::Result;

pub use self::describe::{Change, describe};
pub use self::lines::{MarkedText, is_plain_text};
pub use self::moves::{Aligned, LayerVersions, align_moves};
use self::sheet::Sheet;
use crate::SourceWorld;
use crate::sector::SHELVES;

/// What a file holds, or `None` where there is no such file.
pub type Version<'a> = Option<&'a [u8]>;

/// The least and greatest x and z of a place, in metres.
pub type Area = [DVec2; 2];

/// What stays where two versions overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Choice {
    /// The first side.
    First,
    /// The second side.
    Second,
    /// Both sides' sculpting, added up.
    Sum,
}

/// By each overlap's key. The first side stays in those that are left out.
pub type Choices = BTreeMap<String, Choice>;

/// A place that both sides changed, in different ways.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    /// Tells it from the file's others.
    pub key: String,
    /// What it is, in words.
    pub what: String,
    /// Where it lies, if anywhere.
    pub area: Option<Area>,
    /// What each side has there, in words.
    pub sides: [String; 2],
    /// Whether [`Choice::Sum`] means anything here.
    pub can_sum: bool,
}

/// A file with the work of both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    /// `None` if there is to be no file.
    pub bytes: Option<Vec<u8>>,
    /// Chosen for or not.
    pub overlaps: Vec<Overlap>,
}

/// A pattern for each kind of sector file, from the world's folder.
pub fn sector_patterns() -> Vec<String> {
    SHELVES.iter().map(|shelf| format!("{}/*.{}", shelf.folder, shelf.extension)).collect()
}

/// A sector's file that adds nothing to the ground.
pub fn blank(world: &SourceWorld, path: &str) -> Option<Vec<u8>> {
    Sheet::kind(path).map(|kind| Sheet::blank(world, kind))
}

/// Whether a path is that of a TOML file.
pub fn is_text(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".toml")
}

/// Merges what two sides made of a file's `base`. With no overlap, their order makes no difference.
pub fn merge(
    world: &SourceWorld,
    path: &str,
    base: Version,
    sides: [Version; 2],
    choices: &Choices,
) -> Result<Merged> {
    if let Some(&bytes) = agreed(&base, sides.each_ref(), PartialEq::eq) {
        return Ok(Merged { bytes: bytes.map(Vec::from), overlaps: Vec::new() });
    }
    let merged = match Sheet::kind(path) {
        Some(kind) => samples::merge(world, kind, base, sides, choices)?,
        None if is_text(path) => text::merge(world, path, base, sides, choices),
        None => lines::merge(base, sides, choices),
    };
    Ok(merged.unwrap_or_else(|| whole(path, sides, choices)))
}

/// For a file that cannot be taken apart.
fn whole(path: &str, sides: [Version; 2], choices: &Choices) -> Merged {
    let words =
        sides.map(|side| side.map_or("removed".into(), |bytes| format!("{} bytes", bytes.len())));
    let overlap = Overlap {
        key: String::new(),
        what: format!("all of {path}"),
        area: None,
        sides: words,
        can_sum: false,
    };
    Merged {
        bytes: sides[usize::from(choices.get("") == Some(&Choice::Second))].map(Vec::from),
        overlaps: vec![overlap],
    }
}

/// The side that changed something, unless both did and they differ.
fn agreed<'a, T: ?Sized>(
    base: &T,
    [first, second]: [&'a T; 2],
    is_same: impl Fn(&T, &T) -> bool,
) -> Option<&'a T> {
    if is_same(first, second) || is_same(base, second) {
        Some(first)
    } else {
        is_same(base, first).then_some(second)
    }
}
