//! The lights and the backdrop of a preview.

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use super::camera::OrbitCamera;

/// The squares along each side of the wall behind glass.
const WALL_SQUARES: u32 = 64;
const LIGHT_SQUARE: [u8; 4] = [222, 214, 196, 255];
const DARK_SQUARE: [u8; 4] = [70, 82, 104, 255];

/// Lights the model for `camera`. Glass also gets a chequered wall behind it, to show its refraction.
pub(super) fn spawn(world: &mut World, camera: Entity, has_glass: bool) {
    let orbit = *world.resource::<OrbitCamera>();
    world.insert_resource(ClearColor(Color::srgb_u8(96, 104, 118)));
    let environment = environment_light(&mut world.resource_mut::<Assets<Image>>());
    world.entity_mut(camera).insert((environment, AmbientLight { brightness: 0.0, ..default() }));
    world.spawn(key_light(&orbit));
    world.spawn(back_light());
    if has_glass {
        spawn_wall(world, &orbit);
    }
}

/// Soft light from all sides: cool from above, and dim and warm from below.
fn environment_light(images: &mut Assets<Image>) -> EnvironmentMapLight {
    let above = LinearRgba::rgb(1.5, 1.7, 2.1);
    let sides = LinearRgba::rgb(0.55, 0.55, 0.58);
    let below = LinearRgba::rgb(0.16, 0.13, 0.1);
    let gradient = EnvironmentMapLight::hemispherical_gradient(images, above, sides, below);
    EnvironmentMapLight { intensity: 420.0, ..gradient }
}

/// A warm light from the upper left, whose one shadow cascade is sized to what is framed.
fn key_light(orbit: &OrbitCamera) -> impl Bundle {
    let shadow_distance = 8.0 * orbit.half_size.length();
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 0.01 * shadow_distance,
        maximum_distance: shadow_distance,
        ..default()
    };
    let light = DirectionalLight {
        color: Color::srgb(1.0, 0.96, 0.9),
        illuminance: 3400.0,
        shadow_maps_enabled: true,
        shadow_depth_bias: 0.002 * shadow_distance,
        ..default()
    };
    (light, cascades.build(), Transform::default().looking_to(vec3(0.55, -0.5, -0.75), Vec3::Y))
}

/// A cool light from behind on the right, which casts no shadow.
fn back_light() -> impl Bundle {
    let color = Color::srgb(0.8, 0.88, 1.0);
    let light = DirectionalLight { color, illuminance: 2200.0, ..default() };
    (light, Transform::default().looking_to(vec3(-0.7, -0.25, 0.65), Vec3::Y))
}

/// Spawns an unlit, chequered wall a little behind what is framed.
fn spawn_wall(world: &mut World, orbit: &OrbitCamera) {
    let framed_radius = orbit.half_size.length();
    let mesh = world.add_asset(Rectangle::from_length(16.0 * framed_radius));
    let texture = Some(world.add_asset(checkerboard()));
    let material: Handle<StandardMaterial> =
        world.add_asset(StandardMaterial { base_color_texture: texture, unlit: true, ..default() });
    let distance = orbit.model_radius.min(2.0 * framed_radius);
    let transform = Transform::from_translation(orbit.center - Vec3::Z * distance);
    world.spawn((Mesh3d(mesh), MeshMaterial3d(material), NotShadowCaster, transform));
}

/// An image with one texel for each square of the wall.
fn checkerboard() -> Image {
    let mut texels = Vec::new();
    for row in 0..WALL_SQUARES {
        for column in 0..WALL_SQUARES {
            texels.extend(if (row + column) % 2 == 0 { LIGHT_SQUARE } else { DARK_SQUARE });
        }
    }
    let mut image = Image::new(
        Extent3d { width: WALL_SQUARES, height: WALL_SQUARES, depth_or_array_layers: 1 },
        TextureDimension::D2,
        texels,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    image.sampler = ImageSampler::nearest();
    image
}
