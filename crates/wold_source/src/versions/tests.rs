use std::collections::BTreeMap;
use std::path::Path;

use wold_core::noise;

use super::*;
use crate::editing::{Brush, SculptTool, Session, TableKind};
use crate::{NewWorld, create};

const LAYER: &str = "layers/a.toml";
/// The files that random edits change.
const EDITED_PATHS: [&str; 3] = [LAYER, "terrain/sculpt/0_0.wsculpt", "terrain/paint/0_0.wpaint"];

/// The value of each sample of a sector's file, or of each field of each object of a layer.
type Facts = BTreeMap<String, String>;

/// A flat world of one sector, with twelve objects in a row.
fn world() -> (tempfile::TempDir, SourceWorld) {
    let folder = tempfile::tempdir().unwrap();
    let objects = (0..12).map(|index| {
        format!("\n# Number {index}.\n[[object]]\nid = \"o{index}\"\nat = [{index}, 0]\n")
    });
    let files = vec![(LAYER.into(), objects.collect::<String>().into_bytes())];
    let new = NewWorld { size: 255.0, flat: Some(0.0), bare: true, files, ..NewWorld::default() };
    let world = create(folder.path(), &new).unwrap();
    (folder, world)
}

/// Makes three edits, each of which sculpts, paints, or adds, removes or changes an object.
fn edit_randomly(session: &mut Session, seed: u32) {
    for step in 0..3 {
        let dice = |which: i32, sides: usize| {
            (noise::unit(seed, step, which) * sides as f32) as usize % sides
        };
        let brush =
            Brush::new([dice(0, 255) as f64, dice(1, 255) as f64], 10.0 + dice(2, 40) as f64);
        let done = session.edit("test", |draft| {
            let entries = draft.entries(LAYER)?;
            let mut entry = entries[dice(3, entries.len().min(5))].clone();
            match dice(4, 7) {
                0 | 1 => draft.sculpt(SculptTool::Raise(1.0 + dice(5, 90) as f32), &brush),
                2 => draft.paint(["gravel", "rock"][dice(5, 2)], &brush, Some(1.0)),
                3 => draft.add("a", TableKind::Object, entry.table).map(drop),
                4 => draft.remove(&[entry.item]),
                _ => {
                    entry.table.insert(
                        ["yaw", "scale"][dice(5, 2)].into(),
                        (1.0 + dice(6, 99) as f64).into(),
                    );
                    draft.replace(&[entry])
                }
            }
        });
        done.unwrap();
    }
}

/// What each of [`EDITED_PATHS`] holds after the random edits of `seed`, if there is one.
fn edited_files(
    folder: &Path,
    has_hill: bool,
    seed: Option<u32>,
) -> BTreeMap<&'static str, Option<Vec<u8>>> {
    let mut session = Session::open(folder).unwrap();
    if has_hill {
        let brush = Brush::new([99.0; 2], 60.0);
        session.edit("", |draft| draft.sculpt(SculptTool::Raise(3.0), &brush)).unwrap();
    }
    if let Some(seed) = seed {
        edit_randomly(&mut session, seed);
    }
    EDITED_PATHS.map(|path| (path, session.world().files.read(path).unwrap())).into()
}

fn facts(world: &SourceWorld, path: &str, version: Version) -> Facts {
    let mut facts = Facts::new();
    if let Some(file) = SectorPath::parse(path) {
        for (name, map) in file.decode(world, version).unwrap().by_name {
            for at in map.rect().points().filter(|&at| map[at] != 0) {
                *facts.entry(format!("{at:?}")).or_default() += &format!("{name}{}", map[at]);
            }
        }
        return facts;
    }
    let layer: toml::Table = toml::from_slice(version.unwrap()).unwrap();
    for object in layer["object"].as_array().unwrap() {
        for (key, value) in object.as_table().unwrap() {
            facts.insert(format!("{} {key}", object["id"]), value.to_string());
        }
    }
    facts
}

/// Whether both sides changed a fact differently, or one changed it in an object that the other removed.
fn is_conflict(facts: &Versions<Facts>, key: &str) -> bool {
    let Versions { base, first, second } = facts.as_ref().map(|facts| facts.get(key));
    let id_key = format!("{} id", key.split(' ').next().unwrap());
    let has_removed_object =
        |side: &Facts| facts.base.contains_key(&id_key) && !side.contains_key(&id_key);
    let is_orphan = (has_removed_object(&facts.first) && second.is_some() && second != base)
        || (has_removed_object(&facts.second) && first.is_some() && first != base);
    is_orphan || (first != base && second != base && first != second)
}

/// Merges a file in both directions, and checks the result fact by fact. Returns whether it conflicts.
fn check_merge(world: &SourceWorld, path: &str, versions: Versions<Version>, seed: u32) -> bool {
    let Versions { base, first, second } = versions;
    let forwards = merge(world, path, base, [first, second], &Choices::new()).unwrap();
    let backwards = merge(world, path, base, [second, first], &Choices::new()).unwrap();
    let keys = backwards.overlaps.into_iter().map(|overlap| overlap.key);
    let all_second = keys.map(|key| (key, Choice::Second)).collect();
    let backwards = merge(world, path, base, [second, first], &all_second).unwrap();
    assert_eq!(forwards.bytes, backwards.bytes, "seed {seed}");

    let merged = facts(world, path, forwards.bytes.as_deref());
    let facts = versions.map(|version| facts(world, path, version));
    let mut has_conflict = false;
    for key in facts.iter().chain([&merged]).flat_map(Facts::keys) {
        has_conflict |= is_conflict(&facts, key);
        if forwards.overlaps.is_empty() || path != LAYER {
            let Versions { base, first, second } = facts.as_ref().map(|facts| facts.get(key));
            let expected = if first == base { second } else { first };
            assert_eq!(merged.get(key), expected, "seed {seed}: {key}");
        }
    }
    assert_eq!(has_conflict, !forwards.overlaps.is_empty(), "seed {seed}: {path}");
    has_conflict
}

