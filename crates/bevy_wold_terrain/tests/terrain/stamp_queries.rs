//! What game logic sees of stamps. Nothing here is drawn.

use bevy::math::{DVec2, Rect};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const VILLAGE: &str = "
[[prefab]]
name = 'house'
model = 'assets/hut.glb'
stamp = [{ size = [12, 12], soft = 2, level = true }]
[[object]]
id = 'house'
prefab = 'house'
at = [40, 0]
[[object]]
id = 'shed'
model = 'assets/hut.glb'
at = [0, 20]
lift = 0.25
[[object]]
id = 'sign'
model = 'assets/hut.glb'
at = [0, 9, 21]
";

fn slope(layer: &str) -> (Land, HeadlessApp) {
    let land = Land::new(700, layer, |x, _| x / 8.0);
    let mut stage = land.stage(Backend::NoOp, [320, 240], DebugView::Lit);
    settle_at(&mut stage, vec3(0.0, 10.0, 0.0), Vec3::X);
    (land, stage)
}

fn spawned(stage: &mut HeadlessApp, id: &str) -> Option<Entity> {
    with_objects(stage, |objects| objects.entity(ObjectId::new(id)))
}

#[track_caller]
fn assert_near(found: Option<f32>, expected: f32) {
    assert!(
        found.is_some_and(|found| (found - expected).abs() < 1e-3),
        "{found:?} is not {expected}"
    );
}

#[test]
fn effects_add_up_and_are_clamped() {
    let (_land, mut stage) = slope("");
    for _ in 0..2 {
        put(&mut stage, Stamp::circle(2.0).hole(), Vec3::ZERO);
        put(&mut stage, Stamp::circle(2.0).depth(0.7 * 32.0).tint(0.7), vec3(0.0, 0.0, 10.0));
    }
    put(&mut stage, Stamp::circle(3.0).level().material("snow"), vec3(0.0, 4.0, 0.0));
    put(&mut stage, Stamp::circle(2.0).level(), vec3(0.0, 1.0, 20.0));
    put(&mut stage, Stamp::circle(2.0).level().depth(0.5), vec3(0.0, 4.0, 20.0));
    stage.frame().unwrap();
    with_ground(&mut stage, |ground| {
        assert!(ground.is_hole(Vec2::ZERO) && ground.height(Vec2::ZERO).is_none());
        assert_eq!(
            (ground.height(vec2(0.0, 10.0)), ground.tint(vec2(0.0, 10.0))),
            (Some(-32.0), 1.0)
        );
        assert_near(ground.height(vec2(0.0, 20.0)), 2.0);
        assert_eq!(
            (
                ground.material(vec2(2.1, 0.0)),
                ground.normal(vec2(0.5, 20.0)).map(|normal| normal.y > 0.99999)
            ),
            (Some("snow"), Some(true))
        );
        assert_eq!(ground.untouched_height(vec2(8.0, 10.0)), Some(1.0));
    });
}

#[test]
fn a_stamp_that_makes_no_sense_spoils_no_other() {
    let (_land, mut stage) = slope("");
    let good = Stamp::circle(3.0).depth(1.0);
    put(&mut stage, good.clone(), Vec3::ZERO);
    let bad = [
        Stamp::circle(f32::NAN),
        Stamp::circle(0.0),
        Stamp::circle(-1.0),
        Stamp::rectangle(5.0, 0.0),
        Stamp::circle(1e9),
        Stamp::polygon([]),
        Stamp::polygon([Vec2::ZERO, Vec2::X, Vec2::X * 2.0]),
        Stamp::polygon([Vec2::ZERO, Vec2::X, Vec2::NAN]),
        Stamp::road([Vec3::ZERO; 3], 2.0),
        Stamp::road([Vec3::ZERO, Vec3::NAN], 2.0),
        Stamp::circle(2.0).soft(f32::NAN),
    ]
    .map(|stamp| (stamp.depth(1.0), Transform::IDENTITY));
    let worse = [good.clone().depth(f32::NAN), good.clone().depth(-1.0)]
        .map(|stamp| (stamp, Transform::IDENTITY));
    let misplaced = [
        Transform::from_xyz(f32::NAN, 0.0, 0.0),
        Transform::from_scale(Vec3::ZERO),
        Transform::from_scale(Vec3::splat(1e9)),
        Transform::from_xyz(1e30, 0.0, 0.0),
    ];
    let count = bad.len() + worse.len() + misplaced.len();
    stage.app.world_mut().spawn_batch(
        bad.into_iter().chain(worse).chain(misplaced.map(|transform| (good.clone(), transform))),
    );
    with_objects(&mut stage, |objects| {
        objects.place_stamp(&good.clone().depth(f32::NAN), Transform::IDENTITY)
    });
    put(&mut stage, good.clone().material("no such"), vec3(0.0, 0.0, 50.0));
    stage.frame().unwrap();
    assert_eq!(stage.status().refused_stamps, count + 2);
    assert_near(height(&mut stage, 0.0, 0.0), -1.0);
    assert_near(height(&mut stage, 0.0, 50.0), -1.0);
    put(&mut stage, Stamp::rectangle(1000.0, 1000.0).depth(2.0), Vec3::ZERO);
    stage.settle().unwrap();
    assert_near(height(&mut stage, 0.0, 0.0), -3.0);
    assert_near(height(&mut stage, 0.0, 300.0), -2.0);
}

