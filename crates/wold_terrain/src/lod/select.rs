//! Which patches to draw, and how far each has morphed.
//!
//! A patch's children emerge from its surface as it opens. It may open only once its parent and
//! its neighbours' parents are fully open. That keeps neighbours within one level of each other,
//! and lets both sides of every edge work out the same morph for it.
//!
//! The quadtree goes on below the grid, down to the lattice of the stamps. So its *nodes* count
//! their levels from the lattice, and several may lie in one of the grid's patches.

use wold_core::{Grid, TileKey};

use super::morph::MorphTree;
use super::planner::{Planner, neighbour};
use super::relief::ReliefCache;
use super::{KeyMap, LodStamps, LodTolerance, LodView};
use crate::patch::{SIDES, TILE_DEPTH, tile_of};
use crate::primitives::StampLattice;
use crate::{PatchBounds, TileSource};

/// A patch to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Patch {
    /// The patch of the grid that it is, or that it is a part of where stamps need finer ground.
    pub key: TileKey,
    /// Its own place, in a quadtree whose level 0 has the cells of the stamps' lattice.
    pub node: TileKey,
    /// Whether stamps may make holes in it.
    pub has_holes: bool,
    /// The tile that holds its heights.
    pub tile: TileKey,
    /// Its lowest and highest ground.
    pub bounds: PatchBounds,
    /// How far its inner vertices lie on its parent's surface, from 0 to 1.
    pub morph: f32,
    /// How far the vertices of its west, east, north and south edges lie on its parent's surface,
    /// from 0 to 1.
    pub edge_morphs: [f32; 4],
    /// Which neighbours are coarser: the argument of [`stitched_indices`](crate::stitched_indices).
    pub coarser: u8,
    /// The tile whose normal and colour maps shade it.
    pub shading: TileKey,
    /// How far the maps of [`Self::shading`] have replaced those of its parent, from 0 to 1.
    pub shading_fade: f32,
}

/// The patches that cover a world, kept from frame to frame so that they change gradually.
#[derive(Debug, Default)]
pub struct PatchSelection {
    /// How far each node has split into its children.
    splits: MorphTree,
    /// How far each tile's maps have faded in.
    fades: MorphTree,
    patches: Vec<Patch>,
    /// For each patch, the most pixels that a metre of it covers.
    pixels_per_metre: Vec<f32>,
    used_tiles: KeyMap<()>,
    reliefs: ReliefCache,
}

impl PatchSelection {
    /// Moves `seconds` towards what `views` want; infinity arrives at once.
    ///
    /// Tiles that are loaded but not `usable` are given up gradually. They must stay loaded while
    /// [`Self::uses`] says so.
    pub fn update(
        &mut self,
        seconds: f32,
        grid: &Grid,
        views: &[LodView],
        detail: LodTolerance,
        tiles: &impl TileSource,
        usable: impl Fn(TileKey) -> bool,
    ) {
        self.update_stamped(seconds, grid, (views, detail), tiles, usable, None);
    }

    /// Moves `seconds` towards what `views` want, as [`Self::update`] does, with finer patches
    /// where `stamps` need them.
    pub fn update_stamped(
        &mut self,
        seconds: f32,
        grid: &Grid,
        (views, detail): (&[LodView], LodTolerance),
        tiles: &impl TileSource,
        usable: impl Fn(TileKey) -> bool,
        stamps: Option<LodStamps>,
    ) {
        let lattice = StampLattice::of(grid);
        let top_level = grid.top_level();
        let root_level = top_level + lattice.refinement;
        match stamps {
            Some(stamps) => self.reliefs.begin_frame(&lattice, root_level, stamps.dirty_regions),
            None => self.reliefs = ReliefCache::default(),
        }
        let planner = Planner {
            grid,
            lattice,
            top_level,
            root_level,
            views,
            detail,
            tiles,
            usable: &usable,
            stamps,
            reliefs: std::mem::take(&mut self.reliefs).into(),
        };

        let supports = |node| planner.supports(node);
        let urgency = |node| planner.split_urgency(node);
        self.splits.step(seconds, &planner.wanted_splits(), supports, urgency);

        self.patches.clear();
        self.pixels_per_metre.clear();
        for root in planner.roots() {
            self.collect_patches(&planner, root);
        }
        self.choose_shading(seconds, &planner);
        self.record_used_tiles(&planner);
        self.reliefs = planner.reliefs.into_inner();
    }

    /// The patches to draw. They cover every root tile that is loaded, with no gap or overlap.
    pub fn patches(&self) -> &[Patch] {
        &self.patches
    }

