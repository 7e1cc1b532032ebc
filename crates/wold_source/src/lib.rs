//! The editable Wold world: a folder with `world.toml` and one small file for each sector.
//!
//! Make one with [`create`] or [`import`], and read it through [`SourceWorld`]. Every change is
//! all or nothing, whenever the process dies.

mod create;
mod generator;
mod import;
mod manifest;
mod parse;
mod save;
mod sector;
mod template;
mod world;

pub use create::{NewWorld, create};
pub use import::import;
pub use manifest::{Look, Material};
pub use save::ReadLock;
pub use world::SourceWorld;

/// The name of the file that makes a folder a source world.
pub const MANIFEST_FILE: &str = "world.toml";
