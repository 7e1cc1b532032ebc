//! Which patches to draw, and how far each has morphed.
//!
//! A patch's children emerge from its surface as it opens. It may open only once its parent and
//! its neighbours' parents are fully open. That keeps neighbours within one level of each other,
//! and lets both sides of every edge work out the same morph for it.

use wold_core::{Grid, TileKey};

use super::morph::Openness;
use super::view::pixels_per_metre;
use super::wanted::EARLY;
use super::{Detail, KeyMap, View};
use crate::patch::{self, PATCH_CELLS, SIDES, TILE_DEPTH, tile_of};
use crate::{PatchBounds, TileSource};

/// A patch to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Patch {
    /// Its place in the quadtree of patches.
    pub key: TileKey,
    /// The tile that holds its heights.
    pub tile: TileKey,
    /// Its lowest and highest ground.
    pub bounds: PatchBounds,
    /// How far its inner vertices lie on its parent's surface, from 0 to 1.
    pub morph: f32,
    /// The same for the vertices of its west, east, north and south edges.
    pub edge_morphs: [f32; 4],
    /// Which neighbours are coarser: the argument of [`stitched_indices`](crate::stitched_indices).
    pub coarser: u8,
    /// The tile whose maps shade it.
    pub shading: TileKey,
    /// How far those maps have replaced their parent's, from 0 to 1.
    pub shading_fade: f32,
}

/// The patches that cover a world, kept from frame to frame so that they change gradually.
#[derive(Debug, Default)]
pub struct Selection {
    splits: Openness,
    fades: Openness,
    patches: Vec<Patch>,
    used_tiles: KeyMap<()>,
}

/// The inputs of one update.
struct Frame<'a> {
    grid: &'a Grid,
    top_level: u8,
    views: &'a [View],
    detail: Detail,
    tiles: &'a dyn TileSource,
    usable: &'a dyn Fn(TileKey) -> bool,
}

impl Selection {
    /// Moves `seconds` towards what `views` want; infinity arrives at once.
    ///
    /// Tiles that are at hand but not `usable` are given up gradually. They must stay at hand
    /// while [`Self::uses`] says so.
    pub fn update(
        &mut self,
        seconds: f32,
        grid: &Grid,
        views: &[View],
        detail: Detail,
        tiles: &impl TileSource,
        usable: impl Fn(TileKey) -> bool,
    ) {
        let frame =
            Frame { grid, top_level: grid.top_level(), views, detail, tiles, usable: &usable };
        let mut goal = KeyMap::default();
        patch::roots(grid).for_each(|root| frame.plan_splits(root, &mut goal));
        self.splits.step(
            seconds,
            &goal,
            |node| frame.supports(node),
            |node| frame.split_urgency(node),
        );

        self.patches.clear();
        patch::roots(grid).for_each(|root| self.collect(&frame, root));
        self.shade(seconds, &frame);

        self.used_tiles.clear();
        let split_tiles = self.splits.open_nodes().map(|node| tile_of(node.children()[0]));
        self.used_tiles.extend(split_tiles.chain(self.fades.open_nodes()).map(|tile| (tile, ())));
    }

    /// The patches to draw. They cover every root tile that is at hand, with no gap or overlap.
    pub fn patches(&self) -> &[Patch] {
        &self.patches
    }

    /// Whether the patches need a tile below the roots.
    pub fn uses(&self, tile: TileKey) -> bool {
        self.used_tiles.contains_key(&tile)
    }

    /// Whether anything is still on its way to what the views want.
    pub fn is_morphing(&self) -> bool {
        self.splits.is_moving() || self.fades.is_moving()
    }

    fn collect(&mut self, frame: &Frame, key: TileKey) {
        if self.splits.of(key) > 0.0 {
            return frame.children(key).for_each(|child| self.collect(frame, child));
        }
        let Some(bounds) = frame.bounds(key) else { return };
        let emerged = |patch: TileKey| match patch.level < frame.top_level
            && patch::exists(frame.grid, patch)
        {
            true => self.splits.of(patch.parent()),
            false => 1.0,
        };
        let own = emerged(key);
        let edges = SIDES.map(|side| emerged(beside(key, side)).min(own));
        self.patches.push(Patch {
            key,
            tile: tile_of(key),
            bounds,
            morph: 1.0 - own,
            edge_morphs: edges.map(|edge| 1.0 - edge),
            coarser: (0..4).map(|side| u8::from(edges[side] == 0.0) << side).sum(),
            shading: tile_of(key).ancestor(frame.top_level),
            shading_fade: 1.0,
        });
    }

