//! A small rasteriser, for sprites and generated textures.

use glam::{I64Vec2, Vec2, Vec3, Vec4};

use crate::Bitmap;
use crate::bitmap::to_srgb;

const SUBPIXELS: i64 = 256;

/// Visits each pixel whose middle the triangle covers, with its index and the corners' weights.
///
/// Corners are in pixels from the top left, and wind either way. Triangles that share an edge
/// cover each pixel on it once.
#[inline]
pub fn rasterise(
    [width, height]: [usize; 2],
    corners: [Vec2; 3],
    mut visit: impl FnMut(usize, Vec3),
) {
    let [a, b, c] = corners
        .map(|at| (at.clamp(Vec2::splat(-1e6), Vec2::splat(1e6)) * SUBPIXELS as f32).as_i64vec2());
    let area = (b - a).perp_dot(c - a);
    let low = ((a.min(b).min(c) + SUBPIXELS / 2 - 1) / SUBPIXELS).max(I64Vec2::ZERO);
    let high = ((a.max(b).max(c) + SUBPIXELS / 2) / SUBPIXELS)
        .min(I64Vec2::new(width as i64, height as i64));
    if area == 0 {
        return;
    }
    let edges = [(b, c), (c, a), (a, b)].map(|(from, to)| (from, (to - from) * area.signum()));
    let least = edges.map(|(_, edge)| i64::from((edge.y, edge.x) < (0, 0)));
    let scale = 1.0 / area.abs() as f32;
    for y in low.y..high.y {
        let start = I64Vec2::new(low.x, y) * SUBPIXELS + SUBPIXELS / 2;
        let mut sides = edges.map(|(from, edge)| edge.perp_dot(start - from));
        for x in low.x..high.x {
            if (0..3).all(|side| sides[side] >= least[side]) {
                visit(
                    y as usize * width + x as usize,
                    Vec3::from(sides.map(|side| side as f32)) * scale,
                );
            }
            (0..3).for_each(|side| sides[side] -= edges[side].1.y * SUBPIXELS);
        }
    }
}

/// A picture being painted, in linear light. It starts clear.
#[derive(Clone, Debug)]
pub struct Canvas {
    size: [usize; 2],
    /// With alpha multiplied in.
    pixels: Vec<Vec4>,
}

impl Canvas {
    /// So many pixels across and down.
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, pixels: vec![Vec4::ZERO; size[0] * size[1]] }
    }

    /// Its pixels across and down.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Lays a colour over one pixel.
    #[inline]
    pub fn paint(&mut self, index: usize, color: Vec3, alpha: f32) {
        self.pixels[index] = self.pixels[index] * (1.0 - alpha) + color.extend(1.0) * alpha;
    }

    /// The picture, `factor` times smaller each way. Clear pixels take the colour of what is
    /// near, so that filtering leaves no dark fringe.
    pub fn finish(&self, factor: usize) -> Bitmap {
        const NEAR: usize = 8;
        let shrunk;
        let fine = if factor == 1 {
            self
        } else {
            shrunk = self.shrunk(factor);
            &shrunk
        };
        let coarse = fine.shrunk(NEAR);
        let mean = coarse.pixels.iter().sum::<Vec4>();
        let mut bitmap = Bitmap::new(fine.size);
        for (y, (row, own)) in
            bitmap.pixels.chunks_mut(fine.size[0]).zip(fine.pixels.chunks(fine.size[0])).enumerate()
        {
            let near = &coarse.pixels[y / NEAR * coarse.size[0]..];
            for (x, (pixel, own)) in row.iter_mut().zip(own).enumerate() {
                let color = [*own, near[x / NEAR], mean]
                    .into_iter()
                    .find(|color| color.w > 0.0)
                    .unwrap_or(Vec4::W);
                let [red, green, blue] = (color.truncate() / color.w).to_array().map(to_srgb);
                *pixel = [red, green, blue, (own.w * 255.0 + 0.5) as u8];
            }
        }
        bitmap
    }

    fn shrunk(&self, factor: usize) -> Self {
        let mut small = Self::new(self.size.map(|side| side.div_ceil(factor)));
        let share = 1.0 / (factor * factor) as f32;
        for (y, row) in self.pixels.chunks(self.size[0]).enumerate() {
            for (sum, run) in
                small.pixels[y / factor * small.size[0]..].iter_mut().zip(row.chunks(factor))
            {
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
        let (middle, ring) = (
            Vec2::splat(4.5),
            [[-1.5, -1.5], [4.5, -3.0], [10.5, -1.5], [10.5, 10.5], [-1.5, 10.5], [-2.0, 4.5]]
                .map(Vec2::from),
        );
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
