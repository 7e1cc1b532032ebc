//! What stamps do to the ground under each patch, remembered until they change.

use std::sync::Arc;

use glam::DVec2;
use wold_core::{SECTOR_CELLS, TileKey};

use super::KeyMap;
use crate::marks::{Dirt, Form, LEVEL_STEPS, Lattice, Mark, MarkSource};
use crate::query::height_in;
use crate::{Area, PATCH_CELLS, PatchBounds, Tile};

/// Marks that cover fewer pixels than this are not worth triangles.
const SMALLEST_PIXELS: f32 = 4.0;

/// The stamps that a [`Selection`](super::Selection) must show.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Stamping<'a> {
    /// All of them.
    pub marks: &'a dyn MarkSource,
    /// What has changed since the last update.
    pub dirt: &'a [Dirt],
    /// Where the picture must be the very ground that queries give.
    pub exact: &'a [Area],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Relief {
    /// With the stamps. The error is that of the untouched ground.
    pub(super) bounds: PatchBounds,
    /// About the most metres by which the patch's triangles miss the stamps.
    pub(super) error: f32,
    pub(super) has_holes: bool,
    /// Whether it was worked out in a frame in which stamps were edited there.
    pub(super) is_fresh: bool,
    smallest: f32,
    last_used: u32,
}

#[derive(Debug, Default)]
pub(super) struct Reliefs {
    known: KeyMap<Relief>,
    /// A bit for each level that has ever been known.
    levels: u32,
    edits: Vec<Area>,
    frame: u32,
}

/// The untouched ground under a patch.
pub(super) struct Untouched {
    pub(super) tile: Arc<Tile>,
    pub(super) key: TileKey,
    pub(super) bounds: PatchBounds,
}

impl Reliefs {
    pub(super) fn begin_frame(&mut self, lattice: &Lattice, top_level: u8, dirt: &[Dirt]) {
        self.frame = self.frame.wrapping_add(1);
        if self.frame.is_multiple_of(64) {
            self.known.retain(|_, relief| self.frame.wrapping_sub(relief.last_used) < 64);
        }
        let (dirt, levels) = (dirt.iter().filter(|dirt| dirt.reshapes), self.levels);
        self.edits = dirt.clone().filter(|dirt| dirt.is_edit).map(|dirt| dirt.area).collect();
        for (dirt, level) in dirt.flat_map(|dirt| {
            (0..=top_level)
                .filter(move |level| levels >> level & 1 == 1)
                .map(move |level| (dirt, level))
        }) {
            let margin = 1.01 * lattice.fine.spacing * f64::from(1 << level);
            let nodes = lattice.squares(dirt.area.grown(margin), f64::from(PATCH_CELLS << level));
            if nodes.area() > self.known.len() {
                self.known
                    .retain(|node, _| node.level != level || !nodes.contains([node.x, node.z]));
                continue;
            }
            for node in nodes.points().map(|[x, z]| TileKey { level, x, z }) {
                if self.known.get(&node).is_some_and(|relief| dirt.size >= relief.smallest) {
                    self.known.remove(&node);
                }
            }
        }
    }

    /// `pixels` is what a metre covers there.
    pub(super) fn of(
        &mut self,
        node: TileKey,
        pixels: f32,
        marks: &dyn MarkSource,
        ground: impl FnOnce() -> Option<Untouched>,
    ) -> Option<Relief> {
        let smallest = f32::from_bits((SMALLEST_PIXELS / pixels).to_bits() & 0x7f80_0000);
        if let Some(relief) = self.known.get_mut(&node).filter(|relief| relief.smallest == smallest)
        {
            relief.is_fresh &= relief.last_used == self.frame;
            relief.last_used = self.frame;
            return Some(*relief);
        }
        let (lattice, ground) = (marks.lattice(), &ground()?);
        let (cell, step) = (lattice.fine.spacing * f64::from(1 << node.level), lattice.fine.step());
        let area = lattice.area(node.samples(PATCH_CELLS)).grown(cell);
        let reach = (area.size().length() / 2.0) as f32;
        let mut relief = Relief {
            bounds: ground.bounds,
            error: 0.0,
            has_holes: false,
            is_fresh: false,
            smallest,
            last_used: self.frame,
        };
        let mut depth = 0_i64;
        marks.visit(area, smallest, &mut |mark| {
            let outside =
                if mark.reshapes() { mark.distance(area.centre()) } else { f32::INFINITY };
            if outside > reach {
                return;
            }
            relief.has_holes |= mark.hole;
            depth += (mark.depth / step).ceil() as i64;
            for steps in mark
                .level
                .into_iter()
                .flatten()
                .map(|level| (f64::from(level) / LEVEL_STEPS) as f32 / step)
            {
                (relief.bounds.low, relief.bounds.high) = (
                    relief.bounds.low.min(steps as i32 - 1),
                    relief.bounds.high.max(steps as i32 + 1),
                );
            }
            let is_even = outside < -reach - mark.soft
                && matches!(mark.form, Form::Box { .. } | Form::Polygon(_));
            if mark.has_relief() && !is_even {
                relief.error = relief.error.max(error(mark, cell as f32, area, lattice, ground));
            }
        });
        relief.bounds.low -= depth.min((marks.max_depth() / step).ceil() as i64) as i32;
        relief.is_fresh = relief.error > 0.0 && self.edits.iter().any(|edit| edit.overlaps(&area));
        self.levels |= 1 << node.level;
        self.known.insert(node, relief);
        Some(relief)
    }
}

/// An eased edge of height h and width w strays from chords of length c by about 1.5 h (c / w)².
fn error(mark: &Mark, cell: f32, patch: Area, lattice: &Lattice, ground: &Untouched) -> f32 {
    let untouched = |at: DVec2| {
        let key = TileKey { level: ground.key.level + lattice.refinement, ..ground.key };
        let within = DVec2::from(lattice.fine.to_samples(at.into()))
            - DVec2::from(key.samples(SECTOR_CELLS).first.map(f64::from));
        height_in(
            &ground.tile,
            (within / f64::from(1 << key.level))
                .clamp(DVec2::ZERO, DVec2::splat(SECTOR_CELLS.into())),
        ) * f64::from(lattice.fine.step())
    };
    let levelling = mark.level.map_or(0.0, |[start, end]| {
        let (low, high, level) = (
            mark.area.low.max(patch.low),
            mark.area.high.min(patch.high),
            f64::from(start.midpoint(end)) / LEVEL_STEPS,
        );
        let places = [low, high, low.with_x(high.x), high.with_x(low.x), low.midpoint(high)];
        places.into_iter().map(|at| (untouched(at) - level).abs()).fold(0.02, f64::max) as f32
    });
    let edge = match (&mark.form, &mark.painting) {
        (Form::Painted { half, .. }, Some(painting)) => {
            4.0 * half.x.abs() / painting.size()[0] as f32
        }
        _ => mark.soft,
    };
    (mark.depth + levelling) * (1.5 * (cell / edge).powi(2)).min(1.0)
}
