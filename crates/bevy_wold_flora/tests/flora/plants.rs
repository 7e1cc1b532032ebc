//! Plants in Bevy: growing, reloading, wind, and exported files.

use std::time::Duration;

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::desk::Desk;
use wold_testkit::desk::{count, difference, keep};

const SIDE: u32 = 192;
/// The metres that the picture spans, with the foot two above its bottom.
const SPAN: f32 = 24.0;

/// Against blue, which no plant here has, and with time stopped.
fn stage(desk: &Desk) -> HeadlessApp {
    let mut stage = HeadlessApp::new(&desk.path(""), [SIDE; 2], Backend::Gpu, |app| {
        app.add_plugins(FloraPlugin)
            .insert_resource(ClearColor(Color::srgb(0.0, 0.0, 1.0)))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    })
    .unwrap();
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: SPAN };
    let lens = Projection::Orthographic(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_3d()
    });
    stage.app.world_mut().entity_mut(stage.camera).insert((
        lens,
        Transform::from_xyz(0.0, 10.0, 30.0),
        Msaa::Off,
        Tonemapping::None,
        DebandDither::Disabled,
    ));
    stage
}

fn flat_stage(desk: &Desk) -> HeadlessApp {
    let mut stage = stage(desk);
    let world = stage.app.world_mut();
    let (target, lens) =
        world.entity_mut(stage.camera).take::<(RenderTarget, Projection)>().unwrap();
    world.despawn(stage.camera);
    stage.camera = world
        .spawn((Camera2d, target, lens, Transform::from_xyz(0.0, 10.0, 30.0), Msaa::Sample4))
        .id();
    stage
}

fn sun(stage: &mut HeadlessApp, toward: Vec3) {
    let light = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    stage.app.world_mut().spawn((light, Transform::default().looking_to(toward, Vec3::X)));
}

fn dna(stage: &mut HeadlessApp, species: &str) -> Handle<PlantDna> {
    stage.app.world_mut().add_asset(Dna::species(species).unwrap())
}

fn statuses(stage: &mut HeadlessApp) -> Vec<PlantStatus> {
    let world = stage.app.world_mut();
    world.query::<&PlantStatus>().iter(world).cloned().collect()
}

fn grown_picture(stage: &mut HeadlessApp) -> RgbImage {
    let mut calm = 0;
    stage
        .run_until(|stage| {
            calm = if stage.is_compiled() && !statuses(stage).contains(&PlantStatus::Growing) {
                calm + 1
            } else {
                0
            };
            calm == 4
        })
        .unwrap();
    stage.picture().unwrap()
}

fn picture_after(stage: &mut HeadlessApp, seconds: f32, strength: f32) -> RgbImage {
    let world = stage.app.world_mut();
    world.resource_mut::<Wind>().strength = strength;
    world.resource_mut::<Time<Virtual>>().advance_by(Duration::from_secs_f32(seconds));
    grown_picture(stage)
}

fn covered(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel[2] < 200).count()
}

fn green(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel[1] > pixel[0].max(pixel[2]).saturating_add(4)).count()
}

/// The share of the plant between two heights that is in one picture and not the other.
fn moved(a: &RgbImage, b: &RgbImage, [low, high]: [f32; 2]) -> f32 {
    let band = |picture: &RgbImage| {
        Vec::from_iter(
            picture
                .enumerate_pixels()
                .filter(|(_, y, _)| {
                    (low..high).contains(&(SPAN - 2.0 - (*y as f32 + 0.5) * SPAN / SIDE as f32))
                })
                .map(|(.., pixel)| pixel[2] < 200),
        )
    };
    let pairs = || band(a).into_iter().zip(band(b));
    pairs().filter(|(a, b)| a != b).count() as f32 / pairs().filter(|(a, b)| a | b).count() as f32
}

fn assert_wind_moves_tips_and_not_roots(stage: &mut HeadlessApp, name: &str) {
    let [calm, still_calm, gale, later] =
        [0.0, 0.0, 1.0, 1.0].map(|strength| picture_after(stage, 0.7, strength));
    keep(name, &[&calm, &gale, &later]);
    assert!(green(&calm) > 1500 && calm == still_calm);
    for (a, b) in [(&calm, &gale), (&gale, &later)] {
        let [roots, middle, top] =
            [[0.0, 0.4], [6.0, 9.0], [12.0, 16.0]].map(|band| moved(a, b, band));
        assert!(roots == 0.0 && middle > 0.02 && top > middle, "{roots}, {middle}, {top}");
    }
}

#[test]
fn wind_moves_a_3d_plant_alike_in_every_pass() {
    let mut stage = stage(&Desk::new());
    sun(&mut stage, vec3(0.3, -0.6, -1.0));
    let birch = dna(&mut stage, "birch");
    stage.app.world_mut().spawn(Plant::new(birch));
    assert_wind_moves_tips_and_not_roots(&mut stage, "plant_wind");
    let plain = grown_picture(&mut stage);
    stage.app.world_mut().entity_mut(stage.camera).insert((
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
    ));
    assert!(moved(&plain, &grown_picture(&mut stage), [0.0, 20.0]) < 0.01);
}

