//! A world's stamps: the baked ones, less those that a game has taken away, and the game's own.
//!
//! Stamps do not depend on their objects being
//! spawned: baked ones stream by their size, and those of a save are always there.

mod overlay;
mod reshaped;
mod sheet;
mod stream;

pub use overlay::Overlay;
pub use sheet::Sheet;
pub use stream::StampStream;
