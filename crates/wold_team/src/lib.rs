//! Lets a team edit one Wold world through git: locks, merges, differences and syncing.
//!
//! It runs `git` and `git lfs`, never through a shell. This is not an API: it serves `wold` and its editor.
#![doc(hidden)]

mod agent;
mod backup;
mod commit;
mod conflicts;
mod diff;
pub mod drivers;
mod git;
mod ledger;
mod locks;
mod markers;
mod moves;
mod operation;
mod pull;
mod push;
mod remote;
mod repository;
mod resolve;
mod server;
mod setup;
mod sync;
mod unmerged;
mod verify;

pub use agent::{Agent, Job, Report};
pub use conflicts::{Conflict, Keep};
pub use diff::{Changes, FileChanges};
pub use locks::{Claimed, Unlocked, admit};
pub use markers::Markers;
pub use operation::Operation;
pub use repository::Repository;
pub use server::Lock;
pub use setup::set_up;
pub use sync::Synced;

/// Hears at once what the user must be told, such as where a backup is, even if the work then fails.
pub type Notify<'a> = &'a mut dyn FnMut(String);
