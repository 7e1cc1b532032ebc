//! Keeps the terrain tiles that some views need, and says which patches to draw.

mod hot_reload;
mod store;

pub use hot_reload::TileReload;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use wold_core::{ContentId, Grid, TileKey};
use wold_format::Manifest;
use wold_stream::{Cost, Limits, Pool, Request, Residency, Streamer};
use wold_terrain::lod::{LodStamps, LodTolerance, LodView, Patch, PatchSelection, wanted_tiles};
use wold_terrain::primitives::PrimitiveSource;
use wold_terrain::{Area, PATCH_CELLS, Terrain, Tile, TileSource, sector_height};

use self::store::{TileBackend, TileStore};
use crate::stamps::StampStream;

/// A tile for the owner of a [`TerrainStream`] to read and decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileLoad {
    /// The tile to load.
    pub key: TileKey,
    /// The tile's file.
    pub id: ContentId,
    /// A number below the stream's capacity that is this tile's alone until it is unloaded.
    pub slot: u32,
}

/// The terrain around some views, under a budget. It does no I/O and keeps no clock.
#[derive(Debug)]
pub struct TerrainStream {
    /// The world's stamps, whose files the owner loads too.
    pub stamps: StampStream,
    grid: Grid,
    tile_bytes: u64,
    streamer: Streamer<TileKey>,
    selection: PatchSelection,
    store: TileStore,
    /// Whether a resident tile may be another bake's.
    may_be_stale: bool,
    capacity: u32,
    /// How many tiles the latest request wanted, whether they fit or not.
    wanted_count: u32,
    /// The tiles that load before all others, each after its parent.
    required: Vec<TileKey>,
}

impl TerrainStream {
    /// The least capacity: the roots of any world.
    pub const MIN_CAPACITY: u32 = 4;

    /// A stream that holds up to `capacity` tiles, each of which costs `tile_bytes`.
    pub fn new(manifest: &Manifest, capacity: u32, tile_bytes: u64) -> Self {
        let capacity = capacity.max(Self::MIN_CAPACITY);
        let tile_bytes = tile_bytes.max(1);
        let bytes = u64::from(capacity) * tile_bytes;
        let mut streamer = Streamer::default();
        streamer.set_limits(Pool::TERRAIN, Limits { soft: bytes, hard: bytes });
        Self {
            stamps: StampStream::new(manifest),
            grid: manifest.grid,
            tile_bytes,
            streamer,
            selection: PatchSelection::default(),
            may_be_stale: false,
            capacity,
            wanted_count: 0,
            required: Vec::new(),
            store: TileStore::new(manifest, capacity),
        }
    }

    /// The most tiles that it can hold.
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// How many tiles the latest request wanted. The wish for a tile's children shows only once that tile is in.
    pub fn wanted_count(&self) -> u32 {
        self.wanted_count
    }

    /// Has the exact ground of some areas, with its stamps, load before anything that only views want.
    pub fn require(&mut self, areas: &[Area]) {
        let mut required = BTreeSet::new();
        for area in areas {
            let cells = area.samples_in(&self.grid).intersection(&self.grid.cells());
            for [x, z] in cells.into_iter().flat_map(|cells| cells.sectors().points()) {
                let sector = TileKey { level: 0, x, z };
                required.extend((0..=self.grid.top_level()).map(|level| sector.ancestor(level)));
            }
        }
        self.required = required.into_iter().collect();
        self.required.sort_by_key(|key| Reverse(key.level));
        self.stamps.require(areas);
    }

    /// The capacity that the [required](Self::require) tiles need, beside the roots.
    pub fn required_capacity(&self) -> u32 {
        let beneath_roots = self.required.iter().filter(|key| key.level < self.grid.top_level());
        Self::MIN_CAPACITY + beneath_roots.count() as u32
    }

    /// Raises the capacity. Each tile keeps its slot.
    pub fn grow(&mut self, capacity: u32) {
        self.store.add_slots(self.capacity..capacity);
        self.capacity = self.capacity.max(capacity);
        let hard = u64::from(self.capacity) * self.tile_bytes;
        let limits = Limits { hard, ..self.streamer.limits(Pool::TERRAIN) };
        self.streamer.set_limits(Pool::TERRAIN, limits);
    }

    /// Has unused tiles unloaded after `keep`, or at once while more than `soft_bytes` are held.
    pub fn keep_unused(&mut self, keep: Duration, soft_bytes: u64) {
        let hard = self.streamer.limits(Pool::TERRAIN).hard;
        self.streamer.set_limits(Pool::TERRAIN, Limits { soft: soft_bytes, hard });
        self.streamer.keep_unused = keep;
    }

    /// Unloads what is not needed, and returns the loads to start, the most urgent first.
    ///
    /// `views` may include places where a camera is expected soon.
    pub fn request(
        &mut self,
        now: Duration,
        views: &[LodView],
        detail: LodTolerance,
    ) -> Vec<TileLoad> {
        let mut listed = BTreeSet::new();
        let wanted: Vec<Request<TileKey>> =
            (self.grid.roots().chain(self.required.iter().copied()))
                .chain(wanted_tiles(&self.grid, views, detail, &self.store))
                .filter(|&key| self.store.file_of(key).is_some() && listed.insert(key))
                .map(|key| Request { key, is_optional: false })
                .collect();
        self.wanted_count = wanted.len() as u32;
        let top_level = self.grid.top_level();
        self.streamer.want(wanted, |key| {
            let needs = if key.level < top_level { vec![key.parent()] } else { Vec::new() };
            Cost { pool: Pool::TERRAIN, bytes: self.tile_bytes, needs }
        });
        self.store.to_cancel.clear();
        let mut backend =
            TileBackend { store: &mut self.store, selection: &self.selection, started: Vec::new() };
        self.streamer.update(now, &mut backend);
        backend.started
    }

