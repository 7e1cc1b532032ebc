//! A temporary folder for a test's files.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A folder that is deleted when this is dropped. Its methods take paths within it.
pub struct ScratchFolder(TempDir);

impl Default for ScratchFolder {
    fn default() -> Self {
        Self(tempfile::tempdir().expect("there is a temporary folder"))
    }
}

impl ScratchFolder {
    /// The folder itself.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The full path of something in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and any folder that it needs.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = self.path(name);
        let folder = file.parent().expect("a file lies in a folder");
        fs::create_dir_all(folder).expect("the scratch folder can be written");
        fs::write(file, bytes).expect("the scratch folder can be written");
    }

    /// A file's bytes.
    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect("the file exists")
    }

    /// Runs ffmpeg in the folder, which must succeed.
    #[track_caller]
    pub fn ffmpeg(&self, arguments: &[&str]) {
        crate::content::ffmpeg(self.root(), arguments);
    }
}
