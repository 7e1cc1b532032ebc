//! The `.meta` files that let a pack load from any static web server.
//!
//! Before Bevy loads a file it asks for `FILE.meta`, and goes on only if that exists or the answer is
//! 404. Some hosts answer 403, or send their index page. So a pack has one for each file that Wold's
//! own loaders read.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;
use wold_core::{Error, Result, replace_file};
use wold_format::{DATA_FOLDER, MANIFEST_FILE};
use wold_material::{BakedMaterial, BakedTexture, FILM_EXTENSION};

/// The text of a file's `.meta` file, if one of Wold's loaders reads such files.
///
/// Packs hold the loaders' names, which `#[type_path]` pins.
fn meta_text_for(file: &Path) -> Option<String> {
    let loader = match file.extension()?.to_str()? {
        "wold" => "ManifestLoader",
        BakedMaterial::EXTENSION => "MaterialLoader",
        BakedTexture::EXTENSION => "BakedTextureLoader",
        FILM_EXTENSION => "FilmLoader",
        _ => return None,
    };
    let action = format!("Load(loader: \"bevy_wold::{loader}\", settings: ())");
    Some(format!("(meta_format_version: \"1.0\", asset: {action})\n"))
}

/// The length of a file's `.meta` file, and whether that has just been written.
pub(crate) struct MetaFile {
    pub(crate) bytes: u64,
    pub(crate) is_new: bool,
}

/// Gives `file` its `.meta` file, unless it needs none. One that a user has put there stays.
pub(crate) fn write_meta_file(file: &Path) -> Result<Option<MetaFile>> {
    let Some(text) = meta_text_for(file) else {
        return Ok(None);
    };
    let meta_file = file.with_added_extension("meta");
    let is_new = !meta_file.exists() || is_cut_short(&meta_file);
    if is_new {
        replace_file(&meta_file, text.as_bytes())?;
    }
    Ok(Some(MetaFile { bytes: text.len() as u64, is_new }))
}

/// Whether a file is a `.meta` file as [`write_meta_file`] writes it.
pub(crate) fn is_meta_file(file: &Path) -> bool {
    file.extension() == Some("meta".as_ref())
        && meta_text_for(&file.with_extension(""))
            .is_some_and(|text| fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes()))
}

/// An error for each of Wold's `.meta` files in a pack's folder that lacks its end, as after a broken copy.
pub fn check_meta_files(folder: &Path) -> Vec<Error> {
    let data = WalkDir::new(folder.join(DATA_FOLDER)).into_iter().flatten();
    let of_manifest = folder.join(MANIFEST_FILE).with_added_extension("meta");
    data.map(walkdir::DirEntry::into_path)
        .chain([of_manifest])
        .filter(|file| file.extension() == Some("meta".as_ref()) && is_cut_short(file))
        .map(|file| Error::new(file, "this file is cut short", "pack the world again"))
        .collect()
}

/// Whether a `.meta` file holds only the start of what [`write_meta_file`] writes there.
fn is_cut_short(meta_file: &Path) -> bool {
    let Some(text) = meta_text_for(&meta_file.with_extension("")) else { return false };
    fs::read(meta_file)
        .is_ok_and(|bytes| bytes.len() < text.len() && text.as_bytes().starts_with(&bytes))
}
