//! A bake that stays in memory and follows a world's unsaved edits, the nearest sectors first.
//!
//! It shares the data folder of the real bake, so that it starts from there and a real bake reuses its
//! work. Its manifest is never written, and it removes its own files once it has no use for them.

mod on_demand;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use glam::DVec2;
use wold_core::{ContentId, Grid, Progress, Rect, Result, SECTOR_CELLS};
use wold_format::Manifest;
use wold_source::SourceWorld;
use wold_source::layers::Layers;
use wold_terrain::RULE_APRON;

use self::on_demand::OnDemand;
use crate::index::Index;
use crate::pipeline::{BakedAssets, BakedTiles, Pipeline, set_roots};
use crate::store::{Store, StoreVersion};
use crate::tiles::{self, PartialBake, QuadrantCache, SparseTiles, TileSettings};
use crate::{BakeOptions, BakeReport, BakeSteps};

/// Waiting sectors are baked this many at a time, until an update has taken its time.
const SECTORS_PER_BATCH: usize = 16;
/// An update starts no new batch of sectors after this long.
const UPDATE_TIME: Duration = Duration::from_millis(150);
/// Enough for the siblings of the tiles above a stroke.
const CACHED_QUADRANTS: usize = 48;

/// A bake of unsaved work, which an editor shows.
pub struct Preview {
    /// Setting this makes the work under way fail soon.
    pub is_cancelled: Arc<AtomicBool>,
    /// For how long a renderer may still ask for a file that the manifest has stopped naming.
    pub grace: Duration,
    folder: PathBuf,
    options: BakeOptions,
    index: Index,
    manifest: Option<Manifest>,
    /// The latest real bake that this knows of. Any other has removed the preview's files.
    store_version: StoreVersion,
    /// Whether every file in the index has been seen to be whole.
    is_trusted: bool,
    /// What the tiles were baked with, once there has been an update.
    ground: Option<GroundSettings>,
    quadrants: QuadrantCache,
    /// The sectors that have changed for sure.
    edited_sectors: BTreeSet<[i32; 2]>,
    /// The sectors that may have changed.
    waiting_sectors: BTreeSet<[i32; 2]>,
    /// The files that the preview has added to the data folder.
    own_files: BTreeMap<ContentId, OwnFile>,
    last_clean_up: Instant,
    /// The state of a large world that is baked only where it is looked at.
    on_demand: Option<OnDemand>,
}

/// What all of a preview's ground depends on.
struct GroundSettings {
    tiles: TileSettings,
    /// If this changes, every sector must be looked at again.
    hash: ContentId,
}

impl GroundSettings {
    fn new(world: &SourceWorld, assets: &BakedAssets, tiles: TileSettings) -> Self {
        let scattering = assets.vegetation.scattering_hash();
        let hash = ContentId::of_value(&(tiles.hash, scattering, world.grid(), world.base_id()));
        Self { tiles, hash }
    }
}

struct OwnFile {
    path: PathBuf,
    /// When the file was found to be of no more use.
    unused_since: Option<Instant>,
}

/// What an update of a [`Preview`] found.
#[derive(Debug)]
pub struct PreviewUpdate {
    /// What the update baked, and the errors that it passed over.
    pub report: BakeReport,
    /// The world's layers, as the update read them.
    pub layers: Layers,
}

/// The index and manifest of the bake in a store. A preview cannot show one of heights alone, or
/// one whose index is lost, so those give no manifest.
fn read_last_bake(store: &Store) -> (Index, Option<Manifest>) {
    let index = Index::of_last_bake(store);
    let has_roots =
        |manifest: &Manifest| manifest.grid.roots().all(|root| index.tiles.contains_key(&root));
    let manifest =
        store.manifest().filter(|manifest| has_roots(manifest) && !manifest.materials.is_empty());
    (index, manifest)
}

impl Preview {
    /// Starts from the bake in `folder`, if there is one. It waits for a bake that is under way.
    pub fn open(folder: &Path, steps: BakeSteps) -> Result<Self> {
        let store = Store::open(folder)?;
        let (index, manifest) = read_last_bake(&store);
        Ok(Self {
            is_cancelled: Arc::default(),
            grace: Duration::ZERO,
            folder: folder.to_owned(),
            options: BakeOptions { keep_going: true, steps, ..BakeOptions::default() },
            index,
            manifest,
            store_version: store.version(),
            is_trusted: false,
            ground: None,
            quadrants: tiles::recency_cache(CACHED_QUADRANTS),
            edited_sectors: BTreeSet::new(),
            waiting_sectors: BTreeSet::new(),
            own_files: BTreeMap::new(),
            last_clean_up: Instant::now(),
            on_demand: None,
        })
    }

    /// The manifest to show, if there is one yet.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// How many sectors have yet to be looked at.
    pub fn waiting_sectors(&self) -> usize {
        let unbaked = self.on_demand.as_ref().map_or(0, |on_demand| on_demand.waiting_tiles);
        self.waiting_sectors.len() + self.edited_sectors.len() + unbaked
    }

