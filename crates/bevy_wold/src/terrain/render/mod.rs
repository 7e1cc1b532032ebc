//! Draws the patches, instanced, in all of Bevy's passes.
//!
//! The world's entity gets a dummy mesh and a [`TerrainMaterial`], so that Bevy makes its
//! pipelines and queues it for every camera, prepass and shadow. The material's draw functions
//! are then swapped for ones that draw the patches in that view's frustum.

mod draw;
mod frame;
mod gpu;
mod material;
mod texels;

pub(super) use gpu::{TILE_BYTES, TerrainGpu, fit_textures};

use std::sync::Arc;

use bevy::asset::embedded_asset;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::batching::NoAutomaticBatching;
use bevy::shader::load_shader_library;

use self::material::TerrainMaterial;
use super::TerrainSettings;
use super::streaming::{self, Streaming};
use crate::WoldSystems;

pub(super) fn build(app: &mut App) {
    if app.get_sub_app(RenderApp).is_none() {
        return;
    }
    load_shader_library!(app, "shaders/bindings.wgsl");
    load_shader_library!(app, "shaders/maps.wgsl");
    load_shader_library!(app, "shaders/materials.wgsl");
    embedded_asset!(app, "shaders/vertex.wgsl");
    embedded_asset!(app, "shaders/prepass.wgsl");
    embedded_asset!(app, "shaders/forward.wgsl");
    app.add_plugins(MaterialPlugin::<TerrainMaterial>::default())
        .add_systems(PreUpdate, attach_material.after(streaming::restart))
        .add_systems(
            PostUpdate,
            frame::describe.after(streaming::stream).in_set(WoldSystems::Stream),
        );
    draw::build(app.sub_app_mut(RenderApp));
}

type Proxy = (
    Mesh3d,
    MeshMaterial3d<TerrainMaterial>,
    frame::TerrainFrame,
    NoFrustumCulling,
    NoAutomaticBatching,
);

fn attach_material(
    mut commands: Commands,
    worlds: Query<(Entity, &Streaming, Option<&MeshMaterial3d<TerrainMaterial>>)>,
    orphans: Query<Entity, (With<frame::TerrainFrame>, Without<Streaming>)>,
    settings: Res<TerrainSettings>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<TerrainMaterial>>,
) {
    for entity in &orphans {
        commands.entity(entity).remove::<Proxy>();
    }
    for (entity, world, old) in &worlds {
        let Some(gpu) = &world.loader.gpu else { continue };
        let old = old.and_then(|old| materials.get(old));
        if old.is_none_or(|old| !Arc::ptr_eq(&old.gpu, gpu) || old.show != settings.show) {
            let proxy: Proxy = (
                Mesh3d(meshes.add(Triangle3d::default())),
                MeshMaterial3d(
                    materials.add(TerrainMaterial { gpu: Arc::clone(gpu), show: settings.show }),
                ),
                frame::TerrainFrame::default(),
                NoFrustumCulling,
                NoAutomaticBatching,
            );
            commands.entity(entity).insert(proxy).insert_if_new(Visibility::default());
        }
    }
}
