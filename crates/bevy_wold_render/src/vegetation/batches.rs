//! Culls a world's vegetation for each view, into one instanced draw for each mesh.

use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{BufferUsages, BufferVec, RawBufferVec, ShaderType};
use wold_vegetation::cull::{CullView, InstanceRun, VisibleRuns};
use wold_vegetation::{LodRanges, VegetationLayer};

use super::{LodCamera, VegetationFrame, VegetationScene};
use crate::phases::MeshViewItem;

/// The most instances that are drawn as meshes, in all of a frame's views together.
const MAX_MESH_INSTANCES: u32 = 1 << 20;
/// A plant that is smaller than this many texels of a cascade casts no shadow in it.
const MIN_SHADOW_TEXELS: f32 = 3.0;
/// Shadows are blurred, so a cascade takes the level of detail for this share of a plant's size.
const SHADOW_DETAIL: f32 = 0.6;
/// The level of detail in the shadow maps of point and spot lights.
const LAMP_SHADOW_LEVEL: usize = 2;

/// What the instances of one level of detail of one layer share in one view. `placement.wgsl` mirrors this.
#[derive(ShaderType)]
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
}

/// One instanced draw of one mesh.
pub(super) struct MeshDraw {
    /// An index into the frame's layers.
    pub(super) layer: usize,
    pub(super) variant: usize,
    pub(super) level: usize,
    /// Its instances, in the buffer of transforms.
    pub(super) transforms: Range<u32>,
}

/// One instanced draw of a layer's impostors, in which each GPU instance is a whole run of plants.
pub(super) struct ImpostorDraw {
    /// An index into the frame's layers.
    pub(super) layer: usize,
    /// Its part of [`Batches::impostor_runs`].
    pub(super) runs: Range<u32>,
    /// The plants in all of those runs.
    pub(super) plants: u32,
}

/// The draws of one world's vegetation in one view.
#[derive(Default)]
pub(super) struct ViewDraws {
    pub(super) meshes: Vec<MeshDraw>,
    pub(super) impostors: Vec<ImpostorDraw>,
}

/// What all of a frame's views see of one world's vegetation.
pub(super) struct Batches {
    /// What each run's `batch` is an index into.
    pub(super) data: BufferVec<BatchData>,
    /// The runs that are drawn as meshes, in the order of their transforms.
    pub(super) mesh_runs: RawBufferVec<InstanceRun>,
    pub(super) impostor_runs: RawBufferVec<InstanceRun>,
    /// The instances in all of `mesh_runs`, each of which needs a transform.
    pub(super) mesh_instances: u32,
    /// By the view's entity.
    pub(super) views: EntityHashMap<ViewDraws>,
}

impl Default for Batches {
    fn default() -> Self {
        Self {
            data: BufferVec::new(BufferUsages::STORAGE),
            mesh_runs: RawBufferVec::new(BufferUsages::STORAGE),
            impostor_runs: RawBufferVec::new(BufferUsages::VERTEX),
            mesh_instances: 0,
            views: default(),
        }
    }
}

impl Batches {
    /// Forgets every view, and keeps the allocations.
    pub(super) fn clear(&mut self) {
        self.data.clear();
        self.mesh_runs.clear();
        self.impostor_runs.clear();
        self.mesh_instances = 0;
        self.views.clear();
    }

    /// Adds the draws of one view. `visible` is scratch space, which must be empty and is left so.
    pub(super) fn add_view(
        &mut self,
        frame: &VegetationFrame,
        view: &MeshViewItem,
        visible: &mut VisibleRuns,
    ) {
        let Some(camera) = lod_camera(&frame.scene, view) else { return };
        let planes = view.frustum_planes();
        let mut draws = ViewDraws::default();
        for (index, drawable) in frame.layers.iter().enumerate() {
            let layer = &drawable.culler.layer;
            let Some(ranges) = lod_ranges(&frame.scene, layer, camera, view) else { continue };
            let cull_view = CullView { planes, eye: camera.eye, ranges };
            drawable.culler.cull(&cull_view, visible);
            self.add_layer(index, layer, &cull_view, visible, &mut draws);
        }
        // Finer levels are nearer, and go first to save shading what they hide.
        draws.meshes.sort_by_key(|draw| draw.level);
        self.views.insert(view.entity, draws);
    }

