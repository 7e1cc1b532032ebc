//! What the turtle draws for each symbol.

use glam::{Vec3, vec3};
use wold_flora::{Drawing, Space};

/// What an axiom draws, with turns of 90°. More settings may follow it, on lines of their own.
fn drawing(lines: &str, space: Space) -> Drawing {
    crate::grammar(&format!("angle: 90\naxiom: {lines}"))
        .unwrap()
        .derive(1, space)
        .unwrap()
        .draw()
        .unwrap()
}

#[track_caller]
fn assert_ends_at(lines: &str, space: Space, expected: Vec3) {
    let [_, end] = drawing(lines, space).lines().last().unwrap();
    assert!(end.distance(expected) < 1e-4, "{lines} ends at {end}");
}

#[test]
fn turns_pitches_and_rolls_go_as_in_the_book() {
    let ends = [
        ("+F", -Vec3::X),
        ("-F(2)", Vec3::X * 2.0),
        ("&F", -Vec3::Z),
        ("^F", Vec3::Z),
        ("|F", -Vec3::Y),
        ("/+F", Vec3::Z),
        ("\\+F", -Vec3::Z),
        ("f[+F]G", Vec3::Y * 2.0),
        ("&/(33)$+F", -Vec3::X),
        ("[F%F[F]F]", Vec3::Y),
        ("+(30)F", vec3(-0.5, 0.75_f32.sqrt(), 0.0)),
    ];
    for (lines, end) in ends {
        assert_ends_at(lines, Space::Solid, end);
    }
}

#[test]
fn the_flat_turtle_stays_in_the_plane() {
    assert_ends_at("&F", Space::Flat, -Vec3::X);
    assert_ends_at("/(170)+F", Space::Flat, Vec3::X);
    assert!(
        drawing("?(40)F/(50)&(20)FF\ntropism: 1,0,1,0.5", Space::Flat)
            .lines()
            .all(|[_, end]| end.z == 0.0)
    );
}

#[test]
fn tropism_bends_each_step_by_how_square_it_is_to_the_pull() {
    assert_ends_at("-FF\ntropism: 0,-1,0,0.75", Space::Solid, vec3(1.8, -0.6, 0.0));
    assert_ends_at("FF\ntropism: 0,-1,0,0.75", Space::Solid, Vec3::Y * 2.0);
    assert_ends_at("-_(-0.75)FF", Space::Solid, vec3(1.8, 0.6, 0.0));
}

#[test]
fn polygons_take_their_corners_from_steps_and_dots() {
    let square = [Vec3::ZERO, Vec3::Y, vec3(1.0, 1.0, 0.0), Vec3::X];
    for lines in ["{f-f-f}", "{.G.-G.-G.}", "{.[G.[-G.]][-G.]}"] {
        assert_eq!(Vec::from_iter(drawing(lines, Space::Solid).polygons()), [square], "{lines}");
    }
}
