//! What game logic sees of stamps. Nothing here is drawn.

use bevy::math::{DVec2, Rect};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;

/// A house whose prefab levels a pad, a shed that rests on the ground, and a sign at a fixed height.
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

fn unloaded_app(world: &ScratchWorld) -> HeadlessApp {
    let mut app = world.app(Backend::NoOp, [320, 240], DebugView::Lit);
    app.look(pose([0.0, 10.0, 0.0], Vec3::X));
    app
}

/// Ground that rises by 1 m in 8 to the east, out to `reach` metres each way, and an app that has settled at 0,0.
fn slope(reach: i32, layer: &str) -> (ScratchWorld, HeadlessApp) {
    let world = ScratchWorld::from_heights(1.0, reach, layer, |x, _| x / 8.0);
    let mut app = unloaded_app(&world);
    app.settle().unwrap();
    (world, app)
}

#[track_caller]
fn assert_near(found: Option<f32>, expected: f32) {
    let is_near = found.is_some_and(|found| (found - expected).abs() < 1e-3);
    assert!(is_near, "{found:?} is not {expected}");
}

#[test]
fn effects_add_up_and_are_clamped() {
    let (_world, mut app) = slope(100, "");
    for _ in 0..2 {
        app.stamp(Stamp::circle(2.0).hole(), Vec3::ZERO);
        app.stamp(Stamp::circle(2.0).depth(0.7 * 32.0).tint(0.7), vec3(0.0, 0.0, 10.0));
    }
    app.stamp(Stamp::circle(3.0).level().material("snow"), vec3(0.0, 4.0, 0.0));
    app.stamp(Stamp::circle(2.0).level(), vec3(0.0, 1.0, 20.0));
    app.stamp(Stamp::circle(2.0).level().depth(0.5), vec3(0.0, 4.0, 20.0));
    app.frames(1);

    app.with_ground(|ground| {
        assert!(ground.is_hole(Vec2::ZERO));
        assert_eq!(ground.height(Vec2::ZERO), None);
        assert_eq!(ground.material(vec2(2.1, 0.0)), Some("snow"));

        assert_eq!(ground.height(vec2(0.0, 10.0)), Some(-32.0));
        assert_eq!(ground.tint(vec2(0.0, 10.0)), 1.0);
        assert_eq!(ground.untouched_height(vec2(8.0, 10.0)), Some(1.0));

        assert_near(ground.height(vec2(0.0, 20.0)), 2.0);
        assert!(ground.normal(vec2(0.5, 20.0)).unwrap().y > 0.99999);
    });
}

#[test]
fn a_stamp_that_makes_no_sense_spoils_no_other() {
    let (_world, mut app) = slope(700, "");
    let good = Stamp::circle(3.0).depth(1.0);
    app.stamp(good.clone(), Vec3::ZERO);

    let bad_shapes = [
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
    ];
    let bad_depths = [f32::NAN, -1.0];
    let bad_transforms = [
        Transform::from_xyz(f32::NAN, 0.0, 0.0),
        Transform::from_scale(Vec3::ZERO),
        Transform::from_scale(Vec3::splat(1e9)),
        Transform::from_xyz(1e30, 0.0, 0.0),
    ];
    let bad_count = bad_shapes.len() + bad_depths.len() + bad_transforms.len();
    for stamp in bad_shapes {
        app.stamp(stamp.depth(1.0), Vec3::ZERO);
    }
    for depth in bad_depths {
        app.stamp(good.clone().depth(depth), Vec3::ZERO);
    }
    for transform in bad_transforms {
        app.spawn((good.clone(), transform));
    }
    // Two more are reported: a bad one in the save, and one that still digs though its material is unknown.
    app.with_objects(|objects| objects.place_stamp(&good.clone().depth(f32::NAN), default()));
    app.stamp(good.material("no such"), vec3(0.0, 0.0, 50.0));
    app.frames(1);
    assert_eq!(app.status().refused_stamps, bad_count + 2);
    assert_near(app.ground_height(0.0, 0.0), -1.0);
    assert_near(app.ground_height(0.0, 50.0), -1.0);

    app.stamp(Stamp::rectangle(1000.0, 1000.0).depth(2.0), Vec3::ZERO);
    app.settle().unwrap();
    assert_near(app.ground_height(0.0, 0.0), -3.0);
    assert_near(app.ground_height(0.0, 300.0), -2.0);
}

#[test]
fn game_logic_hears_of_changes_and_can_survey_a_site() {
    let (_world, mut app) = slope(100, VILLAGE);
    assert!(app.drain::<GroundChanged>().is_empty(), "loading is no change");
    let pit = app.stamp(Stamp::circle(2.0).hole(), vec3(-20.0, 0.0, 0.0));
    app.frames(1);
    let [GroundChanged { area, is_reshaped: true, .. }] = app.drain()[..] else {
        panic!("there should be one message, of a new shape")
    };
    assert!(area.contains(vec2(-22.0, 2.0)));
    assert!(area.width() < 4.5);

    app.with_ground(|ground| {
        assert_sites_are_surveyed(ground, pit);
        assert_triangles_follow_the_ground(ground);
    });
}

