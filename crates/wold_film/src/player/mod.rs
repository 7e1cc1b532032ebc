//! Plays a film: one clock, one thread for the pictures, and any number of listeners.

mod clock;
mod pictures;
mod sound;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::clock::Clock;
use self::pictures::Pictures;
use self::sound::Broadcast;
pub use self::sound::Sound;
use crate::{Error, Film, Frame, SAMPLE_RATE};

/// Where a looping film stops: after millennia, and far from overflow.
const NEVER: u64 = 1 << 53;

/// A film being played, on any number of screens.
///
/// While something pulls a [`Sound`], that is the clock. Otherwise the seconds given to
/// [`update`](Self::update) are. Dropping the player ends its thread and its sounds.
pub struct Player {
    film: Film,
    loops: bool,
    clock: Arc<Mutex<Clock>>,
    pictures: Pictures,
    broadcast: Option<Arc<Broadcast>>,
}

impl Player {
    /// Plays from the start. No picture is decoded until one is asked for.
    pub fn new(film: Film, loops: bool) -> Self {
        let clock = Arc::new(Mutex::new(Clock::new(if loops { NEVER } else { film.samples() })));
        let broadcast = Broadcast::new(&film, clock.clone());
        Self { pictures: Pictures::start(&film, loops), film, loops, clock, broadcast }
    }

    /// What it plays.
    pub fn film(&self) -> &Film {
        &self.film
    }

    /// Lets `seconds` pass, and gives a frame if the one shown should change. It never waits.
    ///
    /// Call it once in each of the game's frames. While no screen `is_seen`, time and sound go on
    /// but no pictures are decoded.
    pub fn update(&mut self, seconds: f64, is_seen: bool) -> Option<Frame> {
        lock(&self.clock).pass(seconds);
        if !is_seen {
            self.pictures.hide();
            return None;
        }
        self.pictures.take(self.frame_number())
    }

    /// Waits for the exact frame of the present position, and gives it unless it is the last one
    /// given. It counts as being seen, and gives up at a [`fault`](Self::fault).
    pub fn wait_for_frame(&mut self) -> Option<Frame> {
        self.pictures.wait_for(self.frame_number())
    }

    /// Another listener, if the film has sound.
    pub fn sound(&self) -> Option<Sound> {
        self.broadcast.clone().map(Sound::new)
    }

    /// Holds the picture and silences the sound.
    pub fn pause(&mut self) {
        lock(&self.clock).set_paused(true);
    }

    /// Goes on after a pause.
    pub fn resume(&mut self) {
        lock(&self.clock).set_paused(false);
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        lock(&self.clock).is_paused()
    }

    /// Whether a film that does not loop has reached its end, where its last frame stays.
    pub fn has_ended(&self) -> bool {
        lock(&self.clock).has_ended()
    }

    /// Goes to so many seconds from the start. Beyond the end, a loop wraps and others stop.
    pub fn seek(&mut self, seconds: f64) {
        let sample = (seconds * f64::from(SAMPLE_RATE)).round() as u64;
        lock(&self.clock).seek(self.within_film(sample));
        self.pictures.note_seek();
    }

    /// Seconds from the start of the film, in the present loop.
    pub fn position(&self) -> f64 {
        self.within_film(lock(&self.clock).now()) as f64 / f64::from(SAMPLE_RATE)
    }

    /// How many frames the thread has set about decoding, shown or not.
    pub fn decoded_frames(&self) -> u64 {
        self.pictures.decoded()
    }

    /// Why the picture has stopped, if a frame could not be decoded.
    pub fn fault(&self) -> Option<Error> {
        self.pictures.fault()
    }

    fn within_film(&self, sample: u64) -> u64 {
        if self.loops { sample % self.film.samples() } else { sample.min(self.film.samples()) }
    }

    /// The frame that is due, counted on through the loops.
    fn frame_number(&self) -> u64 {
        // One sample more, so that rounding cannot leave a seek to a frame's start just short.
        let sample = u128::from(lock(&self.clock).now()) + 1;
        (sample * u128::from(self.film.frames()) / u128::from(self.film.samples())) as u64
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        if let Some(broadcast) = &self.broadcast {
            broadcast.end();
        }
    }
}

/// Ignores poison, so that a panic on the audio thread does not spread to the game's.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
