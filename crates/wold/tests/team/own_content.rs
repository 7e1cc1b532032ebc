//! A game's own kinds of table merge, move and show in a diff as Wold's do.

use crate::studio::Studio;
use crate::support::assert_says;

const SOUNDS: &str = "layers/sounds.toml";

const BROOK: &str = "
[[ambience]]
id = \"brook\" # by the mill
at = [20, 20]
radius = 10
volume = 0.5
";

const WIND: &str = "
[[ambience]]
id = \"wind\"
at = [300, 300]
radius = 200
";

/// Names `ambience` as a kind of content in a user's `world.toml`.
fn declare_ambience(studio: &Studio, user: &str) {
    let manifest = studio.get(user, "world.toml");
    let declared = manifest.replacen("format = 1\n", "format = 1\ncontent = [\"ambience\"]\n", 1);
    assert_ne!(declared, manifest);
    studio.put(user, "world.toml", &declared);
}

/// Ann and bob share a world with the brook and the wind in [`SOUNDS`].
fn world_with_sounds() -> Studio {
    let studio = Studio::local("");
    declare_ambience(&studio, "ann");
    studio.put("ann", SOUNDS, &format!("format = 1\n{BROOK}{WIND}"));
    studio.sync(&["ann", "bob"]);
    studio
}

/// Replaces some text in a user's [`SOUNDS`].
#[track_caller]
fn edit_sounds(studio: &Studio, user: &str, old: &str, new: &str) {
    studio.replace(&format!("{user}/my game/w/{SOUNDS}"), old, new);
}

#[test]
fn two_peoples_changes_to_one_table_merge_field_by_field() {
    let studio = world_with_sounds();
    edit_sounds(&studio, "ann", "radius = 10\n", "radius = 15\n");
    edit_sounds(&studio, "ann", WIND, "");
    edit_sounds(&studio, "bob", "volume = 0.5", "volume = 0.8");
    studio.sync(&["ann", "bob", "ann"]);
    let both = BROOK.replace("radius = 10", "radius = 15").replace("0.5", "0.8");
    assert_eq!(studio.get("ann", SOUNDS), format!("format = 1\n{both}"));
}

#[test]
fn a_field_that_both_changed_is_a_conflict_at_the_tables_place() {
    let studio = world_with_sounds();
    edit_sounds(&studio, "ann", "volume = 0.5", "volume = 0.1");
    edit_sounds(&studio, "ann", "radius = 200", "radius = 250");
    edit_sounds(&studio, "bob", "volume = 0.5", "volume = 0.8");
    studio.sync(&["ann"]);
    let conflict = ["ambience `brook` at 20,20", "mine: volume = 0.8", "theirs: volume = 0.1"];
    studio.fails("bob", "wold sync w", &conflict);
    studio.bob("wold resolve w --at 20,20 --mine");
    studio.sync(&["bob", "ann"]);
    assert_says(&studio.get("ann", SOUNDS), &["volume = 0.8", "radius = 250"]);
}

#[test]
fn an_edit_follows_a_table_to_its_new_layer() {
    let studio = world_with_sounds();
    edit_sounds(&studio, "ann", BROOK, "");
    studio.put("ann", "layers/river.toml", &format!("format = 1\n{BROOK}"));
    edit_sounds(&studio, "bob", "volume = 0.5", "volume = 0.8");
    studio.sync(&["ann", "bob", "ann"]);
    assert_says(&studio.get("ann", "layers/river.toml"), &["\"brook\"", "volume = 0.8"]);
    assert!(!studio.get("ann", SOUNDS).contains("brook"));
    studio.ann("wold check w");
}

#[test]
fn a_diff_names_each_table_that_was_added_moved_or_removed() {
    let studio = world_with_sounds();
    edit_sounds(&studio, "ann", "[20, 20]", "[25, 20]");
    edit_sounds(&studio, "ann", "\"wind\"", "\"gale\"");
    let changes = [
        "moved ambience `brook` from 20,20 to 25,20",
        "removed ambience `wind` at 300,300",
        "added ambience `gale` at 300,300",
        "changed: 3 objects, in 1 file",
    ];
    assert_says(&studio.ann("wold diff w"), &changes);
}

#[test]
fn a_new_kind_merges_into_a_clone_that_has_not_heard_of_it() {
    let studio = Studio::local("");
    declare_ambience(&studio, "ann");
    studio.append("ann/my game/w/layers/village.toml", BROOK);
    studio.edit_layer("ann", "[10, 10]", "[11, 10]");
    studio.edit_layer("bob", "yaw = 5", "yaw = 90");
    studio.sync(&["ann", "bob"]);
    assert_says(&studio.get("bob", "layers/village.toml"), &["[11, 10]\nyaw = 90", BROOK]);
    studio.bob("wold check w");
}

#[test]
fn a_table_of_a_kind_that_the_world_does_not_declare_is_not_pushed() {
    let studio = Studio::local("");
    studio.put("bob", SOUNDS, &format!("format = 1\n{BROOK}"));
    studio.fails("bob", "wold sync w", &["not shared", "content = [\"ambience\"]"]);
}
