//! The files that a world's text names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;
use wold_core::{ContentId, Error, IoContext, Result};

pub(crate) const FOLDER: &str = "assets";

/// Why a written path leads to no usable file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssetFault {
    /// What is wrong.
    pub cause: String,
    /// What to do.
    pub help: &'static str,
}

/// One spelling for each path: forward slashes, and no `./`.
pub(crate) fn tidy(written: &str) -> String {
    let path = written.trim().replace('\\', "/").replace("/./", "/");
    path.trim_start_matches("./").to_owned()
}

pub(crate) fn find(world: &Path, written: &str) -> std::result::Result<PathBuf, AssetFault> {
    let fault = |cause: &str, help: &'static str| {
        Err(AssetFault { cause: format!("`{written}` {cause}"), help })
    };
    let within = PathBuf::from(tidy(written));
    let file = world.join(&within);
    let is_plain = within.components().all(|part| matches!(part, Component::Normal(_)));
    match (file.canonicalize(), world.join(".").canonicalize()) {
        (Ok(real), Ok(root)) if real.starts_with(&root) && within.is_relative() => {
            // Such a path works on Windows and macOS, and then fails on a colleague's Linux.
            let on_disk = tidy(&real.strip_prefix(&root).unwrap_or(&real).to_string_lossy());
            match on_disk != tidy(written) && on_disk.eq_ignore_ascii_case(&tidy(written)) {
                true => fault(&format!("is `{on_disk}` on disk"), "write it in the same case"),
                false => Ok(file),
            }
        }
        (Err(_), _) if is_plain => {
            fault("does not exist", "correct the path, which counts from the world's folder")
        }
        _ => {
            fault("is outside the world's folder", "copy the file into assets/, and name it there")
        }
    }
}

/// The path of `file` from `folder`, which it lies beneath, with forward slashes.
pub(crate) fn path_within(folder: &Path, file: &Path) -> String {
    let within = file.strip_prefix(folder).unwrap_or(file);
    within.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The folders that lead to a path within a world, the outermost first.
pub(crate) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Whether a path within a world is a link, or passes through one.
pub(crate) fn has_link(world: &Path, path: &str) -> bool {
    folders_of(path).chain([path]).any(|part| world.join(part).is_symlink())
}

fn is_hidden(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files beneath one of a world's folders, by their paths within the world, in order.
///
/// Hidden files, such as editors' backups, are left out. Links to folders are followed, except
/// under `assets/`, whose files must lie inside the world.
pub(crate) fn list(world: &Path, folder: &str) -> Result<Vec<String>> {
    let root = world.join(folder);
    if !root.is_dir() && !root.is_symlink() {
        return Ok(Vec::new());
    }
    let entries = WalkDir::new(&root).min_depth(1).follow_links(folder != FOLDER).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(path_within(world, entry.path())),
            // Emacs marks an open file by a hidden link that leads nowhere.
            Err(error) if error.path().is_some_and(is_hidden) => {}
            Err(error) => return Err(listing_error(&root, error)),
        }
    }
    files.sort();
    Ok(files)
}

fn listing_error(root: &Path, error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    let link_help = "correct the link, or delete it";
    match error.into_io_error() {
        None => Error::new(path, "this links to a folder that it lies in", link_help),
        Some(error) if path.is_symlink() => {
            Error::new(path, format!("this link leads nowhere: {error}"), link_help)
        }
        Some(error) => Error::new(path, error, "check the permissions of this folder"),
    }
}

/// Each set of files under a world's `assets/` that hold the same bytes.
pub fn duplicate_assets(world: &Path) -> Result<Vec<Vec<String>>> {
    let mut by_length: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for path in list(world, FOLDER)? {
        let length = fs::metadata(world.join(&path))
            .ok()
            .filter(fs::Metadata::is_file)
            .map_or(0, |file| file.len());
        by_length.entry(length).or_default().push(path);
    }
    let mut by_content: BTreeMap<ContentId, Vec<String>> = BTreeMap::new();
    for path in by_length
        .into_iter()
        .filter(|(length, paths)| *length > 0 && paths.len() > 1)
        .flat_map(|(_, paths)| paths)
    {
        let file = world.join(&path);
        by_content.entry(ContentId::of(&fs::read(&file).in_file(&file)?)).or_default().push(path);
    }
    let mut sets: Vec<Vec<String>> =
        by_content.into_values().filter(|paths| paths.len() > 1).collect();
    sets.sort();
    Ok(sets)
}
