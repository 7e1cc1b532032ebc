//! Locks on sectors and layers, which a Git LFS server keeps.
//!
//! A lock is taken before an edit is saved, and is released when that work is on the team's branch.

mod claim;
mod release;
mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wold_core::Error;
use wold_source::editing::LockUnit;

pub use self::claim::{Claimed, admit};
pub use self::release::Unlocked;
use crate::Repository;
use crate::repository::parts_of;
use crate::state_file::StateFile;

/// The locks that this clone has taken: by each one's path, the clone's last commit at the time.
const TAKEN_LOCKS: StateFile<BTreeMap<String, Option<String>>> = StateFile::new("locks.json");

/// A lock on a sector or a layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// What the lock covers.
    pub part: LockUnit,
    /// The name of the user who holds it.
    pub owner: String,
    /// When they took it, as the server writes that.
    pub since: String,
    /// Whether this clone's user holds it.
    pub is_mine: bool,
    /// The server's id for it.
    id: String,
}

impl Lock {
    /// The error for somebody else who wants to edit what this lock covers, in the world in `folder`.
    pub(crate) fn refusal(&self, folder: &Path) -> Error {
        let alternative = match self.part {
            LockUnit::Layer(_) => "use another layer",
            LockUnit::Sector(_) => "work elsewhere",
        };
        Error::new(
            folder.join(self.part.path()),
            format!("{} holds {}, since {}", self.owner, self.part, self.since),
            format!("{alternative}, or ask them to sync; a stale lock can be broken"),
        )
    }
}

impl Repository {
    /// The parts that this clone has locked, as far as it knows.
    pub(crate) fn taken_here(&self) -> BTreeSet<LockUnit> {
        parts_of(TAKEN_LOCKS.read(self).keys())
    }
}
