//! Refraction, against Snell's law.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::Rgb32FImage;

use wold_testkit::set::{Set, texture};

const SIDE: u32 = 128;

fn unlit(color: LinearRgba) -> StandardMaterial {
    StandardMaterial { unlit: true, ..Color::from(color).into() }
}

/// Squares of a metre, four metres back. Green marks every other one, and blue the upper half.
fn chequered() -> Set {
    let mut set = Set::new(SIDE, |_| ());
    let squares = set
        .add(texture([16, 16], |x, y| [0, 255 * ((x + y) % 2) as u8, 255 * u8::from(y < 8), 255]));
    set.spawn(
        Rectangle::from_length(16.0),
        StandardMaterial { base_color_texture: Some(squares), ..unlit(LinearRgba::WHITE) },
        Transform::from_xyz(0.0, 0.0, -4.0),
    );
    set
}

/// The x of the edge between squares that is nearest to the middle.
fn edge(picture: &Rgb32FImage) -> f32 {
    let edges =
        (1..SIDE).filter(|&x| (picture[(x - 1, 40)][1] > 0.4) != (picture[(x, 40)][1] > 0.4));
    edges
        .map(|x| 2.0 * x as f32 / SIDE as f32 - 1.0)
        .min_by(|a, b| a.abs().total_cmp(&b.abs()))
        .unwrap()
}

#[test]
fn a_slab_shifts_what_is_behind_it_as_snell_says() {
    let mut set = chequered();
    assert_eq!(edge(&set.picture()), 0.0);
    for (ior, thickness, degrees) in [(1.5, 1.0, 45.0_f32), (1.31, 0.6, -30.0), (1.5, 0.3, 20.0)] {
        let (mut glass, angle) = (GlassMaterial::default(), degrees.to_radians());
        glass.ior = ior;
        let slab = set.spawn(
            Cuboid::new(6.0, 6.0, thickness),
            glass,
            Transform::from_rotation(Quat::from_rotation_y(angle)),
        );
        let within = (angle.sin() / ior).asin();
        let (found, shift) =
            (edge(&set.picture()), thickness * (angle - within).sin() / within.cos());
        assert!((found - shift).abs() <= 2.0 / SIDE as f32, "{found} is not {shift}");
        set.world().despawn(slab);
    }
}

#[test]
fn colour_is_absorbed_by_depth_and_two_faces_reflect() {
    let (mut set, mut glass) = (chequered(), GlassMaterial::default());
    (glass.color, glass.depth) = (Color::linear_rgb(1.0, 0.5, 1.0), 0.25);
    let before = set.picture();
    set.spawn(Cuboid::new(6.0, 6.0, 0.5), glass, default());
    let at = [(32, 32), (96, 32)].into_iter().find(|&at| before[at][1] == 1.0).unwrap();
    let [_, green, blue] = set.picture()[at].0;
    assert!(
        (blue - 0.96 * 0.96).abs() < 0.01 && (green / blue - 0.25).abs() < 0.01,
        "{green} and {blue}"
    );
}

#[test]
fn a_ball_turns_it_upside_down_and_what_is_in_front_is_not_bent() {
    for is_perspective in [false, true] {
        let mut set = chequered();
        if is_perspective {
            set.camera().insert((Projection::default(), Transform::from_xyz(0.0, 0.0, 2.4)));
        }
        set.spawn(
            Rectangle::new(0.12, 9.0),
            unlit(LinearRgba::RED),
            Transform::from_xyz(0.14, 0.0, 1.0),
        );
        let before = set.picture();
        set.spawn(Sphere::new(0.7).mesh().uv(96, 48), GlassMaterial::default(), default());
        let after = set.picture();
        for at in [(56, 56), (56, 71)] {
            let [own, other] = [at.1, SIDE - 1 - at.1].map(|y| before[(56, y)][2]);
            assert!(own != other && (after[at][2] - 0.92 * other).abs() < 0.05, "{:?}", after[at]);
        }
        assert!(before.pixels().zip(after.pixels()).all(|(before, after)| before[0] == after[0] || before[0] == 0.0 && after[0] < 0.01));
        assert!(
            after.iter().all(|light| light.is_finite())
                && after.pixels().filter(|pixel| pixel[0] == 1.0).count() > 500
        );
    }
}
