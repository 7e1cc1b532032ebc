//! One plant in its other forms: coarser meshes, a sprite, and an exported model.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::imageops::blur;
use wold_flora::Export;
use wold_testkit::prelude::*;
use wold_testkit::{difference, keep};

use crate::studio::{FRONT_LIGHT, Studio, WHOLE_TREE, covered_pixels, green_pixels, moved_share};

#[test]
fn leaves_lit_from_behind_glow_and_far_plants_keep_their_outline() {
    let mut studio = Studio::new_3d();
    studio.world_mut().insert_resource(GlobalAmbientLight::NONE);
    let backlight = DirectionalLight { illuminance: 4000.0, ..default() };
    studio.spawn((backlight, Transform::default().looking_to(Vec3::Z, Vec3::Y)));
    let oak = studio.species("oak");
    let plant = studio.spawn(Plant::new(oak));
    let near = studio.calm_picture();
    let green_share = green_pixels(&near) as f32 / covered_pixels(&near) as f32;
    assert!(green_share > 0.6, "{green_share}");

    // The lens has no perspective, so only the level of detail changes.
    let mut pictures = vec![near];
    for distance in [100.0, 250.0, 600.0] {
        studio.insert(plant, Transform::from_xyz(0.0, 0.0, -distance));
        pictures.push(studio.grown_picture());
    }
    keep("plant_levels", &Vec::from_iter(&pictures));
    for [finer, coarser] in pictures.array_windows() {
        let changed = moved_share(finer, coarser, WHOLE_TREE);
        assert!((0.01..0.3).contains(&changed), "{changed}");
    }
}

#[test]
fn a_forest_is_one_mesh_that_swaps_for_a_sprite_and_back() {
    let mut studio = Studio::new_2d();
    let spruce = studio.species("spruce");
    let forest = studio.spawn((
        Forest2d(spruce, Forest::new(6, 40.0, 1)),
        Transform::from_xyz(-10.0, 0.0, 0.0).with_scale(Vec3::splat(0.5)),
        children![Name::new("the game's own")],
    ));
    let as_mesh = studio.calm_picture();
    assert_eq!(studio.count::<With<Mesh2d>>(), 1);
    assert_eq!(studio.count::<With<Sprite>>(), 0);
    assert!(green_pixels(&as_mesh) > 4000);

    studio.insert(forest, AsSprite::default());
    let as_sprite = studio.picture_in_wind(1.0, 1.0);
    keep("plant_sprite", &[&as_mesh, &as_sprite]);
    assert_eq!(studio.count::<With<Mesh2d>>(), 0);
    assert_eq!(studio.count::<With<Sprite>>(), 1);
    // Filtering makes a sprite softer, so it is their shapes and colours that are compared.
    let apart = difference(&blur(&as_mesh, 1.5), &blur(&as_sprite, 1.5));
    assert!(apart < 2.0, "{apart}");

    studio.remove::<AsSprite>(forest);
    assert!(studio.calm_picture() == as_mesh);

    studio.remove::<Forest2d>(forest);
    assert_eq!(covered_pixels(&studio.grown_picture()), 0);
    assert_eq!(studio.get::<Children>(forest).len(), 1, "the game's own child stays");
}

#[test]
fn an_exported_model_loads_in_bevy_with_its_leaves() {
    let mut studio = Studio::new_3d();
    studio.light(FRONT_LIGHT);
    let oak = studio.species("oak");
    let plant = studio.spawn(Plant::new(oak));
    let grown = studio.calm_picture();
    studio.despawn(plant);

    let file = studio.assets.path("oak.glb");
    Export::default().write(&Dna::species("oak").unwrap(), &file).unwrap();
    let model = WorldAssetRoot(studio.load("oak.glb#Scene0"));
    studio.spawn(model);
    studio.wait_until(|app| app.count::<With<Mesh3d>>() == 2);
    let loaded = studio.grown_picture();
    keep("plant_exported", &[&grown, &loaded]);

    assert!(green_pixels(&loaded) * 10 > covered_pixels(&loaded) * 7);
    let changed = moved_share(&grown, &loaded, WHOLE_TREE);
    assert!(changed < 0.12, "{changed}");
}
