//! Blue noise by dart throwing, with one gap, which is scaled to suit each layer.

use std::sync::LazyLock;

use glam::IVec2;
use wold_core::{Rect, noise};
use wold_terrain::Area;

use super::{Candidate, THRESHOLD_STEPS, is_within};

/// Up to this many metres, a sparse layer takes a wider gap. A sparser one only thins those points.
pub(super) const MAX_SPARSE_GAP: f32 = 100.0;

/// No two points are nearer than this many units.
const GAP: i32 = 256;
/// The units along the side of a bucket.
const BUCKET_SIDE: i32 = 4 * GAP;
/// The buckets along the side of the square.
const BUCKETS: i32 = 16;
/// The units along the side of the square.
const SIDE: i32 = BUCKET_SIDE * BUCKETS;
const DARTS: i32 = 120_000;
const DART_SEED: u32 = 0x5eed;

static SQUARE: LazyLock<DartSquare> = LazyLock::new(DartSquare::new);

/// A Poisson-disk set that wraps, in a grid of buckets.
struct DartSquare {
    buckets: Vec<Vec<IVec2>>,
    /// The mean number of points on a square whose side is the gap.
    fill: f32,
}

impl DartSquare {
    /// Throws random darts, and keeps each that is a gap away from all before it.
    fn new() -> Self {
        let mut buckets = vec![Vec::<IVec2>::new(); (BUCKETS * BUCKETS) as usize];
        for dart in 0..DARTS {
            let bits = noise::hash(DART_SEED, dart, 0) as i32;
            let point = IVec2::new(bits, bits >> 16) & (SIDE - 1);
            let is_far = |other: &IVec2| {
                let wrapped_offset = ((*other - point + SIDE / 2) & (SIDE - 1)) - SIDE / 2;
                wrapped_offset.length_squared() >= GAP * GAP
            };
            let reach = Rect { first: (point - GAP).into(), last: (point + GAP).into() };
            let near_buckets = reach.in_blocks_of(BUCKET_SIDE);
            if near_buckets.points().all(|bucket| buckets[bucket_index(bucket)].iter().all(is_far))
            {
                buckets[bucket_index((point / BUCKET_SIDE).into())].push(point);
            }
        }
        let count: usize = buckets.iter().map(Vec::len).sum();
        Self { buckets, fill: count as f32 / (SIDE / GAP).pow(2) as f32 }
    }
}

/// The index of a bucket, whose x and z wrap round the square.
fn bucket_index([x, z]: [i32; 2]) -> usize {
    ((z & (BUCKETS - 1)) * BUCKETS + (x & (BUCKETS - 1))) as usize
}

/// Visits the candidates in `area`, of `density` a square metre and at least `gap` metres apart.
pub(super) fn visit(
    seed: u32,
    gap: f64,
    density: f32,
    area: Area,
    mut each: impl FnMut(Candidate),
) {
    let metres_per_unit = gap / f64::from(GAP);
    // A point's random bits, as a share of the points that the density keeps.
    let threshold_per_bit = SQUARE.fill / (density * (gap * gap) as f32) / THRESHOLD_STEPS;
    let shift = (IVec2::new(seed as i32, (seed >> 16) as i32) & (SIDE - 1)).as_dvec2();
    let [first, last] = [area.low, area.high].map(|corner| {
        let units = corner / metres_per_unit - shift;
        (units / f64::from(BUCKET_SIDE)).floor().as_ivec2().to_array()
    });
    for bucket in (Rect { first, last }).points() {
        let copy = IVec2::from(bucket).div_euclid(IVec2::splat(BUCKETS));
        let corner = copy.as_dvec2() * f64::from(SIDE) + shift;
        let copy_seed = noise::hash(seed, copy.x, copy.y);
        for point in &SQUARE.buckets[bucket_index(bucket)] {
            let bits = noise::hash(copy_seed, point.x, point.y);
            let threshold = (bits >> 8) as f32 * threshold_per_bit;
            let position = (corner + point.as_dvec2()) * metres_per_unit;
            if threshold < 1.0 && is_within(position, area) {
                each(Candidate { position, seed: bits, threshold });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::MIN_FILL;

    #[test]
    fn the_square_is_as_full_as_is_promised() {
        assert!((MIN_FILL * 1.04..MIN_FILL * 1.15).contains(&SQUARE.fill), "{}", SQUARE.fill);
    }
}
