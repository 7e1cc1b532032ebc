//! Splat, colour, hole and density maps, in and out.

use image::{GrayImage, RgbImage, RgbaImage};

use crate::support::Desk;

fn world(samples: u32) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("new w --bare --flat 5 --size {}", samples - 1));
    desk
}

fn exported(desk: &Desk, names: &str) -> RgbaImage {
    desk.ok(&format!("export w -o out.png --as {names}"));
    image::open(desk.path("out.png")).unwrap().into_rgba8()
}

#[track_caller]
fn assert_near<const N: usize>(found: [u8; 4], expected: [u8; N]) {
    // The bake keeps weights in 31sts.
    assert!(
        found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 7),
        "{found:?} is not {expected:?}"
    );
}

fn centroid(weights: impl Iterator<Item = ([f32; 2], f32)>) -> [f32; 2] {
    let [x, z, sum] = weights.fold([0.0; 3], |[x, z, sum], (at, weight)| {
        [x + at[0] * weight, z + at[1] * weight, sum + weight]
    });
    [x / sum, z / sum]
}

#[test]
fn a_marker_lands_on_the_heights_marker_at_any_resolution_and_across_tiles() {
    // Each tool puts a pixel somewhere else: on corners, over the same area, or over the cells.
    for (samples, pixels, tiles) in [
        (257, 129, 1),
        (257, 513, 1),
        (257, 513, 2),
        (257, 129, 2),
        (256, 128, 1),
        (256, 512, 2),
        (257, 128, 2),
        (257, 512, 1),
        (256, 300, 1),
    ] {
        let desk = Desk::new();
        let (n, m) = (samples as f32, pixels as f32);
        let place = |pixel: u32| match (samples % 2, pixels % 2) {
            (1, 1) => pixel as f32 * (n - 1.0) / (m - 1.0),
            (1, 0) => (pixel as f32 + 0.5) * (n - 1.0) / m,
            _ => (pixel as f32 + 0.5) * n / m - 0.5,
        };
        let marker = |x: f32, z: f32| {
            (255.0 * (1.0 - (x - 129.3).hypot(z - 200.0) / 14.0).max(0.0)).round() as u8
        };
        GrayImage::from_fn(samples, samples, |x, z| [marker(x as f32, z as f32)].into())
            .save(desk.path("h.png"))
            .unwrap();
        desk.ok("import w --bare h.png --spacing 3 --range 0,2 --origin -300,90");
        let (stride, mut files) = (pixels / tiles, String::new());
        for (column, row) in (0..tiles * tiles).map(|index| (index % tiles, index / tiles)) {
            let (side, name) = (
                if tiles == 1 { pixels } else { stride + pixels % 2 },
                format!("splat_x{column}_y{row}.png"),
            );
            RgbImage::from_fn(side, side, |x, z| {
                let snow = marker(place(column * stride + x), place(row * stride + z));
                [255 - snow, snow, 0].into()
            })
            .save(desk.path(&name))
            .unwrap();
            files += &format!(" {name}");
        }
        desk.ok(&format!("import-map w {files} --as rock,snow"));
        let heights = desk.heights("w");
        let peak =
            centroid(heights.rect().points().map(|at| (at.map(|index| index as f32), heights[at])));
        let snow = centroid(
            exported(&desk, "snow")
                .enumerate_pixels()
                .map(|(x, z, pixel)| ([x as f32, z as f32], pixel[0].into())),
        );
        assert!(
            (peak[0] - snow[0]).hypot(peak[1] - snow[1]) < 0.1,
            "{pixels} over {samples} in {tiles}: {snow:?} against {peak:?}"
        );
    }
}

#[test]
fn weights_are_normalised_and_never_read_as_srgb_in_any_format() {
    let desk = world(65);
    RgbaImage::from_pixel(8, 8, [20, 60, 0, 0].into()).save(desk.path("dim.png")).unwrap();
    RgbaImage::from_pixel(8, 8, [85, 255, 0, 0].into()).save(desk.path("bright.png")).unwrap();
    desk.gdal("dim.png bytes.tif");
    desk.gdal("-ot UInt16 -scale 0 255 0 65535 dim.png deep.png");
    desk.gdal("-ot Float32 -scale 0 255 0 1 dim.png floats.tif");
    exr::prelude::write_rgba_file(desk.path("light.exr"), 8, 8, |_, _| {
        (0.5_f32, 1.5_f32, 0.0_f32, 0.0_f32)
    })
    .unwrap();
    desk.ffmpeg(&[
        "-i",
        "dim.png",
        "-vf",
        "setparams=color_trc=iec61966-2-1:color_primaries=bt709",
        "tagged.png",
    ]);
    for file in
        ["dim.png", "bright.png", "bytes.tif", "deep.png", "floats.tif", "light.exr", "tagged.png"]
    {
        desk.ok(&format!("import-map w {file} --as rock,snow,gravel,soil"));
        assert_near(exported(&desk, "rock,snow,gravel,soil")[(30, 30)].0, [64, 191, 0, 0]);
    }
    desk.ok("import-map w dim.png --as rock,snow --partial");
    assert_near(exported(&desk, "rock,snow")[(30, 30)].0, [20, 60]);
    assert_eq!(desk.text("w/imports.toml").matches("[[map]]").count(), 2);
}

