//! Takes locks, all or none, and releases them when their work is shared.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{Error, Result};
use wold_source::editing::Part;

use crate::repository::parts_of;
use crate::{Lock, Repository};

const LEDGER: &str = "locks.json";
/// Each lock is a request of its own.
const MOST_AT_ONCE: usize = 100;

/// By the path of each lock that this clone has taken, its last commit at the time.
type Ledger = BTreeMap<String, Option<String>>;

/// How a claim went.
#[derive(Clone, Debug, PartialEq)]
pub enum Claimed {
    /// The user holds them all.
    Held,
    /// Somebody else holds one, or has changed it. Nothing new is held.
    Refused(Error),
    /// Nobody can tell, or they are too many to lock.
    Unlocked(Error),
}

/// What unlocking did.
#[derive(Clone, Debug, Default)]
pub struct Unlocked {
    /// The locks that are gone.
    pub released: Vec<Lock>,
    /// Those that stay for their work, which is not pushed.
    pub kept: Vec<Lock>,
}

impl Repository {
    /// What to tell one who wants what another holds.
    pub fn refusal(&self, lock: &Lock) -> Error {
        let other = if matches!(lock.part, Part::Layer(_)) {
            "use another layer"
        } else {
            "work elsewhere"
        };
        Error::new(
            self.folder().join(lock.part.path()),
            format!("{} holds {}, since {}", lock.owner, lock.part, lock.since),
            format!("{other}, or ask them to sync; a stale lock can be broken"),
        )
    }

    /// Locks all of some parts, or none.
    pub fn claim(&self, parts: &BTreeSet<Part>) -> Claimed {
        self.try_claim(parts).unwrap_or_else(|mut fault| {
            if let Some(lock) = self
                .last_seen_locks()
                .unwrap_or_default()
                .iter()
                .find(|lock| !lock.is_mine && parts.contains(&lock.part))
            {
                fault.cause += &format!("; when last seen, {} held {}", lock.owner, lock.part);
            }
            Claimed::Unlocked(fault)
        })
    }

    fn try_claim(&self, parts: &BTreeSet<Part>) -> Result<Claimed> {
        let rival = |locks: &[Lock]| {
            locks
                .iter()
                .find(|lock| !lock.is_mine && parts.contains(&lock.part))
                .map(|lock| self.refusal(lock))
        };
        let (locks, known) = (self.locks()?, self.recall::<Ledger>(LEDGER));
        if let Some(refusal) = rival(&locks) {
            return Ok(Claimed::Refused(refusal));
        }
        let wanted: BTreeSet<&Part> =
            parts.iter().filter(|part| locks.iter().all(|lock| lock.part != **part)).collect();
        let new: BTreeSet<Part> = parts
            .iter()
            .filter(|part| wanted.contains(part) || !known.contains_key(&part.path()))
            .cloned()
            .collect();
        if new.is_empty() {
            return Ok(Claimed::Held);
        }
        if wanted.len() > MOST_AT_ONCE {
            let cause = format!(
                "{} locks are more than the {MOST_AT_ONCE} that are taken at once",
                wanted.len()
            );
            return Ok(self.behind(&new)?.map_or(
                Claimed::Unlocked(Error::new(
                    self.folder(),
                    cause,
                    "nobody holds any of them, so sync soon",
                )),
                Claimed::Refused,
            ));
        }
        // Noted first, since a server may grant a lock and die before it says so.
        let head = self.git.commit("HEAD");
        self.remember(LEDGER, |ledger: &mut Ledger| {
            ledger.extend(new.iter().map(|part| (part.path(), head.clone())))
        })?;
        // Everybody goes in the same order and stops at the first loss, so one of those who race wins.
        let outcome = match wanted.iter().try_for_each(|part| self.take(part)) {
            Err(fault) => self.locks().ok().and_then(|locks| rival(&locks)).map(Some).ok_or(fault),
            // Only now can nobody push these any more.
            Ok(()) => self.behind(&new),
        };
        if outcome != Ok(None) {
            self.release(|lock| wanted.contains(&lock.part)).ok();
        }
        if let Ok(Some(_)) = outcome {
            self.remember(LEDGER, |ledger: &mut Ledger| {
                new.iter().for_each(|part| _ = ledger.remove(&part.path()))
            })?;
        }
        Ok(outcome?.map_or(Claimed::Held, Claimed::Refused))
    }

