//! Pushes a commit, with its files in Git LFS.

use wold_core::Result;

use crate::git::LIST_LFS_FILES;
use crate::remote::RemoteBranch;
use crate::{Repository, setup};

impl Repository {
    /// Pushes exactly this commit, whatever has been committed since it was checked.
    pub(crate) fn push(&self, commit: &str, destination: &RemoteBranch) -> Result<()> {
        // Git LFS uploads from the pre-push hook, which another program may have replaced.
        let uses_lfs = setup::storage(self.folder()) == Some(true)
            || !self.root.list(&LIST_LFS_FILES)?.is_empty();
        if uses_lfs {
            self.root.run(&["lfs", "push", "--", &destination.remote, commit])?;
        }
        let refspec = format!("{commit}:{}", destination.name);
        self.git.run(&["push", "--quiet", "--", &destination.remote, &refspec]).map(drop)
    }
}
