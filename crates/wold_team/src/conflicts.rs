//! Lists the places that a merge could not settle. Nothing here writes a file.

use std::fmt::{self, Display};

use wold_core::Result;
use wold_source::versions::{Area, Overlap};

use crate::Repository;
use crate::git::printable;

/// What stays at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// The user's version, in a rebase too.
    Mine,
    /// The other.
    Theirs,
    /// Both sides' sculpting, added up.
    Both,
}

/// One place, which may reach over several sectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// What lies there, in words.
    pub what: String,
    /// Where, if anywhere.
    pub area: Option<Area>,
    /// Mine and theirs, in words.
    pub sides: [String; 2],
    /// Whether [`Keep::Both`] means anything here.
    pub can_sum: bool,
    /// Each file's path, and the overlap's key there.
    pub overlaps: Vec<(String, String)>,
}

pub(crate) fn where_in_words(what: &str, area: Option<Area>) -> String {
    let place = area.map(|[low, high]| (low.midpoint(high), high - low));
    printable(&match place {
        None => what.into(),
        Some((at, size)) if size.max_element() < 1.5 => {
            format!("{what} at {:.0},{:.0}", at.x, at.y)
        }
        Some((at, size)) => {
            format!("{what} at {:.0},{:.0} ({:.0} by {:.0} m)", at.x, at.y, size.x, size.y)
        }
    })
}

impl Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&where_in_words(&self.what, self.area))
    }
}

impl Conflict {
    /// Whether two conflicts are one place, as those on both sides of a sector's border are.
    fn touches(&self, other: &Self) -> bool {
        let Some((one, another)) = self.area.zip(other.area) else { return false };
        let gap = one[0].max(another[0]) - one[1].min(another[1]);
        self.what == other.what && gap.max_element() < 1e-6
    }

    /// Takes in a conflict that it touches.
    fn absorb(&mut self, other: Self) {
        if let (Some([low, high]), Some([other_low, other_high])) = (self.area, other.area) {
            self.area = Some([low.min(other_low), high.max(other_high)]);
        }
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
                let overlaps = vec![(file.path.clone(), key)];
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
