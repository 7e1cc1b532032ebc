//! The worlds that were opened last, in the user's own settings.

use std::fs;
use std::path::{Path, PathBuf};

/// The most worlds that the list keeps.
const MAX_WORLDS: usize = 10;
/// The file that has one world's folder on each line.
const FILE_NAME: &str = "recent.txt";

fn settings_folder() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "wold")?.config_dir().to_owned())
}

/// The folders of the recent worlds that are still there, the latest first.
pub(super) fn list() -> Vec<PathBuf> {
    let text = settings_folder().and_then(|folder| fs::read_to_string(folder.join(FILE_NAME)).ok());
    let mut worlds: Vec<PathBuf> = text.unwrap_or_default().lines().map(PathBuf::from).collect();
    worlds.retain(|world| world.join(wold_source::MANIFEST_FILE).exists());
    worlds
}

/// Puts a `world` at the top of the list. Nothing depends on the list, so a failure to write it goes unsaid.
pub(super) fn add(world: &Path) {
    let Some(folder) = settings_folder() else { return };
    let mut worlds = list();
    worlds.retain(|other| other != world);
    worlds.insert(0, world.to_owned());
    worlds.truncate(MAX_WORLDS);
    let lines: Vec<String> = worlds.iter().map(|world| format!("{}\n", world.display())).collect();
    fs::create_dir_all(&folder).ok();
    wold_core::replace_file(&folder.join(FILE_NAME), lines.concat().as_bytes()).ok();
}
