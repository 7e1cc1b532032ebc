//! What a river runs over and into: the ground, lakes and the sea.

use glam::DVec2;
use wold_terrain::primitives::SpatialIndex;
use wold_terrain::{Area, Terrain};

use crate::LakeDesign;
use crate::river::{River, Section};

/// A river has a lake's level while its edge is within this many metres of the lake's outline.
const LAKE_MARGIN: f64 = 1.0;

/// Still water that a cross-section of a river lies in.
#[derive(Clone, Copy)]
pub(crate) struct StillWater {
    pub(crate) level: f64,
    /// The height of the ground there, if the river's banks must not rise above that.
    pub(crate) bed: Option<f64>,
}

/// The lakes and the sea, on their ground.
pub(crate) struct Surroundings<'a> {
    pub(crate) ground: &'a Terrain<'a>,
    pub(crate) lakes: SpatialIndex<&'a LakeDesign>,
    pub(crate) sea_level: Option<f64>,
}

impl Surroundings<'_> {
    /// The height of the untouched ground at an x and z, or else at the nearest edge.
    pub(crate) fn ground_height(&self, position: DVec2) -> f64 {
        self.ground.untouched_height(self.ground.nearest_inside(position)).unwrap_or_default()
    }

    /// The highest lake that a cross-section lies in, or so near to that it must have the lake's level.
    fn lake_at(&self, section: &Section) -> Option<&LakeDesign> {
        let margin = LAKE_MARGIN + f64::from(section.width) / 2.0;
        let mut highest: Option<&LakeDesign> = None;
        self.lakes.visit(Area::around(section.centre, margin), 0.0, |lake| {
            if highest.is_none_or(|other| lake.level > other.level)
                && lake.outline.distance(section.centre) <= margin
            {
                highest = Some(lake);
            }
        });
        highest
    }

    /// Gives a river a cross-section wherever it leaves or enters a lake, so that it keeps the lake's level until then.
    pub(crate) fn split_at_shores(&self, river: &mut River) {
        const BISECTIONS: usize = 8;

        let in_lake: Vec<bool> =
            river.sections.iter().map(|section| self.lake_at(section).is_some()).collect();
        let mut shores = Vec::new();
        for (&[from, to], &[starts_inside, ends_inside]) in
            river.sections.array_windows().zip(in_lake.array_windows())
        {
            if starts_inside == ends_inside {
                continue;
            }
            let [mut inside, mut outside] = if starts_inside { [from, to] } else { [to, from] };
            for _ in 0..BISECTIONS {
                let middle = inside.lerp(&outside, 0.5);
                if self.lake_at(&middle).is_some() {
                    inside = middle;
                } else {
                    outside = middle;
                }
            }
            shores.push(inside.distance);
        }
        for metres in shores {
            river.split_at(metres);
        }
    }

    /// The lake or the sea that a cross-section lies in, if any.
    pub(crate) fn still_water(&self, section: &Section) -> Option<StillWater> {
        let bed = || self.ground_height(section.centre);
        if let Some(lake) = self.lake_at(section) {
            return Some(StillWater { level: lake.level, bed: lake.depth.is_none().then(bed) });
        }
        let level = self.sea_level.filter(|&level| section.height <= level)?;
        Some(StillWater { level, bed: Some(bed()) })
    }
}
