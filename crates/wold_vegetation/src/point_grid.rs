//! A uniform grid over points, for finding those near a position.

use glam::{DVec2, IVec2};
use wold_terrain::Area;

/// Ends a bucket's list.
const END: u32 = u32::MAX;

/// Something that has an x and z in the world.
pub(crate) trait Positioned {
    fn position(&self) -> DVec2;
}

/// Points in square buckets, with about one in each. A bucket is a linked list of indices.
pub(crate) struct PointGrid<T> {
    pub(crate) points: Vec<T>,
    /// The north-west corner of the first bucket.
    corner: DVec2,
    bucket_metres: f64,
    /// The buckets along each side.
    side: i32,
    /// For each bucket, its first point.
    heads: Vec<u32>,
    /// For each point, the next in its bucket.
    links: Vec<u32>,
}

impl<T: Positioned> PointGrid<T> {
    /// A grid over `area`. A point outside it goes into the nearest bucket.
    pub(crate) fn new(area: Area, points: Vec<T>) -> Self {
        let side = (points.len() as i32).isqrt().max(1);
        let mut grid = Self {
            corner: area.low,
            bucket_metres: area.size().max_element() / f64::from(side),
            side,
            heads: vec![END; (side * side) as usize],
            links: Vec::with_capacity(points.len()),
            points,
        };
        for (index, point) in grid.points.iter().enumerate() {
            let bucket = grid.bucket_at(point.position());
            let head = &mut grid.heads[(bucket.y * side + bucket.x) as usize];
            grid.links.push(*head);
            *head = index as u32;
        }
        grid
    }

    /// Whether any point is nearer than `metres` to `centre`.
    pub(crate) fn has_point_within(&self, centre: DVec2, metres: f64) -> bool {
        self.any_within(centre, metres, |_| true)
    }

    /// Calls `visit` with the index of each point that is nearer than `metres` to `centre`.
    pub(crate) fn visit_within(&self, centre: DVec2, metres: f64, mut visit: impl FnMut(usize)) {
        self.any_within(centre, metres, |index| {
            visit(index);
            false
        });
    }

    /// Whether the index of any point that is nearer than `metres` to `centre` passes a test.
    pub(crate) fn any_within(
        &self,
        centre: DVec2,
        metres: f64,
        mut passes: impl FnMut(usize) -> bool,
    ) -> bool {
        let first = self.bucket_at(centre - metres);
        let last = self.bucket_at(centre + metres);
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                let mut next = self.heads[(z * self.side + x) as usize];
                while next != END {
                    let index = next as usize;
                    let is_near =
                        self.points[index].position().distance_squared(centre) < metres * metres;
                    if is_near && passes(index) {
                        return true;
                    }
                    next = self.links[index];
                }
            }
        }
        false
    }

    fn bucket_at(&self, position: DVec2) -> IVec2 {
        let bucket = ((position - self.corner) / self.bucket_metres).as_ivec2();
        bucket.clamp(IVec2::ZERO, IVec2::splat(self.side - 1))
    }
}
