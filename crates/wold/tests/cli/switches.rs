//! Layers that depend on a switch.

use wold_baked::{BakedWorld, Change, ObjectId, Save};

use crate::levels::{assert_rebake_is_exact, objects, plants, stony_level};
use crate::support::Desk;

const EVERYWHERE: [f64; 4] = [-150.0, -150.0, 150.0, 150.0];

/// A village that burns down, leaving a crater, a new road and a clearing.
fn village() -> Desk {
    let desk =
        stony_level("object = [{ id = \"well\", model = \"assets/post.glb\", at = [-30, 0] }]");
    let whole = r#"when = "!burnt"
        object = [{ id = "hut", name = "inn", model = "assets/hut.glb", at = [0, 0] }]
        path = [{ id = "fence", points = [[0, 20], [20, 20]], along = [{ model = "assets/slab.glb" }] }]
        plant = [{ id = "p", vegetation = "crops", at = [5, 30] }]"#;
    let burnt = r#"when = "burnt"
        object = [{ id = "ruin", name = "inn", model = "assets/slab.glb", at = [0, 0] }]
        stamp = [{ id = "crater", at = [0, 0], radius = 8, depth = 2 }]
        road = [{ id = "track", points = [[-100, 12, -50], [100, 12, -50]], width = 4 }]
        plant = [{ id = "q", vegetation = "crops", at = [5, 30], scale = 0.5 }]
        area = [{ id = "ash", polygon = [[50, 50], [100, 50], [100, 100], [50, 100]], clear_all = true }]"#;
    desk.write("w/layers/whole.toml", whole);
    desk.write("w/layers/burnt.toml", burnt);
    desk
}

/// All that a switch can change.
fn state_of(world: &BakedWorld) -> impl PartialEq + use<> {
    let heights = [[0.0, 0.0], [0.0, -50.0]].map(|at| world.terrain().height(at.into()));
    (
        heights,
        objects(world),
        plants(world, "stones", EVERYWHERE),
        plants(world, "crops", EVERYWHERE),
    )
}

fn set_burnt(world: &mut BakedWorld, is_on: bool) {
    world.apply(&Change::Switch { name: "burnt".into(), is_on });
}

#[test]
fn a_switch_swaps_objects_stamps_roads_and_plants_together_and_back() {
    let desk = village();
    let mut world = desk.bake();
    let before = state_of(&world);
    assert_eq!(objects(&world).len(), 2 + 10);
    assert!(plants(&world, "stones", [51.0, 51.0, 99.0, 99.0]).len() > 60);
    assert_eq!(world.named("inn").unwrap().unwrap().id, ObjectId::new("hut"));

    set_burnt(&mut world, true);
    let burnt = objects(&world);
    assert_eq!(burnt.len(), 2);
    assert!(
        (burnt[&ObjectId::new("ruin")].placement.position.y - 8.0).abs() < 0.01,
        "it rests in the crater"
    );
    assert_eq!(plants(&world, "stones", [51.0, 51.0, 99.0, 99.0]), []);
    let [crop] = &plants(&world, "crops", EVERYWHERE)[..] else {
        panic!("each state has one crop")
    };
    assert!(crop.placement.scale.x < 0.6);
    assert_eq!(world.named("inn").unwrap().unwrap().id, ObjectId::new("ruin"));

    // It is saved like any change.
    let save = Save::from_bytes(&world.save().to_bytes(), "").unwrap();
    let mut loaded = desk.open_baked("w/baked");
    for change in save.changes() {
        loaded.apply(&change);
    }
    assert!(state_of(&loaded) == state_of(&world));

    set_burnt(&mut world, false);
    assert!(state_of(&world) == before);
}

#[test]
fn commands_take_set_and_refuse_a_switch_that_no_layer_has() {
    let desk = village();
    assert_eq!(desk.stdout("height w 0,0 0,-50"), "10.000\n10.000\n");
    assert_eq!(desk.stdout("height w 0,0 0,-50 --set burnt"), "8.000\n12.000\n");
    let layers = |flags: &str| {
        let listed = desk.json(&format!("objects w --json {flags}"));
        let names = listed["objects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|object| object["layer"].as_str().unwrap().to_owned());
        Vec::from_iter(std::collections::BTreeSet::from_iter(names)).join(" ")
    };
    assert_eq!([layers(""), layers("--set burnt")], ["a whole", "a burnt"]);
    assert_eq!(desk.stdout("near w --at 75,75 --radius 20 --set burnt"), "");
    assert_eq!(desk.json("info w --json")["switches"], serde_json::json!(["burnt"]));
    desk.refuses("objects w --set brunt", &["no layer depends on a switch `brunt`", "burnt"]);

    desk.replace("w/layers/whole.toml", "!burnt", "!flooded");
    assert_eq!(layers("--set burnt"), "a burnt whole");
    assert_rebake_is_exact(&desk);
}

#[test]
fn what_cannot_depend_on_a_switch_is_refused() {
    let desk = stony_level("");
    desk.append(
        "w/world.toml",
        "\n[[vegetation]]\nname = \"grit\"\nspecies = \"rock\"\ndetail = true\ndensity = 0.1\n",
    );
    for (tables, words) in [
        ("plant = [{ id = \"p\", vegetation = \"grit\", at = [0, 0] }]", "is a detail"),
        (
            "area = [{ id = \"a\", polygon = [[0, 0], [9, 0], [9, 9]], grow = [\"crops\"] }]",
            "cannot depend on a switch",
        ),
    ] {
        desk.write("w/layers/a.toml", format!("when = \"spring\"\n{tables}"));
        desk.refuses("bake w", &["a.toml:2", words]);
    }
}
