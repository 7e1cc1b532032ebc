//! Renaming and removing things that others refer to.

use std::fs;

use toml::toml;

use super::*;
use crate::editing::{Session, change};
use crate::{NewWorld, SourceWorld, Stroke, create};

const TABLES: &str = r#"
# All materials.

# Grey.
[[material]]
name = "slate"
albedo = "assets/slate.png"

[[material.rule]]
slope = { from = 30 }

[[vegetation]]
name = "stones" # of the field
species = "rock"
density = 0.01
materials = ["grass", "slate"]
hidden_by = ["slate"]
floor = "slate"
companions = { layer = "stones", count = 1, radius = 3 }

[[material]]
name = "chalk"

[colliders]
"assets/hut.gltf" = "none"
"#;

const LAYER: &str = r#"
[[zone]]
name = "yard"

[[prefab]]
name = "home"
model = "assets/hut.gltf"
stamp = [{ radius = 2, material = "slate" }]

[[prefab]]
name = "farm"
part = [{ prefab = "home" }, { model = "./assets/hut.gltf" }]

[[object]]
id = "mill"
prefab = "home"
zone = "yard"
at = [5, 5]
properties.Sign = { text = "slate", pictures = ["assets/slate.png"] }

[[stamp]]
id = "patch"
at = [9, 9]
size = [2, 2]
image = "assets/slate.png"
channels = { red = "slate", green = "tint" }

[[road]]
id = "lane"
points = [[1, 1], [20, 1]]
width = 2
material = "slate" # paved

[[plant]]
id = "boulder"
vegetation = "stones"
at = [3, 3]
"#;

const GLTF: &str = r#"{"images": [{"uri": "slate.png"}, {"uri": "data:,"}], "buffers": [{"uri": "hut%20data.bin"}]}"#;

fn world() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("layers/all.toml", LAYER),
        ("assets/hut.gltf", GLTF),
        ("assets/hut data.bin", ""),
        ("assets/slate.png", ""),
        (
            "assets/looks/wall.toml",
            "albedo = \"../slate.png\" # near\nnormal = \"assets/slate.png\"\n",
        ),
        (
            "imports.toml",
            "format = 1\n\n[[map]]\nas = [\"slate\"]\nfiles = [\"assets/slate.png\"]\n",
        ),
    ];
    let new = NewWorld {
        size: 300.0,
        flat: Some(0.0),
        bare: true,
        more_toml: TABLES.into(),
        files: files.map(|(path, text)| (path.into(), text.into())).into(),
        ..NewWorld::default()
    };
    create(folder.path(), &new).unwrap();
    for name in ["slate", "stones"] {
        crate::paint(folder.path(), &Stroke::new(name, [256.0, 20.0], 9.0)).unwrap();
    }
    folder
}

fn text(folder: &tempfile::TempDir, path: &str) -> String {
    fs::read_to_string(folder.path().join(path)).unwrap()
}

fn named(draft: &Draft, name: &str) -> TableRef {
    draft.items_named(name).unwrap().remove(0)
}

#[test]
fn every_reference_follows_a_new_name_and_no_other_text_changes() {
    for old in ["slate", "stones", "home", "yard"] {
        let folder = world();
        let paths = ["world.toml", "layers/all.toml", "imports.toml"];
        let before = paths.map(|path| text(&folder, path));
        change(folder.path(), |draft| draft.rename(&named(draft, old), "fresh")).unwrap();
        for (path, before) in paths.into_iter().zip(before) {
            let expected = before
                .replace(&format!("\"{old}\""), "\"fresh\"")
                .replace("text = \"fresh\"", "text = \"slate\"");
            assert_eq!(text(&folder, path).replace("id = \"stones\"\n", ""), expected);
        }
        assert_eq!(SourceWorld::open(folder.path()).unwrap().orphaned_paint(), []);
    }
}

#[test]
fn a_layer_that_gets_its_name_back_is_as_it_was_and_a_new_one_may_take_the_old_name() {
    let folder = world();
    let before = text(&folder, "world.toml");
    let paint = fs::read(folder.path().join("terrain/paint/0_0.wpaint")).unwrap();
    for [old, new] in [["stones", "a"], ["a", "b"], ["b", "stones"]] {
        change(folder.path(), |draft| draft.rename(&named(draft, old), new)).unwrap();
    }
    assert_eq!(text(&folder, "world.toml"), before);
    assert_eq!(fs::read(folder.path().join("terrain/paint/0_0.wpaint")).unwrap(), paint);

    change(folder.path(), |draft| {
        draft.rename(&named(draft, "stones"), "boulders")?;
        draft.add(
            "",
            TableKind::Vegetation,
            toml! { name = "stones" species = "rock" density = 0.01 },
        )
    })
    .unwrap();
    let world = SourceWorld::open(folder.path()).unwrap();
    assert_eq!(world.vegetation()[0].id(), "stones");
    assert_ne!(world.vegetation()[1].id(), "stones");
}

