//! Web servers that answer a missing file with 403 or an index page, or that do not answer.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy_wold::WebSettings;
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::web_server::{Reply, WebServer};
use wold_testkit::{hills, web_game};

const SHORT: Duration = Duration::from_millis(300);

/// Runs a game on a packed world from a server until its status `is_done`. Gives that status.
fn status_once(
    timeout: Duration,
    choose_reply: impl Fn(&str) -> Reply + Send + Sync + 'static,
    is_done: impl Fn(&WorldStatus) -> bool,
) -> WorldStatus {
    let world = ScratchWorld::from_heights(1.0, 100, "", hills);
    let folder = world.path("pack");
    wold_bake::pack(&world.open_baked(), &folder, &|_, _, _| ()).unwrap();
    let server = WebServer::start(&folder, choose_reply).unwrap();

    let (mut app, entity) = web_game(&server, WebSettings { timeout });
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        app.frame().unwrap();
        let status = app.world_mut().get::<WorldStatus>(entity).unwrap();
        if is_done(status) {
            return status.clone();
        }
        assert!(Instant::now() < deadline, "{status:?}");
    }
}

#[test]
fn a_world_loads_whatever_a_server_answers_for_the_meta_file_that_it_lacks() {
    for reply in [Reply::Forbidden, Reply::IndexPage, Reply::Silent] {
        let was_asked = Arc::new(AtomicBool::new(false));
        let notes_request = Arc::clone(&was_asked);
        let for_meta = move |path: &str| {
            let is_meta = path.ends_with(".meta");
            notes_request.fetch_or(is_meta, Ordering::SeqCst);
            if is_meta { reply } else { Reply::Whole }
        };
        let status = status_once(SHORT, for_meta, WorldStatus::is_ready);
        assert_eq!((status.errors(), status.open_error()), (0, None), "{reply:?}");
        assert!(was_asked.load(Ordering::SeqCst));
    }
}

#[test]
fn a_server_that_gives_no_manifest_is_named_with_the_cause() {
    for (reply, cause) in [
        (Reply::Forbidden, "403"),
        (Reply::IndexPage, "web page"),
        (Reply::Silent, "has not sent"),
        (Reply::Missing, "missing"),
    ] {
        // A busy machine can make the first request time out, whatever the server does.
        let names_cause = |status: &WorldStatus| {
            status.open_error().is_some_and(|error| error.to_string().contains(cause))
        };
        let error =
            status_once(SHORT, move |_| reply, names_cause).open_error().unwrap().to_string();
        assert!(error.contains("127.0.0.1") && error.contains("world.wold"), "{error}");
    }
}

#[test]
fn a_reply_that_never_ends_is_asked_for_again() {
    let asked_for = Mutex::new(BTreeSet::new());
    let stalls_once = move |path: &str| {
        let is_first = asked_for.lock().unwrap().insert(path.to_owned());
        if is_first && path.starts_with("data/") { Reply::Stalled } else { Reply::Whole }
    };
    assert_eq!(status_once(SHORT, stalls_once, WorldStatus::is_ready).errors(), 0);
}

#[test]
fn the_coarsest_ground_is_fetched_alone_and_then_a_few_files_at_a_time() {
    let under_way = AtomicUsize::new(0);
    let counts = Arc::new(Mutex::new(Vec::new()));
    let counts_others = {
        let counts = Arc::clone(&counts);
        move |path: &str| {
            if path.starts_with("data/") {
                let others = under_way.fetch_add(1, Ordering::SeqCst);
                counts.lock().unwrap().push(others);
                std::thread::sleep(SHORT);
                under_way.fetch_sub(1, Ordering::SeqCst);
            }
            Reply::Whole
        }
    };
    status_once(Duration::from_secs(240), counts_others, WorldStatus::is_ready);
    let counts = counts.lock().unwrap();
    assert_eq!(counts[..2], [0, 0]);
    assert!((1..6).contains(counts.iter().max().unwrap()), "{counts:?}");
}

#[test]
fn the_coarsest_ground_is_drawn_though_no_other_file_ever_comes() {
    let world = ScratchWorld::from_heights(1.0, 300, "", hills);
    let folder = world.path("pack");
    wold_bake::pack(&world.open_baked(), &folder, &|_, _, _| ()).unwrap();
    let server = WebServer::with_only_coarsest_ground(&folder).unwrap();
    let (mut app, _) = web_game(&server, WebSettings::default());
    app.look(pose([0.0, 60.0, 0.0], [50.0, 0.0, 50.0]));
    app.run_until(|app| app.status().covers_world && app.status().draws > 0).unwrap();
    assert!(app.status().loading > 0);
}
