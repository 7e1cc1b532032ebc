//! The thread that decodes a few frames ahead of the clock.
//!
//! A frame's number counts on through the loops, so the start of the next loop is decoded ahead
//! like any other frame. The lock is never held while decoding.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::lock;
use crate::{Error, Film, Frame};

/// Frames decoded before their time. They cover for keyframes, and for the packets that also
/// carry several hidden frames.
const AHEAD: usize = 6;

/// A handle to the thread, which ends soon after this is dropped.
pub(super) struct Pictures(Arc<Shared>);

struct Shared {
    frames: u64,
    /// The highest number that is ever shown.
    last: u64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The number that the clock is at.
    wanted: u64,
    /// The number that the thread is working towards.
    upcoming: u64,
    ready: VecDeque<(u64, Frame)>,
    /// The index of the last frame handed out.
    shown: Option<u32>,
    is_seen: bool,
    was_sought: bool,
    is_closed: bool,
    decoded: u64,
    fault: Option<Error>,
}

impl Pictures {
    pub fn start(film: &Film, loops: bool) -> Self {
        let frames = u64::from(film.frames());
        let last = if loops && frames > 1 { u64::MAX - 1 } else { frames - 1 };
        let (state, changed) = Default::default();
        let shared = Arc::new(Shared { frames, last, state, changed });
        let (for_thread, film, token) = (shared.clone(), film.clone(), film.worker_token());
        let work = move || {
            for_thread.work(&film);
            drop(token);
        };
        thread::Builder::new().name("wold film".into()).spawn(work).expect("a thread can start");
        Self(shared)
    }

    /// The newest ready frame up to `number`, unless it is shown already.
    pub fn take(&self, number: u64) -> Option<Frame> {
        self.0.take(&mut lock(&self.0.state), number)
    }

    /// Frame `number` itself, however long it takes, unless it is shown already.
    pub fn wait_for(&self, number: u64) -> Option<Frame> {
        let index = self.0.index_of(number);
        let mut state = lock(&self.0.state);
        loop {
            let frame = self.0.take(&mut state, number);
            if state.shown == Some(index) || state.fault.is_some() {
                return frame;
            }
            state = self.0.wait(state);
        }
    }

    pub fn hide(&self) {
        lock(&self.0.state).is_seen = false;
    }

    pub fn note_seek(&self) {
        lock(&self.0.state).was_sought = true;
    }

    pub fn decoded(&self) -> u64 {
        lock(&self.0.state).decoded
    }

    pub fn fault(&self) -> Option<Error> {
        lock(&self.0.state).fault.clone()
    }
}

impl Drop for Pictures {
    fn drop(&mut self) {
        // Not joined, since that would hold up the game for the rest of a packet.
        lock(&self.0.state).is_closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn index_of(&self, number: u64) -> u32 {
        (number.min(self.last) % self.frames) as u32
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
    }

    fn has_work(&self, state: &State) -> bool {
        state.is_seen && state.ready.len() < AHEAD && state.upcoming <= self.last
    }

    fn take(&self, state: &mut State, number: u64) -> Option<Frame> {
        let number = number.min(self.last);
        let was_working = self.has_work(state);
        if number < state.wanted {
            state.ready.clear();
            state.upcoming = number;
        } else if state.was_sought || !state.is_seen {
            // A late frame is better than none during play, but after a cut it is a wrong one.
            state.ready.retain(|(ready, _)| *ready >= number);
            state.upcoming = state.upcoming.max(number);
        }
        (state.wanted, state.is_seen, state.was_sought) = (number, true, false);

        let due = state.ready.partition_point(|(ready, _)| *ready <= number);
        let newest = state.ready.drain(..due).next_back().map(|(_, frame)| frame);
        if !was_working && self.has_work(state) {
            self.changed.notify_all();
        }
        let is_new = |index| state.shown != Some(index);
        let frame = newest.filter(|frame| is_new(frame.index) && is_new(self.index_of(number)))?;
        state.shown = Some(frame.index);
        Some(frame)
    }

    fn work(&self, film: &Film) {
        let mut decoder = film.decode_frames();
        let mut state = lock(&self.state);
        while !state.is_closed && state.fault.is_none() {
            if !self.has_work(&state) {
                state = self.wait(state);
                continue;
            }
            let goal = state.upcoming;
            state.decoded += 1;
            drop(state);
            let step = decoder.step_towards(self.index_of(goal));
            state = lock(&self.state);
            match step {
                Ok(Some(frame)) if state.upcoming == goal => {
                    state.ready.push_back((goal, frame));
                    state.upcoming = state.wanted.max(goal + 1);
                }
                Ok(_) => continue,
                Err(fault) => state.fault = Some(fault),
            }
            self.changed.notify_all();
        }
    }
}
