//! Keeps the instances of a world's resident vegetation cells in one GPU buffer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use wold_runtime::vegetation::VegetationStream;
use wold_vegetation::Instance;
use wold_vegetation::cull::{DrawableCell, LayerCuller};

use super::frame::DrawableLayer;
use super::{SpeciesGpu, VegetationDrawCount, VegetationFrame, VegetationScene};
use crate::Renderer;

/// Instances are allocated in pairs, since one is six bytes and a buffer is written in fours.
const PAIR_BYTES: u64 = 2 * size_of::<Instance>() as u64;
const INITIAL_PAIRS: u32 = 1 << 14;
/// As many pairs as fit the 128 MiB that every GPU can bind.
const MAX_PAIRS: u32 = ((128 << 20) / PAIR_BYTES) as u32;

/// A layer's index, and the x and z of one of its cells.
type CellKey = (usize, [i32; 2]);

/// The instances of one world on the GPU, and where each cell's lie.
pub struct InstanceStore {
    device: RenderDevice,
    /// It is made for the first frame, and again whenever the allocator has grown.
    buffer: Option<Buffer>,
    pair_allocator: RangeAllocator<u32>,
    /// By the layer's index.
    layers: BTreeMap<usize, LayerCells>,
    /// The cells whose instances the buffer does not hold yet.
    cells_to_upload: BTreeSet<CellKey>,
    /// The origin that the layers' cullers count from.
    origin: DVec2,
    last_draw_count: Arc<Mutex<VegetationDrawCount>>,
}

/// The resident cells of one layer that have any instances.
#[derive(Default)]
struct LayerCells {
    cells: BTreeMap<[i32; 2], DrawableCell>,
    /// It is `None` from when a cell or the origin changes until the next frame is made.
    culler: Option<Arc<LayerCuller>>,
}

impl InstanceStore {
    /// Starts with no instances and no buffer.
    pub fn new(renderer: &Renderer) -> Self {
        Self {
            device: RenderDevice::clone(&renderer.device),
            buffer: None,
            pair_allocator: RangeAllocator::new(0..INITIAL_PAIRS),
            layers: BTreeMap::new(),
            cells_to_upload: BTreeSet::new(),
            origin: DVec2::ZERO,
            last_draw_count: default(),
        }
    }

    /// Whether no cell has any instance to draw.
    pub fn is_empty(&self) -> bool {
        self.layers.values().all(|layer| layer.cells.is_empty())
    }

    /// What was drawn in the latest rendered frame.
    pub fn last_draw_count(&self) -> VegetationDrawCount {
        *self.last_draw_count.lock()
    }

    /// Sets the draw count to zero. Call it in a frame that draws no vegetation.
    pub fn reset_draw_count(&mut self) {
        // A new counter, since a frame that is still being rendered writes to the old one.
        self.last_draw_count = default();
    }

    /// Brings the cell at `at` of a layer into line with `stream`, in which it has come, gone or changed.
    pub fn sync_cell(&mut self, stream: &VegetationStream, layer: usize, at: [i32; 2]) {
        let layer_cells = self.layers.entry(layer).or_default();
        layer_cells.culler = None;
        let old = layer_cells.cells.remove(&at);
        let resident = stream.resident_cell(layer, at);
        let new = resident.filter(|resident| !resident.cell.instances.is_empty()).map(|resident| {
            DrawableCell::new(at, Arc::clone(&resident.cell), Arc::clone(&resident.changes))
        });

        let placed = match (old, new) {
            // The same instances keep their place, and are uploaded again only if others are now hidden.
            (Some(old), Some(new)) if Arc::ptr_eq(&old.cell, &new.cell) => {
                if !old.changes.removes_same_as(&new.changes) {
                    self.cells_to_upload.insert((layer, at));
                }
                Some(new.starting_at(old.first))
            }
            (old, new) => {
                if let Some(old) = old {
                    self.pair_allocator.free_range(pair_range(&old));
                }
                self.cells_to_upload.insert((layer, at));
                new.and_then(|new| self.allocate(new, stream.wanted_instances))
            }
        };
        if let Some(cell) = placed {
            self.layers.entry(layer).or_default().cells.insert(at, cell);
        }
    }

