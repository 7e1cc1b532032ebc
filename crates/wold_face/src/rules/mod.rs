//! What a face does with the game's state: its moods, reactions and spoken scenes.

mod file;
mod overlay;
mod place;

use std::path::Path;

use wold_core::{Result, TextFile};

use crate::channels::Shares;
use crate::keys::{AnimationId, Keys};

/// The moods, reactions and spoken scenes that faces share. The default is the built-in set.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(crate) inputs: Vec<Input>,
    pub(crate) moods: Vec<Mood>,
    /// The highest priority first.
    pub(crate) reactions: Vec<Reaction>,
    pub(crate) scenes: Vec<Scene>,
    /// How far a mood must outscore the present one.
    pub(crate) margin: f32,
    pub(crate) life: Life,
}

// Every set of rules starts with these inputs.
pub(crate) const HEALTH: usize = 0;
pub(crate) const SINCE_COMBAT: usize = 1;
pub(crate) const SINCE_HIT: usize = 2;

/// What turns an event's name into its timer's.
pub(crate) const TIMER_PREFIX: &str = "since_";

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    /// Its value until the game gives one. A timer has none.
    pub default: Option<f32>,
}

/// 0 at `zero`, 1 at `one`, and level beyond both.
#[derive(Clone, Debug)]
pub(crate) struct Ramp {
    pub input: usize,
    pub zero: f32,
    pub one: f32,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Keys(Keys),
    Animation(AnimationId, String),
}

#[derive(Clone, Debug)]
pub(crate) struct Clip {
    pub source: Source,
    pub repeats: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Mood {
    pub name: String,
    pub clip: Clip,
    pub score: f32,
    pub when: Vec<Ramp>,
    pub or_when: Vec<Ramp>,
    pub fade: f32,
    pub least: f32,
    pub is_urgent: bool,
    pub is_alive: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Reaction {
    pub name: String,
    pub clip: Clip,
    /// 1 for the parts that it takes from the layers below.
    pub covers: Shares,
    pub attack: f32,
    pub hold: f32,
    pub release: f32,
    pub priority: i32,
}

#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub name: String,
    pub clip: Clip,
    pub covers: Shares,
    pub expression: f32,
    pub seconds: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Life {
    pub blinks_per_minute: f32,
    /// In radians.
    pub darts: f32,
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
        (self.moods.iter().map(|mood| &mood.clip))
            .chain(self.reactions.iter().map(|reaction| &reaction.clip))
            .chain(self.scenes.iter().map(|scene| &scene.clip))
            .filter_map(|clip| match &clip.source {
                Source::Animation(_, name) => Some(name.as_str()),
                Source::Keys(_) => None,
            })
    }
}

impl Default for Rules {
    fn default() -> Self {
        let inputs = [("health", Some(1.0)), ("since_combat", None), ("since_hit", None)];
        let bare = Self {
            inputs: inputs.map(|(name, default)| Input { name: name.into(), default }).into(),
            moods: Vec::new(),
            reactions: Vec::new(),
            scenes: Vec::new(),
            margin: 0.0,
            life: Life::default(),
        };
        let file =
            TextFile { file: Path::new("built_in.toml").into(), text: Self::BUILT_IN.into() };
        bare.overlaid(&file).expect("the built-in rules are valid")
    }
}
