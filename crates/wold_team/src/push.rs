//! Pushes a commit, with its files in Git LFS.

use wold_core::Result;

use crate::Repository;
use crate::remote::RemoteBranch;
use crate::setup::Storage;

impl Repository {
    /// Pushes exactly this commit, whatever has been committed since it was checked.
    pub(crate) fn push(&self, commit: &str, destination: &RemoteBranch) -> Result<()> {
        // Git LFS uploads from the pre-push hook, which another program may have replaced.
        let uses_lfs =
            Storage::of(self.folder()) == Some(Storage::Lfs) || !self.root.lfs_files()?.is_empty();
        if uses_lfs {
            self.root.run(&["lfs", "push", "--", &destination.remote, commit])?;
        }
        let refspec = format!("{commit}:{}", destination.name);
        self.git.run(&["push", "--quiet", "--", &destination.remote, &refspec])
    }
}
