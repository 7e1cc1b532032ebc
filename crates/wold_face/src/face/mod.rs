//! One character's face: takes the game's events, and stacks the layers.

mod frame;
mod inputs;
mod life;
mod moods;
mod reactions;
mod status;
mod voice;

use std::sync::Arc;

use frame::{Frame, Room, ease};
use inputs::Inputs;
use life::Habits;
use moods::Moods;
use reactions::Run;
pub use status::{Layers, MoodStatus};
use voice::Voice;

use crate::channels::{BLINK, Part};
use crate::rules::{HEALTH, Life, SINCE_COMBAT, SINCE_HIT, TIMER_PREFIX};
use crate::speech::CHANGEOVER;
use crate::{Rules, Speech};

/// Far beyond any real step, and small enough to keep the clock exact.
const LONGEST_STEP: f32 = 1e7;

/// One character's face. The same rules, seed and events give the same weights on every machine.
///
/// Events count as happening at the end of the last step. Methods that take a name return `false`
/// if the rules lack it. Values that are not finite are ignored.
#[derive(Clone, Debug)]
pub struct Face {
    rules: Arc<Rules>,
    now: f64,
    inputs: Inputs,
    moods: Moods,
    /// One for each reaction of the rules.
    runs: Vec<Run>,
    voice: Option<Voice>,
    habits: Habits,
    layers: Layers,
    frame: Frame,
    /// The face as it was at the last sudden change, which fades out, and when that was.
    held: Box<Frame>,
    held_at: f64,
}

impl Face {
    /// A face in good health. `seed` sets its blinks, darts and lopsidedness.
    pub fn new(rules: Arc<Rules>, seed: u32) -> Self {
        let mut face = Self {
            now: 0.0,
            inputs: Inputs::new(&rules),
            moods: Moods::new(&rules),
            runs: vec![Run::NEVER; rules.reactions.len()],
            voice: None,
            habits: Habits::new(seed, rules.life),
            layers: Layers::default(),
            frame: Frame::new(),
            held: Box::new(Frame::new()),
            held_at: f64::NEG_INFINITY,
            rules,
        };
        face.frame.reserve(&face.rules);
        face.held.reserve(&face.rules);
        face.settle();
        face
    }

    /// A face for a picture: wholly in the named mood, or else at the height of the named
    /// reaction. It does not blink, dart or lean.
    pub fn still(rules: Arc<Rules>, name: &str) -> Option<Self> {
        let mut face = Self::new(rules, 0);
        face.habits.set(Life::default());
        if face.force_mood(Some(name)) {
            face.settle();
        } else {
            let reaction = face.rules.reactions.iter().find(|reaction| reaction.name == name)?;
            let height = reaction.attack + reaction.hold / 2.0;
            face.react(name);
            face.advance(height);
        }
        Some(face)
    }

    /// Goes over to new rules with no jump. Inputs, timers and all that keeps its name carry on.
    pub fn set_rules(&mut self, rules: Arc<Rules>) {
        if Arc::ptr_eq(&self.rules, &rules) {
            return;
        }
        let old = std::mem::replace(&mut self.rules, rules);
        self.frame.reserve(&self.rules);
        self.held.reserve(&self.rules);
        self.hold();
        let new = &*self.rules;
        self.inputs = self.inputs.carried_over(&old, new);
        self.moods = self.moods.carried_over(&old, new, &self.inputs, self.now);
        let run_of = |name| old.reactions().position(|old| old == name).map(|old| self.runs[old]);
        self.runs = new.reactions().map(|name| run_of(name).unwrap_or(Run::NEVER)).collect();
        self.voice = self.voice.take().map(|voice| voice.carried_over(&old, new));
        self.habits.set(new.life);
    }

    /// Sets health: 1 when whole, and 0 when dead.
    pub fn set_health(&mut self, health: f32) {
        if health.is_finite() {
            self.inputs.given[HEALTH] = Some(health.into());
        }
    }

    /// Sets one of [`Rules::inputs`]. An unknown one is kept for later rules that have it.
    pub fn set_input(&mut self, name: &str, value: f32) -> bool {
        if !value.is_finite() || name.starts_with(TIMER_PREFIX) {
            return self.rules.inputs().any(|(known, _)| known == name);
        }
        self.inputs.set(&self.rules, name, value.into())
    }

    /// The character is fighting: resets `since_combat`.
    pub fn fight(&mut self) {
        self.inputs.given[SINCE_COMBAT] = Some(self.now);
    }

