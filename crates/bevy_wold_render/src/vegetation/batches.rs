//! Culls a world's vegetation coarsely for each view, into batches of candidates for the GPU to cull.
//!
//! A candidate is an instance that may show at one level of detail in one view. A frame's
//! candidates are numbered through all views, and each batch starts at a whole workgroup.

use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{
    BufferUsages, DrawIndexedIndirectArgs, RawBufferVec, ShaderType,
};
use bytemuck::{Pod, Zeroable};
use wold_vegetation::cull::{CullView, InstanceRun, VisibleRuns};
use wold_vegetation::{InstanceChunk, LodRanges};

use super::VegetationFrame;
use super::frame::DrawableLayer;
use super::lod::layer_lod;
use crate::culling::WORKGROUP_SIZE;
use crate::phases::GeometryView;
use crate::terrain::TerrainFrame;

/// The most candidates in all of a frame's views together, which is what one dispatch can reach.
const MAX_CANDIDATES: u32 = 65_535 * WORKGROUP_SIZE;
/// The most of those that are meshes.
const MAX_MESH_CANDIDATES: u32 = 1 << 20;
/// The most impostors in one draw. The vertices of that many quads have 16-bit indices.
pub(super) const MAX_IMPOSTORS_PER_DRAW: u32 = (1 << 14) - InstanceChunk::SIZE as u32;
/// An impostor's quad is up to this many times as large as its plant. `impostor.wgsl` has it too.
const IMPOSTOR_MARGIN: f32 = 1.04;
/// This lowest share of an upright plant follows the slope. `mesh.wgsl` has it too.
const ROOT_SHARE: f32 = 0.12;
/// The two triangles of an impostor's quad.
pub(super) const QUAD_INDICES: [u16; 6] = [0, 1, 2, 2, 1, 3];

/// What the candidates of one draw share. `batches.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BatchData {
    /// The point that distances count from.
    eye: Vec3,
    /// The metres at which every instance has faded out.
    draw_distance: f32,
    /// The metres at which the level before has faded out.
    lod_start: f32,
    /// The metres at which this level has faded out.
    lod_end: f32,
    /// Metres across one of the layer's cells.
    cell_metres: f32,
    /// The species' radius in a detail layer, such as grass, and 0 in any other.
    detail_radius: f32,
    /// A bit for each ground material that hides the layer where a stamp lays it.
    hidden_by: u32,
    /// The view's part of [`Batches::planes`].
    first_plane: u32,
    plane_count: u32,
    first_candidate: u32,
    candidate_count: u32,
    /// Where the transforms of its visible instances start, in the buffer of meshes or of impostors.
    first_output: u32,
    /// 1 if it is drawn as impostors, and 0 if as meshes.
    is_impostor: u32,
    /// The radius, bottom and top of a cylinder round an instance of scale 1, in still air on level ground.
    radius: f32,
    bottom: f32,
    top: f32,
    /// The metres that the wind may move a vertex of an instance of scale 1.
    sway: f32,
    /// The metres that a game's shader may move a vertex.
    margin: f32,
    /// The share of an instance's height that is sheared to follow the slope.
    sloping_share: f32,
    /// How far an instance turns to lean with the ground, from 0 to 1. One that does is not sheared.
    alignment: f32,
    padding: [u32; 2],
}

/// The batches that one dispatch culls. `batches.wgsl` mirrors this.
#[derive(Clone, Copy, Default, ShaderType)]
pub(super) struct Dispatch {
    first_batch: u32,
    pub(super) batch_count: u32,
    first_candidate: u32,
    pub(super) candidate_count: u32,
}

/// One indirect draw: of one mesh, or of a layer's impostors.
pub(super) struct BatchDraw {
    /// An index into the frame's layers.
    pub(super) layer: usize,
    pub(super) level: usize,
    /// An index into [`Batches::commands`].
    pub(super) command: u32,
    /// Where its transforms start, in the buffer of meshes or of impostors.
    pub(super) first_output: u32,
}

/// The draws of one world's vegetation in one view.
#[derive(Default)]
pub(super) struct ViewDraws {
    pub(super) meshes: Vec<BatchDraw>,
    pub(super) impostors: Vec<BatchDraw>,
}

