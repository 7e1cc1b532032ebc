//! Makes a coarser tile from the four beneath it.

use multiversion::multiversion;
use wold_core::{Grid, Raster, Rect, SECTOR_CELLS, TileKey};

use crate::patch::{PATCH_CELLS, PatchBounds, TILE_PATCHES};
use crate::tile::PATCHES;
use crate::weights::round_small;
use crate::{MAX_MATERIALS, Surface, Tile, Weights};

const HALF: i32 = SECTOR_CELLS / 2;
const HALF_CELLS: Rect = Rect { first: [0; 2], last: [HALF - 1; 2] };

type NormalsAndColors = (Raster<[u8; 2]>, Raster<[u8; 3]>);

/// A tile at half its resolution: what it gives to its parent, in the parent's coordinates.
#[derive(Debug)]
pub struct Quadrant {
    heights: Raster<i32>,
    patches: Raster<PatchBounds>,
    maps: Option<NormalsAndColors>,
}

impl Quadrant {
    /// Halves the tile `key`. `palette` holds each material's mean linear colour.
    pub fn of(grid: &Grid, key: TileKey, tile: &Tile, palette: &[[f32; 3]]) -> Self {
        let corner = |side: i32| [(key.x & 1) * side, (key.z & 1) * side];
        let samples = Rect { first: [0; 2], last: [HALF; 2] };
        let heights = Raster::from_fn(samples, |[x, z]| tile.heights[[2 * x, 2 * z]]);
        let patches = Raster::from_fn(PATCHES.in_blocks_of(2), |[x, z]| {
            let mut bounds = tile.bounds_of(Rect::sized([2 * x, 2 * z], 2, 2));
            bounds.error += halving_error(&tile.heights, [x, z].map(|v| 2 * v * PATCH_CELLS));
            bounds
        });
        let maps = match &tile.surface {
            Surface::Bare => None,
            Surface::Materials(weights) => {
                Some((tent(&tile.sector_normals(grid, key)), sector_colors(weights, palette)))
            }
            Surface::Filtered { normals, colors } => Some((
                halve(normals, f32::from, |mean| mean),
                halve(colors, |root| f32::from(root) * f32::from(root), f32::sqrt),
            )),
        };
        let mut quadrant = Self {
            heights: heights.shifted(corner(HALF)),
            patches: patches.shifted(corner(TILE_PATCHES / 2)),
            maps: maps.map(|(normals, colors)| {
                (normals.shifted(corner(HALF)), colors.shifted(corner(HALF)))
            }),
        };
        if let Some(colors) = &tile.colors {
            quadrant.overlay(|at| {
                Rect::sized(at.map(|v| v / 2), 2, 2).points().fold([0.0; 4], |sum, at| {
                    let [red, green, blue, opacity] =
                        colors[at].map(|byte| f32::from(byte) / 255.0);
                    let linear = [red * red, green * green, blue * blue, 1.0];
                    std::array::from_fn(|channel| sum[channel] + 0.25 * opacity * linear[channel])
                })
            });
        }
        quadrant
    }

    /// Lays a colour over the ground's. For a place in the halved tile's cells, `over` gives a linear
    /// colour that is multiplied by its cover, and then that cover.
    #[doc(hidden)]
    pub fn overlay(&mut self, over: impl Fn([i32; 2]) -> [f32; 4]) {
        let Some((_, colors)) = &mut self.maps else { return };
        for at in colors.rect().points() {
            let over = over(at.map(|v| 2 * (v % HALF) + 1));
            if over[3] > 0.0 {
                colors[at] = std::array::from_fn(|channel| {
                    let root = f32::from(colors[at][channel]) / 255.0;
                    round_small(
                        (root * root * (1.0 - over[3]) + over[channel]).min(1.0).sqrt() * 255.0,
                    ) as u8
                });
            }
        }
    }

    /// The parent of one to four quadrants.
    pub fn join(quadrants: &[impl std::borrow::Borrow<Self>]) -> Tile {
        let quadrants: Vec<&Self> = quadrants.iter().map(std::borrow::Borrow::borrow).collect();
        let maps = || quadrants.iter().filter_map(|quadrant| quadrant.maps.as_ref());
        let normals = assemble(maps().map(|maps| &maps.0), Tile::CELLS);
        let colors = assemble(maps().map(|maps| &maps.1), Tile::CELLS);
        let expect = "a parent has at least one child";
        Tile {
            heights: assemble(quadrants.iter().map(|q| &q.heights), Tile::SAMPLES).expect(expect),
            patches: assemble(quadrants.iter().map(|q| &q.patches), PATCHES).expect(expect),
            colors: None,
            surface: (normals.zip(colors))
                .map_or(Surface::Bare, |(normals, colors)| Surface::Filtered { normals, colors }),
        }
    }
}

