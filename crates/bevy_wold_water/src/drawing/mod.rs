//! Draws water. One material serves rivers, lakes, the sea and the view from beneath them.
//!
//! It is drawn in Bevy's transmissive phase, so it can read the colour and the depth of the opaque
//! scene. It writes depth, so that transparent things sort against it pixel by pixel.

mod images;
mod material;
mod meshes;
mod surfaces;
mod uniform;
mod updating;

use bevy::asset::{AssetEventSystems, embedded_asset};
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
use bevy::shader::load_shader_library;
use bevy_wold_world::{OpenWorld, WoldSystems};

use self::material::{WaterMaterial, WaterMaterials};
use crate::{WaterSystems, sea};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(bevy_wold_render::OutdoorShadersPlugin);
    load_shader_library!(app, "shaders/bindings.wgsl");
    load_shader_library!(app, "shaders/waves.wgsl");
    load_shader_library!(app, "shaders/scene.wgsl");
    load_shader_library!(app, "shaders/optics.wgsl");
    load_shader_library!(app, "shaders/surface.wgsl");
    embedded_asset!(app, "shaders/water.wgsl");

    let after_streaming = (
        surfaces::spawn_backdrops.run_if(any_match_filter::<Changed<OpenWorld>>.or_else(run_once)),
        surfaces::attach_sheets,
        surfaces::add_depth_prepass,
    );
    let after_transforms = (
        surfaces::place_ponds,
        updating::update_materials,
        surfaces::show_backdrops,
        surfaces::show_sheets,
    );
    app.add_plugins(MaterialPlugin::<WaterMaterial>::default())
        .init_resource::<WaterMaterials>()
        .add_systems(SpawnScene, after_streaming.after(WoldSystems::Objects).after(sea::choose_sea))
        .add_systems(
            PostUpdate,
            after_transforms
                .chain()
                .after(WaterSystems)
                .after(VisibilitySystems::UpdateFrusta)
                .before(AssetEventSystems)
                .before(VisibilitySystems::VisibilityPropagate),
        );
}
