//! One stream of samples, decoded once, for any number of listeners.
//!
//! Whichever listener is in front decodes the next block into a ring buffer, and the others
//! copy it. That is one small packet's work at a time, so it needs no thread that could fall
//! behind. The game's thread never takes the ring's lock, and holds the clock's only briefly.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

use super::clock::Clock;
use crate::soundtrack::SoundDecoder;
use crate::{Film, SAMPLE_RATE};

/// Samples taken from the clock at once. A pause or a seek is heard at most this late.
const BLOCK_SAMPLES: usize = 128;

/// Blocks kept for listeners that are behind: a sixth of a second.
const RING_BLOCKS: usize = 64;

/// What a player's listeners share.
pub(super) struct SharedSound {
    ring: Mutex<RingBuffer>,
    /// How many samples the listener in front has taken.
    lead_position: AtomicU64,
    /// Whether the player has been dropped.
    is_over: AtomicBool,
}

/// The blocks that were decoded last, and what decodes the next.
struct RingBuffer {
    clock: Arc<Mutex<Clock>>,
    decoder: SoundDecoder,
    film_samples: u64,
    blocks: [[f32; BLOCK_SAMPLES]; RING_BLOCKS],
    /// How many blocks have ever been decoded. Block `n` lies at `n % RING_BLOCKS`.
    decoded_blocks: u64,
}

impl SharedSound {
    /// The sound of a film, as `clock` plays it, or `None` if the film has no sound.
    pub fn new(film: &Film, clock: Arc<Mutex<Clock>>) -> Option<Arc<Self>> {
        let ring = Mutex::new(RingBuffer {
            clock,
            decoder: SoundDecoder::new(film.soundtrack()?),
            film_samples: film.samples(),
            blocks: [[0.0; BLOCK_SAMPLES]; RING_BLOCKS],
            decoded_blocks: 0,
        });
        Some(Arc::new(Self {
            ring,
            lead_position: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
        }))
    }

    /// Ends every listener's stream.
    pub fn end(&self) {
        self.is_over.store(true, Relaxed);
    }
}

impl RingBuffer {
    /// Pulls the next block from the clock. Whatever the clock does not give is silence.
    fn decode_block(&mut self) {
        let (mut from, count) = self.clock.lock().pull(BLOCK_SAMPLES);
        let block = &mut self.blocks[self.decoded_blocks as usize % RING_BLOCKS];
        let (mut rest, silence) = block.split_at_mut(count);
        silence.fill(0.0);
        // A block may span the end of one loop and the start of the next.
        while !rest.is_empty() {
            from %= self.film_samples;
            let in_this_loop = (self.film_samples - from).min(rest.len() as u64);
            let (part, after) = rest.split_at_mut(in_this_loop as usize);
            self.decoder.read(from, part);
            from += in_this_loop;
            rest = after;
        }
        self.decoded_blocks += 1;
    }
}

/// A player's mono samples, for one screen. Pulling them drives the player's clock.
///
/// It starts wherever the player is when it is first pulled, is silent during a pause and after
/// the film's end, and ends when the player is dropped. A clone is another listener.
pub struct Sound {
    shared: Arc<SharedSound>,
    /// The number of this listener's next sample, counted over all the blocks that have been decoded.
    position: u64,
    has_started: bool,
    /// A copy of the block that `position` lies in.
    block: [f32; BLOCK_SAMPLES],
}

impl Sound {
    pub(super) fn new(shared: Arc<SharedSound>) -> Self {
        let position = shared.lead_position.load(Relaxed);
        Self { shared, position, has_started: false, block: [0.0; BLOCK_SAMPLES] }
    }

    /// Samples in a second.
    pub fn rate(&self) -> u32 {
        SAMPLE_RATE
    }

    /// Copies the block at this listener's position, after skipping ahead if it lags too far behind.
    fn fetch_block(&mut self) {
        let mut ring = self.shared.ring.lock();
        // A newcomer joins the others closely, or their screens would echo each other.
        let allowed_lag =
            if self.has_started { BLOCK_SAMPLES * (RING_BLOCKS - 2) } else { BLOCK_SAMPLES / 4 };
        let lead_position = self.shared.lead_position.load(Relaxed);
        if self.position + (allowed_lag as u64) < lead_position {
            self.position = lead_position;
        }
        let number = self.position / BLOCK_SAMPLES as u64;
        if number == ring.decoded_blocks {
            ring.decode_block();
        }
        self.block = ring.blocks[number as usize % RING_BLOCKS];
        self.has_started = true;
    }
}

impl Clone for Sound {
    fn clone(&self) -> Self {
        Self::new(self.shared.clone())
    }
}

impl Iterator for Sound {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if self.shared.is_over.load(Relaxed) {
            return None;
        }
        if !self.has_started || self.position.is_multiple_of(BLOCK_SAMPLES as u64) {
            self.fetch_block();
        }
        let sample = self.block[self.position as usize % BLOCK_SAMPLES];
        self.position += 1;
        self.shared.lead_position.fetch_max(self.position, Relaxed);
        Some(sample)
    }
}
