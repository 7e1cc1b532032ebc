//! Coarse culling and level-of-detail selection, on the CPU, for a camera or a shadow map. The GPU culls what is left.
//!
//! It descends a hierarchy of boxes: block, cell, chunk and then instance. Each box holds only the
//! instances' feet, and is grown by the species' size when it is tested against the frustum.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use crate::changes::GroundShift;
use crate::{CellChanges, Instance, InstanceChunk, LodRanges, VegetationCell, VegetationLayer};

/// Cells along the side of a block.
const BLOCK_CELLS: i32 = 4;
/// Coarse ground strays from the true by up to this share of its distance.
const GROUND_ERROR: f32 = 0.012;
/// As details thin out, those that are left grow up to this many times wider.
const MAX_WIDENING: f32 = 2.6;
/// The steepest rise over run that a plant's foot follows.
const MAX_SLOPE: f32 = 1.2;
const MIN_SCALE: f32 = Instance::SCALES[0];

/// A vegetation cell that is ready to cull and draw.
#[derive(Clone, Debug)]
pub struct DrawableCell {
    /// The cell's x and z, counted in cells.
    pub at: [i32; 2],
    /// The cell's instances.
    pub cell: Arc<VegetationCell>,
    /// What stamps and players have done to the instances.
    pub changes: Arc<CellChanges>,
    /// The lowest and highest ground beneath the instances.
    heights: [f32; 2],
    /// The index of the cell's first instance in the GPU's instance buffer.
    pub first: u32,
}

impl DrawableCell {
    /// A cell that the GPU does not hold yet.
    pub fn new(at: [i32; 2], cell: Arc<VegetationCell>, changes: Arc<CellChanges>) -> Self {
        let mut lowest = f32::MAX;
        let mut highest = f32::MIN;
        for (index, chunk) in cell.chunks.iter().enumerate() {
            let [low, high] = ground_range(chunk.heights, chunk, changes.ground_shift(index));
            lowest = lowest.min(low);
            highest = highest.max(high);
        }
        Self { at, cell, changes, heights: [lowest, highest], first: 0 }
    }

    /// Sets where the cell's instances start in the GPU's instance buffer.
    #[must_use]
    pub fn starting_at(self, first: u32) -> Self {
        Self { first, ..self }
    }
}

/// The lowest and highest that the ground may really be, beneath instances of `chunk` whose stored heights are given.
#[inline]
fn ground_range([low, high]: [f32; 2], chunk: &InstanceChunk, shift: GroundShift) -> [f32; 2] {
    [low - chunk.height_error - shift.down, high + chunk.height_error + shift.up]
}

/// The least and greatest metres from the eye to some instances.
#[derive(Clone, Copy)]
struct Distances {
    near: f32,
    far: f32,
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
struct Aabb {
    low: Vec3A,
    high: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { low: Vec3A::MAX, high: Vec3A::MIN };

