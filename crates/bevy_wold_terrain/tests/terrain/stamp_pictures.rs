//! What stamps look like.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{black_pixels, hills, keep, left_half, level, random_stamp, right_half};

/// The ground around 0,0, as it is drawn and as it is queried.
#[derive(PartialEq)]
struct Snapshot {
    picture: RgbImage,
    /// The bits of the heights on a grid that is finer than the world's.
    heights: Vec<Option<u64>>,
}

impl Snapshot {
    /// Draws the next frame, whether or not all has loaded.
    fn at_once(app: &mut HeadlessApp) -> Self {
        let picture = app.picture().unwrap();
        let grid = wold_core::Rect::sized([-60, -60], 121, 121);
        let places = grid.points().map(|[x, z]| DVec2::new(x.into(), z.into()) * 0.377);
        let heights = app.with_ground(|ground| {
            places.map(|at| ground.height_f64(at).map(f64::to_bits)).collect()
        });
        Self { picture, heights }
    }

    fn settled(app: &mut HeadlessApp) -> Self {
        app.settle().unwrap();
        Self::at_once(app)
    }
}

fn lit_app(world: &ScratchWorld) -> HeadlessApp {
    let mut app = world.app(Backend::Gpu, [240, 160], DebugView::Lit);
    app.add_sun_with_shadows(vec3(0.5, -0.5, 0.3));
    app
}

/// A point `lift` metres above the hills.
fn over_hills(x: f32, z: f32, lift: f32) -> Vec3 {
    vec3(x, hills(x, z) + lift, z)
}

/// Sunlit hills with one layer, and an app that has settled on a view of their middle.
fn lit_hills(layer: &str) -> (ScratchWorld, HeadlessApp) {
    let world = ScratchWorld::from_heights(1.0, 200, layer, hills);
    let mut app = lit_app(&world);
    app.settle_at(pose(over_hills(-25.0, 25.0, 14.0), over_hills(0.0, 0.0, 0.0)));
    (world, app)
}

/// The share of the pixels that differ at all between two pictures.
fn changed_share(a: &RgbImage, b: &RgbImage) -> f32 {
    a.pixels().zip(b.pixels()).filter(|(a, b)| a != b).count() as f32 / a.pixels().len() as f32
}

#[test]
fn a_thousand_stamps_leave_no_trace() {
    // With a baked stamp, the masks are in use before and after too.
    let baked_stamp = "[[stamp]]\nid = 'a'\nat = [-9, 9]\nradius = 5\ndepth = 1\nmaterial = 'rock'";
    for layer in ["", baked_stamp] {
        let (_world, mut app) = lit_hills(layer);
        let before = Snapshot::settled(&mut app);

        let mut stamps = Vec::new();
        for number in 0..1000 {
            let (stamp, transform) = random_stamp(1, number, 90.0);
            let stamp = if number % 97 == 0 { stamp.hole() } else { stamp };
            stamps.push(app.spawn((stamp, transform)));
        }
        for seed in [2, 3] {
            let during = Snapshot::at_once(&mut app);
            keep("thousand", &[&during.picture]);
            assert!(during.heights != before.heights);
            assert!(changed_share(&during.picture, &before.picture) > 0.5);
            for (number, &stamp) in (0..).zip(&stamps) {
                let (_, elsewhere) = random_stamp(seed, number, 90.0);
                app.insert(stamp, elsewhere);
            }
        }
        app.frames(1);
        for stamp in stamps {
            app.despawn(stamp);
        }

        let after = Snapshot::settled(&mut app);
        assert!(after.heights == before.heights, "the heights differ");
        assert_eq!(changed_share(&after.picture, &before.picture), 0.0);
    }
}

#[test]
fn any_order_gives_the_same_bytes() {
    let (_world, mut app) = lit_hills("");
    // Each stride is coprime with 200, so it visits the same stamps in another order.
    let [forwards, shuffled, backwards] = [1, 77, 199].map(|stride| {
        let batch = (0..200).map(|number| random_stamp(1, number * stride % 200, 22.0));
        let stamps: Vec<Entity> = app.world_mut().spawn_batch(batch).collect();
        let snapshot = Snapshot::settled(&mut app);
        for stamp in stamps {
            app.despawn(stamp);
        }
        snapshot
    });
    keep("any_order", &[&forwards.picture]);
    assert!(forwards == shuffled);
    assert!(forwards == backwards);
}

