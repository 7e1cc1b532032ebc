//! Converts between the paths in `imports.toml` and paths on disk.
//!
//! Imported files mostly lie outside their world, where `..` after a link leads elsewhere than its
//! spelling says. So these paths are resolved on the disk, and not normalised as a `WorldPath` is.

use std::path::{Component, Path, PathBuf};

/// The absolute form of a path, with no links or dots in its folders, as far as those exist.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolved_folder(folder).join(name),
        _ => path.canonicalize().unwrap_or(path),
    }
}

fn resolved_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| resolved(folder))
}

/// The file that a path in the record of the world in `folder` names. It may have either slash.
pub(super) fn from_written(folder: &Path, written: &Path) -> PathBuf {
    if written.is_absolute() {
        return written.to_owned();
    }
    resolved(&folder.join(written.to_string_lossy().replace('\\', "/")))
}

/// How the record of the world in `folder` names a file.
///
/// The path counts from that folder and has forward slashes, so that it holds in a colleague's
/// checkout. A file on another drive keeps its absolute path.
pub(super) fn to_written(folder: &Path, file: &Path) -> String {
    let folder = resolved_folder(folder);
    let file = resolved(file);
    let pairs = folder.components().zip(file.components());
    let shared = pairs.take_while(|(of_folder, of_file)| of_folder == of_file).count();
    if shared == 0 {
        return file.to_string_lossy().into();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let down = file.components().skip(shared);
    let names: Vec<_> = up.chain(down).map(|part| part.as_os_str().to_string_lossy()).collect();
    names.join("/")
}
