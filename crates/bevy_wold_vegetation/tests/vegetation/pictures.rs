//! Vegetation among stamps, shadows and prepasses, in pictures.

use std::ops::Range;

use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{crop, difference, hills, level, mean_color, pixel_share};

use crate::{MAGENTA, is_magenta, kept_picture, layer_table, plant_table, still_app};

const HIGH_SUN: Vec3 = vec3(0.2, -1.0, 0.1);

/// A layer of grass that does not grow on gravel. `colors` is its line of TOML.
fn grass_table(colors: &str) -> String {
    format!(
        "
        [[vegetation]]
        name = 'tufts'
        species = 'grass'
        detail = true
        blades = 20
        density = 14
        hidden_by = ['gravel']
        {colors}
        "
    )
}

fn magenta_share(picture: &RgbImage, columns: Range<u32>, rows: Range<u32>) -> f32 {
    pixel_share(&crop(picture, columns, rows), is_magenta)
}

#[test]
fn grass_leaves_a_road_and_a_hole_keeps_a_lawn_takes_a_tint_and_all_returns() {
    let grass = grass_table("colors = ['#ff10ff', '#4010ff']");
    let world = ScratchWorld::from_heights(1.0, 100, "", level).with_tables(&grass);
    let mut app = still_app(&world, Backend::PipelinedGpu, [400, 400]);
    app.add_sun_with_shadows(HIGH_SUN);
    app.resource_mut::<VegetationSettings>().detail = 4.0;
    // Twenty pixels to a metre.
    app.look_down(Vec3::ZERO, 20.0);
    let before = kept_picture(&mut app, "grass before");
    assert!(pixel_share(&before, is_magenta) > 0.3);

    let square = Stamp::rectangle(6.0, 6.0).soft(0.2);
    let road = Stamp::road([Vec3::Z * -3.0, Vec3::Z * 3.0], 6.0).material("gravel");
    let stamps = [
        app.stamp(square.clone().hole(), vec3(-5.0, 0.0, -5.0)),
        app.stamp(square.clone().material("meadow"), vec3(5.0, 0.0, -5.0)),
        app.stamp(square.tint(1.0), vec3(5.0, 0.0, 5.0)),
        app.stamp(road, vec3(-5.0, 0.0, 5.0)),
    ];
    let stamped = kept_picture(&mut app, "grass stamped");
    assert_eq!(magenta_share(&stamped, 44..156, 44..156), 0.0, "over the hole");
    assert_eq!(magenta_share(&stamped, 60..140, 250..350), 0.0, "on the road");
    let on_lawn = |picture: &RgbImage| magenta_share(picture, 250..350, 50..150);
    assert!(on_lawn(&stamped) > 0.9 * on_lawn(&before));
    let red_under_tint = |picture: &RgbImage| mean_color(&crop(picture, 250..350, 250..350)).x;
    assert!(red_under_tint(&stamped) < 0.8 * red_under_tint(&before));

    for stamp in stamps {
        app.despawn(stamp);
    }
    assert!(kept_picture(&mut app, "grass after") == before);
}

/// Grass and bushes on level ground at `height`, in a wide pit of `depth` metres.
fn picture_in_pit(height: f32, depth: f32) -> RgbImage {
    let bushes = layer_table("bushes", &["species = 'bush'", "density = 0.05", MAGENTA]);
    let world = ScratchWorld::from_heights(1.0, 100, "", |_, _| height)
        .with_tables(&(grass_table(MAGENTA) + &bushes));
    let mut app = still_app(&world, Backend::Gpu, [320, 200]);
    app.add_sun_with_shadows(HIGH_SUN);
    app.stamp(Stamp::circle(40.0).soft(2.0).depth(depth), Vec3::ZERO);
    app.look(pose([0.0, -1.0, 5.0], [0.0, -4.0, 0.0]));
    kept_picture(&mut app, &format!("pit {depth}"))
}

#[test]
fn grass_and_trees_go_down_into_a_pit_as_if_the_ground_lay_there() {
    let in_pit = picture_in_pit(0.0, 4.0);
    let on_plain = picture_in_pit(-4.0, 0.0);
    assert!(pixel_share(&on_plain, is_magenta) > 0.4);

    // The noise that makes grass clump goes by the height at which it stands, so even that agrees.
    let pairs = in_pit.pixels().zip(on_plain.pixels());
    let differing = pairs.filter(|(a, b)| is_magenta(a.0) != is_magenta(b.0)).count();
    assert!(differing < on_plain.pixels().len() / 50, "{differing} pixels differ");
}

