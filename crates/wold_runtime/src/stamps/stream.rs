//! Keeps the baked stamps that can be seen from some places.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::DVec2;
use wold_core::{ContentId, ObjectId, Placement};
use wold_format::{Manifest, StampChunkInfo, StampIndex, sections};
use wold_save::Save;
use wold_stream::{Cost, Pool, QuickMap, Request, Residency, Streamer};
use wold_terrain::Area;
use wold_terrain::SlopeRule;
use wold_terrain::primitives::{
    CLIPMAP_TEXELS, DirtyRegion, PrimitiveSource, SpatialIndex, StampLattice, StampPrimitive,
};
use wold_terrain::stamps::{Owner, Stamp};

use super::{StampChunk, StampOverlay};
use crate::loads::LoadRecorder;

/// Even the smallest stamps are loaded within this many metres.
const MIN_LOAD_DISTANCE: f64 = 800.0;
/// Places move this many metres before the wanted chunks are worked out again.
const REPLAN_DISTANCE: f64 = 16.0;

/// The baked stamps around some places, and all of a game's own.
///
/// A chunk of baked stamps goes by its number, which is its index in the [`StampIndex`].
#[derive(Debug)]
pub struct StampStream {
    /// The state of each chunk. The owner reports to it the loads that fail.
    pub streamer: Streamer<usize>,
    /// The areas in which the picture must be the very ground that queries give.
    pub exact_areas: Vec<Area>,
    /// Those of the latest bake.
    pub(crate) slope_rules: Vec<SlopeRule>,
    overlay: StampOverlay,
    /// Whether the world has stamps, and their index has yet to arrive.
    awaits_index: bool,
    /// The number of each chunk, over all the ground from which it can be seen.
    visible_from: SpatialIndex<usize>,
    /// The loaded chunks, by number.
    chunks: QuickMap<usize, StampChunk>,
    /// The places that the wanted chunks were last worked out for.
    planned_places: Option<Vec<DVec2>>,
    /// The numbers of the chunks that load before all others.
    required: BTreeSet<usize>,
    /// What had changed when this frame began.
    dirty_regions: Vec<DirtyRegion>,
}

/// A streamer that knows no chunk yet, with the default budget.
fn new_streamer() -> Streamer<usize> {
    let mut streamer = Streamer::default();
    streamer.set_limits(Pool::STAMPS, Pool::STAMPS.default_limits());
    streamer
}

/// The region that changes when a chunk streams in or out.
fn streamed_region(chunk: &StampChunkInfo) -> DirtyRegion {
    DirtyRegion { area: chunk.area, size: chunk.largest, reshapes: true, is_edit: false }
}

/// The region that changes when a new bake replaces a chunk. It changes at once, without morphing.
fn edited_region(chunk: &StampChunkInfo) -> DirtyRegion {
    DirtyRegion { is_edit: true, ..streamed_region(chunk) }
}

