//! A baked Wold world for servers and tools, without a renderer.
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

mod vegetation;
mod world;

pub use glam;
pub use wold_core::{
    ContentId, Error, ErrorKind, ObjectId, Placement, Properties, Raster, Rect, Result,
};
pub use wold_format::{BakedMaterial, Catalogue, Manifest, Packed};
pub use wold_mesh::Solid;
pub use wold_runtime::vegetation::Standing;
pub use wold_save::{Change, Planted, Save};
pub use wold_stream::{Limits, Pool};
pub use wold_terrain::stamps::{Effect, Owner, Painting, Shape, Stamp, StampFault};
pub use wold_terrain::{Area, Footprint, Heightfield, RayHit, Terrain, Tile, Triangles};
pub use wold_vegetation::{Field, Layer, Plot, SectorMaps};
pub use world::BakedWorld;
