//! Doubles the resolution of ground, and adds the detail that the new samples can hold.

use wold_core::noise::{gradient, hash, mix, smoothstep};
use wold_core::{Raster, Rect};

/// The samples around a rectangle that [`roughened`] reads.
pub(super) const APRON: i32 = 2;
/// Samples between the lattice points of the gullies.
const GULLY_CELLS: i32 = 8;

/// The coarse samples that [`doubled`] reads to make `fine`.
pub(super) fn coarse_rect(fine: Rect) -> Rect {
    fine.in_blocks_of(2).grown(2)
}

/// Four-point cubic interpolation, along x and then along z.
pub(super) fn doubled(coarse: &Raster<f32>, fine: Rect) -> Raster<f32> {
    let cubic = |[a, b, c, d]: [f32; 4]| 0.5625 * (b + c) - 0.0625 * (a + d);
    let rows = Rect {
        first: [fine.first[0], coarse.rect().first[1]],
        last: [fine.last[0], coarse.rect().last[1]],
    };
    let rows = Raster::from_fn(rows, |[x, z]| match x & 1 {
        0 => coarse[[x >> 1, z]],
        _ => cubic([-1, 0, 1, 2].map(|dx| coarse[[(x >> 1) + dx, z]])),
    });
    Raster::from_fn(fine, |[x, z]| match z & 1 {
        0 => rows[[x, z >> 1]],
        _ => cubic([-1, 0, 1, 2].map(|dz| rows[[x, (z >> 1) + dz]])),
    })
}

/// `smooth` over `rect`, with gullies down its slopes and crags where it is steep.
pub(super) fn roughened(seed: u32, smooth: &Raster<f32>, rect: Rect, cell: f32) -> Raster<f32> {
    Raster::from_fn(rect, |[x, z]| {
        let height = smooth[[x, z]];
        let ashore = smoothstep(-6.0, 5.0, height);
        if ashore == 0.0 {
            return height;
        }
        let east = (smooth[[x + APRON, z]] - smooth[[x - APRON, z]]) / (2.0 * APRON as f32 * cell);
        let south = (smooth[[x, z + APRON]] - smooth[[x, z - APRON]]) / (2.0 * APRON as f32 * cell);
        let slope = (east * east + south * south).sqrt();
        let steep = smoothstep(0.55, 1.1, slope);
        let (u, v) = (x as f32, z as f32);
        let lumps = gradient(seed, 0.152 * u - 0.114 * v, 0.114 * u + 0.152 * v);
        let mut detail =
            lumps * (0.03 + 0.07 * slope.min(1.0)) + steep * 0.5 * (0.25 - lumps.abs());
        if cell > 1.5 && slope > 0.05 {
            let depth = smoothstep(0.05, 0.8, slope) * mix(0.12, 0.42, smoothstep(1.5, 8.0, cell));
            detail += depth * gullies(seed, [x, z], [-south / slope, east / slope]);
        }
        height + detail * cell * ashore
    })
}

/// Stripes from −1 to 1 that alternate in the unit direction `across`.
///
/// Each lattice point starts a wave of its own, so the stripes can turn without bunching up.
fn gullies(seed: u32, [x, z]: [i32; 2], across: [f32; 2]) -> f32 {
    let (column, row) = (x.div_euclid(GULLY_CELLS), z.div_euclid(GULLY_CELLS));
    let [fx, fz] = [x, z].map(|v| v.rem_euclid(GULLY_CELLS) as f32 / GULLY_CELLS as f32);
    let wave = |dx: i32, dz: i32| {
        let bits = hash(seed, column + dx, row + dz);
        let frequency = 0.8 + (bits >> 16) as f32 / 100_000.0;
        let along = (fx - dx as f32) * across[0] + (fz - dz as f32) * across[1];
        let phase = along * frequency + (bits & 0xffff) as f32 / 65_536.0 + 8.0;
        let zigzag = (2.0 * (phase - phase as i32 as f32) - 1.0).abs();
        2.0 * smoothstep(0.0, 1.0, zigzag) - 1.0
    };
    let (east, south) = (smoothstep(0.0, 1.0, fx), smoothstep(0.0, 1.0, fz));
    mix(mix(wave(0, 0), wave(1, 0), east), mix(wave(0, 1), wave(1, 1), east), south)
}
