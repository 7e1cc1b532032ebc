//! A rules file as it is written. Whatever is left out keeps its built-in value.

use std::collections::BTreeMap;

use serde::Deserialize;

pub(super) type Pose = BTreeMap<String, f32>;
pub(super) type Conditions = BTreeMap<String, Vec<f32>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RulesFile {
    pub format: i64,
    pub margin: Option<f32>,
    pub events: Vec<String>,
    pub inputs: BTreeMap<String, f32>,
    pub life: LifeEntry,
    pub moods: BTreeMap<String, MoodEntry>,
    pub reactions: BTreeMap<String, ReactionEntry>,
    pub scenes: BTreeMap<String, SceneEntry>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LifeEntry {
    pub blinks_per_minute: Option<f32>,
    pub darts: Option<f32>,
    pub asymmetry: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Key {
    pub at: f32,
    pub pose: Pose,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Region {
    Brows,
    Eyes,
    Cheeks,
    Mouth,
}

/// The keys that say what an entry looks like.
pub(super) struct Look {
    pub pose: Option<Pose>,
    pub keys: Option<Vec<Key>>,
    pub animation: Option<String>,
    pub repeat: Option<bool>,
}

// Serde's `flatten` would lose both the check for unknown keys and the lines of faults.
macro_rules! entry {
    ($name:ident { $($key:ident: $kind:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            pose: Option<Pose>,
            keys: Option<Vec<Key>>,
            animation: Option<String>,
            repeat: Option<bool>,
            $(pub $key: Option<$kind>),*
        }

        impl $name {
            pub(super) fn take_look(&mut self) -> Look {
                Look {
                    pose: self.pose.take(),
                    keys: self.keys.take(),
                    animation: self.animation.take(),
                    repeat: self.repeat,
                }
            }
        }
    };
}

entry!(MoodEntry {
    score: f32,
    when: Conditions,
    or_when: Conditions,
    fade: f32,
    least: f32,
    urgent: bool,
    alive: bool
});
entry!(ReactionEntry { regions: Vec<Region>, attack: f32, hold: f32, release: f32, priority: i32 });
entry!(SceneEntry { regions: Vec<Region>, expression: f32, seconds: f32 });
