//! Doubles the resolution of ground, and adds the detail that the new samples can hold.

use wold_core::noise::{gradient, hash, mix, smoothstep};
use wold_core::{Raster, Rect};

/// How many samples around a rectangle [`add_detail`] reads.
pub(crate) const APRON: i32 = 2;
/// Samples between the lattice points of the gullies.
const GULLY_CELLS: i32 = 8;

/// The coarse samples that [`upsample`] reads to make `fine`.
pub(crate) fn coarse_rect(fine: Rect) -> Rect {
    fine.in_blocks_of(2).grown(2)
}

/// Doubles the resolution of `coarse` over `fine`, by the four-point cubic subdivision scheme.
pub(crate) fn upsample(coarse: &Raster<f32>, fine: Rect) -> Raster<f32> {
    let midpoint = |[a, b, c, d]: [f32; 4]| 0.5625 * (b + c) - 0.0625 * (a + d);

    // First along x, in every coarse row. Even samples are the coarse ones.
    let row_rect = Rect {
        first: [fine.first[0], coarse.rect().first[1]],
        last: [fine.last[0], coarse.rect().last[1]],
    };
    let rows = Raster::from_fn(row_rect, |[x, z]| match x & 1 {
        0 => coarse[[x >> 1, z]],
        _ => midpoint([-1, 0, 1, 2].map(|dx| coarse[[(x >> 1) + dx, z]])),
    });

    // Then along z.
    Raster::from_fn(fine, |[x, z]| match z & 1 {
        0 => rows[[x, z >> 1]],
        _ => midpoint([-1, 0, 1, 2].map(|dz| rows[[x, (z >> 1) + dz]])),
    })
}

/// The ground `smooth` over `rect`, with gullies down its slopes and crags where it is steep.
///
/// The detail is in proportion to `cell_size`, in metres, so each doubling adds one octave.
pub(crate) fn add_detail(
    seed: u32,
    smooth: &Raster<f32>,
    rect: Rect,
    cell_size: f32,
) -> Raster<f32> {
    Raster::from_fn(rect, |[x, z]| {
        // Detail fades out across the shore, and leaves the sea bed smooth.
        let height = smooth[[x, z]];
        let ashore = smoothstep(-6.0, 5.0, height);
        if ashore == 0.0 {
            return height;
        }

        // Measure the slope by central differences.
        let run = 2.0 * APRON as f32 * cell_size;
        let slope_x = (smooth[[x + APRON, z]] - smooth[[x - APRON, z]]) / run;
        let slope_z = (smooth[[x, z + APRON]] - smooth[[x, z - APRON]]) / run;
        let slope = (slope_x * slope_x + slope_z * slope_z).sqrt();

        // One noise, turned off the grid, gives lumps everywhere and ridged crags on steep ground.
        let u = x as f32;
        let v = z as f32;
        let noise = gradient(seed, 0.152 * u - 0.114 * v, 0.114 * u + 0.152 * v);
        let lumps = noise * (0.03 + 0.07 * slope.min(1.0));
        let crags = smoothstep(0.55, 1.1, slope) * 0.5 * (0.25 - noise.abs());
        let mut detail = lumps + crags;

        // Gullies run down the slope, and are left out of the finest octaves.
        if cell_size > 1.5 && slope > 0.05 {
            let depth =
                smoothstep(0.05, 0.8, slope) * mix(0.12, 0.42, smoothstep(1.5, 8.0, cell_size));
            let along_contour = [-slope_z / slope, slope_x / slope];
            detail += depth * gullies(seed, [x, z], along_contour);
        }
        height + detail * cell_size * ashore
    })
}

/// Stripes from −1 to 1 that alternate in the unit direction `across`.
///
/// Each lattice point starts a wave of its own, so the stripes can turn without bunching up.
fn gullies(seed: u32, [x, z]: [i32; 2], across: [f32; 2]) -> f32 {
    let column = x.div_euclid(GULLY_CELLS);
    let row = z.div_euclid(GULLY_CELLS);
    let fraction_x = x.rem_euclid(GULLY_CELLS) as f32 / GULLY_CELLS as f32;
    let fraction_z = z.rem_euclid(GULLY_CELLS) as f32 / GULLY_CELLS as f32;

    // A rounded triangle wave from one corner of the lattice cell, of random frequency and phase.
    let wave = |dx: i32, dz: i32| {
        let bits = hash(seed, column + dx, row + dz);
        let frequency = 0.8 + (bits >> 16) as f32 / 100_000.0;
        let distance = (fraction_x - dx as f32) * across[0] + (fraction_z - dz as f32) * across[1];
        // Adding 8 keeps the phase above 0, so that a cast rounds it down.
        let phase = distance * frequency + (bits & 0xffff) as f32 / 65_536.0 + 8.0;
        let triangle = (2.0 * (phase - phase as i32 as f32) - 1.0).abs();
        2.0 * smoothstep(0.0, 1.0, triangle) - 1.0
    };

    let weight_x = smoothstep(0.0, 1.0, fraction_x);
    let weight_z = smoothstep(0.0, 1.0, fraction_z);
    mix(mix(wave(0, 0), wave(1, 0), weight_x), mix(wave(0, 1), wave(1, 1), weight_x), weight_z)
}
