//! Roads that keep to a grade, meet, and cross gullies.

use wold_baked::BakedWorld;
use wold_baked::glam::DVec2;

use crate::levels::{assert_rebake_is_exact, flat, level, objects};
use crate::support::material_at;

fn height(world: &BakedWorld, x: f64, z: f64) -> f64 {
    world.terrain().height(DVec2::new(x, z)).unwrap()
}

/// The greatest rise over a metre along x.
fn steepest_along_x(world: &BakedWorld, z: f64) -> f64 {
    let heights: Vec<f64> = (-100..=100).map(|x| height(world, x.into(), z)).collect();
    heights.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max)
}

#[test]
fn a_road_cuts_through_a_ridge_to_keep_its_grade() {
    let ridge = |x: f32, _| (12.0 - x.abs() / 2.0).max(0.0);
    let desk = level(ridge, "road = [{ id = \"r\", points = [[-120, 0], [120, 0]], width = 5 }]");
    assert!(steepest_along_x(&desk.bake(), 0.0) > 0.3);
    desk.replace("w/layers/a.toml", "width = 5", "width = 5, max_grade = 8");
    assert!(steepest_along_x(&desk.bake(), 0.0) < 0.085);
}

#[test]
fn two_roads_that_cross_at_different_heights_leave_no_hump() {
    let layer = r#"road = [
        { id = "low", points = [[-120, 0], [120, 0]], width = 5 },
        { id = "high", points = [[0, 13, -120], [0, 13, 120]], width = 5 },
    ]"#;
    let desk = level(flat, layer);
    let world = desk.bake();
    assert!(steepest_along_x(&world, 0.0) < 0.12, "{}", steepest_along_x(&world, 0.0));
    for z in -8..=8 {
        assert!((height(&world, 0.0, z.into()) - 13.0).abs() < 0.06, "{z}");
    }
}

#[test]
fn a_span_leaves_a_gully_alone_and_its_bridge_is_level_with_the_road() {
    let gully = |x: f32, _| x.abs().min(8.0);
    let layer = r#"
        [[road]]
        id = "r"
        points = [[-100, 0], [100, 0]]
        width = 4
        material = "gravel"
        span = [{ from = [-12, 0], to = [12, 0], model = "assets/slab.glb", scale = 4 }]"#;
    let desk = level(gully, layer);
    let world = desk.bake();
    assert_eq!(height(&world, 0.0, 0.0), 0.0);
    assert!((height(&world, -13.0, 0.0) - 8.0).abs() < 0.01);
    let bridge = objects(&world);
    assert_eq!(bridge.len(), 3);
    assert!(bridge.values().all(|piece| (piece.placement.position.y - 8.0).abs() < 0.01));

    desk.ok("sculpt w raise --at -12,0 --radius 10 --amount 2");
    assert!(objects(&desk.bake()).values().all(|piece| piece.placement.position.y > 8.1));
    assert_rebake_is_exact(&desk);
}

#[test]
fn verges_run_beside_a_road_of_changing_width_and_stop_at_a_junction() {
    let layer = r#"road = [
        { id = "a", points = [[-100, 0], [0, 0], [100, 0]], width = 4, widths = [4, 4, 12], material = "gravel", verge = "heath" },
        { id = "b", points = [[-50, -60], [-50, 60]], width = 6, material = "gravel" },
    ]"#;
    let desk = level(flat, layer);
    let world = desk.bake();
    let found = [[-20.0, 0.0], [-20.0, 2.7], [-20.0, 5.0], [95.0, 5.0], [-50.0, 2.7]]
        .map(|at| material_at(&world, at).to_owned());
    let bare = material_at(&world, [-20.0, 30.0]);
    assert_eq!(found, ["gravel", "heath", bare, "gravel", "gravel"]);

    desk.replace("w/layers/a.toml", "verge = \"heath\"", "ruts = \"tar\"");
    desk.refuses("bake w", &["a.toml:2", "tar"]);
}

#[test]
fn the_inside_of_a_tight_bend_has_no_ridge() {
    let points = "[[-90, 14, 0], [-4, 14, 0], [0, 14, 1], [4, 14, 4], [60, 14, 60]]";
    let road = format!("road = [{{ id = 'r', points = {points}, width = 4, shoulders = 24 }}]");
    let desk = level(flat, &road);
    let world = desk.bake();
    for z in 8..26 {
        assert!(steepest_along_x(&world, z.into()) < 0.3, "at z = {z}");
    }
}
