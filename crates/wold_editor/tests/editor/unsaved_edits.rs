//! Edits show before they are saved, just as the game shows them after a bake.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use toml::toml;
use walkdir::WalkDir;
use wold_editor::document::{self, Document};
use wold_source::editing::{Brush, Draft, SculptTool, TableKind, TableRef};
use wold_testkit::prelude::*;
use wold_testkit::{Pose, difference, keep, spawn_world};

const SIZE: [u32; 2] = [320, 200];

/// Stones everywhere, and grass only where it is painted.
const VEGETATION: &str = r#"
[[vegetation]]
name = "stones"
species = "rock"
density = 0.01
variants = 1
scale = [1, 2]

[[vegetation]]
name = "tufts"
species = "grass"
detail = true
blades = 8
density = 1
scale = [3, 4]
probability = 0
"#;

const HUTS: &str = r#"
object = [
    { id = "stays", model = "assets/0.glb", at = [236, 230] },
    { id = "rises", model = "assets/0.glb", at = [256, 250] },
    { id = "goes", model = "assets/0.glb", at = [275, 262] },
]
stamp = [{ id = "pit", at = [245, 275], radius = 5, depth = 2, material = "soil" }]
"#;

fn hamlet() -> ScratchWorld {
    let world = ScratchWorld::unbaked(1100.0, 1.0, 0.0);
    world.write("assets/0.glb", wold_sample::hut(0));
    world.write("assets/1.glb", wold_sample::hut(1));
    world.write("layers/a.toml", HUTS);
    world.with_tables(VEGETATION)
}

fn view_of_huts() -> Pose {
    pose([256.0, 22.0, 305.0], [256.0, 0.0, 256.0])
}

/// An app with all of Wold that looks at the huts. Its clock is stopped, so that wind and clouds agree.
fn still_app(folder: &Path, backend: Backend, build: impl FnOnce(&mut App)) -> HeadlessApp {
    let mut app = HeadlessApp::new(folder, SIZE, backend, |app| {
        app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>();
        build(app);
    })
    .unwrap();
    app.pause();
    app.resource_mut::<TerrainSettings>().morph = false;
    app.resource_mut::<SkySettings>().shadows = false;
    app.look(view_of_huts());
    app
}

fn open_in_editor(world: &ScratchWorld, backend: Backend) -> HeadlessApp {
    let document = Document::open(&world.source()).unwrap();
    let mut editor = still_app(&world.path(""), backend, |app| {
        app.add_plugins(document::plugin).insert_resource(document);
    });
    editor.wait_until(|editor| editor.resource::<Document>().shows_all());
    editor.settle().unwrap();
    editor
}

/// Bakes what has been saved, and takes a game's picture of it.
fn picture_in_game(world: &ScratchWorld) -> RgbImage {
    world.bake_into(&world.path("game"));
    let mut game = still_app(&world.path("game"), Backend::Gpu, |_| ());
    spawn_world(game.world_mut(), "world.wold");
    game.settled_picture()
}

/// Makes one step of editing, and checks in each frame until it shows that nothing else has blinked.
fn edit<T>(editor: &mut HeadlessApp, commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>) {
    let untouched_hut = editor.object("stays");
    let mut document = editor.resource_mut::<Document>();
    document.session.edit("test", commands).unwrap();
    document.session.end_step().unwrap();

    editor.activate(false);
    editor.wait_until_steady(3, |editor| {
        assert!(editor.status().covers_world);
        assert!(editor.vegetation().resident_instances > 1000);
        assert_eq!(editor.object("stays"), untouched_hut);
        assert!(editor.object("rises").is_some());
        editor.resource::<Document>().shows_all()
            && editor.status().is_settled
            && editor.objects().is_settled
            && editor.vegetation().is_settled
    });
}

/// Makes eight steps, which sculpt, paint, add and remove.
fn make_every_kind_of_edit(editor: &mut HeadlessApp) {
    let brush = |x: f64, z: f64, radius| Brush::new([x, z], radius);
    edit(editor, |draft| draft.sculpt(SculptTool::Raise(7.0), &brush(258.0, 252.0, 18.0)));
    edit(editor, |draft| draft.sculpt(SculptTool::Hole(true), &brush(268.0, 280.0, 3.0)));
    edit(editor, |draft| draft.paint("snow", &brush(280.0, 245.0, 12.0), Some(1.0)));
    edit(editor, |draft| draft.paint("stones", &brush(235.0, 255.0, 25.0), Some(0.0)));
    edit(editor, |draft| draft.paint("tufts", &brush(256.0, 280.0, 12.0), Some(1.0)));

    let road = toml! {
        points = [[200, 262], [250, 268], [320, 270]]
        width = 4
        material = "gravel"
    };
    edit(editor, |draft| draft.add("b", TableKind::Road, road));
    let hut = toml! {
        model = "assets/1.glb"
        at = [232, 252]
    };
    edit(editor, |draft| draft.add("b", TableKind::Object, hut));

    let table =
        |kind, name: &str| TableRef { file: "layers/a.toml".into(), kind, name: name.into() };
    let doomed = [table(TableKind::Object, "goes"), table(TableKind::Stamp, "pit")];
    edit(editor, |draft| draft.remove(&doomed));
}

#[test]
fn the_editor_shows_what_the_game_shows_after_a_bake() {
    let world = hamlet();
    let mut editor = open_in_editor(&world, Backend::Gpu);
    let before = editor.picture_from(view_of_huts());

    make_every_kind_of_edit(&mut editor);
    let edited = editor.picture_from(view_of_huts());
    assert_eq!(editor.object("goes"), None);
    assert_eq!(editor.save(), Save::default(), "edits are not a player's changes");
    assert_eq!(editor.status().errors, 0);
    assert_eq!(editor.objects().errors, 0);
    assert_eq!(editor.vegetation().errors, 0);

    editor.resource_mut::<Document>().session.save().unwrap();
    let played = picture_in_game(&world);

    for _ in 0..8 {
        editor.resource_mut::<Document>().session.undo().unwrap();
    }
    edit(&mut editor, |_| Ok(()));
    let undone = editor.picture_from(view_of_huts());

    keep("editor_and_game", &[&before, &edited, &played, &undone]);
    assert!(difference(&before, &edited) > 3.0);
    assert_eq!(difference(&edited, &played), 0.0);
    assert_eq!(difference(&before, &undone), 0.0);
}

/// The bytes of each of a world's files, but for those in Wold's scratch folder.
fn files_of(world: &ScratchWorld) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let walk = WalkDir::new(world.source()).into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".wold") {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let bytes = std::fs::read(&path).unwrap();
            files.insert(path, bytes);
        }
    }
    files
}

#[test]
fn flying_across_the_world_and_saving_changes_no_file() {
    let world = hamlet();
    let before = files_of(&world);
    let mut editor = open_in_editor(&world, Backend::NoOp);
    for metres in (0..1100_u16).step_by(200).map(f32::from) {
        editor.settle_at(pose([metres, 9.0, metres], [2000.0, 0.0, 2000.0]));
    }
    editor.resource_mut::<Document>().session.save().unwrap();
    drop(editor);
    assert!(files_of(&world) == before);
}
