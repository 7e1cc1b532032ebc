//! Three-way merging of text and TOML. It reads no file, and knows nothing of git.

mod chunks;
pub mod fields;
pub mod lines;
mod moves;
mod order;
pub mod text;

use std::collections::BTreeMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};

pub use self::lines::{MarkedText, is_plain_text};
pub use self::moves::{Aligned, LayerVersions, align_moves};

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

/// For a file that cannot be taken apart.
pub fn whole(path: &str, sides: [Version; 2], choices: &Choices) -> Merged {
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
pub fn agreed<'a, T: ?Sized>(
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
