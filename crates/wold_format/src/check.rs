//! Finds the missing and damaged files of a world.

use std::collections::HashSet;

use wold_core::{Error, Result};
use wold_vegetation::PackedMaps;
use wold_vegetation::species::Species;

use crate::{
    BakedFile, FileRole, GroundTexture, Manifest, Reference, StampChunkFile, TileFile,
    VegetationCellFile, WorldReader, verify, walk,
};

/// Reads every file that a game could ask for, and returns each different error once.
pub fn check_files(reader: &WorldReader, manifest: &Manifest) -> Vec<Error> {
    let mut errors = Vec::new();
    // All the files in a damaged bundle give the same error.
    let mut messages = HashSet::new();
    for visited in walk(reader, manifest.references()) {
        if let Err(error) = visited.and_then(|visited| check_file(reader, manifest, &visited.file))
            && messages.insert(error.to_string())
        {
            errors.push(error);
        }
    }
    errors
}

/// Decodes the files of the ground, stamps and vegetation, and checks the checksum of any other.
fn check_file(reader: &WorldReader, manifest: &Manifest, reference: &Reference) -> Result<()> {
    let id = reference.id;
    let (file, bytes) = reader.bytes(&reference.path())?;
    match reference.role {
        FileRole::Tile(key) => TileFile::decode(&bytes, &file, id, key.level).map(drop),
        FileRole::GroundTexture => {
            let material = manifest.materials.iter().find(|material| material.texture == id);
            let size = material.map_or(1, |material| material.texture_size);
            GroundTexture::decode(&bytes, &file, id, size).map(drop)
        }
        FileRole::StampChunk => StampChunkFile::decode(&bytes, &file, id).map(drop),
        FileRole::Species => Species::decode(&bytes, &file, id).map(drop),
        FileRole::VegetationCell { .. } => VegetationCellFile::decode(&bytes, &file, id).map(drop),
        FileRole::Maps => {
            let maps = PackedMaps::decode(&bytes, &file, id)?.unpack();
            maps.map(drop).map_err(|error| PackedMaps::FORMAT.damaged(&file, error))
        }
        _ => verify(&bytes, &file, id),
    }
}
