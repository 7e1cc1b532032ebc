//! Bakes that share their results through a folder or a bucket, whole or in shards.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, assert_says};

/// Content of each kind that has results of its own.
const LEVEL: &str = "
[[object]]
id = 'hut'
model = 'assets/hut.glb'
at = [600, 620]

[[road]]
id = 'lane'
points = [[400, 560], [700, 600], [1080, 900]]
width = 5

[[lake]]
id = 'pond'
polygon = [[700, 200], [790, 210], [780, 300], [690, 280]]
level = 19.5
depth = 2
";

/// Gives a world an object, a road, a lake and a vegetation layer.
pub fn add_level(desk: &Desk, world: &str) {
    desk.write(&format!("{world}/assets/hut.glb"), wold_sample::hut(0));
    desk.write(&format!("{world}/layers/level.toml"), LEVEL);
    let huts = "\n[[vegetation]]\nname = 'huts'\nmodel = 'assets/hut.glb'\ndensity = 0.0002\n";
    desk.append(&format!("{world}/world.toml"), huts);
}

/// A desk with the source world `w`, of 25 sectors, and its plain bake in `plain`.
fn desk_with_world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1100 --flat 20");
    desk.ok("sculpt w raise --at 500,520 --radius 200 --amount 30");
    add_level(&desk, "w");
    desk.ok("bake w -o plain");
    desk
}

/// Prepares `wold` for an S3 server on this machine, with no other `AWS_` settings.
fn with_bucket(desk: &Desk, line: &str, endpoint: &str, [key, secret]: [&str; 2]) -> Command {
    let mut command = desk.command(line);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
        command.env_remove(name);
    }
    command.env("AWS_ENDPOINT", endpoint).env("NO_PROXY", "127.0.0.1");
    command.env("AWS_ACCESS_KEY_ID", key).env("AWS_SECRET_ACCESS_KEY", secret);
    command
}

/// Runs a bake with `--json`, which must succeed. Gives its report and its standard error.
#[track_caller]
fn report_and_log(mut command: Command) -> (Value, String) {
    let output = command.arg("--json").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    (serde_json::from_slice(&output.stdout).unwrap(), log)
}

/// Starts a server on this machine that does `answer` with each request's headers. Gives its URL.
fn serve(mut answer: impl FnMut(TcpStream, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let headers: String = lines.take_while(|line| !line.is_empty()).collect();
            answer(stream, headers);
        }
    });
    url
}

#[test]
fn a_clone_takes_all_from_a_warm_cache_and_only_an_edits_neighbourhood_is_baked_anew() {
    let desk = desk_with_world();
    let cache = format!("--cache file://{}", desk.path("cache").display());
    assert_eq!(desk.json(&format!("bake w -o first {cache} --json"))["sectors_baked"], 25);
    for (path, bytes) in desk.source_files("w") {
        desk.write(&format!("clone/{}", path.display()), bytes);
    }
    let report = desk.json(&format!("bake clone {cache} --json"));
    assert_eq!([&report["sectors_baked"], &report["cache"]["shared"]], [0, 0]);
    assert!(desk.files("first") == desk.files("plain"));
    assert!(desk.files("clone/baked") == desk.files("plain"));

    desk.ok("sculpt w raise --at 900,900 --radius 20 --amount 3");
    let baked = desk.json(&format!("bake w -o edited {cache} --json"))["sectors_baked"].as_u64();
    assert!((1..=9).contains(&baked.unwrap()), "{baked:?}");
    desk.ok("bake w -o plain");
    assert!(desk.files("edited") == desk.files("plain"));
}

#[test]
fn a_bake_that_was_made_without_the_cache_is_shared_by_the_next() {
    let desk = desk_with_world();
    desk.ok("bake w -o plain --cache cache");
    assert_eq!(desk.json("bake w -o other --cache cache --json")["sectors_baked"], 0);
}

#[test]
fn shards_bake_each_sector_once_and_their_gather_has_the_bytes_of_a_plain_bake() {
    let desk = desk_with_world();
    let sectors = |line: &str| desk.json(line)["sectors_baked"].as_u64().unwrap();
    let shares = [3, 1, 2].map(|i| sectors(&format!("bake w --cache all --shard {i}/3 --json")));
    assert_eq!(shares.iter().sum::<u64>(), 25);
    assert!(shares.iter().all(|share| (8..=9).contains(share)), "{shares:?}");
    assert!(!desk.path("w/baked").exists());
    assert_eq!(sectors("bake w --cache all -o gathered --json"), 0);
    assert!(desk.files("gathered") == desk.files("plain"));

    let only_share = sectors("bake w --cache some --shard 2/3 --json");
    assert_eq!(sectors("bake w --cache some -o completed --json"), 25 - only_share);
    assert!(desk.files("completed") == desk.files("plain"));

    for flags in ["--cache c --shard 0/3", "--cache c --shard 4/3", "--shard 1/3"] {
        assert_eq!(desk.run(&format!("bake w {flags}")).status.code(), Some(2), "{flags}");
    }
}

