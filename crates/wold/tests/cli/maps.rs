//! Splat, colour, hole and density maps, in and out.

use image::{GrayImage, RgbImage, RgbaImage};
use wold_baked::glam::Vec2;
use wold_core::{Raster, Rect};

use crate::support::{Desk, asc};

/// A flat world `w` with so many samples a side.
fn world(samples: u32) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("new w --bare --flat 5 --size {}", samples - 1));
    desk
}

/// The map of some channels that the world `w` exports.
fn exported(desk: &Desk, names: &str) -> RgbaImage {
    desk.ok(&format!("export w -o out.png --as {names}"));
    image::open(desk.path("out.png")).unwrap().into_rgba8()
}

/// Checks a pixel's first channels, to the precision of a bake.
#[track_caller]
fn assert_near<const N: usize>(found: [u8; 4], expected: [u8; N]) {
    // The bake keeps weights in 31sts.
    assert!(
        found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 7),
        "{found:?} is not {expected:?}"
    );
}

/// The mean of some positions, by their weights.
fn centroid(weights: impl Iterator<Item = (Vec2, f32)>) -> Vec2 {
    let mut moment = Vec2::ZERO;
    let mut total = 0.0;
    for (at, weight) in weights {
        moment += at * weight;
        total += weight;
    }
    moment / total
}

/// The centre of the snow in the world `w`, in samples from its north-west corner.
fn snow_centroid(desk: &Desk) -> Vec2 {
    let snow = exported(desk, "snow");
    let pixels = snow.enumerate_pixels();
    centroid(pixels.map(|(x, z, pixel)| (Vec2::new(x as f32, z as f32), pixel[0].into())))
}

/// A cone that peaks between samples, as a pixel's value at a position in samples.
fn marker(x: f32, z: f32) -> u8 {
    let distance = (x - 129.3).hypot(z - 200.0);
    (255.0 * (1.0 - distance / 14.0).max(0.0)).round() as u8
}

/// A square splat map over a square world.
#[derive(Debug)]
struct SplatMap {
    /// Along each side of the world.
    samples: u32,
    /// Along each side of the whole map.
    pixels: u32,
    /// Along each side of the map.
    tiles: u32,
}

impl SplatMap {
    /// Where a terrain tool means a column or row of pixels to lie, in samples.
    fn position(&self, pixel: u32) -> f32 {
        let samples = self.samples as f32;
        let pixels = self.pixels as f32;
        match (self.samples % 2, self.pixels % 2) {
            // Pixels lie on corners.
            (1, 1) => pixel as f32 * (samples - 1.0) / (pixels - 1.0),
            // Pixels cover the cells.
            (1, 0) => (pixel as f32 + 0.5) * (samples - 1.0) / pixels,
            // Pixels and samples cover the same area.
            _ => (pixel as f32 + 0.5) * samples / pixels - 0.5,
        }
    }

    /// Writes the tiles, with the marker as snow on rock, and gives their names.
    fn write(&self, desk: &Desk) -> Vec<String> {
        let stride = self.pixels / self.tiles;
        // The tiles of a map of odd size share their edges.
        let side = if self.tiles == 1 { self.pixels } else { stride + self.pixels % 2 };
        let mut names = Vec::new();
        for row in 0..self.tiles {
            for column in 0..self.tiles {
                let tile = RgbImage::from_fn(side, side, |x, z| {
                    let snow =
                        marker(self.position(column * stride + x), self.position(row * stride + z));
                    [255 - snow, snow, 0].into()
                });
                let name = format!("splat_x{column}_y{row}.png");
                tile.save(desk.path(&name)).unwrap();
                names.push(name);
            }
        }
        names
    }
}

