//! The resource viewer: an egui window that shows what is loaded, and why.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_wold_panels::ResourcePanel;
//! fn toggle(keys: Res<ButtonInput<KeyCode>>, mut panel: ResMut<ResourcePanel>) {
//!     if keys.just_pressed(KeyCode::F3) {
//!         panel.is_open = !panel.is_open;
//!     }
//! }
//! ```

mod bytes;
mod map;
mod pools;
mod snapshot;
mod table;

use std::time::Duration;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use bevy_wold_world::{ResourceListing, WorldPlugin};

use self::pools::PoolHistory;
use self::snapshot::{Snapshot, Sources};
use self::table::ResourceTable;

/// The time between samples of the pools, and between requests for the list of resources.
const SAMPLE_PERIOD: Duration = Duration::from_millis(250);

/// Adds the resource viewer, and `bevy_egui`'s plugin if the game has not added it first.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourcePanelPlugin;

impl Plugin for ResourcePanelPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        app.add_plugins(WorldPlugin)
            .init_resource::<ResourcePanel>()
            .add_systems(Update, take_sample)
            .add_systems(EguiPrimaryContextPass, show_window);
    }
}

/// The resource viewer: a plot of each memory pool, a map of what is loaded, and a table of every resource.
#[derive(Resource)]
pub struct ResourcePanel {
    /// Whether the viewer shows in a window of its own, as it does by default.
    pub is_open: bool,
    /// What the viewer remembers between frames.
    pub state: ResourcePanelState,
}

/// What a [`ResourcePanel`] remembers between frames, such as its samples. Leave it at its default.
#[derive(Default)]
pub struct ResourcePanelState {
    /// Whether the viewer has been drawn since the last sample.
    was_shown: bool,
    /// The real time since the app started at which the last sample was taken.
    last_sample: Option<Duration>,
    pools: PoolHistory,
    snapshot: Snapshot,
    table: ResourceTable,
}

impl Default for ResourcePanel {
    fn default() -> Self {
        Self { is_open: true, state: default() }
    }
}

impl ResourcePanel {
    /// Draws the viewer. To put it in a panel of your own, turn [`Self::is_open`] off and call this.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        let state = &mut self.state;
        state.was_shown = true;
        ui.columns_const(|[left, right]| {
            state.pools.show(left);
            map::show(right, &state.snapshot);
        });
        ui.separator();
        state.table.show(ui, &state.snapshot.rows);
    }
}

/// Samples the pools a few times a second, and lists the resources too while the viewer shows.
///
/// Pools are sampled even while the window is closed, so that it opens on their history.
fn take_sample(
    mut panel: ResMut<ResourcePanel>,
    mut listing: ResMut<ResourceListing>,
    sources: Sources,
    time: Res<Time<Real>>,
) {
    let ResourcePanel { is_open, state } = &mut *panel;
    // The streams have had one frame to answer the last sample's request.
    if let Some(rows) = listing.take() {
        state.snapshot = sources.snapshot(rows);
    }
    if state.last_sample.is_some_and(|last| time.elapsed() < last + SAMPLE_PERIOD) {
        return;
    }
    state.last_sample = Some(time.elapsed());
    state.pools.record(time.elapsed_secs_f64(), sources.pools());
    if *is_open || state.was_shown {
        listing.request();
    } else {
        state.snapshot = Snapshot::default();
    }
    state.was_shown = false;
}

/// Draws the viewer in a window of its own, while it is open.
fn show_window(mut contexts: EguiContexts, mut panel: ResMut<ResourcePanel>) -> Result {
    let mut is_open = panel.is_open;
    egui::Window::new("Resources")
        .open(&mut is_open)
        .default_size([780.0, 600.0])
        .show(contexts.ctx_mut()?, |ui| panel.ui(ui));
    panel.is_open = is_open;
    Ok(())
}
