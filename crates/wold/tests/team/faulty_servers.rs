//! A stand-in for the lock server, which pages, repeats itself and dies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::studio::{Studio, assert_says};

/// `answer` gets a request's first line and its body. With `None`, the reply breaks off.
fn serve(studio: &Studio, mut answer: impl FnMut(&str, Value) -> Option<Value> + Send + 'static) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    studio.ann(&format!("git config lfs.url http://{}/", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> = (&mut reader)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let mut body = vec![
                0;
                head.iter()
                    .find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())
                    .unwrap_or(0)
            ];
            reader.read_exact(&mut body).unwrap();
            let reply = answer(&head[0], serde_json::from_slice(&body).unwrap_or_default())
                .map(|reply| reply.to_string());
            let (length, text) =
                reply.as_ref().map_or((99, "{\"ours\": ["), |reply| (reply.len(), reply));
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: application/vnd.git-lfs+json\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{text}").ok();
        }
    });
}

fn row(number: i64) -> Value {
    json!({"id": format!("--{number}"), "path": format!("my game/w/terrain/sculpt/{number}_0.wsculpt"), "owner": {"name": "eve\u{1b}[2J"}, "locked_at": "2026-01-01T00:00:00Z"})
}

/// Its first row is the last of the page before.
fn page(request: &Value) -> Value {
    let first: i64 = request["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    json!({"ours": [], "theirs": (first..=first + 50).map(row).collect::<Value>(), "next_cursor": if first < 100 { (first + 50).to_string() } else { String::new() }})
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
    let (studio, mut held, (sender, released)) =
        (Studio::local(""), Vec::new(), std::sync::mpsc::channel());
    serve(&studio, move |line, request| match line.split(' ').nth(1).unwrap() {
        "/locks/verify" => Some(json!({"ours": held, "theirs": []})),
        // It grants the second, and dies before it says so.
        "/locks" => {
            held.push(json!({"id": held.len().to_string(), "path": request["path"], "locked_at": "2026-01-01T00:00:00Z"}));
            (held.len() == 1).then(|| json!({"lock": held[0]}))
        }
        path if path.ends_with("/unlock") => {
            sender.send(path.to_owned()).ok().map(|()| json!({"lock": held[0]}))
        }
        _ => Some(json!({"locks": []})),
    });
    studio.fails("ann", "wold lock w 0_0 1_0 2_0", &["broke off"]);
    assert_eq!(Vec::from_iter(released.try_iter()), ["/locks/0/unlock", "/locks/1/unlock"]);
}
