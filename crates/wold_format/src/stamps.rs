//! Baked stamps, in files and in memory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, ObjectId, Placement};
use wold_terrain::Area;
use wold_terrain::marks::{Dirt, Mark};
use wold_terrain::stamps::{Painting, Stamp};

/// All that is known of a world's stamps before any has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StampIndex {
    /// Each file.
    pub sheets: Vec<SheetInfo>,
    /// The stamps of each prefab that has any, with their places in it.
    pub prefabs: BTreeMap<String, Vec<(Placement, Stamp)>>,
}

impl StampIndex {
    /// The numbers and files of the sheets that take the place of some in an earlier index.
    pub fn successors(&self, earlier: &[SheetInfo]) -> Vec<(usize, ContentId)> {
        let gone: Vec<_> = earlier.iter().filter(|old| !self.sheets.contains(old)).collect();
        let is_successor = |new: &SheetInfo| {
            gone.iter().any(|old| old.area.overlaps(&new.area)) && !earlier.contains(new)
        };
        self.sheets
            .iter()
            .enumerate()
            .filter(|(_, new)| is_successor(new))
            .map(|(number, new)| (number, new.id))
            .collect()
    }
}

/// A [`SheetFile`], seen from outside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SheetInfo {
    /// Its file.
    pub id: ContentId,
    /// It covers all its marks.
    pub area: Area,
    /// The size of the largest.
    pub largest: f32,
    /// About what it takes in memory.
    pub bytes: u64,
}

/// Marks of about one size, from one square of the world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SheetFile {
    /// Without their paintings.
    pub marks: Vec<Mark>,
    /// Those paintings.
    pub paintings: Vec<Painting>,
    /// The prefab of each owner that is a copy of one.
    pub prefabs: BTreeMap<ObjectId, String>,
}

impl SheetFile {
    /// What the index says of it, unless it is empty.
    pub fn info(&self, id: ContentId) -> Option<SheetInfo> {
        let Dirt { area, size, .. } = self.marks.iter().map(Mark::dirt).reduce(both)?;
        let texels: usize = self.paintings.iter().map(|painting| painting.texels().len()).sum();
        Some(SheetInfo {
            id,
            area,
            largest: size,
            bytes: (2 * size_of_val(&self.marks[..]) + texels) as u64,
        })
    }
}

fn both(a: Dirt, b: Dirt) -> Dirt {
    Dirt {
        area: a.area.union(&b.area),
        size: a.size.max(b.size),
        reshapes: a.reshapes || b.reshapes,
        ..a
    }
}
