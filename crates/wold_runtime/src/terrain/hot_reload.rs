//! Hot reloads a new bake of the same world, replacing only the resident tiles that it changed.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec2;
use wold_core::{ContentId, Grid, Rect, SECTOR_CELLS, TileKey};
use wold_format::Manifest;
use wold_terrain::lod::KeyMap;
use wold_terrain::{Area, Tile};

use super::TerrainStream;
use super::store::root_files;

/// Tiles are replaced up to this many at once, since the old and the new are both in memory.
const MAX_TILES_AT_ONCE: usize = 24;

/// Some tiles to read in the background, which then replace the old ones all at once, so that no crack opens.
///
/// Get one from [`TerrainStream::begin_reload`], read each [next tile](Self::next_tile) and
/// [add](Self::add) it, and hand the whole to [`TerrainStream::finish_reload`].
#[derive(Debug)]
pub struct TileReload {
    grid: Grid,
    /// Every tile that was resident when the reload began.
    resident: KeyMap<OldTile>,
    /// The tiles to read, with their new files.
    unread: VecDeque<(TileKey, ContentId)>,
    read: Vec<NewTile>,
}

#[derive(Debug)]
struct OldTile {
    id: ContentId,
    tile: Arc<Tile>,
}

#[derive(Debug)]
struct NewTile {
    key: TileKey,
    id: ContentId,
    tile: Tile,
    children: [Option<ContentId>; 4],
    /// Where its heights differ from the old tile's.
    changed_area: Option<Area>,
}

impl TileReload {
    /// The next tile to read and its file, or `None` once this reload has all that it can take.
    pub fn next_tile(&mut self) -> Option<(TileKey, ContentId)> {
        if self.read.len() >= MAX_TILES_AT_ONCE {
            return None;
        }
        self.unread.pop_front()
    }

    /// Takes a tile that [`Self::next_tile`] asked for, and queues those of its resident children that have changed.
    pub fn add(
        &mut self,
        (key, id): (TileKey, ContentId),
        tile: Tile,
        children: [Option<ContentId>; 4],
    ) {
        if key.level > 0 {
            for child in key.children() {
                if let Some(new_id) = children[child.quadrant()]
                    && self.resident.get(&child).is_some_and(|old| old.id != new_id)
                {
                    self.unread.push_back((child, new_id));
                }
            }
        }
        let changed_area = self.changed_area(key, &tile);
        self.read.push(NewTile { key, id, tile, children, changed_area });
    }

    /// The area in which a new tile's surface differs from that of the resident one.
    fn changed_area(&self, key: TileKey, tile: &Tile) -> Option<Area> {
        let old_heights = self.resident[&key].tile.heights();
        let new_heights = tile.heights();
        let changed_samples = Tile::SAMPLES
            .points()
            .filter(|&at| old_heights[at] != new_heights[at])
            .map(|at| Rect { first: at, last: at })
            .reduce(|all, one| all.union(&one))?;

        // A sample moves the triangles all round it.
        let Rect { first, last } = changed_samples.grown(1);
        let corner = DVec2::from(self.grid.position(key.samples(SECTOR_CELLS).first));
        let position = |at: [i32; 2]| {
            corner + DVec2::from(at.map(f64::from)) * self.grid.spacing * f64::from(1 << key.level)
        };
        Some(Area::new(position(first), position(last)))
    }
}

impl TerrainStream {
    /// Turns to another bake with the same grid. Resident tiles stay until they are [reloaded](Self::begin_reload).
    pub fn set_manifest(&mut self, manifest: &Manifest) {
        self.store.roots = root_files(&self.grid, manifest);
        self.stamps.slope_rules.clone_from(&manifest.slope_rules);
        self.may_be_stale = true;
    }

    /// Returns the tiles to read, if any resident tile is out of date.
    pub fn begin_reload(&mut self) -> Option<TileReload> {
        if !std::mem::take(&mut self.may_be_stale) {
            return None;
        }
        let mut resident = KeyMap::default();
        let mut stale = KeyMap::default();
        for (&key, entry) in &self.store.entries {
            let Some(tile) = entry.tile.clone() else { continue };
            resident.insert(key, OldTile { id: entry.id, tile });
            if let Some(new_id) = self.store.file_of(key)
                && new_id != entry.id
            {
                stale.insert(key, new_id);
            }
        }

        // A tile beneath a stale one may have changed again, and is found through its new parent.
        let has_stale_ancestor = |key: TileKey| {
            let mut levels = key.level + 1..=self.grid.top_level();
            levels.any(|level| stale.contains_key(&key.ancestor(level)))
        };
        let unread: VecDeque<_> = stale
            .iter()
            .map(|(&key, &id)| (key, id))
            .filter(|&(key, _)| !has_stale_ancestor(key))
            .collect();
        if unread.is_empty() {
            return None;
        }
        Some(TileReload { grid: self.grid, resident, unread, read: Vec::new() })
    }

    /// Swaps in the tiles that have been read. Returns the slot of each, or `None` for one that was unloaded meanwhile.
    pub fn finish_reload(&mut self, reload: TileReload) -> Vec<Option<u32>> {
        // The reload may have left some tiles for the next one.
        self.may_be_stale = true;
        reload.read.into_iter().map(|new| self.swap_in(new)).collect()
    }

    /// Replaces a resident tile, and returns its slot.
    fn swap_in(&mut self, new: NewTile) -> Option<u32> {
        let entry = self.store.entries.get_mut(&new.key).filter(|entry| entry.tile.is_some())?;
        entry.id = new.id;
        entry.tile = Some(Arc::new(new.tile));
        entry.children = new.children;
        if let Some(area) = new.changed_area {
            self.stamps.mark_ground_dirty(area);
        }
        Some(entry.slot)
    }
}
