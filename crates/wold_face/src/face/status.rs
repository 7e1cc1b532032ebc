//! What a face shows, for eye bones and debug panels.

use std::sync::Arc;

use super::voice::Voice;
use super::{Face, idle};
use crate::{Rules, channels};

/// How much each layer of a face shows, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layers {
    /// The share of the face that the layers above leave to the mood.
    pub mood: f32,
    /// The weight of the strongest reaction.
    pub reaction: f32,
    /// The weight of the spoken line or scene.
    pub speech: f32,
    /// How far a blink has shut the lids.
    pub blink: f32,
}

/// One mood's score and weight on a face.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoodStatus<'a> {
    /// The mood's name in the rules.
    pub name: &'a str,
    /// What the mood scores on the present inputs.
    pub score: f32,
    /// The mood's share of the base layer. The shares of all moods sum to 1.
    pub weight: f32,
}

impl Face {
    /// The rules that this face follows.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// The name of the mood that this face is in, or is fading to.
    pub fn mood(&self) -> &str {
        &self.rules.moods[self.moods.current].name
    }

    /// Every mood's score and weight.
    pub fn moods(&self) -> impl Iterator<Item = MoodStatus<'_>> {
        let fade_progress = self.moods.fade_progress(&self.rules, self.now);
        self.rules.moods.iter().enumerate().map(move |(index, mood)| MoodStatus {
            name: &mood.name,
            score: self.inputs.score(&self.rules, mood, self.now),
            weight: self.moods.weight(index, fade_progress),
        })
    }

    /// Every reaction's name and weight, before any of higher priority covers it.
    pub fn reactions(&self) -> impl Iterator<Item = (&str, f32)> {
        let states = self.rules.reactions.iter().zip(&self.reactions);
        states.map(|(reaction, state)| (reaction.name.as_str(), state.weight(reaction, self.now)))
    }

    /// Each layer's weight.
    pub fn layers(&self) -> Layers {
        self.layers
    }

    /// Whether a line or a scene has yet to end.
    pub fn is_speaking(&self) -> bool {
        self.voice.as_ref().is_some_and(Voice::is_speaking)
    }

    /// The yaw and pitch of the eyes, for eye bones, in radians as for [`Self::look`].
    ///
    /// They include eye darts, and wherever poses point the eyes.
    pub fn gaze(&self) -> [f32; 2] {
        idle::gaze_angles(&self.pose.weights)
    }

    /// The weight of each ARKit shape and viseme, without what glTF animations add.
    pub fn shapes(&self) -> impl Iterator<Item = (&'static str, f32)> + use<> {
        channels::CHANNEL_NAMES.into_iter().zip(self.pose.weights)
    }
}
