//! A ready-made layout for a game's own content that lies at places in the world.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, ObjectId, Result};
use wold_terrain::Area;

use crate::{CustomFile, CustomReference};

/// The root file of a section that is split into chunks by place. It is stored as a [`CustomFile`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChunkIndex {
    /// Every chunk of the section. None is empty.
    pub chunks: Vec<ChunkInfo>,
}

/// What is known of a [`ChunkFile`] before it loads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkInfo {
    /// The chunk's file.
    pub id: ContentId,
    /// The rectangle that covers all of the chunk's items. Those of neighbouring chunks may overlap.
    pub area: Area,
    /// About how many bytes the chunk takes in memory.
    pub bytes: u64,
}

impl ChunkIndex {
    /// The path of the index with this content, from the manifest's folder.
    pub fn path(id: ContentId) -> PathBuf {
        CustomFile::path(id)
    }

    /// Wraps the index in a file that refers to each of its chunks.
    pub fn to_file(&self) -> Result<CustomFile> {
        let references = self
            .chunks
            .iter()
            .map(|chunk| CustomReference { id: chunk.id, position: Some(chunk.area.low) });
        CustomFile::new(self, references.collect())
    }

    /// Reads the bytes of `file`, which should hold the index `id`.
    pub fn decode(bytes: &[u8], file: &Path, id: ContentId) -> Result<Self> {
        CustomFile::decode(bytes, file, id)
    }
}

/// The items of one chunk of a [`ChunkIndex`], in the order of their ids. It is stored as a [`CustomFile`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkFile<T>(pub Vec<(ObjectId, T)>);

impl<T> ChunkFile<T> {
    /// The path of the chunk with this content, from the manifest's folder.
    pub fn path(id: ContentId) -> PathBuf {
        CustomFile::path(id)
    }

    /// Wraps the chunk in a file that refers to no other.
    pub fn to_file(&self) -> Result<CustomFile>
    where
        T: Serialize,
    {
        CustomFile::new(self, Vec::new())
    }

    /// Reads the bytes of `file`, which should hold the chunk `id`.
    pub fn decode(bytes: &[u8], file: &Path, id: ContentId) -> Result<Self>
    where
        T: DeserializeOwned,
    {
        CustomFile::decode(bytes, file, id)
    }
}

#[cfg(test)]
mod tests {
    use wold_core::FileFormat;
    use wold_terrain::codec::compress;

    use super::*;

    #[test]
    fn the_layout_of_the_first_version_still_loads() {
        let version_1 = FileFormat { magic: *b"WOLDDATA", version: 1, name: "", help: "" };
        let chunk = ContentId::of(b"chunk");
        let chunks = vec![(chunk, [1.0, 2.0, 3.0, 4.0_f64], 50_u64)];
        let payload = postcard::to_stdvec(&chunks).unwrap();
        let references = vec![(chunk, Some([1.0, 2.0_f64]))];
        let (bytes, id) = version_1.encode(&(references, payload.len() as u32, compress(&payload)));

        let index = ChunkIndex::decode(&bytes, Path::new("a"), id).unwrap();
        let area = Area::new([1.0, 2.0].into(), [3.0, 4.0].into());
        assert_eq!(index.chunks, [ChunkInfo { id: chunk, area, bytes: 50 }]);
        assert_eq!(index.to_file().unwrap().encode(), (bytes, id));
    }
}
