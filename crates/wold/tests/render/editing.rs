//! Commands that are run on a world while the editor has it open.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_editor::document::{self, Document};
use wold_testkit::prelude::*;

use crate::support::Desk;

const HUTS: &str = r#"
object = [
    { id = "rises", model = "assets/hut.glb", at = [256, 250] },
    { id = "goes", model = "assets/hut.glb", at = [275, 262] },
]
"#;

#[test]
fn what_commands_and_other_programs_change_on_disk_shows() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 400 --flat 0");
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/layers/a.toml", HUTS);
    desk.ok("bake w");

    let document = Document::open(&desk.path("w")).unwrap();
    let mut editor = HeadlessApp::new(&desk.path(""), [320, 200], Backend::NoOp, |app| {
        app.add_plugins((WoldPlugins, document::plugin));
        app.init_resource::<FloatingOrigin>().insert_resource(document);
    })
    .unwrap();
    editor.look(pose([256.0, 22.0, 305.0], [256.0, 0.0, 256.0]));
    editor.wait_until(|editor| editor.resource::<Document>().shows_all());
    editor.settle().unwrap();
    assert!(editor.object("goes").is_some());

    desk.refuses("edit w", &["another editor"]);
    desk.ok("sculpt w raise --at 256,250 --radius 9 --amount 5");
    desk.ok("remove w goes");
    desk.ok("bake w");
    editor.wait_until(|editor| {
        let height = editor.object("rises").map(|hut| editor.get::<Transform>(hut).translation.y);
        height == Some(5.0) && editor.object("goes").is_none()
    });
    assert!(editor.resource::<Document>().session.unsaved().is_empty());
}
