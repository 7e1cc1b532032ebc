//! What all files in the data folder share: a name made from their content, and compression.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, ErrorKind, FileFormat, Result};
use wold_mesh::{LodLevel, ProxyMesh};
use wold_terrain::codec::{compress, decompress};
use wold_vegetation::PackedMaps;
use wold_vegetation::species::Species;

use crate::{
    Catalogue, ColliderFile, FileKind, GeometryFile, MaterialFile, StampChunkFile, StampIndex,
    StandInFile, VegetationDirectory, validation,
};

/// The help for any error in a baked world.
pub const REBAKE: &str = "run `wold bake --force` on the source world";

/// One of Wold's own types that is stored compressed, in a file of its own.
///
/// A game's types use [`CustomFile`](crate::CustomFile) instead.
pub trait BakedFile: Serialize + DeserializeOwned {
    /// The kind of file that holds this type.
    const KIND: FileKind;
    /// The header of that file.
    const FORMAT: FileFormat;

    /// Deserialises the decompressed payload of a file with a format version.
    ///
    /// It has no default, so that each type's deserialiser is compiled once, in this crate.
    fn from_payload(version: u32, payload: &[u8]) -> postcard::Result<Self>;

    /// Whether each index in the value points at something.
    fn is_valid(&self) -> bool {
        true
    }

    /// Returns the bytes of the file, and their id.
    fn encode(&self) -> (Vec<u8>, ContentId) {
        let payload = postcard::to_stdvec(self).expect("plain data serialises");
        // The extension keeps equal payloads of different kinds from sharing an id.
        Self::FORMAT.encode(&(Self::KIND.extension(), payload.len() as u32, compress(&payload)))
    }

    /// Reads the bytes of `file`, which should hold `id`.
    fn decode(bytes: &[u8], file: &Path, id: ContentId) -> Result<Self> {
        let version = Self::FORMAT.stated_version(bytes, file)?;
        let format = FileFormat { version, ..Self::FORMAT };
        let (_extension, length, compressed): (&str, u32, &[u8]) =
            decode_named(&format, bytes, file, id)?;
        let payload =
            decompress(compressed, length as usize).map_err(|error| format.damaged(file, error))?;
        let value =
            Self::from_payload(version, &payload).map_err(|error| format.damaged(file, error))?;
        if !value.is_valid() {
            return Err(format.damaged(file, "its parts do not fit together"));
        }
        Ok(value)
    }
}

/// Implements the trait for the kinds of file that have only one version.
///
/// Each row has the type, its kind, its magic, its name in messages, and perhaps a validator.
macro_rules! single_version_files {
    ($($type:ty, $kind:expr, $magic:literal, $name:literal $(, $is_valid:path)?;)*) => {$(
        impl BakedFile for $type {
            const KIND: FileKind = $kind;
            const FORMAT: FileFormat =
                FileFormat { magic: *$magic, version: 1, name: $name, help: REBAKE };

            fn from_payload(_version: u32, payload: &[u8]) -> postcard::Result<Self> {
                postcard::from_bytes(payload)
            }

            $(fn is_valid(&self) -> bool {
                $is_valid(self)
            })?
        }
    )*};
}

single_version_files! {
    Catalogue, FileKind::Catalogue, b"WOLDCATA", "catalogue", validation::catalogue;
    StandInFile, FileKind::StandIn, b"WOLDFARZ", "stand-in", validation::stand_in;
    GeometryFile, FileKind::Geometry, b"WOLDGEOM", "geometry", validation::geometry;
    MaterialFile, FileKind::Material, b"WOLDMATL", "material", validation::material;
    ColliderFile, FileKind::Collider, b"WOLDCOLL", "collider", validation::collider;
    StampIndex, FileKind::Stamps, b"WOLDSTMP", "index of stamps";
    StampChunkFile, FileKind::StampChunk, b"WOLDSHET", "chunk of stamps", validation::stamp_chunk;
    VegetationDirectory, FileKind::Directory, b"WOLDVDIR", "directory of vegetation";
    PackedMaps, FileKind::Maps, b"WOLDMAPS", "set of probability maps";
    Species, FileKind::Species, b"WOLDSPEC", "species";
    Vec<LodLevel<ProxyMesh>>, FileKind::Index, b"WOLDSKCH", "proxy mesh";
}

/// Checks that a baked file of any kind, with a header or without, is the one named `id`.
pub fn verify(bytes: &[u8], file: &Path, id: ContentId) -> Result<()> {
    if FileFormat::holds(bytes, id) || ContentId::of(bytes) == id {
        return Ok(());
    }
    let error = Error::new(file, "this baked file is cut off or corrupt", REBAKE);
    Err(error.with_kind(ErrorKind::Corrupt))
}

/// Decodes a file that is named for its content, after checking that it is the one named `id`.
pub(crate) fn decode_named<'a, T: Deserialize<'a>>(
    format: &FileFormat,
    bytes: &'a [u8],
    file: &Path,
    id: ContentId,
) -> Result<T> {
    if format.stated_id(bytes, file)? != id {
        return Err(format.damaged(file, "it does not hold what its name says"));
    }
    format.decode(bytes, file)
}
