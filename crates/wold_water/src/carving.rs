//! Carves beds and banks as stamps, so that the terrain itself never changes.
//!
//! One primitive levels a strip to the height of the banks, and a narrower one digs the bed into
//! that. Levels are averaged and depths add up, so no bank can dam another body's bed.

use glam::{DVec2, Vec2};
use wold_terrain::Area;
use wold_terrain::primitives::{LEVEL_STEPS_PER_METRE, PrimitiveShape, StampPrimitive};
use wold_terrain::stamps::Owner;

use crate::network::Lake;
use crate::river::{River, Section};
use crate::{Body, FREEBOARD, Network};

/// A river's bed shows from as far as a stamp that is this many times its width.
const PROMINENCE: f32 = 8.0;
/// A bed falls no more gently than by one metre in this many.
const MAX_BED_RUN: f32 = 4.0;
/// The metres outside a dug lake's outline to which its surface reaches, beneath its bank.
pub(crate) const LAKE_OVERLAP: f64 = 0.5;
/// A river's bed has its own material from this many metres above the sea.
const BEACH_HEIGHT: f32 = 1.5;
/// The metres from a lake's outline over which its bank is level.
const LAKE_LEDGE: f32 = 1.5;

/// The sloping side of a bed.
struct BedSide {
    /// The metres from the bank down to the bottom.
    height: f32,
    /// The metres across it.
    width: f32,
    /// The metres from its top edge in to the waterline.
    dry_width: f32,
}

impl BedSide {
    /// The side for water of some `depth`, which has `room` metres from its waterline to its middle.
    fn new(depth: f32, room: f32) -> Self {
        let height = depth + FREEBOARD as f32;
        // The side is a smoothstep, and this is its inverse.
        let dry_share = 0.5 - libm::sinf(libm::asinf(1.0 - 2.0 * FREEBOARD as f32 / height) / 3.0);
        let width = (0.9 * room / (1.0 - dry_share)).min(MAX_BED_RUN * height);
        Self { height, width, dry_width: dry_share * width }
    }
}

impl Network<'_> {
    /// The stamp primitives that carve a river or a lake. Its bed has `material`, which is an index into the world's.
    pub fn primitives(
        &self,
        body: Body,
        owner: Owner,
        material: Option<u8>,
    ) -> Vec<StampPrimitive> {
        let blank = StampPrimitive {
            owner,
            centre: DVec2::ZERO,
            shape: PrimitiveShape::Polygon(Vec::new()),
            area: Area::around(DVec2::ZERO, 0.0),
            size: 0.0,
            thickness: 0.0,
            soft: 0.0,
            depth: 0.0,
            level: None,
            hole: false,
            tint: 0.0,
            material: None,
            painting: None,
        };
        let material = material.map(|index| (index, 1.0));
        match body {
            Body::River(index) => {
                river_primitives(&self.rivers[index], &blank, material, self.sea_level)
            }
            Body::Lake(index) => lake_primitives(&self.lakes[index], &blank, material),
        }
    }
}

fn river_primitives(
    river: &River,
    blank: &StampPrimitive,
    material: Option<(u8, f32)>,
    sea_level: Option<f64>,
) -> Vec<StampPrimitive> {
    let widest = river.sections.iter().map(|section| section.width).fold(0.0, f32::max);
    let last = river.sections.len() - 1;
    let joint =
        |index: usize| (index != 0 && index != last).then(|| river.direction(index).as_vec2());
    // With one size, all segments of a river come and go from sight together.
    let blank = StampPrimitive { size: PROMINENCE * widest + 2.0 * river.banks, ..blank.clone() };

    let mut primitives = Vec::new();
    for (index, [from, to]) in river.sections.array_windows().enumerate() {
        let middle = from.lerp(to, 0.5);
        let ends = [from.centre, to.centre];
        let joints = [joint(index), joint(index + 1)];
        let ledge = 1.15 * from.reach().max(to.reach());
        let piece = |radius: f32, soft: f32| segment(ends, joints, radius, soft, &blank);

        let level = Some([from.bank, to.bank].map(level_steps));
        primitives.push(StampPrimitive { level, ..piece(ledge + river.banks, river.banks) });
        primitives.extend(bed([from, to], joints, &blank));
        // The bed gives way to the beach.
        let above_sea = sea_level.map_or(BEACH_HEIGHT, |level| (middle.height - level) as f32);
        if let Some((index, _)) = material.filter(|_| above_sea > 0.0) {
            let material = Some((index, (above_sea / BEACH_HEIGHT).min(1.0)));
            primitives.push(StampPrimitive { material, ..piece(middle.width / 2.0 + 0.9, 0.6) });
        }
    }
    primitives
}

