//! A static web server on this machine's loopback, which misbehaves as it is told to.
#![allow(missing_docs, reason = "test set-up")]

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Whole,
    Slow,
    Failing,
    Missing,
    CutOff,
}

pub struct Server {
    /// With no slash at its end.
    pub address: String,
    sent: Arc<AtomicU64>,
}

impl Server {
    /// It lasts as long as the process. `choose` hears each request's path.
    pub fn start(
        folder: &Path,
        choose: impl Fn(&str) -> Reply + Send + Sync + 'static,
    ) -> std::io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let server =
            Self { address: format!("http://{}", listener.local_addr()?), sent: Arc::default() };
        let shared = Arc::new((folder.to_owned(), choose, Arc::clone(&server.sent)));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || answer(stream, &shared.0, &shared.1, &shared.2));
            }
        });
        Ok(server)
    }

    /// The bytes of all files that it has begun to send.
    pub fn bytes_sent(&self) -> u64 {
        self.sent.load(Relaxed)
    }
}

fn answer(
    mut stream: TcpStream,
    folder: &Path,
    choose: &dyn Fn(&str) -> Reply,
    sent: &AtomicU64,
) -> Option<()> {
    let head: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let path = head.first()?.split(' ').nth(1)?.trim_start_matches('/');
    let reply = choose(path);
    let (status, body) = match (reply, std::fs::read(folder.join(path))) {
        (Reply::Failing, _) => ("503 Service Unavailable", Vec::new()),
        (Reply::Missing, _) | (_, Err(_)) => ("404 Not Found", Vec::new()),
        (_, Ok(bytes)) => ("200 OK", bytes),
    };
    if reply == Reply::Slow {
        std::thread::sleep(Duration::from_millis(400));
    }
    sent.fetch_add(body.len() as u64, Relaxed);
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )
    .ok()?;
    stream.write_all(&body[..if reply == Reply::CutOff { body.len() / 2 } else { body.len() }]).ok()
}
