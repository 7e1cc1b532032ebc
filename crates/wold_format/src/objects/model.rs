//! The file of a model.

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat};
use wold_mesh::Model;

use crate::{BakedFile, FileKind, REBAKE, validation};

/// A model, with the resources that its indices mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    /// The nodes, skins and animations.
    pub model: Model,
    /// The resource of each geometry, by the model's index for it.
    pub geometries: Vec<ContentId>,
    /// The resource of each material, by the model's index for it.
    pub materials: Vec<ContentId>,
    /// The name of each material's slot, in the order of `materials`.
    pub slots: Vec<String>,
    /// For each geometry that a negative scale mirrors, the resource of a copy with reversed winding.
    pub mirrored_geometries: Vec<Option<ContentId>>,
    /// The authored level of detail of each node's mesh, or `None` for one that is in every level.
    /// It is empty if the model has no such levels.
    pub levels: Vec<Option<u8>>,
}

/// A model as version 1 of its format has it. This layout never changes.
#[derive(Deserialize)]
struct Version1 {
    model: Model,
    geometries: Vec<ContentId>,
    materials: Vec<ContentId>,
    slots: Vec<String>,
}

impl BakedFile for ModelFile {
    const KIND: FileKind = FileKind::Model;
    const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDMODL", version: 2, name: "model", help: REBAKE };

    fn from_payload(version: u32, payload: &[u8]) -> postcard::Result<Self> {
        if version > 1 {
            return postcard::from_bytes(payload);
        }
        let Version1 { model, geometries, materials, slots } = postcard::from_bytes(payload)?;
        let mirrored_geometries = vec![None; geometries.len()];
        Ok(Self { model, geometries, materials, slots, mirrored_geometries, levels: Vec::new() })
    }

    fn is_valid(&self) -> bool {
        validation::model(self)
    }
}
