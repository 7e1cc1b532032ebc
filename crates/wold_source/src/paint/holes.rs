//! Turns painted and imported holes into stamps, so that nothing after the source needs a second
//! kind of hole.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use wold_core::noise::mix;
use wold_core::{Grid, Placement, Raster, Rect, Result, SECTOR_CELLS};
use wold_terrain::stamps::{Effect, Painting, Shape, Stamp};

use super::{Paint, round_to_byte};
use crate::SourceWorld;
use crate::paint_channels::{HOLE, IMPORTED_HOLE};
use crate::sector::HOLES;

impl SourceWorld {
    /// The world's painted and imported holes, as stamps.
    ///
    /// Each fades out over one sample past its edge, so neighbours add up with no seam.
    pub fn holes(&self) -> Result<Vec<(Placement, Stamp)>> {
        let grid = self.grid();
        // A block and the sample on either side of it must fit in one stamp.
        let samples_per_stamp = (f64::from(Stamp::MAX_SIZE) / grid.spacing) as i32;
        let block_size = (samples_per_stamp - 2).clamp(1, SECTOR_CELLS);

        let mut stamps = Vec::new();
        for sector in self.sectors_in(&HOLES)? {
            let Some(mask) = hole_mask(self.sector_holes(sector)?) else { continue };
            for rect in bounds_by_block(&mask, block_size) {
                stamps.push(hole_stamp(grid, &mask, rect));
            }
        }
        Ok(stamps)
    }
}

/// How far each of a sector's samples is a hole, from 0 to 255. Gives `None` if it has no holes.
fn hole_mask(mut holes: Paint) -> Option<Raster<u8>> {
    let imported = holes.0.remove(IMPORTED_HOLE).map(|map| map.map(|[_, opacity]| opacity));
    let Some(painted) = holes.0.remove(HOLE) else { return imported };
    let mut mask = imported.unwrap_or_else(|| Raster::filled(painted.rect(), 0));
    mask.merge(&painted, |hole, [value, opacity]| {
        *hole = round_to_byte(mix(f32::from(*hole), value.into(), f32::from(opacity) / 255.0));
    });
    Some(mask)
}

/// The bounds of the holes within each block of `block_size` samples a side that has any.
fn bounds_by_block(mask: &Raster<u8>, block_size: i32) -> impl Iterator<Item = Rect> {
    let mut blocks: BTreeMap<[i32; 2], Rect> = BTreeMap::new();
    for at in mask.rect().points().filter(|&at| mask[at] > 0) {
        let sample = Rect { first: at, last: at };
        let bounds = blocks.entry(at.map(|index| index.div_euclid(block_size))).or_insert(sample);
        *bounds = bounds.union(&sample);
    }
    blocks.into_values()
}

/// A painted stamp of the holes within `rect`, with a clear border one sample wide.
fn hole_stamp(grid: &Grid, mask: &Raster<u8>, rect: Rect) -> (Placement, Stamp) {
    let texels = Raster::from_fn(rect.grown(1), |at| {
        let hole = if rect.contains(at) { mask[at] } else { 0 };
        [hole, 0, 0, 0]
    });
    let width = texels.rect().width() as u32;
    let height = texels.rect().height() as u32;
    let painting = Painting::new(width, height, texels.values().as_flattened())
        .expect("a sector is smaller than a painting may be");
    let size = (DVec2::new(width.into(), height.into()) * grid.spacing).as_vec2();
    let shape = Shape::Painted { size, painting, channels: [Some(Effect::Hole), None, None, None] };

    let centre = DVec2::from(grid.position(rect.first)).midpoint(grid.position(rect.last).into());
    (Placement::at(DVec3::new(centre.x, 0.0, centre.y)), Stamp::new(shape))
}
