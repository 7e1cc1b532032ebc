//! A server and its clients as processes of their own. Each is this test program, told by a variable what to be.

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::online::{ChangeStore, Refusal, RequestAnswered};
use bevy_wold::prelude::*;
use wold_baked::{Area, BakedWorld};
use wold_core::noise::unit;
use wold_testkit::prelude::*;

use crate::bad_network::relay_to;
use crate::{Door, HUT, join, run_until, serve, shared, village};

/// In a process that a test has started: its scratch folder, and for a client its seed and its server, a line each.
const ROLE: &str = "WOLD_TEST_ROLE";
/// What starts each line that such a process says to its test.
const MARK: &str = "says: ";

/// A process that a test has started, which is killed when this is dropped.
struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(world: &ScratchWorld, as_client: Option<(u32, SocketAddr)>) -> Self {
        let client =
            as_client.map_or(String::new(), |(seed, address)| format!("\n{seed}\n{address}"));
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .env(ROLE, format!("{}{client}", world.path("").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn hear(&mut self) -> String {
        let said = self.lines.find_map(|line| Some(line.unwrap().split_once(MARK)?.1.to_owned()));
        said.expect("the process has stopped")
    }

    fn tell(&mut self, order: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{order}").unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Plays the part of a server or a client and never returns, if a test has started this process for that.
fn play_role_if_given() {
    let Ok(role) = std::env::var(ROLE) else { return };
    let role: Vec<&str> = role.lines().collect();
    let folder = PathBuf::from(role[0]);
    let baked = folder.join("w/baked");
    let (sender, orders) = channel();
    std::thread::spawn(move || {
        std::io::stdin().lines().try_for_each(|line| sender.send(line.unwrap()))
    });

    if let [_, seed, address] = role[..] {
        let apps = &mut [join(&baked, address.parse().unwrap())];
        run_until(apps, |[app]| shared(app).is_up_to_date());
        println!("{MARK}joined");
        loop {
            let order = next_order(apps, &orders);
            let report = obey(&order, apps, seed.parse().unwrap(), &folder);
            println!("{MARK}{report}");
        }
    }
    let (app, address) = serve(&baked, &folder.join("changes.sqlite"));
    println!("{MARK}{address}");
    next_order(&mut [app], &orders);
}

/// Runs an app until its test has another order for it. The process ends once that test has.
fn next_order(apps: &mut [App; 1], orders: &Receiver<String>) -> String {
    let mut order = Err(TryRecvError::Empty);
    run_until(apps, |_| {
        order = orders.try_recv();
        order != Err(TryRecvError::Empty)
    });
    order.unwrap_or_else(|_| std::process::exit(0))
}

fn trees(baked: &Path) -> Vec<ObjectId> {
    let trees = BakedWorld::open(baked)
        .unwrap()
        .vegetation(Area::around(DVec2::splat(200.0), 200.0))
        .unwrap();
    trees.iter().map(|tree| tree.id).collect()
}

/// Has a client do as it is told, and returns what it has to report.
fn obey(order: &str, apps: &mut [App; 1], seed: u32, folder: &Path) -> String {
    let trees = trees(&folder.join("w/baked"));
    let mut answers: Vec<RequestAnswered> = Vec::new();
    let mut run = |apps: &mut [App; 1], is_to_wait: bool| {
        run_until(apps, |[app]| {
            answers.extend(app.drain());
            !is_to_wait || shared(app).is_up_to_date()
        });
    };
    match order {
        "fell" => apps[0].with_objects(|objects| objects.destroy(trees[0])),
        "act" => {
            for step in 0..120 {
                apps[0].with_objects(|objects| act_at_random(objects, seed, step, &trees[1..5]));
                run(apps, false);
            }
        }
        // The server answers only once it has sent all that happened before.
        _ => apps[0].with_objects(|objects| objects.destroy(ObjectId::new("nothing"))),
    }
    run(apps, true);
    std::fs::write(folder.join(format!("{seed}.woldsave")), apps[0].save().to_bytes()).unwrap();
    let count = |refusal: Option<Refusal>| {
        answers.iter().filter(|answer| answer.refusal == refusal).count()
    };
    format!("{} {}", count(None), count(Some(Refusal::Gone)))
}

/// Builds, digs, moves, locks, destroys or restores one of the things that this game knows of.
fn act_at_random(objects: &mut Objects, seed: u32, step: i32, trees: &[ObjectId]) {
    let draw = |index: i32, count: usize| (unit(seed, step, index) * count as f32) as usize;
    let mut ids: Vec<ObjectId> = objects
        .save()
        .records()
        .filter(|(_, record)| record.loose().is_some())
        .map(|(id, _)| id)
        .collect();
    ids.extend(trees.iter().chain(&[ObjectId::new("hut")]));
    let id = ids[draw(0, ids.len())];
    let place = Transform::from_xyz(draw(1, 400) as f32, 0.0, draw(2, 400) as f32);
    match draw(3, 10) {
        0..=2 => _ = objects.place(HUT, place),
        3 => _ = objects.place_stamp(&Stamp::circle(4.0).depth(1.0), place),
        4 | 5 => objects.move_to(id, place),
        6 => objects.insert(id, &Door { key: seed }),
        7 | 8 => objects.destroy(id),
        _ => objects.change(Change::Reset { id }),
    }
}

/// Gives every client the same order at once, and returns how many requests were accepted, and how many found their object gone.
fn order_all(clients: &mut [Process], order: &str) -> [usize; 2] {
    for client in clients.iter_mut() {
        client.tell(order);
    }
    let reports: Vec<String> = clients.iter_mut().map(Process::hear).collect();
    [0, 1].map(|word| {
        reports
            .iter()
            .map(|report| report.split(' ').nth(word).unwrap().parse::<usize>().unwrap())
            .sum()
    })
}

fn stored(world: &ScratchWorld) -> Save {
    ChangeStore::open(world.path("changes.sqlite"), world.open_baked()).unwrap().export().unwrap()
}

#[test]
fn over_a_bad_network_all_end_with_the_servers_world_and_one_player_gets_the_tree() {
    play_role_if_given();
    let world = village();
    let mut server = Process::start(&world, None);
    let address = server.hear().parse().unwrap();
    let join_as = |seed: u32| {
        let mut client = Process::start(&world, Some((seed, relay_to(address, seed))));
        assert_eq!(client.hear(), "joined");
        client
    };
    let mut clients = vec![join_as(0), join_as(1)];
    assert_eq!(order_all(&mut clients, "fell"), [1, 1]);
    let [accepted, gone] = order_all(&mut clients, "act");
    assert!(accepted > 80 && gone > 0, "{accepted} were accepted, and {gone} came too late");
    clients.push(join_as(2));
    order_all(&mut clients, "report");

    drop(server);
    let stored = stored(&world);
    assert!(stored.records().count() > 15);
    for seed in 0..3 {
        assert_eq!(
            Save::read(world.path(&format!("{seed}.woldsave"))).unwrap(),
            stored,
            "client {seed}"
        );
    }
}

#[test]
fn a_server_that_is_killed_has_lost_nothing_that_it_acknowledged() {
    play_role_if_given();
    let world = village();
    let mut acknowledged: Vec<ObjectId> = Vec::new();
    for round in 0..6 {
        let mut server = Process::start(&world, None);
        let apps = &mut [join(&world.baked(), server.hear().parse().unwrap())];
        run_until(apps, |[app]| shared(app).is_up_to_date());

        // Requests keep coming, so it dies with some on their way, some half written and some answered.
        let enough = acknowledged.len() + 1 + (unit(7, round, 0) * 40.0) as usize;
        let mut build_and_listen = |[app]: &mut [App; 1]| {
            app.with_objects(|objects| objects.place(HUT, Transform::from_xyz(50.0, 0.0, 50.0)));
            let answers = app
                .drain::<RequestAnswered>()
                .into_iter()
                .filter(|answer| answer.refusal.is_none());
            acknowledged.extend(answers.map(|answer| answer.changes[0].id()));
            acknowledged.len() >= enough
        };
        run_until(apps, &mut build_and_listen);
        std::thread::sleep(Duration::from_micros((unit(7, round, 1) * 6000.0) as u64));
        drop(server);
        run_until(apps, &mut build_and_listen);

        let stored = stored(&world);
        assert!(acknowledged.iter().all(|&id| stored.record(id).is_some()), "round {round}");
    }
}
