//! A clipmap of the ground and the canopy round the eye.
//!
//! Each level has texels twice as wide as the one before, and reaches twice as far. The GPU adds
//! buildings to it, and works out from it where the sun and the sky are hidden.
//!
//! A level is filled in blocks, a few in each frame, and is published once it is whole.

mod sampling;

use std::sync::Arc;

use glam::{DVec2, IVec2};
use wold_core::{Raster, Rect};
use wold_terrain::Area;

pub use self::sampling::{Crown, Land, LandTexel};

/// Texels along the side of a level.
pub const LEVEL_TEXELS: i32 = 384;
/// A level is used up to this many of its texels from the eye. `bindings.wgsl` has it too.
pub const LEVEL_REACH: f64 = 160.0;
/// The most levels. The last reaches 82 km.
pub const MAX_LEVELS: usize = 11;
/// Metres across a texel of the finest level. `bindings.wgsl` has it too.
pub const FINEST_TEXEL: f64 = 0.5;
/// Levels with texels up to this many metres wide have single trees. Coarser ones have the baked canopy.
pub const MAX_TREE_TEXEL: f64 = 1.0;
/// Levels with texels up to this many metres wide have the ground as stamps have left it.
pub const MAX_STAMPED_TEXEL: f64 = 4.0;
/// No crown's shade reaches farther than this many metres from its trunk.
pub const MAX_CROWN_REACH: f64 = 14.0;

/// Texels along the side of a block.
const BLOCK_TEXELS: i32 = 16;
const LEVEL_BLOCKS: i32 = LEVEL_TEXELS / BLOCK_TEXELS;
/// A level moves once the eye is this many texels from its middle.
const MAX_STRAY: f64 = 18.0;

/// A level of the clipmap that is whole.
#[derive(Clone, Debug)]
pub struct LandLevel {
    /// Metres across one of its texels.
    pub texel_metres: f64,
    /// Its texels. Texel 0,0 has its middle at the world's 0,0.
    pub texels: Arc<Raster<LandTexel>>,
}

impl LandLevel {
    /// The ground that it covers, out to the edges of its outer texels.
    pub fn area(&self) -> Area {
        area_of(self.texels.rect(), self.texel_metres)
    }

    /// The texel at its middle.
    pub fn middle(&self) -> LandTexel {
        self.texels[self.texels.rect().first.map(|index| index + LEVEL_TEXELS / 2)]
    }

    /// Whether it holds all that it is used for, round an `eye`.
    pub fn serves(&self, eye: DVec2) -> bool {
        let stray = (eye - self.area().centre()).abs().max_element() / self.texel_metres;
        stray + LEVEL_REACH < f64::from(LEVEL_TEXELS / 2 - 1)
    }

    /// The texel that is nearest to a position.
    pub fn nearest(&self, position: DVec2) -> LandTexel {
        let index = (position / self.texel_metres).round().as_ivec2();
        self.texels[self.texels.rect().clamp(index.into())]
    }
}

/// The ground that some texels cover.
fn area_of(texels: Rect, texel_metres: f64) -> Area {
    let position = |index: [i32; 2]| IVec2::from(index).as_dvec2() * texel_metres;
    Area::new(position(texels.first), position(texels.last)).grown(0.5 * texel_metres)
}

/// A level that is being kept up to date.
#[derive(Debug)]
struct WorkingLevel {
    level: LandLevel,
    /// Whether each block must be filled again.
    is_stale: Raster<bool>,
    stale_count: usize,
    /// The level as it last was whole.
    published: Option<LandLevel>,
}

impl WorkingLevel {
    fn new(number: usize, eye: DVec2) -> Self {
        let texel_metres = FINEST_TEXEL * f64::from(1 << number);
        let blocks = blocks_around(eye, texel_metres);
        let texels = Arc::new(Raster::filled(texels_of(blocks), LandTexel::default()));
        Self {
            level: LandLevel { texel_metres, texels },
            is_stale: Raster::filled(blocks, true),
            stale_count: blocks.area(),
            published: None,
        }
    }

    /// Moves the level if the eye has strayed. It keeps the blocks that it still covers.
    fn follow(&mut self, eye: DVec2) {
        let stray = (eye - self.level.area().centre()).abs().max_element();
        if stray <= MAX_STRAY * self.level.texel_metres {
            return;
        }
        let blocks = blocks_around(eye, self.level.texel_metres);
        let mut texels = Raster::filled(texels_of(blocks), LandTexel::default());
        texels.paste(&self.level.texels);
        self.level.texels = Arc::new(texels);
        let mut is_stale = Raster::filled(blocks, true);
        is_stale.paste(&self.is_stale);
        self.stale_count = is_stale.values().iter().filter(|&&is_stale| is_stale).count();
        self.is_stale = is_stale;
    }

