//! Faces in Bevy.

use std::time::Duration;

use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::{Value, json};
use wold_mesh::Node;
use wold_mesh::tools::{GltfFile, write_glb};

use wold_testkit::desk::Desk;
use wold_testkit::desk::{add_sun, difference, flat_world, pose, settled_picture, stage};
use wold_testkit::set::Set;

/// Spawns a file of the set's folder, and waits for its morphs.
fn character(set: &mut Set, face: Face) -> Entity {
    if !set.desk.path("a.glb").exists() {
        set.desk.write("a.glb", wold_sample::character());
    }
    let model = WorldAssetRoot(set.world().load_asset("a.glb#Scene0"));
    let entity = set.world().spawn((model, face)).id();
    set.camera().get_mut::<Camera>().unwrap().is_active = false;
    set.stage.run_until(|stage| stage.app.world().get::<Children>(entity).is_some()).unwrap();
    set.frames(2);
    entity
}

fn weight(set: &mut Set, name: &str) -> f32 {
    let world = set.world();
    let weights = world.query::<&MorphWeights>().iter(world).next().unwrap();
    let names = world
        .resource::<Assets<Mesh>>()
        .get(weights.first_mesh().unwrap())
        .unwrap()
        .morph_target_names()
        .unwrap();
    weights.weights()[names.iter().position(|own| own == name).unwrap()]
}

fn face(set: &mut Set, entity: Entity) -> Mut<'_, Face> {
    set.world().get_mut(entity).unwrap()
}

#[test]
fn a_character_that_streams_in_behind_the_camera_shows_its_expression() {
    let pictures = [("angry", true), ("angry", false), ("", false)].map(|(mood, looks_away)| {
        let property = if mood.is_empty() {
            String::new()
        } else {
            format!("properties.Face = {{ seed = 3, mood = '{mood}' }}")
        };
        let desk = flat_world(&format!(
            "[[object]]\nid = 'a'\nmodel = 'assets/a.glb'\nat = [100, 100]\n{property}"
        ));
        desk.write("w/assets/a.glb", wold_sample::character());
        desk.bake("w");
        let mut stage = stage(&desk, "w/baked", [96, 96], DebugView::Lit);
        stage.app.world_mut().resource_mut::<Time<Virtual>>().pause();
        add_sun(&mut stage);
        if looks_away {
            settled_picture(&mut stage, pose([100.0, 1.5, 100.5], [100.0, 1.5, 200.0]));
        }
        settled_picture(&mut stage, pose([100.0, 1.5, 100.5], [100.0, 1.5, 100.0]))
    });
    assert!(
        difference(&pictures[0], &pictures[1]) < 0.1
            && difference(&pictures[0], &pictures[2]) > 1.0
    );
}

#[test]
fn a_far_face_moves_less_often_and_ends_up_the_same() {
    let outcomes = [2.0, 150.0].map(|metres| {
        let mut set = Set::new(16, |_| ());
        set.world().resource_mut::<Time<Virtual>>().pause();
        let entity = character(&mut set, Face::new(5));
        set.camera()
            .insert(Transform::from_xyz(0.0, 0.0, metres).looking_to(Vec3::Z, Vec3::Y))
            .get_mut::<Camera>()
            .unwrap()
            .is_active = true;
        set.frames(2);
        set.world().resource_mut::<Time<Virtual>>().unpause();
        let mut seen = Vec::from_iter((0..24).map(|frame| {
            if frame == 7 {
                face(&mut set, entity).hit();
            }
            set.frames(1);
            [
                "browDownLeft",
                "eyeSquintLeft",
                "eyeBlinkLeft",
                "mouthSmileLeft",
                "mouthStretchLeft",
                "noseSneerLeft",
            ]
            .map(|name| weight(&mut set, name))
        }));
        seen.dedup();
        face(&mut set, entity).advance(0.0);
        (seen.len(), Vec::from_iter(face(&mut set, entity).shapes().map(|(_, weight)| weight)))
    });
    assert!(outcomes[1].0 >= 3 && outcomes[0].0 >= 2 * outcomes[1].0, "{outcomes:?}");
    assert!(outcomes[0].1.iter().zip(&outcomes[1].1).all(|(near, far)| (near - far).abs() < 0.01));
}

