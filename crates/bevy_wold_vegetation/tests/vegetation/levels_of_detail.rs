//! Trees look the same at each level of detail, their own and the ground's.

use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_flora::Export;
use wold_testkit::prelude::*;
use wold_testkit::{left_half, level, right_half};

use crate::{MAGENTA, is_magenta, kept_picture, layer_table, plant_table, still_app};

/// The level of detail at which a tree is an impostor.
const IMPOSTOR: usize = 4;

/// Draws every tree at one level of detail.
fn force_lod(app: &mut HeadlessApp, lod: usize) {
    app.resource_mut::<VegetationSettings>().levels = [lod; 2];
}

/// The topmost row of pixels of two trees.
#[derive(Debug, PartialEq)]
struct Treetops {
    on_spike: i32,
    in_shaft: i32,
}

/// Where the tops of two spruces are drawn: as meshes and as impostors on coarse ground, and on fine ground.
///
/// One stands on a spike and one in a shaft, both of `relief` metres and too narrow for coarse triangles.
fn treetops(relief: f32) -> [Treetops; 3] {
    let spike = vec2(-31.0, 1.0);
    let shaft = vec2(33.0, 1.0);
    let height = |x: f32, z: f32| match vec2(x, z) {
        at if at == spike => relief,
        at if at == shaft => -relief,
        _ => 0.0,
    };
    let trees = [spike, shaft].map(|at| plant_table("spruces", at.x, at.y)).concat();
    let world = ScratchWorld::from_heights(1.0, 600, "", height)
        .with_tables(&layer_table("spruces", &["species = 'spruce'", "density = 0", MAGENTA]))
        .with_layer(&trees);
    let mut app = still_app(&world, Backend::Gpu, [480, 360]);
    app.add_sun_with_shadows(vec3(0.2, -1.0, -0.6));
    app.look(pose([0.0, 12.0, 160.0], [0.0, 10.0, 0.0]));

    let top_row = |half: RgbImage| {
        half.rows().position(|mut row| row.any(|pixel| is_magenta(pixel.0))).unwrap() as i32
    };
    [(1000.0, 2), (1000.0, IMPOSTOR), (1.0, IMPOSTOR)].map(|(error_pixels, lod)| {
        app.resource_mut::<TerrainSettings>().error_pixels = error_pixels;
        force_lod(&mut app, lod);
        let picture = kept_picture(&mut app, &format!("coarse {relief} {error_pixels} {lod}"));
        Treetops { on_spike: top_row(left_half(&picture)), in_shaft: top_row(right_half(&picture)) }
    })
}

#[test]
fn nothing_floats_over_or_sinks_into_coarse_ground() {
    let [meshes, impostors, on_fine_ground] = treetops(6.0);
    let [level_meshes, level_impostors, on_level_ground] = treetops(0.0);
    assert_eq!(meshes, level_meshes);
    assert_eq!(impostors, level_impostors);

    // Six metres are 16 pixels, so the test can tell.
    let rise = on_level_ground.on_spike - on_fine_ground.on_spike;
    let fall = on_fine_ground.in_shaft - on_level_ground.in_shaft;
    assert!((15..=17).contains(&rise), "{rise}");
    assert!((15..=17).contains(&fall), "{fall}");
}

/// Measures of what stands above the horizon, against a magenta sky. Lengths are in pixels.
#[derive(Debug)]
struct Silhouette {
    area: f32,
    /// The standard deviation of its pixels' x.
    width: f32,
    /// How far its centroid is above the horizon.
    height: f32,
    /// Its mean green.
    brightness: f32,
}

