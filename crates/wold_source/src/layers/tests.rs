//! A game's own kind of table, with and without its type.

use std::fs;

use glam::DVec2;
use wold_core::{Error, ObjectId};
use wold_terrain::Area;

use super::{CustomContent, Layers, remove};
use crate::editing::{Session, TableKind, change, to_table};
use crate::{Fingerprints, NewWorld, SourceWorld, create, versions};

wold_schema::schema! {
    struct SoundArea {
        at: [f64; 2],
        #[key(range(1.0..=500.0))]
        radius: f64 = 20.0,
        sound: Option<String>,
    }
}

impl CustomContent for SoundArea {
    const TABLE: &'static str = "sound_area";

    fn area(&self) -> Area {
        Area::around(self.at.into(), self.radius)
    }

    fn move_to(&mut self, centre: DVec2) {
        self.at = centre.into();
    }
}

const PATH: &str = "layers/main.toml";
const LAYER: &str = r#"format = 1

[[sound_area]]
id = "brook"
at = [5, 6] # under the bridge
sound = "assets/brook.ogg"

[[object]]
id = "hut"
at = [1, 2]

[[sound_area]]
id = "rooks"
at = [30, 6]
radius = 40
"#;

/// A small world with one `layer` file, and with some keys at the `top` of its `world.toml`.
fn world(top: &str, layer: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = vec![(PATH.into(), layer.into()), ("assets/brook.ogg".into(), vec![1])];
    let new = NewWorld { size: 64.0, flat: Some(0.0), bare: true, files, ..NewWorld::default() };
    create(folder.path(), &new).unwrap();
    let manifest = folder.path().join("world.toml");
    fs::write(&manifest, format!("{top}\n{}", fs::read_to_string(&manifest).unwrap())).unwrap();
    folder
}

fn declaring_world(layer: &str) -> tempfile::TempDir {
    world("content = ['sound_area']", layer)
}

fn survey(folder: &tempfile::TempDir) -> Result<Layers, Vec<Error>> {
    let world = SourceWorld::open(folder.path()).unwrap();
    Layers::open(&world, &Fingerprints::load(folder.path()))
}

fn text(folder: &tempfile::TempDir, path: &str) -> String {
    fs::read_to_string(folder.path().join(path)).unwrap()
}

#[test]
fn declared_tables_are_read_as_their_type_from_the_file_and_from_the_cache() {
    let folder = declaring_world(LAYER);
    for _ in 0..2 {
        let layers = survey(&folder).unwrap();
        let items = layers.custom::<SoundArea>().unwrap();
        assert!(items.len() == 2 && items[0].id < items[1].id);
        let brook = items.iter().find(|item| item.id == ObjectId::new("brook")).unwrap();
        let sound = Some("assets/brook.ogg".into());
        assert_eq!(brook.value, SoundArea { at: [5.0, 6.0], radius: 20.0, sound });
        assert_eq!(Vec::from_iter(layers.ids()), [ObjectId::new("hut")]);
        assert_eq!(layers.error_at(brook.id, "sound", "", "").unwrap().line, Some(6));
    }
}

#[test]
fn an_undeclared_table_is_an_error_even_if_it_was_cached() {
    let folder = declaring_world(LAYER);
    survey(&folder).unwrap();
    let manifest = text(&folder, "world.toml").replace("'sound_area'", "");
    fs::write(folder.path().join("world.toml"), manifest).unwrap();
    let error = survey(&folder).unwrap_err().remove(0);
    assert_eq!((error.cause.as_str(), error.line), ("unknown key `sound_area`", Some(3)));
    assert!(error.help.contains("content = [\"sound_area\"]"), "{error}");
}

