//! Refraction, against Snell's law.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::Rgb32FImage;
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, texture};

const SIDE: u32 = 128;
const METRES_PER_PIXEL: f32 = 2.0 / SIDE as f32;

// The channels of a pixel.
const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

fn unlit(color: LinearRgba) -> StandardMaterial {
    StandardMaterial { base_color: color.into(), unlit: true, ..default() }
}

/// A board of squares of a metre, four metres back. Green marks every other one, and blue the upper half.
fn chequerboard() -> HdrScene {
    let mut scene = HdrScene::new(SIDE);
    let squares = scene.add_asset(texture(UVec2::splat(16), |x, y| {
        let green = if (x + y) % 2 == 1 { 255 } else { 0 };
        let blue = if y < 8 { 255 } else { 0 };
        [0, green, blue, 255]
    }));
    scene.spawn_mesh(
        Rectangle::from_length(16.0),
        StandardMaterial { base_color_texture: Some(squares), ..unlit(LinearRgba::WHITE) },
        Transform::from_xyz(0.0, 0.0, -4.0),
    );
    scene
}

/// The x, in metres, of the edge between squares that is nearest to the picture's middle.
fn middle_edge(picture: &Rgb32FImage) -> f32 {
    let is_green = |x: u32| picture.get_pixel(x, 40)[GREEN] > 0.4;
    (1..SIDE)
        .filter(|&x| is_green(x - 1) != is_green(x))
        .map(|x| x as f32 * METRES_PER_PIXEL - 1.0)
        .min_by(|a, b| a.abs().total_cmp(&b.abs()))
        .unwrap()
}

#[test]
fn a_slab_shifts_what_is_behind_it_as_snell_says() {
    let mut scene = chequerboard();
    assert_eq!(middle_edge(&scene.hdr_picture()), 0.0);
    for (ior, thickness, degrees) in [(1.5, 1.0, 45.0_f32), (1.31, 0.6, -30.0), (1.5, 0.3, 20.0)] {
        let incidence = degrees.to_radians();
        let slab = scene.spawn_mesh(
            Cuboid::new(6.0, 6.0, thickness),
            GlassMaterial { ior, ..default() },
            Transform::from_rotation(Quat::from_rotation_y(incidence)),
        );
        let refraction = (incidence.sin() / ior).asin();
        let expected = thickness * (incidence - refraction).sin() / refraction.cos();
        let found = middle_edge(&scene.hdr_picture());
        assert!((found - expected).abs() <= METRES_PER_PIXEL, "{found} is not {expected}");
        scene.despawn(slab);
    }
}

#[test]
fn colour_is_absorbed_by_depth_and_two_faces_reflect() {
    let mut scene = chequerboard();
    let before = scene.hdr_picture();
    let green_column = [32, 96].into_iter().find(|&x| before.get_pixel(x, 32)[GREEN] == 1.0);

    // Each 0.25 m halves the green, and each face reflects 4% of all light.
    let glass = GlassMaterial { color: Color::linear_rgb(1.0, 0.5, 1.0), depth: 0.25, ..default() };
    scene.spawn_mesh(Cuboid::new(6.0, 6.0, 0.5), glass, default());
    let [_, green, blue] = scene.hdr_picture().get_pixel(green_column.unwrap(), 32).0;
    assert!((blue - 0.96 * 0.96).abs() < 0.01, "{blue}");
    assert!((green / blue - 0.25).abs() < 0.01, "{green} and {blue}");
}

#[test]
fn a_ball_turns_it_upside_down_and_what_is_in_front_is_not_bent() {
    for is_perspective in [false, true] {
        let mut scene = chequerboard();
        if is_perspective {
            scene.set_on_camera((Projection::default(), Transform::from_xyz(0.0, 0.0, 2.4)));
        }
        let red_bar = Rectangle::new(0.12, 9.0);
        scene.spawn_mesh(red_bar, unlit(LinearRgba::RED), Transform::from_xyz(0.14, 0.0, 1.0));
        let before = scene.hdr_picture();
        scene.spawn_mesh(Sphere::new(0.7).mesh().uv(96, 48), GlassMaterial::default(), default());
        let after = scene.hdr_picture();
        assert!(after.iter().all(|light| light.is_finite()));

        // Just above and just below the middle, the ball shows the board's other half.
        for row in [56, 71] {
            let behind = before.get_pixel(56, row)[BLUE];
            let opposite = before.get_pixel(56, SIDE - 1 - row)[BLUE];
            let seen = after.get_pixel(56, row)[BLUE];
            assert_ne!(behind, opposite);
            assert!((seen - 0.92 * opposite).abs() < 0.05, "{seen} in row {row}");
        }

        // The bar is where it was, and nowhere else.
        for (before, after) in before.pixels().zip(after.pixels()) {
            let stays_clear = before[RED] == 0.0 && after[RED] < 0.01;
            assert!(before[RED] == after[RED] || stays_clear);
        }
        assert!(after.pixels().filter(|pixel| pixel[RED] == 1.0).count() > 500);
    }
}
