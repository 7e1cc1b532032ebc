//! The files of the objects' section.

mod catalogue;
mod files;
mod model;
mod resource;
mod stand_in;

pub use catalogue::{Blueprint, BlueprintPart, Catalogue, CurrentIndices, ZoneInfo};
pub use files::{
    BakedObject, ColliderFile, FALLBACK_TEXTURE_SIZE, GeometryFile, MaterialFile, ObjectOrigin,
    ZoneFile,
};
pub use model::ModelFile;
pub use resource::{Resource, ResourceKind};
pub use stand_in::{StandInFile, StandInMesh};
