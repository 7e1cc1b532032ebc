//! What a bake step is given, and the jobs that make it incremental.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Result, SECTOR_CELLS};
use wold_format::{CustomFile, FileKind};
use wold_source::SourceWorld;
use wold_source::layers::Layers;

use crate::cache::Shareable;
use crate::ground::Ground;
use crate::index::Index;
use crate::inputs::BakeInputs;
use crate::level::Generated;
use crate::store::{Store, StoredFile};
use crate::{BAKE_VERSION, BakeReport};

/// What a [`BakeStep`](crate::BakeStep) reads and writes through.
pub struct BakeContext<'a> {
    pub(crate) inputs: BakeInputs<'a>,
    pub(crate) store: &'a Store,
    /// Reads the tiles and the probability maps that have just been baked.
    pub(crate) tile_reader: &'a BakedWorld,
    pub(crate) ground: &'a Ground<'a>,
    pub(crate) generated: &'a Generated<'a>,
    /// The sectors whose tiles are out of date, which only a preview has.
    pub(crate) waiting_sectors: &'a BTreeSet<[i32; 2]>,
    /// The name of the section that is being baked.
    pub(crate) section: String,
    /// The index for the next bake, to which Wold's own steps add their entries.
    pub(crate) index: Index,
    pub(crate) report: &'a mut BakeReport,
    /// The jobs that have been done or reused so far, by the hash of their inputs.
    pub(crate) jobs: Mutex<BTreeMap<ContentId, JobEntry>>,
}

/// What a job read and made, so that the next bake can skip it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobEntry {
    /// Each sector whose ground the job read, with the hash that it had.
    ground: Vec<([i32; 2], ContentId)>,
    files: Vec<StoredFile>,
    /// The job's result, serialised.
    result: Vec<u8>,
}

impl JobEntry {
    pub(crate) fn files(&self) -> impl Iterator<Item = StoredFile> {
        self.files.iter().copied()
    }
}

impl Shareable for JobEntry {
    const KIND: &str = "jobs";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        self.files().map(|file| (FileKind::Custom.extension(), file)).collect()
    }
}

impl<'a> BakeContext<'a> {
    /// The source world.
    pub fn world(&self) -> &'a SourceWorld {
        self.inputs.world
    }

    /// The source world's layer files.
    pub fn layers(&self) -> &'a Layers {
        self.inputs.layers
    }

    /// Runs `work` and returns its result, or returns that of the last bake if nothing has changed.
    ///
    /// `inputs` must hold all that the work depends on, with a version number for its code. The
    /// ground is the exception: the job notes where it reads that. Jobs may run in parallel.
    pub fn job<R: Serialize + DeserializeOwned>(
        &self,
        inputs: &impl Serialize,
        work: impl FnOnce(&mut BakeJob) -> Result<R>,
    ) -> Result<R> {
        // JSON names its fields, so values whose types skip some cannot be mistaken for each other.
        let named_inputs = serde_json::to_vec(&(BAKE_VERSION, &self.section, inputs))
            .map_err(|error| self.unserialisable("inputs", &error))?;
        let key = ContentId::of(&named_inputs);

        let old = self.inputs.old.jobs.get(&key).filter(|old| self.is_current(old)).cloned();
        if let Some(known) =
            old.or_else(|| self.store.fetch(key).filter(|shared| self.is_current(shared)))
            && let Ok(result) = postcard::from_bytes(&known.result)
        {
            self.jobs.lock().insert(key, known);
            return Ok(result);
        }

        let mut job = BakeJob {
            store: self.store,
            ground: self.ground,
            sectors_read: BTreeSet::new(),
            files: Vec::new(),
        };
        let result = work(&mut job)?;
        self.ground.check_reads()?;
        let ground = job.sectors_read.iter().map(|&at| (at, self.ground.sector_hash(at)));
        let entry = JobEntry {
            ground: ground.collect(),
            files: job.files,
            result: postcard::to_stdvec(&result)
                .map_err(|error| self.unserialisable("result", &error))?,
        };
        self.jobs.lock().insert(key, entry);
        Ok(result)
    }

    /// Whether the ground that an earlier job read is the same, and its files are still whole.
    fn is_current(&self, old: &JobEntry) -> bool {
        old.ground.iter().all(|&(sector, hash)| self.ground.sector_hash(sector) == hash)
            && old.files().all(|file| self.store.has(FileKind::Custom, file))
    }

    /// The error for a job whose inputs or result cannot be serialised.
    fn unserialisable(&self, what: &str, error: &dyn std::error::Error) -> Error {
        let cause =
            format!("the {what} of a job of the step `{}` cannot be stored: {error}", self.section);
        Error::new(self.world().folder(), cause, "use plain structs, enums and lists")
    }
}

/// One piece of a bake step's work, which notes what it reads and writes. See [`BakeContext::job`].
pub struct BakeJob<'a> {
    store: &'a Store,
    ground: &'a Ground<'a>,
    sectors_read: BTreeSet<[i32; 2]>,
    files: Vec<StoredFile>,
}

impl BakeJob<'_> {
    /// The height of the baked ground at an `x, z`, with the world's stamps. Beyond the world, it
    /// is that of the nearest edge.
    pub fn ground_height(&mut self, position: DVec2) -> f64 {
        let sector = self.ground.cell_near(position).map(|cell| cell.div_euclid(SECTOR_CELLS));
        self.sectors_read.insert(sector);
        self.ground.when(None).height(position)
    }

    /// Writes a file, and returns its id. A game can read it if the section's root leads to it.
    pub fn write(&mut self, file: &CustomFile) -> Result<ContentId> {
        let stored = self.store.put(FileKind::Custom, file.encode())?;
        self.files.push(stored);
        Ok(stored.id)
    }
}
