//! Baked objects, and their streaming without an engine.
//!
//! This module serves the bake and `bevy_wold`. Its types mirror the baked files, and change with them.

mod catalogue;
mod files;
mod soundness;
mod stand_in;
mod stream;

pub use catalogue::{Blueprint, BlueprintPart, Catalogue, Resource, ResourceKind, ZoneInfo};
pub use files::{
    BakedObject, ColliderFile, GeometryFile, MaterialFile, ModelFile, Packed, TINY_SIZE, ZoneFile,
    verify,
};
pub use stand_in::{StandInFile, StandInMesh};
pub use stream::{
    Host, Key, Look, ObjectStream, Order, Progress, Spawn, TeleportPolicy, ZoneState, ZoneView,
};