#[test]
fn game_logic_hears_of_changes_and_can_survey_a_site() {
    let (_land, mut stage) = slope(VILLAGE);
    assert!(drain::<GroundChanged>(&mut stage).is_empty(), "loading is no change");
    let pit = put(&mut stage, Stamp::circle(2.0).hole(), vec3(-20.0, 0.0, 0.0));
    stage.frame().unwrap();
    let [GroundChanged { area, is_reshaped: true, .. }] = drain(&mut stage)[..] else {
        panic!("there should be one message")
    };
    assert!(area.contains(vec2(-22.0, 2.0)) && area.width() < 4.5);
    with_ground(&mut stage, |ground| {
        let (site, at) =
            (Stamp::rectangle(4.0, 4.0), |x: f32, z: f32| Transform::from_xyz(x, 0.0, z));
        let open = ground.footprint(&site, at(0.0, -40.0)).unwrap();
        assert!(
            (open.slope - 0.125_f32.atan().to_degrees()).abs() < 0.01
                && (open.high - open.low - 0.5).abs() < 0.01
                && !open.has_hole
        );
        assert!(
            ground.footprint(&site, at(40.0, 0.0)).unwrap().slope < 0.01
                && ground.footprint(&site, at(-18.0, 0.0)).unwrap().has_hole
        );
        assert!(ground.footprint(&site, at(699.0, 0.0)).is_none());
        assert_eq!(ground.stamps_under(&site, at(-17.0, 3.0)), [StampOwner::Entity(pit)]);
        // Their bounds overlap, and their outlines do not.
        assert_eq!(ground.stamps_under(&site, at(-16.3, 3.7)), []);
        assert_eq!(
            ground.stamps_under(&site, at(47.0, 0.0)),
            [StampOwner::Object(ObjectId::new("house"))]
        );

        let [mesh, rough] = [0.004, 0.1]
            .map(|tolerance| ground.triangles(Rect::new(-32.0, -16.0, 64.0, 16.0), tolerance));
        assert!(
            rough.indices.len() < mesh.indices.len() / 2,
            "{} against {}",
            rough.indices.len(),
            mesh.indices.len()
        );
        let mut covered = 0.0;
        for [a, b, c] in
            mesh.indices.iter().map(|corners| corners.map(|index| mesh.positions[index as usize]))
        {
            let middle = (a + b + c) / 3.0;
            covered += f64::from((b - a).cross(c - a).y / 2.0);
            assert!((ground.height(middle.xz()).unwrap() - middle.y).abs() < 0.005);
        }
        assert!((covered - (96.0 * 32.0 - 4.0 * std::f64::consts::PI)).abs() < 0.3, "{covered}");
        assert!(mesh.indices.len() < 60_000, "{}", mesh.indices.len());
    });
}

#[test]
fn resting_objects_follow_the_ground_and_return_exactly() {
    let (_land, mut stage) = slope(VILLAGE);
    let [shed, sign] = ["shed", "sign"].map(|id| spawned(&mut stage, id).unwrap());
    let crate_ = stage
        .app
        .world_mut()
        .spawn((RestOnGround { lift: 1.0 }, Transform::from_xyz(0.0, 50.0, 19.0)))
        .with_child(Transform::IDENTITY)
        .id();
    let lid = stage.app.world().get::<Children>(crate_).unwrap()[0];
    let heights = |stage: &HeadlessApp| [shed, sign, lid].map(|entity| place_of(stage, entity).y);
    stage.frame().unwrap();
    assert_eq!(heights(&stage), [0.25, 9.0, 1.0]);
    let pit = put(&mut stage, Stamp::circle(6.0).depth(32.0), vec3(0.0, 0.0, 20.0));
    stage.frame().unwrap();
    assert_eq!(heights(&stage), [-31.75, 9.0, -31.0]);
    // One that spawns later finds the pit too.
    with_objects(&mut stage, |objects| objects.load(&Save::default()));
    stage.settle().unwrap();
    let shed = spawned(&mut stage, "shed").unwrap();
    assert_eq!(place_of(&stage, shed).y, -31.75);
    stage.app.world_mut().despawn(pit);
    stage.frame().unwrap();
    assert_eq!(place_of(&stage, shed).y, 0.25);
    frames(&mut stage, 2);
    assert_eq!(
        with_objects(&mut stage, |objects| objects.save().clone()),
        Save::default(),
        "following is no change"
    );
}

