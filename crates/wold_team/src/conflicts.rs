//! Lists the places that a merge could not settle. Nothing here writes a file.

use std::fmt::{self, Display};

use wold_core::Result;
use wold_merge::{Area, Overlap};

use crate::Repository;
use crate::git::printable;

/// A place of less than this many metres across is given as a point, with no size.
const POINT_SIZE: f64 = 1.5;
/// Areas that are less than this many metres apart touch.
const TOUCHING_GAP: f64 = 1e-6;

/// Which work stays where there is a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// The user's version, in a rebase too.
    Mine,
    /// The other side's version.
    Theirs,
    /// Both sides' sculpting, added up.
    Both,
}

/// A place that both sides of a merge changed in different ways. It may reach over several sectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// What lies there, in words.
    pub what: String,
    /// Where it lies in the world, if anywhere.
    pub area: Option<Area>,
    /// The user's version and the other side's, in words.
    pub sides: [String; 2],
    /// Whether [`Keep::Both`] means anything here.
    pub can_sum: bool,
    /// The overlaps that it is made of. There is at least one.
    pub overlaps: Vec<OverlapId>,
}

/// Names the part of a [`Conflict`] that lies in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverlapId {
    /// The file's path within the world.
    pub path: String,
    /// The overlap's key within that file.
    pub key: String,
}

/// What lies at a place, with the centre and size of its area if it has one.
pub(crate) fn place_in_words(what: &str, area: Option<Area>) -> String {
    let mut words = printable(what);
    let Some([low, high]) = area else { return words };
    let centre = low.midpoint(high);
    words += &format!(" at {:.0},{:.0}", centre.x, centre.y);
    let size = high - low;
    if size.max_element() >= POINT_SIZE {
        words += &format!(" ({:.0} by {:.0} m)", size.x, size.y);
    }
    words
}

impl Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&place_in_words(&self.what, self.area))
    }
}

impl Conflict {
    /// The path within the world of a file that has this conflict.
    pub fn path(&self) -> &str {
        &self.overlaps[0].path
    }

    /// Whether two conflicts are one place, as those on both sides of a sector's border are.
    fn touches(&self, other: &Self) -> bool {
        let Some([low, high]) = self.area else { return false };
        let Some([other_low, other_high]) = other.area else { return false };
        let gap = low.max(other_low) - high.min(other_high);
        self.what == other.what && gap.max_element() < TOUCHING_GAP
    }

    /// Takes in a conflict that it touches.
    fn absorb(&mut self, other: Self) {
        if let (Some([low, high]), Some([other_low, other_high])) = (self.area, other.area) {
            self.area = Some([low.min(other_low), high.max(other_high)]);
        }
        // The larger of the two says what the sides did.
        if other.overlaps.len() >= self.overlaps.len() {
            self.sides = other.sides;
        }
        self.overlaps.extend(other.overlaps);
    }
}

impl Repository {
    /// The places that wait for a choice. Those that the user has settled by hand are left out.
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        let files = self.unmerged_files()?;
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let world = self.world()?;
        let is_mine_second = self.is_mine_second();
        let mut all: Vec<Conflict> = Vec::new();
        for file in &files {
            let edits = file.edits(&world)?;
            for Overlap { key, what, area, sides, can_sum } in file.open_overlaps(&world, &edits)? {
                let mut sides = sides.map(|side| printable(&side));
                if is_mine_second {
                    sides.reverse();
                }
                let overlaps = vec![OverlapId { path: file.path.clone(), key }];
                let mut new = Conflict { what, area, sides, can_sum, overlaps };
                // One choice on both sides of a border leaves no seam.
                while let Some(index) = all.iter().position(|old| new.touches(old)) {
                    new.absorb(all.remove(index));
                }
                all.push(new);
            }
        }
        Ok(all)
    }

    /// The world's files that git has left unmerged, whether or not they need a choice.
    pub fn unmerged_paths(&self) -> Result<Vec<String>> {
        Ok(self.git.unmerged()?.into_keys().collect())
    }
}
