//! What every pane and tool works with: the open world, the editor's own state, and the scene.

use std::any::{Any, TypeId};
use std::collections::{BTreeSet, HashMap};

use bevy::math::{DVec2, DVec3};
use bevy::prelude::Commands;
use bevy_egui::egui;
use bevy_wold::vegetation::Standing;
use wold_core::{Error, Result};
use wold_schema::Schema;
use wold_source::editing::{Draft, TableEntry, TableKind, TableRef, to_table};

use crate::actions::Action;
use crate::camera::CameraPose;
use crate::document::Document;
use crate::models::ModelShapes;
use crate::panes::PaneState;
use crate::panes::outliner::Outliner;
use crate::playing::Approvals;
use crate::prefabs::OpenPrefab;
use crate::scene::Scene;
use crate::shapes::Placed;
use crate::shell::Prompt;
use crate::tools::ToolSettings;
use crate::viewport::ViewportState;
use crate::workspace::SavedWorkspace;

/// Where the view meets no ground, the camera counts as looking at a place this many metres ahead.
const DEFAULT_LOOK_DISTANCE: f64 = 100.0;

/// All that the editor knows about an open world, and that is not in the world's files.
#[derive(Default)]
pub(crate) struct EditorState {
    /// Where the camera is to be.
    pub(crate) camera: CameraPose,
    /// Where the camera was when this frame's picture was taken.
    pub(crate) shown_camera: CameraPose,
    /// The viewport in physical pixels, if it was drawn in this frame.
    pub(crate) viewport_pixels: Option<egui::Rect>,
    /// Whether the camera has been put somewhere in this world.
    pub(crate) is_camera_placed: bool,
    pub(crate) tools: ToolSettings,
    pub(crate) viewport: ViewportState,
    pub(crate) panes: PaneState,
    pub(crate) outliner: Outliner,
    pub(crate) models: ModelShapes,
    /// The prefab that is being edited where one of its copies stands.
    pub(crate) open_prefab: Option<OpenPrefab>,
    /// The tables that were last copied.
    pub(crate) clipboard: Vec<Placed>,
    pub(crate) selection: Vec<TableRef>,
    /// The one instance that was clicked, when its vegetation layer is selected.
    pub(crate) selected_plant: Option<Standing>,
    /// The layer that new things go into.
    pub(crate) active_layer: String,
    pub(crate) listing: Listing,
    /// What the status line says: the latest news, or the latest error.
    pub(crate) notice: Option<Result<String>>,
    /// The question that is waiting for an answer.
    pub(crate) prompt: Option<Prompt>,
    /// The name of a pane to bring to the front.
    pub(crate) pane_to_reveal: Option<&'static str>,
    /// Play or Walk, if one is to follow the bake that is under way.
    pub(crate) after_bake: Option<Action>,
    /// The layout, camera and filters, as they were last written to disk.
    pub(crate) saved_workspace: SavedWorkspace,
    pub(crate) play_approvals: Approvals,
    /// The lab's plant, as it was last written to disk.
    pub(crate) saved_lab_plant: Option<wold_flora::Dna>,
    /// The values behind [`Editor::memory`], by their type.
    memory: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl EditorState {
    /// The state in which a world opens.
    pub(crate) fn new() -> Self {
        Self { active_layer: "main".into(), ..Self::default() }
    }
}

/// What the world's folders held at one revision.
#[derive(Default)]
pub(crate) struct Listing {
    /// The revision that was listed. With `None`, the folders are listed again.
    pub(crate) revision: Option<u64>,
    /// The name of each layer.
    pub(crate) layers: BTreeSet<String>,
    /// The path of each file under `assets/`.
    pub(crate) assets: Vec<String>,
}

/// The open editor, as a pane or a tool sees it for one frame.
pub struct Editor<'a, 'w, 's> {
    pub(crate) document: &'a mut Document,
    pub(crate) state: &'a mut EditorState,
    pub(crate) scene: &'a mut Scene<'w, 's>,
}

