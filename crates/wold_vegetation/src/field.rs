//! The maps of some neighbouring sectors, read by positions in the world.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2};
use wold_core::{Grid, Rect, SECTOR_CELLS};
use wold_terrain::Area;

use crate::SectorMaps;

/// The probability maps and rough heights over an area, which are all that scattering it reads.
#[derive(Clone, Debug)]
pub struct ProbabilityField {
    grid: Grid,
    sectors: Rect,
    /// Each sector's maps, row by row. Nothing grows in a sector that has none.
    maps: Vec<Option<Arc<SectorMaps>>>,
}

impl ProbabilityField {
    /// The world's sectors that are nearest to `area`.
    pub fn sectors(grid: &Grid, area: Area) -> Rect {
        let [first, last] = [area.low, area.high].map(|corner| {
            grid.cells().clamp(grid.to_samples(corner.into()).map(|index| index.floor() as i32))
        });
        Rect { first, last }.sectors()
    }

    /// The field over `area`. `maps` gives each sector's maps, or `None` where nothing grows.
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

    /// The maps of the sector that holds a position, and where it is in that sector, from 0 to 1.
    #[inline]
    fn locate(&self, position: DVec2) -> Option<(&SectorMaps, Vec2)> {
        let sample = DVec2::from(self.grid.to_samples(position.into()));
        let first_sample = IVec2::from(self.grid.samples.first).as_dvec2();
        let last_sample = IVec2::from(self.grid.samples.last).as_dvec2();
        if sample.cmplt(first_sample).any() || sample.cmpgt(last_sample).any() {
            return None;
        }

        let first_sector = IVec2::from(self.sectors.first);
        let last_sector = IVec2::from(self.sectors.last);
        let in_sectors = sample / f64::from(SECTOR_CELLS) - first_sector.as_dvec2();
        let sector = in_sectors.as_ivec2().clamp(IVec2::ZERO, last_sector - first_sector);
        let index = sector.y as usize * self.sectors.width() + sector.x as usize;
        let maps = self.maps[index].as_deref()?;
        Some((maps, (in_sectors - sector.as_dvec2()).as_vec2()))
    }

    /// A layer's probability at an x and z in the world. It is 0 outside the world.
    #[inline]
    pub fn probability(&self, layer: usize, position: DVec2) -> f32 {
        self.locate(position).map_or(0.0, |(maps, uv)| maps.probability(layer, uv))
    }

    /// About the ground's height in metres, and the most metres by which that is off.
    #[inline]
    pub(crate) fn height_and_error(&self, position: DVec2) -> Option<(f32, f32)> {
        let (maps, uv) = self.locate(position)?;
        let step = self.grid.step();
        Some((maps.height_in_steps(uv) * step, maps.height_error() as f32 * step))
    }

    /// A layer's probability, integrated over the square metres of `area`.
    pub(crate) fn integral(&self, layer: usize, area: Area) -> f32 {
        let sector_metres = self.grid.spacing * f64::from(SECTOR_CELLS);
        let mut integral = 0.0;
        for (sector, maps) in self.sectors.points().zip(&self.maps) {
            let Some(maps) = maps else { continue };
            let corner = DVec2::from(self.grid.position(sector.map(|index| index * SECTOR_CELLS)));
            let to_uv = |position: DVec2| {
                ((position - corner) / sector_metres).clamp(DVec2::ZERO, DVec2::ONE).as_vec2()
            };
            let low = to_uv(area.low);
            let high = to_uv(area.high);
            let square_metres = ((high - low) * sector_metres as f32).element_product();
            integral += maps.mean_probability(layer, low, high) * square_metres;
        }
        integral
    }
}
