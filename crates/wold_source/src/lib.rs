//! The editable Wold world: a folder with `world.toml`, sectors, layers and assets.
//!
//! Make one with [`create`] or with `wold_import`, and read it through [`SourceWorld`]. Every change is
//! all or nothing, whenever the process dies.

mod assets;
mod base;
mod caches;
mod create;
mod edit_grid;
#[doc(hidden)]
pub mod editing;
mod faults;
mod files;
mod fingerprints;
pub mod imports;
pub mod layers;
mod manifest;
pub mod mapped;
mod names;
mod paint;
mod paint_owners;
mod save;
pub mod sector;
mod template;
mod vegetation;
pub mod versions;
mod watcher;
mod world;

pub use assets::{AssetFault, duplicate_assets};
pub use create::{NewWorld, create, stage_imported_world};
pub use fingerprints::Fingerprints;
pub use manifest::{Look, Material, ZoneGrid};
pub use paint::{Paint, Stroke, paint};
pub use save::{ReadLock, Save, recover};
#[doc(hidden)]
pub use vegetation::{Origin, Vegetation};
#[doc(hidden)]
pub use watcher::Watcher;
pub use world::SourceWorld;

/// The name of the file that makes a folder a source world.
pub const MANIFEST_FILE: &str = "world.toml";
