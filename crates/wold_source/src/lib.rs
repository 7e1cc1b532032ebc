//! The editable Wold world: a folder with `world.toml`, sectors, layers and assets.
//!
//! Make one with [`create`] or [`import`], and read it through [`SourceWorld`]. Every change is
//! all or nothing, whenever the process dies.

mod assets;
mod caches;
mod create;
mod edit_grid;
#[doc(hidden)]
pub mod editing;
mod faults;
mod files;
mod fingerprints;
mod generator;
#[doc(hidden)]
pub mod imports;
pub mod layers;
mod manifest;
mod mapped;
mod names;
mod paint;
mod paint_owners;
mod save;
mod sector;
mod template;
mod vegetation;
#[doc(hidden)]
pub mod versions;
mod watcher;
mod world;

pub use assets::{AssetFault, duplicate_assets};
pub use create::{NewWorld, create};
pub use fingerprints::Fingerprints;
pub use imports::heights::{import, import_bare, import_through};
pub use manifest::{Look, Material, ZoneGrid};
pub use paint::{Paint, Stroke, paint};
pub use save::{ReadLock, recover};
#[doc(hidden)]
pub use vegetation::{Origin, Vegetation};
#[doc(hidden)]
pub use watcher::Watcher;
pub use world::SourceWorld;

/// The name of the file that makes a folder a source world.
pub const MANIFEST_FILE: &str = "world.toml";
