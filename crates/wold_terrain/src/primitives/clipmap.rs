//! The clipmaps that stamp masks are drawn into, and which parts of them need drawing.
//!
//! Each view has a clipmap: a stack of square textures whose texels double in size from one level
//! to the next. Each level is fixed to the stamps' lattice and wraps around, so a moving camera
//! redraws only the 16×16 blocks that come into view, and nothing shimmers.

use glam::DVec2;
use wold_core::{Rect, noise};

use super::{DirtyRegion, PrimitiveSource, StampLattice, StampPrimitive};
use crate::Area;

/// Texels along the side of a clipmap level.
pub const CLIPMAP_TEXELS: i32 = 512;
/// Texels along the side of a block, which is the unit that a clipmap is redrawn in.
pub const BLOCK_TEXELS: i32 = 16;
/// How many levels the clipmap of one view has. The finest has two texels to a lattice cell.
pub const CLIPMAP_LEVELS: u8 = 10;

/// Blocks along the side of a clipmap level.
const LEVEL_BLOCKS: i32 = CLIPMAP_TEXELS / BLOCK_TEXELS;
/// A level's centre lies this share of its width ahead of the nearest ground in view.
const LOOK_AHEAD: f64 = 0.3;
/// A level holds all ground within this share of its width from its centre. It is less than half,
/// since the level snaps to whole blocks.
const VALID_RADIUS: f64 = 0.47;
/// A primitive leaves traces this many texels outside its area.
const BLEED_TEXELS: f64 = 3.0;

/// One bit for each block of a level, in a word for each row.
type BlockBits = [u32; LEVEL_BLOCKS as usize];

/// Where a view needs its clipmap, and how fine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipmapFocus {
    /// The nearest ground in view, as `x, z` in world metres.
    pub nearest: DVec2,
    /// The horizontal part of the unit direction in which the view sees more ground.
    pub ahead: DVec2,
    /// The most pixels that a metre of ground can cover.
    pub pixels_per_metre: f32,
}

/// One level of one view's clipmap, where it lies in this frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipmapLevel {
    /// Its layer in the texture array that holds the levels of all views.
    pub layer: u32,
    /// Its number in its clipmap, where 0 is the finest.
    pub level: u8,
    /// Metres across a texel. Texel 0,0 lies on the lattice's point 0,0.
    pub texel: f64,
    /// Its middle, in world metres. It holds all ground within 0.47 of its width from here.
    pub centre: DVec2,
    /// Its weight against the next coarser level, from 0 to 1. It falls as the view draws back,
    /// until that level is sharp enough.
    pub strength: f32,
    /// The blocks that it holds, counted from the lattice's point 0,0.
    pub blocks: Rect,
}

/// A block of a clipmap level to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClipmapBlock {
    /// The texture array layer of its clipmap level.
    pub layer: u32,
    /// The number of its clipmap level, where 0 is the finest.
    pub level: u8,
    /// Its north-west texel, counted from the lattice's point 0,0.
    pub first: [i32; 2],
}

/// The clipmaps of some views, kept from frame to frame.
#[derive(Clone, Debug, Default)]
pub struct Clipmaps {
    layers: Vec<LayerContents>,
    levels_in_use: Vec<ClipmapLevel>,
}

/// What has been drawn into one layer of the texture array.
#[derive(Clone, Debug, Default)]
struct LayerContents {
    /// The blocks that are up to date, or `None` if the latest update did not use the layer.
    valid_blocks: Option<Rect>,
    /// The blocks that have anything drawn in them, by their wrapped place in the texture.
    occupied: BlockBits,
}

impl LayerContents {
    /// Records whether `block` has anything drawn in it, and returns whether its place had before.
    fn replace_occupied(&mut self, [x, z]: [i32; 2], is_occupied: bool) -> bool {
        let row = &mut self.occupied[z.rem_euclid(LEVEL_BLOCKS) as usize];
        let bit = 1 << x.rem_euclid(LEVEL_BLOCKS);
        let was_occupied = *row & bit != 0;
        *row = if is_occupied { *row | bit } else { *row & !bit };
        was_occupied
    }
}

impl Clipmaps {
    /// The ground that the finest level of each view would show, where that level is in use.
    pub fn finest_areas(lattice: &StampLattice, foci: &[ClipmapFocus]) -> Vec<Area> {
        foci.iter()
            .map(|focus| ClipmapLevel::new(lattice, 0, focus, 0))
            .filter(|level| level.strength > 0.0)
            .map(|level| level.area())
            .collect()
    }

    /// The levels of all views that the latest update used, the finest first.
    pub fn levels_in_use(&self) -> &[ClipmapLevel] {
        &self.levels_in_use
    }

    /// Moves the clipmaps to `foci`, which has one entry for each view, and lists what to redraw.
    ///
    /// For each block that is out of date, `draw` gets `Some` of each primitive that touches it,
    /// and then `None`. A block that was empty and still is empty is skipped.
    pub fn update(
        &mut self,
        foci: &[ClipmapFocus],
        dirty_regions: &[DirtyRegion],
        stamps: &dyn PrimitiveSource,
        mut draw: impl FnMut(ClipmapBlock, Option<&StampPrimitive>),
    ) {
        let lattice = stamps.lattice();
        self.place_levels(lattice, foci);
        let layer_count = foci.len() * usize::from(CLIPMAP_LEVELS);
        if self.layers.len() < layer_count {
            self.layers.resize(layer_count, LayerContents::default());
        }
        // A layer that goes unused misses this frame's changes, so none of it stays valid.
        let were_valid: Vec<Option<Rect>> =
            self.layers.iter_mut().map(|layer| layer.valid_blocks.take()).collect();

        for level in &self.levels_in_use {
            let layer = &mut self.layers[level.layer as usize];
            layer.valid_blocks = Some(level.blocks);
            let stale =
                level.stale_blocks(lattice, were_valid[level.layer as usize], dirty_regions);
            for at in set_blocks(stale, level.blocks.first) {
                let first = at.map(|index| index * BLOCK_TEXELS);
                let block = ClipmapBlock { layer: level.layer, level: level.level, first };
                let area = level.block_area(lattice, block);
                let reach = area.bounding_radius();
                let mut is_occupied = false;
                stamps.visit(area, level.min_primitive_size(), &mut |primitive| {
                    if primitive.distance(area.centre()) <= reach {
                        is_occupied = true;
                        draw(block, Some(primitive));
                    }
                });
                let was_occupied = layer.replace_occupied(at, is_occupied);
                if is_occupied || was_occupied {
                    draw(block, None);
                }
            }
        }
    }

