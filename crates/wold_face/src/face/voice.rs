//! The top layer: a spoken line, and the scene that is acted with it.

use std::sync::Arc;

use super::frame::{Frame, Room, ease};
use crate::Speech;
use crate::channels::{FF, OH, OU, PP, Part};
use crate::rules::Rules;

/// Seconds over which the mouth goes back to the mood after a line.
const RELEASE: f32 = 0.25;
/// A sound's clock that is off by more than this many seconds has been moved on purpose.
const SEEK: f64 = 0.25;
/// How much of the layers below any speech takes from the mouth's corners, and from the lips.
const CORNERS_TAKEN: f32 = 0.25;
const LIPS_TAKEN: f32 = 0.6;

#[derive(Clone, Debug)]
pub(super) struct Voice {
    speech: Option<Arc<Speech>>,
    scene: Option<usize>,
    time: f64,
    duration: f64,
    /// What the sound's clock reads at the end of the coming step.
    pub sound_time: Option<f64>,
}

impl Voice {
    pub(super) fn new(rules: &Rules, speech: Option<Arc<Speech>>, scene: Option<usize>) -> Self {
        let acted = scene.map_or(0.0, |scene| f64::from(rules.scenes[scene].seconds));
        let duration = speech.as_ref().map_or(0.0, |speech| speech.duration()).max(acted);
        Self { speech, scene, time: 0.0, duration, sound_time: None }
    }

    pub(super) fn carried_over(self, old: &Rules, new: &Rules) -> Self {
        let scene = self
            .scene
            .and_then(|scene| new.scenes().position(|name| name == old.scenes[scene].name));
        Self { time: self.time, sound_time: self.sound_time, ..Self::new(new, self.speech, scene) }
    }

    pub(super) fn is_speaking(&self) -> bool {
        self.time < self.duration
    }

    pub(super) fn is_over(&self) -> bool {
        self.time >= self.duration + f64::from(RELEASE)
    }

    pub(super) fn weight(&self) -> f32 {
        1.0 - ease(self.duration, RELEASE, self.time)
    }

    /// Returns whether the line skipped to another place.
    pub(super) fn advance(&mut self, step: f64) -> bool {
        // A sound's clock stops at its end, and the release must run on.
        let Some(heard) = self.sound_time.take().filter(|_| self.is_speaking()) else {
            self.time += step;
            return false;
        };
        // That clock moves a buffer at a time, so it is followed at up to double speed.
        let followed = heard.clamp(self.time, self.time + 2.0 * step);
        let has_skipped = (heard - followed).abs() > SEEK;
        self.time = if has_skipped { heard } else { followed };
        has_skipped
    }

    pub(super) fn add(&self, rules: &Rules, alive: f32, room: &mut Room, frame: &mut Frame) {
        let weight = self.weight() * alive;
        if let Some(speech) = &self.speech {
            speech.add(self.time, weight, &mut frame.weights);
            let shape = &frame.weights;
            // A smile or a snarl would hold the lips apart, and keep them from rounding.
            let sealed = shape[PP] + 0.8 * shape[FF];
            let narrowed = sealed + 0.6 * (shape[OH] + shape[OU]);
            let mut covers = [0.0; 8];
            covers[Part::Corners as usize] =
                CORNERS_TAKEN * weight + (1.0 - CORNERS_TAKEN) * narrowed;
            covers[Part::Lips as usize] = LIPS_TAKEN * weight + (1.0 - LIPS_TAKEN) * sealed;
            covers[Part::Jaw as usize] = weight;
            room.take(&covers, 1.0);
        }
        if let Some(scene) = self.scene.map(|scene| &rules.scenes[scene]) {
            let mut covers = scene.covers.map(|cover| cover * scene.expression);
            // Without cues, the scene's own mouth does the talking.
            for part in [Part::Lips, Part::Jaw, Part::Other] {
                if self.speech.is_none() {
                    covers[part as usize] = scene.covers[part as usize];
                }
            }
            frame.add(&scene.clip, self.time, room.take(&covers, weight));
        }
    }
}
