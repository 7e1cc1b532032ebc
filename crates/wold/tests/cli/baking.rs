//! The bake: deterministic, incremental, and safe to kill.

use std::io::Write;
use std::process::Stdio;

use walkdir::WalkDir;

use crate::support::{Desk, bytes, hills};

/// Runs a bake, and gives how many sectors it baked and how many it reused.
fn counts(desk: &Desk, line: &str) -> [u64; 2] {
    let report = desk.json(&format!("{line} --json"));
    ["sectors_baked", "sectors_reused"].map(|key| report[key].as_u64().unwrap())
}

#[test]
fn one_thread_and_two_give_the_same_bytes_and_a_second_bake_does_nothing() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1100");
    assert_eq!(counts(&desk, "bake w --jobs 1 -o one"), [25, 0]);
    assert_eq!(counts(&desk, "bake w --jobs 2 -o two"), [25, 0]);
    let files = desk.files("one");
    assert!(files == desk.files("two"));

    let before = desk.modified_times("one", &files);
    assert_eq!(counts(&desk, "bake w -o one"), [0, 25]);
    assert_eq!(desk.modified_times("one", &files), before);
    assert_eq!(
        desk.json("info one --json")["bytes"]["total"],
        files.values().map(Vec::len).sum::<usize>()
    );
}

#[test]
fn an_edit_rebakes_its_neighbourhood_to_the_bytes_of_a_fresh_bake() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1280 --flat 300");
    desk.ok("bake w");
    desk.write("w/baked/data/notes/mine.txt", "kept");
    desk.write("a.r32", bytes(&hills(30, 30), f32::to_le_bytes));
    desk.ok("import w --bare a.r32 --origin 514,600");
    assert_eq!(counts(&desk, "bake w"), [9, 16]);
    desk.ok("bake w -o fresh");
    desk.write("fresh/data/notes/mine.txt", "kept");
    assert!(desk.files("w/baked") == desk.files("fresh"));
}

#[test]
fn a_bake_killed_at_any_moment_leaves_the_last_one_usable() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1024 --spacing 0.5");
    desk.ok("bake w --heights-only");
    let text = desk.text("w/world.toml");
    let mut killed = 0;
    let file_count =
        || WalkDir::new(desk.path("w/baked/data")).min_depth(2).into_iter().flatten().count();
    // Each round dies later: after this many more files have appeared.
    for (seed, files) in (2..).zip([0, 1, 5, 20, 50, 75, 84]) {
        desk.write("w/world.toml", text.replace("seed = 1", &format!("seed = {seed}")));
        let goal = file_count() + files;
        let mut bake = desk.command("bake w --heights-only").stderr(Stdio::null()).spawn().unwrap();
        while file_count() < goal && bake.try_wait().unwrap().is_none() {}
        bake.kill().unwrap();
        if !bake.wait().unwrap().success() {
            killed += 1;
        }
        assert_eq!(desk.open_baked("w/baked").check(), []);
    }
    assert!(killed >= 3, "only {killed} bakes were caught under way");
    desk.ok("bake w --heights-only");
    desk.ok("bake w --heights-only -o fresh");
    assert!(desk.files("w/baked") == desk.files("fresh"));
}

#[test]
fn damage_is_found_and_a_bake_or_import_repairs_it() {
    let desk = Desk::new();
    desk.write("a.r32", bytes(&hills(300, 300), f32::to_le_bytes));
    desk.ok("import w --bare a.r32");
    desk.ok("bake w");
    desk.ok("check w");
    let intact = desk.files("w");
    let (tile, _) = desk.files_of_kind("w", "wtile").pop_first().unwrap();
    let corrupt = |file: &str| {
        let mut bytes = desk.read(file);
        *bytes.last_mut().unwrap() ^= 1;
        desk.write(file, bytes);
    };
    corrupt(&format!("w/{}", tile.display()));
    desk.refuses("check w/baked", &[&tile.file_name().unwrap().to_string_lossy(), "checksum"]);
    desk.refuses("height w/baked 1,1 299,1 1,299 299,299", &["checksum"]);
    desk.ok("bake w");
    assert!(desk.files("w") == intact);

    corrupt("w/terrain/base/1_0.wsec");
    std::fs::remove_file(desk.path("w/terrain/base/0_1.wsec")).unwrap();
    desk.refuses("check w", &["1_0.wsec", "0_1.wsec", "2 errors"]);
    desk.refuses("bake w", &[".wsec"]);
    desk.ok("check w/baked");
    desk.ok("import w --bare a.r32");
    assert!(desk.files("w") == intact);
}

#[test]
fn heights_are_read_from_standard_input() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 10 --flat 2.5");
    let mut height =
        desk.command("height w").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let input = "\u{feff}1,1\r\n\r\n 10 , 10\r\n-1 4";
    height.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    assert_eq!(height.wait_with_output().unwrap().stdout, b"2.500\n2.500\noutside\n");
}