    /// Drains the `visible` runs of a layer into a batch for each level, and a draw for each variant in it.
    fn add_layer(
        &mut self,
        layer_index: usize,
        layer: &VegetationLayer,
        view: &CullView,
        visible: &mut VisibleRuns,
        draws: &mut ViewDraws,
    ) {
        for (level, variants) in visible.0.iter_mut().enumerate() {
            if variants.iter().all(Vec::is_empty) {
                continue;
            }
            let batch = self.data.push(BatchData {
                eye: view.eye,
                draw_distance: view.ranges.draw_distance,
                lod_start: view.ranges.start(level),
                lod_end: view.ranges.ends[level],
                cell_metres: layer.cell_metres() as f32,
                detail_radius: if layer.is_detail { layer.summary.radius() } else { 0.0 },
                hidden_by: layer.hidden_by,
            }) as u32;
            for (variant, runs) in variants.iter_mut().enumerate() {
                if runs.is_empty() {
                    continue;
                }
                if level == LodRanges::IMPOSTOR {
                    draws.impostors.push(self.add_impostor_runs(layer_index, batch, runs));
                } else {
                    let transforms = self.add_mesh_runs(batch, runs);
                    draws.meshes.push(MeshDraw { layer: layer_index, variant, level, transforms });
                }
                runs.clear();
            }
        }
    }

    /// Gives each instance of `runs` a transform, and returns where those lie.
    fn add_mesh_runs(&mut self, batch: u32, runs: &[InstanceRun]) -> Range<u32> {
        let start = self.mesh_instances;
        for mut run in runs.iter().copied() {
            if self.mesh_instances + run.count > MAX_MESH_INSTANCES {
                warn_once!(
                    "there are over {MAX_MESH_INSTANCES} plants close by, so some are not drawn"
                );
                break;
            }
            run.batch = batch;
            run.first_transform = self.mesh_instances;
            self.mesh_runs.push(run);
            self.mesh_instances += run.count;
        }
        start..self.mesh_instances
    }

    fn add_impostor_runs(
        &mut self,
        layer: usize,
        batch: u32,
        runs: &[InstanceRun],
    ) -> ImpostorDraw {
        let start = self.impostor_runs.len() as u32;
        let mut plants = 0;
        for mut run in runs.iter().copied() {
            run.batch = batch;
            self.impostor_runs.push(run);
            plants += run.count;
        }
        ImpostorDraw { layer, runs: start..self.impostor_runs.len() as u32, plants }
    }
}

/// The camera whose distances a view takes: the view itself, the one that a cascade belongs to, or else the first.
fn lod_camera<'a>(scene: &'a VegetationScene, view: &MeshViewItem) -> Option<&'a LodCamera> {
    let retained = view.extracted.retained_view_entity;
    let entity = if view.is_shadow { retained.auxiliary_entity } else { retained.main_entity };
    let own = scene.cameras.iter().find(|camera| camera.entity == entity.id());
    own.or(scene.cameras.first())
}

/// The distances at which a layer's levels of detail show in a view, or `None` if it does not show there.
fn lod_ranges(
    scene: &VegetationScene,
    layer: &VegetationLayer,
    camera: &LodCamera,
    view: &MeshViewItem,
) -> Option<LodRanges> {
    let ranges_between = |finest: usize, coarsest: usize| {
        let finest = finest.min(coarsest).min(LodRanges::IMPOSTOR);
        LodRanges::new(layer, camera.focal_pixels, [finest, coarsest], scene.distance_share)
    };
    let camera_ranges = ranges_between(scene.finest_level, scene.coarsest_level);
    if !view.is_shadow {
        return Some(camera_ranges);
    }
    if layer.is_detail {
        return None;
    }

    // A shadow map has one level of detail throughout.
    let mut draw_distance = camera_ranges.draw_distance;
    let level = if let Some(texel_metres) = view.orthographic_texel() {
        cascade_level(layer, texel_metres)?
    } else {
        // Lamps light only what is near, so their shadows end soon after the camera's meshes.
        draw_distance = draw_distance.min(2.0 * camera_ranges.start(LodRanges::IMPOSTOR));
        LAMP_SHADOW_LEVEL
    };
    let level = level.max(scene.finest_level).min(scene.coarsest_level);
    Some(LodRanges { draw_distance, ..ranges_between(level, level) })
}

/// The level of detail that suits a cascade's texels, or `None` if the layer's plants are too small for it.
fn cascade_level(layer: &VegetationLayer, texel_metres: f32) -> Option<usize> {
    let texels = layer.summary.size() / texel_metres;
    let is_large_enough = |&min_pixels: &f32| texels * SHADOW_DETAIL >= min_pixels;
    let mesh_level = layer.summary.min_pixels.iter().position(is_large_enough);
    (texels >= MIN_SHADOW_TEXELS).then_some(mesh_level.unwrap_or(LodRanges::IMPOSTOR))
}
