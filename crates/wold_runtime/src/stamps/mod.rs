//! A world's stamps: the baked ones, less those that a game has taken away, and the game's own.
//!
//! Stamps do not depend on their objects being spawned: baked ones stream by their size, and those
//! of a save are always there.

mod chunk;
mod overlay;
mod reshaped;
mod stream;

pub use chunk::StampChunk;
pub use overlay::StampOverlay;
pub use stream::StampStream;
