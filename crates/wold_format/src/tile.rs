//! The file of one terrain tile.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Result};
use wold_terrain::{PackedTile, Tile};

use crate::file::{REBAKE, decode_named};

const TILE: FileFormat = FileFormat { magic: *b"WOLDTILE", version: 1, name: "tile", help: REBAKE };

/// A terrain tile as it is stored, with the files of the finer tiles beneath it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TileFile {
    /// The tiles beneath this one, by [quadrant](wold_core::TileKey::quadrant).
    pub children: [Option<ContentId>; 4],
    /// The tile's heights and maps, compressed.
    pub packed: PackedTile,
}

impl TileFile {
    /// Compresses a tile.
    pub fn new(tile: &Tile, children: [Option<ContentId>; 4]) -> Self {
        Self { children, packed: tile.pack() }
    }

    /// Returns the bytes of the file, and their id.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        TILE.encode(self)
    }

    /// Reads only the children from the bytes of `file`, which should hold the tile `id`.
    pub fn children(bytes: &[u8], file: &Path, id: ContentId) -> Result<[Option<ContentId>; 4]> {
        // They are the first field, and decoding ignores whatever follows.
        decode_named(&TILE, bytes, file, id)
    }

    /// Reads a tile and its children from the bytes of `file`, which should hold the tile `id` of `level`.
    pub fn decode(
        bytes: &[u8],
        file: &Path,
        id: ContentId,
        level: u8,
    ) -> Result<(Tile, [Option<ContentId>; 4])> {
        let Self { children, packed } = decode_named(&TILE, bytes, file, id)?;
        let tile = packed.unpack(level).map_err(|error| TILE.damaged(file, error))?;
        Ok((tile, children))
    }
}
