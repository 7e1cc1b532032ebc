//! What stamps add to the answers about a place.

use glam::DVec2;

use crate::primitives::{
    FIXED_ONE, HeightSum, PrimitiveSource, StampLattice, StampPrimitive, is_hole,
};
use crate::stamps::Owner;
use crate::{Area, MAX_MATERIALS, Terrain};

/// The stamped ground at a place.
#[derive(Clone, Copy)]
pub(crate) struct StampedPoint {
    /// In metres. In a hole, it is where the ground would be.
    pub(crate) height: f64,
    pub(crate) is_hole: bool,
}

impl<'a> Terrain<'a> {
    /// This ground with the stamps that `stamps` holds.
    #[must_use]
    #[inline]
    pub fn with_stamps(self, stamps: &'a dyn PrimitiveSource) -> Self {
        Self { stamps: Some(stamps), ..self }
    }

    /// This ground without its stamps.
    #[must_use]
    pub fn untouched(self) -> Self {
        Self { stamps: None, ..self }
    }

    /// The height in metres, on the same triangles that are drawn. It is `None` in a hole too.
    #[inline]
    pub fn height(&self, position: DVec2) -> Option<f64> {
        self.stamped(position, None).filter(|ground| !ground.is_hole).map(|ground| ground.height)
    }

    /// The answer of [`Self::height`], for a caller that already has [`Self::untouched_height`].
    pub fn height_from_untouched(&self, position: DVec2, untouched_height: f64) -> Option<f64> {
        let Some(stamps) = self.stamps else { return Some(untouched_height) };
        let ground = self.sum_stamps(stamps, position, untouched_height, None);
        (!ground.is_hole).then_some(ground.height)
    }

    /// A quick test, which is false only where no stamp moves the ground or makes a hole.
    #[inline]
    pub fn may_be_reshaped(&self, position: DVec2) -> bool {
        self.stamps.is_some_and(|stamps| stamps.may_reshape(position))
    }

    /// Whether a stamp has taken the ground away.
    pub fn is_hole(&self, position: DVec2) -> bool {
        self.stamped(position, None).is_some_and(|ground| ground.is_hole)
    }

    /// The height at which the object `owner` rests. Holes are ignored, and so is the depth that
    /// its own stamps dig.
    pub fn resting_height(&self, position: DVec2, owner: Owner) -> Option<f64> {
        Some(self.stamped(position, Some(owner))?.height)
    }

    /// The sum of the stamps' tints, from 0 to 1.
    pub fn tint(&self, position: DVec2) -> f32 {
        let mut sum = 0_u32;
        self.visit_primitives(Area::around(position, 0.0), |primitive| {
            let tint = primitive.tint * primitive.influence(position).weight.max(0.0);
            sum = sum.saturating_add((tint * FIXED_ONE as f32) as u32);
        });
        sum.min(FIXED_ONE) as f32 / FIXED_ONE as f32
    }

    /// Calls `each` with every stamp primitive whose area overlaps `area`, if that is finite.
    pub(crate) fn visit_primitives(&self, area: Area, mut each: impl FnMut(&StampPrimitive)) {
        if let Some(stamps) = self.stamps
            && area.size().is_finite()
        {
            stamps.visit(area, 0.0, &mut each);
        }
    }

    /// The stamped ground at `position`. The stamps of `resting` level the ground, and do not dig.
    #[inline]
    pub(crate) fn stamped(&self, position: DVec2, resting: Option<Owner>) -> Option<StampedPoint> {
        let height = self.untouched_height(position)?;
        Some(match self.stamps {
            Some(stamps) if stamps.may_reshape(position) => {
                self.sum_stamps(stamps, position, height, resting)
            }
            _ => StampedPoint { height, is_hole: false },
        })
    }