    /// The character is hit: resets `since_combat` and `since_hit`, and plays the `hit` reaction.
    pub fn hit(&mut self) {
        self.fight();
        self.inputs.given[SINCE_HIT] = Some(self.now);
        self.react("hit");
    }

    /// Resets the timer of one of [`Rules::events`], such as `victory`.
    pub fn mark(&mut self, event: &str) -> bool {
        let mut events =
            self.rules.inputs.iter().map(|input| input.name.strip_prefix(TIMER_PREFIX));
        let timer = events.position(|known| known == Some(event));
        timer.inspect(|&timer| self.inputs.given[timer] = Some(self.now)).is_some()
    }

    /// Plays a reaction, or renews it if it is playing.
    pub fn react(&mut self, name: &str) -> bool {
        let Some(index) = self.rules.reactions().position(|known| known == name) else {
            return false;
        };
        self.runs[index].trigger(&self.rules.reactions[index], self.now);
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
        self.habits.advance(f64::INFINITY);
        self.held_at = f64::NEG_INFINITY;
        self.compose();
    }

    /// Turns the eyes by `[yaw, pitch]` radians from straight ahead: positive is to the character's
    /// left, and up. They reach 0.6 and 0.45. With `None` they roam.
    pub fn look(&mut self, angles: Option<[f32; 2]>) {
        self.habits.look(angles);
    }

    /// Starts a line, in place of any other.
    pub fn speak(&mut self, speech: Arc<Speech>) {
        self.hold();
        self.voice = Some(Voice::new(&self.rules, Some(speech), None));
    }

    /// Starts a spoken scene, in place of any line. With no `speech`, its own keys move the mouth.
    pub fn perform(&mut self, scene: &str, speech: Option<Arc<Speech>>) -> bool {
        let Some(scene) = self.rules.scenes().position(|known| known == scene) else {
            return false;
        };
        self.hold();
        self.voice = Some(Voice::new(&self.rules, speech, Some(scene)));
        true
    }

    /// Breaks off the line or scene.
    pub fn hush(&mut self) {
        if self.voice.take().is_some() {
            self.hold();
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
        let step = if seconds.is_finite() { seconds.clamp(0.0, LONGEST_STEP).into() } else { 0.0 };
        if self.voice.as_mut().is_some_and(|voice| voice.advance(step)) {
            self.hold();
        }
        self.voice.take_if(|voice| voice.is_over());
        self.now += step;
        self.moods.catch_up(&self.rules, &self.inputs, self.now);
        self.habits.advance(step);
        self.compose();
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.frame
    }

    /// Keeps what shows now, to fade from.
    fn hold(&mut self) {
        self.held.hold(&self.frame);
        self.held_at = self.now;
    }

    /// Stacks the layers from the top down.
    fn compose(&mut self) {
        let (rules, now, frame) = (&*self.rules, self.now, &mut self.frame);
        let arrived = self.moods.arrived(rules, now);
        let lifeless = self.moods.showing(arrived).filter(|shown| !rules.moods[shown.0].is_alive);
        let alive = (1.0 - lifeless.map(|(_, weight, _)| weight).sum::<f32>()).max(0.0);
        let mut room = Room([1.0; 8]);
        frame.clear();

        let blink = self.habits.blink(now) * alive;
        frame.weights[BLINK..BLINK + 2].fill(blink);
        room.0[Part::Lids as usize] -= blink;
        self.layers = Layers { blink, ..Layers::default() };

        if let Some(voice) = &self.voice {
            voice.add(rules, alive, &mut room, frame);
            self.layers.speech = voice.weight() * alive;
        }
        for (reaction, run) in rules.reactions.iter().zip(&self.runs) {
            let weight = run.weight(reaction, now) * alive;
            if weight > 0.0 {
                run.add(reaction, now, room.take(&reaction.covers, weight), frame);
                self.layers.reaction = self.layers.reaction.max(weight);
            }
        }
        for (mood, weight, origin) in self.moods.showing(arrived) {
            frame.add(&rules.moods[mood].clip, now - origin, room.0.map(|room| room * weight));
        }
        self.layers.mood = (room.0.iter().sum::<f32>() / room.0.len() as f32).max(0.0);

        self.habits.apply(now, alive, &mut frame.weights);
        frame.limit();
        if now < self.held_at + CHANGEOVER {
            frame.fade_from(&self.held, ease(self.held_at, CHANGEOVER as f32, now));
        }
    }
}
