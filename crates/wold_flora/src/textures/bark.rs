//! Paints bark: plates parted by furrows, and marks across them.

use glam::{Vec2, Vec3};
use wold_core::noise::{hash, mix, smoothstep, unit};
use wold_mesh::{Bitmap, Canvas};

use crate::Dna;

const SIZE: [usize; 2] = [256, 512];

/// Its colour, and its normals.
pub(super) fn paint(dna: &Dna) -> [Bitmap; 2] {
    let [width, height] = SIZE;
    let (mut canvas, mut heights) = (Canvas::new(SIZE), Vec::with_capacity(width * height));
    let [base, weathered] = [0.0, 0.9].map(|light| dna.bark_hsv().lit(light, 8.0).linear());
    // Marks are dark on pale bark, as on a birch, and pale on dark, as on a cherry.
    let mark = base * mix(2.6, 0.05, smoothstep(0.3, 0.6, dna.bark_lightness));
    for index in 0..width * height {
        let at = Vec2::new(
            (index % width) as f32 / width as f32,
            (index / width) as f32 / height as f32,
        );
        let warp = Vec2::new(
            waves(1, at, [6, 10]) + 0.4 * waves(2, at, [24, 40]) - 0.7,
            waves(3, at, [16, 8]) - 0.5,
        );
        let (plate, edge) = plates(at + warp * Vec2::new(0.04, 0.03), [11, 3]);
        // Furrows open and close along their length, and finer cracks split the ridges between them.
        let furrow = smoothstep(0.0, mix(0.1, 0.5, waves(11, at, [7, 7])), edge);
        let crack = smoothstep(0.0, 0.22, plates(at + warp * 0.02, [29, 13]).1);
        let ridge = mix(1.0, furrow * mix(0.66, 1.0, crack), dna.bark_furrows);
        let grain = 0.55 * waves(4, at + warp * 0.02, [90, 14]) + 0.45 * waves(5, at, [120, 130]);
        let dashes = smoothstep(0.68, 0.82, waves(6, at + warp * 0.006, [7, 84]));
        let scars = smoothstep(
            0.66,
            0.74,
            waves(7, at + warp * 0.03, [3, 15]) * 0.85 + 0.15 * waves(8, at, [12, 120]),
        );
        let marked = (dashes * 0.7).max(scars) * dna.bark_rings;
        let color = base.lerp(
            weathered,
            (plate * 0.5 + waves(9, at, [4, 6]) * 0.6) * ridge * dna.bark_furrows.max(0.3),
        );
        canvas.paint(
            index,
            (color * mix(0.24, 1.0, ridge) * mix(0.62, 1.16, grain)).lerp(mark, marked),
            1.0,
        );
        heights.push(ridge * 4.0 + grain * 1.8 - marked * 1.2);
    }
    let mut normals = Bitmap::new(SIZE);
    for (index, pixel) in normals.pixels.iter_mut().enumerate() {
        let near = |dx: usize, dy: usize| {
            heights[(index / width + dy) % height * width + (index + dx) % width]
        };
        let normal =
            Vec3::new(near(width - 1, 0) - near(1, 0), near(0, 1) - near(0, height - 1), 2.0)
                .normalize();
        *pixel = (normal * 127.5 + 128.0).extend(255.0).to_array().map(|value| value as u8);
    }
    [canvas.finish(1), normals]
}

/// The lattice cell that holds `at`, and the place within it. `at` may stray a little below 0.
fn locate(at: Vec2, cells: [i32; 2]) -> ([i32; 2], Vec2) {
    let at = (at + 1.0) * Vec2::from(cells.map(|count| count as f32));
    (at.as_ivec2().into(), at - at.as_ivec2().as_vec2())
}

/// Smooth noise from 0 to 1 that repeats, with so many cells each way.
fn waves(seed: u32, at: Vec2, cells: [i32; 2]) -> f32 {
    let ([x, y], within) = locate(at, cells);
    let corner = |dx: i32, dy: i32| unit(seed, (x + dx) % cells[0], (y + dy) % cells[1]);
    let [across, down] = within.to_array().map(|t| smoothstep(0.0, 1.0, t));
    mix(mix(corner(0, 0), corner(1, 0), across), mix(corner(0, 1), corner(1, 1), across), down)
}

/// Worley's cells: a number from 0 to 1 for the nearest, and how much farther the next is.
fn plates(at: Vec2, cells: [i32; 2]) -> (f32, f32) {
    let ([x, y], within) = locate(at, cells);
    let (mut nearest, mut next, mut plate) = (9.0_f32, 9.0_f32, 0.0);
    for [dx, dy] in (0..9).map(|index| [index % 3 - 1, index / 3 - 1]) {
        let [a, b, c, _] = hash(10, (x + dx) % cells[0], (y + dy) % cells[1])
            .to_le_bytes()
            .map(|byte| f32::from(byte) / 255.0);
        let distance = Vec2::new(dx as f32 + a, dy as f32 + b).distance_squared(within);
        next = next.min(distance.max(nearest));
        if distance < nearest {
            (nearest, plate) = (distance, c);
        }
    }
    (plate, next.sqrt() - nearest.sqrt())
}
