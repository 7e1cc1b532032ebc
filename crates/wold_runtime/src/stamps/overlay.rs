//! A game's stamps, laid over the baked ones.

use std::collections::BTreeMap;
use std::ops::Deref;

use glam::DVec3;
use wold_core::{ObjectId, Placement, SwitchedContent};
use wold_format::{Manifest, StampIndex};
use wold_save::{Origin, Record, Save};
use wold_stream::QuickMap;
use wold_terrain::Area;
use wold_terrain::primitives::{
    DirtyRegion, ItemHandle, SpatialIndex, StampLattice, StampPrimitive,
};
use wold_terrain::stamps::{Owner, Stamp};

use super::StampChunk;
use super::reshaped::ReshapedCells;

/// A game's own stamps, and which of the baked ones it has taken away.
///
/// It holds no chunks of baked stamps itself, so that one owner can stream them and another can
/// read them on demand.
#[derive(Debug)]
pub struct StampOverlay {
    lattice: StampLattice,
    max_depth: f32,
    /// The names of the ground's materials, by index.
    materials: Vec<String>,
    index: StampIndex,
    /// The index of each baked chunk, by the area that it covers.
    pub(super) chunk_areas: SpatialIndex<usize>,
    /// The primitives of the game's own stamps.
    pub(super) game_primitives: SpatialIndex<StampPrimitive>,
    /// Each owner's entries in `game_primitives`.
    handles: QuickMap<Owner, Vec<ItemHandle>>,
    /// The owners whose baked primitives do not count any more.
    hidden: QuickMap<Owner, ()>,
    /// The owners that depend on a switch, so that the ground beneath them may differ from the bake's.
    switched: QuickMap<Owner, ()>,
    /// Baked objects that moved without being adopted, so that the save lacks their prefab. Each
    /// has that prefab's name, once the chunk that knows it has been seen.
    pub(super) moved_unadopted: BTreeMap<ObjectId, Option<String>>,
    /// It counts the game's primitives, and those of the chunks that a stream has loaded.
    pub(super) reshaped: ReshapedCells,
    pub(super) dirty_regions: Vec<DirtyRegion>,
    errors: Vec<(Owner, String)>,
}

/// Whether a baked object has moved and is still its zone's.
fn is_moved_unadopted(record: &Record) -> bool {
    record.origin == Origin::Baked && record.placement.is_some()
}

impl StampOverlay {
    /// An overlay with no stamps, for the world that `manifest` describes.
    pub fn new(manifest: &Manifest) -> Self {
        let lattice = StampLattice::of(&manifest.grid);
        let mut overlay = Self {
            lattice,
            max_depth: manifest.max_depth,
            materials: manifest.materials.iter().map(|material| material.name.clone()).collect(),
            index: StampIndex::default(),
            chunk_areas: SpatialIndex::default(),
            game_primitives: SpatialIndex::default(),
            handles: QuickMap::default(),
            hidden: QuickMap::default(),
            switched: QuickMap::default(),
            moved_unadopted: BTreeMap::new(),
            reshaped: ReshapedCells::new(lattice.fine.spacing),
            dirty_regions: Vec::new(),
            errors: Vec::new(),
        };
        overlay.set_switched_content(&manifest.switched);
        // Every switch is off until a save says otherwise.
        for content in manifest.switched.iter().filter(|content| content.condition.is_on) {
            overlay.hidden.extend(content.objects.iter().map(|&id| (Owner::Object(id), ())));
        }
        overlay
    }

    /// Notes which owners depend on a switch. A save says which of them are there.
    pub fn set_switched_content(&mut self, content: &[SwitchedContent]) {
        let ids = content.iter().flat_map(|content| &content.objects);
        self.switched = ids.map(|&id| (Owner::Object(id), ())).collect();
    }

    /// The points at which stamps are summed.
    #[inline]
    pub fn lattice(&self) -> &StampLattice {
        &self.lattice
    }

    /// The metres that the depths of all stamps together stop at.
    #[inline]
    pub fn max_depth(&self) -> f32 {
        self.max_depth
    }

    /// The index of the baked stamps.
    #[inline]
    pub fn index(&self) -> &StampIndex {
        &self.index
    }

    /// Replaces the index of the baked stamps.
    pub fn set_index(&mut self, index: StampIndex) {
        self.chunk_areas = SpatialIndex::default();
        for (number, chunk) in index.chunks.iter().enumerate() {
            self.chunk_areas.insert(chunk.area, chunk.area.size().max_element() as f32, number);
        }
        self.index = index;
    }

    /// The regions in which stamps have changed since the last call.
    pub fn take_dirty_regions(&mut self) -> Vec<DirtyRegion> {
        std::mem::take(&mut self.dirty_regions)
    }

    /// Whose stamps were refused since the last call, wholly or in part, and why.
    pub fn take_errors(&mut self) -> Vec<(Owner, String)> {
        std::mem::take(&mut self.errors)
    }

    /// Whether [`Self::sync_object`] needs the baked chunk that [has](StampChunk::has_copy) this object, to learn its prefab.
    pub fn needs_home_chunk(&self, id: ObjectId, save: &Save) -> bool {
        save.record(id).is_some_and(is_moved_unadopted) && !self.moved_unadopted.contains_key(&id)
    }

