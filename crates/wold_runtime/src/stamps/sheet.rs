//! A file of baked stamps, ready for searching.

use std::collections::BTreeMap;

use wold_core::ObjectId;
use wold_format::SheetFile;
use wold_terrain::marks::{Dirt, Form, Index, Mark};
use wold_terrain::stamps::Owner;

/// A [`SheetFile`], ready for searching.
#[derive(Debug, Default)]
pub struct Sheet {
    pub(crate) marks: Index<Mark>,
    /// Where each owner's marks lie.
    pub(crate) owners: BTreeMap<Owner, Dirt>,
    /// The prefab of each owner that is a copy of one.
    pub prefabs: BTreeMap<ObjectId, String>,
}

impl From<SheetFile> for Sheet {
    fn from(file: SheetFile) -> Self {
        let mut sheet = Self { prefabs: file.prefabs, ..Self::default() };
        for mut mark in file.marks {
            if let Form::Painted { painting, .. } = mark.form {
                mark.painting = file.paintings.iter().find(|own| own.id() == painting).cloned();
            }
            sheet
                .owners
                .entry(mark.owner)
                .and_modify(|dirt| *dirt = both(*dirt, mark.dirt()))
                .or_insert(mark.dirt());
            sheet.marks.insert(mark.area, mark.size, mark);
        }
        sheet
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
