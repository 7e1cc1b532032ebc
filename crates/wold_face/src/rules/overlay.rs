//! Lays a rules file over the rules so far.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use wold_core::{Result, TextFile};

use super::file::{Conditions, MoodEntry, ReactionEntry, Region, RulesFile, SceneEntry};
use super::place::Place;
use super::{Clip, Input, Mood, Ramp, Reaction, Rules, Scene, Source, TIMER_PREFIX};
use crate::channels::{Part, Shares};

const FORMAT: i64 = 1;
/// Any quicker would be a jump, and any slower is most likely in milliseconds.
const FADES: RangeInclusive<f32> = 0.03..=20.0;

impl Rules {
    pub(super) fn overlaid(mut self, text: &TextFile) -> Result<Self> {
        let file: RulesFile = text.parse(FORMAT, |file: &RulesFile| file.format)?;
        let top = Place { text, keys: String::new() };
        self.margin = top.number("margin", file.margin, self.margin, 0.0..=10.0)?;

        let (place, old, new) = (top.at("life"), self.life, file.life);
        let blinks = (new.blinks_per_minute, old.blinks_per_minute);
        self.life.blinks_per_minute =
            place.number("blinks_per_minute", blinks.0, blinks.1, 0.0..=120.0)?;
        self.life.darts =
            place.number("darts", new.darts, old.darts.to_degrees(), 0.0..=10.0)?.to_radians();
        self.life.asymmetry = place.number("asymmetry", new.asymmetry, old.asymmetry, 0.0..=1.0)?;

        for event in file.events {
            let timer = Input { name: format!("{TIMER_PREFIX}{event}"), default: None };
            put(&mut self.inputs, timer, |input| &input.name);
        }
        for (name, value) in file.inputs {
            let place = top.at("inputs");
            if let Some(event) = name.strip_prefix(TIMER_PREFIX) {
                let help = format!("write `events = [\"{event}\"]` at the top instead");
                return Err(place.at(&name).fault(format!("`{name}` names a timer"), help));
            }
            let default = Some(place.number(&name, Some(value), 0.0, -1e9..=1e9)?);
            put(&mut self.inputs, Input { name, default }, |input| &input.name);
        }
        for (name, entry) in file.moods {
            let mood = self.mood(&top.at("moods").at(&name), name, entry)?;
            put(&mut self.moods, mood, |mood| &mood.name);
        }
        for (name, entry) in file.reactions {
            let reaction = self.reaction(&top.at("reactions").at(&name), name, entry)?;
            put(&mut self.reactions, reaction, |reaction| &reaction.name);
        }
        self.reactions.sort_by_key(|reaction| Reverse(reaction.priority));
        for (name, entry) in file.scenes {
            let scene = scene(&top.at("scenes").at(&name), name, entry)?;
            put(&mut self.scenes, scene, |scene| &scene.name);
        }
        Ok(self)
    }

    fn mood(&self, place: &Place, name: String, mut entry: MoodEntry) -> Result<Mood> {
        let old = self.moods.iter().find(|mood| mood.name == name);
        let clip = place.clip(entry.take_look(), old.map(|old| &old.clip), self.moods())?;
        // A new `when` is the whole story: a built-in `or_when` left behind would surprise.
        let kept = old.filter(|_| entry.when.is_none());
        let ramps = |key, new: &Option<Conditions>, kept: Option<&Vec<Ramp>>| match new {
            Some(conditions) => place.at(key).ramps(conditions, &self.inputs),
            None => Ok(kept.cloned().unwrap_or_default()),
        };
        let when = ramps("when", &entry.when, kept.map(|old| &old.when))?;
        let or_when = ramps("or_when", &entry.or_when, kept.map(|old| &old.or_when))?;
        if when.is_empty() && !or_when.is_empty() {
            return Err(place.at("or_when").fault("`or_when` has no `when`", "call it `when`"));
        }
        let score = old.map_or(if when.is_empty() { 0.0 } else { 1.0 }, |old| old.score);
        let (fade, least) = old.map_or((0.5, 1.5), |old| (old.fade, old.least));
        Ok(Mood {
            score: place.number("score", entry.score, score, 0.0..=100.0)?,
            fade: place.number("fade", entry.fade, fade, FADES)?,
            least: place.number("least", entry.least, least, 0.0..=120.0)?,
            is_urgent: entry.urgent.unwrap_or(old.is_some_and(|old| old.is_urgent)),
            is_alive: entry.alive.unwrap_or(old.is_none_or(|old| old.is_alive)),
            name,
            clip,
            when,
            or_when,
        })
    }