    /// Places the levels of every view, leaving out those that are too fine to see.
    fn place_levels(&mut self, lattice: &StampLattice, foci: &[ClipmapFocus]) {
        self.levels_in_use.clear();
        for number in 0..CLIPMAP_LEVELS {
            for (view, focus) in foci.iter().enumerate() {
                let level = ClipmapLevel::new(lattice, view, focus, number);
                if level.strength > 0.0 {
                    self.levels_in_use.push(level);
                }
            }
        }
    }
}

impl ClipmapLevel {
    /// Places one level of the clipmap of the `view`th view.
    fn new(lattice: &StampLattice, view: usize, focus: &ClipmapFocus, level: u8) -> Self {
        let texel = lattice.fine.spacing / 2.0 * f64::from(1 << level);
        let centre = focus.nearest + focus.ahead * LOOK_AHEAD * texel * f64::from(CLIPMAP_TEXELS);

        // A level fades in as the texels of the next coarser one grow past a pixel.
        let is_coarsest = level + 1 == CLIPMAP_LEVELS;
        let coarser_texel_pixels = 2.0 * texel as f32 * focus.pixels_per_metre;
        let strength =
            if is_coarsest { 1.0 } else { noise::smoothstep(1.0, 1.5, coarser_texel_pixels) };

        // Snap to the block corner that is nearest to the centre.
        let half_a_block_on = Area::around(centre + texel * f64::from(BLOCK_TEXELS / 2), 0.0);
        let middle = lattice.squares(half_a_block_on, cells_in_block(level)).first;
        // Far outside any world, where texels would no longer fit in 32 bits, it stops following.
        let max_block = (1 << 26) >> level;
        let first = middle.map(|index| index.clamp(-max_block, max_block) - LEVEL_BLOCKS / 2);
        let blocks = Rect::sized(first, LEVEL_BLOCKS as usize, LEVEL_BLOCKS as usize);

        let layer = view as u32 * u32::from(CLIPMAP_LEVELS) + u32::from(level);
        Self { layer, level, texel, centre, strength, blocks }
    }

    /// The ground that the level shows.
    fn area(&self) -> Area {
        Area::around(self.centre, VALID_RADIUS * self.texel * f64::from(CLIPMAP_TEXELS))
    }

    /// The ground in which primitives affect a block of this level.
    fn block_area(&self, lattice: &StampLattice, block: ClipmapBlock) -> Area {
        let offset = DVec2::from(block.first.map(f64::from)) * self.texel;
        let corner = DVec2::from(lattice.fine.origin) + offset;
        Area::new(corner, corner + self.texel * f64::from(BLOCK_TEXELS))
            .grown(BLEED_TEXELS * self.texel)
    }

    /// The size in metres below which primitives are left to finer levels.
    fn min_primitive_size(&self) -> f32 {
        if self.level < 2 { 0.0 } else { 2.0 * self.texel as f32 }
    }

    /// The blocks to redraw, counted from the level's north-west one: those outside `were_valid`,
    /// and those that a dirty region touches.
    fn stale_blocks(
        &self,
        lattice: &StampLattice,
        were_valid: Option<Rect>,
        dirty_regions: &[DirtyRegion],
    ) -> BlockBits {
        let [west, north] = self.blocks.first;
        let rows = |rect: Rect| (rect.first[1] - north) as usize..=(rect.last[1] - north) as usize;
        let columns = |rect: Rect| {
            (u32::MAX >> (LEVEL_BLOCKS as usize - rect.width())) << (rect.first[0] - west)
        };

        let mut stale = [u32::MAX; LEVEL_BLOCKS as usize];
        if let Some(kept) = were_valid.and_then(|valid| valid.intersection(&self.blocks)) {
            for row in &mut stale[rows(kept)] {
                *row &= !columns(kept);
            }
        }
        for region in dirty_regions.iter().filter(|region| region.size >= self.min_primitive_size())
        {
            let area = region.area.grown(1.01 * BLEED_TEXELS * self.texel);
            let touched = lattice.squares(area, cells_in_block(self.level));
            let Some(touched) = touched.intersection(&self.blocks) else { continue };
            for row in &mut stale[rows(touched)] {
                *row |= columns(touched);
            }
        }
        stale
    }
}

/// Lattice cells along the side of a block of the clipmap level with this number.
fn cells_in_block(level: u8) -> f64 {
    f64::from((BLOCK_TEXELS / 2) << level)
}

/// The blocks whose bits are set, where the first bit is the block at `west, north`.
fn set_blocks(bits: BlockBits, [west, north]: [i32; 2]) -> impl Iterator<Item = [i32; 2]> {
    let rows = (north..).zip(bits).filter(|&(_, row)| row != 0);
    rows.flat_map(move |(z, row)| {
        (0..LEVEL_BLOCKS).filter(move |x| row >> x & 1 == 1).map(move |x| [west + x, z])
    })
}