#[test]
fn wind_moves_a_2d_plant() {
    let mut stage = flat_stage(&Desk::new());
    let birch = dna(&mut stage, "birch");
    stage.app.world_mut().spawn(Plant2d::new(birch));
    assert_wind_moves_tips_and_not_roots(&mut stage, "plant_wind_2d");
}

#[test]
fn shadows_have_gaps_between_leaves_and_move_with_them() {
    let mut stage = stage(&Desk::new());
    sun(&mut stage, vec3(0.0, 0.0, -1.0));
    // The tree is behind the camera, which sees only its shadow on a wall.
    let birch = dna(&mut stage, "birch");
    let world = stage.app.world_mut();
    world.spawn((Plant::new(birch), Transform::from_xyz(0.0, 0.0, 40.0)));
    let wall = (
        Mesh3d(world.add_asset(Rectangle::from_length(60.0))),
        MeshMaterial3d(world.add_asset::<StandardMaterial>(Color::WHITE)),
    );
    world.spawn((wall, Transform::from_xyz(0.0, 0.0, 25.0)));
    let [calm, gale] = [0.0, 1.0].map(|strength| picture_after(&mut stage, 0.7, strength));
    keep("plant_shadow", &[&calm, &gale]);
    assert!((1500..5000).contains(&covered(&calm)), "{}", covered(&calm));
    assert!(moved(&calm, &gale, [0.0, 0.4]) < 0.05 && moved(&calm, &gale, [12.0, 16.0]) > 0.15);
}

#[test]
fn leaves_lit_from_behind_glow_and_far_plants_keep_their_outline() {
    let mut stage = stage(&Desk::new());
    stage.app.world_mut().insert_resource(GlobalAmbientLight::NONE);
    let light = DirectionalLight { illuminance: 4000.0, ..default() };
    stage.app.world_mut().spawn((light, Transform::default().looking_to(Vec3::Z, Vec3::Y)));
    let oak = dna(&mut stage, "oak");
    let plant = stage.app.world_mut().spawn(Plant::new(oak)).id();
    let near = picture_after(&mut stage, 0.0, 0.0);
    assert!(green(&near) * 10 > covered(&near) * 6, "{} of {}", green(&near), covered(&near));
    // The lens has no perspective, so only the level of detail changes.
    let far = [100.0, 250.0, 600.0].map(|away| {
        stage.app.world_mut().entity_mut(plant).insert(Transform::from_xyz(0.0, 0.0, -away));
        grown_picture(&mut stage)
    });
    keep("plant_levels", &[&near, &far[0], &far[1], &far[2]]);
    for (finer, coarser) in [&near, &far[0], &far[1]].into_iter().zip(&far) {
        assert!(
            (0.01..0.3).contains(&moved(finer, coarser, [0.0, 20.0])),
            "{}",
            moved(finer, coarser, [0.0, 20.0])
        );
    }
}

#[test]
fn a_forest_is_one_mesh_that_swaps_for_a_sprite_and_back() {
    let mut stage = flat_stage(&Desk::new());
    let spruce = dna(&mut stage, "spruce");
    let pose = Transform::from_xyz(-10.0, 0.0, 0.0).with_scale(Vec3::splat(0.5));
    let forest = stage
        .app
        .world_mut()
        .spawn((
            Forest2d(spruce, Forest::new(6, 40.0, 1)),
            pose,
            children![Name::new("the game's own")],
        ))
        .id();
    let mesh = picture_after(&mut stage, 0.0, 0.0);
    assert_eq!((count::<With<Mesh2d>>(&mut stage), count::<With<Sprite>>(&mut stage)), (1, 0));
    stage.app.world_mut().entity_mut(forest).insert(AsSprite::default());
    let sprite = picture_after(&mut stage, 1.0, 1.0);
    keep("plant_sprite", &[&mesh, &sprite]);
    assert_eq!((count::<With<Mesh2d>>(&mut stage), count::<With<Sprite>>(&mut stage)), (0, 1));
    // Filtering makes a sprite softer, so it is their shapes and colours that are compared.
    let apart =
        difference(&image::imageops::blur(&mesh, 1.5), &image::imageops::blur(&sprite, 1.5));
    assert!(green(&mesh) > 4000 && apart < 2.0, "{apart}");
    stage.app.world_mut().entity_mut(forest).remove::<AsSprite>();
    assert!(picture_after(&mut stage, 0.0, 0.0) == mesh);
    stage.app.world_mut().entity_mut(forest).remove::<Forest2d>();
    assert_eq!(covered(&grown_picture(&mut stage)), 0);
    assert_eq!(stage.app.world().get::<Children>(forest).unwrap().len(), 1);
}

