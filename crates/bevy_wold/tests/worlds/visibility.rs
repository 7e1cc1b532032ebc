//! A world's `Visibility` and `RenderLayers` cover all that it has. Rendering is pipelined, as in a game.

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::{
    Backend, HeadlessApp, ScratchWorld, add_sun, black_pixels, difference, keep, run_with,
    spawn_world,
};

use crate::{SIZE, app_with, homestead};

const ALL_PIXELS: usize = (SIZE[0] * SIZE[1]) as usize;

fn lit_world(land: &ScratchWorld) -> (HeadlessApp, Entity) {
    let plugins = WoldPlugins.build().disable::<SkyPlugin>();
    let mut app = app_with(&land.baked(), Backend::PipelinedGpu, plugins);
    let sun = add_sun(app.app.world_mut(), vec3(-0.4, -0.6, -1.0));
    app.app.world_mut().entity_mut(sun).insert(RenderLayers::from_layers(&[0, 1]));
    let world = spawn_world(app.app.world_mut(), "world.wold");
    (app, world)
}

fn picture(app: &mut HeadlessApp) -> RgbImage {
    app.settle().unwrap();
    app.picture().unwrap()
}

fn build_second_hut(app: &mut HeadlessApp) -> ObjectId {
    run_with::<Objects, _>(app.app.world_mut(), |mut objects| {
        objects.place("assets/hut.glb", Transform::from_xyz(46.0, 0.0, 48.0))
    })
}

fn destroy(app: &mut HeadlessApp, id: ObjectId) {
    run_with::<Objects, _>(app.app.world_mut(), |mut objects| objects.destroy(id));
}

#[test]
fn a_hidden_world_shows_nothing_even_of_what_spawns_meanwhile() {
    let land = homestead(0.0);
    let (mut app, world) = lit_world(&land);
    let shown = picture(&mut app);
    assert!(black_pixels(&shown) < ALL_PIXELS / 2);

    app.app.world_mut().entity_mut(world).insert(Visibility::Hidden);
    let hut = build_second_hut(&mut app);
    assert_eq!(black_pixels(&picture(&mut app)), ALL_PIXELS);

    app.app.world_mut().entity_mut(world).insert(Visibility::Inherited);
    let with_second_hut = picture(&mut app);
    keep("shown_again", &[&shown, &with_second_hut]);
    assert!(difference(&shown, &with_second_hut) > 1.0);
    destroy(&mut app, hut);
    assert!(difference(&shown, &picture(&mut app)) < 0.1);
}

#[test]
fn only_a_camera_on_a_worlds_layer_sees_any_of_it() {
    let land = homestead(0.0);
    let (mut app, world) = lit_world(&land);
    let shown = picture(&mut app);

    app.app.world_mut().entity_mut(world).insert(RenderLayers::layer(1));
    app.frame().unwrap();
    let hut = build_second_hut(&mut app);
    assert_eq!(black_pixels(&picture(&mut app)), ALL_PIXELS);
    destroy(&mut app, hut);

    app.app.world_mut().entity_mut(app.camera).insert(RenderLayers::layer(1));
    assert!(difference(&shown, &picture(&mut app)) < 0.1);

    app.app.world_mut().entity_mut(world).remove::<RenderLayers>();
    assert_eq!(black_pixels(&picture(&mut app)), ALL_PIXELS);
}