/// Checks building sites in the village, where `pit` is a hole of radius 2 m at -20,0.
fn assert_sites_are_surveyed(ground: &Ground, pit: Entity) {
    let site = Stamp::rectangle(4.0, 4.0);
    let footprint_at = |x: f32, z: f32| ground.footprint(&site, Transform::from_xyz(x, 0.0, z));
    let stamps_at = |x: f32, z: f32| ground.stamps_under(&site, Transform::from_xyz(x, 0.0, z));

    let open = footprint_at(0.0, -40.0).unwrap();
    assert!((open.slope - 0.125_f32.atan().to_degrees()).abs() < 0.01);
    assert!((open.high - open.low - 0.5).abs() < 0.01);
    assert!(!open.has_hole);
    assert!(footprint_at(40.0, 0.0).unwrap().slope < 0.01, "the house's pad is level");
    assert!(footprint_at(-18.0, 0.0).unwrap().has_hole);
    assert!(footprint_at(99.0, 0.0).is_none(), "it reaches outside the world");

    assert_eq!(stamps_at(-17.0, 3.0), [StampOwner::Entity(pit)]);
    assert_eq!(stamps_at(-16.3, 3.7), [], "their bounds overlap, and their outlines do not");
    assert_eq!(stamps_at(47.0, 0.0), [StampOwner::Object(ObjectId::new("house"))]);
}

/// Checks a mesh of the village's ground, which has one hole of radius 2 m.
fn assert_triangles_follow_the_ground(ground: &Ground) {
    let region = Rect::new(-32.0, -16.0, 64.0, 16.0);
    let fine = ground.triangles(region, 0.004);
    let fine_count = fine.indices.len();
    let rough_count = ground.triangles(region, 0.1).indices.len();
    assert!(rough_count < fine_count / 2, "{rough_count} against {fine_count}");
    assert!(fine_count < 60_000, "{fine_count}");

    let mut area = 0.0;
    for corners in &fine.indices {
        let [a, b, c] = corners.map(|index| fine.positions[index as usize]);
        let middle = (a + b + c) / 3.0;
        assert!((ground.height(middle.xz()).unwrap() - middle.y).abs() < 0.005);
        area += f64::from((b - a).cross(c - a).y / 2.0);
    }
    let hole_area = 4.0 * std::f64::consts::PI;
    assert!((area - (96.0 * 32.0 - hole_area)).abs() < 0.3, "{area}");
}

#[test]
fn resting_objects_follow_the_ground_and_return_exactly() {
    let (_world, mut app) = slope(100, VILLAGE);
    let shed = app.object("shed").unwrap();
    let sign = app.object("sign").unwrap();
    let barrel = app.spawn((RestOnGround { lift: 1.0 }, Transform::from_xyz(0.0, 50.0, 19.0)));
    let lid = app.spawn((ChildOf(barrel), Transform::IDENTITY));
    let heights = |app: &HeadlessApp| [shed, sign, lid].map(|entity| app.position(entity).y);
    app.frames(1);
    assert_eq!(heights(&app), [0.25, 9.0, 1.0]);

    let pit = app.stamp(Stamp::circle(6.0).depth(32.0), vec3(0.0, 0.0, 20.0));
    app.frames(1);
    assert_eq!(heights(&app), [-31.75, 9.0, -31.0]);

    // One that spawns later finds the pit too.
    app.with_objects(|objects| objects.load(&Save::default()));
    app.settle().unwrap();
    let shed = app.object("shed").unwrap();
    assert_eq!(app.position(shed).y, -31.75);

    app.despawn(pit);
    app.frames(1);
    assert_eq!(app.position(shed).y, 0.25);
    app.frames(2);
    assert_eq!(app.save(), Save::default(), "following is no change");
}

#[test]
fn a_prefabs_stamps_go_with_it_and_come_back_with_an_undo() {
    let (_world, mut app) = slope(100, VILLAGE);
    // The heights at the house's own site and at one 80 m south. Both are 5.25 with no pad.
    let next_heights = |app: &mut HeadlessApp| {
        app.frames(1);
        [0.0, 80.0].map(|z| app.ground_height(42.0, z).unwrap())
    };
    assert_eq!(next_heights(&mut app), [5.0, 5.25]);

    let undo = app.save().restoring(ObjectId::new("house"));
    let house = app.object("house").unwrap();
    app.get_mut::<Transform>(house).translation += vec3(0.0, 1.0, 80.0);
    assert_eq!(next_heights(&mut app), [5.25, 6.0]);

    app.despawn(house);
    assert_eq!(next_heights(&mut app), [5.25, 5.25]);

    for change in undo {
        app.with_objects(|objects| objects.change(change));
    }
    assert_eq!(next_heights(&mut app), [5.0, 5.25]);
    app.settle().unwrap();
    let house = app.object("house").unwrap();
    assert_eq!(app.position(house), vec3(40.0, 5.0, 0.0));
    assert_eq!(app.objects().spawned, 3);
}

