//! Makes a coarser tile from the four beneath it.

use std::borrow::Borrow;

use multiversion::multiversion;
use wold_core::{Grid, Raster, Rect, SECTOR_CELLS, TileKey};

use crate::canopy::{CANOPY_STRIDE, CANOPY_TEXELS};
use crate::patch::{PATCH_CELLS, PatchBounds, TILE_PATCHES};
use crate::tile::PATCHES;
use crate::weights::round_small;
use crate::{Canopy, CanopyMap, MAX_MATERIALS, Surface, Tile, Weights};

/// Cells along the side of a quadrant.
const QUADRANT_SIDE: i32 = SECTOR_CELLS / 2;
/// The cells of a quadrant, counted from its own corner.
const QUADRANT_CELLS: Rect = Rect { first: [0; 2], last: [QUADRANT_SIDE - 1; 2] };

/// A tile at half its resolution: what it gives to its parent, in the parent's coordinates.
#[derive(Debug)]
pub struct Quadrant {
    pub(crate) heights: Raster<i32>,
    pub(crate) patches: Raster<PatchBounds>,
    pub(crate) maps: Option<FilteredMaps>,
    pub(crate) canopy: Option<Raster<[u8; 3]>>,
}

/// A quadrant's share of the maps of [`Surface::Filtered`].
#[derive(Debug)]
pub(crate) struct FilteredMaps {
    pub(crate) normals: Raster<[u8; 2]>,
    pub(crate) colors: Raster<[u8; 3]>,
}

impl Quadrant {
    /// Halves the tile `key`. `palette` holds each material's mean linear colour.
    pub fn of(grid: &Grid, key: TileKey, tile: &Tile, palette: &[[f32; 3]]) -> Self {
        let samples = Rect { first: [0; 2], last: [QUADRANT_SIDE; 2] };
        let heights = Raster::from_fn(samples, |[x, z]| tile.heights[[2 * x, 2 * z]]);
        // A patch has the worst error of its four children, plus that of dropping their odd samples.
        let patches = Raster::from_fn(PATCHES.in_blocks_of(2), |[x, z]| {
            let mut bounds = tile.bounds_of(Rect::sized([2 * x, 2 * z], 2, 2));
            bounds.error += halving_error(&tile.heights, [x, z].map(|v| 2 * v * PATCH_CELLS));
            bounds
        });
        let maps = match &tile.surface {
            Surface::Bare => None,
            Surface::Materials(weights) => Some(FilteredMaps {
                normals: tent_filter(&tile.sector_normals(grid, key)),
                colors: sector_colors(weights, palette),
            }),
            Surface::Filtered { normals, colors } => Some(FilteredMaps {
                normals: box_filter(normals, f32::from, |mean| mean),
                colors: box_filter(colors, |root| f32::from(root) * f32::from(root), f32::sqrt),
            }),
        };

        let corner_in_parent = |side: i32| [(key.x & 1) * side, (key.z & 1) * side];
        let mut quadrant = Self {
            heights: heights.shifted(corner_in_parent(QUADRANT_SIDE)),
            patches: patches.shifted(corner_in_parent(TILE_PATCHES / 2)),
            maps: maps.map(|maps| FilteredMaps {
                normals: maps.normals.shifted(corner_in_parent(QUADRANT_SIDE)),
                colors: maps.colors.shifted(corner_in_parent(QUADRANT_SIDE)),
            }),
            canopy: tile.canopy.as_ref().map(|CanopyMap(canopy)| {
                let halved = box_filter(canopy, f32::from, |mean| mean);
                halved.shifted(corner_in_parent(QUADRANT_SIDE / CANOPY_STRIDE))
            }),
        };
        if let Some(color_map) = &tile.colors {
            quadrant.overlay(|at| premultiplied_color(color_map, at));
        }
        quadrant
    }

    /// Blends a colour over the ground's. For a place in the halved tile's cells, `over` gives a
    /// linear colour with premultiplied alpha.
    pub fn overlay(&mut self, over: impl Fn([i32; 2]) -> [f32; 4]) {
        let Some(FilteredMaps { colors, .. }) = &mut self.maps else { return };
        for at in colors.rect().points() {
            let [color @ .., alpha] = over(at.map(|v| 2 * (v % QUADRANT_SIDE) + 1));
            if alpha > 0.0 {
                colors[at] = std::array::from_fn(|channel| {
                    let root = f32::from(colors[at][channel]) / 255.0;
                    let linear = root * root * (1.0 - alpha) + color[channel];
                    round_small(linear.min(1.0).sqrt() * 255.0) as u8
                });
            }
        }
    }