#[test]
fn the_picture_follows_in_the_same_frame_and_is_redrawn_only_then() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut app = world.app(Backend::Gpu, [96, 96], DebugView::Normals);
    let before = app.picture_from(pose([0.3, 5.0, 3.0], [0.3, 0.0, 0.3]));
    assert_eq!(app.status().mask_bytes, 0);

    let pit = app.stamp(Stamp::circle(0.45).depth(0.5).soft(0.4), vec3(0.5, 0.0, 0.5));
    app.stamp(Stamp::circle(0.3).hole(), vec3(-0.5, 0.0, 0.5));
    let at_once = app.picture().unwrap();
    let later = app.settled_picture();
    keep("same_frame", &[&at_once]);
    assert!(changed_share(&before, &later) > 0.04);
    let late_share = changed_share(&at_once, &later);
    assert!(late_share < 0.002, "{late_share}");

    app.frames(1);
    assert_eq!(app.status().mask_texels_drawn, 0);
    app.get_mut::<Transform>(pit).translation.x += 0.2;
    app.frames(1);
    assert!((1..8000).contains(&app.status().mask_texels_drawn));
}

#[test]
fn a_window_that_has_moved_holds_what_a_new_one_would() {
    let stamps = || (0..300).map(|number| random_stamp(4, number, 70.0));
    let end = over_hills(31.0, -17.0, 6.0);
    let target = vec3(20.0, 0.0, 0.0);

    // One camera walks there, which scrolls the mask clipmap.
    let (world, mut walker) = lit_hills("");
    walker.world_mut().spawn_batch(stamps());
    walker.activate(false);
    for steps_left in (1..=40).rev() {
        walker.look(pose(end + vec3(-1.7, 0.0, 1.1) * steps_left as f32, target));
        walker.frames(1);
    }
    let walked = walker.picture_from(pose(end, target));

    // The other starts there.
    let mut fresh = lit_app(&world);
    fresh.world_mut().spawn_batch(stamps());
    let direct = fresh.picture_from(pose(end, target));
    assert_eq!(changed_share(&walked, &direct), 0.0);
}

#[test]
fn stamps_open_no_crack_at_sector_corners_or_between_levels_of_detail() {
    let world = ScratchWorld::from_heights(1.0, 600, "", hills);
    let mut app = world.app(Backend::Gpu, [256, 192], DebugView::Coverage);
    for corner in [over_hills(0.0, 0.0, 0.0), over_hills(-256.0, -256.0, 0.0)] {
        for number in 0..150 {
            let (stamp, mut transform) = random_stamp(6, number, 60.0);
            transform.translation = corner + transform.translation.with_y(0.0);
            app.spawn((stamp, transform));
        }
        app.stamp(Stamp::circle(9.0).depth(3.0), corner);
        app.settle_at(pose(corner + Vec3::Y * 200.0, corner));

        // Pictures are taken while patches morph, as well as after.
        for (altitude, lean) in [(14.0, 0.5), (40.0, 0.7), (110.0, 0.3), (18.0, 0.9)] {
            app.look(pose(corner + vec3(lean, 1.0, 0.3) * altitude, corner));
            for _ in 0..4 {
                assert_eq!(black_pixels(&app.picture().unwrap()), 0, "{altitude} m over {corner}");
                assert!(app.status().covers_world);
            }
        }
    }
}

