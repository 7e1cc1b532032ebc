//! Terrain tiles, their codec, level of detail, material rules and queries.
//!
//! A world is a quadtree of [`Tile`]s of 256 by 256 cells. A sector is a tile of level 0, and each
//! level above keeps every other sample. A tile is drawn as 8 by 8 patches, which form a quadtree
//! of their own. Every cell is split by the diagonal from x+1,z to x,z+1, in pictures and queries
//! alike.
//!
//! [`stamps`] reshape and paint that ground without writing to it.

mod area;
pub mod codec;
mod footprint;
mod heightfield;
pub mod lod;
#[doc(hidden)]
pub mod marks;
mod patch;
mod pyramid;
mod query;
mod ray;
mod rules;
mod slopes;
mod stamped;
pub mod stamps;
mod tile;
mod weights;

pub use area::Area;
pub use footprint::Footprint;
pub use heightfield::{Heightfield, Triangles};
pub use patch::{PATCH_CELLS, PatchBounds, stitched_indices};
pub use pyramid::Quadrant;
pub use query::{Terrain, TileSource, sector_height};
pub use ray::RayHit;
pub use rules::{Band, RULE_APRON, Rule, apply_rules, rule_covers};
pub use tile::{PackedTile, Surface, Tile};
pub use weights::{MAX_MATERIALS, Weights};