    fn behind(&self, parts: &BTreeSet<Part>) -> Result<Option<Error>> {
        let Some(theirs) = self.fetch()?.commit.filter(|_| self.git.commit("HEAD").is_some())
        else {
            return Ok(None);
        };
        let changed = parts_of(&self.differing(&[&format!("HEAD...{theirs}")])?);
        Ok(parts.intersection(&changed).next().map(|part| {
            Error::new(
                self.folder().join(part.path()),
                format!("the remote has newer work on {part}"),
                "sync first, with `wold sync` or `git pull`",
            )
        }))
    }

    fn release(&self, is_due: impl Fn(&Lock) -> bool) -> Result<Vec<Lock>> {
        let (due, kept): (Vec<Lock>, Vec<Lock>) =
            self.locks()?.into_iter().filter(|lock| lock.is_mine).partition(is_due);
        due.iter().try_for_each(|lock| self.give_up(lock))?;
        self.remember(LEDGER, |ledger: &mut Ledger| {
            ledger.retain(|path, _| kept.iter().any(|lock| lock.part.path() == *path))
        })?;
        Ok(due)
    }

    /// The parts that this clone has locked, as far as it knows.
    pub(crate) fn taken_here(&self) -> BTreeSet<Part> {
        parts_of(self.recall::<Ledger>(LEDGER).keys())
    }

    /// Releases the user's locks on those of some parts that have no work left to push.
    pub(crate) fn release_idle(&self, parts: &BTreeSet<Part>) -> Result<Vec<Lock>> {
        let idle = if parts.is_empty() { BTreeSet::new() } else { parts - &self.unshared()? };
        if idle.is_empty() {
            Ok(Vec::new())
        } else {
            self.release(|lock| idle.contains(&lock.part))
        }
    }

    /// Releases the locks under which work has been committed, if all of that is pushed.
    pub fn release_pushed(&self) -> Result<Vec<Lock>> {
        let (ledger, mut worked) = (self.recall::<Ledger>(LEDGER), BTreeSet::new());
        for since in ledger.values().collect::<BTreeSet<_>>() {
            let range = since
                .as_ref()
                .and_then(|since| self.git.commit(since))
                .map_or("HEAD".into(), |since| format!("{since}..HEAD"));
            worked.extend(
                parts_of(&self.logged(&[&range])?)
                    .into_iter()
                    .filter(|part| ledger.get(&part.path()) == Some(since)),
            );
        }
        self.release_idle(&worked)
    }

    /// Releases locks on some parts, or with none all of the user's.
    ///
    /// Without `force`, it fails on a named part that is another's or whose work is not pushed, and releases nothing.
    pub fn unlock(&self, parts: &BTreeSet<Part>, force: bool) -> Result<Unlocked> {
        let (mut locks, unshared) = (self.locks()?, self.unshared()?);
        locks.retain(
            |lock| if parts.is_empty() { lock.is_mine } else { parts.contains(&lock.part) },
        );
        let (released, kept): (Vec<Lock>, Vec<Lock>) = locks
            .into_iter()
            .partition(|lock| force || lock.is_mine && !unshared.contains(&lock.part));
        if let Some(lock) = kept.first().filter(|_| !parts.is_empty()) {
            let (cause, mend) = match lock.is_mine {
                true => (
                    format!("your work on {} is not pushed", lock.part),
                    "sync, which releases it; or add --force",
                ),
                false => (
                    self.refusal(lock).cause + ", and may have work there that is not pushed",
                    "ask them to sync; or, if the lock is stale, break it with --force",
                ),
            };
            return Err(Error::new(self.folder().join(lock.part.path()), cause, mend));
        }
        released.iter().try_for_each(|lock| self.give_up(lock))?;
        self.remember(LEDGER, |ledger: &mut Ledger| {
            released.iter().for_each(|lock| _ = ledger.remove(&lock.part.path()))
        })?;
        Ok(Unlocked { released, kept })
    }

    /// Locks what a command is about to save. Gives the warnings with which it may go on.
    pub fn admit(&self, paths: &[String]) -> Result<Vec<Error>> {
        let (mut warnings, parts) = (Vec::from_iter(self.check_drivers().err()), parts_of(paths));
        match if parts.is_empty() { Claimed::Held } else { self.claim(&parts) } {
            Claimed::Held => {}
            Claimed::Refused(refusal) => return Err(refusal),
            Claimed::Unlocked(mut fault) => {
                fault.cause = format!("editing goes on without locks: {}", fault.cause);
                warnings.push(fault);
            }
        }
        Ok(warnings)
    }
}
