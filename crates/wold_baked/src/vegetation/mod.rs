//! A world's vegetation: the baked, less what a game has felled, and what it has planted.
//!
//! This module serves the bake and `bevy_wold`. Its types mirror the baked files, and change with them.

mod files;
mod garden;
mod plan;
mod play;
mod reading;
mod renewal;
mod stream;
mod stumps;
mod version_1;

pub use files::{Directory, Entry, PlotFile, Shelf, Sowing, VegetationIndex};
pub use play::{Planted, Standing};
pub(crate) use reading::Reader;
pub use stream::{Held, Key, Load, Loaded, VegetationStream};
