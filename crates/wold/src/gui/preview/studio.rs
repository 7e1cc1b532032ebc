//! The lights, the backdrop and the camera of a preview.

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use wold_mesh::tools::Scene;

/// What the camera circles.
#[derive(Resource, Clone, Copy)]
pub(super) struct View {
    middle: Vec3,
    half: Vec3,
    /// How far the whole model reaches from that middle.
    reach: f32,
    pub(super) turn: Vec2,
    pub(super) zoom: f32,
}

impl View {
    /// Of a slot's meshes, or else of those with morphs if it is `of_face`, or else of all.
    pub(super) fn of(scene: &Scene, slot: Option<&str>, of_face: bool, yaw: f32) -> Self {
        let (turn, matrices) =
            (Mat4::from_rotation_y(yaw.to_radians()), scene.model.model_from_nodes());
        let bounds = |is_all: bool| {
            let parts = scene.model.nodes.iter().zip(&matrices).flat_map(|(node, matrix)| {
                node.parts.iter().map(move |part| {
                    (part, if node.skin.is_some() { turn } else { turn * *matrix })
                })
            });
            let framed = parts.filter(|(part, _)| {
                is_all
                    || slot.map_or(
                        !of_face || !scene.geometries[part.geometry].morphs.is_empty(),
                        |slot| scene.materials[part.material].0 == slot,
                    )
            });
            let places = framed.flat_map(|(part, matrix)| {
                scene.geometries[part.geometry]
                    .positions
                    .iter()
                    .map(move |&place| [matrix.transform_point3(place.into()); 2])
            });
            places
                .reduce(|[low, high], [at, _]| [low.min(at), high.max(at)])
                .unwrap_or([Vec3::NEG_ONE, Vec3::ONE])
        };
        let ([low, high], whole) = (bounds(false), bounds(true));
        let middle = low.midpoint(high);
        Self {
            middle,
            half: ((high - low) / 2.0).max(Vec3::splat(1e-4)),
            reach: (middle - whole[0]).max(whole[1] - middle).length().max(1e-3),
            turn: Vec2::ZERO,
            zoom: 1.0,
        }
    }
}

/// Glass gets a chequered wall to bend.
pub(super) fn furnish(world: &mut World, camera: Entity, has_glass: bool) {
    let view = *world.resource::<View>();
    let [top, side, bottom] = [[1.5, 1.7, 2.1], [0.55, 0.55, 0.58], [0.16, 0.13, 0.1]]
        .map(LinearRgba::from_f32_array_no_alpha);
    let around = EnvironmentMapLight {
        intensity: 420.0,
        ..EnvironmentMapLight::hemispherical_gradient(
            &mut world.resource_mut::<Assets<Image>>(),
            top,
            side,
            bottom,
        )
    };
    world.entity_mut(camera).insert((around, AmbientLight { brightness: 0.0, ..default() }));
    world.insert_resource(ClearColor(Color::srgb_u8(96, 104, 118)));
    let far = 8.0 * view.half.length();
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 0.01 * far,
        maximum_distance: far,
        ..default()
    }
    .build();
    let key = DirectionalLight {
        color: Color::srgb(1.0, 0.96, 0.9),
        illuminance: 3400.0,
        shadow_maps_enabled: true,
        shadow_depth_bias: 0.002 * far,
        ..default()
    };
    world.spawn((key, cascades, Transform::default().looking_to(vec3(0.55, -0.5, -0.75), Vec3::Y)));
    world.spawn((
        DirectionalLight { color: Color::srgb(0.8, 0.88, 1.0), illuminance: 2200.0, ..default() },
        Transform::default().looking_to(vec3(-0.7, -0.25, 0.65), Vec3::Y),
    ));
    if has_glass {
        let texels = (0..64 * 64).flat_map(|index| {
            if (index + index / 64) % 2 == 0 { [222, 214, 196, 255] } else { [70, 82, 104, 255] }
        });
        let image = Image::new(
            Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
            TextureDimension::D2,
            texels.collect(),
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::default(),
        );
        let image = world.add_asset(Image { sampler: ImageSampler::nearest(), ..image });
        let wall = (
            Mesh3d(world.add_asset(Rectangle::from_length(16.0 * view.half.length()))),
            MeshMaterial3d::<StandardMaterial>(
                world.add_asset(StandardMaterial { unlit: true, ..image.into() }),
            ),
        );
        world.spawn((
            wall,
            NotShadowCaster,
            Transform::from_translation(
                view.middle - Vec3::Z * view.reach.min(2.0 * view.half.length()),
            ),
        ));
    }
}

pub(super) fn aim(
    view: Res<View>,
    camera: Single<(&mut Transform, &mut Projection), With<Camera3d>>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let Projection::Perspective(lens) = &mut *projection else { return };
    let away = view.zoom
        * (1.15 * view.half.y.max(view.half.x / lens.aspect_ratio) / (lens.fov / 2.0).tan()
            + 0.7 * view.half.z);
    let rotation = Quat::from_euler(EulerRot::YXZ, view.turn.x, view.turn.y, 0.0);
    (lens.near, *transform) = (
        0.02 * away,
        Transform::from_translation(view.middle + rotation * Vec3::Z * away)
            .with_rotation(rotation),
    );
}
