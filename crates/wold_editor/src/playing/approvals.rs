//! Which play command the user has agreed to, for each world.
//!
//! That is kept in the user's own settings. A world that is pulled or downloaded brings all of its
//! folder along, so nothing in there can vouch for it.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::ContentId;

/// The play commands that may run without a question.
pub(crate) struct Approvals {
    /// The folder that holds a file for each world, with the command that was approved last.
    pub(crate) folder: Option<PathBuf>,
}

impl Default for Approvals {
    fn default() -> Self {
        let settings = directories::ProjectDirs::from("", "", "wold");
        Self { folder: settings.map(|settings| settings.config_dir().join("play")) }
    }
}

impl Approvals {
    /// Whether `command` is the one that the user last approved for the world in `world`.
    pub(crate) fn allow(&self, world: &Path, command: &str) -> bool {
        let approved = self.file(world).and_then(|file| fs::read(file).ok());
        approved.is_some_and(|approved| approved == command.as_bytes())
    }

    /// Remembers that the user has agreed to `command`. If that cannot be written, Play asks again.
    pub(crate) fn approve(&self, world: &Path, command: &str) {
        if let Some(folder) = &self.folder
            && let Some(file) = self.file(world)
        {
            fs::create_dir_all(folder).ok();
            wold_core::replace_file(&file, command.as_bytes()).ok();
        }
    }

    /// The file for the world in `world`, which is named by a hash of its path.
    fn file(&self, world: &Path) -> Option<PathBuf> {
        let world = world.canonicalize().ok()?;
        let name = ContentId::of(world.as_os_str().as_encoded_bytes()).to_string();
        Some(self.folder.as_ref()?.join(name))
    }
}
