//! The resource viewer: an egui window that shows what is loaded, and why.

mod map;
mod pools;
mod snapshot;
mod table;

use std::time::Duration;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass, egui};
use bevy_wold_world::{ResourceListing, WorldPlugin};

use self::snapshot::{Snapshot, Sources};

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
            .add_systems(Update, sample)
            .add_systems(EguiPrimaryContextPass, show);
    }
}

/// The resource viewer's state.
#[derive(Resource)]
pub struct ResourcePanel {
    /// Whether its window shows. It does at first.
    pub is_open: bool,
    /// Whether it has been drawn since the last sample.
    is_seen: bool,
    sampled: Option<Duration>,
    history: pools::History,
    snapshot: Snapshot,
    table: table::Table,
}

impl Default for ResourcePanel {
    fn default() -> Self {
        Self {
            is_open: true,
            is_seen: false,
            sampled: None,
            history: default(),
            snapshot: default(),
            table: default(),
        }
    }
}

/// Takes a sample a few times a second. Pools are sampled even while the window is closed, so that it opens on their history.
fn sample(
    mut panel: ResMut<ResourcePanel>,
    mut listing: ResMut<ResourceListing>,
    sources: Sources,
    time: Res<Time<Real>>,
) {
    // The streams have had one frame to answer the last sample's request.
    if let Some(rows) = listing.take() {
        panel.snapshot = sources.snapshot(rows);
    }
    if panel.sampled.is_some_and(|sampled| time.elapsed() < sampled + SAMPLE_PERIOD) {
        return;
    }
    panel.sampled = Some(time.elapsed());
    panel.history.record(time.elapsed_secs_f64(), sources.pools());
    if std::mem::take(&mut panel.is_seen) || panel.is_open {
        listing.request();
    } else {
        panel.snapshot = Snapshot::default();
    }
}

impl ResourcePanel {
    /// Draws the viewer. To put it in a panel of your own, turn [`Self::is_open`] off and call this.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        self.is_seen = true;
        ui.columns_const(|[left, right]| {
            self.history.show(left);
            map::show(right, &self.snapshot);
        });
        ui.separator();
        self.table.show(ui, &self.snapshot.rows);
    }
}

fn show(mut contexts: EguiContexts, mut panel: ResMut<ResourcePanel>) -> Result {
    let mut is_open = panel.is_open;
    egui::Window::new("Resources")
        .open(&mut is_open)
        .default_size([780.0, 600.0])
        .show(contexts.ctx_mut()?, |ui| panel.ui(ui));
    panel.is_open = is_open;
    Ok(())
}

fn readable(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
    }
}
