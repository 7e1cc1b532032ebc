//! How moods, reactions, speech and life share the face.

use super::*;

#[test]
fn a_reaction_attacks_holds_and_releases() {
    let mut face =
        plain_face("reactions.puff = { attack = 0.2, hold = 1, release = 2, pose.cheekPuff = 1 }");
    assert!(face.react("puff") && !face.react("huff"));
    for (step, expected) in [(0.1, 0.5), (0.1, 1.0), (1.0, 1.0), (1.0, 0.5), (1.0, 0.0)] {
        face.advance(step);
        assert_near(shape(&face, "cheekPuff"), expected);
        assert_near(face.layers().reaction, expected);
    }
}

#[test]
fn a_hit_on_every_frame_still_winces_at_once() {
    let mut face = plain_face("");
    for _ in 0..16 {
        face.hit();
        face.advance(1.0 / 240.0);
    }
    assert_eq!(face.reactions().next(), Some(("hit", 1.0)));
}

#[test]
fn a_reaction_takes_only_its_own_regions_and_the_higher_priority_wins() {
    let mut face = in_mood(plain_face(""), "angry");
    face.react("eating");
    face.advance(0.5);
    assert_near(shape(&face, "browDownLeft"), 1.0);
    assert_near(shape(&face, "mouthUpperUpLeft"), 0.0);
    face.react("hit");
    face.react("pleased");
    face.advance(0.3);
    assert_near(shape(&face, "cheekPuff") + shape(&face, "mouthSmileLeft"), 0.0);
    assert_near(face.layers().mood, 0.0);
}

#[test]
fn a_smile_shows_through_speech_but_lets_the_lips_close_on_p() {
    // This "p" is shorter than a blend, and than a frame.
    for (cues, at) in [("0 D\n0.5 A\n0.52 D\n1 X", 0.51), ("0 A\n0.04 D\n1 X", 0.1)] {
        let mut face = in_mood(plain_face(""), "triumphant");
        face.speak(speech(cues));
        face.advance(at);
        assert_near(shape(&face, "viseme_PP"), 1.0);
        let mouth = face.shapes().filter(|(name, _)| name.starts_with(['m', 'j']));
        assert_near(mouth.map(|(_, weight)| weight).sum(), 0.0);
        assert_near(shape(&face, "cheekSquintLeft"), 0.8);
        face.advance(0.2);
        assert_near(shape(&face, "viseme_aa"), 1.0);
        assert_near(shape(&face, "jawOpen"), 0.0);
        assert_near(shape(&face, "mouthSmileLeft"), 0.75 * 0.8);
    }
}

#[test]
fn every_p_closes_in_some_frame_at_30_hz() {
    for start in 200..240 {
        let start = start as f32 / 1000.0;
        let mut face = plain_face("");
        face.speak(speech(&format!("0 D\n{start} A\n{} C\n1 X", start + 0.01)));
        let mut most_closed = 0.0_f32;
        for _ in 0..30 {
            face.advance(1.0 / 30.0);
            most_closed = most_closed.max(shape(&face, "viseme_PP"));
        }
        assert_near(most_closed, 1.0);
    }
}

#[test]
fn a_blink_on_closed_eyes_does_not_push_the_lids_through() {
    let asleep = rules("moods.asleep.pose = { eyeBlink = 1, eyeSquint = 0.6 }");
    let mut face = in_mood(Face::new(asleep, 5), "asleep");
    let mut deepest_blink = 0.0_f32;
    for _ in 0..1200 {
        face.advance(1.0 / 60.0);
        deepest_blink = deepest_blink.max(face.layers().blink);
        assert_near(shape(&face, "eyeBlinkLeft"), 1.0);
        assert_near(shape(&face, "eyeSquintLeft"), 0.0);
    }
    assert_near(deepest_blink, 1.0);
}

#[test]
fn each_seed_has_its_own_blinks_at_the_stated_rate_and_its_own_lean() {
    #[derive(Debug, PartialEq)]
    struct Habits {
        /// The frames of one minute in which the lids shut.
        blinks: Vec<u32>,
        /// How much stronger the left brow is than the right.
        lean: f32,
    }
    let habits = |seed| {
        let mut face = in_mood(Face::new(Arc::default(), seed), "angry");
        let mut blinks = Vec::new();
        for frame in 0..3600 {
            let was_shut = face.layers().blink > 0.5;
            face.advance(1.0 / 60.0);
            if !was_shut && face.layers().blink > 0.5 {
                blinks.push(frame);
            }
        }
        Habits { blinks, lean: shape(&face, "browDownLeft") - shape(&face, "browDownRight") }
    };
    let one = habits(1);
    let two = habits(2);
    assert_eq!(one, habits(1));
    assert!(one.blinks != two.blinks && one.lean != two.lean);
    for Habits { blinks, lean } in [one, two] {
        assert!((14..=16).contains(&blinks.len()) && lean.abs() <= 0.15, "{blinks:?} {lean}");
    }
}

#[test]
fn the_eyes_dart_about_their_target_and_stay_in_their_sockets() {
    let mut face = Face::new(Arc::default(), 9);
    face.look(Some([0.3, -0.2]));
    face.advance(1.0);
    let mut yaws = Vec::new();
    for _ in 0..20 {
        face.advance(0.5);
        let [yaw, pitch] = face.gaze();
        assert!((yaw - 0.3).abs() < 0.03 && (pitch + 0.2).abs() < 0.03, "{yaw} {pitch}");
        assert!(shape(&face, "eyeLookOutLeft") > 0.4 && shape(&face, "eyeLookInRight") > 0.4);
        assert_eq!(shape(&face, "eyeLookInLeft") + shape(&face, "eyeLookUpLeft"), 0.0);
        yaws.push(yaw);
    }
    yaws.dedup();
    assert!(yaws.len() > 5);
    face.look(Some([-3.0, 0.0]));
    face.advance(1.0);
    let [yaw, _] = face.gaze();
    assert!((-0.6..-0.55).contains(&yaw));
}

#[test]
fn the_dead_do_not_blink_look_react_or_speak() {
    let mut face = Face::new(Arc::default(), 1);
    face.set_health(0.0);
    face.settle();
    let dead = weights(&face);
    face.hit();
    face.look(Some([0.5, 0.0]));
    face.speak(speech("0 D\n1 X"));
    for _ in 0..300 {
        face.advance(1.0 / 30.0);
        assert_eq!(weights(&face), dead);
    }
}

#[test]
fn a_scene_adds_slight_expression_and_moves_the_mouth_only_without_cues() {
    let scene = "[scenes.plea]\nkeys = [{ at = 0, pose = {} }, \
        { at = 1, pose = { browInnerUp = 1, jawOpen = 0.5 } }, { at = 2, pose = {} }]";
    for (line, jaw) in [(None, 0.5), (Some(speech("0 D\n1.5 X")), 0.0)] {
        let mut face = in_mood(plain_face(scene), "angry");
        assert!(!face.perform("boast", None) && face.perform("plea", line));
        face.advance(1.0);
        assert_near(shape(&face, "browInnerUp"), 0.4);
        assert_near(shape(&face, "browDownLeft"), 0.6);
        assert_near(shape(&face, "jawOpen"), jaw);
        face.advance(0.9);
        assert!(face.is_speaking());
        face.advance(0.5);
        assert!(!face.is_speaking());
        assert_near(shape(&face, "browDownLeft"), 1.0);
    }
}
