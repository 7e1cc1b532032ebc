//! Material files on models, streamed with a zone.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::video::Film;

use wold_testkit::desk::Desk;
use wold_testkit::desk::{add_sun, clip, count, flat_world, pose, settled_picture, stage};

const LAYER: &str = r#"
prefab = [{ name = "screen", model = "assets/screen.glb", materials = { screen = "assets/film.toml", wood = "assets/glass.toml" } }]
object = [
    { id = "own", prefab = "screen", at = [100, 100], materials.wood = "assets/red.toml" },
    { id = "usual", prefab = "screen", at = [106, 100] },
    { id = "plain", model = "assets/screen.glb", at = [94, 100] },
]
"#;

fn furnish(desk: &Desk) {
    desk.write("w/assets/screen.glb", wold_sample::screen());
    desk.write("w/assets/film.toml", "kind = 'video'\nfilm = 'a.mov'");
    desk.write("w/assets/glass.toml", "kind = 'glass'");
    desk.write(
        "w/assets/red.toml",
        "kind = 'cook-torrance'\nalbedo = 'red.png'\nrtnl = 'rtnl.png'",
    );
    image::RgbImage::from_pixel(6, 6, [255, 0, 0].into())
        .save(desk.path("w/assets/red.png"))
        .unwrap();
    use wold_material::pack;
    pack::join(
        [pack::encode_roughness(0.3), 0.0, pack::encode_reflectance(0.04), 0.0].map(pack::constant),
    )
    .save(desk.path("w/assets/rtnl.png"))
    .unwrap();
    clip(desk, "w/assets/a.mov");
}

fn share(picture: &image::RgbImage, is_it: impl Fn([i32; 3]) -> bool) -> f32 {
    picture.pixels().filter(|pixel| is_it(pixel.0.map(i32::from))).count() as f32
        / picture.pixels().len() as f32
}

fn is_red([red, green, blue]: [i32; 3]) -> bool {
    red > 60 && red > 3 * green.max(blue)
}

#[test]
fn materials_stream_with_their_zone_and_unloading_it_ends_its_threads() {
    let desk = flat_world(LAYER);
    furnish(&desk);
    desk.bake("w");
    let mut stage = stage(&desk, "w/baked", [200, 120], DebugView::Lit);
    stage.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    add_sun(&mut stage);
    let near = pose([100.0, 2.0, 105.0], [100.0, 1.8, 100.0]);
    for _ in 0..2 {
        let picture = settled_picture(&mut stage, near);
        let worn = [
            count::<With<MeshMaterial3d<VideoMaterial>>>,
            count::<With<MeshMaterial3d<GlassMaterial>>>,
            count::<With<MeshMaterial3d<CookTorranceMaterial>>>,
        ]
        .map(|count| count(&mut stage));
        assert_eq!(worn, [2, 1, 1]);
        assert!(
            share(&picture, is_red) > 0.02
                && share(&picture, |[red, green, blue]| (red - 224).abs()
                    + (green - 128).abs()
                    + (blue - 32).abs()
                    < 60)
                    > 0.08
        );
        let film =
            stage.app.world().resource::<Assets<Film>>().iter().next().unwrap().1.contents.clone();
        assert_eq!(film.live_workers(), 1);
        stage.look(pose([3900.0, 9.0, 3900.0], [3950.0, 0.0, 3950.0]));
        stage
            .run_until(|stage| {
                film.live_workers() == 0
                    && stage.app.world().resource::<Assets<VideoMaterial>>().is_empty()
            })
            .unwrap();
    }
}
