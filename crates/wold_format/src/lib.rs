//! The files of a baked or packed Wold world.

mod bundles;
mod folder;
mod manifest;
mod objects;
mod stamps;
mod texture;
mod vegetation;

pub use bundles::{Bundle, CACHED_BUNDLES, Links, REPACK, Whereabouts};
pub use folder::Folder;
pub use manifest::{
    BakedMaterial, DATA_FOLDER, Kind, MANIFEST_FILE, Manifest, REBAKE, TileFile, data_path,
};
pub use objects::{
    BakedObject, Blueprint, BlueprintPart, Catalogue, ColliderFile, GeometryFile, MaterialFile,
    ModelFile, Packed, Resource, ResourceKind, StandInFile, StandInMesh, TINY_SIZE, ZoneFile,
    ZoneInfo, verify,
};
pub use stamps::{SheetFile, SheetInfo, StampIndex};
pub use texture::GroundTexture;
pub use vegetation::{Directory, Entry, PlotFile, Shelf, VegetationIndex};
