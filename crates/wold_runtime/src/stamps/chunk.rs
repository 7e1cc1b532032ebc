//! A file of baked stamps, ready for searching.

use std::collections::BTreeMap;

use wold_core::ObjectId;
use wold_format::StampChunkFile;
use wold_terrain::Area;
use wold_terrain::primitives::{DirtyRegion, PrimitiveShape, SpatialIndex, StampPrimitive};
use wold_terrain::stamps::Owner;

/// A loaded chunk of baked stamps, indexed by place. Make one from its file with [`From`].
#[derive(Debug, Default)]
pub struct StampChunk {
    pub(super) primitives: SpatialIndex<StampPrimitive>,
    /// The region that each owner's primitives cover.
    pub(super) regions: BTreeMap<Owner, DirtyRegion>,
    /// The prefab of each owner that is a copy of one.
    pub(super) prefabs: BTreeMap<ObjectId, String>,
}

impl StampChunk {
    /// Whether the chunk holds the stamps of this object, as a copy of a prefab.
    pub fn has_copy(&self, id: ObjectId) -> bool {
        self.prefabs.contains_key(&id)
    }

    /// Each object that has stamps in the chunk, with the area that those cover.
    pub fn stamped_areas(&self) -> impl Iterator<Item = (ObjectId, Area)> {
        self.regions.iter().filter_map(|(owner, region)| match *owner {
            Owner::Object(id) => Some((id, region.area)),
            Owner::Other(_) => None,
        })
    }
}

impl From<StampChunkFile> for StampChunk {
    fn from(file: StampChunkFile) -> Self {
        let mut chunk = Self { prefabs: file.prefabs, ..Self::default() };
        for mut primitive in file.primitives {
            // The file stores each painting once, apart from the primitives that use it.
            if let PrimitiveShape::Painted { painting, .. } = primitive.shape {
                primitive.painting =
                    file.paintings.iter().find(|stored| stored.id() == painting).cloned();
            }
            let region = primitive.dirty_region();
            chunk
                .regions
                .entry(primitive.owner)
                .and_modify(|all| *all = union(*all, region))
                .or_insert(region);
            chunk.primitives.insert(primitive.area, primitive.size, primitive);
        }
        chunk
    }
}

/// The least dirty region that covers two others.
fn union(a: DirtyRegion, b: DirtyRegion) -> DirtyRegion {
    DirtyRegion {
        area: a.area.union(&b.area),
        size: a.size.max(b.size),
        reshapes: a.reshapes || b.reshapes,
        ..a
    }
}
