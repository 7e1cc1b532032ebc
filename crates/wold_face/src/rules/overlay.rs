//! Lays a rules file over the rules so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use wold_core::{Result, TextFile};

use super::file::{LifeEntry, MoodEntry, ReactionEntry, Region, RulesFile, SceneEntry};
use super::key_path::KeyPath;
use super::{
    Clip, ClipSource, Input, LifeSettings, MAX_CLIP_SECONDS, Mood, Reaction, Rules, Scene,
    TIMER_PREFIX,
};
use crate::channels::{FacePart, PartWeights};

/// The newest format version of a rules file.
const FORMAT: i64 = 1;
/// The seconds that a fade may take. Any quicker is a jump, and any slower is most likely in milliseconds.
const FADE_RANGE: RangeInclusive<f32> = 0.03..=20.0;

// What a new mood, reaction or scene has for the keys that it leaves out.
const DEFAULT_FADE: f32 = 0.5;
const DEFAULT_MIN_DURATION: f32 = 1.5;
const DEFAULT_ATTACK: f32 = 0.15;
const DEFAULT_HOLD: f32 = 0.6;
const DEFAULT_RELEASE: f32 = 0.4;
const DEFAULT_EXPRESSION: f32 = 0.4;

impl Rules {
    /// These rules with a file laid over them. A known name changes only the keys that the file states.
    pub(super) fn overlaid(mut self, text: &TextFile) -> Result<Self> {
        let file: RulesFile = text.parse(FORMAT, |file: &RulesFile| file.format)?;
        let root = KeyPath::root(text);
        self.margin = root.number_or("margin", file.margin, self.margin, 0.0..=10.0)?;
        self.life = read_life(&root.join("life"), &file.life, self.life)?;

        // Inputs come first, since moods name them.
        for event in file.events {
            let timer = Input { name: format!("{TIMER_PREFIX}{event}"), default: None };
            replace_or_push(&mut self.inputs, timer, |input| &input.name);
        }
        self.add_inputs(&root.join("inputs"), file.inputs)?;

        for (name, entry) in file.moods {
            let mood = self.read_mood(&root.join("moods").join(&name), name, entry)?;
            replace_or_push(&mut self.moods, mood, |mood| &mood.name);
        }
        for (name, entry) in file.reactions {
            let reaction = self.read_reaction(&root.join("reactions").join(&name), name, entry)?;
            replace_or_push(&mut self.reactions, reaction, |reaction| &reaction.name);
        }
        self.reactions.sort_by_key(|reaction| Reverse(reaction.priority));
        for (name, entry) in file.scenes {
            let scene = read_scene(&root.join("scenes").join(&name), name, entry)?;
            replace_or_push(&mut self.scenes, scene, |scene| &scene.name);
        }
        Ok(self)
    }

    /// Adds the inputs of the `[inputs]` table, each with its starting value.
    fn add_inputs(&mut self, path: &KeyPath, table: BTreeMap<String, f32>) -> Result<()> {
        for (name, value) in table {
            if let Some(event) = name.strip_prefix(TIMER_PREFIX) {
                let help = format!("write `events = [\"{event}\"]` at the top instead");
                return Err(path.join(&name).error(format!("`{name}` names a timer"), help));
            }
            let default = Some(path.number(&name, value, -1e9..=1e9)?);
            replace_or_push(&mut self.inputs, Input { name, default }, |input| &input.name);
        }
        Ok(())
    }

    /// The mood that `entry` gives, over any mood of the same name in these rules.
    fn read_mood(&self, path: &KeyPath, name: String, mut entry: MoodEntry) -> Result<Mood> {
        let old = self.moods.iter().find(|mood| mood.name == name);
        let clip = path.clip(entry.take_clip(), old.map(|old| &old.clip), self.moods())?;

        let mut when = old.map(|old| old.when.clone()).unwrap_or_default();
        let mut or_when = old.map(|old| old.or_when.clone()).unwrap_or_default();
        if let Some(table) = &entry.when {
            when = path.join("when").conditions(table, &self.inputs)?;
            // A new `when` is the whole story: a built-in `or_when` left behind would surprise.
            or_when.clear();
        }
        if let Some(table) = &entry.or_when {
            or_when = path.join("or_when").conditions(table, &self.inputs)?;
        }
        if when.is_empty() && !or_when.is_empty() {
            return Err(path.join("or_when").error("`or_when` has no `when`", "call it `when`"));
        }

        // A new mood with no conditions scores 0, so it shows only when the game forces it.
        let default_score = if when.is_empty() { 0.0 } else { 1.0 };
        let score = old.map_or(default_score, |old| old.score);
        let fade = old.map_or(DEFAULT_FADE, |old| old.fade);
        let min_duration = old.map_or(DEFAULT_MIN_DURATION, |old| old.min_duration);
        Ok(Mood {
            score: path.number_or("score", entry.score, score, 0.0..=100.0)?,
            fade: path.number_or("fade", entry.fade, fade, FADE_RANGE)?,
            min_duration: path.number_or("least", entry.least, min_duration, 0.0..=120.0)?,
            is_urgent: entry.urgent.unwrap_or(old.is_some_and(|old| old.is_urgent)),
            is_alive: entry.alive.unwrap_or(old.is_none_or(|old| old.is_alive)),
            name,
            clip,
            when,
            or_when,
        })
    }

