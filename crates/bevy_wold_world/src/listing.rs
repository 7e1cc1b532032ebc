//! A list of everything that is loaded, which the resource viewer shows.

use std::time::Duration;

use bevy::prelude::*;
use wold_stream::{LoadState, Residency, Usage};

/// Collects a row for each resource of each stream, in the frames in which someone asks.
#[derive(Resource, Debug, Default)]
pub struct ResourceListing {
    /// `Some` from a request until the rows are taken.
    pub(crate) rows: Option<Vec<ResourceRow>>,
}

impl ResourceListing {
    /// Has every stream add its rows as it next updates. Call [`Self::take`] a frame later.
    pub fn request(&mut self) {
        self.rows = Some(Vec::new());
    }

    /// The rows since [`Self::request`], or `None` if there was no request.
    pub fn take(&mut self) -> Option<Vec<ResourceRow>> {
        self.rows.take()
    }
}

/// One resource, as the resource viewer shows it.
#[derive(Clone, Debug, Default)]
pub struct ResourceRow {
    /// Which resource it is, such as a model's path or a tile's place.
    pub name: String,
    /// What sort of resource it is, such as `tile` or `texture`.
    pub kind: &'static str,
    /// How far it has come, such as `loading` or `resident`.
    pub state: &'static str,
    /// The memory that it takes.
    pub bytes: u64,
    /// How many holders and other resources keep it loaded.
    pub references: u32,
    /// How long ago it was last wanted.
    pub unused_seconds: u64,
    /// Who wants it.
    pub needed_by: String,
}

impl ResourceRow {
    /// The row of something that is loaded, in use, and under no `Streamer`.
    pub fn resident(kind: &'static str, name: String, bytes: u64, needed_by: &str) -> Self {
        Self { name, kind, state: "resident", bytes, needed_by: needed_by.into(), ..default() }
    }

    /// The row of one of a `Streamer`'s resources, which the view needs if it is wanted at all.
    pub fn of_usage<K>(usage: &Usage<K>, now: Duration, kind: &'static str, name: String) -> Self {
        let state = match (usage.state, usage.residency) {
            (LoadState::Resident, Residency::Ready) => "resident",
            (LoadState::Resident, _) => "cached",
            (_, Residency::Failed) | (LoadState::Failed, _) => "failed",
            (LoadState::Waiting, Residency::NoRoom) => "no room",
            (LoadState::Waiting, _) => "queued",
            _ => "loading",
        };
        let is_used = usage.residency == Residency::Ready;
        let is_wanted = usage.residency != Residency::Unwanted;
        Self {
            name,
            kind,
            state,
            bytes: usage.cost.bytes,
            references: usage.references,
            unused_seconds: if is_used { 0 } else { now.saturating_sub(usage.last_used).as_secs() },
            needed_by: if is_wanted { "the view".into() } else { String::new() },
        }
    }
}
