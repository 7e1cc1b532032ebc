//! The windows that masks are drawn into, and which parts of them need drawing.
//!
//! Each view has windows whose texels double in size. A window is a torus of blocks, fixed to the
//! lattice: when it moves, only the blocks that enter it are drawn, and nothing shimmers.

use glam::DVec2;
use wold_core::{Rect, noise};

use super::{Dirt, Lattice, Mark, MarkSource};
use crate::Area;

/// Texels along the side of a window.
pub const WINDOW_TEXELS: i32 = 512;
/// Texels along the side of a block.
pub const BLOCK_TEXELS: i32 = 16;
/// The windows of one view. The finest has two texels to a lattice cell.
pub const WINDOW_LEVELS: u8 = 10;

const BLOCKS: i32 = WINDOW_TEXELS / BLOCK_TEXELS;
/// A window's centre lies this share of its width ahead of the nearest ground in view.
const LEAD: f64 = 0.3;
/// A mark leaves traces this many texels outside its area.
const BLEED: f64 = 3.0;

/// What a view needs windows for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// The nearest ground in view.
    pub nearest: DVec2,
    /// The level part of the unit direction in which it sees more.
    pub ahead: DVec2,
    /// The most pixels that a metre of ground can cover.
    pub pixels_per_metre: f32,
}

/// A window that is in use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Its number among the windows of all views.
    pub layer: u32,
    /// 0 is the finest.
    pub level: u8,
    /// Metres across a texel. Texel 0,0 lies on the lattice's point 0,0.
    pub texel: f64,
    /// It holds all within 0.47 of its width from here.
    pub centre: DVec2,
    /// From 0 to 1. It falls as the view draws back, until the next window does as well.
    pub strength: f32,
    /// The blocks that it holds.
    pub blocks: Rect,
}

/// A block to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its window's layer.
    pub layer: u32,
    /// Its window's level.
    pub level: u8,
    /// Its north-west texel.
    pub first: [i32; 2],
}

#[derive(Clone, Debug)]
struct Layer {
    held: Option<Rect>,
    /// A bit for each block, by its place on the torus, that has anything drawn in it.
    inked: [u32; BLOCKS as usize],
}

/// The windows of some views, kept from frame to frame.
#[derive(Clone, Debug, Default)]
pub struct Windows {
    layers: Vec<Layer>,
    in_use: Vec<Window>,
}

impl Window {
    /// The ground that it shows.
    fn area(&self) -> Area {
        Area::around(self.centre, 0.47 * self.texel * f64::from(WINDOW_TEXELS))
    }

    /// Smaller marks are left to finer windows.
    fn smallest(&self) -> f32 {
        if self.level < 2 { 0.0 } else { 2.0 * self.texel as f32 }
    }

    fn cells_in_block(&self) -> f64 {
        f64::from((BLOCK_TEXELS / 2) << self.level)
    }

    fn new(lattice: &Lattice, view: usize, focus: &Focus, level: u8) -> Self {
        let texel = lattice.fine.spacing / 2.0 * f64::from(1 << level);
        let next_pixels = 2.0 * texel as f32 * focus.pixels_per_metre;
        let mut window = Self {
            layer: view as u32 * u32::from(WINDOW_LEVELS) + u32::from(level),
            level,
            texel,
            centre: focus.nearest + focus.ahead * LEAD * texel * f64::from(WINDOW_TEXELS),
            strength: if level + 1 == WINDOW_LEVELS {
                1.0
            } else {
                noise::smoothstep(1.0, 1.5, next_pixels)
            },
            blocks: Rect::sized([0; 2], 1, 1),
        };
        let rounded = Area::around(window.centre + texel * f64::from(BLOCK_TEXELS / 2), 0.0);
        let middle = lattice.squares(rounded, window.cells_in_block()).first;
        // Far outside any world, where texels would no longer fit in 32 bits, it stops following.
        let most = (1 << 26) >> level;
        window.blocks = Rect::sized(
            middle.map(|index| index.clamp(-most, most) - BLOCKS / 2),
            BLOCKS as usize,
            BLOCKS as usize,
        );
        window
    }
}

