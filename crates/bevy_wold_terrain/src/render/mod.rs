//! Draws the patches, instanced, in all of Bevy's passes.

mod draw;
mod frame;
mod gpu;
pub mod lookup;
mod masks;
mod material;
mod proxies;
mod texels;

pub(super) use gpu::{TILE_BYTES, TerrainGpu, fit_textures};
pub(super) use masks::{MaskGpu, MaskWork};
pub use proxies::{TerrainExtension, TerrainExtensionPlugin};
pub(super) use texels::Texels;

use bevy::asset::embedded_asset;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::shader::load_shader_library;

use super::TerrainSystems;

pub(super) fn build(app: &mut App) {
    if !bevy_wold_render::has_renderer(app) {
        return;
    }
    load_shader_library!(app, "shaders/bindings.wgsl");
    load_shader_library!(app, "shaders/maps.wgsl");
    load_shader_library!(app, "shaders/masks.wgsl");
    load_shader_library!(app, "shaders/materials.wgsl");
    load_shader_library!(app, "shaders/mixture.wgsl");
    load_shader_library!(app, "shaders/shading.wgsl");
    load_shader_library!(app, "shaders/surface.wgsl");
    embedded_asset!(app, "shaders/vertex.wgsl");
    embedded_asset!(app, "shaders/prepass.wgsl");
    embedded_asset!(app, "shaders/forward.wgsl");
    app.add_systems(PostUpdate, frame::describe.in_set(TerrainSystems::Follow));
    draw::build(app.sub_app_mut(RenderApp));
    proxies::build(app);
}
