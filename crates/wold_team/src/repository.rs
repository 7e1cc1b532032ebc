//! A world inside a git repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wold_core::{IoContext, Result, TextFile};
use wold_source::editing::Part;
use wold_source::{MANIFEST_FILE, SourceWorld};

use crate::git::Git;
use crate::setup;

/// A world's folder, and the repository that it is in. Paths count from that folder.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(crate) git: Git,
    /// The same, at the repository's root.
    pub(crate) root: Git,
    /// From the root to the world: empty, or ending in a slash.
    pub(crate) prefix: String,
    /// Where git keeps this work tree's own files, such as `MERGE_HEAD`.
    pub(crate) git_folder: PathBuf,
}

pub(crate) fn parts_of<'a>(paths: impl IntoIterator<Item = &'a String>) -> BTreeSet<Part> {
    paths.into_iter().filter_map(|path| Part::of(path)).collect()
}

impl Repository {
    /// Fails if the folder is in no repository.
    pub fn open(folder: &Path) -> Result<Self> {
        if !SourceWorld::exists(folder) {
            SourceWorld::open(folder)?;
        }
        let git = Git(folder.to_owned());
        let root = Git(git.line(&["rev-parse", "--show-toplevel"])?.into());
        let prefix = git.line(&["rev-parse", "--show-prefix"])?;
        let git_folder = git.line(&["rev-parse", "--absolute-git-dir"])?.into();
        Ok(Self { git, root, prefix, git_folder })
    }

    /// Whether somebody has set a world up for a team, and it lies in a clone. It runs nothing.
    pub fn is_team(folder: &Path) -> bool {
        let is_clone = |folder: &Path| folder.join(".git").exists();
        setup::storage(folder).is_some()
            && folder.join(".").canonicalize().is_ok_and(|real| real.ancestors().any(is_clone))
    }

    /// The repository of a team's world, or `None` for any other world.
    ///
    /// It fails if git is missing or refuses the clone, so that nobody takes that for having no team.
    pub fn of_team(folder: &Path) -> Result<Option<Self>> {
        Self::is_team(folder).then(|| Self::open(folder)).transpose()
    }

    /// The world's.
    pub fn folder(&self) -> &Path {
        &self.git.0
    }

    /// The world, with the last commit's `world.toml` if its own cannot be read.
    pub(crate) fn world(&self) -> Result<SourceWorld> {
        SourceWorld::open(self.folder()).or_else(|fault| {
            let text = || {
                TextFile::decode(
                    &self.folder().join(MANIFEST_FILE),
                    &self.committed("HEAD", MANIFEST_FILE).ok()??,
                )
                .ok()
            };
            text().and_then(|text| SourceWorld::from_text(self.folder(), text).ok()).ok_or(fault)
        })
    }

    pub(crate) fn blob(&self, id: &str, path: &str) -> Result<Vec<u8>> {
        self.root
            .smudged(&format!("{}{path}", self.prefix), self.git.run(&["cat-file", "blob", id])?)
    }

    pub(crate) fn committed(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let id = self
            .git
            .line(&["rev-parse", "--verify", "--quiet", &format!("{commit}:./{path}")])
            .ok();
        id.map(|id| self.blob(&id, path)).transpose()
    }

    pub(crate) fn on_disk(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.folder().join(path);
        file.is_file().then(|| std::fs::read(&file).in_file(&file)).transpose()
    }

    /// The world's files that differ across a range, or between a commit and the disk.
    pub(crate) fn differing(&self, revisions: &[&str]) -> Result<Vec<String>> {
        self.git.list(
            &[
                &["diff", "--name-only", "-z", "--no-renames", "--relative"],
                revisions,
                &["--", "."],
            ]
            .concat(),
        )
    }

    /// The files on disk that a commit does not have as they are. With no commit, that is all.
    pub(crate) fn changed_since(&self, commit: Option<&str>) -> Result<BTreeSet<String>> {
        let known = match commit {
            Some(commit) => self.differing(&[commit])?,
            None => self.git.list(&["ls-files", "-z"])?,
        };
        Ok(known
            .into_iter()
            .chain(self.git.list(&["ls-files", "-z", "--others", "--exclude-standard"])?)
            .collect())
    }

    /// The files that some commits change.
    pub(crate) fn logged(&self, commits: &[&str]) -> Result<Vec<String>> {
        let log = [
            "log",
            "--format=",
            "--name-only",
            "-z",
            "--no-renames",
            "--relative",
            "--no-show-signature",
            "--full-history",
        ];
        Ok(self
            .git
            .list(&[&log, commits, &["--", "."]].concat())?
            .iter()
            .map(|path| path.trim_start_matches('\n').into())
            .collect())
    }
}
