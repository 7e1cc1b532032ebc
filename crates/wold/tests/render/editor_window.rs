//! The editor in a real window, under Xvfb, worked by xdotool.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use wold_flora::Dna;

use crate::support::Desk;

/// A program that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

struct Screen {
    display: String,
    _server: Running,
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

impl Screen {
    fn new() -> Self {
        let server = Command::new("Xvfb")
            .args([
                "-displayfd",
                "1",
                "-screen",
                "0",
                "1440x810x24",
                "-nolisten",
                "tcp",
                "-noreset",
            ])
            .stdout(Stdio::piped())
            .spawn();
        let (mut server, mut number) =
            (Running(server.expect("this test needs xvfb and xdotool")), String::new());
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { display: format!(":{}", number.trim()), _server: server }
    }

    /// Returns whether xdotool could.
    fn send(&self, line: &str) -> bool {
        Command::new("xdotool")
            .args(line.split(' '))
            .env("DISPLAY", &self.display)
            .output()
            .unwrap()
            .status
            .success()
    }

    fn click(&self, places: &[[u32; 2]]) {
        places.iter().for_each(|[x, y]| assert!(self.send(&format!("mousemove {x} {y} click 1"))));
    }

    fn drag(&self, [x, y]: [u32; 2], [to_x, to_y]: [u32; 2]) {
        assert!(
            self.send(&format!("mousemove {x} {y} mousedown 1 mousemove {to_x} {to_y} mouseup 1"))
        );
    }

    fn keys(&self, keys: &str) {
        assert!(self.send(&format!("key {keys}")));
    }

    /// A star in the title means that there is unsaved work.
    #[track_caller]
    fn wait_for_title(&self, pattern: &str) {
        wait_until(pattern, || {
            self.send(&format!("search --name {pattern} windowmove 0 0 windowfocus"))
        });
    }

    fn edit(&self, desk: &Desk, title: &str) -> Running {
        let editor = Running(
            desk.command("edit w --size 1440x810")
                .env("DISPLAY", &self.display)
                .env("XDG_CONFIG_HOME", desk.path("settings"))
                .spawn()
                .unwrap(),
        );
        self.wait_for_title(title);
        editor
    }
}

#[test]
fn a_designer_sculpts_paints_places_breeds_undoes_saves_and_reopens() {
    let (desk, screen) = (Desk::new(), Screen::new());
    desk.ok("new w --bare --size 250 --flat 0");
    desk.write("w/assets/hut.glb", wold_sample::hut(1));
    desk.write(
        "w/world.toml",
        desk.text("w/world.toml") + "\n[editor]\nplay = \"cp {baked}/world.wold played_{from}\"\n",
    );
    desk.ok("bake w");
    let mut editor = screen.edit(&desk, "^w.-.Wold");

    // The ground takes some frames to come, and a click before that does nothing.
    screen.keys("2");
    wait_until("the first dab", || {
        screen.click(&[[500, 400]]);
        std::thread::sleep(Duration::from_secs(3));
        screen.send("search --name ^[*]w")
    });
    screen.keys("3");
    screen.drag([800, 500], [900, 520]);
    let first_asset = [40, 467];
    screen.click(&[first_asset, [690, 417], [900, 300]]);
    screen.keys("ctrl+z");
    let (lab, picks, breed, child, paint) =
        ([320, 35], [[911, 247], [1019, 247]], [1022, 125], [945, 185], [560, 62]);
    screen.click(&[lab, picks[0], picks[1], breed, child, paint]);
    screen.keys("Return");
    screen.drag([850, 330], [950, 330]);
    screen.keys("F5");
    let played = || {
        desk.files("w").into_keys().any(|path| path.to_string_lossy().starts_with("played_125.00,"))
    };
    // The question about the command comes once the bake is done.
    let run_it = [548, 480];
    wait_until("the game to start at the camera", || {
        screen.keys("1");
        screen.click(&[run_it]);
        std::thread::sleep(Duration::from_secs(2));
        played()
    });
    assert!(Dna::read(&desk.path("w/.wold/lab.toml")).unwrap() != Dna::species("oak").unwrap());
    screen.keys("ctrl+q");
    wait_until("the editor to close", || {
        editor.0.try_wait().unwrap().is_some_and(|status| status.success())
    });

    let layer: toml::Table = desk.text("w/layers/main.toml").parse().unwrap();
    assert_eq!(layer["object"].as_array().unwrap().len(), 1, "the second was undone");
    let at: [f64; 2] = layer["object"][0]["at"].clone().try_into().unwrap();
    assert!(
        at.iter().all(|metres| (metres - 125.0).abs() < 1.0),
        "it is where the camera looks: {at:?}"
    );
    assert!(desk.heights("w").values().iter().any(|metres| *metres > 0.3));
    assert!(
        String::from_utf8_lossy(&desk.read("w/terrain/paint/0_0.wpaint"))
            .contains("material/gravel")
    );
    assert_ne!(
        Dna::read(&desk.path("w/plants/my plants.toml")).unwrap(),
        Dna::species("oak").unwrap()
    );
    assert!(desk.ok("near w/baked --at 125,125 --radius 200").0.contains("my plants"));

    // Work that a crash cuts off comes back, and closing asks about it.
    let saved = desk.files("w/terrain");
    editor = screen.edit(&desk, "^w.-.Wold");
    screen.keys("2");
    wait_until("a finished stroke", || {
        screen.click(&[[500, 600]]);
        std::thread::sleep(Duration::from_secs(3));
        desk.path("w/.wold/editor/journal").exists()
    });
    drop(editor);
    assert!(desk.files("w/terrain") == saved);
    editor = screen.edit(&desk, "^[*]w.-.Wold");
    screen.keys("Return ctrl+q Return");
    wait_until("the editor to save and close", || {
        editor.0.try_wait().unwrap().is_some_and(|status| status.success())
    });
    assert!(
        desk.files("w/terrain") != saved && desk.text("settings/wold/recent.txt").ends_with("/w\n")
    );
}