    /// The box over a rectangle of x and z, between two heights.
    #[inline]
    fn new([low, high]: [Vec2; 2], [bottom, top]: [f32; 2]) -> Self {
        Self { low: Vec3A::new(low.x, bottom, low.y), high: Vec3A::new(high.x, top, high.y) }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The box's distances from `eye`, allowing for coarse ground.
    #[inline]
    fn distances(&self, eye: Vec3A) -> Distances {
        let below = self.low - eye;
        let above = eye - self.high;
        Distances {
            near: below.max(above).max(Vec3A::ZERO).length() * (1.0 - GROUND_ERROR),
            far: below.abs().max(above.abs()).length() * (1.0 + GROUND_ERROR),
        }
    }

    /// Whether any of the box is on the inner side of a plane.
    #[inline]
    fn reaches_inside(&self, plane: Vec4) -> bool {
        let normal = Vec3A::from_vec4(plane);
        let innermost = Vec3A::select(normal.cmpge(Vec3A::ZERO), self.high, self.low);
        normal.dot(innermost) + plane.w >= 0.0
    }

    /// Whether all of the box is on the inner side of a plane.
    #[inline]
    fn lies_inside(&self, plane: Vec4) -> bool {
        let normal = Vec3A::from_vec4(plane);
        let outermost = Vec3A::select(normal.cmpge(Vec3A::ZERO), self.low, self.high);
        normal.dot(outermost) + plane.w >= 0.0
    }
}

/// A square of neighbouring cells.
#[derive(Debug)]
struct Block {
    /// The box round its instances' feet.
    feet: Aabb,
    /// The scale of its largest instance.
    max_scale: f32,
    /// Each cell, after its north-west corner.
    cells: Vec<(Vec2, DrawableCell)>,
}

/// The metres by which an instance of scale 1 may reach past its foot, wind and slope included.
#[derive(Clone, Copy, Debug)]
struct Extent {
    side: f32,
    down: f32,
    up: f32,
}

impl Extent {
    fn of(layer: &VegetationLayer) -> Self {
        let summary = &layer.summary;
        let sway = summary.max_sway();
        let widening = if layer.is_detail { MAX_WIDENING } else { 1.0 };
        if layer.alignment > 0.0 {
            let reach = summary.reach() * widening + sway;
            return Self { side: reach, down: reach, up: reach };
        }
        let radius = summary.radius() * widening;
        let mut bottom = 0.0_f32;
        let mut top = 0.0_f32;
        for [low, high] in summary.variant_bounds.iter().map(|bounds| bounds.heights) {
            bottom = bottom.min(low);
            top = top.max(high);
        }
        // An impostor's quad leans back past the top, and the foot follows the slope.
        let impostor_radius =
            if summary.has_impostor { radius.hypot((top - bottom) / 2.0) } else { 0.0 };
        Self {
            side: radius.max(impostor_radius) + sway,
            down: radius * MAX_SLOPE - bottom + sway,
            up: top + radius * MAX_SLOPE + sway,
        }
    }
}

/// The loaded cells of one layer, arranged for culling. Positions are relative to an origin.
#[derive(Debug)]
pub struct LayerCuller {
    /// The layer that the cells belong to.
    pub layer: Arc<VegetationLayer>,
    blocks: Vec<Block>,
    extent: Extent,
}

/// A camera or shadow map to cull for, relative to the origin of the [`LayerCuller`].
#[derive(Clone, Copy, Debug)]
pub struct CullView<'a> {
    /// The planes round all that the view draws. Each has its inside where `plane · (x, y, z, 1)` is not negative.
    pub planes: &'a [Vec4],
    /// The point that distances count from. For a cascade that is its camera.
    pub eye: Vec3,
    /// The distances at which the layer's levels of detail show in this view.
    pub ranges: LodRanges,
    /// The metres by which a game's shader may move a vertex.
    pub margin: f32,
}

/// Instances that follow one another in the GPU's instance buffer. `placement.wgsl` mirrors this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRun {
    /// The north-west corner of the instances' cell.
    pub corner: [f32; 2],
    /// The index of the first instance in the buffer.
    pub first: u32,
    /// How many instances the run has.
    pub count: u32,
    /// How many instances the run's chunk has.
    pub total: u32,
    /// The index of what the run shares with the rest of its draw. The renderer sets it.
    pub batch: u32,
    /// The number of its first instance among all that the GPU culls in a frame. The renderer sets it.
    pub first_candidate: u32,
    /// It fills the struct to the size that a shader gives it.
    pub padding: u32,
}

/// The runs to draw, by level of detail and then by variant. Impostors of all variants are under the first.
#[derive(Debug, Default)]
pub struct VisibleRuns(pub [[Vec<InstanceRun>; Instance::MAX_VARIANTS]; LodRanges::IMPOSTOR + 1]);

impl VisibleRuns {
    #[inline]
    fn runs(&mut self, level: usize, variant: usize) -> &mut Vec<InstanceRun> {
        &mut self.0[level][variant]
    }

    /// Adds all of a chunk at one level, as a run for each of its variants.
    fn add_chunk(&mut self, level: usize, instances: &[Instance], mut run: InstanceRun) {
        for alike in instances.chunk_by(|a, b| a.variant() == b.variant()) {
            run.count = alike.len() as u32;
            self.runs(level, alike[0].variant()).push(run);
            run.first += run.count;
        }
    }

