//! One character's face: takes the game's events, and stacks the layers.

mod budget;
mod idle;
mod inputs;
mod moods;
mod pose;
mod reactions;
mod status;
mod voice;

use std::sync::Arc;

use budget::WeightBudget;
use idle::IdleMotion;
use inputs::Inputs;
use moods::MoodLayer;
pub(crate) use pose::Pose;
use reactions::ReactionState;
pub use status::{Layers, MoodStatus};
use voice::Voice;

use crate::channels::{BLINK, FacePart};
use crate::rules::{HEALTH, LifeSettings, SINCE_COMBAT, SINCE_HIT, TIMER_PREFIX};
use crate::speech::CROSSFADE;
use crate::{Rules, Speech};

/// The most seconds in one step: far beyond any real one, and few enough to keep the clock exact.
const MAX_STEP: f32 = 1e7;

/// One character's face. The same rules, seed and events give the same weights on every machine.
///
/// Events count as happening at the end of the last step. Methods that take a name return `false`
/// if the rules lack it. Values that are not finite are ignored.
#[derive(Clone, Debug)]
pub struct Face {
    rules: Arc<Rules>,
    /// The face's clock: the seconds since it was made.
    now: f64,
    inputs: Inputs,
    moods: MoodLayer,
    /// One for each reaction of the rules.
    reactions: Vec<ReactionState>,
    voice: Option<Voice>,
    idle: IdleMotion,
    layers: Layers,
    /// What the face shows at `now`.
    pose: Pose,
    /// The pose at the last sudden change, which fades out. It is boxed because it is seldom read.
    snapshot: Box<Pose>,
    /// When `snapshot` was taken.
    snapshot_time: f64,
}

impl Face {
    /// A face in good health. `seed` sets its blinks, eye darts and asymmetry.
    pub fn new(rules: Arc<Rules>, seed: u32) -> Self {
        let mut face = Self {
            now: 0.0,
            inputs: Inputs::new(&rules),
            moods: MoodLayer::new(&rules),
            reactions: vec![ReactionState::IDLE; rules.reactions.len()],
            voice: None,
            idle: IdleMotion::new(seed, rules.life),
            layers: Layers::default(),
            pose: Pose::new(),
            snapshot: Box::new(Pose::new()),
            snapshot_time: f64::NEG_INFINITY,
            rules,
        };
        face.pose.reserve(&face.rules);
        face.snapshot.reserve(&face.rules);
        face.settle();
        face
    }

    /// A face for a picture: wholly in the named mood, or else at the peak of the named
    /// reaction. It has no blinks, eye darts or asymmetry.
    pub fn still(rules: Arc<Rules>, name: &str) -> Option<Self> {
        let mut face = Self::new(rules, 0);
        face.idle.set_settings(LifeSettings::default());
        if face.force_mood(Some(name)) {
            face.settle();
        } else {
            let reaction = face.rules.reactions.iter().find(|reaction| reaction.name == name)?;
            let peak_time = reaction.attack + reaction.hold / 2.0;
            face.react(name);
            face.advance(peak_time);
        }
        Some(face)
    }

    /// Switches to new rules with no jump. Inputs, timers and all that keeps its name carry on.
    pub fn set_rules(&mut self, rules: Arc<Rules>) {
        if Arc::ptr_eq(&self.rules, &rules) {
            return;
        }
        let old = std::mem::replace(&mut self.rules, rules);
        self.pose.reserve(&self.rules);
        self.snapshot.reserve(&self.rules);
        self.start_crossfade();
        let new = &*self.rules;
        self.inputs = self.inputs.carried_over(&old, new);
        self.moods = self.moods.carried_over(&old, new, &self.inputs, self.now);
        let carried_state = |name: &str| match old.reactions().position(|known| known == name) {
            Some(old_index) => self.reactions[old_index],
            None => ReactionState::IDLE,
        };
        self.reactions = new.reactions().map(carried_state).collect();
        self.voice = self.voice.take().map(|voice| voice.carried_over(&old, new));
        self.idle.set_settings(new.life);
    }

    /// Sets health: 1 when whole, and 0 when dead.
    pub fn set_health(&mut self, health: f32) {
        if health.is_finite() {
            self.inputs.values[HEALTH] = Some(health.into());
        }
    }

    /// Sets one of [`Rules::inputs`]. An unknown one is kept for later rules that have it.
    pub fn set_input(&mut self, name: &str, value: f32) -> bool {
        if !value.is_finite() || name.starts_with(TIMER_PREFIX) {
            return self.rules.inputs().any(|(known, _)| known == name);
        }
        self.inputs.set(&self.rules, name, value.into())
    }

    /// Reports that the character is fighting, which resets `since_combat`.
    pub fn fight(&mut self) {
        self.inputs.values[SINCE_COMBAT] = Some(self.now);
    }

    /// Reports that the character is hit, which resets `since_combat` and `since_hit`, and plays the `hit` reaction.
    pub fn hit(&mut self) {
        self.fight();
        self.inputs.values[SINCE_HIT] = Some(self.now);
        self.react("hit");
    }

    /// Resets the timer of one of [`Rules::events`], such as `victory`.
    pub fn mark(&mut self, event: &str) -> bool {
        let is_its_timer = |name: &str| name.strip_prefix(TIMER_PREFIX) == Some(event);
        let Some(timer) = self.rules.inputs.iter().position(|input| is_its_timer(&input.name))
        else {
            return false;
        };
        self.inputs.values[timer] = Some(self.now);
        true
    }

