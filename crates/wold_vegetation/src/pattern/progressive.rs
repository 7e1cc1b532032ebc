//! Progressive blue noise, by farthest-point sampling (Eldar et al., 1997).
//!
//! Points are added one by one, each in the middle of the widest hole that is left, and each
//! records that distance as its clearance. The points with a clearance of at least some gap are then
//! a Poisson-disk set for that gap. So the set for a wider gap is a part of the set for a narrower one.

use std::collections::BinaryHeap;
use std::sync::OnceLock;

use glam::{I64Vec2, IVec2};
use wold_core::{Rect, noise};
use wold_terrain::Area;

use super::{Candidate, THRESHOLD_STEPS, is_within};

/// Points and distances are whole units, so that every machine makes the same square.
const UNITS_PER_METRE: i32 = 64;
/// The units along the side of the square, which is 256 m.
const SIDE: i32 = 256 * UNITS_PER_METRE;
/// The least clearance in each level, in units. A level also holds the points of those before it.
const LEVEL_GAPS: [i32; 7] = [2048, 1024, 512, 256, 128, 64, 48];
/// The first points are random darts, at least this many units apart.
const FIRST_GAP: i32 = 2304;
/// Enough darts to leave no room for another.
const FIRST_DARTS: i32 = 4000;
const FIRST_SEED: u32 = 1;

/// Up to this many metres, a sparse layer takes a wider gap. A sparser one only thins those points.
pub(super) const MAX_SPARSE_GAP: f32 = 30.0;

/// A point of the square, and how much room it had when it was added.
#[derive(Clone, Copy)]
struct RankedPoint {
    place: IVec2,
    /// The square of its distance to the nearest earlier point.
    clearance: i32,
}

/// The clearance that a point would have in a hole, and its place. Wider holes sort last.
type Hole = (i32, [i32; 2]);

/// The square's points down to one gap, in a grid of buckets that wraps.
struct PointLevel {
    /// The units along the side of a bucket: a power of two, and at least twice the gap.
    bucket_side: i32,
    buckets: Vec<Vec<RankedPoint>>,
    /// The clearance of every point, in rising order.
    clearances: Vec<i32>,
}

