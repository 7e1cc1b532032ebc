//! Maps the lowest ground all over a world, which tells where its sea is and how deep.

use glam::DVec2;
use rayon::prelude::*;
use wold_core::{Raster, Rect, Result, SECTOR_CELLS, TileKey};
use wold_terrain::primitives::{LEVEL_STEPS_PER_METRE, PrimitiveSource, StampPrimitive};
use wold_water::SeaBed;

use crate::BakeContext;
use crate::tiles::TileEntry;

/// The map has at most about this many squares along a side.
const MAX_SQUARES: usize = 512;
/// A square is at least this many samples wide.
const MIN_SQUARE_SAMPLES: usize = 4;
/// Provisional ground is read in blocks this many squares wide. Whole rows would cross more tiles than are cached.
const BLOCK_SQUARES: i32 = 16;

/// The map of a world that has a sea.
pub(super) fn bake(context: &BakeContext) -> Result<Option<SeaBed>> {
    let Some(sea_level) = context.world().sky().sea_level else { return Ok(None) };
    let grid = context.ground.grid();
    let cells = grid.cells();
    let longest = cells.width().max(cells.height());
    let square_samples =
        longest.div_ceil(MAX_SQUARES).max(MIN_SQUARE_SAMPLES).next_power_of_two() as i32;
    let mut lowest = Raster::filled(cells.in_blocks_of(square_samples), f32::INFINITY);

    let of_sector = |sector: [i32; 2]| -> Result<Raster<f32>> {
        let own_cells = Rect::of_sector(sector).intersection(&cells).expect("the sector exists");
        let squares = own_cells.in_blocks_of(square_samples);
        let Some(&TileEntry { low, high, file, .. }) = context.ground.sector(sector) else {
            return Ok(Raster::filled(squares, f32::INFINITY));
        };
        // Only along the coast does it matter where in a sector the ground is low.
        let [low, high] = [low, high].map(|steps| steps as f32 * grid.step());
        if squares.area() == 1 || low >= sea_level || high <= sea_level - SeaBed::DEEP {
            return Ok(Raster::filled(squares, low));
        }
        let heights = context.job(&(file.id, own_cells, square_samples), |_| {
            lowest_steps(context, sector, own_cells, square_samples)
        })?;
        Ok(Raster::new(squares, heights).map(|steps| steps as f32 * grid.step()))
    };
    if context.inputs.scope.is_some() {
        lowest = lowest_of_provisional_ground(context, lowest.rect(), square_samples);
    }
    let baked = context.ground.tiles.keys().filter(|key| key.level == 0);
    let sectors: Vec<[i32; 2]> = baked.map(|key| [key.x, key.z]).collect();
    for part in sectors.into_par_iter().map(of_sector).collect::<Result<Vec<_>>>()? {
        lowest.merge(&part, |lowest, height| *lowest = lowest.min(height));
    }

    let corner =
        DVec2::from(grid.position(lowest.rect().first.map(|index| index * square_samples)));
    let square_size = f64::from(square_samples) * grid.spacing;
    let untouched = lowest.clone();
    context.ground.when(None).visit(context.ground.untouched().area(), 0.0, &mut |primitive| {
        let [first, last] = [primitive.area.low, primitive.area.high]
            .map(|at| ((at - corner) / square_size).floor().as_ivec2().into());
        let beneath =
            Rect { first, last }.shifted(untouched.rect().first).intersection(&untouched.rect());
        for square in beneath.into_iter().flat_map(Rect::points).filter(|_| primitive.has_relief())
        {
            lowest[square] = lowest[square].min(lowest_under(primitive, untouched[square]));
        }
    });
    Ok(Some(SeaBed::new(corner, square_size, &lowest)))
}

/// About the lowest height in each of some `squares`, from the tiles of a world that is partly baked.
fn lowest_of_provisional_ground(
    context: &BakeContext,
    squares: Rect,
    square_samples: i32,
) -> Raster<f32> {
    let corners = Rect { first: squares.first, last: squares.last.map(|index| index + 1) };
    let heights_in = |block: [i32; 2]| {
        let terrain = context.tile_reader.terrain();
        let side = BLOCK_SQUARES as usize;
        let own = Rect::sized(block.map(|index| index * BLOCK_SQUARES), side, side);
        Raster::from_fn(own, |corner| {
            let position = terrain.grid().position(corner.map(|index| index * square_samples));
            let inside = terrain.nearest_inside(position.into());
            terrain.untouched_height(inside).unwrap_or_default() as f32
        })
    };
    let blocks: Vec<[i32; 2]> = corners.in_blocks_of(BLOCK_SQUARES).points().collect();
    let mut heights = Raster::filled(corners, 0.0);
    for part in blocks.into_par_iter().map(heights_in).collect::<Vec<_>>() {
        heights.paste(&part);
    }
    Raster::from_fn(squares, |square| {
        // Where a square's sectors are baked, those alone count.
        let own = Rect::sized(
            square.map(|index| index * square_samples),
            square_samples as usize,
            square_samples as usize,
        );
        if own.sectors().points().all(|sector| context.ground.sector(sector).is_some()) {
            return f32::INFINITY;
        }
        Rect::sized(square, 2, 2)
            .points()
            .map(|corner| heights[corner])
            .fold(f32::INFINITY, f32::min)
    })
}

/// The lowest height in each square of a sector that has some `cells`, in steps and row by row.
fn lowest_steps(
    context: &BakeContext,
    sector @ [x, z]: [i32; 2],
    cells: Rect,
    square_samples: i32,
) -> Result<Vec<i32>> {
    let tile = context.tile_reader.sector(sector)?;
    let to_tile = TileKey { level: 0, x, z }.samples(SECTOR_CELLS).first.map(|index| -index);
    let samples = Rect { first: cells.first, last: cells.last.map(|index| index + 1) };
    let in_square = |square: [i32; 2]| {
        let side = square_samples as usize + 1;
        let own = Rect::sized(square.map(|index| index * square_samples), side, side)
            .intersection(&samples);
        let points = own.into_iter().flat_map(|own| own.shifted(to_tile).points());
        points.map(|point| tile.heights()[point]).min().unwrap_or(i32::MAX)
    };
    Ok(cells.in_blocks_of(square_samples).points().map(in_square).collect())
}

/// The lowest that a stamp may take ground that has some `height`.
fn lowest_under(primitive: &StampPrimitive, height: f32) -> f32 {
    let levels = primitive
        .level
        .into_iter()
        .flatten()
        .map(|steps| (f64::from(steps) / LEVEL_STEPS_PER_METRE) as f32);
    levels.fold(height, f32::min) - primitive.depth
}
