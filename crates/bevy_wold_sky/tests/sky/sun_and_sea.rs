//! The sky's light and the sea, in pictures.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::desk::{Desk, pose, settled_picture};
use wold_testkit::{Backend, HeadlessApp, spawn_world};

fn show_world(app: &mut App) {
    app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>();
    app.add_systems(Startup, |world: &mut World| {
        spawn_world(world, "world.wold");
    });
}

/// The mean red of the columns from `west` to `east`.
fn brightness(picture: &RgbImage, [west, east]: [u32; 2]) -> f64 {
    let strip = image::imageops::crop_imm(picture, west, 40, east - west, 20).to_image();
    strip.pixels().map(|pixel| f64::from(pixel[0])).sum::<f64>()
        / f64::from(strip.width() * strip.height())
}

/// A flat world of 4 km under its sky, without shadows.
fn outdoors() -> (Desk, HeadlessApp) {
    let desk = wold_testkit::desk::flat_world("");
    desk.bake("w");
    let mut stage =
        HeadlessApp::new(&desk.path("w/baked"), [96, 64], Backend::Gpu, show_world).unwrap();
    stage.app.world_mut().resource_mut::<SkySettings>().shadows = false;
    (desk, stage)
}

#[test]
fn a_shallow_bed_shows_through_the_sea_and_the_worlds_edge_does_not() {
    let (_desk, mut stage) = outdoors();
    let mut flooded = wold_core::Sky::default();
    flooded.sea_level = Some(1.0);
    stage.app.world_mut().resource_mut::<SkySettings>().sky = Some(flooded);
    for edge in [0.0, 4000.0] {
        let above = pose([edge, 700.0, 2001.0], [edge, 0.0, 2000.0]);
        let picture = settled_picture(&mut stage, above);
        let columns: Vec<f64> = (0..96).map(|x| brightness(&picture, [x, x + 1])).collect();
        // Either side of the edge, and clear of the sun's glitter in the west.
        let contrast = (columns[28] - columns[68]).abs();
        let step = columns.windows(2).map(|pair| (pair[0] - pair[1]).abs()).fold(0.0, f64::max);
        assert!(contrast > 20.0 && step < 0.3 * contrast, "{columns:.0?}");
    }
}

#[test]
fn the_sky_keeps_its_light_while_the_sun_moves() {
    let (_desk, mut stage) = outdoors();
    let view = wold_testkit::desk::pose([500.0, 30.0, 500.0], [500.0, 0.0, 490.0]);
    let before = wold_testkit::desk::settled_picture(&mut stage, view);
    let mut low = wold_core::Sky::default();
    low.sun_elevation = 4.0;
    stage.app.world_mut().resource_mut::<SkySettings>().sky = Some(low);
    let at_once = stage.picture().unwrap();
    assert!(wold_testkit::desk::difference(&before, &at_once) > 10.0);
    assert!(
        wold_testkit::desk::difference(
            &at_once,
            &wold_testkit::desk::settled_picture(&mut stage, view)
        ) < 0.5
    );
}
