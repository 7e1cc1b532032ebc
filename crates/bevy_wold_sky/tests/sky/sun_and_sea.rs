//! The sky's light and the sea, in pictures.

use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Sky, Sun, Sunlight};
use wold_testkit::prelude::*;
use wold_testkit::{crop, difference, mean_color, spawn_world};

const WIDTH: u32 = 96;

/// A level world of 4 km at a height of 0 m, under its sky and without shadows.
fn outdoors() -> (ScratchWorld, HeadlessApp) {
    let world = ScratchWorld::wide_plain().with_layer("");
    let mut app = HeadlessApp::new(&world.baked(), [WIDTH, 64], Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>();
    })
    .unwrap();
    app.resource_mut::<SkySettings>().shadows = false;
    spawn_world(app.world_mut(), "world.wold");
    (world, app)
}

#[test]
fn a_shallow_bed_shows_through_the_sea_and_the_worlds_edge_does_not() {
    let (_world, mut app) = outdoors();
    let flooded = Sky { sea_level: Some(1.0), ..default() };
    app.resource_mut::<SkySettings>().sky = Some(flooded);

    for edge in [0.0, 4000.0] {
        let picture = app.picture_from(pose([edge, 700.0, 2001.0], [edge, 0.0, 2000.0]));
        let red_in_column = |x: u32| mean_color(&crop(&picture, x..x + 1, 40..60)).x;
        let reds: Vec<f32> = (0..WIDTH).map(red_in_column).collect();

        // These columns are either side of the edge, and clear of the sun's glitter in the west.
        let contrast = (red_in_column(28) - red_in_column(68)).abs();
        assert!(contrast > 20.0, "{reds:.0?}");
        let sharpest_step = reds.array_windows().map(|[a, b]| (a - b).abs()).fold(0.0, f32::max);
        assert!(sharpest_step < 0.3 * contrast, "{reds:.0?}");
    }
}

#[test]
fn the_sky_keeps_its_light_while_the_sun_moves() {
    let (_world, mut app) = outdoors();
    let before = app.picture_from(pose([500.0, 30.0, 500.0], [500.0, 0.0, 490.0]));

    let evening = Sky { sun_elevation: 4.0, ..default() };
    app.resource_mut::<SkySettings>().sky = Some(evening);
    let at_once = app.picture().unwrap();
    assert!(difference(&before, &at_once) > 10.0);
    assert!(difference(&at_once, &app.settled_picture()) < 0.5);
}

#[test]
fn what_a_game_gives_its_camera_and_the_sun_stays_and_the_rest_follows_the_sky() {
    let world = ScratchWorld::wide_plain().with_layer("");
    let mut app = HeadlessApp::new(&world.baked(), [WIDTH, 64], Backend::NoOp, |app| {
        app.add_plugins(WoldPlugins);
    })
    .unwrap();
    spawn_world(app.world_mut(), "world.wold");
    app.settle().unwrap();
    let camera = app.camera;
    let sun = app.entity_with::<Sun>();
    let set_elevation = |app: &mut HeadlessApp, sun_elevation: f32| {
        app.resource_mut::<SkySettings>().sky = Some(Sky { sun_elevation, ..default() });
        app.frames(2);
    };

    let own_map = app.add_asset(Image::default());
    app.get_mut::<DistanceFog>(camera).color = Color::BLACK;
    app.set_on_camera(EnvironmentMapLight { diffuse_map: own_map.clone(), ..default() });
    app.get_mut::<DirectionalLight>(sun).illuminance = 123.0;
    app.insert(sun, CascadeShadowConfigBuilder { maximum_distance: 77.0, ..default() }.build());
    app.activate(false);
    set_elevation(&mut app, 90.0);
    assert_eq!(app.get::<DistanceFog>(camera).color, Color::BLACK);
    assert_eq!(*app.asset(&own_map), Image::default());
    assert!(!app.has::<AmbientLight>(camera));
    assert_eq!(app.get::<DirectionalLight>(sun).illuminance, 123.0);
    assert!((app.get::<CascadeShadowConfig>(sun).bounds[3] - 77.0).abs() < 0.01);
    assert!(app.get::<Transform>(sun).forward().y < -0.999);

    app.remove::<DistanceFog>(camera);
    app.frames(2);
    assert_ne!(app.get::<DistanceFog>(camera).color, Color::BLACK);

    assert!(app.get::<DirectionalLight>(sun).shadow_maps_enabled);
    set_elevation(&mut app, -10.0);
    assert!(app.get::<Transform>(sun).forward().y < 0.0, "the moon takes over from above");
    app.resource_mut::<Sunlight>().moon_illuminance = 0.0;
    app.frames(2);
    assert!(
        !app.get::<DirectionalLight>(sun).shadow_maps_enabled,
        "a sun that has set casts no shadow"
    );
    set_elevation(&mut app, 10.0);
    assert!(app.get::<DirectionalLight>(sun).shadow_maps_enabled);
}
