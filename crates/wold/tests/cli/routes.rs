//! `wold route`, the keys that it follows, and `wold convert-save`.

use wold_baked::{Change, ObjectId, Save};

use crate::levels::{assert_rebake_is_exact, flat, level};

/// A wall across the whole world, which a switch takes away.
const WALL: &str = "when = '!breached'\n[[object]]\nid = 'wall'\nmodel = 'assets/slab.glb'\nat = [0, 0]\nscale = [1, 4, 800]\n";

#[test]
fn a_route_has_points_and_a_length_and_there_being_none_is_a_failure() {
    let desk = level(flat, WALL);
    let route = desk.json("route w --from -20,-40 --to 10,0 --set breached --json");
    let points = route["points"].as_array().unwrap();
    assert_eq!(
        [&points[0], points.last().unwrap()].map(ToString::to_string),
        ["[-20.0,10.0,-40.0]", "[10.0,10.0,0.0]"]
    );
    assert!((route["length_m"].as_f64().unwrap() - 50.0).abs() < 0.1, "{route}");
    assert_eq!(
        desk.stdout("route w --from 5,5 --to 9,5"),
        "5.000,10.000,5.000\n9.000,10.000,5.000\n"
    );

    desk.refuses("route w --from -20,-40 --to 10,0 --json", &["no way"]);
    desk.refuses("route w --from 5,5 --to 900,0", &["no way", "900.0,0.0"]);
    desk.refuses("route w --from 5,5 --to 9,5 --agent cart", &["no agent `cart`", "person"]);
}

#[test]
fn the_baked_graph_follows_edits_and_ships_in_a_pack() {
    let desk = level(flat, "");
    desk.append("w/world.toml", "\n[[agent]]\nname = 'ox'\nradius = 1\n");
    desk.ok("route w --from -100,0 --to 100,0 --agent ox");
    desk.write(
        "w/layers/a.toml",
        "[[river]]\nid = 'r'\npoints = [[0, -170], [0, 170]]\nwidth = 10\ndepth = 3",
    );
    assert_rebake_is_exact(&desk);
    desk.ok("pack w -o packed");
    desk.ok("check packed");
    desk.refuses("route packed --from -100,0 --to 100,0", &["no way"]);
}

#[test]
fn mistakes_in_agents_and_marks_name_their_line() {
    let marks = [
        ("navigation.closed = true", "`volume`"),
        ("navigation = {}", "one of `closed`, `cost` and `link`"),
        ("navigation = { link = [0, 0, 500] }", "-128 to 128"),
        ("navigation = { link = [0, 0, 5], closed = true }", "has no `cost` and no `link`"),
        ("navigation = { link = [0, 0, 100] }\nscale = 4", "256 m"),
        ("navigation = { link = [0, 0, 5], agents = ['persn'] }", "no agent `persn`"),
    ];
    let desk = level(flat, "");
    for (keys, words) in marks {
        desk.write("w/layers/a.toml", format!("[[object]]\nid = 'a'\nat = [0, 0]\n{keys}\n"));
        desk.refuses("check w", &["a.toml:", words]);
    }
    desk.append("w/world.toml", "\n[[agent]]\nname = 'ox'\n[[agent]]\nname = 'ox'\n");
    desk.refuses("check w", &["world.toml", "an earlier agent"]);
}

#[test]
fn a_save_becomes_a_servers_database_and_that_the_same_save() {
    let desk = level(flat, WALL);
    let mut save = Save::default();
    save.apply(&Change::Destroy { id: ObjectId::new("wall") });
    desk.write("slot.woldsave", save.to_bytes());
    desk.ok("convert-save w slot.woldsave -o server.sqlite");
    desk.ok("convert-save w server.sqlite -o again.woldsave");
    assert_eq!(desk.read("again.woldsave"), save.to_bytes());

    desk.refuses(
        "convert-save w slot.woldsave -o server.sqlite",
        &["server.sqlite", "exists already"],
    );
    desk.refuses("convert-save w missing.sqlite -o new.woldsave", &["missing.sqlite"]);
    desk.refuses("convert-save w slot.woldsave -o new.woldsave", &[".sqlite"]);
    assert!(!desk.path("missing.sqlite").exists() && !desk.path("new.woldsave").exists());
}
