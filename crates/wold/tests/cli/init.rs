//! `wold init`. `./dev release-check init` builds and runs what it writes.

use std::path::Path;

use crate::support::Desk;

fn cargo_manifest(desk: &Desk, game: &str) -> toml::Table {
    desk.text(&format!("{game}/Cargo.toml")).parse().unwrap()
}

#[test]
fn a_new_game_has_an_island_its_bake_where_the_program_looks_and_a_manifest_that_cargo_reads() {
    let desk = Desk::new();
    desk.ok("init games/2nd-Game");
    assert!(desk.text("games/2nd-Game/src/main.rs").contains(r#"load("world/world.wold")"#));
    let baked = desk.open_baked("games/2nd-Game/assets/world");
    assert!(baked.terrain().height([1024.0, 1024.0].into()).unwrap() > 0.0);
    let again = desk.json("bake games/2nd-Game/world -o games/2nd-Game/assets/world --json");
    assert_eq!(again["sectors_baked"], 0);

    let line =
        "metadata --no-deps --offline --format-version 1 --manifest-path games/2nd-Game/Cargo.toml";
    let metadata: serde_json::Value =
        serde_json::from_str(&desk.tool(env!("CARGO"), line)).unwrap();
    let package = &metadata["packages"][0];
    assert_eq!(package["name"], "game_2nd_game");
    assert!(Path::new(package["dependencies"][1]["path"].as_str().unwrap()).join("src").is_dir());
}

#[test]
fn it_takes_an_existing_world_and_a_git_url_and_a_failure_leaves_nothing() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 256 --flat 7");
    std::fs::create_dir(desk.path("empty")).unwrap();
    desk.ok("init empty --world w --wold https://example.invalid/wold.git");
    assert_eq!(desk.stdout("height empty/assets/world 9,9"), "7.000\n");
    let manifest = cargo_manifest(&desk, "empty");
    let source = manifest["dependencies"]["bevy_wold"]["git"].as_str();
    assert_eq!(source, Some("https://example.invalid/wold.git"));

    desk.write("w/layers/a.toml", "[[object]]\nid = 'a'\nmodel = 'assets/gone.glb'\nat = [5, 5]\n");
    let before = [desk.source_files("w"), desk.files("empty")];
    desk.refuses("init empty", &["empty", "not empty"]);
    desk.refuses("init game --world nowhere", &["nowhere"]);
    desk.refuses("init game --world w", &["gone.glb"]);
    desk.refuses("init game --wold w", &["not a checkout"]);
    assert!([desk.source_files("w"), desk.files("empty")] == before);
    assert_eq!(std::fs::read_dir(desk.path(".")).unwrap().count(), 2, "only `w` and `empty`");
}
