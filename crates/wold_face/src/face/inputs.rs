//! What the game has told a face, and how each mood scores on it.

use crate::rules::{Condition, Mood, Rules};

/// The values of one face's inputs and timers.
#[derive(Clone, Debug)]
pub(super) struct Inputs {
    /// For each input of the rules, its value if the game gave one. For a timer, when it was reset.
    pub values: Vec<Option<f64>>,
    /// The names and values that the rules have no use for, kept in case new rules do.
    unused: Vec<(String, f64)>,
}

impl Inputs {
    pub(super) fn new(rules: &Rules) -> Self {
        Self { values: vec![None; rules.inputs.len()], unused: Vec::new() }
    }

    /// Sets an input or a timer by its name, and returns whether the rules know that name.
    pub(super) fn set(&mut self, rules: &Rules, name: &str, value: f64) -> bool {
        if let Some(index) = rules.inputs.iter().position(|input| input.name == name) {
            self.values[index] = Some(value);
            return true;
        }
        match self.unused.iter_mut().find(|(unused_name, _)| unused_name == name) {
            Some((_, old_value)) => *old_value = value,
            None => self.unused.push((name.to_owned(), value)),
        }
        false
    }

    /// The same values, by their names, under `new` rules.
    pub(super) fn carried_over(&self, old: &Rules, new: &Rules) -> Self {
        let mut carried = Self::new(new);
        for (input, value) in old.inputs.iter().zip(&self.values) {
            if let Some(value) = *value {
                carried.set(new, &input.name, value);
            }
        }
        for (name, value) in &self.unused {
            carried.set(new, name, *value);
        }
        carried
    }

    /// A mood's utility at time `now`: its score, times the better of its two sets of conditions.
    pub(super) fn score(&self, rules: &Rules, mood: &Mood, now: f64) -> f32 {
        let product = |conditions: &[Condition]| -> f32 {
            conditions.iter().map(|condition| self.fulfilment(rules, condition, now)).product()
        };
        let alternative = if mood.or_when.is_empty() { 0.0 } else { product(&mood.or_when) };
        mood.score * product(&mood.when).max(alternative)
    }

    /// How far a condition holds at time `now`, from 0 to 1.
    fn fulfilment(&self, rules: &Rules, condition: &Condition, now: f64) -> f32 {
        let stored = self.values[condition.input];
        let value = match rules.inputs[condition.input].default {
            Some(default) => stored.map_or(default, |value| value as f32),
            // An input with no default is a timer, which is endless until its event first happens.
            None => stored.map_or(f32::INFINITY, |reset_at| (now - reset_at) as f32),
        };
        ((value - condition.zero) / (condition.one - condition.zero)).clamp(0.0, 1.0)
    }
}
