//! A game sets each part of the sky alone, or takes it over.

use bevy::camera::Exposure;
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Clock, Clouds, Daylight, Haze, SkyDome, Sun, Sunlight};
use wold_testkit::prelude::*;
use wold_testkit::{level, run_with};

use crate::Meter;

#[test]
fn moving_the_sun_keeps_the_sea_and_a_games_own_sun_and_exposure_stay() {
    let world = ScratchWorld::from_heights(1.0, 40, "", |_, _| -3.0);
    world.edit_manifest(|text| text.replace("# sea_level = 0.0", "sea_level = 0.0"));
    world.bake();
    let mut meter = Meter::new(&world, uvec2(32, 32));
    let app = &mut meter.app;
    app.resource_mut::<Sunlight>().elevation = Some(70.0);
    app.settle_at(pose([0.0, 5.0, 0.0], [9.0, 0.0, 0.0]));
    let heavens = app.resource::<Daylight>().heavens;
    assert_eq!([heavens.sun_azimuth(), heavens.sun_elevation()].map(f32::round), [235.0, 70.0]);
    assert!(run_with::<Water, _>(app.world_mut(), |water| water.sample(Vec2::ZERO).is_some()));
    assert!((13.0..15.5).contains(&app.get::<Exposure>(app.camera).ev100));

    let sun = app.entity_with::<Sun>();
    app.insert(sun, Transform::default().looking_to(vec3(-1.0, -1.0, 0.0), Vec3::Y));
    app.set_on_camera(Exposure { ev100: 12.5 });
    app.world_mut().insert_resource(Clock::default());
    app.frames(3);
    let heavens = app.resource::<Daylight>().heavens;
    assert_eq!([heavens.sun_azimuth(), heavens.sun_elevation()].map(f32::round), [90.0, 45.0]);
    assert_eq!(app.get::<Exposure>(app.camera).ev100, 12.5);
}

#[test]
fn settings_that_are_no_numbers_give_a_picture_of_numbers() {
    let world = ScratchWorld::from_heights(1.0, 40, "", level);
    let mut meter = Meter::new(&world, uvec2(32, 32));
    meter.app.look(pose([0.0, 5.0, 0.0], [9.0, 5.0, 0.0]));
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        let ecs = meter.app.world_mut();
        ecs.insert_resource(Clock { hour: bad.into(), latitude: bad, speed: bad, ..default() });
        ecs.insert_resource(Sunlight {
            azimuth: Some(bad),
            elevation: Some(bad),
            illuminance: bad,
            moon_illuminance: bad,
        });
        ecs.insert_resource(Haze { visibility: Some(bad), mist: bad, mist_height: bad });
        ecs.insert_resource(Clouds { cover: Some(bad), height: bad, velocity: Vec2::splat(bad) });
        // It checks every pixel.
        meter.picture("no numbers");
    }
}

#[test]
fn land_runs_from_a_small_worlds_edge_to_the_horizon() {
    let world = ScratchWorld::from_heights(1.0, 150, "", |x, z| 0.05 * (x + z));
    let mut meter = Meter::new(&world, uvec2(160, 90));
    meter.app.world_mut().insert_resource(ClearColor(Color::linear_rgb(1.0, 0.0, 1.0)));
    meter.app.resource_mut::<SkyDome>().draws_sky = false;
    meter.app.look(pose([0.0, 60.0, 0.0], [300.0, -80.0, 250.0]));
    let void_pixels = |meter: &mut Meter| {
        meter.picture("distant land").pixels().filter(|pixel| pixel.0 == [1.0, 0.0, 1.0]).count()
    };
    meter.app.resource_mut::<SkyDome>().draws_distant_land = false;
    assert!(void_pixels(&mut meter) > 2000);
    meter.app.resource_mut::<SkyDome>().draws_distant_land = true;
    meter.app.look(pose([0.0, 60.0, 0.0], [300.0, -110.0, 250.0]));
    assert_eq!(void_pixels(&mut meter), 0);
}

#[test]
fn bevys_area_lights_look_the_same_with_the_sky_as_without_it() {
    let world = ScratchWorld::from_heights(1.0, 20, "", level);
    let [with_sky, without] = [true, false].map(|has_sky| {
        let mut app = HeadlessApp::new(&world.baked(), [64, 64], Backend::Gpu, |app| {
            app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>());
            if has_sky {
                app.add_plugins(SkyPlugin)
                    .insert_resource(SkySettings { visible: false, ..default() });
            }
        })
        .unwrap();
        // A camera that is no viewer and sees neither a world nor the sun gets nothing from the sky.
        app.remove::<Viewer>(app.camera);
        app.spawn((
            Sun,
            DirectionalLight { illuminance: 0.0, ..default() },
            RenderLayers::layer(1),
        ));
        let mesh = Mesh3d(app.add_asset(Mesh::from(Sphere::new(1.0))));
        let shiny = StandardMaterial { metallic: 1.0, perceptual_roughness: 0.4, ..default() };
        let material = MeshMaterial3d(app.add_asset(shiny));
        app.spawn((mesh, material));
        let light = RectLight { intensity: 2e5, width: 3.0, height: 2.0, ..default() };
        app.spawn((light, Transform::from_xyz(2.0, 2.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
        app.look(pose([0.0, 0.0, 3.0], [0.0; 3]));
        app.wait_until_steady(20, |app| app.is_compiled());
        app.picture().unwrap()
    });
    wold_testkit::keep("sky area lights", &[&with_sky, &without]);
    assert!(wold_testkit::count_pixels(&without, |[red, ..]| red > 200) > 20);
    assert!(wold_testkit::difference(&with_sky, &without) < 0.2);
}

#[test]
fn a_camera_in_the_sun_is_exposed_for_it_even_with_no_world() {
    let world = ScratchWorld::flat(64.0, 0.0, "");
    let mut app = HeadlessApp::new(&world.baked(), [8, 8], Backend::NoOp, |app| {
        app.add_plugins(WoldPlugins);
    })
    .unwrap();
    app.remove::<Viewer>(app.camera);
    app.frames(3);
    assert!(app.get::<Exposure>(app.camera).ev100 > 12.5);
}
