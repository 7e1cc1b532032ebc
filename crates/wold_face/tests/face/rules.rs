//! Rules files.

use super::*;

#[test]
fn a_file_changes_only_what_it_states() {
    let mut face = plain_face("[moods.angry]\npose = { Brow_Down = 0.5, browDownRight = 0.25 }");
    face.fight();
    face.settle();
    assert_eq!((face.mood(), face.rules().moods().count()), ("angry", 8));
    let found = ["browDownLeft", "browDownRight", "noseSneerLeft"].map(|name| shape(&face, name));
    assert_eq!(found, [0.5, 0.25, 0.0]);
}

#[test]
fn a_game_adds_its_own_events() {
    let mut face = plain_face(
        "events = ['gift']\n[moods.glad]\nwhen.since_gift = [3, 2]\npose.mouthSmile = 1",
    );
    assert!(face.rules().events().eq(["combat", "hit", "victory", "gift"]));
    assert!(face.mark("gift") && !face.mark("health") && !face.set_input("since_gift", 9.0));
    face.advance(1.0);
    assert_eq!(face.mood(), "glad");
    face.advance(3.0);
    assert_eq!(face.mood(), "calm");
}

#[test]
fn the_built_in_text_saved_on_windows_gives_the_built_in_rules() {
    let windows = rules(&format!("\u{feff}{}", Rules::BUILT_IN.replace('\n', "\r\n")));
    assert_eq!(format!("{windows:?}"), format!("{:?}", Rules::default()));
}

#[test]
fn errors_name_their_line_cause_and_help() {
    for (toml, line, cause, help) in [
        ("[moods.calm]\nfaed = 1", 2, "unknown key `faed`", "`fade`"),
        ("[moods.calm]\nfade = 300", 2, "`fade` is 300", "from 0.03 to 20"),
        ("[moods.calm]\nscore = nan", 2, "`score` is NaN", "from 0 to 100"),
        ("[moods.calm.pose]\n\nmouthSmlie = 1", 3, "unknown shape", "`mouthSmile`"),
        ("[moods.calm.pose]\njawOpen = 80", 2, "`jawOpen` is 80", "from 0 to 1"),
        ("\n[moods.angyr]\nscore = 1", 2, "no `pose`", "`angry`"),
        ("[moods.calm]\npose = {}\nanimation = 'a'", 1, "more than one", "keep one"),
        ("[moods.calm]\nwhen.helth = [0, 1]", 2, "unknown input `helth`", "`health`"),
        ("[moods.calm]\nwhen.since_meal = [0, 1]", 2, "unknown input", "\"meal\" to `events`"),
        ("[moods.calm]\nwhen.health = [1, 1]", 2, "two different numbers", "scores fully"),
        ("[moods.calm]\nor_when.health = [0, 1]", 2, "no `when`", "call it"),
        ("[inputs]\nsince_meal = 0", 2, "names a timer", "events"),
        ("[reactions.hit]\nregions = ['eye']", 2, "unknown value `eye`", "`eyes`"),
        ("[reactions.hit]\nkeys = []", 2, "empty", "add a key"),
        ("[scenes.a]\nkeys = [\n{at=1,pose={}},\n{at=1,pose={}}]", 4, "follows", "later time"),
        ("[scenes.a]\nanimation = 'a'", 1, "no length", "`seconds`"),
        ("format = 2", 1, "format version 2", "update"),
    ] {
        assert_error(&Rules::parse(&text(toml)).unwrap_err(), Some(line), cause, help);
    }
}

#[test]
fn the_examples_in_the_manual_are_valid() {
    let manual = include_str!("../../../../docs/faces.md").replace('\r', "");
    let examples = manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let (mappings, files): (Vec<_>, Vec<_>) = examples.partition(|toml| toml.contains("[targets]"));
    assert!(wold_face::Mapping::parse(&text(mappings[0])).is_ok());
    assert!(rules(&files.concat()).moods().any(|mood| mood == "drunk"));
}
