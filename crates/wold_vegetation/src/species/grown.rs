//! Species that grow from DNA.

use wold_core::Result;
use wold_core::noise::mix;
use wold_flora::Dna;

use super::{
    LEVEL_SHARES, PartMaterial, SeasonalFoliage, SpeciesMesh, SpeciesMeshes, SpeciesTexture,
    resized,
};

// The indices are into what `GrowthRecipe::textures` gives.
const BARK: PartMaterial = PartMaterial { texture: 0, normal_map: 2, ..PartMaterial::PLAIN };
pub(super) const FOLIAGE: PartMaterial =
    PartMaterial { texture: 1, is_leaf: true, ..PartMaterial::PLAIN };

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
        let sway = self.first_dna().sway().into();
        let meshes = SpeciesMeshes::with_default_distances(variants, sway, self.is_detail);
        Ok(SpeciesMeshes { sheds_leaves: self.sheds_leaves(), ..meshes })
    }

    /// What the seasons do to all variants.
    pub fn seasons(&self) -> SeasonalFoliage {
        SeasonalFoliage::of(self.first_dna())
    }

    fn sheds_leaves(&self) -> bool {
        self.first_dna().leaf_fall > 0.0
    }

    /// The DNA that gives all variants their textures and their sway.
    fn first_dna(&self) -> &Dna {
        let (dna, _seed, _age) = &self.individuals[0];
        dna
    }

    /// How many texels the textures have together.
    pub fn all_texels(&self) -> usize {
        let count = if self.sheds_leaves() { 4 } else { 3 };
        count * self.texels.pow(2)
    }

    /// Paints the bark's colour, the foliage's colour, the bark's normals and, for a species that
    /// sheds its leaves, the bare foliage, in that order.
    pub fn textures(&self) -> Vec<SpeciesTexture> {
        let painted = self.first_dna().textures();
        let mut textures = vec![
            SpeciesTexture::Color(resized(&painted.bark, self.texels)),
            SpeciesTexture::Color(resized(&painted.foliage, self.texels)),
            SpeciesTexture::Normals(resized(&painted.bark_normals, self.texels)),
        ];
        if self.sheds_leaves() {
            let bare = self.first_dna().bare_foliage();
            textures.push(SpeciesTexture::Color(resized(&bare, self.texels)));
        }
        textures
    }
}
