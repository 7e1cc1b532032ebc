//! A bake that stays in memory and follows a world's unsaved edits, the nearest sectors first.
//!
//! It shares the data folder of the real bake, so that it starts from there and a real bake reuses its
//! work. Its manifest is never written, and it removes its own files once it has no use for them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

use glam::DVec2;
use wold_core::{Cache, ContentId, Progress, Rect, Result, SECTOR_CELLS};
use wold_format::Manifest;
use wold_source::SourceWorld;
use wold_source::layers::Layers;
use wold_terrain::RULE_APRON;

use crate::index::Index;
use crate::stages::{self, Survey};
use crate::store::Store;
use crate::tiles::{self, Part, Quadrants, Settings};
use crate::{BakeOptions, BakeReport};

/// Waiting sectors are baked this many at a time, until an update has taken its time.
const BATCH: usize = 16;
const UPDATE_TIME: Duration = Duration::from_millis(150);
const OPTIONS: BakeOptions = BakeOptions { force: false, heights_only: false, keep_going: true };

/// A bake of unsaved work.
pub struct Preview {
    /// Setting this makes the work under way fail soon.
    pub is_cancelled: Arc<AtomicBool>,
    /// For how long a renderer may still ask for a file that the manifest has stopped naming.
    pub grace: Duration,
    folder: PathBuf,
    index: Index,
    manifest: Option<Manifest>,
    /// The latest real bake that it knows of. Any other has removed its files.
    published: (Option<Manifest>, Option<SystemTime>),
    is_trusted: bool,
    /// With the id of all that, if it changes, sends every sector to wait.
    settings: Option<(Settings, ContentId)>,
    quadrants: Quadrants,
    /// The sectors that have changed for sure, and those that may have.
    urgent: BTreeSet<[i32; 2]>,
    waiting: BTreeSet<[i32; 2]>,
    /// The files that it has added, each with when it was found to be of no more use.
    own: BTreeMap<ContentId, (PathBuf, Option<Instant>)>,
    swept: Instant,
}

/// What an update found.
#[derive(Debug)]
pub struct Shown {
    /// What it baked, and passed over.
    pub report: BakeReport,
    /// The world's layers.
    pub layers: Layers,
}

impl Preview {
    /// Starts from the bake in `folder`, if there is one. It waits for a bake that is under way.
    pub fn open(folder: &Path) -> Result<Self> {
        let store = Store::open(folder)?;
        let (index, published) = (Index::of_last_bake(&store), store.latest_sweep());
        let manifest = store
            .manifest()
            .filter(|manifest| !index.tiles.is_empty() && !manifest.materials.is_empty());
        Ok(Self {
            is_cancelled: Arc::default(),
            grace: Duration::ZERO,
            folder: folder.to_owned(),
            index,
            manifest,
            published,
            is_trusted: false,
            settings: None,
            quadrants: Cache::new(48),
            urgent: BTreeSet::new(),
            waiting: BTreeSet::new(),
            own: BTreeMap::new(),
            swept: Instant::now(),
        })
    }

    /// What to show, if there is anything yet.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// How many sectors have yet to be looked at.
    pub fn waiting(&self) -> usize {
        self.waiting.len() + self.urgent.len()
    }

    /// Takes in that some samples have changed.
    pub fn notice(&mut self, world: &SourceWorld, samples: Rect) {
        let sectors = samples.grown(RULE_APRON + 1).sectors().intersection(&world.grid().tiles(0));
        self.urgent.extend(sectors.into_iter().flat_map(Rect::points));
    }

    fn store(&mut self) -> Result<Store> {
        let mut store = Store::open(&self.folder)?;
        if store.latest_sweep() != self.published {
            (self.published, self.is_trusted, self.settings) = (store.latest_sweep(), false, None);
            // Those that are left belong to that bake, which has all that this one can count on.
            self.own.clear();
            (self.index, self.manifest) = (Index::of_last_bake(&store), store.manifest());
            self.manifest
                .take_if(|manifest| self.index.tiles.is_empty() || manifest.materials.is_empty());
        }
        (store.is_trusted, store.is_cancelled) = (self.is_trusted, Arc::clone(&self.is_cancelled));
        Ok(store)
    }

    /// Bakes the tiles that have changed for sure, and nothing else. It takes no longer in a large world.
    ///
    /// Returns whether it could, which takes an [update](Self::update) first.
    pub fn update_ground(&mut self, world: &SourceWorld) -> Result<bool> {
        let store = self.store()?;
        let Some((settings, id)) = self.settings.take() else { return Ok(false) };
        let sectors = Vec::from_iter(self.urgent.iter().copied());
        let baked = self.bake_sectors(world, &settings, &store, &sectors);
        self.settings = Some((settings, id));
        self.manifest
            .iter_mut()
            .for_each(|manifest| stages::name_roots(manifest, &self.index.tiles));
        self.sweep(&store);
        baked.map(|_| true)
    }

