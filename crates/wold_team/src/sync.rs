//! Commits, pulls, checks, pushes and unlocks, in one go.

use std::fs::File;

use wold_core::{Error, IoContext, Result};

use crate::remote::Tips;
use crate::{Conflict, Markers, Notify, Repository};

/// How often a sync tries to push, since somebody else may push between its pull and its push.
const MAX_ATTEMPTS: usize = 4;

/// How a sync ended.
#[derive(Clone, Debug)]
pub enum Synced {
    /// The user's work is pushed, and the team's is pulled.
    Done {
        /// What happened, in words.
        news: String,
        /// Why locks could not be released, if they could not.
        warning: Option<Error>,
    },
    /// These places need a choice. The next sync goes on from there.
    Stopped(Vec<Conflict>),
}

/// How pulling and pushing ended.
enum Exchange {
    Done { tips: Box<Tips>, has_pushed: bool },
    Stopped(Vec<Conflict>),
}

impl Repository {
    /// Shares the world's saved work, and brings in the others'.
    ///
    /// It commits nothing outside the world, and leaves alone a merge that it did not start. With
    /// no `message`, the commit says what changed.
    pub fn sync(&self, message: Option<&str>, markers: Markers, notify: Notify) -> Result<Synced> {
        self.check_drivers()?;
        let _only_sync = self.wait_for_other_syncs()?;
        self.refuse_other_operations()?;
        let branch = self.branch().ok_or_else(|| {
            Error::new(self.folder(), "git is on no branch", "switch to one with `git switch`")
        })?;

        // Go on from where the last sync stopped or died.
        self.undo_interrupted_save(notify)?;
        self.undo_interrupted_pull(notify)?;
        let conflicts = self.finish_merge(markers, notify)?;
        if !conflicts.is_empty() {
            return Ok(Synced::Stopped(conflicts));
        }

        let mut news = Vec::new();
        if let Some(summary) = self.commit(message, notify)? {
            news.push(format!("committed {summary}"));
        }
        let start = self.head()?;
        let exchange = self.exchange(&branch, markers, notify).map_err(|mut error| {
            error.cause = format!("your work is committed, but not shared: {}", error.cause);
            error
        })?;
        let (tips, has_pushed) = match exchange {
            Exchange::Done { tips, has_pushed } => (tips, has_pushed),
            Exchange::Stopped(conflicts) => return Ok(Synced::Stopped(conflicts)),
        };
        if has_pushed {
            news.push(format!("pushed to {}", tips.destination.branch));
        }
        let pulled = self.differing_paths(&[&start, "HEAD"])?.len();
        if pulled > 0 {
            news.push(format!("pulled changes to {pulled} of the world's files"));
        }

        let warning = self.unlock_after_sync(&tips, &mut news).err();
        let news = if news.is_empty() { "all was in step".into() } else { news.join("; ") };
        Ok(Synced::Done { news, warning })
    }

    /// Keeps other syncs of this work tree waiting while the result lives.
    fn wait_for_other_syncs(&self) -> Result<File> {
        let path = self.git_folder.join("wold-sync");
        let file =
            File::options().append(true).create(true).read(true).open(&path).in_file(&path)?;
        file.lock().in_file(&path)?;
        Ok(file)
    }

    /// Rolls back a save whose process died, or fails, so that half a save is never committed.
    fn undo_interrupted_save(&self, notify: Notify) -> Result<()> {
        let Some(warning) = wold_source::recover(self.folder()) else { return Ok(()) };
        // A recovery is reported once. One that fails is reported every time.
        if let Some(error) = wold_source::recover(self.folder()) {
            return Err(error);
        }
        notify(warning.cause);
        Ok(())
    }

    /// Pulls and pushes, again if somebody else gets in between.
    fn exchange(&self, branch: &str, markers: Markers, notify: Notify) -> Result<Exchange> {
        let mut tips = self.fetch()?;
        let mut attempts = 0;
        loop {
            let conflicts = self.pull_all(&tips, markers, notify)?;
            if !conflicts.is_empty() {
                return Ok(Exchange::Stopped(conflicts));
            }
            let head = self.head()?;
            if tips.destination.commit.as_ref() == Some(&head) {
                return Ok(Exchange::Done { tips: Box::new(tips), has_pushed: false });
            }

            self.refuse_new_errors(&head, &tips)?;
            attempts += 1;
            let Err(error) = self.push(&head, &tips.destination.branch) else {
                self.follow_if_unset(branch, &tips)?;
                if tips.shared.branch == tips.destination.branch {
                    tips.shared.commit = Some(head);
                }
                return Ok(Exchange::Done { tips: Box::new(tips), has_pushed: true });
            };

            // Only a push that lost a race is worth another try.
            let Ok(latest) = self.fetch() else { return Err(error) };
            let has_moved = latest.destination.commit != tips.destination.commit;
            if !has_moved || attempts == MAX_ATTEMPTS {
                return Err(error);
            }
            tips = latest;
        }
    }

    /// Merges the branch that is pushed to, and the upstream if that is another. Stops at a conflict.
    fn pull_all(&self, tips: &Tips, markers: Markers, notify: Notify) -> Result<Vec<Conflict>> {
        if tips.destination.branch != tips.upstream.branch {
            let conflicts = self.pull(&tips.destination, markers, notify)?;
            if !conflicts.is_empty() {
                return Ok(conflicts);
            }
        }
        self.pull(&tips.upstream, markers, notify)
    }

    /// Releases the locks whose work is on the team's branch, and adds to the `news`.
    fn unlock_after_sync(&self, tips: &Tips, news: &mut Vec<String>) -> Result<()> {
        for lock in self.release_shared(&self.taken_here(), &tips.shared)? {
            news.push(format!("unlocked {}", lock.part));
        }
        if tips.shared.branch != tips.destination.branch && !self.taken_here().is_empty() {
            news.push(format!("locks stay until their work is merged into {}", tips.shared.branch));
        }
        Ok(())
    }
}
