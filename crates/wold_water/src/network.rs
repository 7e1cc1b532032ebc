//! Gives rivers their heights, so that they only run downhill and meet lakes, the sea and one another level.

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_core::noise::smoothstep;
use wold_terrain::primitives::SpatialIndex;
use wold_terrain::{Area, Terrain};

use crate::river::{River, Section};
use crate::{FREEBOARD, LakeDesign, RiverDesign};

/// A river's mouth may lie this many metres above its source, since ground is uneven.
const MAX_RISE: f64 = 1.0;
/// How many times the heights of a river that rests are averaged with their neighbours'.
const SMOOTHING_PASSES: usize = 2;
/// A river's flow dies away over this many of its widths, in still water.
const FLOW_FADE_WIDTHS: f32 = 3.0;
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

/// Still water that a cross-section of a river lies in.
#[derive(Clone, Copy)]
struct StillWater {
    level: f64,
    /// The height of the ground there, if the river's banks must not rise above that.
    bed: Option<f64>,
}

/// The lakes and the sea, on their ground.
struct Surroundings<'a> {
    ground: &'a Terrain<'a>,
    lakes: SpatialIndex<&'a LakeDesign>,
    sea_level: Option<f64>,
}

impl Surroundings<'_> {
    fn ground_height(&self, position: DVec2) -> f64 {
        self.ground.untouched_height(self.ground.nearest_inside(position)).unwrap_or_default()
    }

    /// The lake or the sea that a cross-section lies in, if any.
    fn still_water(&self, section: &Section) -> Option<StillWater> {
        let bed = || self.ground_height(section.centre);
        let mut highest: Option<&LakeDesign> = None;
        self.lakes.visit(Area::around(section.centre, 0.0), 0.0, |lake| {
            if lake.outline.contains(section.centre)
                && highest.is_none_or(|other| lake.level > other.level)
            {
                highest = Some(lake);
            }
        });
        if let Some(lake) = highest {
            return Some(StillWater { level: lake.level, bed: lake.depth.is_none().then(bed) });
        }
        let level = self.sea_level.filter(|&level| section.height <= level)?;
        Some(StillWater { level, bed: Some(bed()) })
    }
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
        if let Some(place) =
            lowest.filter(|place| place.y < design.level - LakeDesign::MAX_EMBANKMENT)
        {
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

/// Puts each cross-section just below the lowest of the ground at its middle and its two banks.
fn rest_on_ground(river: &mut River, surroundings: &Surroundings) {
    for index in 0..river.sections.len() {
        let Section { centre, width, .. } = river.sections[index];
        let to_bank = river.direction(index).perp() * f64::from(width) / 2.0;
        let heights =
            [centre - to_bank, centre, centre + to_bank].map(|at| surroundings.ground_height(at));
        river.sections[index].height = heights.into_iter().fold(f64::MAX, f64::min) - FREEBOARD;
    }
}

/// Carries a river that ends in the sea on through the shallows, ever wider, until the sea is as deep as it is.
fn reach_open_sea(river: &mut River, surroundings: &Surroundings) {
    const MAX_STEPS: usize = 10;
    const WIDENING: f32 = 1.16;

    let Some(level) = surroundings.sea_level.filter(|&level| river.last().height <= level) else {
        return;
    };
    let direction = river.direction(river.sections.len() - 1);
    for _ in 0..MAX_STEPS {
        let mouth = river.last();
        let length = f64::from(mouth.width);
        let centre = mouth.centre + direction * length;
        let is_deep_enough =
            surroundings.ground_height(mouth.centre) <= level - f64::from(mouth.depth);
        if is_deep_enough || surroundings.ground_height(centre) > level {
            return;
        }
        river.sections.push(Section {
            centre,
            distance: mouth.distance + length,
            width: WIDENING * mouth.width,
            ..mouth
        });
    }
}

/// Makes heights never rise: the river cuts through what is in its way, and backs up behind each `fixed` height.
fn force_downhill(sections: &mut [Section], fixed: &[Option<f64>]) {
    let mut ceiling = f64::MAX;
    for (section, fixed) in sections.iter_mut().zip(fixed) {
        ceiling = fixed.unwrap_or(section.height.min(ceiling));
        section.height = ceiling;
    }
    let mut floor = f64::MIN;
    for section in sections.iter_mut().rev() {
        floor = floor.max(section.height);
        section.height = floor;
    }
}

/// Averages each height that is not `fixed` with its neighbours', which keeps them in order.
fn smooth(sections: &mut [Section], fixed: &[Option<f64>]) {
    let heights: Vec<f64> = sections.iter().map(|section| section.height).collect();
    for (index, &[before, own, after]) in (1..).zip(heights.array_windows()) {
        if fixed[index].is_none() {
            sections[index].height = own.midpoint(before.midpoint(after)).clamp(after, before);
        }
    }
}

/// Where a river lies in `still` water, lets its flow die away and keeps its banks from rising as dykes.
fn merge_into_still_water(sections: &mut [Section], still: &[Option<StillWater>]) {
    let is_submerged = |index: usize| {
        still[index].is_some_and(|water| water.bed.is_none_or(|bed| bed < water.level))
    };
    let last = sections.len() - 1;
    // The metres from each cross-section to the nearest that is not submerged, looking up and then down.
    let mut metres_in = vec![f64::MAX; sections.len()];
    for indices in [Vec::from_iter(0..=last), Vec::from_iter((0..=last).rev())] {
        let mut shore = None;
        for index in indices {
            if !is_submerged(index) {
                shore = Some(sections[index].distance);
            }
            let metres =
                shore.map_or(f64::MAX, |shore: f64| (sections[index].distance - shore).abs());
            metres_in[index] = metres_in[index].min(metres);
        }
    }
    for (index, section) in sections.iter_mut().enumerate() {
        let Some(water) = still[index] else { continue };
        let is_open_end = (index == 0 || index == last) && is_submerged(index);
        let faded =
            smoothstep(0.0, FLOW_FADE_WIDTHS * section.width, metres_in[index].min(1e6) as f32);
        let share = if is_open_end { 0.0 } else { 1.0 - faded };
        section.speed *= share;
        section.foam *= share;
        section.is_submerged = is_submerged(index);
        section.bank = water.bed.map_or(section.bank, |bed| bed.min(section.bank));
    }
}
