//! Which patches to draw, and how far each has morphed.
//!
//! A patch's children emerge from its surface as it opens. It may open only once its parent and
//! its neighbours' parents are fully open. That keeps neighbours within one level of each other,
//! and lets both sides of every edge work out the same morph for it.
//!
//! The quadtree goes on below the grid, down to the [`Lattice`] of stamps. So its nodes count
//! their levels from the lattice, and several may lie in one of the grid's patches.

use std::cell::RefCell;

use wold_core::{Grid, TileKey};

use super::morph::Openness;
use super::relief::{Relief, Reliefs, Untouched};
use super::view::pixels_per_metre;
use super::wanted::EARLY;
use super::{Detail, KeyMap, Stamping, View};
use crate::marks::Lattice;
use crate::patch::{self, PATCH_CELLS, SIDES, TILE_DEPTH, tile_of};
use crate::{PatchBounds, TileSource};

/// Stamps get no cells that are narrower than this many pixels, since the masks have none.
const NARROWEST_PIXELS: f32 = 4.0;
/// An urgency that opens a node within one frame.
const AT_ONCE: f32 = 1e3;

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
    /// For each patch, the most pixels that a metre of it covers.
    pixels: Vec<f32>,
    used_tiles: KeyMap<()>,
    reliefs: Reliefs,
}