#[test]
fn ids_are_checked_without_the_type() {
    for (right, wrong, line, cause) in [
        ("id = \"rooks\"", "", 12, "this sound_area needs a line like id"),
        ("id = \"rooks\"", "id = \"hut\"", 12, "sound_area `hut`: an earlier object"),
    ] {
        let error = survey(&declaring_world(&LAYER.replace(right, wrong))).unwrap_err().remove(0);
        assert!(error.line == Some(line) && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn the_type_finds_the_other_mistakes_at_their_lines() {
    for (right, wrong, line, words) in [
        ("radius = 40", "radius = 900", 15, "sound_area `rooks`: `radius` is not from 1 to 500"),
        ("radius = 40", "raduis = 40", 15, "did you mean `radius`?"),
        ("radius = 40", "radius = 'far'", 15, "expected f64"),
        ("at = [30, 6]", "", 12, "missing key `at`"),
        ("at = [30, 6]", "at = [nan, 6]", 14, "not within 100,000 km"),
    ] {
        let folder = declaring_world(&LAYER.replace(right, wrong));
        let error = survey(&folder).unwrap().custom::<SoundArea>().unwrap_err().remove(0);
        assert!(error.file.ends_with(PATH) && error.line == Some(line), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn the_fingerprint_follows_a_kinds_own_tables_alone() {
    let fingerprint = |right: &str, changed: &str| {
        let layers = survey(&declaring_world(&LAYER.replace(right, changed))).unwrap();
        layers.custom_fingerprint(SoundArea::TABLE)
    };
    assert_eq!(fingerprint("bridge", "mill"), fingerprint("[1, 2]", "[3, 4]"));
    assert_ne!(fingerprint("bridge", "mill"), fingerprint("40", "41"));
}

#[test]
fn commands_keep_move_and_remove_tables_without_their_type() {
    let folder = declaring_world(LAYER);
    remove(folder.path(), "hut").unwrap();
    remove(folder.path(), "rooks").unwrap();
    change(folder.path(), |draft| {
        draft.rename_asset("assets/brook.ogg", "beck.ogg")?;
        let brook = draft.entries(PATH)?[0].item.clone();
        draft.move_to_layer(&[brook], "sounds")
    })
    .unwrap();
    let (only_brook, _) = LAYER.split_once("\n[[object]]").unwrap();
    assert_eq!(text(&folder, "layers/sounds.toml"), only_brook.replace("brook.ogg", "beck.ogg"));
    assert_eq!(text(&folder, PATH), "format = 1\n");
}

#[test]
fn tables_merge_key_by_key_even_before_the_world_declares_them() {
    let folder = world("", "");
    let world = SourceWorld::open(folder.path()).unwrap();
    let moved = LAYER.replace("[30, 6]", "[31, 6]");
    let grown = LAYER.replace("40", "45");
    let sides = [Some(moved.as_bytes()), Some(grown.as_bytes())];
    let merged = versions::merge(&world, PATH, Some(LAYER.as_bytes()), sides, &Default::default());
    assert_eq!(merged.unwrap().bytes.unwrap(), moved.replace("40", "45").as_bytes());
}

#[test]
fn the_first_table_of_a_kind_declares_it_and_undo_takes_both_back() {
    let folder = world("", "");
    let before = text(&folder, "world.toml");
    let mut session = Session::open(folder.path()).unwrap();
    let value = SoundArea { at: [3.0, 4.0], ..SoundArea::default() };
    let add = session.edit("add", |draft| {
        draft.add("main", TableKind::Custom(SoundArea::TABLE), to_table(&value))
    });
    assert_eq!(session.entry(&add.unwrap()).unwrap().read(), Some(value));
    session.save().unwrap();
    assert_eq!(text(&folder, "world.toml").replace("content = [\"sound_area\"]\n", ""), before);
    assert_eq!(session.world().content_kinds(), ["sound_area"]);
    session.undo().unwrap();
    assert!(
        session.world().content_kinds().is_empty() && session.entries(PATH).unwrap().is_empty()
    );
}

#[test]
fn a_kind_has_a_plain_name_of_its_own_and_may_have_a_budget() {
    let budgets = "budgets = { sound_area.hard = 4, stamps.hard = 8, colliders.hard = 8 }";
    let folder = world(&format!("content = ['sound_area']\n{budgets}"), "");
    assert_eq!(SourceWorld::open(folder.path()).unwrap().budgets().len(), 3);
    for (top, cause) in [
        (budgets, "there is no pool `sound_area`"),
        ("content = ['Sound Area']", "cannot name a kind"),
        ("content = ['object']", "one of Wold's own"),
        ("content = ['meshes']", "one of Wold's own"),
        ("content = ['a', 'a']", "twice"),
    ] {
        let error = SourceWorld::open(world(top, "").path()).unwrap_err();
        assert!(error.line == Some(1) && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn every_spelling_of_a_models_path_finds_its_collider_and_the_bake_keeps_its_name() {
    let layer = "[[object]]\nid = 'hut'\nat = [1, 2]\nmodel = './assets//hut.glb'";
    let folder =
        world("colliders = { 'assets/hut.glb' = 'box', 'assets//a/../well.glb' = 'hull' }", layer);
    let layers = survey(&folder).unwrap();
    let name = layers.files()[0].sources()[0].name();
    assert_eq!(name, "assets//hut.glb", "players' saves know a model by this name");

    let world = SourceWorld::open(folder.path()).unwrap();
    assert_eq!(world.collision(name), [Some(wold_mesh::Collision::Box), None]);
    assert_eq!(world.collision("assets/well.glb"), [Some(wold_mesh::Collision::Hull), None]);
}
