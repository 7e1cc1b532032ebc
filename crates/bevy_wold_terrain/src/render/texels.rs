//! A tile's maps, as the GPU holds them.

use wold_core::{Grid, Raster, Rect, TileKey};
use wold_terrain::{Surface, Tile};

/// Holds a sector's 257 samples, and still halves three times. `bindings.wgsl` has it too.
pub(super) const MAP_SIZE: u32 = 264;
pub(super) const MAP_LEVELS: u32 = 4;

const MAP: Rect = Rect { first: [0; 2], last: [MAP_SIZE as i32 - 1; 2] };
/// The square root of the colour of ground that was baked with no materials.
const BARE: [u8; 4] = [128, 128, 128, 255];

pub(crate) struct Texels {
    pub(super) heights: Raster<i32>,
    pub(super) normals: Vec<Raster<[u8; 2]>>,
    pub(super) surface: Vec<Raster<[u8; 4]>>,
}

impl Texels {
    pub(crate) fn of(grid: &Grid, key: TileKey, tile: &Tile) -> Self {
        Self {
            heights: tile.heights().reframed(Tile::SAMPLES),
            normals: normals(grid, key, tile),
            surface: surface(key, tile),
        }
    }
}

fn normals(grid: &Grid, key: TileKey, tile: &Tile) -> Vec<Raster<[u8; 2]>> {
    with_mips(match tile.surface() {
        Surface::Filtered { normals, .. } => padded(normals),
        _ if key.level == 0 => padded(&tile.sector_normals(grid, key)),
        _ => {
            let (heights, scale) =
                (tile.heights(), grid.step() / (grid.spacing as f32 * (1 << key.level) as f32));
            padded(&Raster::from_fn(Tile::CELLS, |[x, z]| {
                let slopes = [[x + 1, z], [x, z + 1]]
                    .map(|next| (heights[next] - heights[[x, z]]) as f32 * scale);
                let length = slopes[0].hypot(slopes[1]).hypot(1.0);
                slopes.map(|slope| (128.5 - 127.0 * slope / length) as u8)
            }))
        }
    })
}

fn surface(key: TileKey, tile: &Tile) -> Vec<Raster<[u8; 4]>> {
    match tile.surface() {
        Surface::Materials(weights) => {
            vec![padded(&weights.map(|weights| weights.0.to_le_bytes())), color_map(tile)]
        }
        Surface::Filtered { colors, .. } => {
            with_mips(padded(&colors.map(|[r, g, b]| [r, g, b, 255])))
        }
        _ if key.level == 0 => vec![Raster::filled(MAP, [0; 4]), color_map(tile)],
        _ => with_mips(Raster::filled(MAP, BARE)),
    }
}

/// A sector's materials need no mip levels, so its colour map lies in the first of those.
fn color_map(tile: &Tile) -> Raster<[u8; 4]> {
    let half = MAP.in_blocks_of(2);
    tile.colors().map_or_else(|| Raster::filled(half, [0; 4]), |colors| colors.reframed(half))
}

/// The sampler wraps, so the padding repeats the near edge for half its width and the opposite
/// edge for the rest. Filtering then never brings in the far side of the tile.
fn padded<T: Copy>(map: &Raster<T>) -> Raster<T> {
    const WRAPPED: usize = 4;
    let (side, size) = (map.rect().width(), MAP_SIZE as usize);
    let mut texels = Vec::with_capacity(size * size);
    for z in 0..size {
        let row = map.run([0, if z >= size - WRAPPED { 0 } else { z.min(side - 1) as i32 }], side);
        texels.extend_from_slice(row);
        texels.extend(std::iter::repeat_n(row[side - 1], size - side - WRAPPED));
        texels.extend([row[0]; WRAPPED]);
    }
    Raster::new(MAP, texels)
}

fn with_mips<const N: usize>(map: Raster<[u8; N]>) -> Vec<Raster<[u8; N]>> {
    let mut levels = vec![map];
    for level in 1..MAP_LEVELS as usize {
        let (finer, size) = (&levels[level - 1], MAP_SIZE as usize >> level);
        let mut texels = Vec::with_capacity(size * size);
        for rows in finer.values().chunks_exact(4 * size) {
            let (north, south) = rows.split_at(2 * size);
            texels.extend(north.as_chunks::<2>().0.iter().zip(south.as_chunks::<2>().0).map(
                |([a, b], [c, d])| {
                    // A plain loop, since array helpers are not inlined here and take several times as long.
                    let mut mean = [0; N];
                    for i in 0..N {
                        mean[i] = ((u16::from(a[i])
                            + u16::from(b[i])
                            + u16::from(c[i])
                            + u16::from(d[i])
                            + 2)
                            / 4) as u8;
                    }
                    mean
                },
            ));
        }
        levels.push(Raster::new(Rect::sized([0; 2], size, size), texels));
    }
    levels
}
