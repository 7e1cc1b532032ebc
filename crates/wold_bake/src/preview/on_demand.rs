//! The preview of a large world that has no bake: only what is looked at is baked, and the rest is provisional.
//!
//! What is exact stays in the baked folder, with an index of its own, for later readers and for the
//! whole bake. No manifest that names a provisional tile is ever written, so none can be shipped.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};
use wold_core::{Grid, Progress, Rect, Result, SECTOR_CELLS, TileKey};
use wold_source::SourceWorld;

use super::{GroundSettings, Preview, PreviewUpdate, UPDATE_TIME};
use crate::index::Index;
use crate::pipeline::{BakedAssets, BakedTiles, Pipeline};
use crate::scope::Scope;
use crate::store::Store;
use crate::tiles::{self, SparseTiles, TileSettings, WantedTiles, area_of_tile};
use crate::{BakeReport, Focus, View};

/// This many sectors, which are 4 km at a spacing of 1 m, are baked at once rather than on demand.
const SECTORS_BAKED_AT_ONCE: usize = 256;
/// Waiting tiles are baked this many at a time.
const TILES_PER_BATCH: usize = 32;
/// The most that an update spends on waiting tiles, however long the rest of it takes.
const MAX_FILL_TIME: Duration = Duration::from_secs(3);
/// The ground is filled in up to this many sectors from the camera. All of a vast world would fill the disk.
const FILL_SECTORS: i32 = 64;
/// The focal length, in pixels, for which the first coarse picture is baked.
const FIRST_FOCAL_PIXELS: f32 = 120.0;
/// The focal length that is filled in next: that of a picture about 1080 pixels high.
const FOCAL_PIXELS: f32 = 1300.0;
/// The file within a source world that each process holds a shared lock on while it bakes on demand.
const READERS_LOCK: &str = ".wold/readers.lock";

/// What a preview keeps while it bakes on demand.
pub(super) struct OnDemand {
    /// The tiles so far. They are `None` before the first, and once the world is whole.
    pub(super) tiles: Option<SparseTiles>,
    /// How many tiles around the camera have yet to be filled in.
    pub(super) waiting_tiles: usize,
    /// How long the latest update took over what stands on the ground.
    sections_time: Duration,
    readers_lock: Option<File>,
}

impl OnDemand {
    fn new(world: &SourceWorld) -> Self {
        let file = world.folder().join(READERS_LOCK);
        fs::create_dir_all(file.with_file_name("")).ok();
        let lock = File::options().read(true).append(true).create(true).open(file).ok();
        let readers_lock = lock.filter(|lock| lock.lock_shared().is_ok());
        Self { tiles: None, waiting_tiles: 0, sections_time: Duration::ZERO, readers_lock }
    }

    /// Whether no other process may be reading provisional files. The store must be locked.
    pub(super) fn is_alone(&self) -> bool {
        let Some(lock) = &self.readers_lock else { return true };
        lock.unlock().ok();
        let is_alone = lock.try_lock().is_ok();
        lock.unlock().ok();
        lock.lock_shared().ok();
        is_alone
    }
}

impl Preview {
    /// Whether a world with this grid is too large to bake before anything of it is shown.
    pub fn is_large(grid: &Grid) -> bool {
        grid.tiles(0).area() > SECTORS_BAKED_AT_ONCE
    }

    /// Whether some of the ground in the [manifest](Self::manifest) is provisional.
    pub fn is_partial(&self) -> bool {
        self.on_demand.as_ref().is_some_and(|on_demand| on_demand.tiles.is_some())
    }

    /// Whether so little of a world is out of date that a whole bake would be quick. It goes by a sample of the sectors.
    pub fn is_nearly_baked(&mut self, world: &SourceWorld, progress: Progress) -> Result<bool> {
        let sectors = world.grid().tiles(0).area();
        let known = self.index.tiles.keys().filter(|key| key.level == 0).count();
        if known + SECTORS_BAKED_AT_ONCE < sectors {
            return Ok(false);
        }
        let mut stale_share = 0.0;
        self.with_pipeline(world, |preview, pipeline, store| {
            preview.on_demand.get_or_insert_with(|| OnDemand::new(world));
            let (assets, settings) = pipeline.bake_assets(store, &preview.index, progress)?;
            stale_share = tiles::stale_share(world, &settings, &preview.index.tiles)?;
            preview.index.absorb(assets.index());
            Ok(BakeReport::default())
        })?;
        Ok(stale_share * sectors as f64 <= SECTORS_BAKED_AT_ONCE as f64)
    }

