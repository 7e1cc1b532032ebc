//! Starts Outpost in the page `web/index.html`, and keeps that page's loading bar and notices up to date.

use bevy::asset::AssetMetaCheck;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use outpost::{LoadingStage, Notice, OutpostPlugin};
use web_sys::Element;

use crate::spawn_camera;

pub(crate) fn run() -> AppExit {
    let assets = AssetPlugin {
        // The pack's folder, from the page.
        file_path: "island".into(),
        // This saves a request for each loose file.
        meta_check: AssetMetaCheck::Never,
        ..default()
    };
    let window = Window {
        title: "Outpost".into(),
        canvas: Some("#game".into()),
        fit_canvas_to_parent: true,
        ..default()
    };
    let bevy_plugins =
        DefaultPlugins.set(assets).set(WindowPlugin { primary_window: Some(window), ..default() });
    let game = OutpostPlugin { world: "world.wold".into(), save_file: "outpost.woldsave".into() };
    App::new()
        .add_plugins((bevy_plugins, game))
        .add_systems(Startup, spawn_camera)
        .add_systems(Last, (show_loading, announce_notice.run_if(resource_changed::<Notice>)))
        .run()
}

fn element(id: &str) -> Option<Element> {
    web_sys::window()?.document()?.get_element_by_id(id)
}

/// Says on the loading screen why the island does not come, and takes that screen away once there is ground.
fn show_loading(stage: Res<LoadingStage>, status: Single<&WorldStatus>) {
    let Some(screen) = element("loading") else { return };
    if *stage != LoadingStage::NoGround {
        screen.remove();
    } else if let Some(error) = status.open_error()
        && let Some(message) = element("message")
    {
        message.set_text_content(Some(&error.to_string()));
    }
}

/// Repeats each notice where a screen reader finds it.
fn announce_notice(notice: Res<Notice>) {
    if let Some(status) = element("notice") {
        status.set_text_content(Some(&notice.0));
    }
}
