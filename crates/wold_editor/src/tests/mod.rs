//! The whole editor, driven by input events, with no window and no renderer.

mod extending;
mod forms;
mod levels;
mod prompts;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bevy::ecs::system::SystemState;
use bevy::gizmos::transform_gizmo::{TransformGizmoSettings, TransformGizmoState};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_egui::egui::accesskit::Role;
use bevy_egui::egui::{self, Key, Modifiers};
use bevy_wold::lab::PlantLab;
use bevy_wold::panels::ResourcePanel;
use bevy_wold::prelude::*;
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use toml::Table;
use wold_source::NewWorld;
use wold_source::editing::{Session, TableKind, TableRef};

use crate::camera::{CameraPose, Pivot};
use crate::document::{self, Document};
use crate::editor::EditorState;
use crate::extend::Registry;
use crate::panes::{self, Dock};
use crate::scene::Scene;
use crate::{Editor, EditorPlugin, shell};

const LAYER: &str = "layers/main.toml";

/// A component of a game that has built the editor itself.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Chest {
    coins: u8,
}

/// A Bevy app, and the editor's user interface for it.
struct EditorApp {
    app: App,
    state: EditorState,
    dock: Dock,
}

impl EditorApp {
    /// Runs one frame of the app, and then one of the user interface.
    fn frame(&mut self, ui: &mut egui::Ui) {
        shell::set_style(ui.ctx());
        self.state.shown_camera = self.state.camera;
        self.app.update();
        let world = self.app.world_mut();
        let mut parameters = SystemState::<(ResMut<Document>, Scene)>::new(world);
        let (mut document, mut scene) = parameters.get_mut(world).unwrap();
        let mut editor =
            Editor { document: &mut document, state: &mut self.state, scene: &mut scene };
        shell::show_world(ui, &mut editor, &mut self.dock, &shell::WindowRequests::default());
        parameters.apply(world);
    }
}

/// An editor on a small flat world, and the hands of its user.
struct User {
    harness: Harness<'static, EditorApp>,
    folder: tempfile::TempDir,
}

impl User {
    /// Opens a world with some `world_tables` at the end of `world.toml`, and a `layer` called `main`.
    fn new(world_tables: &str, layer: &str) -> Self {
        Self::with_extensions(world_tables, layer, |_| {})
    }

    /// Opens a world as [`Self::new`] does, in an editor that `extend` has added to.
    fn with_extensions(world_tables: &str, layer: &str, extend: impl FnOnce(&mut App)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let new = NewWorld {
            size: 64.0,
            flat: Some(0.0),
            bare: true,
            more_toml: world_tables.into(),
            files: vec![
                (LAYER.into(), layer.into()),
                ("assets/bell.ogg".into(), vec![7]),
                ("assets/slab.glb".into(), wold_sample::block([2.0, 1.0, 0.4])),
            ],
            ..Default::default()
        };
        wold_source::create(&folder.path().join("w"), &new).unwrap();

        let mut app = App::new();
        let assets = AssetPlugin {
            unapproved_path_mode: bevy::asset::UnapprovedPathMode::Allow,
            watch_for_changes_override: Some(false),
            ..default()
        };
        app.add_plugins((MinimalPlugins, TransformPlugin, assets, WoldPlugins, document::plugin))
            .add_plugins(crate::tools::route::plugin)
            .init_resource::<TransformGizmoSettings>()
            .init_resource::<TransformGizmoState>()
            .init_resource::<SkySettings>()
            .init_resource::<PlantLab>()
            .init_resource::<ResourcePanel>()
            .init_resource::<EditorPlugin>()
            .init_resource::<Registry>()
            .insert_resource(Document::open(&folder.path().join("w")).unwrap())
            .register_type::<Chest>();
        app.world_mut().spawn((Pivot, Transform::default()));
        app.world_mut().spawn((Viewer::default(), Transform::from_xyz(32.0, 10.0, 32.0)));

        extend(&mut app);

        let mut state = EditorState::new();
        state.play_approvals.folder = Some(folder.path().join("settings"));
        let editor = EditorApp { app, state, dock: Dock::default() };
        let builder = Harness::builder().with_size([1600.0, 1400.0]).with_step_dt(1.0 / 60.0);
        let harness = builder.build_ui_state(|ui, editor: &mut EditorApp| editor.frame(ui), editor);
        Self { harness, folder }
    }

