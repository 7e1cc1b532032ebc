//! A whole world's ground, coarse enough to fit in memory.

use glam::DVec2;
use wold_core::{Grid, Raster, Rect};

/// A plan has at most about this many cells along a side.
const MAX_CELLS: usize = 2048;
/// A cell is at least this many metres wide. Finer ones would only follow noise.
const MIN_CELL_SIZE: f64 = 6.0;

/// The lowest sample in each square of a world's samples. Taking the lowest keeps narrow valleys open.
///
/// Its cells are numbered row by row.
#[derive(Debug)]
pub struct Plan {
    grid: Grid,
    /// The samples along the side of a cell. It is a power of two.
    cell_samples: i32,
    /// The height of each cell's lowest sample, in metres.
    pub(super) heights: Raster<f32>,
    /// Where each cell's lowest sample is, in samples from its north-west one.
    offsets: Raster<[u8; 2]>,
}

impl Plan {
    /// A plan for a grid, which has no heights yet.
    pub fn new(grid: &Grid) -> Self {
        let longest = grid.samples.width().max(grid.samples.height()) - 1;
        let for_size = (MIN_CELL_SIZE / grid.spacing).ceil() as usize;
        let cell_samples =
            for_size.max(longest.div_ceil(MAX_CELLS)).next_power_of_two().min(256) as i32;
        let cells = grid.samples.in_blocks_of(cell_samples);
        let heights = Raster::filled(cells, f32::INFINITY);
        Self { grid: *grid, cell_samples, heights, offsets: Raster::filled(cells, [0; 2]) }
    }

    /// The samples along the side of a cell. It is a power of two.
    pub fn cell_samples(&self) -> i32 {
        self.cell_samples
    }

    /// Takes in some `heights`, in metres. They are those of every `stride`th sample, and their
    /// rectangle counts in strides.
    pub fn add(&mut self, heights: &Raster<f32>, stride: i32) {
        let shift = self.cell_samples.ilog2();
        for (point, &height) in heights.rect().points().zip(heights.values()) {
            let sample = point.map(|index| index * stride);
            let cell = sample.map(|index| index >> shift);
            if !self.grid.samples.contains(sample) || height > self.heights[cell] {
                continue;
            }
            // Of equal samples the one nearest the middle counts, so that the order of adding cannot matter.
            let offset = sample.map(|index| (index & (self.cell_samples - 1)) as u8);
            let rank = |offset: [u8; 2]| {
                (
                    offset
                        .map(|index| (2 * i32::from(index) - self.cell_samples).pow(2))
                        .iter()
                        .sum::<i32>(),
                    offset,
                )
            };
            if height < self.heights[cell] || rank(offset) < rank(self.offsets[cell]) {
                self.heights[cell] = height;
                self.offsets[cell] = offset;
            }
        }
    }

    /// The metres along the side of a cell.
    pub(super) fn cell_size(&self) -> f64 {
        f64::from(self.cell_samples) * self.grid.spacing
    }

    pub(super) fn height(&self, cell: usize) -> f32 {
        self.heights.values()[cell]
    }

    /// The column and the row of the cell with a number.
    pub(super) fn coordinates(&self, cell: usize) -> [i32; 2] {
        let rect = self.heights.rect();
        [rect.first[0] + (cell % rect.width()) as i32, rect.first[1] + (cell / rect.width()) as i32]
    }

    /// The number of the cell at a column and a row, if the plan has that.
    pub(super) fn cell_at(&self, coordinates @ [x, z]: [i32; 2]) -> Option<usize> {
        let rect = self.heights.rect();
        rect.contains(coordinates)
            .then(|| (z - rect.first[1]) as usize * rect.width() + (x - rect.first[0]) as usize)
    }

    /// Whether a cell lies on the world's edge.
    pub(super) fn is_on_edge(&self, cell: usize) -> bool {
        let Rect { first, last } = self.heights.rect();
        let [x, z] = self.coordinates(cell);
        x == first[0] || x == last[0] || z == first[1] || z == last[1]
    }

    /// The cells around a cell, each with the distance to it in cells.
    pub(super) fn neighbours(&self, cell: usize) -> impl Iterator<Item = (usize, f32)> {
        const STEPS: [[i32; 2]; 8] =
            [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
        let [x, z] = self.coordinates(cell);
        STEPS.into_iter().filter_map(move |[east, south]| {
            let distance = if east * south == 0 { 1.0 } else { std::f32::consts::SQRT_2 };
            Some((self.cell_at([x + east, z + south])?, distance))
        })
    }

    /// The x and z of a cell's lowest sample.
    pub(super) fn lowest_place(&self, cell: usize) -> DVec2 {
        let [x, z] = self.coordinates(cell).map(|index| index * self.cell_samples);
        let [east, south] = self.offsets.values()[cell].map(i32::from);
        self.grid.position([x + east, z + south]).into()
    }

    /// The x and z of a place that is given in cells, where each cell's middle has whole numbers.
    pub(super) fn place_of(&self, in_cells: DVec2) -> DVec2 {
        DVec2::from(self.grid.origin) + (in_cells + 0.5) * self.cell_size()
            - self.grid.spacing / 2.0
    }

    /// The place on the world's edge that is nearest to an x and z inside it.
    pub(super) fn nearest_edge(&self, place: DVec2) -> DVec2 {
        let [low, high] = [self.grid.samples.first, self.grid.samples.last]
            .map(|corner| DVec2::from(self.grid.position(corner)));
        let on_edges =
            [place.with_x(low.x), place.with_x(high.x), place.with_y(low.y), place.with_y(high.y)];
        on_edges
            .into_iter()
            .min_by(|a, b| a.distance(place).total_cmp(&b.distance(place)))
            .expect("there are four")
    }
}
