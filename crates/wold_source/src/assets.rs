//! The files that a world's text names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;
use wold_core::{ContentId, Error, ErrorKind, IoContext, Result, WorldPath};

/// The folder of a world that holds its models, textures and sounds.
pub(crate) const FOLDER: &str = "assets";

/// Why a written path leads to no usable file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssetError {
    /// What sort of error it is: [`ErrorKind::NotFound`] if there is no such file.
    pub kind: ErrorKind,
    /// What is wrong.
    pub cause: String,
    /// What the user can do about it.
    pub help: &'static str,
}

/// The name by which a bake knows the file at a `written` path: with forward slashes, and no `./`.
///
/// Games and players' saves look models up by this name, so it must never change. That is why it
/// keeps `//` and `..`, unlike a [`WorldPath`]. Use a `WorldPath` to compare two paths.
pub(crate) fn baked_name(written: &str) -> String {
    let path = written.trim().replace('\\', "/").replace("/./", "/");
    path.trim_start_matches("./").to_owned()
}

/// Whether a file is a glTF model, by its extension.
pub fn is_model(file: impl AsRef<Path>) -> bool {
    let extension = file.as_ref().extension().unwrap_or_default();
    ["glb", "gltf", "vrm"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The file on disk that a `written` path names. It must exist, inside the `world`'s folder.
pub(crate) fn find(world: &Path, written: &str) -> std::result::Result<PathBuf, AssetError> {
    let error = |kind: ErrorKind, cause: &str, help: &'static str| AssetError {
        kind,
        cause: format!("`{written}` {cause}"),
        help,
    };
    let outside = || {
        let help = "copy the file into assets/, and name it there";
        error(ErrorKind::Invalid, "is outside the world's folder", help)
    };

    // The disk resolves `..`, since the folder before it may be a link.
    let name = baked_name(written);
    let path = Path::new(&name);
    let file = world.join(path);
    let real_file = file.canonicalize().map_err(|cause| match cause.kind() {
        _ if !is_plain(path) => outside(),
        std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
            let help = "correct the path, which counts from the world's folder";
            error(ErrorKind::NotFound, "does not exist", help)
        }
        _ => {
            let help = "check the file's name, and the permissions of its folders";
            error(ErrorKind::NotFound, &format!("cannot be opened: {cause}"), help)
        }
    })?;
    let real_world = world.join(".").canonicalize().map_err(|_| outside())?;
    let on_disk = WorldPath::within(&real_world, &real_file).ok_or_else(outside)?;
    if !path.is_relative() {
        return Err(outside());
    }

    // A path in the wrong case works on Windows and macOS, and then fails on a colleague's Linux.
    if on_disk.as_str() != name && on_disk.eq_ignore_ascii_case(&name) {
        let cause = format!("is `{on_disk}` on disk");
        return Err(error(ErrorKind::Invalid, &cause, "write it in the same case"));
    }
    Ok(file)
}

/// Whether a path is made of names alone, with no root, drive or `..`.
pub(crate) fn is_plain(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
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

/// Explains an error that came up while the folder `root` was being listed.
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
    // Only files of the same length need to be read.
    let mut by_length: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for path in list(world, FOLDER)? {
        if let Ok(metadata) = fs::metadata(world.join(&path))
            && metadata.is_file()
            && metadata.len() > 0
        {
            by_length.entry(metadata.len()).or_default().push(path);
        }
    }
    let mut by_content: BTreeMap<ContentId, Vec<String>> = BTreeMap::new();
    for path in by_length.into_values().filter(|paths| paths.len() > 1).flatten() {
        let file = world.join(&path);
        let bytes = fs::read(&file).in_file(&file)?;
        by_content.entry(ContentId::of(&bytes)).or_default().push(path);
    }
    let mut sets: Vec<Vec<String>> =
        by_content.into_values().filter(|paths| paths.len() > 1).collect();
    sets.sort();
    Ok(sets)
}
