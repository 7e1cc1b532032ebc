//! The one position that picture and sound both follow.

use crate::SAMPLE_RATE;

/// Sound that is not pulled for this many samples has lost its listener. Audio devices pull in
/// bursts, so a shorter wait means nothing.
const LISTENER_TIMEOUT: f64 = SAMPLE_RATE as f64 / 4.0;

/// A player's position, in samples from the film's start, counted on through its loops.
///
/// While a listener pulls sound, that drives the clock. Otherwise the game's time does.
pub(super) struct Clock {
    /// The position at which the clock stops: the film's length, unless that loops.
    end: u64,
    is_paused: bool,
    /// The next sample for a listener.
    sound_position: u64,
    /// Runs on between the bursts in which sound is pulled, so that the picture moves evenly.
    picture_position: f64,
    listener: Listener,
}

/// When sound was last pulled.
#[derive(Clone, Copy)]
enum Listener {
    /// Never, or longer ago than [`LISTENER_TIMEOUT`].
    Absent,
    /// Since the last [`Clock::advance`].
    JustPulled,
    /// So many samples of the game's time ago.
    Idle(f64),
}

impl Clock {
    /// A running clock at 0, which stops at sample `end`.
    pub fn new(end: u64) -> Self {
        Self {
            end,
            is_paused: false,
            sound_position: 0,
            picture_position: 0.0,
            listener: Listener::Absent,
        }
    }

    /// The position that the picture should show.
    pub fn now(&self) -> u64 {
        (self.picture_position.round() as u64).max(self.sound_position).min(self.end)
    }

    pub fn has_ended(&self) -> bool {
        self.now() == self.end
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    pub fn seek(&mut self, sample: u64) {
        self.sound_position = sample.min(self.end);
        self.picture_position = self.sound_position as f64;
    }

    /// Takes up to `count` samples for a listener. Returns the position of the first, and how many.
    pub fn pull(&mut self, count: usize) -> (u64, usize) {
        let from = self.sound_position;
        let count = if self.is_paused { 0 } else { (count as u64).min(self.end - from) };
        self.sound_position += count;
        self.listener = Listener::JustPulled;
        (from, count as usize)
    }

    /// Lets the game's time pass, which counts only as far as the sound has not.
    pub fn advance(&mut self, seconds: f64) {
        if self.is_paused {
            return;
        }
        let seconds = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        let samples = seconds * f64::from(SAMPLE_RATE);
        let idle = match self.listener {
            Listener::Absent => {
                self.picture_position += samples;
                self.sound_position = self.now();
                return;
            }
            Listener::JustPulled => 0.0,
            Listener::Idle(idle) => idle + samples,
        };

        // The picture runs ahead of the last pull by the time since, and never goes back.
        self.picture_position = self.picture_position.max(self.sound_position as f64 + idle);
        if idle > LISTENER_TIMEOUT {
            self.listener = Listener::Absent;
            self.sound_position = self.now();
        } else {
            self.listener = Listener::Idle(idle);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_pulled_in_bursts_is_unbroken_and_the_picture_moves_between_them() {
        let mut clock = Clock::new(u64::MAX);
        for burst in 0..50 {
            assert_eq!(clock.pull(4000), (burst * 4000, 4000));
            for update in 0..5 {
                clock.advance(1.0 / 60.0);
                assert_eq!(clock.now(), (burst + 1) * 4000 + update * 800);
            }
        }
    }

    #[test]
    fn the_game_keeps_time_while_the_listener_is_away() {
        let mut clock = Clock::new(u64::MAX);
        clock.pull(480);
        clock.advance(0.01);
        for _ in 0..100 {
            clock.advance(0.01);
        }
        assert_eq!(clock.pull(10), (48_480, 10));
    }

    #[test]
    fn impossible_times_do_not_move_it() {
        let mut clock = Clock::new(u64::MAX);
        for seconds in [1.0, f64::NAN, f64::INFINITY, -3.0] {
            clock.advance(seconds);
        }
        assert_eq!(clock.now(), 48_000);
    }
}
