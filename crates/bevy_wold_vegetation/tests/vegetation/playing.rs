//! Vegetation in play: finding, felling, planting, and budgets. Nothing here is drawn.

use std::fs;
use std::path::PathBuf;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::{Planted, Standing};
use wold_baked::Area;
use wold_testkit::prelude::*;
use wold_testkit::{hills, level};

const PINES: &str = "
[[vegetation]]
name = 'pines'
species = 'pine'
variants = 1
density = 0.01
spacing = 7
";

const THICK_WOOD: &str = "
[[vegetation]]
name = 'pines'
species = 'pine'
variants = 1
density = 0.1

[[vegetation]]
name = 'tufts'
species = 'grass'
detail = true
blades = 9
density = 20
";

fn unloaded_game(world: &ScratchWorld) -> HeadlessApp {
    let mut app = world.app(Backend::NoOp, [640, 360], DebugView::Lit);
    app.look(pose([0.0, 20.0, 30.0], Vec3::ZERO));
    app
}

/// An app that has settled on a view of 0,0.
fn game(world: &ScratchWorld) -> HeadlessApp {
    let mut app = unloaded_game(world);
    app.settle().unwrap();
    app
}

/// The trees within 40 m of 0,0, the nearest first.
fn grove(app: &mut HeadlessApp) -> Vec<Standing> {
    app.plants_near(Vec2::ZERO, 40.0)
}

/// How many triangles of vegetation the next frame draws.
fn next_triangles(app: &mut HeadlessApp) -> u64 {
    app.frames(1);
    app.vegetation().triangles
}

/// Checks that a server with no engine finds each of the `trees` around 0,0 in the same place.
fn assert_server_agrees(world: &ScratchWorld, trees: &[Standing]) {
    let on_server = world.open_baked().vegetation(Area::around(default(), 40.0)).unwrap();
    for tree in trees {
        let twin = on_server.iter().find(|other| other.id == tree.id).unwrap();
        assert!(twin.placement.position.as_vec3().distance(tree.transform.translation) < 1e-3);
    }
}

#[test]
fn what_is_felled_and_planted_is_sent_saved_and_undone_like_any_change() {
    let world = ScratchWorld::from_heights(1.0, 200, "", hills).with_tables(PINES);
    let mut host = game(&world);
    let mut peer = game(&world);
    let before = grove(&mut host);
    assert!(before.len() > 30);
    assert!(before.is_sorted_by_key(|tree| tree.transform.translation.xz().length()));
    assert_server_agrees(&world, &before);
    let (nearest, others) = before.split_first().unwrap();

    // The host fells the nearest tree.
    let untouched_triangles = next_triangles(&mut host);
    host.with_objects(|objects| objects.destroy(nearest.id));
    let mut sent: Vec<ObjectChanged> = host.drain();
    host.settle().unwrap();
    let felled_triangles = next_triangles(&mut host);
    assert!(felled_triangles < untouched_triangles);

    // It plants a hybrid there.
    let dna = Dna::species("cherry").unwrap().bred_with(&Dna::species("oak").unwrap(), 4);
    let hybrid = Planted::new(&dna, 9, 1.0);
    let hybrid_id = host.with_objects(|objects| objects.plant(&hybrid, nearest.transform));
    sent.extend(host.drain::<ObjectChanged>());
    host.settle().unwrap();
    assert!(next_triangles(&mut host) > felled_triangles);
    let after = grove(&mut host);
    let (planted, others_after) = after.split_first().unwrap();
    assert_eq!(planted.id, hybrid_id);
    assert_eq!(planted.layer, "");
    assert_eq!(planted.transform.translation, nearest.transform.translation);
    assert_eq!(others_after, others);
    assert_eq!(host.objects().errors, 0);
    assert_eq!(host.vegetation().errors, 0);

    // A peer is sent both changes.
    for ObjectChanged(change) in sent {
        peer.with_objects(|objects| objects.apply(change));
    }
    peer.settle().unwrap();
    assert_eq!(grove(&mut peer), after);

    // A later game loads the save, and then an empty one.
    let save = Save::from_bytes(&host.save().to_bytes(), "a save").unwrap();
    let mut later = unloaded_game(&world);
    later.with_objects(|objects| objects.load(&save));
    later.settle().unwrap();
    assert_eq!(grove(&mut later), after);
    later.with_objects(|objects| objects.load(&Save::default()));
    later.settle().unwrap();
    assert_eq!(grove(&mut later), before);

    // A peer's broken DNA is left out, and harms nothing.
    let mut broken = hybrid;
    broken.genes = "height = 1e9".into();
    later.with_objects(|objects| objects.plant(&broken, default()));
    later.settle().unwrap();
    assert_eq!(grove(&mut later), before);
    assert_eq!(later.vegetation().errors, 1);
}

