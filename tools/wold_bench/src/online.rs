//! A server's tick with 200 clients, and what a million stored changes cost it against a thousand.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_wold::objects::ObjectPlugin;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::online::{
    ClientStatus, OnlinePlugin, RequestAnswered, SharedWorld, UdpPlugins, WorldServer, udp,
};
use bevy_wold::prelude::*;
use serde_json::{Value, json};
use wold_baked::{BakedWorld, Placement};
use wold_online::{ChangeStore, Client, PlayerId, Rules, Server};
use wold_testkit::{WorldAccess, server_app, spawn_world};

use crate::process::{Rivals, execute};
use crate::table::{compare, report};
use crate::timing::{median, milliseconds_since};

const HUT: &str = "assets/hut.glb";
const CLIENTS: usize = 200;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);
const RUN_TIME: Duration = Duration::from_secs(30);
/// Each client walks at this many metres a second, and builds this often.
const SPEED: f32 = 5.0;
const BUILDING_INTERVAL: Duration = Duration::from_secs(2);
/// Metres between stored changes, in both databases. The thousand fill a player's view.
const SPACING: f64 = 80.0;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    make_world(scratch, "busy", "--size 4096 --spacing 2")?;
    measure_ticks(&scratch.join("busy"))?;
    make_world(scratch, "wide", "--size 81920 --spacing 160")?;
    compare_stores(scratch)
}

/// Bakes a level world with one hut, so that more can be placed.
fn make_world(scratch: &Path, name: &str, size: &str) -> Result<()> {
    execute(scratch, &format!("wold new {name} {size} --flat 0 --bare"))?;
    fs::write(scratch.join("hut.glb"), wold_sample::hut(0))?;
    execute(scratch, &format!("wold place {name} hut.glb --at 10,10"))?;
    execute(scratch, &format!("wold bake {name}"))?;
    Ok(())
}

/// Runs the clients in this process, and the server in another.
fn measure_ticks(world: &Path) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut server =
        command.arg("--serve").arg(world).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().context("it has no output")?).lines();
    let mut orders = server.stdin.take().context("it has no input")?;
    let address: SocketAddr = lines.next().context("the server has stopped")??.parse()?;

    let mut clients = Vec::new();
    let mut random = fastrand::Rng::with_seed(1);
    let has_joined = |app: &mut App| {
        let world = app.entity_with::<SharedWorld>();
        app.get::<SharedWorld>(world).status() == ClientStatus::Joined
    };
    while clients.len() < CLIENTS || !clients.iter_mut().all(has_joined) {
        for _ in clients.len()..(clients.len() + 10).min(CLIENTS) {
            let place =
                Vec3::new(random.f32(), 0.0, random.f32()) * 3600.0 + Vec3::new(250.0, 0.0, 250.0);
            clients.push(client(&world.join("baked"), address, place, random.f32())?);
        }
        for client in &mut clients {
            client.update();
        }
    }

    writeln!(orders, "start")?;
    let start = Instant::now();
    let mut frames = 0;
    let mut answers: Vec<RequestAnswered> = Vec::new();
    while start.elapsed() < RUN_TIME {
        frames += 1;
        for client in &mut clients {
            client.update();
            answers.extend(client.drain());
        }
        std::thread::sleep((TICK * frames).saturating_sub(start.elapsed()));
    }
    drop(orders);
    let figures: Value = serde_json::from_str(&lines.next().context("the server has stopped")??)?;
    server.wait()?;
    let figure = |name: &str| figures[name].as_f64().context("a figure is missing");
    ensure!(figure("clients")? == CLIENTS as f64, "some clients were disconnected");

    let tick = TICK.as_secs_f64() * 1e3;
    compare(
        "A server's tick with 200 clients, at its 99th percentile, against one of 30 Hz",
        "ms",
        [figure("p99")?, tick],
        1.0,
    );
    report("Its median", &format!("{:.2} ms", figure("p50")?));
    report(
        "Bytes a second to and from each client, as Renet counts them",
        &format!("{:.0} and {:.0}", figure("sent")?, figure("received")?),
    );
    let accepted = answers.iter().filter(|answer| answer.refusal.is_none()).count();
    report("Huts built; requests refused", &format!("{accepted}; {}", answers.len() - accepted));
    report(
        "Frames a second that the clients kept up",
        &format!("{:.1}", f64::from(frames) / RUN_TIME.as_secs_f64()),
    );
    Ok(())
}

