//! Species that grow from DNA.

use wold_core::Result;
use wold_core::noise::mix;
use wold_flora::Dna;

use super::{LEVEL_SHARES, PartMaterial, SpeciesMesh, SpeciesMeshes, SpeciesTexture, resized};

// The indices are into what `GrowthRecipe::textures` gives.
const BARK: PartMaterial = PartMaterial { texture: 0, normal_map: 2, ..PartMaterial::PLAIN };
const FOLIAGE: PartMaterial = PartMaterial { texture: 1, is_leaf: true, ..PartMaterial::PLAIN };

/// What to grow a species' variants from.
#[derive(Clone, Debug, PartialEq)]
pub struct GrowthRecipe {
    /// Each variant's DNA, seed and age. All use the textures of the first.
    pub individuals: Vec<(Dna, u32, f32)>,
    /// Whether the species is for a detail layer, which gets fewer triangles and no impostors.
    pub is_detail: bool,
    /// Texels along a side of each texture.
    pub texels: usize,
}

impl GrowthRecipe {
    /// A pool of `count` individuals, from the oldest of `ages` to the youngest.
    pub fn pool(dna: &Dna, count: usize, ages: [f32; 2], is_detail: bool) -> Self {
        let [youngest, oldest] = ages;
        let individuals = (0..count as u32).map(|index| {
            let youth = index as f32 / (count - 1).max(1) as f32;
            let individual = if index == 0 { dna.clone() } else { dna.varied(index) };
            let seed = index + 1;
            (individual, seed, mix(oldest, youngest, youth))
        });
        Self {
            individuals: individuals.collect(),
            is_detail,
            texels: if dna.height < 3.0 { 256 } else { 512 },
        }
    }

    /// Grows every variant at every level of detail. Only a grammar of the user's own can fail.
    pub fn meshes(&self) -> Result<SpeciesMeshes> {
        let mut variants = Vec::new();
        for (dna, seed, age) in &self.individuals {
            let plant = dna.grow(*seed, *age)?;
            let budget = SpeciesMeshes::triangle_budget(dna.height, self.is_detail);
            let levels = LEVEL_SHARES.map(|share| {
                let parts = plant.mesh((budget as f32 * share) as usize);
                let mut mesh = SpeciesMesh::default();
                mesh.add(&parts.wood, BARK);
                mesh.add(&parts.foliage, FOLIAGE);
                mesh
            });
            variants.push(levels.into());
        }
        Ok(SpeciesMeshes::with_default_distances(
            variants,
            self.first_dna().sway().into(),
            self.is_detail,
        ))
    }

    /// The DNA that gives all variants their textures and their sway.
    fn first_dna(&self) -> &Dna {
        let (dna, _seed, _age) = &self.individuals[0];
        dna
    }

    /// How many texels the three textures have together.
    pub fn all_texels(&self) -> usize {
        3 * self.texels.pow(2)
    }

    /// Paints the bark's colour, the foliage's colour and the bark's normals, in that order.
    pub fn textures(&self) -> Vec<SpeciesTexture> {
        let textures = self.first_dna().textures();
        let [bark, foliage, normals] = [&textures.bark, &textures.foliage, &textures.bark_normals]
            .map(|bitmap| resized(bitmap, self.texels));
        vec![
            SpeciesTexture::Color(bark),
            SpeciesTexture::Color(foliage),
            SpeciesTexture::Normals(normals),
        ]
    }
}