impl Silhouette {
    /// Measures a picture whose horizon is its middle row.
    fn of(picture: &RgbImage) -> Self {
        let horizon = picture.height() / 2;
        let mut places = Vec::new();
        let mut green_sum = 0.0;
        for (x, y, pixel) in picture.enumerate_pixels() {
            if y < horizon - 1 && !is_magenta(pixel.0) {
                let [_, green, _] = pixel.0;
                places.push(uvec2(x, y).as_vec2());
                green_sum += f32::from(green);
            }
        }
        let area = places.len() as f32;
        let centroid = places.iter().sum::<Vec2>() / area;
        let variance = places.iter().map(|at| (at.x - centroid.x).powi(2)).sum::<f32>() / area;
        Self {
            area,
            width: variance.sqrt(),
            height: horizon as f32 - centroid.y,
            brightness: green_sum / area,
        }
    }

    /// Whether a change from this to `other` would pass unnoticed.
    fn resembles(&self, other: &Self) -> bool {
        let is_within = |share: f32, from: f32, to: f32| (to / from - 1.0).abs() <= share;
        is_within(0.15, self.area, other.area)
            && is_within(0.1, self.width, other.width)
            && is_within(0.1, self.height, other.height)
            && is_within(0.12, self.brightness, other.brightness)
    }
}

/// The x of the one tree of a layer of the [`arboretum`].
fn tree_x(layer_index: usize) -> f32 {
    layer_index as f32 * 400.0 - 600.0
}

/// Level ground with four trees far apart: one of each of three species, and one from a model file.
fn arboretum() -> ScratchWorld {
    let world = ScratchWorld::from_heights(8.0, 200, "", level);
    let export = Export { triangles: 12_000, ..default() };
    export.write(&Dna::species("oak").unwrap(), &world.source().join("assets/own.glb")).unwrap();

    let layers = [
        ("oak", "species = 'oak'"),
        ("spruce", "species = 'spruce'"),
        ("birch", "species = 'birch'"),
        ("own", "model = 'assets/own.glb'"),
    ];
    let mut tables = String::new();
    let mut trees = String::new();
    for (index, (name, source)) in layers.into_iter().enumerate() {
        tables += &layer_table(name, &[source, "density = 0"]);
        trees += &plant_table(name, tree_x(index), 0.0);
    }
    world.with_tables(&tables).with_layer(&trees)
}

#[test]
fn a_tree_keeps_its_outline_and_brightness_across_each_change_of_level() {
    /// The camera's focal length in pixels, for 45° over 1,000 rows.
    const FOCAL_PIXELS: f32 = 1207.0;

    let world = arboretum();
    let mut app = still_app(&world, Backend::Gpu, [640, 1000]);
    app.world_mut().insert_resource(ClearColor(Color::srgb(1.0, 0.0, 1.0)));
    let cascades = CascadeShadowConfigBuilder {
        maximum_distance: 2000.0,
        first_cascade_far_bound: 70.0,
        ..default()
    };
    app.spawn((
        DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() },
        cascades.build(),
        Transform::default().looking_to(vec3(0.8, -0.6, -0.4), Vec3::Y),
    ));

    let baked = world.open_baked();
    let mut pops = Vec::new();
    for (index, layer) in baked.vegetation_layers().unwrap().iter().enumerate() {
        for (lod, min_pixels) in layer.summary.min_pixels.iter().enumerate() {
            // Stand where the tree changes from this level to the next, and see it at both.
            let distance = layer.summary.size() * FOCAL_PIXELS / min_pixels;
            let foot = vec3(tree_x(index), 0.3, 0.0);
            app.look(pose(foot + Vec3::Z * distance, foot));
            let [finer, coarser] = [lod, lod + 1].map(|shown| {
                force_lod(&mut app, shown);
                let name = format!("level {} {lod} {shown}", layer.name);
                Silhouette::of(&kept_picture(&mut app, &name))
            });
            if !finer.resembles(&coarser) {
                pops.push(format!(
                    "{}, from level {lod}: {finer:.1?} to {coarser:.1?}",
                    layer.name
                ));
            }
        }
    }
    assert!(pops.is_empty(), "{pops:#?}");
}
