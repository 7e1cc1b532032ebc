//! Releases locks once their work is on the team's branch.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{Error, Result};
use wold_source::editing::{LockUnit, unsaved_paths};

use super::{Lock, TAKEN_LOCKS};
use crate::Repository;
use crate::remote::Tip;
use crate::repository::parts_of;

/// What [`Repository::unlock`] did.
#[derive(Clone, Debug, Default)]
pub struct Unlocked {
    /// The locks that are gone.
    pub released: Vec<Lock>,
    /// The locks that stay, because their work has not reached the team's branch.
    pub kept: Vec<Lock>,
}

impl Repository {
    /// Releases the locks on some parts, or all of the user's if `parts` is empty.
    ///
    /// Without `force`, it fails and releases nothing if a named part is another's, or has work
    /// that is not on the team's branch.
    pub fn unlock(&self, parts: &BTreeSet<LockUnit>, force: bool) -> Result<Unlocked> {
        let mut locks = self.locks()?;
        let shared = self.fetch()?.shared;
        let unshared = self.unshared_parts(&shared)?;
        locks.retain(
            |lock| if parts.is_empty() { lock.is_mine } else { parts.contains(&lock.part) },
        );
        let may_release = |lock: &Lock| force || (lock.is_mine && !unshared.contains(&lock.part));
        let (released, kept): (Vec<Lock>, Vec<Lock>) = locks.into_iter().partition(may_release);
        if !parts.is_empty()
            && let Some(lock) = kept.first()
        {
            return Err(self.refusal_to_unlock(lock, &shared));
        }

        for lock in &released {
            self.unlock_on_server(lock)?;
        }
        TAKEN_LOCKS.update(self, |taken| {
            for lock in &released {
                taken.remove(&lock.part.path());
            }
        })?;
        Ok(Unlocked { released, kept })
    }

    fn refusal_to_unlock(&self, lock: &Lock, shared: &Tip) -> Error {
        let mut error = lock.refusal(self.folder());
        if lock.is_mine {
            error.cause = format!("your work on {} is not pushed to {}", lock.part, shared.branch);
            error.help = "sync, and merge your branch if you are on one; or add --force".into();
        } else {
            error.cause += ", and may have work there that is not pushed";
            error.help = "ask them to sync; or, if the lock is stale, break it with --force".into();
        }
        error
    }

    /// Releases the locks under which work has been committed, if all of that is on the team's branch.
    pub fn release_pushed(&self) -> Result<Vec<Lock>> {
        let mut worked_on = BTreeSet::new();
        for (taken_at, parts) in self.taken_by_commit() {
            let range = match taken_at.and_then(|commit| self.git.commit_id(&commit)) {
                Some(commit) => format!("{commit}..HEAD"),
                None => "HEAD".to_owned(),
            };
            worked_on.extend(&parts & &self.parts_changed_in(&[&range])?);
        }
        self.release_idle(&worked_on)
    }

    /// Asks the remote where the team's branch is, and releases the user's locks on those of
    /// `parts` whose work is all on it.
    pub(crate) fn release_idle(&self, parts: &BTreeSet<LockUnit>) -> Result<Vec<Lock>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        self.release_shared(parts, &self.shared_without_fetching()?)
    }

    /// Releases the user's locks on those of `parts` whose work is all on the team's branch, `shared`.
    pub(crate) fn release_shared(
        &self,
        parts: &BTreeSet<LockUnit>,
        shared: &Tip,
    ) -> Result<Vec<Lock>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let idle = parts - &self.unshared_parts(shared)?;
        if idle.is_empty() {
            return Ok(Vec::new());
        }
        self.release_own(&idle)
    }

    /// Releases the user's locks on `parts`, whatever work is there, and gives those locks.
    pub(super) fn release_own(&self, parts: &BTreeSet<LockUnit>) -> Result<Vec<Lock>> {
        let own = self.locks()?.into_iter().filter(|lock| lock.is_mine);
        let (released, kept): (Vec<Lock>, Vec<Lock>) =
            own.partition(|lock| parts.contains(&lock.part));
        for lock in &released {
            self.unlock_on_server(lock)?;
        }
        // This also forgets the locks that somebody else has broken.
        TAKEN_LOCKS.update(self, |taken| {
            taken.retain(|path, _| kept.iter().any(|lock| lock.part.path() == *path));
        })?;
        Ok(released)
    }

    /// The parts that this clone has locked, by its last commit at the time.
    fn taken_by_commit(&self) -> BTreeMap<Option<String>, BTreeSet<LockUnit>> {
        let mut by_commit: BTreeMap<_, BTreeSet<LockUnit>> = BTreeMap::new();
        for (path, commit) in TAKEN_LOCKS.read(self) {
            by_commit.entry(commit).or_default().extend(LockUnit::of(&path));
        }
        by_commit
    }

    /// The parts with work that the team's branch lacks: unsaved, uncommitted, or on any branch.
    fn unshared_parts(&self, shared: &Tip) -> Result<BTreeSet<LockUnit>> {
        let head = self.git.commit_id("HEAD");
        let mut unshared = parts_of(self.changed_since(head.as_deref())?);
        unshared.extend(parts_of(unsaved_paths(self.folder())));
        if let Some(head) = &head {
            unshared.extend(self.parts_ahead(head, shared, &[])?);
        }

        // Work under a lock may lie on a branch that the user has since left. Such a branch comes
        // from the commit at which the lock was taken, and the commits on it are the user's own.
        let author = format!("--author=<{}>", self.author_email());
        for (taken_at, locked) in self.taken_by_commit() {
            let Some(taken_at) = taken_at.and_then(|commit| self.git.commit_id(&commit)) else {
                continue;
            };
            for tip in self.branch_tips_containing(&taken_at)? {
                let worked_on = self.parts_ahead(&tip, shared, &["--fixed-strings", &author])?;
                unshared.extend(&worked_on & &locked);
            }
        }
        Ok(unshared)
    }

    /// The last commit of each local and remote branch that has `commit` in its history.
    fn branch_tips_containing(&self, commit: &str) -> Result<BTreeSet<String>> {
        let contains = format!("--contains={commit}");
        let list =
            ["for-each-ref", "--format=%(objectname)", &contains, "refs/heads", "refs/remotes"];
        Ok(self.git.text(&list)?.lines().map(String::from).collect())
    }

    /// The address that git writes in the user's commits. It is empty if git knows none.
    fn author_email(&self) -> String {
        let identity = self.git.text(&["var", "GIT_AUTHOR_IDENT"]).unwrap_or_default();
        identity.split(['<', '>']).nth(1).unwrap_or_default().to_owned()
    }

    /// The parts that commits up to `tip` change, where the team's branch lacks that change.
    ///
    /// `filter` holds options of `git log` that narrow the commits.
    fn parts_ahead(&self, tip: &str, shared: &Tip, filter: &[&str]) -> Result<BTreeSet<LockUnit>> {
        let Some(shared) = &shared.commit else {
            return self.parts_changed_in(&[filter, &[tip]].concat());
        };
        if tip == shared {
            return Ok(BTreeSet::new());
        }
        let changed = self.parts_changed_in(&[filter, &[tip, "--not", shared]].concat())?;
        // A squash or a rebase brings the work over without its commits.
        let differing = parts_of(self.differing_paths(&[shared, tip])?);
        Ok(&changed & &differing)
    }
}
