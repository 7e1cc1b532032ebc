//! The drawn surface: whole, steady, and the same as the queried one.

use std::time::Duration;

use bevy::math::{DVec2, dvec3};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_core::{Raster, Rect, noise};
use wold_source::SourceWorld;
use wold_testkit::prelude::*;
use wold_testkit::{Pose, black_pixels, difference};

/// Rough ground, with `side` samples each way.
fn crags(side: usize) -> Raster<f32> {
    Raster::from_fn(Rect::sized([0, 0], side, side), |[x, z]| {
        50.0 * noise::fractal(3, x as f32 / 120.0, z as f32 / 120.0, 7)
    })
}

/// An app with a floating origin, which runs at 30 frames a second.
fn game(world: &ScratchWorld, backend: Backend, size: [u32; 2], show: DebugView) -> HeadlessApp {
    let mut app = world.app(backend, size, show);
    app.world_mut().init_resource::<FloatingOrigin>();
    app.set_frame_time(Duration::from_millis(33));
    app
}

/// Pose `number` of a series that look steeply down on the middle of 1,900 m of crags.
fn random_pose(number: i32) -> Pose {
    let [x, y, z, lean_x, lean_z] =
        std::array::from_fn(|draw| noise::unit(11, 5 * number + draw as i32 + 1, 0));
    let from = vec3(600.0, 70.0, 600.0) + vec3(700.0, 310.0, 700.0) * vec3(x, y, z);
    pose(from, from + vec3(0.6 * lean_x - 0.3, -1.0, 0.6 * lean_z - 0.3))
}

#[test]
fn no_background_shows_through_in_mid_load_or_mid_morph_under_any_budget() {
    let world = ScratchWorld::imported(&crags(1900), [0.0; 2], 1.0);
    let mut app = game(&world, Backend::Gpu, [256, 192], DebugView::Coverage);
    let outside = app.picture_from(pose([-50.0, 300.0, 900.0], [-50.0, 0.0, 900.0]));
    assert!(black_pixels(&outside) > 20_000, "the background must show, or this proves nothing");

    let mut poses = (0..).map(random_pose);
    let mut unsettled_pictures = 0;
    for budget in [Limits::MIN_TERRAIN_BYTES, 24 << 20, 256 << 20] {
        app.set_budget(Pool::TERRAIN, Limits { soft: budget, hard: budget });
        app.wait_until(|app| app.status().covers_world);
        for view in poses.by_ref().take(12) {
            app.look(view);
            for _ in 0..4 {
                unsettled_pictures += usize::from(!app.status().is_settled);
                let picture = app.picture().unwrap();
                assert_eq!(black_pixels(&picture), 0, "from {view:?}, with {budget} bytes");
                let entity = app.entity_with::<WoldWorld>();
                assert!(app.get::<WorldStatus>(entity).held_bytes()[&Pool::TERRAIN] <= budget);
            }
        }
    }
    assert!(unsettled_pictures > 30, "only {unsettled_pictures} pictures were taken under way");
}

#[test]
fn the_centre_of_a_saddle_is_drawn_where_it_is_queried() {
    let saddle = Raster::new(Rect::sized([0, 0], 2, 2), vec![0.0, 8.0, 8.0, 0.0]);
    let world = ScratchWorld::imported(&saddle, [0.0; 2], 10.0);
    let mut app = game(&world, Backend::Gpu, [101, 200], DebugView::Coverage);
    app.set_orthographic(10.0);

    // Seen along the low diagonal, the centre is the highest point of the middle column.
    let picture = app.picture_from(pose([-20.0, 5.0, -20.0], [0.0, 5.0, 0.0]));
    let top_row = (0..200).position(|y| picture.get_pixel(50, y).0 == [255; 3]).unwrap();
    let drawn_height = 10.0 - top_row as f32 / 20.0;
    assert!((drawn_height - 8.0).abs() <= 0.05, "drawn at {drawn_height}");

    let ray = Ray3d::new(vec3(5.0, 30.0, 5.0), Dir3::NEG_Y);
    let hit = app.with_ground(|ground| ground.cast_ray(ray, 100.0)).unwrap();
    assert_eq!(hit.position.y, 8.0);
    assert_eq!(app.ground_height(5.0, 5.0), Some(8.0));
}

#[test]
fn a_tilted_plane_is_drawn_with_one_normal() {
    let plane = Raster::from_fn(Rect::sized([-700, -600], 1300, 1300), |[x, z]| {
        0.25 * x as f32 - 0.125 * z as f32
    });
    let world = ScratchWorld::unbaked(1.0, 1.0, 0.0);
    world.import(&plane, [-700.0, -600.0], 1.0);
    world.bake();
    let mut app = game(&world, Backend::PipelinedGpu, [320, 240], DebugView::Normals);

    let expected = vec3(-0.25, 1.0, 0.125).normalize() * 127.5 + 127.5;
    for from in [[0.0, 30.0, 0.0], [-256.0, 10.0, -256.0], [-900.0, 900.0, 300.0]] {
        let picture = app.picture_from(pose(from, [40.0, 0.0, 30.0]));
        assert!(black_pixels(&picture) < 320 * 240 / 2);
        for pixel in picture.pixels().filter(|pixel| pixel.0 != [0; 3]) {
            let color = Vec3::from(pixel.0.map(f32::from));
            assert!(color.abs_diff_eq(expected, 1.5), "{color} from {from:?}");
        }
    }
}