#[test]
fn damaged_cut_and_swapped_results_are_baked_again_and_replaced() {
    let desk = desk_with_world();
    desk.ok("bake w -o first --cache cache");
    let mut results = desk.files("cache");
    results.retain(|_, bytes| !bytes.is_empty());
    let mut previous = Vec::new();
    for (index, (path, bytes)) in results.into_iter().enumerate() {
        let mut damaged = bytes.clone();
        match index % 3 {
            0 => damaged[bytes.len() / 2] ^= 1,
            1 => damaged.truncate(bytes.len() - 1),
            _ => damaged = previous,
        }
        desk.write(&format!("cache/{}", path.display()), damaged);
        previous = bytes;
    }
    let (report, log) = report_and_log(desk.command("bake w -o second --cache cache"));
    assert_says(&log, &["warning", "damaged"]);
    assert_eq!(report["sectors_baked"], 25);
    assert!(desk.files("second") == desk.files("plain"));

    let (report, log) = report_and_log(desk.command("bake w -o third --cache cache"));
    assert!(!log.contains("damaged"), "{log}");
    assert_eq!(report["sectors_baked"], 0);
}

#[test]
fn a_dead_silent_or_hostile_server_costs_no_correctness_and_leaks_no_credential() {
    let desk = desk_with_world();
    let dead =
        format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let mut held = Vec::new();
    let silent = serve(move |stream, _| held.push(stream));
    let echo = |status: &'static str| {
        serve(move |mut stream, headers| {
            let length = headers.len();
            let reply = format!(
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{headers}"
            );
            stream.write_all(reply.as_bytes()).ok();
        })
    };
    let servers = [dead, silent, echo("500 Oops"), echo("403 Forbidden"), echo("200 OK")];
    let secrets = ["key-1b7f", "secret-90c2", "token-55ae"];
    for (index, endpoint) in servers.iter().enumerate() {
        let line = format!("bake w -o out{index} --cache s3://bucket/prefix");
        let mut command = with_bucket(&desk, &line, endpoint, [secrets[0], secrets[1]]);
        command.env("AWS_SESSION_TOKEN", secrets[2]).env("AWS_TIMEOUT", "300ms");
        command.env("RUST_LOG", "trace");
        let (report, log) = report_and_log(command);
        assert_says(&log, &["warning", "s3://bucket/prefix"]);
        assert!(desk.files(&format!("out{index}")) == desk.files("plain"), "server {index}");
        desk.write(&format!("log{index}"), format!("{report}{log}"));
    }
    let with_password = desk.run("bake w --cache s3://key-1b7f:secret-90c2@bucket/prefix");
    assert_eq!(with_password.status.code(), Some(1));
    desk.write("refusal", with_password.stderr);

    for (path, bytes) in desk.files(".") {
        let text = String::from_utf8_lossy(&bytes);
        assert!(secrets.iter().all(|secret| !text.contains(secret)), "{}", path.display());
    }
}

#[test]
fn a_shard_that_cannot_share_its_work_says_so() {
    let desk = desk_with_world();
    desk.write("file", "not a folder");
    let log = desk.stderr("bake w --cache file/cache --shard 1/2");
    assert_says(&log, &["warning: file/cache", "gave it 0"]);
}

#[test]
fn shards_and_a_reader_share_a_bake_with_s3() {
    let endpoint = std::env::var("WOLD_S3").expect("`./dev test` starts an S3 server");
    let desk = desk_with_world();
    let cache = format!("--cache s3://wold/{}/island", std::process::id());
    let bake = |flags: &str, credentials: [&str; 2]| {
        report_and_log(with_bucket(
            &desk,
            &format!("bake w {cache} {flags}"),
            &endpoint,
            credentials,
        ))
    };
    for number in 1..=2 {
        let (_, log) = bake(&format!("--shard {number}/2"), ["writer", "writer-secret"]);
        assert!(!log.contains("warning"), "{log}");
    }
    for (output, key, secret, sectors) in [
        ("gathered", "writer", "writer-secret", 0),
        ("read", "reader", "reader-secret", 0),
        ("refused", "writer", "wrong-secret", 25),
    ] {
        let (report, log) = bake(&format!("-o {output}"), [key, secret]);
        assert_eq!(report["sectors_baked"], sectors, "{output}: {log}");
        assert!(!log.contains(secret), "{log}");
        assert!(desk.files(output) == desk.files("plain"), "{output}");
    }
}
