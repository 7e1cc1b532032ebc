//! Culling leaves out what cannot be seen, and nothing else.

use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap, PointLightShadowMap};
use bevy::prelude::*;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy_wold::prelude::*;
use wold_core::noise;
use wold_testkit::prelude::*;
use wold_testkit::{hills, keep};

const WOODS: &str = "
    [[vegetation]]
    name = 'spruces'
    species = 'spruce'
    variants = 1
    density = 0.003

    [[vegetation]]
    name = 'rocks'
    species = 'rock'
    density = 0.004
";
const GRASS: &str = "
    [[vegetation]]
    name = 'tufts'
    species = 'grass'
    detail = true
    blades = 6
    density = 1
";

/// An app in which time stands still, in a gale.
fn still_app(world: &ScratchWorld) -> HeadlessApp {
    let mut app = world.app(Backend::Gpu, [240, 136], DebugView::Lit);
    app.pause();
    app.resource_mut::<Wind>().strength = 1.0;
    app.resource_mut::<TerrainSettings>().morph = false;
    app.world_mut().insert_resource(DirectionalLightShadowMap { size: 512 });
    app.world_mut().insert_resource(PointLightShadowMap { size: 256 });
    app
}

fn add_shadowing_sun(app: &mut HeadlessApp) -> Entity {
    let sun = app.add_sun_with_shadows(vec3(0.7, -0.35, 0.4));
    let cascades = CascadeShadowConfigBuilder {
        maximum_distance: 400.0,
        first_cascade_far_bound: 20.0,
        ..default()
    };
    app.insert(sun, cascades.build());
    sun
}

fn shadowing_lamp() -> PointLight {
    PointLight { range: 8.0, intensity: 3e6, shadow_maps_enabled: true, ..default() }
}

/// The triangles of a frame in which nothing has changed.
fn steady_triangles(app: &mut HeadlessApp) -> u64 {
    app.settle().unwrap();
    app.frames(3);
    app.triangles()
}

#[test]
fn the_frame_of_a_cut_shows_all_that_a_draw_without_culling_shows() {
    let steep_hills = |x: f32, z: f32| 2.5 * hills(x, z);
    let world =
        ScratchWorld::from_heights(1.0, 200, "", steep_hills).with_tables(&[WOODS, GRASS].concat());
    let mut app = still_app(&world);
    app.set_on_camera((Msaa::Sample4, DepthPrepass));
    add_shadowing_sun(&mut app);
    app.spawn((shadowing_lamp(), Transform::from_xyz(0.5, 0.0, -3.0), ChildOf(app.camera)));
    app.stamp(Stamp::circle(9.0).depth(5.0), vec3(20.0, 0.0, 20.0));
    app.stamp(Stamp::circle(12.0).hole(), vec3(-20.0, 0.0, 10.0));

    let poses: Vec<_> = (0..6)
        .map(|number| {
            let random = |draw: i32| 2.0 * noise::unit(7, number, draw) - 1.0;
            let at = vec2(random(0), random(1)) * 90.0;
            let from = vec3(at.x, steep_hills(at.x, at.y) + 2.0 + 3.0 * random(2).abs(), at.y);
            pose(from, from + vec3(random(3), 0.15 * random(4), random(5)))
        })
        .collect();

    let mut triangles = [0, 0];
    let mut unculled = Vec::new();
    app.resource_mut::<TerrainSettings>().culling = false;
    for &pose in &poses {
        // Bevy's light clusters take a frame to follow a cut, so the two pictures may differ in the lamp.
        let at_cut = app.picture_from(pose);
        triangles[0] += steady_triangles(&mut app);
        unculled.push([at_cut, app.picture().unwrap()]);
    }

    // All that each view needs is still loaded, so its first frame is final.
    app.resource_mut::<TerrainSettings>().culling = true;
    app.settle().unwrap();
    for (number, (&pose, unculled)) in poses.iter().zip(&unculled).enumerate() {
        app.look(pose);
        let at_cut = app.picture().unwrap();
        triangles[1] += steady_triangles(&mut app);
        let at_rest = app.picture().unwrap();
        keep(&format!("culling {number}"), &[&unculled[0], &at_cut, &unculled[1], &at_rest]);
        assert!(at_cut == unculled[0], "view {number}, at the cut");
        assert!(at_rest == unculled[1], "view {number}, at rest");
    }
    assert!(4 * triangles[1] < triangles[0], "{triangles:?}");
}

#[test]
fn a_wood_and_its_ground_behind_a_ridge_cost_nothing() {
    let ridge = |x: f32, z: f32| {
        if z < -60.0 { hills(x, z) } else { (60.0 - 4.0 * (z + 35.0).abs()).max(0.0) }
    };
    let clearing = "clearing = [{ id = 'near', at = [0, 40], radius = 190 }]";
    let world =
        ScratchWorld::from_heights(1.0, 250, "", ridge).with_tables(WOODS).with_layer(clearing);
    let mut app = still_app(&world);
    app.look(pose([0.0, 2.0, 40.0], [0.0, 12.0, -100.0]));
    steady_triangles(&mut app);
    assert_eq!(app.vegetation().triangles, 0);
    assert!(app.vegetation().draws > 0, "the CPU cannot tell that they are hidden");
    let occluded_ground = app.status().triangles;

    // From above the ridge, the wood shows.
    app.look(pose([0.0, 120.0, 40.0], [0.0, 0.0, -200.0]));
    steady_triangles(&mut app);
    assert!(app.vegetation().instances.iter().sum::<u64>() > 200);

    // Without plants or a prepass there is no depth pyramid, and one pass draws all ground in the frustum.
    let bare = ScratchWorld::from_heights(1.0, 250, "", ridge);
    let mut app = still_app(&bare);
    app.look(pose([0.0, 2.0, 40.0], [0.0, 12.0, -100.0]));
    let in_frustum = steady_triangles(&mut app);
    assert!(
        occluded_ground / 2 < in_frustum * 3 / 4,
        "{occluded_ground} in two passes, against {in_frustum}"
    );
}

#[test]
fn lights_cost_what_they_light_and_nothing_is_drawn_twice() {
    let world = ScratchWorld::from_heights(1.0, 300, "", hills).with_tables(WOODS);
    let mut app = still_app(&world);
    let eye = vec3(0.0, hills(0.0, 0.0) + 2.0, 0.0);
    app.set_on_camera(DepthPrepass);
    app.look(pose(eye, eye + Vec3::X));
    let unlit = steady_triangles(&mut app);

    let sun = add_shadowing_sun(&mut app);
    let sunlit = steady_triangles(&mut app);
    assert!(sunlit > unlit);
    app.set_on_camera(OcclusionCulling);
    app.insert(sun, OcclusionCulling);
    assert_eq!(steady_triangles(&mut app), sunlit);
    app.get_mut::<DirectionalLight>(sun).illuminance = 0.0;
    assert_eq!(steady_triangles(&mut app), unlit);

    // A lamp high above the treetops reaches nothing, and one among them only its neighbours.
    let lamp =
        app.spawn((shadowing_lamp(), Transform::from_translation(eye + vec3(150.0, 58.0, 0.0))));
    assert_eq!(steady_triangles(&mut app), unlit);
    app.insert(lamp, Transform::from_translation(eye + Vec3::X));
    let added = steady_triangles(&mut app) - unlit;
    assert!((1..60_000).contains(&added), "{added}");
}
