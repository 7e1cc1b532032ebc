//! Unsaved edits, as the game's own renderer shows them.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use toml::toml;
use wold::gui::show_world;
use wold_editor::document::{self, Document};
use wold_headless::{Backend, HeadlessApp, Pose};
use wold_source::editing::{Brush, Draft, SculptTool, TableKind, TableRef};

use crate::support::Desk;
use crate::{difference, keep, pose, settled_picture, with_objects};

const SIZE: [u32; 2] = [320, 200];
const PLANTS: &str = r#"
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

fn world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1100 --flat 0");
    desk.write("w/world.toml", desk.text("w/world.toml") + PLANTS);
    (0..2).for_each(|seed| desk.write(&format!("w/assets/{seed}.glb"), wold_sample::hut(seed)));
    desk.write("w/layers/a.toml", HUTS);
    desk.ok("bake w");
    desk
}

fn view() -> Pose {
    pose([256.0, 22.0, 305.0], [256.0, 0.0, 256.0])
}

/// With the clock stopped, so that wind and clouds agree.
fn still(mut stage: HeadlessApp) -> HeadlessApp {
    let world = stage.app.world_mut();
    world.resource_mut::<Time<Virtual>>().pause();
    world.resource_mut::<TerrainSettings>().morph = false;
    world.resource_mut::<SkySettings>().shadows = false;
    stage
}

fn editor(desk: &Desk, backend: Backend) -> HeadlessApp {
    let document = Document::open(&desk.path("w")).unwrap();
    let stage = HeadlessApp::new(&desk.path(""), SIZE, backend, |app| {
        app.add_plugins((WoldPlugins, document::plugin))
            .init_resource::<FloatingOrigin>()
            .insert_resource(document);
    });
    let mut stage = still(stage.unwrap());
    stage.look(view());
    stage.run_until(|stage| opened(stage).shows_all()).unwrap();
    stage.settle().unwrap();
    stage
}

fn opened(stage: &mut HeadlessApp) -> Mut<'_, Document> {
    stage.app.world_mut().resource_mut()
}

fn entity(stage: &mut HeadlessApp, id: &str) -> Option<Entity> {
    with_objects(stage.app.world_mut(), |objects| objects.entity(ObjectId::new(id)))
}

fn item(kind: TableKind, name: &str) -> TableRef {
    TableRef { file: "layers/a.toml".into(), kind, name: name.into() }
}

/// Makes one step, and checks in each frame until it shows that nothing else has blinked.
fn edit<T>(stage: &mut HeadlessApp, commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>) {
    let stays = entity(stage, "stays");
    let mut document = opened(stage);
    document.session.edit("test", commands).and_then(|_| document.session.end_step()).unwrap();
    stage.app.world_mut().get_mut::<Camera>(stage.camera).unwrap().is_active = false;
    let mut calm = 0;
    stage
        .run_until(|stage| {
            assert!(stage.status().covers_world && stage.vegetation().resident_instances > 1000);
            assert!(entity(stage, "stays") == stays && entity(stage, "rises").is_some());
            let is_settled = opened(stage).shows_all()
                && stage.status().is_settled
                && stage.objects().is_settled
                && stage.vegetation().is_settled;
            calm = if is_settled { calm + 1 } else { 0 };
            calm == 3
        })
        .unwrap();
}

#[test]
fn the_editor_shows_what_the_game_shows_after_a_bake() {
    let desk = world();
    let mut stage = editor(&desk, Backend::Gpu);
    let before = settled_picture(&mut stage, view());
    edit(&mut stage, |draft| {
        draft.sculpt(SculptTool::Raise(7.0), &Brush::new([258.0, 252.0], 18.0))
    });
    edit(&mut stage, |draft| {
        draft.sculpt(SculptTool::Hole(true), &Brush::new([268.0, 280.0], 3.0))
    });
    edit(&mut stage, |draft| draft.paint("snow", &Brush::new([280.0, 245.0], 12.0), Some(1.0)));
    edit(&mut stage, |draft| draft.paint("stones", &Brush::new([235.0, 255.0], 25.0), Some(0.0)));
    edit(&mut stage, |draft| draft.paint("tufts", &Brush::new([256.0, 280.0], 12.0), Some(1.0)));
    edit(&mut stage, |draft| {
        draft.add(
            "b",
            TableKind::Road,
            toml! { points = [[200, 262], [250, 268], [320, 270]] width = 4 material = "gravel" },
        )
    });
    edit(&mut stage, |draft| {
        draft.add("b", TableKind::Object, toml! { model = "assets/1.glb" at = [232, 252] })
    });
    edit(&mut stage, |draft| {
        draft.remove(&[item(TableKind::Object, "goes"), item(TableKind::Stamp, "pit")])
    });
    let shown = settled_picture(&mut stage, view());
    assert!(
        entity(&mut stage, "goes").is_none()
            && with_objects(stage.app.world_mut(), |objects| *objects.save() == Save::default())
    );
    assert_eq!([stage.status().errors, stage.objects().errors, stage.vegetation().errors], [0; 3]);

    opened(&mut stage).session.save().unwrap();
    desk.ok("bake w -o game");
    let played = settled_picture(
        &mut still(HeadlessApp::new(&desk.path("game"), SIZE, Backend::Gpu, show_world).unwrap()),
        view(),
    );
    (0..8).for_each(|_| opened(&mut stage).session.undo().unwrap());
    edit(&mut stage, |_| Ok(()));
    let undone = settled_picture(&mut stage, view());
    keep("editor_and_game", &[&before, &shown, &played, &undone]);
    assert!(difference(&before, &shown) > 3.0);
    assert_eq!([difference(&shown, &played), difference(&before, &undone)], [0.0; 2]);
}

#[test]
fn flying_across_the_world_and_saving_changes_no_file() {
    let desk = world();
    let files = || {
        let mut all = desk.files("w");
        all.retain(|path, _| !path.starts_with(".wold"));
        all
    };
    let (before, mut stage) = (files(), editor(&desk, Backend::NoOp));
    for metres in (0..1100).step_by(200).map(f64::from) {
        stage.look(pose([metres, 9.0, metres], [2000.0, 0.0, 2000.0]));
        stage.settle().unwrap();
    }
    opened(&mut stage).session.save().unwrap();
    drop(stage);
    assert!(files() == before);
}

#[test]
fn what_commands_and_other_programs_change_on_disk_shows() {
    let desk = world();
    let mut stage = editor(&desk, Backend::NoOp);
    desk.refuses("edit w", &["another editor"]);
    desk.ok("sculpt w raise --at 256,250 --radius 9 --amount 5");
    desk.ok("remove w goes");
    desk.ok("bake w");
    let height = |stage: &mut HeadlessApp| {
        entity(stage, "rises")
            .map(|entity| stage.app.world().get::<Transform>(entity).unwrap().translation.y)
    };
    stage.run_until(|stage| entity(stage, "goes").is_none() && height(stage) == Some(5.0)).unwrap();
    assert!(opened(&mut stage).session.unsaved().is_empty());
}
