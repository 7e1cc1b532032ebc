//! Plants follow their DNA files and their components.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::ScratchFolder;
use wold_testkit::prelude::*;

use crate::studio::{FRONT_LIGHT, Studio, covered_pixels, green_pixels, plant_statuses};

#[track_caller]
fn assert_failed_at(studio: &Studio, plant: Entity, file_and_line: &str) {
    let status = studio.get::<PlantStatus>(plant);
    let says_where = matches!(status, PlantStatus::Failed(error) if error.contains(file_and_line));
    assert!(says_where, "{status:?}");
}

fn is_taller_than(status: &PlantStatus, metres: f32) -> bool {
    matches!(status, PlantStatus::Grown { bounds: [_, top] } if top.y > metres)
}

#[test]
fn changed_dna_regrows_its_plants_and_leaves_nothing_behind() {
    let mesh_count = |studio: &Studio| studio.resource::<Assets<Mesh>>().len();
    let image_count = |studio: &Studio| studio.resource::<Assets<Image>>().len();
    let mut studio = Studio::new_3d();
    studio.assets.write("a.toml", "height = 8");
    studio.assets.write("bad.toml", "\nheight = 800");
    studio.assets.write("bomb.toml", "grammar = 'bomb.lsys'");
    studio.assets.write("bomb.lsys", "axiom: F\nsteps: 60\nF -> FF");
    studio.light(FRONT_LIGHT);
    studio.grown_picture();
    let meshes_before = mesh_count(&studio);
    let images_before = image_count(&studio);

    let plants = ["a.toml", "a.toml", "bad.toml", "bomb.toml"].map(|file| {
        let dna = studio.load(file);
        studio.spawn(Plant::new(dna))
    });
    let [twin, other_twin, bad, bomb] = plants;
    let small = studio.grown_picture();
    assert!(green_pixels(&small) > 500);
    assert_eq!(mesh_count(&studio), meshes_before + 8, "twins share their meshes");
    assert_failed_at(&studio, bad, "bad.toml:2");
    assert_failed_at(&studio, bomb, "bomb.lsys:2");

    // The file changes.
    studio.assets.write("a.toml", "height = 16\nbase_color = 0");
    studio.resource::<AssetServer>().reload("a.toml");
    studio.wait_until(|app| plant_statuses(app).iter().any(|status| is_taller_than(status, 13.0)));
    let large = studio.grown_picture();
    assert!(covered_pixels(&large) > 3 * covered_pixels(&small));
    assert!(green_pixels(&large) < 20);

    // The components are taken away, and put back.
    let taken = plants.map(|plant| studio.world_mut().entity_mut(plant).take::<Plant>().unwrap());
    assert_eq!(covered_pixels(&studio.picture().unwrap()), 0);
    for (plant, component) in plants.into_iter().zip(taken) {
        studio.insert(plant, component);
    }
    assert!(studio.grown_picture() == large);

    // A plant that changes in every frame never blinks out.
    for step in 0..8 {
        for plant in [twin, other_twin] {
            studio.get_mut::<Plant>(plant).age = 0.9 + step as f32 / 100.0;
        }
        assert!(covered_pixels(&studio.picture().unwrap()) > 2 * covered_pixels(&small));
    }

    for plant in plants {
        studio.despawn(plant);
    }
    studio.frames(12);
    assert_eq!(mesh_count(&studio), meshes_before);
    assert_eq!(image_count(&studio), images_before);
}

/// Runs an app for up to a minute, until some DNA has loaded and passes a test.
#[track_caller]
fn assert_becomes(app: &mut App, dna: &Handle<PlantDna>, is_expected: impl Fn(&Dna) -> bool) {
    let has_become = (0..6000).any(|_| {
        app.update();
        std::thread::sleep(Duration::from_millis(10));
        app.resource::<Assets<PlantDna>>().get(dna).is_some_and(|dna| is_expected(dna))
    });
    assert!(has_become);
}

fn has_leaves(dna: &Dna) -> bool {
    !dna.grow(1, 1.0).unwrap().mesh(100).foliage.indices.is_empty()
}

#[test]
fn saving_a_dna_file_or_its_grammar_reloads_it_even_on_a_server() {
    let folder = ScratchFolder::default();
    folder.write("plants/a.toml", "height = 2\ngrammar = '../a.lsys'");
    folder.write("a.lsys", "axiom: F");
    let assets = AssetPlugin {
        file_path: folder.root().display().to_string(),
        watch_for_changes_override: Some(true),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, assets, FloraPlugin));
    let dna = app.load("plants/a.toml");
    assert_becomes(&mut app, &dna, |dna| dna.height == 2.0 && !has_leaves(dna));

    folder.write("a.lsys", "axiom: F~");
    assert_becomes(&mut app, &dna, has_leaves);

    folder.write("plants/a.toml", "height = 3");
    assert_becomes(&mut app, &dna, |dna| dna.height == 3.0);
}