impl StampStream {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        Self {
            streamer: new_streamer(),
            exact_areas: Vec::new(),
            slope_rules: manifest.slope_rules.clone(),
            overlay: StampOverlay::new(manifest),
            awaits_index: manifest.section(sections::STAMPS).is_some(),
            visible_from: SpatialIndex::default(),
            chunks: QuickMap::default(),
            planned_places: None,
            required: BTreeSet::new(),
            dirty_regions: Vec::new(),
        }
    }

    /// The index's entry for each chunk that is loaded.
    pub fn loaded_chunks(&self) -> Vec<StampChunkInfo> {
        self.chunks.keys().map(|&number| *self.info(number)).collect()
    }

    fn info(&self, number: usize) -> &StampChunkInfo {
        &self.overlay.index().chunks[number]
    }

    /// Makes all that depends on the ground in `area` look at it again.
    pub(crate) fn mark_ground_dirty(&mut self, area: Area) {
        let region = DirtyRegion { area, size: f32::MAX, reshapes: true, is_edit: true };
        self.overlay.dirty_regions.push(region);
    }

    /// Takes the index that a manifest names, and some of its chunks by number. Loaded chunks that it still has stay.
    ///
    /// The owner drops the loads that are under way, and must [sync the save](Self::sync_save) again.
    pub fn set_index(&mut self, index: StampIndex, chunks: Vec<(usize, StampChunk)>) {
        // A chunk that is in both indices may have another number in the new one.
        for (old_number, chunk) in std::mem::take(&mut self.chunks) {
            let info = *self.info(old_number);
            if let Some(number) = index.chunks.iter().position(|new| *new == info) {
                self.chunks.insert(number, chunk);
            } else {
                self.overlay.dirty_regions.push(edited_region(&info));
                self.uncount_reshaped(&chunk);
            }
        }
        for (number, chunk) in chunks {
            self.overlay.dirty_regions.push(edited_region(&index.chunks[number]));
            self.insert_chunk(number, chunk);
        }

        // A stamp shows as far as the clipmap level whose texels are its size.
        self.visible_from = SpatialIndex::default();
        for (number, chunk) in index.chunks.iter().enumerate() {
            let distance = f64::from(chunk.largest * CLIPMAP_TEXELS as f32 / 2.0);
            let area = chunk.area.grown(distance.max(MIN_LOAD_DISTANCE));
            self.visible_from.insert(area, area.size().max_element() as f32, number);
        }
        self.streamer = new_streamer();
        self.overlay.set_index(index);
        self.awaits_index = false;
        self.planned_places = None;
    }

    /// Unloads what is not needed, and returns the number and file of each chunk to load, the most urgent first.
    pub fn request(&mut self, now: Duration, places: &[DVec2]) -> Vec<(usize, ContentId)> {
        let mut loads = LoadRecorder::<usize>::default();
        if !self.is_planned_for(places) {
            self.plan(places);
            // The streamer never heard of chunks that were kept from an earlier index.
            let unwanted = self.chunks.keys().filter(|&&number| !self.streamer.knows(number));
            loads.unloaded.extend(unwanted);
        }
        self.streamer.update(now, &mut loads);

        for number in loads.unloaded {
            if let Some(chunk) = self.chunks.remove(&number) {
                self.overlay.dirty_regions.push(streamed_region(self.info(number)));
                self.uncount_reshaped(&chunk);
            }
        }
        let mut to_load = Vec::new();
        for number in loads.started {
            if self.chunks.contains_key(&number) {
                self.streamer.loaded(number);
            } else {
                to_load.push((number, self.info(number).id));
            }
        }
        to_load
    }

    /// Has the chunks that reach into some areas load before all others.
    pub(crate) fn require(&mut self, areas: &[Area]) {
        let mut required = BTreeSet::new();
        for &area in areas {
            self.overlay.chunk_areas.visit(area, 0.0, |&number| {
                required.insert(number);
            });
        }
        if required != self.required {
            self.required = required;
            self.planned_places = None;
        }
    }

    /// The bytes of the chunks that [`TerrainStream::require`](crate::terrain::TerrainStream::require) has asked for.
    pub fn required_bytes(&self) -> u64 {
        let chunks = &self.overlay.index().chunks;
        self.required.iter().filter_map(|&number| chunks.get(number)).map(|info| info.bytes).sum()
    }

    /// Whether every place is close to where it was at the last plan.
    fn is_planned_for(&self, places: &[DVec2]) -> bool {
        let Some(planned) = &self.planned_places else { return false };
        planned.len() == places.len()
            && planned.iter().zip(places).all(|(old, new)| old.distance(*new) < REPLAN_DISTANCE)
    }

    /// Tells the streamer which chunks can be seen from `places`. Those whose stamps look largest come first.
    fn plan(&mut self, places: &[DVec2]) {
        let infos = &self.overlay.index().chunks;
        let mut visible: Vec<(f64, usize)> = Vec::new();
        for &place in places {
            self.visible_from.visit(Area::around(place, 0.0), 0.0, |&number| {
                let info = &infos[number];
                visible.push((info.area.distance(place) / f64::from(info.largest), number));
            });
        }
        visible.sort_by(|(a_distance, a_number), (b_distance, b_number)| {
            a_distance.total_cmp(b_distance).then(a_number.cmp(b_number))
        });

        let mut seen = BTreeSet::new();
        let mut requests = Vec::new();
        // A new index may have come since the required chunks were listed.
        let required = self.required.range(..infos.len()).copied();
        for number in required.chain(visible.into_iter().map(|(_, number)| number)) {
            if seen.insert(number) {
                requests.push(Request { key: number, is_optional: false });
            }
        }
        self.streamer.want(requests, |number| Cost {
            pool: Pool::STAMPS,
            bytes: infos[number].bytes,
            needs: Vec::new(),
        });
        self.planned_places = Some(places.to_vec());
    }

    /// Takes a chunk that has loaded, and returns the objects to [sync](Self::sync_save) again.
    pub fn loaded(&mut self, number: usize, chunk: StampChunk) -> Vec<ObjectId> {
        let moved = self.overlay.moved_unadopted.keys().copied();
        let to_sync = moved.filter(|&id| chunk.has_copy(id)).collect();
        self.overlay.dirty_regions.push(streamed_region(self.info(number)));
        self.insert_chunk(number, chunk);
        self.streamer.loaded(number);
        to_sync
    }

    fn insert_chunk(&mut self, number: usize, chunk: StampChunk) {
        for primitive in chunk.primitives.items() {
            self.overlay.reshaped.add(primitive);
        }
        if let Some(replaced) = self.chunks.insert(number, chunk) {
            self.uncount_reshaped(&replaced);
        }
    }

    /// Takes the primitives of a chunk that has gone out of the table of reshaped cells.
    fn uncount_reshaped(&mut self, chunk: &StampChunk) {
        for primitive in chunk.primitives.items() {
            self.overlay.reshaped.remove(primitive);
        }
    }

    /// Adds, replaces or removes a stamp that is in no save. `owner` is a number of the caller's choice.
    pub fn set_stamp(&mut self, owner: u64, stamp: Option<(Placement, &Stamp)>) {
        self.overlay.set_stamps(Owner::Other(owner), stamp);
    }

    /// Brings the stamps of some objects into line with a save. With no `ids`, that is all that it names.
    pub fn sync_save(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        if ids.is_none() {
            self.overlay.set_switched_content(save.switched_content());
        }
        let mut sync = |id: ObjectId| self.overlay.sync_object(id, save, self.chunks.values());
        match ids {
            Some(ids) => {
                for &id in ids {
                    sync(id);
                }
            }
            None => {
                for id in save.ids() {
                    sync(id);
                }
            }
        }
    }

    /// Makes all that has changed since the last call this frame's dirty regions.
    pub(crate) fn begin_frame(&mut self) {
        self.dirty_regions = self.overlay.take_dirty_regions();
    }

    /// The regions in which stamps had changed when the terrain's patches were last selected.
    pub fn dirty_regions(&self) -> &[DirtyRegion] {
        &self.dirty_regions
    }

    /// Whose stamps were refused since the last call, and why.
    pub fn take_errors(&mut self) -> Vec<(Owner, String)> {
        self.overlay.take_errors()
    }

    /// The stamps that each copy of a prefab brings, with their places in it.
    pub fn prefab_stamps(&self, name: &str) -> &[(Placement, Stamp)] {
        self.overlay.index().prefabs.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether no stamp is loaded, of the world's or the game's.
    pub fn is_empty(&self) -> bool {
        self.overlay.game_primitives.is_empty() && self.chunks.is_empty()
    }

    /// Whether the world and the game have no stamp at all, loaded or still to load.
    #[inline]
    pub(crate) fn has_none_anywhere(&self) -> bool {
        self.overlay.game_primitives.is_empty()
            && self.overlay.chunk_areas.is_empty()
            && !self.awaits_index
    }

    /// How many files are wanted and not yet in.
    pub fn missing(&self) -> usize {
        self.streamer.missing() + usize::from(self.awaits_index)
    }

    /// Whether the game has reshaped any of `area`, so that it may differ from the bake.
    pub fn is_edited(&self, area: Area) -> bool {
        let overlay = &self.overlay;
        let mut is_edited = false;
        overlay.game_primitives.visit(area, 0.0, |primitive| is_edited |= primitive.has_relief());
        overlay.chunk_areas.visit(area, 0.0, |number| {
            if let Some(chunk) = self.chunks.get(number) {
                chunk
                    .primitives
                    .visit(area, 0.0, |baked| is_edited |= overlay.may_differ_from_bake(baked));
            }
        });
        is_edited
    }
}

impl PrimitiveSource for StampStream {
    fn lattice(&self) -> &StampLattice {
        self.overlay.lattice()
    }

    fn max_depth(&self) -> f32 {
        self.overlay.max_depth()
    }

    fn slope_rules(&self) -> &[SlopeRule] {
        &self.slope_rules
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&StampPrimitive)) {
        self.overlay.visit(area, smallest, |number| self.chunks.get(&number), each);
    }

    #[inline]
    fn may_reshape(&self, position: DVec2) -> bool {
        self.overlay.reshaped.may_cover(position)
    }

    fn is_complete(&self, area: Area) -> bool {
        let mut is_complete = !self.awaits_index;
        // A file that cannot be read has been logged, and must not hold a game up for ever.
        self.overlay.chunk_areas.visit(area, 0.0, |&number| {
            is_complete &= self.chunks.contains_key(&number)
                || self.streamer.residency(number) == Residency::Failed;
        });
        is_complete
    }
}
