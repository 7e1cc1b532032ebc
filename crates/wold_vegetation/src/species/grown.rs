//! Species that grow from DNA.

use wold_core::Result;
use wold_core::noise::mix;
use wold_flora::Dna;

use super::{Form, LEVEL_SHARES, Mesh, Texture, Wear, resized};

const BARK: Wear = Wear { normals: 2, ..Wear::PLAIN };
const FOLIAGE: Wear = Wear { texture: 1, is_leaf: true, ..Wear::PLAIN };

/// How a species is grown.
#[derive(Clone, Debug, PartialEq)]
pub struct Growing {
    /// Each variant's DNA, seed and age. All wear the textures of the first.
    pub individuals: Vec<(Dna, u32, f32)>,
    /// As in its layer.
    pub is_detail: bool,
    /// Texels along a side of its textures.
    pub texels: usize,
}

impl Growing {
    /// A pool of `count` individuals, from the oldest of `ages` to the youngest.
    pub fn pool(dna: &Dna, count: usize, ages: [f32; 2], is_detail: bool) -> Self {
        let individuals = (0..count as u32).map(|index| {
            let youth = index as f32 / (count - 1).max(1) as f32;
            (
                if index == 0 { dna.clone() } else { dna.varied(index) },
                index + 1,
                mix(ages[1], ages[0], youth),
            )
        });
        Self {
            individuals: individuals.collect(),
            is_detail,
            texels: if dna.height < 3.0 { 256 } else { 512 },
        }
    }

    /// Its meshes. Only a grammar of the user's own can fail.
    pub fn form(&self) -> Result<Form> {
        let first = &self.individuals[0].0;
        let variants = self.individuals.iter().map(|(dna, seed, age)| {
            let (plant, budget) =
                (dna.grow(*seed, *age)?, Form::triangles(dna.height, self.is_detail));
            let levels = LEVEL_SHARES.map(|share| {
                let (parts, mut mesh) =
                    (plant.mesh((budget as f32 * share) as usize), Mesh::default());
                mesh.add(&parts.wood, BARK);
                mesh.add(&parts.foliage, FOLIAGE);
                mesh
            });
            Ok(levels.into())
        });
        Ok(Form::usual(variants.collect::<Result<_>>()?, first.sway().into(), self.is_detail))
    }

    /// The texels of all its textures.
    pub fn all_texels(&self) -> usize {
        3 * self.texels.pow(2)
    }

    /// Paints its textures.
    pub fn textures(&self) -> Vec<Texture> {
        let textures = self.individuals[0].0.textures();
        let [bark, foliage, normals] = [&textures.bark, &textures.foliage, &textures.bark_normals]
            .map(|bitmap| resized(bitmap, self.texels));
        vec![Texture::Color(bark), Texture::Color(foliage), Texture::Normals(normals)]
    }
}
