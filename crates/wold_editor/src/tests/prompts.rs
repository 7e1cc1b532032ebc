//! What the editor asks before it removes, renames, overwrites or runs something.

use bevy_egui::egui::{Key, Modifiers};
use bevy_wold::prelude::*;
use egui_kittest::kittest::Queryable;
use wold_source::editing::{TableKind, TableRef};

use super::{LAYER, User, in_layer};
use crate::panes;

const STONES: &str =
    "\n[[vegetation]]\nname = \"stones\"\nspecies = \"rock\"\ndensity = 0.05\nscale = [3, 4]\n";

const VILLAGE: &str = r#"
[[prefab]]
name = "home"
properties.Bell = { sound = "assets/bell.ogg" }

[[object]]
id = "hut"
prefab = "home"
at = [10, 10]
yaw = 10

[[stamp]]
id = "path"
at = [5, 5]
radius = 2
material = "gravel"
"#;

/// Looks down on a field of stones, and clicks until one is selected. Gives where that was.
fn pick_a_stone(user: &mut User) -> bevy_egui::egui::Pos2 {
    let middle = user.look_at_middle();
    for step in 0..2000 {
        let at = middle + bevy_egui::egui::vec2((step % 20) as f32 * 15.0, 0.0);
        user.click_at(at);
        if user.state().selected_plant.is_some() {
            user.pause();
            return at;
        }
    }
    panic!("no stone could be picked");
}

fn layer_count(user: &User) -> usize {
    user.session().world().vegetation().len()
}

#[test]
fn double_clicking_erase_takes_one_plant_and_leaves_its_layer() {
    let mut user = User::new(STONES, "");
    pick_a_stone(&mut user);
    let erase =
        user.harness.get_by_label("Erase this one").rect().left_center() + [8.0, 0.0].into();
    user.click_at(erase);
    user.click_at(erase);
    user.pause();
    assert!(user.state().prompt.is_none());
    assert_eq!(layer_count(&user), 1);
    let entries = user.session().entries(LAYER).unwrap();
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| entry.item.kind)), [TableKind::Clearing]);
}

#[test]
fn hidden_plants_cannot_be_picked_or_deleted() {
    let mut user = User::new(STONES, "");
    let stone = pick_a_stone(&mut user);
    user.press(Modifiers::NONE, Key::V);
    assert!(!user.harness.state().app.world().resource::<VegetationSettings>().visible);
    user.press(Modifiers::NONE, Key::Delete);
    user.click_at(stone);
    user.press(Modifiers::NONE, Key::Delete);
    assert!(user.state().selection.is_empty() && user.session().unsaved().is_empty());
}

#[test]
fn removing_what_is_in_use_asks_first_and_enter_says_no() {
    let mut user = User::new(STONES, VILLAGE);
    for (item, told) in [
        (TableRef::of_world(TableKind::Vegetation, "stones"), "All `stones` in the world will go"),
        (TableRef::of_world(TableKind::Material, "gravel"), "is used by 1 stamp"),
        (in_layer(TableKind::Prefab, "home"), "is used by 1 object"),
    ] {
        user.select([item]);
        // The later ones belong to its rules and components.
        user.harness.get_all_by_label("Remove").next().unwrap().click();
        user.pause();
        assert!(user.sees(told), "{told}");
        user.press(Modifiers::NONE, Key::Enter);
        assert!(user.session().unsaved().is_empty());
    }
    user.press(Modifiers::NONE, Key::Delete);
    user.click("Remove it all");
    assert_eq!(user.session().entries(LAYER).unwrap().len(), 1, "the stamp is left");
    user.press(Modifiers::COMMAND, Key::Z);
    assert!(user.session().unsaved().is_empty());
}

#[test]
fn materials_are_renamed_and_reordered() {
    let mut user = User::new("", VILLAGE);
    user.select([TableRef::of_world(TableKind::Material, "gravel")]);
    user.harness
        .get_all_by_label("Rename…")
        .max_by_key(|node| node.rect().left() as i32)
        .unwrap()
        .click();
    user.pause();
    user.type_over("shingle", Key::Enter);
    let stamp = user.session().entry(&in_layer(TableKind::Stamp, "path")).unwrap();
    assert_eq!(stamp.table["material"].as_str(), Some("shingle"));
    assert_eq!(user.state().tools.paint, "shingle");

    let names = |user: &User| {
        Vec::from_iter(
            user.session().world().materials().iter().map(|material| material.name.clone()),
        )
    };
    let mut expected = names(&user);
    let last = expected.len() - 1;
    expected.swap(last - 1, last);
    user.show(panes::WORLD);
    user.click("⏶");
    assert_eq!(names(&user), expected);
}

#[test]
fn an_asset_is_renamed_on_disk_with_what_names_it() {
    let mut user = User::new("", VILLAGE);
    user.wait_until("the first bake", |user| user.document().shows_all());
    user.click("Rename…");
    user.click("bell.ogg");
    user.type_over("sounds/chime.ogg", Key::Enter);
    assert_eq!(user.state().notice, Some(Ok("Saved".into())));
    assert!(
        user.path("assets/sounds/chime.ogg").exists() && !user.path("assets/bell.ogg").exists()
    );
    assert!(std::fs::read_to_string(user.path(LAYER)).unwrap().contains("assets/sounds/chime.ogg"));
}

#[test]
fn a_change_on_disk_is_merged_and_only_a_true_conflict_asks() {
    let mut user = User::new("", VILLAGE);
    user.select([in_layer(TableKind::Object, "hut")]);
    user.type_in("yaw", 0, "20", Key::Enter);
    user.edit_on_disk(LAYER, "[10, 10]", "[12, 10]");
    user.wait_until("the merge", |user| user.object("hut")["at"][0].as_integer() == Some(12));
    assert_eq!(user.object("hut")["yaw"].as_float(), Some(20.0));

    user.edit_on_disk(LAYER, "[12, 10]\nyaw = 10", "[14, 10]\nyaw = 30");
    user.wait_until("the question", |user| user.sees("on disk: yaw = 30"));
    user.pause();
    user.click("Keep mine");
    assert_eq!(user.object("hut")["yaw"].as_float(), Some(20.0));
    assert_eq!(user.object("hut")["at"][0].as_integer(), Some(14));
}

#[cfg(unix)]
#[test]
fn play_shows_a_command_and_asks_until_the_user_has_agreed_to_that_very_one() {
    let mut user = User::new("\n[editor]\nplay = \"touch first\"\n", "");
    let play = |user: &mut User| {
        user.press(Modifiers::NONE, Key::F5);
        user.wait_until("the bake", |user| !user.document().is_baking);
        user.pause();
    };
    let has_run = |user: &mut User, file: &str| {
        user.wait_until(file, |user| user.path(file).exists());
        std::fs::remove_file(user.path(file)).unwrap();
    };
    play(&mut user);
    assert!(user.sees("touch first"));
    user.press(Modifiers::NONE, Key::Enter);
    play(&mut user);
    assert!(!user.path("first").exists());
    user.click("Run it");
    has_run(&mut user, "first");
    play(&mut user);
    has_run(&mut user, "first");

    user.edit_on_disk("world.toml", "touch first", "touch second");
    user.wait_until("the new command", |user| {
        user.session().world().play_command() == Some("touch second")
    });
    play(&mut user);
    assert!(user.sees("touch second"));
    user.click("Cancel");

    user.show(panes::WORLD);
    user.type_in("play", 0, "touch own", Key::Enter);
    play(&mut user);
    has_run(&mut user, "own");
    assert!(!user.path("second").exists());
}
