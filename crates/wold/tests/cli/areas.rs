//! Areas, and vegetation that makes way for a level.

use crate::levels::{assert_rebake_is_exact, level, objects, place_of, plants, stony_level};
use crate::support::material_at;

const FIELD: [f64; 4] = [0.0, 0.0, 60.0, 40.0];
const BESIDE_FIELD: [f64; 4] = [70.0, 0.0, 140.0, 40.0];
const POLYGON: &str = "polygon = [[0, 0], [60, 0], [60, 40], [0, 40]]";

#[test]
fn a_field_is_painted_cleared_and_planted_in_rows_and_nothing_beside_it_changes() {
    let desk = stony_level("");
    let before = desk.bake();
    let stones_beside = plants(&before, "stones", BESIDE_FIELD);
    assert!(plants(&before, "stones", FIELD).len() > 60);

    let keys = "material = \"soil\"\nclear_all = true\nspacing = 2\nrow_spacing = 4\nitem = [{ vegetation = \"crops\" }]";
    desk.write("w/layers/a.toml", format!("[[area]]\nid = \"field\"\n{POLYGON}\n{keys}"));
    let world = desk.bake();
    assert_eq!(material_at(&world, [30.0, 20.0]), "soil");
    assert_eq!(plants(&world, "stones", FIELD), []);
    assert_eq!(plants(&world, "stones", BESIDE_FIELD), stones_beside);
    let crops = plants(&world, "crops", [-150.0, -150.0, 150.0, 150.0]);
    assert_eq!(crops.len(), 30 * 10);

    // A corner that moves takes no crop that is still inside with it.
    desk.replace("w/layers/a.toml", "[60, 40]", "[70, 55]");
    let more = plants(&desk.bake(), "crops", [-150.0, -150.0, 150.0, 150.0]);
    assert!(more.len() > crops.len() && crops.iter().all(|crop| more.contains(crop)));
    assert_rebake_is_exact(&desk);

    desk.ok("convert w field");
    let world = desk.bake();
    assert_eq!(material_at(&world, [30.0, 20.0]), "soil");
    let converted = plants(&world, "crops", [-150.0, -150.0, 150.0, 150.0]);
    assert!(converted.iter().map(|crop| crop.id).eq(more.iter().map(|crop| crop.id)));
}

#[test]
fn an_area_or_a_stamped_material_grows_what_paint_would() {
    let desk = stony_level("");
    let world = desk.bake();
    assert!(plants(&world, "weeds", FIELD).is_empty() && plants(&world, "crops", FIELD).is_empty());

    desk.write(
        "w/layers/a.toml",
        "stamp = [{ id = \"s\", at = [30, 20], size = [60, 40], soft = 1, material = \"loam\" }]",
    );
    desk.write("w/layers/b.toml", format!("[[area]]\nid = \"a\"\n{POLYGON}\ngrow = [\"crops\"]"));
    let world = desk.bake();
    for layer in ["weeds", "crops"] {
        assert!(plants(&world, layer, FIELD).len() > 15, "{layer}");
        assert_eq!(plants(&world, layer, BESIDE_FIELD), []);
    }
    assert_rebake_is_exact(&desk);
}