impl<'w, 's> Editor<'_, 'w, 's> {
    /// The world with its unsaved edits, for reading.
    pub fn draft(&self) -> &Draft {
        &self.document.session
    }

    /// Runs commands on the world. If they fail, nothing changes and the status line says why.
    ///
    /// All that happens until the pointer is let go is one step to undo, which the first `label` names.
    pub fn edit<T>(
        &mut self,
        label: &str,
        commands: impl FnOnce(&mut Draft) -> Result<T>,
    ) -> Option<T> {
        if self.document.is_syncing() {
            self.refuse("the world is being synced", "try again when that is done");
            return None;
        }
        let outcome = self.document.session.edit(label, commands);
        self.state.notice = None;
        self.ok_or_report(outcome)
    }

    /// Adds a table of some `kind` to the active layer, and selects it.
    pub fn add(&mut self, kind: TableKind, value: &impl Schema) -> Option<TableRef> {
        let layer = self.target_layer();
        let label = format!("add {}", kind.key());
        let item = self.edit(&label, |draft| draft.add(&layer, kind, to_table(value)))?;
        self.select([item.clone()]);
        Some(item)
    }

    /// The value of an `outcome`. If it is an error, the status line shows that.
    pub fn ok_or_report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.state.notice = Some(Err(error));
                None
            }
        }
    }

    /// Shows some news in the status line.
    pub fn say(&mut self, news: impl Into<String>) {
        self.state.notice = Some(Ok(news.into()));
    }

    /// Shows in the status line why something was not done, and what the user can do.
    pub fn refuse(&mut self, cause: &str, help: &str) {
        self.state.notice = Some(Err(Error::new("", cause, help)));
    }

    /// Whether a `value` passes the checks of its declaration. If not, the status line says why.
    pub(crate) fn is_valid(&mut self, value: &impl Schema) -> bool {
        let errors = value.errors();
        if let Some(error) = errors.first() {
            self.refuse(&error.cause, "correct the value");
        }
        errors.is_empty()
    }

    /// The tables that are selected.
    pub fn selection(&self) -> &[TableRef] {
        &self.state.selection
    }

    /// Replaces the selection.
    pub fn select(&mut self, items: impl IntoIterator<Item = TableRef>) {
        self.state.selection = items.into_iter().collect();
        self.state.selected_plant = None;
    }

    /// The selected tables that still exist, with their keys.
    pub fn selected_entries(&self) -> Vec<TableEntry> {
        self.state.selection.iter().filter_map(|item| self.draft().entry(item)).collect()
    }

    /// The selected tables that lie somewhere in the world.
    pub(crate) fn selected_shapes(&self) -> Vec<Placed> {
        self.state.selection.iter().filter_map(|item| self.placed(item)).collect()
    }

    /// The table that `item` names, if it exists and lies somewhere in the world.
    pub(crate) fn placed(&self, item: &TableRef) -> Option<Placed> {
        self.scene.registry.placed(self.draft().entry(item)?)
    }

    /// The layer for something that is about to be added: the active one, which is shown if it was hidden or switched off.
    pub(crate) fn target_layer(&mut self) -> String {
        let layer = self.state.active_layer.clone();
        if self.document.session.hidden().contains(&layer) {
            self.document.session.set_hidden(&layer, false);
        }
        let first_file = self.draft().files_of(&layer).unwrap_or_default().into_iter().next();
        if let Some(condition) = first_file.and_then(|path| self.condition_of(&path).cloned()) {
            self.preview_state(&condition);
        }
        layer
    }

    /// The point of the ground at a world x and z. Where no ground has loaded, its height is 0.
    pub fn on_ground(&self, at: DVec2) -> DVec3 {
        self.scene.on_ground(at)
    }

    /// The x and z of a `place`, moved to the grid if snapping is on, and else to the nearest centimetre.
    pub fn snapped(&self, place: DVec3) -> DVec2 {
        self.state.tools.snapping.place(place)
    }

    /// The place in the middle of the view.
    pub fn looked_at(&self) -> DVec3 {
        let camera = self.state.camera;
        let ahead = camera.eye + DEFAULT_LOOK_DISTANCE * camera.forward();
        self.scene.hit(camera.eye, camera.forward()).unwrap_or(ahead)
    }

    /// The one `T` that tools and panes keep between frames. It starts as its default in each world.
    pub fn memory<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        let value =
            self.state.memory.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("each value is stored under its own type")
    }

    /// Bevy's commands, by which a tool or a pane reaches the rest of the app.
    pub fn commands(&mut self) -> &mut Commands<'w, 's> {
        &mut self.scene.commands
    }
}
