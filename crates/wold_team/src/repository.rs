//! A world inside a git repository.

use std::collections::BTreeSet;
use std::path::Path;

use wold_core::{Error, IoContext, Result, TextFile};
use wold_source::editing::{Part, unsaved_paths};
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
}

/// The branch that the present one is shared through.
pub(crate) struct Upstream {
    pub(crate) remote: String,
    /// As the remote names it: `refs/heads/…`.
    pub(crate) branch: String,
    /// Its commit when last fetched, if it is there.
    pub(crate) commit: Option<String>,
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
        let (root, prefix) = (
            git.line(&["rev-parse", "--show-toplevel"])?,
            git.line(&["rev-parse", "--show-prefix"])?,
        );
        Ok(Self { git, root: Git(root.into()), prefix })
    }

    /// That of a world which somebody has set up for a team. For any other it runs nothing.
    pub fn of_team(folder: &Path) -> Option<Self> {
        setup::storage(folder).and_then(|_| Self::open(folder).ok())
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

    /// The parts with work that the remote lacks: unsaved, uncommitted or unpushed.
    pub(crate) fn unshared(&self) -> Result<BTreeSet<Part>> {
        let head = self.git.commit("HEAD");
        let mut paths = self.changed_since(head.as_deref())?;
        paths.extend(unsaved_paths(self.folder()));
        if head.is_some() {
            paths.extend(self.logged(&["HEAD", "--not", "--remotes"])?);
        }
        Ok(parts_of(&paths))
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

    pub(crate) fn upstream(&self) -> Result<Upstream> {
        let own = self.git.line(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok();
        let set = |key: &str| self.git.setting(&format!("branch.{}.{key}", own.as_ref()?));
        let remotes = self.git.line(&["remote"])?;
        let remote = set("remote").filter(|remote| remote != ".").or_else(|| {
            remotes
                .lines()
                .find(|name| *name == "origin")
                .or(remotes.lines().next())
                .map(String::from)
        });
        let remote = remote.ok_or_else(|| {
            Error::new(
                self.folder(),
                "the repository has no remote",
                "add one with `git remote add origin ADDRESS`",
            )
        })?;
        let branch =
            set("merge").or(own.map(|own| format!("refs/heads/{own}"))).unwrap_or_default();
        let commit = self
            .git
            .commit(&format!("refs/remotes/{remote}/{}", branch.trim_start_matches("refs/heads/")));
        Ok(Upstream { remote, branch, commit })
    }

    pub(crate) fn fetch(&self) -> Result<Upstream> {
        self.git.run(&[
            "fetch",
            "--quiet",
            "--no-recurse-submodules",
            "--",
            &self.upstream()?.remote,
        ])?;
        self.upstream()
    }

    /// Whether one of the repository's own files, such as `MERGE_HEAD`, is there.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.git.own_file(name).is_ok_and(|file| file.exists())
    }

    pub(crate) fn is_rebasing(&self) -> bool {
        self.has("rebase-merge") || self.has("rebase-apply")
    }
}
