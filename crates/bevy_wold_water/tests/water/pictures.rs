//! Water as it is drawn.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_baked::BakedWorld;
use wold_core::noise::unit;
use wold_core::{Raster, Rect};
use wold_testkit::prelude::*;
use wold_testkit::{count_pixels, crop, keep, mean_color, run_with};

use crate::{coast, coast_world};

/// An app with no light at all, in which fresh water is opaque and mirrors nothing. So all water is black.
fn dark_app(world: &ScratchWorld, size: [u32; 2]) -> HeadlessApp {
    let mut app = world.app(Backend::Gpu, size, DebugView::Coverage);
    app.set_on_camera(AmbientLight { brightness: 0.0, ..default() });
    *app.resource_mut::<WaterSettings>() =
        WaterSettings { clarity: 0.01, reflections: false, ..default() };
    app
}

/// Spawns a box that has its colour whatever the light, and is transparent if that colour is.
fn add_box(app: &mut HeadlessApp, size: Vec3, at: Vec3, color: Color) -> Entity {
    let mesh = Mesh3d(app.add_asset(Mesh::from(Cuboid::from_size(size))));
    let material = MeshMaterial3d(app.add_asset(StandardMaterial { unlit: true, ..color.into() }));
    app.spawn((mesh, material, Transform::from_translation(at)))
}

/// A picture once every pipeline that it needs has been compiled.
fn final_picture(app: &mut HeadlessApp) -> RgbImage {
    app.settle().unwrap();
    app.wait_until_steady(3, |app| app.is_compiled());
    app.picture().unwrap()
}

#[test]
fn the_drawn_surface_is_within_two_centimetres_of_the_queried_one_high_up_and_far_out() {
    const ROWS: u32 = 200;
    for [east, up] in [[0.0, 0.0], [100_000.0, 3000.0]] {
        let heights = Raster::from_fn(Rect::sized([-200; 2], 401, 401), |[x, z]| {
            up + coast(x as f32, z as f32)
        });
        let world = ScratchWorld::imported(&heights, [f64::from(east) - 200.0, -200.0], 1.0);
        world.edit_manifest(|text| {
            text.replace("# sea_level = 0.0", &format!("sea_level = {up:?}\nsea_clarity = 0.01"))
        });
        let river = format!(
            "river = [{{ id = 'r', points = [[{}, 0], [{east}, 0]], width = 9 }}]",
            east - 100.0
        );
        let world = world.with_layer(&river);
        let mut app = dark_app(&world, [16, ROWS]);
        app.world_mut().init_resource::<FloatingOrigin>();
        app.resource_mut::<Wind>().strength = 0.9;

        for (x, z) in [(-40.0, 0.0), (175.0, 20.0), (181.0, -33.0)] {
            // A white pole stands in the water, and the camera looks level at it from 3 m.
            let still =
                world.open_baked().water(DVec2::new((east + x).into(), z.into())).unwrap().surface;
            let eye = vec3(east + x, still + 1.0, z + 3.0);
            app.set_frame_time(Duration::from_millis(130));
            app.settle_at(pose(eye, eye + vec3(0.0, -1.0, -3.0)));
            let foot = app.resource::<WorldOrigin>().to_local(vec3(east + x, still, z).as_dvec3());
            let pole = add_box(&mut app, vec3(1.0, 6.0, 0.002), foot, Color::WHITE);
            app.set_frame_time(Duration::ZERO);
            let picture = final_picture(&mut app);
            app.despawn(pole);

            let waterline = (0..ROWS).position(|row| picture.get_pixel(8, row)[0] < 150).unwrap();
            let camera = app.get::<Camera>(app.camera);
            let ray =
                camera.viewport_to_world(app.get(app.camera), vec2(8.0, waterline as f32)).unwrap();
            let drawn =
                ray.plane_intersection_point(foot, InfinitePlane3d::new(Dir3::Z)).unwrap().y;
            let queried = run_with::<Water, _>(app.world_mut(), |water| water.sample(foot.xz()))
                .unwrap()
                .surface;
            assert!(
                (drawn - queried).abs() < 0.02,
                "{drawn} is drawn and {queried} is queried, at {foot}"
            );
            assert!(x < 0.0 || (queried - still).abs() > 0.005, "the sea has waves");
        }
    }
}

/// What a ray through each pixel finds in the baked world: water, dry ground or, with `None`, nothing.
fn traced(
    app: &HeadlessApp,
    world: &BakedWorld,
    [width, height]: [u32; 2],
) -> Raster<Option<bool>> {
    let camera = app.get::<Camera>(app.camera);
    Raster::from_fn(Rect::sized([0; 2], width as usize, height as usize), |[x, y]| {
        let ray =
            camera.viewport_to_world(app.get(app.camera), vec2(x as f32, y as f32) + 0.5).unwrap();
        let hit = world.terrain().cast_ray(ray.origin.as_dvec3(), ray.direction.as_dvec3(), 1e4)?;
        // A ray from outside may enter beneath the world's edge, where nothing is drawn.
        let at = hit.position.xz();
        (at.abs().max_element() < 199.0).then(|| world.water(at).is_some())
    })
}

