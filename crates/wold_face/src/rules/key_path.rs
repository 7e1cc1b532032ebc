//! Checks the values in a rules file, and points each error at its line.

use std::fmt::Display;
use std::ops::RangeInclusive;

use wold_core::{Error, Result, TextFile};

use super::file::{ClipEntry, ConditionTable, KeyframeEntry, PoseTable};
use super::{Clip, ClipSource, Condition, Input, MAX_CLIP_SECONDS, TIMER_PREFIX};
use crate::channels::{CHANNEL_COUNT, ChannelWeights, FacePart, find_channels, unknown_shape};
use crate::keyframes::{AnimationId, Interpolation, Keyframes};

/// The keys that lead to a table or a value in a rules file, such as `moods.calm.pose`.
///
/// Its methods convert what the file has there, and their errors name that line.
pub(super) struct KeyPath<'a> {
    text: &'a TextFile,
    /// The keys, joined by dots.
    keys: String,
}

impl<'a> KeyPath<'a> {
    /// The top of a file.
    pub(super) fn root(text: &'a TextFile) -> Self {
        Self { text, keys: String::new() }
    }

    /// The path to a key or an index within this table or array.
    pub(super) fn join(&self, key: impl Display) -> Self {
        let dot = if self.keys.is_empty() { "" } else { "." };
        Self { text: self.text, keys: format!("{}{dot}{key}", self.keys) }
    }

    /// An error at the line that this path leads to.
    pub(super) fn error(&self, cause: impl Display, help: impl Display) -> Error {
        self.text.at_keys(&self.keys, Error::new(&self.text.file, cause, help))
    }

    /// Checks that `value`, which this table has under `key`, lies in `range`.
    pub(super) fn number(&self, key: &str, value: f32, range: RangeInclusive<f32>) -> Result<f32> {
        if !range.contains(&value) {
            let help = format!("give a number from {} to {}", range.start(), range.end());
            return Err(self.join(key).error(format!("`{key}` is {value}"), help));
        }
        Ok(value)
    }

    /// The number that this table has under `key`, checked against `range`, or else `default`.
    pub(super) fn number_or(
        &self,
        key: &str,
        written: Option<f32>,
        default: f32,
        range: RangeInclusive<f32>,
    ) -> Result<f32> {
        match written {
            Some(value) => self.number(key, value, range),
            None => Ok(default),
        }
    }

    /// The clip of the mood, reaction or scene at this path.
    ///
    /// An entry that gives none keeps its `old` clip. If it is new, its name is most likely a
    /// misspelling of one of `known_names`.
    pub(super) fn clip<'n>(
        &self,
        entry: ClipEntry,
        old: Option<&Clip>,
        known_names: impl IntoIterator<Item = &'n str>,
    ) -> Result<Clip> {
        let source = match (entry.pose, entry.keys, entry.animation) {
            (Some(pose), None, None) => keyframed(vec![0.0], &self.join("pose").pose(&pose)?),
            (None, Some(keys), None) => self.join("keys").keyframes(&keys)?,
            (None, None, Some(name)) => ClipSource::Animation { id: AnimationId::of(&name), name },
            (None, None, None) => {
                let old = old.ok_or_else(|| self.missing_clip(known_names))?;
                return Ok(Clip { repeats: entry.repeat.unwrap_or(old.repeats), ..old.clone() });
            }
            _ => {
                let cause = "there is more than one of `pose`, `keys` and `animation`";
                return Err(self.error(cause, "keep one"));
            }
        };
        Ok(Clip { source, repeats: entry.repeat.unwrap_or(false) })
    }

    fn missing_clip<'n>(&self, known_names: impl IntoIterator<Item = &'n str>) -> Error {
        let name = self.keys.split_once('.').map_or("", |(_table, name)| name);
        let help = crate::suggestion(name, known_names, "add one of them");
        self.error(format!("`{name}` has no `pose`, `keys` or `animation`"), help)
    }

    /// Converts the `keys` array at this path.
    fn keyframes(&self, keys: &[KeyframeEntry]) -> Result<ClipSource> {
        if keys.is_empty() {
            let help = "add a key such as `{ at = 0, pose = { jawOpen = 1 } }`";
            return Err(self.error("`keys` is empty", help));
        }
        let mut times = Vec::new();
        let mut rows = Vec::new();
        for (index, key) in keys.iter().enumerate() {
            let path = self.join(index);
            let time = path.number("at", key.at, 0.0..=MAX_CLIP_SECONDS)?;
            if let Some(&previous) = times.last()
                && time <= previous
            {
                let cause = format!("the key at {time} s follows one at {previous} s");
                return Err(path.error(cause, "give each key a later time than the last"));
            }
            times.push(time);
            rows.extend(path.join("pose").pose(&key.pose)?);
        }
        Ok(keyframed(times, &rows))
    }

    /// Converts the `pose` table at this path.
    fn pose(&self, pose: &PoseTable) -> Result<ChannelWeights> {
        let mut weights = [0.0; CHANNEL_COUNT];
        // A name without a side sorts first, so a side's own weight overrides it.
        for (name, &weight) in pose {
            let Some(channels) = find_channels(name) else {
                let (cause, help) = unknown_shape(name);
                return Err(self.join(name).error(cause, help));
            };
            weights[channels].fill(self.number(name, weight, 0.0..=1.0)?);
        }
        Ok(weights)
    }

    /// Converts the `when` or `or_when` table at this path, whose keys name `inputs`.
    pub(super) fn conditions(
        &self,
        table: &ConditionTable,
        inputs: &[Input],
    ) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        for (name, ends) in table {
            let path = self.join(name);
            let Some(input) = inputs.iter().position(|input| input.name == *name) else {
                return Err(path.unknown_input(name, inputs));
            };
            if let [zero, one] = ends[..]
                && (one - zero).is_normal()
            {
                conditions.push(Condition { input, zero, one });
            } else {
                let help = "write the value that scores nothing, then the one that scores fully";
                return Err(path.error(format!("`{name}` needs two different numbers"), help));
            }
        }
        Ok(conditions)
    }

    fn unknown_input(&self, name: &str, inputs: &[Input]) -> Error {
        let declare = match name.strip_prefix(TIMER_PREFIX) {
            Some(event) => format!("add \"{event}\" to `events`"),
            None => format!("add `{name} = 0` under `[inputs]`"),
        };
        let known_names = inputs.iter().map(|input| input.name.as_str());
        let help = match wold_core::closest_word(name, known_names) {
            Some(word) => format!("did you mean `{word}`? If not, {declare}"),
            None => declare,
        };
        self.error(format!("unknown input `{name}`"), help)
    }
}

/// Eased keyframes, from a row of every channel's weight for each of `times`.
fn keyframed(times: Vec<f32>, rows: &[f32]) -> ClipSource {
    ClipSource::Keyframes(Keyframes::new(times, rows, FacePart::of, Interpolation::Smoothstep))
}