#[test]
fn a_prefabs_stamps_go_with_it_and_come_back_with_an_undo() {
    let (_land, mut stage) = slope(VILLAGE);
    let id = ObjectId::new("house");
    let pads = |stage: &mut HeadlessApp| {
        stage.frame().unwrap();
        [0.0, 80.0].map(|z| height(stage, 42.0, z).unwrap())
    };
    assert_eq!(pads(&mut stage), [5.0, 5.25]);
    let (undo, house) = (
        with_objects(&mut stage, |objects| objects.save().restoring(id)),
        spawned(&mut stage, "house").unwrap(),
    );
    stage.app.world_mut().get_mut::<Transform>(house).unwrap().translation += vec3(0.0, 1.0, 80.0);
    assert_eq!(pads(&mut stage), [5.25, 6.0]);
    stage.app.world_mut().despawn(house);
    assert_eq!(pads(&mut stage), [5.25, 5.25]);
    with_objects(&mut stage, |objects| undo.into_iter().for_each(|change| objects.change(change)));
    assert_eq!(pads(&mut stage), [5.0, 5.25]);
    stage.settle().unwrap();
    let house = spawned(&mut stage, "house").unwrap();
    assert_eq!((place_of(&stage, house), stage.objects().spawned), (vec3(40.0, 5.0, 0.0), 3));
}

#[test]
fn players_stamps_are_sent_saved_and_loaded_in_or_out_of_view() {
    let (land, mut stage) = slope(VILLAGE);
    let far = vec3(-600.0, 3.0, 600.0);
    let road = with_objects(&mut stage, |objects| {
        objects.place("house", Transform::from_translation(far));
        objects.destroy(ObjectId::new("house"));
        objects.place_stamp(
            &Stamp::road([Vec3::ZERO, vec3(30.0, 3.0, 0.0)], 4.0),
            Transform::from_xyz(0.0, 2.0, -30.0),
        )
    });
    stage.settle().unwrap();
    let entity = with_objects(&mut stage, |objects| objects.entity(road)).unwrap();
    let mut changes: Vec<Change> =
        with_objects(&mut stage, |objects| objects.save().changes().collect());
    stage.app.world_mut().get_mut::<Stamp>(entity).unwrap().depth = 0.5;
    stage.frame().unwrap();
    let sent = drain::<ObjectChanged>(&mut stage);
    assert_eq!(sent.len(), 1);
    changes.extend(sent.into_iter().map(|ObjectChanged(change)| change));
    let places = [far.xz(), vec2(10.0, -29.0), vec2(42.0, 0.0)];
    let check = |heights: [Option<f32>; 3]| {
        heights
            .into_iter()
            .zip([3.0, 2.5, 5.25])
            .for_each(|(found, expected)| assert_near(found, expected))
    };
    check(with_ground(&mut stage, |ground| places.map(|at| ground.height(at))));

    let mut server = wold_baked::BakedWorld::open(land.path("w/baked")).unwrap();
    changes.iter().for_each(|change| {
        server.apply(&serde_json::from_str(&serde_json::to_string(change).unwrap()).unwrap())
    });
    check(places.map(|at| server.terrain().height(at.as_dvec2()).map(|height| height as f32)));

    let mut later = land.stage(Backend::NoOp, [320, 240], DebugView::Lit);
    let save = Save::from_bytes(&server.save().to_bytes(), "a save").unwrap();
    with_objects(&mut later, |objects| objects.load(&save));
    settle_at(&mut later, vec3(0.0, 10.0, 0.0), Vec3::X);
    check(with_ground(&mut later, |ground| places.map(|at| ground.height(at))));
    with_objects(&mut later, |objects| objects.load(&Save::default()));
    later.frame().unwrap();
    assert_eq!(
        with_ground(&mut later, |ground| places.map(|at| ground.height(at))),
        [-75.0, 1.25, 5.0].map(Some)
    );
}

#[test]
fn a_shift_of_the_origin_moves_no_stamp() {
    let (_land, mut stage) = slope("");
    put(&mut stage, Stamp::circle(2.0).depth(1.0), vec3(0.123_456, 0.0, 0.654_321));
    stage.app.init_resource::<FloatingOrigin>();
    stage.frame().unwrap();
    let edge = |stage: &mut HeadlessApp| {
        with_ground(stage, |ground| ground.height_f64(DVec2::new(1.8, 0.6)).unwrap())
    };
    let before = edge(&mut stage);
    drain::<GroundChanged>(&mut stage);
    stage.look(pose(vec3(560.0, 90.0, 0.0), Vec3::ZERO));
    stage.frame().unwrap();
    assert!(
        drain::<OriginShifted>(&mut stage).len() == 1
            && drain::<GroundChanged>(&mut stage).is_empty()
    );
    assert!(edge(&mut stage) == before && before < 0.0);
}
