//! From the game's state to a mood.

use super::*;

/// Runs for some seconds at 60 Hz with `each` before every frame, and lists the moods gone into.
fn moods_over(face: &mut Face, seconds: u32, mut each: impl FnMut(&mut Face, u32)) -> Vec<String> {
    let mut moods = vec![face.mood().to_owned()];
    for frame in 0..seconds * 60 {
        each(face, frame);
        face.advance(1.0 / 60.0);
        moods.push(face.mood().to_owned());
    }
    moods.dedup();
    moods.split_off(1)
}

#[test]
fn a_scripted_fight_gives_the_expected_moods() {
    let mut face = Face::new(Arc::default(), 3);
    assert_eq!(face.mood(), "calm");
    let mut scene = |seconds, each: fn(&mut Face)| moods_over(&mut face, seconds, |f, _| each(f));
    assert_eq!(scene(3, |face| assert!(face.set_input("threat", 1.0))), ["alert"]);
    assert_eq!(scene(3, Face::fight), ["angry"]);
    let wounded = |face: &mut Face| {
        face.set_health(0.15);
        face.hit();
    };
    assert_eq!(scene(3, wounded), ["afraid"]);
    assert_eq!(scene(1, |face| assert!(face.mark("victory"))), ["triumphant"]);
    assert_eq!(scene(20, |face| assert!(face.set_input("threat", 0.0))), ["hurt"]);
    let healed = |face: &mut Face| {
        face.set_health(1.0);
        face.set_input("stamina", 0.0);
    };
    assert_eq!(scene(3, healed), ["exhausted"]);
    assert_eq!(scene(3, |face| assert!(face.set_input("stamina", 1.0))), ["calm"]);
    assert_eq!(scene(1, |face| face.set_health(0.0)), ["dead"]);
}

#[test]
fn a_face_stays_wary_after_a_fight() {
    let mut face = Face::new(Arc::default(), 3);
    face.fight();
    assert_eq!(moods_over(&mut face, 20, |_, _| ()), ["angry", "alert", "calm"]);
}

#[test]
fn health_that_wavers_around_any_threshold_changes_the_mood_at_most_once() {
    let rules = Arc::new(Rules::default());
    for (percent, is_fighting) in (6..95).flat_map(|percent| [(percent, false), (percent, true)]) {
        let waver = |face: &mut Face, frame: u32| {
            // Slower than the least duration, so that only hysteresis can pass.
            face.set_health(percent as f32 / 100.0 + 0.05 * libm::sinf(frame as f32 / 40.0));
            if is_fighting {
                face.fight();
            }
        };
        let mut face = Face::new(rules.clone(), 1);
        waver(&mut face, 0);
        face.settle();
        let moods = moods_over(&mut face, 15, waver);
        assert!(moods.len() <= 1, "at {percent}%: {moods:?}");
    }
}

#[test]
fn a_mood_lasts_its_least_duration_unless_an_urgent_one_comes() {
    let mut face = plain_face("moods.exhausted.least = 4");
    face.set_input("stamina", 0.0);
    face.advance(0.5);
    face.set_input("stamina", 1.0);
    let mut dying = face.clone();
    face.advance(3.3);
    assert_eq!(face.mood(), "exhausted");
    face.advance(0.5);
    assert_eq!(face.mood(), "calm");

    dying.set_health(0.0);
    dying.advance(0.11);
    assert_eq!(dying.mood(), "dead");
}

#[test]
fn a_forced_mood_holds_until_it_is_let_go() {
    let mut face = in_mood(plain_face(""), "afraid");
    assert_near(shape(&face, "eyeWideLeft"), 1.0);
    assert!(!face.force_mood(Some("smug")));
    face.advance(30.0);
    assert_eq!(face.mood(), "afraid");
    face.force_mood(None);
    face.advance(0.5);
    assert_eq!(face.mood(), "calm");
    assert_near(face.moods().map(|mood| mood.weight).sum(), 1.0);
    let calm = face.moods().find(|mood| mood.name == "calm").unwrap();
    assert!(calm.score == 0.2 && calm.weight > 0.1 && calm.weight < 0.9, "{calm:?}");
}

#[test]
fn new_rules_keep_the_state_and_take_up_inputs_that_were_set_before() {
    let mut face = plain_face("");
    face.fight();
    assert!(!face.set_input("ale", 1.0));
    face.advance(2.0);
    face.set_rules(rules("inputs.ale = 0\n[moods.drunk]\nscore = 2\nwhen.ale = [0, 1]\npose = {}"));
    assert_eq!(face.mood(), "angry");
    face.advance(0.2);
    assert_eq!(face.mood(), "drunk");
    face.set_rules(Arc::default());
    assert_eq!(face.mood(), "angry");
}

#[test]
fn numbers_that_are_not_finite_and_huge_steps_do_no_harm() {
    let mut face = Face::new(Arc::default(), 1);
    face.speak(speech("0 D\n1 X"));
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0, f32::MAX] {
        face.set_health(bad);
        face.set_input("stamina", bad);
        face.look(Some([bad, bad]));
        face.set_sound_time(bad.into());
        face.advance(bad);
        assert!(face.shapes().all(|(_, weight)| (0.0..=1.0).contains(&weight)), "{bad}");
    }
    assert_eq!(face.mood(), "calm");
}

#[test]
fn every_built_in_picture_differs_boldly_from_every_other() {
    let rules = Arc::new(Rules::default());
    let names: Vec<_> = rules.moods().chain(rules.reactions()).collect();
    assert_eq!(names.len(), 12);
    let picture = |name| weights(&Face::still(rules.clone(), name).unwrap());
    for (index, first) in names.iter().enumerate() {
        for second in &names[..index] {
            let gap = largest_gap(&picture(first), &picture(second));
            assert!(gap >= 0.4, "{first} and {second} differ by {gap}");
        }
    }
    assert!(Face::still(rules, "smug").is_none());
}

#[test]
fn the_built_in_emotions_use_their_facs_action_units() {
    let au1 = "browInnerUp";
    let au2 = "browOuterUpLeft";
    let au4 = "browDownLeft";
    let au5 = "eyeWideLeft";
    let au6 = "cheekSquintLeft";
    let au7 = "eyeSquintLeft";
    let au12 = "mouthSmileLeft";
    let au15 = "mouthFrownLeft";
    let au20 = "mouthStretchLeft";
    let au26 = "jawOpen";
    for (name, units) in [
        ("pleased", &[au6, au12][..]),
        ("hurt", &[au1, au4, au15]),
        ("surprise", &[au1, au2, au5, au26]),
        ("afraid", &[au1, au2, au4, au5, au20, au26]),
        ("angry", &[au4, au5, au7]),
    ] {
        let face = Face::still(Arc::default(), name).unwrap();
        assert!(units.iter().all(|unit| shape(&face, unit) >= 0.15), "{name}");
    }
}