    /// Whether the patches need `tile`, which lies below the roots.
    pub fn uses(&self, tile: TileKey) -> bool {
        self.used_tiles.contains_key(&tile)
    }

    /// Whether anything is still on its way to what the views want.
    pub fn is_morphing(&self) -> bool {
        self.splits.is_moving() || self.fades.is_moving()
    }

    /// Adds a patch for each leaf of the quadtree under `node`, shaded by its root tile.
    fn collect_patches(&mut self, planner: &Planner, node: TileKey) {
        if self.splits.openness(node) > 0.0 {
            for child in planner.children(node) {
                self.collect_patches(planner, child);
            }
            return;
        }
        let Some(bounds) = planner.untouched_bounds(node) else { return };
        let pixels_per_metre = planner.pixels_per_metre(node, bounds);
        let key = planner.patch_of(node);
        let relief = planner.relief(node, bounds, pixels_per_metre);

        // How far a node has emerged from its parent's surface. An edge goes by the lesser side.
        let emerged = |node: TileKey| {
            let has_parent = node.level < planner.root_level && planner.exists(node);
            if has_parent { self.splits.openness(node.parent()) } else { 1.0 }
        };
        let inner = emerged(node);
        let edges = SIDES.map(|side| emerged(neighbour(node, side)).min(inner));

        self.pixels_per_metre.push(pixels_per_metre);
        self.patches.push(Patch {
            key,
            node,
            has_holes: relief.is_some_and(|relief| relief.has_holes),
            tile: tile_of(key),
            bounds: relief.map_or(bounds, |relief| relief.bounds),
            morph: 1.0 - inner,
            edge_morphs: edges.map(|edge| 1.0 - edge),
            coarser: (0..4).map(|side| u8::from(edges[side] == 0.0) << side).sum(),
            shading: tile_of(key).ancestor(planner.top_level),
            shading_fade: 1.0,
        });
    }

    /// Gives each patch the finest maps that it needs and that have started to fade in.
    fn choose_shading(&mut self, seconds: f32, planner: &Planner) {
        let top_level = planner.top_level;

        // Gather the tiles whose maps are wanted, from the roots down, with their urgencies.
        let mut goal: KeyMap<f32> = KeyMap::default();
        let mut finest_levels = Vec::with_capacity(self.patches.len());
        for (patch, &pixels_per_metre) in self.patches.iter().zip(&self.pixels_per_metre) {
            let mut finest_level = top_level;
            for tile in covering_tiles(patch.key, top_level).rev() {
                let urgency =
                    planner.detail.texel_urgency(planner.grid, tile.level, pixels_per_metre);
                if urgency <= 1.0 {
                    break;
                }
                finest_level = tile.level;
                if let Some(known) = goal.get_mut(&tile) {
                    *known = known.max(urgency);
                } else if planner.can_use(tile)
                    && (tile.level + 1 == top_level || goal.contains_key(&tile.parent()))
                {
                    goal.insert(tile, urgency);
                }
            }
            finest_levels.push(finest_level);
        }

        // A tile fades in over its parent. The roots are always fully in.
        let supports = |tile: TileKey| {
            Some(tile.parent()).filter(|parent| parent.level < top_level).into_iter()
        };
        self.fades.step(seconds, &goal, supports, |tile| planner.shading_urgency(tile));

        for (patch, finest_level) in self.patches.iter_mut().zip(finest_levels) {
            let serves =
                |tile: &TileKey| tile.level >= finest_level && self.fades.openness(*tile) > 0.0;
            if let Some(tile) = covering_tiles(patch.key, top_level).find(serves) {
                patch.shading = tile;
                patch.shading_fade = self.fades.openness(tile);
            }
        }
    }

    /// Notes the tiles that hold the heights of the split nodes' children, or the maps in use.
    fn record_used_tiles(&mut self, planner: &Planner) {
        let for_heights = self.splits.open_nodes().map(|node| planner.tile_of_children(node));
        let for_maps = self.fades.open_nodes();
        self.used_tiles.clear();
        self.used_tiles.extend(for_heights.chain(for_maps).map(|tile| (tile, ())));
    }
}

/// The tiles below the roots that cover all of a patch, the finest first.
fn covering_tiles(patch: TileKey, top_level: u8) -> impl DoubleEndedIterator<Item = TileKey> {
    (patch.level.saturating_sub(TILE_DEPTH)..top_level)
        .map(move |level| TileKey { level, ..patch.ancestor(level + TILE_DEPTH) })
}