    /// Notes that some samples of the ground have changed.
    pub fn mark_dirty(&mut self, world: &SourceWorld, samples: Rect) {
        // Material rules look at the ground around each sample.
        let affected = samples.grown(RULE_APRON + 1).sectors();
        if let Some(sectors) = affected.intersection(&world.grid().tiles(0)) {
            self.edited_sectors.extend(sectors.points());
        }
    }

    /// Bakes the tiles that have changed for sure, and nothing else. It takes no longer in a large world.
    ///
    /// Returns whether it could, which takes an [update](Self::update) first.
    pub fn update_ground(&mut self, world: &SourceWorld) -> Result<bool> {
        let store = self.open_store()?;
        let Some(ground) = self.ground.take() else { return Ok(false) };
        let sectors: Vec<_> = self.edited_sectors.iter().copied().collect();
        let outcome = if self.is_partial() {
            self.bake_edits_on_demand(world, &ground.tiles, &store)
        } else {
            self.bake_sectors(world, &ground.tiles, &store, &sectors)
        };
        self.ground = Some(ground);
        if let Some(manifest) = &mut self.manifest {
            let partial_tiles =
                self.on_demand.as_ref().and_then(|on_demand| on_demand.tiles.as_ref());
            set_roots(manifest, partial_tiles.map_or(&self.index.tiles, |tiles| &tiles.entries));
        }
        self.remove_unused_files(&store);
        outcome.map(|_| true)
    }

    /// Brings all up to date but for the waiting sectors, of which it takes some of those nearest to `focus`.
    ///
    /// In a [large](Self::is_large) world that has no bake, the ground is provisional at first, and is filled in around `focus`.
    pub fn update(
        &mut self,
        world: &SourceWorld,
        focus: DVec2,
        progress: Progress,
    ) -> Result<PreviewUpdate> {
        self.with_pipeline(world, |preview, pipeline, store| {
            let has_bake =
                preview.manifest.as_ref().is_some_and(|manifest| manifest.grid == *world.grid());
            if preview.is_partial() || (!has_bake && Self::is_large(world.grid())) {
                preview.fill_in_around(world, pipeline, store, focus, progress)
            } else {
                preview.run_stages(world, pipeline, store, focus, progress)
            }
        })
    }

    /// Reads the world's layers and locks the baked folder, for as long as some `work` takes.
    fn with_pipeline(
        &mut self,
        world: &SourceWorld,
        work: impl FnOnce(&mut Self, &Pipeline, &Store) -> Result<BakeReport>,
    ) -> Result<PreviewUpdate> {
        let options = self.options.clone();
        let pipeline = Pipeline::new(world, &options)?;
        let store = self.open_store()?;
        let report = work(self, &pipeline, &store);
        self.remove_unused_files(&store);
        let layers = pipeline.close();
        Ok(PreviewUpdate { report: report?, layers })
    }

    /// Makes a real bake of a saved world, with all that the preview has done already.
    pub fn publish(&mut self, world: &SourceWorld, progress: Progress) -> Result<BakeReport> {
        let _no_saves = world.lock_for_reading();
        let options = self.options.clone();
        let pipeline = Pipeline::new(world, &options)?;
        let mut store = self.open_store()?;
        store.is_trusted = false;
        // A preview leaves out some jobs, such as those of the navigation graph. The last whole bake has them.
        for (key, job) in Index::published(&store).jobs {
            self.index.jobs.entry(key).or_insert(job);
        }
        let (baked, report) = pipeline.bake_and_publish(&store, &self.index, progress)?;

        self.store_version = store.version();
        self.manifest = Some(baked.manifest);
        self.index = baked.index;
        self.is_trusted = true;
        self.edited_sectors.clear();
        self.waiting_sectors.clear();
        self.own_files.clear();
        self.on_demand = None;
        Ok(report)
    }

    /// Locks the baked folder. If another program has baked there meanwhile, the preview starts again from that.
    fn open_store(&mut self) -> Result<Store> {
        let mut store = Store::open(&self.folder)?;
        let version = store.version();
        if version != self.store_version {
            self.store_version = version;
            self.is_trusted = false;
            self.ground = None;
            self.on_demand = None;
            // Any of the preview's files that are left belong to that bake.
            self.own_files.clear();
            (self.index, self.manifest) = read_last_bake(&store);
        }
        store.is_trusted = self.is_trusted;
        store.is_cancelled = Arc::clone(&self.is_cancelled);
        Ok(store)
    }

