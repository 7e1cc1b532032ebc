//! What temporal anti-aliasing needs: motion vectors for all that moves, and a dither that changes.

use std::time::Duration;

use bevy::asset::uuid_handle;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass};
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
use bevy::prelude::*;
use bevy::render::camera::TemporalJitter;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{black_pixels, hills, keep};

const SHADER: Handle<Shader> = uuid_handle!("6f0d7b1c-52c4-4a55-8d0e-3b7f0c9a41e2");
const SOURCE: &str = "
#import bevy_pbr::{forward_io::VertexOutput, prepass_utils::prepass_motion_vector}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    return vec4(vec3(f32(length(prepass_motion_vector(in.position, 0u)) > 2e-5)), 1.0);
}
";

/// Paints white each pixel that has a motion vector, and black any other.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct ShowMotion {}

impl Material for ShowMotion {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    fn enable_prepass() -> bool {
        false
    }
}

fn wood() -> ScratchWorld {
    ScratchWorld::from_heights(1.0, 600, "", hills).with_tables(
        "[[vegetation]]\nname = 'birches'\nspecies = 'birch'\nvariants = 1\ndensity = 0.004\n",
    )
}

fn app_in(world: &ScratchWorld) -> HeadlessApp {
    let mut app = world.app_with(Backend::Gpu, [200, 120], DebugView::Lit, |app| {
        app.add_plugins(MaterialPlugin::<ShowMotion>::default());
    });
    app.set_frame_time(Duration::from_millis(50));
    app.resource_mut::<Wind>().strength = 0.0;
    app.look(pose([0.0, hills(0.0, 0.0) + 8.0, 0.0], [0.0, 0.0, -100.0]));
    app
}

fn moving_pixels(app: &mut HeadlessApp, name: &str) -> usize {
    let picture = app.picture().unwrap();
    keep(&format!("motion {name}"), &[&picture]);
    picture.pixels().len() - black_pixels(&picture)
}

#[test]
fn swaying_plants_morphing_ground_and_morph_targets_have_motion_vectors_and_still_things_have_none()
{
    let world = wood();
    let mut app = app_in(&world);
    app.resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(SOURCE, "show_motion"))
        .unwrap();
    let screen = (Mesh3d(app.add_asset(Mesh::from(Rectangle::new(9.0, 9.0)))), NoFrustumCulling);
    let material = MeshMaterial3d(app.add_asset(ShowMotion {}));
    app.spawn((screen, material, Transform::from_xyz(0.0, 0.0, -0.5), ChildOf(app.camera)));
    app.set_on_camera((DepthPrepass, MotionVectorPrepass));
    app.settle().unwrap();
    assert_eq!(moving_pixels(&mut app, "still"), 0);

    app.resource_mut::<Wind>().strength = 1.0;
    for level in [2, 4] {
        app.resource_mut::<VegetationSettings>().levels = [level; 2];
        app.settle().unwrap();
        assert!(moving_pixels(&mut app, &format!("level {level}")) > 1000, "level {level}");
    }

    app.resource_mut::<VegetationSettings>().visible = false;
    app.resource_mut::<TerrainSettings>().error_pixels = 4.0;
    app.settle().unwrap();
    assert_eq!(moving_pixels(&mut app, "coarse"), 0);
    app.resource_mut::<TerrainSettings>().error_pixels = 1.0;
    app.frames(2);
    assert!(moving_pixels(&mut app, "morphing") > 300);

    // A Cook-Torrance face, whose one target moves all of it.
    let mut mesh = Mesh::from(Rectangle::new(1.0, 1.0));
    mesh.set_morph_targets(vec![MorphAttributes::new(Vec3::X, Vec3::ZERO, Vec3::ZERO); 4]);
    let mesh = Mesh3d(app.add_asset(mesh));
    let skin = MeshMaterial3d(app.add_asset(CookTorrance::default().over(default())));
    let weights = |weight: f32| MeshMorphWeights::Value { weights: vec![weight] };
    let face = app.spawn((
        mesh,
        skin,
        weights(0.0),
        Transform::from_xyz(0.0, 0.0, -3.0),
        ChildOf(app.camera),
    ));
    app.settle().unwrap();
    app.wait_until_steady(3, |app| app.is_compiled());
    assert_eq!(moving_pixels(&mut app, "still face"), 0);
    // Taking a picture stops the camera, and Bevy then forgets the weights of the frame before.
    app.frames(3);
    app.insert(face, weights(0.1));
    assert!(moving_pixels(&mut app, "face") > 1000);
}

#[test]
fn the_dither_between_levels_changes_only_under_temporal_anti_aliasing() {
    let world = wood();
    let mut app = app_in(&world);
    app.add_sun(Vec3::NEG_Y);
    app.resource_mut::<VegetationSettings>().detail = 3.0;
    assert!(app.settled_picture() == app.picture().unwrap());

    // With no `TemporalAntiAliasing` to move it, the jitter itself stays 0.
    app.set_on_camera(TemporalJitter::default());
    assert!(app.settled_picture() != app.picture().unwrap());
}
