//! Culls the patches for each view, and draws them.

use std::ops::Range;
use std::sync::Arc;

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d};
use bevy::core_pipeline::prepass::{AlphaMask3dPrepass, Opaque3dPrepass};
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::ecs::system::{SystemParam, SystemParamItem};
use bevy::math::Vec3A;
use bevy::pbr::*;
use bevy::prelude::*;
use bevy::render::erased_render_asset::{ErasedRenderAssets, prepare_erased_assets};
use bevy::render::render_phase::*;
use bevy::render::render_resource::{BufferUsages, IndexFormat, RawBufferVec};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::MainEntityHashMap;
use bevy::render::view::ExtractedView;
use bevy::render::{Extract, Render, RenderSystems};

use super::frame::{Drawable, FrameData, Instance, TerrainFrame};

/// In a shadow cascade, cells are thinned until they are up to this many texels wide.
const SHADOW_CELL_TEXELS: f32 = 4.0;

pub(super) fn build(render_app: &mut SubApp) {
    render_app
        .init_resource::<Batches>()
        .add_render_command::<Opaque3d, DrawTerrain>()
        .add_render_command::<Opaque3dPrepass, DrawTerrainPrepass>()
        .add_render_command::<AlphaMask3d, DrawTerrain>()
        .add_render_command::<AlphaMask3dPrepass, DrawTerrainPrepass>()
        .add_render_command::<Shadow, DrawTerrainPrepass>()
        .add_systems(ExtractSchedule, extract)
        .add_systems(
            Render,
            (
                cull.in_set(RenderSystems::PrepareResources),
                finish_frame.in_set(RenderSystems::Cleanup),
            ),
        );
}

pub(super) fn swap_for<M: Material>(render_app: &mut SubApp)
where
    M::Data: Clone + Eq + std::hash::Hash,
{
    let swap = swap_draw_functions::<M>
        .in_set(RenderSystems::PrepareAssets)
        .after(prepare_erased_assets::<MeshMaterial3d<M>>);
    render_app.add_systems(Render, swap);
}

type DrawTerrain = (
    SetItemPipeline,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetMeshBindGroup<2>,
    SetMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>,
    DrawPatches,
);

type DrawTerrainPrepass = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetMeshBindGroup<2>,
    SetMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>,
    DrawPatches,
);

#[derive(Resource, Default)]
struct Batches(MainEntityHashMap<WorldBatches>);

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
            .remove(&bevy::render::sync_world::MainEntity::from(entity))
            .filter(|old| Arc::ptr_eq(&old.frame.gpu, &frame.gpu));
        let instances =
            kept.map_or_else(|| RawBufferVec::new(BufferUsages::VERTEX), |kept| kept.instances);
        batches.0.insert(entity.into(), WorldBatches { frame, instances, runs: default() });
    }
}

#[derive(SystemParam)]
struct Phases<'w> {
    opaque: Res<'w, DrawFunctions<Opaque3d>>,
    prepass: Res<'w, DrawFunctions<Opaque3dPrepass>>,
    masked: Res<'w, DrawFunctions<AlphaMask3d>>,
    masked_prepass: Res<'w, DrawFunctions<AlphaMask3dPrepass>>,
    shadow: Res<'w, DrawFunctions<Shadow>>,
}

fn swap_draw_functions<M: Material>(
    mut materials: ResMut<ErasedRenderAssets<PreparedMaterial>>,
    instances: Res<RenderMaterialInstances>,
    batches: Res<Batches>,
    phases: Phases,
) {
    let ids = batches.0.keys().filter_map(|entity| Some(instances.instances.get(entity)?.asset_id));
    for id in ids.filter(|id| id.type_id() == std::any::TypeId::of::<M>()) {
        // Properties are shared from their first use on, and by then they have been swapped.
        let Some(properties) =
            materials.get_mut(id).and_then(|material| Arc::get_mut(&mut material.properties))
        else {
            continue;
        };
        let prepass = phases.prepass.read().id::<DrawTerrainPrepass>();
        let shadow = phases.shadow.read().id::<DrawTerrainPrepass>();
        properties.draw_functions.clear();
        properties.add_draw_function(
            MainPassOpaqueDrawFunction,
            phases.opaque.read().id::<DrawTerrain>(),
        );
        properties.add_draw_function(PrepassOpaqueDrawFunction, prepass);
        properties.add_draw_function(PrepassOpaqueDepthOnlyDrawFunction, prepass);
        properties.add_draw_function(
            MainPassAlphaMaskDrawFunction,
            phases.masked.read().id::<DrawTerrain>(),
        );
        properties.add_draw_function(
            PrepassAlphaMaskDrawFunction,
            phases.masked_prepass.read().id::<DrawTerrainPrepass>(),
        );
        properties.add_draw_function(ShadowsDrawFunction, shadow);
        properties.add_draw_function(ShadowsDepthOnlyDrawFunction, shadow);
    }
}

type DrawsMeshes = Or<(With<Camera3d>, With<LightEntity>)>;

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
            let (planes, eye) = (planes(view), view.world_from_view.translation_vec3a());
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

/// Metres across a pixel of an orthographic view, and 0 for any other.
fn orthographic_texel(view: &ExtractedView) -> f32 {
    let clip_from_view = view.clip_from_view;
    let is_orthographic = clip_from_view.w_axis.w == 1.0;
    if is_orthographic {
        2.0 / (clip_from_view.x_axis.x.abs() * view.viewport.z as f32)
    } else {
        0.0
    }
}

/// A view's sides and far end. There is no near plane, since what lies before it casts shadows.
fn planes(view: &ExtractedView) -> [(Vec3A, f32); 5] {
    let clip_from_world = view
        .clip_from_world
        .unwrap_or_else(|| view.clip_from_view * view.world_from_view.to_matrix().inverse());
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    [w + x, w - x, w + y, w - y, z].map(|plane| (Vec3A::from_vec4(plane), plane.w))
}

fn finish_frame(batches: Res<Batches>) {
    batches
        .0
        .values()
        .filter(|world| world.frame.shared.is_some())
        .for_each(|world| world.frame.gpu.finish_frame());
}

struct DrawPatches;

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
