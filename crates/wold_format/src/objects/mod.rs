//! Baked objects

mod catalogue;
mod files;
mod soundness;
mod stand_in;

pub use catalogue::{Blueprint, BlueprintPart, Catalogue, Resource, ResourceKind, ZoneInfo};
pub use files::{
    BakedObject, ColliderFile, GeometryFile, MaterialFile, ModelFile, Packed, TINY_SIZE, ZoneFile,
    verify,
};
pub use stand_in::{StandInFile, StandInMesh};
