//! Menu, world A, menu, world B, many times over.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderInstance;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Sky, Sun};
use wold_testkit::{Backend, HeadlessApp, count, drain, run_with, spawn_world};

use crate::{app_with, homestead};

/// Entities and assets in both of Bevy's worlds, and the GPU's buffers, textures and bind groups.
fn census(app: &HeadlessApp) -> [usize; 8] {
    let world = app.app.world();
    let render_world = app.app.sub_app(RenderApp).world();
    let gpu = render_world.resource::<RenderInstance>().generate_report().unwrap().hub;
    [
        world.entities().count_spawned() as usize,
        render_world.entities().count_spawned() as usize,
        world.resource::<Assets<Mesh>>().len(),
        world.resource::<Assets<Image>>().len(),
        world.resource::<Assets<StandardMaterial>>().len(),
        gpu.buffers.num_kept_from_user,
        gpu.textures.num_kept_from_user,
        gpu.bind_groups.num_kept_from_user,
    ]
}

/// Leaves a level as many games do: all root entities first, and the world a frame later.
fn leave(app: &mut HeadlessApp, world: Entity) {
    type Scenery = (With<Transform>, Without<ChildOf>, Without<WoldWorld>, Without<Camera>);
    let ecs = app.app.world_mut();
    let roots: Vec<Entity> = ecs.query_filtered::<Entity, Scenery>().iter(ecs).collect();
    for root in roots {
        ecs.despawn(root);
    }
    app.frame().unwrap();
    let changes = drain::<ObjectChanged>(app.app.world_mut());
    assert!(!changes.iter().any(|sent| matches!(sent.0, Change::Destroy { .. })), "{changes:?}");
    app.app.world_mut().despawn(world);
    // Bevy frees an asset some frames after its last handle has gone.
    for _ in 0..6 {
        app.frame().unwrap();
    }
}

#[test]
fn fifty_visits_to_each_of_two_worlds_leave_what_the_first_visits_left() {
    let a = homestead(0.0);
    a.bake_into(&a.path("assets/a"));
    homestead(1.0).bake_into(&a.path("assets/b"));
    let mut app = app_with(&a.path("assets"), Backend::NoOp, WoldPlugins);
    app.app.insert_resource(SkySettings { shadows: false, ..default() });
    let pit_place = vec2(50.0, 50.0);

    let mut in_menu = Vec::new();
    for _ in 0..50 {
        for (manifest, height) in [("a/world.wold", 0.0), ("b/world.wold", 1.0)] {
            let world = spawn_world(app.app.world_mut(), manifest);
            app.settle().unwrap();
            let ecs = app.app.world_mut();
            assert_eq!(count::<With<Sun>>(ecs), 1);
            assert_eq!(count::<With<WorldObject>>(ecs), 1);
            run_with::<(Objects, Ground), _>(ecs, |(mut objects, ground)| {
                assert_eq!(*objects.save(), Save::default());
                assert_eq!(ground.height(pit_place), Some(height));
                let pit = Stamp::circle(3.0).depth(1.0);
                objects.place_stamp(&pit, Transform::from_xyz(pit_place.x, 0.0, pit_place.y));
                objects.place("assets/hut.glb", Transform::from_xyz(30.0, height, 40.0));
            });
            app.settle().unwrap();
            assert_eq!(count::<With<WorldObject>>(app.app.world_mut()), 3);
            leave(&mut app, world);
        }
        in_menu.push(census(&app));
    }
    assert_eq!(in_menu[49], in_menu[1]);
}

#[test]
fn the_sun_sky_and_sea_return_with_the_next_world() {
    let land = homestead(0.0);
    let mut app = app_with(&land.baked(), Backend::Gpu, WoldPlugins);
    let sky = Sky { sea_level: Some(0.5), clouds: 0.0, ..default() };
    app.app.insert_resource(SkySettings { sky: Some(sky), shadows: false, ..default() });
    // The waves must stand still.
    app.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    let mut pictures = Vec::new();
    for _ in 0..2 {
        let world = spawn_world(app.app.world_mut(), "world.wold");
        app.settle().unwrap();
        pictures.push(app.picture().unwrap());
        leave(&mut app, world);
    }
    wold_testkit::keep("sky_returns", &[&pictures[0], &pictures[1]]);
    assert_eq!(wold_testkit::black_pixels(&pictures[1]), 0);
    assert!(wold_testkit::difference(&pictures[0], &pictures[1]) < 0.1);
}
