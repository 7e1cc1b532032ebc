//! Queries, events, ponds and streaming.

use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::water::{WaterSample, Waves};
use wold_testkit::prelude::*;
use wold_testkit::{run_with, server_app, settle_server, spawn_world};

use crate::{LAYER, coast_world};

/// A server with one player, at 0,0.
fn server(world: &ScratchWorld) -> App {
    let mut app = server_app(&world.baked());
    app.add_plugins(WoldPlugins);
    app.spawn(Viewer::default());
    spawn_world(app.world_mut(), "world.wold");
    settle_server(&mut app);
    app
}

fn sample(app: &mut App, x: f32, z: f32) -> Option<WaterSample> {
    run_with::<Water, _>(app.world_mut(), |water| water.sample(vec2(x, z)))
}

#[test]
fn a_server_answers_as_the_baked_world_does_waves_and_all() {
    let world = coast_world();
    let baked = world.open_baked();
    let mut app = server(&world);
    *app.resource_mut::<Wind>() = Wind { direction: Dir2::NEG_X, strength: 0.8, gusts: 0.0 };
    app.set_frame_time(Duration::from_millis(200));

    let mut sea_heights = Vec::new();
    for _ in 0..10 {
        app.update();
        let seconds = app.resource::<Time<Virtual>>().elapsed_secs_f64();
        for [x, z] in [[-70.0, 0.0], [0.0, 10.0], [180.0, 30.0], [0.0, 90.0]] {
            let expected =
                baked.water_with_waves(DVec2::new(x, z), &Waves::new(Vec2::NEG_X, 0.8), seconds);
            assert_eq!(sample(&mut app, x as f32, z as f32), expected, "{x},{z}");
            assert_eq!(expected.is_some(), z < 50.0);
        }
        sea_heights.push(sample(&mut app, 180.0, 30.0).unwrap().surface);
    }
    assert!(sea_heights.iter().any(|height| (height - sea_heights[0]).abs() > 0.1));
    // Beyond the world the sea goes on.
    assert!(sample(&mut app, 900.0, 0.0).is_some());
}

#[test]
fn each_stay_in_water_is_told_once_however_it_ends() {
    let world = coast_world();
    let mut app = server(&world);
    let swimmer = app.spawn((DetectsWater { below: 1.0 }, Transform::from_xyz(0.0, 9.0, 10.0)));
    let counts_at = |app: &mut App, height: f32| {
        app.get_mut::<Transform>(swimmer).translation.y = height;
        app.update();
        [app.drain::<WaterEntered>().len(), app.drain::<WaterLeft>().len()]
    };
    // It falls in, bobs, sinks into a cave beneath the bed, and comes back.
    let counts = [6.3, 6.1, 6.25, 6.1, 4.0, -5.0, 5.0].map(|height| counts_at(&mut app, height));
    assert_eq!(counts, [[0, 0], [1, 0], [0, 0], [0, 0], [0, 0], [0, 1], [1, 0]]);
    assert_eq!(app.get::<InWater>(swimmer).surface, 5.2);

    app.despawn(swimmer);
    assert_eq!(app.drain::<WaterLeft>().len(), 1);
}

#[test]
fn a_pond_fills_the_pit_that_its_stamp_digs() {
    let world = coast_world();
    let mut app = server(&world);
    let ground = app.ground_height(0.0, 90.0).unwrap();
    let pond = app.stamp(Stamp::circle(5.0).depth(2.0), vec3(0.0, ground, 90.0));
    app.insert(pond, Pond { radius: 5.0, height: -0.5 });
    settle_server(&mut app);
    assert!((sample(&mut app, 0.0, 90.0).unwrap().depth - 1.5).abs() < 0.02);
    assert_eq!(sample(&mut app, 0.0, 96.0), None);

    app.despawn(pond);
    app.update();
    assert_eq!(sample(&mut app, 0.0, 90.0), None);
}

#[test]
fn water_follows_new_bakes_keeps_to_its_budget_and_goes_with_its_world() {
    let world = coast_world();
    let mut app = server(&world);
    app.init_resource::<LiveReload>();
    world.write("layers/a.toml", LAYER.replace("level = 5.2", "level = 5.0"));
    world.bake();
    while sample(&mut app, 0.0, 10.0).expect("the old lake stays until the new is in").surface
        != 5.0
    {
        app.update();
    }

    // The world has a sheet in each of the four squares around 0,0, and each takes over 16 KiB.
    let corners = [[-15.0, -12.0], [15.0, -12.0], [-15.0, 12.0], [15.0, 12.0]];
    let wet_count =
        |app: &mut App| corners.iter().filter(|&&[x, z]| sample(app, x, z).is_some()).count();
    settle_server(&mut app);
    assert_eq!(wet_count(&mut app), 4);
    app.set_budget(Pool::WATER, Limits { soft: 0, hard: 10_000 });
    app.update();
    app.update();
    assert_eq!(wet_count(&mut app), 0);
    app.set_budget(Pool::WATER, Pool::WATER.default_limits());
    settle_server(&mut app);
    assert_eq!(wet_count(&mut app), 4);

    let entity = app.entity_with::<WoldWorld>();
    app.despawn(entity);
    app.update();
    assert_eq!(wet_count(&mut app), 0);
}
