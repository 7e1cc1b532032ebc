//! The lock server, as `git lfs` shows it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use wold_core::{Error, Result};
use wold_source::editing::Part;

use crate::Repository;
use crate::git::printable;

/// `git lfs` can ask for the same wrong password for ever.
const LIMIT: Duration = Duration::from_secs(45);

/// A lock on a part of the world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// What it covers.
    pub part: Part,
    /// Who holds it.
    pub owner: String,
    /// When they took it, as the server writes that.
    pub since: String,
    /// Whether that is the user.
    pub is_mine: bool,
    pub(crate) id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    ours: Option<Vec<Row>>,
    theirs: Option<Vec<Row>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    id: String,
    path: String,
    owner: Option<Owner>,
    locked_at: String,
}

#[derive(Deserialize)]
struct Owner {
    name: String,
}

impl Repository {
    fn lfs(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let remote = format!("--remote={}", self.team_remote()?);
        self.root
            .run_with(&[&["lfs", arguments[0], &remote], &arguments[1..]].concat(), &[], LIMIT)
            .map_err(|mut fault| {
                fault.file = self.folder().into();
                fault
            })
    }

    /// All of the world's locks, in the order of their parts. If the server does not give them all, it fails.
    pub fn locks(&self) -> Result<Vec<Lock>> {
        // With --json, a failure would come as an empty list. So this asks without, and then reads what was kept.
        self.lfs(&["locks", "--verify"])?;
        self.last_seen_locks()
    }

    pub(crate) fn last_seen_locks(&self) -> Result<Vec<Lock>> {
        let reply: Reply =
            serde_json::from_slice(&self.lfs(&["locks", "--verify", "--cached", "--json"])?)
                .map_err(|error| {
                    Error::new(
                        self.folder(),
                        format!("the list of locks cannot be read: {error}"),
                        "update Git LFS to 3.0 or later",
                    )
                })?;
        let rows = [(reply.theirs, false), (reply.ours, true)]
            .into_iter()
            .flat_map(|(rows, is_mine)| rows.into_iter().flatten().map(move |row| (row, is_mine)));
        let locks = rows.filter_map(|(Row { id, path, owner, locked_at }, is_mine)| {
            let part = Part::of(
                printable(&path).to_lowercase().strip_prefix(&self.prefix.to_lowercase())?,
            )?;
            let owner = owner.map_or("somebody".into(), |owner| printable(&owner.name));
            // Pages may repeat a row.
            Some((
                (part.clone(), id.clone()),
                Lock { part, owner, since: printable(&locked_at), is_mine, id },
            ))
        });
        Ok(locks.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub(crate) fn take(&self, part: &Part) -> Result<()> {
        self.lfs(&["lock", "--", &format!("{}{}", self.prefix, part.path())]).map(drop)
    }

    pub(crate) fn give_up(&self, lock: &Lock) -> Result<()> {
        let id = format!("--id={}", lock.id);
        let forced = || self.lfs(&["unlock", "--force", &id]);
        // Some servers keep force for administrators; but without it, `git lfs` minds a file that has changed or gone.
        if lock.is_mine {
            self.lfs(&["unlock", &id]).or_else(|fault| {
                if fault.cause.starts_with("`git") { forced() } else { Err(fault) }
            })
        } else {
            forced()
        }
        .map(drop)
    }
}
