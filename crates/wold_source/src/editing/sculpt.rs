//! The brushes that shape the ground.

use glam::DVec2;
use rayon::prelude::*;
use wold_core::{Error, Grid, Raster, Rect, Result, SECTOR_CELLS, noise};

use super::relief::{self, EROSION_APRON, Erosion};
use super::{Brush, Draft};
use crate::SourceWorld;
use crate::sector::{self, SCULPTED};

/// A dab is worked out in squares of this many samples a side, so that its size does not set its memory.
const BLOCK: i32 = 2 * SECTOR_CELLS;
/// A stroke keeps the remainders of this many sectors. Forgetting one moves nothing by more than half a step.
const MAX_REMAINDERS: usize = 36;

/// What a dab does where its brush is at full strength.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SculptTool {
    /// Adds metres, which may be negative.
    Raise(f32),
    /// Evens out bumps of up to a quarter of the radius.
    Smooth,
    /// Brings the ground to a height.
    Flatten(f32),
    /// Brings the ground to a slope, from a height at the brush's other end to one at its middle.
    Ramp([f32; 2]),
    /// Adds bumps.
    Noise {
        /// About the most metres that a dab adds or takes.
        metres: f32,
        /// The x and z that the pattern counts from. All dabs of a stroke share it.
        origin: [f64; 2],
    },
    /// Cuts gullies.
    Erode {
        /// The most metres that a dab cuts.
        metres: f32,
        /// The x and z that the gullies' grid counts from. All dabs of a stroke share it.
        origin: [f64; 2],
    },
    /// Takes the ground away, or with `false` puts it back.
    Hole(bool),
}

impl SculptTool {
    /// Whether each height or distance that the tool has is within the limit of a world's heights.
    fn is_within_limits(self) -> bool {
        let is_within = |metres: f32| metres.abs() <= Grid::MAX_HEIGHT;
        match self {
            Self::Raise(metres)
            | Self::Flatten(metres)
            | Self::Noise { metres, .. }
            | Self::Erode { metres, .. } => is_within(metres),
            Self::Ramp([from, to]) => is_within(from) && is_within(to),
            Self::Smooth | Self::Hole(_) => true,
        }
    }

    /// The steps that one dab of the tool adds to each sample of `rect`.
    fn changes(self, world: &SourceWorld, brush: &Brush, rect: Rect) -> Result<Raster<f32>> {
        let grid = world.grid();
        let steps_per_metre = grid.steps_per_metre as f32;
        let radius_cells = brush.radius / grid.spacing;
        let mut changes = match self {
            Self::Raise(metres) => Raster::filled(rect, metres * steps_per_metre),
            Self::Hole(_) => Raster::filled(rect, 0.0),
            Self::Smooth => {
                let reach = ((radius_cells / 8.0) as i32).clamp(1, 24);
                relief::to_mean(&heights_around(world, rect, reach)?, rect, reach)
            }
            Self::Flatten(height) => to_ramp(world, brush, rect, [height; 2])?,
            Self::Ramp(heights) => to_ramp(world, brush, rect, heights)?,
            Self::Noise { metres, origin } => {
                let bump_size = (brush.radius / 2.0).max(2.0 * grid.spacing);
                Raster::from_fn(rect, |sample| {
                    let offset = DVec2::from(grid.position(sample)) - DVec2::from(origin);
                    // Gradient noise is 0 at whole numbers, so the origin is kept off them.
                    let at = (offset / bump_size).as_vec2() + 0.37;
                    metres * steps_per_metre * noise::fractal(world.seed(), at.x, at.y, 4)
                })
            }
            Self::Erode { metres, origin } => {
                let erosion = Erosion {
                    spacing: grid.spacing as f32 * steps_per_metre,
                    depth: metres * steps_per_metre,
                    origin: grid.to_samples(origin).map(|index| index.floor() as i32),
                    stride: ((radius_cells / 20.0) as i32).clamp(1, 16),
                };
                let heights = heights_around(world, rect, EROSION_APRON * erosion.stride)?;
                erosion.changes(&heights, rect)
            }
        };
        changes.merge(&brush.weights(grid, rect), |change, weight| *change *= weight);
        Ok(changes)
    }
}

/// The heights over `rect` and an `apron` of samples around it, which may reach past the world's edge.
fn heights_around(world: &SourceWorld, rect: Rect, apron: i32) -> Result<Raster<i32>> {
    let wanted = rect.grown(apron);
    let inside = wanted.intersection(&world.grid().samples).unwrap_or(rect);
    Ok(world.heights(inside)?.reframed(wanted))
}