    /// Gives a cell a place in the buffer, or returns `None` if the buffer is full and cannot grow.
    ///
    /// Growing means uploading every cell again, so it makes room at once for all `wanted_instances`.
    fn allocate(&mut self, cell: DrawableCell, wanted_instances: u64) -> Option<DrawableCell> {
        let pairs = pair_range(&cell).len() as u32;
        let mut allocation = self.pair_allocator.allocate_range(pairs);
        if allocation.is_err() {
            let capacity = self.pair_allocator.initial_range().end;
            let least_capacity = capacity + pairs.max(capacity / 4);
            let wanted_pairs = u32::try_from(wanted_instances / 2).unwrap_or(MAX_PAIRS);
            self.pair_allocator.grow_to(least_capacity.max(wanted_pairs).min(MAX_PAIRS));
            allocation = self.pair_allocator.allocate_range(pairs);
        }
        let Ok(range) = allocation else {
            warn_once!("the GPU can hold no more vegetation, so some is not drawn");
            return None;
        };
        Some(cell.starting_at(2 * range.start))
    }

    /// Captures what to draw in this frame. The frame must be rendered, since it carries the pending uploads.
    ///
    /// `species_of` gives the species of the layer with an index, if that is on the GPU.
    pub fn frame(
        &mut self,
        stream: &VegetationStream,
        scene: VegetationScene,
        species_of: impl Fn(usize) -> Option<Arc<SpeciesGpu>>,
    ) -> VegetationFrame {
        self.layers.retain(|_, layer| !layer.cells.is_empty());
        if self.origin != scene.origin {
            self.origin = scene.origin;
            for layer in self.layers.values_mut() {
                layer.culler = None;
            }
        }

        let mut layers = Vec::new();
        for (&index, layer) in &mut self.layers {
            let Some(species) = species_of(index) else { continue };
            let culler = layer.culler.get_or_insert_with(|| {
                let cells = layer.cells.values().cloned().collect();
                Arc::new(LayerCuller::new(Arc::clone(&stream.layers[index]), scene.origin, cells))
            });
            layers.push(DrawableLayer { culler: Arc::clone(culler), species });
        }

        let instance_buffer = self.fit_buffer();
        let cells_to_upload = std::mem::take(&mut self.cells_to_upload)
            .into_iter()
            .filter_map(|(layer, at)| self.layers.get(&layer)?.cells.get(&at).cloned())
            .collect();
        let last_draw_count = Arc::clone(&self.last_draw_count);
        VegetationFrame { scene, layers, instance_buffer, cells_to_upload, last_draw_count }
    }

    /// Returns a buffer as large as the allocator. If that has to be a new one, every cell is uploaded again.
    fn fit_buffer(&mut self) -> Buffer {
        let size = u64::from(self.pair_allocator.initial_range().end) * PAIR_BYTES;
        if let Some(buffer) = &self.buffer
            && buffer.size() == size
        {
            return buffer.clone();
        }
        for (&index, layer) in &self.layers {
            self.cells_to_upload.extend(layer.cells.keys().map(|&at| (index, at)));
        }
        let buffer = self.device.create_buffer(&BufferDescriptor {
            label: Some("wold instances"),
            size,
            usage: BufferUsages::STORAGE | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.buffer = Some(buffer.clone());
        buffer
    }
}

/// The pairs of instances that a cell takes in the buffer.
fn pair_range(cell: &DrawableCell) -> Range<u32> {
    let first_pair = cell.first / 2;
    first_pair..first_pair + (cell.cell.instances.len() as u32).div_ceil(2)
}

/// Writes a frame's new and changed cells into the instance buffer.
pub(super) fn upload_cells(frame: &VegetationFrame, queue: &RenderQueue) {
    for cell in &frame.cells_to_upload {
        let pairs = pair_range(cell);
        let mut instances = cell.changes.applied(&cell.cell);
        // An odd count is padded with a copy that is never drawn.
        instances.resize(2 * pairs.len(), instances[0]);
        let offset = u64::from(pairs.start) * PAIR_BYTES;
        queue.write_buffer(&frame.instance_buffer, offset, bytemuck::cast_slice(&instances));
    }
}