    /// Sums the stamps at the corners of the lattice triangle under `position`, and interpolates.
    #[inline]
    fn sum_stamps(
        &self,
        stamps: &dyn PrimitiveSource,
        position: DVec2,
        untouched_height: f64,
        resting: Option<Owner>,
    ) -> StampedPoint {
        let lattice = stamps.lattice();
        let max_depth = stamps.max_depth();
        // Most places have no stamp, so the triangle is found only once one turns up.
        let mut triangle = None;
        let mut sums = [HeightSum::default(); 3];
        let mut hole_sum = 0_u32;
        stamps.visit(Area::around(position, lattice.fine.spacing), 0.0, &mut |primitive| {
            if !primitive.reshapes() {
                return;
            }
            let triangle =
                triangle.get_or_insert_with(|| LatticeTriangle::under(lattice, position));
            hole_sum = hole_sum.saturating_add(primitive.hole_at(triangle.cell_middle));
            if primitive.has_relief() {
                let is_resting = Some(primitive.owner) == resting;
                let max_depth = if is_resting { f32::INFINITY } else { max_depth };
                for (sum, corner) in sums.iter_mut().zip(triangle.corners) {
                    sum.add(primitive, corner, max_depth);
                }
            }
        });
        let Some(LatticeTriangle { corners, weights, .. }) = triangle else {
            return StampedPoint { height: untouched_height, is_hole: false };
        };

        // The untouched ground is a plane across the triangle. So if all corners are pulled alike,
        // the height at `position` serves for each, and theirs need not be looked up.
        let is_even = sums.iter().all(|sum| sum.pull() == sums[0].pull());
        let rises = (0..3).map(|corner| {
            let height = if !is_even && sums[corner].pull() > 0.0 {
                self.untouched_height(corners[corner]).unwrap_or(untouched_height)
            } else {
                untouched_height
            };
            weights[corner] * sums[corner].rise(height, max_depth)
        });
        StampedPoint { height: untouched_height + rises.sum::<f64>(), is_hole: is_hole(hole_sum) }
    }

    /// The rise over run of the stamped ground along x and z, by central differences.
    pub(crate) fn stamped_slope(&self, position: DVec2, untouched_slope: DVec2) -> DVec2 {
        let Some(stamps) = self.stamps else { return untouched_slope };
        let Some(height) = self.untouched_height(position) else { return untouched_slope };
        let step = stamps.lattice().fine.spacing;
        let max_depth = stamps.max_depth();
        let places = [DVec2::X, -DVec2::X, DVec2::Y, -DVec2::Y].map(|side| position + side * step);
        let mut sums = [HeightSum::default(); 4];
        self.visit_primitives(Area::around(position, step), |primitive| {
            for (sum, place) in sums.iter_mut().zip(places) {
                sum.add(primitive, place, max_depth);
            }
        });
        let [east, west, south, north] = std::array::from_fn(|side| {
            let untouched_height = height + untouched_slope.dot(places[side] - position);
            sums[side].rise(untouched_height, max_depth)
        });
        untouched_slope + DVec2::new(east - west, south - north) / (2.0 * step)
    }

    /// How much of the ground the stamps cover with each material, from 0 to 1.
    pub(crate) fn stamp_coverage(&self, position: DVec2) -> [f64; MAX_MATERIALS] {
        let mut sums = [0_u64; MAX_MATERIALS];
        self.visit_primitives(Area::around(position, 0.0), |primitive| {
            if let Some((index, _)) = primitive.material {
                sums[usize::from(index) % MAX_MATERIALS] +=
                    (primitive.coverage(position) * FIXED_ONE as f32) as u64;
            }
        });
        sums.map(|sum| (sum as f64 / f64::from(FIXED_ONE)).min(1.0))
    }
}

/// The triangle of the stamps' lattice that lies under a place.
struct LatticeTriangle {
    corners: [DVec2; 3],
    /// The place's barycentric weight for each corner.
    weights: [f64; 3],
    /// The middle of the triangle's cell, which decides whether all of that cell is a hole.
    cell_middle: DVec2,
}

impl LatticeTriangle {
    fn under(lattice: &StampLattice, position: DVec2) -> Self {
        let at = DVec2::from(lattice.fine.to_samples(position.into()));
        let [x, z] = lattice.fine.cells().clamp(at.floor().as_ivec2().into());
        let DVec2 { x: east, y: south } =
            (at - DVec2::from([x, z].map(f64::from))).clamp(DVec2::ZERO, DVec2::ONE);
        // Both triangles of a cell have the two corners on its diagonal, and differ in the third.
        let (apex, weights) = if east + south <= 1.0 {
            ([x, z], [1.0 - east - south, east, south])
        } else {
            ([x + 1, z + 1], [east + south - 1.0, 1.0 - south, 1.0 - east])
        };
        Self {
            corners: [apex, [x + 1, z], [x, z + 1]].map(|point| lattice.position(point)),
            weights,
            cell_middle: lattice.position([x, z]) + lattice.fine.spacing / 2.0,
        }
    }
}
