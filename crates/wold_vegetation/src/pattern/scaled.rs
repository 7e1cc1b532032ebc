//! Blue noise from random darts, with one gap, which is scaled to suit each layer.

use std::sync::LazyLock;

use glam::IVec2;
use wold_core::{Rect, noise};
use wold_terrain::Area;

use super::Candidate;

/// No two points are nearer than this many units.
const GAP: i32 = 256;
const BUCKET: i32 = 4 * GAP;
const BUCKETS: i32 = 16;
const SIDE: i32 = BUCKET * BUCKETS;
const DARTS: i32 = 120_000;

struct Square {
    buckets: Vec<Vec<IVec2>>,
    fill: f32,
}

static SQUARE: LazyLock<Square> = LazyLock::new(|| {
    let mut buckets = vec![Vec::<IVec2>::new(); (BUCKETS * BUCKETS) as usize];
    for dart in 0..DARTS {
        let bits = noise::hash(0x5eed, dart, 0) as i32;
        let point = IVec2::new(bits, bits >> 16) & (SIDE - 1);
        let near =
            Rect { first: (point - GAP).into(), last: (point + GAP).into() }.in_blocks_of(BUCKET);
        let is_far = |other: &IVec2| {
            (((*other - point + SIDE / 2) & (SIDE - 1)) - SIDE / 2).length_squared() >= GAP * GAP
        };
        if near.points().all(|at| buckets[bucket(at)].iter().all(is_far)) {
            buckets[bucket((point / BUCKET).into())].push(point);
        }
    }
    let fill = buckets.iter().map(Vec::len).sum::<usize>() as f32 / (SIDE / GAP).pow(2) as f32;
    Square { buckets, fill }
});

fn bucket([x, z]: [i32; 2]) -> usize {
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
    let unit = gap / f64::from(GAP);
    let lots_per_bit = SQUARE.fill / (density * (gap * gap) as f32) / 16_777_216.0;
    let shift = IVec2::new(seed as i32, (seed >> 16) as i32) & (SIDE - 1);
    let [first, last] = [area.low, area.high].map(|corner| {
        ((corner / unit - shift.as_dvec2()) / f64::from(BUCKET)).floor().as_ivec2().into()
    });
    for [x, z] in (Rect { first, last }).points() {
        let copy = IVec2::new(x, z).div_euclid(IVec2::splat(BUCKETS));
        let corner = copy.as_dvec2() * f64::from(SIDE) + shift.as_dvec2();
        let own = noise::hash(seed, copy.x, copy.y);
        for point in &SQUARE.buckets[bucket([x, z])] {
            let bits = noise::hash(own, point.x, point.y);
            let (lot, position) =
                ((bits >> 8) as f32 * lots_per_bit, (corner + point.as_dvec2()) * unit);
            if lot < 1.0 && position.cmpge(area.low).all() && position.cmplt(area.high).all() {
                each(Candidate { position, bits, threshold: lot });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::FILL;

    #[test]
    fn the_square_is_as_full_as_is_promised() {
        assert!((FILL * 1.04..FILL * 1.15).contains(&SQUARE.fill), "{}", SQUARE.fill);
    }
}