#[test]
fn a_marker_lands_on_the_heights_marker_at_any_resolution_and_across_tiles() {
    for map in [
        SplatMap { samples: 257, pixels: 129, tiles: 1 },
        SplatMap { samples: 257, pixels: 513, tiles: 1 },
        SplatMap { samples: 257, pixels: 513, tiles: 2 },
        SplatMap { samples: 257, pixels: 129, tiles: 2 },
        SplatMap { samples: 256, pixels: 128, tiles: 1 },
        SplatMap { samples: 256, pixels: 512, tiles: 2 },
        SplatMap { samples: 257, pixels: 128, tiles: 2 },
        SplatMap { samples: 257, pixels: 512, tiles: 1 },
        SplatMap { samples: 256, pixels: 300, tiles: 1 },
    ] {
        let desk = Desk::new();
        GrayImage::from_fn(map.samples, map.samples, |x, z| [marker(x as f32, z as f32)].into())
            .save(desk.path("h.png"))
            .unwrap();
        desk.ok("import w --bare h.png --spacing 3 --range 0,2 --origin -300,90");
        desk.ok(&format!("import-map w {} --as rock,snow", map.write(&desk).join(" ")));

        let heights = desk.heights("w");
        let samples = heights.rect().points();
        let peak = centroid(samples.map(|[x, z]| (Vec2::new(x as f32, z as f32), heights[[x, z]])));
        let snow = snow_centroid(&desk);
        assert!(peak.distance(snow) < 0.1, "{map:?}: {snow} against {peak}");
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
    desk.append(
        "w/world.toml",
        "\n[[vegetation]]\nname = 'stones'\nspecies = 'rock'\ndensity = 0.02\n",
    );
    RgbImage::from_fn(64, 64, |_, z| if z < 32 { [180, 90, 30] } else { [20, 110, 200] }.into())
        .save(desk.path("c.jpg"))
        .unwrap();
    RgbImage::from_fn(257, 257, |x, z| {
        let has_stones = x < 100;
        let is_hole = (200..220).contains(&x) && (40..60).contains(&z);
        [255 * u8::from(has_stones), 0, 255 * u8::from(is_hole)].into()
    })
    .save(desk.path("m.png"))
    .unwrap();
    desk.ok("import-map w c.jpg --as colour --flip");
    desk.ok("import-map w m.png --as stones,-,holes");
    let colors = exported(&desk, "color,holes");
    assert_near(colors[(50, 200)].0, [180, 90, 30, 0]);
    assert_near(colors[(210, 50)].0, [20, 110, 200, 255]);
    assert_eq!(desk.stdout("height w 210,50 190,50"), "hole\n5.000\n");
    let density = exported(&desk, "stones");
    assert_eq!([density[(50, 50)][0], density[(150, 50)][0]], [255, 0]);
    let count = |at: &str| {
        desk.json(&format!("near w --at {at} --radius 30 --json"))
            .to_string()
            .matches("stones")
            .count()
    };
    assert!(count("50,128") > 10);
    assert!(count("160,128") == 0);
    desk.ok("sculpt w fill --at 210,50 --radius 4");
    desk.ok("paint w stones --at 160,128 --radius 20");
    desk.ok("reimport w");
    assert_eq!(desk.stdout("height w 210,50 203,43"), "5.000\nhole\n");
    assert!(count("160,128") > 3);
}

#[test]
fn a_georeferenced_map_lands_where_it_says() {
    let desk = Desk::new();
    let ground = Raster::filled(Rect::sized([0, 0], 100, 100), 7.0);
    desk.write("h.asc", asc(&ground, [500_000.0, 4_000_000.0], 2.0));
    GrayImage::from_pixel(5, 5, [255].into()).save(desk.path("m.png")).unwrap();
    desk.gdal("-a_ullr 500100 4000200 500150 4000150 m.png m.tif");
    desk.ok("import w --bare h.asc");
    desk.ok("import-map w m.tif --as snow");
    let snow = snow_centroid(&desk);
    assert!((snow - Vec2::new(62.0, 12.0)).abs().max_element() < 0.6, "{snow}");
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
