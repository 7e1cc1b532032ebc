//! Tells the rules of materials and vegetation where a world's water is.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{ContentId, Grid, Raster, Rect};
use wold_source::SourceWorld;
use wold_source::layers::{GeneratorShape, Layers};
use wold_terrain::primitives::SpatialIndex;
use wold_terrain::{Area, RULE_APRON, Rule};
use wold_water::{Shore, Shores};

use crate::level::GeneratorSource;

/// The shores of a world's rivers and lakes, and the level of its sea.
#[derive(Default)]
pub(crate) struct ShoreOverlay {
    shores: SpatialIndex<Shore>,
    /// The metres from a waterline within which some rule needs the distance to it.
    reach: f32,
    sea_level: Option<f32>,
    /// For each sector that any shore is within reach of, the hash of those that are.
    sector_hashes: BTreeMap<[i32; 2], ContentId>,
}

impl ShoreOverlay {
    pub(crate) fn new(world: &SourceWorld, layers: &Layers) -> Self {
        let habitats: Vec<_> =
            world.vegetation().iter().map(|layer| world.habitat(layer)).collect();
        let of_plants =
            habitats.iter().flat_map(|habitat| habitat.stands.iter().chain([&habitat.limits]));
        let rules = world.materials().iter().flat_map(|material| &material.rules).chain(of_plants);
        let reach = rules.map(Rule::water_reach).fold(0.0, f32::max);
        let mut overlay = Self { reach, sea_level: world.sky().sea_level, ..Self::default() };

        let grid = world.grid();
        let mut near: BTreeMap<[i32; 2], Vec<ContentId>> = BTreeMap::new();
        for source in GeneratorSource::all(layers) {
            let shores = match &source.generator.shape {
                GeneratorShape::River(design, _) => Shore::of_river(design),
                GeneratorShape::Lake(design, _) => vec![Shore::Lake(design.clone())],
                _ => continue,
            };
            for shore in shores {
                let hash = ContentId::of_value(&shore);
                let area = shore.area();
                let samples = area.grown(reach.into()).samples_in(grid).grown(RULE_APRON + 1);
                for sector in samples
                    .intersection(&grid.samples)
                    .into_iter()
                    .flat_map(|samples| samples.sectors().points())
                {
                    near.entry(sector).or_default().push(hash);
                }
                overlay.shores.insert(area, area.size().max_element() as f32, shore);
            }
        }
        for (sector, mut hashes) in near {
            hashes.sort_unstable();
            overlay.sector_hashes.insert(sector, ContentId::of_all(hashes));
        }
        overlay
    }

    /// A hash of the shores that a sector depends on, unless there are none.
    pub(crate) fn sector_hash(&self, sector: [i32; 2]) -> Option<ContentId> {
        self.sector_hashes.get(&sector).copied()
    }

    /// The sectors on which these shores and some others differ.
    pub(crate) fn changed_sectors(&self, other: &Self) -> BTreeSet<[i32; 2]> {
        let sectors = self.sector_hashes.keys().chain(other.sector_hashes.keys()).copied();
        sectors.filter(|&sector| self.sector_hash(sector) != other.sector_hash(sector)).collect()
    }

    /// The metres from each sample of `heights` to a river or a lake, unless none is within reach.
    pub(crate) fn distances(&self, grid: &Grid, heights: &Raster<i32>) -> Option<Raster<f32>> {
        let shores = self.near(grid, heights.rect());
        (!shores.is_empty()).then(|| Shores::measure(grid, heights, &shores, self.reach))
    }

    /// Whether a lake or the sea covers each sample of `heights`, unless neither covers any.
    pub(crate) fn flooded(&self, grid: &Grid, heights: &Raster<i32>) -> Option<Raster<bool>> {
        let sea_steps = self.sea_level.map_or(i32::MIN, |level| grid.to_steps(level));
        let mut flooded = heights.map(|steps| steps < sea_steps);
        let mut lakes = self.near(grid, heights.rect());
        lakes.retain(|shore| matches!(shore, Shore::Lake(_)));
        if !lakes.is_empty() {
            let distances = Shores::measure(grid, heights, &lakes, 0.0);
            flooded.merge(&distances, |is_flooded, metres| *is_flooded |= metres < 0.0);
        }
        flooded.values().contains(&true).then_some(flooded)
    }

    /// The shores that are within reach of some samples.
    fn near(&self, grid: &Grid, samples: Rect) -> Vec<&Shore> {
        let area =
            Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
        let mut shores = Vec::new();
        self.shores.visit(area.grown(self.reach.into()), 0.0, |shore| shores.push(shore));
        shores
    }
}
