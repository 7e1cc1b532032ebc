//! The files of the stamps' section.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, ObjectId, Placement};
use wold_terrain::Area;
use wold_terrain::primitives::StampPrimitive;
use wold_terrain::stamps::{Painting, Stamp};

/// All that is known of a world's stamps before any has loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StampIndex {
    /// Every chunk of stamps. Streams name a chunk by its index here.
    pub chunks: Vec<StampChunkInfo>,
    /// The stamps of each prefab that has any, with their places in it.
    pub prefabs: BTreeMap<String, Vec<(Placement, Stamp)>>,
}

impl StampIndex {
    /// The index and file of each new chunk that overlaps one of `earlier` which has gone.
    ///
    /// A hot reload loads these first, so that stamps which were showing never blink.
    pub fn successors(&self, earlier: &[StampChunkInfo]) -> Vec<(usize, ContentId)> {
        let gone: Vec<_> = earlier.iter().filter(|old| !self.chunks.contains(old)).collect();
        let mut successors = Vec::new();
        for (index, new) in self.chunks.iter().enumerate() {
            if gone.iter().any(|old| old.area.overlaps(&new.area)) && !earlier.contains(new) {
                successors.push((index, new.id));
            }
        }
        successors
    }
}

/// What is known of a [`StampChunkFile`] before it loads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StampChunkInfo {
    /// The chunk's file.
    pub id: ContentId,
    /// The rectangle that covers all of the chunk's stamp primitives.
    pub area: Area,
    /// The size of the chunk's largest primitive, in metres.
    pub largest: f32,
    /// About how many bytes the chunk takes in memory.
    pub bytes: u64,
}

/// Stamp primitives of about one size, from one square of the world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StampChunkFile {
    /// The primitives, without their paintings.
    pub primitives: Vec<StampPrimitive>,
    /// Each different painting that the primitives use.
    pub paintings: Vec<Painting>,
    /// The prefab of each owner that is a copy of one.
    pub prefabs: BTreeMap<ObjectId, String>,
}

impl StampChunkFile {
    /// The index's entry for this chunk, whose file is `id`. An empty chunk has none.
    pub fn info(&self, id: ContentId) -> Option<StampChunkInfo> {
        let regions = || self.primitives.iter().map(StampPrimitive::dirty_region);
        let area = regions().map(|region| region.area).reduce(|all, one| all.union(&one))?;
        let largest = regions().map(|region| region.size).reduce(f32::max)?;
        let texels: usize = self.paintings.iter().map(|painting| painting.texels().len()).sum();
        // The spatial index over the primitives takes about as much again as they do.
        let bytes = (2 * size_of_val(&self.primitives[..]) + texels) as u64;
        Some(StampChunkInfo { id, area, largest, bytes })
    }
}