    /// The reaction that `entry` gives, over any reaction of the same name in these rules.
    fn read_reaction(
        &self,
        path: &KeyPath,
        name: String,
        mut entry: ReactionEntry,
    ) -> Result<Reaction> {
        let old = self.reactions.iter().find(|reaction| reaction.name == name);
        let clip_entry = entry.take_clip();
        let has_new_keys = clip_entry.keys.is_some();
        let has_new_clip =
            has_new_keys || clip_entry.pose.is_some() || clip_entry.animation.is_some();
        let clip = path.clip(clip_entry, old.map(|old| &old.clip), self.reactions())?;

        let mask = match old {
            Some(old) if !has_new_clip && entry.regions.is_none() => old.mask,
            _ => region_mask(entry.regions.as_deref(), &clip),
        };
        let attack = old.map_or(DEFAULT_ATTACK, |old| old.attack);
        let attack = path.number_or("attack", entry.attack, attack, FADE_RANGE)?;
        let hold = match &clip.source {
            // New keys are held until the last one.
            ClipSource::Keyframes(keys) if has_new_keys => (keys.duration() - attack).max(0.0),
            _ => old.map_or(DEFAULT_HOLD, |old| old.hold),
        };
        let release = old.map_or(DEFAULT_RELEASE, |old| old.release);
        Ok(Reaction {
            hold: path.number_or("hold", entry.hold, hold, 0.0..=120.0)?,
            release: path.number_or("release", entry.release, release, FADE_RANGE)?,
            priority: entry.priority.unwrap_or(old.map_or(0, |old| old.priority)),
            name,
            clip,
            mask,
            attack,
        })
    }
}

/// The settings that the `[life]` table gives, over the `old` ones.
fn read_life(path: &KeyPath, entry: &LifeEntry, old: LifeSettings) -> Result<LifeSettings> {
    let blinks_per_minute = path.number_or(
        "blinks_per_minute",
        entry.blinks_per_minute,
        old.blinks_per_minute,
        0.0..=120.0,
    )?;
    let dart_degrees = path.number_or("darts", entry.darts, old.darts.to_degrees(), 0.0..=10.0)?;
    let asymmetry = path.number_or("asymmetry", entry.asymmetry, old.asymmetry, 0.0..=1.0)?;
    Ok(LifeSettings { blinks_per_minute, darts: dart_degrees.to_radians(), asymmetry })
}

/// The scene that `entry` gives. No scene is built in, so there is none to lay it over.
fn read_scene(path: &KeyPath, name: String, mut entry: SceneEntry) -> Result<Scene> {
    let clip = path.clip(entry.take_clip(), None, [])?;
    let clip_seconds = match &clip.source {
        ClipSource::Keyframes(keys) => keys.duration(),
        ClipSource::Animation { .. } if entry.seconds.is_some() => 0.0,
        ClipSource::Animation { .. } => {
            let cause = "a scene that plays an animation has no length";
            return Err(path.error(cause, "add `seconds`, with the animation's length"));
        }
    };
    Ok(Scene {
        mask: region_mask(entry.regions.as_deref(), &clip),
        expression: path.number_or(
            "expression",
            entry.expression,
            DEFAULT_EXPRESSION,
            0.0..=1.0,
        )?,
        seconds: path.number_or("seconds", entry.seconds, clip_seconds, 0.0..=MAX_CLIP_SECONDS)?,
        name,
        clip,
    })
}

/// Replaces the item of the same name, or adds to the end.
fn replace_or_push<T>(items: &mut Vec<T>, item: T, name: impl Fn(&T) -> &String) {
    match items.iter().position(|old| name(old) == name(&item)) {
        Some(index) => items[index] = item,
        None => items.push(item),
    }
}

/// 1 for each part of the face in the `stated` regions, or else in the regions that the clip moves.
fn region_mask(stated: Option<&[Region]>, clip: &Clip) -> PartWeights {
    const REGIONS: [(Region, &[FacePart]); 4] = [
        (Region::Brows, &[FacePart::Brows]),
        (Region::Eyes, &[FacePart::Lids, FacePart::Gaze]),
        (Region::Cheeks, &[FacePart::Cheeks]),
        (Region::Mouth, &[FacePart::Corners, FacePart::Lips, FacePart::Jaw]),
    ];

    let mut mask = [1.0; FacePart::COUNT];
    for (region, parts) in REGIONS {
        let is_included = match (stated, &clip.source) {
            (Some(stated), _) => stated.contains(&region),
            (None, ClipSource::Keyframes(keys)) => {
                keys.tracks().iter().any(|track| parts.contains(&track.part))
            }
            (None, ClipSource::Animation { .. }) => true,
        };
        if !is_included {
            for &part in parts {
                mask[part as usize] = 0.0;
            }
            // A target of unknown meaning might lie in any region, so it moves only with all four.
            mask[FacePart::Other as usize] = 0.0;
        }
    }
    mask
}
