//! Outpost with a dedicated server, and its travellers.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_wold::navigation::{FoundRoute, RouteQuery};
use bevy_wold::online::{ClientStatus, SharedWorld};
use bevy_wold::prelude::*;
use outpost::{Action, Figure, OutpostPlugin, PLACES, Role, TogetherPlugin};
use wold_testkit::prelude::*;
use wold_testkit::{ScratchFolder, server_app, spawn_world};

use crate::playing::{Game, island, prefab};

/// The real program as a dedicated server, which is killed when this is dropped.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Starts a server on a free port of the loopback interface, with no display and no graphics driver.
fn start_server(folder: &ScratchFolder) -> (Server, SocketAddr) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_outpost"));
    command.arg(island()).arg(folder.path("island.sqlite")).args([
        "--dedicated",
        "--listen",
        "127.0.0.1:0",
    ]);
    let mut server = Server(command.env_clear().stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address =
        line.trim_start_matches("Listening on ").split(',').next().unwrap().parse().unwrap();
    (server, address)
}

fn join(address: SocketAddr) -> Game {
    let plugin = OutpostPlugin { world: "world.wold".into(), save_file: "unused".into() };
    Game::start_with(Backend::NoOp, [64, 36], plugin, |app| {
        // A connection's timeouts count in real seconds.
        app.add_plugins(TogetherPlugin(Role::Guest(address)))
            .insert_resource(bevy::time::TimeUpdateStrategy::Automatic);
    })
}

/// Runs both games until something holds of them.
fn run_until(
    games: &mut [Game; 2],
    mut holds: impl FnMut(&mut HeadlessApp, &mut HeadlessApp) -> bool,
) {
    let [first, second] = games;
    first.wait_until(|first| {
        second.frames(1);
        holds(first, second)
    });
}

fn has_joined(app: &mut HeadlessApp) -> bool {
    let world = app.entity_with::<SharedWorld>();
    app.get::<SharedWorld>(world).status() == ClientStatus::Joined
        && app.get::<SharedWorld>(world).is_up_to_date()
}

fn figures(app: &mut HeadlessApp, are_players: bool) -> Vec<Figure> {
    let all = app.entities_with::<Figure>().into_iter().map(|entity| *app.get::<Figure>(entity));
    all.filter(|figure| figure.token.is_some() == are_players).collect()
}

#[test]
fn two_players_see_each_other_and_the_travellers_and_only_one_gets_a_site() {
    let folder = ScratchFolder::default();
    let (_server, address) = start_server(&folder);
    let mut games = [join(address), join(address)];
    run_until(&mut games, |a, b| {
        has_joined(a) && has_joined(b) && figures(a, true).len() == 2 && figures(b, true).len() == 2
    });

    let houses =
        games.each_mut().map(|game| game.build(prefab("cottage"), vec2(2870.0, 6440.0), 0.0));
    run_until(&mut games, |a, b| has_joined(a) && has_joined(b) && a.save() == b.save());
    let save = games[0].save();
    assert_eq!(houses.iter().filter(|&&id| save.record(id).is_some()).count(), 1);
    let loser = &mut games[houses.iter().position(|&id| save.record(id).is_none()).unwrap()];
    loser.frames(1);
    assert_eq!(loser.notice(), "Taken back: Something is in the way");
    games[0].act(Action::Save, "The server keeps all that is done");

    let is_on_the_way =
        |figure: &Figure| PLACES.iter().all(|place| place.at.distance(figure.feet.xz()) > 10.0);
    run_until(&mut games, |a, _| {
        figures(a, false).iter().filter(|figure| is_on_the_way(figure)).count() == 12
    });
}

#[test]
fn the_villages_are_joined_by_routes_that_keep_to_the_roads() {
    let mut app = server_app(&island());
    app.add_plugins(WoldPlugins);
    spawn_world(app.world_mut(), "world.wold");
    let world = wold_baked::BakedWorld::open(island()).unwrap();
    for to in &PLACES[1..4] {
        let query = app.spawn(RouteQuery {
            kind: None,
            from: Spot::Ground(PLACES[0].at),
            to: Spot::Ground(to.at),
        });
        let start = Instant::now();
        while !app.has::<FoundRoute>(query) {
            assert!(start.elapsed() < Duration::from_secs(120), "no answer for {}", to.name);
            app.update();
            std::thread::sleep(Duration::from_millis(10));
        }
        let route = app.get::<FoundRoute>(query).0.as_ref().unwrap();
        let is_track = |at| {
            world
                .terrain()
                .material(at)
                .is_some_and(|index| world.manifest().materials[index].name == "track")
        };
        let on_track =
            route.points().array_windows().filter(|[a, b]| is_track(a.midpoint(*b).xz()));
        let share = on_track.map(|[a, b]| a.distance(*b)).sum::<f64>() / route.length();
        assert!(share > 0.7, "{share} of the way to {} is on tracks", to.name);
    }
}
