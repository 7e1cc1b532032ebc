//! Plants in three dimensions.

mod cards;
mod crown;
mod picture;
mod wood;

use glam::Vec3;
use wold_core::Result;
use wold_mesh::Geometry;

use self::cards::Cards;
use self::crown::Crown;
use self::wood::Tubes;
use crate::skeleton::Skeleton;
use crate::{Dna, Space};

/// Each level of detail's share of the first one's triangles.
const LEVELS: [f32; 4] = [1.0, 0.3, 0.09, 0.025];
/// Of a budget that cannot have all, the share that wood may take from leaves.
const WOOD_SHARE: f32 = 0.36;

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
    /// It wears the bark textures, and has tangents.
    pub wood: Geometry,
    /// It wears the foliage texture. Draw both sides, with the same normal on each.
    pub foliage: Geometry,
}

impl Dna {
    /// Grows an individual in 3D. `age` runs from 0, a seedling, to 1. Only a grammar of the
    /// user's own can fail.
    pub fn grow(&self, seed: u32, age: f32) -> Result<Plant> {
        let skeleton = Skeleton::grow(self, seed, age, Space::Solid)?;
        Ok(Plant { crown: Crown::of(&skeleton), skeleton })
    }
}

impl Plant {
    /// A smaller budget is taken as this.
    pub const MIN_TRIANGLES: usize = 24;

    /// The finest mesh that has at most `triangles`. `usize::MAX` gives all its detail.
    pub fn mesh(&self, triangles: usize) -> PlantMesh {
        let (tubes, cards) = self.plan(triangles);
        PlantMesh {
            wood: tubes.mesh(&self.skeleton, &self.crown),
            foliage: cards.mesh(&self.skeleton, &self.crown),
        }
    }

    /// Four levels of detail with one silhouette. The first has at most `triangles`, and each
    /// other about 0.3 times as many as the one before.
    pub fn levels(&self, triangles: usize) -> Vec<PlantMesh> {
        let finest = self.mesh(triangles);
        let count = finest.triangles() as f32;
        let coarser = LEVELS[1..].iter().map(|share| self.mesh((count * share) as usize));
        std::iter::once(finest).chain(coarser).collect()
    }

    /// How many triangles [`Self::mesh`] would give, without making them.
    #[cfg(feature = "export")]
    pub(crate) fn triangle_count(&self, triangles: usize) -> usize {
        let (tubes, cards) = self.plan(triangles);
        tubes.triangles + cards.triangles
    }

    fn plan(&self, triangles: usize) -> (Tubes, Cards) {
        let (skeleton, budget) = (&self.skeleton, triangles.max(Self::MIN_TRIANGLES));
        let (tubes, cards) = (Tubes::finest(skeleton), Cards::within(skeleton, usize::MAX));
        if tubes.triangles + cards.triangles <= budget {
            return (tubes, cards);
        }
        let share = WOOD_SHARE
            .min(tubes.triangles as f32 / (tubes.triangles + cards.triangles) as f32)
            .max(0.15);
        let tubes = Tubes::within(
            skeleton,
            ((budget as f32 * share) as usize).max(budget.saturating_sub(cards.triangles)),
        );
        let cards = Cards::within(skeleton, budget - tubes.triangles);
        (tubes, cards)
    }
}

impl PlantMesh {
    /// Those of both parts.
    pub fn triangles(&self) -> usize {
        (self.wood.indices.len() + self.foliage.indices.len()) / 3
    }

    /// The least and greatest corner of a box round it and its foot.
    pub fn bounds(&self) -> [Vec3; 2] {
        let ([low, high], [other_low, other_high]) = (self.wood.bounds(), self.foliage.bounds());
        [low.min(other_low).min(Vec3::ZERO), high.max(other_high).max(Vec3::ZERO)]
    }
}

/// Filling one in is quicker than growing it.
fn blank(vertices: usize, triangles: usize) -> Geometry {
    Geometry {
        indices: vec![0; triangles * 3],
        positions: vec![[0.0; 3]; vertices],
        normals: vec![[0.0; 3]; vertices],
        uvs: [vec![[0.0; 2]; vertices], vec![[0.0; 2]; vertices]],
        colors: vec![[0.0; 4]; vertices],
        ..Geometry::default()
    }
}
