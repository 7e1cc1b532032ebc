//! Level of detail: which tiles to load, and which patches to draw.
//!
//! Geometry follows screen-space error, and shading follows the size of a texel on screen. Both
//! change gradually over time, so neither motion nor a late tile makes a pop.
//!
//! Each frame, load what [`wanted_tiles`] lists, call [`PatchSelection::update`], and draw
//! [`PatchSelection::patches`].

mod key_map;
mod morph;
mod planner;
mod relief;
mod select;
mod view;
mod wanted;

pub use key_map::{KeyHasher, KeyMap};
pub use relief::LodStamps;
pub use select::{Patch, PatchSelection};
pub use view::{Lens, LodTolerance, LodView};
pub use wanted::wanted_tiles;
