//! Renaming and tuning keep the edits that refer to a thing.

use crate::support::{Desk, sample_models};

const STONES: &str =
    "\n[[vegetation]]\nname = \"stones\"\nspecies = \"rock\"\ndensity = 0.02\nprobability = 0\n";

/// A flat world `w` with a patch of stones and a patch of snow.
fn painted_world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 128 --flat 0");
    desk.append("w/world.toml", STONES);
    desk.ok("paint w stones --at 40,40 --radius 30");
    desk.ok("paint w snow --at 90,90 --radius 20");
    desk
}

/// The stones with their ids, and where a material lies.
fn answers(desk: &Desk, stones: &str, snow: &str) -> (String, Vec<u8>) {
    let near = desk.stdout("near w --at 40,40 --radius 60").replace(stones, "");
    assert!(near.lines().count() > 20);
    desk.ok(&format!("export w -o map.png --as {snow}"));
    (near, desk.read("map.png"))
}

#[test]
fn a_rename_keeps_paint_and_ids() {
    let desk = painted_world();
    let before = answers(&desk, "stones", "snow");
    desk.ok("rename w stones boulders");
    desk.ok("rename w snow ice");
    desk.ok("check w");
    assert_eq!(answers(&desk, "boulders", "ice"), before);
}

#[test]
fn paint_with_no_owner_is_an_error_whose_help_brings_it_back() {
    let desk = painted_world();
    let before = answers(&desk, "stones", "snow");
    desk.replace("w/world.toml", "\"stones\"", "\"boulders\"");
    desk.replace("w/world.toml", "name = \"snow\"", "name = \"ice\"");
    desk.refuses("check w", &["0_0.wpaint", "wold rename WORLD \"snow\" NEW", "`stones`"]);
    desk.refuses("bake w", &["0_0.wpaint", "wold rename", "wold unpaint"]);
    let (height, warning) = desk.ok("height w 5,5");
    assert!(height == "0.000\n", "{warning}");
    assert!(warning.contains("paint of `snow`"), "{warning}");

    desk.ok("rename w stones boulders");
    desk.ok("rename w snow ice");
    assert_eq!(answers(&desk, "boulders", "ice"), before);
    desk.ok("check w");
}

#[test]
fn the_paint_of_a_removed_layer_can_be_taken_off() {
    let desk = painted_world();
    desk.replace("w/world.toml", STONES, "");
    desk.refuses("unpaint w stone", &["did you mean `stones`?"]);
    desk.ok("unpaint w stones");
    desk.ok("check w");
    assert!(String::from_utf8_lossy(&desk.read("w/terrain/paint/0_0.wpaint")).contains("snow"));
}

#[test]
fn an_imported_map_follows_a_rename_and_imports_again() {
    let desk = painted_world();
    let mask = image::GrayImage::from_fn(129, 129, |x, _| [if x < 20 { 255 } else { 0 }].into());
    mask.save(desk.path("mask.png")).unwrap();
    desk.ok("import-map w mask.png --as snow");
    let before = answers(&desk, "stones", "snow");
    desk.ok("rename w snow ice");
    let renamed = desk.files("w/terrain");
    desk.ok("reimport w");
    assert!(desk.files("w/terrain") == renamed);
    assert_eq!(answers(&desk, "stones", "ice"), before);
}

#[test]
fn a_name_that_is_unknown_taken_or_ambiguous_changes_nothing() {
    let desk = painted_world();
    desk.write("w/layers/a.toml", "[[zone]]\nname = \"snow\"\nbox = [0, 0, 9, 9]\n");
    let before = desk.text("w/world.toml");
    desk.refuses("rename w stons rocks", &["did you mean `stones`?"]);
    desk.refuses("rename w stons snow", &["did you mean `stones`?"]);
    desk.refuses("rename w stones grass", &["`grass` is taken"]);
    desk.refuses("rename w snow ice", &["--kind zone or --kind material"]);
    desk.ok("rename w snow ice --kind zone");
    assert_eq!(desk.text("w/world.toml"), before);
    assert!(desk.text("w/layers/a.toml").contains("ice"));
}

/// Moves each asset of the world `w` to a folder of its own, and checks that it needs as much as before.
fn scatter_assets(desk: &Desk) {
    let needs = || desk.stdout("deps w").lines().count();
    let before = needs();
    let files = desk.files("w/assets");
    assert!(files.len() > 1);
    for (number, file) in files.into_keys().enumerate() {
        let new = format!("assets/ä{number}/ö.{}", file.extension().unwrap().display());
        let renamed = desk.command("rename w").arg(&file).arg(&new).output().unwrap();
        assert!(renamed.status.success(), "{}", String::from_utf8_lossy(&renamed.stderr));
    }
    assert_eq!(needs(), before);
    desk.ok("check w");
}

#[test]
fn a_glb_and_the_textures_beside_it_can_move_apart() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 64 --flat 0");
    for (path, bytes) in wold_sample::files() {
        desk.write(&path, bytes);
    }
    desk.ok("place w assets/barrel.glb --at 20,20");
    scatter_assets(&desk);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn models_among_the_sample_files_and_their_textures_can_move_apart() {
    for (folder, extension) in [("kenney", "glb"), ("khronos/Box With Spaces", "gltf")] {
        let models = sample_models(folder, extension);
        let desk = Desk::new();
        desk.ok("new w --bare --size 64 --flat 0");
        desk.place(&models[0], "--at 20,20");
        scatter_assets(&desk);
    }
}
