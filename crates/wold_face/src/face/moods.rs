//! The base layer: chooses a mood by utility scores with hysteresis, and cross-fades to it.

use super::ease;
use super::inputs::Inputs;
use crate::rules::Rules;

/// The seconds between choices of mood. The tick is fixed, so that the frame rate has no say in them.
const TICK: f64 = 0.1;
/// Keeps ticks clear of the round times at which frames end, where rounding would decide whether
/// an event came before or after one.
const TICK_OFFSET: f64 = 0.0137;
/// Of a longer step, only the ticks in this many last seconds are run.
const MAX_CATCH_UP: f64 = 600.0;

/// Which mood one face is in, and how far it has faded there. Moods go by their index in the rules.
#[derive(Clone, Debug)]
pub(super) struct MoodLayer {
    /// The mood that the face is in, or is fading to.
    pub current: usize,
    /// Whether the game has chosen the mood, so that scores do not count.
    pub is_forced: bool,
    /// When the fade to `current` began.
    changed_at: f64,
    next_tick: u64,
    /// One for each mood of the rules.
    states: Vec<MoodState>,
}

#[derive(Clone, Copy, Debug, Default)]
struct MoodState {
    /// The mood's weight when the last fade began.
    weight_at_change: f32,
    /// When the mood's clip began.
    clip_start: f64,
}

/// A mood that has some weight.
pub(super) struct VisibleMood {
    /// The mood's index in the rules.
    pub index: usize,
    pub weight: f32,
    /// When the mood's clip began.
    pub clip_start: f64,
}

impl MoodLayer {
    /// A layer that is wholly in the first mood of the rules.
    pub(super) fn new(rules: &Rules) -> Self {
        Self {
            current: 0,
            is_forced: false,
            changed_at: f64::NEG_INFINITY,
            next_tick: 0,
            states: vec![MoodState::default(); rules.moods.len()],
        }
    }

    /// Jumps to the forced mood, or else to the best one, with no fade.
    pub(super) fn settle(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        if !self.is_forced {
            let (best, _) = best_mood(rules, inputs, now);
            self.change_to(rules, best, now);
        }
        self.changed_at = f64::NEG_INFINITY;
    }

    /// This layer under `new` rules: in the same mood if they still have it, and otherwise in their best.
    pub(super) fn carried_over(&self, old: &Rules, new: &Rules, inputs: &Inputs, now: f64) -> Self {
        let mut carried = Self { next_tick: self.next_tick, ..Self::new(new) };
        let new_index = |mood: usize| new.moods().position(|name| name == old.moods[mood].name);
        let Some(current) = new_index(self.current) else {
            carried.settle(new, inputs, now);
            return carried;
        };
        for (mood, state) in self.states.iter().enumerate() {
            match new_index(mood) {
                Some(mood) => carried.states[mood] = *state,
                // The weight of a mood that is gone goes to the current one.
                None => carried.states[current].weight_at_change += state.weight_at_change,
            }
        }
        Self { current, is_forced: self.is_forced, changed_at: self.changed_at, ..carried }
    }

    /// Runs every tick up to `now`.
    pub(super) fn catch_up(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        let time_of = |tick: u64| tick as f64 * TICK + TICK_OFFSET;
        if now - time_of(self.next_tick) > MAX_CATCH_UP {
            self.next_tick = ((now - MAX_CATCH_UP) / TICK) as u64;
        }
        while time_of(self.next_tick) <= now {
            if !self.is_forced {
                self.choose(rules, inputs, time_of(self.next_tick));
            }
            self.next_tick += 1;
        }
    }

    /// Changes to the best mood, if it beats the current one by the margin and need not wait for it.
    fn choose(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        let (rival, rival_score) = best_mood(rules, inputs, now);
        if rival == self.current {
            return;
        }
        let current = &rules.moods[self.current];
        let score = inputs.score(rules, current, now);
        // A mood with no cause left gets no margin, or a wide one would keep it for ever.
        let to_beat = if score > 0.0 { score + rules.margin } else { 0.0 };
        let has_lasted = now - self.changed_at >= f64::from(current.min_duration);
        if rival_score > to_beat && (has_lasted || rules.moods[rival].is_urgent) {
            self.change_to(rules, rival, now);
        }
    }

    /// Starts a fade to `mood`, from whatever mix of moods shows at `now`.
    pub(super) fn change_to(&mut self, rules: &Rules, mood: usize, now: f64) {
        if mood == self.current {
            return;
        }
        let progress = self.fade_progress(rules, now);
        for index in 0..self.states.len() {
            self.states[index].weight_at_change = self.weight(index, progress);
        }
        // A clip that still shows carries on from where it is.
        if self.states[mood].weight_at_change == 0.0 {
            self.states[mood].clip_start = now;
        }
        self.current = mood;
        self.changed_at = now;
    }

    /// How far the fade to the current mood has come, from 0 to 1.
    pub(super) fn fade_progress(&self, rules: &Rules, now: f64) -> f32 {
        ease(self.changed_at, rules.moods[self.current].fade, now)
    }

    /// A mood's share of this layer, at the given progress of the fade.
    pub(super) fn weight(&self, mood: usize, fade_progress: f32) -> f32 {
        let faded_in = if mood == self.current { fade_progress } else { 0.0 };
        self.states[mood].weight_at_change * (1.0 - fade_progress) + faded_in
    }

    /// The moods that have some weight, at the given progress of the fade.
    pub(super) fn visible(&self, fade_progress: f32) -> impl Iterator<Item = VisibleMood> {
        let candidates =
            if fade_progress < 1.0 { 0..self.states.len() } else { self.current..self.current + 1 };
        candidates
            .map(move |index| VisibleMood {
                index,
                weight: self.weight(index, fade_progress),
                clip_start: self.states[index].clip_start,
            })
            .filter(|mood| mood.weight > 0.0)
    }
}

/// The index and the score of the mood that scores highest. Among equals, the first wins.
fn best_mood(rules: &Rules, inputs: &Inputs, now: f64) -> (usize, f32) {
    let mut best = 0;
    let mut best_score = -1.0;
    for (index, mood) in rules.moods.iter().enumerate() {
        let score = inputs.score(rules, mood, now);
        if score > best_score {
            best = index;
            best_score = score;
        }
    }
    (best, best_score)
}
