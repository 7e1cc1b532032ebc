//! What stamps look like.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

fn heights(stage: &mut HeadlessApp) -> Vec<Option<u64>> {
    let places = wold_core::Rect::sized([-60, -60], 121, 121)
        .points()
        .map(|[x, z]| bevy::math::DVec2::new(x.into(), z.into()) * 0.377);
    with_ground(stage, |ground| places.map(|at| ground.height_f64(at).map(f64::to_bits)).collect())
}

fn settled(stage: &mut HeadlessApp) -> (Vec<Option<u64>>, RgbImage) {
    stage.settle().unwrap();
    (heights(stage), stage.picture().unwrap())
}

fn lit_hills(layer: &str) -> (Land, HeadlessApp) {
    let land = Land::new(200, layer, hills);
    let mut stage = land.stage(Backend::Gpu, [240, 160], DebugView::Lit);
    add_sun(&mut stage, vec3(0.5, -0.5, 0.3));
    settle_at(
        &mut stage,
        vec3(-25.0, hills(-25.0, 25.0) + 14.0, 25.0),
        vec3(0.0, hills(0.0, 0.0), 0.0),
    );
    (land, stage)
}

fn changed_share(a: &RgbImage, b: &RgbImage) -> f32 {
    a.pixels().zip(b.pixels()).filter(|(a, b)| a != b).count() as f32 / a.pixels().len() as f32
}

#[test]
fn a_thousand_stamps_leave_no_trace() {
    // With a baked stamp, the masks are in use before and after too.
    for layer in ["", "[[stamp]]\nid = 'a'\nat = [-9, 9]\nradius = 5\ndepth = 1\nmaterial = 'rock'"]
    {
        let (_land, mut stage) = lit_hills(layer);
        let before = settled(&mut stage);
        let holed = |number: i32, (stamp, transform): (Stamp, Transform)| {
            (if number % 97 == 0 { stamp.hole() } else { stamp }, transform)
        };
        let entities: Vec<Entity> = stage
            .app
            .world_mut()
            .spawn_batch((0..1000).map(|number| holed(number, random_stamp(1, number, 90.0))))
            .collect();
        for seed in [2, 3] {
            let during = (stage.picture().unwrap(), heights(&mut stage));
            keep("thousand", &during.0);
            assert!(during.1 != before.0 && changed_share(&during.0, &before.1) > 0.5);
            for (number, &entity) in (0..).zip(&entities) {
                stage.app.world_mut().entity_mut(entity).insert(random_stamp(seed, number, 90.0).1);
            }
        }
        stage.frame().unwrap();
        entities.into_iter().for_each(|entity| _ = stage.app.world_mut().despawn(entity));
        let after = settled(&mut stage);
        assert!(after.0 == before.0, "the heights differ");
        assert_eq!(changed_share(&after.1, &before.1), 0.0);
    }
}

