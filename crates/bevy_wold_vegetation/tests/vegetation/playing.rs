//! Vegetation in play: finding, felling, planting, colliding, and budgets. Nothing here is drawn.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::{Planted, Standing};
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const PINES: &str = "\n[[vegetation]]\nname = \"pines\"\nspecies = \"pine\"\nvariants = 1\ndensity = 0.01\nspacing = 7\n";

fn stage(land: &Land) -> HeadlessApp {
    let mut stage = land.stage(Backend::NoOp, [640, 360], DebugView::Lit);
    settle_at(&mut stage, vec3(0.0, 20.0, 30.0), Vec3::ZERO);
    stage
}

fn near(stage: &mut HeadlessApp, at: Vec2, radius: f32) -> Vec<Standing> {
    let world = stage.app.world_mut();
    SystemState::<Vegetation>::new(world).get(world).unwrap().near(at, radius)
}

#[test]
fn what_is_felled_and_planted_is_sent_saved_and_undone_like_any_change() {
    let land = Land::new(200, "", hills).with(PINES);
    let (mut host, mut peer) = (stage(&land), stage(&land));
    let before = near(&mut host, Vec2::ZERO, 40.0);
    let on_server = wold_baked::BakedWorld::open(land.path("w/baked"))
        .unwrap()
        .vegetation(wold_baked::Area::around(default(), 40.0))
        .unwrap();
    assert!(
        before.len() > 30
            && before.iter().all(|tree| on_server.iter().any(|other| other.id == tree.id
                && other.placement.position.as_vec3().distance(tree.transform.translation) < 1e-3))
    );
    assert!(before.is_sorted_by_key(|tree| tree.transform.translation.xz().length()));

    let drawn = |stage: &mut HeadlessApp| {
        stage.frame().unwrap();
        stage.vegetation().triangles
    };
    let (triangles, cherry) = (
        drawn(&mut host),
        Planted::new(
            &Dna::species("cherry").unwrap().bred_with(&Dna::species("oak").unwrap(), 4),
            9,
            1.0,
        ),
    );
    with_objects(&mut host, |objects| objects.destroy(before[0].id));
    let mut sent: Vec<ObjectChanged> = drain(&mut host);
    host.settle().unwrap();
    assert!(drawn(&mut host) < triangles);
    let triangles = drawn(&mut host);
    let own = with_objects(&mut host, |objects| objects.plant(&cherry, before[0].transform));
    sent.extend(drain::<ObjectChanged>(&mut host));
    host.settle().unwrap();
    assert!(drawn(&mut host) > triangles);
    let after = near(&mut host, Vec2::ZERO, 40.0);
    assert_eq!(
        (after[0].id, after[0].layer.as_str(), after[0].transform.translation, &after[1..]),
        (own, "", before[0].transform.translation, &before[1..])
    );
    assert_eq!((host.objects().errors, host.vegetation().errors), (0, 0));

    with_objects(&mut peer, |objects| sent.into_iter().for_each(|change| objects.apply(change.0)));
    peer.settle().unwrap();
    assert_eq!(near(&mut peer, Vec2::ZERO, 40.0), after);

    let save =
        Save::from_bytes(&with_objects(&mut host, |objects| objects.save().to_bytes()), "a save")
            .unwrap();
    let mut later = land.stage(Backend::NoOp, [640, 360], DebugView::Lit);
    with_objects(&mut later, |objects| objects.load(&save));
    settle_at(&mut later, vec3(0.0, 20.0, 30.0), Vec3::ZERO);
    assert_eq!(near(&mut later, Vec2::ZERO, 40.0), after);
    with_objects(&mut later, |objects| objects.load(&Save::default()));
    later.settle().unwrap();
    assert_eq!(near(&mut later, Vec2::ZERO, 40.0), before);

    // A peer's broken DNA is left out, and harms nothing.
    let mut broken = cherry;
    broken.genes = "height = 1e9".into();
    with_objects(&mut later, |objects| objects.plant(&broken, default()));
    later.settle().unwrap();
    assert_eq!((near(&mut later, Vec2::ZERO, 40.0), later.vegetation().errors), (before, 1));
}

