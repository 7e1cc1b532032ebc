//! The sky's light and the sea, in pictures.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::sky::Sky;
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