#[test]
fn changed_dna_regrows_its_plants_and_leaves_nothing_behind() {
    let desk = Desk::new();
    desk.write("a.toml", "height = 8");
    desk.write("bad.toml", "\nheight = 800");
    desk.write("bomb.toml", "grammar = 'bomb.lsys'");
    desk.write("bomb.lsys", "axiom: F\nsteps: 60\nF -> FF");
    let mut stage = stage(&desk);
    let assets = |stage: &HeadlessApp| {
        [
            stage.app.world().resource::<Assets<Mesh>>().len(),
            stage.app.world().resource::<Assets<Image>>().len(),
        ]
    };
    sun(&mut stage, vec3(0.3, -0.6, -1.0));
    grown_picture(&mut stage);
    let (before, server) = (assets(&stage), stage.app.world().resource::<AssetServer>().clone());
    let plants = ["a.toml", "a.toml", "bad.toml", "bomb.toml"]
        .map(|file| stage.app.world_mut().spawn(Plant::new(server.load(file))).id());
    let small = grown_picture(&mut stage);
    assert_eq!(assets(&stage)[0], before[0] + 8, "twins share their meshes");
    for (plant, words) in plants[2..].iter().zip(["bad.toml:2", "bomb.lsys:2"]) {
        let status = stage.app.world().get::<PlantStatus>(*plant).unwrap();
        assert!(
            matches!(status, PlantStatus::Failed(fault) if fault.contains(words)),
            "{status:?}"
        );
    }
    desk.write("a.toml", "height = 16\nbase_color = 0");
    server.reload("a.toml");
    stage
        .run_until(|stage| {
            statuses(stage)
                .iter()
                .any(|status| matches!(status, PlantStatus::Grown { bounds } if bounds[1].y > 13.0))
        })
        .unwrap();
    let large = grown_picture(&mut stage);
    assert!(covered(&large) > 3 * covered(&small) && green(&small) > 500 && green(&large) < 20);
    let twins =
        plants.map(|plant| stage.app.world_mut().entity_mut(plant).take::<Plant>().unwrap());
    assert_eq!(covered(&stage.picture().unwrap()), 0);
    plants
        .into_iter()
        .zip(twins)
        .for_each(|(plant, twin)| _ = stage.app.world_mut().entity_mut(plant).insert(twin));
    assert!(grown_picture(&mut stage) == large);
    // A plant that changes in every frame never blinks out.
    for step in 0..8 {
        plants[..2].iter().for_each(|&plant| {
            stage.app.world_mut().get_mut::<Plant>(plant).unwrap().age = 0.9 + step as f32 / 100.0
        });
        assert!(covered(&stage.picture().unwrap()) > 2 * covered(&small));
    }
    plants.into_iter().for_each(|plant| _ = stage.app.world_mut().despawn(plant));
    (0..12).for_each(|_| stage.frame().unwrap());
    assert_eq!(assets(&stage), before);
}

#[test]
fn saving_a_dna_file_or_its_grammar_reloads_it_even_on_a_server() {
    let desk = Desk::new();
    desk.write("plants/a.toml", "height = 2\ngrammar = '../a.lsys'");
    desk.write("a.lsys", "axiom: F");
    let mut app = App::new();
    let file_path = desk.path("").to_string_lossy().into_owned();
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin { file_path, watch_for_changes_override: Some(true), ..default() },
        FloraPlugin,
    ));
    let handle: Handle<PlantDna> = app.world().load_asset("plants/a.toml");
    let mut wait_for = |what: &str, test: &dyn Fn(&Dna) -> bool| {
        let is_there = (0..6000).any(|_| {
            app.update();
            std::thread::sleep(Duration::from_millis(10));
            app.world().resource::<Assets<PlantDna>>().get(&handle).is_some_and(|dna| test(dna))
        });
        assert!(is_there, "{what}");
    };
    let has_leaves = |dna: &Dna| !dna.grow(1, 1.0).unwrap().mesh(100).foliage.indices.is_empty();
    wait_for("the first load", &|dna| dna.height == 2.0 && !has_leaves(dna));
    desk.write("a.lsys", "axiom: F~");
    wait_for("the grammar", &has_leaves);
    desk.write("plants/a.toml", "height = 3");
    wait_for("the DNA", &|dna| dna.height == 3.0);
}

#[test]
fn an_exported_model_loads_in_bevy_with_its_leaves() {
    let desk = Desk::new();
    wold_flora::Export::default()
        .write(&Dna::species("oak").unwrap(), &desk.path("oak.glb"))
        .unwrap();
    let mut stage = stage(&desk);
    sun(&mut stage, vec3(0.3, -0.6, -1.0));
    let oak = dna(&mut stage, "oak");
    let plant = stage.app.world_mut().spawn(Plant::new(oak)).id();
    let ours = picture_after(&mut stage, 0.0, 0.0);
    let world = stage.app.world_mut();
    world.despawn(plant);
    world.spawn(WorldAssetRoot(world.load_asset("oak.glb#Scene0")));
    stage.run_until(|stage| count::<With<Mesh3d>>(stage) == 2).unwrap();
    let loaded = grown_picture(&mut stage);
    keep("plant_exported", &[&ours, &loaded]);
    assert!(
        green(&loaded) * 10 > covered(&loaded) * 7 && moved(&ours, &loaded, [0.0, 20.0]) < 0.12,
        "{}",
        moved(&ours, &loaded, [0.0, 20.0])
    );
}
