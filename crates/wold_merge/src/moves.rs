//! Follows things that move between layer files, so that a merge keeps one of each.
//!
//! Files are merged one by one. If one side moves an object to another file while the other side
//! changes, moves or removes it, no single file has both changes. So each such thing is first put
//! in the same file in all three versions. The usual merge then combines its fields.

use std::collections::{BTreeMap, BTreeSet};

use toml::Table;
use wold_core::TextFile;

use super::chunks::{self, Key};
use super::fields::is_same;

/// The `format` that a layer file gets if a merge has to make it.
const FORMAT: i64 = 1;

/// By path, a layer file's base and its two sides. `None` is where there is no such file.
pub type LayerVersions = BTreeMap<String, [Option<Vec<u8>>; 3]>;

/// The layer files that must be merged from other versions than they have.
#[derive(Clone, Debug, Default)]
pub struct Aligned {
    /// The versions to merge. Files that need no change are left out.
    pub files: LayerVersions,
    /// For the user, each thing that the two sides put in different files, and where it ends up.
    pub notes: Vec<String>,
}

/// Where one version has a thing.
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
    let mut texts: BTreeMap<&str, [Option<String>; 3]> = BTreeMap::new();
    for (path, versions) in files {
        let entry = texts.entry(path).or_default();
        for (text, bytes) in entry.iter_mut().zip(versions) {
            if let Some(bytes) = bytes {
                *text = Some(TextFile::decode(path.as_ref(), bytes).ok()?.text);
            }
        }
    }

    // Find every thing in every version.
    let mut things: BTreeMap<Key, [Vec<Location>; 3]> = BTreeMap::new();
    for (path, versions) in &texts {
        for (version, text) in versions.iter().enumerate() {
            for (key, text) in chunks::cut(text.as_deref().unwrap_or_default())?.texts {
                things.entry(key).or_default()[version].push(Location { path, text });
            }
        }
    }

    // Decide where each goes, and note the tables that leave and enter each file.
    let mut notes = Vec::new();
    let mut edits: BTreeMap<&str, [Edit; 3]> = BTreeMap::new();
    for (key, found) in &things {
        let (kind, name, repeat) = key;
        if name.is_empty() || *repeat > 0 || found.iter().any(|places| places.len() > 1) {
            continue;
        }
        let locations = found.each_ref().map(|places| places.first().copied());
        let Some(target) = target_file(kind, locations) else { continue };
        if let [base, Some(first), Some(_)] = locations
            && first.path != target
            && base.is_none_or(|base| base.path != first.path)
        {
            notes.push(format!(
                "you put {kind} `{name}` in {}, and a teammate put it in {target}, where it stays",
                first.path
            ));
        }
        for (version, location) in locations.into_iter().enumerate() {
            let Some(location) = location else { continue };
            edits.entry(location.path).or_default()[version].removed.insert(key);
            edits.entry(target).or_default()[version].appended.push(location.text);
        }
    }

    let mut aligned = Aligned { files: LayerVersions::new(), notes };
    for (path, edits) in edits {
        let is_missing_somewhere = texts[path].contains(&None);
        let versions = aligned.files.entry(path.to_owned()).or_default();
        for ((bytes, text), edit) in versions.iter_mut().zip(&texts[path]).zip(edits) {
            if text.is_none() && edit.appended.is_empty() {
                continue;
            }
            let edited = edit.apply(text.as_deref())?;
            let is_empty = edited.parse::<Table>().ok()?.keys().all(|key| key == "format");
            // A file that a side made only for what has now left it is not needed.
            let is_needless = is_empty && is_missing_somewhere && !edit.removed.is_empty();
            *bytes = (!is_needless).then(|| edited.into_bytes());
        }
    }
    Some(aligned)
}

/// The file in which a thing must be merged, or `None` if merging file by file gets it right.
fn target_file<'a>(kind: &str, locations: [Option<Location<'a>>; 3]) -> Option<&'a str> {
    let paths: BTreeSet<&str> = locations.iter().flatten().map(|place| place.path).collect();
    if paths.len() < 2 {
        return None;
    }
    let [base, first, second] = locations;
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
    let values = |place: Location| place.text.parse::<Table>().ok().map(toml::Value::Table);
    values(one).is_some_and(|one| is_same(Some(&one), values(other).as_ref()))
}

/// What happens to one version of one file.
#[derive(Default)]
struct Edit<'a> {
    removed: BTreeSet<&'a Key>,
    /// They go at the end in every version, so that the versions agree on their order.
    appended: Vec<&'a str>,
}

impl Edit<'_> {
    fn apply(&self, text: Option<&str>) -> Option<String> {
        let new_file = format!("format = {FORMAT}\n");
        let cut = chunks::cut(text.unwrap_or(&new_file))?;
        let kept = cut.keys.iter().filter(|key| !self.removed.contains(key));
        let mut edited = String::new();
        for piece in kept.map(|key| cut.texts[key]).chain(self.appended.iter().copied()) {
            edited += piece;
            if !edited.is_empty() && !edited.ends_with('\n') {
                edited.push('\n');
            }
        }
        Some(edited)
    }
}
