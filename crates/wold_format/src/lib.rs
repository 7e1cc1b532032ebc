//! The files of a baked or packed Wold world.
//!
//! A baked world is a hash tree. Its [`Manifest`], `world.wold`, names other files by their
//! content, and those name more:
//!
//! ```text
//! Manifest ─┬─ root tiles ── finer tiles
//!           ├─ ground textures
//!           └─ sections ─┬─ "objects":    Catalogue ── zones, stand-ins, models, colliders...
//!                        ├─ "stamps":     StampIndex ── chunks of stamps
//!                        ├─ "vegetation": VegetationIndex ── species, directories ── maps, cells
//!                        └─ a game's own: CustomFile ── more of them
//! ```
//!
//! So opening a world of any size reads one small file, and swapping that file swaps the whole
//! world. A packed world has the same files, gathered into [`Bundle`]s.
//!
//! | To | Use |
//! |---|---|
//! | read files from disk, baked or packed | [`WorldReader`] |
//! | find the root file of a kind of content | [`Manifest::section`] and [`sections`] |
//! | visit every file, whatever its type | [`walk`] |
//! | find damaged files | [`check_files`] |
//! | store a game's own content by place | [`ChunkIndex`] and [`ChunkFile`] |
//! | store it in any other layout | [`CustomFile`] |
//!
//! This crate only encodes and decodes. `wold_bake` writes worlds, `wold_runtime` streams them, and
//! `wold_baked` answers a server's questions about them.

mod bundles;
mod check;
mod chunks;
mod custom;
mod file;
mod graph;
mod kind;
mod landmarks;
mod manifest;
mod objects;
mod reader;
pub mod sections;
mod stamps;
mod texture;
mod tile;
mod validation;
mod vegetation;

pub use bundles::{Bundle, BundleIndex, BundleLinks, CACHED_BUNDLES, REPACK};
pub use check::check_files;
pub use chunks::{ChunkFile, ChunkIndex, ChunkInfo};
pub use custom::{CustomFile, CustomReference};
pub use file::{BakedFile, REBAKE, verify};
pub use graph::{FileRole, Locality, Reference, VisitedFile, walk};
pub use kind::{DATA_FOLDER, FileKind, data_path};
pub use landmarks::Landmark;
pub use manifest::{BakedMaterial, MANIFEST_FILE, Manifest};
pub use objects::{
    BakedObject, Blueprint, BlueprintPart, Catalogue, ColliderFile, CurrentIndices,
    FALLBACK_TEXTURE_SIZE, GeometryFile, MaterialFile, ModelFile, ObjectOrigin, Resource,
    ResourceKind, StandInFile, StandInMesh, ZoneFile, ZoneInfo,
};
pub use reader::{FileSource, WorldReader};
pub use sections::Section;
pub use stamps::{StampChunkFile, StampChunkInfo, StampIndex};
pub use texture::{
    BlockFormat, GroundTexture, TexelEncoding, TextureLayout, TextureLevel, TexturePlace,
    TextureSetSize,
};
pub use tile::TileFile;
pub use vegetation::{
    DirectoryEntry, DirectoryKind, VegetationCellFile, VegetationDirectory, VegetationIndex,
};
pub use wold_geography::{LonLat, LonLatConverter, MapProjection};
