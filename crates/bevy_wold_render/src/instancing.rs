//! Draws instances of our own in all of Bevy's passes.
//!
//! A proxy is an entity with a dummy mesh and a material, for which Bevy makes pipelines and queues an
//! item in every camera, prepass and shadow. The material's draw functions are then swapped for ours.

use std::sync::Arc;

use bevy::camera::visibility::{NoFrustumCulling, RenderLayers};
use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d};
use bevy::core_pipeline::prepass::{AlphaMask3dPrepass, Opaque3dPrepass};
use bevy::ecs::system::{ReadOnlySystemParam, SystemParam};
use bevy::pbr::*;
use bevy::prelude::*;
use bevy::render::batching::NoAutomaticBatching;
use bevy::render::erased_render_asset::{ErasedRenderAssets, prepare_erased_assets};
use bevy::render::render_phase::*;
use bevy::render::sync_world::MainEntity;
use bevy::render::view::ExtractedView;
use bevy::render::{Render, RenderSystems};

/// What the render world keeps for some proxies.
pub trait Proxied: Resource {
    /// Sets the material's bind group, and draws.
    type Draw: Send + Sync + 'static;

    /// The proxies that it draws for.
    fn proxies(&self) -> impl Iterator<Item = MainEntity>;
}

type MainPass<D> = (
    SetItemPipeline,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetMeshBindGroup<2>,
    D,
);
type Prepass<D> = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetMeshBindGroup<2>,
    D,
);

/// The views in which proxies are drawn.
pub type DrawsMeshes = Or<(With<Camera3d>, With<LightEntity>)>;

/// The components of a proxy.
pub fn proxy<M: Material>(mesh: Mesh3d, material: Handle<M>, layers: RenderLayers) -> impl Bundle {
    (mesh, MeshMaterial3d(material), layers, NoFrustumCulling, NoAutomaticBatching)
}

/// Registers `R`'s draw function with each of Bevy's phases.
pub fn add_commands<R: Proxied>(render_app: &mut SubApp)
where
    R::Draw: RenderCommand<Opaque3d, Param: ReadOnlySystemParam>
        + RenderCommand<Opaque3dPrepass, Param: ReadOnlySystemParam>
        + RenderCommand<AlphaMask3d, Param: ReadOnlySystemParam>
        + RenderCommand<AlphaMask3dPrepass, Param: ReadOnlySystemParam>
        + RenderCommand<Shadow, Param: ReadOnlySystemParam>,
{
    render_app
        .add_render_command::<Opaque3d, MainPass<R::Draw>>()
        .add_render_command::<Opaque3dPrepass, Prepass<R::Draw>>()
        .add_render_command::<AlphaMask3d, MainPass<R::Draw>>()
        .add_render_command::<AlphaMask3dPrepass, Prepass<R::Draw>>()
        .add_render_command::<Shadow, Prepass<R::Draw>>();
}

/// Has `R` draw each of its proxies whose material is an `M`.
pub fn swap_for<M: Material, R: Proxied>(render_app: &mut SubApp)
where
    M::Data: Clone + Eq + std::hash::Hash,
{
    let swap = swap_draw_functions::<M, R>
        .in_set(RenderSystems::PrepareAssets)
        .after(prepare_erased_assets::<MeshMaterial3d<M>>);
    render_app.add_systems(Render, swap);
}

#[derive(SystemParam)]
struct Phases<'w> {
    opaque: Res<'w, DrawFunctions<Opaque3d>>,
    prepass: Res<'w, DrawFunctions<Opaque3dPrepass>>,
    masked: Res<'w, DrawFunctions<AlphaMask3d>>,
    masked_prepass: Res<'w, DrawFunctions<AlphaMask3dPrepass>>,
    shadow: Res<'w, DrawFunctions<Shadow>>,
}

fn swap_draw_functions<M: Material, R: Proxied>(
    mut materials: ResMut<ErasedRenderAssets<PreparedMaterial>>,
    instances: Res<RenderMaterialInstances>,
    proxied: Res<R>,
    phases: Phases,
) {
    let ids =
        proxied.proxies().filter_map(|entity| Some(instances.instances.get(&entity)?.asset_id));
    for id in ids.filter(|id| id.type_id() == std::any::TypeId::of::<M>()) {
        // Properties are shared from their first use on, and by then they have been swapped.
        let Some(properties) =
            materials.get_mut(id).and_then(|material| Arc::get_mut(&mut material.properties))
        else {
            continue;
        };
        let prepass = phases.prepass.read().id::<Prepass<R::Draw>>();
        let shadow = phases.shadow.read().id::<Prepass<R::Draw>>();
        properties.draw_functions.clear();
        properties.add_draw_function(
            MainPassOpaqueDrawFunction,
            phases.opaque.read().id::<MainPass<R::Draw>>(),
        );
        properties.add_draw_function(PrepassOpaqueDrawFunction, prepass);
        properties.add_draw_function(PrepassOpaqueDepthOnlyDrawFunction, prepass);
        properties.add_draw_function(
            MainPassAlphaMaskDrawFunction,
            phases.masked.read().id::<MainPass<R::Draw>>(),
        );
        properties.add_draw_function(
            PrepassAlphaMaskDrawFunction,
            phases.masked_prepass.read().id::<Prepass<R::Draw>>(),
        );
        properties.add_draw_function(ShadowsDrawFunction, shadow);
        properties.add_draw_function(ShadowsDepthOnlyDrawFunction, shadow);
    }
}

/// Metres across a pixel of an orthographic view, and 0 for any other.
pub fn orthographic_texel(view: &ExtractedView) -> f32 {
    let clip_from_view = view.clip_from_view;
    let is_orthographic = clip_from_view.w_axis.w == 1.0;
    if is_orthographic {
        2.0 / (clip_from_view.x_axis.x.abs() * view.viewport.z as f32)
    } else {
        0.0
    }
}

/// A view's sides and far end. There is no near plane, since what lies before it casts shadows.
pub fn planes(view: &ExtractedView) -> [Vec4; 5] {
    let clip_from_world = view
        .clip_from_world
        .unwrap_or_else(|| view.clip_from_view * view.world_from_view.to_matrix().inverse());
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
    [w + x, w - x, w + y, w - y, z]
}
