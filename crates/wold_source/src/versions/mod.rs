//! Compares and merges versions of a world's files. It knows nothing of git.

mod describe;
mod samples;
mod sheet;
#[cfg(test)]
mod tests;

use wold_core::{Result, TextFile};
use wold_merge::text::TomlFormat;
pub use wold_merge::{Area, Choice, Choices, Merged, Overlap, Version};
use wold_merge::{agreed, lines, text, whole};

pub use self::describe::{Change, describe};
use self::sheet::Sheet;
use crate::editing::{Part, tables};
use crate::sector::SHELVES;
use crate::{MANIFEST_FILE, SourceWorld, layers};

/// A pattern for each kind of sector file, from the world's folder.
pub fn sector_patterns() -> Vec<String> {
    SHELVES.iter().map(|shelf| format!("{}/*.{}", shelf.folder, shelf.extension)).collect()
}

/// A sector's file that adds nothing to the ground.
pub fn blank(world: &SourceWorld, path: &str) -> Option<Vec<u8>> {
    Sheet::kind(path).map(|kind| Sheet::blank(world, kind))
}

/// Whether a path is that of a TOML file.
pub fn is_text(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".toml")
}

/// Merges what two sides made of a file's `base`. With no overlap, their order makes no difference.
pub fn merge(
    world: &SourceWorld,
    path: &str,
    base: Version,
    sides: [Version; 2],
    choices: &Choices,
) -> Result<Merged> {
    if let Some(&bytes) = agreed(&base, sides.each_ref(), PartialEq::eq) {
        return Ok(Merged { bytes: bytes.map(Vec::from), overlaps: Vec::new() });
    }
    let merged = match Sheet::kind(path) {
        Some(kind) => samples::merge(world, kind, base, sides, choices)?,
        None if is_text(path) => text::merge(&WorldToml { world, path }, base, sides, choices),
        None => lines::merge(base, sides, choices),
    };
    Ok(merged.unwrap_or_else(|| whole(path, sides, choices)))
}

/// One of a world's TOML files.
struct WorldToml<'a> {
    world: &'a SourceWorld,
    path: &'a str,
}

impl TomlFormat for WorldToml<'_> {
    fn is_valid(&self, text: &str) -> bool {
        let text = TextFile { file: self.world.folder().join(self.path), text: text.into() };
        if self.path == MANIFEST_FILE {
            SourceWorld::from_text(self.world.folder(), text).is_ok()
        } else if Part::of(self.path).is_some() {
            layers::read::read(&text).is_ok()
        } else {
            text.text.parse::<toml::Table>().is_ok()
        }
    }

    /// The order of a layer's tables means nothing. That of materials and of imports does.
    fn has_ordered_tables(&self) -> bool {
        Part::of(self.path).is_none()
    }

    fn rewrite(&self, document: &mut toml_edit::DocumentMut, old: &toml::Table, new: &toml::Table) {
        tables::update(document.as_table_mut(), (old, new), false);
    }
}
