//! Material files on models, streamed with a zone.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::video::Film;
use image::{Rgb, RgbImage};
use wold_material::pack;
use wold_testkit::prelude::*;
use wold_testkit::web_server::{Reply, WebServer};
use wold_testkit::{OVER_THE_SHOULDER, pixel_share, web_game, write_clip};

/// Three screens: a prefab's with a frame of its own, a prefab's as it is, and one with no material files.
const LAYER: &str = r#"
prefab = [{ name = "screen", model = "assets/screen.glb", materials = { screen = "assets/film.toml", wood = "assets/glass.toml" } }]
object = [
    { id = "own", prefab = "screen", at = [100, 100], materials.wood = "assets/red.toml" },
    { id = "usual", prefab = "screen", at = [106, 100] },
    { id = "plain", model = "assets/screen.glb", at = [94, 100] },
]
"#;

fn cinema() -> ScratchWorld {
    let world = ScratchWorld::wide_plain();
    let assets = world.source().join("assets");
    world.write("assets/screen.glb", wold_sample::screen());
    world.write("assets/glass.toml", "kind = 'glass'");

    world.write("assets/film.toml", "kind = 'video'\nfilm = 'a.mov'");
    write_clip(&assets.join("a.mov"));

    world.write("assets/red.toml", "kind = 'cook-torrance'\nalbedo = 'red.png'\nrtnl = 'rtnl.png'");
    RgbImage::from_pixel(6, 6, Rgb([255, 0, 0])).save(assets.join("red.png")).unwrap();
    let rtnl = [pack::encode_roughness(0.3), 0.0, pack::encode_reflectance(0.04), 0.0];
    pack::join(rtnl.map(pack::constant)).save(assets.join("rtnl.png")).unwrap();
    world.with_layer(LAYER)
}

fn is_red(pixel: [u8; 3]) -> bool {
    let [red, green, blue] = pixel.map(u32::from);
    red > 60 && red > 3 * green.max(blue)
}

/// Whether a pixel has the colour of the clip's first second.
fn is_orange(pixel: [u8; 3]) -> bool {
    let [red, green, blue] = pixel.map(u32::from);
    red.abs_diff(224) + green.abs_diff(128) + blue.abs_diff(32) < 60
}

#[test]
fn materials_stream_with_their_zone_and_unloading_it_ends_its_threads() {
    let world = cinema();
    let mut app = world.app(Backend::Gpu, [200, 120], DebugView::Lit);
    app.world_mut().init_resource::<FloatingOrigin>();
    app.set_frame_time(Duration::from_millis(33));
    app.pause();
    app.add_sun(OVER_THE_SHOULDER);

    for _visit in 0..2 {
        let picture = app.picture_from(pose([100.0, 2.0, 105.0], [100.0, 1.8, 100.0]));
        assert_eq!(app.count::<With<MeshMaterial3d<VideoMaterial>>>(), 2);
        assert_eq!(app.count::<With<MeshMaterial3d<GlassMaterial>>>(), 1);
        assert_eq!(app.count::<With<MeshMaterial3d<CookTorranceMaterial>>>(), 1);
        assert!(pixel_share(&picture, is_red) > 0.02);
        assert!(pixel_share(&picture, is_orange) > 0.08);
        let (_, film) = app.resource::<Assets<Film>>().iter().next().unwrap();
        let film = film.contents.clone();
        assert_eq!(film.live_workers(), 1);

        app.look(pose([3900.0, 9.0, 3900.0], [3950.0, 0.0, 3950.0]));
        app.wait_until(|app| {
            film.live_workers() == 0 && app.resource::<Assets<VideoMaterial>>().is_empty()
        });
    }
}

#[test]
fn a_packs_materials_load_from_hosts_that_refuse_a_missing_file_or_send_their_index_page() {
    let world = cinema();
    let pack = world.path("pack");
    wold_bake::pack(&world.open_baked(), &pack, &|_, _, _| ()).unwrap();

    for for_missing in [Reply::Forbidden, Reply::IndexPage] {
        let folder = pack.clone();
        let host =
            move |path: &str| if folder.join(path).exists() { Reply::Whole } else { for_missing };
        let server = WebServer::start(&pack, host).unwrap();
        let (mut app, entity) = web_game(&server, default());
        app.settle_at(pose([100.0, 2.0, 105.0], [100.0, 1.8, 100.0]));
        assert_eq!(app.get::<WorldStatus>(entity).errors(), 0);
        assert_eq!(app.count::<With<MeshMaterial3d<VideoMaterial>>>(), 2);
        assert_eq!(app.count::<With<MeshMaterial3d<CookTorranceMaterial>>>(), 1);
        let manifest = app.get::<WoldWorld>(entity).0.id();
        assert!(app.resource::<AssetServer>().is_loaded(manifest));
    }
}
