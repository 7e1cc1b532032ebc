//! The reading and the merging of layer files.

use std::fs;
use std::sync::LazyLock;

use wold_core::Result;
use wold_merge::{Choices, MarkedText};
use wold_source::{SourceWorld, versions};

use crate::binary::stored;
use crate::files::read_tree;

/// The stored world's one layer, whose place an input takes.
const LAYER: &str = "layers/village.toml";
/// In an input for merging, it separates the base, the first side and the second.
const SEPARATOR: u8 = 0;

/// Kinds of table that the stored layer lacks, in TOML's other styles.
const MORE_TABLES: &str = "\
when = 'flood'
river = [{ id = 'beck', points = [[2, 30], [20, 40], [60, 44]], width = 4 }]
lake = [{ id = 'mere', polygon = [[40, 4], [60, 4], [60, 20]], level = 10, depth = 3 }]

[[object]] # A comment.
id = '''yard'''
at = [
  10, 10,
]
volume = { size = [4, 5] }
navigation.cost = 2
[object.properties.Sign]
text = \"\"\"
[[object]]
\"\"\"
";

fn stored_layer() -> String {
    fs::read_to_string(stored("source").join(LAYER)).expect("it is stored")
}

pub(crate) fn layer_seeds() -> Vec<Vec<u8>> {
    vec![stored_layer().into(), MORE_TABLES.into()]
}

pub(crate) fn merge_seeds() -> Vec<Vec<u8>> {
    let base = stored_layer();
    let moved = base.replace("at = [20, 20]", "at = [22, 20]");
    let other_sides = [
        base.replace("prefab = \"hut\"", "prefab = \"shed\""),
        base.replace("at = [20, 20]", "at = [20, 25]"),
        format!("{base}<<<<<<< ours\na\n||||||| base\nb\n=======\nc\n>>>>>>> theirs\n"),
    ];
    let seed = |other: String| [&base, &moved, &other].map(String::as_bytes).join(&SEPARATOR);
    other_sides.map(seed).into()
}

/// Puts an input into a copy of the stored source world as its layer, and checks that world.
pub(crate) fn read_layer(input: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir().expect("there is a scratch folder");
    for (path, bytes) in read_tree(&stored("source")) {
        let file = folder.path().join(path);
        fs::create_dir_all(file.with_file_name("")).expect("the scratch folder is writable");
        fs::write(file, bytes).expect("the scratch folder is writable");
    }
    fs::write(folder.path().join(LAYER), input).expect("the scratch folder is writable");
    SourceWorld::check(folder.path()).pop().map_or(Ok(()), Err)
}

/// Merges the three versions in an input, as a layer and as plain text, and looks for conflict markers in it.
pub(crate) fn read_merge(input: &[u8]) -> Result<()> {
    static WORLD: LazyLock<SourceWorld> =
        LazyLock::new(|| SourceWorld::open(stored("source")).expect("it is stored"));

    let choices = Choices::new();
    if let Some(marked) = MarkedText::parse(input, [None, None]) {
        assert_eq!(marked.marked(&choices), input);
        marked.merged(&choices);
    }

    let mut texts = input.splitn(3, |&byte| byte == SEPARATOR);
    let base = texts.next();
    let first = texts.next();
    let second = texts.next();
    for path in [LAYER, "notes.txt"] {
        versions::merge(&WORLD, path, base, [first, second], &choices)?;
        versions::describe(&WORLD, path, base, first)?;
    }
    Ok(())
}
