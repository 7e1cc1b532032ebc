//! The lock server, as `git lfs` shows it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use wold_core::{Error, Result};
use wold_source::editing::LockUnit;

use super::Lock;
use crate::Repository;
use crate::git::{is_unexplained, printable};

/// How long `git lfs` may run, since it can ask for the same wrong password for ever.
const TIMEOUT: Duration = Duration::from_secs(45);

/// What `git lfs locks --verify --json` prints.
#[derive(Default, Deserialize)]
#[serde(default)]
struct LockList {
    ours: Option<Vec<ServerLock>>,
    theirs: Option<Vec<ServerLock>>,
}

/// A lock on any file of the repository, as the server describes it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerLock {
    id: String,
    /// Counts from the repository's root.
    path: String,
    owner: Option<Owner>,
    locked_at: String,
}

#[derive(Deserialize)]
struct Owner {
    name: String,
}

impl ServerLock {
    /// Gives `None` unless it locks a sector or layer of the world at `prefix` in the repository.
    fn into_lock(self, prefix: &str, is_mine: bool) -> Option<Lock> {
        // Some servers ignore case.
        let path = printable(&self.path).to_lowercase();
        let part = LockUnit::of(path.strip_prefix(&prefix.to_lowercase())?)?;
        let owner = self.owner.map_or("somebody".into(), |owner| printable(&owner.name));
        Some(Lock { part, owner, since: printable(&self.locked_at), is_mine, id: self.id })
    }
}

impl Repository {
    /// Asks the server for all of the world's locks, in the order of their parts.
    ///
    /// It fails if the server does not give them all.
    pub fn locks(&self) -> Result<Vec<Lock>> {
        // With --json, a failure would come as an empty list. So this asks without, and then reads
        // what LFS has cached.
        self.lfs("locks", &["--verify"])?;
        self.last_seen_locks()
    }

    /// The world's locks as the server last listed them. It needs no network.
    pub(super) fn last_seen_locks(&self) -> Result<Vec<Lock>> {
        let json = self.lfs("locks", &["--verify", "--cached", "--json"])?;
        let list: LockList = serde_json::from_slice(&json).map_err(|error| {
            let cause = format!("the list of locks cannot be read: {error}");
            Error::new(self.folder(), cause, "update Git LFS to 3.0 or later")
        })?;

        // The server's pages may repeat a lock.
        let mut locks = BTreeMap::new();
        for (listed, is_mine) in [(list.theirs, false), (list.ours, true)] {
            for listed in listed.unwrap_or_default() {
                if let Some(lock) = listed.into_lock(&self.prefix, is_mine) {
                    locks.insert((lock.part.clone(), lock.id.clone()), lock);
                }
            }
        }
        Ok(locks.into_values().collect())
    }

    /// Asks the server to lock one part.
    pub(super) fn lock_on_server(&self, part: &LockUnit) -> Result<()> {
        self.lfs("lock", &["--", &self.path_from_root(&part.path())]).map(drop)
    }

    /// Asks the server to release one of the user's locks, or to break another's.
    pub(super) fn unlock_on_server(&self, lock: &Lock) -> Result<()> {
        let id = format!("--id={}", lock.id);
        // Some servers keep force for administrators. But without it, `git lfs` refuses to unlock
        // a file that has changed or gone.
        if lock.is_mine {
            match self.lfs("unlock", &[&id]) {
                Err(error) if is_unexplained(&error) => {}
                outcome => return outcome.map(drop),
            }
        }
        self.lfs("unlock", &["--force", &id]).map(drop)
    }

    /// Runs a subcommand of `git lfs` against the team's remote, and gives its output.
    fn lfs(&self, subcommand: &str, arguments: &[&str]) -> Result<Vec<u8>> {
        let remote = format!("--remote={}", self.team_remote()?);
        let command = self.root.command(&["lfs", subcommand, &remote]).args(arguments);
        command.timeout(TIMEOUT).output().map_err(|mut error| {
            error.file = self.folder().into();
            error
        })
    }
}
