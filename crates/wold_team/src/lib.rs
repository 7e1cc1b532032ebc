//! Lets a team edit one Wold world through git: locks, merges, differences and syncing.
//!
//! It runs `git` and `git lfs`, never through a shell. This is not an API: it serves `wold` and its editor.
#![doc(hidden)]

mod agent;
mod conflicts;
mod diff;
pub mod drivers;
mod git;
mod ledger;
mod locks;
mod repository;
mod server;
mod setup;
mod sync;

pub use agent::{Agent, Job, Report};
pub use conflicts::{Conflict, Keep};
pub use diff::{Changes, FileChanges};
pub use locks::{Claimed, Unlocked};
pub use repository::Repository;
pub use server::Lock;
pub use setup::set_up;
pub use sync::Synced;
