//! The areas and links that designers mark.

use wold_baked::{Change, ObjectId};
use wold_navigation::RouteError;

use crate::{Level, clearance, route};

const AGENTS: &str = "[[agent]]\nname = 'person'\n[[agent]]\nname = 'guard'";

#[test]
fn a_closed_area_is_avoided_by_those_it_is_for_until_it_is_destroyed() {
    let level = Level::flat(400).with_tables(AGENTS);
    let yard = "[[object]]\nid = 'yard'\nat = [0, 0]\nvolume = { size = [40, 500] }\n";
    let mut navigator =
        level.bake(&format!("{yard}navigation = {{ closed = true, agents = ['person'] }}"));
    let around = route(&mut navigator, [-100.0, 20.0], [100.0, 20.0]).unwrap();
    assert!(clearance(&around, [0.0; 2], [40.0, 500.0]) > 0.1);
    assert!(around.length() < 560.0, "{}", around.length());
    let [from, to] = [around.points()[0], *around.points().last().unwrap()];
    assert!(navigator.route(1, from, to).unwrap().length() < 201.0);

    navigator.apply(&Change::Destroy { id: ObjectId::new("yard") }).unwrap();
    assert!(navigator.route(0, from, to).unwrap().length() < 201.0);
}

#[test]
fn a_dear_area_is_crossed_only_where_going_round_costs_more() {
    let level = Level::flat(128);
    let length_with = |cost: f32| {
        let bog = format!(
            "[[object]]\nid = 'bog'\nat = [0, 0]\nvolume = {{ size = [10, 60] }}\nnavigation.cost = {cost}"
        );
        route(&mut level.bake(&bog), [-30.0, 0.0], [30.0, 0.0]).unwrap().length()
    };
    assert!(length_with(2.0) < 61.0);
    assert!((85.0..93.0).contains(&length_with(8.0)));
}

#[test]
fn a_ladder_leads_up_a_cliff_and_a_drop_only_down() {
    let level = Level::new(200, |x, _| (x * 4.0).clamp(0.0, 8.0)).with_tables(AGENTS);
    let ladder = "[[object]]\nid = 'ladder'\nat = [-1, 150]\nnavigation.link = [4, 8, 0]";
    let mut navigator = level.bake(ladder);
    for (from, to) in [([-50.0, 0.0], [50.0, 0.0]), ([50.0, 0.0], [-50.0, 0.0])] {
        let found = route(&mut navigator, from, to).unwrap();
        let [link] = found.links() else { panic!("{:?}", found.links()) };
        assert_eq!(link.object, ObjectId::new("ladder"));
        assert!((found.points()[link.point].y - found.points()[link.point + 1].y).abs() > 7.9);
    }

    let drop = "[[object]]\nid = 'drop'\nat = [3, 20]\nnavigation = { link = [-4, -8, 0], one_way = true }";
    let mut navigator = level.bake(drop);
    assert_eq!(route(&mut navigator, [50.0, 0.0], [-50.0, 0.0]).unwrap().links().len(), 1);
    assert_eq!(route(&mut navigator, [-50.0, 0.0], [50.0, 0.0]).unwrap_err(), RouteError::NoWay);
}