/// What all of a frame's views may see of one world's vegetation.
pub(super) struct Batches {
    pub(super) data: RawBufferVec<BatchData>,
    /// The draw of each batch. Each starts with all its candidates, and the GPU lowers that to those that show.
    pub(super) commands: RawBufferVec<DrawIndexedIndirectArgs>,
    /// The runs of all batches, in the order of their candidates.
    pub(super) runs: RawBufferVec<InstanceRun>,
    /// The planes of all views.
    pub(super) planes: RawBufferVec<Vec4>,
    /// The candidates, with the padding between batches.
    pub(super) candidates: u32,
    pub(super) mesh_candidates: u32,
    pub(super) impostor_candidates: u32,
    /// By the view's entity.
    pub(super) views: EntityHashMap<ViewDraws>,
    /// Scratch space, which is empty between layers.
    visible: VisibleRuns,
}

impl Default for Batches {
    fn default() -> Self {
        let command_usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            data: RawBufferVec::new(BufferUsages::STORAGE),
            commands: RawBufferVec::new(command_usage),
            runs: RawBufferVec::new(BufferUsages::STORAGE),
            planes: RawBufferVec::new(BufferUsages::STORAGE),
            candidates: 0,
            mesh_candidates: 0,
            impostor_candidates: 0,
            views: default(),
            visible: default(),
        }
    }
}

/// One layer as one view sees it.
struct LayerInView<'a> {
    index: usize,
    drawable: &'a DrawableLayer,
    view: CullView<'a>,
    /// The view's part of [`Batches::planes`].
    planes: Range<u32>,
    wind_strength: f32,
}

impl Batches {
    /// Forgets every view, and keeps the allocations.
    pub(super) fn clear(&mut self) {
        self.data.clear();
        self.commands.clear();
        self.runs.clear();
        self.planes.clear();
        self.candidates = 0;
        self.mesh_candidates = 0;
        self.impostor_candidates = 0;
        self.views.clear();
    }

