//! A static web server on this machine's loopback, which misbehaves as it is told to.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// How the server answers one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// With the file.
    Whole,
    /// With the file, after 400 ms.
    Slow,
    /// With status 503.
    Failing,
    /// With status 404.
    Missing,
    /// With the first half of the file, though it promises all.
    CutOff,
    /// With status 403, as S3 answers for a missing file.
    Forbidden,
    /// With status 200 and a web page, as hosts of single-page sites answer for a missing file.
    IndexPage,
    /// With nothing, for as long as the process runs.
    Silent,
    /// With the first half of the file, and then with nothing for as long as the process runs.
    Stalled,
}

/// Serves a folder until the process ends.
pub struct WebServer {
    address: String,
    site: Arc<Site>,
}

/// What the threads that answer requests share.
struct Site {
    folder: PathBuf,
    choose_reply: Box<dyn Fn(&str) -> Reply + Send + Sync>,
    bytes_sent: AtomicU64,
}

impl WebServer {
    /// Starts to serve `folder` on a free port. `choose_reply` is given each request's path.
    pub fn start(
        folder: &Path,
        choose_reply: impl Fn(&str) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let site = Arc::new(Site {
            folder: folder.to_owned(),
            choose_reply: Box::new(choose_reply),
            bytes_sent: AtomicU64::new(0),
        });
        let address = format!("http://{}", listener.local_addr()?);
        let server = Self { address, site: Arc::clone(&site) };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = Arc::clone(&site);
                std::thread::spawn(move || site.answer(stream));
            }
        });
        Ok(server)
    }

    /// Starts to serve a pack's manifest and the bundles of its coarsest tiles, and never answers for its other data.
    pub fn with_only_coarsest_ground(pack: &Path) -> io::Result<Self> {
        let world = wold_baked::BakedWorld::open(pack).map_err(io::Error::other)?;
        let manifest = world.manifest();
        let mut served = vec!["world.wold".to_owned()];
        for (bundle, files) in manifest.links.iter().flatten() {
            if files.iter().any(|file| manifest.roots.contains(file)) {
                served.push(bundle.to_string());
            }
        }
        Self::start(pack, move |path| {
            if served.iter().any(|name| path.contains(name)) { Reply::Whole } else { Reply::Silent }
        })
    }

    /// The web address of the `world.wold` in its folder.
    pub fn manifest_url(&self) -> String {
        format!("{}/world.wold", self.address)
    }

    /// The bytes of all files that it has begun to send.
    pub fn bytes_sent(&self) -> u64 {
        self.site.bytes_sent.load(Ordering::Relaxed)
    }
}

impl Site {
    /// Reads one request, and answers it.
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let path = requested_path(&stream).ok_or(io::ErrorKind::InvalidData)?;
        let reply = (self.choose_reply)(&path);
        let (status, body) = match (reply, std::fs::read(self.folder.join(path))) {
            (Reply::Failing, _) => ("503 Service Unavailable", Vec::new()),
            (Reply::Forbidden, _) => ("403 Forbidden", Vec::new()),
            (Reply::IndexPage, _) => ("200 OK", b"<!doctype html>\n<title>A game</title>".to_vec()),
            (Reply::Silent, _) => wait_for_ever(),
            (Reply::Missing, _) | (_, Err(_)) => ("404 Not Found", Vec::new()),
            (_, Ok(bytes)) => ("200 OK", bytes),
        };
        if reply == Reply::Slow {
            std::thread::sleep(Duration::from_millis(400));
        }

        let length = body.len();
        self.bytes_sent.fetch_add(length as u64, Ordering::Relaxed);
        write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
        )?;
        let is_partial = matches!(reply, Reply::CutOff | Reply::Stalled);
        stream.write_all(&body[..if is_partial { length / 2 } else { length }])?;
        if reply == Reply::Stalled {
            wait_for_ever();
        }
        Ok(())
    }
}

fn wait_for_ever() -> ! {
    loop {
        std::thread::park();
    }
}

/// Reads a request's headers, and gives `PATH` from its first line, `GET /PATH HTTP/1.1`.
fn requested_path(stream: &TcpStream) -> Option<String> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.split(' ').nth(1)?;
    Some(target.trim_start_matches('/').to_owned())
}
