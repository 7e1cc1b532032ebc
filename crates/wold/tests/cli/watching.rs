//! `wold bake --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::Desk;

struct Watch(Child, Receiver<String>);

impl Watch {
    /// The lines up to the next that says how a bake went.
    fn outcome(&self) -> String {
        let mut lines = String::new();
        while !lines.contains("baked ") && !lines.contains("last good bake") {
            lines += &self
                .1
                .recv_timeout(Duration::from_secs(200))
                .unwrap_or_else(|_| panic!("no bake after: {lines}"));
        }
        lines
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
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
    desk.write("w/world.toml", desk.text("w/world.toml") + "\n[[material]]\nname = 'moss'\nalbedo = 'assets/moss.png'\n[[vegetation]]\nname = 'weeds'\nspecies = 'plants/weed.toml'\ndetail = true\ndensity = 1\nvariants = 1\n");
    // A bake into the world's own folder must not set off the next.
    let mut child = desk.command("bake w --watch -o w/out").stderr(Stdio::piped()).spawn().unwrap();
    let ((sender, lines), log) = (mpsc::channel(), BufReader::new(child.stderr.take().unwrap()));
    std::thread::spawn(move || {
        log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let watch = Watch(child, lines);
    assert!(watch.outcome().contains("baked 1 of 1 sectors"));
    let changes: [&dyn Fn(); 4] = [
        &|| desk.write("w/assets/hut.glb", wold_sample::hut(1)),
        &|| texture(200),
        &|| desk.write("w/layers/a.toml", desk.text("w/layers/a.toml").replace("9, 9", "20, 9")),
        &|| desk.write("w/plants/weed.toml", "height = 0.6"),
    ];
    for change in changes {
        let before = desk.read("w/out/world.wold");
        change();
        assert!(
            watch.outcome().contains("baked 0 of 1 sectors")
                && desk.read("w/out/world.wold") != before
        );
    }
    for file in ["assets/hut.glb", "assets/moss.png", "layers/a.toml", "world.toml"] {
        let (good, whole) = (desk.files("w/out"), desk.read(&format!("w/{file}")));
        desk.write(&format!("w/{file}"), &whole[..40]);
        let outcome = watch.outcome();
        assert!(
            outcome.contains("error: ")
                && outcome.contains(file.rsplit('/').next().unwrap())
                && outcome.contains("help: "),
            "{outcome}"
        );
        assert!(desk.files("w/out") == good);
        desk.write(&format!("w/{file}"), whole);
        assert!(watch.outcome().contains("baked 0 of 1 sectors and 0 of 1 zones"));
    }
}
