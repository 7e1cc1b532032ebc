//! Wold's plugins work in any order among themselves, and say so if they come before Bevy's.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy_wold::WorldPlugin;
use bevy_wold::objects::ObjectPlugin;
use bevy_wold::prelude::*;
use bevy_wold::terrain::TerrainPlugin;
use bevy_wold::vegetation::VegetationPlugin;
use wold_testkit::{Backend, server_app, spawn_world};

use crate::{app_with, homestead};

#[test]
fn in_reverse_order_they_draw_ground_objects_and_vegetation() {
    let land = homestead(0.0);
    let reversed =
        (VegetationPlugin, FloraPlugin, ObjectPlugin, SkyPlugin, TerrainPlugin, WorldPlugin);
    let mut app = app_with(&land.baked(), Backend::NoOp, reversed);
    spawn_world(app.app.world_mut(), "world.wold");
    app.settle().unwrap();
    app.run_until(|app| app.status().draws > 0 && app.vegetation().draws > 0).unwrap();
    assert_eq!(app.objects().spawned, 1);
}

#[test]
#[should_panic(expected = "add `DefaultPlugins` first")]
fn before_the_asset_plugin_they_say_what_to_do() {
    App::new().add_plugins(WoldPlugins);
}

#[test]
#[should_panic(expected = "before Bevy's `RenderPlugin`")]
fn before_the_renderer_they_say_what_to_do() {
    let mut app = server_app(&std::env::temp_dir());
    app.add_plugins(WoldPlugins);
    app.insert_sub_app(RenderApp, SubApp::new());
    app.finish();
}
