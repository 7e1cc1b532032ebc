//! Runs git, and asks it the questions that need no knowledge of worlds.

mod command;
mod errors;

use std::collections::BTreeMap;
use std::path::PathBuf;

use wold_core::{Error, Result};
use wold_merge::Versions;

use self::command::GitCommand;
pub(crate) use self::command::NESTED;
pub(crate) use self::errors::{is_unexplained, printable};

/// How the small file that stands for a large one in Git LFS starts.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// One version of a path in git's index.
pub(crate) struct IndexEntry {
    /// Git's mode, in octal.
    mode: String,
    /// The id of the blob, or of a submodule's commit.
    pub(crate) id: String,
    /// 0 for a merged path. Otherwise 1 is the base, 2 is ours, and 3 is theirs.
    stage: u8,
    pub(crate) path: String,
}

impl IndexEntry {
    /// Reads an entry as `git ls-files --stage` lists it.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (mode, rest) = line.split_once(' ')?;
        let (id, rest) = rest.split_once(' ')?;
        let (stage, path) = rest.split_once('\t')?;
        Some(Self {
            mode: mode.into(),
            id: id.into(),
            stage: stage.parse().ok()?,
            path: path.into(),
        })
    }

    pub(crate) fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    pub(crate) fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub(crate) fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

/// Git, run in one folder. Paths count from that folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub(crate) folder: PathBuf,
}

impl Git {
    pub(crate) fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Prepares a command that needs more than its arguments, such as input.
    pub(crate) fn command<'a>(&'a self, arguments: &[&'a str]) -> GitCommand<'a> {
        GitCommand::new(&self.folder, arguments)
    }

    /// Runs a command for its effect.
    pub(crate) fn run(&self, arguments: &[&str]) -> Result<()> {
        self.command(arguments).run()
    }

    /// Runs a command, and gives its output as text, without the last line end.
    pub(crate) fn text(&self, arguments: &[&str]) -> Result<String> {
        self.command(arguments).text()
    }

    /// Runs a command that has the option `-z`, and gives the entries that it lists.
    pub(crate) fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        self.command(arguments).list()
    }

    /// The value of one of git's settings, if it is set.
    pub(crate) fn setting(&self, name: &str) -> Option<String> {
        self.text(&["config", "--get", name]).ok()
    }

    /// The id of the commit that a revision names, if any. It may be anything that a user typed.
    pub(crate) fn commit_id(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).ok()
    }

    /// The latest commits that two commits both come from. Unrelated histories have none.
    pub(crate) fn merge_bases(&self, one: &str, other: &str) -> Vec<String> {
        let bases = self.text(&["merge-base", "--all", one, other]).unwrap_or_default();
        bases.lines().map(String::from).collect()
    }

    /// The unmerged files beneath the folder, each with the index's entries for its three versions.
    pub(crate) fn unmerged(&self) -> Result<BTreeMap<String, Versions<Option<IndexEntry>>>> {
        let mut files: BTreeMap<String, Versions<Option<IndexEntry>>> = BTreeMap::new();
        for line in self.list(&["ls-files", "-z", "--unmerged"])? {
            let Some(entry) = IndexEntry::parse(&line) else { continue };
            let versions = files.entry(entry.path.clone()).or_default();
            match entry.stage {
                1 => versions.base = Some(entry),
                2 => versions.first = Some(entry),
                _ => versions.second = Some(entry),
            }
        }
        Ok(files)
    }

    /// The tracked files whose attributes put them in Git LFS.
    pub(crate) fn lfs_files(&self) -> Result<Vec<String>> {
        self.list(&["ls-files", "-z", "--", ":(attr:filter=lfs)"])
    }

    /// Where the repository's hook with a name lies, whether or not there is one.
    pub(crate) fn hook_file(&self, name: &str) -> Result<PathBuf> {
        let hooks = self.text(&["rev-parse", "--git-path", "hooks"])?;
        Ok(self.folder.join(hooks).join(name))
    }

    /// The stored bytes of a blob, which is named by its id or as `REVISION:PATH`.
    pub(crate) fn blob(&self, name: &str) -> Result<Vec<u8>> {
        self.command(&["cat-file", "blob", name]).output()
    }

    /// The content that a version of `path` stands for if it is an LFS pointer, or else the same bytes.
    pub(crate) fn resolve_lfs_pointer(&self, path: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if !bytes.starts_with(LFS_POINTER) {
            return Ok(bytes);
        }
        let content = self.command(&["lfs", "smudge", "--", path]).input(bytes).output()?;
        if content.starts_with(LFS_POINTER) {
            return Err(Error::new(
                self.folder.join(path),
                "a version of this file is a Git LFS pointer whose content is not here",
                "run `git lfs fetch --all`, with GIT_LFS_SKIP_SMUDGE unset",
            ));
        }
        Ok(content)
    }
}
