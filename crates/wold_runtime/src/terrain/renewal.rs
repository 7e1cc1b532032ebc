//! Follows a new bake of the same world, replacing only the resident tiles that it changed.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec2;
use wold_core::{ContentId, Grid, Rect, SECTOR_CELLS, TileKey};
use wold_format::Manifest;
use wold_terrain::lod::KeyMap;
use wold_terrain::{Area, Tile};

use super::TerrainStream;

/// Tiles are replaced up to this many at once, since the old and the new are both in memory.
const MOST_TILES: usize = 24;

/// Some tiles to read in the background, which then replace the old ones all at once, so that no crack opens.
#[derive(Debug)]
pub struct Renewal {
    grid: Grid,
    old: KeyMap<(ContentId, Arc<Tile>)>,
    unread: VecDeque<(TileKey, ContentId)>,
    read: Vec<Renewed>,
}

#[derive(Debug)]
struct Renewed {
    key: TileKey,
    id: ContentId,
    tile: Tile,
    children: [Option<ContentId>; 4],
    moved: Option<Area>,
}

impl Renewal {
    /// The next tile to read, and its file.
    pub fn next_tile(&mut self) -> Option<(TileKey, ContentId)> {
        self.unread.pop_front().filter(|_| self.read.len() < MOST_TILES)
    }

    /// Takes a tile that has been read.
    pub fn add(
        &mut self,
        (key, id): (TileKey, ContentId),
        tile: Tile,
        children: [Option<ContentId>; 4],
    ) {
        let named = key
            .children()
            .into_iter()
            .filter(|_| key.level > 0)
            .filter_map(|child| Some((child, children[child.quadrant()]?)));
        self.unread.extend(
            named.filter(|(child, id)| self.old.get(child).is_some_and(|old| old.0 != *id)),
        );
        let (old, new) = (self.old[&key].1.heights(), tile.heights());
        let moved = Tile::SAMPLES
            .points()
            .filter(|&at| old[at] != new[at])
            .map(|at| Rect { first: at, last: at })
            .reduce(|all, one| all.union(&one));
        let corner = DVec2::from(self.grid.position(key.samples(SECTOR_CELLS).first));
        let place = |at: [i32; 2]| {
            corner + DVec2::from(at.map(f64::from)) * self.grid.spacing * f64::from(1 << key.level)
        };
        let moved =
            moved.map(|rect| Area::new(place(rect.grown(1).first), place(rect.grown(1).last)));
        self.read.push(Renewed { key, id, tile, children, moved });
    }
}

impl TerrainStream {
    /// Turns to another bake with the same grid. What is resident stays until it is [renewed](Self::renew).
    pub fn follow(&mut self, manifest: &Manifest) {
        self.store.roots = self.grid.roots().zip(manifest.roots.iter().copied()).collect();
        self.may_be_stale = true;
    }

    /// What to read, if any resident tile is out of date.
    pub fn renewal(&mut self) -> Option<Renewal> {
        if !std::mem::take(&mut self.may_be_stale) {
            return None;
        }
        let old: KeyMap<_> = self
            .store
            .held
            .iter()
            .filter_map(|(&key, held)| Some((key, (held.id, held.tile.clone()?))))
            .collect();
        let mut unread: Vec<_> = old
            .iter()
            .filter_map(|(&key, (id, _))| {
                Some((key, self.store.id_of(key).filter(|new| new != id)?))
            })
            .collect();
        // One beneath another that is stale may be stale anew, and is found through that.
        let stale: KeyMap<()> = unread.iter().map(|&(key, _)| (key, ())).collect();
        unread.retain(|(key, _)| {
            (key.level + 1..=self.grid.top_level())
                .all(|level| !stale.contains_key(&key.ancestor(level)))
        });
        (!unread.is_empty()).then(|| Renewal {
            grid: self.grid,
            old,
            unread: unread.into(),
            read: Vec::new(),
        })
    }

    /// Swaps in the tiles that have been read, and gives each one's slot unless it has gone meanwhile.
    pub fn renew(&mut self, renewal: Renewal) -> Vec<Option<u32>> {
        self.may_be_stale = true;
        let slots = renewal.read.into_iter().map(|Renewed { key, id, tile, children, moved }| {
            let held = self.store.held.get_mut(&key).filter(|held| held.tile.is_some())?;
            (held.id, held.tile, held.children) = (id, Some(Arc::new(tile)), children);
            moved.into_iter().for_each(|area| self.stamps.ground_moved(area));
            Some(held.slot)
        });
        slots.collect()
    }
}
