//! What is known of one resource.

use std::time::Duration;

use crate::Pool;

/// What a resource takes, from the start of its load until it is unloaded.
#[derive(Clone, Debug)]
pub struct Cost<K> {
    /// Where it is counted.
    pub pool: Pool,
    /// How much.
    pub bytes: u64,
    /// What must be created first, and must stay for as long as it does.
    pub needs: Vec<K>,
}

/// How far a resource has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum State {
    /// It takes no memory yet.
    Waiting,
    /// A worker is reading it.
    Loading,
    /// It has been read, and is yet to be created.
    Loaded,
    /// It can be used.
    Resident,
    /// Its latest load failed.
    Failed,
}

/// Whether the owner can count on a resource. It should stop using any that is not ready, so
/// that room can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It is resident, and will stay.
    Ready,
    /// It is on its way.
    Coming,
    /// It was not asked for.
    Unwanted,
    /// More urgent resources leave no room for it, or for something that it needs.
    NoRoom,
    /// It, or something that it needs, cannot be read for now.
    Failed,
}

/// One resource, for people to look at.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage<'a, K> {
    /// Which.
    pub key: K,
    /// Its pool, bytes and prerequisites.
    pub cost: &'a Cost<K>,
    /// How far it has come.
    pub state: State,
    /// Whether it can be counted on.
    pub outlook: Outlook,
    /// The owner's holds, and the loaded resources that need it.
    pub references: u32,
    /// When it was last wanted or held.
    pub last_used: Duration,
}

#[derive(Debug)]
pub(crate) struct Entry<K> {
    pub(crate) cost: Cost<K>,
    pub(crate) state: State,
    /// Why it has no share of the budget, or `None` if it has one.
    pub(crate) refusal: Option<Outlook>,
    pub(crate) holds: u32,
    pub(crate) dependents: u32,
    pub(crate) last_used: Duration,
    pub(crate) failures: u32,
    pub(crate) retry_at: Duration,
    pub(crate) is_cancelled: bool,
}

impl<K> Entry<K> {
    pub(crate) fn new(cost: Cost<K>, now: Duration) -> Self {
        Self {
            cost,
            state: State::Waiting,
            refusal: Some(Outlook::Unwanted),
            holds: 0,
            dependents: 0,
            last_used: now,
            failures: 0,
            retry_at: Duration::ZERO,
            is_cancelled: false,
        }
    }

    pub(crate) fn is_admitted(&self) -> bool {
        self.refusal.is_none()
    }

    pub(crate) fn takes_memory(&self) -> bool {
        matches!(self.state, State::Loading | State::Loaded | State::Resident)
    }

    pub(crate) fn outlook(&self) -> Outlook {
        self.refusal.unwrap_or(match self.state {
            State::Resident => Outlook::Ready,
            // A retry counts as a failure until it succeeds, so that what shows does not flicker.
            _ if self.failures > 0 => Outlook::Failed,
            _ => Outlook::Coming,
        })
    }
}