#[test]
fn a_tree_behind_the_camera_casts_its_shadow_before_it_and_the_wind_moves_that() {
    let world = ScratchWorld::from_heights(1.0, 200, "", level)
        .with_tables(&layer_table("oaks", &["species = 'oak'", "density = 0"]))
        .with_layer(&plant_table("oaks", 0.0, 30.0));
    let mut app = still_app(&world, Backend::PipelinedGpu, [200, 150]);
    app.add_sun_with_shadows(vec3(0.0, -0.3, -1.0));
    app.look(pose([0.0, 5.0, 8.0], [0.0, 0.0, -2.0]));
    let shaded = kept_picture(&mut app, "shadow");
    assert!(kept_picture(&mut app, "shadow again") == shaded);

    app.resource_mut::<Wind>().strength = 1.0;
    assert!(kept_picture(&mut app, "shadow blown") != shaded);

    app.resource_mut::<VegetationSettings>().visible = false;
    let sunlit = kept_picture(&mut app, "no shadow");
    assert!(mean_color(&shaded).element_sum() < 0.75 * mean_color(&sunlit).element_sum());
}

#[test]
fn every_prepass_and_a_shifted_origin_give_the_same_picture() {
    let birches = layer_table("birches", &["species = 'birch'", "density = 0.002", MAGENTA]);
    let world = ScratchWorld::from_heights(1.0, 900, "", hills)
        .with_first_scatter()
        .with_tables(&(grass_table(MAGENTA) + &birches));
    let mut app = still_app(&world, Backend::Gpu, [320, 200]);
    app.add_sun_with_shadows(vec3(0.5, -0.6, -0.4));
    app.set_on_camera(Msaa::Sample4);
    app.look(pose([-700.0, hills(-700.0, 600.0) + 4.0, 600.0], [0.0, -60.0, 0.0]));
    let plain = kept_picture(&mut app, "no prepass");
    assert!(pixel_share(&plain, is_magenta) > 0.05);
    let [_, meshes, _, _, impostors] = app.vegetation().instances;
    assert!(meshes > 0 && impostors > 100, "{meshes} meshes and {impostors} impostors");

    app.set_on_camera((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    app.world_mut().init_resource::<FloatingOrigin>();
    let shifted = kept_picture(&mut app, "prepasses");
    assert_ne!(*app.resource::<WorldOrigin>(), WorldOrigin::default());
    let apart = difference(&plain, &shifted);
    assert!(apart < 1.0, "{apart}");
}

#[test]
fn a_layer_is_drawn_leaning_with_the_slope_and_sunk_into_it() {
    // The ground rises to the east at 45°. The picture has 10 pixels to a metre, and the post's foot in its middle.
    let picture_with = |keys: &str| {
        let post = ["model = 'assets/post.glb'", "density = 0.01", "probability = 0", "sway = 0"];
        let table = layer_table("posts", &[&post[..], &["scale = [1, 1]", MAGENTA, keys]].concat());
        let world = ScratchWorld::from_heights(1.0, 100, "", |x, _| x);
        world.write("assets/post.glb", wold_sample::block([0.6, 6.0, 0.6]));
        let world = world.with_tables(&table).with_layer(&plant_table("posts", 0.0, 0.0));
        let mut app = still_app(&world, Backend::Gpu, [166, 166]);
        app.add_sun(Vec3::NEG_Z);
        app.look(pose([0.0, 0.0, 20.0], [0.0; 3]));
        kept_picture(&mut app, &format!("post {keys}"))
    };
    // Whether the post shows at some metres east of its foot, and above that.
    let shows = |picture: &RgbImage, [east, up]: [i32; 2]| {
        is_magenta(picture.get_pixel((83 + 10 * east) as u32, (83 - 10 * up) as u32).0)
    };
    let places = [[0, 5], [0, 2], [-4, 4], [-1, 1]];
    let found = |keys: &str| {
        let picture = picture_with(keys);
        places.map(|place| shows(&picture, place))
    };
    assert_eq!(found(""), [true, true, false, false]);
    assert_eq!(found("align = 1"), [false, false, true, true]);
    assert_eq!(found("sink = 0.5"), [false, true, false, false]);
}
