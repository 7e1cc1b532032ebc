//! Culls a world's patches by the volume of each view, and lists their draws.
//!
//! A shadow map draws its patches directly, instanced. A camera with depth passes has an indirect
//! draw for each patch, which [`occlusion`](super::occlusion) turns on or off.

use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::math::Vec3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{
    BufferUsages, DrawIndexedIndirectArgs, RawBufferVec, WgpuFeatures,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::{Pod, Zeroable};

use super::TerrainFrame;
use super::indices::{PatchIndices, Triangulation};
use super::patches::{DrawablePatch, PatchInstance};
use crate::gpu_data::write_growing;
use crate::phases::{GeometryView, Subset};

/// In a view that the patches were not chosen for, they are thinned until their cells are up to this many pixels wide.
const THINNED_CELL_PIXELS: f32 = 4.0;
/// Patches are sorted by bands of distance, which start at this many metres and come two to each doubling.
const FIRST_BAND_METRES: f32 = 32.0;

/// One instanced draw.
pub(crate) struct PatchBatch {
    pub(super) indices: Range<u32>,
    pub(super) instances: Range<u32>,
}

/// The draws of one set of patches in one view.
pub(crate) enum PatchDraws {
    Direct(Vec<PatchBatch>),
    /// Indices into a camera's [`OccludablePatches`].
    Indirect(Range<u32>),
}

/// The draws of one world's ground in one view.
pub(crate) struct ViewDraws {
    pub(super) solid: PatchDraws,
    pub(super) with_holes: PatchDraws,
}

/// A patch's bounding box. `occlusion.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PatchBox {
    centre: Vec4,
    half_size: Vec4,
}

/// The patches that one camera culls by its depth pyramid.
pub(super) struct OccludablePatches {
    pub(super) boxes: RawBufferVec<PatchBox>,
    /// Three lists with a draw for each box: those of the early depth pass, the late one and the main pass.
    pub(super) commands: RawBufferVec<DrawIndexedIndirectArgs>,
}

impl Default for OccludablePatches {
    fn default() -> Self {
        let command_usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            boxes: RawBufferVec::new(BufferUsages::STORAGE),
            commands: RawBufferVec::new(command_usage),
        }
    }
}

impl OccludablePatches {
    /// Where `commands` has the draws of some patches for a subset.
    pub(super) fn command_range(&self, patches: &Range<u32>, subset: Subset) -> Range<u32> {
        let list = match subset {
            Subset::Early => 0,
            Subset::Late => 1,
            Subset::All => 2,
        };
        let first = list * self.boxes.len() as u32;
        first + patches.start..first + patches.end
    }

    /// Adds the late and main lists to the early one. Until the GPU culls them, all patches are drawn early.
    fn complete_lists(&mut self) {
        let commands = self.commands.values_mut();
        let count = commands.len();
        commands.extend_from_within(..count);
        commands.extend_from_within(..count);
        for late in &mut commands[count..2 * count] {
            late.instance_count = 0;
        }
    }
}

/// A patch that lies in a view's volume.
struct VisiblePatch<'a> {
    distance_band: u8,
    triangulation: Triangulation,
    patch: &'a DrawablePatch,
}

/// What all of a frame's views see of one world's ground.
pub(super) struct CulledPatches {
    pub(super) instances: RawBufferVec<PatchInstance>,
    /// By the view's entity.
    pub(super) views: EntityHashMap<ViewDraws>,
    /// By the camera's entity.
    pub(super) occludable: EntityHashMap<OccludablePatches>,
}

impl Default for CulledPatches {
    fn default() -> Self {
        Self {
            instances: RawBufferVec::new(BufferUsages::VERTEX),
            views: default(),
            occludable: default(),
        }
    }
}

