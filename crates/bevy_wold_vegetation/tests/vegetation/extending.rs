//! A game's own shaders on vegetation, and the bending that Wold ships as one.

use std::time::Duration;

use bevy::asset::uuid_handle;
use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass};
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::{VegetationExtension, VegetationExtensionPlugin};
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{count_pixels, crop, difference, level, pixel_share};

use crate::{MAGENTA, is_magenta, kept_picture, layer_table, plant_table};

const SHADER: Handle<Shader> = uuid_handle!("1c7e55a0-9d3b-4f0a-b1d4-6a2e8c0f7b35");
const SOURCE: &str = "
#import wold::vegetation::{
    bindings::Varyings,
    output::PlantOutput,
    plant::{plant_output, plant_pbr, plant_vertex, project},
    types::VertexInput,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> shift: vec4<f32>;

@vertex
fn vertex(in: VertexInput) -> Varyings {
    var plant = plant_vertex(in);
    plant.position += shift.xyz;
    return project(plant);
}

@fragment
fn fragment(in: Varyings) -> PlantOutput {
    var pbr = plant_pbr(in);
    pbr.material.emissive = vec4(1.0, 0.0, 1.0, 0.0);
    return plant_output(in, pbr);
}
";

/// Moves every plant, and makes it glow magenta.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct Shifted {
    #[uniform(100)]
    shift: Vec4,
}

impl MaterialExtension for Shifted {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

#[test]
fn an_extension_moves_and_colours_meshes_and_impostors_even_from_outside_the_frustum() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level)
        .with_tables(&layer_table("oaks", &["species = 'oak'", "density = 0"]))
        .with_layer(&plant_table("oaks", 60.0, 0.0));
    let mut app = world.app_with(Backend::Gpu, [120, 120], DebugView::Lit, |app| {
        app.add_plugins(VegetationExtensionPlugin::<Shifted>::moving_vertices_by(60.0));
    });
    app.resource_mut::<Assets<Shader>>()
        .insert(&SHADER, Shader::from_wgsl(SOURCE, "shifted"))
        .unwrap();
    app.add_sun_with_shadows(Vec3::NEG_Y);
    app.look(pose([0.0, 8.0, 40.0], [0.0, 8.0, 0.0]));
    assert_eq!(count_pixels(&kept_picture(&mut app, "unshifted"), is_magenta), 0);

    app.resource_mut::<VegetationExtension<Shifted>>().shift = Vec4::X * -60.0;
    for level in [1, 4] {
        app.resource_mut::<VegetationSettings>().levels = [level; 2];
        let picture = kept_picture(&mut app, &format!("shifted {level}"));
        // The impostor still faces the camera from where it stood, so it is narrower.
        assert!(pixel_share(&picture, is_magenta) > 0.04, "level {level}");
    }
}

#[test]
fn grass_bends_away_from_a_walker_and_springs_back_and_trees_and_rocks_do_not() {
    let tufts = ["species = 'grass'", "detail = true", "blades = 20", "density = 14", MAGENTA];
    let tables = [
        layer_table("tufts", &tufts),
        layer_table("oaks", &["species = 'oak'", "density = 0"]),
        layer_table("rocks", &["species = 'rock'", "density = 0"]),
    ];
    let world = ScratchWorld::from_heights(1.0, 100, "", level)
        .with_tables(&tables.concat())
        .with_layer(&(plant_table("oaks", 40.0, 0.0) + &plant_table("rocks", 41.5, 0.0)));
    let mut app = world.app_with(Backend::Gpu, [160, 120], DebugView::Lit, |app| {
        app.add_plugins(PlantBendingPlugin);
    });
    app.set_on_camera((DepthPrepass, MotionVectorPrepass));
    app.set_frame_time(Duration::from_millis(100));
    app.resource_mut::<Wind>().strength = 0.0;
    app.resource_mut::<VegetationSettings>().detail = 4.0;
    app.add_sun(vec3(0.2, -1.0, -0.4));
    app.look(pose([0.0, 3.0, 3.0], [0.0, 0.0, 0.0]));
    let upright = kept_picture(&mut app, "upright");

    let middle = |picture: &RgbImage| crop(picture, 60..100, 45..75);
    let far_side = |picture: &RgbImage| crop(picture, 0..160, 0..10);
    let walker = app.spawn(BendsPlants::default());
    let bent = kept_picture(&mut app, "bent");
    assert!(difference(&middle(&bent), &middle(&upright)) > 10.0);
    assert!(far_side(&bent) == far_side(&upright));

    app.insert(walker, Transform::from_xyz(40.5, 0.0, 0.5));
    let springing = app.picture().unwrap();
    assert!(difference(&middle(&springing), &middle(&upright)) > 10.0);
    app.frames(20);
    assert!(app.picture().unwrap() == upright);

    // Only grass is magenta, and from here the tree's foot and the rock show above it.
    app.look(pose([40.7, 1.2, 5.0], [40.7, 1.9, 0.0]));
    let above_grass = |picture: &RgbImage| crop(picture, 0..160, 0..85);
    let pushed = kept_picture(&mut app, "tree pushed");
    app.despawn(walker);
    app.frames(20);
    assert!(above_grass(&pushed) == above_grass(&app.picture().unwrap()));
}