    /// Plays a reaction, or prolongs it if it is playing.
    pub fn react(&mut self, name: &str) -> bool {
        let Some(index) = self.rules.reactions().position(|known| known == name) else {
            return false;
        };
        self.reactions[index].trigger(&self.rules.reactions[index], self.now);
        true
    }

    /// Fades to a mood and stays in it whatever the scores, or with `None` lets them choose again.
    pub fn force_mood(&mut self, name: Option<&str>) -> bool {
        if let Some(name) = name {
            let Some(mood) = self.rules.moods().position(|known| known == name) else {
                return false;
            };
            self.moods.change_to(&self.rules, mood, self.now);
        }
        self.moods.is_forced = name.is_some();
        true
    }

    /// Jumps to the forced or best mood and to the gaze's target, as for a face not yet seen.
    pub fn settle(&mut self) {
        self.moods.settle(&self.rules, &self.inputs, self.now);
        self.idle.advance(f64::INFINITY);
        self.snapshot_time = f64::NEG_INFINITY;
        self.update_pose();
    }

    /// Turns the eyes by `[yaw, pitch]` radians from straight ahead: positive is to the character's
    /// left, and up. They reach 0.6 and 0.45. With `None` they roam.
    pub fn look(&mut self, angles: Option<[f32; 2]>) {
        self.idle.look(angles);
    }

    /// Starts a line, in place of any other.
    pub fn speak(&mut self, speech: Arc<Speech>) {
        self.start_crossfade();
        self.voice = Some(Voice::new(&self.rules, Some(speech), None));
    }

    /// Starts a spoken scene, in place of any line. With no `speech`, its own keys move the mouth.
    pub fn perform(&mut self, scene: &str, speech: Option<Arc<Speech>>) -> bool {
        let Some(scene) = self.rules.scenes().position(|known| known == scene) else {
            return false;
        };
        self.start_crossfade();
        self.voice = Some(Voice::new(&self.rules, speech, Some(scene)));
        true
    }

    /// Breaks off the line or scene.
    pub fn hush(&mut self) {
        if self.voice.take().is_some() {
            self.start_crossfade();
        }
    }

    /// Says how many seconds of the line's sound have played, for the next [`Self::advance`] to
    /// follow. In a step without it, the line runs on the face's own clock.
    pub fn set_sound_time(&mut self, seconds: f64) {
        if let Some(voice) = &mut self.voice {
            voice.sound_time = seconds.is_finite().then_some(seconds.max(0.0));
        }
    }

    /// Moves time on, by a step of any size. It allocates nothing.
    pub fn advance(&mut self, seconds: f32) {
        let step = if seconds.is_finite() { seconds.clamp(0.0, MAX_STEP).into() } else { 0.0 };
        if let Some(voice) = &mut self.voice {
            let has_jumped = voice.advance(step);
            if voice.is_over() {
                self.voice = None;
            }
            if has_jumped {
                self.start_crossfade();
            }
        }
        self.now += step;
        self.moods.catch_up(&self.rules, &self.inputs, self.now);
        self.idle.advance(step);
        self.update_pose();
    }

    pub(crate) fn pose(&self) -> &Pose {
        &self.pose
    }

    /// Takes a snapshot of what shows now, so that a sudden change fades in from it.
    fn start_crossfade(&mut self) {
        self.snapshot.copy_from(&self.pose);
        self.snapshot_time = self.now;
    }

    /// Works out the pose by stacking the layers from the top down: blink, voice, reactions, mood.
    fn update_pose(&mut self) {
        let rules = &*self.rules;
        let now = self.now;
        let pose = &mut self.pose;
        pose.clear();
        let mut budget = WeightBudget::FULL;

        // A mood that is not alive silences every layer above it, as far as it has faded in.
        let mood_fade = self.moods.fade_progress(rules, now);
        let lifeless =
            self.moods.visible(mood_fade).filter(|mood| !rules.moods[mood.index].is_alive);
        let alive = (1.0 - lifeless.map(|mood| mood.weight).sum::<f32>()).max(0.0);

        let blink = self.idle.blink(now) * alive;
        pose.weights[BLINK..BLINK + 2].fill(blink);
        budget.remaining[FacePart::Lids as usize] -= blink;
        self.layers = Layers { blink, ..Layers::default() };

        if let Some(voice) = &self.voice {
            voice.add_to(pose, &mut budget, rules, alive);
            self.layers.speech = voice.weight() * alive;
        }

        for (reaction, state) in rules.reactions.iter().zip(&self.reactions) {
            let weight = state.weight(reaction, now) * alive;
            if weight > 0.0 {
                let gains = budget.take(&reaction.mask, weight);
                state.add_to(pose, reaction, now, gains);
                self.layers.reaction = self.layers.reaction.max(weight);
            }
        }

        // The moods share whatever is left.
        for mood in self.moods.visible(mood_fade) {
            let gains = budget.remaining.map(|remaining| remaining * mood.weight);
            pose.add_clip(&rules.moods[mood.index].clip, now - mood.clip_start, gains);
        }
        self.layers.mood = budget.mean_remaining();

        self.idle.apply(now, alive, &mut pose.weights);
        pose.clamp();
        if now < self.snapshot_time + CROSSFADE {
            pose.fade_from(&self.snapshot, ease(self.snapshot_time, CROSSFADE as f32, now));
        }
    }
}

/// A smoothstep in time: 0 until `start`, and 1 from `seconds` later.
fn ease(start: f64, seconds: f32, now: f64) -> f32 {
    wold_core::noise::smoothstep(0.0, seconds, (now - start) as f32)
}
