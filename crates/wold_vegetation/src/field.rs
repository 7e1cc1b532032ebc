//! The maps of some neighbouring sectors, read by places in the world.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};
use wold_core::{Grid, Rect, SECTOR_CELLS};
use wold_terrain::Area;

use crate::SectorMaps;

/// All that scattering an area reads.
#[derive(Clone, Debug)]
pub struct Field {
    grid: Grid,
    sectors: Rect,
    /// Row by row. Nothing grows in a sector that has none.
    maps: Vec<Option<Arc<SectorMaps>>>,
}

impl Field {
    /// The world's sectors that are nearest to `area`.
    pub fn sectors(grid: &Grid, area: Area) -> Rect {
        let [first, last] = [area.low, area.high].map(|corner| {
            grid.cells().clamp(grid.to_samples(corner.into()).map(|index| index.floor() as i32))
        });
        Rect { first, last }.sectors()
    }

    /// The field over `area`.
    pub fn new(
        grid: &Grid,
        area: Area,
        maps: impl FnMut([i32; 2]) -> Option<Arc<SectorMaps>>,
    ) -> Self {
        let sectors = Self::sectors(grid, area);
        Self { grid: *grid, sectors, maps: sectors.points().map(maps).collect() }
    }

    /// Whether a layer grows anywhere in its sectors.
    pub(crate) fn has(&self, layer: usize) -> bool {
        self.maps.iter().flatten().any(|maps| maps.has(layer))
    }

    #[inline]
    fn locate(&self, position: DVec2) -> Option<(&SectorMaps, Vec2)> {
        let at = DVec2::from(self.grid.to_samples(position.into()));
        let Rect { first, last } = self.grid.samples;
        if at.cmplt(IVec2::from(first).as_dvec2()).any()
            || at.cmpgt(IVec2::from(last).as_dvec2()).any()
        {
            return None;
        }
        let at = at / f64::from(SECTOR_CELLS) - IVec2::from(self.sectors.first).as_dvec2();
        let sector = at
            .as_ivec2()
            .clamp(IVec2::ZERO, IVec2::from(self.sectors.last) - IVec2::from(self.sectors.first));
        let maps =
            self.maps[sector.y as usize * self.sectors.width() + sector.x as usize].as_deref()?;
        Some((maps, (at - sector.as_dvec2()).as_vec2()))
    }

    /// A layer's probability, which is 0 outside the world.
    #[inline]
    pub fn probability(&self, layer: usize, position: DVec2) -> f32 {
        self.locate(position).map_or(0.0, |(maps, across)| maps.probability(layer, across))
    }

    /// About the ground's height, and the most metres by which that is off.
    #[inline]
    pub(crate) fn height(&self, position: DVec2) -> Option<(f32, f32)> {
        let (maps, across) = self.locate(position)?;
        Some((maps.steps(across) * self.grid.step(), maps.slack() as f32 * self.grid.step()))
    }

    /// A layer's probability, summed over the square metres of `area`.
    pub(crate) fn total(&self, layer: usize, area: Area) -> f32 {
        let metres = self.grid.spacing * f64::from(SECTOR_CELLS);
        let each = self.sectors.points().zip(&self.maps).filter_map(|(sector, maps)| {
            let corner = DVec2::from(self.grid.position(sector.map(|index| index * SECTOR_CELLS)));
            let part = [area.low, area.high]
                .map(|at| ((at - corner) / metres).clamp(DVec2::ZERO, DVec2::ONE).as_vec2());
            Some(
                maps.as_ref()?.mean(layer, part)
                    * ((part[1] - part[0]) * metres as f32).element_product(),
            )
        });
        each.sum()
    }
}
