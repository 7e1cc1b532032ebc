//! A game's stamps, laid over the baked ones.

use std::collections::BTreeMap;
use std::ops::Deref;

use wold_core::{ObjectId, Placement};
use wold_format::{Manifest, StampIndex};
use wold_save::{Origin, Save};
use wold_stream::QuickMap;
use wold_terrain::Area;
use wold_terrain::marks::{Dirt, Index, Lattice, Mark, Slot};
use wold_terrain::stamps::{Owner, Stamp};

use super::Sheet;
use super::reshaped::Reshaped;

/// A game's stamps, laid over the baked ones.
#[derive(Debug)]
pub struct Overlay {
    /// The points at which stamps are summed.
    pub lattice: Lattice,
    /// The metres that the depths of all stamps together stop at.
    pub max_depth: f32,
    /// The index of the baked stamps.
    pub index: StampIndex,
    /// The number of each sheet.
    pub(crate) sheets: Index<usize>,
    pub(crate) own: Index<Mark>,
    /// It counts `own`, and the sheets that a stream has at hand.
    pub(crate) reshaped: Reshaped,
    /// The regions that have changed.
    pub dirt: Vec<Dirt>,
    /// Whose stamp was refused, wholly or in part, and why.
    pub faults: Vec<(Owner, String)>,
    materials: Vec<String>,
    slots: QuickMap<Owner, Vec<Slot>>,
    /// Those whose baked marks no longer count.
    hidden: QuickMap<Owner, ()>,
    /// Baked objects that were moved unseen, and whose prefab only their sheet knows.
    pub strays: BTreeMap<ObjectId, Option<String>>,
}

impl Overlay {
    /// An overlay with no stamps.
    pub fn new(manifest: &Manifest) -> Self {
        let lattice = Lattice::of(&manifest.grid);
        Self {
            lattice,
            max_depth: manifest.max_depth,
            index: StampIndex::default(),
            sheets: Index::default(),
            own: Index::default(),
            reshaped: Reshaped::new(lattice.fine.spacing),
            dirt: Vec::new(),
            faults: Vec::new(),
            materials: manifest.materials.iter().map(|material| material.name.clone()).collect(),
            slots: QuickMap::default(),
            hidden: QuickMap::default(),
            strays: BTreeMap::new(),
        }
    }

    /// Takes the index of the baked stamps.
    pub fn set_index(&mut self, index: StampIndex) {
        self.sheets = Index::default();
        for (number, sheet) in index.sheets.iter().enumerate() {
            self.sheets.insert(sheet.area, sheet.area.size().max_element() as f32, number);
        }
        self.index = index;
    }

    /// Replaces an owner's stamps. One that is refused is left out, and spoils no other.
    pub(crate) fn set<'a>(
        &mut self,
        owner: Owner,
        stamps: impl IntoIterator<Item = (Placement, &'a Stamp)>,
    ) {
        let mut marks = Vec::new();
        for (placement, stamp) in stamps {
            // A bake for a server has no materials at all.
            if let Some(fault) =
                stamp.check_materials(&self.materials).err().filter(|_| !self.materials.is_empty())
            {
                self.faults.push((owner, format!("a stamp goes without a material: {fault}")));
            }
            match stamp.marks(owner, &placement, &self.materials) {
                Ok(own) => marks.extend(own),
                Err(fault) => self.faults.push((owner, format!("a stamp is left out: {fault}"))),
            }
        }
        let old = self.slots.get(&owner).map_or(&[][..], Vec::as_slice);
        if old.iter().filter_map(|&slot| self.own.get(slot)).eq(&marks) {
            return;
        }
        let slots = self.slots.remove(&owner).unwrap_or_default();
        for mark in slots.into_iter().filter_map(|slot| self.own.remove(slot)) {
            self.dirt.push(mark.dirt());
            self.reshaped.remove(&mark);
        }
        if !marks.is_empty() {
            self.dirt.extend(marks.iter().map(Mark::dirt));
            marks.iter().for_each(|mark| self.reshaped.add(mark));
            self.slots.insert(
                owner,
                marks.into_iter().map(|mark| self.own.insert(mark.area, mark.size, mark)).collect(),
            );
        }
    }

    /// Brings an object's stamps into line with a save. `sheets` are those that are at hand.
    pub fn follow<S: Deref<Target = Sheet>>(
        &mut self,
        id: ObjectId,
        save: &Save,
        sheets: impl Iterator<Item = S>,
    ) {
        let (owner, record) = (Owner::Object(id), save.record(id));
        let placement = record.and_then(|record| record.placement);
        let origin = record.map_or(&Origin::Baked, |record| &record.origin);
        let is_stray = *origin == Origin::Baked && placement.is_some();
        let is_hidden = is_stray || matches!(origin, Origin::Adopted(..) | Origin::Destroyed);
        let was_hidden =
            if is_hidden { self.hidden.insert(owner, ()) } else { self.hidden.remove(&owner) }
                .is_some();
        let mut found = self.strays.remove(&id).flatten();
        if is_hidden != was_hidden || is_stray && found.is_none() {
            for sheet in sheets {
                self.dirt.extend(sheet.owners.get(&owner));
                found = found.or_else(|| sheet.prefabs.get(&id).cloned());
            }
        }
        let prefab =
            record.and_then(|record| record.loose()).map(|(prefab, _)| prefab).or(found.as_deref());
        let mut stamps =
            prefab.and_then(|prefab| self.index.prefabs.get(prefab)).cloned().unwrap_or_default();
        self.strays.extend(is_stray.then_some((id, found)));
        let written = record.and_then(|record| record.stamp_json());
        match written.map(serde_json::from_str) {
            Some(Ok(stamp)) => stamps.push((Placement::at(glam::DVec3::ZERO), stamp)),
            Some(Err(error)) => self.faults.push((
                owner,
                format!("a stamp is left out, since it has a NaN or cannot be read: {error}"),
            )),
            None => {}
        }
        self.set(
            owner,
            stamps.iter().filter_map(|(inner, stamp)| Some((placement?.then(inner), stamp))),
        );
    }

    pub(crate) fn is_hidden(&self, mark: &Mark) -> bool {
        !self.hidden.is_empty() && self.hidden.contains_key(&mark.owner)
    }

    /// The game's marks, and then the baked ones of each sheet that `sheet` has.
    #[inline]
    pub fn visit<S: Deref<Target = Sheet>>(
        &self,
        area: Area,
        smallest: f32,
        sheet: impl Fn(usize) -> Option<S>,
        each: &mut dyn FnMut(&Mark),
    ) {
        self.own.visit(area, smallest, &mut *each);
        self.sheets.visit(area, 0.0, |&number| {
            if let Some(sheet) =
                (self.index.sheets[number].largest >= smallest).then(|| sheet(number)).flatten()
            {
                sheet.marks.visit(area, smallest, |mark| {
                    if !self.is_hidden(mark) {
                        each(mark)
                    }
                });
            }
        });
    }
}
