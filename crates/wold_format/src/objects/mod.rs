//! The files of the objects' section.

mod catalogue;
mod files;
mod resource;
mod stand_in;

pub use catalogue::{Blueprint, BlueprintPart, Catalogue, CurrentIndices, ZoneInfo};
pub use files::{
    BakedObject, ColliderFile, GeometryFile, MaterialFile, ModelFile, TINY_SIZE, ZoneFile,
};
pub use resource::{Resource, ResourceKind};
pub use stand_in::{StandInFile, StandInMesh};
