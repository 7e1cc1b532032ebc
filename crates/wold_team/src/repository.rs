//! A world inside a git repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wold_core::{IoContext, Result, TextFile};
use wold_source::editing::LockUnit;
use wold_source::{MANIFEST_FILE, SourceWorld};

use crate::git::Git;
use crate::setup::Storage;

/// A world's folder, and the repository that it is in. Paths count from that folder.
#[derive(Clone, Debug)]
pub struct Repository {
    /// Git, run in the world's folder.
    pub(crate) git: Git,
    /// Git, run at the repository's root.
    pub(crate) root: Git,
    /// The path from the root to the world: empty, or ending in a slash.
    pub(crate) prefix: String,
    /// Where git keeps this work tree's own files, such as `MERGE_HEAD`.
    pub(crate) git_folder: PathBuf,
}

/// The sectors and layers that some paths within a world belong to.
pub(crate) fn parts_of(paths: impl IntoIterator<Item = impl AsRef<str>>) -> BTreeSet<LockUnit> {
    paths.into_iter().filter_map(|path| LockUnit::of(path.as_ref())).collect()
}

/// Whether a path within a world is that of a layer file.
pub(crate) fn is_layer(path: &str) -> bool {
    matches!(LockUnit::of(path), Some(LockUnit::Layer(_)))
}

impl Repository {
    /// Finds the repository of the world in `folder`. It fails if there is no world or no repository.
    pub fn open(folder: &Path) -> Result<Self> {
        // A world with errors is fine here. Opening one that is not there gives the usual message.
        if !SourceWorld::exists(folder) {
            SourceWorld::open(folder)?;
        }
        let git = Git::new(folder);
        let root = Git::new(git.text(&["rev-parse", "--show-toplevel"])?);
        let prefix = git.text(&["rev-parse", "--show-prefix"])?;
        let git_folder = git.text(&["rev-parse", "--absolute-git-dir"])?.into();
        Ok(Self { git, root, prefix, git_folder })
    }

    /// Whether somebody has set a world up for a team, and it lies in a clone. It runs nothing.
    pub fn is_team(folder: &Path) -> bool {
        let is_clone = |folder: &Path| folder.join(".git").exists();
        Storage::of(folder).is_some()
            && folder.join(".").canonicalize().is_ok_and(|real| real.ancestors().any(is_clone))
    }

    /// The repository of a team's world, or `None` for any other world.
    ///
    /// It fails if git is missing or refuses the clone, so that nobody takes that for having no team.
    pub fn of_team(folder: &Path) -> Result<Option<Self>> {
        if Self::is_team(folder) { Self::open(folder).map(Some) } else { Ok(None) }
    }

    /// The world's folder.
    pub fn folder(&self) -> &Path {
        &self.git.folder
    }

    /// Opens the world, with the last commit's `world.toml` if its own cannot be read.
    pub(crate) fn world(&self) -> Result<SourceWorld> {
        SourceWorld::open(self.folder()).or_else(|error| self.committed_world().ok_or(error))
    }

    fn committed_world(&self) -> Option<SourceWorld> {
        let bytes = self.read_committed("HEAD", MANIFEST_FILE).ok()??;
        let text = TextFile::decode(&self.folder().join(MANIFEST_FILE), &bytes).ok()?;
        SourceWorld::from_text(self.folder(), text).ok()
    }

    /// A path within the world, counted from the repository's root instead.
    pub(crate) fn path_from_root(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// The id of the commit that is checked out. It fails if there is none yet.
    pub(crate) fn head(&self) -> Result<String> {
        self.git.text(&["rev-parse", "--verify", "HEAD"])
    }

    /// The content of the blob `id`, which is a version of `path`, fetched from LFS if need be.
    pub(crate) fn read_blob(&self, id: &str, path: &str) -> Result<Vec<u8>> {
        self.root.resolve_lfs_pointer(&self.path_from_root(path), self.git.blob(id)?)
    }

    /// What a commit has at a path, or `None` if it has no such file.
    pub(crate) fn read_committed(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        match self.git.text(&["rev-parse", "--verify", "--quiet", &format!("{commit}:./{path}")]) {
            Ok(id) => self.read_blob(&id, path).map(Some),
            Err(_) => Ok(None),
        }
    }

    /// What the disk has at a path, or `None` if it has no such file.
    pub(crate) fn read_on_disk(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.folder().join(path);
        if file.is_file() { std::fs::read(&file).in_file(&file).map(Some) } else { Ok(None) }
    }

    /// The world's files that differ by `git diff REVISIONS`: across a range, or from one commit to the disk.
    pub(crate) fn differing_paths(&self, revisions: &[&str]) -> Result<Vec<String>> {
        let diff = self.git.command(&["diff", "--name-only", "-z", "--no-renames", "--relative"]);
        diff.args(revisions).args(["--", "."]).list()
    }

    /// The files on disk that a commit does not have as they are. With no commit, that is all.
    pub(crate) fn changed_since(&self, commit: Option<&str>) -> Result<BTreeSet<String>> {
        let tracked = match commit {
            Some(commit) => self.differing_paths(&[commit])?,
            None => self.git.list(&["ls-files", "-z"])?,
        };
        let untracked = self.git.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(tracked.into_iter().chain(untracked).collect())
    }

    /// The sectors and layers that are changed by the commits which `git log ARGUMENTS` lists.
    pub(crate) fn parts_changed_in(&self, arguments: &[&str]) -> Result<BTreeSet<LockUnit>> {
        let log = self.git.command(&[
            "log",
            "--format=",
            "--name-only",
            "-z",
            "--no-renames",
            "--relative",
            "--no-show-signature",
            "--full-history",
        ]);
        let paths = log.args(arguments).args(["--", "."]).list()?;
        Ok(parts_of(paths.iter().map(|path| path.trim_start_matches('\n'))))
    }
}
