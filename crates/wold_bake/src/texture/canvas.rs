//! A square of colour and relief that wraps round, on which shapes are drawn with a depth test.
//!
//! Lengths and heights are fractions of the square's side.

use super::{Color, Texel};

/// No normal leans further than this slope.
const MAX_SLOPE: f32 = 1.2;
/// No hollow loses more than this share of the light.
const MAX_SHADE: f32 = 0.6;
/// A hollow is measured against the heights this many times less than the side away.
const SHADE_RADII_PER_SIDE: usize = 128;

/// The height and colour of a place on a [`Canvas`].
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) height: f32,
    pub(super) color: Color,
}

/// A square of points that wraps round.
pub(super) struct Canvas {
    /// Points along a side, a power of two.
    size: usize,
    points: Vec<Point>,
}

impl Canvas {
    /// A canvas with the point that `background` gives each place.
    pub(super) fn new(size: usize, background: impl Fn([f32; 2]) -> Point) -> Self {
        let place = |index: usize| [index % size, index / size].map(|v| v as f32 / size as f32);
        Self { size, points: (0..size * size).map(|index| background(place(index))).collect() }
    }

    /// Draws a shape wherever it is higher than what is there.
    ///
    /// `half_size` is half of its length along `direction`, and half of its width. `shape` takes a
    /// place from −1 to 1 along and across that, and gives a point if the place is inside.
    pub(super) fn draw(
        &mut self,
        centre: [f32; 2],
        direction: [f32; 2],
        half_size: [f32; 2],
        shape: impl Fn(f32, f32) -> Option<Point>,
    ) {
        let size = self.size as f32;
        let [dx, dz] = direction;
        // Adding 1 keeps the coordinates positive.
        let [x, z] = centre.map(|v| (v + 1.0) * size);
        let [length, width] = half_size.map(|v| v * size);
        let reach_x = dx.abs() * length + dz.abs() * width;
        let reach_z = dz.abs() * length + dx.abs() * width;
        for row in (z - reach_z) as usize + 1..=(z + reach_z) as usize {
            for column in (x - reach_x) as usize + 1..=(x + reach_x) as usize {
                let east = column as f32 - x;
                let south = row as f32 - z;
                let along = (east * dx + south * dz) / length;
                let across = (south * dx - east * dz) / width;
                let index = self.index(column, row);
                if along.abs() <= 1.0
                    && across.abs() <= 1.0
                    && let Some(point) = shape(along, across)
                    && point.height > self.points[index].height
                {
                    self.points[index] = point;
                }
            }
        }
    }

    /// The index of the point in a column and row, which wrap round.
    fn index(&self, column: usize, row: usize) -> usize {
        (row & (self.size - 1)) * self.size + (column & (self.size - 1))
    }

    /// The finished texels, with normals from the relief and shade in its hollows.
    pub(super) fn texels(&self) -> Vec<Texel> {
        (0..self.points.len()).map(|index| self.texel(index)).collect()
    }

    fn texel(&self, index: usize) -> Texel {
        // Adding a side keeps the neighbours' coordinates positive.
        let x = index % self.size + self.size;
        let z = index / self.size + self.size;
        let height = |x: usize, z: usize| self.points[self.index(x, z)].height * self.size as f32;

        // The normal follows from central differences.
        let slope = |rise: f32| (rise / 2.0).clamp(-MAX_SLOPE, MAX_SLOPE);
        let east = slope(height(x + 1, z) - height(x - 1, z));
        let south = slope(height(x, z + 1) - height(x, z - 1));
        let length = (1.0 + east * east + south * south).sqrt();

        // A point is shaded by how far it lies below four others around it.
        let radius = (self.size / SHADE_RADII_PER_SIDE).max(1);
        let around = height(x - radius, z)
            + height(x + radius, z)
            + height(x, z - radius)
            + height(x, z + radius);
        let shade = 0.5 * (around / 4.0 - height(x, z)) / radius as f32;
        let occlusion = 1.0 - shade.clamp(0.0, MAX_SHADE);

        let point = self.points[index];
        Texel {
            color: point.color.map(|channel| channel * occlusion),
            height: point.height * 100.0,
            normal: [-east / length, -south / length],
            occlusion,
            roughness: 1.0,
        }
    }
}