/// The primitives that dig the bed between two cross-sections. Each has one depth and one width, so
/// there are several where those change.
fn bed(
    [from, to]: [&Section; 2],
    joints: [Option<Vec2>; 2],
    blank: &StampPrimitive,
) -> impl Iterator<Item = StampPrimitive> {
    /// The most metres by which the depth may change from one primitive to the next, if there is room for so many.
    const MAX_DEPTH_STEP: f32 = 0.04;
    /// The most metres by which the width may change likewise.
    const MAX_WIDTH_STEP: f32 = 0.4;
    /// Each is at least this many metres long.
    const MIN_LENGTH: f64 = 0.7;

    // Ground that lies deep enough under still water already is not dug.
    let to_dig =
        |section: &Section| ((section.bank - section.height) as f32 + section.depth).max(0.0);
    let steps = ((to_dig(to) - to_dig(from)).abs() / MAX_DEPTH_STEP)
        .max((to.width - from.width).abs() / MAX_WIDTH_STEP);
    let count =
        (steps.ceil() as u32).min((from.centre.distance(to.centre) / MIN_LENGTH) as u32).max(1);
    let direction = Some((to.centre - from.centre).normalize_or(DVec2::X).as_vec2());
    (0..count).map(move |index| {
        let [start, middle, end] = [0.0, 0.5, 1.0]
            .map(|share| from.lerp(to, (f64::from(index) + share) / f64::from(count)));
        let side = BedSide::new(middle.depth, middle.width / 2.0);
        let own_joints = [
            if index == 0 { joints[0] } else { direction },
            if index + 1 == count { joints[1] } else { direction },
        ];
        let piece = segment(
            [start.centre, end.centre],
            own_joints,
            middle.width / 2.0 + side.dry_width,
            side.width,
            blank,
        );
        StampPrimitive { depth: to_dig(&middle).min(side.height), ..piece }
    })
}

fn lake_primitives(
    lake: &Lake,
    blank: &StampPrimitive,
    material: Option<(u8, f32)>,
) -> Vec<StampPrimitive> {
    let design = lake.design;
    let size = design.area().size().max_element() as f32;
    let level = Some([level_steps(design.level + FREEBOARD); 2]);
    let blank = StampPrimitive { size: size + 2.0 * design.banks, ..blank.clone() };
    let rim = |ends: [DVec2; 2]| StampPrimitive {
        level,
        ..segment(ends, [None; 2], LAKE_LEDGE + design.banks, design.banks, &blank)
    };
    let Some(depth) = design.depth else { return lake.low_rims.iter().copied().map(rim).collect() };

    let corners = &design.outline.0;
    let edges = || corners.iter().copied().zip(corners.iter().copied().cycle().skip(1));
    let twice_area: f64 =
        edges().map(|(from, to)| (from - corners[0]).perp_dot(to - corners[0])).sum();
    let perimeter: f64 = edges().map(|(from, to)| from.distance(to)).sum();
    // Twice the area over the perimeter is the radius of a round lake, and the width of a long one.
    let side = BedSide::new(depth, (0.5 * twice_area.abs() / perimeter) as f32);
    // The waterline lies on the outline if the dry part of the side lies outside that.
    let outside = grown(corners, side.dry_width.into());

    let mut primitives: Vec<StampPrimitive> = edges().map(|(from, to)| rim([from, to])).collect();
    primitives.push(StampPrimitive { level, ..polygon(&outside, 0.0, &blank) });
    primitives.push(StampPrimitive { depth: side.height, ..polygon(&outside, side.width, &blank) });
    if material.is_some() {
        primitives.push(StampPrimitive { material, ..polygon(&grown(corners, 1.0), 1.0, &blank) });
    }
    primitives
}

/// The corners of a polygon whose edges have moved some metres outwards. Sharp corners move up to twice that.
pub(crate) fn grown(corners: &[DVec2], metres: f64) -> Vec<DVec2> {
    let count = corners.len();
    let edge = |index: usize| corners[(index + 1) % count] - corners[index];
    let winding: f64 =
        (0..count).map(|index| (corners[index] - corners[0]).perp_dot(edge(index))).sum();
    let outwards = |index: usize| -winding.signum() * edge(index).perp().normalize_or_zero();
    let moved = |index: usize| {
        let mean = outwards((index + count - 1) % count).midpoint(outwards(index));
        corners[index] + mean * metres / mean.length_squared().max(0.5 * mean.length() + 1e-9)
    };
    (0..count).map(moved).collect()
}

/// A primitive with no effects yet, that reaches `radius` metres from the line between two `ends`.
fn segment(
    ends: [DVec2; 2],
    joints: [Option<Vec2>; 2],
    radius: f32,
    soft: f32,
    blank: &StampPrimitive,
) -> StampPrimitive {
    let area = Area::new(ends[0], ends[1]).grown(f64::from(radius) + 0.01);
    let centre = area.centre();
    let shape = PrimitiveShape::Segment { end: (ends[1] - centre).as_vec2(), radius, joints };
    let thickness = 2.0 * (radius - soft).max(radius / 2.0);
    StampPrimitive { centre, shape, area, thickness, soft, ..blank.clone() }
}

/// A primitive with no effects yet, whose outline has some `corners`.
fn polygon(corners: &[DVec2], soft: f32, blank: &StampPrimitive) -> StampPrimitive {
    let [low, high] = wold_core::Outline(corners.to_vec()).bounds();
    let area = Area { low, high }.grown(0.01);
    let centre = area.centre();
    let shape =
        PrimitiveShape::Polygon(corners.iter().map(|corner| (corner - centre).as_vec2()).collect());
    let thickness = area.size().min_element() as f32;
    StampPrimitive { centre, shape, area, thickness, soft, ..blank.clone() }
}

fn level_steps(metres: f64) -> i32 {
    (metres * LEVEL_STEPS_PER_METRE).round() as i32
}
