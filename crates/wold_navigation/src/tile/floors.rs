//! The heights of a tile's floors, which its flat polygons do not follow.

use glam::Vec2;
use rerecast::CompactHeightfield;

/// Metres between samples, unless the voxels are wider.
const SPACING: f32 = 0.5;
/// A sample of another region counts if it is within this many metres of the polygon's rough height.
const MAX_STRAY: f32 = 1.5;

/// A grid of columns, each with the height of every floor that can be walked on there.
///
/// It does the job of Recast's detail mesh, at a fraction of the time.
#[derive(Debug, Default)]
pub(super) struct Floors {
    /// Columns along a side.
    side: usize,
    spacing: f32,
    /// The x and z of the first column.
    offset: f32,
    voxel_height: f32,
    /// Where each column starts in `samples`, row by row, and then where the last one ends.
    starts: Vec<u32>,
    samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    /// In voxels.
    height: u16,
    region: u16,
}

impl Floors {
    /// Samples the spans inside the border of a heightfield whose regions have been built.
    pub(super) fn of(field: &CompactHeightfield) -> Self {
        let stride = ((SPACING / field.cell_size) as usize).max(1);
        let columns = (field.border_size..field.width - field.border_size).step_by(stride);
        let mut floors = Self {
            side: columns.len(),
            spacing: stride as f32 * field.cell_size,
            offset: field.cell_size / 2.0,
            voxel_height: field.cell_height,
            starts: vec![0],
            samples: Vec::new(),
        };
        for z in columns.clone() {
            for x in columns.clone() {
                for span in &field.spans[field.cell_at(x, z).index_range()] {
                    let region = span.region.bits();
                    if region != 0 {
                        floors.samples.push(Sample { height: span.y, region });
                    }
                }
                floors.starts.push(floors.samples.len() as u32);
            }
        }
        floors
    }

    /// The height of a region's floor at a place in the tile. Where no sample is near, it is `rough_height`.
    pub(super) fn height(&self, place: Vec2, region: u16, rough_height: f32) -> f32 {
        let in_columns = (place - self.offset) / self.spacing;
        let metres = |sample: &Sample| f32::from(sample.height) * self.voxel_height;
        let own = self.nearest(in_columns, |sample| sample.region == region);
        let any =
            || self.nearest(in_columns, |sample| (metres(sample) - rough_height).abs() < MAX_STRAY);
        own.or_else(any).map_or(rough_height, |sample| metres(&sample))
    }

    /// The nearest sample that `counts`, among the 4×4 columns around a place that is given in columns.
    fn nearest(&self, place: Vec2, counts: impl Fn(&Sample) -> bool) -> Option<Sample> {
        let around =
            |centre: f32| (centre - 1.0) as usize..((centre + 3.0) as usize).min(self.side);
        let mut nearest = None;
        let mut least_distance = f32::INFINITY;
        for z in around(place.y) {
            for x in around(place.x) {
                let distance = place.distance_squared(Vec2::new(x as f32, z as f32));
                let column = z * self.side + x;
                let samples = self.starts[column] as usize..self.starts[column + 1] as usize;
                if distance < least_distance
                    && let Some(sample) = self.samples[samples].iter().find(|sample| counts(sample))
                {
                    nearest = Some(*sample);
                    least_distance = distance;
                }
            }
        }
        nearest
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.samples[..])
    }
}
