//! `shot`, `fly`, `benchmark`, `view` and `demo`, on machines with more or less to draw with.

use wold_format::{FileKind, TileFile};
use wold_testkit::{black_pixels, count_pixels, difference, left_half, right_half};

use crate::read_picture;
use crate::support::{Desk, assert_says};

/// A folder with a baked island `w`, 1 km across.
fn island() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1000 --spacing 2");
    desk.ok("bake w");
    desk
}

#[test]
fn each_view_differs_and_a_picture_repeats_exactly() {
    let desk = island();
    let shot = |flags: &str| {
        let line = "shot w -o a.png --size 200x120 --from 500,90,1000 --to 500,20,700";
        assert_eq!(desk.stdout(&format!("{line} {flags}")), "a.png\n");
        read_picture(&desk, "a.png")
    };
    let views = ["lit", "lod", "normals", "wireframe", "masks", "coverage"]
        .map(|view| shot(&format!("--show {view}")));
    for (index, view) in views.iter().enumerate() {
        assert!(views[..index].iter().all(|other| difference(view, other) > 5.0), "view {index}");
    }

    let [lit, .., coverage] = views;
    assert_eq!(black_pixels(&lit), 0);
    assert!(coverage.pixels().all(|pixel| matches!(pixel.0, [0, 0, 0] | [255, 255, 255])));
    assert!(shot("--time 0") == lit);
    assert!(shot("--time 30") != lit);
    desk.refuses("shot w -o a.png --camera peak", &["no camera `peak`"]);
}

#[test]
fn a_corrupt_tile_is_logged_and_its_parent_is_drawn() {
    let desk = island();
    let path_of = |id| format!("w/baked/{}", FileKind::Tile.path(id).display());
    let root = desk.open_baked("w/baked").manifest().roots[0];
    let (_, [child, ..]) =
        TileFile::decode(&desk.read(&path_of(root)), "root".as_ref(), root, 1).unwrap();
    let child = child.unwrap();
    let shot =
        "shot w/baked -o a.png --size 128x128 --show coverage --from 480,300,480 --to 480,0,480";

    desk.write(&path_of(child), &desk.read(&path_of(child))[..500]);
    let log = desk.stderr(shot);
    assert_eq!(log.matches(&child.to_string()).count(), 1, "{log}");
    assert_eq!(black_pixels(&read_picture(&desk, "a.png")), 0);

    desk.write(&path_of(root), "");
    desk.refuses(shot, &[&root.to_string(), "--force"]);
}

#[test]
fn a_shot_names_a_missing_model_and_shows_a_placeholder_beside_the_rest() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 400 --spacing 20 --flat 0");
    desk.write("w/assets/0.glb", wold_sample::hut(0));
    desk.write("w/assets/1.glb", wold_sample::hut(1));
    let left = "{ id = 'a', model = 'assets/0.glb', at = [94, 100] }";
    let right = "{ id = 'b', model = 'assets/1.glb', at = [106, 100] }";
    desk.write("w/layers/a.toml", format!("object = [{left}, {right}]"));
    let shot = "shot w -o a.png --size 160x90 --from 100,5,120 --to 100,2,100";
    desk.ok(shot);
    let whole = read_picture(&desk, "a.png");

    std::fs::remove_file(desk.path("w/assets/1.glb")).unwrap();
    assert_says(&desk.stderr(shot), &["a.toml:1: object `b`: `assets/1.glb` does not exist"]);
    let broken = read_picture(&desk, "a.png");
    assert!(difference(&left_half(&broken), &left_half(&whole)) < 0.1);
    let is_magenta = |[red, green, blue]: [u8; 3]| red.min(blue) / 2 > green;
    assert!(count_pixels(&right_half(&broken), is_magenta) > 0);
}

#[test]
fn a_flight_keeps_to_its_budget_and_a_tiny_one_is_refused() {
    const MEBIBYTE: u64 = 1 << 20;
    let desk = Desk::new();
    desk.ok("new w --bare --size 2048");
    let report = desk.json("fly w --no-gpu --seconds 2 --speed 400 --budget 12 --json");
    let figure = |key: &str| report[key].as_u64().unwrap();
    assert_eq!(figure("budget_bytes"), 12 * MEBIBYTE);
    assert_eq!(figure("frames_with_gaps"), 0);
    assert!((8 * MEBIBYTE..=12 * MEBIBYTE).contains(&figure("peak_resident_bytes")), "{report}");
    assert!(figure("triangles") > 10_000, "{report}");
    desk.refuses("fly w --no-gpu --budget 7", &["minimum of 8 MiB"]);
}

