//! Target names, mapping files and a model's own animations.

use wold_face::{Mapping, Result, Rig};

use super::*;

/// What a target holds before a rig writes.
const UNTOUCHED: f32 = -1.0;

/// The rig of one mesh with these target names, and the text of any mapping file.
fn rig(names: &[&str], mapping: Option<&str>) -> Result<Rig> {
    let mapping = mapping.map(|toml| Mapping::parse(&text(toml))).transpose()?;
    Rig::new(Path::new("a.glb"), &[names], mapping.as_ref())
}

/// The weights that `rig` gives a mesh that has so many `targets`.
fn written(rig: &Rig, face: &Face, mesh: usize, targets: usize) -> Vec<f32> {
    let mut weights = vec![UNTOUCHED; targets];
    rig.write(face, mesh, &mut weights);
    weights
}

/// A face that holds `pose`, which is the inside of a TOML table.
fn posed(pose: &str) -> Face {
    in_mood(plain_face(&format!("moods.posed.pose = {{ {pose} }}")), "posed")
}

/// Asserts that a mesh with the `expected` target names gets the weights beside them.
#[track_caller]
fn assert_writes(face: &Face, mapping: Option<&str>, expected: &[(&str, f32)]) {
    let (names, expected): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
    let found = written(&rig(&names, mapping).unwrap(), face, 0, names.len());
    assert!(largest_gap(&found, &expected) < 1e-3, "{names:?} got {found:?}");
}

#[test]
fn names_are_known_whatever_their_case_prefix_or_side_suffix() {
    for (shape, names) in [
        (
            "eyeBlinkLeft",
            "EyeBlinkLeft EYEBLINKLEFT eye_blink_left eyeBlink_L eyeBlink.L eyeBlinkL",
        ),
        ("eyeBlinkLeft", "blendShape1.eyeBlink_L L_eyeBlink eyeBlinkLeft.001 head:eyeBlinkLeft"),
        ("eyeBlinkRight", "Blink_R blinkRight Fcl_EYE_Close_R vrc.blink_right"),
        ("jawLeft", "jaw_L CC_Base_JawLeft"),
        ("browInnerUp", "browInnerUp_L"),
        ("viseme_aa", "viseme_aa VISEME_AA visemeAA vrc.v_aa aa A Face.M_F00_000_00_Fcl_MTH_A"),
        ("viseme_I", "viseme_I ih viseme_ih Fcl_MTH_I blendShape2.I"),
        ("viseme_E", "ee vrc.v_e"),
        ("viseme_RR", "viseme_RR vrc.v_rr"),
        ("mouthSmile", "mouthSmile happy Joy Fcl_ALL_Joy"),
        ("eyeLookUp", "lookUp eyesLookUp"),
    ] {
        let face = posed(&format!("{shape} = 0.5"));
        for name in names.split(' ') {
            assert_writes(&face, None, &[(name, 0.5), ("Corrective_A", UNTOUCHED)]);
        }
    }
    let face = posed("eyeLookOutLeft = 0.5, eyeLookInRight = 0.5");
    assert_writes(&face, None, &[("LookLeft", 0.5), ("LookRight", 0.0)]);
}

#[test]
fn a_shape_that_a_mesh_has_twice_is_driven_once() {
    let expected = [
        ("mouthOpen", UNTOUCHED),
        ("mouthSmile", UNTOUCHED),
        ("Fcl_ALL_Joy", UNTOUCHED),
        ("jawOpen", 0.5),
        ("mouthSmileLeft", 1.0),
        ("mouthSmileRight", 1.0),
        ("cheekPuff_L", 0.2),
        ("cheekPuff_R", 0.2),
    ];
    assert_writes(&posed("jawOpen = 0.5, mouthSmile = 1, cheekPuff = 0.2"), None, &expected);
}

#[test]
fn a_vrm_face_shows_moods_speaks_and_does_not_blink_through_its_smile() {
    for (name, emotion) in [("angry", 0), ("hurt", 1), ("triumphant", 2), ("surprise", 3)] {
        let rig = rig(&["angry", "sad", "happy", "surprised"], None).unwrap();
        let found = written(&rig, &Face::still(Arc::default(), name).unwrap(), 0, 4);
        assert!(found[emotion] > 0.7 && found.iter().sum::<f32>() <= 1.0, "{name}: {found:?}");
    }
    let expected = [("Fcl_MTH_Joy", UNTOUCHED), ("Fcl_ALL_Joy", 0.7), ("Fcl_EYE_Close", 0.3)];
    assert_writes(&posed("mouthSmile = 0.7, eyeBlink = 1"), None, &expected);
    assert_writes(&posed("viseme_SS = 1"), None, &[("aa", 0.0), ("ih", 0.7)]);
    assert_writes(&posed("jawOpen = 1"), None, &[("aa", 0.7), ("ih", 0.0)]);
}

#[test]
fn a_vrm_expression_is_driven_in_place_of_a_target_of_the_same_meaning() {
    let vowels =
        [("Fcl_MTH_A", UNTOUCHED), ("VRM.a", 1.0), ("Fcl_MTH_O", UNTOUCHED), ("VRM.oh", 0.0)];
    assert_writes(&posed("viseme_aa = 1"), None, &vowels);
    let blinks = [("Fcl_EYE_Close_L", UNTOUCHED), ("VRM.blink_l", 1.0), ("VRM.blinkRight", 1.0)];
    assert_writes(&posed("eyeBlink = 1"), None, &blinks);
}

