//! Starts Outpost from a command line: in a window, or as a dedicated server.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::app::{ScheduleRunnerPlugin, TerminalCtrlCHandlerPlugin};
use bevy::asset::io::web::WebAssetPlugin;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy_wold::LiveReload;
use clap::Parser;
use outpost::{DedicatedServerPlugin, OutpostPlugin, Role, TogetherPlugin};

use crate::spawn_camera;

const MANIFEST: &str = "world.wold";
/// A dedicated server runs 30 times a second.
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);

/// Wold's sample game
#[derive(Parser)]
struct Arguments {
    /// The baked or packed island: a folder, or a web address
    #[arg(default_value = "demo_island/baked")]
    world: String,
    /// Where the game is kept [default: outpost.woldsave, or outpost.sqlite for a server]
    save_file: Option<PathBuf>,
    /// Play, and let others join
    #[arg(long, groups = ["role", "serving"])]
    host: bool,
    /// Let others join, with no window and no GPU
    #[arg(long, groups = ["role", "serving"])]
    dedicated: bool,
    /// Where to listen. With 0.0.0.0:7878, anyone who can reach this machine may join
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7878", requires = "serving")]
    listen: SocketAddr,
    /// Join the server at this address, such as 127.0.0.1:7878
    #[arg(long, value_name = "ADDRESS", group = "role", value_parser = look_up)]
    join: Option<SocketAddr>,
}

/// The address of a `HOST:PORT`. Of several, it takes one of IPv4, which a server listens on by default.
fn look_up(name: &str) -> Result<SocketAddr, String> {
    let addresses =
        name.to_socket_addrs().map_err(|error| format!("{error}; write it as HOST:PORT"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".into())
}

pub(crate) fn run() -> AppExit {
    let arguments = Arguments::parse();
    let location = &arguments.world;
    let is_server = arguments.host || arguments.dedicated;

    // The world is at a web address, or in a folder. A server's must be in a folder.
    let mut app = App::new();
    let mut assets = AssetPlugin::default();
    let world =
        if !is_server && (location.starts_with("http://") || location.starts_with("https://")) {
            format!("{}/{MANIFEST}", location.trim_end_matches('/'))
        } else if let Ok(manifest) = std::path::absolute(Path::new(location).join(MANIFEST))
            && manifest.exists()
        {
            assets.file_path = manifest.with_file_name("").display().to_string();
            MANIFEST.to_owned()
        } else {
            eprintln!("error: {location}: this is not the folder of a baked or packed world");
            eprintln!("  help: run `wold demo --bake-only`, and give the folder that it prints");
            return AppExit::error();
        };

    let default_file = if is_server { "outpost.sqlite" } else { "outpost.woldsave" };
    let save_file = arguments.save_file.unwrap_or(default_file.into());
    let as_host = Role::Host {
        folder: location.into(),
        database: save_file.clone(),
        address: arguments.listen,
    };
    if arguments.dedicated {
        let minimal = MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(TICK));
        app.add_plugins((
            minimal,
            LogPlugin::default(),
            TerminalCtrlCHandlerPlugin,
            TransformPlugin,
            assets,
        ));
        return app.add_plugins(DedicatedServerPlugin(as_host)).run();
    }

    let is_local = world == MANIFEST;
    let window = Window { title: "Outpost".into(), ..default() };
    let bevy_plugins = DefaultPlugins
        .set(assets)
        .set(WebAssetPlugin { silence_startup_warning: true })
        .set(WindowPlugin { primary_window: Some(window), ..default() });
    app.add_plugins((bevy_plugins, OutpostPlugin { world, save_file }))
        .add_systems(Startup, spawn_camera);
    if let Some(role) = arguments.join.map(Role::Guest).or(arguments.host.then_some(as_host)) {
        // Bevy slows a window down while another has the focus, and the other players would wait for it.
        app.add_plugins(TogetherPlugin(role))
            .insert_resource(bevy::winit::WinitSettings::continuous());
    } else if is_local {
        // Alone, the game follows each new bake.
        app.init_resource::<LiveReload>();
    }
    app.run()
}
