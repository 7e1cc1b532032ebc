//! Many 2D plants in one mesh.

use glam::Vec2;
use wold_core::Result;
use wold_core::noise::mix;

use super::FlatMesh;
use crate::Dna;
use crate::math::{descend, lot, signed_lot};

/// One 2D plant among others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Planting {
    /// What it is.
    pub dna: Dna,
    /// Which individual.
    pub seed: u32,
    /// From 0 to 1.
    pub age: f32,
    /// Where its foot is, in metres.
    pub position: Vec2,
    /// An sRGB colour that it fades into, by as much as the alpha, to look far away.
    pub haze: [u8; 4],
}

impl Planting {
    /// A grown plant, with no haze.
    pub fn new(dna: Dna, seed: u32, position: Vec2) -> Self {
        Self { dna, seed, age: 1.0, position, haze: [0; 4] }
    }
}

/// A row of one species along x, from 0 to `width`, with no two alike.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forest {
    /// How many large plants there are.
    pub count: u32,
    /// In metres.
    pub width: f32,
    /// Each gives another forest.
    pub seed: u32,
    /// The most young plants beside each large one. It is 2 at first.
    pub barnacles: u32,
    /// As for a [`Planting`].
    pub haze: [u8; 4],
}

impl Forest {
    /// So many large plants over so many metres.
    pub fn new(count: u32, width: f32, seed: u32) -> Self {
        Self { count, width, seed, barnacles: 2, haze: [0; 4] }
    }

    /// Its plants, with the tallest at the back.
    pub fn plant(&self, species: &Dna) -> Vec<Planting> {
        let mut plants = Vec::new();
        for index in 0..self.count {
            let key = descend(self.seed, index);
            let x =
                (index as f32 + 0.5 + 0.38 * signed_lot(key, 0)) * self.width / self.count as f32;
            let mut plant = |key: u32, x: f32, age: f32| {
                plants.push(Planting {
                    age,
                    haze: self.haze,
                    ..Planting::new(species.varied(key), key, Vec2::X * x)
                })
            };
            plant(key, x, mix(0.82, 1.0, lot(key, 1)));
            for young in 0..(self.barnacles as f32 * mix(0.4, 1.0, lot(key, 2))).ceil() as u32 {
                let side = if (young + index) % 2 == 0 { 1.0 } else { -1.0 };
                let key = descend(key, 10 + young);
                let away = species.height * mix(0.14, 0.3, lot(key, 0)) * (1 + young / 2) as f32;
                plant(key, x + side * away, mix(0.25, 0.5, lot(key, 1)));
            }
        }
        plants.sort_by(|a, b| b.age.total_cmp(&a.age));
        plants
    }
}

impl FlatMesh {
    /// Grows them all into one mesh, each in front of those before it.
    pub fn of(plants: &[Planting]) -> Result<Self> {
        let mut all = Self::default();
        for Planting { dna, seed, age, position, haze } in plants {
            let (one, first) = (dna.grow_flat(*seed, *age)?, all.positions.len() as u32);
            let fade = |color: [u8; 4]| {
                std::array::from_fn(|channel| match channel {
                    3 => color[3],
                    _ => {
                        ((u32::from(color[channel]) * u32::from(255 - haze[3])
                            + u32::from(haze[channel]) * u32::from(haze[3]))
                            / 255) as u8
                    }
                })
            };
            all.positions
                .extend(one.positions.iter().map(|&[x, y]| [x + position.x, y + position.y]));
            all.colors.extend(one.colors.iter().map(|colors| colors.map(fade)));
            all.distances.extend(one.distances);
            all.sways.extend(one.sways);
            all.phases.extend(one.phases);
            all.indices.extend(one.indices.iter().map(|index| first + index));
        }
        Ok(all)
    }
}
