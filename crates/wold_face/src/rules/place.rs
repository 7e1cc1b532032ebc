//! Reads the values in a rules file, and points each fault at its line.

use std::fmt::Display;
use std::ops::RangeInclusive;

use wold_core::{Error, Result, TextFile};

use super::file::{Conditions, Look, Pose};
use super::{Clip, Input, Ramp, Source, TIMER_PREFIX};
use crate::channels::{self, Part, Weights};
use crate::keys::{AnimationId, Keys};

/// A table or a value in the file, which faults point at.
pub(super) struct Place<'a> {
    pub text: &'a TextFile,
    pub keys: String,
}

impl Place<'_> {
    pub(super) fn at(&self, key: impl Display) -> Self {
        let dot = if self.keys.is_empty() { "" } else { "." };
        Self { text: self.text, keys: format!("{}{dot}{key}", self.keys) }
    }

    pub(super) fn fault(&self, cause: impl Display, help: impl Display) -> Error {
        self.text.at_keys(&self.keys, Error::new(&self.text.file, cause, help))
    }

    pub(super) fn number(
        &self,
        key: &str,
        new: Option<f32>,
        old: f32,
        range: RangeInclusive<f32>,
    ) -> Result<f32> {
        match new {
            Some(value) if !range.contains(&value) => Err(self.at(key).fault(
                format!("`{key}` is {value}"),
                format!("give a number from {} to {}", range.start(), range.end()),
            )),
            _ => Ok(new.unwrap_or(old)),
        }
    }

    fn pose(&self, pose: &Pose) -> Result<Weights> {
        let mut weights = [0.0; channels::COUNT];
        // A name without a side sorts first, so a side's own weight overrides it.
        for (name, &weight) in pose {
            let channels = channels::named(name).ok_or_else(|| {
                let (cause, help) = channels::unknown(name);
                self.at(name).fault(cause, help)
            })?;
            weights[channels].fill(self.number(name, Some(weight), 0.0, 0.0..=1.0)?);
        }
        Ok(weights)
    }

    pub(super) fn clip<'a>(
        &self,
        look: Look,
        old: Option<&Clip>,
        siblings: impl IntoIterator<Item = &'a str>,
    ) -> Result<Clip> {
        let source = match (look.pose, look.keys, look.animation, old) {
            (None, None, None, Some(old)) => {
                return Ok(Clip { repeats: look.repeat.unwrap_or(old.repeats), ..old.clone() });
            }
            (None, None, None, None) => {
                let name = self.keys.split_once('.').map_or("", |(_, name)| name);
                let help = crate::suggestion(name, siblings, "add one of them");
                return Err(
                    self.fault(format!("`{name}` has no `pose`, `keys` or `animation`"), help)
                );
            }
            (Some(pose), None, None, _) => {
                Source::Keys(Keys::new(vec![0.0], &self.at("pose").pose(&pose)?, Part::of, true))
            }
            (None, Some(keys), None, _) => {
                let (mut times, mut rows) = (Vec::new(), Vec::new());
                for (index, key) in keys.iter().enumerate() {
                    let place = self.at("keys").at(index);
                    let at = place.number("at", Some(key.at), 0.0, 0.0..=3600.0)?;
                    if let Some(before) = times.last().filter(|&&before| at <= before) {
                        let cause = format!("the key at {at} s follows one at {before} s");
                        return Err(place.fault(cause, "give each key a later time than the last"));
                    }
                    times.push(at);
                    rows.extend(place.at("pose").pose(&key.pose)?);
                }
                if times.is_empty() {
                    let help = "add a key such as `{ at = 0, pose = { jawOpen = 1 } }`";
                    return Err(self.at("keys").fault("`keys` is empty", help));
                }
                Source::Keys(Keys::new(times, &rows, Part::of, true))
            }
            (None, None, Some(name), _) => Source::Animation(AnimationId::of(&name), name),
            _ => {
                let cause = "there is more than one of `pose`, `keys` and `animation`";
                return Err(self.fault(cause, "keep one"));
            }
        };
        Ok(Clip { source, repeats: look.repeat.unwrap_or(false) })
    }

    pub(super) fn ramps(&self, conditions: &Conditions, inputs: &[Input]) -> Result<Vec<Ramp>> {
        let mut ramps = Vec::new();
        for (name, ends) in conditions {
            let place = self.at(name);
            let names = || inputs.iter().map(|input| input.name.as_str());
            let input = names().position(|known| known == name).ok_or_else(|| {
                let declare = match name.strip_prefix(TIMER_PREFIX) {
                    Some(event) => format!("add \"{event}\" to `events`"),
                    None => format!("add `{name} = 0` under `[inputs]`"),
                };
                let help = match wold_core::closest_word(name, names()) {
                    Some(word) => format!("did you mean `{word}`? If not, {declare}"),
                    None => declare,
                };
                place.fault(format!("unknown input `{name}`"), help)
            })?;
            match ends[..] {
                [zero, one] if (one - zero).is_normal() => ramps.push(Ramp { input, zero, one }),
                _ => {
                    let help =
                        "write the value that scores nothing, then the one that scores fully";
                    return Err(place.fault(format!("`{name}` needs two different numbers"), help));
                }
            }
        }
        Ok(ramps)
    }
}
