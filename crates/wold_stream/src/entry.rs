//! What is known of one resource.

use std::time::Duration;

use crate::Pool;

/// What a resource takes, from the start of its load until it is unloaded.
#[derive(Clone, Debug)]
pub struct Cost<K> {
    /// The pool that its memory counts in.
    pub pool: Pool,
    /// How many bytes it takes.
    pub bytes: u64,
    /// The resources that must be created before it, and must stay for as long as it does.
    pub needs: Vec<K>,
}

/// How far a resource's load has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum LoadState {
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
pub enum Residency {
    /// It is resident, and will stay.
    Ready,
    /// It fits its budget, and is loading or waiting to load.
    Pending,
    /// It was not asked for.
    Unwanted,
    /// More urgent resources leave no room for it, or for something that it needs.
    NoRoom,
    /// It, or something that it needs, cannot be read for now.
    Failed,
}

/// A report on one resource, for a resource viewer or a log.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Usage<'a, K> {
    /// The owner's name for the resource.
    pub key: K,
    /// Its pool, bytes and prerequisites.
    pub cost: &'a Cost<K>,
    /// How far its load has come.
    pub state: LoadState,
    /// Whether the owner can count on it.
    pub residency: Residency,
    /// How many holds the owner has on it, plus how many loaded resources need it.
    pub references: u32,
    /// When it was last wanted or held.
    pub last_used: Duration,
}

/// The streamer's record of one resource.
#[derive(Debug)]
pub(crate) struct Entry<K> {
    pub(crate) cost: Cost<K>,
    pub(crate) state: LoadState,
    /// Why it has no share of the budget, or `None` if it has one.
    pub(crate) refusal: Option<Residency>,
    /// How many times the owner has acquired it and not yet released it.
    pub(crate) holds: u32,
    /// How many resources that take memory need it.
    pub(crate) dependents: u32,
    pub(crate) last_used: Duration,
    /// How many of its loads have failed since one last succeeded.
    pub(crate) failures: u32,
    /// After a failure, the earliest time at which it may load again.
    pub(crate) retry_at: Duration,
    /// Whether the backend has been asked to end the load that is under way.
    pub(crate) is_cancelled: bool,
}

impl<K> Entry<K> {
    pub(crate) fn new(cost: Cost<K>, now: Duration) -> Self {
        Self {
            cost,
            state: LoadState::Waiting,
            refusal: Some(Residency::Unwanted),
            holds: 0,
            dependents: 0,
            last_used: now,
            failures: 0,
            retry_at: Duration::ZERO,
            is_cancelled: false,
        }
    }

    /// Whether it is wanted, and has a share of its pool's budget.
    pub(crate) fn is_admitted(&self) -> bool {
        self.refusal.is_none()
    }

    /// Whether its bytes count in its pool.
    pub(crate) fn takes_memory(&self) -> bool {
        matches!(self.state, LoadState::Loading | LoadState::Loaded | LoadState::Resident)
    }

    /// Whether it has finished loading, and nothing that the streamer knows of wants or needs it.
    pub(crate) fn is_evictable(&self) -> bool {
        !self.is_admitted()
            && self.holds + self.dependents == 0
            && matches!(self.state, LoadState::Loaded | LoadState::Resident)
    }

    pub(crate) fn residency(&self) -> Residency {
        if let Some(refusal) = self.refusal {
            refusal
        } else if self.state == LoadState::Resident {
            Residency::Ready
        } else if self.failures > 0 {
            // A retry counts as a failure until it succeeds, so that what shows does not flicker.
            Residency::Failed
        } else {
            Residency::Pending
        }
    }
}
