//! What stamps add to the answers about a place.

use glam::DVec2;

use crate::marks::{FULL, Mark, MarkSource, Sum};
use crate::stamps::Owner;
use crate::{Area, MAX_MATERIALS, Terrain};

/// The stamped ground at a place.
#[derive(Clone, Copy)]
pub(crate) struct Stamped {
    /// In a hole, where the ground would be.
    pub(crate) height: f64,
    pub(crate) is_hole: bool,
}

impl<'a> Terrain<'a> {
    /// The same ground, with stamps.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn with_marks(self, marks: &'a dyn MarkSource) -> Self {
        Self { marks: Some(marks), ..self }
    }

    /// The same ground, without stamps.
    #[must_use]
    pub fn untouched(self) -> Self {
        Self { marks: None, ..self }
    }

    /// The height in metres, on the same triangles that are drawn. It is `None` in a hole too.
    #[inline]
    pub fn height(&self, position: DVec2) -> Option<f64> {
        self.stamped(position, None).filter(|ground| !ground.is_hole).map(|ground| ground.height)
    }

    /// The same, for a caller that has the untouched height.
    #[doc(hidden)]
    pub fn height_from(&self, position: DVec2, height: f64) -> Option<f64> {
        let untouched = Stamped { height, is_hole: false };
        let ground =
            self.marks.map_or(untouched, |marks| self.stamp(untouched, marks, position, None));
        (!ground.is_hole).then_some(ground.height)
    }

    /// Whether a stamp has taken the ground away.
    pub fn is_hole(&self, position: DVec2) -> bool {
        self.stamped(position, None).is_some_and(|ground| ground.is_hole)
    }

    /// The height at which something rests: holes are ignored, and so is what it digs itself.
    #[doc(hidden)]
    pub fn resting_height(&self, position: DVec2, owner: Owner) -> Option<f64> {
        Some(self.stamped(position, Some(owner))?.height)
    }

    /// From 0 to 1: the sum of the stamps' tints.
    pub fn tint(&self, position: DVec2) -> f32 {
        let mut sum = 0_u32;
        self.visit(Area::around(position, 0.0), |mark| {
            sum = sum.saturating_add((mark.tint * mark.weight(position).0 * FULL as f32) as u32)
        });
        sum.min(FULL) as f32 / FULL as f32
    }

    pub(crate) fn visit(&self, area: Area, mut each: impl FnMut(&Mark)) {
        if let Some(marks) = self.marks.filter(|_| area.size().is_finite()) {
            marks.visit(area, 0.0, &mut each);
        }
    }

    #[inline]
    pub(crate) fn stamped(&self, position: DVec2, resting: Option<Owner>) -> Option<Stamped> {
        let untouched = Stamped { height: self.untouched_height(position)?, is_hole: false };
        let marks = self.marks.filter(|marks| marks.may_reshape(position));
        Some(marks.map_or(untouched, |marks| self.stamp(untouched, marks, position, resting)))
    }

    #[inline]
    fn stamp(
        &self,
        untouched: Stamped,
        marks: &dyn MarkSource,
        position: DVec2,
        resting: Option<Owner>,
    ) -> Stamped {
        let (lattice, max_depth) = (marks.lattice(), marks.max_depth());
        let (mut triangle, mut sums, mut hole) = (None, [Sum::default(); 3], 0_u32);
        marks.visit(Area::around(position, lattice.fine.spacing), 0.0, &mut |mark| {
            if !mark.reshapes() {
                return;
            }
            let Triangle { corners, middle, .. } =
                triangle.get_or_insert_with(|| Triangle::under(marks, position));
            hole = hole.saturating_add(mark.hole_at(*middle));
            let max_depth = if Some(mark.owner) == resting { f32::INFINITY } else { max_depth };
            if mark.has_relief() {
                sums.iter_mut()
                    .zip(*corners)
                    .for_each(|(sum, corner)| sum.add(mark, corner, max_depth));
            }
        });
        let Some(Triangle { corners, shares, .. }) = triangle else { return untouched };
        // The untouched ground is a plane across the triangle, so with equal pulls its corners' mean serves.
        let is_even = sums.iter().all(|sum| sum.pull() == sums[0].pull());
        let rises = (0..3).map(|index| {
            let is_needed = !is_even && sums[index].pull() > 0.0;
            let height = is_needed.then(|| self.untouched_height(corners[index])).flatten();
            shares[index] * sums[index].rise(height.unwrap_or(untouched.height), max_depth)
        });
        Stamped { height: untouched.height + rises.sum::<f64>(), is_hole: hole > FULL / 2 }
    }

    /// The rise over run of the stamped ground, given that of the untouched.
    pub(crate) fn stamped_slope(&self, position: DVec2, untouched: DVec2) -> DVec2 {
        let Some((marks, height)) = self.marks.zip(self.untouched_height(position)) else {
            return untouched;
        };
        let step = marks.lattice().fine.spacing;
        let places = [DVec2::X, -DVec2::X, DVec2::Y, -DVec2::Y].map(|side| position + side * step);
        let mut sums = [Sum::default(); 4];
        self.visit(Area::around(position, step), |mark| {
            sums.iter_mut()
                .zip(places)
                .for_each(|(sum, place)| sum.add(mark, place, marks.max_depth()))
        });
        let [east, west, south, north] = std::array::from_fn(|side| {
            sums[side].rise(height + untouched.dot(places[side] - position), marks.max_depth())
        });
        untouched + DVec2::new(east - west, south - north) / (2.0 * step)
    }

    /// How much of the ground the stamps cover with each material, from 0 to 1.
    pub(crate) fn covers(&self, position: DVec2) -> [f64; MAX_MATERIALS] {
        let mut sums = [0_u64; MAX_MATERIALS];
        self.visit(Area::around(position, 0.0), |mark| {
            if let Some((index, _)) = mark.material {
                sums[usize::from(index) % MAX_MATERIALS] +=
                    (mark.cover(position) * FULL as f32) as u64;
            }
        });
        sums.map(|sum| (sum as f64 / f64::from(FULL)).min(1.0))
    }
}

/// The lattice's triangle under a place.
struct Triangle {
    corners: [DVec2; 3],
    shares: [f64; 3],
    /// The middle of its cell, which decides whether all of that is a hole.
    middle: DVec2,
}

impl Triangle {
    fn under(marks: &dyn MarkSource, position: DVec2) -> Self {
        let lattice = marks.lattice();
        let at = DVec2::from(lattice.fine.to_samples(position.into()));
        let [x, z] = lattice.fine.cells().clamp(at.floor().as_ivec2().into());
        let DVec2 { x: east, y: south } =
            (at - DVec2::from([x, z].map(f64::from))).clamp(DVec2::ZERO, DVec2::ONE);
        let (apex, shares) = match east + south <= 1.0 {
            true => ([x, z], [1.0 - east - south, east, south]),
            false => ([x + 1, z + 1], [east + south - 1.0, 1.0 - south, 1.0 - east]),
        };
        Self {
            corners: [apex, [x + 1, z], [x, z + 1]].map(|point| lattice.position(point)),
            shares,
            middle: lattice.position([x, z]) + lattice.fine.spacing / 2.0,
        }
    }
}
