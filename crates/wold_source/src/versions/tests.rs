use std::collections::BTreeMap;

use wold_core::noise;
use wold_merge::MarkedText;

use super::*;
use crate::editing::{Brush, Kind, Session, Tool};
use crate::{NewWorld, create};

const LAYER: &str = "layers/a.toml";

fn world() -> (tempfile::TempDir, SourceWorld) {
    let folder = tempfile::tempdir().unwrap();
    let objects = (0..12).map(|index| {
        format!("\n# Number {index}.\n[[object]]\nid = \"o{index}\"\nat = [{index}, 0]\n")
    });
    let files = vec![(LAYER.into(), objects.collect::<String>().into_bytes())];
    let world = create(
        folder.path(),
        &NewWorld { size: 255.0, flat: Some(0.0), bare: true, files, ..NewWorld::default() },
    );
    (folder, world.unwrap())
}

fn edit(session: &mut Session, seed: u32) {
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
                0 | 1 => draft.sculpt(Tool::Raise(1.0 + dice(5, 90) as f32), &brush),
                2 => draft.paint(["gravel", "rock"][dice(5, 2)], &brush, Some(1.0)),
                3 => draft.add("a", Kind::Object, entry.table).map(drop),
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

/// Each sample, or each object's presence and each of its fields.
fn facts(world: &SourceWorld, path: &str, version: Version) -> BTreeMap<String, String> {
    let mut facts = BTreeMap::<String, String>::new();
    if let Some(kind) = Sheet::kind(path) {
        for (name, map) in Sheet::decode(world, kind, version).unwrap().channels {
            map.rect().points().filter(|&at| map[at] != 0).for_each(|at| {
                *facts.entry(format!("{at:?}")).or_default() += &format!("{name}{}", map[at])
            });
        }
        return facts;
    }
    for object in
        toml::from_slice::<toml::Table>(version.unwrap()).unwrap()["object"].as_array().unwrap()
    {
        facts.extend(
            object
                .as_table()
                .unwrap()
                .iter()
                .map(|(key, value)| (format!("{} {key}", object["id"]), value.to_string())),
        );
    }
    facts
}

#[test]
fn random_edits_merge_alike_in_either_direction_and_nothing_is_lost_silently() {
    let ((folder, world), mut counts) = (world(), [0; 2]);
    for seed in 0..60 {
        let [base, first, second] = [None, Some(2 * seed), Some(2 * seed + 1)].map(|own| {
            let mut session = Session::open(folder.path()).unwrap();
            // Half start from ground that nobody has edited.
            if seed % 2 == 0 {
                session
                    .edit("", |draft| draft.sculpt(Tool::Raise(3.0), &Brush::new([99.0; 2], 60.0)))
                    .unwrap();
            }
            own.into_iter().for_each(|seed| edit(&mut session, seed));
            [LAYER, "terrain/sculpt/0_0.wsculpt", "terrain/paint/0_0.wpaint"]
                .map(|path| (path, session.world().files.read(path).unwrap()))
        });
        for index in 0..3 {
            let (path, [base, first, second]) =
                (base[index].0, [&base, &first, &second].map(|files| files[index].1.as_deref()));
            let [forth, back] = [[first, second], [second, first]]
                .map(|sides| merge(&world, path, base, sides, &Choices::new()).unwrap());
            let others =
                back.overlaps.iter().map(|overlap| (overlap.key.clone(), Choice::Second)).collect();
            assert_eq!(
                forth.bytes,
                merge(&world, path, base, [second, first], &others).unwrap().bytes,
                "seed {seed}"
            );
            let [old, one, other, merged] = [base, first, second, forth.bytes.as_deref()]
                .map(|version| facts(&world, path, version));
            let is_gone = |side: &BTreeMap<String, String>, key: &str| {
                path == LAYER && {
                    let id = format!("{} id", key.split(' ').next().unwrap());
                    old.contains_key(&id) && !side.contains_key(&id)
                }
            };
            let mut clashes = false;
            for key in old.keys().chain(one.keys()).chain(other.keys()).chain(merged.keys()) {
                let [old, one_has, other_has] = [&old, &one, &other].map(|facts| facts.get(key));
                let is_orphan = is_gone(&one, key) && other_has.is_some() && other_has != old
                    || is_gone(&other, key) && one_has.is_some() && one_has != old;
                clashes |= is_orphan || one_has != old && other_has != old && one_has != other_has;
                if forth.overlaps.is_empty() || path != LAYER {
                    assert_eq!(
                        merged.get(key),
                        if one_has == old { other_has } else { one_has },
                        "seed {seed}: {key}"
                    );
                }
            }
            assert_eq!(clashes, !forth.overlaps.is_empty(), "seed {seed}: {path}");
            counts[usize::from(clashes)] += usize::from(first != base && second != base);
        }
    }
    assert!(counts.iter().all(|&count| count >= 8), "{counts:?}");
}

fn merged(path: &str, [base, first, second]: [&str; 3]) -> (String, Vec<String>) {
    let Merged { bytes, overlaps } = merge(
        &world().1,
        path,
        Some(base.as_bytes()),
        [Some(first.as_bytes()), Some(second.as_bytes())],
        &Choices::new(),
    )
    .unwrap();
    (
        String::from_utf8(bytes.unwrap()).unwrap(),
        overlaps.into_iter().map(|overlap| overlap.what).collect(),
    )
}

#[test]
fn inline_lists_merge_and_keep_their_lines() {
    let list = |lines: &[&str]| {
        format!(
            "object = [\n{}]\n",
            String::from_iter(lines.iter().map(|line| format!("  {{ id = {line} }},\n")))
        )
    };
    let [a, moved, b, c] =
        ["\"a\", at = [1, 1]", "\"a\", at = [2, 2]", "\"b\", at = [1, 1]", "\"c\", at = [1, 1]"];
    assert_eq!(
        merged(LAYER, [&list(&[a, b]), &list(&[moved, b]), &list(&[a, b, c])]),
        (list(&[moved, b, c]), vec![])
    );
}

#[test]
fn fields_that_do_not_go_together_are_an_overlap() {
    let base = "[[object]]\nid = \"a\"\nat = [1, 1]\n";
    let lifted = format!("{base}lift = 2\n");
    assert_eq!(
        merged(LAYER, [base, &lifted, &base.replace("[1, 1]", "[1, 5, 1]")]),
        (lifted, vec!["object `a`".into()])
    );
}

#[test]
fn both_sides_comments_and_nested_fields_stay() {
    let base = "[[object]]\nid = \"a\"\nat = [1, 1]\n[object.properties.Door]\ncolor = \"#fff\"\n";
    let (text, overlaps) = merged(
        LAYER,
        [
            base,
            &format!("# One.\n{base}open = true"),
            &format!("\u{feff}{base}key = 3 # Two.\n").replace("#fff", "#000"),
        ],
    );
    assert!(overlaps.is_empty() && !text.contains("#fff"), "{text}");
    for part in ["# One.", "# Two.", "open = true", "key = 3", "#000"] {
        assert_eq!(text.matches(part).count(), 1, "{text}");
    }
}

#[test]
fn the_manifest_merges_key_by_key_and_keeps_the_order_of_materials() {
    let base = world().1.toml.text.clone();
    let first = base.replace("seed = 1", "seed = 2") + "\n[[material]]\nname = \"tar\"\n";
    let second = base
        .replacen("[[material]]", "[[material]]\nname = \"mud\"\n\n[[material]]", 1)
        .replace("[sky]", "[sky]\nsea_clarity = 3");
    let (text, overlaps) = merged("world.toml", [&base, &first, &second]);
    assert_eq!(
        (text, overlaps),
        (second.replace("seed = 1", "seed = 2") + "\n[[material]]\nname = \"tar\"\n", vec![])
    );
    assert_eq!(
        merged("world.toml", [&base, &first, &base.replace("seed = 1", "seed = 3")]).1,
        ["`seed`"]
    );
    let (text, overlaps) = merged("world.toml", [&base, &first, "not [toml"]);
    assert!(overlaps.iter().all(|what| what.starts_with("the text at line")), "{overlaps:?}");
    assert!(!overlaps.is_empty() && text.contains("seed = 2") && text.contains("tar"), "{text}");
}

#[test]
fn other_text_merges_by_lines_whatever_it_holds_and_however_it_ends() {
    let text =
        |title: &str, last: &str| format!("{title}\n=======\n<<<<<<< a\nb\n>>>>>>> c\n{last}");
    assert_eq!(
        merged("notes.md", [&text("Old", "end"), &text("New", "end"), &text("Old", "END")]),
        (text("New", "END"), vec![])
    );
    assert_eq!(
        merged("notes.md", [&text("Old", "end"), &text("Mine", "end"), &text("Theirs", "end\n")]),
        (text("Mine", "end\n"), vec!["the text at line 1".into()])
    );
    assert_eq!(merged("a.bin", ["\0\na\nb\nc", "\0\nA\nb\nc", "\0\na\nb\nC"]).1, ["all of a.bin"]);
}

#[test]
fn markers_are_read_in_each_of_gits_styles_and_incomplete_ones_are_not() {
    let parse = |text: &str| MarkedText::parse(text.as_bytes(), [None, None]);
    for base in ["", "||||||| base\nold\n"] {
        let text =
            parse(&format!("a\n<<<<<<< ours\nb\n{base}=======\nc\n>>>>>>> theirs\nd\n")).unwrap();
        assert_eq!([text.side(0), text.side(1)], [b"a\nb\nd\n", b"a\nc\nd\n"]);
    }
    assert!(parse("<<<<<<< ours\nb\n=======\nc\n").is_none());
    assert!(parse("b\n=======\nc\n>>>>>>> theirs\n").is_none());
    assert!(!parse("Title\n=======\n").unwrap().has_conflicts());
}