    /// Runs the three stages of a bake, but bakes only as many waiting sectors as there is time for.
    fn run_stages(
        &mut self,
        world: &SourceWorld,
        pipeline: &Pipeline,
        store: &Store,
        focus: DVec2,
        progress: Progress,
    ) -> Result<BakeReport> {
        let (assets, settings) = pipeline.bake_assets(store, &self.index, progress)?;
        let ground = GroundSettings::new(world, &assets, settings);

        let mut report = BakeReport::default();
        if self.manifest.as_ref().is_some_and(|manifest| manifest.grid == *world.grid()) {
            self.queue_stale_sectors(world, &assets, &ground, store)?;
        } else {
            // With nothing to show yet, all of the ground is baked at once.
            self.manifest = None;
            self.ground = None;
            (self.index.tiles, report) =
                tiles::bake(world, &ground.tiles, None, store, &self.index.tiles, progress)?;
            self.edited_sectors.clear();
            self.waiting_sectors.clear();
        }

        let sectors = self.sectors_by_urgency(world.grid(), focus);
        let started = Instant::now();
        for batch in sectors.chunks(SECTORS_PER_BATCH) {
            if started.elapsed() >= UPDATE_TIME {
                break;
            }
            report.sectors_baked += self.bake_sectors(world, &ground.tiles, store, batch)?;
        }
        self.ground = Some(ground);
        self.waiting_sectors.append(&mut self.edited_sectors);

        let tiles = BakedTiles {
            entries: self.index.tiles.clone(),
            waiting_sectors: &self.waiting_sectors,
            is_preview: true,
            scope: None,
        };
        let baked =
            pipeline.bake_sections(assets, tiles, store, &self.index, &mut report, progress)?;
        self.manifest = Some(baked.manifest);
        self.index = baked.index;
        self.is_trusted |= self.waiting_sectors.is_empty();
        Ok(report)
    }

    /// Adds to the waiting sectors all that may differ under `new` settings.
    fn queue_stale_sectors(
        &mut self,
        world: &SourceWorld,
        assets: &BakedAssets,
        new: &GroundSettings,
        store: &Store,
    ) -> Result<()> {
        match &self.ground {
            Some(old) if old.hash == new.hash => {
                let changed = new.tiles.changed_sectors(&old.tiles);
                self.edited_sectors
                    .extend(changed.into_iter().filter(|&at| world.grid().tiles(0).contains(at)));
            }
            // Most of a bake that was found on disk is good, and one look at it all says which.
            None if assets.vegetation.scatters_like(&self.index.vegetation, world.grid()) => {
                let stale = tiles::stale_sectors(world, &new.tiles, store, &self.index.tiles)?;
                self.waiting_sectors.extend(stale);
            }
            _ => self.waiting_sectors.extend(world.grid().tiles(0).points()),
        }
        Ok(())
    }

    /// The edited sectors and then the waiting ones, each with those nearest to `focus` first.
    fn sectors_by_urgency(&self, grid: &Grid, focus: DVec2) -> Vec<[i32; 2]> {
        // In sectors, and shifted so that a sector's index stands for its middle.
        let focus = DVec2::from(grid.to_samples(focus.into())) / f64::from(SECTOR_CELLS) - 0.5;
        let mut sectors: Vec<_> =
            self.waiting_sectors.union(&self.edited_sectors).copied().collect();
        sectors.sort_by_cached_key(|sector| {
            let distance_squared = DVec2::from(sector.map(f64::from)).distance_squared(focus);
            (!self.edited_sectors.contains(sector), distance_squared as u64)
        });
        sectors
    }

    /// Brings some sectors and the tiles above them up to date. Returns how many sectors had changed.
    fn bake_sectors(
        &mut self,
        world: &SourceWorld,
        settings: &TileSettings,
        store: &Store,
        sectors: &[[i32; 2]],
    ) -> Result<u64> {
        let partial = PartialBake { sectors, quadrants: &self.quadrants };
        let (tiles, report) =
            tiles::bake(world, settings, Some(partial), store, &self.index.tiles, &|_, _, _| ())?;
        self.index.tiles.extend(tiles);
        for sector in sectors {
            self.edited_sectors.remove(sector);
            self.waiting_sectors.remove(sector);
        }
        Ok(report.sectors_baked)
    }

    /// Takes note of the files that `store` has added, and removes those that have been unused for the grace period.
    fn remove_unused_files(&mut self, store: &Store) {
        for (id, path) in store.take_added() {
            self.own_files.insert(id, OwnFile { path, unused_since: None });
        }
        let now = Instant::now();
        if self.own_files.is_empty() || now <= self.last_clean_up + self.grace / 2 {
            return;
        }
        self.last_clean_up = now;
        // If what is in use cannot be told, all stays until it can or the preview ends.
        let Some(manifest) = &self.manifest else { return };
        let Ok(mut in_use) = self.index.files_in_use(manifest, store) else { return };
        if let Some(on_demand) = &self.on_demand {
            if !on_demand.is_alone() {
                return;
            }
            let provisional = on_demand.tiles.iter().flat_map(SparseTiles::provisional_files);
            in_use.extend(provisional.map(|file| (file.id, file.bytes)));
        }

        self.own_files.retain(|id, file| {
            if in_use.contains_key(id) {
                file.unused_since = None;
                return true;
            }
            let is_expired = now >= *file.unused_since.get_or_insert(now) + self.grace;
            let is_removed = is_expired && fs::remove_file(&file.path).is_ok();
            !is_removed
        });
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        // Opening the store first forgets the files that a real bake has taken over.
        let Ok(store) = self.open_store() else { return };
        self.keep_work_done_on_demand(&store);
        for file in self.own_files.values() {
            fs::remove_file(&file.path).ok();
        }
    }
}
