//! Draws vegetation through two proxies: one for meshes, and one for impostors.
//!
//! Instances stay on the GPU, at six bytes each. In each frame the processor culls them for every view,
//! into runs. An impostor's vertices stand its quad on the ground themselves. For meshes a compute pass
//! does that once an instance, and leaves a seat for all of its vertices to read.

mod batches;
mod bindings;
mod draw;
mod material;
mod scenery;
mod species;

use bevy::asset::{AssetEventSystems, embedded_asset};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::shader::load_shader_library;

pub(super) use self::scenery::Scenery;
pub(super) use self::species::{SpeciesGpu, Uploader};
use crate::StreamedVegetation;
use bevy_wold_terrain::TerrainSystems;
use bevy_wold_world::{ContentStream, StreamSystems};

pub(super) fn build(app: &mut App) {
    if !bevy_wold_render::has_renderer(app) {
        return;
    }
    load_shader_library!(app, "shaders/placing.wgsl");
    load_shader_library!(app, "shaders/shading.wgsl");
    embedded_asset!(app, "shaders/seat.wgsl");
    embedded_asset!(app, "shaders/mesh.wgsl");
    embedded_asset!(app, "shaders/impostor.wgsl");
    let describe = (material::attach.before(AssetEventSystems), scenery::describe).chain();
    app.add_plugins((
        bevy_wold_flora::WindPlugin,
        MaterialPlugin::<material::PlantMaterial<false>>::default(),
        MaterialPlugin::<material::PlantMaterial<true>>::default(),
    ))
    .add_systems(
        PostUpdate,
        describe
            .after(StreamSystems::Update(StreamedVegetation::NAME))
            .in_set(TerrainSystems::Follow),
    );
    draw::build(app.sub_app_mut(RenderApp));
}
