//! Decides which nodes of the patch quadtree the views want split.
//!
//! Each decision is an *urgency*: how many times too coarse something is. Above 1, it needs to be
//! finer.

use std::cell::RefCell;

use wold_core::{Grid, TileKey};

use super::relief::{Relief, ReliefCache, UntouchedPatch};
use super::view::pixels_per_metre;
use super::wanted::PREFETCH_URGENCY;
use super::{KeyMap, LodStamps, LodTolerance, LodView};
use crate::patch::{self, PATCH_CELLS, TILE_DEPTH, tile_of};
use crate::primitives::StampLattice;
use crate::{PatchBounds, TileSource};

/// Stamps get no cells that are narrower than this many pixels, since their masks have none.
const MIN_CELL_PIXELS: f32 = 4.0;
/// The urgency of a node that has any error where the picture must be exact.
const EXACT_URGENCY: f32 = 2.0;
/// An urgency that opens a node within one frame.
const IMMEDIATE_URGENCY: f32 = 1e3;

/// The inputs of one update of the patches, and what follows from them for any node.
pub(super) struct Planner<'a> {
    pub(super) grid: &'a Grid,
    pub(super) lattice: StampLattice,
    /// The level of the coarsest tiles, counted from the grid.
    pub(super) top_level: u8,
    /// The level of the coarsest nodes, counted from the lattice.
    pub(super) root_level: u8,
    pub(super) views: &'a [LodView],
    pub(super) detail: LodTolerance,
    pub(super) tiles: &'a dyn TileSource,
    /// Whether a tile that is loaded will stay, so that patches may start to use it.
    pub(super) usable: &'a dyn Fn(TileKey) -> bool,
    pub(super) stamps: Option<LodStamps<'a>>,
    pub(super) reliefs: RefCell<ReliefCache>,
}

