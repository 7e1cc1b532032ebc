//! Plants in the plane: one mesh, with no textures.

mod flowers;
mod forest;
mod leaves;
mod painter;
mod wood;

use glam::{Vec2, Vec4};
use wold_core::Result;
use wold_mesh::rasterise;

pub use self::forest::{Forest, Planting};
use crate::color::srgb_to_linear;
use crate::skeleton::Skeleton;
use crate::sprite::{Viewport, bounds_of};
use crate::{Dna, Space, Sprite};

/// One 2D plant, or many. Triangles are drawn in order, each over those before it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FlatMesh {
    /// Each vertex's x and y, in metres.
    pub positions: Vec<[f32; 2]>,
    /// Two sRGB colours for each vertex. It shows the first at a distance of 0, and the second at 1.
    pub colors: Vec<[[u8; 4]; 2]>,
    /// How far each vertex is from its plant's foot, along the wood, from 0 to 1.
    pub distances: Vec<f32>,
    /// The metres that a gale moves each vertex with its trunk, its branch and its leaf.
    pub sways: Vec<[f32; 3]>,
    /// Where in its swing each vertex's branch is, and its leaf, in turns.
    pub phases: Vec<[f32; 2]>,
    /// Three vertex indices for each triangle.
    pub indices: Vec<u32>,
}

impl Dna {
    /// Grows an individual in 2D. `age` runs from 0, a seedling, to 1. Only a grammar of the
    /// user's own can fail.
    pub fn grow_flat(&self, seed: u32, age: f32) -> Result<FlatMesh> {
        Ok(painter::paint(&Skeleton::grow(self, seed, age, Space::Flat)?))
    }
}

impl FlatMesh {
    /// The least and greatest corner of a box round the mesh.
    pub fn bounds(&self) -> [Vec2; 2] {
        bounds_of(self.positions.iter().copied().map(Vec2::from))
    }

    /// Renders the mesh, with `pixels` along the picture's longer side.
    pub fn sprite(&self, pixels: usize) -> Sprite {
        self.render(Viewport::fit(self.bounds(), pixels))
    }

    /// A vertex's sRGB colour, from 0 to 255.
    pub(crate) fn color(&self, vertex: usize) -> Vec4 {
        let [near, far] = self.colors[vertex].map(|color| Vec4::from(color.map(f32::from)));
        near + (far - near) * self.distances[vertex]
    }

    /// Renders what `viewport` frames of the mesh.
    pub(crate) fn render(&self, viewport: Viewport) -> Sprite {
        let mut canvas = viewport.canvas();
        let (triangles, _) = self.indices.as_chunks::<3>();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| self.color(vertex as usize));
            let corners =
                triangle.map(|vertex| viewport.project(self.positions[vertex as usize].into()));
            rasterise(canvas.size(), corners, |index, weights| {
                let color = a * weights.x + b * weights.y + c * weights.z;
                let rounded = (color + 0.5).to_array().map(|value| value as u8);
                canvas.paint(index, srgb_to_linear(rounded), 1.0);
            });
        }
        viewport.resolve(&canvas)
    }
}
