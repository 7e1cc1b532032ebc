//! One stream of samples, decoded once, for any number of listeners.
//!
//! Whichever listener is in front decodes the next block onto a short loop of tape, and the others
//! copy it. That is one small packet's work at a time, so it needs no thread that could fall
//! behind. The game's thread never takes the tape's lock, and holds the clock's only for sums.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use super::clock::Clock;
use super::lock;
use crate::soundtrack::SoundDecoder;
use crate::{Film, SAMPLE_RATE};

/// Samples taken from the clock at once. A pause or a seek is heard at most this late.
const BLOCK: usize = 128;

/// Blocks kept for listeners that are behind: a sixth of a second.
const TAPE_BLOCKS: usize = 64;

/// What a player's listeners share.
pub(super) struct Broadcast {
    tape: Mutex<Tape>,
    /// How many samples the listener in front has taken.
    heard: AtomicU64,
    is_over: AtomicBool,
}

struct Tape {
    clock: Arc<Mutex<Clock>>,
    decoder: SoundDecoder,
    film_samples: u64,
    blocks: [[f32; BLOCK]; TAPE_BLOCKS],
    recorded: u64,
}

impl Broadcast {
    pub fn new(film: &Film, clock: Arc<Mutex<Clock>>) -> Option<Arc<Self>> {
        let tape = Mutex::new(Tape {
            clock,
            decoder: SoundDecoder::new(film.soundtrack()?),
            film_samples: film.samples(),
            blocks: [[0.0; BLOCK]; TAPE_BLOCKS],
            recorded: 0,
        });
        Some(Arc::new(Self { tape, heard: AtomicU64::new(0), is_over: AtomicBool::new(false) }))
    }

    pub fn end(&self) {
        self.is_over.store(true, Relaxed);
    }
}

impl Tape {
    fn record_block(&mut self) {
        let (mut from, count) = lock(&self.clock).pull(BLOCK);
        let block = &mut self.blocks[self.recorded as usize % TAPE_BLOCKS];
        let (mut rest, silence) = block.split_at_mut(count);
        silence.fill(0.0);
        while !rest.is_empty() {
            from %= self.film_samples;
            let in_this_loop = (self.film_samples - from).min(rest.len() as u64);
            let (part, after) = rest.split_at_mut(in_this_loop as usize);
            self.decoder.read(from, part);
            (from, rest) = (from + in_this_loop, after);
        }
        self.recorded += 1;
    }
}

/// A player's mono samples, for one screen. Pulling them drives the player's clock.
///
/// It starts wherever the player is when it is first pulled, is silent during a pause and after
/// the film's end, and ends when the player is dropped. A clone is another listener.
pub struct Sound {
    broadcast: Arc<Broadcast>,
    /// Its place on the tape, in samples.
    at: u64,
    has_started: bool,
    block: [f32; BLOCK],
}

impl Sound {
    pub(super) fn new(broadcast: Arc<Broadcast>) -> Self {
        let at = broadcast.heard.load(Relaxed);
        Self { broadcast, at, has_started: false, block: [0.0; BLOCK] }
    }

    /// Samples in a second.
    pub fn rate(&self) -> u32 {
        SAMPLE_RATE
    }

    fn fetch_block(&mut self) {
        let mut tape = lock(&self.broadcast.tape);
        // A newcomer joins the others closely, or their screens would echo each other.
        let allowed_lag = if self.has_started { BLOCK * (TAPE_BLOCKS - 2) } else { BLOCK / 4 };
        let heard = self.broadcast.heard.load(Relaxed);
        if self.at + (allowed_lag as u64) < heard {
            self.at = heard;
        }
        let number = self.at / BLOCK as u64;
        if number == tape.recorded {
            tape.record_block();
        }
        self.block = tape.blocks[number as usize % TAPE_BLOCKS];
        self.has_started = true;
    }
}

impl Clone for Sound {
    fn clone(&self) -> Self {
        Self::new(self.broadcast.clone())
    }
}

impl Iterator for Sound {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if self.broadcast.is_over.load(Relaxed) {
            return None;
        }
        if !self.has_started || self.at.is_multiple_of(BLOCK as u64) {
            self.fetch_block();
        }
        let sample = self.block[self.at as usize % BLOCK];
        self.at += 1;
        self.broadcast.heard.fetch_max(self.at, Relaxed);
        Some(sample)
    }
}
