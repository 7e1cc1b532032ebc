//! Measures how well neighbouring tiles continue each other's ground, for each possible overlap.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use wold_core::{Raster, Rect, Result};

use crate::formats::RasterFile;

/// The widest overlap that is looked for, in samples.
const MAX_OVERLAP: usize = 256;
/// About how many places along an edge are compared.
const PLACES_PER_EDGE: usize = 256;

/// The samples near each edge of some tiles. A tile is read when it is first needed.
pub(super) struct Margins<'a> {
    files: &'a [RasterFile],
    /// By the index of the file, and then by axis.
    read: BTreeMap<usize, [AxisMargins; 2]>,
}

/// The samples at the two ends of a tile along one axis. Each raster is indexed by a place along
/// the edge, and then by the depth from that edge.
struct AxisMargins {
    start: Raster<f32>,
    end: Raster<f32>,
}

impl<'a> Margins<'a> {
    pub(super) fn new(files: &'a [RasterFile]) -> Self {
        Self { files, read: BTreeMap::new() }
    }

    /// The mean error of each overlap from 0 upwards, over some `pairs` of files. The second of a
    /// pair follows the first along `axis`. It is empty if they have no data to compare.
    pub(super) fn errors(&mut self, pairs: &[[usize; 2]], axis: usize) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; MAX_OVERLAP + 1];
        let mut count = 0.0;
        for &[before, after] in pairs {
            self.load(before)?;
            self.load(after)?;
            let end = &self.read[&before][axis].end;
            let start = &self.read[&after][axis].start;
            sums.truncate(end.rect().height() + 1);
            for place in 0..end.rect().width().min(start.rect().width()) as i32 {
                let next = start[[place, 0]];
                let inward = |depth: usize| end[end.rect().clamp([place, depth as i32])];
                // With no overlap, the next tile starts where this one's slope leads.
                let expected = |overlap: usize| match overlap {
                    0 => 2.0 * inward(0) - inward(1),
                    _ => inward(overlap - 1),
                };
                if (0..sums.len()).any(|overlap| (expected(overlap) - next).is_nan()) {
                    continue;
                }
                for (overlap, sum) in sums.iter_mut().enumerate() {
                    *sum += f64::from((expected(overlap) - next).abs());
                }
                count += 1.0;
            }
        }
        Ok(if count > 0.0 { sums.iter().map(|sum| sum / count).collect() } else { Vec::new() })
    }

    /// Reads the margins of one file, unless that has been done.
    fn load(&mut self, index: usize) -> Result<()> {
        if self.read.contains_key(&index) {
            return Ok(());
        }
        let file = &self.files[index];
        let margins = Mutex::new([0, 1].map(|axis| AxisMargins::empty(file.rect, axis)));
        let nodata = file.metadata.nodata.map(|value| value as f32);
        file.read(&|block| {
            // No height is this large, and the largest floats mark no data.
            let block =
                block.map(|v| if Some(v) == nodata || v.abs() > 1e10 { f32::NAN } else { v });
            for (axis, margins) in margins.lock().iter_mut().enumerate() {
                margins.copy_from(&block, file.rect, axis);
            }
            Ok(())
        })?;
        self.read.insert(index, margins.into_inner());
        Ok(())
    }
}

impl AxisMargins {
    fn empty(tile: Rect, axis: usize) -> Self {
        let places = side(tile, 1 - axis).div_ceil(place_stride(tile, axis));
        let depth = (side(tile, axis) / 2).clamp(1, MAX_OVERLAP);
        let empty = Raster::filled(Rect::sized([0, 0], places, depth), f32::NAN);
        Self { start: empty.clone(), end: empty }
    }

    /// Takes what a `block` of a `tile` has of these margins.
    fn copy_from(&mut self, block: &Raster<f32>, tile: Rect, axis: usize) {
        let stride = place_stride(tile, axis) as i32;
        for [place, depth] in self.start.rect().points() {
            for (margin, along) in
                [(&mut self.start, depth), (&mut self.end, tile.last[axis] - depth)]
            {
                let mut sample = [place * stride; 2];
                sample[axis] = along;
                if block.rect().contains(sample) {
                    margin[[place, depth]] = block[sample];
                }
            }
        }
    }
}

fn side(tile: Rect, axis: usize) -> usize {
    [tile.width(), tile.height()][axis]
}

/// The samples from one compared place to the next, along the edges that cross `axis`.
fn place_stride(tile: Rect, axis: usize) -> usize {
    side(tile, 1 - axis).div_ceil(PLACES_PER_EDGE)
}