#[test]
fn a_taken_name_is_refused() {
    let folder = world();
    let mut session = Session::open(folder.path()).unwrap();
    for [old, new] in
        [["slate", "chalk"], ["slate", "stones"], ["stones", "chalk"], ["home", "farm"]]
    {
        let refused = session.edit("test", |draft| draft.rename(&named(draft, old), new));
        assert!(refused.unwrap_err().cause.contains("is taken"));
    }
}

#[test]
fn removing_a_thing_lists_its_uses_and_leaves_none_behind() {
    for (name, uses) in [
        ("slate", "1 vegetation layer, 1 prefab, 1 stamp, 1 road, paint in 2 sectors"),
        ("stones", "1 plant, paint in 2 sectors"),
        ("home", "1 prefab, 1 object"),
        ("yard", "1 object"),
        ("chalk", ""),
    ] {
        let folder = world();
        change(folder.path(), |draft| {
            let item = named(draft, name);
            assert_eq!(draft.uses(&item)?.join(", "), uses);
            draft.remove_with_uses(&[item])
        })
        .unwrap();
        let left =
            ["world.toml", "layers/all.toml", "imports.toml"].map(|path| text(&folder, path));
        let left = left.concat().replace("text = \"slate\"", "");
        assert!(!left.contains(&format!("\"{name}\"")), "{left}");
        assert_eq!(SourceWorld::check(folder.path()), []);
    }
}

#[test]
fn files_that_name_a_moved_asset_follow_it() {
    let folder = world();
    change(folder.path(), |draft| {
        draft.rename_asset("assets/slate.png", "assets/art/grey stone.png")
    })
    .unwrap();
    let new = "assets/art/grey stone.png";
    assert!(folder.path().join(new).exists() && !folder.path().join("assets/slate.png").exists());
    assert_eq!(text(&folder, "layers/all.toml"), LAYER.replace("assets/slate.png", new));
    assert!(
        text(&folder, "world.toml").contains(new) && text(&folder, "imports.toml").contains(new)
    );
    assert_eq!(text(&folder, "assets/hut.gltf"), GLTF.replace("slate", "art/grey%20stone"));
    assert_eq!(
        text(&folder, "assets/looks/wall.toml"),
        format!("albedo = \"../art/grey stone.png\" # near\nnormal = \"{new}\"\n")
    );
}

#[test]
fn a_property_follows_a_moved_asset_however_it_spells_the_path() {
    let folder = world();
    let layer = LAYER.replace("[\"assets/slate.png\"]", "[\"./assets/slate.png\"]");
    fs::write(folder.path().join("layers/all.toml"), layer).unwrap();
    change(folder.path(), |draft| draft.rename_asset("assets/slate.png", "grey.png")).unwrap();
    assert_eq!(text(&folder, "layers/all.toml"), LAYER.replace("slate.png", "grey.png"));
}

#[test]
fn a_moved_model_still_finds_its_files_and_its_collider() {
    let folder = world();
    change(folder.path(), |draft| draft.rename_asset("assets/hut.gltf", "assets/a/cabin.gltf"))
        .unwrap();
    let expected = GLTF.replace("slate", "../slate").replace("hut%", "../hut%");
    assert_eq!(text(&folder, "assets/a/cabin.gltf"), expected);
    change(folder.path(), |draft| draft.rename_asset("assets/a", "b")).unwrap();
    assert_eq!(text(&folder, "assets/b/cabin.gltf"), expected);
    assert_eq!(text(&folder, "layers/all.toml").matches("\"assets/b/cabin.gltf\"").count(), 2);
    assert!(
        SourceWorld::open(folder.path()).unwrap().collision("assets/b/cabin.gltf")[0].is_some()
    );
}

#[test]
fn an_asset_replaces_no_other_and_stays_in_the_world() {
    let folder = world();
    for (new, cause) in [
        ("SLATE.png", "already"),
        ("slate.jpg", "extension"),
        ("assets/../../slate.png", "must stay under"),
        ("/assets/slate.png", "must stay under"),
        ("aux.png", "Windows"),
    ] {
        let refused = change(folder.path(), |draft| draft.rename_asset("assets/slate.png", new));
        assert!(refused.unwrap_err().cause.contains(cause), "{new}");
    }
}

#[test]
fn materials_change_places_with_their_rules_and_comments() {
    let folder = world();
    let before = text(&folder, "world.toml");
    change(folder.path(), |draft| draft.move_material_later("slate")).unwrap();
    let world = SourceWorld::open(folder.path()).unwrap();
    let [.., chalk, slate] = world.materials() else { panic!("there are more") };
    assert_eq!([&chalk.name, &slate.name], ["chalk", "slate"]);
    assert_eq!([chalk.rules.len(), slate.rules.len()], [0, 1]);
    assert!(
        text(&folder, "world.toml").contains("# All materials.\n\n[[material]]\nname = \"chalk")
    );
    assert!(text(&folder, "world.toml").contains("# Grey.\n[[material]]\nname = \"slate\""));
    change(folder.path(), |draft| draft.move_material_later("chalk")).unwrap();
    assert_eq!(text(&folder, "world.toml"), before);
}
