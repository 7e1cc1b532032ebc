//! Walls, gates, storeys and trees.

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_baked::Area;
use wold_core::noise::unit;
use wold_navigation::{RouteError, Walker};

use crate::{Level, block, clearance, nearest_approach, route, trace};

/// Four walls around a yard of 60 m, with a gate in the east one whose arch is 3 m wide and 2.5 m high.
fn castle() -> String {
    [
        block("north", &[0.0, -30.0], [62.0, 6.0, 2.0]),
        block("south", &[0.0, 30.0], [62.0, 6.0, 2.0]),
        block("west", &[-30.0, 0.0], [2.0, 6.0, 62.0]),
        block("east 1", &[30.0, -16.0], [2.0, 6.0, 29.0]),
        block("east 2", &[30.0, 16.0], [2.0, 6.0, 29.0]),
        block("arch", &[30.0, 12.5, 0.0], [2.0, 3.5, 3.0]),
    ]
    .concat()
}

#[test]
fn a_castle_is_entered_by_its_gate_by_whoever_fits_and_not_once_that_is_shut() {
    let agents = "[[agent]]\nname = 'person'\n[[agent]]\nname = 'giant'\nheight = 3";
    let level = Level::flat(1024).with_tables(agents);
    let mut navigator = level.bake(&castle());
    let found = route(&mut navigator, [-400.0, 5.0], [0.0, 10.0]).unwrap();
    assert!(nearest_approach(&found, [30.0, 0.0]) < 1.2);
    assert!(clearance(&found, [0.0, 30.0], [62.0, 2.0]) > 0.25);
    assert!(trace(&found).all(|point| (point.y - 10.0).abs() < 0.01));
    // The shortest way is 495 m.
    assert!(found.length() < 510.0, "{}", found.length());

    let [from, to] = [found.points()[0], *found.points().last().unwrap()];
    assert_eq!(navigator.route(1, from, to).unwrap_err(), RouteError::NoWay);
    let mut navigator = level.bake(&(castle() + &block("door", &[30.0, 0.0], [0.2, 3.0, 3.0])));
    assert_eq!(navigator.route(0, from, to).unwrap_err(), RouteError::NoWay);
    assert_eq!(navigator.route(0, to, from).unwrap_err(), RouteError::NoWay);
    assert!(navigator.tiles_built() < 150, "{}", navigator.tiles_built());
}

#[test]
fn a_route_heads_for_the_end_of_a_long_wall_and_not_for_its_middle() {
    let level = Level::flat(400);
    let found = route(
        &mut level.bake(&block("wall", &[0.0, -200.0], [1.0, 4.0, 700.0])),
        [-300.0, 0.0],
        [300.0, 0.0],
    );
    let length = found.unwrap().length();
    assert!(length < 1.1 * 2.0 * 300.0_f64.hypot(150.0), "{length}");
}

#[test]
fn a_route_passes_under_a_deck_and_then_climbs_onto_it_across_a_seam() {
    let ramp = block("ramp", &[24.7, 11.8, 0.0], [10.3, 0.2, 4.0]) + "roll = -22.8\n";
    let level = Level::flat(64);
    let mut navigator = level.bake(&(block("deck", &[0.0, 13.8, 0.0], [40.0, 0.2, 4.0]) + &ramp));
    let beneath =
        navigator.route(0, DVec3::new(-10.0, 10.0, 0.0), DVec3::new(10.0, 10.0, 0.0)).unwrap();
    assert!(beneath.length() < 20.1);

    let up =
        navigator.route(0, DVec3::new(-10.0, 10.0, 0.0), DVec3::new(-10.0, 14.0, 0.0)).unwrap();
    assert!(trace(&up).any(|point| point.x > 27.0), "{:.1?}", up.points());
    assert!((up.points().last().unwrap().y - 14.0).abs() < 0.15);
}