#[test]
fn any_order_gives_the_same_bytes() {
    let (_land, mut stage) = lit_hills("");
    let results = [1, 77, 199].map(|stride| {
        let entities: Vec<Entity> = stage
            .app
            .world_mut()
            .spawn_batch((0..200).map(|number| random_stamp(1, number * stride % 200, 22.0)))
            .collect();
        let result = settled(&mut stage);
        entities.into_iter().for_each(|entity| _ = stage.app.world_mut().despawn(entity));
        result
    });
    keep("any_order", &results[0].1);
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn the_picture_follows_in_the_same_frame_and_is_redrawn_only_then() {
    let land = Land::new(100, "", |_, _| 0.0);
    let mut stage = land.stage(Backend::Gpu, [96, 96], DebugView::Normals);
    settle_at(&mut stage, vec3(0.3, 5.0, 3.0), vec3(0.3, 0.0, 0.3));
    let before = stage.picture().unwrap();
    assert_eq!(stage.status().mask_bytes, 0);
    let pit = put(&mut stage, Stamp::circle(0.45).depth(0.5).soft(0.4), vec3(0.5, 0.0, 0.5));
    put(&mut stage, Stamp::circle(0.3).hole(), vec3(-0.5, 0.0, 0.5));
    let at_once = stage.picture().unwrap();
    stage.settle().unwrap();
    let later = stage.picture().unwrap();
    keep("same_frame", &at_once);
    assert!(
        changed_share(&before, &later) > 0.04 && changed_share(&at_once, &later) < 0.002,
        "{}",
        changed_share(&at_once, &later)
    );
    stage.frame().unwrap();
    assert_eq!(stage.status().mask_texels_drawn, 0);
    stage.app.world_mut().get_mut::<Transform>(pit).unwrap().translation.x += 0.2;
    stage.frame().unwrap();
    assert!((1..8000).contains(&stage.status().mask_texels_drawn));
}

#[test]
fn a_window_that_has_moved_holds_what_a_new_one_would() {
    let (land, mut stage) = lit_hills("");
    let stamps = || (0..300).map(|number| random_stamp(4, number, 70.0));
    let (from, to) = (vec3(31.0, hills(31.0, -17.0) + 6.0, -17.0), vec3(20.0, 0.0, 0.0));
    stage.app.world_mut().spawn_batch(stamps());
    stage.app.world_mut().get_mut::<Camera>(stage.camera).unwrap().is_active = false;
    for step in 0..40 {
        stage.look(pose(from + vec3(-1.7, 0.0, 1.1) * (40 - step) as f32, to));
        stage.frame().unwrap();
    }
    let mut fresh = land.stage(Backend::Gpu, [240, 160], DebugView::Lit);
    add_sun(&mut fresh, vec3(0.5, -0.5, 0.3));
    fresh.app.world_mut().spawn_batch(stamps());
    let [walked, direct] = [&mut stage, &mut fresh].map(|stage| {
        settle_at(stage, from, to);
        stage.picture().unwrap()
    });
    assert_eq!(changed_share(&walked, &direct), 0.0);
}

#[test]
fn stamps_open_no_crack_at_sector_corners_or_between_levels_of_detail() {
    let land = Land::new(600, "", hills);
    let mut stage = land.stage(Backend::Gpu, [256, 192], DebugView::Coverage);
    for corner in [vec2(0.0, 0.0), vec2(-256.0, -256.0)] {
        let middle = vec3(corner.x, hills(corner.x, corner.y), corner.y);
        for number in 0..150 {
            let (stamp, transform) = random_stamp(6, number, 60.0);
            stage.app.world_mut().spawn((
                stamp,
                transform.with_translation(transform.translation.with_y(0.0) + middle),
            ));
        }
        put(&mut stage, Stamp::circle(9.0).depth(3.0), middle);
        settle_at(&mut stage, middle + Vec3::Y * 200.0, middle);
        // Pictures are taken while patches morph, as well as after.
        for (altitude, lean) in [(14.0, 0.5), (40.0, 0.7), (110.0, 0.3), (18.0, 0.9)] {
            stage.look(pose(middle + vec3(lean, 1.0, 0.3) * altitude, middle));
            for _ in 0..4 {
                assert_eq!(
                    stage.picture().unwrap().pixels().filter(|pixel| pixel.0 == [0; 3]).count(),
                    0,
                    "{altitude} m over {corner}"
                );
                assert!(stage.status().covers_world);
            }
        }
    }
}

#[test]
fn a_stamp_of_25_cm_shows_sharply_on_a_grid_of_1_m() {
    let land = Land::new(100, "", |_, _| 0.0);
    let mut stage = land.stage(Backend::Gpu, [200, 200], DebugView::Masks);
    put(&mut stage, Stamp::rectangle(0.25, 3.0).soft(0.0).material("snow"), vec3(-10.47, 0.0, 0.0));
    look_down(&mut stage, vec3(-10.47, 0.0, 0.0), 2.0);
    let picture = stage.picture().unwrap();
    let [ground, stamp] = [10, 100].map(|x| Vec3::from(picture.get_pixel(x, 100).0.map(f32::from)));
    assert!(ground.distance(stamp) > 60.0);
    // A pixel is a centimetre.
    let shares: Vec<f32> = (0..200)
        .map(|x| {
            (Vec3::from(picture.get_pixel(x, 100).0.map(f32::from)) - ground).dot(stamp - ground)
                / ground.distance_squared(stamp)
        })
        .collect();
    let over = |share: f32| shares.iter().filter(|&&own| own > share).count();
    assert!((22..=28).contains(&over(0.5)) && over(0.9) >= 15 && over(0.1) <= 35, "{shares:?}");
}

#[test]
fn a_hole_casts_no_shadow_and_a_mound_does() {
    let land = Land::new(100, "", |_, _| 0.0);
    let mut stage = land.stage(Backend::Gpu, [100, 100], DebugView::Lit);
    add_sun(&mut stage, vec3(1.0, -1.0, 0.0));
    stage.app.insert_resource(GlobalAmbientLight::NONE);
    settle_at(&mut stage, vec3(4.0, 6.0, 0.0), vec3(4.0, 0.0, 0.0));
    let brightness = |stage: &mut HeadlessApp| {
        stage.settle().unwrap();
        u32::from(stage.picture().unwrap().get_pixel(50, 50)[1])
    };
    let open = brightness(&mut stage);
    put(&mut stage, Stamp::circle(2.0).level().soft(0.5), vec3(0.0, 5.0, 0.0));
    let shaded = brightness(&mut stage);
    put(&mut stage, Stamp::circle(2.3).hole(), Vec3::ZERO);
    let holed = brightness(&mut stage);
    assert!(shaded < open / 3 && holed.abs_diff(open) <= 2, "{open}, {shaded} and {holed}");
}

#[test]
fn a_distant_road_shows_and_so_does_a_small_stamp_through_a_telescope() {
    let land = Land::new(
        1100,
        "[[road]]\nid = 'r'\npoints = [[-900, 0], [900, 0]]\nwidth = 5\nmaterial = 'snow'",
        |_, _| 0.0,
    );
    let mut stage = land.stage(Backend::Gpu, [400, 400], DebugView::Lit);
    add_sun(&mut stage, Vec3::NEG_Y);
    let contrast = |stage: &mut HeadlessApp, to: Vec3| {
        settle_at(stage, vec3(-1500.0, 900.0, 0.0), to);
        let picture = stage.picture().unwrap();
        i32::from(picture.get_pixel(200, 200)[2]) - i32::from(picture.get_pixel(215, 200)[2])
    };
    assert!(contrast(&mut stage, Vec3::ZERO) > 30);
    put(&mut stage, Stamp::circle(0.3).material("snow"), vec3(0.0, 0.0, 500.0));
    stage.app.world_mut().entity_mut(stage.camera).insert(Projection::Perspective(
        PerspectiveProjection { fov: 0.008, far: 1e5, ..default() },
    ));
    assert!(contrast(&mut stage, vec3(0.0, 0.0, 500.0)) > 60);
}

#[test]
fn each_half_of_a_split_screen_has_sharp_stamps() {
    let land = Land::new(600, "", |_, _| 0.0);
    let mut stage = land.stage(Backend::Gpu, [256, 128], DebugView::Coverage);
    let world = stage.app.world_mut();
    let second =
        world.entity_mut(stage.camera).get::<bevy::camera::RenderTarget>().cloned().unwrap();
    let second = world
        .spawn((
            Camera3d::default(),
            second,
            Viewer::default(),
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
        ))
        .id();
    for (half, camera) in [(0, stage.camera), (1, second)] {
        let at = Vec3::X * 512.0 * half as f32;
        let viewport = bevy::camera::Viewport {
            physical_position: uvec2(128 * half, 0),
            physical_size: UVec2::splat(128),
            ..default()
        };
        let view = Camera { viewport: Some(viewport), order: half as isize, ..default() };
        stage
            .app
            .world_mut()
            .entity_mut(camera)
            .insert((view, pose(at + Vec3::Y * 2.0, at).transform(default())));
        put(&mut stage, Stamp::rectangle(0.5, 0.5).hole(), at);
    }
    stage.settle().unwrap();
    let picture = stage.picture().unwrap();
    let holes = [0, 1].map(|half| {
        picture
            .enumerate_pixels()
            .filter(|(x, _, pixel)| x / 128 == half && pixel.0 == [0; 3])
            .count()
    });
    // Half a metre is 38.6 pixels.
    assert_eq!(holes, [38 * 38; 2]);
}
