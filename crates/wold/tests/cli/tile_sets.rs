//! Tiles that are joined by their names.

use wold_core::{Raster, Rect};

use crate::support::{Desk, assert_within, bytes, hills};

/// Cuts 2 by 2 tiles of `side` samples, writes each as `name` says, and returns the whole ground and the names.
fn write_tiles(
    desk: &Desk,
    side: usize,
    overlap: usize,
    name: impl Fn(usize, usize) -> String,
) -> (Raster<f32>, String) {
    let ground = hills(2 * side - overlap, 2 * side - overlap);
    let mut names = Vec::new();
    for [column, row] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
        let first = [column, row].map(|index| (index * (side - overlap)) as i32);
        // Every other tile is one unit higher, as when each is rounded on its own.
        let rounding = ((column + row) % 2) as u16;
        let tile = ground.reframed(Rect::sized(first, side, side));
        desk.write(
            &name(column, row),
            bytes(&tile, |height| (50 * height as u16 + rounding).to_le_bytes()),
        );
        names.push(name(column, row));
    }
    (ground, names.join(" ") + " --range 0,1310.7 --sample u16")
}

#[test]
fn the_usual_names_are_known_and_shared_edges_may_differ_slightly() {
    let namings: [fn(usize, usize) -> String; 6] = [
        |x, y| format!("land_x{x}_y{y}.r16"),
        |x, y| format!("land-x{x}-y{y}.r16"),
        |x, y| format!("land_x{x}y{y}.r16"),
        |x, y| format!("Terrain_{x}_{y}.r16"),
        |x, y| format!("Terrain_{y}_{x}.r16"),
        |x, y| format!("Tile_y{y}_x{x}/Height.r16"),
    ];
    for name in namings {
        let desk = Desk::new();
        let (ground, files) = write_tiles(&desk, 65, 1, name);
        println!("{files}");
        desk.ok(&format!("import w --bare {files}"));
        assert_within(&desk.heights("w"), &ground, 0.03);
    }
}

#[test]
fn any_overlap_is_found() {
    for overlap in [0, 1, 2, 8] {
        let desk = Desk::new();
        let (ground, files) = write_tiles(&desk, 72, overlap, |x, y| format!("a_x{x}_y{y}.r16"));
        desk.ok(&format!("import w --bare {files}"));
        assert_within(&desk.heights("w"), &ground, 0.03);
    }
}

#[test]
fn what_the_ground_leaves_open_is_asked_for() {
    let desk = Desk::new();
    for (name, height) in [("0_0", 10_u16), ("1_0", 20), ("0_1", 20), ("1_1", 40)] {
        desk.write(&format!("Terrain_{name}.r16"), height.to_le_bytes().repeat(33 * 33));
    }
    let line = "import w --bare Terrain_0_0.r16 Terrain_1_0.r16 Terrain_0_1.r16 Terrain_1_1.r16";
    desk.refuses(line, &["--tile-order"]);
    assert!(desk.stderr(&format!("{line} --tile-order xy")).contains("--overlap"));
}

#[test]
fn a_grey_image_whose_name_ends_in_three_numbers_is_no_web_map_tile() {
    let desk = Desk::new();
    image::GrayImage::new(512, 512).save(desk.path("island_1_0_0.png")).unwrap();
    desk.ok("import w --bare island_1_0_0.png --range 0,255");
    assert_eq!(desk.grid("w").spacing, 1.0);
}
