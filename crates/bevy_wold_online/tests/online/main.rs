//! Servers and clients with no renderer, which talk over UDP on the loopback interface.

mod bad_network;
mod in_process;
mod processes;

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_wold::online::{OnlinePlugin, SharedWorld, UdpPlugins, WorldServer, udp};
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::{server_app, spawn_world};

const HUT: &str = "assets/hut.glb";
const HANG_TIMEOUT: Duration = Duration::from_secs(180);

#[derive(Component, Reflect, Default, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Door {
    key: u32,
}

/// A level world of 400 m with pines, and the hut `hut` at 100,100.
fn village() -> ScratchWorld {
    let pines =
        "\n[[vegetation]]\nname = 'pines'\nspecies = 'pine'\nvariants = 1\ndensity = 0.001\n";
    ScratchWorld::flat(
        400.0,
        0.0,
        &format!("[[object]]\nid = 'hut'\nmodel = '{HUT}'\nat = [100, 100]"),
    )
    .with_tables(pines)
}

fn game(baked: &Path) -> App {
    let mut app = server_app(baked);
    app.add_plugins((StatesPlugin, WoldPlugins, UdpPlugins, OnlinePlugin)).save_component::<Door>();
    app.finish();
    app
}

/// A server that listens on a free port, and its address.
fn serve(baked: &Path, database: &Path) -> (App, SocketAddr) {
    let mut app = game(baked);
    let mut server = WorldServer::open(baked, database).unwrap();
    server.rules().components.insert("Door".into());
    let world = spawn_world(app.world_mut(), "world.wold");
    app.insert(world, server);
    let address = udp::listen(app.world_mut(), "127.0.0.1:0".parse().unwrap(), 8).unwrap();
    (app, address)
}

/// A client with one viewer beside the hut.
fn join(baked: &Path, address: SocketAddr) -> App {
    let mut app = game(baked);
    let world = spawn_world(app.world_mut(), "world.wold");
    app.insert(world, SharedWorld::default());
    app.spawn((Viewer::default(), Transform::from_xyz(110.0, 2.0, 110.0)));
    udp::connect(app.world_mut(), address).unwrap();
    app
}

fn shared(app: &mut App) -> &SharedWorld {
    let world = app.entity_with::<SharedWorld>();
    app.get::<SharedWorld>(world)
}

/// Runs frames of some apps in turn, until something holds of them.
#[track_caller]
fn run_until<const N: usize>(apps: &mut [App; N], mut holds: impl FnMut(&mut [App; N]) -> bool) {
    let start = Instant::now();
    loop {
        for app in apps.iter_mut() {
            app.update();
        }
        if holds(apps) {
            return;
        }
        assert!(start.elapsed() < HANG_TIMEOUT, "it never came about");
        std::thread::sleep(Duration::from_millis(4));
    }
}
