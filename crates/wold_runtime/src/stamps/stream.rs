//! Keeps the baked stamps that can be seen from some places. It does no I/O and keeps no clock.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::DVec2;
use wold_core::{ContentId, ObjectId, Placement};
use wold_format::{Manifest, SheetInfo, StampIndex};
use wold_save::Save;
use wold_stream::{Cost, Outlook, Pool, QuickMap, Request, Streamer};
use wold_terrain::Area;
use wold_terrain::marks::{Dirt, Index, Lattice, Mark, MarkSource, WINDOW_TEXELS};
use wold_terrain::stamps::{Owner, Stamp};

use super::{Overlay, Sheet};
use crate::loads::Loads;

/// Even the smallest stamps are loaded within this many metres.
const LEAST_REACH: f64 = 800.0;
/// Places move this many metres before the wanted sheets are worked out again.
const STRIDE: f64 = 16.0;

/// The stamps around some places, and all of a game's own.
#[derive(Debug)]
pub struct StampStream {
    /// The owner reports to it the loads that fail.
    pub streamer: Streamer<usize>,
    /// Where the picture must be the very ground that queries give.
    pub exact: Vec<Area>,
    overlay: Overlay,
    awaits_index: bool,
    /// The number of each sheet, over all the ground from which it shows.
    reaches: Index<usize>,
    sheets: QuickMap<usize, Sheet>,
    places: Option<Vec<DVec2>>,
    dirt: Vec<Dirt>,
}

fn streamer() -> Streamer<usize> {
    let mut streamer = Streamer::default();
    streamer.set_limits(Pool::STAMPS, Pool::STAMPS.default_limits());
    streamer
}

fn loading(sheet: &SheetInfo) -> Dirt {
    Dirt { area: sheet.area, size: sheet.largest, reshapes: true, is_edit: false }
}

