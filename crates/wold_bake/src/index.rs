//! What the last bake made, and from what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, TileKey};
use wold_format::Kind;

use crate::objects::ObjectIndex;
use crate::store::{Store, Stored};
use crate::vegetation::VegetationFiles;

const INDEX: FileFormat =
    FileFormat { magic: *b"WOLDINDX", version: 1, name: "bake index", help: "bake again" };

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Index {
    pub(crate) tiles: BTreeMap<TileKey, TileEntry>,
    /// By the id of all that went into each.
    pub(crate) textures: BTreeMap<ContentId, TextureEntry>,
    pub(crate) objects: ObjectIndex,
    pub(crate) vegetation: VegetationFiles,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TileEntry {
    /// The id of all that went into it.
    pub(crate) input: ContentId,
    pub(crate) file: Stored,
    pub(crate) height_bytes: u32,
    pub(crate) low: i32,
    pub(crate) high: i32,
    /// A sector's probability maps and their bytes in memory, if anything grows in it.
    pub(crate) maps: Option<(Stored, u32)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TextureEntry {
    pub(crate) file: Stored,
    pub(crate) color: [f32; 3],
}

impl Index {
    /// Empty if there was no bake, or its index cannot be read.
    pub(crate) fn of_last_bake(store: &Store) -> Self {
        let read = || {
            let (file, bytes) = store.read(Kind::Index, store.manifest()?.index?).ok()?;
            INDEX.decode(&bytes, &file).ok()
        };
        read().unwrap_or_default()
    }

    pub(crate) fn encode(&self) -> (Vec<u8>, ContentId) {
        INDEX.encode(self)
    }

    /// The length of each file that it names.
    pub(crate) fn files(&self) -> BTreeMap<ContentId, u32> {
        let tiles = self
            .tiles
            .values()
            .flat_map(|entry| entry.maps.map(|maps| maps.0).into_iter().chain([entry.file]));
        tiles
            .chain(self.textures.values().map(|entry| entry.file))
            .chain(self.objects.files())
            .chain(self.vegetation.files())
            .map(|file| (file.id, file.bytes))
            .collect()
    }
}