    fn bake_sectors(
        &mut self,
        world: &SourceWorld,
        settings: &Settings,
        store: &Store,
        sectors: &[[i32; 2]],
    ) -> Result<u64> {
        let part = Part { sectors, quadrants: &self.quadrants };
        let (tiles, report) =
            tiles::bake(world, settings, Some(part), (store, &self.index.tiles), &|_, _, _| ())?;
        self.index.tiles.extend(tiles);
        for sector in sectors {
            self.urgent.remove(sector);
            self.waiting.remove(sector);
        }
        Ok(report.sectors_baked)
    }

    /// Brings all up to date but for the waiting sectors, of which it takes some of those nearest to `focus`.
    pub fn update(
        &mut self,
        world: &SourceWorld,
        focus: DVec2,
        progress: Progress,
    ) -> Result<Shown> {
        let (survey, store) = (Survey::of(world, OPTIONS)?, self.store()?);
        let report = self.run(world, &survey, &store, focus, progress);
        self.sweep(&store);
        Ok(Shown { layers: survey.close(), report: report? })
    }

    fn run(
        &mut self,
        world: &SourceWorld,
        survey: &Survey,
        store: &Store,
        focus: DVec2,
        progress: Progress,
    ) -> Result<BakeReport> {
        let (prepared, settings) = survey.prepare(store, &self.index, progress)?;
        let (grid, mut report) = (world.grid(), BakeReport::default());
        let id =
            ContentId::of_value(&(settings.id, prepared.flora.placing(), grid, world.base_id()));
        if self.manifest.as_ref().is_none_or(|manifest| manifest.grid != *grid) {
            (self.manifest, self.settings) = (None, None);
            (self.index.tiles, report) =
                tiles::bake(world, &settings, None, (store, &self.index.tiles), progress)?;
            (self.urgent, self.waiting) = Default::default();
        } else if self.settings.is_none() && prepared.flora.places_as(&self.index.vegetation, grid)
        {
            // Most of a bake that was found on disk is good, and one look at it all says which.
            self.waiting.append(&mut tiles::stale_sectors(
                world,
                &settings,
                (store, &self.index.tiles),
            )?);
        } else if self.settings.as_ref().is_none_or(|(_, old)| *old != id) {
            self.waiting.extend(grid.tiles(0).points());
        }
        let middle = DVec2::from(grid.to_samples(focus.into())) / f64::from(SECTOR_CELLS) - 0.5;
        let mut sectors = Vec::from_iter(self.waiting.union(&self.urgent).copied());
        sectors.sort_by_cached_key(|at| {
            (
                !self.urgent.contains(at),
                DVec2::from(at.map(f64::from)).distance_squared(middle) as u64,
            )
        });
        let started = Instant::now();
        for batch in sectors.chunks(BATCH).take_while(|_| started.elapsed() < UPDATE_TIME) {
            report.sectors_baked += self.bake_sectors(world, &settings, store, batch)?;
        }
        self.settings = Some((settings, id));
        self.waiting.append(&mut self.urgent);
        let (manifest, index) = survey.furnish(
            prepared,
            (self.index.tiles.clone(), &self.waiting),
            (store, &self.index),
            &mut report,
            progress,
        )?;
        (self.manifest, self.index) = (Some(manifest), index);
        self.is_trusted |= self.waiting.is_empty();
        Ok(report)
    }

    /// Makes a real bake of a saved world, with all that the preview has done already.
    pub fn publish(&mut self, world: &SourceWorld, progress: Progress) -> Result<BakeReport> {
        let _no_saves = world.lock_for_reading();
        let (survey, mut store) = (Survey::of(world, OPTIONS)?, self.store()?);
        store.is_trusted = false;
        let (manifest, index, report) = stages::bake_all(survey, &store, &self.index, progress)?;
        (self.published, self.manifest, self.index, self.is_trusted) =
            (store.latest_sweep(), Some(manifest), index, true);
        (self.urgent, self.waiting, self.own) = Default::default();
        Ok(report)
    }

    fn sweep(&mut self, store: &Store) {
        let now = Instant::now();
        self.own.extend(store.take_added().into_iter().map(|(id, file)| (id, (file, None))));
        if now > self.swept + self.grace / 2 && !self.own.is_empty() {
            let used = self.index.files();
            self.swept = now;
            self.own.retain(|id, (file, unused_since)| {
                *unused_since = (!used.contains_key(id)).then(|| unused_since.unwrap_or(now));
                unused_since.is_none_or(|since| now < since + self.grace)
                    || fs::remove_file(file).is_err()
            });
        }
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        if let Ok(_store) = self.store() {
            self.own.values().for_each(|(file, _)| _ = fs::remove_file(file));
        }
    }
}
