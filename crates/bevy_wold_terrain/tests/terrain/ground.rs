//! The drawn surface: whole, steady, and the same as the queried one.

use bevy::camera::ScalingMode;
use bevy::ecs::system::RunSystemOnce;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_core::{Raster, Rect, noise};

use wold_testkit::desk::Desk;
use wold_testkit::desk::{black_pixels, difference, pose, settled_picture, stage};

fn crags(side: usize) -> Raster<f32> {
    Raster::from_fn(Rect::sized([0, 0], side, side), |[x, z]| {
        50.0 * noise::fractal(3, x as f32 / 120.0, z as f32 / 120.0, 7)
    })
}

#[test]
fn no_background_shows_through_in_mid_load_or_mid_morph_under_any_budget() {
    let desk = Desk::new();
    desk.import("w", &crags(1900), None, None);
    let mut stage = stage(&desk, "w/baked", [256, 192], DebugView::Coverage);
    let (mut drawn, mut unsettled) = (0, 0);
    let mut lot = |low: f64, high: f64| {
        drawn += 1;
        low + (high - low) * f64::from(noise::unit(11, drawn, 0))
    };
    let outside = settled_picture(&mut stage, pose([-50.0, 300.0, 900.0], [-50.0, 0.0, 900.0]));
    assert!(
        black_pixels(&outside) > 20_000,
        "background must be visible, or this test proves nothing"
    );
    for budget in [Limits::MIN_TERRAIN_BYTES, 24 << 20, 256 << 20] {
        stage
            .app
            .world_mut()
            .resource_mut::<Budgets>()
            .set(Pool::TERRAIN, Limits { soft: budget, hard: budget })
            .unwrap();
        stage.run_until(|stage| stage.status().covers_world).unwrap();
        for _ in 0..12 {
            let from = [lot(600.0, 1300.0), lot(70.0, 380.0), lot(600.0, 1300.0)];
            stage.look(pose(
                from,
                [from[0] + lot(-0.3, 0.3), from[1] - 1.0, from[2] + lot(-0.3, 0.3)],
            ));
            for _ in 0..4 {
                unsettled += usize::from(!stage.status().is_settled);
                assert_eq!(
                    black_pixels(&stage.picture().unwrap()),
                    0,
                    "from {from:?}, with {budget} bytes"
                );
                assert!(stage.status().resident_bytes <= budget);
            }
        }
    }
    assert!(unsettled > 30, "only {unsettled} pictures were taken under way");
}

#[test]
fn the_centre_of_a_saddle_is_drawn_where_it_is_queried() {
    let desk = Desk::new();
    desk.import(
        "w",
        &Raster::new(Rect::sized([0, 0], 2, 2), vec![0.0, 8.0, 8.0, 0.0]),
        None,
        Some(10.0),
    );
    let mut stage = stage(&desk, "w/baked", [101, 200], DebugView::Coverage);
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 10.0 };
    let lens = OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() };
    stage.app.world_mut().entity_mut(stage.camera).insert(Projection::Orthographic(lens));
    // Seen along the low diagonal, the centre is the highest point of the middle column.
    let picture = settled_picture(&mut stage, pose([-20.0, 5.0, -20.0], [0.0, 5.0, 0.0]));
    let drawn =
        10.0 - (0..200).position(|y| picture.get_pixel(50, y).0 == [255; 3]).unwrap() as f32 / 20.0;
    let ask = |ground: Ground| {
        let hit = ground.cast_ray(Ray3d::new(vec3(5.0, 30.0, 5.0), Dir3::NEG_Y), 100.0).unwrap();
        [ground.height(vec2(5.0, 5.0)).unwrap(), hit.position.y]
    };
    assert_eq!(stage.app.world_mut().run_system_once(ask).unwrap(), [8.0; 2]);
    assert!((drawn - 8.0).abs() <= 0.05, "drawn at {drawn}");
}

#[test]
fn a_tilted_plane_is_drawn_with_one_normal() {
    let desk = Desk::new();
    desk.create(1.0, 1.0);
    let plane = Raster::from_fn(Rect::sized([-700, -600], 1300, 1300), |[x, z]| {
        0.25 * x as f32 - 0.125 * z as f32
    });
    desk.import("w", &plane, Some([-700.0, -600.0]), None);
    let mut stage = stage(&desk, "w/baked", [320, 240], DebugView::Normals);
    let expected = (vec3(-0.25, 1.0, 0.125).normalize() * 127.5 + 127.5).to_array();
    for from in [[0.0, 30.0, 0.0], [-256.0, 10.0, -256.0], [-900.0, 900.0, 300.0]] {
        let picture = settled_picture(&mut stage, pose(from, [40.0, 0.0, 30.0]));
        assert!(black_pixels(&picture) < 320 * 240 / 2);
        for pixel in picture.pixels().filter(|pixel| pixel.0 != [0; 3]) {
            assert!(
                (0..3).all(|c| (f32::from(pixel[c]) - expected[c]).abs() <= 1.5),
                "{pixel:?} from {from:?}"
            );
        }
    }
}