    /// Gives the halved sector `key` its trees. `canopy_at` takes a place in the sector's cells.
    pub fn set_canopy(&mut self, key: TileKey, canopy_at: impl Fn([i32; 2]) -> Canopy) {
        let texels = CANOPY_TEXELS.in_blocks_of(2);
        let centre = |texel: [i32; 2]| texel.map(|index| (2 * index + 1) * CANOPY_STRIDE);
        let canopy = Raster::from_fn(texels, |texel| canopy_at(centre(texel)).to_bytes());
        let corner_in_parent = [key.x, key.z].map(|index| (index & 1) * texels.width() as i32);
        self.canopy = Some(canopy.shifted(corner_in_parent));
    }

    /// The parent tile of one to four quadrants.
    ///
    /// # Panics
    ///
    /// If `quadrants` is empty.
    pub fn join(quadrants: &[impl Borrow<Self>]) -> Tile {
        let quadrants: Vec<&Self> = quadrants.iter().map(Borrow::borrow).collect();
        let heights = assemble(quadrants.iter().map(|quadrant| &quadrant.heights), Tile::SAMPLES);
        let patches = assemble(quadrants.iter().map(|quadrant| &quadrant.patches), PATCHES);
        let maps = || quadrants.iter().filter_map(|quadrant| quadrant.maps.as_ref());
        let normals = assemble(maps().map(|maps| &maps.normals), Tile::CELLS);
        let colors = assemble(maps().map(|maps| &maps.colors), Tile::CELLS);
        let mut canopy = None;
        for part in quadrants.iter().filter_map(|quadrant| quadrant.canopy.as_ref()) {
            canopy.get_or_insert_with(|| Raster::filled(CANOPY_TEXELS, [0; 3])).paste(part);
        }
        Tile {
            canopy: canopy.filter(|_| colors.is_some()).map(CanopyMap),
            heights: heights.expect("a parent has at least one child"),
            patches: patches.expect("a parent has at least one child"),
            colors: None,
            surface: match (normals, colors) {
                (Some(normals), Some(colors)) => Surface::Filtered { normals, colors },
                _ => Surface::Bare,
            },
        }
    }
}

/// The mean of the four texels of a sector's colour map around one of the sector's samples, as
/// linear colour with premultiplied alpha.
fn premultiplied_color(color_map: &Raster<[u8; 4]>, sample: [i32; 2]) -> [f32; 4] {
    let mut sum = [0.0; 4];
    for texel in Rect::sized(sample.map(|v| v / 2), 2, 2).points() {
        let [red, green, blue, opacity] = color_map[texel].map(|byte| f32::from(byte) / 255.0);
        let linear = [red * red, green * green, blue * blue, 1.0];
        for (sum, linear) in sum.iter_mut().zip(linear) {
            *sum += 0.25 * opacity * linear;
        }
    }
    sum
}

/// Pastes `parts` into one raster over `whole`, repeating their edges where they fall short of it.
/// It is `None` if there are no parts.
fn assemble<'a, T: Copy + 'a>(
    parts: impl Iterator<Item = &'a Raster<T>> + Clone,
    whole: Rect,
) -> Option<Raster<T>> {
    let covered = parts.clone().map(Raster::rect).reduce(|a, b| a.union(&b))?;
    let filler = parts.clone().next()?.values()[0];
    let mut joined = Raster::filled(covered, filler);
    for part in parts {
        joined.paste(part);
    }
    Some(joined.reframed(whole))
}

/// How far the odd samples of two by two patches lie from the triangles of the even ones.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn halving_error(heights: &Raster<i32>, corner: [i32; 2]) -> u32 {
    let row = |z: i32| heights.run([corner[0], corner[1] + z], 2 * PATCH_CELLS as usize + 1);
    // Twice the distance from `middle` to the line between `a` and `b`, which is a whole number.
    let miss = |a: i32, middle: i32, b: i32| (a + b - 2 * middle).unsigned_abs();
    let mut doubled = 0;
    for z in (0..=2 * PATCH_CELLS).step_by(2) {
        // Samples on the edges that run east.
        let north = row(z);
        for x in (0..2 * PATCH_CELLS as usize).step_by(2) {
            doubled = doubled.max(miss(north[x], north[x + 1], north[x + 2]));
        }
        if z == 2 * PATCH_CELLS {
            break;
        }
        // Samples on the edges that run south.
        let middle = row(z + 1);
        let south = row(z + 2);
        for x in (0..north.len()).step_by(2) {
            doubled = doubled.max(miss(north[x], middle[x], south[x]));
        }
        // Samples on the diagonals.
        for x in (1..north.len()).step_by(2) {
            doubled = doubled.max(miss(north[x + 1], middle[x], south[x - 1]));
        }
    }
    doubled.div_ceil(2)
}

