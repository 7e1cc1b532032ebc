//! A file of baked stamps, ready for searching.

use std::collections::BTreeMap;

use wold_core::ObjectId;
use wold_format::SheetFile;
use wold_terrain::marks::{Dirt, Form, Index, Mark};
use wold_terrain::stamps::Owner;

/// A loaded chunk of baked stamps, indexed by place. Make one from its file with [`From`].
#[derive(Debug, Default)]
// RENAME: StampChunk
pub struct Sheet {
    pub(super) primitives: Index<Mark>,
    /// The region that each owner's primitives cover.
    pub(super) regions: BTreeMap<Owner, Dirt>,
    /// The prefab of each owner that is a copy of one.
    pub(super) prefabs: BTreeMap<ObjectId, String>,
}

impl Sheet {
    /// Whether the chunk holds the stamps of this object, as a copy of a prefab.
    pub fn has_copy(&self, id: ObjectId) -> bool {
        self.prefabs.contains_key(&id)
    }
}

impl From<SheetFile> for Sheet {
    fn from(file: SheetFile) -> Self {
        let mut chunk = Self { prefabs: file.prefabs, ..Self::default() };
        for mut primitive in file.marks {
            // The file stores each painting once, apart from the primitives that use it.
            if let Form::Painted { painting, .. } = primitive.form {
                primitive.painting =
                    file.paintings.iter().find(|stored| stored.id() == painting).cloned();
            }
            let region = primitive.dirt();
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
fn union(a: Dirt, b: Dirt) -> Dirt {
    Dirt {
        area: a.area.union(&b.area),
        size: a.size.max(b.size),
        reshapes: a.reshapes || b.reshapes,
        ..a
    }
}
