//! Fits a plant's foliage to a budget of triangles: first by coarser cards, and then by fewer.

use crate::random::low_discrepancy;
use crate::skeleton::Skeleton;

/// The most quads along a spray.
const MAX_SEGMENTS: usize = 7;
/// The most quads along a spray, on a plant that has over [`MANY_SPRAYS`].
const MAX_SEGMENTS_OF_MANY: usize = 4;
const MANY_SPRAYS: usize = 300;
pub(super) const FLOWER_TRIANGLES: usize = 4;

/// How finely foliage is tessellated, and how much of it is kept.
pub(super) struct CardPlan {
    /// The quads along each spray.
    pub(super) segments: usize,
    /// Whether a card is creased along its stalk, so that it shows from the side too.
    pub(super) is_folded: bool,
    /// The share of the sprays, flowers and polygons that are kept.
    pub(super) kept_share: f32,
    /// The most triangles that the mesh will have.
    pub(super) triangle_count: usize,
}

/// The indices of the organs that a plan keeps, and the size of their mesh.
pub(super) struct CardSelection {
    pub(super) sprays: Vec<usize>,
    pub(super) flowers: Vec<usize>,
    pub(super) polygons: Vec<usize>,
    pub(super) vertex_count: usize,
    pub(super) triangle_count: usize,
}

/// The size of a mesh, or of one organ in it.
#[derive(Clone, Copy, Default)]
struct MeshSize {
    vertices: usize,
    triangles: usize,
}

impl MeshSize {
    /// The size of a fan with so many corners round its hub.
    fn of_fan(corners: usize) -> Self {
        Self { vertices: corners + 1, triangles: corners }
    }
}

impl CardPlan {
    /// The finest plan that has at most `budget` triangles.
    pub(super) fn within(skeleton: &Skeleton, budget: usize) -> Self {
        // Long sprays that droop need more segments to follow their curves.
        let dna = &skeleton.dna;
        let wanted_segments = (1.0 + 20.0 * dna.spray_share() * (0.15 + dna.droop)) as usize;
        let has_many = skeleton.sprays.len() > MANY_SPRAYS;
        let most = wanted_segments.min(if has_many { MAX_SEGMENTS_OF_MANY } else { MAX_SEGMENTS });
        let fewest = most.div_ceil(3).min(2);

        let polygon_triangles: usize =
            skeleton.polygons.iter().map(|polygon| polygon.corners.len()).sum();
        let other_triangles = skeleton.flowers.len() * FLOWER_TRIANGLES + polygon_triangles;
        let keeping_all = |segments: usize, is_folded: bool| {
            let per_segment = if is_folded { 4 } else { 2 };
            let triangle_count = other_triangles + skeleton.sprays.len() * segments * per_segment;
            Self { segments, is_folded, kept_share: 1.0, triangle_count }
        };

        let folded = (most.div_ceil(2)..=most).rev().map(|segments| keeping_all(segments, true));
        let flat = (fewest..=most).rev().map(|segments| keeping_all(segments, false));
        if let Some(plan) = folded.chain(flat).find(|plan| plan.triangle_count <= budget) {
            return plan;
        }
        let coarsest = keeping_all(fewest, false);
        let kept_share = budget as f32 / coarsest.triangle_count as f32;
        Self { kept_share, triangle_count: budget, ..coarsest }
    }

    /// Picks the organs to keep. Sprays have the first claim on the budget, and polygons the last.
    pub(super) fn select(&self, skeleton: &Skeleton) -> CardSelection {
        let columns = if self.is_folded { 3 } else { 2 };
        let spray_size = MeshSize {
            vertices: (self.segments + 1) * columns,
            triangles: self.segments * (columns - 1) * 2,
        };
        let flower_size = MeshSize::of_fan(FLOWER_TRIANGLES);
        let polygon_size = |index: usize| MeshSize::of_fan(skeleton.polygons[index].corners.len());

        let mut total = MeshSize::default();
        let sprays = self.keep_evenly(skeleton.sprays.len(), |_| spray_size, &mut total);
        let flowers = self.keep_evenly(skeleton.flowers.len(), |_| flower_size, &mut total);
        let polygons = self.keep_evenly(skeleton.polygons.len(), polygon_size, &mut total);
        CardSelection {
            sprays,
            flowers,
            polygons,
            vertex_count: total.vertices,
            triangle_count: total.triangles,
        }
    }

    /// An evenly spread share of the indices below `count`, as far as they fit the budget. Their sizes are added to `total`.
    fn keep_evenly(
        &self,
        count: usize,
        size_of: impl Fn(usize) -> MeshSize,
        total: &mut MeshSize,
    ) -> Vec<usize> {
        let mut kept = Vec::with_capacity(count);
        for index in (0..count).filter(|&index| low_discrepancy(index) < self.kept_share) {
            let size = size_of(index);
            if total.triangles + size.triangles <= self.triangle_count {
                total.vertices += size.vertices;
                total.triangles += size.triangles;
                kept.push(index);
            }
        }
        kept
    }
}
