//! The one position that picture and sound both follow.

use crate::SAMPLE_RATE;

/// Sound that is not pulled for this many samples has lost its listener. Audio devices pull in
/// bursts, so a shorter wait means nothing.
const PATIENCE: f64 = SAMPLE_RATE as f64 / 4.0;

/// Counts samples from the film's start, on through its loops.
pub(super) struct Clock {
    /// Where it stops: the film's length, unless that loops.
    end: u64,
    is_paused: bool,
    /// The next sample for a listener.
    sound_at: u64,
    /// Runs on between the bursts in which sound is pulled, so that the picture moves evenly.
    picture_at: f64,
    listener: Listener,
}

#[derive(Clone, Copy)]
enum Listener {
    Absent,
    JustPulled,
    /// For so many samples.
    Idle(f64),
}

impl Clock {
    pub fn new(end: u64) -> Self {
        Self { end, is_paused: false, sound_at: 0, picture_at: 0.0, listener: Listener::Absent }
    }

    pub fn now(&self) -> u64 {
        (self.picture_at.round() as u64).max(self.sound_at).min(self.end)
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
        self.sound_at = sample.min(self.end);
        self.picture_at = self.sound_at as f64;
    }

    /// Gives a listener up to `count` samples: the first, and how many.
    pub fn pull(&mut self, count: usize) -> (u64, usize) {
        let from = self.sound_at;
        let count = if self.is_paused { 0 } else { (count as u64).min(self.end - from) };
        self.sound_at += count;
        self.listener = Listener::JustPulled;
        (from, count as usize)
    }

    /// Lets the game's time pass, which counts only as far as the sound has not.
    pub fn pass(&mut self, seconds: f64) {
        if self.is_paused {
            return;
        }
        let samples = if seconds.is_finite() { seconds.max(0.0) } else { 0.0 };
        let samples = samples * f64::from(SAMPLE_RATE);
        let idle = match self.listener {
            Listener::Absent => {
                self.picture_at += samples;
                f64::INFINITY
            }
            Listener::JustPulled => self.run_ahead(0.0),
            Listener::Idle(idle) => self.run_ahead(idle + samples),
        };
        if idle > PATIENCE {
            self.listener = Listener::Absent;
            self.sound_at = self.now();
        } else {
            self.listener = Listener::Idle(idle);
        }
    }

    /// Puts the picture `idle` samples past the sound, but never back.
    fn run_ahead(&mut self, idle: f64) -> f64 {
        self.picture_at = self.picture_at.max(self.sound_at as f64 + idle);
        idle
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
                clock.pass(1.0 / 60.0);
                assert_eq!(clock.now(), (burst + 1) * 4000 + update * 800);
            }
        }
    }

    #[test]
    fn the_game_keeps_time_while_the_listener_is_away() {
        let mut clock = Clock::new(u64::MAX);
        clock.pull(480);
        clock.pass(0.01);
        (0..100).for_each(|_| clock.pass(0.01));
        assert_eq!(clock.pull(10), (48_480, 10));
    }

    #[test]
    fn impossible_times_do_not_move_it() {
        let mut clock = Clock::new(u64::MAX);
        [1.0, f64::NAN, f64::INFINITY, -3.0].into_iter().for_each(|seconds| clock.pass(seconds));
        assert_eq!(clock.now(), 48_000);
    }
}
