//! The tiles that a terrain stream holds, and the slots that they take.

use std::ops::Range;
use std::sync::Arc;

use wold_core::{ContentId, Grid, TileKey};
use wold_format::Manifest;
use wold_stream::Backend;
use wold_terrain::lod::{KeyMap, PatchSelection};
use wold_terrain::{Tile, TileSource};

use super::TileLoad;

/// The loading and resident tiles. Each one's ancestors are resident.
#[derive(Debug)]
pub(super) struct TileStore {
    /// The file of each root tile.
    pub(super) roots: KeyMap<ContentId>,
    pub(super) entries: KeyMap<TileEntry>,
    free_slots: Vec<u32>,
    /// The loads that the latest request gave up.
    pub(super) to_cancel: Vec<TileKey>,
}

#[derive(Debug)]
pub(super) struct TileEntry {
    /// The tile's file.
    pub(super) id: ContentId,
    pub(super) slot: u32,
    /// `None` while the tile is loading.
    pub(super) tile: Option<Arc<Tile>>,
    /// The files of the tiles beneath it, by quadrant.
    pub(super) children: [Option<ContentId>; 4],
}

/// The file of each root tile of a bake.
pub(super) fn root_files(grid: &Grid, manifest: &Manifest) -> KeyMap<ContentId> {
    grid.roots().zip(manifest.roots.iter().copied()).collect()
}

impl TileStore {
    /// An empty store with `capacity` slots.
    pub(super) fn new(manifest: &Manifest, capacity: u32) -> Self {
        Self {
            roots: root_files(&manifest.grid, manifest),
            entries: KeyMap::default(),
            free_slots: (0..capacity).rev().collect(),
            to_cancel: Vec::new(),
        }
    }

    /// Adds free slots.
    pub(super) fn add_slots(&mut self, slots: Range<u32>) {
        self.free_slots.extend(slots.rev());
    }

    /// A tile's file, if it is a root or its parent is resident.
    pub(super) fn file_of(&self, key: TileKey) -> Option<ContentId> {
        match self.roots.get(&key) {
            Some(&id) => Some(id),
            None => self.entries.get(&key.parent())?.children[key.quadrant()],
        }
    }

    /// Forgets a tile, and frees its slot.
    pub(super) fn release(&mut self, key: TileKey) {
        if let Some(entry) = self.entries.remove(&key) {
            self.free_slots.push(entry.slot);
        }
    }
}

impl TileSource for TileStore {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        self.entries.get(&key)?.tile.clone()
    }

    #[inline]
    fn borrow_tile(&self, key: TileKey) -> Option<&Tile> {
        self.entries.get(&key)?.tile.as_deref()
    }
}

/// Carries out a streamer's decisions on a [`TileStore`], and lists the loads for the owner to start.
pub(super) struct TileBackend<'a> {
    pub(super) store: &'a mut TileStore,
    pub(super) selection: &'a PatchSelection,
    pub(super) started: Vec<TileLoad>,
}

impl Backend<TileKey> for TileBackend<'_> {
    fn start(&mut self, key: TileKey) {
        let id =
            self.store.file_of(key).expect("a wanted tile's parent is wanted too, so it stays");
        let slot = self.store.free_slots.pop().expect("the budget is one slot for each tile");
        self.store.entries.insert(key, TileEntry { id, slot, tile: None, children: [None; 4] });
        self.started.push(TileLoad { key, id, slot });
    }

    fn cancel(&mut self, key: TileKey) {
        self.store.to_cancel.push(key);
    }

    /// The worker that read the tile has uploaded it already.
    fn create(&mut self, _: TileKey, _: u64) -> bool {
        true
    }

    fn unload(&mut self, key: TileKey) {
        self.store.release(key);
    }

    fn in_use(&self, key: TileKey) -> bool {
        self.selection.uses(key)
    }
}
