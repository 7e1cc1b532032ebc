//! `wold bake --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{Desk, assert_says};

/// A material and a vegetation layer that each have a file of their own.
const MOSS_AND_WEEDS: &str = "
[[material]]
name = 'moss'
albedo = 'assets/moss.png'
[[vegetation]]
name = 'weeds'
species = 'plants/weed.toml'
detail = true
density = 1
variants = 1
";

/// A running `wold bake --watch`, which is killed when it is dropped.
struct Watch {
    child: Child,
    /// The lines of its standard error.
    lines: Receiver<String>,
}

impl Watch {
    fn start(desk: &Desk, line: &str) -> Self {
        let mut child = desk.command(line).stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in log.lines().map_while(Result::ok) {
                sender.send(line).ok();
            }
        });
        Self { child, lines }
    }

    /// The lines up to the next that says how a bake went.
    fn outcome(&self) -> String {
        let mut log = String::new();
        while !log.contains("baked ") && !log.contains("last good bake") {
            match self.lines.recv_timeout(Duration::from_secs(200)) {
                Ok(line) => log += &line,
                Err(_) => panic!("no bake after: {log}"),
            }
        }
        log
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn it_follows_each_kind_of_file_and_a_broken_one_leaves_the_last_good_bake() {
    let desk = Desk::new();
    desk.ok("new w --bare --flat 0 --size 64");
    let texture = |red: u8| {
        image::RgbImage::from_pixel(8, 8, [red, 90, 40].into())
            .save(desk.path("w/assets/moss.png"))
            .unwrap()
    };
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/layers/a.toml", "object = [{ id = 'a', model = 'assets/hut.glb', at = [9, 9] }]");
    desk.write("w/plants/weed.toml", "height = 0.4");
    texture(0);
    desk.append("w/world.toml", MOSS_AND_WEEDS);
    // A bake into the world's own folder must not set off the next.
    let watch = Watch::start(&desk, "bake w --watch -o w/out");
    assert!(watch.outcome().contains("baked 1 of 1 sectors"));
    let changes: [&dyn Fn(); 4] = [
        &|| desk.write("w/assets/hut.glb", wold_sample::hut(1)),
        &|| texture(200),
        &|| desk.replace("w/layers/a.toml", "9, 9", "20, 9"),
        &|| desk.write("w/plants/weed.toml", "height = 0.6"),
    ];
    for change in changes {
        let before = desk.read("w/out/world.wold");
        change();
        assert!(watch.outcome().contains("baked 0 of 1 sectors"));
        assert!(desk.read("w/out/world.wold") != before);
    }
    for file in ["assets/hut.glb", "assets/moss.png", "layers/a.toml", "world.toml"] {
        let good = desk.files("w/out");
        let whole = desk.read(&format!("w/{file}"));
        desk.write(&format!("w/{file}"), &whole[..40]);
        let name = file.rsplit('/').next().unwrap();
        assert_says(&watch.outcome(), &["error: ", name, "help: "]);
        assert!(desk.files("w/out") == good);
        desk.write(&format!("w/{file}"), whole);
        assert!(watch.outcome().contains("baked 0 of 1 sectors and 0 of 1 zones"));
    }
}
