//! Paths, and the prefabs that have them.

use wold_baked::glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_baked::{Change, ObjectId};

use crate::levels::{
    assert_rebake_is_exact, flat, hillside, level, objects, place_of, plants, stony_level,
};

const LAMPS: &str = r#"
[[path]]
id = "lane_lamps"
points = [[10, 10], [110, 10]]
along = [{ model = "assets/post.glb", spacing = 10 }]
"#;

#[test]
fn lamps_stand_at_their_spacing_on_the_ground_and_follow_it() {
    let desk = level(hillside, LAMPS);
    let places = || {
        let listed = desk.json("objects w --json");
        let mut all = listed["objects"].as_array().unwrap().clone();
        all.sort_by_key(|object| object["at"][0].as_f64().unwrap() as i64);
        all
    };
    let before = places();
    assert_eq!(before.len(), 11);
    for (index, lamp) in before.iter().enumerate() {
        assert_eq!(lamp["at"], serde_json::json!([10.0 + 10.0 * index as f64, 2.5, 10.0]));
        assert_eq!(
            [&lamp["layer"], &lamp["yaw"]],
            [&serde_json::json!("a"), &serde_json::json!(90.0)]
        );
    }

    desk.ok("stamp w --at 60,10 --radius 5 --level 7");
    let after = places();
    assert_eq!(after[5]["at"][1], 7.0);
    assert_eq!(after[5]["id"], before[5]["id"]);
    assert_eq!(after[..5], before[..5]);
    assert_rebake_is_exact(&desk);
}

#[test]
fn a_wall_round_a_hillside_has_no_gap_or_overlap() {
    let layer = r#"
        [[path]]
        id = "wall"
        points = [[-40, -30], [33, -41], [52.5, 20], [3, 47], [-47, 21], [-40, -30]]
        along = [{ model = "assets/slab.glb", tilt = TILT }]"#;
    for tilts in [false, true] {
        let desk = level(hillside, &layer.replace("TILT", &tilts.to_string()));
        let world = desk.bake();
        let mut ends: Vec<DVec3> = Vec::new();
        for object in objects(&world).values() {
            let at = object.placement;
            ends.extend(
                [-1.0, 1.0]
                    .map(|x| at.position + (at.rotation * (Vec3::X * x * at.scale)).as_dvec3()),
            );
            // No piece floats.
            assert!(at.position.y <= at.position.z / 4.0 + 0.02);
        }
        assert!(ends.len() > 280);
        for end in &ends {
            let meets = |other: &&DVec3| {
                if tilts {
                    other.distance(*end) < 0.02
                } else {
                    other.xz().distance(end.xz()) < 0.02
                }
            };
            assert_eq!(ends.iter().filter(meets).count(), 2, "{end}, tilt = {tilts}");
        }
    }
}

#[test]
fn moving_one_point_of_a_fence_changes_only_its_two_segments() {
    let points: Vec<[i32; 2]> = (-7..=7).map(|index| [20 * index, 5 * (index & 1)]).collect();
    let layer = format!(
        "[[path]]\nid = \"f\"\npoints = {points:?}\nalong = [{{ model = \"assets/slab.glb\", post = \"assets/post.glb\" }}]"
    );
    let desk = level(hillside, &layer);
    let before = objects(&desk.bake());
    desk.replace("w/layers/a.toml", "[40, 0]", "[43, -17]");
    let after = objects(&desk.bake());

    let mut unchanged = 0;
    for (one, other) in [(&before, &after), (&after, &before)] {
        for object in one.values().filter(|object| !(19.9..=60.1).contains(&place_of(object).x)) {
            assert_eq!(other.get(&object.id), Some(object));
            unchanged += 1;
        }
    }
    assert!(unchanged > 400 && before != after);
    assert_rebake_is_exact(&desk);
}

#[test]
fn a_gate_opens_a_wall_and_converting_keeps_every_id_and_place() {
    let layer = r#"
        [[path]]
        id = "yard"
        points = [[0, 0], [30, 0], [30, 25]]
        along = [{ model = "assets/slab.glb", tilt = true }, { model = "assets/post.glb", spacing = 7, offset = 2, lift = 0.5 }]
        gate = [{ at = [12, 1], length = 5 }]"#;
    let desk = level(hillside, layer);
    let before = objects(&desk.bake());
    let slabs = before.values().filter(|object| object.blueprint == "assets/slab.glb");
    assert!(slabs.map(place_of).all(|at| at.distance(DVec2::new(12.0, 0.0)) > 3.0));

    desk.ok("convert w yard");
    assert!(!desk.text("w/layers/a.toml").contains("[[path]]"));
    let after = objects(&desk.bake());
    assert!(before.keys().eq(after.keys()));
    for (old, new) in before.values().zip(after.values()) {
        assert!(old.placement.position.distance(new.placement.position) < 2e-3);
        assert!(old.placement.rotation.dot(new.placement.rotation).abs() > 0.99999);
        assert!(old.placement.scale.abs_diff_eq(new.placement.scale, 1e-4));
        assert_eq!(new.origin.as_ref().unwrap().generator, None);
    }
    desk.refuses("convert w yard", &["no path, road or area"]);
}