impl CulledPatches {
    /// Replaces all draws with those of `views`.
    pub(super) fn update<'a>(
        &mut self,
        frame: &TerrainFrame,
        views: impl Iterator<Item = &'a GeometryView>,
        indices: &PatchIndices,
        device: &RenderDevice,
    ) {
        // An indirect draw finds its patch by its first instance, which not every GPU allows.
        let can_draw_indirectly = device.features().contains(WgpuFeatures::INDIRECT_FIRST_INSTANCE);
        let mut unused = std::mem::take(&mut self.occludable);
        self.instances.clear();
        self.views.clear();
        for view in views {
            let [solid, with_holes] = visible_patches(frame, view);
            let draws =
                if view.features().has_depth_passes && frame.is_culled && can_draw_indirectly {
                    let mut occludable = unused.remove(&view.entity).unwrap_or_default();
                    occludable.boxes.clear();
                    occludable.commands.clear();
                    let solid = self.add_indirect(&solid, indices, &mut occludable);
                    let with_holes = self.add_indirect(&with_holes, indices, &mut occludable);
                    occludable.complete_lists();
                    self.occludable.insert(view.entity, occludable);
                    ViewDraws { solid, with_holes }
                } else {
                    let solid = self.add_direct(&solid, indices);
                    let with_holes = self.add_direct(&with_holes, indices);
                    ViewDraws { solid, with_holes }
                };
            self.views.insert(view.entity, draws);
        }
    }

    /// Gives each instance the change in its morph since the frame `previous`.
    pub(super) fn set_morph_changes(&mut self, frame: &TerrainFrame, previous: &TerrainFrame) {
        let mut by_place = HashMap::with_capacity(previous.patches.len());
        for DrawablePatch { instance, .. } in &previous.patches {
            by_place.insert((instance.first_point + previous.anchor, instance.level), instance);
        }
        for instance in self.instances.values_mut() {
            if let Some(old) = by_place.get(&(instance.first_point + frame.anchor, instance.level))
            {
                instance.set_morph_changes(old);
            }
        }
    }

    pub(super) fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue) {
        write_growing(&mut self.instances, device, queue);
        for occludable in self.occludable.values_mut() {
            write_growing(&mut occludable.boxes, device, queue);
            write_growing(&mut occludable.commands, device, queue);
        }
    }

    /// Adds one instanced draw for each run of patches that share a triangulation.
    fn add_direct(&mut self, patches: &[VisiblePatch], indices: &PatchIndices) -> PatchDraws {
        let mut batches = Vec::new();
        for run in patches.chunk_by(|a, b| a.triangulation == b.triangulation) {
            let start = self.instances.len() as u32;
            self.instances.extend(run.iter().map(|visible| visible.patch.instance));
            batches.push(PatchBatch {
                indices: indices.range(run[0].triangulation),
                instances: start..self.instances.len() as u32,
            });
        }
        PatchDraws::Direct(batches)
    }

    /// Adds a box and an early draw for each patch.
    fn add_indirect(
        &mut self,
        patches: &[VisiblePatch],
        indices: &PatchIndices,
        occludable: &mut OccludablePatches,
    ) -> PatchDraws {
        let start = occludable.boxes.len() as u32;
        for &VisiblePatch { triangulation, patch, .. } in patches {
            let index_range = indices.range(triangulation);
            occludable.commands.push(DrawIndexedIndirectArgs {
                index_count: index_range.len() as u32,
                instance_count: 1,
                first_index: index_range.start,
                base_vertex: 0,
                first_instance: self.instances.push(patch.instance) as u32,
            });
            occludable.boxes.push(PatchBox {
                centre: patch.centre.extend(0.0),
                half_size: patch.half_size.extend(0.0),
            });
        }
        PatchDraws::Indirect(start..occludable.boxes.len() as u32)
    }
}

/// The patches in a view's volume, in the order to draw them: first the solid ones, and then those with holes.
fn visible_patches<'a>(frame: &'a TerrainFrame, view: &GeometryView) -> [Vec<VisiblePatch<'a>>; 2] {
    let planes = frame.culling_planes(view);
    let is_viewer = view.camera().is_some_and(|camera| frame.viewers.contains(&camera));
    let is_thinned = view.is_shadow_map() || !is_viewer;

    let mut sets = [Vec::new(), Vec::new()];
    for patch in &frame.patches {
        if !planes.iter().all(|&plane| reaches_inside(patch, plane)) {
            continue;
        }
        let distance = distance_to(patch, view.position.into());
        sets[usize::from(patch.has_holes)].push(VisiblePatch {
            // A shadow map shades nothing, so its order does not matter.
            distance_band: if view.is_shadow_map() { 0 } else { distance_band(distance) },
            triangulation: Triangulation {
                thinning: if is_thinned { thinning(patch, view.pixel_metres(distance)) } else { 0 },
                coarser_neighbours: patch.coarser_neighbours,
            },
            patch,
        });
    }
    // Near patches go first, to save shading what they hide.
    for set in &mut sets {
        set.sort_by_key(|patch| (patch.distance_band, patch.triangulation));
    }
    sets
}

/// Whether any of a patch's bounding box lies on the inner side of a plane.
fn reaches_inside(patch: &DrawablePatch, plane: Vec4) -> bool {
    let normal = Vec3A::from_vec4(plane);
    normal.dot(patch.centre) + normal.abs().dot(patch.half_size) + plane.w >= 0.0
}

/// The metres from `eye` to a patch's bounding box.
fn distance_to(patch: &DrawablePatch, eye: Vec3A) -> f32 {
    ((patch.centre - eye).abs() - patch.half_size).max(Vec3A::ZERO).length()
}

/// A number that rises with a distance.
fn distance_band(distance: f32) -> u8 {
    (2.0 * (distance / FIRST_BAND_METRES).log2()) as u8
}

/// How many times a patch's cells can be doubled in a view whose pixels are `pixel_metres` wide there.
fn thinning(patch: &DrawablePatch, pixel_metres: f32) -> u8 {
    let stride = (THINNED_CELL_PIXELS * pixel_metres / patch.cell_metres) as u32;
    stride.clamp(1, 1 << Triangulation::MAX_THINNING).ilog2() as u8
}
