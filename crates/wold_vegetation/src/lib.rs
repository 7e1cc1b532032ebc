//! Where plants and rocks stand, how they look at every distance, and which to draw. It knows no engine.
//!
//! A [`VegetationLayer`] is one species and how it is spread. Its instances go through these stages:
//!
//! 1. **Maps.** Each layer's [`Habitat`] and paint give a probability map for each sector, in [`SectorMaps`].
//! 2. **Scattering.** [`Scatter`] thins a blue-noise [`Pattern`] by those maps, into a
//!    [`VegetationCell`]: the [`Instance`]s of one layer over one square of ground.
//! 3. **Changes.** [`CellChanges`] says which of a cell's instances stamps and players have removed.
//! 4. **Culling.** The [`cull`] module finds what a view sees, at the levels of detail of [`LodRanges`].
//!
//! The [`species`] module makes the meshes, textures and impostors that instances are drawn with.
//!
//! A *detail* layer is grass or the like: it is scattered near the camera only, and is no part of play.
//!
//! This crate serves the other Wold crates. Its types mirror the baked files, and change with them.

mod canopy;
mod cell;
mod changes;
pub mod cull;
mod felling;
mod field;
mod instance;
mod layer;
mod maps;
mod pattern;
mod point_grid;
mod ranges;
mod scatter;
pub mod species;

pub use canopy::Crowns;
pub use cell::{CellEdits, InstanceChunk, PendingInstance, VegetationCell};
pub use changes::{CellChanges, hides_placed_plant};
pub use felling::Stumps;
pub use field::ProbabilityField;
pub use instance::{Instance, InstanceAddress};
pub use layer::{Companions, MAX_LAYERS, VegetationLayer};
pub use maps::{Habitat, PackedMaps, SectorGround, SectorMaps};
pub use pattern::{Pattern, max_density};
pub use ranges::{LOD_FADE, LodRanges, VegetationViewer};
pub use scatter::Scatter;