#[test]
fn a_server_finds_routes_and_markers_by_name_and_tag_even_in_a_pack() {
    let layer = r#"
        path = [{ id = "patrol", points = [[0, 0], [0, 40], [30, 40]], properties.Patrol = { speed = 2 } }]
        object = [
            { id = "a", name = "start", tags = ["spawn"], at = [5, 8], yaw = 90 },
            { id = "b", tags = ["spawn", "enemy"], at = [100, 100] },
            { id = "c", model = "assets/hut.glb", at = [0, 0] },
        ]"#;
    let desk = level(hillside, layer);
    desk.ok("pack w -o packed");
    let mut world = desk.open_baked("packed");
    let route = world.named("patrol").unwrap().unwrap().curve().unwrap();
    assert_eq!((route.length(), route.at(55.0).position), (70.0, DVec3::new(15.0, 10.0, 40.0)));
    assert_eq!(
        world.named("start").unwrap().unwrap().placement.position,
        DVec3::new(5.0, 2.0, 8.0)
    );
    assert_eq!(world.named("c").unwrap(), None);
    assert!(
        objects(&world).contains_key(&ObjectId::new("patrol")),
        "an object carries its properties"
    );

    assert_eq!(world.tagged("spawn").unwrap().len(), 2);
    world.apply(&Change::Destroy { id: ObjectId::new("b") });
    assert_eq!(world.tagged("spawn").unwrap().len(), 1);
}

#[test]
fn each_copy_of_a_prefab_brings_its_paths_and_plants() {
    let layer = r#"
        object = [{ id = "one", prefab = "farm", at = [-50, 0] }, { id = "two", prefab = "farm", at = [50, 0], yaw = 90 }]

        [[prefab]]
        name = "farm"
        part = [{ prefab = "garden", at = [10, 0, 0] }]

        [[prefab]]
        name = "garden"
        plant = [{ vegetation = "crops", at = [0, 4] }]
        path = [{ points = [[0, 0], [6, 0]], along = [{ model = "assets/slab.glb" }] }]"#;
    let desk = stony_level(layer);
    let world = desk.bake();
    let mut slabs: Vec<[i64; 2]> = objects(&world)
        .values()
        .filter(|object| object.blueprint == "assets/slab.glb")
        .map(|object| place_of(object).round().as_i64vec2().into())
        .collect();
    slabs.sort_unstable();
    assert_eq!(slabs, [[-39, 0], [-37, 0], [-35, 0], [50, -15], [50, -13], [50, -11]]);
    assert_eq!(plants(&world, "crops", [-40.1, 3.9, -39.9, 4.1]).len(), 1);
    assert_eq!(plants(&world, "crops", [53.9, -10.1, 54.1, -9.9]).len(), 1);

    desk.ok("rename w crops beets");
    desk.replace("w/layers/a.toml", "[6, 0]", "[8, 0]");
    assert_eq!(objects(&desk.bake()).len(), 2 + 8);
    assert_rebake_is_exact(&desk);

    desk.write(
        "w/layers/b.toml",
        "[[area]]\nid = \"x\"\npolygon = [[0, 0], [9, 0], [9, 9]]\nitem = [{ prefab = \"farm\" }]",
    );
    desk.refuses("bake w", &["b.toml:1", "`farm` has paths or plants"]);
}

#[test]
fn a_mistake_in_a_path_or_an_area_is_refused_at_its_line() {
    let desk = level(flat, "");
    let row = |keys: &str| {
        format!("[[path]]\nid = \"p\"\npoints = [[0, 0], [100, 0]]\nalong = [{{ {keys} }}]")
    };
    let area = |keys: &str| {
        format!("[[area]]\nid = \"a\"\n{keys}\nitem = [{{ model = \"assets/post.glb\" }}]")
    };
    for (layer, words) in [
        (row("model = \"assets/post.glb\", spacing = 0"), ["a.toml:4", "spacing"]),
        (
            row("model = \"assets/slab.glb\", scale = 0.001, length = 0.01"),
            ["a.toml:4", "more than 1000000"],
        ),
        (row("model = \"assets/none.glb\""), ["a.toml:1", "none.glb"]),
        (row("vegetation = \"none\", spacing = 1"), ["a.toml:1", "no vegetation layer `none`"]),
        (
            "[[path]]\nid = \"p\"\npoints = [[0, 0], [5, 5], [5, 5]]".into(),
            ["a.toml:3", "same place"],
        ),
        (area("polygon = [[0, 0], [9, 9], [9, 0], [0, 9]]"), ["a.toml:3", "cross each other"]),
        (
            area("polygon = [[0, 0], [2000, 0], [0, 2000]]\nspacing = 0.05\nrow_spacing = 0.05"),
            ["a.toml:4", "the limit is"],
        ),
        (area("polygon = [[0, 0], [9, 0], [0, 9]]\nmaterial = \"lava\""), ["a.toml:4", "lava"]),
    ] {
        desk.write("w/layers/a.toml", layer);
        desk.refuses("bake w", &words);
        desk.refuses("check w", &words);
    }
}
