//! Lets a team edit one Wold world through git: locks, merges, differences and syncing.
//!
//! It runs `git` and `git lfs`, never through a shell. The merging itself is in `wold_merge` and
//! `wold_source::versions`; this crate gets the versions from git and gives the results back.
//!
//! | To | Use |
//! |---|---|
//! | prepare a clone | [`set_up`], which registers the [`drivers`] that git calls |
//! | lock before saving | [`admit`], or [`Repository::claim`] and [`Repository::unlock`] |
//! | say what has changed | [`Repository::diff`] |
//! | commit, pull, check and push | [`Repository::sync`] |
//! | settle a merge | [`Repository::conflicts`] and [`Repository::resolve`] |
//! | do all that from an editor, without blocking it | [`Agent`] |
//!
//! The crate serves the `wold` program and its editor, and its API changes with them.

mod agent;
mod backup;
mod commit;
mod conflicts;
mod diff;
pub mod drivers;
mod git;
mod locks;
mod markers;
mod moves;
mod operation;
mod pull;
mod push;
mod remote;
mod repository;
mod resolve;
mod setup;
mod state_file;
mod sync;
mod unmerged;
mod verify;

pub use agent::{Agent, Job, Report};
pub use conflicts::{Conflict, Keep, OverlapId};
pub use diff::{Changes, FileChanges, Totals};
pub use locks::{Claimed, Lock, Unlocked, admit};
pub use markers::Markers;
pub use operation::Operation;
pub use repository::Repository;
pub use setup::set_up;
pub use sync::Synced;
pub use wold_merge::Versions;

/// Hears at once what the user must be told, such as where a backup is, even if the work then fails.
pub type Notify<'a> = &'a mut dyn FnMut(String);
