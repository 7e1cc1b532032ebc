//! Paints bark: plates parted by furrows, and marks across them.

use glam::{IVec2, Vec2, Vec3};
use wold_core::noise::{hash, mix, smoothstep, unit};
use wold_mesh::{Bitmap, Canvas};

use crate::Dna;

const WIDTH: usize = 256;
const HEIGHT: usize = 512;

/// The linear colours that a species' bark is mixed from.
struct Palette {
    base: Vec3,
    weathered: Vec3,
    mark: Vec3,
}

/// The bark's colour map and its normal map.
pub(super) fn paint(dna: &Dna) -> [Bitmap; 2] {
    let base = dna.bark_hsv().lit(0.0, 8.0).linear();
    let palette = Palette {
        base,
        weathered: dna.bark_hsv().lit(0.9, 8.0).linear(),
        // Marks are dark on pale bark, as on a birch, and pale on dark, as on a cherry.
        mark: base * mix(2.6, 0.05, smoothstep(0.3, 0.6, dna.bark_lightness)),
    };
    let mut canvas = Canvas::new([WIDTH, HEIGHT]);
    let mut heights = Vec::with_capacity(WIDTH * HEIGHT);
    for y in 0..HEIGHT {
        for x in 0..WIDTH {
            let uv = Vec2::new(x as f32 / WIDTH as f32, y as f32 / HEIGHT as f32);
            let (color, height) = color_and_height(dna, &palette, uv);
            canvas.paint(y * WIDTH + x, color, 1.0);
            heights.push(height);
        }
    }
    [canvas.finish(1), normal_map(&heights)]
}

/// The bark's linear colour at a point, and its height there in texels.
fn color_and_height(dna: &Dna, palette: &Palette, uv: Vec2) -> (Vec3, f32) {
    // Domain warping keeps the patterns below from looking straight.
    let warp = Vec2::new(
        value_noise(1, uv, [6, 10]) + 0.4 * value_noise(2, uv, [24, 40]) - 0.7,
        value_noise(3, uv, [16, 8]) - 0.5,
    );

    // Furrows open and close along their length, and finer cracks split the ridges between them.
    // Each of these is 0 at the bottom of a groove.
    let plate = worley_noise(uv + warp * Vec2::new(0.04, 0.03), [11, 3]);
    let furrow = smoothstep(0.0, mix(0.1, 0.5, value_noise(11, uv, [7, 7])), plate.edge_distance);
    let crack = smoothstep(0.0, 0.22, worley_noise(uv + warp * 0.02, [29, 13]).edge_distance);
    let ridge = mix(1.0, furrow * mix(0.66, 1.0, crack), dna.bark_furrows);
    let grain =
        0.55 * value_noise(4, uv + warp * 0.02, [90, 14]) + 0.45 * value_noise(5, uv, [120, 130]);

    // Marks run across the wood: thin dashes, and broad scars.
    let dashes = smoothstep(0.68, 0.82, value_noise(6, uv + warp * 0.006, [7, 84]));
    let scar_noise =
        value_noise(7, uv + warp * 0.03, [3, 15]) * 0.85 + 0.15 * value_noise(8, uv, [12, 120]);
    let scars = smoothstep(0.66, 0.74, scar_noise);
    let marked = (dashes * 0.7).max(scars) * dna.bark_rings;

    let patchiness = plate.value * 0.5 + value_noise(9, uv, [4, 6]) * 0.6;
    let color =
        palette.base.lerp(palette.weathered, patchiness * ridge * dna.bark_furrows.max(0.3));
    let shaded = color * mix(0.24, 1.0, ridge) * mix(0.62, 1.16, grain);
    (shaded.lerp(palette.mark, marked), ridge * 4.0 + grain * 1.8 - marked * 1.2)
}

/// The normals of a repeating height map, by central differences.
fn normal_map(heights: &[f32]) -> Bitmap {
    let height = |x: usize, y: usize| heights[y % HEIGHT * WIDTH + x % WIDTH];
    let mut normals = Bitmap::new([WIDTH, HEIGHT]);
    for (index, pixel) in normals.pixels.iter_mut().enumerate() {
        let x = index % WIDTH;
        let y = index / WIDTH;
        let rightward = height(x + WIDTH - 1, y) - height(x + 1, y);
        let upward = height(x, y + 1) - height(x, y + HEIGHT - 1);
        let normal = Vec3::new(rightward, upward, 2.0).normalize();
        *pixel = (normal * 127.5 + 128.0).extend(255.0).to_array().map(|value| value as u8);
    }
    normals
}

/// The lattice cell that holds `uv`, and the position within it. `uv` may stray a little below 0.
fn locate(uv: Vec2, cells: IVec2) -> (IVec2, Vec2) {
    let scaled = (uv + 1.0) * cells.as_vec2();
    let cell = scaled.as_ivec2();
    (cell, scaled - cell.as_vec2())
}

/// Smooth noise from 0 to 1 that repeats, with so many cells across and down.
fn value_noise(seed: u32, uv: Vec2, cells: [i32; 2]) -> f32 {
    let cells = IVec2::from(cells);
    let (cell, within) = locate(uv, cells);
    let corner = |dx: i32, dy: i32| unit(seed, (cell.x + dx) % cells.x, (cell.y + dy) % cells.y);
    let across = smoothstep(0.0, 1.0, within.x);
    let down = smoothstep(0.0, 1.0, within.y);
    mix(mix(corner(0, 0), corner(1, 0), across), mix(corner(0, 1), corner(1, 1), across), down)
}

/// The Voronoi cell that a point is in.
struct WorleySample {
    /// The cell's own random number, from 0 to 1.
    value: f32,
    /// How much farther the second nearest feature point is than the nearest (F2 − F1).
    edge_distance: f32,
}

/// Worley's cellular noise, which repeats, with so many cells across and down.
fn worley_noise(uv: Vec2, cells: [i32; 2]) -> WorleySample {
    let cells = IVec2::from(cells);
    let (cell, within) = locate(uv, cells);
    // Both distances are squared.
    let mut nearest = 9.0_f32;
    let mut second_nearest = 9.0_f32;
    let mut value = 0.0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let bits = hash(10, (cell.x + dx) % cells.x, (cell.y + dy) % cells.y);
            let [x, y, own_value, _] = bits.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
            let distance = Vec2::new(dx as f32 + x, dy as f32 + y).distance_squared(within);
            second_nearest = second_nearest.min(distance.max(nearest));
            if distance < nearest {
                nearest = distance;
                value = own_value;
            }
        }
    }
    WorleySample { value, edge_distance: second_nearest.sqrt() - nearest.sqrt() }
}
