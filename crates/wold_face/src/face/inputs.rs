//! What the game has told a face, and how each mood scores on it.

use crate::rules::{Mood, Ramp, Rules};

#[derive(Clone, Debug)]
pub(super) struct Inputs {
    /// For each input of the rules, its value if it was given; for a timer, when it was reset.
    pub given: Vec<Option<f64>>,
    /// Values that the rules have no use for, kept in case new rules do.
    spare: Vec<(String, f64)>,
}

impl Inputs {
    pub(super) fn new(rules: &Rules) -> Self {
        Self { given: vec![None; rules.inputs.len()], spare: Vec::new() }
    }

    /// Returns whether the rules know the name.
    pub(super) fn set(&mut self, rules: &Rules, name: &str, value: f64) -> bool {
        if let Some(index) = rules.inputs.iter().position(|input| input.name == name) {
            self.given[index] = Some(value);
            return true;
        }
        match self.spare.iter_mut().find(|spare| spare.0 == name) {
            Some(spare) => spare.1 = value,
            None => self.spare.push((name.to_owned(), value)),
        }
        false
    }

    pub(super) fn carried_over(&self, old: &Rules, new: &Rules) -> Self {
        let mut carried = Self::new(new);
        let given = old.inputs.iter().zip(&self.given);
        let given = given.filter_map(|(input, value)| Some((&input.name, (*value)?)));
        for (name, value) in given.chain(self.spare.iter().map(|(name, value)| (name, *value))) {
            carried.set(new, name, value);
        }
        carried
    }

    pub(super) fn score(&self, rules: &Rules, mood: &Mood, now: f64) -> f32 {
        let height = |ramp: &Ramp| {
            let value = match (rules.inputs[ramp.input].default, self.given[ramp.input]) {
                (Some(default), given) => given.map_or(default, |value| value as f32),
                (None, reset) => reset.map_or(f32::INFINITY, |reset| (now - reset) as f32),
            };
            ((value - ramp.zero) / (ramp.one - ramp.zero)).clamp(0.0, 1.0)
        };
        let all = |ramps: &[Ramp]| ramps.iter().map(height).product::<f32>();
        let otherwise = if mood.or_when.is_empty() { 0.0 } else { all(&mood.or_when) };
        mood.score * all(&mood.when).max(otherwise)
    }
}
