//! The Wold editor, as a Bevy plugin. `wold edit` is this and little more.
//!
//! A game that builds the editor itself gets a typed inspector for each of its components that
//! has `#[reflect(Component, Default)]`:
//!
//! ```no_run
//! use bevy::{asset::UnapprovedPathMode, prelude::*};
//!
//! // A world may lie outside the game's assets, and the editor asks before it closes.
//! let plugins = DefaultPlugins
//!     .set(AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() })
//!     .set(WindowPlugin { close_when_requested: false, ..default() });
//! App::new().add_plugins((plugins, bevy_wold::WoldPlugins, wold_editor::EditorPlugin::open("island"))).run();
//! ```
//!
//! | To add | Use |
//! |---|---|
//! | a kind of table, with a tool that places it and a form | [`EditorAppExt::add_editor_content`] |
//! | a tool | [`EditorAppExt::add_editor_tool`], with an [`EditorTool`] |
//! | a pane | [`EditorAppExt::add_editor_pane`], with an [`EditorPane`] |
//!
//! Tools and panes get an [`Editor`], through which they read and edit the world, with undo. [`form`]
//! shows the fields of any declared table. [`document`] is the open world with no user interface.

mod actions;
mod adding;
mod camera;
mod copying;
pub mod document;
mod editor;
mod extend;
mod forms;
mod framing;
mod models;
mod panes;
mod playing;
mod prefabs;
mod removing;
mod renaming;
mod scene;
mod shapes;
mod shell;
#[cfg(test)]
mod tests;
mod tools;
mod viewport;
mod workspace;

use std::path::PathBuf;

use bevy::gizmos::transform_gizmo::TransformGizmoPlugin;
use bevy::prelude::*;
pub use bevy_egui::egui;
use bevy_egui::{EguiGlobalSettings, EguiPreUpdateSet, EguiPrimaryContextPass};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::panels::{ResourcePanel, ResourcePanelPlugin};
use bevy_wold::{FloatingOrigin, WoldSystems};
use wold_source::NewWorld;

pub use crate::camera::EditorCamera;
pub use crate::editor::Editor;
pub use crate::extend::{DockArea, EditorAppExt, EditorPane, EditorTool, Scrolling};
pub use crate::forms::form;
pub use crate::viewport::{Overlay, Pointer, Press};

/// Fills the primary window with the editor. Add it after `WoldPlugins`. By default it opens on its start page.
#[derive(Resource, Clone, Debug, Default)]
pub struct EditorPlugin {
    /// The source world to open.
    pub world: Option<PathBuf>,
    /// What Play runs for a world that names no command: a program and its arguments, in which
    /// `{baked}`, `{from}`, `{to}` and `{switches}` are filled in.
    pub play: Vec<String>,
    /// The `wold` program, with which the editor walks, reimports, exports, and sets a world up for a team.
    pub wold: Option<PathBuf>,
    /// Adds some props to a new world, if its maker wants them.
    pub props: Option<fn(&mut NewWorld)>,
    /// The steps that bake the game's own kinds of content.
    pub bake_steps: wold_bake::BakeSteps,
}

impl EditorPlugin {
    /// Opens the source world in `folder`.
    pub fn open(folder: impl Into<PathBuf>) -> Self {
        Self { world: Some(folder.into()), ..default() }
    }
}

impl Plugin for EditorPlugin {
    fn build(&self, app: &mut App) {
        let feed_input = shell::input_queue::feed_egui
            .after(EguiPreUpdateSet::ProcessInput)
            .before(EguiPreUpdateSet::BeginPass);
        let preview_drags = viewport::drag_preview::move_objects.after(WoldSystems::Stream);
        app.add_plugins((
            document::plugin,
            tools::route::plugin,
            PlantLabPlugin,
            ResourcePanelPlugin,
            TransformGizmoPlugin,
        ))
        .insert_resource(self.clone())
        .insert_resource(shell::Shell::new(self.world.clone()))
        .init_resource::<extend::Registry>()
        .init_resource::<FloatingOrigin>()
        .add_systems(Startup, camera::spawn)
        .add_systems(PreUpdate, feed_input)
        .add_systems(Update, (camera::place, camera::match_gizmo_camera).chain())
        .add_systems(PostUpdate, preview_drags)
        .add_systems(EguiPrimaryContextPass, shell::show);

        // The editor has its own camera for egui, and shows these two windows as panes.
        let world = app.world_mut();
        world.resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
        world.resource_mut::<PlantLab>().is_open = false;
        world.resource_mut::<ResourcePanel>().is_open = false;
    }
}