impl PointLevel {
    /// The level with this index. Each is built on first use, since it takes four times as long as the one before it.
    fn get(index: usize) -> &'static Self {
        static LEVELS: [OnceLock<PointLevel>; LEVEL_GAPS.len()] =
            [const { OnceLock::new() }; LEVEL_GAPS.len()];
        LEVELS[index].get_or_init(|| Self::build(index))
    }

    /// Builds a level from the points of the one before it, or from darts if it is the first.
    fn build(index: usize) -> Self {
        let gap = LEVEL_GAPS[index];
        let bucket_side = (2 * gap as u32).next_power_of_two() as i32;
        let buckets = vec![Vec::new(); (SIDE / bucket_side).pow(2) as usize];
        let mut level = Self { bucket_side, buckets, clearances: Vec::new() };
        let previous_gap = match index.checked_sub(1) {
            Some(previous) => {
                for &point in Self::get(previous).buckets.iter().flatten() {
                    level.add(point);
                }
                LEVEL_GAPS[previous]
            }
            None => {
                level.throw_darts();
                FIRST_GAP
            }
        };
        level.fill_holes(previous_gap, gap);
        level.clearances.sort_unstable();
        level
    }

    /// Adds random points, less those that would be nearer than [`FIRST_GAP`] to an earlier one.
    fn throw_darts(&mut self) {
        for dart in 0..FIRST_DARTS {
            let bits = noise::hash(FIRST_SEED, dart, 0) as i32;
            let place = IVec2::new(bits, bits >> 16) & (SIDE - 1);
            if self.offsets_within(place, FIRST_GAP).is_empty() {
                self.add(RankedPoint { place, clearance: FIRST_GAP * FIRST_GAP });
            }
        }
    }

    /// Puts a point into the widest hole, again and again, until no hole has a radius of `gap`.
    fn fill_holes(&mut self, previous_gap: i32, gap: i32) {
        let mut holes: BinaryHeap<Hole> = BinaryHeap::new();
        // Rounding may have left holes that are a little wider than the previous gap.
        let widest = previous_gap + previous_gap / 8;
        for point in self.buckets.iter().flatten() {
            holes.extend(self.holes_beside(point.place, gap, widest));
        }
        while let Some((clearance, place)) = holes.pop() {
            let place = IVec2::from(place);
            let radius = clearance.isqrt() + 1;
            let neighbours = self.offsets_within(place, radius);
            if neighbours.iter().any(|offset| offset.length_squared() < clearance) {
                // A later point has narrowed this hole, and has found what is left of it.
                continue;
            }
            // An earlier level's gap must give the same points, whichever level is asked.
            self.add(RankedPoint {
                place,
                clearance: clearance.min(previous_gap * previous_gap - 1),
            });
            holes.extend(self.holes_beside(place, gap, radius));
        }
    }

    /// The holes whose rims pass through the point at `place`, with a radius from `min_radius` to `max_radius`.
    ///
    /// The middle of a hole is a Voronoi vertex: the centre of an empty circle through three points.
    fn holes_beside(&self, place: IVec2, min_radius: i32, max_radius: i32) -> Vec<Hole> {
        let neighbours = self.offsets_within(place, 2 * max_radius + 2);
        let mut holes = Vec::new();
        for (index, &first) in neighbours.iter().enumerate() {
            for &second in &neighbours[..index] {
                let Some(centre) = circumcentre(first, second, max_radius) else { continue };
                let distances = neighbours.iter().map(|other| other.distance_squared(centre));
                let clearance = distances.min().unwrap_or(0);
                // The centre is rounded, so even an empty circle may come out a unit or two narrower.
                let is_empty = clearance.isqrt() + 2 >= centre.length_squared().isqrt();
                if clearance >= min_radius * min_radius && is_empty {
                    holes.push((clearance, ((place + centre) & (SIDE - 1)).to_array()));
                }
            }
        }
        holes
    }

    fn add(&mut self, point: RankedPoint) {
        let bucket = self.bucket_index(point.place / self.bucket_side);
        self.buckets[bucket].push(point);
        self.clearances.push(point.clearance);
    }

    /// The index of a bucket, whose x and z wrap round the square.
    fn bucket_index(&self, bucket: IVec2) -> usize {
        let count = SIDE / self.bucket_side;
        let wrapped = bucket & (count - 1);
        (wrapped.y * count + wrapped.x) as usize
    }

    /// The offset from `place` of each point that is within `radius` of it, round the wrap too.
    fn offsets_within(&self, place: IVec2, radius: i32) -> Vec<IVec2> {
        let corners = Rect { first: (place - radius).into(), last: (place + radius).into() };
        let mut offsets = Vec::new();
        for bucket in corners.in_blocks_of(self.bucket_side).points().map(IVec2::from) {
            let copy = (bucket * self.bucket_side) & !(SIDE - 1);
            let points = self.buckets[self.bucket_index(bucket)].iter();
            let all = points.map(|point| copy + point.place - place);
            offsets.extend(all.filter(|offset| offset.length_squared() <= radius * radius));
        }
        offsets
    }
}

/// The centre of the circle through the origin and two points, if its radius is at most `max_radius`.
fn circumcentre(first: IVec2, second: IVec2, max_radius: i32) -> Option<IVec2> {
    let [first, second] = [first, second].map(I64Vec2::from);
    let divisor = 2 * first.perp_dot(second);
    let scaled = (first * second.length_squared() - second * first.length_squared()).perp();
    if divisor == 0 || scaled.abs().max_element() > divisor.abs() * i64::from(max_radius) {
        return None;
    }
    Some((scaled / divisor).as_ivec2())
        .filter(|centre| centre.length_squared() <= max_radius * max_radius)
}

/// The points of the square that are at least some gap apart.
struct PointSet {
    level: &'static PointLevel,
    metres_per_unit: f64,
    /// The square of the gap, in units. Points with less clearance are left out.
    min_clearance: i32,
}

impl PointSet {
    fn new(gap_metres: f64) -> Self {
        let mut metres_per_unit = 1.0 / f64::from(UNITS_PER_METRE);
        // A gap wider than any level's takes the same square at a larger scale.
        if gap_metres / metres_per_unit > f64::from(LEVEL_GAPS[0]) {
            metres_per_unit *= 8.0;
        }
        let gap = gap_metres / metres_per_unit;
        let index = LEVEL_GAPS.iter().position(|&level_gap| f64::from(level_gap) <= gap);
        let level = PointLevel::get(index.unwrap_or(LEVEL_GAPS.len() - 1));
        Self { level, metres_per_unit, min_clearance: (gap * gap).ceil() as i32 }
    }

