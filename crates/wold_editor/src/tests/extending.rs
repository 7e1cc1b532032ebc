//! A game's own content, tools and panes.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Key, Modifiers};
use wold_source::CustomContent;
use wold_source::editing::TableKind;
use wold_terrain::Area;

use super::{LAYER, User};
use crate::{DockArea, EditorAppExt, EditorPane, EditorTool};

wold_schema::schema! {
    struct SoundArea {
        /// The x and z of its middle.
        #[key(position)]
        at: [f64; 2],
        /// How far from the middle it is heard.
        #[key(range(1.0..=50.0), unit(" m"))]
        radius: f64 = 8.0,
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

fn sound_areas(user: &User) -> Vec<SoundArea> {
    let layers = user.session().layers().unwrap();
    layers.custom::<SoundArea>().unwrap().into_iter().map(|item| item.value).collect()
}

/// Clicks at a `point` until `has_happened`. A click does nothing before the ground there has loaded.
fn click_until(user: &mut User, point: egui::Pos2, has_happened: impl Fn(&mut User) -> bool) {
    for _ in 0..500 {
        user.click_at(point);
        user.pause();
        if has_happened(user) {
            return;
        }
    }
    panic!("no click had any effect");
}

#[test]
fn a_games_content_is_placed_edited_picked_moved_deleted_and_undone() {
    let mut user = User::with_extensions("", "", |app| {
        app.add_editor_content::<SoundArea>();
    });
    let middle = user.look_at_middle();

    user.click("Sound area");
    click_until(&mut user, middle, |user| !user.state().selection.is_empty());
    assert_eq!(user.session().world().content_kinds(), ["sound_area"]);
    let placed = sound_areas(&user).remove(0);
    assert!(DVec2::from(placed.at).distance(DVec2::splat(32.0)) < 0.5, "{placed:?}");

    user.press(Modifiers::NONE, Key::Num1);
    user.type_in("radius", 0, "99", Key::Enter);
    assert_eq!(user.refusal(), "99 is not from 1 to 50");
    user.type_in("radius", 0, "6", Key::Enter);
    assert_eq!(sound_areas(&user), [SoundArea { radius: 6.0, ..placed }]);

    // Its outline is drawn once the preview has read its file.
    user.select([]);
    user.wait_until("its outline", |user| !user.harness.state().state.viewport.nearby.is_empty());
    let inside = middle + egui::vec2(40.0, 40.0);
    user.drag(inside, inside + egui::vec2(120.0, 0.0));
    assert_eq!(user.state().selection[0].kind, TableKind::Custom("sound_area"));
    let [x, z] = sound_areas(&user)[0].at;
    assert!(x > placed.at[0] + 1.0 && (z - placed.at[1]).abs() < 0.1, "{x}, {z}");

    user.press(Modifiers::NONE, Key::Delete);
    assert!(user.session().entries(LAYER).unwrap().is_empty());
    for _step in ["delete", "move", "radius", "place"] {
        user.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(
        user.session().unsaved().is_empty() && user.session().world().content_kinds().is_empty()
    );
}

#[test]
fn a_games_tool_and_pane_share_their_memory() {
    #[derive(Default)]
    struct Clicks(u32);

    let tool = EditorTool::new("Count", "Counts clicks", |editor, pointer, _| {
        if pointer.press.is_some() {
            editor.memory::<Clicks>().0 += 1;
        }
    });
    let pane = EditorPane::new("Clicks", DockArea::RightBottom, |ui, editor| {
        ui.label(format!("{} clicks so far", editor.memory::<Clicks>().0));
    });
    let mut user = User::with_extensions("", "", |app| {
        app.add_editor_tool(tool).add_editor_pane(pane);
    });
    let middle = user.look_at_middle();
    user.click("Count");
    user.click_at(middle);
    user.show("Clicks");
    assert!(user.sees("1 clicks so far"));
}
