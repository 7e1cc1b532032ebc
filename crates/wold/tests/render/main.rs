//! Tests that really render. They fail, rather than skip, where there is no graphics adapter.

mod commands;
mod editing;
mod editor_window;
mod faces;
mod glass;
mod ground;
mod highlights;
mod lighting;
mod models;
mod objects;
mod plant_lab;
mod plants;
mod screens;
mod set;
mod slots;
#[expect(dead_code, reason = "it is shared with the tests that need no Bevy")]
#[path = "../cli/support.rs"]
mod support;
mod teleports;

use std::time::Duration;

use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::support::Desk;

/// The baked world in `folder`, with no sky, against black. Each frame is a thirtieth of a second.
fn stage(desk: &Desk, folder: &str, size: [u32; 2], show: DebugView) -> HeadlessApp {
    stage_on(App::new(), (desk, folder, "world.wold"), size, show)
}

/// The same, with an asset folder and a manifest of the caller's choice.
fn stage_on(
    app: App,
    (desk, folder, manifest): (&Desk, &str, &'static str),
    size: [u32; 2],
    show: DebugView,
) -> HeadlessApp {
    let mut stage = HeadlessApp::on(app, &desk.path(folder), size, Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
            .init_resource::<FloatingOrigin>()
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(33)));
    })
    .unwrap();
    let world = stage.app.world_mut();
    world.resource_mut::<TerrainSettings>().show = show;
    world.spawn(WoldWorld(world.load_asset(manifest)));
    world.entity_mut(stage.camera).insert((Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    stage
}

/// A flat world `w` of 4 km, with three huts in its assets and `layer` as its one layer.
fn flat_world(layer: &str) -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 4000 --spacing 20 --flat 0");
    (0..3).for_each(|seed| desk.write(&format!("w/assets/{seed}.glb"), wold_sample::hut(seed)));
    desk.write("w/layers/a.toml", layer);
    desk
}

fn add_sun(stage: &mut HeadlessApp) {
    let sun = DirectionalLight { illuminance: 3000.0, ..default() };
    stage
        .app
        .world_mut()
        .spawn((sun, Transform::default().looking_to(vec3(-0.4, -0.6, -1.0), Vec3::Y)));
}

fn count<F: bevy::ecs::query::QueryFilter>(stage: &mut HeadlessApp) -> usize {
    stage.app.world_mut().query_filtered::<(), F>().iter(stage.app.world()).count()
}

/// Runs `work` as a game's system would.
fn with_objects<T: 'static>(world: &mut World, work: impl FnOnce(&mut Objects) -> T) -> T {
    work(&mut bevy::ecs::system::SystemState::<Objects>::new(world).get_mut(world).unwrap())
}

fn pose(from: [f64; 3], to: [f64; 3]) -> Pose {
    Pose { from: DVec3::from(from), to: DVec3::from(to) }
}

fn settled_picture(stage: &mut HeadlessApp, pose: Pose) -> RgbImage {
    stage.look(pose);
    stage.settle().unwrap();
    stage.picture().unwrap()
}

/// The mean difference of two pictures' channels, from 0 to 255.
fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn black_pixels(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == [0; 3]).count()
}

/// Writes pictures side by side for people to look at, if `WOLD_PICTURES` names a folder.
fn keep(name: &str, pictures: &[&RgbImage]) {
    let Some(folder) = std::env::var_os("WOLD_PICTURES") else { return };
    let (width, height) = pictures[0].dimensions();
    let sheet = RgbImage::from_fn(width * pictures.len() as u32, height, |x, y| {
        pictures[(x / width) as usize][(x % width, y)]
    });
    sheet.save(std::path::Path::new(&folder).join(name).with_extension("png")).unwrap();
}
