//! A baked Wold world for servers and tools, with no engine and no renderer.
//!
//! Open a [`BakedWorld`], baked or packed, and ask it about the ground:
//!
//! ```no_run
//! use wold_baked::{BakedWorld, glam::DVec2};
//!
//! let world = BakedWorld::open("island/baked")?;
//! let height = world.terrain().height(DVec2::new(4000.0, 3500.0));
//! # Ok::<(), wold_baked::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | query heights, normals, materials and rays | [`BakedWorld::terrain`] |
//! | give a physics engine its shapes | [`Terrain::heightfields`], [`BakedWorld::colliders`] |
//! | ask for the surface, depth and flow of water | [`BakedWorld::water`] |
//! | find trees and rocks | [`BakedWorld::vegetation`] |
//! | add what players have done | [`BakedWorld::apply`], with the [`Change`]s of a [`Save`] |
//! | hear of damaged files | [`BakedWorld::take_faults`], [`BakedWorld::check`] |
//!
//! Queries read the files that they need, and wait for them. A renderer, which cannot wait, uses
//! the streams of `wold_runtime`.

mod check;
mod ground;
mod nearby;
mod objects;
mod vegetation;
mod water;
mod world;

pub use glam;
pub use nearby::NearbyObject;
pub use objects::ListedObject;
pub use wold_core::{
    ContentId, Error, ErrorKind, Label, ObjectId, Placement, Properties, Raster, Rect, Result,
};
pub use wold_format::{
    BakedFile, BakedMaterial, Catalogue, FileSource, Landmark, LonLat, LonLatConverter, Manifest,
    MapProjection, ObjectOrigin, WorldReader,
};
pub use wold_mesh::Solid;
pub use wold_runtime::vegetation::Standing;
pub use wold_save::{Change, Planted, Save};
pub use wold_stream::{Limits, Pool};
pub use wold_terrain::stamps::{Effect, Owner, Painting, Shape, Stamp, StampError};
pub use wold_terrain::{
    Area, Curve, CurvePoint, CurveSample, Footprint, Heightfield, RayHit, Terrain, Tile, Triangles,
};
pub use wold_vegetation::{ProbabilityField, SectorMaps, VegetationCell, VegetationLayer};
pub use wold_water::{WaterSample, WaterSheet, Waves};
pub use world::BakedWorld;