impl StampStream {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        Self {
            streamer: streamer(),
            exact: Vec::new(),
            overlay: Overlay::new(manifest),
            awaits_index: manifest.stamps.is_some(),
            reaches: Index::default(),
            sheets: QuickMap::default(),
            places: None,
            dirt: Vec::new(),
        }
    }

    /// The sheets that are loaded.
    pub fn sheets_at_hand(&self) -> Vec<SheetInfo> {
        self.sheets.keys().map(|&number| self.overlay.index.sheets[number]).collect()
    }

    /// Makes all that depends on the ground in `area` look at it again.
    pub(crate) fn ground_moved(&mut self, area: Area) {
        self.overlay.dirt.push(Dirt { area, size: f32::MAX, reshapes: true, is_edit: true });
    }

    /// Takes the file that a manifest names, and some of its sheets. Those at hand that it still has stay.
    ///
    /// The owner drops the loads that are under way, and must follow each object of a save again.
    pub fn set_index(&mut self, index: StampIndex, sheets: Vec<(usize, Sheet)>) {
        let edited = |sheet: &SheetInfo| Dirt { is_edit: true, ..loading(sheet) };
        for (number, sheet) in std::mem::take(&mut self.sheets) {
            let old = self.overlay.index.sheets[number];
            match index.sheets.iter().position(|new| *new == old) {
                Some(number) => _ = self.sheets.insert(number, sheet),
                None => {
                    self.overlay.dirt.push(edited(&old));
                    self.uncount(&sheet);
                }
            }
        }
        self.overlay.dirt.extend(sheets.iter().map(|(number, _)| edited(&index.sheets[*number])));
        sheets.into_iter().for_each(|(number, sheet)| self.hold(number, sheet));
        (self.streamer, self.reaches) = (streamer(), Index::default());
        for (number, sheet) in index.sheets.iter().enumerate() {
            let area = sheet
                .area
                .grown(f64::from(sheet.largest * WINDOW_TEXELS as f32 / 2.0).max(LEAST_REACH));
            self.reaches.insert(area, area.size().max_element() as f32, number);
        }
        self.overlay.set_index(index);
        (self.awaits_index, self.places) = (false, None);
    }

    /// Unloads what is not needed, and returns the sheets to load, the most urgent first.
    pub fn request(&mut self, now: Duration, places: &[DVec2]) -> Vec<(usize, ContentId)> {
        let (infos, mut loads) = (&self.overlay.index.sheets, Loads::<usize>::default());
        let is_as_before = |old: &Vec<DVec2>| {
            old.len() == places.len()
                && old.iter().zip(places).all(|(old, new)| old.distance(*new) < STRIDE)
        };
        if !self.places.as_ref().is_some_and(is_as_before) {
            let mut wanted = Vec::new();
            for &place in places {
                self.reaches.visit(Area::around(place, 0.0), 0.0, |&number| {
                    wanted.push((
                        infos[number].area.distance(place) / f64::from(infos[number].largest),
                        number,
                    ))
                });
            }
            wanted.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let mut seen = BTreeSet::new();
            let wanted = wanted
                .into_iter()
                .filter(|&(_, key)| seen.insert(key))
                .map(|(_, key)| Request { key, is_optional: false });
            self.streamer.want(wanted.collect(), |number| Cost {
                pool: Pool::STAMPS,
                bytes: infos[number].bytes,
                needs: Vec::new(),
            });
            self.places = Some(places.to_vec());
            loads
                .unloaded
                .extend(self.sheets.keys().filter(|&&number| !self.streamer.knows(number)));
        }
        self.streamer.update(now, &mut loads);
        for number in loads.unloaded {
            if let Some(sheet) = self.sheets.remove(&number) {
                self.overlay.dirt.push(loading(&self.overlay.index.sheets[number]));
                self.uncount(&sheet);
            }
        }
        let (kept, started): (Vec<_>, Vec<_>) =
            loads.started.into_iter().partition(|number| self.sheets.contains_key(number));
        kept.into_iter().for_each(|number| self.streamer.loaded(number));
        started.into_iter().map(|number| (number, self.overlay.index.sheets[number].id)).collect()
    }

    /// Takes a sheet that has loaded, and returns the objects that must be followed again.
    pub fn loaded(&mut self, number: usize, sheet: Sheet) -> Vec<ObjectId> {
        let found = self
            .overlay
            .strays
            .keys()
            .copied()
            .filter(|id| sheet.prefabs.contains_key(id))
            .collect();
        self.overlay.dirt.push(loading(&self.overlay.index.sheets[number]));
        self.hold(number, sheet);
        self.streamer.loaded(number);
        found
    }

    fn hold(&mut self, number: usize, sheet: Sheet) {
        sheet.marks.items().for_each(|mark| self.overlay.reshaped.add(mark));
        if let Some(replaced) = self.sheets.insert(number, sheet) {
            self.uncount(&replaced);
        }
    }

    fn uncount(&mut self, sheet: &Sheet) {
        sheet.marks.items().for_each(|mark| self.overlay.reshaped.remove(mark));
    }

    /// Adds, replaces or removes a stamp that is in no save.
    pub fn set(&mut self, owner: u64, stamp: Option<(Placement, &Stamp)>) {
        self.overlay.set(Owner::Other(owner), stamp);
    }

    /// Brings the stamps of some objects, or else of all that a save names, into line with it.
    pub fn follow(&mut self, save: &Save, ids: Option<&[ObjectId]>) {
        for id in
            ids.unwrap_or_default().iter().copied().chain(save.ids().take_while(|_| ids.is_none()))
        {
            self.overlay.follow(id, save, self.sheets.values());
        }
    }

    /// Makes all that has changed since the last call the frame's [`Self::dirt`].
    pub(crate) fn begin_frame(&mut self) {
        self.dirt = std::mem::take(&mut self.overlay.dirt);
    }

    /// What had changed at the latest selection.
    pub fn dirt(&self) -> &[Dirt] {
        &self.dirt
    }

    /// Whose stamps were refused since the last call, and why.
    pub fn take_faults(&mut self) -> Vec<(Owner, String)> {
        std::mem::take(&mut self.overlay.faults)
    }

    /// The stamps that each copy of a prefab brings, with their places in it.
    pub fn of_prefab(&self, name: &str) -> &[(Placement, Stamp)] {
        self.overlay.index.prefabs.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether no stamp is at hand.
    pub fn is_empty(&self) -> bool {
        self.overlay.own.is_empty() && self.sheets.is_empty()
    }

    /// Whether there is no stamp, at hand or still to load.
    #[inline]
    pub(crate) fn never_has_any(&self) -> bool {
        self.overlay.own.is_empty() && self.overlay.sheets.is_empty() && !self.awaits_index
    }

    /// How many files are wanted and not yet in.
    pub fn missing(&self) -> usize {
        self.streamer.missing() + usize::from(self.awaits_index)
    }

    /// Whether the game has reshaped any of `area`, so that it may differ from the bake.
    pub fn is_edited(&self, area: Area) -> bool {
        let mut any = false;
        self.overlay.own.visit(area, 0.0, |mark| any |= mark.has_relief());
        self.overlay.sheets.visit(area, 0.0, |number| {
            self.sheets.get(number).into_iter().for_each(|sheet| {
                sheet.marks.visit(area, 0.0, |mark| any |= self.overlay.is_hidden(mark))
            });
        });
        any
    }
}

impl MarkSource for StampStream {
    fn lattice(&self) -> &Lattice {
        &self.overlay.lattice
    }

    fn max_depth(&self) -> f32 {
        self.overlay.max_depth
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&Mark)) {
        self.overlay.visit(area, smallest, |number| self.sheets.get(&number), each);
    }

    #[inline]
    fn may_reshape(&self, position: DVec2) -> bool {
        self.overlay.reshaped.may_cover(position)
    }

    fn is_complete(&self, area: Area) -> bool {
        let mut all = !self.awaits_index;
        // A file that cannot be read has been logged, and must not hold a game up for ever.
        self.overlay.sheets.visit(area, 0.0, |&number| {
            all &= self.sheets.contains_key(&number)
                || self.streamer.outlook(number) == Outlook::Failed
        });
        all
    }
}
