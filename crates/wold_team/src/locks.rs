//! Takes locks, all or none, and releases them when their work is shared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wold_core::{Error, Result};
use wold_source::editing::{Part, unsaved_paths};

use crate::remote::Tip;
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
    /// Those that stay for their work, which has not reached the team's branch.
    pub kept: Vec<Lock>,
}

/// What to tell one who wants what another holds in the world in `folder`.
pub(crate) fn refusal(folder: &Path, lock: &Lock) -> Error {
    let other =
        if matches!(lock.part, Part::Layer(_)) { "use another layer" } else { "work elsewhere" };
    Error::new(
        folder.join(lock.part.path()),
        format!("{} holds {}, since {}", lock.owner, lock.part, lock.since),
        format!("{other}, or ask them to sync; a stale lock can be broken"),
    )
}

/// The warning that goes with an edit whose locks could not be asked for.
pub(crate) fn without_locks(mut error: Error) -> Error {
    error.cause = format!("editing goes on without locks: {}", error.cause);
    error
}

/// Locks what a command is about to save, if the world in `folder` is a team's.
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

impl Repository {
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
                .map(|lock| refusal(self.folder(), lock))
        };
        let (locks, known) = (self.locks()?, self.recall::<Ledger>(LEDGER));
        if let Some(error) = rival(&locks) {
            return Ok(Claimed::Refused(error));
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

    /// The refusal for a part that has work on the remote which this branch lacks, if any has.
    fn behind(&self, parts: &BTreeSet<Part>) -> Result<Option<Error>> {
        let tips = self.fetch()?;
        let Some(head) = self.git.commit("HEAD") else { return Ok(None) };
        let sync = || "sync first, with `wold sync` or `git pull`".to_owned();
        let merge_shared = format!("merge it first, with `git merge {}`", tips.shared.branch);
        let sources =
            [(&tips.upstream, sync()), (&tips.destination, sync()), (&tips.shared, merge_shared)];
        let mut compared = BTreeSet::from([&head]);
        for (tip, help) in sources {
            let Some(theirs) = &tip.commit else { continue };
            if !compared.insert(theirs) || !self.fetch_merge_base(tip)? {
                continue;
            }
            let changed = parts_of(&self.differing(&[&format!("HEAD...{theirs}")])?);
            if let Some(part) = parts.intersection(&changed).next() {
                let cause = format!("{} has newer work on {part}", tip.branch);
                return Ok(Some(Error::new(self.folder().join(part.path()), cause, help)));
            }
        }
        Ok(None)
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

    /// The parts with work that the team's branch lacks, whichever branch that work is on.
    fn unshared(&self, shared: &Tip) -> Result<BTreeSet<Part>> {
        let head = self.git.commit("HEAD");
        let mut paths = self.changed_since(head.as_deref())?;
        paths.extend(unsaved_paths(self.folder()));
        let mut parts = parts_of(&paths);
        if let Some(head) = &head {
            parts.extend(self.unmerged_parts(head, shared, &[])?);
        }

        // Work under a lock may lie on a branch that the user has since left. Such a branch comes
        // from the commit at which the lock was taken, and the commits on it are the user's own.
        let ledger: Ledger = self.recall(LEDGER);
        let author = format!("--author=<{}>", self.author_email());
        for since in ledger.values().flatten().collect::<BTreeSet<_>>() {
            if self.git.commit(since).is_none() {
                continue;
            }
            let contains = format!("--contains={since}");
            let tips = self.git.line(&[
                "for-each-ref",
                "--format=%(objectname)",
                &contains,
                "refs/heads",
                "refs/remotes",
            ])?;
            for tip in tips.lines().collect::<BTreeSet<_>>() {
                let worked = self.unmerged_parts(tip, shared, &["--fixed-strings", &author])?;
                let is_locked_then = |part: &Part| {
                    ledger.get(&part.path()).is_some_and(|at| at.as_ref() == Some(since))
                };
                parts.extend(worked.into_iter().filter(is_locked_then));
            }
        }
        Ok(parts)
    }

    /// The address that git writes in the user's commits. It is empty if git knows none.
    fn author_email(&self) -> String {
        let identity = self.git.line(&["var", "GIT_AUTHOR_IDENT"]).unwrap_or_default();
        identity.split(['<', '>']).nth(1).unwrap_or_default().to_owned()
    }

    /// The parts that commits up to `tip` change, where the team's branch lacks that change.
    ///
    /// `filter` holds options of `git log` that narrow the commits.
    fn unmerged_parts(&self, tip: &str, shared: &Tip, filter: &[&str]) -> Result<BTreeSet<Part>> {
        let Some(shared) = &shared.commit else {
            return Ok(parts_of(&self.logged(&[filter, &[tip]].concat())?));
        };
        if tip == shared {
            return Ok(BTreeSet::new());
        }
        let changed = parts_of(&self.logged(&[filter, &[tip, "--not", shared]].concat())?);
        // A squash or a rebase brings the work over without its commits.
        let differing = parts_of(&self.differing(&[shared, tip])?);
        Ok(&changed & &differing)
    }

    /// Releases the user's locks on those of some parts whose work is all on the team's branch.
    pub(crate) fn release_shared(&self, parts: &BTreeSet<Part>, shared: &Tip) -> Result<Vec<Lock>> {
        let idle =
            if parts.is_empty() { BTreeSet::new() } else { parts - &self.unshared(shared)? };
        if idle.is_empty() {
            return Ok(Vec::new());
        }
        self.release(|lock| idle.contains(&lock.part))
    }

    /// The same as [`Self::release_shared`], after asking the remote where the team's branch is.
    pub(crate) fn release_idle(&self, parts: &BTreeSet<Part>) -> Result<Vec<Lock>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        self.release_shared(parts, &self.shared_without_fetching()?)
    }

    /// Releases the locks under which work has been committed, if all of that is on the team's branch.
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
    /// Without `force`, it fails on a named part that is another's or whose work is not shared, and releases nothing.
    pub fn unlock(&self, parts: &BTreeSet<Part>, force: bool) -> Result<Unlocked> {
        let mut locks = self.locks()?;
        let shared = self.fetch()?.shared;
        let unshared = self.unshared(&shared)?;
        locks.retain(
            |lock| if parts.is_empty() { lock.is_mine } else { parts.contains(&lock.part) },
        );
        let (released, kept): (Vec<Lock>, Vec<Lock>) = locks
            .into_iter()
            .partition(|lock| force || lock.is_mine && !unshared.contains(&lock.part));
        if let Some(lock) = kept.first().filter(|_| !parts.is_empty()) {
            let file = self.folder().join(lock.part.path());
            if lock.is_mine {
                let cause =
                    format!("your work on {} is not pushed to {}", lock.part, shared.branch);
                let help = "sync, and merge your branch if you are on one; or add --force";
                return Err(Error::new(file, cause, help));
            }
            let cause =
                refusal(self.folder(), lock).cause + ", and may have work there that is not pushed";
            let help = "ask them to sync; or, if the lock is stale, break it with --force";
            return Err(Error::new(file, cause, help));
        }
        released.iter().try_for_each(|lock| self.give_up(lock))?;
        self.remember(LEDGER, |ledger: &mut Ledger| {
            released.iter().for_each(|lock| _ = ledger.remove(&lock.part.path()))
        })?;
        Ok(Unlocked { released, kept })
    }
}