/// The steps from each sample of `rect` to a slope between two heights, at the two ends of a `brush`.
fn to_ramp(world: &SourceWorld, brush: &Brush, rect: Rect, ends: [f32; 2]) -> Result<Raster<f32>> {
    let grid = world.grid();
    let heights = heights_around(world, rect, 0)?;
    let steps_per_metre = f64::from(grid.steps_per_metre as f32);
    let [from, to] = ends.map(|metres| f64::from(metres) * steps_per_metre);
    Ok(Raster::from_fn(rect, |sample| {
        let target = from + (to - from) * brush.along(grid.position(sample).into());
        (target - f64::from(heights[sample])) as f32
    }))
}

impl SourceWorld {
    /// The height in metres of the sample nearest to a `position`, without stamps.
    pub fn height_near(&self, position: [f64; 2]) -> Result<f32> {
        let grid = self.grid();
        let nearest = grid.to_samples(position).map(|index| index.round() as i32);
        let sample = grid.samples.clamp(nearest);
        let heights = self.heights(Rect { first: sample, last: sample })?;
        Ok(heights[sample] as f32 * grid.step())
    }
}

/// One sector after a dab.
struct SculptedSector {
    sector: [i32; 2],
    /// The bytes of its file of sculpting, or `None` if nothing is sculpted there any more.
    file: Option<Vec<u8>>,
    /// The fractions of a step that are left over, if the stroke keeps them.
    remainders: Option<Raster<f32>>,
}

impl Draft {
    /// Makes one dab. What it adds is kept apart from the base.
    pub fn sculpt(&mut self, tool: SculptTool, brush: &Brush) -> Result<()> {
        if let SculptTool::Hole(is_hole) = tool {
            return self.paint_holes(brush, is_hole);
        }
        if !tool.is_within_limits() {
            let cause = format!("heights stay within {} m of zero", Grid::MAX_HEIGHT);
            return Err(Error::new(self.world.folder(), cause, "give fewer metres"));
        }
        let Some(samples) = brush.samples(self.world.grid()) else { return Ok(()) };

        // Every block reads the ground as it was before the dab, so nothing is written until all are done.
        let keeps_remainders = samples.sectors().area() <= MAX_REMAINDERS;
        let sculpt_block = |block: Rect| -> Result<Vec<SculptedSector>> {
            let changes = tool.changes(&self.world, brush, block)?;
            let sectors = block.sectors().points();
            sectors.map(|sector| self.add_changes(sector, &changes, keeps_remainders)).collect()
        };
        let sculpted: Vec<Vec<SculptedSector>> =
            blocks_of(samples).into_par_iter().map(sculpt_block).collect::<Result<_>>()?;

        if self.remainders.len() > MAX_REMAINDERS {
            self.remainders.clear();
        }
        for SculptedSector { sector, file, remainders } in sculpted.into_iter().flatten() {
            self.write(&SCULPTED.path(sector), file);
            if let Some(remainders) = remainders {
                self.remainders.insert(sector, remainders);
            }
        }
        self.dabbed.push(samples);
        Ok(())
    }

    /// Adds the whole steps of some `changes`, and of the stroke's remainders, to a sector's sculpting.
    fn add_changes(
        &self,
        sector: [i32; 2],
        changes: &Raster<f32>,
        keeps_remainders: bool,
    ) -> Result<SculptedSector> {
        let grid = self.world.grid();
        let whole = Rect::of_sector(sector);
        let mut rises = Raster::filled(whole, 0);
        if let Some(old) = self.world.sculpted(sector)? {
            rises.paste(&old);
        }
        let mut remainders =
            self.remainders.get(&sector).cloned().unwrap_or_else(|| Raster::filled(whole, 0.0));

        let most = grid.to_steps(Grid::MAX_HEIGHT);
        for at in whole.intersection(&changes.rect()).into_iter().flat_map(Rect::points) {
            let due = remainders[at] + changes[at];
            let steps = due.round_ties_even();
            rises[at] = rises[at].saturating_add(steps as i32).clamp(-most, most);
            remainders[at] = due - steps;
        }
        let is_used = rises.values().iter().any(|&steps| steps != 0);
        Ok(SculptedSector {
            sector,
            file: is_used.then(|| sector::encode(&SCULPTED.format, grid, &rises)),
            remainders: keeps_remainders.then_some(remainders),
        })
    }
}

/// Cuts `samples` at each multiple of [`BLOCK`].
fn blocks_of(samples: Rect) -> Vec<Rect> {
    let inside = |block: [i32; 2]| {
        let first = block.map(|index| index * BLOCK);
        Rect::sized(first, BLOCK as usize, BLOCK as usize).intersection(&samples)
    };
    samples.in_blocks_of(BLOCK).points().filter_map(inside).collect()
}
