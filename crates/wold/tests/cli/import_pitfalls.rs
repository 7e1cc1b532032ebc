//! Bugs in importing that users of other terrain tools have reported.

use image::{GrayImage, ImageBuffer, Luma};
use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_within, bytes, hills};

#[test]
fn a_no_data_cell_makes_no_pit_or_spike() {
    let plane = Raster::from_fn(Rect::sized([0, 0], 20, 20), |[x, z]| (500 + 2 * x - z) as f32);
    for mark in [f32::NAN, -32_768.0, 32_767.0, 3e38, -3e38, f32::INFINITY, -9999.0] {
        let desk = Desk::new();
        let mut holed = plane.clone();
        holed[[7, 9]] = mark;
        desk.write("a.r32", bytes(&holed, f32::to_le_bytes));
        desk.write("a.asc", asc(&holed, [0.0; 2], 1.0));
        desk.write("a.raw", bytes(&holed, |height| (height as i16).to_le_bytes()));
        let mut files = vec!["a.r32", "a.asc"];
        let fits_16_bits = mark.abs() < 4e4;
        if fits_16_bits {
            files.push("a.raw --sample i16");
        }
        for (index, file) in files.into_iter().enumerate() {
            let log = desk.stderr(&format!("import w{index} --bare {file}"));
            assert!(log.contains("filled 1 no-data cell"), "{mark} in {file}: {log}");
            assert_eq!(desk.heights(&format!("w{index}")), plane, "{mark} in {file}");
        }
    }
}

#[test]
fn a_tiny_seabed_gets_no_cliff_from_padding() {
    let desk = Desk::new();
    desk.write("bed.asc", asc(&Raster::filled(Rect::sized([0, 0], 5, 3), -100.0), [0.0; 2], 1.0));
    desk.ok("import w --bare bed.asc");
    assert_eq!(
        desk.stdout("height w 0,0 4,2 3.9,1.9 4.1,2 -1,0"),
        "-100.000\n-100.000\n-100.000\noutside\noutside\n"
    );
    let info = desk.json("info w --json");
    assert_eq!(info["height_range_m"], serde_json::json!([-100.0, -100.0]));
    assert_eq!(info["size_m"], serde_json::json!([4.0, 2.0]));
    assert_eq!(info["sectors"], 1);
}

#[test]
fn the_ends_of_16_bits_are_the_ends_of_the_range() {
    let desk = Desk::new();
    let values = [0_u16, 65_535, 32_767, 32_768];
    ImageBuffer::<Luma<u16>, _>::from_raw(2, 2, values.to_vec())
        .unwrap()
        .save(desk.path("a.png"))
        .unwrap();
    desk.write("a.r16", values.map(u16::to_le_bytes).as_flattened());
    for file in ["a.png", "a.r16"] {
        desk.ok(&format!("import {file}.world --bare {file} --range 0,28"));
        assert_eq!(desk.heights(&format!("{file}.world")).values(), [0.0, 28.0, 14.0, 14.0]);
    }
}

#[test]
fn an_8_bit_ramp_warns_of_terracing() {
    let desk = Desk::new();
    GrayImage::from_fn(256, 4, |x, _| Luma([x as u8])).save(desk.path("grey.png")).unwrap();
    image::RgbImage::from_fn(256, 4, |x, _| [x as u8; 3].into())
        .save(desk.path("rgb.png"))
        .unwrap();
    for name in ["grey", "rgb"] {
        let log = desk.stderr(&format!("import {name} --bare {name}.png --range 0,510"));
        assert!(log.contains("terracing"), "{log}");
        assert_eq!(
            desk.heights(name),
            Raster::from_fn(Rect::sized([0, 0], 256, 4), |[x, _]| 2.0 * x as f32)
        );
    }
}

#[test]
fn the_wrong_byte_order_is_noticed() {
    let desk = Desk::new();
    let ground = hills(100, 100);
    desk.write("big.r16", bytes(&ground, |height| (height as u16).to_be_bytes()));
    desk.write("big.r32", bytes(&ground, f32::to_be_bytes));
    desk.write("little.r16", bytes(&ground, |height| (height as u16).to_le_bytes()));
    desk.refuses("import w little.r16 --big-endian", &["little.r16", "leave out --big-endian"]);
    for file in ["big.r16", "big.r32"] {
        desk.refuses(&format!("import w {file}"), &[file, "--big-endian"]);
        desk.ok(&format!("import {file}.world --bare {file} --big-endian"));
        assert_eq!(desk.heights(&format!("{file}.world")), ground);
    }
    desk.ok("import insisted --bare big.r16 --little-endian");
}

#[test]
fn raw_of_any_size_imports_or_lists_what_it_could_be() {
    let desk = Desk::new();
    let sixteen = |ground: &Raster<f32>| bytes(ground, |height| (height as u16).to_le_bytes());
    desk.write("square.raw", sixteen(&hills(100, 100)));
    desk.ok("import square --bare square.raw");
    assert_eq!(desk.heights("square"), hills(100, 100));

    desk.write("oblong.raw", sixteen(&hills(300, 200)));
    desk.refuses(
        "import oblong oblong.raw",
        &["oblong.raw", "fit:\n    --size 300x200 --sample u16", "200x300"],
    );
    desk.refuses("import oblong oblong.raw --size 300x201", &["300x201", "--size 300x200"]);
    desk.ok("import oblong --bare oblong.raw --size 300x200");
    assert_eq!(desk.heights("oblong"), hills(300, 200));

    desk.write("float.raw", bytes(&hills(100, 100), f32::to_le_bytes));
    desk.refuses(
        "import float float.raw",
        &["--size 100x100 --sample f32", "--size 200x200 --sample u8"],
    );
    desk.write("false_square.r16", sixteen(&hills(400, 100)));
    desk.refuses("import float false_square.r16", &["--size 400x100", "--size 200x200"]);
}

#[test]
fn flip_turns_the_rows_over() {
    let desk = Desk::new();
    let ground = hills(40, 600);
    desk.write("a.r32", bytes(&ground, f32::to_le_bytes));
    desk.ok("import w --bare a.r32 --size 40x600 --flip");
    assert_within(
        &desk.heights("w"),
        &Raster::from_fn(ground.rect(), |[x, z]| ground[[x, 599 - z]]),
        0.0,
    );
}
