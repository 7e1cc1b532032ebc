//! Plants in three dimensions: tubes of wood and cards of foliage, at any budget of triangles.

mod card_plan;
mod cards;
mod crown;
mod render;
mod tube_plan;
mod tubes;

use glam::Vec3;
use wold_core::Result;
use wold_mesh::Geometry;

use self::card_plan::CardPlan;
use self::crown::Crown;
use self::tube_plan::TubePlan;
use crate::skeleton::Skeleton;
use crate::{Dna, Space};

/// Each level of detail's share of the first one's triangles.
const LEVEL_SHARES: [f32; 4] = [1.0, 0.3, 0.09, 0.025];
/// The most that wood takes of a tight budget, unless the foliage leaves more.
const MAX_WOOD_SHARE: f32 = 0.36;
/// The least that wood is offered of a tight budget.
const MIN_WOOD_SHARE: f32 = 0.15;

/// One 3D plant at one age, ready to be meshed at any detail.
#[derive(Clone, Debug)]
pub struct Plant {
    skeleton: Skeleton,
    crown: Crown,
}

/// One level of detail of a [`Plant`]. Either part may be empty.
///
/// Both have normals, colours that multiply their texture, and wind weights as their second
/// texture coordinates: how far a vertex sways with its branch, and how far it flutters, each from
/// 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlantMesh {
    /// The trunks, branches and roots. They use the bark textures, and have tangents.
    pub wood: Geometry,
    /// The leaves and flowers, which use the foliage texture. Draw both sides, with the same normal on each.
    pub foliage: Geometry,
}

impl Dna {
    /// Grows an individual in 3D. `age` runs from 0, a seedling, to 1. Only a grammar of the
    /// user's own can fail.
    pub fn grow(&self, seed: u32, age: f32) -> Result<Plant> {
        let skeleton = Skeleton::grow(self, seed, age, Space::Solid)?;
        Ok(Plant { crown: Crown::new(&skeleton), skeleton })
    }
}

impl Plant {
    /// The least budget of triangles. A smaller one is taken as this.
    pub const MIN_TRIANGLES: usize = 24;

    /// The finest mesh that has at most `triangles`. `usize::MAX` gives all its detail.
    pub fn mesh(&self, triangles: usize) -> PlantMesh {
        let (wood, foliage) = self.plan(triangles);
        PlantMesh {
            wood: tubes::mesh(&wood, &self.skeleton, &self.crown),
            foliage: cards::mesh(&foliage, &self.skeleton, &self.crown),
        }
    }

    /// Four levels of detail with one silhouette. The first has at most `triangles`, and each
    /// other about 0.3 times as many as the one before.
    pub fn levels(&self, triangles: usize) -> Vec<PlantMesh> {
        let finest = self.mesh(triangles);
        let count = finest.triangles() as f32;
        let coarser = LEVEL_SHARES[1..].iter().map(|share| self.mesh((count * share) as usize));
        std::iter::once(finest).chain(coarser).collect()
    }

    /// How many triangles [`Self::mesh`] would give, without making them.
    #[cfg(feature = "export")]
    pub(crate) fn triangle_count(&self, triangles: usize) -> usize {
        let (wood, foliage) = self.plan(triangles);
        wood.triangle_count + foliage.triangle_count
    }

    /// Divides a budget of triangles between the wood and the foliage.
    fn plan(&self, triangles: usize) -> (TubePlan, CardPlan) {
        let skeleton = &self.skeleton;
        let budget = triangles.max(Self::MIN_TRIANGLES);
        let finest_wood = TubePlan::finest(skeleton);
        let finest_foliage = CardPlan::within(skeleton, usize::MAX);
        let finest_total = finest_wood.triangle_count + finest_foliage.triangle_count;
        if finest_total <= budget {
            return (finest_wood, finest_foliage);
        }

        let natural_share = finest_wood.triangle_count as f32 / finest_total as f32;
        let wood_share = natural_share.clamp(MIN_WOOD_SHARE, MAX_WOOD_SHARE);
        let left_by_foliage = budget.saturating_sub(finest_foliage.triangle_count);
        let wood_budget = ((budget as f32 * wood_share) as usize).max(left_by_foliage);
        let wood = TubePlan::within(skeleton, wood_budget);
        let foliage = CardPlan::within(skeleton, budget - wood.triangle_count);
        (wood, foliage)
    }
}

impl PlantMesh {
    /// How many triangles the wood and the foliage have together.
    pub fn triangles(&self) -> usize {
        (self.wood.indices.len() + self.foliage.indices.len()) / 3
    }

    /// The least and greatest corner of a box round the mesh and the plant's foot.
    pub fn bounds(&self) -> [Vec3; 2] {
        let [wood_low, wood_high] = self.wood.bounds();
        let [foliage_low, foliage_high] = self.foliage.bounds();
        [wood_low.min(foliage_low).min(Vec3::ZERO), wood_high.max(foliage_high).max(Vec3::ZERO)]
    }
}

/// Geometry of a given size, to fill in. That is faster than pushing onto each attribute.
fn zeroed_geometry(vertices: usize, triangles: usize) -> Geometry {
    Geometry {
        indices: vec![0; triangles * 3],
        positions: vec![[0.0; 3]; vertices],
        normals: vec![[0.0; 3]; vertices],
        uvs: [vec![[0.0; 2]; vertices], vec![[0.0; 2]; vertices]],
        colors: vec![[0.0; 4]; vertices],
        ..Geometry::default()
    }
}
