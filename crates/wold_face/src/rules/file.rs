//! A rules file as it is written. Whatever is left out keeps its built-in value.

use std::collections::BTreeMap;

use serde::Deserialize;

/// A `pose`: weights by the names of shapes.
pub(super) type PoseTable = BTreeMap<String, f32>;
/// A `when` or an `or_when`: the two ends of each condition, by the name of its input.
pub(super) type ConditionTable = BTreeMap<String, Vec<f32>>;

/// The top of a rules file.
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

/// The `[life]` table.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LifeEntry {
    pub blinks_per_minute: Option<f32>,
    pub darts: Option<f32>,
    pub asymmetry: Option<f32>,
}

/// One item of `keys`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KeyframeEntry {
    pub at: f32,
    pub pose: PoseTable,
}

/// One item of `regions`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Region {
    Brows,
    Eyes,
    Cheeks,
    Mouth,
}

/// The keys that say what a mood, a reaction or a scene plays.
pub(super) struct ClipEntry {
    pub pose: Option<PoseTable>,
    pub keys: Option<Vec<KeyframeEntry>>,
    pub animation: Option<String>,
    pub repeat: Option<bool>,
}

/// Declares a table that has the keys of a [`ClipEntry`], and the given optional ones.
///
/// Serde's `flatten` would lose both the check for unknown keys and the lines of errors.
macro_rules! entry_with_clip {
    ($name:ident { $($key:ident: $kind:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            pose: Option<PoseTable>,
            keys: Option<Vec<KeyframeEntry>>,
            animation: Option<String>,
            repeat: Option<bool>,
            $(pub $key: Option<$kind>),*
        }

        impl $name {
            /// Moves the clip's keys out of this table.
            pub(super) fn take_clip(&mut self) -> ClipEntry {
                ClipEntry {
                    pose: self.pose.take(),
                    keys: self.keys.take(),
                    animation: self.animation.take(),
                    repeat: self.repeat,
                }
            }
        }
    };
}

entry_with_clip!(MoodEntry {
    score: f32,
    when: ConditionTable,
    or_when: ConditionTable,
    fade: f32,
    least: f32,
    urgent: bool,
    alive: bool
});
entry_with_clip!(ReactionEntry { regions: Vec<Region>, attack: f32, hold: f32, release: f32, priority: i32 });
entry_with_clip!(SceneEntry { regions: Vec<Region>, expression: f32, seconds: f32 });