fn assemble<'a, T: Copy + 'a>(
    parts: impl Iterator<Item = &'a Raster<T>> + Clone,
    whole: Rect,
) -> Option<Raster<T>> {
    let covered = parts.clone().map(Raster::rect).reduce(|a, b| a.union(&b))?;
    let mut joined = Raster::filled(covered, parts.clone().next()?.values()[0]);
    parts.for_each(|part| joined.paste(part));
    Some(joined.reframed(whole))
}

/// How far the odd samples of two by two patches lie from the triangles of the even ones.
#[multiversion(targets("x86_64+avx2"))]
fn halving_error(heights: &Raster<i32>, corner: [i32; 2]) -> u32 {
    let row = |z: i32| heights.run([corner[0], corner[1] + z], 2 * PATCH_CELLS as usize + 1);
    let miss = |a: i32, middle: i32, b: i32| (a + b - 2 * middle).unsigned_abs();
    let mut doubled = 0;
    for z in (0..=2 * PATCH_CELLS).step_by(2) {
        let north = row(z);
        for x in (0..2 * PATCH_CELLS as usize).step_by(2) {
            doubled = doubled.max(miss(north[x], north[x + 1], north[x + 2]));
        }
        if z == 2 * PATCH_CELLS {
            break;
        }
        let (middle, south) = (row(z + 1), row(z + 2));
        for x in (0..north.len()).step_by(2) {
            doubled = doubled.max(miss(north[x], middle[x], south[x]));
        }
        for x in (1..north.len()).step_by(2) {
            doubled = doubled.max(miss(north[x + 1], middle[x], south[x - 1]));
        }
    }
    doubled.div_ceil(2)
}

/// The mean of each two by two texels, taken between `decode` and `encode`.
fn halve<const N: usize>(
    map: &Raster<[u8; N]>,
    decode: impl Fn(u8) -> f32,
    encode: impl Fn(f32) -> f32,
) -> Raster<[u8; N]> {
    Raster::from_fn(HALF_CELLS, |[x, z]| {
        let (north, south) = (map.run([2 * x, 2 * z], 2), map.run([2 * x, 2 * z + 1], 2));
        std::array::from_fn(|channel| {
            let sum: f32 = north.iter().chain(south).map(|texel| decode(texel[channel])).sum();
            round_small(encode(sum / 4.0)) as u8
        })
    })
}

/// The mean over each two by two cells, of values at the cells' corners.
fn tent(samples: &Raster<[u8; 2]>) -> Raster<[u8; 2]> {
    let width = Tile::SAMPLES.width();
    let mut texels = Vec::with_capacity(HALF_CELLS.area());
    let mut sums = vec![0_u16; 2 * width];
    for z in 0..HALF {
        let [north, middle, south] =
            [0, 1, 2].map(|dz| samples.run([0, 2 * z + dz], width).as_flattened());
        for (((sum, north), middle), south) in sums.iter_mut().zip(north).zip(middle).zip(south) {
            *sum = u16::from(*north) + 2 * u16::from(*middle) + u16::from(*south);
        }
        texels.extend(
            sums.windows(6)
                .step_by(4)
                .map(|s| [0, 1].map(|c| ((s[c] + 2 * s[c + 2] + s[c + 4] + 8) / 16) as u8)),
        );
    }
    Raster::new(HALF_CELLS, texels)
}

/// The mean colour over each two by two cells of a sector.
#[multiversion(targets("x86_64+avx2"))]
fn sector_colors(weights: &Raster<Weights>, palette: &[[f32; 3]]) -> Raster<[u8; 3]> {
    let palette: [[f32; 4]; MAX_MATERIALS] = std::array::from_fn(|index| {
        palette.get(index).map_or([0.0; 4], |&[r, g, b]| [r, g, b, 0.0])
    });
    let blend = |a: [f32; 4], b: [f32; 4], c: [f32; 4]| -> [f32; 4] {
        std::array::from_fn(|channel| 0.25 * (a[channel] + c[channel]) + 0.5 * b[channel])
    };
    let mut colors = vec![[0.0; 4]; Tile::SAMPLES.width()];
    let mut rows = Vec::with_capacity(colors.len() * HALF as usize);
    for row in weights.values().chunks_exact(colors.len()) {
        for (color, weights) in colors.iter_mut().zip(row) {
            *color = weights.shares().iter().fold([0.0; 4], |sum, &(index, share)| {
                std::array::from_fn(|channel| sum[channel] + share * palette[index][channel])
            });
        }
        rows.extend(colors.windows(3).step_by(2).map(|three| blend(three[0], three[1], three[2])));
    }
    let rows = Raster::new(Rect::sized([0; 2], HALF as usize, colors.len()), rows);
    Raster::from_fn(HALF_CELLS, |[x, z]| {
        let mean = blend(rows[[x, 2 * z]], rows[[x, 2 * z + 1]], rows[[x, 2 * z + 2]]);
        let [r, g, b, _] = mean.map(|linear| round_small(linear.min(1.0).sqrt() * 255.0) as u8);
        [r, g, b]
    })
}
