//! What the wind moves.

use std::ops::Range;

use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::keep;
use wold_testkit::prelude::*;

use crate::studio::{FRONT_LIGHT, Studio, WHOLE_TREE, covered_pixels, green_pixels, moved_share};

// Heights on a birch, in metres.
const ROOTS: Range<f32> = 0.0..0.4;
const MIDDLE: Range<f32> = 6.0..9.0;
const TOP: Range<f32> = 12.0..16.0;

fn assert_wind_moves_tips_and_not_roots(studio: &mut Studio, picture_name: &str) {
    let [calm, calm_later, gale, gale_later] =
        [0.0, 0.0, 1.0, 1.0].map(|strength| studio.picture_in_wind(strength, 0.7));
    keep(picture_name, &[&calm, &gale, &gale_later]);
    assert!(green_pixels(&calm) > 1500);
    assert!(calm == calm_later);
    for (before, after) in [(&calm, &gale), (&gale, &gale_later)] {
        let [roots, middle, top] =
            [ROOTS, MIDDLE, TOP].map(|band| moved_share(before, after, band));
        assert_eq!(roots, 0.0);
        assert!(middle > 0.02, "{middle}");
        assert!(top > middle, "{top} against {middle}");
    }
}

#[test]
fn wind_moves_a_3d_plant_alike_in_every_pass() {
    let mut studio = Studio::new_3d();
    studio.light(FRONT_LIGHT);
    let birch = studio.species("birch");
    studio.spawn(Plant::new(birch));
    assert_wind_moves_tips_and_not_roots(&mut studio, "plant_wind");

    let without_prepasses = studio.grown_picture();
    studio.set_on_camera((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    assert!(moved_share(&without_prepasses, &studio.grown_picture(), WHOLE_TREE) < 0.01);
}

#[test]
fn wind_moves_a_2d_plant() {
    let mut studio = Studio::new_2d();
    let birch = studio.species("birch");
    studio.spawn(Plant2d::new(birch));
    assert_wind_moves_tips_and_not_roots(&mut studio, "plant_wind_2d");
}

#[test]
fn shadows_have_gaps_between_leaves_and_move_with_them() {
    let mut studio = Studio::new_3d();
    studio.light(Vec3::NEG_Z);
    // The tree is behind the camera, which sees only its shadow on a wall.
    let birch = studio.species("birch");
    studio.spawn((Plant::new(birch), Transform::from_xyz(0.0, 0.0, 40.0)));
    let wall = Mesh3d(studio.add_asset(Rectangle::from_length(60.0).into()));
    let whitewash = MeshMaterial3d(studio.add_asset(StandardMaterial::from(Color::WHITE)));
    studio.spawn((wall, whitewash, Transform::from_xyz(0.0, 0.0, 25.0)));

    let [calm, gale] = [0.0, 1.0].map(|strength| studio.picture_in_wind(strength, 0.7));
    keep("plant_shadow", &[&calm, &gale]);
    let shaded = covered_pixels(&calm);
    assert!((1500..5000).contains(&shaded), "{shaded}");
    assert!(moved_share(&calm, &gale, ROOTS) < 0.05);
    assert!(moved_share(&calm, &gale, TOP) > 0.15);
}
