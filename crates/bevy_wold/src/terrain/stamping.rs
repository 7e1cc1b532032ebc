//! Loads a world's baked stamps, and keeps its masks up to date.

use std::sync::Arc;
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use wold_core::{ContentId, Error, ObjectId};
use wold_format::{SheetFile, StampIndex};
use wold_runtime::stamps::{Sheet, StampStream};
use wold_terrain::marks::{Focus, WINDOW_LEVELS, Windows};

use super::render::{MaskGpu, MaskWork, TerrainGpu};
use crate::files::{Files, Job};
use crate::stamps::StampOwner;

/// More faults than this in one world are not logged.
const MOST_FAULTS: usize = 100;

/// With the sheets that replace some at hand.
type NewIndex = (StampIndex, Vec<(usize, Sheet)>);

#[derive(Default)]
pub(crate) struct Stamping {
    /// Whether it has yet to be told of the entities' stamps.
    pub(crate) lacks_entities: bool,
    /// The same for the save's.
    pub(crate) lacks_save: bool,
    /// Objects whose stamps must be looked up in the save again.
    pub(crate) to_follow: Vec<ObjectId>,
    /// Those whose part of the save changed in this frame.
    #[cfg(feature = "vegetation")]
    pub(crate) saved: Vec<ObjectId>,
    pub(super) windows: Windows,
    /// Allocated when there first is a stamp.
    pub(super) masks: Option<Arc<MaskGpu>>,
    /// What the GPU is to draw in this frame.
    pub(super) work: Option<MaskWork>,
    /// The index that was asked for last.
    asked: Option<ContentId>,
    index: Option<Job<NewIndex>>,
    sheets: Vec<(usize, Job<Sheet>)>,
    /// Those whose stamps were refused.
    pub(super) refused: Vec<StampOwner>,
}

impl Stamping {
    pub(super) fn new() -> Self {
        Self { lacks_entities: true, lacks_save: true, ..default() }
    }

    pub(super) fn is_renewing(&self) -> bool {
        self.index.is_some()
    }

    /// Starts to load an index, unless it is the one in use.
    pub(super) fn follow(&mut self, id: Option<ContentId>, stamps: &StampStream, files: &Files) {
        if self.index.is_some() || std::mem::replace(&mut self.asked, id) == id {
            return;
        }
        let (files, at_hand) = (files.insistent(), stamps.sheets_at_hand());
        let read = async move {
            let (index, mut sheets) =
                (files.unpack_or_default::<StampIndex>(id).await?, Vec::new());
            for (number, id) in index.successors(&at_hand) {
                sheets.push((number, files.unpack_or_default::<SheetFile>(Some(id)).await?.into()));
            }
            Ok((index, sheets))
        };
        self.index = Some(Job::spawn(read, Ok));
    }

    /// Takes what has loaded and starts what is wanted. Returns the files at fault.
    pub(super) fn load(
        &mut self,
        stamps: &mut StampStream,
        files: &Files,
        now: Duration,
        places: &[DVec2],
    ) -> Vec<Error> {
        let mut faults = Vec::new();
        if let Some(outcome) = self.index.as_mut().and_then(Job::poll).flatten() {
            let (index, sheets) = outcome.map_err(|fault| faults.push(fault)).unwrap_or_default();
            stamps.set_index(index, sheets);
            self.sheets.clear();
            (self.index, self.lacks_save) = (None, true);
        }
        self.sheets.retain_mut(|(number, job)| {
            match job.poll().flatten() {
                None => return true,
                Some(Ok(sheet)) => self.to_follow.extend(stamps.loaded(*number, sheet)),
                Some(Err(fault)) => {
                    faults.extend(stamps.streamer.failed(*number, now).then_some(fault))
                }
            }
            false
        });
        let started = stamps.request(now, places).into_iter();
        self.sheets.extend(
            started
                .map(|(number, id)| (number, files.unpack(id, <Sheet as From<SheetFile>>::from))),
        );
        for (owner, cause) in
            stamps.take_faults().into_iter().map(|(owner, cause)| (StampOwner::from(owner), cause))
        {
            if self.refused.len() < MOST_FAULTS && !self.refused.contains(&owner) {
                self.refused.push(owner);
                match owner {
                    StampOwner::Object(id) => warn!("object `{id}`: {cause}"),
                    StampOwner::Entity(entity) => warn!("entity {entity}: {cause}"),
                }
            }
        }
        faults
    }

    /// Moves the windows, and lists what the GPU must draw of them.
    pub(super) fn draw(&mut self, stamps: &mut StampStream, gpu: &TerrainGpu, foci: &[Focus]) {
        let foci = if stamps.is_empty() { &[] } else { foci };
        let layers = foci.len() as u32 * u32::from(WINDOW_LEVELS);
        if layers > self.masks.as_ref().map_or(0, |masks| masks.layers()) {
            (self.masks, self.windows) =
                (Some(Arc::new(MaskGpu::new(&gpu.device, layers))), Windows::default());
        }
        let mut work = MaskWork::new(stamps);
        self.windows.update(foci, stamps.dirt(), stamps, |block, mark| work.add(block, mark));
        self.work = Some(work).filter(|work| work.blocks() > 0);
    }
}