    /// Bakes all that a `focus` needs, and nothing else. The [manifest](Self::manifest) then has that.
    ///
    /// What earlier calls have baked of the ground stays. The level is that of this focus alone.
    pub fn bake_for(
        &mut self,
        world: &SourceWorld,
        focus: &Focus,
        progress: Progress,
    ) -> Result<PreviewUpdate> {
        let _no_saves = world.lock_for_reading();
        self.with_pipeline(world, |preview, pipeline, store| {
            let (assets, ground) = preview.prepare(world, pipeline, store, progress)?;
            let has_distant_ground = focus.needs_distant_ground();
            if focus.view.is_some() {
                // How much a view makes out depends on how far it is above the ground.
                let roots = WantedTiles { keys: BTreeSet::new(), has_distant_ground };
                preview.bake_tiles(world, &ground.tiles, store, &roots, progress)?;
            }
            let plant_distance = focus
                .view
                .map_or(0.0, |view| assets.vegetation.loading_distance(view.focal_pixels));
            let keys =
                focus.tiles(world.grid(), preview.height_range(world.grid()), plant_distance);
            let mut report = preview.bake_tiles(
                world,
                &ground.tiles,
                store,
                &WantedTiles { keys, has_distant_ground },
                progress,
            )?;
            preview.ground = Some(ground);
            preview.bake_level(pipeline, assets, store, focus, &mut report, progress)?;
            Ok(report)
        })
    }

    /// Bakes the edits, and then for a while the missing ground that is nearest to `place`, coarse to fine.
    pub(super) fn fill_in_around(
        &mut self,
        world: &SourceWorld,
        pipeline: &Pipeline,
        store: &Store,
        place: DVec2,
        progress: Progress,
    ) -> Result<BakeReport> {
        let (assets, ground) = self.prepare(world, pipeline, store, progress)?;
        let grid = world.grid();
        let place = place.clamp(
            grid.position(grid.samples.first).into(),
            grid.position(grid.samples.last).into(),
        );
        let focus_at = |focal_pixels: f32| Focus {
            view: Some(View { position: DVec3::new(place.x, 0.0, place.y), focal_pixels }),
            ..Focus::default()
        };
        let tiles_for = |focal_pixels: f32| focus_at(focal_pixels).tiles(grid, [0.0; 2], 0.0);

        let mut report = BakeReport::default();
        let is_first = self.sparse_tiles().entries.is_empty();
        if is_first {
            let coarse =
                WantedTiles { keys: tiles_for(FIRST_FOCAL_PIXELS), has_distant_ground: true };
            report = self.bake_tiles(world, &ground.tiles, store, &coarse, progress)?;
        }
        report.sectors_baked += self.bake_edits_on_demand(world, &ground.tiles, store)?;

        let missing = self.missing_tiles(grid, tiles_for(FOCAL_PIXELS), place);
        // Baking the level again is the cost of each update, so tiles get a few times as long.
        let sections_time =
            self.on_demand.as_ref().map_or(Duration::ZERO, |on_demand| on_demand.sections_time);
        let fill_time = (3 * sections_time).clamp(UPDATE_TIME, MAX_FILL_TIME);
        let started = Instant::now();
        let mut waiting_tiles = missing.len();
        for batch in missing
            .chunks(TILES_PER_BATCH)
            .take_while(|_| !is_first && started.elapsed() < fill_time)
        {
            let wanted =
                WantedTiles { keys: batch.iter().copied().collect(), has_distant_ground: true };
            report.sectors_baked +=
                self.bake_tiles(world, &ground.tiles, store, &wanted, &|_, _, _| ())?.sectors_baked;
            waiting_tiles -= batch.len();
        }
        self.ground = Some(ground);

        let is_whole = self.sparse_tiles().is_whole();
        let focus = Focus { has_whole_level: is_whole, ..focus_at(FOCAL_PIXELS) };
        self.bake_level(pipeline, assets, store, &focus, &mut report, progress)?;
        if let Some(on_demand) = &mut self.on_demand {
            on_demand.waiting_tiles = waiting_tiles;
            if let Some(tiles) = on_demand.tiles.take_if(|_| is_whole) {
                self.index.tiles = tiles.entries;
            }
        }
        Ok(report)
    }

    /// The tiles that are not there yet: first those that are `in_view`, by their size on screen, and then the sectors around `place`.
    fn missing_tiles(
        &mut self,
        grid: &Grid,
        in_view: BTreeSet<TileKey>,
        place: DVec2,
    ) -> Vec<TileKey> {
        let [x, z] =
            grid.to_samples(place.into()).map(|index| (index as i32).div_euclid(SECTOR_CELLS));
        let around = Rect::sized([x, z], 1, 1).grown(FILL_SECTORS).intersection(&grid.tiles(0));
        let sectors =
            around.into_iter().flat_map(Rect::points).map(|[x, z]| TileKey { level: 0, x, z });
        let beyond_view = sectors.filter(|key| !in_view.contains(key));

        let tiles = self.sparse_tiles();
        let mut missing: Vec<TileKey> = in_view
            .iter()
            .copied()
            .chain(beyond_view)
            .filter(|key| !tiles.entries.contains_key(key))
            .collect();
        missing.sort_by_cached_key(|&key| {
            // Beyond the view, neighbours come in blocks, which share their ancestors and their cells.
            let is_beyond_view = !in_view.contains(&key);
            let area = area_of_tile(grid, if is_beyond_view { key.ancestor(2) } else { key });
            let widths_away = area.distance(place) / area.size().x;
            (is_beyond_view, (widths_away * 1e3) as u64, key.ancestor(key.level + 2))
        });
        missing
    }

