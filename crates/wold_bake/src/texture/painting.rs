//! A square of colour and relief that wraps round, and what can be painted on it.
//!
//! Lengths and heights are fractions of the square's side.

use wold_core::noise::{gradient_repeating, hash, mix, unit};

use super::Texel;

pub(super) type Color = [f32; 3];

pub(super) struct Painting {
    size: usize,
    points: Vec<(f32, Color)>,
}

/// A stream of seeded numbers.
pub(super) struct Dice(pub(super) u32, pub(super) i32);

impl Dice {
    pub(super) fn between(&mut self, low: f32, high: f32) -> f32 {
        self.1 += 1;
        mix(low, high, unit(self.0, self.1, 0))
    }

    pub(super) fn place(&mut self) -> [f32; 2] {
        [self.between(0.0, 1.0), self.between(0.0, 1.0)]
    }

    pub(super) fn direction(&mut self) -> [f32; 2] {
        libm::sincosf(self.between(0.0, std::f32::consts::TAU)).into()
    }
}

/// Octaves of noise that wrap round, the broadest with `count` features a side, a power of two.
pub(super) fn mottle(seed: u32, [u, v]: [f32; 2], count: i32, octaves: u32) -> f32 {
    let octave = |n: u32| {
        let scale = (count << n) as f32;
        let shift = 0.37 * n as f32;
        gradient_repeating(seed + n, u * scale + shift, v * scale + shift, (count << n) - 1)
            / (1.0 + n as f32)
    };
    0.6 * (0..octaves).map(octave).sum::<f32>()
}

/// The cell of a wrapping Voronoi pattern that a place is in.
pub(super) struct Facet {
    pub(super) bits: u32,
    /// From its seed point, in cells.
    pub(super) offset: [f32; 2],
    /// How much farther the next nearest seed point is, in cells.
    pub(super) margin: f32,
}

pub(super) fn facet(seed: u32, at: [f32; 2], counts: [i32; 2]) -> Facet {
    let [x, z] = [0, 1].map(|axis| (at[axis] + 1.0) * counts[axis] as f32);
    let (mut nearest, mut next, mut found) = (f32::MAX, f32::MAX, (0, [0.0; 2]));
    for row in z as i32 - 1..=z as i32 + 1 {
        for column in x as i32 - 1..=x as i32 + 1 {
            let bits = hash(seed, column & (counts[0] - 1), row & (counts[1] - 1));
            let jitter = |bits: u32| (bits & 255) as f32 / 255.0;
            let offset = [x - column as f32 - jitter(bits), z - row as f32 - jitter(bits >> 8)];
            let distance = offset[0] * offset[0] + offset[1] * offset[1];
            next = next.min(distance.max(nearest));
            if distance < nearest {
                (nearest, found) = (distance, (bits, offset));
            }
        }
    }
    Facet { bits: found.0, offset: found.1, margin: next.sqrt() - nearest.sqrt() }
}

pub(super) fn scaled(color: Color, by: f32) -> Color {
    color.map(|channel| channel * by)
}

pub(super) fn blend(a: Color, b: Color, t: f32) -> Color {
    std::array::from_fn(|channel| mix(a[channel], b[channel], t.clamp(0.0, 1.0)))
}

impl Painting {
    /// The height and colour that `at` gives each place.
    pub(super) fn new(size: usize, at: impl Fn([f32; 2]) -> (f32, Color)) -> Self {
        let place = |index: usize| [index % size, index / size].map(|v| v as f32 / size as f32);
        Self { size, points: (0..size * size).map(|index| at(place(index))).collect() }
    }

    /// Lays a shape where it is higher than what is there. `shape` takes a place from −1 to 1
    /// along and across `direction`, and gives a height and colour if that is inside it.
    pub(super) fn lay(
        &mut self,
        centre: [f32; 2],
        [dx, dz]: [f32; 2],
        [length, width]: [f32; 2],
        shape: impl Fn(f32, f32) -> Option<(f32, Color)>,
    ) {
        let size = self.size as f32;
        let [x, z] = centre.map(|v| (v + 1.0) * size);
        let (length, width) = (length * size, width * size);
        let reach = [dx.abs() * length + dz.abs() * width, dz.abs() * length + dx.abs() * width];
        for row in (z - reach[1]) as usize + 1..=(z + reach[1]) as usize {
            for column in (x - reach[0]) as usize + 1..=(x + reach[0]) as usize {
                let (east, south) = (column as f32 - x, row as f32 - z);
                let (along, across) =
                    ((east * dx + south * dz) / length, (south * dx - east * dz) / width);
                if along.abs() <= 1.0
                    && across.abs() <= 1.0
                    && let Some(new) = shape(along, across)
                {
                    let index = self.index(column, row);
                    let point = &mut self.points[index];
                    *point = if new.0 > point.0 { new } else { *point };
                }
            }
        }
    }

    fn index(&self, column: usize, row: usize) -> usize {
        (row & (self.size - 1)) * self.size + (column & (self.size - 1))
    }

    /// The finished texels, with normals from the relief and shade in its hollows.
    pub(super) fn texels(&self) -> Vec<Texel> {
        let (size, far) = (self.size, (self.size / 128).max(1));
        let texel = |index: usize| {
            let (x, z) = (index % size + size, index / size + size);
            let height = |x: usize, z: usize| self.points[self.index(x, z)].0 * size as f32;
            let slope = |rise: f32| (rise / 2.0).clamp(-1.2, 1.2);
            let (east, south) = (
                slope(height(x + 1, z) - height(x - 1, z)),
                slope(height(x, z + 1) - height(x, z - 1)),
            );
            let length = (1.0 + east * east + south * south).sqrt();
            let around =
                height(x - far, z) + height(x + far, z) + height(x, z - far) + height(x, z + far);
            let open = 1.0 - (0.5 * (around / 4.0 - height(x, z)) / far as f32).clamp(0.0, 0.6);
            let (relief, color) = self.points[index];
            let [red, green, blue] = scaled(color, open);
            [red, green, blue, relief * 100.0, -east / length, -south / length, open, 0.0]
        };
        (0..size * size).map(texel).collect()
    }
}
