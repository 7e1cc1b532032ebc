//! A small CPU rasteriser, for sprites and generated textures.

use glam::{I64Vec2, Vec2, Vec3, Vec4};

use crate::{Bitmap, to_srgb};

/// The fixed-point steps in one pixel.
const SUBPIXELS: i64 = 256;
/// Corners are clamped to this many pixels from the origin, so that no product overflows.
const MAX_COORDINATE: f32 = 1e6;

/// A triangle's edge, in subpixels.
#[derive(Clone, Copy)]
struct Edge {
    start: I64Vec2,
    /// Signed so that the edge function is positive inside the triangle.
    direction: I64Vec2,
    /// The least value of the edge function that is inside. Of two triangles that share an edge,
    /// one has 0 here and the other 1, which is the fill rule.
    bias: i64,
}

/// Calls `visit` with the index and barycentric weights of each pixel whose centre a triangle covers.
///
/// Corners are in pixels from the top left, and wind either way. Triangles that share an edge
/// cover each pixel on it once.
#[inline]
pub fn rasterise(
    [width, height]: [usize; 2],
    corners: [Vec2; 3],
    mut visit: impl FnMut(usize, Vec3),
) {
    let limit = Vec2::splat(MAX_COORDINATE);
    let [a, b, c] =
        corners.map(|corner| (corner.clamp(-limit, limit) * SUBPIXELS as f32).as_i64vec2());
    let double_area = (b - a).perp_dot(c - a);
    if double_area == 0 {
        return;
    }

    // The pixels whose centres lie in the triangle's bounding box.
    let low = ((a.min(b).min(c) + SUBPIXELS / 2 - 1) / SUBPIXELS).max(I64Vec2::ZERO);
    let high = ((a.max(b).max(c) + SUBPIXELS / 2) / SUBPIXELS)
        .min(I64Vec2::new(width as i64, height as i64));

    // Pineda's edge functions: each is proportional to the weight of the opposite corner.
    let edges = [(b, c), (c, a), (a, b)].map(|(start, end)| {
        let direction = (end - start) * double_area.signum();
        Edge { start, direction, bias: i64::from((direction.y, direction.x) < (0, 0)) }
    });
    let scale = 1.0 / double_area.abs() as f32;
    for y in low.y..high.y {
        let first_centre = I64Vec2::new(low.x, y) * SUBPIXELS + SUBPIXELS / 2;
        let mut values = edges.map(|edge| edge.direction.perp_dot(first_centre - edge.start));
        for x in low.x..high.x {
            if (0..3).all(|side| values[side] >= edges[side].bias) {
                let weights = Vec3::from(values.map(|value| value as f32)) * scale;
                visit(y as usize * width + x as usize, weights);
            }
            for side in 0..3 {
                values[side] -= edges[side].direction.y * SUBPIXELS;
            }
        }
    }
}

/// An image being painted, in linear light.
#[derive(Clone, Debug)]
pub struct Canvas {
    size: [usize; 2],
    /// RGBA, with alpha premultiplied.
    pixels: Vec<Vec4>,
}

impl Canvas {
    /// A transparent canvas of the given width and height.
    pub fn new(size: [usize; 2]) -> Self {
        let [width, height] = size;
        Self { size, pixels: vec![Vec4::ZERO; width * height] }
    }

    /// The width and height, in pixels.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Blends a linear colour over the pixel at `index`, which counts in rows from the top.
    #[inline]
    pub fn paint(&mut self, index: usize, color: Vec3, alpha: f32) {
        self.pixels[index] = self.pixels[index] * (1.0 - alpha) + color.extend(1.0) * alpha;
    }

    /// Resolves the canvas to an sRGB image, `factor` times smaller each way.
    ///
    /// Transparent pixels take the colour of what is near, so that filtering leaves no dark fringe.
    pub fn finish(&self, factor: usize) -> Bitmap {
        /// The side, in pixels, of the blocks whose mean colour a transparent pixel takes.
        const BLOCK: usize = 8;

        let downsampled;
        let fine = if factor == 1 {
            self
        } else {
            downsampled = self.downsampled(factor);
            &downsampled
        };
        let blocks = fine.downsampled(BLOCK);
        let whole_image = blocks.pixels.iter().sum::<Vec4>();

        let mut bitmap = Bitmap::new(fine.size);
        let [width, _] = fine.size;
        let rows = bitmap.pixels.chunks_mut(width).zip(fine.pixels.chunks(width));
        for (y, (row, painted_row)) in rows.enumerate() {
            let block_row = &blocks.pixels[y / BLOCK * blocks.size[0]..];
            for (x, (pixel, painted)) in row.iter_mut().zip(painted_row).enumerate() {
                let color = [*painted, block_row[x / BLOCK], whole_image]
                    .into_iter()
                    .find(|color| color.w > 0.0)
                    .unwrap_or(Vec4::W);
                let [red, green, blue] = (color.truncate() / color.w).to_array().map(to_srgb);
                *pixel = [red, green, blue, (painted.w * 255.0 + 0.5) as u8];
            }
        }
        bitmap
    }

    /// The canvas `factor` times smaller each way, by a box filter.
    fn downsampled(&self, factor: usize) -> Self {
        let mut small = Self::new(self.size.map(|side| side.div_ceil(factor)));
        let share = 1.0 / (factor * factor) as f32;
        for (y, row) in self.pixels.chunks(self.size[0]).enumerate() {
            let small_row = &mut small.pixels[y / factor * small.size[0]..];
            for (sum, run) in small_row.iter_mut().zip(row.chunks(factor)) {
                *sum += run.iter().sum::<Vec4>() * share;
            }
        }
        small
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangles_that_share_edges_cover_each_pixel_once() {
        let middle = Vec2::splat(4.5);
        let ring =
            [[-1.5, -1.5], [4.5, -3.0], [10.5, -1.5], [10.5, 10.5], [-1.5, 10.5], [-2.0, 4.5]]
                .map(Vec2::from);
        let mut visits = [0; 81];
        for index in 0..6 {
            let mut corners = [middle, ring[index], ring[(index + 1) % 6]];
            corners.swap(0, index % 2);
            rasterise([9, 9], corners, |pixel, weights| {
                visits[pixel] += 1;
                let at = corners[0] * weights.x + corners[1] * weights.y + corners[2] * weights.z;
                assert!(
                    at.distance(Vec2::new((pixel % 9) as f32, (pixel / 9) as f32) + 0.5) < 1e-4
                );
            });
        }
        assert_eq!(visits, [1; 81]);
    }

    #[test]
    fn an_edge_keeps_its_colour_and_lends_it_to_clear_pixels() {
        let mut canvas = Canvas::new([4, 2]);
        canvas.paint(0, Vec3::X, 1.0);
        assert_eq!(canvas.finish(2).pixels, [[255, 0, 0, 64], [255, 0, 0, 0]]);
    }
}
