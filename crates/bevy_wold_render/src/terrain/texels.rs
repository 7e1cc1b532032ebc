//! Converts a tile's maps to the layout in which the GPU holds them.

use bevy::math::IVec2;
use wold_core::{Grid, Raster, Rect, TileKey};
use wold_terrain::{Surface, Tile};

/// Texels along the side of a map. It holds a sector's 257 samples, and still halves three times.
///
/// `bindings.wgsl` has it too.
pub(super) const MAP_SIZE: u32 = 264;
pub(super) const MAP_MIP_LEVELS: u32 = 4;

const MAP_RECT: Rect = Rect { first: [0; 2], last: [MAP_SIZE as i32 - 1; 2] };
/// The square root of the colour of ground that was baked with no materials.
const BARE_COLOR: [u8; 4] = [128, 128, 128, NO_WOODS];
/// The alpha of a coarse tile's colour where no trees stand. It is 255 under deciduous ones, and 1 under evergreens.
const NO_WOODS: u8 = 128;

/// A tile's heights and maps, ready to upload with [`TerrainGpu::write_tile`](super::TerrainGpu::write_tile).
pub struct TileTexels {
    pub(super) heights: Raster<i32>,
    /// The mip levels of the normal map, which holds each normal's x and z.
    pub(super) normals: Vec<Raster<[u8; 2]>>,
    /// The mip levels of the colour map.
    ///
    /// A sector has material weights in the first instead. Those need no mip levels, so the second
    /// holds the colours of an imported map.
    pub(super) surface: Vec<Raster<[u8; 4]>>,
}

impl TileTexels {
    /// Converts the tile that lies at `key` in `grid`. It is too slow for the main thread.
    pub fn new(grid: &Grid, key: TileKey, tile: &Tile) -> Self {
        Self {
            heights: tile.heights().reframed(Tile::SAMPLES),
            normals: with_mip_levels(normal_map(grid, key, tile)),
            surface: surface_mip_levels(key, tile),
        }
    }
}

fn normal_map(grid: &Grid, key: TileKey, tile: &Tile) -> Raster<[u8; 2]> {
    match tile.surface() {
        Surface::Filtered { normals, .. } => padded(normals),
        _ if key.level == 0 => padded(&tile.sector_normals(grid, key)),
        _ => padded(&cell_normals(grid, key, tile)),
    }
}

/// A normal for each cell of a coarse tile that was baked without any, from the tile's own heights.
fn cell_normals(grid: &Grid, key: TileKey, tile: &Tile) -> Raster<[u8; 2]> {
    let heights = tile.heights();
    let cell_metres = grid.spacing as f32 * (1 << key.level) as f32;
    let slope_per_step = grid.step() / cell_metres;
    Raster::from_fn(Tile::CELLS, |[x, z]| {
        let slope_x = (heights[[x + 1, z]] - heights[[x, z]]) as f32 * slope_per_step;
        let slope_z = (heights[[x, z + 1]] - heights[[x, z]]) as f32 * slope_per_step;
        let length = slope_x.hypot(slope_z).hypot(1.0);
        [slope_x, slope_z].map(|slope| (128.5 - 127.0 * slope / length) as u8)
    })
}

fn surface_mip_levels(key: TileKey, tile: &Tile) -> Vec<Raster<[u8; 4]>> {
    match tile.surface() {
        Surface::Materials(weights) => {
            vec![padded(&weights.map(|weights| weights.0.to_le_bytes())), imported_colors(tile)]
        }
        Surface::Filtered { colors, .. } => {
            let with_woods = Raster::from_fn(colors.rect(), |cell| {
                let [red, green, blue] = colors[cell];
                let middle = IVec2::from(cell).as_vec2() + 0.5;
                let canopy = tile.canopy().map(|canopy| canopy.at(middle)).unwrap_or_default();
                let woods = f32::from(NO_WOODS) + 127.0 * (canopy.deciduous - canopy.evergreen);
                [red, green, blue, woods as u8]
            });
            with_mip_levels(padded(&with_woods))
        }
        _ if key.level == 0 => vec![Raster::filled(MAP_RECT, [0; 4]), imported_colors(tile)],
        _ => with_mip_levels(Raster::filled(MAP_RECT, BARE_COLOR)),
    }
}

/// A sector's part of an imported colour map, at half the size of a map. It is clear if there is none.
fn imported_colors(tile: &Tile) -> Raster<[u8; 4]> {
    let half_size = MAP_RECT.in_blocks_of(2);
    match tile.colors() {
        Some(colors) => colors.reframed(half_size),
        None => Raster::filled(half_size, [0; 4]),
    }
}

/// Pads a map to [`MAP_SIZE`] along its east and south edges.
///
/// The sampler wraps, so the padding first repeats the edge beside it, and ends with copies of the
/// opposite edge. Filtering then never brings in the far side of the tile.
fn padded<T: Copy>(map: &Raster<T>) -> Raster<T> {
    const OPPOSITE_EDGE_COPIES: usize = 4;
    let map_size = map.rect().width();
    let padded_size = MAP_SIZE as usize;
    let wrap_start = padded_size - OPPOSITE_EDGE_COPIES;

    let mut texels = Vec::with_capacity(padded_size * padded_size);
    for z in 0..padded_size {
        let source_z = if z >= wrap_start { 0 } else { z.min(map_size - 1) };
        let row = map.run([0, source_z as i32], map_size);
        texels.extend_from_slice(row);
        texels.extend(std::iter::repeat_n(row[map_size - 1], wrap_start - map_size));
        texels.extend([row[0]; OPPOSITE_EDGE_COPIES]);
    }
    Raster::new(MAP_RECT, texels)
}

/// A padded map, followed by its coarser mip levels.
fn with_mip_levels<const N: usize>(map: Raster<[u8; N]>) -> Vec<Raster<[u8; N]>> {
    let mut levels = vec![map];
    for level in 1..MAP_MIP_LEVELS as usize {
        levels.push(halved(&levels[level - 1]));
    }
    levels
}

/// Averages each square of four texels.
fn halved<const N: usize>(map: &Raster<[u8; N]>) -> Raster<[u8; N]> {
    let width = map.rect().width();
    let half_width = width / 2;
    let mut texels = Vec::with_capacity(half_width * half_width);
    for two_rows in map.values().chunks_exact(2 * width) {
        let (north, south) = two_rows.split_at(width);
        let (north_pairs, _) = north.as_chunks::<2>();
        let (south_pairs, _) = south.as_chunks::<2>();
        texels.extend(north_pairs.iter().zip(south_pairs).map(|([a, b], [c, d])| {
            // A plain loop, since array helpers are not inlined here and take several times as long.
            let mut mean = [0; N];
            for i in 0..N {
                let sum = u16::from(a[i]) + u16::from(b[i]) + u16::from(c[i]) + u16::from(d[i]);
                mean[i] = ((sum + 2) / 4) as u8;
            }
            mean
        }));
    }
    Raster::new(Rect::sized([0; 2], half_width, half_width), texels)
}