/// A client that walks straight ahead and builds. `phase`, from 0 to 1, gives its heading and when it first builds.
fn client(baked: &Path, address: SocketAddr, place: Vec3, phase: f32) -> Result<App> {
    let mut app = server_app(baked);
    app.add_plugins((StatesPlugin, ObjectPlugin, UdpPlugins, OnlinePlugin));
    let velocity = Quat::from_rotation_y(phase * std::f32::consts::TAU) * Vec3::X * SPEED;
    let mut timer = Timer::new(BUILDING_INTERVAL, TimerMode::Repeating);
    timer.set_elapsed(BUILDING_INTERVAL.mul_f32(phase));
    let play = move |mut player: Single<&mut Transform, With<Viewer>>,
                     world: Single<&SharedWorld>,
                     mut objects: Objects,
                     time: Res<Time<Real>>| {
        player.translation += velocity * time.delta_secs();
        player.translation = player.translation.clamp(Vec3::ZERO, Vec3::splat(4000.0));
        if timer.tick(time.delta()).just_finished() && world.status() == ClientStatus::Joined {
            objects.place(HUT, **player);
        }
    };
    app.add_systems(Update, play).finish();
    // The clients keep to one core, and leave the other to the server.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    let world = spawn_world(app.world_mut(), "world.wold");
    app.insert(world, SharedWorld::default());
    app.spawn((Viewer::default(), Transform::from_translation(place)));
    udp::connect(app.world_mut(), address)?;
    Ok(app)
}

/// Serves a world and prints its address. It times the ticks from the first line of its input to the end of that.
pub(crate) fn serve(world: &Path) -> Result<()> {
    let mut app = server_app(&world.join("baked"));
    app.add_plugins((StatesPlugin, WoldPlugins, UdpPlugins, OnlinePlugin)).finish();
    let entity = spawn_world(app.world_mut(), "world.wold");
    app.insert(entity, WorldServer::open(world.join("baked"), world.join("changes.sqlite"))?);
    println!("{}", udp::listen(app.world_mut(), "127.0.0.1:0".parse()?, CLIENTS)?);

    let (sender, started) = std::sync::mpsc::channel();
    let input =
        std::thread::spawn(move || std::io::stdin().lines().try_for_each(|_| sender.send(())));
    let mut ticks = Vec::new();
    while !input.is_finished() {
        if started.try_recv().is_ok() {
            ticks.clear();
        }
        let start = Instant::now();
        app.update();
        ticks.push(milliseconds_since(start));
        std::thread::sleep(TICK.saturating_sub(start.elapsed()));
    }

    ticks.sort_by(f64::total_cmp);
    let clients = app.entities_with::<ConnectedClientStats>();
    let stats = || clients.iter().map(|&client| app.get::<ConnectedClientStats>(client));
    let figures = json!({
        "p50": ticks[ticks.len() / 2],
        "p99": ticks[ticks.len() * 99 / 100],
        "clients": clients.len(),
        "sent": median(stats().map(|stats| stats.sent_bps)),
        "received": median(stats().map(|stats| stats.received_bps)),
    });
    println!("{figures}");
    Ok(())
}

fn compare_stores(scratch: &Path) -> Result<()> {
    for (name, side) in [("million", 1000), ("thousand", 32)] {
        let mut save = Save::default();
        for [x, z] in wold_core::Rect::sized([0, 0], side, side).points() {
            let placement = Placement::at(DVec3::new(x.into(), 0.0, z.into()) * SPACING);
            save.apply(&Change::Place {
                id: ObjectId::new(&format!("{x},{z}")),
                prefab: HUT.into(),
                placement,
            });
        }
        let world = BakedWorld::open(scratch.join("wide/baked"))?;
        ChangeStore::open(scratch.join(format!("{name}.sqlite")), world)?.import(&save)?;
    }
    let joining = |name: &str| format!("wold_bench --world wide/baked --join-from {name}.sqlite");
    let runs = Rivals::take_turns(scratch, 15, &joining("million"), &joining("thousand"))?;
    let peaks =
        [&runs.ours, &runs.theirs].map(|runs| median(runs.iter().map(|run| run.peak_mebibytes)));
    compare(
        "A server's peak memory with 1,000,000 stored changes, against 1,024",
        "MiB",
        peaks,
        1.2,
    );
    compare("Its start-up", "ms", runs.medians("/start_ms")?, 1.2);
    compare("The bytes for one player to join", "B", runs.medians("/bytes")?, 1.2);
    compare("The time for that", "ms", runs.medians("/join_ms")?, 1.2);
    Ok(())
}

/// Starts a server with no engine on a database, has one player join in the middle of the thousand changes, and prints what that took.
pub(crate) fn join_from(baked: &Path, database: &Path) -> Result<()> {
    let start = Instant::now();
    let mut server =
        Server::new(ChangeStore::open(database, BakedWorld::open(baked)?)?, Rules::default())?;
    let start_ms = milliseconds_since(start);

    let start = Instant::now();
    let mut client = Client::default();
    server.connect(PlayerId(1));
    client.connect(server.store().world().manifest());
    client.set_views(&[DVec2::splat(15.5 * SPACING)]);
    let mut bytes = 0;
    while !client.is_up_to_date() {
        for message in client.take_outgoing() {
            server.receive(PlayerId(1), &message, Duration::ZERO);
        }
        for (_, message) in server.end_tick() {
            bytes += message.len();
            client.receive(&message);
        }
    }
    println!(
        "{}",
        json!({"start_ms": start_ms, "join_ms": milliseconds_since(start), "bytes": bytes})
    );
    Ok(())
}