#[test]
fn images_take_a_name_each_and_a_lone_mask_lies_over_the_rest_beneath_paint() {
    let desk = world(129);
    for (name, value) in [("a", 200), ("b", 200), ("mask", 128)] {
        RgbImage::from_pixel(4, 4, [value; 3].into())
            .save(desk.path(&format!("{name}.png")))
            .unwrap();
    }
    desk.ok("paint w soil --at 100,100 --radius 10");
    desk.ok("import-map w a.png b.png --as rock,gravel");
    desk.ok("import-map w mask.png --as snow --region 0,0,64,128");
    let weights = exported(&desk, "rock,gravel,snow,soil");
    assert_near(weights[(20, 20)].0, [64, 64, 128, 0]);
    assert_near(weights[(100, 20)].0, [128, 128, 0, 0]);
    assert_near(weights[(100, 100)].0, [0, 0, 0, 255]);
    desk.refuses("import-map w --as rock --remove", &["together", "rock,gravel"]);
    desk.ok("import-map w --as snow --remove");
    assert_near(exported(&desk, "rock,gravel,snow,soil")[(20, 20)].0, [128, 128, 0, 0]);
    assert!(!desk.text("w/imports.toml").contains("mask.png"));
}

#[test]
fn colour_holes_and_density_show_in_the_bake_and_come_back_out() {
    let desk = world(257);
    desk.write(
        "w/world.toml",
        desk.text("w/world.toml")
            + "\n[[vegetation]]\nname = 'stones'\nspecies = 'rock'\ndensity = 0.02\n",
    );
    RgbImage::from_fn(64, 64, |_, z| if z < 32 { [180, 90, 30] } else { [20, 110, 200] }.into())
        .save(desk.path("c.jpg"))
        .unwrap();
    RgbImage::from_fn(257, 257, |x, z| {
        [
            255 * u8::from(x < 100),
            0,
            255 * u8::from((200..220).contains(&x) && (40..60).contains(&z)),
        ]
        .into()
    })
    .save(desk.path("m.png"))
    .unwrap();
    desk.ok("import-map w c.jpg --as colour --flip");
    desk.ok("import-map w m.png --as stones,-,holes");
    let colors = exported(&desk, "color,holes");
    assert_near(colors[(50, 200)].0, [180, 90, 30, 0]);
    assert_near(colors[(210, 50)].0, [20, 110, 200, 255]);
    assert_eq!(desk.ok("height w 210,50 190,50").0, "hole\n5.000\n");
    let density = exported(&desk, "stones");
    assert_eq!([density[(50, 50)][0], density[(150, 50)][0]], [255, 0]);
    let count = |at: &str| {
        desk.json(&format!("near w --at {at} --radius 30 --json"))
            .to_string()
            .matches("stones")
            .count()
    };
    assert!(count("50,128") > 10 && count("160,128") == 0);
    desk.ok("sculpt w fill --at 210,50 --radius 4");
    desk.ok("paint w stones --at 160,128 --radius 20");
    desk.ok("reimport w");
    assert_eq!(desk.ok("height w 210,50 203,43").0, "5.000\nhole\n");
    assert!(count("160,128") > 3);
}

#[test]
fn a_georeferenced_map_lands_where_it_says() {
    let desk = Desk::new();
    desk.write(
        "h.asc",
        crate::support::asc(
            &wold_core::Raster::filled(wold_core::Rect::sized([0, 0], 100, 100), 7.0),
            [500_000.0, 4_000_000.0],
            2.0,
        ),
    );
    GrayImage::from_pixel(5, 5, [255].into()).save(desk.path("m.png")).unwrap();
    desk.gdal("-a_ullr 500100 4000200 500150 4000150 m.png m.tif");
    desk.ok("import w --bare h.asc");
    desk.ok("import-map w m.tif --as snow");
    let snow = centroid(
        exported(&desk, "snow")
            .enumerate_pixels()
            .map(|(x, z, pixel)| ([x as f32, z as f32], pixel[0].into())),
    );
    assert!((snow[0] - 62.0).abs() < 0.6 && (snow[1] - 12.0).abs() < 0.6, "{snow:?}");
}

#[test]
fn mistakes_are_refused_and_change_nothing() {
    let desk = world(65);
    RgbImage::new(8, 8).save(desk.path("a.png")).unwrap();
    desk.write("cut.png", &desk.read("a.png")[..45]);
    desk.write("a.psd", "8BPS");
    desk.ok("import-map w a.png --as gravel");
    let before = desk.files("w");
    for (line, words) in [
        ("a.png --as rok", &["`rok`", "did you mean `rock`"][..]),
        ("a.png --as rock,snow,soil,gravel", &["a.png", "4 names", "for 3"]),
        ("a.png --as rock,rock", &["twice"]),
        ("a.png --as -", &["nothing is named"]),
        ("cut.png --as rock", &["cut.png", "cut off"]),
        ("a.psd --as rock", &["a.psd", ".png"]),
        ("none.png --as rock", &["none.png"]),
        ("a.png --as rock --region 500,500,600,600", &["none of the world"]),
    ] {
        desk.refuses(&format!("import-map w {line}"), words);
    }
    assert!(desk.files("w") == before);
    desk.refuses("export w -o a.tif --as rock", &["PNG"]);
    desk.refuses("export w -o b.png --as color,rock,snow", &["5 channels"]);
}
