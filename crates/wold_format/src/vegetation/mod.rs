//! Baked vegetation, in files.

mod version_1;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Rect};
use wold_vegetation::{Edits, Layer, Plot};

use crate::manifest::{Kind, REBAKE};
use crate::objects::Packed;

/// What a [`Directory`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Shelf {
    /// Sectors' maps.
    Maps,
    /// The plots of a layer, by its index.
    Plots(usize),
}

/// All that is known of a world's vegetation before any has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VegetationIndex {
    /// In the order of `world.toml`.
    pub layers: Vec<Layer>,
    /// The most bytes that any sector's maps take in memory.
    pub largest_maps: u32,
    /// By what they list, and by [`Directory::of`] that.
    pub directories: BTreeMap<(Shelf, [i32; 2]), ContentId>,
}

impl Packed for VegetationIndex {
    const KIND: Kind = Kind::Vegetation;
    const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDVEGE", version: 2, name: "index of vegetation", help: REBAKE };

    fn from_plain(version: u32, plain: &[u8]) -> postcard::Result<Self> {
        match version {
            1 => version_1::read_index(plain),
            _ => postcard::from_bytes(plain),
        }
    }
}

/// The files of a square of sectors or plots. Where it has none, nothing is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Directory(pub BTreeMap<[i32; 2], Entry>);

/// A file in a [`Directory`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Which.
    pub id: ContentId,
    /// A plot's instances, or the bytes that maps take in memory.
    pub size: u32,
}

impl Directory {
    const SIDE: i32 = 16;
    /// The most that one takes in memory.
    pub const BYTES: u64 = 40 * (Self::SIDE * Self::SIDE) as u64;

    /// Which lists a sector or plot.
    pub fn of(at: [i32; 2]) -> [i32; 2] {
        at.map(|index| index.div_euclid(Self::SIDE))
    }

    /// The directories that list a rectangle of sectors or plots.
    pub fn over(rect: Rect) -> Rect {
        rect.in_blocks_of(Self::SIDE)
    }
}

/// What the bake has of a plot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlotFile {
    /// Its instances.
    Stored(Plot),
    /// What to apply when it is scattered.
    Edits(Edits),
}