    /// Adds the instance at `offset` within a chunk's run. It joins the last run if it follows straight on.
    #[inline]
    fn add_instance(&mut self, level: usize, variant: usize, chunk_run: InstanceRun, offset: u32) {
        let runs = self.runs(level, variant);
        let first = chunk_run.first + offset;
        match runs.last_mut() {
            Some(last) if last.first + last.count == first && last.corner == chunk_run.corner => {
                last.count += 1;
            }
            _ => runs.push(InstanceRun { first, count: 1, ..chunk_run }),
        }
    }
}

impl CullView<'_> {
    /// The level of mesh at which all of some instances show, if they have only one and all their feet are in view.
    #[inline]
    fn common_level(&self, feet: Aabb, distances: Distances, max_scale: f32) -> Option<usize> {
        let near = distances.near / max_scale;
        let far = distances.far / MIN_SCALE;
        let mut levels =
            (0..=LodRanges::IMPOSTOR).filter(|&level| self.ranges.shows(level, near, far));
        let level = levels.next()?;
        if level == LodRanges::IMPOSTOR || levels.next().is_some() {
            return None;
        }
        self.planes.iter().all(|&plane| feet.lies_inside(plane)).then_some(level)
    }
}

impl LayerCuller {
    /// Sorts a layer's cells into blocks, with positions relative to `origin`.
    pub fn new(layer: Arc<VegetationLayer>, origin: DVec2, mut cells: Vec<DrawableCell>) -> Self {
        let block_of = |cell: &DrawableCell| cell.at.map(|index| index.div_euclid(BLOCK_CELLS));
        cells.retain(|cell| !cell.cell.chunks.is_empty());
        cells.sort_unstable_by_key(|cell| (block_of(cell), cell.at));

        let mut blocks = Vec::new();
        for cells in cells.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let mut block =
                Block { feet: Aabb::EMPTY, max_scale: 0.0, cells: Vec::with_capacity(cells.len()) };
            for cell in cells {
                let corner = (layer.area(cell.at).low - origin).as_vec2();
                let feet = Aabb::new([corner, corner + layer.cell_metres() as f32], cell.heights);
                block.feet = block.feet.union(feet);
                block.max_scale = block.max_scale.max(cell.cell.max_scale);
                block.cells.push((corner, cell.clone()));
            }
            blocks.push(block);
        }
        Self { extent: Extent::of(&layer), blocks, layer }
    }

    /// Adds to `visible` every instance that may show in `view`.
    pub fn cull(&self, view: &CullView, visible: &mut VisibleRuns) {
        let cell_metres = self.layer.cell_metres() as f32;
        for block in &self.blocks {
            if self.distances_if_visible(view, block.feet, block.max_scale).is_none() {
                continue;
            }
            for (corner, cell) in &block.cells {
                let feet = Aabb::new([*corner, *corner + cell_metres], cell.heights);
                if self.distances_if_visible(view, feet, cell.cell.max_scale).is_none() {
                    continue;
                }
                for chunk_index in 0..cell.cell.chunks.len() {
                    self.cull_chunk(view, cell, *corner, chunk_index, visible);
                }
            }
        }
    }

    /// The distances of instances of up to `scale` whose feet are in a box, or `None` if none of them can show.
    #[inline]
    fn distances_if_visible(&self, view: &CullView, feet: Aabb, scale: f32) -> Option<Distances> {
        let distances = feet.distances(view.eye.into());
        if distances.near >= view.ranges.draw_distance {
            return None;
        }
        let ground_error = distances.far.min(view.ranges.draw_distance) * GROUND_ERROR;
        let side = self.extent.side * scale + view.margin;
        let vertical_margin = ground_error + view.margin;
        let bounds = Aabb {
            low: feet.low - Vec3A::new(side, self.extent.down * scale + vertical_margin, side),
            high: feet.high + Vec3A::new(side, self.extent.up * scale + vertical_margin, side),
        };
        view.planes.iter().all(|&plane| bounds.reaches_inside(plane)).then_some(distances)
    }

    /// Adds what shows of one chunk of the cell whose north-west corner is `corner`.
    #[inline]
    fn cull_chunk(
        &self,
        view: &CullView,
        drawable: &DrawableCell,
        corner: Vec2,
        chunk_index: usize,
        visible: &mut VisibleRuns,
    ) {
        let cell = &drawable.cell;
        let chunk = &cell.chunks[chunk_index];
        let feet = Aabb::new(
            chunk.offsets(self.layer.cell_metres() as f32).map(|offset| corner + offset),
            ground_range(chunk.heights, chunk, drawable.changes.ground_shift(chunk_index)),
        );
        let Some(distances) = self.distances_if_visible(view, feet, cell.max_scale) else { return };
        let total = chunk.instances.len() as u32;
        let run = InstanceRun {
            corner: corner.to_array(),
            first: drawable.first + chunk.instances.start,
            count: total,
            total,
            ..InstanceRun::default()
        };

        if self.layer.is_detail {
            let variant = cell.instances[chunk.indices().start].variant();
            add_detail_chunk(&view.ranges, distances, variant, run, visible);
            return;
        }

        // Impostors are kept by the chunk, and the GPU drops those that are too near.
        if view.ranges.shows(LodRanges::IMPOSTOR, 0.0, distances.far / MIN_SCALE) {
            visible.runs(LodRanges::IMPOSTOR, 0).push(run);
        }
        if distances.near >= view.ranges.start(LodRanges::IMPOSTOR) * cell.max_scale {
            return;
        }
        match view.common_level(feet, distances, cell.max_scale) {
            Some(level) if drawable.changes.removed_mask(chunk_index) == 0 => {
                visible.add_chunk(level, &cell.instances[chunk.indices()], run);
            }
            _ => self.cull_instances(view, drawable, chunk_index, run, visible),
        }
    }

    /// Adds the meshes of a chunk's instances one by one. `run` is the whole chunk's.
    fn cull_instances(
        &self,
        view: &CullView,
        drawable: &DrawableCell,
        chunk_index: usize,
        run: InstanceRun,
        visible: &mut VisibleRuns,
    ) {
        let cell = &drawable.cell;
        let chunk = &cell.chunks[chunk_index];
        let cell_metres = self.layer.cell_metres() as f32;
        let removed = drawable.changes.removed_mask(chunk_index);
        let ground_shift = drawable.changes.ground_shift(chunk_index);
        let mesh_distance = view.ranges.start(LodRanges::IMPOSTOR) / (1.0 - GROUND_ERROR);

        for (offset, index) in chunk.indices().enumerate() {
            if removed >> offset & 1 == 1 {
                continue;
            }
            let instance = cell.instances[index];
            let position = Vec2::from(run.corner) + instance.offset(cell_metres);
            let scale = instance.scale();
            // Most are too far for a mesh, which needs no height to tell.
            if position.distance_squared(view.eye.xz()) >= (mesh_distance * scale).powi(2) {
                continue;
            }

            let heights = ground_range([cell.height(chunk, index); 2], chunk, ground_shift);
            let foot = Aabb::new([position; 2], heights);
            let Some(Distances { near, far }) = self.distances_if_visible(view, foot, scale) else {
                continue;
            };
            for level in 0..LodRanges::IMPOSTOR {
                if view.ranges.shows(level, near / scale, far / scale) {
                    visible.add_instance(level, instance.variant(), run, offset as u32);
                }
            }
        }
    }
}

/// Adds a chunk of a detail layer, which thins with distance. Any first part of such a chunk is evenly spread.
#[inline]
fn add_detail_chunk(
    ranges: &LodRanges,
    distances: Distances,
    variant: usize,
    run: InstanceRun,
    visible: &mut VisibleRuns,
) {
    let count = (ranges.kept_share(distances.near) * run.total as f32 + 0.5) as u32;
    if count == 0 {
        return;
    }
    for level in 0..LodRanges::IMPOSTOR {
        if ranges.shows(level, distances.near, distances.far) {
            visible.runs(level, variant).push(InstanceRun { count, ..run });
        }
    }
}
