//! `shot`, `fly`, `view` and `demo`, on machines with more or less to draw with.

use std::process::Command;

use image::RgbImage;
use wold_baked::BakedWorld;
use wold_format::{FileKind, TileFile};

use crate::support::Desk;
use crate::{black_pixels, difference};

fn island() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1000 --spacing 2");
    desk.ok("bake w");
    desk
}

fn picture(desk: &Desk, file: &str) -> RgbImage {
    image::open(desk.path(file)).unwrap().into_rgb8()
}

#[test]
fn each_view_differs_and_a_picture_repeats_exactly() {
    let desk = island();
    let shot = |flags: &str| {
        assert_eq!(
            desk.ok(&format!(
                "shot w -o a.png --size 200x120 --from 500,90,1000 --to 500,20,700 {flags}"
            ))
            .0,
            "a.png\n"
        );
        picture(&desk, "a.png")
    };
    let views = ["lit", "lod", "normals", "wireframe", "masks", "coverage"]
        .map(|show| shot(&format!("--show {show}")));
    for (index, view) in views.iter().enumerate() {
        assert!(views[..index].iter().all(|other| difference(view, other) > 5.0), "view {index}");
    }
    assert_eq!(black_pixels(&views[0]), 0);
    assert!(views[5].pixels().all(|pixel| matches!(pixel.0, [0, 0, 0] | [255, 255, 255])));
    assert!(shot("--time 0") == views[0] && shot("--time 30") != views[0]);
    desk.refuses("shot w -o a.png --camera peak", &["no camera `peak`"]);
}

#[test]
fn a_corrupt_tile_is_logged_and_its_parent_is_drawn() {
    let desk = island();
    let id = BakedWorld::open(desk.path("w/baked")).unwrap().manifest().roots[0];
    let path = |id| format!("w/baked/{}", FileKind::Tile.path(id).display());
    let (_, children) = TileFile::decode(&desk.read(&path(id)), "root".as_ref(), id, 1).unwrap();
    let child = children[0].unwrap();
    desk.write(&path(child), &desk.read(&path(child))[..500]);
    let look =
        "shot w/baked -o a.png --size 128x128 --show coverage --from 480,300,480 --to 480,0,480";
    let (_, log) = desk.ok(look);
    assert_eq!(log.matches(&child.to_string()).count(), 1, "{log}");
    assert_eq!(black_pixels(&picture(&desk, "a.png")), 0);

    desk.write(&path(id), "");
    desk.refuses(look, &[&id.to_string(), "--force"]);
}

#[test]
fn a_flight_keeps_to_its_budget_and_a_tiny_one_is_refused() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 2048");
    let report = desk.json("fly w --no-gpu --seconds 2 --speed 400 --budget 12 --json");
    let figure = |key: &str| report[key].as_u64().unwrap();
    assert_eq!((figure("budget_bytes"), figure("frames_with_gaps")), (12 << 20, 0));
    assert!(
        (8 << 20..=12 << 20).contains(&figure("peak_resident_bytes"))
            && figure("triangles") > 10_000,
        "{report}"
    );
    desk.refuses("fly w --no-gpu --budget 7", &["minimum of 8 MiB"]);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_or_display_each_command_works_or_says_what_to_install() {
    let desk = island();
    let run = |line: &str, display: &str, driver: Option<&str>| {
        let mut command = desk.command(line);
        command.env("DISPLAY", display).envs(
            driver.iter().flat_map(|file| [("VK_DRIVER_FILES", file), ("VK_ICD_FILENAMES", file)]),
        );
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for line in ["shot w -o a.png", "fly w", "demo w"] {
        let (code, log) = run(line, "", Some("none.json"));
        assert!(code == Some(1) && log.contains("mesa-vulkan-drivers"), "{line}: {log}");
    }
    assert_eq!(run("fly w --no-gpu --seconds 0", "", Some("none.json")).0, Some(0));
    for display in ["", ":4321"] {
        let (code, log) = run("view w", display, None);
        assert!(code == Some(1) && log.contains("display") && !log.contains("panicked"), "{log}");
    }
    // The system's own driver, which on Debian 12 is the old one.
    let output = desk
        .command("demo w --size 128x72")
        .env("DISPLAY", "")
        .env_remove("VK_DRIVER_FILES")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(black_pixels(&picture(&desk, String::from_utf8(output.stdout).unwrap().trim())), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_viewer_flies_in_a_real_window() {
    let desk = island();
    // Presses keys until the viewer shows that it has heard: frames can take seconds here. R opens the panel.
    let script = r#"
        timeout 240 "$0" view w --size 160x120 --from 500,400,900 --to 500,400,0 > cameras.txt & viewer=$!
        xdotool search --sync --name Wold windowfocus --sync
        while kill -0 $viewer && ! grep '^from' cameras.txt | grep -qv '900.00'; do
            xdotool keydown w sleep 0.3 keyup w key r key p
        done
        xdotool key Escape
        wait $viewer"#;
    let mut xvfb = Command::new("xvfb-run");
    xvfb.args(["-a", "timeout", "250", "sh", "-c", script, env!("CARGO_BIN_EXE_wold")])
        .current_dir(desk.path(""));
    let output = xvfb.output().expect("this test needs xvfb and xdotool");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let cameras = desk.text("cameras.txt");
    let last = cameras.lines().rfind(|line| line.starts_with("from")).unwrap();
    let z: f64 = last
        .strip_prefix("from = [500.00, 400.00, ")
        .unwrap()
        .trim_end_matches(']')
        .parse()
        .unwrap();
    assert!(z < 900.0, "{cameras}");
}
