//! What a face does with the game's state: its moods, reactions and spoken scenes.

mod file;
mod key_path;
mod overlay;

use std::path::Path;

use wold_core::{Result, TextFile};

use crate::channels::PartWeights;
use crate::keyframes::{AnimationId, Keyframes};

/// The moods, reactions and spoken scenes that faces share. The default is the built-in set.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The inputs and the timers, which conditions name by index.
    pub(crate) inputs: Vec<Input>,
    pub(crate) moods: Vec<Mood>,
    /// The reactions, with the highest priority first.
    pub(crate) reactions: Vec<Reaction>,
    pub(crate) scenes: Vec<Scene>,
    /// How far a mood must outscore the present one to take over.
    pub(crate) margin: f32,
    pub(crate) life: LifeSettings,
}

// The indices of the inputs that every set of rules starts with.
pub(crate) const HEALTH: usize = 0;
pub(crate) const SINCE_COMBAT: usize = 1;
pub(crate) const SINCE_HIT: usize = 2;

/// What turns an event's name into its timer's.
pub(crate) const TIMER_PREFIX: &str = "since_";

/// The longest that keyframes or a scene may last.
const MAX_CLIP_SECONDS: f32 = 3600.0;

/// A number that the game sets, or a timer that counts the seconds since an event.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    /// The value until the game gives one. A timer has none.
    pub default: Option<f32>,
}

/// A linear ramp over one input: 0 at `zero`, 1 at `one`, and clamped beyond both.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    /// The index of the input in the rules.
    pub input: usize,
    pub zero: f32,
    pub one: f32,
}

/// Where a clip's weights come from.
#[derive(Clone, Debug)]
pub(crate) enum ClipSource {
    /// A pose or keyframes in the rules file.
    Keyframes(Keyframes),
    /// One of the model's own glTF animations.
    Animation { id: AnimationId, name: String },
}

/// What a mood, a reaction or a scene plays.
#[derive(Clone, Debug)]
pub(crate) struct Clip {
    pub source: ClipSource,
    pub repeats: bool,
}

/// A lasting expression, which shows while it scores best.
#[derive(Clone, Debug)]
pub(crate) struct Mood {
    pub name: String,
    pub clip: Clip,
    /// The score when all of the conditions hold.
    pub score: f32,
    /// The conditions that the score is multiplied by.
    pub when: Vec<Condition>,
    /// Other conditions, which count instead where they give more.
    pub or_when: Vec<Condition>,
    /// The seconds that the mood takes to fade in.
    pub fade: f32,
    /// The seconds before any mood but an urgent one may take over.
    pub min_duration: f32,
    /// Whether the mood takes over without waiting for another's `min_duration`.
    pub is_urgent: bool,
    /// Whether blinks, gaze, reactions and speech go on.
    pub is_alive: bool,
}

/// A brief expression that the game triggers. `attack`, `hold` and `release` are in seconds.
#[derive(Clone, Debug)]
pub(crate) struct Reaction {
    pub name: String,
    pub clip: Clip,
    /// 1 for each part of the face that the reaction takes from the layers below, and 0 for the rest.
    pub mask: PartWeights,
    pub attack: f32,
    pub hold: f32,
    pub release: f32,
    pub priority: i32,
}

/// The acting that goes with a spoken line.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub name: String,
    pub clip: Clip,
    /// 1 for each part of the face that the scene moves, and 0 for the rest.
    pub mask: PartWeights,
    /// The share of the masked parts that the scene takes from the layers below.
    pub expression: f32,
    /// The scene's length, unless its line is longer.
    pub seconds: f32,
}

/// What a face does by itself: the `[life]` table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LifeSettings {
    pub blinks_per_minute: f32,
    /// How far the eyes dart about a target, in radians.
    pub darts: f32,
    /// The largest share by which one side of the face is weaker.
    pub asymmetry: f32,
}

impl Rules {
    /// The text of the built-in rules, for a user to start from.
    pub const BUILT_IN: &str = include_str!("built_in.toml");

    /// Reads a rules file, and lays it over the built-in rules.
    pub fn parse(file: &TextFile) -> Result<Self> {
        Self::default().overlaid(file)
    }

    /// The moods' names.
    pub fn moods(&self) -> impl Iterator<Item = &str> {
        self.moods.iter().map(|mood| mood.name.as_str())
    }

    /// The reactions' names, the highest priority first.
    pub fn reactions(&self) -> impl Iterator<Item = &str> {
        self.reactions.iter().map(|reaction| reaction.name.as_str())
    }

    /// The spoken scenes' names.
    pub fn scenes(&self) -> impl Iterator<Item = &str> {
        self.scenes.iter().map(|scene| scene.name.as_str())
    }

    /// The inputs that a game may set, health first, each with the value that it starts at.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, f32)> {
        self.inputs.iter().filter_map(|input| Some((input.name.as_str(), input.default?)))
    }

    /// The events that moods can count seconds from.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().filter_map(|input| input.name.strip_prefix(TIMER_PREFIX))
    }

    /// The glTF animations that the rules play, once for each use.
    pub fn animations(&self) -> impl Iterator<Item = &str> {
        let mood_clips = self.moods.iter().map(|mood| &mood.clip);
        let reaction_clips = self.reactions.iter().map(|reaction| &reaction.clip);
        let scene_clips = self.scenes.iter().map(|scene| &scene.clip);
        mood_clips.chain(reaction_clips).chain(scene_clips).filter_map(|clip| match &clip.source {
            ClipSource::Animation { name, .. } => Some(name.as_str()),
            ClipSource::Keyframes(_) => None,
        })
    }
}

impl Default for Rules {
    fn default() -> Self {
        let bare = Self {
            inputs: vec![
                Input { name: "health".into(), default: Some(1.0) },
                Input { name: "since_combat".into(), default: None },
                Input { name: "since_hit".into(), default: None },
            ],
            moods: Vec::new(),
            reactions: Vec::new(),
            scenes: Vec::new(),
            margin: 0.0,
            life: LifeSettings::default(),
        };
        let file =
            TextFile { file: Path::new("built_in.toml").into(), text: Self::BUILT_IN.into() };
        bare.overlaid(&file).expect("the built-in rules are valid")
    }
}
