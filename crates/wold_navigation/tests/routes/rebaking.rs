//! A rebake builds only the chunks of the coarse graph that an edit changes, and all of those.

use wold_baked::BakedWorld;
use wold_navigation::{GraphChunk, GraphIndex};

use crate::{Level, block};

const AGENT: &str = "[[agent]]\nname = 'walker'";
/// It lies along x = 0, and is too deep to wade.
const RIVER: &str =
    "[[river]]\nid = 'r'\npoints = [[0, -220], [0, 0], [0, 220]]\nwidth = 12\ndepth = 3\n";
const DECK: &str = "[[object]]\nid = 'deck'\nmodel = 'assets/deck.glb'\nat = [12, 10, 100]\n";
const SIGN: &str = "[[object]]\nid = 'sign'\nprefab = 'sign'\nat = [100, -100]\n";

fn sign(cost: f32) -> String {
    format!(
        "[[prefab]]\nname = 'sign'\n[[prefab.part]]\nvolume.radius = 20\nnavigation.cost = {cost}\n"
    )
}

/// A level with a deck beside a river in chunk 0,0, a marked area in chunk 0,-1, and a block in chunk -1,-1.
fn level_and_layer() -> (Level, String) {
    let level = Level::flat(200).with_tables(AGENT);
    level.write("assets/deck.glb", wold_sample::block([2.0, 0.4, 2.0]));
    level.write("layers/prefabs.toml", sign(2.0));
    let layer = [RIVER, DECK, SIGN, &block("far", &[-100.0, -100.0], [1.0; 3])].concat();
    (level, layer)
}

fn baked(level: &Level, layer: &str) -> BakedWorld {
    level.bake(layer);
    BakedWorld::open(level.0.path().join("baked")).unwrap()
}

/// The places of the chunks whose objects differ between two bakes, around an edit.
fn chunks_changed_by(edit: impl Fn(&Level)) -> Vec<[i32; 2]> {
    let (level, layer) = level_and_layer();
    let hashes = |world: &BakedWorld| {
        let index = GraphIndex::of(world).unwrap();
        let hash = |&at| (at, GraphChunk::hash_objects(world, &index.agents, at).unwrap());
        index.chunks.keys().map(hash).collect::<Vec<_>>()
    };
    let before = hashes(&baked(&level, &layer));
    edit(&level);
    let after = hashes(&baked(&level, &layer));
    assert_eq!(before.len(), 4);
    after.into_iter().filter(|chunk| !before.contains(chunk)).map(|(at, _)| at).collect()
}

fn lengthen_deck(level: &Level) {
    level.write("assets/deck.glb", wold_sample::block([50.0, 0.4, 2.0]));
}

fn raise_cost(level: &Level) {
    level.write("layers/prefabs.toml", sign(5.0));
}

#[test]
fn a_changed_model_or_prefab_changes_only_the_chunks_that_its_copies_reach() {
    assert_eq!(chunks_changed_by(lengthen_deck), [[-1, 0], [0, 0]]);
    assert_eq!(chunks_changed_by(raise_cost), [[0, -1]]);
}

#[test]
fn a_rebake_has_the_graph_of_a_clean_bake() {
    let graph = |level: &Level, layer: &str| GraphIndex::of(&baked(level, layer)).unwrap();
    for edit in [lengthen_deck, raise_cost] {
        let (level, layer) = level_and_layer();
        let before = graph(&level, &layer);
        edit(&level);
        let rebaked = graph(&level, &layer);
        assert_ne!(rebaked, before);

        std::fs::remove_dir_all(level.0.path().join("baked")).unwrap();
        assert_eq!(rebaked, graph(&level, &layer));
    }
}
