//! Vegetation in pictures. It is magenta, so that it can be told from the ground.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const MAGENTA: &str = "colors = [\"#ff10ff\", \"#ff10ff\"]";

fn layer(name: &str, keys: &str) -> String {
    format!("\n[[vegetation]]\nname = \"{name}\"\n{keys}\n")
}

fn tufts(colors: &str) -> String {
    layer(
        "tufts",
        &format!(
            "species = \"grass\"\ndetail = true\nblades = 20\ndensity = 14\nhidden_by = [\"gravel\"]\n{colors}"
        ),
    )
}

fn plant(layer: &str, x: f32, z: f32) -> String {
    format!(
        "[[plant]]\nid = \"{layer}{x}{z}\"\nvegetation = \"{layer}\"\nat = [{x}, {z}]\nvariant = 0\n"
    )
}

/// With no wind, so that pictures repeat.
fn calm(land: &Land, size: [u32; 2]) -> HeadlessApp {
    let mut stage = land.stage(Backend::Gpu, size, DebugView::Lit);
    stage.app.world_mut().resource_mut::<Wind>().strength = 0.0;
    stage.app.world_mut().resource_mut::<TerrainSettings>().morph = false;
    stage
}

fn picture(stage: &mut HeadlessApp, name: &str) -> RgbImage {
    stage.settle().unwrap();
    let picture = stage.picture().unwrap();
    keep(name, &picture);
    picture
}

fn is_magenta(&image::Rgb([red, green, blue]): &image::Rgb<u8>) -> bool {
    red.min(blue) > green.saturating_add(12)
}

/// The share of magenta among some columns and rows.
fn share(picture: &RgbImage, columns: std::ops::Range<u32>, rows: std::ops::Range<u32>) -> f32 {
    let count = columns.len() * rows.len();
    rows.flat_map(|y| columns.clone().map(move |x| (x, y)))
        .filter(|&at| is_magenta(&picture[at]))
        .count() as f32
        / count as f32
}

fn show_levels(stage: &mut HeadlessApp, levels: [usize; 2]) {
    stage.app.world_mut().resource_mut::<VegetationSettings>().levels = levels;
}

#[test]
fn grass_leaves_a_road_and_a_hole_keeps_a_lawn_takes_a_tint_and_all_returns() {
    let land = Land::new(100, "", |_, _| 0.0).with(&tufts("colors = [\"#ff10ff\", \"#4010ff\"]"));
    let mut stage = calm(&land, [400, 400]);
    add_sun(&mut stage, vec3(0.2, -1.0, 0.1));
    stage.app.world_mut().resource_mut::<VegetationSettings>().detail = 4.0;
    // Twenty pixels to a metre.
    look_down(&mut stage, Vec3::ZERO, 20.0);
    let before = picture(&mut stage, "grass before");
    let square = || Stamp::rectangle(6.0, 6.0).soft(0.2);
    let stamps = [
        (square().hole(), -5.0, -5.0),
        (square().material("meadow"), 5.0, -5.0),
        (square().tint(1.0), 5.0, 5.0),
        (Stamp::road([Vec3::Z * -3.0, Vec3::Z * 3.0], 6.0).material("gravel"), -5.0, 5.0),
    ];
    let stamps = stamps.map(|(stamp, x, z)| put(&mut stage, stamp, vec3(x, 0.0, z)));
    let stamped = picture(&mut stage, "grass stamped");
    assert!(share(&before, 0..400, 0..400) > 0.3);
    assert_eq!(share(&stamped, 44..156, 44..156), 0.0, "over the hole");
    assert_eq!(share(&stamped, 60..140, 250..350), 0.0, "on the road");
    assert!(
        share(&stamped, 250..350, 50..150) > 0.9 * share(&before, 250..350, 50..150),
        "on the lawn"
    );
    let redness = |picture: &RgbImage| {
        (250..350).flat_map(|y| (250..350).map(move |x| f32::from(picture[(x, y)][0]))).sum::<f32>()
    };
    assert!(redness(&stamped) < 0.8 * redness(&before), "under the tint");
    stamps.into_iter().for_each(|stamp| _ = stage.app.world_mut().despawn(stamp));
    assert!(picture(&mut stage, "grass after") == before);
}

