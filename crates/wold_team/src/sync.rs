//! Commits, pulls, pushes and unlocks, in one go.

use std::time::Duration;

use wold_core::{Error, Result};
use wold_source::ReadLock;

use crate::repository::Upstream;
use crate::{Conflict, Keep, Repository};

/// Somebody else may push between the pull and the push.
const ATTEMPTS: usize = 4;

/// How a sync ended.
#[derive(Clone, Debug)]
pub enum Synced {
    /// All is shared.
    Done {
        /// What happened, in words.
        news: String,
        /// Why locks could not be released.
        warning: Option<Error>,
    },
    /// These places need a choice. The next sync goes on from there.
    Stopped(Vec<Conflict>),
}

impl Repository {
    /// Shares the world's saved work, and brings in the others'. It commits nothing outside the world.
    ///
    /// With no `message`, the commit says what changed. `marks` is as for [`Self::resolve`].
    pub fn sync(&self, message: Option<&str>, marks: bool) -> Result<Synced> {
        self.check_drivers()?;
        if self.is_rebasing() || self.git.line(&["symbolic-ref", "--quiet", "HEAD"]).is_err() {
            return Err(Error::new(
                self.folder(),
                "git is on no branch, or in the middle of a rebase",
                "finish that, or switch to a branch",
            ));
        }
        if let Some(stopped) = self.finish_merge(marks)? {
            return Ok(stopped);
        }
        let mut done =
            Vec::from_iter(self.commit(message)?.map(|summary| format!("committed {summary}")));
        let start = self.git.commit("HEAD").unwrap_or_default();
        let kept = |mut fault: Error| {
            fault.cause = format!("your work is committed, but not shared: {}", fault.cause);
            fault
        };
        for attempt in 1.. {
            let upstream = self.fetch().map_err(kept)?;
            if let Some(stopped) = self.pull(&upstream, marks).map_err(kept)? {
                return Ok(stopped);
            }
            if self.git.commit("HEAD") == upstream.commit {
                break;
            }
            match self.git.run(&[
                "push",
                "--quiet",
                "--set-upstream",
                "--",
                &upstream.remote,
                &format!("HEAD:{}", upstream.branch),
            ]) {
                Ok(_) => {
                    done.push("pushed".into());
                    break;
                }
                Err(_)
                    if attempt < ATTEMPTS
                        && self.fetch().is_ok_and(|now| now.commit != upstream.commit) => {}
                Err(fault) => return Err(kept(fault)),
            }
        }
        let pulled = self.differing(&[&start, "HEAD"])?.len();
        done.extend(
            (pulled > 0).then(|| format!("pulled changes to {pulled} of the world's files")),
        );
        let released = self.release_idle(&self.taken_here());
        done.extend(released.iter().flatten().map(|lock| format!("unlocked {}", lock.part)));
        Ok(Synced::Done {
            news: if done.is_empty() { "all was in step".into() } else { done.join("; ") },
            warning: released.err(),
        })
    }

    /// Gives what was committed, if anything.
    fn commit(&self, message: Option<&str>) -> Result<Option<String>> {
        let _no_saves = ReadLock::take(self.folder());
        let changes = self.diff(None)?;
        self.git.run(&["add", "--all", "--", "."])?;
        if self.differing(&["--cached"])?.is_empty() {
            return Ok(None);
        }
        let subject = message
            .map(str::trim)
            .filter(|message| !message.is_empty())
            .map_or(format!("Change {}", changes.summary()), String::from);
        let body: String = changes
            .0
            .iter()
            .map(ToString::to_string)
            .collect::<String>()
            .lines()
            .take(200)
            .flat_map(|line| [line, "\n"])
            .collect();
        self.git.run_with(
            &["commit", "--quiet", "--file=-", "--", "."],
            format!("{subject}\n\n{body}").as_bytes(),
            Duration::MAX,
        )?;
        Ok(Some(changes.summary()))
    }

    fn pull(&self, upstream: &Upstream, marks: bool) -> Result<Option<Synced>> {
        let Some(theirs) = &upstream.commit else { return Ok(None) };
        let _no_saves = ReadLock::take(self.folder());
        let message = format!("--message=Merge the team's work from {}", upstream.remote);
        match self.git.run(&["merge", "--quiet", "--ff", "--no-edit", &message, theirs]) {
            Err(_) if self.has("MERGE_HEAD") => self.finish_merge(marks),
            outcome => outcome.map(|_| None),
        }
    }

    fn finish_merge(&self, marks: bool) -> Result<Option<Synced>> {
        let left = self.resolve(&[], Keep::Mine, marks)?;
        if !left.is_empty() {
            return Ok(Some(Synced::Stopped(left)));
        }
        if let Some(line) = self.root.list(&["ls-files", "-z", "--unmerged"])?.first() {
            let path = line.split_once('\t').map_or("", |(_, path)| path);
            return Err(Error::new(
                self.root.0.join(path),
                "both sides changed this file, which is outside the world",
                "settle it with git, and sync again",
            ));
        }
        if self.has("MERGE_HEAD") {
            self.git.run(&["commit", "--quiet", "--no-edit", "--cleanup=strip"])?;
        }
        Ok(None)
    }
}