#[test]
fn a_stamp_of_25_cm_shows_sharply_on_a_grid_of_1_m() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut app = world.app(Backend::Gpu, [200, 200], DebugView::Masks);
    let at = vec3(-10.47, 0.0, 0.0);
    app.stamp(Stamp::rectangle(0.25, 3.0).soft(0.0).material("snow"), at);
    // A pixel is a centimetre.
    app.look_down(at, 2.0);
    let picture = app.picture().unwrap();

    let color_at = |x: u32| Vec3::from(picture.get_pixel(x, 100).0.map(f32::from));
    let ground = color_at(10);
    let to_snow = color_at(100) - ground;
    assert!(to_snow.length() > 60.0);

    // How far each pixel of the middle row is along the way from the ground's colour to the snow's.
    let shares: Vec<f32> =
        (0..200).map(|x| (color_at(x) - ground).dot(to_snow) / to_snow.length_squared()).collect();
    let centimetres_over = |least: f32| shares.iter().filter(|&&share| share > least).count();
    assert!((22..=28).contains(&centimetres_over(0.5)), "{shares:?}");
    assert!(centimetres_over(0.9) >= 15, "{shares:?}");
    assert!(centimetres_over(0.1) <= 35, "{shares:?}");
}

#[test]
fn a_hole_casts_no_shadow_and_a_mound_does() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut app = world.app(Backend::Gpu, [100, 100], DebugView::Lit);
    app.add_sun_with_shadows(vec3(1.0, -1.0, 0.0));
    app.world_mut().insert_resource(GlobalAmbientLight::NONE);
    app.look(pose([4.0, 6.0, 0.0], [4.0, 0.0, 0.0]));
    let brightness = |app: &mut HeadlessApp| {
        let [_, green, _] = app.settled_picture().get_pixel(50, 50).0;
        green
    };
    let open = brightness(&mut app);

    app.stamp(Stamp::circle(2.0).level().soft(0.5), vec3(0.0, 5.0, 0.0));
    let beside_mound = brightness(&mut app);
    assert!(beside_mound < open / 3, "{beside_mound} against {open}");

    app.stamp(Stamp::circle(2.3).hole(), Vec3::ZERO);
    let beside_hole = brightness(&mut app);
    assert!(beside_hole.abs_diff(open) <= 2, "{beside_hole} against {open}");
}

#[test]
fn a_distant_road_shows_and_so_does_a_small_stamp_through_a_telescope() {
    let road = "[[road]]\nid = 'r'\npoints = [[-900, 0], [900, 0]]\nwidth = 5\nmaterial = 'snow'";
    let world = ScratchWorld::from_heights(1.0, 1100, road, level);
    let mut app = world.app(Backend::Gpu, [400, 400], DebugView::Lit);
    app.add_sun_with_shadows(Vec3::NEG_Y);
    // How much more blue there is at `target` than beside it, from 1.7 km away.
    let contrast = |app: &mut HeadlessApp, target: Vec3| {
        let picture = app.picture_from(pose([-1500.0, 900.0, 0.0], target));
        let [_, _, on_target] = picture.get_pixel(200, 200).0;
        let [_, _, beside] = picture.get_pixel(215, 200).0;
        i32::from(on_target) - i32::from(beside)
    };
    assert!(contrast(&mut app, Vec3::ZERO) > 30);

    let patch = vec3(0.0, 0.0, 500.0);
    app.stamp(Stamp::circle(0.3).material("snow"), patch);
    let telescope = PerspectiveProjection { fov: 0.008, far: 1e5, ..default() };
    app.set_on_camera(Projection::Perspective(telescope));
    assert!(contrast(&mut app, patch) > 60);
}

#[test]
fn each_half_of_a_split_screen_has_sharp_stamps() {
    let world = ScratchWorld::from_heights(1.0, 600, "", level);
    let mut app = world.app(Backend::PipelinedGpu, [256, 128], DebugView::Coverage);
    let [left_view, right_view] = [Vec3::ZERO, Vec3::X * 512.0].map(|at| {
        app.stamp(Stamp::rectangle(0.5, 0.5).hole(), at);
        pose(at + Vec3::Y * 2.0, at)
    });
    app.use_left_viewport(UVec2::splat(128));
    app.add_right_camera(UVec2::splat(128), right_view);
    let picture = app.picture_from(left_view);

    // Half a metre is 38.6 pixels.
    assert_eq!(black_pixels(&left_half(&picture)), 38 * 38);
    assert_eq!(black_pixels(&right_half(&picture)), 38 * 38);
}
