//! One river, as a row of cross-sections.

use std::ops::Range;

use glam::{DVec2, Vec2, Vec3Swizzles};
use wold_core::noise::{mix, smoothstep};
use wold_terrain::{Area, Curve, CurvePoint};

use crate::{FREEBOARD, RiverDesign, Surface};

/// A river gets a new cross-section once it has turned by the angle with this cosine: 14°.
const BEND_COSINE: f64 = 0.97;
/// Two cross-sections are at least this many metres apart, unless its own points are nearer.
const MIN_SPACING: f64 = 0.5;
/// The share of the width, about the middle, that flows at the full speed.
pub(crate) const CORE_SHARE: f32 = 0.5;

/// A cross-section of a river.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Section {
    /// The x and z of its middle.
    pub(crate) centre: DVec2,
    /// The metres from the source.
    pub(crate) distance: f64,
    /// The height of the water.
    pub(crate) height: f64,
    /// The height that the banks are levelled to.
    pub(crate) bank: f64,
    pub(crate) width: f32,
    pub(crate) depth: f32,
    /// The metres a second at which its middle flows.
    pub(crate) speed: f32,
    /// How much of it is white water, from 0 to 1.
    pub(crate) foam: f32,
    /// Whether it lies in a lake or the sea, and so has no banks.
    pub(crate) is_submerged: bool,
}

impl Section {
    pub(crate) fn lerp(&self, to: &Self, share: f64) -> Self {
        let between = |from: f64, to: f64| from + (to - from) * share;
        let narrow_share = share as f32;
        Self {
            centre: self.centre.lerp(to.centre, share),
            distance: between(self.distance, to.distance),
            height: between(self.height, to.height),
            bank: between(self.bank, to.bank),
            width: mix(self.width, to.width, narrow_share),
            depth: mix(self.depth, to.depth, narrow_share),
            speed: mix(self.speed, to.speed, narrow_share),
            foam: mix(self.foam, to.foam, narrow_share),
            is_submerged: self.is_submerged && to.is_submerged,
        }
    }

    /// The metres from its middle to the edge of its surface, which lies beneath the bank.
    pub(crate) fn reach(&self) -> f32 {
        0.62 * self.width + 0.5
    }

    /// About the metres of water at some `metres` from its middle, which are below 0 beneath a bank.
    /// It is 0 in a lake or the sea, where that says nothing.
    pub(crate) fn channel_depth(&self, metres: f32) -> f32 {
        let half_width = self.width / 2.0;
        let share = (half_width - metres) / (half_width * (1.0 - CORE_SHARE));
        if self.is_submerged { 0.0 } else { self.depth * share.min(1.0) }
    }

    /// The share of the full speed at some metres from its middle. It falls to 0 at its reach.
    pub(crate) fn flow_share(&self, metres: f32) -> f32 {
        let core = CORE_SHARE * self.width / 2.0;
        ((self.reach() - metres) / (self.reach() - core)).clamp(0.0, 1.0)
    }
}

/// The place on a river's middle line that is nearest to some other place.
#[derive(Clone, Copy)]
pub(crate) struct NearestPlace {
    /// The index of the cross-section before it.
    pub(crate) segment: usize,
    pub(crate) section: Section,
    /// The unit direction of the flow.
    pub(crate) direction: DVec2,
    /// The metres to the other place.
    pub(crate) metres: f64,
}

impl NearestPlace {
    /// The river's surface at the other place.
    pub(crate) fn surface(&self) -> Surface {
        let speed = self.section.speed * self.section.flow_share(self.metres as f32);
        Surface { height: self.section.height, flow: self.direction.as_vec2() * speed }
    }
}

/// A river. Its cross-sections run from its source to its mouth, and there are at least two.
#[derive(Clone, Debug)]
pub(crate) struct River {
    pub(crate) sections: Vec<Section>,
    /// Whether its speed is yet to follow from its slope.
    is_speed_derived: bool,
    /// The metres over which each bank returns to the ground.
    pub(crate) banks: f32,
    /// The index of the river that it flows into, and that of the segment there.
    pub(crate) confluence: Option<(usize, usize)>,
}

impl River {
    /// The river's course, with the heights of its design.
    pub(crate) fn new(design: &RiverDesign) -> Self {
        let points = &design.points;
        let widest = points.iter().map(|point| point.width).fold(0.0, f32::max);
        // One that rests must look at the ground often enough to stay beneath it.
        let longest = if design.rests { widest.max(4.0) } else { 3.0 * widest.max(4.0) };
        let on_map: Vec<CurvePoint> = points
            .iter()
            .map(|point| CurvePoint { position: point.position.with_y(0.0), width: 0.0 })
            .collect();
        let curve = Curve::smooth(&on_map, longest.into());
        let knots = curve.knot_distances();

        let at_knot = |index: usize| Section {
            centre: points[index].position.xz(),
            distance: knots[index],
            height: points[index].position.y,
            bank: 0.0,
            width: points[index].width,
            depth: points[index].depth,
            speed: points[index].speed.unwrap_or_default(),
            foam: 0.0,
            is_submerged: false,
        };
        let mut sections = vec![at_knot(0)];
        let mut next_knot = 1;
        for (point, &distance) in curve.points().iter().zip(curve.distances()).skip(1) {
            let [from, to] = [next_knot - 1, next_knot].map(at_knot);
            if distance >= to.distance {
                sections.push(to);
                next_knot += 1;
                continue;
            }
            let share = (distance - from.distance) / (to.distance - from.distance);
            let section = Section { centre: point.position.xz(), ..from.lerp(&to, share) };
            let last = sections[sections.len() - 1];
            let length = distance - last.distance;
            let bends =
                curve.at(last.distance).direction.dot(curve.at(distance).direction) < BEND_COSINE;
            let has_room = length.min(to.distance - distance)
                >= MIN_SPACING.max(f64::from(section.width) / 3.0);
            if has_room && (bends || length >= f64::from(longest) / 2.0) {
                sections.push(section);
            }
        }
        let mut river = Self {
            sections,
            is_speed_derived: points[0].speed.is_none(),
            banks: design.banks.unwrap_or(widest.max(3.0)),
            confluence: None,
        };
        river.sharpen_falls();
        river
    }

