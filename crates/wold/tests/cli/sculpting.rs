//! `wold sculpt`, and what a bake makes of it.

use crate::support::{Desk, material_at};

fn flat() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --size 2048 --flat 100 --bare");
    desk
}

#[test]
fn each_tool_does_what_it_says() {
    let desk = flat();
    desk.ok("sculpt w raise --at 256,256 --radius 40 --amount 8");
    desk.ok("sculpt w lower --at 600,600 --radius 10 --amount 2.5");
    assert_eq!(
        desk.heights_at("256,256 276,256 256,296 600,600"),
        "108.000 104.000 100.000 97.500"
    );
    desk.ok("sculpt w ramp --from 256,256 --at 356,256 --radius 4");
    assert_eq!(desk.heights_at("281,257 331,256 331,261"), "106.000 102.000 100.000");
    desk.ok("sculpt w flatten --at 256,256 --radius 20 --height 103");
    assert_eq!(desk.heights_at("256,256 247,256"), "103.000 103.000");
    desk.ok("sculpt w smooth --at 600,600 --radius 40");
    assert!((98.0..99.5).contains(&desk.heights("w")[[600, 600]]));

    desk.ok("sculpt w raise --at 1500,1500 --radius 100 --amount 60");
    let before = desk.heights("w");
    desk.ok("sculpt w erode --at 1500,1500 --radius 100 --amount 2");
    let after = desk.heights("w");
    let cuts: Vec<f32> = (-20..20)
        .map(|across| before[[1540, 1500 + across]] - after[[1540, 1500 + across]])
        .collect();
    let [least, most] = [f32::min, f32::max].map(|pick| cuts.iter().copied().reduce(pick).unwrap());
    assert!((0.6..=2.0).contains(&most), "gullies: {cuts:?}");
    assert!(most > 1.5 * least, "gullies: {cuts:?}");
}

#[test]
fn holes_cross_borders_and_fill_again() {
    let desk = flat();
    desk.ok("sculpt w hole --at 512,512 --radius 10");
    assert_eq!(
        desk.heights_at("512,512 511.5,511.5 511.5,521 502.4,512 501.6,512 522.4,512"),
        "hole hole hole hole 100.000 100.000"
    );
    desk.ok("sculpt w fill --at 512,512 --radius 14");
    assert_eq!(desk.heights_at("512,512"), "100.000");
    assert!(!desk.path("w/terrain/holes").exists());
}

#[test]
fn a_small_stroke_rebakes_only_its_sectors_and_their_neighbours() {
    let desk = flat();
    desk.ok("bake w");
    desk.ok("sculpt w raise --at 900,900 --radius 20");
    assert!((1..=9).contains(&desk.json("bake w --json")["sectors_baked"].as_u64().unwrap()));
    desk.ok("bake w -o fresh");
    assert!(desk.files("w/baked") == desk.files("fresh"));
}

#[test]
fn sculpting_stays_on_top_of_a_new_import() {
    let desk = Desk::new();
    for (metres, expected) in [(5_f32, "8.000"), (20.0, "23.000")] {
        desk.write("a.r32", metres.to_le_bytes().repeat(64 * 64));
        desk.ok("import w a.r32 --bare --origin 0,0");
        if metres == 5.0 {
            desk.ok("sculpt w raise --at 30,30 --radius 9 --amount 3");
        }
        assert_eq!(desk.heights_at("30,30"), expected);
    }
}

#[test]
fn a_bad_stroke_or_a_damaged_file_is_refused() {
    let desk = flat();
    desk.refuses("sculpt w raise --at -500,0 --radius 5", &["outside the world"]);
    desk.refuses("sculpt w raise --at 5.5,5.5 --radius 0.1", &["between the samples"]);
    desk.refuses("sculpt w raise --at 5,5 --radius 5 --amount 1e8", &["within 100000 m"]);
    desk.refuses("sculpt w raise --at 5,5 --radius 5 --falloff 2", &["--falloff"]);
    assert!(!desk.path("w/terrain").exists());
    desk.ok("sculpt w raise --at 5,5 --radius 5");
    desk.write("w/terrain/sculpt/0_0.wsculpt", &desk.read("w/terrain/sculpt/0_0.wsculpt")[..40]);
    for line in ["check w", "bake w", "sculpt w raise --at 5,5 --radius 5"] {
        desk.refuses(line, &["0_0.wsculpt", "damaged"]);
    }
}

/// A hill across four sectors, a hole and some snow, with `old` in `world.toml` changed to `new` afterwards.
fn edited_and_regridded(old: &str, new: &str) -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 600 --flat 0");
    desk.ok("sculpt w raise --at 256,256 --radius 60 --amount 10");
    desk.ok("sculpt w hole --at 100,100 --radius 8");
    desk.ok("paint w snow --at 100,200 --radius 20");
    desk.ok("bake w");
    desk.replace("w/world.toml", old, new);
    desk
}

#[test]
fn edits_for_another_grid_are_an_error_until_they_are_resampled_in_place() {
    for (old, new) in [
        ("spacing = 1.0", "spacing = 2.0"),
        ("spacing = 1.0", "spacing = 0.6"),
        ("origin = [0.0, 0.0]", "origin = [-40.5, 30.0]"),
    ] {
        let desk = edited_and_regridded(old, new);
        for command in ["check w", "bake w", "height w 5,50"] {
            desk.refuses(command, &["another grid", "spacing = 1.0", "wold regrid"]);
        }
        let before = desk.stdout("height w/baked 256,256 230,270 280,255.5 100,112");
        desk.ok("regrid w");
        desk.ok("check w");
        let after = desk.stdout("height w 256,256 230,270 280,255.5 100,112");
        for (before, after) in before.lines().zip(after.lines()) {
            let [before, after] = [before, after].map(|height| height.parse::<f64>().unwrap());
            assert!((before - after).abs() < 0.05, "{before} became {after} with {new}");
        }
        assert_eq!(desk.stdout("height w 100,100"), "hole\n");
        assert_eq!(material_at(&desk.open_baked("w/baked"), [100.0, 200.0]), "snow");
    }
}

#[test]
fn stretched_edits_stay_on_their_samples() {
    let desk = edited_and_regridded("spacing = 1.0", "spacing = 2.0");
    desk.ok("regrid w --stretch");
    assert_eq!(desk.stdout("height w 512,512 200,200 100,100"), "10.000\nhole\n0.000\n");
    assert_eq!(material_at(&desk.open_baked("w/baked"), [200.0, 400.0]), "snow");
}
