//! A world's `.gitattributes` and `.gitignore`, which the whole team shares.

use std::fs;
use std::path::Path;

use wold_core::{Result, TextFile, replace_file};
use wold_source::versions::sector_patterns;

/// The first line of Wold's block in `.gitattributes`.
const BLOCK_START: &str =
    "# Wold merges these files. In each new clone, run `wold git-setup` on this folder.";
/// The last line of Wold's block in `.gitattributes`.
const BLOCK_END: &str = "# End of Wold's attributes.";
/// Every rule that Wold writes has this attribute.
const MERGE_ATTRIBUTE: &str = "merge=wold";
/// The endings of models, textures, films, sounds and elevation files, which `--lfs` keeps in LFS.
const ASSET_EXTENSIONS: [&str; 36] = [
    "glb", "gltf", "vrm", "bin", "png", "jpg", "jpeg", "webp", "tga", "ktx2", "exr", "hdr", "tif",
    "tiff", "gif", "mp4", "m4v", "webm", "mov", "mkv", "avi", "ogv", "mpg", "m2ts", "bik", "ogg",
    "wav", "mp3", "flac", "hgt", "raw", "r16", "r32", "bil", "zip", "gz",
];
/// The files that are merged by their tables.
const TOML_PATTERNS: [&str; 5] =
    ["/world.toml", "/imports.toml", "/layers/**/*.toml", "/plants/**/*.toml", "/assets/**/*.toml"];

/// Where a team's world keeps its sector files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// In git itself.
    Git,
    /// In Git LFS.
    Lfs,
}

impl Storage {
    /// Reads the attributes of the world in `folder`. Gives `None` if it is not set up for a team.
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let text = TextFile::read(&folder.join(".gitattributes")).ok()?.text;
        let rules: Vec<&str> = text.lines().filter(|line| line.contains(MERGE_ATTRIBUTE)).collect();
        if rules.is_empty() {
            None
        } else if rules.iter().any(|rule| rule.contains("filter=lfs")) {
            Some(Self::Lfs)
        } else {
            Some(Self::Git)
        }
    }
}

/// Writes Wold's block of `.gitattributes`, in the place of an earlier one.
///
/// With `adds_lfs`, sectors and assets go into LFS. Without, each stays where it is.
pub(super) fn write_attributes(folder: &Path, adds_lfs: bool) -> Result<()> {
    let has_sectors_in_lfs = adds_lfs || Storage::of(folder) == Some(Storage::Lfs);
    let sector_filter = if has_sectors_in_lfs { " filter=lfs" } else { "" };
    // MPEG-TS shares its ending with TypeScript, so it only counts among the assets.
    let asset_patterns =
        ASSET_EXTENSIONS.map(any_case_pattern).into_iter().chain(["/assets/**/*.ts".into()]);
    let asset_rules: Vec<String> = asset_patterns
        .map(|pattern| format!("{pattern} -text diff=lfs {MERGE_ATTRIBUTE} filter=lfs"))
        .collect();

    edit_lines(&folder.join(".gitattributes"), |lines| {
        let mut block = vec![BLOCK_START.to_owned()];
        for pattern in TOML_PATTERNS {
            block.push(format!("{pattern} text=auto {MERGE_ATTRIBUTE}"));
        }
        for pattern in sector_patterns() {
            block.push(format!("/{pattern} -text diff=wold {MERGE_ATTRIBUTE}{sector_filter}"));
        }
        if adds_lfs || lines.iter().any(|line| asset_rules.contains(line)) {
            block.extend(asset_rules);
        }
        block.push(BLOCK_END.into());

        let is_in_block = |line: &String| {
            line.contains(MERGE_ATTRIBUTE) || [BLOCK_START, BLOCK_END].contains(&line.trim())
        };
        let at = lines.iter().position(is_in_block).unwrap_or(lines.len());
        lines.retain(|line| !is_in_block(line));
        lines.splice(at..at, block);
    })
}

/// Has git ignore a world's bake and Wold's scratch folder.
pub(super) fn write_ignore_rules(folder: &Path) -> Result<()> {
    edit_lines(&folder.join(".gitignore"), |lines| {
        for rule in ["/baked/", "/.wold/"] {
            if !lines.iter().any(|line| line.trim() == rule) {
                lines.push(rule.into());
            }
        }
    })
}

/// A pattern for the files with an ending, in either case: `*.[gG][lL][bB]`.
fn any_case_pattern(extension: &str) -> String {
    let mut pattern = "*.".to_owned();
    for letter in extension.chars() {
        if letter.is_ascii_lowercase() {
            pattern += &format!("[{letter}{}]", letter.to_ascii_uppercase());
        } else {
            pattern.push(letter);
        }
    }
    pattern
}

/// Edits the lines of a text file, which need not exist, and writes it if that changes any byte.
///
/// The file keeps its line ends, and becomes UTF-8, since git reads nothing else.
fn edit_lines(file: &Path, edit: impl FnOnce(&mut Vec<String>)) -> Result<()> {
    let old = if file.exists() { TextFile::read(file)?.text } else { String::new() };
    let mut lines = old.lines().map(String::from).collect();
    edit(&mut lines);

    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let new = (lines.join(line_end) + line_end).into_bytes();
    if fs::read(file).is_ok_and(|bytes| bytes == new) {
        return Ok(());
    }
    replace_file(file, &new)
}
