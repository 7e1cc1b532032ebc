//! The base layer: chooses a mood, and fades to it.

use super::frame::ease;
use super::inputs::Inputs;
use crate::rules::Rules;

/// Moods are chosen on a fixed beat, so the frame rate has no say in them.
const BEAT: f64 = 0.1;
/// Keeps the beat clear of the round times at which frames end, where rounding would decide
/// whether an event came before or after it.
const BEAT_OFFSET: f64 = 0.0137;
/// A step longer than this many seconds is only followed through its end.
const LONGEST_CATCH_UP: f64 = 600.0;

#[derive(Clone, Debug)]
pub(super) struct Moods {
    pub current: usize,
    pub is_forced: bool,
    changed_at: f64,
    next_beat: u64,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    weight_at_change: f32,
    /// When its keyframes began.
    origin: f64,
}

impl Moods {
    pub(super) fn new(rules: &Rules) -> Self {
        let slots = vec![Slot { weight_at_change: 0.0, origin: 0.0 }; rules.moods.len()];
        Self { current: 0, is_forced: false, changed_at: f64::NEG_INFINITY, next_beat: 0, slots }
    }

    /// Goes straight to the best mood, unless one is forced.
    pub(super) fn settle(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        if !self.is_forced {
            self.change_to(rules, best(rules, inputs, now).0, now);
        }
        self.changed_at = f64::NEG_INFINITY;
    }

    /// The same mood under new rules, if they still have it.
    pub(super) fn carried_over(&self, old: &Rules, new: &Rules, inputs: &Inputs, now: f64) -> Self {
        let mut carried = Self { next_beat: self.next_beat, ..Self::new(new) };
        let renumbered = |mood: usize| new.moods().position(|name| name == old.moods[mood].name);
        let Some(current) = renumbered(self.current) else {
            carried.settle(new, inputs, now);
            return carried;
        };
        for (mood, slot) in self.slots.iter().enumerate() {
            match renumbered(mood) {
                Some(mood) => carried.slots[mood] = *slot,
                None => carried.slots[current].weight_at_change += slot.weight_at_change,
            }
        }
        Self { current, is_forced: self.is_forced, changed_at: self.changed_at, ..carried }
    }

    pub(super) fn catch_up(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        let time_of = |beat: u64| beat as f64 * BEAT + BEAT_OFFSET;
        if now - time_of(self.next_beat) > LONGEST_CATCH_UP {
            self.next_beat = ((now - LONGEST_CATCH_UP) / BEAT) as u64;
        }
        while time_of(self.next_beat) <= now {
            if !self.is_forced {
                self.choose(rules, inputs, time_of(self.next_beat));
            }
            self.next_beat += 1;
        }
    }

    fn choose(&mut self, rules: &Rules, inputs: &Inputs, now: f64) {
        let (rival, rival_score) = best(rules, inputs, now);
        if rival == self.current {
            return;
        }
        let current = &rules.moods[self.current];
        let score = inputs.score(rules, current, now);
        // A mood with no cause left gets no margin, or a wide one would keep it for ever.
        let to_beat = if score > 0.0 { score + rules.margin } else { 0.0 };
        let has_lasted = now - self.changed_at >= f64::from(current.least);
        if rival_score > to_beat && (has_lasted || rules.moods[rival].is_urgent) {
            self.change_to(rules, rival, now);
        }
    }

    pub(super) fn change_to(&mut self, rules: &Rules, mood: usize, now: f64) {
        if mood == self.current {
            return;
        }
        let arrived = self.arrived(rules, now);
        for index in 0..self.slots.len() {
            self.slots[index].weight_at_change = self.weight(index, arrived);
        }
        // Keyframes that still show carry on from where they are.
        if self.slots[mood].weight_at_change == 0.0 {
            self.slots[mood].origin = now;
        }
        (self.current, self.changed_at) = (mood, now);
    }

    /// How far the fade to the current mood has come.
    pub(super) fn arrived(&self, rules: &Rules, now: f64) -> f32 {
        ease(self.changed_at, rules.moods[self.current].fade, now)
    }

    pub(super) fn weight(&self, mood: usize, arrived: f32) -> f32 {
        let own = if mood == self.current { arrived } else { 0.0 };
        self.slots[mood].weight_at_change * (1.0 - arrived) + own
    }

    /// The moods that show, each with its weight and the time at which its keyframes began.
    pub(super) fn showing(&self, arrived: f32) -> impl Iterator<Item = (usize, f32, f64)> {
        let moods =
            if arrived < 1.0 { 0..self.slots.len() } else { self.current..self.current + 1 };
        moods
            .map(move |mood| (mood, self.weight(mood, arrived), self.slots[mood].origin))
            .filter(|&(_, weight, _)| weight > 0.0)
    }
}

/// The mood with the highest score, the first among equals, and that score.
fn best(rules: &Rules, inputs: &Inputs, now: f64) -> (usize, f32) {
    let scores = rules.moods.iter().map(|mood| inputs.score(rules, mood, now)).enumerate();
    scores.fold((0, -1.0), |best, next| if next.1 > best.1 { next } else { best })
}
