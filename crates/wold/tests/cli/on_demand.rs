//! Commands that read a large world bake only what they need of it.

use crate::shared_cache::add_level;
use crate::support::{Desk, assert_says};

const QUESTIONS: [&str; 5] = [
    "height WORLD 640.5,590.25 4300,70 -1,0",
    "water WORLD 740,250 600,620",
    "near WORLD --at 600,620 --radius 150",
    "objects WORLD --json",
    "route WORLD --from 560,640 --to 680,660 --json",
];

/// Writes a source world of 289 sectors, which is too many to bake at once.
fn write_large_world(desk: &Desk, name: &str) {
    desk.ok(&format!("new {name} --bare --size 4352 --flat 20"));
    desk.ok(&format!("sculpt {name} raise --at 500,520 --radius 200 --amount 20"));
    add_level(desk, name);
    let far_hut = "[[object]]\nid = 'far'\nmodel = 'assets/hut.glb'\nat = [4000, 4100]\n";
    desk.write(&format!("{name}/layers/far.toml"), far_hut);
}

#[test]
fn answers_on_demand_are_those_of_a_whole_bake_which_reuses_their_work_and_has_the_plain_bytes() {
    let desk = Desk::new();
    write_large_world(&desk, "w");
    desk.copy("w", "twin");
    desk.ok("bake twin");
    let scenes = ["w", "twin"].map(|world| {
        desk.ok(&format!("export {world} -o {world}.glb --region 560,560,660,660"));
        desk.read(&format!("{world}.glb"))
    });
    assert!(scenes[0] == scenes[1]);
    for question in QUESTIONS {
        let answer = desk.stdout(&question.replace("WORLD", "w"));
        assert_eq!(answer, desk.stdout(&question.replace("WORLD", "twin/baked")), "{question}");
    }
    assert!(!desk.path("w/baked/world.wold").exists(), "a part is not a world to ship");

    let report = desk.json("bake w --json");
    let reused = report["sectors_reused"].as_u64().unwrap();
    assert!((2..100).contains(&reused), "{report}");
    assert!(desk.files("w/baked") == desk.files("twin/baked"));
}

#[test]
fn a_pack_after_a_look_has_the_plain_bytes() {
    let desk = Desk::new();
    write_large_world(&desk, "w");
    desk.copy("w", "twin");
    desk.ok("height w 500,520");
    desk.ok("pack w -o packed");
    desk.ok("pack twin -o plain");
    assert!(desk.files("packed") == desk.files("plain"));
}

#[test]
fn one_height_of_a_vast_world_bakes_one_sector_and_follows_an_edit() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 200000 --flat 20");
    let (height, log) = desk.ok("height w 150100,70100");
    assert_eq!(height, "20.000\n");
    assert_says(&log, &["baked 1 of 611524 sectors"]);
    assert!(!desk.stderr("height w 150101,70101").contains("baked"));
    desk.ok("sculpt w raise --at 150100,70100 --radius 20 --amount 3");
    assert_eq!(desk.heights_at("150100,70100"), "23.000");
    assert!(desk.files("w/baked").len() < 100);
}

#[test]
fn a_route_on_demand_finds_a_bridge_that_lies_beyond_the_ground_that_it_bakes_at_first() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 4352 --flat 20");
    desk.write("w/assets/deck.glb", wold_sample::block([4.0, 0.2, 5.0]));
    let river = "points = [[500, 19.5, -10], [500, 19, 4400]]\nwidth = 20\ndepth = 4";
    let span = "{ from = [470, 900], to = [530, 900], model = 'assets/deck.glb' }";
    let road = format!("points = [[400, 900], [600, 900]]\nwidth = 5\nspan = [{span}]");
    desk.write(
        "w/layers/a.toml",
        format!("[[river]]\nid = 'a'\n{river}\n[[road]]\nid = 'b'\n{road}"),
    );
    let route = desk.json("route w --from 450,200 --to 550,200 --json");
    let length = route["length_m"].as_f64().unwrap();
    assert!((1390.0..1550.0).contains(&length), "{length}");
}
