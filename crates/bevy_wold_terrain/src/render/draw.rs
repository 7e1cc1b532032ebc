//! Culls the patches for each view, and draws them.

use std::ops::Range;
use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::math::Vec3A;
use bevy::pbr::*;
use bevy::prelude::*;
use bevy::render::render_phase::*;
use bevy::render::render_resource::{BufferUsages, IndexFormat, RawBufferVec};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use bevy::render::view::ExtractedView;
use bevy::render::{Extract, Render, RenderSystems};

use super::frame::{Drawable, FrameData, Instance, TerrainFrame};
use bevy_wold_render::instancing::{self, DrawsMeshes, Proxied, orthographic_texel, planes};

/// In a shadow cascade, cells are thinned until they are up to this many texels wide.
const SHADOW_CELL_TEXELS: f32 = 4.0;

pub(super) fn build(render_app: &mut SubApp) {
    instancing::add_commands::<Batches>(render_app);
    render_app.init_resource::<Batches>().add_systems(ExtractSchedule, extract).add_systems(
        Render,
        (cull.in_set(RenderSystems::PrepareResources), finish_frame.in_set(RenderSystems::Cleanup)),
    );
}

#[derive(Resource, Default)]
pub(super) struct Batches(MainEntityHashMap<WorldBatches>);

impl Proxied for Batches {
    type Draw = (SetMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>, DrawPatches);

    fn proxies(&self) -> impl Iterator<Item = MainEntity> {
        self.0.keys().copied()
    }
}

struct WorldBatches {
    frame: Arc<FrameData>,
    instances: RawBufferVec<Instance>,
    /// For each view, runs of instances that share a stitching.
    runs: EntityHashMap<Vec<(u8, Range<u32>)>>,
}

fn extract(worlds: Extract<Query<(Entity, &TerrainFrame)>>, mut batches: ResMut<Batches>) {
    let mut old = std::mem::take(&mut batches.0);
    for (entity, frame) in &worlds {
        let Some(frame) = frame.0.clone() else { continue };
        let kept = old
            .remove(&MainEntity::from(entity))
            .filter(|old| Arc::ptr_eq(&old.frame.gpu, &frame.gpu));
        let instances =
            kept.map_or_else(|| RawBufferVec::new(BufferUsages::VERTEX), |kept| kept.instances);
        batches.0.insert(entity.into(), WorldBatches { frame, instances, runs: default() });
    }
}

fn cull(
    mut batches: ResMut<Batches>,
    views: Query<(Entity, &ExtractedView, Has<LightEntity>), DrawsMeshes>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    for WorldBatches { frame, instances, runs } in batches.0.values_mut() {
        if let Some(shared) = &frame.shared {
            queue.write_buffer(&frame.gpu.uniform, 0, bytemuck::bytes_of(&shared.uniform));
            shared.masks.iter().for_each(|(masks, work)| masks.draw(work, &device, &queue));
        }
        runs.clear();
        instances.clear();
        for (entity, view, is_shadow) in &views {
            let (planes, eye) = (
                planes(view).map(|plane| (Vec3A::from_vec4(plane), plane.w)),
                view.world_from_view.translation_vec3a(),
            );
            let is_inside = |patch: &&Drawable| {
                planes.iter().all(|(normal, offset)| {
                    normal.dot(patch.centre) + normal.abs().dot(patch.half_size) + offset >= 0.0
                })
            };
            let texel = if is_shadow { orthographic_texel(view) } else { 0.0 };
            let with_indices = |patch: &'_ Drawable| {
                let thinning =
                    ((SHADOW_CELL_TEXELS * texel / patch.cell) as u32).clamp(1, 8).ilog2();
                // Near patches go first, by bands of distance, to save shading what they hide.
                let away = ((patch.centre - eye).abs() - patch.half_size).max(Vec3A::ZERO).length();
                let band = if is_shadow { 0 } else { (2.0 * (away / 32.0).log2()) as u8 };
                (band, patch.coarser + 16 * thinning as u8, patch.instance)
            };
            let mut seen: Vec<_> =
                frame.patches.iter().filter(is_inside).map(with_indices).collect();
            seen.sort_by_key(|&(band, indices, _)| (band, indices));
            let view_runs = seen.chunk_by(|a, b| a.1 == b.1).map(|run| {
                let start = instances.len() as u32;
                instances.extend(run.iter().map(|patch| patch.2));
                (run[0].1, start..instances.len() as u32)
            });
            runs.insert(entity, view_runs.collect());
        }
        instances.reserve(instances.len().next_power_of_two(), &device);
        instances.write_buffer(&device, &queue);
    }
}

fn finish_frame(batches: Res<Batches>) {
    batches
        .0
        .values()
        .filter(|world| world.frame.shared.is_some())
        .for_each(|world| world.frame.gpu.finish_frame());
}

pub(super) struct DrawPatches;

impl<P: PhaseItem> RenderCommand<P> for DrawPatches {
    type Param = SRes<Batches>;
    type ViewQuery = Entity;
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        view: Entity,
        _: Option<()>,
        batches: SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let Some(world) = batches.into_inner().0.get(&item.main_entity()) else {
            return RenderCommandResult::Skip;
        };
        let (Some(instances), Some(runs)) = (world.instances.buffer(), world.runs.get(&view))
        else {
            return RenderCommandResult::Skip;
        };
        let gpu = &world.frame.gpu;
        pass.set_vertex_buffer(0, instances.slice(..));
        pass.set_index_buffer(gpu.indices.slice(..), IndexFormat::Uint16);
        for (stitching, instances) in runs {
            let indices = gpu.stitchings[usize::from(*stitching)].clone();
            gpu.count_draw((indices.len() / 3 * instances.len()) as u32);
            pass.draw_indexed(indices, 0, instances.clone());
        }
        RenderCommandResult::Success
    }
}
