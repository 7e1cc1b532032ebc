//! Takes locks, all or none.

use std::collections::BTreeSet;
use std::path::Path;

use wold_core::{Error, Result};
use wold_source::editing::LockUnit;

use super::{Lock, TAKEN_LOCKS};
use crate::Repository;
use crate::repository::parts_of;

/// The most locks that one claim takes, since each is a request of its own.
const MAX_LOCKS_AT_ONCE: usize = 100;

/// How a claim to some sectors and layers went.
#[derive(Clone, Debug, PartialEq)]
pub enum Claimed {
    /// The user holds them all.
    Held,
    /// Somebody else holds one, or has changed it. Nothing new is held.
    Refused(Error),
    /// The server cannot tell, or they are too many to lock. Editing may go on without locks.
    Unlocked(Error),
}

/// Locks the `paths` that a command is about to save, if the world in `folder` is a team's.
///
/// It fails if somebody else holds a part. Otherwise it gives the warnings with which to go on.
pub fn admit(folder: &Path, paths: &[String]) -> Result<Vec<Error>> {
    let repository = match Repository::of_team(folder) {
        Ok(Some(repository)) => repository,
        Ok(None) => return Ok(Vec::new()),
        Err(error) => return Ok(vec![without_locks(error)]),
    };
    let mut warnings = Vec::from_iter(repository.check_drivers().err());
    let parts = parts_of(paths);
    if !parts.is_empty() {
        match repository.claim(&parts) {
            Claimed::Held => {}
            Claimed::Refused(refusal) => return Err(refusal),
            Claimed::Unlocked(error) => warnings.push(without_locks(error)),
        }
    }
    Ok(warnings)
}

/// The warning that goes with an edit whose locks could not be asked for.
fn without_locks(mut error: Error) -> Error {
    error.cause = format!("editing goes on without locks: {}", error.cause);
    error
}

/// The first of `locks` that somebody else holds on one of `parts`.
fn held_by_other<'a>(locks: &'a [Lock], parts: &BTreeSet<LockUnit>) -> Option<&'a Lock> {
    locks.iter().find(|lock| !lock.is_mine && parts.contains(&lock.part))
}

impl Repository {
    /// Locks all of some sectors and layers, or none.
    pub fn claim(&self, parts: &BTreeSet<LockUnit>) -> Claimed {
        self.try_claim(parts).unwrap_or_else(|mut error| {
            let last_seen = self.last_seen_locks().unwrap_or_default();
            if let Some(lock) = held_by_other(&last_seen, parts) {
                error.cause += &format!("; when last seen, {} held {}", lock.owner, lock.part);
            }
            Claimed::Unlocked(error)
        })
    }

    /// Does the work of [`Self::claim`]. It fails if the server or the remote does.
    fn try_claim(&self, parts: &BTreeSet<LockUnit>) -> Result<Claimed> {
        let locks = self.locks()?;
        if let Some(lock) = held_by_other(&locks, parts) {
            return Ok(Claimed::Refused(lock.refusal(self.folder())));
        }
        let locked: BTreeSet<LockUnit> = locks.into_iter().map(|lock| lock.part).collect();
        let to_lock = parts - &locked;
        // A lock that the user took in another clone is new here too, and this one may be behind.
        let new_here = &to_lock | &(parts - &self.taken_here());
        if new_here.is_empty() {
            return Ok(Claimed::Held);
        }
        if to_lock.len() > MAX_LOCKS_AT_ONCE {
            if let Some(refusal) = self.refusal_if_behind(&new_here)? {
                return Ok(Claimed::Refused(refusal));
            }
            let cause = format!(
                "{} locks are more than the {MAX_LOCKS_AT_ONCE} that are taken at once",
                to_lock.len()
            );
            let help = "nobody holds any of them, so sync soon";
            return Ok(Claimed::Unlocked(Error::new(self.folder(), cause, help)));
        }

        // Note the locks first, since a server may grant one and die before it says so.
        let head = self.git.commit_id("HEAD");
        TAKEN_LOCKS.update(self, |taken| {
            taken.extend(new_here.iter().map(|part| (part.path(), head.clone())));
        })?;
        let refusal = match self.lock_in_order(&to_lock) {
            // Only with the locks held can nobody push these parts any more.
            Ok(()) => self.refusal_if_behind(&new_here),
            Err(error) => self.refusal_if_lost_race(parts).map(Some).ok_or(error),
        };
        if refusal != Ok(None) {
            self.release_own(&to_lock).ok();
        }
        let Some(refusal) = refusal? else { return Ok(Claimed::Held) };
        TAKEN_LOCKS.update(self, |taken| {
            for part in &new_here {
                taken.remove(&part.path());
            }
        })?;
        Ok(Claimed::Refused(refusal))
    }

    /// Everybody locks in the same order and stops at the first loss, so one of those who race wins.
    fn lock_in_order(&self, parts: &BTreeSet<LockUnit>) -> Result<()> {
        for part in parts {
            self.lock_on_server(part)?;
        }
        Ok(())
    }

    /// The refusal for a part that somebody else has locked a moment ago, if there is one.
    fn refusal_if_lost_race(&self, parts: &BTreeSet<LockUnit>) -> Option<Error> {
        let locks = self.locks().ok()?;
        held_by_other(&locks, parts).map(|lock| lock.refusal(self.folder()))
    }

    /// The refusal for a part that has work on the remote which this branch lacks, if any has.
    fn refusal_if_behind(&self, parts: &BTreeSet<LockUnit>) -> Result<Option<Error>> {
        let tips = self.fetch()?;
        let Some(head) = self.git.commit_id("HEAD") else { return Ok(None) };
        let sync = "sync first, with `wold sync` or `git pull`";
        let merge = format!("merge it first, with `git merge {}`", tips.shared.branch);
        let sources = [(&tips.upstream, sync), (&tips.destination, sync), (&tips.shared, &*merge)];
        let mut compared = BTreeSet::from([&head]);
        for (tip, help) in sources {
            let Some(theirs) = &tip.commit else { continue };
            if !compared.insert(theirs) || !self.fetch_merge_base(tip)? {
                continue;
            }
            let changed = parts_of(self.differing_paths(&[&format!("HEAD...{theirs}")])?);
            if let Some(part) = parts.intersection(&changed).next() {
                let cause = format!("{} has newer work on {part}", tip.branch);
                return Ok(Some(Error::new(self.folder().join(part.path()), cause, help)));
            }
        }
        Ok(None)
    }
}
