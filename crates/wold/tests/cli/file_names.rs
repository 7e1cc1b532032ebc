//! Paths that Windows treats in its own way: long ones, those with backslashes, and names in another case.

use crate::support::Desk;

/// A world in `folder` with one hut, whose model the layer names as `written`.
fn with_hut(desk: &Desk, folder: &str, written: &str) {
    desk.ok(&format!("new {folder} --size 64 --flat 0 --bare"));
    desk.write(&format!("{folder}/assets/hut.glb"), wold_sample::hut(0));
    let layer = format!("[[object]]\r\nid = 'a'\r\nmodel = '{written}'\r\nat = [9, 9]\r\n");
    desk.write(&format!("{folder}/layers/a.toml"), layer);
}

#[test]
fn a_world_with_files_beyond_260_characters_is_edited_baked_and_packed() {
    let desk = Desk::new();
    // Only the baked and packed files pass that length, since Wine cannot canonicalize one that does.
    let padding = 228 - desk.path("").as_os_str().len();
    let folder = format!("{}/{}", "a".repeat(padding / 2), "b".repeat(padding / 2));
    with_hut(&desk, &folder, "assets/hut.glb");
    desk.ok(&format!("sculpt {folder} raise --at 30,30 --radius 8 --amount 2"));
    desk.ok(&format!("pack {folder} -o {folder}_pack"));
    desk.ok(&format!("check {folder}_pack"));
    let height: f64 = desk.stdout(&format!("height {folder}_pack 30,30")).trim().parse().unwrap();
    assert!((height - 2.0).abs() < 0.1, "{height}");
}

#[test]
fn a_model_named_in_the_wrong_case_is_refused_on_every_system() {
    let desk = Desk::new();
    with_hut(&desk, "w", "assets/Hut.glb");
    desk.refuses("check w", &["Hut.glb"]);
}

#[test]
#[cfg(windows)]
fn a_world_is_known_by_any_case_and_either_slash() {
    let desk = Desk::new();
    with_hut(&desk, "games/w", "assets/hut.glb");
    desk.ok(r"bake GAMES\W -o games\out");
    desk.ok("sculpt games/w raise --at 30,30 --radius 8 --amount 2");
    desk.ok(r"bake games\w -o GAMES/OUT");
    desk.ok("check games/out");

    let before = desk.files("games/w/layers");
    desk.refuses(r"bake games/w -o GAMES\W\LAYERS", &[]);
    assert!(desk.files("games/w/layers") == before);
}
