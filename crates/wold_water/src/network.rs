//! Gives rivers their heights, so that they only run downhill and meet lakes, the sea and one another level.

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_terrain::primitives::SpatialIndex;
use wold_terrain::{Area, Terrain};

use crate::profile::{
    force_downhill, merge_into_still_water, reach_open_sea, rest_on_ground, smooth,
};
use crate::river::{River, Section};
use crate::surroundings::{StillWater, Surroundings};
use crate::{LakeDesign, RiverDesign};

/// A river's mouth may lie this many metres above its source, since ground is uneven.
const MAX_RISE: f64 = 1.0;
/// How many times the heights of a river that rests are averaged with their neighbours'.
const SMOOTHING_PASSES: usize = 2;
/// The ground is looked at about this many metres apart, along a lake's outline.
const RIM_SPACING: f64 = 4.0;

/// A river or a lake, by its index among those that a [`Network`] was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// A river.
    River(usize),
    /// A lake.
    Lake(usize),
}

/// Why a body of water cannot be as it was designed. It is laid out all the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Problem {
    /// The mouth of the river with this index lies so many metres above its source.
    Uphill(usize, f64),
    /// The lake with this index would spill over ground at this place.
    Spills(usize, DVec3),
}

/// A lake on its ground.
#[derive(Debug)]
pub(crate) struct Lake<'a> {
    pub(crate) design: &'a LakeDesign,
    /// The ends of each stretch of its outline at which the ground is too low to hold it.
    pub(crate) low_rims: Vec<[DVec2; 2]>,
}

/// All of a world's rivers and lakes, with their final heights.
#[derive(Debug)]
pub struct Network<'a> {
    pub(crate) rivers: Vec<River>,
    pub(crate) lakes: Vec<Lake<'a>>,
    /// The ground that there is. Surfaces end at its edge.
    pub(crate) world_area: Area,
    pub(crate) sea_level: Option<f64>,
    problems: Vec<Problem>,
}