impl Planner<'_> {
    /// The nodes that should be split and can be, with their urgencies.
    pub(super) fn wanted_splits(&self) -> KeyMap<f32> {
        let mut goal = KeyMap::default();
        for root in self.roots() {
            self.add_splits_under(root, &mut goal);
        }
        goal
    }

    /// Adds `node` to `goal` if it needs splitting, and then in turn its descendants.
    fn add_splits_under(&self, node: TileKey, goal: &mut KeyMap<f32>) {
        // Only stamps have any detail that is finer than the grid.
        let finest_level = if self.stamps.is_some() { 0 } else { self.lattice.refinement };
        if node.level <= finest_level {
            return;
        }
        let urgency = self.split_urgency(node);
        if urgency > 1.0 && self.try_add_split(node, urgency, goal) {
            for child in self.children(node) {
                self.add_splits_under(child, goal);
            }
        }
    }

    /// Adds a split and all its supports to `goal`, and returns whether their tiles allowed that.
    fn try_add_split(&self, node: TileKey, urgency: f32, goal: &mut KeyMap<f32>) -> bool {
        // A node that is in the goal has its supports there too. They are visited again only to
        // make them immediate.
        if let Some(known) = goal.get_mut(&node)
            && (urgency < IMMEDIATE_URGENCY || *known >= IMMEDIATE_URGENCY)
        {
            *known = known.max(urgency);
            return true;
        }
        let is_possible = self.can_use(self.tile_of_children(node))
            && self.supports(node).all(|support| self.try_add_split(support, urgency, goal));
        if is_possible {
            goal.insert(node, urgency);
        }
        is_possible
    }

    /// How urgently `node` needs splitting, for its shape, its maps or its stamps.
    pub(super) fn split_urgency(&self, node: TileKey) -> f32 {
        let Some(bounds) = self.untouched_bounds(node) else { return 0.0 };
        let pixels = self.pixels_per_metre(node, bounds);
        let for_shape = self.detail.error_urgency(self.grid, bounds.error, pixels);
        // A patch takes its maps from one tile, so it also splits to reach smaller tiles.
        let for_maps = match self.patch_of(node).level.checked_sub(TILE_DEPTH + 1) {
            Some(level) => self.detail.texel_urgency(self.grid, level, pixels) / PREFETCH_URGENCY,
            None => 0.0,
        };

        // A node that splits for its maps is large, and would have many stamps to look through.
        let relief = if for_maps <= 1.0 { self.relief(node, bounds, pixels) } else { None };
        let Some(relief) = relief else { return for_shape.max(for_maps) };
        let for_stamps = self.stamp_urgency(node, bounds, &relief);
        if relief.is_just_edited && for_stamps > 1.0 {
            IMMEDIATE_URGENCY
        } else {
            for_stamps.max(for_shape).max(for_maps)
        }
    }

    /// How urgently `node` needs splitting to show its stamps, or to match what queries give.
    fn stamp_urgency(&self, node: TileKey, untouched: PatchBounds, relief: &Relief) -> f32 {
        let pixels =
            if relief.error > 0.0 { self.pixels_per_metre(node, relief.bounds) } else { 0.0 };
        let cell_size = self.lattice.fine.spacing as f32 * (1 << node.level) as f32;
        let for_error = relief.error / self.detail.error_pixels;
        let for_cell_size = cell_size / 2.0 / MIN_CELL_PIXELS;
        let on_screen = pixels * for_error.min(for_cell_size);

        let has_error = relief.error > 0.0 || untouched.error > 0;
        let for_exactness = if has_error && self.must_be_exact(node) { EXACT_URGENCY } else { 0.0 };
        on_screen.max(for_exactness)
    }

    /// How urgently the views need the maps of the tile `key` in place of its parent's.
    pub(super) fn shading_urgency(&self, key: TileKey) -> f32 {
        let Some(tile) = self.tiles.tile(key) else { return 0.0 };
        let node = TileKey { level: key.level + TILE_DEPTH + self.lattice.refinement, ..key };
        self.detail.texel_urgency(self.grid, key.level, self.pixels_per_metre(node, tile.bounds()))
    }

    /// The coarsest nodes.
    pub(super) fn roots(&self) -> impl Iterator<Item = TileKey> {
        patch::roots(self.grid).map(|root| TileKey { level: self.root_level, ..root })
    }

    /// The children of `node` that cover any of the world.
    pub(super) fn children(&self, node: TileKey) -> impl Iterator<Item = TileKey> {
        node.children().into_iter().filter(|&child| self.exists(child))
    }

    /// The nodes that must be fully open before `node` opens: its parent, and the two beside
    /// its parent that it touches.
    pub(super) fn supports(&self, node: TileKey) -> impl Iterator<Item = TileKey> {
        let outwards = |index: i32| (index & 1) * 2 - 1;
        [[0, 0], [outwards(node.x), 0], [0, outwards(node.z)]]
            .map(|side| neighbour(node.parent(), side))
            .into_iter()
            .filter(|&support| support.level <= self.root_level && self.exists(support))
    }

    /// Whether `node` covers any of the world.
    pub(super) fn exists(&self, node: TileKey) -> bool {
        patch::exists(&self.lattice.fine, node)
    }

    /// The grid's patch that holds `node`.
    pub(super) fn patch_of(&self, node: TileKey) -> TileKey {
        let whole = node.ancestor(node.level.max(self.lattice.refinement));
        TileKey { level: whole.level - self.lattice.refinement, ..whole }
    }

    /// The tile that holds the heights of all four children of `node`.
    pub(super) fn tile_of_children(&self, node: TileKey) -> TileKey {
        tile_of(self.patch_of(node.children()[0]))
    }

    /// Whether `tile` is loaded, and will stay.
    pub(super) fn can_use(&self, tile: TileKey) -> bool {
        (self.usable)(tile)
            && (self.tiles.borrow_tile(tile).is_some() || self.tiles.tile(tile).is_some())
    }

    /// The bounds of the ground under `node` without stamps, if its tile is loaded.
    pub(super) fn untouched_bounds(&self, node: TileKey) -> Option<PatchBounds> {
        let patch = self.patch_of(node);
        match self.tiles.borrow_tile(tile_of(patch)) {
            Some(tile) => Some(tile.patch(patch)),
            None => Some(self.tiles.tile(tile_of(patch))?.patch(patch)),
        }
    }

    /// The most pixels that any view gives to a metre of `node`, whose ground lies within `bounds`.
    pub(super) fn pixels_per_metre(&self, node: TileKey, bounds: PatchBounds) -> f32 {
        pixels_per_metre(&self.lattice.fine, self.views, node.samples(PATCH_CELLS), bounds)
    }

    /// What stamps do to `node`, given the bounds and screen scale of its untouched ground.
    pub(super) fn relief(
        &self,
        node: TileKey,
        bounds: PatchBounds,
        pixels_per_metre: f32,
    ) -> Option<Relief> {
        let stamps = self.stamps?.primitives;
        let tile_key = tile_of(self.patch_of(node));
        let ground = || Some(UntouchedPatch { tile: self.tiles.tile(tile_key)?, tile_key, bounds });
        // Where the picture must be exact, no stamp is too small to count.
        let pixels = if self.must_be_exact(node) { f32::INFINITY } else { pixels_per_metre };
        self.reliefs.borrow_mut().get_or_measure(node, pixels, stamps, ground)
    }

    /// Whether `node` must show the very ground that queries give.
    fn must_be_exact(&self, node: TileKey) -> bool {
        let Some(stamps) = self.stamps else { return false };
        stamps.exact.iter().any(|area| area.overlaps(&self.lattice.area(node.samples(PATCH_CELLS))))
    }
}

/// The node at the same level that lies a step of `dx, dz` away.
pub(super) fn neighbour(node: TileKey, [dx, dz]: [i32; 2]) -> TileKey {
    TileKey { x: node.x + dx, z: node.z + dz, ..node }
}