    /// Bakes the assets. If they change what all ground looks like, the tiles start afresh.
    fn prepare(
        &mut self,
        world: &SourceWorld,
        pipeline: &Pipeline,
        store: &Store,
        progress: Progress,
    ) -> Result<(BakedAssets, GroundSettings)> {
        let (assets, settings) = pipeline.bake_assets(store, &self.index, progress)?;
        let new = GroundSettings::new(world, &assets, settings);
        let on_demand = self.on_demand.get_or_insert_with(|| OnDemand::new(world));
        match (&self.ground, &on_demand.tiles) {
            (Some(old), Some(tiles))
                if old.hash == new.hash && self.edited_sectors.len() <= SECTORS_BAKED_AT_ONCE =>
            {
                let changed = new.tiles.changed_sectors(&old.tiles);
                self.edited_sectors
                    .extend(changed.into_iter().filter(|&sector| tiles.has_sector(sector)));
            }
            _ => {
                on_demand.tiles = Some(SparseTiles::new());
                self.ground = None;
                self.edited_sectors.clear();
                self.waiting_sectors.clear();
            }
        }
        Ok((assets, new))
    }

    fn sparse_tiles(&self) -> &SparseTiles {
        self.on_demand
            .as_ref()
            .and_then(|on_demand| on_demand.tiles.as_ref())
            .expect("`prepare` has made them")
    }

    /// The lowest and highest ground that the roots have so far, in metres.
    fn height_range(&self, grid: &Grid) -> [f32; 2] {
        let roots = || grid.roots().filter_map(|root| self.sparse_tiles().entries.get(&root));
        let steps = [roots().map(|root| root.low).min(), roots().map(|root| root.high).max()];
        steps.map(|steps| steps.unwrap_or(0) as f32 * grid.step())
    }

    /// Bakes the sectors that have been edited, and returns how many had changed.
    pub(super) fn bake_edits_on_demand(
        &mut self,
        world: &SourceWorld,
        settings: &TileSettings,
        store: &Store,
    ) -> Result<u64> {
        let keys = self.edited_sectors.iter().map(|&[x, z]| TileKey { level: 0, x, z }).collect();
        let report = self.bake_tiles(
            world,
            settings,
            store,
            &WantedTiles { keys, has_distant_ground: true },
            &|_, _, _| (),
        )?;
        self.edited_sectors.clear();
        Ok(report.sectors_baked)
    }

    fn bake_tiles(
        &mut self,
        world: &SourceWorld,
        settings: &TileSettings,
        store: &Store,
        wanted: &WantedTiles,
        progress: Progress,
    ) -> Result<BakeReport> {
        let tiles = self
            .on_demand
            .as_mut()
            .and_then(|on_demand| on_demand.tiles.as_mut())
            .expect("`prepare` has made them");
        tiles.update(world, settings, wanted, store, &mut self.index.tiles, progress)
    }

    /// Bakes what stands on the ground as far as a `focus` needs it, and makes the manifest.
    fn bake_level(
        &mut self,
        pipeline: &Pipeline,
        assets: BakedAssets,
        store: &Store,
        focus: &Focus,
        report: &mut BakeReport,
        progress: Progress,
    ) -> Result<()> {
        let started = Instant::now();
        let scope = Scope::new(
            &pipeline.layers,
            &focus.level_areas(pipeline.world.grid()),
            focus.lake_area(),
        );
        let tiles = BakedTiles {
            entries: self.sparse_tiles().entries.clone(),
            waiting_sectors: &BTreeSet::new(),
            is_preview: true,
            scope: Some(&scope),
        };
        let mut baked =
            pipeline.bake_sections(assets, tiles, store, &self.index, report, progress)?;
        // The index has the exact tiles already, and must get no provisional one.
        baked.index.tiles.clear();
        self.index.absorb(baked.index);
        self.manifest = Some(baked.manifest);
        if let Some(on_demand) = &mut self.on_demand {
            on_demand.sections_time = started.elapsed();
        }
        Ok(())
    }

    /// Leaves in the baked folder all that was baked on demand and is exact. Its files are then no longer the preview's own.
    pub(super) fn keep_work_done_on_demand(&mut self, store: &Store) {
        let Some(on_demand) = &self.on_demand else { return };
        let own_count = self.own_files.len();
        for file in self.index.reusable_files() {
            self.own_files.remove(&file.id);
        }
        if self.own_files.len() < own_count {
            let mut partial = Index::partial(store);
            partial.absorb(std::mem::take(&mut self.index));
            // If this fails, the work is only done again.
            partial.write_as_partial(store).ok();
        }
        if !on_demand.is_alone() {
            self.own_files.clear();
        }
    }
}
