//! A world's stamps: the baked ones, less those that a game has taken away, and the game's own.
//!
//! This module serves the bake and `bevy_wold`. Stamps do not depend on their objects being
//! spawned: baked ones stream by their size, and those of a save are always there.

mod files;
mod overlay;
mod reshaped;
mod stream;

pub use files::{Sheet, SheetFile, SheetInfo, StampIndex};
pub(crate) use overlay::Overlay;
pub use stream::StampStream;
