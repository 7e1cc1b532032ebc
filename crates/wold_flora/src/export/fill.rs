//! Fills convex polygons row by row, so that a long slanting line costs its length and not its bounding box.

use std::ops::Range;

use glam::Vec2;

/// Filling this many pixels of a row takes about as long as finding that row's ends.
const PIXELS_PER_ROW: f32 = 256.0;

/// A picture with one byte, an index into a palette, for each pixel.
pub(super) struct IndexedImage {
    size: [usize; 2],
    pub(super) pixels: Vec<u8>,
}

/// An edge of a polygon. Each runs downwards, so that polygons which share one find the same crossings on it.
struct Edge {
    top: Vec2,
    bottom_y: f32,
    /// How far x moves for each pixel down.
    slope: f32,
}

impl Edge {
    fn between(a: Vec2, b: Vec2) -> Self {
        let [top, bottom] = if a.y.total_cmp(&b.y).is_le() { [a, b] } else { [b, a] };
        Self { top, bottom_y: bottom.y, slope: (bottom.x - top.x) / (bottom.y - top.y) }
    }
}

impl IndexedImage {
    /// An image of so many pixels across and down, all with index 0.
    pub(super) fn new([width, height]: [usize; 2]) -> Self {
        Self { size: [width, height], pixels: vec![0; width * height] }
    }

    /// Sets each pixel whose middle a convex polygon covers. Corners are in pixels from the top left.
    pub(super) fn fill<const N: usize>(&mut self, corners: [Vec2; N], index: u8) {
        let [width, height] = self.size;
        let edges: [Edge; N] =
            std::array::from_fn(|corner| Edge::between(corners[corner], corners[(corner + 1) % N]));
        let [top, bottom] = vertical_extent(&corners);
        for row in pixels_between(top, bottom, height) {
            let y = row as f32 + 0.5;
            let mut left = f32::MAX;
            let mut right = f32::MIN;
            for edge in &edges {
                if edge.top.y < y && y <= edge.bottom_y {
                    let x = edge.top.x + (y - edge.top.y) * edge.slope;
                    left = left.min(x);
                    right = right.max(x);
                }
            }
            self.pixels[row * width..][pixels_between(left, right, width)].fill(index);
        }
    }
}

/// The work of [filling](IndexedImage::fill) a convex polygon, in rows.
pub(super) fn fill_cost(corners: &[Vec2]) -> f64 {
    let [top, bottom] = vertical_extent(corners);
    let twice_area: f32 = corners[1..]
        .windows(2)
        .map(|edge| (edge[0] - corners[0]).perp_dot(edge[1] - corners[0]))
        .sum();
    f64::from(bottom - top + 0.5 * twice_area.abs() / PIXELS_PER_ROW)
}

/// The least and greatest y of some corners.
fn vertical_extent(corners: &[Vec2]) -> [f32; 2] {
    let heights = corners.iter().map(|corner| corner.y);
    [heights.clone().fold(f32::MAX, f32::min), heights.fold(f32::MIN, f32::max)]
}

/// The pixels, among `count` in a row or column, whose middles lie after `low`, up to and including `high`.
fn pixels_between(low: f32, high: f32, count: usize) -> Range<usize> {
    let end = ((high + 0.5) as usize).min(count);
    ((low + 0.5) as usize).min(end)..end
}

#[cfg(test)]
mod tests {
    use wold_core::noise;

    use super::*;

    #[test]
    fn it_covers_the_pixels_that_the_triangle_rasteriser_does() {
        let mut covered = 0;
        let mut differing = 0;
        for seed in 0..200 {
            let corners = [0, 1, 2].map(|corner| {
                Vec2::from([0, 1].map(|axis| noise::unit(seed, corner, axis) * 80.0 - 8.0))
            });
            let mut image = IndexedImage::new([64, 48]);
            image.fill(corners, 1);
            wold_mesh::rasterise([64, 48], corners, |index, _| {
                image.pixels[index] ^= 1;
                covered += 1;
            });
            differing += image.pixels.iter().filter(|&&pixel| pixel != 0).count();
        }
        // The rasteriser snaps corners to 1/256 of a pixel.
        assert!(covered > 30_000 && differing * 500 < covered, "{differing} of {covered}");
    }
}