impl Windows {
    /// The ground that the finest window of each view would show.
    pub fn finest(lattice: &Lattice, foci: &[Focus]) -> Vec<Area> {
        foci.iter()
            .map(|focus| Window::new(lattice, 0, focus, 0))
            .filter(|window| window.strength > 0.0)
            .map(|window| window.area())
            .collect()
    }

    /// The windows of the latest update, the finest first.
    pub fn in_use(&self) -> &[Window] {
        &self.in_use
    }

    /// Moves the windows. For each block that is out of date, `draw` gets `Some` of each mark
    /// that touches it, and then `None`.
    pub fn update(
        &mut self,
        foci: &[Focus],
        dirt: &[Dirt],
        marks: &dyn MarkSource,
        mut draw: impl FnMut(Block, Option<&Mark>),
    ) {
        let lattice = marks.lattice();
        let all = (0..WINDOW_LEVELS).flat_map(|level| {
            foci.iter()
                .enumerate()
                .map(move |(view, focus)| Window::new(lattice, view, focus, level))
        });
        self.in_use = all.filter(|window| window.strength > 0.0).collect();
        let count = self.layers.len().max(foci.len() * usize::from(WINDOW_LEVELS));
        self.layers.resize(count, Layer { held: None, inked: [0; BLOCKS as usize] });
        let was_held: Vec<Option<Rect>> =
            self.layers.iter_mut().map(|layer| layer.held.take()).collect();
        for window in &self.in_use {
            let layer = &mut self.layers[window.layer as usize];
            layer.held = Some(window.blocks);
            for at in stale_blocks(lattice, window, was_held[window.layer as usize], dirt) {
                let block = Block {
                    layer: window.layer,
                    level: window.level,
                    first: at.map(|index| index * BLOCK_TEXELS),
                };
                let corner = DVec2::from(lattice.fine.origin)
                    + DVec2::from(block.first.map(f64::from)) * window.texel;
                let area = Area::new(corner, corner + window.texel * f64::from(BLOCK_TEXELS))
                    .grown(BLEED * window.texel);
                let (reach, mut is_inked) = ((area.size().length() / 2.0) as f32, false);
                marks.visit(area, window.smallest(), &mut |mark| {
                    if mark.distance(area.centre()) <= reach {
                        is_inked = true;
                        draw(block, Some(mark));
                    }
                });
                let (row, bit) = (
                    &mut layer.inked[at[1].rem_euclid(BLOCKS) as usize],
                    1 << at[0].rem_euclid(BLOCKS),
                );
                if is_inked || *row & bit != 0 {
                    draw(block, None);
                }
                *row = if is_inked { *row | bit } else { *row & !bit };
            }
        }
    }
}

fn stale_blocks(
    lattice: &Lattice,
    window: &Window,
    held: Option<Rect>,
    dirt: &[Dirt],
) -> impl Iterator<Item = [i32; 2]> + use<> {
    let blocks = window.blocks;
    let rows = |rect: Rect| {
        let bits =
            (u32::MAX >> (BLOCKS as usize - rect.width())) << (rect.first[0] - blocks.first[0]);
        (rect.first[1]..=rect.last[1]).map(move |z| ((z - blocks.first[1]) as usize, bits))
    };
    let mut stale = [u32::MAX; BLOCKS as usize];
    held.and_then(|held| held.intersection(&blocks))
        .into_iter()
        .flat_map(rows)
        .for_each(|(row, bits)| stale[row] &= !bits);
    let touched = dirt.iter().filter(|dirt| dirt.size >= window.smallest()).filter_map(|dirt| {
        lattice
            .squares(dirt.area.grown(1.01 * BLEED * window.texel), window.cells_in_block())
            .intersection(&blocks)
    });
    touched.flat_map(rows).for_each(|(row, bits)| stale[row] |= bits);
    (0..).zip(stale).filter(|&(_, bits)| bits != 0).flat_map(move |(z, bits)| {
        (0..BLOCKS)
            .filter(move |x| bits >> x & 1 == 1)
            .map(move |x| [blocks.first[0] + x, blocks.first[1] + z])
    })
}
