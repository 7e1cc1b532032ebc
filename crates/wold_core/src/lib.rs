//! What all Wold crates share: ids, coordinates, paths, noise, file headers and errors.
//!
//! Space is in metres, with x east, y up and z south.

mod error;
mod file;
mod gameplay;
mod grid;
mod navigation;
pub mod noise;
mod object;
mod outline;
mod raster;
mod retry;
mod scenery;
mod switch;
#[cfg(feature = "text")]
mod text;
mod world_path;

pub use error::{Error, ErrorKind, IoContext, Result, closest_word};
pub use file::{ContentId, FileFormat, refuse_lfs_pointer, replace_file};
pub use gameplay::{Label, Volume};
pub use grid::{Grid, Rect, SECTOR_CELLS, TileKey};
pub use navigation::{AgentKind, NavigationMark};
pub use object::{ObjectId, Placement, Properties};
pub use outline::{Outline, Reach};
pub use raster::Raster;
pub use retry::retry_while_in_use;
pub use scenery::{Sky, Viewpoint};
pub use switch::{Condition, SwitchedContent};
#[cfg(feature = "text")]
pub use text::TextFile;
pub use world_path::WorldPath;

/// A callback for the progress of long work. It gets the stage's name, the steps done, and the steps in all.
pub type Progress<'a> = &'a (dyn Fn(&str, u64, u64) + Sync);