    /// Adds the batches of some views, which one dispatch is to cull. A game's shader may move a vertex by `margin` metres.
    pub(super) fn add_views<'a>(
        &mut self,
        views: impl IntoIterator<Item = &'a GeometryView>,
        frame: &VegetationFrame,
        terrain: &TerrainFrame,
        margin: f32,
    ) -> Dispatch {
        let first_batch = self.data.len() as u32;
        let first_candidate = self.candidates;
        for view in views {
            self.add_view(view, terrain.culling_planes(view), frame, margin);
        }
        Dispatch {
            first_batch,
            batch_count: self.data.len() as u32 - first_batch,
            first_candidate,
            candidate_count: self.candidates - first_candidate,
        }
    }

    fn add_view(
        &mut self,
        view: &GeometryView,
        planes: &[Vec4],
        frame: &VegetationFrame,
        margin: f32,
    ) {
        let first_plane = self.planes.len() as u32;
        self.planes.extend(planes.iter().copied());

        let mut draws = ViewDraws::default();
        let mut visible = std::mem::take(&mut self.visible);
        for (index, drawable) in frame.layers.iter().enumerate() {
            let Some(lod) = layer_lod(&frame.scene, &drawable.culler.layer, view) else { continue };
            let layer = LayerInView {
                index,
                drawable,
                view: CullView { planes, eye: lod.eye, ranges: lod.ranges, margin },
                planes: first_plane..self.planes.len() as u32,
                wind_strength: frame.scene.wind.strength,
            };
            drawable.culler.cull(&layer.view, &mut visible);
            self.add_layer(&layer, &mut visible, &mut draws);
        }
        self.visible = visible;
        // Finer levels are nearer, and go first so that the depth test rejects what they hide.
        draws.meshes.sort_by_key(|draw| draw.level);
        self.views.insert(view.entity, draws);
    }

    /// Drains the `visible` runs of a layer into a batch for each variant of each level.
    fn add_layer(&mut self, layer: &LayerInView, visible: &mut VisibleRuns, draws: &mut ViewDraws) {
        const RUNS_PER_DRAW: usize = MAX_IMPOSTORS_PER_DRAW as usize / InstanceChunk::SIZE;
        for (level, variants) in visible.0.iter_mut().enumerate() {
            for (variant, runs) in variants.iter_mut().enumerate() {
                if level == LodRanges::IMPOSTOR {
                    for part in runs.chunks(RUNS_PER_DRAW) {
                        draws.impostors.extend(self.add_impostors(layer, part));
                    }
                } else if !runs.is_empty() {
                    draws.meshes.extend(self.add_meshes(layer, level, variant, runs));
                }
                runs.clear();
            }
        }
    }

    /// Adds a batch of one mesh, unless there is no room for it.
    fn add_meshes(
        &mut self,
        layer: &LayerInView,
        level: usize,
        variant: usize,
        runs: &[InstanceRun],
    ) -> Option<BatchDraw> {
        let mesh = layer.drawable.species.meshes[variant].get(level)?;
        let bounds = &layer.drawable.culler.layer.summary.variant_bounds[variant];
        let [bottom, top] = bounds.heights;
        let first_output = self.mesh_candidates;
        let mut data =
            BatchData { first_output, radius: bounds.radius, bottom, top, ..layer.batch(level) };
        if data.alignment > 0.0 {
            // An instance that leans may reach as far in any direction.
            data.radius = bounds.radius.hypot(top.max(-bottom));
            data.top = data.radius;
            data.bottom = -data.radius;
        }

        let count = self.add_batch(data, runs, MAX_MESH_CANDIDATES - first_output)?;
        self.mesh_candidates += count;
        let command = self.commands.push(DrawIndexedIndirectArgs {
            index_count: mesh.indices.len() as u32,
            instance_count: count,
            first_index: mesh.indices.start,
            base_vertex: mesh.base_vertex,
            first_instance: 0,
        });
        Some(BatchDraw { layer: layer.index, level, command: command as u32, first_output })
    }

    /// Adds a batch of impostors, unless there is no room for it. It is one instance with a quad for each.
    fn add_impostors(&mut self, layer: &LayerInView, runs: &[InstanceRun]) -> Option<BatchDraw> {
        let level = LodRanges::IMPOSTOR;
        let summary = &layer.drawable.culler.layer.summary;
        // A quad turns about the plant's middle to face the view, so it sweeps a sphere.
        let middle = summary.height() / 2.0;
        let radius = summary.radius().hypot(middle) * IMPOSTOR_MARGIN;
        let first_output = self.impostor_candidates;
        let data = BatchData {
            first_output,
            is_impostor: 1,
            radius,
            bottom: middle - radius,
            top: middle + radius,
            ..layer.batch(level)
        };

        let count = self.add_batch(data, runs, MAX_CANDIDATES)?;
        self.impostor_candidates += count;
        let command = self.commands.push(DrawIndexedIndirectArgs {
            index_count: QUAD_INDICES.len() as u32 * count,
            instance_count: 1,
            first_index: 0,
            base_vertex: 4 * first_output as i32,
            first_instance: 0,
        });
        Some(BatchDraw { layer: layer.index, level, command: command as u32, first_output })
    }

    /// Numbers the instances of `runs` as a batch's candidates, and returns how many they are.
    ///
    /// It adds nothing if they are more than `room`, or than the frame has room for.
    fn add_batch(&mut self, data: BatchData, runs: &[InstanceRun], room: u32) -> Option<u32> {
        let first_candidate = self.candidates;
        let candidate_count: u32 = runs.iter().map(|run| run.count).sum();
        if candidate_count > room.min(MAX_CANDIDATES - first_candidate) {
            warn_once!(
                "there are too many plants in view, so some are not drawn\n  help: lower `VegetationSettings::detail`"
            );
            return None;
        }
        let batch = self.data.push(BatchData { first_candidate, candidate_count, ..data }) as u32;
        for &run in runs {
            self.runs.push(InstanceRun { batch, first_candidate: self.candidates, ..run });
            self.candidates += run.count;
        }
        self.candidates = self.candidates.next_multiple_of(WORKGROUP_SIZE);
        Some(candidate_count)
    }
}

impl LayerInView<'_> {
    /// What all its batches of one level share. They have no candidates and no size yet.
    fn batch(&self, level: usize) -> BatchData {
        let layer = &self.drawable.culler.layer;
        let ranges = &self.view.ranges;
        BatchData {
            eye: self.view.eye,
            draw_distance: ranges.draw_distance,
            lod_start: ranges.start(level),
            lod_end: ranges.ends[level],
            cell_metres: layer.cell_metres() as f32,
            detail_radius: if layer.is_detail { layer.summary.radius() } else { 0.0 },
            hidden_by: layer.hidden_by,
            first_plane: self.planes.start,
            plane_count: self.planes.len() as u32,
            sway: layer.summary.max_sway() * self.wind_strength,
            margin: self.view.margin,
            sloping_share: if layer.summary.lies_flat { 1.0 } else { ROOT_SHARE },
            alignment: layer.alignment,
            ..BatchData::zeroed()
        }
    }
}
