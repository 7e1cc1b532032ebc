//! Compares and merges versions of a world's files.
//!
//! The algorithms are in `wold_merge`. This module knows which of them suits each file, how
//! sector files are decoded, and which merged texts are valid. It knows nothing of git.

mod channels;
mod describe;
mod sectors;
#[cfg(test)]
mod tests;

use toml_edit::DocumentMut;
use wold_core::{Result, TextFile};
pub use wold_merge::{Area, Choice, Choices, Merged, Overlap, Version};
use wold_merge::{TomlFormat, Versions, merge_lines, merge_toml, merge_whole};

use self::channels::SectorPath;
pub use self::describe::{Change, describe};
use crate::editing::{LockUnit, tables};
use crate::sector::SECTOR_FOLDERS;
use crate::{MANIFEST_FILE, SourceWorld, layers};

/// A glob pattern for each kind of sector file, from the world's folder.
pub fn sector_patterns() -> Vec<String> {
    SECTOR_FOLDERS
        .iter()
        .map(|folder| format!("{}/*.{}", folder.folder, folder.extension))
        .collect()
}

/// The bytes of a sector file that adds nothing to the ground, or `None` for any other path.
pub fn blank_sector_file(world: &SourceWorld, path: &str) -> Option<Vec<u8>> {
    SectorPath::parse(path).map(|file| file.encode_blank(world))
}

/// Whether a path is that of a TOML file.
pub fn is_toml(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".toml")
}

/// Merges what two sides made of the `base` of the file at `path`.
///
/// With no overlap, the order of the sides makes no difference. It fails only if a version of a
/// sector file cannot be decoded.
pub fn merge(
    world: &SourceWorld,
    path: &str,
    base: Version,
    sides: [Version; 2],
    choices: &Choices,
) -> Result<Merged> {
    let [first, second] = sides;
    let versions = Versions { base, first, second };
    if let Some(bytes) = versions.agreed() {
        return Ok(Merged { bytes: bytes.map(Vec::from), overlaps: Vec::new() });
    }
    let merged = if let Some(file) = SectorPath::parse(path) {
        sectors::merge(&file.on_its_grid(world), file, versions, choices)?
    } else if is_toml(path) {
        merge_toml(&WorldToml { world, path }, versions, choices)
    } else {
        merge_lines(versions, choices)
    };
    Ok(merged.unwrap_or_else(|| merge_whole(path, versions, choices)))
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
        } else if LockUnit::of(self.path).is_some() {
            layers::is_valid_layer(&text)
        } else {
            text.text.parse::<toml::Table>().is_ok()
        }
    }

    /// The order of a layer's tables means nothing. That of materials and of imports does.
    fn has_ordered_tables(&self) -> bool {
        LockUnit::of(self.path).is_none()
    }

    fn rewrite(&self, document: &mut DocumentMut, old: &toml::Table, new: &toml::Table) {
        tables::update(document.as_table_mut(), old, new, false);
    }
}
