//! Several files as one world, at once or one after another.

use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_within, bytes, hills};

#[test]
fn named_tiles_join_with_or_without_a_shared_edge() {
    for (side, stride) in [(50, 50), (50, 49), (33, 32)] {
        let desk = Desk::new();
        let ground = hills(stride + side, stride + side);
        for [x, y] in Rect::sized([0, 0], 2, 2).points() {
            let tile = ground.reframed(Rect::sized([x, y].map(|v| v * stride as i32), side, side));
            desk.write(&format!("t_x{x}_y{y}.r32"), bytes(&tile, f32::to_le_bytes));
        }
        desk.ok("import w --bare t_x1_y1.r32 t_x0_y0.r32 t_x0_y1.r32 t_x1_y0.r32");
        assert!(desk.heights("w") == ground, "tiles of {side}, {stride} apart");
    }
}

#[test]
fn georeferenced_neighbours_join_at_once_or_later() {
    let desk = Desk::new();
    let ground = hills(500, 100);
    desk.write(
        "west.asc",
        asc(&ground.reframed(Rect::sized([0, 0], 300, 100)), [1000.0, 7000.0], 2.0),
    );
    desk.write(
        "east.asc",
        asc(&ground.reframed(Rect::sized([300, 0], 200, 100)), [1600.0, 7000.0], 2.0),
    );
    desk.ok("import both --bare east.asc west.asc");
    assert!(desk.heights("both") == ground);

    desk.ok("import later --bare east.asc");
    let edited =
        desk.text("later/world.toml").replace("[sky]", "# Mine.\n[sky]").replace('\n', "\r\n");
    desk.write("later/world.toml", &edited);
    desk.ok("import later --bare west.asc");
    assert!(desk.heights("later") == ground.clone().shifted([-300, 0]));
    assert_eq!(
        desk.text("later/world.toml"),
        edited.replace("first = [0, 0]", "first = [-300, 0]")
    );

    let before = desk.files("later");
    desk.ok("import later --bare west.asc");
    desk.write("far.asc", asc(&hills(4, 4), [90_000.0, 80_000.0], 2.0));
    desk.refuses("import later far.asc", &["far.asc", "not neighbours"]);
    assert!(desk.files("later") == before);
}

#[test]
fn srtm_tiles_join_and_keep_their_true_size() {
    let desk = Desk::new();
    for (name, west) in [("N59E010.hgt", 0), ("n59e011.hgt", 120)] {
        let ramp = Raster::from_fn(Rect::sized([west, 0], 121, 121), |[x, _]| x as f32);
        desk.write(name, bytes(&ramp, |height| (height as i16).to_be_bytes()));
    }
    desk.ok("import w --bare N59E010.hgt n59e011.hgt");
    let [x, z] = desk.grid("w").size();
    let heights = desk.heights("w");
    assert!((x / 113_280.0 - 1.0).abs() < 0.005, "{x} by {z}");
    assert!((z / 111_400.0 - 1.0).abs() < 0.005, "{x} by {z}");
    assert_within(&heights, &Raster::from_fn(heights.rect(), |[x, _]| x as f32), 0.02);
}

#[test]
fn an_import_lands_on_a_flat_world_and_leaves_the_rest() {
    let desk = Desk::new();
    let ground = hills(20, 20);
    desk.write("a.r32", bytes(&ground, f32::to_le_bytes));
    desk.ok("new w --bare --size 600 --spacing 2 --flat -7");
    desk.ok("import w --bare a.r32 --origin -10,500");
    let mut expected = Raster::filled(Rect { first: [-5, 0], last: [300, 300] }, -7.0);
    expected.paste(&ground.shifted([-5, 250]));
    assert!(desk.heights("w") == expected);
}

#[test]
fn no_data_in_a_later_file_keeps_the_ground_beneath() {
    let desk = Desk::new();
    let ground = hills(20, 20);
    let raised = Raster::from_fn(ground.rect(), |at| if at[0] < 10 { f32::NAN } else { 5.0 });
    desk.write("a.r32", bytes(&ground, f32::to_le_bytes));
    desk.write("b.r32", bytes(&raised, f32::to_le_bytes));
    desk.ok("import w --bare a.r32");
    desk.ok("import w --bare b.r32");
    assert_eq!(
        desk.heights("w"),
        Raster::from_fn(ground.rect(), |at| if at[0] < 10 { ground[at] } else { 5.0 })
    );
}