    /// The loads that the latest request found to be in the way. They may end with [`Self::cancelled`].
    pub fn to_cancel(&self) -> &[TileKey] {
        &self.store.to_cancel
    }

    /// Records that a load ended early.
    pub fn cancelled(&mut self, load: TileLoad) {
        self.store.release(load.key);
        self.streamer.cancelled(load.key);
    }

    /// The tiles' states, bytes and references.
    pub fn streamer(&self) -> &Streamer<TileKey> {
        &self.streamer
    }

    /// Takes a tile that has been loaded, with the ids of its children.
    pub fn loaded(&mut self, load: TileLoad, tile: Tile, children: [Option<ContentId>; 4]) {
        let Some(entry) = self.store.entries.get_mut(&load.key) else { return };
        entry.id = load.id;
        entry.tile = Some(Arc::new(tile));
        entry.children = children;
        self.streamer.loaded(load.key);
        // A new bake may have come while the tile was loading.
        self.may_be_stale |= self.store.file_of(load.key) != Some(load.id);
    }

    /// Records that a load failed. The tile's parent is drawn, and it is tried again later.
    ///
    /// Returns whether this was its first failure, the one worth logging.
    pub fn failed(&mut self, load: TileLoad, now: Duration) -> bool {
        if self.store.tile(load.key).is_none() {
            self.store.release(load.key);
        }
        self.streamer.failed(load.key, now)
    }

    /// Moves the patches `seconds` towards what `views` want; infinity arrives at once.
    pub fn select(&mut self, seconds: f32, views: &[LodView], detail: LodTolerance) {
        let usable =
            |key| matches!(self.streamer.residency(key), Residency::Ready | Residency::Pending);
        self.stamps.begin_frame();
        let stamping = LodStamps {
            primitives: &self.stamps,
            dirty_regions: self.stamps.dirty_regions(),
            exact: &self.stamps.exact_areas,
        };
        let has_stamps_to_show = !self.stamps.is_empty() && !views.is_empty();
        let stamping = has_stamps_to_show.then_some(stamping);
        self.selection.update_stamped(
            seconds,
            &self.grid,
            (views, detail),
            &self.store,
            usable,
            stamping,
        );
    }

    /// The patches to draw.
    pub fn patches(&self) -> &[Patch] {
        self.selection.patches()
    }

    /// Each resident tile with its file, in any order.
    pub fn resident_tiles(&self) -> impl Iterator<Item = (TileKey, ContentId)> {
        let resident = self.store.entries.iter().filter(|(_, entry)| entry.tile.is_some());
        resident.map(|(&key, entry)| (key, entry.id))
    }

    /// The slot of a resident tile.
    pub fn slot(&self, key: TileKey) -> Option<u32> {
        self.store.entries.get(&key).filter(|entry| entry.tile.is_some()).map(|entry| entry.slot)
    }

    /// Heights, normals, materials and rays, from the tiles and stamps that are resident.
    #[inline]
    pub fn terrain(&self) -> Terrain<'_> {
        let untouched = Terrain::new(&self.grid, &self.store);
        if self.stamps.has_none_anywhere() {
            untouched
        } else {
            untouched.with_stamps(&self.stamps)
        }
    }

    /// The height that [`Self::terrain`] gives at a position, but quicker.
    #[inline]
    pub fn height(&self, position: DVec2) -> Option<f64> {
        let untouched = sector_height(&self.grid, position, |key| self.store.borrow_tile(key));
        match untouched {
            Some(height) if self.stamps.may_reshape(position) => {
                self.terrain().height_from_untouched(position, height)
            }
            None => self.terrain().height(position),
            Some(_) => untouched,
        }
    }

    /// The bytes of the tiles that are resident or loading.
    pub fn held_bytes(&self) -> u64 {
        self.streamer.held_bytes(Pool::TERRAIN)
    }

    /// How many tiles were wanted, within the budget and not yet in at the latest request.
    pub fn missing(&self) -> usize {
        self.streamer.missing() + usize::from(self.may_be_stale)
    }

    /// Whether patches are still changing shape or shading.
    pub fn is_morphing(&self) -> bool {
        self.selection.is_morphing()
    }

    /// Whether the patches cover the whole world, which is checked by adding up their areas.
    pub fn covers_world(&self) -> bool {
        let fine = self.stamps.lattice().fine;
        let cells = |patch: &Patch| {
            let part = patch.node.samples(PATCH_CELLS).intersection(&fine.samples)?;
            self.slot(patch.tile).map(|_| (part.width() - 1) * (part.height() - 1))
        };
        self.patches().iter().filter_map(cells).sum::<usize>() == fine.cells().area()
    }
}
