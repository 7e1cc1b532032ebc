//! What a face shows, for eye bones and debug panels.

use std::sync::Arc;

use super::voice::Voice;
use super::{Face, life};
use crate::{Rules, channels};

/// How much each layer shows, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layers {
    /// The share of the face that the layers above leave to the mood.
    pub mood: f32,
    /// The strongest reaction.
    pub reaction: f32,
    /// The spoken line or scene.
    pub speech: f32,
    /// The blink.
    pub blink: f32,
}

/// How one mood stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoodStatus<'a> {
    /// Its name in the rules.
    pub name: &'a str,
    /// What it scores on the present inputs.
    pub score: f32,
    /// Its share of the base layer. The shares sum to 1.
    pub weight: f32,
}

impl Face {
    /// The rules that it follows.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// The mood that it is in, or is fading to.
    pub fn mood(&self) -> &str {
        &self.rules.moods[self.moods.current].name
    }

    /// Every mood's score and weight.
    pub fn moods(&self) -> impl Iterator<Item = MoodStatus<'_>> {
        let arrived = self.moods.arrived(&self.rules, self.now);
        self.rules.moods.iter().enumerate().map(move |(index, mood)| MoodStatus {
            name: &mood.name,
            score: self.inputs.score(&self.rules, mood, self.now),
            weight: self.moods.weight(index, arrived),
        })
    }

    /// Every reaction's name and weight, before any of higher priority covers it.
    pub fn reactions(&self) -> impl Iterator<Item = (&str, f32)> {
        let runs = self.rules.reactions.iter().zip(&self.runs);
        runs.map(|(reaction, run)| (reaction.name.as_str(), run.weight(reaction, self.now)))
    }

    /// Each layer's weight.
    pub fn layers(&self) -> Layers {
        self.layers
    }

    /// Whether a line or a scene has yet to end.
    pub fn is_speaking(&self) -> bool {
        self.voice.as_ref().is_some_and(Voice::is_speaking)
    }

    /// Where the eyes point, for eye bones, as in [`Self::look`]. It includes darts and poses.
    pub fn gaze(&self) -> [f32; 2] {
        life::gaze_angles(&self.frame.weights)
    }

    /// The weight of each ARKit shape and viseme, without what glTF animations add.
    pub fn shapes(&self) -> impl Iterator<Item = (&'static str, f32)> + use<> {
        channels::NAMES.into_iter().zip(self.frame.weights)
    }
}
