//! The brushes that shape the ground.

use glam::DVec2;
use rayon::prelude::*;
use wold_core::{Error, Grid, Raster, Rect, Result, SECTOR_CELLS, noise};

use super::relief::{self, EROSION_APRON};
use super::{Brush, Draft};
use crate::SourceWorld;
use crate::sector::{self, SCULPTED};

/// A dab is worked out in squares of this many samples a side, so that its size does not set its memory.
const BLOCK: i32 = 2 * SECTOR_CELLS;
/// A stroke keeps the remainders of this many sectors. Forgetting one moves nothing by more than half a step.
const MOST_REMAINDERS: usize = 36;

/// What a dab does where its brush is at full strength.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    /// Adds metres, which may be negative.
    Raise(f32),
    /// Evens out bumps of up to a quarter of the radius.
    Smooth,
    /// Brings the ground to a height.
    Flatten(f32),
    /// Brings it to a slope, from a height at the brush's other end to one at its middle.
    Ramp([f32; 2]),
    /// Adds bumps.
    Noise {
        /// About the most that it adds or takes.
        metres: f32,
        /// What the pattern counts from. All dabs of a stroke share it.
        origin: [f64; 2],
    },
    /// Cuts gullies.
    Erode {
        /// The most that it cuts.
        metres: f32,
        /// As for noise.
        origin: [f64; 2],
    },
    /// Takes the ground away, or with `false` puts it back.
    Hole(bool),
}

impl Tool {
    fn metres(self) -> [f32; 2] {
        match self {
            Self::Raise(metres)
            | Self::Flatten(metres)
            | Self::Noise { metres, .. }
            | Self::Erode { metres, .. } => [metres; 2],
            Self::Ramp(heights) => heights,
            Self::Smooth | Self::Hole(_) => [0.0; 2],
        }
    }

    /// The steps that it adds to each sample of `rect`.
    fn changes(self, world: &SourceWorld, brush: &Brush, rect: Rect) -> Result<Raster<f32>> {
        let (grid, per_metre) = (world.grid(), world.grid().steps_per_metre as f32);
        let around = |apron: i32| {
            let inside = rect.grown(apron).intersection(&grid.samples).unwrap_or(rect);
            Ok::<_, Error>(world.heights(inside)?.reframed(rect.grown(apron)))
        };
        let position = |sample: [i32; 2]| DVec2::from(grid.position(sample));
        let mut changes = match self {
            Self::Raise(metres) => Raster::filled(rect, metres * per_metre),
            Self::Hole(_) => Raster::filled(rect, 0.0),
            Self::Smooth => {
                let reach = ((brush.radius / grid.spacing / 8.0) as i32).clamp(1, 24);
                relief::to_mean(&around(reach)?, rect, reach)
            }
            Self::Flatten(_) | Self::Ramp(_) => {
                let (heights, [from, to]) = (
                    around(0)?,
                    self.metres().map(|metres| f64::from(metres) * f64::from(per_metre)),
                );
                Raster::from_fn(rect, |at| {
                    (from + (to - from) * brush.along(position(at)) - f64::from(heights[at])) as f32
                })
            }
            Self::Noise { metres, origin } => Raster::from_fn(rect, |at| {
                let at = ((position(at) - DVec2::from(origin))
                    / (brush.radius / 2.0).max(2.0 * grid.spacing))
                .as_vec2()
                    + 0.37;
                metres * per_metre * noise::fractal(world.seed(), at.x, at.y, 4)
            }),
            Self::Erode { metres, origin } => {
                let origin = grid.to_samples(origin).map(|index| index.floor() as i32);
                let stride = ((brush.radius / grid.spacing / 20.0) as i32).clamp(1, 16);
                relief::eroded(
                    &around(EROSION_APRON * stride)?,
                    rect,
                    (grid.spacing as f32 * per_metre, metres * per_metre),
                    (origin, stride),
                )
            }
        };
        changes.merge(&brush.weights(grid, rect), |change, weight| *change *= weight);
        Ok(changes)
    }
}

impl SourceWorld {
    /// The metres of the sample nearest to a place, without stamps.
    #[doc(hidden)]
    pub fn height_near(&self, position: [f64; 2]) -> Result<f32> {
        let at = self
            .grid()
            .samples
            .clamp(self.grid().to_samples(position).map(|index| index.round() as i32));
        Ok(self.heights(Rect { first: at, last: at })?[at] as f32 * self.grid().step())
    }
}

impl Draft {
    /// Makes one dab. What it adds is kept apart from the base.
    pub fn sculpt(&mut self, tool: Tool, brush: &Brush) -> Result<()> {
        if let Tool::Hole(is_hole) = tool {
            return self.paint_holes(brush, is_hole);
        }
        if !tool.metres().iter().all(|metres| metres.abs() <= Grid::MAX_HEIGHT) {
            return Err(Error::new(
                self.world.folder(),
                format!("heights stay within {} m of zero", Grid::MAX_HEIGHT),
                "give fewer metres",
            ));
        }
        let Some(samples) = brush.samples(self.world.grid()) else { return Ok(()) };
        let keeps_remainders = samples.sectors().area() <= MOST_REMAINDERS;
        let blocks = samples.in_blocks_of(BLOCK).points().filter_map(|block| {
            Rect::sized(block.map(|index| index * BLOCK), BLOCK as usize, BLOCK as usize)
                .intersection(&samples)
        });
        let blocks = blocks.collect::<Vec<_>>().into_par_iter().map(|block| {
            let changes = tool.changes(&self.world, brush, block)?;
            let sectors = block.sectors().points().map(|sector| {
                let (file, remainders) = self.raised(sector, &changes)?;
                Ok((sector, file, keeps_remainders.then_some(remainders)))
            });
            sectors.collect::<Result<Vec<_>>>()
        });
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        if self.remainders.len() > MOST_REMAINDERS {
            self.remainders.clear();
        }
        for (sector, file, remainders) in blocks.into_iter().flatten() {
            self.write(&SCULPTED.path(sector), file);
            self.remainders.extend(remainders.map(|remainders| (sector, remainders)));
        }
        self.dabbed.push(samples);
        Ok(())
    }

    /// A sector's file after some changes, unless it needs none, and what is left of them.
    fn raised(
        &self,
        sector: [i32; 2],
        changes: &Raster<f32>,
    ) -> Result<(Option<Vec<u8>>, Raster<f32>)> {
        let (whole, grid) = (Rect::of_sector(sector), self.world.grid());
        let mut rises = Raster::filled(whole, 0);
        self.world.sculpted(sector)?.inspect(|old| rises.paste(old));
        let mut remainders =
            self.remainders.get(&sector).cloned().unwrap_or_else(|| Raster::filled(whole, 0.0));
        let most = grid.to_steps(Grid::MAX_HEIGHT);
        for at in whole.intersection(&changes.rect()).into_iter().flat_map(Rect::points) {
            let due = remainders[at] + changes[at];
            let steps = due.round_ties_even();
            (rises[at], remainders[at]) =
                (rises[at].saturating_add(steps as i32).clamp(-most, most), due - steps);
        }
        let is_used = rises.values().iter().any(|&steps| steps != 0);
        Ok((is_used.then(|| sector::encode(&SCULPTED.format, grid, &rises)), remainders))
    }
}
