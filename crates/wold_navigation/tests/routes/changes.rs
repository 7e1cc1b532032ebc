//! Routes follow what players build, dig, fell and switch.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use wold_baked::{Area, Change, ObjectId, Placement, Shape, Stamp};
use wold_navigation::RouteError;

use crate::{Level, block, clearance, nearest_approach, route};

const AGENT: &str = "[[agent]]\nname = 'walker'";

fn place_block(id: &str, position: [f64; 3], size: [f32; 3]) -> Change {
    let placement = Placement { scale: Vec3::from(size), ..Placement::at(position.into()) };
    Change::Place { id: ObjectId::new(id), prefab: "assets/block.glb".into(), placement }
}

#[test]
fn a_new_house_is_avoided_by_rebuilding_only_its_tile() {
    let level = Level::flat(200).with_tables(AGENT);
    let mut navigator = level.bake(&block("far", &[150.0, 150.0], [1.0; 3]));
    let ends = ([-100.0, 16.0], [100.0, 16.0]);
    let straight = route(&mut navigator, ends.0, ends.1).unwrap();
    let built = navigator.tiles_built();

    assert!(
        !navigator
            .apply(&place_block("shed", [16.0, 10.0, -150.0], [8.0; 3]))
            .unwrap()
            .affects(&straight)
    );
    assert!(
        navigator
            .apply(&place_block("house", [16.0, 10.0, 16.0], [8.0; 3]))
            .unwrap()
            .affects(&straight)
    );
    let around = route(&mut navigator, ends.0, ends.1).unwrap();
    assert!((0.25..1.2).contains(&clearance(&around, [16.0; 2], [8.0; 2])));
    assert!(navigator.tiles_built() - built <= 4, "{}", navigator.tiles_built() - built);

    let id = ObjectId::new("house");
    let locked = Change::Component { id, name: "Door".into(), value: Some("{}".into()) };
    assert!(navigator.apply(&locked).unwrap().is_empty());
    navigator.apply(&Change::Destroy { id }).unwrap();
    assert_eq!(route(&mut navigator, ends.0, ends.1).unwrap().points(), straight.points());
}

#[test]
fn a_moat_that_is_dug_cuts_the_way_and_a_plank_opens_it() {
    let level = Level::flat(300).with_tables(AGENT);
    let mut navigator = level.bake(&block("far", &[250.0, 250.0], [1.0; 3]));
    let ends = ([-200.0, 0.0], [200.0, 0.0]);
    route(&mut navigator, ends.0, ends.1).unwrap();

    let mut moat = Stamp::new(Shape::Rectangle { size: Vec2::new(8.0, 700.0) });
    moat.depth = 6.0;
    moat.soft = Some(1.0);
    for change in Change::stamp(ObjectId::new("moat"), &moat, Placement::at(DVec3::ZERO)) {
        navigator.apply(&change).unwrap();
    }
    assert_eq!(route(&mut navigator, ends.0, ends.1).unwrap_err(), RouteError::NoWay);

    navigator.apply(&place_block("plank", [0.0, 9.9, 120.0], [12.0, 0.2, 3.0])).unwrap();
    assert!(nearest_approach(&route(&mut navigator, ends.0, ends.1).unwrap(), [0.0, 120.0]) < 1.5);
}

#[test]
fn a_baked_wall_is_gone_from_routes_while_it_is_destroyed_moved_or_switched_off() {
    let level = Level::flat(64);
    level.write(
        "layers/b.toml",
        format!("when = 'siege'\n{}", block("barricade", &[0.0, 0.0], [1.0, 3.0, 60.0])),
    );
    let mut navigator = level.bake(&block("wall", &[0.0, 0.0], [1.0, 3.0, 20.0]));
    let id = ObjectId::new("wall");
    let aside = Placement {
        scale: Vec3::new(1.0, 3.0, 20.0),
        ..Placement::at(DVec3::new(40.0, 10.0, 40.0))
    };
    let switch = |is_on| Change::Switch { name: "siege".into(), is_on };
    let lengths = [
        (Change::Destroy { id }, 20.0..20.1),
        (Change::Reset { id }, 28.0..31.0),
        (Change::Move { id, placement: aside }, 20.0..20.1),
        (switch(true), 63.0..67.0),
        (switch(false), 20.0..20.1),
    ];
    route(&mut navigator, [-10.0, 0.0], [10.0, 0.0]).unwrap();
    for (change, expected) in lengths {
        navigator.apply(&change).unwrap();
        let length = route(&mut navigator, [-10.0, 0.0], [10.0, 0.0]).unwrap().length() + 1e-9;
        assert!(expected.contains(&length), "{length} after {change:?}");
    }
    assert!(
        clearance(
            &route(&mut navigator, [30.0, 40.0], [50.0, 40.0]).unwrap(),
            [40.0; 2],
            [1.0, 20.0]
        ) > 0.25
    );
}

#[test]
fn a_felled_tree_is_walked_through_and_one_that_is_restored_is_not() {
    let pines = "[[vegetation]]\nname = 'pines'\nspecies = 'pine'\nvariants = 1\ndensity = 0.005\nspacing = 10";
    let level = Level::flat(64).with_tables(pines);
    let mut navigator = level.bake("");
    let tree = navigator.world().vegetation(Area::around(DVec2::ZERO, 40.0)).unwrap().remove(0);
    let foot = tree.placement.position.xz();
    for (change, is_standing) in
        [(Change::Destroy { id: tree.id }, false), (Change::Reset { id: tree.id }, true)]
    {
        navigator.polygons(0, Area::around(foot, 4.0)).unwrap();
        navigator.apply(&change).unwrap();
        let past = route(&mut navigator, (foot - 2.0).into(), (foot + 2.0).into()).unwrap();
        assert_eq!(nearest_approach(&past, foot.into()) > 0.3, is_standing);
    }
}

#[test]
fn a_baked_gorge_is_crossed_while_it_is_switched_off_or_destroyed() {
    let level = Level::flat(200).with_tables(AGENT);
    level.write(
        "layers/b.toml",
        "when = '!open'\n[[stamp]]\nid = 'gorge'\nat = [0, 0]\nsize = [12, 500]\nhole = true",
    );
    let mut navigator = level.bake("");
    let switch = |is_on| Change::Switch { name: "open".into(), is_on };
    let id = ObjectId::new("gorge");
    assert_eq!(route(&mut navigator, [-70.0, 0.0], [70.0, 0.0]).unwrap_err(), RouteError::NoWay);
    for (change, is_open) in [
        (switch(true), true),
        (switch(false), false),
        (Change::Destroy { id }, true),
        (Change::Reset { id }, false),
    ] {
        navigator.apply(&change).unwrap();
        let found = route(&mut navigator, [-70.0, 0.0], [70.0, 0.0]);
        assert_eq!(found.is_ok_and(|found| found.length() < 141.0), is_open, "{change:?}");
    }
}
