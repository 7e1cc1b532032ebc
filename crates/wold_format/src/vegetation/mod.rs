//! The files of the vegetation's section.

mod version_1;
mod versions_2_and_3;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Rect};
use wold_vegetation::{CellEdits, VegetationCell, VegetationLayer};

use crate::{BakedFile, FileKind, REBAKE};

/// What a [`VegetationDirectory`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DirectoryKind {
    /// The probability maps of sectors.
    Maps,
    /// The cells of the vegetation layer with this index.
    Cells(usize),
}

/// All that is known of a world's vegetation before any has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VegetationIndex {
    /// The vegetation layers, in the order of `world.toml`.
    pub layers: Vec<VegetationLayer>,
    /// The most bytes that any sector's maps take in memory.
    pub largest_maps: u32,
    /// The file of each directory, by what it lists and by its [place](VegetationDirectory::containing).
    pub directories: BTreeMap<(DirectoryKind, [i32; 2]), ContentId>,
}

impl BakedFile for VegetationIndex {
    const KIND: FileKind = FileKind::Vegetation;
    const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDVEGE", version: 4, name: "index of vegetation", help: REBAKE };

    fn from_payload(version: u32, payload: &[u8]) -> postcard::Result<Self> {
        match version {
            1 => version_1::read_index(payload),
            2 => versions_2_and_3::read_version_2(payload),
            3 => versions_2_and_3::read_version_3(payload),
            _ => postcard::from_bytes(payload),
        }
    }
}

/// The files of a square of sectors or vegetation cells, by their place. Where there is none, nothing is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VegetationDirectory(pub BTreeMap<[i32; 2], DirectoryEntry>);

/// A file in a [`VegetationDirectory`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DirectoryEntry {
    /// The file of the maps or the cell.
    pub id: ContentId,
    /// The number of a cell's instances, or the bytes that maps take in memory.
    pub size: u32,
}

impl VegetationDirectory {
    /// Sectors or cells along the side of a directory.
    const SIDE: i32 = 16;
    /// The most bytes that a directory takes in memory.
    pub const BYTES: u64 = 40 * (Self::SIDE * Self::SIDE) as u64;

    /// The place of the directory that lists a sector or cell.
    pub fn containing(at: [i32; 2]) -> [i32; 2] {
        at.map(|index| index.div_euclid(Self::SIDE))
    }

    /// The places of the directories that list a rectangle of sectors or cells.
    pub fn covering(rect: Rect) -> Rect {
        rect.in_blocks_of(Self::SIDE)
    }
}

/// What the bake stores of one layer's vegetation in one cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VegetationCellFile {
    /// The cell's instances.
    Stored(VegetationCell),
    /// What designers have placed and erased, to apply when the cell is scattered at run time.
    Edits(CellEdits),
}

impl BakedFile for VegetationCellFile {
    const KIND: FileKind = FileKind::Cell;
    const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDPLOT", version: 2, name: "cell of vegetation", help: REBAKE };

    fn from_payload(version: u32, payload: &[u8]) -> postcard::Result<Self> {
        match version {
            1 => version_1::read_cell(payload),
            _ => postcard::from_bytes(payload),
        }
    }
}