#[test]
fn past_its_budget_vegetation_thins_and_stays_within_it() {
    let grass = "\n[[vegetation]]\nname = \"tufts\"\nspecies = \"grass\"\ndetail = true\nblades = 9\ndensity = 20\n";
    // The second world's trees are scattered as the game runs.
    for spacing in [4.0, 12.0] {
        let land = Land::spaced(spacing, (1200.0 / spacing) as i32, "", |_, _| 0.0)
            .with(&(PINES.replace("0.01\nspacing = 7", "0.1") + grass));
        let (mut stage, mut last) = (stage(&land), None::<VegetationStatus>);
        for mebibytes in [128.0, 9.0, 5.0, 2.5, 0.0] {
            let limits = Limits::mebibytes(mebibytes, mebibytes);
            stage.app.world_mut().resource_mut::<Budgets>().set(Pool::VEGETATION, limits).unwrap();
            for step in 0..40 {
                stage
                    .look(pose(vec3(step as f32 * 20.0 - 400.0, 2.0, 0.0), vec3(2000.0, 0.0, 0.0)));
                stage.frame().unwrap();
                assert!(stage.vegetation().resident_bytes <= limits.hard);
            }
            stage.settle().unwrap();
            frames(&mut stage, 2);
            let status = stage.vegetation();
            assert!(
                status.resident_bytes <= limits.hard
                    && status.resident_instances * 13 <= limits.hard,
                "{status:?}"
            );
            let drawn = |status: VegetationStatus| status.instances.iter().sum::<u64>();
            assert_eq!(drawn(status) > 100, mebibytes > 0.0, "{status:?}");
            assert_eq!(near(&mut stage, vec2(380.0, 0.0), 40.0).is_empty(), mebibytes == 0.0);
            assert_eq!((status.density, status.reach) == (1.0, 1.0), last.is_none(), "{status:?}");
            assert!(
                last.replace(status).is_none_or(|last| drawn(status) < drawn(last)),
                "{status:?}"
            );
        }
    }
}

#[test]
fn a_damaged_plot_is_logged_and_the_rest_still_shows() {
    let land = Land::new(200, "", |_, _| 0.0).with(PINES);
    let folders = fs::read_dir(land.path("w/baked/data"))
        .unwrap()
        .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
    let plot = folders
        .map(|file| file.unwrap().path())
        .find(|file| file.extension().unwrap() == "wplot")
        .unwrap();
    fs::write(&plot, &fs::read(&plot).unwrap()[..90]).unwrap();
    assert_eq!(wold_baked::BakedWorld::open(land.path("w/baked")).unwrap().check().len(), 1);
    let mut stage = stage(&land);
    assert_eq!(stage.vegetation().errors, 1);
    assert!((1000..1400).contains(&stage.vegetation().resident_instances));
}

#[test]
fn a_hundred_different_plants_stay_within_the_budget_and_cost_the_forest_nothing() {
    let land = Land::new(300, "", |_, _| 0.0).with(PINES);
    let mut stage = stage(&land);
    // With no soft limit, nothing unused stays.
    stage
        .app
        .world_mut()
        .resource_mut::<Budgets>()
        .set(Pool::VEGETATION, Limits::mebibytes(0.0, 128.0))
        .unwrap();
    stage.settle().unwrap();
    let before = near(&mut stage, Vec2::ZERO, 200.0).len();
    for seed in 0..100 {
        let (plant, at) = (
            Planted::new(&Dna::species("fern").unwrap().varied(seed), seed, 1.0),
            vec3((seed % 10) as f32 - 5.0, 0.0, (seed / 10) as f32),
        );
        with_objects(&mut stage, |objects| objects.plant(&plant, Transform::from_translation(at)));
    }
    stage.settle().unwrap();
    frames(&mut stage, 2);
    let status = stage.vegetation();
    assert_eq!(
        (near(&mut stage, Vec2::ZERO, 200.0).len(), status.density, status.reach),
        (before + 100, 1.0, 1.0)
    );
    assert!(status.draws >= 100 && status.resident_bytes < 34 << 20, "{status:?}");
}
