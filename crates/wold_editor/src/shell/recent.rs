//! The worlds that were opened last, in the user's own settings.

use std::fs;
use std::path::{Path, PathBuf};

const MOST: usize = 10;

fn file() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "wold")?.config_dir().join("recent.txt"))
}

/// Those that are still there, the latest first.
pub(super) fn list() -> Vec<PathBuf> {
    let text = file().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    text.lines()
        .map(PathBuf::from)
        .filter(|folder| folder.join(wold_source::MANIFEST_FILE).exists())
        .collect()
}

/// Nothing depends on the list, so a failure to write it goes unsaid.
pub(super) fn add(folder: &Path) {
    let Some(file) = file() else { return };
    let all = [folder.to_owned()]
        .into_iter()
        .chain(list().into_iter().filter(|other| other != folder))
        .take(MOST);
    file.parent().map(fs::create_dir_all);
    wold_core::replace_file(
        &file,
        all.map(|folder| format!("{}\n", folder.display())).collect::<String>().as_bytes(),
    )
    .ok();
}
