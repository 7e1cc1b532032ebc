//! The GPU, `Ground` and Avian give one surface.

use avian3d::prelude::*;
use bevy::asset::uuid_handle;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use bevy_wold::stamps::{Effect, Painting};
use bevy_wold::terrain::{TerrainExtension, TerrainExtensionPlugin};
use wold_core::noise;
use wold_testkit::prelude::*;
use wold_testkit::{hills, level, random_stamp, run_with};

/// The pixels along each side of a picture.
const SIDE: u32 = 160;
/// How many metres below the middle of a survey the altimeter's zero lies.
const FLOOR_DEPTH: f32 = 100.0;

const ALTIMETER_SHADER: Handle<Shader> = uuid_handle!("5b0f4c62-1d1e-4c0b-9a53-7e5d3c1f8a10");
const ALTIMETER_WGSL: &str = "
#import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> floor_height: vec4<f32>;

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let millimetres = u32(round(1000.0 * (in.world_position.y - floor_height.x)));
    // Each channel gets six bits, in the middle of a run of four values so that rounding keeps them.
    let digits = (vec3(millimetres) >> vec3(12u, 6u, 0u)) & vec3(63u);
    let srgb = vec3<f32>(digits * 4u + 2u) / 255.0;
    // This undoes the target's sRGB encoding.
    let linear = select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045));
    // The coverage view is white, and discards holes.
    return vec4(linear, 1.0) * ground_color(in, ground_pbr(in));
}";

/// Draws the ground's height as a colour: its millimetres above a floor, as three digits in base 64.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Altimeter {
    /// The floor's height is in x.
    #[uniform(100)]
    floor: Vec4,
}

impl MaterialExtension for Altimeter {
    fn fragment_shader() -> ShaderRef {
        ALTIMETER_SHADER.into()
    }
}

/// The metres above the altimeter's floor that a pixel shows, unless it shows a hole.
fn altimeter_metres(pixel: [u8; 3]) -> Option<f32> {
    let millimetres = pixel.iter().fold(0, |sum, &channel| sum * 64 + u32::from(channel / 4));
    (pixel != [0; 3]).then_some(millimetres as f32 / 1000.0)
}

/// The height at one place, by each way of finding it. `None` is a hole.
#[derive(Debug)]
struct Reading {
    at: Vec2,
    drawn: Option<f32>,
    queried: Option<f32>,
    by_ground_ray: Option<f32>,
    by_collider_ray: Option<f32>,
}

/// An app that draws heights, with a body at `centre` so that there are colliders.
fn surveyor(world: &ScratchWorld, centre: Vec3) -> HeadlessApp {
    let mut app = world.app_with(Backend::Gpu, [SIDE; 2], DebugView::Coverage, |app| {
        app.add_plugins(PhysicsPlugins::default());
        app.add_plugins(TerrainExtensionPlugin::<Altimeter>::default());
    });
    let shader = Shader::from_wgsl(ALTIMETER_WGSL, "altimeter.wgsl");
    app.resource_mut::<Assets<Shader>>().insert(&ALTIMETER_SHADER, shader).unwrap();
    app.resource_mut::<TerrainExtension<Altimeter>>().floor.x = centre.y - FLOOR_DEPTH;
    app.spawn((RigidBody::Kinematic, Transform::from_translation(centre)));
    app
}

/// Takes a reading for each pixel of a picture from above, which spans `metres` around `centre`.
fn survey(app: &mut HeadlessApp, centre: Vec3, metres: f32) -> Vec<Reading> {
    app.look_down(centre, metres);
    app.frames(10);
    let picture = app.picture().unwrap();
    run_with::<(Ground, SpatialQuery), _>(app.world_mut(), |(ground, colliders)| {
        let mut readings = Vec::new();
        for (x, y, pixel) in picture.enumerate_pixels() {
            let at = centre.xz() + ((uvec2(x, y).as_vec2() + 0.5) / SIDE as f32 - 0.5) * metres;
            let ray = Ray3d::new(vec3(at.x, centre.y + 50.0, at.y), Dir3::NEG_Y);
            let collider_hit =
                colliders.cast_ray(ray.origin, ray.direction, 200.0, true, &default());
            readings.push(Reading {
                at,
                drawn: altimeter_metres(pixel.0).map(|metres| centre.y - FLOOR_DEPTH + metres),
                queried: ground.height(at),
                by_ground_ray: ground.cast_ray(ray, 200.0).map(|hit| hit.position.y),
                by_collider_ray: collider_hit.map(|hit| ray.origin.y - hit.distance),
            });
        }
        readings
    })
}