/// Flies 800 m east within a budget, checking it in each frame, and gives the status once all has loaded.
fn fly_east_within(app: &mut HeadlessApp, limits: Limits) -> VegetationStatus {
    app.set_budget(Pool::VEGETATION, limits);
    for x in (-400..400).step_by(20) {
        app.look(pose([x as f32, 2.0, 0.0], [2000.0, 0.0, 0.0]));
        app.frames(1);
        assert!(app.vegetation().resident_bytes <= limits.hard);
    }
    app.settle().unwrap();

    // The counts of what is drawn are read back from the GPU, so they come some frames late.
    let mut last_drawn = app.vegetation().instances;
    app.wait_until_steady(5, |app| {
        let status = app.vegetation();
        let drawn_before = std::mem::replace(&mut last_drawn, status.instances);
        status.is_settled && status.instances == drawn_before
    });
    app.vegetation()
}

#[test]
fn past_its_budget_vegetation_thins_and_stays_within_it() {
    const LEAST_BYTES_PER_INSTANCE: u64 = 13;
    const AMPLE_MEBIBYTES: f64 = 128.0;

    // The second world's trees are scattered as the game runs.
    for (spacing, reach) in [(4.0, 300), (12.0, 100)] {
        let world = ScratchWorld::from_heights(spacing, reach, "", level).with_tables(THICK_WOOD);
        let mut app = game(&world);
        let mut drawn_with_more = u64::MAX;
        for mebibytes in [AMPLE_MEBIBYTES, 9.0, 5.0, 2.5, 0.0] {
            let limits = Limits::mebibytes(mebibytes, mebibytes);
            let status = fly_east_within(&mut app, limits);
            assert!(status.resident_bytes <= limits.hard, "{status:?}");
            assert!(
                status.resident_instances * LEAST_BYTES_PER_INSTANCE <= limits.hard,
                "{status:?}"
            );

            let drawn: u64 = status.instances.iter().sum();
            assert!(drawn < drawn_with_more, "{status:?}");
            drawn_with_more = drawn;

            let has_room = mebibytes > 0.0;
            assert_eq!(drawn > 100, has_room, "{status:?}");
            assert_eq!(app.plants_near(vec2(380.0, 0.0), 40.0).is_empty(), !has_room);
            let is_in_full = status.density == 1.0 && status.reach == 1.0;
            assert_eq!(is_in_full, mebibytes == AMPLE_MEBIBYTES, "{status:?}");
        }
    }
}

/// One of the baked files that hold a cell of vegetation.
fn some_cell_file(world: &ScratchWorld) -> PathBuf {
    let paths_in =
        |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files = paths_in(world.baked().join("data")).flat_map(paths_in);
    files.find(|file| file.extension().unwrap() == "wplot").unwrap()
}

#[test]
fn a_damaged_cell_is_logged_and_the_rest_still_shows() {
    let world = ScratchWorld::from_heights(1.0, 200, "", level).with_tables(PINES);
    let file = some_cell_file(&world);
    fs::write(&file, &fs::read(&file).unwrap()[..90]).unwrap();
    assert_eq!(world.open_baked().check().len(), 1);

    let status = game(&world).vegetation();
    assert_eq!(status.errors, 1);
    assert!((1000..1400).contains(&status.resident_instances));
}

#[test]
fn a_hundred_different_plants_stay_within_the_budget_and_cost_the_forest_nothing() {
    let world = ScratchWorld::from_heights(1.0, 300, "", level).with_tables(PINES);
    let mut app = game(&world);
    // With no soft limit, nothing unused stays.
    app.set_budget(Pool::VEGETATION, Limits::mebibytes(0.0, 128.0));
    app.settle().unwrap();
    let pines = app.plants_near(Vec2::ZERO, 200.0).len();

    let fern = Dna::species("fern").unwrap();
    for seed in 0..100 {
        let plant = Planted::new(&fern.varied(seed), seed, 1.0);
        let place = Transform::from_xyz((seed % 10) as f32 - 5.0, 0.0, (seed / 10) as f32);
        app.with_objects(|objects| objects.plant(&plant, place));
    }
    app.settle().unwrap();
    app.frames(2);

    assert_eq!(app.plants_near(Vec2::ZERO, 200.0).len(), pines + 100);
    let status = app.vegetation();
    assert_eq!(status.density, 1.0);
    assert_eq!(status.reach, 1.0);
    assert!(status.draws >= 100, "{status:?}");
    assert!(status.resident_bytes < 34 << 20, "{status:?}");
}