#[test]
fn grass_and_trees_go_down_into_a_pit_as_if_the_ground_lay_there() {
    let tables = tufts(MAGENTA)
        + &layer("bushes", &format!("species = \"bush\"\ndensity = 0.05\nvariants = 1\n{MAGENTA}"));
    let picture_of = |height: f32, depth: f32| {
        let land = Land::new(100, "", |_, _| height).with(&tables);
        let mut stage = calm(&land, [320, 200]);
        add_sun(&mut stage, vec3(0.2, -1.0, 0.1));
        put(&mut stage, Stamp::circle(40.0).soft(2.0).depth(depth), Vec3::ZERO);
        stage.look(pose(vec3(0.0, -1.0, 5.0), vec3(0.0, -4.0, 0.0)));
        picture(&mut stage, &format!("pit {depth}"))
    };
    let (in_pit, on_plain) = (picture_of(0.0, 4.0), picture_of(-4.0, 0.0));
    let differing = in_pit
        .pixels()
        .zip(on_plain.pixels())
        .filter(|(a, b)| is_magenta(a) != is_magenta(b))
        .count();
    // The noise that makes grass clump goes by the height at which it stands, so even that agrees.
    assert!(
        share(&on_plain, 0..320, 0..200) > 0.4 && differing < 320 * 200 / 50,
        "{differing} pixels differ"
    );
}

#[test]
fn nothing_floats_over_or_sinks_into_coarse_ground() {
    // One tree stands on a spike and one in a shaft, both too narrow for coarse triangles.
    let trees = plant("spruces", -31.0, 1.0) + &plant("spruces", 33.0, 1.0);
    let tables =
        layer("spruces", &format!("species = \"spruce\"\ndensity = 0\nvariants = 1\n{MAGENTA}"));
    let rows_of = |relief: f32| {
        let spikes = |x: f32, z: f32| {
            relief * (f32::from((x, z) == (-31.0, 1.0)) - f32::from((x, z) == (33.0, 1.0)))
        };
        let land = Land::new(600, "", spikes).with(&tables);
        land.write("layers/a.toml", &trees);
        bake(&land.path("w"));
        let mut stage = calm(&land, [480, 360]);
        add_sun(&mut stage, vec3(0.2, -1.0, -0.6));
        stage.look(pose(vec3(0.0, 12.0, 160.0), Vec3::Y * 10.0));
        [(1000.0, 2), (1000.0, 4), (1.0, 4)].map(|(error_pixels, level)| {
            stage.app.world_mut().resource_mut::<TerrainSettings>().error_pixels = error_pixels;
            show_levels(&mut stage, [level; 2]);
            let picture = picture(&mut stage, &format!("coarse {relief} {error_pixels} {level}"));
            [0..240, 240..480].map(|columns| {
                (0..360).find(|&row| share(&picture, columns.clone(), row..row + 1) > 0.0).unwrap()
                    as i32
            })
        })
    };
    let ([mesh, impostor, exact], flat) = (rows_of(6.0), rows_of(0.0));
    assert_eq!([mesh, impostor], [flat[0], flat[1]]);
    // Six metres are 16 pixels, so the test can tell.
    assert!(
        (flat[2][0] - exact[0] - 16).abs() <= 1 && (exact[1] - flat[2][1] - 16).abs() <= 1,
        "{exact:?} against {:?}",
        flat[2]
    );
}

/// Of what stands above the horizon against magenta: its area, width, height and mean brightness.
fn outline(picture: &RgbImage) -> [f32; 4] {
    let sky = picture.enumerate_pixels().filter(|(_, y, _)| *y < picture.height() / 2 - 1);
    let tree: Vec<(Vec2, f32)> = sky
        .filter(|(.., pixel)| !is_magenta(pixel))
        .map(|(x, y, pixel)| (vec2(x as f32, y as f32), f32::from(pixel[1])))
        .collect();
    let count = tree.len() as f32;
    let middle = tree.iter().map(|(at, _)| *at).sum::<Vec2>() / count;
    let spread =
        (tree.iter().map(|(at, _)| (*at - middle).powf(2.0)).sum::<Vec2>() / count).powf(0.5);
    [
        count,
        spread.x,
        picture.height() as f32 / 2.0 - middle.y,
        tree.iter().map(|(_, green)| green).sum::<f32>() / count,
    ]
}

