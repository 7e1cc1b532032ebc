//! Terrain tiles, their codec, level of detail, material rules, stamps and queries.
//!
//! # Tiles and patches
//!
//! A world is a quadtree of [`Tile`]s of 256 by 256 cells. A sector is a tile of level 0, and each
//! level above keeps every other sample; [`Quadrant`] builds those levels. A tile is stored as a
//! [`PackedTile`], through the lossless [`codec`].
//!
//! A tile is drawn as 8 by 8 patches, which form a quadtree of their own. [`lod`] chooses which
//! tiles to load and which patches to draw.
//!
//! # Queries
//!
//! [`Terrain`] answers questions about the ground from the tiles of any [`TileSource`]: heights,
//! normals, materials, ray casts, footprints, and heightfields for colliders. Every cell is split
//! by the diagonal from x+1,z to x,z+1, in pictures and queries alike.
//!
//! # Materials and stamps
//!
//! [`apply_rules`] works out the material [`Weights`] of each sample from a world's [`Rule`]s.
//! [`stamps`] reshape and paint the ground without writing to its tiles. The ground without its
//! stamps is called *untouched*.

mod area;
mod canopy;
pub mod codec;
mod curve;
mod footprint;
mod heightfield;
pub mod lod;
mod patch;
pub mod primitives;
mod provisional;
mod pyramid;
mod query;
mod ray;
pub mod roads;
mod rules;
mod slope_rules;
mod slopes;
mod stamped;
pub mod stamps;
mod tile;
mod weights;

pub use area::Area;
pub use canopy::{Canopy, CanopyMap};
pub use curve::{Curve, CurvePoint, CurveSample};
pub use footprint::Footprint;
pub use heightfield::{Heightfield, Triangles};
pub use patch::{PATCH_CELLS, PatchBounds, stitched_indices};
pub use pyramid::Quadrant;
pub use query::{Terrain, TileSource, sector_height};
pub use ray::RayHit;
pub use rules::{Band, FAR_FROM_WATER, RULE_APRON, Rule, RuleGround, apply_rules, rule_covers};
pub use slope_rules::{SlopeRule, SoftRange};
pub use tile::{PackedTile, Surface, Tile};
pub use weights::{MAX_MATERIALS, Weights};