#[test]
fn ground_100_km_out_looks_the_same_and_pans_as_smoothly() {
    let desk = Desk::new();
    let pans = [0.0, 100_000.0].map(|far| {
        let world = format!("w{far}");
        desk.import(&world, &crags(300), Some([far, far]), None);
        let mut stage = stage(&desk, &format!("{world}/baked"), [192, 128], DebugView::Lit);
        stage.app.world_mut().spawn((
            DirectionalLight::default(),
            Transform::default().looking_to(vec3(1.0, -1.0, 0.3), Vec3::Y),
        ));
        let height = f64::from(crags(300)[[150, 150]]);
        // Two millimetres a frame, where an `f32` has steps of eight.
        let at = |step: u32| far + 150.0 + 0.002 * f64::from(step);
        let look =
            |step| pose([at(step), height + 2.0, far + 150.0], [at(step), height, far + 151.0]);
        (0..8).map(|step| settled_picture(&mut stage, look(step))).collect::<Vec<_>>()
    });
    assert!(pans[0].iter().zip(&pans[1]).all(|(near, far)| difference(near, far) < 0.3));
    let moves: Vec<f64> = pans[1].windows(2).map(|pair| difference(&pair[0], &pair[1])).collect();
    assert!(
        moves.iter().all(|moved| *moved > 0.1 && (moved / moves[0] - 1.0).abs() < 0.2),
        "{moves:?}"
    );
}

#[test]
fn a_shift_of_the_origin_moves_nothing_in_the_world() {
    let desk = Desk::new();
    desk.import("w", &crags(300), Some([3000.0, -2000.0]), None);
    let mut stage = stage(&desk, "w/baked", [64, 64], DebugView::Coverage);
    let world = stage.app.world_mut();
    let house = world
        .spawn(Transform::from_xyz(3100.0, 7.0, -1900.0))
        .with_child(Transform::from_xyz(1.0, 0.0, 0.0))
        .id();
    world.entity_mut(stage.camera).insert(Transform::from_xyz(3110.0, 60.0, -1890.0));
    stage.frame().unwrap();
    let shifts: Vec<Vec3> = stage
        .app
        .world_mut()
        .resource_mut::<Messages<OriginShifted>>()
        .drain()
        .map(|shift| shift.offset)
        .collect();
    assert_eq!(shifts, [vec3(-3072.0, 0.0, 1792.0)]);
    stage.settle().unwrap();

    let world = stage.app.world_mut();
    let (origin, door) =
        (*world.resource::<WorldOrigin>(), world.get::<Children>(house).unwrap()[0]);
    let local = world.get::<GlobalTransform>(door).unwrap().translation();
    assert_eq!(origin.to_world(local).to_array(), [3101.0, 7.0, -1900.0]);
    let ask = move |ground: Ground| {
        assert!(
            ground.is_exact(local.xz())
                && ground.material(local.xz()).is_some()
                && ground.normal(local.xz()).is_some()
        );
        [
            ground.height(local.xz()).unwrap(),
            ground.height_f64(DVec2::new(3101.0, -1900.0)).unwrap() as f32,
        ]
    };
    assert_eq!(world.run_system_once(ask).unwrap(), [desk.heights("w")[[101, 100]]; 2]);
}

#[test]
fn a_world_can_be_baked_again_while_it_streams_and_then_despawned() {
    let desk = Desk::new();
    desk.import("w", &crags(1900), None, None);
    let mut stage = stage(&desk, "w/baked", [64, 64], DebugView::Coverage);
    settled_picture(&mut stage, pose([50.0, 90.0, 50.0], [50.0, 0.0, 50.0]));
    desk.import("w", &crags(1900).map(|height| height - 500.0), None, None);
    stage.look(pose([1600.0, 60.0, 1600.0], [1600.0, 0.0, 1600.0]));
    let ask = |ground: Ground| {
        ground.height_f64(DVec2::splat(1600.0)).is_some_and(|height| height < -400.0)
    };
    stage.run_until(|stage| stage.app.world_mut().run_system_once(ask).unwrap()).unwrap();
    stage.settle().unwrap();
    assert_eq!(black_pixels(&stage.picture().unwrap()), 0);

    let world = stage.app.world_mut();
    let entity = world.query_filtered::<Entity, With<WoldWorld>>().single(world).unwrap();
    world.despawn(entity);
    assert_eq!(black_pixels(&stage.picture().unwrap()), 64 * 64);
}
