//! Many 2D plants in one mesh.

use glam::Vec2;
use wold_core::Result;
use wold_core::noise::mix;

use super::FlatMesh;
use crate::Dna;
use crate::random::{child_key, random_signed, random_unit};

/// One 2D plant among others.
#[derive(Clone, Debug, PartialEq)]
pub struct Planting {
    /// The plant's DNA.
    pub dna: Dna,
    /// Picks the individual: another seed gives the same DNA another shape.
    pub seed: u32,
    /// From 0 for a seedling to 1 for a grown plant.
    pub age: f32,
    /// Where the plant's foot is, in metres.
    pub position: Vec2,
    /// An sRGB colour that the plant fades into, by as much as the alpha, to look far away.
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
pub struct Forest {
    /// How many large plants there are.
    pub count: u32,
    /// The length of the row, in metres.
    pub width: f32,
    /// Each seed gives another forest.
    pub seed: u32,
    /// The most young plants beside each large one. It is 2 by default.
    pub barnacles: u32,
    /// An sRGB colour that the plants fade into, by as much as the alpha, to look far away.
    pub haze: [u8; 4],
}

impl Forest {
    /// A row of `count` large plants over `width` metres.
    pub fn new(count: u32, width: f32, seed: u32) -> Self {
        Self { count, width, seed, barnacles: 2, haze: [0; 4] }
    }

    /// The forest's plants, with the oldest first, so that they are drawn at the back.
    pub fn plant(&self, species: &Dna) -> Vec<Planting> {
        let individual = |key: u32, x: f32, age: f32| Planting {
            age,
            haze: self.haze,
            ..Planting::new(species.varied(key), key, Vec2::X * x)
        };
        let mut plants = Vec::new();
        for index in 0..self.count {
            // Each large plant is jittered within its own stretch of the row.
            let key = child_key(self.seed, index);
            let stretches_along = index as f32 + 0.5 + 0.38 * random_signed(key, 0);
            let x = stretches_along * self.width / self.count as f32;
            plants.push(individual(key, x, mix(0.82, 1.0, random_unit(key, 1))));

            // Young ones stand on its two sides in turn, each pair farther out.
            let young_count = (self.barnacles as f32 * mix(0.4, 1.0, random_unit(key, 2))).ceil();
            for young in 0..young_count as u32 {
                let key = child_key(key, 10 + young);
                let side = if (young + index) % 2 == 0 { 1.0 } else { -1.0 };
                let spacing = species.height * mix(0.14, 0.3, random_unit(key, 0));
                let distance = spacing * (1 + young / 2) as f32;
                plants.push(individual(
                    key,
                    x + side * distance,
                    mix(0.25, 0.5, random_unit(key, 1)),
                ));
            }
        }
        plants.sort_by(|a, b| b.age.total_cmp(&a.age));
        plants
    }
}

impl FlatMesh {
    /// Grows several plants into one mesh, each in front of those before it.
    pub fn of(plants: &[Planting]) -> Result<Self> {
        let mut all = Self::default();
        for plant in plants {
            all.append(plant.dna.grow_flat(plant.seed, plant.age)?, plant.position, plant.haze);
        }
        Ok(all)
    }

    /// Adds another mesh in front, moved by `offset` and faded into `haze`.
    fn append(&mut self, other: Self, offset: Vec2, haze: [u8; 4]) {
        let first_vertex = self.positions.len() as u32;
        let faded = other.colors.iter().map(|colors| colors.map(|color| fade(color, haze)));
        self.colors.extend(faded);
        self.positions.extend(other.positions.iter().map(|&[x, y]| [x + offset.x, y + offset.y]));
        self.distances.extend(other.distances);
        self.sways.extend(other.sways);
        self.phases.extend(other.phases);
        self.indices.extend(other.indices.iter().map(|index| first_vertex + index));
    }
}

/// Blends `haze` over `color` by the haze's alpha. The colour keeps its own alpha.
fn fade(color: [u8; 4], haze: [u8; 4]) -> [u8; 4] {
    let [red, green, blue, alpha] = color;
    let [haze_red, haze_green, haze_blue, amount] = haze.map(u32::from);
    let blend =
        |own: u8, haze: u32| ((u32::from(own) * (255 - amount) + haze * amount) / 255) as u8;
    [blend(red, haze_red), blend(green, haze_green), blend(blue, haze_blue), alpha]
}