#[test]
fn scattered_things_keep_their_weights_and_their_filters_and_follow_what_those_look_at() {
    let layer = r#"
        object = [{ id = "hut", model = "assets/hut.glb", at = [-60, 60] }]
        road = [{ id = "road", points = [[-140, 0], [0, 0]], width = 4 }]

        [[area]]
        id = "props"
        polygon = [[-100, -100], [100, -100], [100, 100], [-100, 100]]
        slope = { to = 20 }
        road_distance = { from = 10 }
        object_distance = { from = 15 }
        item = [{ model = "assets/post.glb", weight = 3 }, { model = "assets/slab.glb" }]"#;
    let desk = level(|x, _| x.max(40.0), layer);
    let check = |hut_z: f64, road_z: f64| {
        let mut props = objects(&desk.bake());
        props.retain(|_, object| object.blueprint != "assets/hut.glb");
        let posts = props.values().filter(|object| object.blueprint == "assets/post.glb").count();
        assert!(
            props.len() > 300 && (0.68..0.82).contains(&(posts as f64 / props.len() as f64)),
            "{posts} of {}",
            props.len()
        );
        for at in props.values().map(place_of) {
            assert!(at.x < 41.0 && at.distance([-60.0, hut_z].into()) > 15.0, "{at}");
            assert!(at.x > 0.0 || (at.y - road_z).abs() > 11.9, "{at}");
        }
    };
    check(60.0, 0.0);
    desk.replace("w/layers/a.toml", "[-60, 60]", "[-60, -60]");
    check(-60.0, 0.0);
    desk.replace("w/layers/a.toml", "[[-140, 0], [0, 0]]", "[[-140, 30], [0, 30]]");
    check(-60.0, 30.0);
    assert_rebake_is_exact(&desk);
}

#[test]
fn scattered_prefabs_bring_their_pads() {
    let layer = r#"
        prefab = [{ name = "house", model = "assets/hut.glb", stamp = [{ radius = 4, soft = 1, level = true }] }]
        area = [{ id = "a", polygon = [[0, 0], [90, 0], [90, 90]], spacing = 15, item = [{ prefab = "house" }] }]"#;
    let desk = level(crate::levels::hillside, layer);
    let world = desk.bake();
    let houses = objects(&world);
    assert!(houses.len() > 3);
    for house in houses.values() {
        let beside =
            world.terrain().height(place_of(house) + wold_baked::glam::DVec2::Y * 2.0).unwrap();
        assert!((beside - house.placement.position.y).abs() < 0.01);
    }
}

#[test]
fn plants_keep_out_of_objects_unless_the_world_or_the_object_says_otherwise() {
    const UNDER_CASTLE: [f64; 4] = [-19.0, -19.0, 19.0, 19.0];
    const UNDER_WALL: [f64; 4] = [40.0, 47.0, 140.0, 53.0];
    let layer = r#"
        object = [{ id = "castle", model = "assets/post.glb", at = [0, 0], scale = [200, 1, 200] }]
        path = [{ id = "wall", points = [[40, 50], [140, 50]], along = [{ model = "assets/slab.glb", scale = 16 }] }]"#;
    let desk = stony_level(layer);
    let counts = || {
        let world = desk.bake();
        [UNDER_CASTLE, UNDER_WALL].map(|corners| plants(&world, "stones", corners).len())
    };
    assert_eq!(counts(), [0, 0]);
    desk.replace("w/layers/a.toml", "at = [0, 0]", "at = [0, 0], clears_plants = false");
    assert!(matches!(counts(), [(40..), 0]));
    assert_rebake_is_exact(&desk);

    // A world that was stored before there was such a key keeps its trees.
    desk.replace("w/layers/a.toml", ", clears_plants = false", "");
    desk.replace("w/world.toml", "avoid_objects = true", "");
    assert!(matches!(counts(), [(40..), (10..)]));
}

#[test]
fn rocks_lean_with_a_slope_and_sink_into_it() {
    let desk = level(|x, _| x, "");
    desk.append(
        "w/world.toml",
        "\n[[vegetation]]\nname = \"rocks\"\nspecies = \"rock\"\ndensity = 0.01\n",
    );
    let upright = plants(&desk.bake(), "rocks", FIELD);
    desk.append("w/world.toml", "align = 1\nsink = 0.5\n");
    let leaning = plants(&desk.bake(), "rocks", FIELD);
    assert!(upright.len() > 10 && upright.len() == leaning.len());
    for (upright, leaning) in upright.iter().zip(&leaning) {
        let up = leaning.placement.rotation * wold_baked::glam::Vec3::Y;
        assert!(up.abs_diff_eq([-0.707, 0.707, 0.0].into(), 0.02), "{up}");
        assert!((leaning.height / upright.height - 0.5).abs() < 0.05);
    }
}
