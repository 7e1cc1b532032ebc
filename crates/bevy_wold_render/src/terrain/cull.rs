//! Culls a world's patches for one view, and batches them into instanced draws.

use std::ops::Range;

use bevy::math::Vec3A;
use bevy::prelude::*;
use bevy::render::render_resource::RawBufferVec;

use super::gpu::Triangulation;
use super::patches::{DrawablePatch, PatchInstance};
use crate::phases::MeshViewItem;

/// In a shadow cascade, a patch is thinned until its cells are up to this many texels wide.
const SHADOW_CELL_TEXELS: f32 = 4.0;
/// Patches are sorted by bands of distance, which start at this many metres and come two to each doubling.
const FIRST_BAND_METRES: f32 = 32.0;

/// One instanced draw.
pub(crate) struct PatchBatch {
    pub(super) triangulation: Triangulation,
    pub(super) instances: Range<u32>,
}

/// The draws of one world's ground in one view.
pub(crate) struct ViewBatches {
    pub(super) solid: Vec<PatchBatch>,
    pub(super) with_holes: Vec<PatchBatch>,
}

struct VisiblePatch<'a> {
    distance_band: u8,
    triangulation: Triangulation,
    instance: &'a PatchInstance,
}

/// Appends to `instances` each of `patches` that `view` sees, and returns their draws.
pub(super) fn cull(
    patches: &[DrawablePatch],
    view: &MeshViewItem,
    instances: &mut RawBufferVec<PatchInstance>,
) -> ViewBatches {
    let planes = view.frustum_planes();
    let eye = view.extracted.world_from_view.translation_vec3a();
    let cascade_texel = if view.is_shadow { view.orthographic_texel() } else { None };

    let mut solid = Vec::new();
    let mut with_holes = Vec::new();
    for patch in patches {
        if !planes.iter().all(|&plane| reaches_inside(patch, plane)) {
            continue;
        }
        let visible = VisiblePatch {
            // A shadow map shades nothing, so its order does not matter.
            distance_band: if view.is_shadow { 0 } else { distance_band(patch, eye) },
            triangulation: Triangulation {
                thinning: cascade_texel.map_or(0, |texel| thinning(patch, texel)),
                coarser_neighbours: patch.coarser_neighbours,
            },
            instance: &patch.instance,
        };
        if patch.has_holes {
            with_holes.push(visible);
        } else {
            solid.push(visible);
        }
    }
    ViewBatches { solid: batch(solid, instances), with_holes: batch(with_holes, instances) }
}

/// Whether any of a patch's bounding box lies on the inner side of a frustum's plane.
fn reaches_inside(patch: &DrawablePatch, plane: Vec4) -> bool {
    let normal = Vec3A::from_vec4(plane);
    normal.dot(patch.centre) + normal.abs().dot(patch.half_size) + plane.w >= 0.0
}

/// A number that rises with the distance from `eye` to a patch's bounding box.
fn distance_band(patch: &DrawablePatch, eye: Vec3A) -> u8 {
    let distance = ((patch.centre - eye).abs() - patch.half_size).max(Vec3A::ZERO).length();
    (2.0 * (distance / FIRST_BAND_METRES).log2()) as u8
}

/// How many times a patch's cells can be doubled in a shadow map whose texels are `texel` metres wide.
fn thinning(patch: &DrawablePatch, texel: f32) -> u8 {
    let stride = (SHADOW_CELL_TEXELS * texel / patch.cell_metres) as u32;
    stride.clamp(1, 1 << Triangulation::MAX_THINNING).ilog2() as u8
}

/// Appends patches to `instances`, with one draw for each run that shares a triangulation.
fn batch(
    mut patches: Vec<VisiblePatch>,
    instances: &mut RawBufferVec<PatchInstance>,
) -> Vec<PatchBatch> {
    // Near patches go first, to save shading what they hide.
    patches.sort_by_key(|patch| (patch.distance_band, patch.triangulation));
    let mut batches = Vec::new();
    for run in patches.chunk_by(|a, b| a.triangulation == b.triangulation) {
        let start = instances.len() as u32;
        instances.extend(run.iter().map(|patch| *patch.instance));
        let end = instances.len() as u32;
        batches.push(PatchBatch { triangulation: run[0].triangulation, instances: start..end });
    }
    batches
}
