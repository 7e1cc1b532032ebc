//! Cut-off, corrupt and absurd input.

use wold_core::noise::hash;

use crate::support::{Desk, asc, bytes, hills};

/// A file of each format. The first five have headers.
const FILES: [&str; 7] =
    ["plain.tif", "tiled.tif", "a.png", "a.exr", "a.asc", "N00E000.hgt", "a.r16"];

/// The same hills in each of [`FILES`].
fn desk_with_each_format() -> Desk {
    let desk = Desk::new();
    let ground = hills(40, 40);
    desk.write("a.asc", asc(&ground, [0.0; 2], 1.0));
    desk.gdal("-ot Float32 a.asc plain.tif");
    let tiles = "-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16";
    desk.gdal(&format!("-ot Int16 {tiles} -co COMPRESS=LZW a.asc tiled.tif"));
    desk.gdal("-ot UInt16 a.asc a.png");
    let texel = |x: usize, y: usize| (ground[[x as i32, y as i32]], 0.0_f32, 0.0_f32);
    exr::prelude::write_rgb_file(desk.path("a.exr"), 40, 40, texel).unwrap();
    desk.write("N00E000.hgt", bytes(&ground, |height| (height as i16).to_be_bytes()));
    desk.write("a.r16", bytes(&ground, |height| (height as u16).to_le_bytes()));
    desk
}

#[test]
fn a_cut_off_file_is_named_and_nothing_is_written() {
    let desk = desk_with_each_format();
    for file in FILES {
        let whole = desk.read(file);
        for length in [0, 3, 21, whole.len() / 3, whole.len() - 30] {
            desk.write(file, &whole[..length]);
            desk.refuses(&format!("import new/world {file}"), &[file]);
            assert!(!desk.path("new").exists(), "{file} cut at {length}");
        }
    }
}

#[test]
fn a_corrupt_header_never_crashes() {
    let desk = desk_with_each_format();
    for file in &FILES[..5] {
        let whole = desk.read(file);
        for round in 0..120 {
            let mut corrupt = whole.clone();
            let random = hash(7, round, 0) as usize;
            corrupt[(random >> 8) % 360] = [0, 255, random as u8][round as usize % 3];
            desk.write(file, corrupt);
            // A fixed spacing keeps a corrupt but plausible cell size from making a vast world.
            let output = desk.run(&format!("import w {file} --spacing 1"));
            let log = String::from_utf8_lossy(&output.stderr);
            match output.status.code() {
                Some(0) => std::fs::remove_dir_all(desk.path("w")).unwrap(),
                Some(1) => assert!(
                    log.contains(file) && !desk.path("w").exists(),
                    "{file}, round {round}: {log}"
                ),
                other => panic!("{file}, round {round}, ended with {other:?}: {log}"),
            }
        }
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let desk = desk_with_each_format();
    desk.write("vast.asc", "ncols 4000000000\nnrows 4000000000\ncellsize 1\n1 2 3");
    desk.write("hollow.asc", "ncols 200000\nnrows 200000\ncellsize 1\n1 2 3");
    desk.refuses("import w vast.asc", &["vast.asc", "too large"]);
    desk.refuses("import w hollow.asc", &["hollow.asc", "too short"]);
    desk.refuses("import w a.r16 --size 9999999999x9999999999", &["a.r16", "too large"]);
    desk.refuses("import w a.r16 --spacing 50 --resample 0.01", &["a.r16", "too large"]);
    desk.refuses("import w a.r16 --spacing 1e-9", &["a.r16", "spacing"]);
    desk.refuses("new w --size 1e12", &["limit"]);
    desk.refuses("new w --flat 1e9", &["--flat"]);
    assert!(!desk.path("w").exists());
}

#[test]
fn wrong_usage_exits_with_2() {
    let desk = Desk::new();
    for line in [
        "",
        "new",
        "new w --size nan",
        "new w --spacing 0",
        "import w a.png --range 5,1",
        "height w 1",
        "bake w --jobs 0",
    ] {
        assert_eq!(desk.run(line).status.code(), Some(2), "wold {line}");
    }
}

#[test]
fn a_world_is_never_overwritten_or_invented() {
    let desk = Desk::new();
    desk.refuses("info nowhere", &["nowhere", "wold new"]);
    assert!(!desk.path("nowhere").exists());
    desk.ok("new w --bare --size 10 --flat 1");
    let before = desk.files("w");
    desk.refuses("new w", &["already"]);
    assert_eq!(desk.files("w"), before);
}