/// Checks that each way of finding a height is within 2 cm of `Ground::height`, and finds the same holes.
#[track_caller]
fn assert_agree(readings: &[Reading]) {
    for reading in readings {
        for other in [reading.drawn, reading.by_ground_ray, reading.by_collider_ray] {
            let agrees = match (reading.queried, other) {
                (Some(queried), Some(other)) => (queried - other).abs() <= 0.02,
                (queried, other) => queried == other,
            };
            assert!(agrees, "{reading:?}");
        }
    }
}

fn count_holes(readings: &[Reading]) -> usize {
    readings.iter().filter(|reading| reading.queried.is_none()).count()
}

/// Spawns stamps of every shape around `centre`: some mirrored, one painted, and one with sheer walls.
fn spawn_every_kind_of_stamp(app: &mut HeadlessApp, centre: Vec3) {
    for number in 0..24 {
        let (stamp, mut transform) = random_stamp(3, number, 7.0);
        transform.translation.y += centre.y;
        if number % 3 == 0 {
            transform.scale = vec3(-0.7, 1.0, 1.2);
        }
        app.spawn((stamp, transform));
    }

    let texels: Vec<u8> =
        (0..8 * 8 * 4).map(|index| (255.0 * noise::unit(1, index, 0)) as u8).collect();
    let painting = Painting::new(8, 8, &texels).unwrap();
    let channels = [Some(Effect::Level), Some(Effect::Depth), None, Some(Effect::Hole)];
    let painted = Stamp::painted(vec2(6.0, 5.0), painting, channels).depth(1.0);
    app.stamp(painted, centre + vec3(3.0, 1.0, 3.0));

    app.stamp(Stamp::rectangle(2.0, 3.0).depth(1.0).soft(0.0), centre.round() - 4.0);
}

#[test]
fn heights_agree_within_2_cm_also_3000_m_up_and_on_any_grid() {
    let road = "[[road]]\nid = 'r'\npoints = [[-30, -20], [0, 3], [25, -10]]\nwidth = 3";
    for (altitude, spacing) in [(0.0, 1.0), (3000.0, 1.0), (3000.0, 30.0), (-50.0, 0.125)] {
        let untouched_height = |x: f32, z: f32| altitude + hills(x, z);
        let world = ScratchWorld::from_heights(spacing, 100, road, untouched_height);
        let centre = vec3(-0.013, altitude, 0.021);
        let mut app = surveyor(&world, centre);
        spawn_every_kind_of_stamp(&mut app, centre);

        let readings = survey(&mut app, centre, 16.0);
        assert_agree(&readings);
        assert!(count_holes(&readings) > 500);
        let reshaped = readings.iter().filter(|Reading { at, drawn, .. }| {
            drawn.is_some_and(|height| (height - untouched_height(at.x, at.y)).abs() > 0.3)
        });
        assert!(reshaped.count() > readings.len() / 4, "stamps must show, or this proves nothing");
    }
}

#[test]
fn all_agree_on_a_hole_of_one_cell_and_on_its_edge() {
    let world = ScratchWorld::from_heights(1.0, 100, "", hills);
    let centre = vec3(-20.5, 0.0, -30.5);
    let mut app = surveyor(&world, centre);

    app.stamp(Stamp::rectangle(1.0, 1.0).hole(), centre);
    let readings = survey(&mut app, centre, 2.0);
    assert_agree(&readings);
    // Pixels are 1.25 cm wide, so the hole is 80 of them a side.
    assert_eq!(count_holes(&readings), 80 * 80);

    app.stamp(Stamp::circle(0.41).hole(), centre + 0.45);
    let readings = survey(&mut app, centre, 2.0);
    assert_agree(&readings);
    assert!(count_holes(&readings) > 80 * 80 + 1500);
}

#[test]
fn a_slope_has_no_step_at_the_edges_of_windows() {
    let world = ScratchWorld::from_heights(1.0, 300, "", level);
    let centre = vec3(-30.0, 0.0, -10.0);
    let mut app = surveyor(&world, centre);
    app.stamp(Stamp::circle(110.0).soft(110.0).depth(20.0), centre + vec3(20.0, 0.0, 30.0));

    // A small picture of this much ground spans four levels of the mask clipmap.
    for reading in survey(&mut app, centre, 120.0) {
        assert!((reading.drawn.unwrap() - reading.queried.unwrap()).abs() < 0.25, "{reading:?}");
    }
}