#[test]
fn from_seeded_poses_no_water_hangs_in_the_air_or_leaves_a_gap_at_any_level_of_detail() {
    const SIZE: [u32; 2] = [96, 72];
    let world = ScratchWorld::from_heights(
        1.0,
        200,
        crate::LAYER.replace("[130, 0]", "[120, 0]").as_str(),
        coast,
    );
    let baked = world.open_baked();
    let mut app = dark_app(&world, SIZE);
    let mut wet_count = 0;
    for seed in 0..14 {
        let metres = 12.0 * 1.42_f32.powi(seed as i32);
        let target = vec3(200.0 * unit(seed, 0, 0) - 130.0, 6.0, 0.0);
        let away =
            Quat::from_euler(EulerRot::YXZ, TAU * unit(seed, 1, 0), -0.3 - unit(seed, 2, 0), 0.0)
                * Vec3::Z;
        app.resource_mut::<TerrainSettings>().error_pixels = [0.5, 2.0, 4.0][seed as usize % 3];
        // A narrow lens keeps the river some pixels wide from afar.
        let fov = (110.0 / metres).min(0.8);
        app.set_on_camera(Projection::from(PerspectiveProjection { fov, ..default() }));
        app.look(pose(target + Vec3::Y * 6.0 + away * metres, target));
        let picture = final_picture(&mut app);
        keep(&format!("banks {seed}"), &[&picture]);

        // Wherever all rays within two pixels find the same, the picture must show that.
        let traced = traced(&app, &baked, SIZE);
        for at @ [x, y] in traced.rect().grown(-2).points() {
            let is_clear_cut = Rect { first: at, last: at }
                .grown(2)
                .points()
                .all(|other| traced[other] == traced[at]);
            if let Some(is_wet) = traced[at].filter(|_| is_clear_cut) {
                assert_eq!(
                    picture.get_pixel(x as u32, y as u32)[0] < 128,
                    is_wet,
                    "pixel {x},{y} of seed {seed}"
                );
                wet_count += usize::from(is_wet);
            }
        }
    }
    assert!(wet_count > 3000);
}

#[test]
fn the_sea_does_not_show_through_a_hole_inland() {
    let world = coast_world()
        .with_layer("stamp = [{ id = 'shaft', at = [-60, 60], radius = 12, hole = true }]");
    let mut app = dark_app(&world, [64, 64]);
    app.world_mut().insert_resource(ClearColor(Color::srgb(1.0, 0.0, 0.0)));
    let mut red_pixels_over = |x: f32| {
        app.look(pose([x, 25.0, 60.0], [x, 0.0, 59.9]));
        count_pixels(&final_picture(&mut app), |pixel| pixel == [255, 0, 0])
    };
    assert_eq!([red_pixels_over(-60.0), red_pixels_over(260.0)], [64 * 64, 0]);
}

#[test]
fn transparent_things_show_in_front_of_water_and_not_through_it_from_behind() {
    let world = coast_world();
    let mut app = dark_app(&world, [64, 64]);
    app.look(pose([0.0, 7.2, 15.0], [0.0, 5.2, 10.0]));
    add_box(&mut app, vec3(9.0, 6.0, 0.01), vec3(0.0, 5.2, 10.0), Color::srgba(1.0, 0.0, 0.0, 0.5));
    let picture = final_picture(&mut app);
    let [above, beneath] = [24..29, 36..64].map(|rows| mean_color(&crop(&picture, 0..64, rows)).x);
    assert!(above > 150.0 && beneath < 5.0, "{above} {beneath}");
}

#[test]
fn water_mirrors_its_shore_shows_its_bed_and_tints_a_divers_view() {
    let world = coast_world();
    let mut app = world.app(Backend::Gpu, [96, 96], DebugView::Lit);
    app.add_sun(vec3(-0.3, -1.0, -0.4));
    app.resource_mut::<Wind>().strength = 0.0;
    add_box(&mut app, vec3(30.0, 10.0, 0.1), vec3(0.0, 10.0, -15.0), Color::srgb(1.0, 0.0, 0.0));
    let redness = |picture: &RgbImage, rows| {
        let color = mean_color(&crop(picture, 30..66, rows));
        color.x - color.y
    };

    app.look(pose([0.0, 6.2, 12.0], [0.0, 6.2, 0.0]));
    let mirrored = redness(&final_picture(&mut app), 56..64);
    app.resource_mut::<WaterSettings>().reflections = false;
    assert!(mirrored > 40.0 && redness(&final_picture(&mut app), 56..64) < 0.0, "{mirrored}");

    // A white slab is the dimmer and the greener, the deeper it lies.
    let slab = add_box(&mut app, vec3(4.0, 0.01, 4.0), Vec3::ZERO, Color::WHITE);
    app.look(pose([0.0, 8.0, 12.1], [0.0, 5.2, 12.0]));
    let [shallow, deep] = [5.0, 3.2].map(|height| {
        app.get_mut::<Transform>(slab).translation = vec3(0.0, height, 12.0);
        mean_color(&crop(&final_picture(&mut app), 40..56, 40..56))
    });
    assert!(
        shallow.y > 180.0 && deep.y < 0.75 * shallow.y && deep.x < 0.85 * deep.y,
        "{shallow} {deep}"
    );

    app.look(pose([0.0, 4.6, 12.1], [0.0, 3.2, 12.0]));
    let from_within = mean_color(&final_picture(&mut app));
    assert!(from_within.y > deep.y && from_within.x < 0.95 * from_within.y, "{from_within}");
    app.resource_mut::<WaterSettings>().draws_inland_water = false;
    assert_eq!(mean_color(&final_picture(&mut app)), Vec3::splat(255.0));
}