    /// Brings an object's stamps into line with a save. `chunks` are the baked ones that are loaded.
    pub fn sync_object<C: Deref<Target = StampChunk>>(
        &mut self,
        id: ObjectId,
        save: &Save,
        chunks: impl Iterator<Item = C>,
    ) {
        let owner = Owner::Object(id);
        let untouched = Record::default();
        let record = save.record(id).unwrap_or(&untouched);

        // An object that has moved or gone hides its baked primitives.
        let is_unadopted = is_moved_unadopted(record);
        let is_hidden =
            is_unadopted || matches!(record.origin, Origin::Adopted(..) | Origin::Destroyed);
        let was_hidden = self.hidden.remove(&owner).is_some();
        if is_hidden {
            self.hidden.insert(owner, ());
        }

        // The chunks know where those primitives lie, and which prefab they came from.
        let mut baked_prefab = self.moved_unadopted.remove(&id).flatten();
        if is_hidden != was_hidden || (is_unadopted && baked_prefab.is_none()) {
            for chunk in chunks {
                self.dirty_regions.extend(chunk.regions.get(&owner));
                baked_prefab = baked_prefab.or_else(|| chunk.prefabs.get(&id).cloned());
            }
        }

        let prefab = record.loose().map(|(prefab, _)| prefab).or(baked_prefab.as_deref());
        let stamps = self.stamps_of(owner, record, prefab);
        if is_unadopted {
            self.moved_unadopted.insert(id, baked_prefab);
        }
        match record.placement {
            Some(placement) => {
                let placed = stamps.iter().map(|(inner, stamp)| (placement.then(inner), stamp));
                self.set_stamps(owner, placed);
            }
            None => self.set_stamps(owner, []),
        }
    }

    /// An object's stamps with their places in it: those of its prefab, and that of its own component.
    fn stamps_of(
        &mut self,
        owner: Owner,
        record: &Record,
        prefab: Option<&str>,
    ) -> Vec<(Placement, Stamp)> {
        let of_prefab = prefab.and_then(|prefab| self.index.prefabs.get(prefab));
        let mut stamps = of_prefab.cloned().unwrap_or_default();
        match record.stamp_json().map(serde_json::from_str) {
            Some(Ok(stamp)) => stamps.push((Placement::at(DVec3::ZERO), stamp)),
            Some(Err(error)) => {
                let cause =
                    format!("a stamp is left out, since it has a NaN or cannot be read: {error}");
                self.errors.push((owner, cause));
            }
            None => {}
        }
        stamps
    }

    /// Replaces an owner's stamps. One that is refused is left out, and spoils no other.
    pub(super) fn set_stamps<'a>(
        &mut self,
        owner: Owner,
        stamps: impl IntoIterator<Item = (Placement, &'a Stamp)>,
    ) {
        let mut primitives = Vec::new();
        for (placement, stamp) in stamps {
            // A bake for a server has no materials at all.
            if !self.materials.is_empty()
                && let Err(error) = stamp.check_materials(&self.materials)
            {
                self.errors.push((owner, format!("a stamp goes without a material: {error}")));
            }
            match stamp.primitives(owner, &placement, &self.materials) {
                Ok(own) => primitives.extend(own),
                Err(error) => self.errors.push((owner, format!("a stamp is left out: {error}"))),
            }
        }

        let old_handles = self.handles.get(&owner).into_iter().flatten();
        let old_primitives = old_handles.filter_map(|&handle| self.game_primitives.get(handle));
        if old_primitives.eq(&primitives) {
            return;
        }
        self.remove_primitives(owner);
        self.add_primitives(owner, primitives);
    }

    fn remove_primitives(&mut self, owner: Owner) {
        for handle in self.handles.remove(&owner).unwrap_or_default() {
            if let Some(primitive) = self.game_primitives.remove(handle) {
                self.dirty_regions.push(primitive.dirty_region());
                self.reshaped.remove(&primitive);
            }
        }
    }

    fn add_primitives(&mut self, owner: Owner, primitives: Vec<StampPrimitive>) {
        for primitive in primitives {
            self.dirty_regions.push(primitive.dirty_region());
            self.reshaped.add(&primitive);
            let handle = self.game_primitives.insert(primitive.area, primitive.size, primitive);
            self.handles.entry(owner).or_default().push(handle);
        }
    }

    /// Whether the game has moved or destroyed the owner of a baked primitive.
    pub(super) fn is_hidden(&self, primitive: &StampPrimitive) -> bool {
        !self.hidden.is_empty() && self.hidden.contains_key(&primitive.owner)
    }

    /// Whether a baked primitive may be there or not, other than as it was when the ground was baked.
    pub(super) fn may_differ_from_bake(&self, primitive: &StampPrimitive) -> bool {
        self.is_hidden(primitive) || self.switched.contains_key(&primitive.owner)
    }

    /// Calls `each` for the primitives in `area` of size `smallest` or more: the game's, and then the baked ones.
    ///
    /// `chunk` gives the baked chunk with an index, if it can.
    #[inline]
    pub fn visit<C: Deref<Target = StampChunk>>(
        &self,
        area: Area,
        smallest: f32,
        chunk: impl Fn(usize) -> Option<C>,
        each: &mut dyn FnMut(&StampPrimitive),
    ) {
        self.game_primitives.visit(area, smallest, &mut *each);
        self.chunk_areas.visit(area, 0.0, |&number| {
            if self.index.chunks[number].largest >= smallest
                && let Some(chunk) = chunk(number)
            {
                chunk.primitives.visit(area, smallest, |primitive| {
                    if !self.is_hidden(primitive) {
                        each(primitive);
                    }
                });
            }
        });
    }
}
