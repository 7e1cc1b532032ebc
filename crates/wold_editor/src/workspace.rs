//! Keeps the camera, the layout and what is hidden from one sitting to the next, in the world's scratch folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use bevy::log::warn;
use serde::{Deserialize, Serialize};

use crate::Editor;
use crate::camera::CameraPose;
use crate::panes::Dock;
use crate::panes::outliner::Filters;
use crate::prefabs::OpenPrefab;

/// The seconds between looks at whether the workspace has changed.
const SAVE_PERIOD: f64 = 2.0;

/// How one user has set the editor up for one world.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Workspace {
    camera: Option<CameraPose>,
    dock: Dock,
    hidden_layers: BTreeSet<String>,
    active_layer: Option<String>,
    filters: Filters,
    open_prefab: Option<OpenPrefab>,
}

/// The workspace as it is on disk.
#[derive(Default)]
pub(crate) struct SavedWorkspace {
    /// Its JSON, which is `None` until the file has been looked for.
    json: Option<String>,
    /// When it was last compared with the editor's, in seconds.
    compared_at: f64,
}

impl Editor<'_, '_, '_> {
    fn workspace_file(&self) -> PathBuf {
        self.draft().world().folder().join(".wold").join("workspace.json")
    }

    /// Sets the editor up as it was when this world was last open. It does so once.
    pub(crate) fn restore_workspace(&mut self, dock: &mut Dock) {
        if self.state.saved_workspace.json.is_some() {
            return;
        }
        // Without a file that can be read, the editor starts as it does in a new world.
        let json = fs::read_to_string(self.workspace_file()).unwrap_or_default();
        if let Ok(workspace) = serde_json::from_str::<Workspace>(&json) {
            *dock = workspace.dock;
            for layer in &workspace.hidden_layers {
                self.document.session.set_hidden(layer, true);
            }
            let state = &mut *self.state;
            state.is_camera_placed = workspace.camera.is_some();
            state.camera = workspace.camera.unwrap_or_default();
            state.active_layer =
                workspace.active_layer.unwrap_or_else(|| state.active_layer.clone());
            state.outliner.filters = workspace.filters;
            state.open_prefab = workspace.open_prefab;
        }
        self.state.saved_workspace.json = Some(json);
    }

    /// Writes the workspace if it has changed. Unless the world `is_closing`, it looks only now and then.
    pub(crate) fn save_workspace(&mut self, dock: &Dock, is_closing: bool) {
        let now = self.scene.time.elapsed_secs_f64();
        if !is_closing && now < self.state.saved_workspace.compared_at + SAVE_PERIOD {
            return;
        }
        let state = &*self.state;
        let workspace = Workspace {
            camera: state.is_camera_placed.then_some(state.camera),
            dock: dock.clone(),
            hidden_layers: self.document.session.hidden().clone(),
            active_layer: Some(state.active_layer.clone()),
            filters: state.outliner.filters.clone(),
            open_prefab: state.open_prefab.clone(),
        };
        let json = serde_json::to_string(&workspace).expect("a workspace has only plain values");
        if state.saved_workspace.json.as_ref() != Some(&json)
            && let Err(error) = wold_core::replace_file(&self.workspace_file(), json.as_bytes())
        {
            warn!("{error}");
        }
        self.state.saved_workspace = SavedWorkspace { json: Some(json), compared_at: now };
    }
}