    /// Adds cross-sections on both sides of the lip and the foot of each fall, so that its slope does not spread beyond those.
    fn sharpen_falls(&mut self) {
        /// The least change of fall over run that makes a lip or a foot.
        const MIN_CHANGE: f64 = 0.4;

        let slope = |from: &Section, to: &Section| {
            (from.height - to.height) / (to.distance - from.distance)
        };
        let kinks = self.sections.array_windows().filter(|[before, own, after]| {
            (slope(before, own) - slope(own, after)).abs() > MIN_CHANGE
        });
        let distances: Vec<f64> = kinks.map(|[_, own, _]| own.distance).collect();
        for distance in distances {
            self.split_at(distance - 1.2 * MIN_SPACING);
            self.split_at(distance + 1.2 * MIN_SPACING);
        }
    }

    pub(crate) fn last(&self) -> Section {
        self.sections[self.sections.len() - 1]
    }

    /// The rectangle around the surface between the cross-section with an index and the next.
    pub(crate) fn segment_area(&self, segment: usize) -> Area {
        let [from, to] = [self.sections[segment], self.sections[segment + 1]];
        Area::new(from.centre, to.centre).grown(from.reach().max(to.reach()).into())
    }

    /// The unit direction from the cross-section with an index to the next.
    pub(crate) fn segment_direction(&self, segment: usize) -> DVec2 {
        (self.sections[segment + 1].centre - self.sections[segment].centre).normalize_or(DVec2::X)
    }

    /// The segments before and after the cross-section with an index. At an end, both are the same.
    fn segments_beside(&self, index: usize) -> [usize; 2] {
        [index.saturating_sub(1), index.min(self.sections.len() - 2)]
    }

    /// The unit direction of the flow through the cross-section with an index.
    pub(crate) fn direction(&self, index: usize) -> DVec2 {
        let [before, after] =
            self.segments_beside(index).map(|segment| self.segment_direction(segment));
        (before + after).normalize_or(after)
    }

    /// The fall over run through the cross-section with an index.
    pub(crate) fn slope(&self, index: usize) -> f32 {
        let [before, after] = self.segments_beside(index);
        let [from, to] = [self.sections[before], self.sections[after + 1]];
        ((from.height - to.height) / (to.distance - from.distance)).max(0.0) as f32
    }

    /// The x and z of the unit normal of the surface at the cross-section with an index.
    pub(crate) fn tilt(&self, index: usize) -> Vec2 {
        let slope = self.slope(index);
        self.direction(index).as_vec2() * slope / (1.0 + slope * slope).sqrt()
    }

    /// The place on some of its segments that is nearest to an x and z. There must be at least one.
    pub(crate) fn nearest(&self, position: DVec2, segments: Range<usize>) -> NearestPlace {
        let on_segment = |segment: usize| {
            let [from, to] = [&self.sections[segment], &self.sections[segment + 1]];
            let along = to.centre - from.centre;
            let share = (position - from.centre).dot(along) / along.length_squared().max(1e-12);
            let section = from.lerp(to, share.clamp(0.0, 1.0));
            let direction = self.segment_direction(segment);
            NearestPlace { segment, section, direction, metres: section.centre.distance(position) }
        };
        let places = segments.map(on_segment);
        places.min_by(|a, b| a.metres.total_cmp(&b.metres)).expect("there is a segment")
    }

    /// The place that is nearest to an x and z, among the segments about the one with an index.
    pub(crate) fn nearest_about(&self, position: DVec2, segment: usize) -> NearestPlace {
        /// Segments each way. They cover several widths of the river.
        const WINDOW: usize = 24;
        let end = (segment + WINDOW).min(self.sections.len() - 1);
        self.nearest(position, segment.saturating_sub(WINDOW).min(end - 1)..end)
    }

    /// Makes sure of a cross-section near some metres from the source. Later indices may shift.
    pub(crate) fn split_at(&mut self, metres: f64) {
        let index = self.sections.partition_point(|section| section.distance < metres);
        if let Some(before) = index.checked_sub(1).map(|index| self.sections[index])
            && let Some(&after) = self.sections.get(index)
            && (metres - before.distance).min(after.distance - metres) >= MIN_SPACING
        {
            let share = (metres - before.distance) / (after.distance - before.distance);
            self.sections.insert(index, before.lerp(&after, share));
        }
    }

    /// Sets its banks, speeds and white water, once its heights are final.
    pub(crate) fn follow_slope(&mut self) {
        /// White water fades over this many metres, below a fall.
        const FOAM_TRAIL: f64 = 8.0;

        let mut foam = 0.0;
        let mut last_distance = 0.0;
        for index in 0..self.sections.len() {
            let slope = self.slope(index);
            let section = &mut self.sections[index];
            let carried = foam * libm::exp((last_distance - section.distance) / FOAM_TRAIL) as f32;
            foam = carried
                .max(0.45 * smoothstep(0.015, 0.14, slope) + 0.55 * smoothstep(0.2, 0.9, slope));
            last_distance = section.distance;
            section.foam = foam;
            section.bank = section.height + FREEBOARD;
            if self.is_speed_derived {
                // As in Manning's formula, speed goes by the root of the slope.
                section.speed = (0.5 + 5.0 * slope.sqrt()).min(5.0);
            }
        }
    }
}
