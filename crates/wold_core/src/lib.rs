//! The words that all Wold crates share: coordinates, noise, file headers and diagnostics.
//!
//! Space is in metres, with x east, y up and z south.

mod cache;
mod error;
mod file;
mod grid;
mod held;
pub mod noise;
mod object;
mod outline;
mod raster;
mod scenery;
#[cfg(feature = "text")]
mod text;

pub use cache::Cache;
pub use error::{Error, IoContext, Result, closest_word};
pub use file::{ContentId, FileFormat, refuse_lfs_pointer, replace_file};
pub use grid::{Grid, Rect, SECTOR_CELLS, TileKey};
pub use held::patiently;
pub use object::{ObjectId, Placement, Properties};
pub use outline::{Outline, Reach};
pub use raster::Raster;
pub use scenery::{Sky, Viewpoint};
#[cfg(feature = "text")]
pub use text::TextFile;

/// Hears how far long work has come: the stage's name, the steps done, and the steps in all.
pub type Progress<'a> = &'a (dyn Fn(&str, u64, u64) + Sync);