    fn path(&self, within_world: &str) -> PathBuf {
        self.folder.path().join("w").join(within_world)
    }

    fn state(&mut self) -> &mut EditorState {
        &mut self.harness.state_mut().state
    }

    fn document(&self) -> &Document {
        self.harness.state().app.world().resource()
    }

    fn session(&self) -> &Session {
        &self.document().session
    }

    fn object(&self, id: &str) -> Table {
        self.session().entry(&in_layer(TableKind::Object, id)).unwrap().table
    }

    /// The cause of the error that the status line shows.
    fn refusal(&mut self) -> String {
        self.state().notice.clone().unwrap().unwrap_err().cause
    }

    /// Runs frames for longer than a double click takes.
    fn pause(&mut self) {
        self.harness.run_steps(45);
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < Duration::from_secs(120), "still waiting for {what}");
            std::thread::sleep(Duration::from_millis(5));
            self.harness.step();
        }
    }

    fn select(&mut self, items: impl IntoIterator<Item = TableRef>) {
        self.state().selection = items.into_iter().collect();
        self.state().pane_to_reveal = Some(panes::INSPECTOR);
        self.pause();
    }

    /// Waits for the ground, looks down on its middle, and gives the point of the window where that shows.
    fn look_at_middle(&mut self) -> egui::Pos2 {
        self.wait_until("the world", |user| user.document().shows_all());
        self.pause();
        self.state().camera =
            CameraPose::looking(DVec3::new(32.0, 30.0, 50.0), DVec3::new(32.0, 0.0, 32.0));
        self.pause();
        self.state().viewport_pixels.unwrap().center()
    }

    fn show(&mut self, pane: &'static str) {
        self.state().pane_to_reveal = Some(pane);
        self.pause();
    }

    fn sees(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Clicks the last widget that has this label.
    fn click(&mut self, label: &str) {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.pause();
    }

    fn click_at(&mut self, pos: egui::Pos2) {
        self.harness.hover_at(pos);
        self.set_button(pos, true);
        self.set_button(pos, false);
        self.harness.run_steps(2);
    }

    fn drag(&mut self, from: egui::Pos2, to: egui::Pos2) {
        self.harness.hover_at(from);
        self.set_button(from, true);
        self.harness.run_steps(2);
        self.harness.hover_at(to);
        self.harness.run_steps(2);
        self.set_button(to, false);
        self.pause();
    }

    /// Presses or releases the primary button.
    fn set_button(&mut self, pos: egui::Pos2, pressed: bool) {
        let button = egui::PointerButton::Primary;
        let modifiers = Modifiers::NONE;
        self.harness.event(egui::Event::PointerButton { pos, button, pressed, modifiers });
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.pause();
    }

    /// The number and text fields to the right of a label, in its row.
    fn fields(&self, label: &'static str) -> Vec<Node<'_>> {
        let label = self.harness.get_all_by_label(label).last().unwrap().rect();
        let all = self
            .harness
            .query_all_by(|node| matches!(node.role(), Role::SpinButton | Role::TextInput));
        all.filter(|field| {
            field.rect().y_range().contains(label.center().y) && field.rect().left() > label.left()
        })
        .collect()
    }

    /// The text of each field to the right of a label.
    fn shown(&self, label: &'static str) -> Vec<String> {
        self.fields(label).iter().map(|field| field.value().unwrap_or_default()).collect()
    }

    /// Clicks a field in the row of `label`, types over its text, and leaves it with the key `last`.
    fn type_in(&mut self, label: &'static str, index: usize, text: &str, last: Key) {
        self.fields(label)[index].click();
        self.harness.run_steps(3);
        self.type_over(text, last);
    }

    fn type_over(&mut self, text: &str, last: Key) {
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Text(text.into()));
        self.press(Modifiers::NONE, last);
    }

    /// Replaces some text of a file on disk, as another program would.
    fn edit_on_disk(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(path)).unwrap();
        assert!(text.contains(old), "{text}");
        fs::write(self.path(path), text.replace(old, new)).unwrap();
    }
}

fn in_layer(kind: TableKind, name: &str) -> TableRef {
    TableRef { file: LAYER.into(), kind, name: name.into() }
}