#[test]
fn each_mesh_without_visemes_speaks_with_its_arkit_shapes() {
    let meshes = [&["jawOpen", "viseme_aa"][..], &["jawOpen", "mouthPressLeft"], &["Belly"]];
    let rig = Rig::new(Path::new("a.glb"), &meshes, None).unwrap();
    let mut face = plain_face("");
    face.speak(speech("0 D\n1 A\n2 X"));
    face.advance(0.5);
    assert_eq!(written(&rig, &face, 0, 2), [0.0, 1.0]);
    assert_eq!(written(&rig, &face, 1, 2), [0.65, 0.0]);
    face.advance(1.0);
    assert_eq!(written(&rig, &face, 1, 2), [0.0, 0.6]);
    assert_eq!(written(&rig, &face, 1, 1), [0.0]);
    assert_eq!(written(&rig, &face, 2, 1), [UNTOUCHED]);
    assert_eq!([1, 2, 3].map(|mesh| rig.drives_mesh(mesh)), [true, false, false]);
}

#[test]
fn a_mapping_covers_other_names() {
    let mapping = "\u{feff}[targets]\r\nGrin = 'mouthSmile'\r\n\"Gape.1\" = { jawOpen = 0.5 }\r\n\
        tongueOut = {}";
    let expected =
        [("Grin", 0.4), ("Gape.1", 0.325), ("tongueOut", UNTOUCHED), ("browInnerUp", 0.0)];
    assert_writes(&posed("mouthSmileLeft = 0.8, viseme_aa = 1"), Some(mapping), &expected);
}

#[test]
fn bad_rigs_and_mappings_get_a_message_that_names_the_cause() {
    let names = ["Key 1", "Grin", "Lid.L"];
    for (mapping, line, cause, help) in [
        (None, None, "known name; they start with `Key 1`, `Grin`", "mapping file"),
        (Some("[targets]\nGrin = 'mouthSmlie'"), Some(2), "unknown shape", "`mouthSmile`"),
        (Some("[targets]\ngrin = 'jawOpen'"), Some(2), "no morph target `grin`", "`Grin`"),
        (Some("[targets]\n\n\"Lid.L\" = 1"), Some(3), "`Lid.L` needs", "jawOpen"),
        (Some("[targets]\nLid.L = 'eyeBlink'"), Some(2), "`Lid` needs", "quote"),
        (Some("[target]"), Some(1), "unknown key", "`targets`"),
    ] {
        assert_error(&rig(&names, mapping).unwrap_err(), line, cause, help);
    }
    assert_error(&rig(&[], None).unwrap_err(), None, "no named morph targets", "targetNames");
}

#[test]
fn a_models_own_animation_plays_as_a_layer() {
    let mut face = in_mood(plain_face("moods.calm.animation = 'Leer'"), "calm");
    let mut rig = rig(&["mouthSmileLeft", "Fangs", "Belly"], None).unwrap();
    assert_error(&rig.check_animations(face.rules()).unwrap_err(), None, "`Leer`", "export");
    rig.add_animation("Leer", 0, &[0.0, 2.0], &[0.0, 0.0, 0.0, 1.0, 0.5, 0.0]).unwrap();
    assert_eq!(rig.check_animations(face.rules()), Ok(()));
    face.advance(1.0);
    assert_eq!(written(&rig, &face, 0, 3), [0.5, 0.25, UNTOUCHED]);
    face.speak(speech("0 A\n2 X"));
    face.advance(1.5);
    assert_eq!(written(&rig, &face, 0, 3), [0.0, 0.5, UNTOUCHED]);
    face.force_mood(Some("afraid"));
    face.advance(1.0);
    assert_eq!(written(&rig, &face, 0, 3), [0.0, 0.0, UNTOUCHED]);

    for (mesh, times, weights, cause) in [
        (1, &[0.0][..], &[0.0; 3][..], "mesh 1"),
        (0, &[0.0], &[0.0; 2], "2 weights for 1 keys of 3 targets"),
        (0, &[1.0, 0.0], &[0.0; 6], "out of order"),
        (0, &[f32::NAN], &[0.0; 3], "not a number"),
    ] {
        assert_error(&rig.add_animation("A", mesh, times, weights).unwrap_err(), None, cause, "");
    }
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn the_makehuman_head_in_the_sample_files_works_with_no_mapping() {
    let folder = std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the sample files");
    let model = Path::new(&folder).join("faces/makehuman_head.glb");
    let bytes = std::fs::read(&model).unwrap();
    // A `.glb` file has its JSON's length at byte 12, and the JSON from byte 20.
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let json: serde_json::Value = serde_json::from_slice(&bytes[20..20 + length]).unwrap();
    let names: Vec<String> =
        serde_json::from_value(json["meshes"][0]["extras"]["targetNames"].clone()).unwrap();
    assert_eq!(names.len(), 67);
    let rig = Rig::new(&model, &[&names], None).unwrap();
    for name in &names {
        // The lips can only close as far as the jaw is open.
        let jaw = if name == "mouthClose" { ", jawOpen = 1" } else { "" };
        let face = posed(&format!("{name} = 0.5{jaw}"));
        let expected: Vec<f32> = names.iter().map(|name| shape(&face, name)).collect();
        assert_eq!(shape(&face, name), 0.5);
        assert_eq!(written(&rig, &face, 0, 67), expected, "{name}");
    }
}