#[test]
fn players_stamps_are_sent_saved_and_loaded_in_or_out_of_view() {
    let far_house = vec2(-600.0, 600.0);
    let on_road = vec2(10.0, -29.0);
    let old_house = vec2(42.0, 0.0);
    let assert_is_changed = |height: &dyn Fn(Vec2) -> Option<f32>| {
        assert_near(height(far_house), 3.0);
        assert_near(height(on_road), 2.5);
        assert_near(height(old_house), 5.25);
    };

    // A player builds a house out of view, demolishes another, lays a road and then sinks it.
    let (world, mut app) = slope(700, VILLAGE);
    let road = app.with_objects(|objects| {
        objects.place("house", Transform::from_xyz(far_house.x, 3.0, far_house.y));
        objects.destroy(ObjectId::new("house"));
        let road = Stamp::road([Vec3::ZERO, vec3(30.0, 3.0, 0.0)], 4.0);
        objects.place_stamp(&road, Transform::from_xyz(0.0, 2.0, -30.0))
    });
    app.settle().unwrap();
    let road = app.with_objects(|objects| objects.entity(road)).unwrap();
    let mut changes: Vec<Change> = app.save().changes().collect();
    app.get_mut::<Stamp>(road).depth = 0.5;
    app.frames(1);
    let sent = app.drain::<ObjectChanged>();
    assert_eq!(sent.len(), 1);
    changes.extend(sent.into_iter().map(|ObjectChanged(change)| change));
    app.with_ground(|ground| assert_is_changed(&|at| ground.height(at)));

    // A server with no engine is sent the changes as JSON.
    let mut server = world.open_baked();
    for change in &changes {
        let json = serde_json::to_string(change).unwrap();
        server.apply(&serde_json::from_str(&json).unwrap());
    }
    assert_is_changed(&|at| server.terrain().height(at.as_dvec2()).map(|height| height as f32));

    // Another game loads the server's save, and then an empty one.
    let mut later = unloaded_app(&world);
    let save = Save::from_bytes(&server.save().to_bytes(), "a save").unwrap();
    later.with_objects(|objects| objects.load(&save));
    later.settle().unwrap();
    later.with_ground(|ground| assert_is_changed(&|at| ground.height(at)));
    later.with_objects(|objects| objects.load(&Save::default()));
    later.frames(1);
    later.with_ground(|ground| {
        assert_eq!(ground.height(far_house), Some(-75.0));
        assert_eq!(ground.height(on_road), Some(1.25));
        assert_eq!(ground.height(old_house), Some(5.0));
    });
}

#[test]
fn a_shift_of_the_origin_moves_no_stamp() {
    let (_world, mut app) = slope(700, "");
    app.stamp(Stamp::circle(2.0).depth(1.0), vec3(0.123_456, 0.0, 0.654_321));
    app.world_mut().init_resource::<FloatingOrigin>();
    app.frames(1);
    let height_on_its_wall = |ground: &Ground| ground.height_f64(DVec2::new(1.8, 0.6)).unwrap();
    let before = app.with_ground(height_on_its_wall);
    assert!(before < 0.0);
    app.drain::<GroundChanged>();

    app.look(pose([560.0, 90.0, 0.0], Vec3::ZERO));
    app.frames(1);
    assert_eq!(app.drain::<OriginShifted>().len(), 1);
    assert!(app.drain::<GroundChanged>().is_empty());
    assert_eq!(app.with_ground(height_on_its_wall), before);
}

#[test]
fn triangles_leave_out_and_list_the_ground_that_is_not_loaded_in_full() {
    let world = ScratchWorld::from_heights(1.0, 700, "", wold_testkit::hills);
    let mut app = wold_testkit::server_app(&world.baked());
    app.add_plugins(bevy_wold_terrain::TerrainPlugin);
    wold_testkit::spawn_world(app.world_mut(), "world.wold");
    wold_testkit::settle_server(&mut app);
    let region = Rect::new(10.0, 10.0, 30.0, 30.0);
    let far = app.with_ground(|ground| ground.triangles(region, 0.1));
    assert!(far.indices.is_empty() && !far.missing.is_empty());

    let height = app.ground_height(20.0, 20.0).unwrap();
    app.spawn((Viewer::default(), Transform::from_xyz(20.0, height, 20.0)));
    wold_testkit::settle_server(&mut app);
    let near = app.with_ground(|ground| ground.triangles(region, 0.1));
    assert!(near.indices.len() >= 800 && near.missing.is_empty());
}