#[test]
fn a_tree_keeps_its_outline_and_brightness_across_each_change_of_level() {
    let names = ["oak", "spruce", "birch", "own"];
    let keys = |name: &str| {
        if name == "own" {
            "model = \"assets/own.glb\"".into()
        } else {
            format!("species = \"{name}\"")
        }
    };
    let land = Land::spaced(8.0, 200, "", |_, _| 0.0);
    let mut export = wold_flora::Export::default();
    export.triangles = 12_000;
    export.write(&Dna::species("oak").unwrap(), &land.path("w/assets/own.glb")).unwrap();
    let land = land.with(
        &names
            .map(|name| layer(name, &format!("{}\ndensity = 0\nvariants = 1", keys(name))))
            .concat(),
    );
    land.write(
        "layers/a.toml",
        (0..)
            .zip(names)
            .map(|(index, name)| plant(name, index as f32 * 400.0 - 600.0, 0.0))
            .collect::<String>(),
    );
    bake(&land.path("w"));
    let mut stage = calm(&land, [640, 1000]);
    stage.app.world_mut().insert_resource(ClearColor(Color::srgb(1.0, 0.0, 1.0)));
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    let cascades = bevy::light::CascadeShadowConfigBuilder {
        maximum_distance: 2000.0,
        first_cascade_far_bound: 70.0,
        ..default()
    };
    stage.app.world_mut().spawn((
        sun,
        cascades.build(),
        Transform::default().looking_to(vec3(0.8, -0.6, -0.4), Vec3::Y),
    ));
    let (world, mut faults) =
        (wold_baked::BakedWorld::open(land.path("w/baked")).unwrap(), Vec::new());
    for (index, layer) in world.vegetation_layers().unwrap().iter().enumerate() {
        for (level, pixels) in layer.summary.min_pixels.iter().enumerate() {
            let (x, metres) =
                (index as f32 * 400.0 - 600.0, layer.summary.size() * 1207.0 / pixels);
            stage.look(pose(vec3(x, 0.3, metres), vec3(x, 0.3, 0.0)));
            let [finer, coarser] = [level, level + 1].map(|shown| {
                show_levels(&mut stage, [shown; 2]);
                outline(&picture(&mut stage, &format!("level {} {level} {shown}", layer.name)))
            });
            let changes = [0, 1, 2, 3].map(|figure| coarser[figure] / finer[figure] - 1.0);
            println!("{} {level}: {changes:.3?}", layer.name);
            if !changes
                .iter()
                .zip([0.15, 0.1, 0.1, 0.12])
                .all(|(change, most)| change.abs() <= most)
            {
                faults.push(format!("from level {level} of {}, area, width, height and brightness change by {changes:.2?}", layer.name));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_tree_behind_the_camera_casts_its_shadow_before_it_and_the_wind_moves_that() {
    let land = Land::new(200, "", |_, _| 0.0)
        .with(&layer("oaks", "species = \"oak\"\ndensity = 0\nvariants = 1"));
    land.write("layers/a.toml", plant("oaks", 0.0, 30.0));
    bake(&land.path("w"));
    let mut stage = calm(&land, [200, 150]);
    add_sun(&mut stage, vec3(0.0, -0.3, -1.0));
    stage.look(pose(vec3(0.0, 5.0, 8.0), vec3(0.0, 0.0, -2.0)));
    let shaded = picture(&mut stage, "shadow");
    assert!(picture(&mut stage, "shadow again") == shaded);
    stage.app.world_mut().resource_mut::<Wind>().strength = 1.0;
    assert!(picture(&mut stage, "shadow blown") != shaded);
    stage.app.world_mut().resource_mut::<VegetationSettings>().visible = false;
    let light = |picture: &RgbImage| picture.iter().map(|&value| f32::from(value)).sum::<f32>();
    assert!(light(&shaded) < 0.75 * light(&picture(&mut stage, "no shadow")));
}

#[test]
fn every_prepass_and_a_shifted_origin_give_the_same_picture() {
    use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
    let land = Land::new(900, "", hills).with_first_scatter().with(
        &(tufts(MAGENTA)
            + &layer(
                "birches",
                &format!("species = \"birch\"\ndensity = 0.002\nvariants = 1\n{MAGENTA}"),
            )),
    );
    let mut stage = calm(&land, [320, 200]);
    add_sun(&mut stage, vec3(0.5, -0.6, -0.4));
    stage.app.world_mut().entity_mut(stage.camera).insert(Msaa::Sample4);
    let view = pose(vec3(-700.0, hills(-700.0, 600.0) + 4.0, 600.0), vec3(0.0, -60.0, 0.0));
    stage.look(view);
    let plain = picture(&mut stage, "no prepass");
    let drawn = stage.vegetation().instances;
    assert!(share(&plain, 0..320, 0..200) > 0.05 && drawn[1] > 0 && drawn[4] > 100, "{drawn:?}");
    stage.app.world_mut().entity_mut(stage.camera).insert((
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
    ));
    stage.app.world_mut().init_resource::<FloatingOrigin>();
    let shifted = picture(&mut stage, "prepasses");
    assert_ne!(*stage.app.world().resource::<WorldOrigin>(), WorldOrigin::default());
    let difference =
        plain.iter().zip(shifted.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>()
            / plain.len() as f32;
    assert!(difference < 1.0, "{difference}");
}
