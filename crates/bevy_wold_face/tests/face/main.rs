//! Faces on models.

mod expressions;
mod rules;
mod speech;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, morph_weight};

/// Spawns the bytes of a `.glb` with a face, and waits for its morphs. It turns the camera off.
fn spawn_character(scene: &mut HdrScene, glb: &[u8], face: Face) -> Entity {
    scene.assets.write("character.glb", glb);
    let model = WorldAssetRoot(scene.load("character.glb#Scene0"));
    let character = scene.spawn((model, face));
    scene.activate(false);
    scene.wait_until(|app| app.has::<Children>(character));
    scene.frames(2);
    character
}

/// The weight of one of the character's morph targets.
fn weight(scene: &mut HdrScene, target: &str) -> f32 {
    morph_weight(scene.world_mut(), target)
}
