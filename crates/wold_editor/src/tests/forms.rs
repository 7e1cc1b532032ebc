//! Typing into the inspector.

use bevy_egui::egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use toml::toml;
use wold_source::editing::TableKind;

use super::{User, in_layer};
use crate::panes;

const TWO_OBJECTS: &str = r#"
[[object]]
id = "hut"
at = [10, 10]
yaw = 10
scale = [1, 2, 3]
properties.Gate = { width = 10, label = "7" }
properties.Chest = { coins = 3 }

[[object]]
id = "well"
at = [20, 20]
yaw = 70.123456789
scale = 5
"#;

fn with_selected(ids: &[&str]) -> User {
    let mut user = User::new("", TWO_OBJECTS);
    user.select(ids.iter().map(|id| in_layer(TableKind::Object, id)));
    user
}

#[test]
fn values_that_differ_show_as_mixed() {
    let user = with_selected(&["hut", "well"]);
    assert_eq!(user.shown("yaw"), ["mixed"]);
    assert_eq!(user.shown("scale"), ["mixed"; 3]);
    assert_eq!(user.shown("pitch"), ["0°"]);
}

#[test]
fn escape_and_passing_through_a_field_change_nothing() {
    for ids in [&["hut", "well"][..], &["well"]] {
        let mut user = with_selected(ids);
        user.type_in("yaw", 0, "45", Key::Escape);
        assert_eq!(user.state().selection.len(), ids.len());
        user.fields("lift")[0].click();
        for _ in 0..6 {
            user.press(Modifiers::NONE, Key::Tab);
        }
        user.press(Modifiers::NONE, Key::Escape);
        assert_eq!(user.session().next_steps(), [None; 2]);
    }
}

#[test]
fn the_first_thing_s_own_value_can_be_typed_for_all() {
    let mut user = with_selected(&["hut", "well"]);
    user.type_in("yaw", 0, "10", Key::Enter);
    assert_eq!(user.object("well")["yaw"].as_float(), Some(10.0));
}

#[test]
fn typing_one_axis_of_scale_keeps_the_others_and_is_one_step() {
    for last in [Key::Enter, Key::Tab] {
        let mut user = with_selected(&["hut", "well"]);
        user.type_in("scale", 1, "9.12345", last);
        assert_eq!(user.object("hut")["scale"], toml! { s = [1, 9.12345, 3] }["s"]);
        assert_eq!(user.object("well")["scale"], toml! { s = [5, 9.12345, 5] }["s"]);
        user.press(Modifiers::NONE, Key::Escape);
        user.press(Modifiers::COMMAND, Key::Z);
        assert!(user.session().unsaved().is_empty());
    }
}

#[test]
fn what_is_no_number_or_out_of_range_is_refused_aloud() {
    let mut user = with_selected(&["hut"]);
    for (label, text, cause) in [
        ("yaw", "4,5", "`4,5` is not a number"),
        ("yaw", "400", "400 is not from -360 to 360"),
        ("coins", "10.5", "10.5 is not a whole number"),
        ("coins", "256", "256 is not from 0 to 255"),
    ] {
        user.type_in(label, 0, text, Key::Enter);
        assert_eq!(user.refusal(), cause);
    }
    assert!(user.session().unsaved().is_empty());
}

#[test]
fn a_property_of_no_known_type_takes_the_type_that_is_typed_and_text_stays_text() {
    let mut user = with_selected(&["hut"]);
    user.type_in("width", 0, "10.5", Key::Enter);
    user.type_in("label", 0, "8", Key::Enter);
    for line in ["speed", "top speed = 2.5", "made = 2024-01-02", "code = 007", "hinge.side = left"]
    {
        user.type_in("add", 0, line, Key::Enter);
    }
    user.type_in("speed", 0, "2.5", Key::Enter);
    user.type_in("add", 0, "never = 1", Key::Escape);
    let expected = toml! {
        width = 10.5
        label = "8"
        speed = 2.5
        "top speed" = 2.5
        made = "2024-01-02"
        code = "007"
        hinge = { side = "left" }
    };
    assert_eq!(user.object("hut")["properties"]["Gate"], expected.into());
}

#[test]
fn a_double_click_removes_one_field_though_the_next_slides_under_it() {
    let mut user = with_selected(&["hut"]);
    user.type_in("width", 0, "7", Key::Enter);
    let row = user.fields("label")[0].rect().y_range();
    let buttons = user.harness.get_all_by_label("×");
    let centres: Vec<_> = buttons.map(|button| button.rect().center()).collect();
    let remove = *centres.iter().find(|centre| row.contains(centre.y)).unwrap();
    user.click_at(remove);
    // The column narrows with its text field gone, so the second click goes where the next one is.
    let next = user.harness.get_all_by_label("×").last();
    let next = next.unwrap().rect().center();
    assert!(row.contains(next.y));
    user.click_at(next);
    user.pause();
    assert_eq!(user.object("hut")["properties"]["Gate"], toml! { width = 7 }.into());
}

#[test]
fn a_key_that_is_left_out_shows_its_real_default_and_an_edit_changes_one_line() {
    let mut user = User::new("", "");
    // Nothing can be saved during a new world's first bake.
    user.wait_until("the world", |user| user.document().shows_all());
    let before = std::fs::read_to_string(user.path("world.toml")).unwrap();
    user.show(panes::WORLD);
    assert_eq!(user.shown("sea clarity"), ["6 m"]);
    user.type_in("clouds", 0, "0.7", Key::Enter);
    user.press(Modifiers::COMMAND, Key::S);
    let after = std::fs::read_to_string(user.path("world.toml")).unwrap();
    assert_eq!(after, before.replace("clouds = 0.4", "clouds = 0.7"));
}