#[test]
fn random_edits_merge_alike_in_either_direction_and_nothing_is_lost_silently() {
    let (folder, world) = world();
    let mut clean_merges = 0;
    let mut conflicting_merges = 0;
    for seed in 0..60 {
        // The other half start from ground that nobody has edited.
        let has_hill = seed % 2 == 0;
        let seeds = Versions { base: None, first: Some(2 * seed), second: Some(2 * seed + 1) };
        let files = seeds.map(|seed| edited_files(folder.path(), has_hill, seed));
        for path in EDITED_PATHS {
            let versions = files.as_ref().map(|files| files[path].as_deref());
            let has_conflict = check_merge(&world, path, versions, seed);
            if versions.first == versions.base || versions.second == versions.base {
                continue;
            }
            if has_conflict {
                conflicting_merges += 1;
            } else {
                clean_merges += 1;
            }
        }
    }
    assert!(clean_merges >= 8 && conflicting_merges >= 8, "{clean_merges}, {conflicting_merges}");
}

/// Merges three texts. Gives the result, and what each overlap is.
fn merged(path: &str, base: &str, first: &str, second: &str) -> (String, Vec<String>) {
    let (_folder, world) = world();
    let sides = [Some(first.as_bytes()), Some(second.as_bytes())];
    let merged = merge(&world, path, Some(base.as_bytes()), sides, &Choices::new()).unwrap();
    let text = String::from_utf8(merged.bytes.unwrap()).unwrap();
    (text, merged.overlaps.into_iter().map(|overlap| overlap.what).collect())
}

#[test]
fn inline_lists_merge_and_keep_their_lines() {
    let list = |objects: &[&str]| {
        let lines: String = objects.iter().map(|object| format!("  {{ {object} }},\n")).collect();
        format!("object = [\n{lines}]\n")
    };
    let a = r#"id = "a", at = [1, 1]"#;
    let moved = r#"id = "a", at = [2, 2]"#;
    let b = r#"id = "b", at = [1, 1]"#;
    let c = r#"id = "c", at = [1, 1]"#;
    assert_eq!(
        merged(LAYER, &list(&[a, b]), &list(&[moved, b]), &list(&[a, b, c])),
        (list(&[moved, b, c]), vec![])
    );
}

#[test]
fn fields_that_do_not_go_together_are_an_overlap() {
    let base = "[[object]]\nid = \"a\"\nat = [1, 1]\n";
    let lifted = format!("{base}lift = 2\n");
    let with_height = base.replace("[1, 1]", "[1, 5, 1]");
    assert_eq!(merged(LAYER, base, &lifted, &with_height), (lifted, vec!["object `a`".into()]));
}

#[test]
fn both_sides_comments_and_nested_fields_stay() {
    let base = "[[object]]\nid = \"a\"\nat = [1, 1]\n[object.properties.Door]\ncolor = \"#fff\"\n";
    let first = format!("# One.\n{base}open = true");
    let second = format!("\u{feff}{base}key = 3 # Two.\n").replace("#fff", "#000");
    let (text, overlaps) = merged(LAYER, base, &first, &second);
    assert!(overlaps.is_empty() && !text.contains("#fff"), "{text}");
    for part in ["# One.", "# Two.", "open = true", "key = 3", "#000"] {
        assert_eq!(text.matches(part).count(), 1, "{text}");
    }
}

#[test]
fn the_manifest_merges_key_by_key_and_keeps_the_order_of_materials() {
    let (_folder, world) = world();
    let base = &world.toml.text;
    let with_seed_and_tar =
        |text: &str| text.replace("seed = 1", "seed = 2") + "\n[[material]]\nname = \"tar\"\n";
    let first = with_seed_and_tar(base);

    let second = base
        .replacen("[[material]]", "[[material]]\nname = \"mud\"\n\n[[material]]", 1)
        .replace("[sky]", "[sky]\nsea_clarity = 3");
    assert_eq!(merged("world.toml", base, &first, &second), (with_seed_and_tar(&second), vec![]));

    let (_, overlaps) = merged("world.toml", base, &first, &base.replace("seed = 1", "seed = 3"));
    assert_eq!(overlaps, ["`seed`"]);

    let (text, overlaps) = merged("world.toml", base, &first, "not [toml");
    assert!(overlaps.iter().all(|what| what.starts_with("the text at line")), "{overlaps:?}");
    assert!(!overlaps.is_empty() && text.contains("seed = 2") && text.contains("tar"), "{text}");
}

#[test]
fn other_text_merges_by_lines_whatever_it_holds_and_however_it_ends() {
    let text =
        |title: &str, last: &str| format!("{title}\n=======\n<<<<<<< a\nb\n>>>>>>> c\n{last}");
    assert_eq!(
        merged("notes.md", &text("Old", "end"), &text("New", "end"), &text("Old", "END")),
        (text("New", "END"), vec![])
    );
    assert_eq!(
        merged("notes.md", &text("Old", "end"), &text("Mine", "end"), &text("Theirs", "end\n")),
        (text("Mine", "end\n"), vec!["the text at line 1".into()])
    );
    let (_, overlaps) = merged("a.bin", "\0\na\nb\nc", "\0\nA\nb\nc", "\0\na\nb\nC");
    assert_eq!(overlaps, ["all of a.bin"]);
}