impl<'a> Network<'a> {
    /// Lays rivers and lakes over the untouched `ground`.
    pub fn lay_out(
        rivers: &[&RiverDesign],
        lakes: &[&'a LakeDesign],
        sea_level: Option<f64>,
        ground: &Terrain,
    ) -> Self {
        let mut surroundings = Surroundings { ground, lakes: SpatialIndex::default(), sea_level };
        for &lake in lakes {
            surroundings.lakes.insert(lake.area(), lake.area().size().max_element() as f32, lake);
        }
        let mut network = Self {
            rivers: rivers.iter().copied().map(River::new).collect(),
            lakes: Vec::new(),
            world_area: ground.area(),
            sea_level,
            problems: Vec::new(),
        };
        network.find_confluences();
        for index in network.downstream_first() {
            network.set_heights(index, rivers[index].rests, &surroundings);
        }
        let segments = network.segments();
        for &design in lakes {
            network.add_lake(design, &segments, &surroundings);
        }
        network
    }

    /// What is wrong with any river or lake.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The middle of each cross-section of the river with an index, from its source to its mouth.
    pub fn course(&self, river: usize) -> impl Iterator<Item = DVec3> {
        let sections = self.rivers[river].sections.iter();
        sections.map(|section| DVec3::new(section.centre.x, section.height, section.centre.y))
    }

    /// Every segment of every river, as the index of the river and that of the segment.
    pub(crate) fn segments(&self) -> SpatialIndex<[usize; 2]> {
        let mut segments = SpatialIndex::default();
        for (index, river) in self.rivers.iter().enumerate() {
            for segment in 0..river.sections.len() - 1 {
                let area = river.segment_area(segment);
                segments.insert(area, area.size().max_element() as f32, [index, segment]);
            }
        }
        segments
    }

    /// Notes, for each river that ends on another, which that is.
    fn find_confluences(&mut self) {
        let segments = self.segments();
        for index in 0..self.rivers.len() {
            let mouth = self.rivers[index].last();
            let mut candidates = Vec::new();
            segments.visit(
                Area::around(mouth.centre, mouth.reach().into()),
                0.0,
                |&[other, segment]| {
                    let receiver = &self.rivers[other];
                    let place = receiver.nearest(mouth.centre, segment..segment + 1);
                    let touches =
                        place.metres <= f64::from(place.section.reach() + mouth.width / 2.0);
                    // Two rivers that end at one place do not flow into each other.
                    let flows_on =
                        receiver.last().distance - place.section.distance > mouth.reach().into();
                    if other != index && touches && flows_on {
                        candidates.push((place.metres, other, segment));
                    }
                },
            );
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
            self.rivers[index].confluence =
                candidates.first().map(|&(_, other, segment)| (other, segment));
        }
    }

    /// The rivers' indices, each after that of the river that it flows into. A ring of rivers is broken.
    fn downstream_first(&mut self) -> Vec<usize> {
        let mut order = Vec::new();
        // For each river, the one from which it was first reached.
        let mut reached_from = vec![None; self.rivers.len()];
        for start in 0..self.rivers.len() {
            let mut chain = Vec::new();
            let mut next = Some(start);
            while let Some(index) = next.filter(|&index| reached_from[index].is_none()) {
                reached_from[index] = Some(start);
                chain.push(index);
                next = self.rivers[index].confluence.map(|(receiver, _)| receiver);
            }
            if let Some(&last) = chain.last()
                && next.is_some_and(|index| reached_from[index] == Some(start))
            {
                self.rivers[last].confluence = None;
            }
            order.extend(chain.into_iter().rev());
        }
        order
    }

    /// Gives the river with an index its heights. The one that it flows into has its own already.
    fn set_heights(&mut self, index: usize, rests: bool, surroundings: &Surroundings) {
        let mut river = self.rivers[index].clone();
        surroundings.split_at_shores(&mut river);
        let in_receiver = self.reach_receiver(&mut river);
        if rests {
            rest_on_ground(&mut river, surroundings);
        }
        if river.confluence.is_none() {
            reach_open_sea(&mut river, surroundings);
        }
        let still: Vec<Option<StillWater>> =
            river.sections.iter().map(|section| surroundings.still_water(section)).collect();
        let mut fixed: Vec<Option<f64>> =
            still.iter().map(|water| Some(water.as_ref()?.level)).collect();
        let first_in_receiver = fixed.len() - in_receiver.len();
        for (height, receivers) in fixed[first_in_receiver..].iter_mut().zip(in_receiver) {
            *height = Some(receivers);
        }

        let source = fixed[0].unwrap_or(river.sections[0].height);
        let highest_fixed = fixed.iter().flatten().copied().fold(f64::MIN, f64::max);
        let mouth = fixed[fixed.len() - 1].unwrap_or(river.last().height);
        let rise = mouth.max(highest_fixed) - source;
        if rise > MAX_RISE {
            self.problems.push(Problem::Uphill(index, rise));
        }

        force_downhill(&mut river.sections, &fixed);
        for _ in 0..if rests { SMOOTHING_PASSES } else { 0 } {
            smooth(&mut river.sections, &fixed);
        }
        river.follow_slope();
        merge_into_still_water(&mut river.sections, &still);
        self.rivers[index] = river;
    }

    /// Carries a river on to the middle of the one that it flows into, and returns the height of
    /// that one at each of its last cross-sections that lie in it.
    fn reach_receiver(&self, river: &mut River) -> Vec<f64> {
        let Some((receiver, segment)) = river.confluence else { return Vec::new() };
        let receiver = &self.rivers[receiver];
        let mouth = river.last();
        // The receiver has gained cross-sections near its own mouth, so its indices may have shifted.
        let junction = receiver.nearest(mouth.centre, segment..receiver.sections.len() - 1);
        river.confluence = river.confluence.map(|(index, _)| (index, junction.segment));
        let before = river.sections[river.sections.len() - 2];
        if junction.metres > 0.5
            && (junction.section.centre - mouth.centre).dot(mouth.centre - before.centre) > 0.0
        {
            let distance = mouth.distance + junction.metres;
            river.sections.push(Section { centre: junction.section.centre, distance, ..mouth });
        }

        // Close cross-sections let its surface follow that of the receiver.
        let end = river.last().distance;
        let step = f64::from(junction.section.reach()) / 2.0;
        for count in 1..=6 {
            river.split_at(end - step * f64::from(count));
        }
        let places = river
            .sections
            .iter()
            .rev()
            .map(|section| receiver.nearest_about(section.centre, junction.segment));
        let inside =
            places.take_while(|place| place.metres <= f64::from(place.section.reach()) + 0.5);
        let mut heights: Vec<f64> = inside.map(|place| place.section.height).collect();
        heights.reverse();
        heights
    }

    /// Adds a lake, and finds where the ground at its outline is too low.
    fn add_lake(
        &mut self,
        design: &'a LakeDesign,
        segments: &SpatialIndex<[usize; 2]>,
        surroundings: &Surroundings,
    ) {
        let mut low_rims = Vec::new();
        let mut lowest: Option<DVec3> = None;
        let corners = &design.outline.0;
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let count = (from.distance(to) / RIM_SPACING.max(surroundings.ground.grid().spacing))
                .ceil()
                .max(1.0);
            for step in 0..count as u32 {
                let ends = [step, step + 1].map(|step| from.lerp(to, f64::from(step) / count));
                let places = [ends[0], ends[0].midpoint(ends[1]), ends[1]];
                let on_ground =
                    places.map(|at| DVec3::new(at.x, surroundings.ground_height(at), at.y));
                let low = on_ground
                    .into_iter()
                    .min_by(|a, b| a.y.total_cmp(&b.y))
                    .expect("there are three");
                if low.y >= design.level || self.world_area.distance(low.xz()) > 0.0 {
                    continue;
                }
                low_rims.push(ends);
                if !self.has_river_at(low.xz(), segments)
                    && lowest.is_none_or(|lowest| low.y < lowest.y)
                {
                    lowest = Some(low);
                }
            }
        }
        if let Some(place) = lowest.filter(|place| {
            !design.is_dammed && place.y < design.level - LakeDesign::MAX_EMBANKMENT
        }) {
            self.problems.push(Problem::Spills(self.lakes.len(), place));
        }
        self.lakes.push(Lake { design, low_rims });
    }

    /// Whether any river or its banks cover an x and z.
    fn has_river_at(&self, position: DVec2, segments: &SpatialIndex<[usize; 2]>) -> bool {
        let mut is_covered = false;
        segments.visit(Area::around(position, RIM_SPACING), 0.0, |&[river, segment]| {
            let place = self.rivers[river].nearest(position, segment..segment + 1);
            is_covered |= place.metres <= f64::from(place.section.reach()) + RIM_SPACING;
        });
        is_covered
    }
}