/// Eight pictures of a slow pan over crags whose corner lies `offset` metres east and south of 0,0.
fn slow_pan(offset: f64) -> Vec<RgbImage> {
    let heights = crags(300);
    let world = ScratchWorld::imported(&heights, [offset; 2], 1.0);
    let mut app = game(&world, Backend::Gpu, [192, 128], DebugView::Lit);
    let sunward = Transform::default().looking_to(vec3(1.0, -1.0, 0.3), Vec3::Y);
    app.spawn((DirectionalLight::default(), sunward));

    let middle = dvec3(offset + 150.0, heights[[150, 150]].into(), offset + 150.0);
    let picture_at = |step: u32| {
        // Two millimetres a step, where an `f32` has steps of eight.
        let foot = middle + dvec3(0.002 * f64::from(step), 0.0, 0.0);
        app.picture_from(Pose {
            from: foot + dvec3(0.0, 2.0, 0.0),
            to: foot + dvec3(0.0, 0.0, 1.0),
        })
    };
    (0..8).map(picture_at).collect()
}

#[test]
fn ground_100_km_out_looks_the_same_and_pans_as_smoothly() {
    let near = slow_pan(0.0);
    let far = slow_pan(100_000.0);
    for (near, far) in near.iter().zip(&far) {
        assert!(difference(near, far) < 0.3);
    }

    let changes: Vec<f64> = far.array_windows().map(|[a, b]| difference(a, b)).collect();
    for change in &changes {
        assert!(*change > 0.1, "{changes:?}");
        assert!((change / changes[0] - 1.0).abs() < 0.2, "{changes:?}");
    }
}

#[test]
fn a_shift_of_the_origin_moves_nothing_in_the_world() {
    let world = ScratchWorld::imported(&crags(300), [3000.0, -2000.0], 1.0);
    let mut app = game(&world, Backend::NoOp, [64, 64], DebugView::Coverage);
    let house = app.spawn(Transform::from_xyz(3100.0, 7.0, -1900.0));
    let door = app.spawn((ChildOf(house), Transform::from_xyz(1.0, 0.0, 0.0)));

    app.set_on_camera(Transform::from_xyz(3110.0, 60.0, -1890.0));
    app.frames(1);
    let offsets: Vec<Vec3> =
        app.drain::<OriginShifted>().iter().map(|shift| shift.offset).collect();
    assert_eq!(offsets, [vec3(-3072.0, 0.0, 1792.0)]);
    app.settle().unwrap();

    let local = app.position(door);
    assert_eq!(app.resource::<WorldOrigin>().to_world(local), dvec3(3101.0, 7.0, -1900.0));

    let source = SourceWorld::open(world.source()).unwrap();
    let steps = source.heights(source.grid().samples).unwrap()[[101, 100]];
    let expected = steps as f32 * source.grid().step();
    app.with_ground(|ground| {
        assert!(ground.is_exact(local.xz()));
        assert!(ground.material(local.xz()).is_some());
        assert!(ground.normal(local.xz()).is_some());
        assert_eq!(ground.height(local.xz()), Some(expected));
        assert_eq!(ground.height_f64(DVec2::new(3101.0, -1900.0)).unwrap() as f32, expected);
    });
}

#[test]
fn a_world_can_be_baked_again_while_it_streams_and_then_despawned() {
    let heights = crags(1900);
    let world = ScratchWorld::imported(&heights, [0.0; 2], 1.0);
    let mut app = game(&world, Backend::Gpu, [64, 64], DebugView::Coverage);
    app.picture_from(pose([50.0, 90.0, 50.0], [50.0, 0.0, 50.0]));

    // The far corner's tiles have not loaded yet, and the new bake deletes their files.
    world.import(&heights.map(|height| height - 500.0), [0.0; 2], 1.0);
    world.bake();
    app.look(pose([1600.0, 60.0, 1600.0], [1600.0, 0.0, 1600.0]));
    app.wait_until(|app| {
        let height = app.with_ground(|ground| ground.height_f64(DVec2::splat(1600.0)));
        height.is_some_and(|height| height < -400.0)
    });
    assert_eq!(black_pixels(&app.settled_picture()), 0);

    let entity = app.entity_with::<WoldWorld>();
    app.despawn(entity);
    assert_eq!(black_pixels(&app.picture().unwrap()), 64 * 64);
}