#[test]
fn walkers_in_a_wood_keep_clear_of_every_trunk_and_arrive() {
    let pines = "[[vegetation]]\nname = 'pines'\nspecies = 'pine'\nvariants = 1\ndensity = 0.04\nspacing = 3.5";
    let level = Level::new(100, |x, z| 50.0 + 8.0 * fractal_hill(x, z)).with_tables(pines);
    let mut navigator = level.bake("");
    let trees = navigator.world().vegetation(Area::around(DVec2::ZERO, 100.0)).unwrap();
    assert!(trees.len() > 500, "{}", trees.len());

    for seed in 0..6 {
        let place = |end: i32| [0, 1].map(|axis| f64::from(unit(seed, end, axis)) * 180.0 - 90.0);
        let found = route(&mut navigator, place(0), place(1)).unwrap();
        let goal = *found.points().last().unwrap();
        assert!(found.length() < 1.1 * found.points()[0].distance(goal), "seed {seed}");

        let mut position = found.points()[0];
        let mut walker = Walker::new(found);
        for _ in 0..4000 {
            let Some(next) = walker.advance(position) else { break };
            position = position.move_towards(next, 0.1);
            let gap =
                |tree: &wold_baked::Standing| tree.placement.position.xz().distance(position.xz());
            assert!(trees.iter().all(|tree| gap(tree) > 0.3), "{position}, seed {seed}");
        }
        assert!(walker.is_at_end() && position.distance(goal) < 0.2, "{position}, seed {seed}");
    }
}

fn fractal_hill(x: f32, z: f32) -> f32 {
    wold_core::noise::fractal(1, x / 90.0, z / 90.0, 3)
}

#[test]
fn a_walker_joins_a_route_where_it_has_got_to_unless_a_wall_is_between() {
    let level = Level::flat(64);
    let mut navigator = level.bake(&block("wall", &[0.0, 0.0], [1.0, 3.0, 20.0]));
    let found = route(&mut navigator, [-10.0, 2.0], [10.0, 2.0]).unwrap();
    let start = found.points()[0];
    let end = *found.points().last().unwrap();

    let nearly_there = end + DVec3::new(-2.0, 0.0, 2.5);
    assert_eq!(Walker::joining(found.clone(), nearly_there).advance(nearly_there), Some(end));
    let in_wall = start.with_x(0.0);
    assert_eq!(Walker::joining(found, in_wall).advance(in_wall), Some(start));
}

#[test]
fn a_route_to_a_road_does_not_bend_at_a_post_that_is_not_in_its_way() {
    let road = "[[road]]\nid = 'road'\npoints = [[0, -120], [0, 120]]\nwidth = 5\n";
    let posts = [[24.0, 52.0], [45.0, 20.0], [-40.0, 70.0], [-21.0, 35.0]];
    let blocks = posts.map(|at| block(&format!("{at:?}"), &at, [1.0, 3.0, 1.0]));
    let level = Level::flat(128);
    let mut navigator = level.bake(&(blocks.concat() + road));
    let mut clear_ways = 0;
    for seed in 0..60 {
        let from =
            [110.0 * f64::from(unit(seed, 0, 0)) - 55.0, 20.0 + 50.0 * f64::from(unit(seed, 1, 0))];
        let found = route(&mut navigator, from, [0.0, -100.0]).unwrap();
        let start = found.points()[0].xz();
        let at_road = trace(&found).find(|point| point.x.abs() < 3.0).unwrap().xz();
        let on_grass = trace(&found).take_while(|point| point.x.abs() >= 3.0);
        let direction = (at_road - start).normalize_or_zero();
        let aside = |place: DVec2| direction.perp_dot(place - start).abs();
        if posts.iter().all(|&post| aside(post.into()) > 1.5) {
            let detour = on_grass.map(|point| aside(point.xz())).fold(0.0, f64::max);
            assert!(detour < 1.0, "from {from:?} it strays {detour} m from the straight way");
            clear_ways += 1;
        }
    }
    assert!(clear_ways > 30, "{clear_ways}");
}
