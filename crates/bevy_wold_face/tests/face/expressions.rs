//! Expressions on characters that are out of view, or far away.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, OVER_THE_SHOULDER, difference};

use crate::{spawn_character, weight};

const EYE: Vec3 = vec3(100.0, 1.5, 100.5);
const HEAD: Vec3 = vec3(100.0, 1.5, 100.0);

/// A world with one character, whose table has `properties` as its last line.
fn world_with_character(properties: &str) -> ScratchWorld {
    let world = ScratchWorld::unbaked(200.0, 20.0, 0.0);
    world.write("assets/a.glb", wold_sample::character());
    let object = "[[object]]\nid = 'a'\nmodel = 'assets/a.glb'\nat = [100, 100]";
    world.with_layer(&format!("{object}\n{properties}"))
}

/// A picture of the character's head, in a paused game that has loaded while looking at `first_target`.
fn portrait(world: &ScratchWorld, first_target: Vec3) -> RgbImage {
    let mut app = world.app(Backend::Gpu, [96, 96], DebugView::Lit);
    app.pause();
    app.add_sun(OVER_THE_SHOULDER);
    app.picture_from(pose(EYE, first_target));
    app.picture_from(pose(EYE, HEAD))
}

#[test]
fn a_character_that_streams_in_behind_the_camera_shows_its_expression() {
    let angry = world_with_character("properties.Face = { seed = 3, mood = 'angry' }");
    let loaded_behind = portrait(&angry, EYE + Vec3::Z * 100.0);
    let loaded_in_view = portrait(&angry, HEAD);
    let faceless = portrait(&world_with_character(""), HEAD);
    assert!(difference(&loaded_behind, &loaded_in_view) < 0.1);
    assert!(difference(&loaded_behind, &faceless) > 1.0);
}

/// What a face did over 24 frames in which it was hit.
#[derive(Debug)]
struct Flinch {
    /// How many different poses its mesh had.
    pose_count: usize,
    /// The weights of all its shapes at the end.
    last_weights: Vec<f32>,
}

fn flinch_at_distance(metres: f32) -> Flinch {
    const WATCHED: [&str; 6] = [
        "browDownLeft",
        "eyeSquintLeft",
        "eyeBlinkLeft",
        "mouthSmileLeft",
        "mouthStretchLeft",
        "noseSneerLeft",
    ];
    let mut scene = HdrScene::new(16);
    scene.pause();
    let character = spawn_character(&mut scene, &wold_sample::character(), Face::new(5));
    scene.set_on_camera(Transform::from_xyz(0.0, 0.0, metres).looking_to(Vec3::Z, Vec3::Y));
    scene.activate(true);
    scene.frames(2);
    scene.resource_mut::<Time<Virtual>>().unpause();

    let mut poses = Vec::new();
    for frame in 0..24 {
        if frame == 7 {
            scene.get_mut::<Face>(character).hit();
        }
        scene.frames(1);
        poses.push(WATCHED.map(|target| weight(&mut scene, target)));
    }
    poses.dedup();

    // This catches up with the time that a far face has saved.
    let mut face = scene.get_mut::<Face>(character);
    face.advance(0.0);
    Flinch {
        pose_count: poses.len(),
        last_weights: face.shapes().map(|(_, weight)| weight).collect(),
    }
}

#[test]
fn a_far_face_moves_less_often_and_ends_up_the_same() {
    let near = flinch_at_distance(2.0);
    let far = flinch_at_distance(150.0);
    assert!(far.pose_count >= 3, "{far:?}");
    assert!(near.pose_count >= 2 * far.pose_count, "{near:?} against {far:?}");
    for (near, far) in near.last_weights.iter().zip(&far.last_weights) {
        assert!((near - far).abs() < 0.01);
    }
}
