//! The GPU, `Ground` and Avian give one surface.

use avian3d::prelude::*;
use bevy::asset::uuid_handle;
use bevy::ecs::system::SystemState;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use bevy_wold::stamps::{Effect, Painting};
use bevy_wold::terrain::{TerrainExtension, TerrainExtensionPlugin};
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::land::*;

const PIXELS: u32 = 160;
const SHADER: Handle<Shader> = uuid_handle!("5b0f4c62-1d1e-4c0b-9a53-7e5d3c1f8a10");

/// Shows millimetres above `floor` in six bits each of red, green and blue, whose odd values
/// survive rounding.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Altimeter {
    #[uniform(100)]
    floor: Vec4,
}

impl MaterialExtension for Altimeter {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

const SOURCE: &str = "
#import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}
@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> floor_height: vec4<f32>;
@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let millimetres = u32(round(1000.0 * (in.world_position.y - floor_height.x)));
    let srgb = vec3<f32>(((vec3(millimetres) >> vec3(12u, 6u, 0u)) & vec3(63u)) * 4u + 2u) / 255.0;
    let linear = select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045));
    return vec4(linear, 1.0) * ground_color(in, ground_pbr(in));
}";

/// A stage that shows heights, with a body at `centre` so that there are colliders.
fn survey(land: &Land, centre: Vec3) -> HeadlessApp {
    let mut stage = land.stage_with(Backend::Gpu, [PIXELS; 2], DebugView::Coverage, |app| {
        app.add_plugins(TerrainExtensionPlugin::<Altimeter>::default());
    });
    let world = stage.app.world_mut();
    world
        .resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(SOURCE, "altimeter.wgsl"))
        .unwrap();
    world.resource_mut::<TerrainExtension<Altimeter>>().floor.x = centre.y - 100.0;
    world.spawn((RigidBody::Kinematic, Transform::from_translation(centre)));
    stage
}

/// For each pixel of a picture from above: its place, and the height by GPU, query, ray and Avian.
fn readings(stage: &mut HeadlessApp, centre: Vec3, metres: f32) -> Vec<(Vec2, [Option<f32>; 4])> {
    look_down(stage, centre, metres);
    frames(stage, 10);
    let picture = stage.picture().unwrap();
    let world = stage.app.world_mut();
    let mut state = SystemState::<(Ground, SpatialQuery)>::new(world);
    let (ground, solids) = state.get(world).unwrap();
    let reading = |(x, y, pixel): (u32, u32, &image::Rgb<u8>)| {
        let at = centre.xz() + ((vec2(x as f32, y as f32) + 0.5) / PIXELS as f32 - 0.5) * metres;
        let millimetres = pixel.0.iter().fold(0, |sum, &channel| sum * 64 + u32::from(channel / 4));
        let ray = Ray3d::new(vec3(at.x, centre.y + 50.0, at.y), Dir3::NEG_Y);
        (
            at,
            [
                (pixel.0 != [0; 3]).then_some(centre.y - 100.0 + millimetres as f32 / 1000.0),
                ground.height(at),
                ground.cast_ray(ray, 200.0).map(|hit| hit.position.y),
                solids
                    .cast_ray(ray.origin, ray.direction, 200.0, true, &default())
                    .map(|hit| ray.origin.y - hit.distance),
            ],
        )
    };
    picture.enumerate_pixels().map(reading).collect()
}

/// Returns how many pixels are holes.
fn assert_agree(readings: &[(Vec2, [Option<f32>; 4])]) -> usize {
    for (at, heights) in readings {
        let agrees = |other: &Option<f32>| {
            other.zip(heights[1]).map_or(*other == heights[1], |(a, b)| (a - b).abs() <= 0.02)
        };
        assert!(
            heights.iter().all(agrees),
            "at {at}, the GPU, `Ground`, its ray and Avian give {heights:?}"
        );
    }
    readings.iter().filter(|(_, heights)| heights[1].is_none()).count()
}

#[test]
fn heights_agree_within_2_cm_also_3000_m_up_and_on_any_grid() {
    for (altitude, spacing) in [(0.0, 1.0), (3000.0, 1.0), (3000.0, 30.0), (-50.0, 0.125)] {
        let road = "[[road]]\nid = 'r'\npoints = [[-30, -20], [0, 3], [25, -10]]\nwidth = 3";
        let land = Land::spaced(spacing, 100, road, |x, z| altitude + hills(x, z));
        let centre = vec3(-0.013, altitude, 0.021);
        let mut stage = survey(&land, centre);
        for number in 0..24 {
            let (stamp, mut transform) = random_stamp(3, number, 7.0);
            transform.translation.y += altitude;
            transform.scale = if number % 3 == 0 { vec3(-0.7, 1.0, 1.2) } else { Vec3::ONE };
            stage.app.world_mut().spawn((stamp, transform));
        }
        let texels: Vec<u8> =
            (0..64 * 4).map(|index| (255.0 * noise::unit(1, index, 0)) as u8).collect();
        let channels = [Some(Effect::Level), Some(Effect::Depth), None, Some(Effect::Hole)];
        put(
            &mut stage,
            Stamp::painted(vec2(6.0, 5.0), Painting::new(8, 8, &texels).unwrap(), channels)
                .depth(1.0),
            centre + vec3(3.0, 1.0, 3.0),
        );
        put(&mut stage, Stamp::rectangle(2.0, 3.0).depth(1.0).soft(0.0), centre.round() - 4.0);
        let readings = readings(&mut stage, centre, 16.0);
        assert!(assert_agree(&readings) > 500);
        let moved = readings.iter().filter(|(at, heights)| {
            heights[0].is_some_and(|height| (height - altitude - hills(at.x, at.y)).abs() > 0.3)
        });
        assert!(
            moved.count() > readings.len() / 4,
            "the stamps must show, or this test proves nothing"
        );
    }
}

#[test]
fn all_agree_on_a_hole_of_one_cell_and_on_its_edge() {
    let land = Land::new(100, "", hills);
    let centre = vec3(-20.5, 0.0, -30.5);
    let mut stage = survey(&land, centre);
    put(&mut stage, Stamp::rectangle(1.0, 1.0).hole(), centre);
    // Pixels are 1.25 cm wide, so the hole is 80 of them a side.
    assert_eq!(assert_agree(&readings(&mut stage, centre, 2.0)), 80 * 80);
    put(&mut stage, Stamp::circle(0.41).hole(), centre + 0.45);
    assert!(assert_agree(&readings(&mut stage, centre, 2.0)) > 80 * 80 + 1500);
}

#[test]
fn a_slope_has_no_step_at_the_edges_of_windows() {
    let land = Land::new(300, "", |_, _| 0.0);
    let centre = vec3(-30.0, 0.0, -10.0);
    let mut stage = survey(&land, centre);
    put(&mut stage, Stamp::circle(110.0).soft(110.0).depth(20.0), centre + vec3(20.0, 0.0, 30.0));
    // A small picture of this much ground spans four windows.
    for (at, [drawn, queried, ..]) in readings(&mut stage, centre, 120.0) {
        assert!(
            (drawn.unwrap() - queried.unwrap()).abs() < 0.25,
            "at {at}: {drawn:?} against {queried:?}"
        );
    }
}