    /// Gives each patch the finest maps that it needs and that have started to fade in.
    fn shade(&mut self, seconds: f32, frame: &Frame) {
        let mut goal: KeyMap<f32> = KeyMap::default();
        let mut finest_needed = Vec::with_capacity(self.patches.len());
        for patch in &self.patches {
            let pixels = frame.pixels_per_metre(patch.key, patch.bounds);
            let mut finest = frame.top_level;
            for tile in covering_tiles(patch.key, frame.top_level).rev() {
                let urgency = frame.detail.texel_urgency(frame.grid, tile.level, pixels);
                if urgency <= 1.0 {
                    break;
                }
                finest = tile.level;
                if let Some(known) = goal.get_mut(&tile) {
                    *known = known.max(urgency);
                } else if frame.can_use(tile)
                    && (tile.level + 1 == frame.top_level || goal.contains_key(&tile.parent()))
                {
                    goal.insert(tile, urgency);
                }
            }
            finest_needed.push(finest);
        }
        let parent = |tile: TileKey| {
            Some(tile.parent()).filter(|parent| parent.level < frame.top_level).into_iter()
        };
        let urgency = |tile: TileKey| {
            frame.shading_urgency(TileKey { level: tile.level + TILE_DEPTH, ..tile })
        };
        self.fades.step(seconds, &goal, parent, urgency);

        for (patch, finest) in self.patches.iter_mut().zip(finest_needed) {
            let faded_in = |tile: &TileKey| tile.level >= finest && self.fades.of(*tile) > 0.0;
            if let Some(tile) = covering_tiles(patch.key, frame.top_level).find(faded_in) {
                (patch.shading, patch.shading_fade) = (tile, self.fades.of(tile));
            }
        }
    }
}

impl Frame<'_> {
    fn bounds(&self, patch: TileKey) -> Option<PatchBounds> {
        Some(self.tiles.tile(tile_of(patch))?.patch(patch))
    }

    fn pixels_per_metre(&self, patch: TileKey, bounds: PatchBounds) -> f32 {
        pixels_per_metre(self.grid, self.views, patch.samples(PATCH_CELLS), bounds)
    }

    fn can_use(&self, tile: TileKey) -> bool {
        (self.usable)(tile) && self.tiles.tile(tile).is_some()
    }

    fn children(&self, patch: TileKey) -> impl Iterator<Item = TileKey> {
        patch.children().into_iter().filter(|&child| patch::exists(self.grid, child))
    }

    /// The patches that must be fully open before `patch` opens: its parent, and the two beside
    /// its parent that it touches.
    fn supports(&self, patch: TileKey) -> impl Iterator<Item = TileKey> {
        let outwards = |index: i32| (index & 1) * 2 - 1;
        [[0, 0], [outwards(patch.x), 0], [0, outwards(patch.z)]]
            .map(|side| beside(patch.parent(), side))
            .into_iter()
            .filter(|&support| support.level <= self.top_level && patch::exists(self.grid, support))
    }

    /// The urgency of the maps of the tile that covers the same ground as `patch`.
    fn shading_urgency(&self, patch: TileKey) -> f32 {
        let tile = TileKey { level: patch.level - TILE_DEPTH, ..patch };
        self.tiles.tile(tile).map_or(0.0, |data| {
            self.detail.texel_urgency(
                self.grid,
                tile.level,
                self.pixels_per_metre(patch, data.bounds()),
            )
        })
    }

    fn split_urgency(&self, patch: TileKey) -> f32 {
        let Some(bounds) = self.bounds(patch) else { return 0.0 };
        let pixels = self.pixels_per_metre(patch, bounds);
        let for_shape = self.detail.error_urgency(self.grid, bounds.error, pixels);
        // A patch takes its maps from one tile, so it also splits to reach smaller tiles.
        let for_maps = patch
            .level
            .checked_sub(TILE_DEPTH + 1)
            .map_or(0.0, |level| self.detail.texel_urgency(self.grid, level, pixels) / EARLY);
        for_shape.max(for_maps)
    }

    fn plan_splits(&self, patch: TileKey, goal: &mut KeyMap<f32>) {
        if patch.level == 0 {
            return;
        }
        let urgency = self.split_urgency(patch);
        if urgency > 1.0 && self.plan_split(patch, urgency, goal) {
            self.children(patch).for_each(|child| self.plan_splits(child, goal));
        }
    }

    /// Adds a split and all that it rests on to the goal, if their tiles allow.
    fn plan_split(&self, patch: TileKey, urgency: f32, goal: &mut KeyMap<f32>) -> bool {
        if let Some(known) = goal.get_mut(&patch) {
            *known = known.max(urgency);
            return true;
        }
        let possible = self.can_use(tile_of(patch.children()[0]))
            && self.supports(patch).all(|support| self.plan_split(support, urgency, goal));
        if possible {
            goal.insert(patch, urgency);
        }
        possible
    }
}

fn beside(key: TileKey, [dx, dz]: [i32; 2]) -> TileKey {
    TileKey { x: key.x + dx, z: key.z + dz, ..key }
}

/// The tiles below the roots that cover all of a patch, the finest first.
fn covering_tiles(patch: TileKey, top_level: u8) -> impl DoubleEndedIterator<Item = TileKey> {
    (patch.level.saturating_sub(TILE_DEPTH)..top_level)
        .map(move |level| TileKey { level, ..patch.ancestor(level + TILE_DEPTH) })
}