    /// Points on a square metre.
    fn density(&self) -> f32 {
        let clearances = &self.level.clearances;
        let too_close = clearances.partition_point(|&clearance| clearance < self.min_clearance);
        let side_metres = f64::from(SIDE) * self.metres_per_unit;
        ((clearances.len() - too_close) as f64 / (side_metres * side_metres)) as f32
    }
}

/// Visits the candidates in `area`, of `density` a square metre and at least `gap` metres apart.
pub(super) fn visit(
    seed: u32,
    gap: f64,
    density: f32,
    area: Area,
    mut each: impl FnMut(Candidate),
) {
    let points = PointSet::new(gap);
    let PointSet { level, metres_per_unit, min_clearance } = points;
    // A point's random bits, as a share of the points that the density keeps.
    let threshold_per_bit = points.density() / density / THRESHOLD_STEPS;
    let shift = (IVec2::new(seed as i32, (seed >> 16) as i32) & (SIDE - 1)).as_dvec2();
    let [first, last] = [area.low, area.high].map(|corner| {
        let units = corner / metres_per_unit - shift;
        (units / f64::from(level.bucket_side)).floor().as_ivec2().to_array()
    });
    for bucket in (Rect { first, last }).points().map(IVec2::from) {
        let copy = bucket.div_euclid(IVec2::splat(SIDE / level.bucket_side));
        let corner = copy.as_dvec2() * f64::from(SIDE) + shift;
        let copy_seed = noise::hash(seed, copy.x, copy.y);
        for point in &level.buckets[level.bucket_index(bucket)] {
            if point.clearance < min_clearance {
                continue;
            }
            let bits = noise::hash(copy_seed, point.place.x, point.place.y);
            let threshold = (bits >> 8) as f32 * threshold_per_bit;
            let position = (corner + point.place.as_dvec2()) * metres_per_unit;
            if threshold < 1.0 && is_within(position, area) {
                each(Candidate { position, seed: bits, threshold });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use glam::DVec2;
    use wold_core::ContentId;

    use super::*;
    use crate::pattern::max_density;

    fn positions(gap: f64, density: f32, metres: f64) -> Vec<DVec2> {
        let mut all = Vec::new();
        let area = Area::around(DVec2::splat(10.0), metres / 2.0);
        visit(7, gap, density, area, |candidate| all.push(candidate.position));
        all
    }

    fn gaps() -> impl Iterator<Item = f64> {
        (0..100).map(|step| 0.76 * 1.0505_f64.powi(step))
    }

    #[test]
    fn every_gap_has_room_for_the_density_that_is_promised() {
        for gap in gaps() {
            let share = PointSet::new(gap).density() / max_density(gap as f32);
            assert!(share >= 1.0, "{share} at {gap} m");
        }
    }

    #[test]
    fn no_two_points_are_nearer_than_the_gap() {
        for gap in gaps().step_by(3) {
            let all = positions(gap, 10.0, 24.0 * gap);
            assert!(all.len() > 300);
            for (index, point) in all.iter().enumerate() {
                assert!(all[..index].iter().all(|other| other.distance(*point) >= gap), "{gap} m");
            }
        }
    }

    #[test]
    fn three_per_cent_less_density_with_a_gap_to_match_keeps_nine_points_in_ten() {
        for gap in gaps().filter(|&gap| gap < 30.0) {
            let [before, after] = [gap, 1.015 * gap].map(|gap| {
                let all = positions(gap, 0.3 / (gap * gap) as f32, 4000_f64.min(60.0 * gap.ceil()));
                let near = all.into_iter().filter(|at| at.abs().max_element() < 1900.0);
                BTreeSet::from_iter(near.map(|at| at.to_array().map(f64::to_bits)))
            });
            let kept = before.intersection(&after).count();
            assert!(10 * kept >= 9 * before.len(), "{kept} of {} at {gap} m", before.len());
        }
    }

    #[test]
    fn the_points_never_change_since_saves_name_them() {
        let id = ContentId::of_value(&[0.8, 3.0, 50.0].map(|gap| positions(gap, 0.001, 600.0)));
        assert_eq!(id.to_string(), "87a4ecf69de0a3a22cff02cbf7c42699");
    }
}
