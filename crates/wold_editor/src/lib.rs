//! The Wold editor, as a plugin. `wold edit` is this and little more.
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

mod actions;
mod adding;
mod camera;
#[doc(hidden)]
pub mod document;
mod forms;
mod framing;
mod panels;
mod playing;
mod removing;
mod renaming;
mod shapes;
mod shell;
mod state;
#[cfg(test)]
mod tests;
mod viewport;

use std::path::PathBuf;

use bevy::gizmos::transform_gizmo::TransformGizmoPlugin;
use bevy::prelude::*;
use bevy_egui::{EguiGlobalSettings, EguiPreUpdateSet, EguiPrimaryContextPass};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::panels::{ResourcePanel, ResourcePanelPlugin};
use bevy_wold::{FloatingOrigin, WoldSystems};
use wold_source::NewWorld;

pub use crate::camera::EditorCamera;

/// Fills the primary window with the editor. Add it after `WoldPlugins`. By default it opens on its start page.
#[derive(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub struct EditorPlugin {
    /// The source world to open.
    pub world: Option<PathBuf>,
    /// What Play runs for a world that names no command: a program and its arguments, in which
    /// `{baked}`, `{from}` and `{to}` are filled in.
    pub play: Vec<String>,
    /// The `wold` program, with which the editor can set a world up for a team.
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
        app.add_plugins((
            document::plugin,
            PlantLabPlugin,
            ResourcePanelPlugin,
            TransformGizmoPlugin,
        ))
        .insert_resource(self.clone())
        .insert_resource(shell::Shell::new(self.world.clone()))
        .init_resource::<FloatingOrigin>()
        .add_systems(Startup, camera::spawn)
        .add_systems(
            PreUpdate,
            shell::pacing::pace
                .after(EguiPreUpdateSet::ProcessInput)
                .before(EguiPreUpdateSet::BeginPass),
        )
        .add_systems(Update, camera::place)
        .add_systems(PostUpdate, viewport::leading::lead.after(WoldSystems::Stream))
        .add_systems(EguiPrimaryContextPass, shell::show);
        let world = app.world_mut();
        world.resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
        world.resource_mut::<PlantLab>().is_open = false;
        world.resource_mut::<ResourcePanel>().is_open = false;
    }
}
