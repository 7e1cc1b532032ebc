//! Things that move between layers, or are made in two, while a teammate works on them.

use wold_source::editing::{TableKind, TableRef, change};

use crate::studio::Studio;
use crate::support::assert_says;

fn move_object(studio: &Studio, user: &str, id: &str, layer: &str) {
    let item =
        TableRef { file: "layers/village.toml".into(), kind: TableKind::Object, name: id.into() };
    change(&studio.world(user), |draft| draft.move_to_layer(&[item], layer)).unwrap();
}

/// The names of ann's layer files that hold some text, once she has synced and found no error.
fn layers_with(studio: &Studio, text: &str) -> Vec<String> {
    studio.sync(&["ann"]);
    studio.ann("wold check w");
    let mut files = studio.files("ann/my game/w/layers");
    files.retain(|_, bytes| String::from_utf8_lossy(bytes).contains(text));
    files.into_keys().map(|path| path.display().to_string()).collect()
}

#[test]
fn an_edit_follows_an_object_to_its_new_layer() {
    for order in [["ann", "bob"], ["bob", "ann"]] {
        let studio = Studio::local("");
        move_object(&studio, "ann", "mill", "river");
        move_object(&studio, "ann", "well", "river");
        studio.edit_layer("bob", "yaw = 5", "yaw = 90");
        studio.bob("wold remove w well");
        studio.add_object("bob", "village", "barn");
        studio.sync(&order);
        assert_eq!(layers_with(&studio, "\"mill\""), ["river.toml"]);
        assert_eq!(layers_with(&studio, "yaw = 90"), ["river.toml"]);
        assert_eq!(layers_with(&studio, "\"barn\""), ["village.toml"]);
        assert!(layers_with(&studio, "\"well\"").is_empty());
    }
}

#[test]
fn an_object_that_two_people_move_ends_up_in_one_layer() {
    let studio = Studio::local("");
    studio.edit_layer("bob", "yaw = 5", "yaw = 90");
    move_object(&studio, "ann", "mill", "river");
    move_object(&studio, "bob", "mill", "works");
    studio.sync(&["ann"]);
    assert_says(&studio.bob("wold sync w"), &["`mill` in layers/works.toml", "layers/river.toml"]);
    assert_eq!(layers_with(&studio, "\"mill\""), ["river.toml"]);
    assert_eq!(layers_with(&studio, "yaw = 90"), ["river.toml"]);
}

#[test]
fn a_field_of_a_moved_object_that_both_changed_is_one_conflict() {
    let studio = Studio::local("");
    studio.edit_layer("ann", "yaw = 5", "yaw = 45");
    move_object(&studio, "ann", "mill", "river");
    studio.edit_layer("bob", "yaw = 5", "yaw = 90");
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["mine: yaw = 90", "theirs: yaw = 45"]);
    studio.bob("wold resolve w --mine");
    studio.sync(&["bob"]);
    assert_eq!(layers_with(&studio, "\"mill\""), ["river.toml"]);
    assert_eq!(layers_with(&studio, "yaw = 90"), ["river.toml"]);
}

#[test]
fn a_layer_that_is_renamed_takes_a_teammates_work_along() {
    for bobs_name in [None, Some("hamlet")] {
        let studio = Studio::local("");
        change(&studio.world("ann"), |draft| draft.rename_layer("village", "town")).unwrap();
        studio.edit_layer("bob", "yaw = 5", "yaw = 90");
        if let Some(name) = bobs_name {
            change(&studio.world("bob"), |draft| draft.rename_layer("village", name)).unwrap();
        }
        studio.sync(&["ann", "bob"]);
        assert_eq!(layers_with(&studio, "format"), ["town.toml"]);
        assert_says(&studio.get("ann", "layers/town.toml"), &["yaw = 90", "inn", "well"]);
    }
}

#[test]
fn a_zone_that_two_people_each_make_becomes_one() {
    for layers in [["anns", "bobs"], ["objects", "objects"]] {
        let studio = Studio::local("");
        studio.write("hut.glb", wold_sample::hut(0));
        for (user, layer) in ["ann", "bob"].into_iter().zip(layers) {
            let place =
                format!("wold place w ../../hut.glb --at 9,9 --zone village --layer {layer}");
            studio.ok_in(user, &place);
        }
        let bobs = format!("layers/{}.toml", layers[1]);
        let tuned = studio.get("bob", &bobs).replace("[[zone]]\n", "[[zone]]\npriority = 3\n");
        studio.put("bob", &bobs, &tuned);
        studio.sync(&["ann", "bob"]);
        assert_eq!(layers_with(&studio, "priority = 3"), [format!("{}.toml", layers[0])]);
        assert_says(&studio.ann("wold deps w village"), &["zone village has 2 objects"]);
    }
}

#[test]
fn different_objects_that_were_given_one_id_are_refused_and_not_fused() {
    let studio = Studio::local("");
    studio.add_object("ann", "anns", "door");
    studio.put("bob", "layers/bobs.toml", "[[object]]\nid = \"door\"\nat = [70, 70]\n");
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["not shared", "has this id"]);
    assert_says(&studio.get("bob", "layers/bobs.toml"), &["[70, 70]"]);
}

#[test]
fn a_layer_that_both_reorder_still_merges_by_its_objects() {
    let studio = Studio::local("");
    studio.edit_layer("bob", "yaw = 5", "yaw = 90");
    move_object(&studio, "ann", "inn", "village");
    move_object(&studio, "bob", "mill", "village");
    studio.edit_layer("ann", "[50, 10]", "[55, 10]");
    studio.sync(&["ann", "bob", "ann"]);
    assert_says(&studio.get("ann", "layers/village.toml"), &["[10, 10]\nyaw = 90", "[55, 10]"]);
}

#[test]
fn materials_that_both_reorder_are_a_conflict_of_their_order_alone() {
    let studio = Studio::local("");
    let manifest = studio.get("ann", "world.toml");
    let with_materials = |names: [&str; 3]| {
        manifest.clone()
            + &names.map(|name| format!("\n[[material]]\nname = \"{name}\"\n")).concat()
    };
    studio.put("ann", "world.toml", &with_materials(["tar", "mud", "ash"]));
    studio.sync(&["ann", "bob"]);
    let reseeded = |text: String| text.replace("seed = 1", "seed = 2");
    studio.put("ann", "world.toml", &reseeded(with_materials(["mud", "tar", "ash"])));
    studio.put("bob", "world.toml", &with_materials(["tar", "ash", "mud"]));
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["the order of the tables", "tar, ash, mud"]);
    studio.bob("wold resolve w --mine");
    assert_eq!(studio.get("bob", "world.toml"), reseeded(with_materials(["tar", "ash", "mud"])));
}