#[test]
fn the_benchmark_times_each_pass_of_each_named_view_at_a_preset() {
    let desk = island();
    let cameras = "
        [[camera]]\nname = 'slope'\nfrom = [500, 90, 1000]\nto = [500, 20, 700]
        [[camera]]\nname = 'zenith'\nfrom = [500, 9000, 500]\nto = [500, 20000, 510]\n";
    desk.append("w/world.toml", cameras);
    let line = "benchmark w --size 320x180 --seconds 0";
    let report = desk.json(&format!("{line} --json"));
    let view = |name: &str| {
        report["views"].as_array().unwrap().iter().find(|view| view["name"] == name).unwrap()
    };
    for pass in ["shadow maps", "ground depth", "opaque"] {
        assert!(view("slope")["pass_ms"][pass].as_f64().unwrap() > 0.0, "{pass} in {report}");
    }
    let triangles = view("slope")["triangles"].as_u64().unwrap();
    assert!(view("zenith")["triangles"].as_u64().unwrap() < triangles / 4, "{report}");

    let table = desk.stdout(&format!("{line} --camera slope --quality low"));
    assert_says(&table, &[report["adapter"].as_str().unwrap(), "low quality", "shadow maps"]);
    assert!(!table.contains("zenith"));
    let at_low: u64 = table.split_whitespace().last().unwrap().parse().unwrap();
    assert!(at_low < triangles * 2 / 3, "{at_low} of {triangles}");
}

#[test]
fn a_bake_of_each_format_version_is_drawn_alike() {
    let desk = Desk::new();
    desk.copy(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"), ".");
    let pictures = ["1/packed", "3/baked", "4/baked", "5/baked", "1/source"].map(|world| {
        desk.ok(&format!("shot {world} -o a.png --size 128x96 --from 0,45,0 --to 25,20,25"));
        read_picture(&desk, "a.png")
    });
    for picture in &pictures {
        assert_eq!(black_pixels(picture), 0);
        assert!(difference(picture, &pictures[0]) < 2.0, "{}", difference(picture, &pictures[0]));
    }
}

/// Checks that a command exits with status 1 and no panic, and that its log has `advice`.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_fails_with(command: &mut std::process::Command, advice: &str) {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{command:?}: {log}");
    assert!(log.contains(advice), "{command:?}: {log}");
    assert!(!log.contains("panicked"), "{command:?}: {log}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_or_display_each_command_works_or_says_what_to_install() {
    let desk = island();
    let with_no_adapter = |line: &str| {
        let mut command = desk.command(line);
        command.env("DISPLAY", "");
        command.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json");
        command
    };
    for line in ["shot w -o a.png", "fly w", "demo w"] {
        assert_fails_with(&mut with_no_adapter(line), "mesa-vulkan-drivers");
    }
    assert!(with_no_adapter("fly w --no-gpu --seconds 0").output().unwrap().status.success());
    for display in ["", ":4321"] {
        assert_fails_with(desk.command("view w").env("DISPLAY", display), "display");
    }

    // With no display, the demo writes a picture. This uses the system's own driver, which on Debian 12 is old.
    let mut demo = desk.command("demo w --size 128x72");
    let output = demo.env("DISPLAY", "").env_remove("VK_DRIVER_FILES").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let file = String::from_utf8(output.stdout).unwrap();
    assert_eq!(black_pixels(&read_picture(&desk, file.trim())), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_viewer_flies_in_a_real_window() {
    let desk = island();
    // W flies forwards, R opens the panel, and P prints the camera. A frame can take seconds here,
    // so this presses them until the viewer shows that it has moved.
    let script = r#"
        timeout 240 "$0" view w --size 160x120 --from 500,400,900 --to 500,400,0 > cameras.txt & viewer=$!
        xdotool search --sync --name Wold windowfocus --sync
        while kill -0 $viewer && ! grep '^from' cameras.txt | grep -qv '900.00'; do
            xdotool keydown w sleep 0.3 keyup w key r key p
        done
        xdotool key Escape
        wait $viewer"#;
    let output = std::process::Command::new("xvfb-run")
        .args(["-a", "timeout", "250", "sh", "-c", script, env!("CARGO_BIN_EXE_wold")])
        .current_dir(desk.path(""))
        .output()
        .expect("this test needs xvfb and xdotool");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let cameras = desk.text("cameras.txt");
    let last_place = cameras.lines().rfind(|line| line.starts_with("from")).unwrap();
    let z = last_place.strip_prefix("from = [500.00, 400.00, ").unwrap().trim_end_matches(']');
    assert!(z.parse::<f64>().unwrap() < 900.0, "{cameras}");
}
