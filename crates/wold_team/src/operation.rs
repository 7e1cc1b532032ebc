//! What git is in the middle of, and whether a sync started it.

use std::fs;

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
    /// What finishes it, once its conflicts are settled.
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

    /// What it is called, and what gives it up.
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
    pub(crate) fn has(&self, name: &str) -> bool {
        self.git_folder.join(name).exists()
    }

    /// What git is in the middle of, if anything.
    pub fn operation(&self) -> Result<Option<Operation>> {
        let starts_with = |name: &str, start: &str| {
            fs::read(self.git_folder.join(name))
                .is_ok_and(|text| text.starts_with(start.as_bytes()))
        };
        // A rebase comes first, since it leaves the files of the merges and picks that it makes.
        let operation = if self.has("rebase-apply/applying") {
            Operation::Patches
        } else if self.has("rebase-merge") || self.has("rebase-apply") {
            Operation::Rebase
        } else if self.has("MERGE_HEAD") && starts_with("MERGE_MSG", SYNC_MERGE_MESSAGE) {
            Operation::Sync
        } else if self.has("MERGE_HEAD") {
            Operation::Merge
        } else if self.has("REVERT_HEAD") || starts_with("sequencer/todo", "revert") {
            Operation::Revert
        } else if self.has("CHERRY_PICK_HEAD") || self.has("sequencer/todo") {
            Operation::CherryPick
        } else if self.has("SQUASH_MSG") && self.has_staged_changes()? {
            Operation::Squash
        } else {
            return Ok(None);
        };
        Ok(Some(operation))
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
                    self.root.0.join(path),
                    "this file has a conflict that sync did not make",
                    "settle it with `wold resolve` or with git, and sync again",
                )),
                None => Ok(()),
            },
        }
    }

    /// Whether git's "theirs" is the user's work, as in a rebase or when a stash comes back.
    pub(crate) fn is_mine_second(&self) -> bool {
        let merges = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"];
        if self.has("rebase-apply/applying") {
            return false;
        }
        self.has("rebase-merge")
            || self.has("rebase-apply")
            || !merges.iter().any(|name| self.has(name))
    }
}
