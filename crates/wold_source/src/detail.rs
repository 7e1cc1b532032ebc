//! Imported ground that is stored coarsely, and refined to the world's grid as it is read.
//!
//! Its base files hold the sectors of the coarse grid. All other sector files are of the fine one.

use std::sync::Arc;

use quick_cache::sync::Cache;
use wold_core::{Grid, Raster, Rect, Result};
use wold_generate::Detail;

use crate::SourceWorld;

/// How many sectors of coarse heights a world keeps. Each takes a quarter of a mebibyte.
const CACHED_COARSE_SECTORS: usize = 64;
/// A sample that is within this share of a cell of one of the other grid lies on that.
const SAME_PLACE: f64 = 1e-6;
/// Ground is refined in blocks that each read about this many coarse samples a side, or fewer.
const MAX_COARSE_SIDE: f64 = 512.0;

/// The coarse heights in metres, by the sector of the coarse grid.
pub(crate) type CoarseCache = Cache<[i32; 2], Arc<Raster<f32>>>;

pub(crate) fn new_cache() -> Arc<CoarseCache> {
    Arc::new(Cache::new(CACHED_COARSE_SECTORS))
}

/// The grid with `spacing` whose samples lie within those of a `coarse` one.
pub(crate) fn refined_grid(coarse: &Grid, spacing: f64) -> Grid {
    let fine_index = |index: i32| f64::from(index) * coarse.spacing / spacing;
    let samples = Rect {
        first: coarse.samples.first.map(|index| (fine_index(index) - SAME_PLACE).ceil() as i32),
        last: coarse.samples.last.map(|index| (fine_index(index) + SAME_PLACE).floor() as i32),
    };
    Grid { spacing, samples, ..*coarse }
}

impl SourceWorld {
    /// What refines the imported ground, if that gets detail.
    pub(crate) fn detail(&self) -> Option<Detail> {
        let coarse_spacing = self.manifest.base.spacing?;
        Some(Detail { seed: self.seed(), coarse_spacing, spacing: self.grid.spacing })
    }

    /// The grid of the samples that the base's files hold. It is the world's own, unless imported ground gets detail.
    pub fn base_grid(&self) -> Grid {
        let Some(spacing) = self.manifest.base.spacing else { return self.grid };
        let coarse_index = |index: i32| f64::from(index) * self.grid.spacing / spacing;
        let samples = Rect {
            first: self
                .grid
                .samples
                .first
                .map(|index| (coarse_index(index) + SAME_PLACE).floor() as i32),
            last: self
                .grid
                .samples
                .last
                .map(|index| (coarse_index(index) - SAME_PLACE).ceil() as i32),
        };
        Grid { spacing, samples, ..self.grid }
    }

    /// The world on its [base's grid](Self::base_grid), as imports and merges of the base see it.
    ///
    /// Only its base may be read, since edits are stored on the world's own grid.
    #[must_use]
    pub fn without_detail(&self) -> Self {
        if self.detail().is_none() {
            return self.clone();
        }
        let mut stored = self.clone();
        stored.grid = self.base_grid();
        stored.bases = None;
        let manifest = Arc::make_mut(&mut stored.manifest);
        manifest.base.spacing = None;
        manifest.georeference.0 =
            self.georeference().map(|map| map.scaled(stored.grid.spacing / self.grid.spacing));
        stored
    }

    /// The world's samples whose heights depend on the base file of a sector.
    pub fn samples_over_base_file(&self, sector: [i32; 2]) -> Rect {
        let Some(detail) = self.detail() else { return Rect::of_sector(sector) };
        let reach = detail.coarse_samples(Rect::sized([0; 2], 1, 1), 0).width() as i32;
        let coarse = Grid { samples: Rect::of_sector(sector).grown(reach), ..self.base_grid() };
        refined_grid(&coarse, self.grid.spacing).samples
    }

    /// The sectors of the base's files that one of the world's sectors depends on.
    pub(crate) fn base_sectors_of(&self, sector: [i32; 2]) -> Rect {
        match self.detail() {
            Some(detail) => {
                self.within_base(detail.coarse_samples(Rect::of_sector(sector), 0)).sectors()
            }
            None => Rect { first: sector, last: sector },
        }
    }

    /// The samples of the base that are nearest to some of its grid.
    fn within_base(&self, samples: Rect) -> Rect {
        let stored = self.base_grid().samples;
        Rect { first: stored.clamp(samples.first), last: stored.clamp(samples.last) }
    }

    /// The refined heights in metres, on the grid whose cells are `2^level` of the world's wide.
    pub(crate) fn refined(&self, detail: Detail, rect: Rect, level: u32) -> Result<Raster<f32>> {
        let cells_per_sample = detail.spacing * f64::from(1_u32 << level) / detail.coarse_spacing;
        let side = (MAX_COARSE_SIDE / cells_per_sample).clamp(1.0, 1e6) as usize;
        let mut heights = Raster::filled(rect, 0.0);
        for block in rect.in_blocks_of(side as i32).points() {
            let block = Rect::sized(block.map(|index| index * side as i32), side, side);
            if let Some(part) = block.intersection(&rect) {
                let coarse = self.coarse_heights(detail.coarse_samples(part, level))?;
                heights.paste(&detail.heights_at_level(&coarse, part, level));
            }
        }
        Ok(heights)
    }

    /// The coarse heights in metres. Past the base's edge, the ground carries on at the slope that it had.
    fn coarse_heights(&self, wanted: Rect) -> Result<Raster<f32>> {
        let stored = self.base_grid().samples;
        let mirrored = |point: [i32; 2]| {
            let edge = stored.clamp(point);
            stored.clamp([0, 1].map(|axis| 2 * edge[axis] - point[axis]))
        };
        let mirror_corners = [wanted.first, wanted.last].map(mirrored);
        let as_rect = |point: [i32; 2]| Rect { first: point, last: point };
        let read = mirror_corners
            .into_iter()
            .map(as_rect)
            .fold(self.within_base(wanted), |all, one| all.union(&one));

        let mut heights = Raster::filled(read, 0.0);
        for sector in read.sectors().points() {
            let decode = || {
                let steps = self.without_detail().base_sector(sector)?;
                Ok(Arc::new(steps.map(|steps| steps as f32 * self.grid.step())))
            };
            heights.paste(&*self.coarse_sectors.get_or_insert_with(&sector, decode)?);
        }
        Ok(Raster::from_fn(wanted, |point| {
            if stored.contains(point) {
                heights[point]
            } else {
                2.0 * heights[stored.clamp(point)] - heights[mirrored(point)]
            }
        }))
    }
}