    fn reaction(&self, place: &Place, name: String, mut entry: ReactionEntry) -> Result<Reaction> {
        let old = self.reactions.iter().find(|reaction| reaction.name == name);
        let look = entry.take_look();
        let has_new_keys = look.keys.is_some();
        let keeps_look = !has_new_keys && look.pose.is_none() && look.animation.is_none();
        let clip = place.clip(look, old.map(|old| &old.clip), self.reactions())?;
        let (attack, hold, release, priority) = old
            .map_or((0.15, 0.6, 0.4, 0), |old| (old.attack, old.hold, old.release, old.priority));
        let attack = place.number("attack", entry.attack, attack, FADES)?;
        let hold = match &clip.source {
            Source::Keys(keys) if has_new_keys => (keys.duration() - attack).max(0.0),
            _ => hold,
        };
        Ok(Reaction {
            covers: match old.filter(|_| keeps_look && entry.regions.is_none()) {
                Some(old) => old.covers,
                None => covers(entry.regions.as_deref(), &clip),
            },
            hold: place.number("hold", entry.hold, hold, 0.0..=120.0)?,
            release: place.number("release", entry.release, release, FADES)?,
            priority: entry.priority.unwrap_or(priority),
            name,
            clip,
            attack,
        })
    }
}

fn scene(place: &Place, name: String, mut entry: SceneEntry) -> Result<Scene> {
    let clip = place.clip(entry.take_look(), None, [])?;
    let seconds = match &clip.source {
        Source::Keys(keys) => keys.duration(),
        Source::Animation(..) if entry.seconds.is_some() => 0.0,
        Source::Animation(..) => {
            let cause = "a scene that plays an animation has no length";
            return Err(place.fault(cause, "add `seconds`, with the animation's length"));
        }
    };
    Ok(Scene {
        covers: covers(entry.regions.as_deref(), &clip),
        expression: place.number("expression", entry.expression, 0.4, 0.0..=1.0)?,
        seconds: place.number("seconds", entry.seconds, seconds, 0.0..=3600.0)?,
        name,
        clip,
    })
}

/// Replaces the item of the same name, or adds to the end.
fn put<T>(items: &mut Vec<T>, item: T, name: impl Fn(&T) -> &String) {
    match items.iter().position(|old| name(old) == name(&item)) {
        Some(index) => items[index] = item,
        None => items.push(item),
    }
}

/// The parts in the stated regions, or else in the regions that the clip moves.
fn covers(stated: Option<&[Region]>, clip: &Clip) -> Shares {
    let regions: [(Region, &[Part]); 4] = [
        (Region::Brows, &[Part::Brows]),
        (Region::Eyes, &[Part::Lids, Part::Gaze]),
        (Region::Cheeks, &[Part::Cheeks]),
        (Region::Mouth, &[Part::Corners, Part::Lips, Part::Jaw]),
    ];
    let mut covers = [1.0; 8];
    for (region, parts) in regions {
        let is_covered = match (stated, &clip.source) {
            (Some(stated), _) => stated.contains(&region),
            (_, Source::Keys(keys)) => keys.columns().iter().any(|(_, part)| parts.contains(part)),
            (_, Source::Animation(..)) => true,
        };
        for &part in parts.iter().chain(&[Part::Other]).filter(|_| !is_covered) {
            covers[part as usize] = 0.0;
        }
    }
    covers
}
