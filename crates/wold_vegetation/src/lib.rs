//! Where plants and rocks stand, how they look at every distance, and which to draw.
//!
//! Rules and paint give maps, which are scattered into plots, which are culled into runs to draw.
//!
//! This crate serves the other Wold crates. Its types mirror the baked files, and change with them.
#![doc(hidden)]

pub mod cull;
mod cuts;
mod felling;
mod field;
mod instance;
mod layer;
mod maps;
mod pattern;
mod plot;
mod ranges;
mod scatter;
pub mod species;

pub use cuts::Cuts;
pub use felling::Stumps;
pub use field::Field;
pub use instance::{Address, Instance};
pub use layer::{Companions, Layer, MAX_LAYERS};
pub use maps::{Habitat, PackedMaps, SectorMaps};
pub use pattern::{Pattern, most_density};
pub use plot::{Chunk, Edits, Plot, Sprout};
pub use ranges::{Eye, FADE, Ranges};
pub use scatter::Scatter;
