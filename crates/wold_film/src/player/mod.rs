//! Plays a film: one clock, one thread for the pictures, and any number of listeners.

mod clock;
#[cfg_attr(target_arch = "wasm32", path = "no_pictures.rs")]
mod decode_thread;
mod sound;

use std::sync::Arc;

use parking_lot::Mutex;

use self::clock::Clock;
use self::decode_thread::DecodeThread;
use self::sound::SharedSound;
pub use self::sound::Sound;
use crate::{Error, Film, SAMPLE_RATE, VideoFrame};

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
    decode_thread: DecodeThread,
    shared_sound: Option<Arc<SharedSound>>,
}

impl Player {
    /// Plays from the start. No picture is decoded until one is asked for.
    pub fn new(film: Film, loops: bool) -> Self {
        let end = if loops { NEVER } else { film.samples() };
        let clock = Arc::new(Mutex::new(Clock::new(end)));
        let shared_sound = SharedSound::new(&film, clock.clone());
        Self { decode_thread: DecodeThread::start(&film, loops), film, loops, clock, shared_sound }
    }

    /// The film that is being played.
    pub fn film(&self) -> &Film {
        &self.film
    }

    /// Lets `seconds` pass, and gives a frame if the one shown should change. It never waits.
    ///
    /// Call it once in each of the game's frames. While no screen `is_seen`, time and sound go on
    /// but no pictures are decoded.
    pub fn update(&mut self, seconds: f64, is_seen: bool) -> Option<VideoFrame> {
        self.clock.lock().advance(seconds);
        if !is_seen {
            self.decode_thread.hide();
            return None;
        }
        self.decode_thread.take(self.frame_number())
    }

    /// Waits for the exact frame of the present position, and gives it unless it is the last one
    /// given. This counts as being seen. It gives up if a frame cannot be decoded.
    pub fn wait_for_frame(&mut self) -> Option<VideoFrame> {
        self.decode_thread.wait_for(self.frame_number())
    }

    /// A new listener to the film's sound, or `None` if the film has none.
    pub fn sound(&self) -> Option<Sound> {
        self.shared_sound.clone().map(Sound::new)
    }

    /// Holds the picture and silences the sound.
    pub fn pause(&mut self) {
        self.clock.lock().set_paused(true);
    }

    /// Continues after a pause.
    pub fn resume(&mut self) {
        self.clock.lock().set_paused(false);
    }

    /// Whether the player is paused.
    pub fn is_paused(&self) -> bool {
        self.clock.lock().is_paused()
    }

    /// Whether a film that does not loop has reached its end, where its last frame stays.
    pub fn has_ended(&self) -> bool {
        self.clock.lock().has_ended()
    }

    /// Jumps to `seconds` from the start. Beyond the end, a looping film wraps and any other stops.
    pub fn seek(&mut self, seconds: f64) {
        let sample = (seconds * f64::from(SAMPLE_RATE)).round() as u64;
        self.clock.lock().seek(self.within_film(sample));
        self.decode_thread.note_seek();
    }

    /// Seconds from the start of the film, in the present loop.
    pub fn position(&self) -> f64 {
        let now = self.clock.lock().now();
        self.within_film(now) as f64 / f64::from(SAMPLE_RATE)
    }

    /// How many frames the decode thread has started on, whether or not they were shown.
    pub fn decoded_frames(&self) -> u64 {
        self.decode_thread.decoded_frames()
    }

    /// The error that stopped the picture, if a frame could not be decoded.
    pub fn error(&self) -> Option<Error> {
        self.decode_thread.error()
    }

    /// Brings a position into the film's length: it wraps if the film loops, and otherwise stops at the end.
    fn within_film(&self, sample: u64) -> u64 {
        if self.loops { sample % self.film.samples() } else { sample.min(self.film.samples()) }
    }

    /// The frame that is due, counted on through the loops.
    fn frame_number(&self) -> u64 {
        // One sample more, so that rounding cannot leave a seek to a frame's start just short.
        let sample = u128::from(self.clock.lock().now()) + 1;
        (sample * u128::from(self.film.frames()) / u128::from(self.film.samples())) as u64
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        if let Some(shared_sound) = &self.shared_sound {
            shared_sound.end();
        }
    }
}
