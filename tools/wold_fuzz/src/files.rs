//! Reads the folders that seeds and findings are kept in.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The path from `root` and the contents of every file beneath it, in order of their paths.
pub(crate) fn read_tree(root: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry.expect("the folder can be read");
        if !entry.file_type().is_dir() {
            let path = entry.path().strip_prefix(root).expect("the walk stays beneath its root");
            files.push((path.to_owned(), fs::read(entry.path()).expect("the file can be read")));
        }
    }
    files
}
