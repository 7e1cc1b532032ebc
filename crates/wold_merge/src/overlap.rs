//! What a merge gives, and how the caller chooses where both sides changed the same place.

use std::collections::BTreeMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::{Side, Version, Versions};

/// The most characters of a side that an overlap quotes.
const QUOTED_CHARACTERS: usize = 100;

/// The least and the greatest x and z of a place, in metres.
pub type Area = [DVec2; 2];

/// What stays where two versions overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Choice {
    /// The first side.
    First,
    /// The second side.
    Second,
    /// Both sides' changes, added up. It counts only where [`Overlap::can_sum`] is set.
    Sum,
}

/// The choice for each [`Overlap::key`]. The first side stays in the overlaps that are left out.
pub type Choices = BTreeMap<String, Choice>;

/// A place that both sides changed, in different ways: a conflict within one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    /// Tells this overlap from the file's others, and stays the same when they are settled.
    pub key: String,
    /// What lies there, in words.
    pub what: String,
    /// Where it lies in the world, if anywhere.
    pub area: Option<Area>,
    /// What the first and the second side have there, in words.
    pub sides: [String; 2],
    /// Whether [`Choice::Sum`] means anything here.
    pub can_sum: bool,
}

/// A file with the work of both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    /// The merged file, or `None` if there is to be no file.
    pub bytes: Option<Vec<u8>>,
    /// Every overlap, whether or not the caller gave a choice for it.
    pub overlaps: Vec<Overlap>,
}

/// Keeps one side's file, as a single overlap. It serves for files that cannot be taken apart.
pub fn merge_whole(path: &str, versions: Versions<Version>, choices: &Choices) -> Merged {
    let sides = versions.sides().map(|side| match side {
        Some(bytes) => format!("{} bytes", bytes.len()),
        None => "removed".into(),
    });
    let key = String::new();
    let bytes = versions.side(chosen_side(choices, &key)).map(Vec::from);
    let overlap =
        Overlap { key, what: format!("all of {path}"), area: None, sides, can_sum: false };
    Merged { bytes, overlaps: vec![overlap] }
}

/// The side that stays in an overlap whose sides cannot be added up.
pub(crate) fn chosen_side(choices: &Choices, key: &str) -> Side {
    if choices.get(key) == Some(&Choice::Second) { Side::Second } else { Side::First }
}

/// Cuts a text down to the length that a message quotes, and marks the cut with an ellipsis.
pub(crate) fn shortened(text: String) -> String {
    if text.chars().count() <= QUOTED_CHARACTERS {
        return text;
    }
    text.chars().take(QUOTED_CHARACTERS - 1).chain(['…']).collect()
}