#[test]
fn speech_follows_its_sounds_clock_or_its_loudness_or_goes_on_alone() {
    let mut set = Set::new(16, |app| _ = app.init_asset::<AudioSource>());
    let entity = character(&mut set, Face::new(1));
    set.desk.write("a.tsv", "0.0\tX\r\n2.0\tD\r\n3.0\tX\r\n");
    let cues = set.world().load_asset("a.tsv");
    // Nothing plays this but the test.
    let (player, mut output) = rodio::Player::new();
    player.append(rodio::source::SineWave::new(200.0));
    let sound = set.world().spawn(AudioSink::new(player)).id();
    set.world().entity_mut(entity).insert(Speak::cues(cues.clone()).with_sound(sound));
    set.stage
        .run_until(|stage| stage.app.world().get::<Face>(entity).unwrap().is_speaking())
        .unwrap();
    set.frames(50);
    assert!(weight(&mut set, "jawOpen") < 0.05);
    output.by_ref().take(120_000).for_each(drop);
    set.frames(8);
    assert!(weight(&mut set, "jawOpen") > 0.3);

    set.desk.ffmpeg(&["-f", "lavfi", "-i", "sine=d=1,adelay=1000", "a.ogg"]);
    let source = AudioSource { bytes: set.desk.read("a.ogg").into() };
    let player = AudioPlayer(set.add(source));
    let sound = set.world().spawn(player).id();
    for (line, frames) in [(Speak::cues(cues), 50), (Speak::default().with_sound(sound), 30)] {
        set.world().entity_mut(entity).insert(Face::new(1)).insert(line);
        set.stage
            .run_until(|stage| {
                std::thread::sleep(Duration::from_millis(5));
                stage.app.world().get::<Face>(entity).unwrap().is_speaking()
            })
            .unwrap();
        set.frames(10);
        assert!(weight(&mut set, "jawOpen") < 0.05);
        set.frames(frames - 10);
        assert!(weight(&mut set, "jawOpen") > 0.2);
        set.frames(25);
        assert!(set.world().get::<Speak>(entity).is_none());
    }
}

/// The villager, with other names for its looks and its tongue, an eye bone, and a clip that puts the tongue out.
fn refitted(desk: &Desk) -> Vec<u8> {
    desk.write("a.glb", wold_sample::character());
    let mut scene = GltfFile::open(&desk.path("a.glb"), &desk.path("")).unwrap().read().unwrap();
    for morph in scene.geometries.iter_mut().flat_map(|geometry| &mut geometry.morphs) {
        morph.name = morph
            .name
            .replace("eyeLook", "unused")
            .replace("tongueOut", "Rude")
            .replace("jawOpen", "Gape");
    }
    let node = scene.model.nodes.iter().position(|node| !node.morph_weights.is_empty()).unwrap();
    let names = &scene.geometries[scene.model.nodes[node].parts[0].geometry].morphs;
    let keys =
        names.iter().map(|morph| f32::from(morph.name == "Rude")).collect::<Vec<_>>().repeat(2);
    scene.model.nodes.push(Node { parent: Some(node), ..Node::new("LeftEye".into()) });
    let glb = write_glb(&scene);

    // Wold writes no animations.
    let floats = Vec::from_iter([0.0, 1.0].iter().chain(&keys).flat_map(|key| key.to_le_bytes()));
    desk.write("clip.bin", &floats);
    let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let mut document: Value = serde_json::from_slice(&glb[20..end]).unwrap();
    let mut add = |list: &str, item: Value| {
        let list = document[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    };
    let buffer = add("buffers", json!({"uri": "clip.bin", "byteLength": floats.len()}));
    let view = add("bufferViews", json!({"buffer": buffer, "byteLength": floats.len()}));
    let [input, output] = [(0, 2), (8, keys.len())].map(|(offset, count)| {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "count": count,
            "componentType": 5126, "type": "SCALAR", "min": [0], "max": [1]});
        add("accessors", accessor)
    });
    document["animations"] = json!([{"name": "Jeer", "samplers": [{"input": input, "output": output}],
        "channels": [{"sampler": 0, "target": {"node": node, "path": "weights"}}]}]);
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [whole, own] =
        [20 + text.len() + glb.len() - end, text.len()].map(|bytes| (bytes as u32).to_le_bytes());
    [&glb[..8], &whole, &own, b"JSON", &text, &glb[end..]].concat()
}

#[test]
fn rules_and_mappings_load_reload_and_play_a_models_own_animation() {
    let mut set = Set::new(16, |_| ());
    set.desk.write("a.glb", refitted(&set.desk));
    set.desk.write("rules.toml", "[moods.calm]\nanimation = 'Jeer'\nrepeat = true");
    set.desk.write("names.toml", "[targets]\nGape = 'jawOpen'");
    let mut own = Face::new(1);
    (own.rules, own.mapping, own.target) = (
        Some(set.world().load_asset("rules.toml")),
        Some(set.world().load_asset("names.toml")),
        Some(set.world().spawn(Transform::from_xyz(2.0, 1.5, 5.0)).id()),
    );
    character(&mut set, own);
    let reaches = |set: &mut Set, name: &str| {
        (0..3000).any(|_| {
            set.frames(1);
            weight(set, name) > 0.9
        })
    };
    assert!(reaches(&mut set, "Rude"));
    set.desk.write("rules.toml", "[moods.calm]\npose = { jawOpen = 1 }");
    set.world().resource::<AssetServer>().reload("rules.toml");
    assert!(reaches(&mut set, "Gape"));
    assert!(weight(&mut set, "Rude") < 0.2);
    let world = set.world();
    let sight = world
        .query::<(&Name, &GlobalTransform)>()
        .iter(world)
        .find(|(name, _)| name.as_str() == "LeftEye")
        .unwrap()
        .1
        .back();
    assert!(sight.angle_between(vec3(2.0, 0.0, 5.0)) < 0.08, "{sight:?}");
}
