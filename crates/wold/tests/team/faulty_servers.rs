//! A stand-in for the lock server, which pages, repeats itself and dies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::studio::Studio;
use crate::support::assert_says;

const LOCKED_AT: &str = "2026-01-01T00:00:00Z";

/// Starts a lock server on this machine, and points ann's clone at it.
///
/// `answer` gets each request's path and JSON body. If it gives `None`, the reply breaks off.
fn serve(studio: &Studio, mut answer: impl FnMut(&str, Value) -> Option<Value> + Send + 'static) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    studio.ann(&format!("git config lfs.url http://{}/", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (path, body) = read_request(&stream);
            let response = match answer(&path, body).map(|reply| reply.to_string()) {
                Some(reply) => response(reply.len(), &reply),
                None => response(99, r#"{"ours": ["#),
            };
            stream.write_all(response.as_bytes()).ok();
        }
    });
}

/// Reads an HTTP request, and gives its path and its JSON body.
fn read_request(stream: &TcpStream) -> (String, Value) {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let path = head[0].split(' ').nth(1).unwrap().to_owned();
    (path, serde_json::from_slice(&body).unwrap_or_default())
}

/// An HTTP response that says that its body has `length` bytes.
fn response(length: usize, body: &str) -> String {
    format!(
        "HTTP/1.1 200 OK\r\nContent-Type: application/vnd.git-lfs+json\r\nConnection: close\r\n\
         Content-Length: {length}\r\n\r\n{body}"
    )
}

/// A lock on the sector at x = `number`, whose id and owner would mislead a careless client.
fn lock(number: i64) -> Value {
    json!({
        "id": format!("--{number}"),
        "path": format!("my game/w/terrain/sculpt/{number}_0.wsculpt"),
        "owner": {"name": "eve\u{1b}[2J"},
        "locked_at": LOCKED_AT,
    })
}

/// One of three pages of locks. Its first lock is the last of the page before.
fn page(request: &Value) -> Value {
    let first: i64 = request["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let last = first + 50;
    let next_cursor = if first < 100 { last.to_string() } else { String::new() };
    let locks: Value = (first..=last).map(lock).collect();
    json!({"ours": [], "theirs": locks, "next_cursor": next_cursor})
}

#[test]
fn pages_that_repeat_rows_give_each_lock_once() {
    let studio = Studio::local("");
    serve(&studio, |_, request| Some(page(&request)));
    assert_eq!(
        studio.locks(),
        Vec::from_iter((0..=150).map(|number| format!("eve?[2J sector {number}_0")))
    );
}

#[test]
fn a_server_that_is_down_or_dies_is_never_taken_for_no_locks() {
    let studio = Studio::local("");
    studio.fails("ann", "wold locks w", &["no lock server"]);
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    studio.ann(&format!("git config lfs.url http://{closed}/"));
    studio.fails("ann", "wold locks w --json", &["cannot be reached"]);
    assert_says(
        &studio.ann("wold sculpt w raise --at 9,9 --radius 5"),
        &["goes on without locks", "cannot be reached"],
    );
    assert!(studio.ground("ann") != studio.ground("bob"));
    serve(&studio, |_, request| request["cursor"].is_null().then(|| page(&request)));
    studio.fails("ann", "wold locks w", &["broke off"]);
}

#[test]
fn a_lock_that_fails_takes_back_those_before_it() {
    let studio = Studio::local("");
    let mut held = Vec::new();
    let (sender, released) = std::sync::mpsc::channel();
    serve(&studio, move |path, request| match path {
        "/locks/verify" => Some(json!({"ours": held, "theirs": []})),
        // It grants the second, and dies before it says so.
        "/locks" => {
            let id = held.len().to_string();
            held.push(json!({"id": id, "path": request["path"], "locked_at": LOCKED_AT}));
            (held.len() == 1).then(|| json!({"lock": held[0]}))
        }
        path if path.ends_with("/unlock") => {
            sender.send(path.to_owned()).ok()?;
            Some(json!({"lock": held[0]}))
        }
        _ => Some(json!({"locks": []})),
    });
    studio.fails("ann", "wold lock w 0_0 1_0 2_0", &["broke off"]);
    assert_eq!(Vec::from_iter(released.try_iter()), ["/locks/0/unlock", "/locks/1/unlock"]);
}