/// The inputs of one update.
struct Frame<'a> {
    grid: &'a Grid,
    top_level: u8,
    views: &'a [View],
    detail: Detail,
    tiles: &'a dyn TileSource,
    usable: &'a dyn Fn(TileKey) -> bool,
    lattice: Lattice,
    /// The level of the coarsest nodes.
    root_level: u8,
    stamping: Option<Stamping<'a>>,
    reliefs: RefCell<Reliefs>,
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
        self.update_stamped(seconds, grid, (views, detail), tiles, usable, None);
    }

    /// The same as [`Self::update`], with finer patches where stamps need them.
    #[doc(hidden)]
    pub fn update_stamped(
        &mut self,
        seconds: f32,
        grid: &Grid,
        (views, detail): (&[View], Detail),
        tiles: &impl TileSource,
        usable: impl Fn(TileKey) -> bool,
        stamping: Option<Stamping>,
    ) {
        let (lattice, top_level) = (Lattice::of(grid), grid.top_level());
        let root_level = top_level + lattice.refinement;
        let mut reliefs = std::mem::take(&mut self.reliefs);
        match stamping {
            Some(stamping) => reliefs.begin_frame(&lattice, root_level, stamping.dirt),
            None => reliefs = Reliefs::default(),
        }
        let frame = Frame {
            grid,
            top_level,
            views,
            detail,
            tiles,
            usable: &usable,
            lattice,
            root_level,
            stamping,
            reliefs: reliefs.into(),
        };
        let roots = || patch::roots(grid).map(|root| TileKey { level: root_level, ..root });
        let mut goal = KeyMap::default();
        roots().for_each(|root| frame.plan_splits(root, &mut goal));
        self.splits.step(
            seconds,
            &goal,
            |node| frame.supports(node),
            |node| frame.split_urgency(node),
        );
        self.patches.clear();
        self.pixels.clear();
        roots().for_each(|root| self.collect(&frame, root));
        self.shade(seconds, &frame);
        self.used_tiles.clear();
        let split_tiles =
            self.splits.open_nodes().map(|node| tile_of(frame.patch_of(node.children()[0])));
        self.used_tiles.extend(split_tiles.chain(self.fades.open_nodes()).map(|tile| (tile, ())));
        self.reliefs = frame.reliefs.into_inner();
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

    fn collect(&mut self, frame: &Frame, node: TileKey) {
        if self.splits.of(node) > 0.0 {
            return frame.children(node).for_each(|child| self.collect(frame, child));
        }
        let Some(bounds) = frame.bounds(node) else { return };
        let pixels = frame.pixels_per_metre(node, bounds);
        self.pixels.push(pixels);
        let (key, relief) = (frame.patch_of(node), frame.relief(node, bounds, pixels));
        let emerged = |node: TileKey| match node.level < frame.root_level && frame.exists(node) {
            true => self.splits.of(node.parent()),
            false => 1.0,
        };
        let own = emerged(node);
        let edges = SIDES.map(|side| emerged(beside(node, side)).min(own));
        self.patches.push(Patch {
            key,
            node,
            has_holes: relief.is_some_and(|relief| relief.has_holes),
            tile: tile_of(key),
            bounds: relief.map_or(bounds, |relief| relief.bounds),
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
        for (patch, &pixels) in self.patches.iter().zip(&self.pixels) {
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
        let urgency = |tile: TileKey| frame.shading_urgency(tile);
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
    /// The grid's patch that holds a node.
    fn patch_of(&self, node: TileKey) -> TileKey {
        let whole = node.ancestor(node.level.max(self.lattice.refinement));
        TileKey { level: whole.level - self.lattice.refinement, ..whole }
    }

    fn exists(&self, node: TileKey) -> bool {
        patch::exists(&self.lattice.fine, node)
    }

    /// Those of the untouched ground.
    fn bounds(&self, node: TileKey) -> Option<PatchBounds> {
        let patch = self.patch_of(node);
        let lent = self.tiles.lend(tile_of(patch)).map(|tile| tile.patch(patch));
        lent.or_else(|| Some(self.tiles.tile(tile_of(patch))?.patch(patch)))
    }

    fn pixels_per_metre(&self, node: TileKey, bounds: PatchBounds) -> f32 {
        pixels_per_metre(&self.lattice.fine, self.views, node.samples(PATCH_CELLS), bounds)
    }

    fn must_be_exact(&self, node: TileKey) -> bool {
        self.stamping.is_some_and(|stamping| {
            stamping
                .exact
                .iter()
                .any(|area| area.overlaps(&self.lattice.area(node.samples(PATCH_CELLS))))
        })
    }

    /// `pixels` is what a metre of its untouched ground covers.
    fn relief(&self, node: TileKey, bounds: PatchBounds, pixels: f32) -> Option<Relief> {
        let (marks, key) = (self.stamping?.marks, tile_of(self.patch_of(node)));
        let pixels = if self.must_be_exact(node) { f32::INFINITY } else { pixels };
        self.reliefs.borrow_mut().of(node, pixels, marks, || {
            Some(Untouched { tile: self.tiles.tile(key)?, key, bounds })
        })
    }

    fn can_use(&self, tile: TileKey) -> bool {
        (self.usable)(tile) && (self.tiles.lend(tile).is_some() || self.tiles.tile(tile).is_some())
    }

    fn children(&self, node: TileKey) -> impl Iterator<Item = TileKey> {
        node.children().into_iter().filter(|&child| self.exists(child))
    }

    /// The nodes that must be fully open before `node` opens: its parent, and the two beside
    /// its parent that it touches.
    fn supports(&self, node: TileKey) -> impl Iterator<Item = TileKey> {
        let outwards = |index: i32| (index & 1) * 2 - 1;
        [[0, 0], [outwards(node.x), 0], [0, outwards(node.z)]]
            .map(|side| beside(node.parent(), side))
            .into_iter()
            .filter(|&support| support.level <= self.root_level && self.exists(support))
    }

    /// The urgency of a tile's maps.
    fn shading_urgency(&self, tile: TileKey) -> f32 {
        let node = TileKey { level: tile.level + TILE_DEPTH + self.lattice.refinement, ..tile };
        self.tiles.tile(tile).map_or(0.0, |data| {
            self.detail.texel_urgency(
                self.grid,
                tile.level,
                self.pixels_per_metre(node, data.bounds()),
            )
        })
    }

    fn split_urgency(&self, node: TileKey) -> f32 {
        let Some(bounds) = self.bounds(node) else { return 0.0 };
        let pixels = self.pixels_per_metre(node, bounds);
        let for_shape = self.detail.error_urgency(self.grid, bounds.error, pixels);
        // A patch takes its maps from one tile, so it also splits to reach smaller tiles.
        let for_maps = self
            .patch_of(node)
            .level
            .checked_sub(TILE_DEPTH + 1)
            .map_or(0.0, |level| self.detail.texel_urgency(self.grid, level, pixels) / EARLY);
        // A node that splits for its maps is large, and would have many stamps to look through.
        let Some(relief) = (for_maps <= 1.0).then(|| self.relief(node, bounds, pixels)).flatten()
        else {
            return for_shape.max(for_maps);
        };
        let (pixels, cell) = (
            if relief.error > 0.0 { self.pixels_per_metre(node, relief.bounds) } else { 0.0 },
            self.lattice.fine.spacing as f32 * (1 << node.level) as f32,
        );
        let for_stamps =
            pixels * (relief.error / self.detail.error_pixels).min(cell / 2.0 / NARROWEST_PIXELS);
        let for_exactness = if (relief.error > 0.0 || bounds.error > 0) && self.must_be_exact(node)
        {
            2.0
        } else {
            0.0
        };
        let urgency = for_stamps.max(for_exactness);
        if relief.is_fresh && urgency > 1.0 {
            AT_ONCE
        } else {
            urgency.max(for_shape).max(for_maps)
        }
    }

    fn plan_splits(&self, node: TileKey, goal: &mut KeyMap<f32>) {
        if node.level <= if self.stamping.is_some() { 0 } else { self.lattice.refinement } {
            return;
        }
        let urgency = self.split_urgency(node);
        if urgency > 1.0 && self.plan_split(node, urgency, goal) {
            self.children(node).for_each(|child| self.plan_splits(child, goal));
        }
    }

    /// Adds a split and all that it rests on to the goal, if their tiles allow.
    fn plan_split(&self, node: TileKey, urgency: f32, goal: &mut KeyMap<f32>) -> bool {
        if let Some(known) =
            goal.get_mut(&node).filter(|known| urgency < AT_ONCE || **known >= AT_ONCE)
        {
            *known = known.max(urgency);
            return true;
        }
        let possible = self.can_use(tile_of(self.patch_of(node.children()[0])))
            && self.supports(node).all(|support| self.plan_split(support, urgency, goal));
        if possible {
            goal.insert(node, urgency);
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
