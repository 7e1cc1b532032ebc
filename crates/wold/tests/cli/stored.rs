//! What users stored with each format version. A new version adds a folder to `tests/stored`, and changes none.

use std::fs;

use wold_baked::{Area, Save};

use crate::support::Desk;

/// A copy of each version's folder.
fn versions() -> Vec<Desk> {
    let stored = std::path::absolute("tests/stored").unwrap();
    let mut versions = Vec::new();
    for entry in fs::read_dir(stored).unwrap() {
        let desk = Desk::new();
        desk.copy(entry.unwrap().path(), ".");
        versions.push(desk);
    }
    assert!(!versions.is_empty());
    versions
}

/// Checks that a world is sound, and answers each question in a file as that has it.
fn assert_answers(desk: &Desk, file: &str, world: &str) {
    desk.ok(&format!("check {world}"));
    for exchange in desk.text(file).split("$ wold ").skip(1) {
        let (question, answer) = exchange.split_once('\n').unwrap();
        assert_eq!(desk.stdout(&question.replace("WORLD", world)), answer, "{question} of {world}");
    }
}

#[test]
fn source_bake_and_pack_give_the_answers_that_they_gave() {
    for desk in versions() {
        for world in ["source", "baked", "packed"] {
            assert_answers(&desk, "answers.txt", world);
        }
    }
}

#[test]
fn a_source_keeps_its_paint_and_maps_and_can_be_edited_and_imported_again() {
    for desk in versions() {
        assert!(desk.stderr("reimport source").contains("no ground will change"));
        desk.ok("sculpt source raise --at 60,60 --radius 2 --amount 0.02");
        desk.ok("export source -o now.png --as rock,color");
        let [now, then] = ["now.png", "rock_and_color.png"]
            .map(|file| image::open(desk.path(file)).unwrap().into_rgba8());
        assert!(now == then);
    }
}

#[test]
fn a_save_still_holds_what_the_player_did() {
    for desk in versions() {
        desk.ok("bake source");
        for folder in ["source/baked", "baked", "packed"] {
            let mut world = desk.open_baked(folder);
            let all = Area::around([32.0; 2].into(), 32.0);
            let rocks = world.vegetation(all).unwrap().len();
            let pit = world.terrain().height([50.0, 10.0].into()).unwrap();
            for change in Save::read(desk.path("saves/player.woldsave")).unwrap().changes() {
                world.apply(&change);
            }
            let colliders = world.colliders(all).unwrap();
            let mut huts: Vec<f64> =
                colliders.iter().map(|(_, placement, _)| placement.position.x).collect();
            huts.sort_by(f64::total_cmp);
            assert_eq!(huts, [5.0, 58.0], "one is moved, one destroyed and one placed");
            assert!(
                (world.terrain().height([50.0, 10.0].into()).unwrap() - (pit - 2.0)).abs() < 0.01
            );
            assert_eq!(world.vegetation(all).unwrap().len(), rocks - 1);
            assert_eq!(world.take_faults(), []);
        }
    }
}

#[test]
fn dna_keeps_every_gene() {
    for desk in versions() {
        desk.ok("plant new child.toml -o again.toml");
        let [then, now] = ["child.toml", "again.toml"]
            .map(|file| desk.text(file).parse::<toml::Table>().unwrap());
        assert!(then.len() > 40);
        assert!(then.iter().all(|(gene, value)| gene == "format" || now[gene] == *value));
    }
}

#[test]
fn a_refined_place_keeps_its_ground_its_credits_and_its_hand_edits() {
    let mut places = 0;
    for desk in versions().into_iter().filter(|desk| desk.path("place").exists()) {
        desk.ok("reimport place/source");
        assert!(desk.text("place/source/layers/map_roads.toml").contains("Renamed by hand"));
        for world in ["place/source", "place/packed"] {
            assert_answers(&desk, "place/answers.txt", world);
            let info = desk.json(&format!("info {world} --json"));
            assert!(info["credits"][0].as_str().unwrap().contains("Wold"), "{info}");
        }
        places += 1;
    }
    assert!(places > 0);
}
