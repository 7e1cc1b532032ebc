//! The thread that decodes a few frames ahead of the clock.
//!
//! A frame's number counts on through the loops, so the start of the next loop is decoded ahead
//! like any other frame. The lock is never held while decoding.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Error, Film, VideoFrame};

/// How many frames are decoded before their time. They cover for keyframes, and for the packets
/// that also carry several hidden frames.
const FRAMES_AHEAD: usize = 6;

/// A handle to the thread, which ends soon after this is dropped.
pub(super) struct DecodeThread(Arc<FrameQueue>);

/// What the player and the thread share.
struct FrameQueue {
    /// The frames in one loop of the film.
    frame_count: u64,
    /// The highest frame number that is ever shown.
    last_number: u64,
    state: Mutex<QueueState>,
    /// Wakes the thread when there is work, and a waiting player when there is a frame.
    changed: Condvar,
}

#[derive(Default)]
struct QueueState {
    /// The frame number that the clock is at.
    wanted: u64,
    /// The frame number that the thread is working towards.
    upcoming: u64,
    /// Decoded frames with their numbers, in rising order.
    ready: VecDeque<(u64, VideoFrame)>,
    /// The index in the film of the last frame handed out.
    shown: Option<u32>,
    /// Whether any screen is visible. While none is, nothing is decoded.
    is_seen: bool,
    /// Whether there has been a seek since a frame was last asked for.
    was_sought: bool,
    /// Whether the thread should end.
    is_closed: bool,
    decoded_frames: u64,
    error: Option<Error>,
}

impl DecodeThread {
    /// Starts the thread, which sleeps until a frame is asked for.
    pub fn start(film: &Film, loops: bool) -> Self {
        let frame_count = u64::from(film.frames());
        let queue = Arc::new(FrameQueue {
            frame_count,
            last_number: if loops && frame_count > 1 { u64::MAX - 1 } else { frame_count - 1 },
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        let thread_queue = queue.clone();
        let film = film.clone();
        let worker_token = film.worker_token();
        let run = move || {
            thread_queue.decode_until_closed(&film);
            drop(worker_token);
        };
        thread::Builder::new().name("wold film".into()).spawn(run).expect("a thread can start");
        Self(queue)
    }

    /// The newest ready frame up to `number`, unless it is shown already.
    pub fn take(&self, number: u64) -> Option<VideoFrame> {
        self.0.take(&mut self.0.state.lock(), number)
    }

    /// Frame `number` itself, however long it takes, unless it is shown already.
    pub fn wait_for(&self, number: u64) -> Option<VideoFrame> {
        let index = self.0.index_of(number);
        let mut state = self.0.state.lock();
        loop {
            let frame = self.0.take(&mut state, number);
            if state.shown == Some(index) || state.error.is_some() {
                return frame;
            }
            self.0.changed.wait(&mut state);
        }
    }

    /// Stops decoding until a frame is next asked for.
    pub fn hide(&self) {
        self.0.state.lock().is_seen = false;
    }

    /// Records that the clock has jumped, so that no frame from before the jump is shown late.
    pub fn note_seek(&self) {
        self.0.state.lock().was_sought = true;
    }

    pub fn decoded_frames(&self) -> u64 {
        self.0.state.lock().decoded_frames
    }

    pub fn error(&self) -> Option<Error> {
        self.0.state.lock().error.clone()
    }
}

impl Drop for DecodeThread {
    fn drop(&mut self) {
        // The thread is not joined, since that would hold up the game for the rest of a packet.
        self.0.state.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

impl FrameQueue {
    /// The index in the film of the frame that a number stands for.
    fn index_of(&self, number: u64) -> u32 {
        (number.min(self.last_number) % self.frame_count) as u32
    }

    fn has_work(&self, state: &QueueState) -> bool {
        state.is_seen && state.ready.len() < FRAMES_AHEAD && state.upcoming <= self.last_number
    }

    /// Moves the queue on to frame `number`, and returns the newest frame that is due, if it is new.
    fn take(&self, state: &mut QueueState, number: u64) -> Option<VideoFrame> {
        let number = number.min(self.last_number);
        let was_working = self.has_work(state);
        if number < state.wanted {
            // The clock has gone back, so decoding starts again from there.
            state.ready.clear();
            state.upcoming = number;
        } else if state.was_sought || !state.is_seen {
            // A late frame is better than none during play, but after a cut it is a wrong one.
            state.ready.retain(|(ready, _)| *ready >= number);
            state.upcoming = state.upcoming.max(number);
        }
        state.wanted = number;
        state.is_seen = true;
        state.was_sought = false;

        let due_count = state.ready.partition_point(|(ready, _)| *ready <= number);
        let newest_due = state.ready.drain(..due_count).next_back();
        if !was_working && self.has_work(state) {
            self.changed.notify_all();
        }

        let (_, frame) = newest_due?;
        let shows_wanted_frame = state.shown == Some(self.index_of(number));
        if shows_wanted_frame || state.shown == Some(frame.index) {
            return None;
        }
        state.shown = Some(frame.index);
        Some(frame)
    }

    /// The thread's loop: decodes a packet at a time while there is work, and otherwise sleeps.
    fn decode_until_closed(&self, film: &Film) {
        let mut decoder = film.decode_frames();
        let mut state = self.state.lock();
        while !state.is_closed && state.error.is_none() {
            if !self.has_work(&state) {
                self.changed.wait(&mut state);
                continue;
            }
            let goal = state.upcoming;
            state.decoded_frames += 1;
            let step =
                MutexGuard::unlocked(&mut state, || decoder.step_towards(self.index_of(goal)));
            match step {
                Ok(Some(frame)) if state.upcoming == goal => {
                    state.ready.push_back((goal, frame));
                    // Skip the frames that the clock has passed meanwhile.
                    state.upcoming = state.wanted.max(goal + 1);
                }
                // The goal is still some packets away, or it has changed.
                Ok(_) => continue,
                Err(error) => state.error = Some(error),
            }
            self.changed.notify_all();
        }
    }
}
