//! Plants in the plane: one mesh, with no textures.

mod forest;
mod shapes;

use glam::{Vec2, Vec3, Vec4};
use wold_core::Result;
use wold_mesh::rasterise;

pub use self::forest::{Forest, Planting};
use crate::color::linear;
use crate::skeleton::Skeleton;
use crate::sprite::{Frame, bounds_of};
use crate::{Dna, Space, Sprite};

/// One 2D plant, or many. Triangles are drawn in order, each over those before it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FlatMesh {
    /// In metres.
    pub positions: Vec<[f32; 2]>,
    /// Two sRGB colours for each vertex. It shows the first at a distance of 0, and the second at 1.
    pub colors: Vec<[[u8; 4]; 2]>,
    /// How far each vertex is from its plant's foot, along the wood, from 0 to 1.
    pub distances: Vec<f32>,
    /// The metres that a gale moves each vertex with its trunk, its branch and its leaf.
    pub sways: Vec<[f32; 3]>,
    /// Where in its swing each vertex's branch is, and its leaf, in turns.
    pub phases: Vec<[f32; 2]>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Dna {
    /// Grows an individual in 2D. `age` runs from 0, a seedling, to 1. Only a grammar of the
    /// user's own can fail.
    pub fn grow_flat(&self, seed: u32, age: f32) -> Result<FlatMesh> {
        Ok(shapes::mesh(&Skeleton::grow(self, seed, age, Space::Flat)?))
    }
}

impl FlatMesh {
    /// The least and greatest corner of a box round it.
    pub fn bounds(&self) -> [Vec2; 2] {
        bounds_of(self.positions.iter().copied().map(Vec2::from))
    }

    /// Its picture, with `pixels` along the longer side.
    pub fn sprite(&self, pixels: usize) -> Sprite {
        self.sprite_in(Frame::round(self.bounds(), pixels))
    }

    /// A vertex's sRGB colour, from 0 to 255.
    pub(crate) fn color(&self, vertex: usize) -> Vec4 {
        let [near, far] = self.colors[vertex].map(|color| Vec4::from(color.map(f32::from)));
        near + (far - near) * self.distances[vertex]
    }

    pub(crate) fn sprite_in(&self, frame: Frame) -> Sprite {
        let mut canvas = frame.canvas();
        for triangle in self.indices.chunks_exact(3) {
            let corners = [0, 1, 2].map(|corner| triangle[corner] as usize);
            let [a, b, c] = corners.map(|corner| self.color(corner));
            rasterise(
                canvas.size(),
                corners.map(|corner| frame.on_canvas(self.positions[corner].into())),
                |index, Vec3 { x, y, z }| {
                    canvas.paint(
                        index,
                        linear((a * x + b * y + c * z + 0.5).to_array().map(|value| value as u8)),
                        1.0,
                    );
                },
            );
        }
        frame.finish(&canvas)
    }
}