    fn mark_dirty(&mut self, area: Area) {
        let block_at = |position: DVec2| {
            let texel = (position / self.level.texel_metres).round();
            (texel / f64::from(BLOCK_TEXELS)).floor().as_ivec2().into()
        };
        let blocks = Rect { first: block_at(area.low), last: block_at(area.high) };
        for block in blocks.intersection(&self.is_stale.rect()).into_iter().flat_map(Rect::points) {
            self.stale_count += usize::from(!self.is_stale[block]);
            self.is_stale[block] = true;
        }
    }

    /// Fills up to `budget` stale blocks, and takes them from it. It publishes the level if that makes it whole.
    fn fill(&mut self, land: &Land, budget: &mut usize) {
        if self.stale_count == 0 {
            return;
        }
        for block in self.is_stale.rect().points() {
            if self.is_stale[block] && *budget > 0 {
                let texels = texels_of(Rect { first: block, last: block });
                let filled = land.sample(texels, self.level.texel_metres);
                // A level that comes out as it was keeps its identity, and so is not uploaded again.
                if filled != self.level.texels.reframed(texels) {
                    Arc::make_mut(&mut self.level.texels).paste(&filled);
                }
                self.is_stale[block] = false;
                self.stale_count -= 1;
                *budget -= 1;
            }
        }
        if self.stale_count == 0 {
            self.published = Some(self.level.clone());
        }
    }
}

/// The blocks of a level whose middle is nearest to `eye`.
fn blocks_around(eye: DVec2, texel_metres: f64) -> Rect {
    let middle = (eye / (texel_metres * f64::from(BLOCK_TEXELS))).round().as_ivec2();
    Rect::sized((middle - LEVEL_BLOCKS / 2).into(), LEVEL_BLOCKS as usize, LEVEL_BLOCKS as usize)
}

fn texels_of(blocks: Rect) -> Rect {
    Rect {
        first: blocks.first.map(|block| block * BLOCK_TEXELS),
        last: blocks.last.map(|block| (block + 1) * BLOCK_TEXELS - 1),
    }
}

/// The clipmap of one world.
#[derive(Debug, Default)]
pub struct LandClipmap {
    /// From the finest.
    levels: Vec<WorkingLevel>,
    /// The finest level that is kept up to date.
    finest_wanted: usize,
}

impl LandClipmap {
    /// Follows an `eye` within the world, and fills up to `budget` blocks of 256 texels, the coarsest first.
    ///
    /// Levels that are finer than `finest_wanted` are left as they are.
    pub fn update(&mut self, land: &Land, eye: DVec2, finest_wanted: usize, mut budget: usize) {
        let world_metres = land.terrain.area().size().max_element();
        let halvings = (world_metres / (FINEST_TEXEL * LEVEL_REACH)).log2().ceil();
        let count = (halvings as usize + 2).min(MAX_LEVELS);
        if self.levels.len() != count {
            self.levels = (0..count).map(|number| WorkingLevel::new(number, eye)).collect();
        }
        self.finest_wanted = finest_wanted.min(count - 1);
        for level in self.levels[self.finest_wanted..].iter_mut().rev() {
            level.follow(eye);
            level.fill(land, &mut budget);
        }
    }

    /// Has an area filled again, in the levels whose texels are up to some metres wide.
    pub fn mark_dirty(&mut self, area: Area, max_texel_metres: f64) {
        for level in &mut self.levels {
            if level.level.texel_metres <= max_texel_metres {
                level.mark_dirty(area);
            }
        }
    }

    /// Whether every level that is wanted is up to date.
    pub fn is_settled(&self) -> bool {
        self.levels.iter().skip(self.finest_wanted).all(|level| level.stale_count == 0)
    }

    /// The number of the finest level that can be used round `eye`, and the levels from that one on.
    pub fn usable_levels(&self, eye: DVec2) -> (usize, Vec<LandLevel>) {
        let from_coarsest = self.levels.iter().skip(self.finest_wanted).rev();
        let mut levels: Vec<LandLevel> = from_coarsest
            .map_while(|level| level.published.clone().filter(|level| level.serves(eye)))
            .collect();
        levels.reverse();
        (self.levels.len() - levels.len(), levels)
    }
}

#[cfg(test)]
mod tests;
