//! The envelope of a game's own files, which tools can follow without knowing what is inside.

use std::path::{Path, PathBuf};

use glam::DVec2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, FileFormat, Result};
use wold_terrain::codec::{compress, decompress};

use crate::FileKind;
use crate::file::{REBAKE, decode_named};

const CUSTOM: FileFormat =
    FileFormat { magic: *b"WOLDDATA", version: 1, name: "file of custom content", help: REBAKE };

/// Another [`CustomFile`] that a custom file refers to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomReference {
    /// The file that is referred to.
    pub id: ContentId,
    /// The `x, z` of its content in the world, if it has a place. A pack bundles neighbours together.
    pub position: Option<DVec2>,
}

/// A file of a game's own content: any serde value, and a list of the files that it refers to.
///
/// That list is all that `wold pack` and `wold check` go by, so a file that is left out of it is
/// missing from a pack. For content that lies at places in the world,
/// [`ChunkIndex`](crate::ChunkIndex) and [`ChunkFile`](crate::ChunkFile) are a ready-made layout.
///
/// The value is stored with `postcard`, which is positional. It must be read as the type that it
/// was written as, and that type cannot use serde's `flatten`, `untagged`, `tag` or
/// `skip_serializing_if`.
///
/// ```
/// use wold_format::CustomFile;
///
/// let (bytes, id) = CustomFile::new(&("tide", 1.5_f32), Vec::new())?.encode();
/// let value: (String, f32) = CustomFile::decode(&bytes, &CustomFile::path(id), id)?;
/// assert_eq!(value.1, 1.5);
/// # Ok::<(), wold_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomFile {
    /// This comes first, so that it can be read alone.
    references: Vec<CustomReference>,
    /// The bytes of the value before compression.
    length: u32,
    compressed: Vec<u8>,
}

impl CustomFile {
    /// Wraps a value that refers to the files in `references`. It fails if `postcard` cannot store the type.
    pub fn new<T: Serialize>(value: &T, references: Vec<CustomReference>) -> Result<Self> {
        let payload = postcard::to_stdvec(value).map_err(|error| {
            Error::new(
                std::any::type_name::<T>(),
                format!("this type cannot be baked: {error}"),
                "bake a plain struct or enum, without serde's `flatten`",
            )
        })?;
        Ok(Self { references, length: payload.len() as u32, compressed: compress(&payload) })
    }

    /// The path of the custom file with this content, from the manifest's folder.
    pub fn path(id: ContentId) -> PathBuf {
        FileKind::Custom.path(id)
    }

    /// How many bytes the value takes before compression.
    pub fn payload_bytes(&self) -> usize {
        self.length as usize
    }

    /// Returns the bytes of the file, and their id.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        CUSTOM.encode(self)
    }

    /// Reads the value from the bytes of `file`, which should hold `id`.
    pub fn decode<T: DeserializeOwned>(bytes: &[u8], file: &Path, id: ContentId) -> Result<T> {
        let envelope: Self = decode_named(&CUSTOM, bytes, file, id)?;
        let payload = decompress(&envelope.compressed, envelope.length as usize)
            .map_err(|error| CUSTOM.damaged(file, error))?;
        // The checksum was right, so a value that does not fit was baked as another type.
        match postcard::take_from_bytes(&payload) {
            Ok((value, [])) => Ok(value),
            _ => Err(Error::new(
                file,
                format!("this file does not hold a `{}`", std::any::type_name::<T>()),
                "raise the version of its bake step, and bake with the game's own build",
            )),
        }
    }

    /// Reads only the references from the bytes of `file`, which should hold `id`.
    pub fn references(bytes: &[u8], file: &Path, id: ContentId) -> Result<Vec<CustomReference>> {
        decode_named(&CUSTOM, bytes, file, id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_without_knowing_the_type() {
        let references = vec![CustomReference { id: ContentId::of(b"other"), position: None }];
        let (bytes, id) = CustomFile::new(&"hum", references.clone()).unwrap().encode();
        assert_eq!(CustomFile::references(&bytes, Path::new("a"), id), Ok(references));
    }

    #[test]
    fn a_value_of_another_type_is_refused() {
        let (bytes, id) = CustomFile::new(&[1.0_f32; 2], Vec::new()).unwrap().encode();
        let file = Path::new("a");
        assert!(CustomFile::decode::<[f32; 2]>(&bytes, file, id).is_ok());
        assert!(CustomFile::decode::<[f32; 1]>(&bytes, file, id).is_err());
        assert!(CustomFile::decode::<[f32; 3]>(&bytes, file, id).is_err());
    }
}
