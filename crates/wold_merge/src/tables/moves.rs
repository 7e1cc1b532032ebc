//! Follows things that move between layer files, so that a merge keeps one of each.
//!
//! Files are merged one by one. If one side moves an object to another file while the other side
//! changes, moves or removes it, no single file has both changes. So each such thing is first put
//! in the same file in all three versions. The usual merge then combines its fields.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::chunks::{ChunkKey, Chunks};
use super::merge::{decode, end_last_line, has_no_content};
use super::values::is_same;
use crate::Versions;

/// The start of a layer file that a version lacks, and needs for a moved thing.
const NEW_FILE: &str = "format = 1\n";

/// The versions of some layer files, by path. `None` is where there is no such file.
pub type LayerVersions = BTreeMap<String, Versions<Option<Vec<u8>>>>;

/// The decoded text of each version of some layer files, by path.
type LayerTexts<'a> = BTreeMap<&'a str, Versions<Option<String>>>;

/// The layer files that must be merged from other versions than they have.
#[derive(Clone, Debug, Default)]
pub struct Aligned {
    /// The versions to merge. Files that need no change are left out.
    pub files: LayerVersions,
    /// For the user, each thing that the two sides put in different files, and where it ends up.
    pub notes: Vec<String>,
}

/// The file in which one version has a thing, and the thing's text there.
#[derive(Clone, Copy)]
struct Location<'a> {
    path: &'a str,
    text: &'a str,
}

/// Puts each thing that both sides touched in one file, in the base and in both sides.
///
/// `files` has the layer files that either side changed. Where the sides chose different files,
/// the second side's wins. Gives `None` if a file cannot be read, or cannot take a moved table.
pub fn align_moves(files: &LayerVersions) -> Option<Aligned> {
    let texts = decode_all(files)?;
    let things = locate_things(&texts)?;

    // Decide where each thing goes, and note the tables that leave and enter each file.
    let mut aligned = Aligned::default();
    let mut edits: BTreeMap<&str, Versions<FileEdit>> = BTreeMap::new();
    for (key, found) in &things {
        let is_ambiguous = key.repeat > 0 || found.iter().any(|places| places.len() > 1);
        if key.name.is_empty() || is_ambiguous {
            continue;
        }
        let locations = found.as_ref().map(|places| places.first().copied());
        let Some(target) = target_file(&key.kind, locations) else { continue };
        aligned.notes.extend(overruled_move_note(key, locations, target));

        for path in locations.iter().flatten().map(|location| location.path) {
            for (edit, location) in edits.entry(path).or_default().as_mut().zip(locations) {
                if location.is_some_and(|location| location.path == path) {
                    edit.removed.insert(key);
                }
            }
        }
        for (edit, location) in edits.entry(target).or_default().as_mut().zip(locations) {
            edit.appended.extend(location.map(|location| location.text));
        }
    }

    for (path, edits) in edits {
        aligned.files.insert(path.to_owned(), apply_edits(&texts[path], edits)?);
    }
    Some(aligned)
}

fn decode_all(files: &LayerVersions) -> Option<LayerTexts<'_>> {
    let mut texts = LayerTexts::new();
    for (path, versions) in files {
        let decoded = versions.as_bytes().map(|version| match version {
            Some(_) => decode(version).map(Some),
            None => Some(None),
        });
        texts.insert(path, decoded.all()?);
    }
    Some(texts)
}

/// Finds every thing in every version. A version may have one in several files.
fn locate_things<'a>(
    texts: &'a LayerTexts,
) -> Option<BTreeMap<ChunkKey, Versions<Vec<Location<'a>>>>> {
    let mut things: BTreeMap<ChunkKey, Versions<Vec<Location>>> = BTreeMap::new();
    for (path, versions) in texts {
        let chunks =
            versions.as_ref().map(|text| Chunks::cut(text.as_deref().unwrap_or(""))).all()?;
        let keys: BTreeSet<&ChunkKey> = chunks.iter().flat_map(|chunks| &chunks.keys).collect();
        for key in keys {
            let found = things.entry(key.clone()).or_default();
            for (locations, chunks) in found.as_mut().zip(chunks.as_ref()) {
                locations.extend(chunks.texts.get(key).map(|text| Location { path, text }));
            }
        }
    }
    Some(things)
}

/// The file in which a thing must be merged, or `None` if merging file by file gets it right.
fn target_file<'a>(kind: &str, locations: Versions<Option<Location<'a>>>) -> Option<&'a str> {
    let paths: BTreeSet<&str> = locations.iter().flatten().map(|place| place.path).collect();
    if paths.len() < 2 {
        return None;
    }
    let Versions { base, first, second } = locations;
    let Some(base) = base else {
        // Both sides made it. A zone is known by its name, which objects use to join it. Other
        // things with one name may be unrelated, so they are only joined if they are the same.
        let second = second?;
        return (kind == "zone" || has_same_values(first?, second)).then_some(second.path);
    };
    let is_untouched = |side: Option<Location>| {
        side.is_some_and(|side| side.path == base.path && side.text == base.text)
    };
    if is_untouched(first) || is_untouched(second) {
        return None;
    }
    [second, first].into_iter().flatten().map(|side| side.path).find(|path| *path != base.path)
}

fn has_same_values(one: Location, other: Location) -> bool {
    let values = |place: Location| place.text.parse().ok().map(Value::Table);
    values(one).is_some_and(|one| is_same(Some(&one), values(other).as_ref()))
}

/// What to tell the first side, if it chose a file for a thing and the second side's choice wins.
fn overruled_move_note(
    key: &ChunkKey,
    locations: Versions<Option<Location>>,
    target: &str,
) -> Option<String> {
    let Versions { base, first: Some(first), second: Some(_) } = locations else { return None };
    let first_chose_file = base.is_none_or(|base| base.path != first.path);
    (first_chose_file && first.path != target).then(|| {
        format!(
            "you put {} `{}` in {}, and a teammate put it in {target}, where it stays",
            key.kind, key.name, first.path
        )
    })
}

/// The three versions of a file, once things have left and entered them.
fn apply_edits(
    texts: &Versions<Option<String>>,
    edits: Versions<FileEdit>,
) -> Option<Versions<Option<Vec<u8>>>> {
    let is_missing_somewhere = texts.iter().any(Option::is_none);
    let mut versions = Versions::<Option<Vec<u8>>>::default();
    for ((bytes, text), edit) in versions.as_mut().zip(texts.as_ref()).zip(edits) {
        if text.is_none() && edit.appended.is_empty() {
            continue;
        }
        let edited = edit.apply(text.as_deref().unwrap_or(NEW_FILE))?;
        // A file that a side made only for what has now left it is not needed.
        let is_needless =
            has_no_content(&edited)? && is_missing_somewhere && !edit.removed.is_empty();
        if !is_needless {
            *bytes = Some(edited.into_bytes());
        }
    }
    Some(versions)
}

/// The things that leave and enter one version of one file.
#[derive(Default)]
struct FileEdit<'a> {
    removed: BTreeSet<&'a ChunkKey>,
    /// The texts of things that go at the end, so that the versions agree on their order.
    appended: Vec<&'a str>,
}

impl FileEdit<'_> {
    fn apply(&self, text: &str) -> Option<String> {
        let chunks = Chunks::cut(text)?;
        let kept = chunks.keys.iter().filter(|key| !self.removed.contains(key));
        let mut edited = String::new();
        for chunk in kept.map(|key| chunks.texts[key]).chain(self.appended.iter().copied()) {
            edited += chunk;
            end_last_line(&mut edited);
        }
        Some(edited)
    }
}
