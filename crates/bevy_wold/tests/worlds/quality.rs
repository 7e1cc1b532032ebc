//! The quality presets, and the default budgets at a high resolution.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::imageops::thumbnail;
use wold_testkit::prelude::*;
use wold_testkit::{difference, hills, keep, spawn_world};

const WOODS: &str =
    "[[vegetation]]\nname = 'spruces'\nspecies = 'spruce'\nvariants = 1\ndensity = 0.002\n";

#[test]
fn each_preset_applies_at_once_draws_more_than_the_one_below_and_shows_the_same_place() {
    let world = ScratchWorld::from_heights(1.0, 300, "", hills).with_tables(WOODS);
    let mut app = HeadlessApp::new(&world.baked(), [320, 180], Backend::Gpu, |app| {
        _ = app.add_plugins(WoldPlugins)
    })
    .unwrap();
    app.pause();
    app.world_mut().insert_resource(bevy::light::DirectionalLightShadowMap { size: 512 });
    app.resource_mut::<TerrainSettings>().morph = false;
    app.set_on_camera(Msaa::Off);
    spawn_world(app.world_mut(), "world.wold");
    let high = app.picture_from(pose([0.0, hills(0.0, 0.0) + 6.0, 0.0], [100.0, 0.0, 20.0]));

    let mut triangles = Vec::new();
    for quality in Quality::ALL {
        *app.resource_mut::<Quality>() = quality;
        let picture = app.settled_picture();
        keep(&format!("quality {quality:?}"), &[&picture]);
        let apart = difference(&thumbnail(&picture, 16, 9), &thumbnail(&high, 16, 9));
        assert!(apart < 10.0, "{quality:?} differs by {apart}");
        assert_eq!(picture == high, quality == Quality::High, "{quality:?}");
        app.frames(3);
        triangles.push(app.triangles());
    }
    assert!(triangles.is_sorted_by(|a, b| a < b), "{triangles:?}");
}

#[test]
fn at_4k_the_terrain_pool_grows_to_what_the_view_wants() {
    let world = ScratchWorld::unbaked(4096.0, 1.0, 0.0).with_tables(WOODS);
    let mut app = world.app(Backend::NoOp, [3840, 2160], DebugView::Lit);
    *app.resource_mut::<Quality>() = Quality::Ultra;
    app.settle_at(pose([2048.0, 30.0, 2048.0], [0.0, 0.0, 0.0]));

    let ground = app.status();
    assert!(ground.resident_bytes > 300 << 20, "the test needs more than the pool starts with");
    assert!(!ground.is_over_budget && ground.lowered_textures == 0, "{ground:?}");
    let vegetation = app.vegetation();
    assert_eq!((vegetation.density, vegetation.reach), (1.0, 1.0));

    app.set_budget(Pool::TERRAIN, Limits::mebibytes(100.0, 100.0));
    app.settle().unwrap();
    assert!(app.status().is_over_budget);
}
