//! The baked Wold format, and a streaming world without a renderer.
//!
//! A server opens a [`BakedWorld`] and asks it about the ground:
//!
//! ```no_run
//! # fn main() -> wold_core::Result<()> {
//! use wold_baked::{BakedWorld, glam::DVec2};
//!
//! let world = BakedWorld::open("island/baked")?;
//! let height = world.terrain().height(DVec2::new(4000.0, 3500.0));
//! # Ok(()) }
//! ```
//!
//! A renderer drives a [`TerrainStream`], and does its loading for it.

#[doc(hidden)]
pub mod bundles;
mod changes;
#[doc(hidden)]
pub mod fields;
mod folder;
pub mod format;
mod loads;
#[doc(hidden)]
pub mod objects;
#[doc(hidden)]
pub mod stamps;
mod stream;
mod texture;
#[doc(hidden)]
pub mod vegetation;
mod world;

pub use changes::{Change, Save};
pub use format::{BakedMaterial, Manifest};
pub use glam;
#[doc(hidden)]
pub use stream::Renewal;
pub use stream::{TerrainStream, TileLoad};
pub use texture::GroundTexture;
pub use vegetation::{Planted, Standing};
pub use wold_core::{ObjectId, Placement, Properties};
pub use wold_mesh::Solid;
pub use wold_stream::{Limits, Pool};
pub use wold_terrain::stamps::{Effect, Owner, Painting, Shape, Stamp, StampFault};
pub use wold_terrain::{Area, Footprint, Heightfield, RayHit, Terrain, Triangles};
pub use world::BakedWorld;
