//! What git is in the middle of, and whether a sync started it.

use std::fs;
use std::time::SystemTime;

use wold_core::{Error, Result};

use crate::Repository;

/// How the message of each merge that a sync starts begins. It tells those from the user's own.
pub(crate) const SYNC_MERGE_MESSAGE: &str = "Merge the team's work from";

/// Work of git's that has begun and is not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A merge that a sync started.
    Sync,
    /// Any other merge.
    Merge,
    /// `git merge --squash`, whose result is not committed yet.
    Squash,
    /// `git rebase`.
    Rebase,
    /// `git am`.
    Patches,
    /// `git cherry-pick`.
    CherryPick,
    /// `git revert`.
    Revert,
}

impl Operation {
    /// The command that finishes the operation, once its conflicts are settled.
    pub fn next_command(self) -> &'static str {
        match self {
            Self::Sync => "`wold sync`",
            Self::Merge | Self::Squash => "`git commit`",
            Self::Rebase => "`git rebase --continue`",
            Self::Patches => "`git am --continue`",
            Self::CherryPick => "`git cherry-pick --continue`",
            Self::Revert => "`git revert --continue`",
        }
    }

    /// What messages call the operation, and the command that gives it up.
    fn name_and_abort_command(self) -> (&'static str, &'static str) {
        match self {
            Self::Sync | Self::Merge => ("a merge", "git merge --abort"),
            Self::Squash => ("a squash merge", "git reset --merge"),
            Self::Rebase => ("a rebase", "git rebase --abort"),
            Self::Patches => ("a series of patches", "git am --abort"),
            Self::CherryPick => ("a cherry-pick", "git cherry-pick --abort"),
            Self::Revert => ("a revert", "git revert --abort"),
        }
    }
}

impl Repository {
    /// Whether one of git's own files, such as `MERGE_HEAD`, is there.
    pub(crate) fn has_git_file(&self, name: &str) -> bool {
        self.git_folder.join(name).exists()
    }

    /// What git is in the middle of, if anything.
    pub fn operation(&self) -> Result<Option<Operation>> {
        let starts_with = |name: &str, start: &str| {
            fs::read(self.git_folder.join(name))
                .is_ok_and(|text| text.starts_with(start.as_bytes()))
        };
        // A rebase comes first, since it leaves the files of the merges and picks that it makes.
        let operation = if self.has_git_file("rebase-apply/applying") {
            Operation::Patches
        } else if self.has_git_file("rebase-merge") || self.has_git_file("rebase-apply") {
            Operation::Rebase
        } else if self.has_git_file("MERGE_HEAD") && starts_with("MERGE_MSG", SYNC_MERGE_MESSAGE) {
            Operation::Sync
        } else if self.has_git_file("MERGE_HEAD") {
            Operation::Merge
        } else if self.has_git_file("REVERT_HEAD") || starts_with("sequencer/todo", "revert") {
            Operation::Revert
        } else if self.has_git_file("CHERRY_PICK_HEAD") || self.has_git_file("sequencer/todo") {
            Operation::CherryPick
        } else if self.has_git_file("SQUASH_MSG") && self.has_staged_changes()? {
            Operation::Squash
        } else {
            return Ok(None);
        };
        Ok(Some(operation))
    }

    /// When the merge under way began. It differs for one that was given up and begun again.
    pub(crate) fn merge_start(&self) -> Option<SystemTime> {
        let heads = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        heads.iter().find_map(|name| fs::metadata(self.git_folder.join(name)).ok()?.modified().ok())
    }

    fn has_staged_changes(&self) -> Result<bool> {
        Ok(!self.root.list(&["diff", "--cached", "--name-only", "-z"])?.is_empty())
    }

    /// Fails if git is in the middle of anything that a sync did not start.
    pub(crate) fn refuse_other_operations(&self) -> Result<()> {
        match self.operation()? {
            Some(Operation::Sync) => Ok(()),
            Some(operation) => {
                let (name, abort) = operation.name_and_abort_command();
                Err(Error::new(
                    self.folder(),
                    format!("git is in the middle of {name} that sync did not start"),
                    format!(
                        "finish it with {}, or give it up with `{abort}`; then sync again",
                        operation.next_command()
                    ),
                ))
            }
            // A stash that came back with conflicts leaves no other trace.
            None => match self.root.unmerged()?.into_keys().next() {
                Some(path) => Err(Error::new(
                    self.root.folder.join(path),
                    "this file has a conflict that sync did not make",
                    "settle it with `wold resolve` or with git, and sync again",
                )),
                None => Ok(()),
            },
        }
    }

    /// Whether git's "theirs" is the user's work, as in a rebase or when a stash comes back.
    pub(crate) fn is_mine_second(&self) -> bool {
        if self.has_git_file("rebase-apply/applying") {
            return false;
        }
        let is_rebase = self.has_git_file("rebase-merge") || self.has_git_file("rebase-apply");
        // A stash that comes back leaves none of these files.
        let merges = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"];
        is_rebase || !merges.iter().any(|name| self.has_git_file(name))
    }
}