/// Halves a map by the mean of each two by two texels, taken between `decode` and `encode`.
fn box_filter<const N: usize>(
    map: &Raster<[u8; N]>,
    decode: impl Fn(u8) -> f32,
    encode: impl Fn(f32) -> f32,
) -> Raster<[u8; N]> {
    Raster::from_fn(map.rect().in_blocks_of(2), |[x, z]| {
        let north = map.run([2 * x, 2 * z], 2);
        let south = map.run([2 * x, 2 * z + 1], 2);
        std::array::from_fn(|channel| {
            let sum: f32 = north.iter().chain(south).map(|texel| decode(texel[channel])).sum();
            round_small(encode(sum / 4.0)) as u8
        })
    })
}

/// The mean over each two by two cells of values at the cells' corners: a 1-2-1 filter each way.
fn tent_filter(samples: &Raster<[u8; 2]>) -> Raster<[u8; 2]> {
    let width = Tile::SAMPLES.width();
    let mut texels = Vec::with_capacity(QUADRANT_CELLS.area());
    let mut sums = vec![0_u16; 2 * width];
    for z in 0..QUADRANT_SIDE {
        // Filter down the columns, with the two channels interleaved.
        let [north, middle, south] =
            [0, 1, 2].map(|dz| samples.run([0, 2 * z + dz], width).as_flattened());
        for (((sum, north), middle), south) in sums.iter_mut().zip(north).zip(middle).zip(south) {
            *sum = u16::from(*north) + 2 * u16::from(*middle) + u16::from(*south);
        }
        // Filter along the row: three samples at a time, two samples apart. The weights add up to 16.
        texels.extend(sums.windows(6).step_by(4).map(|three| {
            [0, 1].map(|channel| {
                let sum = three[channel] + 2 * three[channel + 2] + three[channel + 4];
                ((sum + 8) / 16) as u8
            })
        }));
    }
    Raster::new(QUADRANT_CELLS, texels)
}

/// The mean colour over each two by two cells of a sector, as the square root of linear colour.
#[multiversion(targets("x86_64+avx2"))]
fn sector_colors(weights: &Raster<Weights>, palette: &[[f32; 3]]) -> Raster<[u8; 3]> {
    // A fourth channel makes each colour one SIMD vector.
    let palette: [[f32; 4]; MAX_MATERIALS] = std::array::from_fn(|index| {
        palette.get(index).map_or([0.0; 4], |&[r, g, b]| [r, g, b, 0.0])
    });
    let tent = |a: [f32; 4], b: [f32; 4], c: [f32; 4]| -> [f32; 4] {
        std::array::from_fn(|channel| 0.25 * (a[channel] + c[channel]) + 0.5 * b[channel])
    };

    // Mix each sample's materials, and filter along the rows.
    let mut colors = vec![[0.0; 4]; Tile::SAMPLES.width()];
    let mut rows = Vec::with_capacity(colors.len() * QUADRANT_SIDE as usize);
    for row in weights.values().chunks_exact(colors.len()) {
        for (color, weights) in colors.iter_mut().zip(row) {
            *color = weights.shares().iter().fold([0.0; 4], |sum, &(index, share)| {
                std::array::from_fn(|channel| sum[channel] + share * palette[index][channel])
            });
        }
        rows.extend(colors.windows(3).step_by(2).map(|three| tent(three[0], three[1], three[2])));
    }

    // Filter down the columns.
    let rows = Raster::new(Rect::sized([0; 2], QUADRANT_SIDE as usize, colors.len()), rows);
    Raster::from_fn(QUADRANT_CELLS, |[x, z]| {
        let mean = tent(rows[[x, 2 * z]], rows[[x, 2 * z + 1]], rows[[x, 2 * z + 2]]);
        let [r, g, b, _] = mean.map(|linear| round_small(linear.min(1.0).sqrt() * 255.0) as u8);
        [r, g, b]
    })
}
