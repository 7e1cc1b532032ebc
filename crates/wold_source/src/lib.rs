//! The editable Wold world: a folder with `world.toml`, sector files, layers and assets.
//!
//! | To | Use |
//! |---|---|
//! | make a flat or procedural world | [`create`]; `wold_import` makes one from elevation files |
//! | read settings, heights and paint | [`SourceWorld`] |
//! | read objects, stamps, zones and prefabs | [`layers`] |
//! | change a world, with or without undo | [`editing`] |
//! | write several files at once | [`Save`] |
//! | hear of changes on disk | [`Watcher`] |
//! | compare and merge versions of a file | [`versions`] |
//!
//! Every change is all or nothing, whenever the process dies. [`recover`] reports one that was
//! rolled back. `wold_bake` turns a source world into what a game loads, so a game never links
//! this crate.

mod assets;
mod base;
mod caches;
mod create;
mod detail;
mod diagnostics;
mod edit_grid;
pub mod editing;
mod files;
mod fingerprints;
mod heights;
pub mod imports;
pub mod layers;
mod manifest;
#[cfg(test)]
mod manual;
mod material;
mod names;
mod paint;
pub mod paint_channels;
mod paint_owners;
mod rivers;
mod save;
pub mod sector;
mod template;
mod vegetation;
pub mod versions;
mod watcher;
mod world;

pub use assets::{AssetError, duplicate_assets, is_model};
pub use create::{NewImportedWorld, NewWorld, create, stage_imported_world};
pub use fingerprints::Fingerprints;
pub use layers::CustomContent;
pub use manifest::{EditorSettings, Manifest, ZoneGrid};
pub use material::{
    GeneratedTexture, Material, is_named_as_directx, parse_color, words_of_image_name,
};
pub use paint::{Paint, Stroke, paint};
pub use rivers::{NewRivers, RIVERS_FILE, RiversReport};
pub use save::{ReadLock, Save, recover};
pub use vegetation::{ColliderChoice, MeshSource, Vegetation};
pub use watcher::Watcher;
pub use world::SourceWorld;

/// The name of the file that makes a folder a source world.
pub const MANIFEST_FILE: &str = "world.toml";
