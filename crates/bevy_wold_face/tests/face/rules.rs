//! A game's own rules and mappings, on a model that is not rigged as Wold expects.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::{Value, json};
use wold_mesh::Node;
use wold_mesh::tools::{GltfFile, write_glb};
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, ScratchFolder};

use crate::{spawn_character, weight};

/// The villager as a `.glb`, with other names for its tongue and jaw, and an eye bone in place of its gaze morphs.
///
/// Its clip `Jeer` puts the tongue out. The clip's keys are in `clip.bin`, which this writes in `folder`.
fn unusual_character(folder: &ScratchFolder) -> Vec<u8> {
    folder.write("villager.glb", wold_sample::character());
    let file = GltfFile::open(&folder.path("villager.glb"), folder.root()).unwrap();
    let mut scene = file.read().unwrap();
    for morph in scene.geometries.iter_mut().flat_map(|geometry| &mut geometry.morphs) {
        morph.name = morph
            .name
            .replace("eyeLook", "unused")
            .replace("tongueOut", "Rude")
            .replace("jawOpen", "Gape");
    }
    let head = scene.model.nodes.iter().position(|node| !node.morph_weights.is_empty()).unwrap();
    scene.model.nodes.push(Node { parent: Some(head), ..Node::new("LeftEye".into()) });

    let geometry = scene.model.nodes[head].parts[0].geometry;
    let morphs = &scene.geometries[geometry].morphs;
    let tongue_out: Vec<f32> = morphs.iter().map(|morph| f32::from(morph.name == "Rude")).collect();
    edit_json(&write_glb(&scene), |document| add_still_clip(document, folder, head, &tongue_out))
}

/// Adds a clip `Jeer` to a glTF document, which holds a node's morph `weights` for a second.
fn add_still_clip(document: &mut Value, folder: &ScratchFolder, node: usize, weights: &[f32]) {
    const FLOAT: u32 = 5126;
    let times = [0.0, 1.0];
    let keys = weights.repeat(times.len());
    let bytes: Vec<u8> = times.iter().chain(&keys).flat_map(|float| float.to_le_bytes()).collect();
    folder.write("clip.bin", &bytes);

    let mut push = |list: &str, item: Value| {
        let list = document[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    };
    let buffer = push("buffers", json!({ "uri": "clip.bin", "byteLength": bytes.len() }));
    let view = push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }));
    let accessor = |offset: usize, count: usize| {
        json!({
            "bufferView": view, "byteOffset": offset, "count": count,
            "componentType": FLOAT, "type": "SCALAR", "min": [0], "max": [1],
        })
    };
    let input = push("accessors", accessor(0, times.len()));
    let output = push("accessors", accessor(size_of_val(&times), keys.len()));
    document["animations"] = json!([{
        "name": "Jeer",
        "samplers": [{ "input": input, "output": output }],
        "channels": [{ "sampler": 0, "target": { "node": node, "path": "weights" } }],
    }]);
}

/// A copy of a `.glb` whose JSON `edit` has changed.
fn edit_json(glb: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    // A `.glb` starts with its magic, version and length, and then its JSON's length and type.
    const HEADER_BYTES: usize = 20;
    let magic_and_version = &glb[..8];
    let old_json_length = u32::from_le_bytes(glb[12..16].try_into().unwrap());
    let (old_json, binary_chunk) = glb[HEADER_BYTES..].split_at(old_json_length as usize);

    let mut document = serde_json::from_slice(old_json).unwrap();
    edit(&mut document);
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');

    let length = ((HEADER_BYTES + json.len() + binary_chunk.len()) as u32).to_le_bytes();
    let json_length = (json.len() as u32).to_le_bytes();
    [magic_and_version, &length, &json_length, b"JSON", &json, binary_chunk].concat()
}

/// Runs frames until a morph target is nearly at its full weight.
#[track_caller]
fn assert_rises(scene: &mut HdrScene, target: &str) {
    let has_risen = (0..3000).any(|_| {
        scene.frames(1);
        weight(scene, target) > 0.9
    });
    assert!(has_risen, "`{target}` never rose");
}

#[test]
fn rules_and_mappings_load_reload_and_play_a_models_own_animation() {
    let mut scene = HdrScene::new(16);
    let glb = unusual_character(&scene.assets);
    scene.assets.write("rules.toml", "[moods.calm]\nanimation = 'Jeer'\nrepeat = true");
    scene.assets.write("names.toml", "[targets]\nGape = 'jawOpen'");
    let mut face = Face::new(1);
    face.rules = Some(scene.load("rules.toml"));
    face.mapping = Some(scene.load("names.toml"));
    face.target = Some(scene.spawn(Transform::from_xyz(2.0, 1.5, 5.0)));
    spawn_character(&mut scene, &glb, face);
    assert_rises(&mut scene, "Rude");

    scene.assets.write("rules.toml", "[moods.calm]\npose = { jawOpen = 1 }");
    scene.resource::<AssetServer>().reload("rules.toml");
    assert_rises(&mut scene, "Gape");
    assert!(weight(&mut scene, "Rude") < 0.2);

    let mut named = scene.entities_with::<Name>().into_iter();
    let eye = named.find(|&entity| scene.get::<Name>(entity).as_str() == "LeftEye").unwrap();
    let gaze = scene.get::<GlobalTransform>(eye).back();
    assert!(gaze.angle_between(vec3(2.0, 0.0, 5.0)) < 0.08, "{gaze:?}");
}
