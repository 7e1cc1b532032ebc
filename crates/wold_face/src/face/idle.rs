//! What a face does by itself: blinks, gaze with saccades (the manual's darts), and asymmetry.

use wold_core::noise::{mix, smoothstep, unit};

use crate::channels::{
    ChannelWeights, FacePart, LOOK_DOWN, LOOK_IN, LOOK_OUT, LOOK_UP, find_channels,
};
use crate::rules::LifeSettings;

/// The yaw, in radians, at which an `eyeLook` shape is at full weight.
const MAX_YAW: f32 = 0.6;
/// The pitch, in radians, at which an `eyeLook` shape is at full weight.
const MAX_PITCH: f32 = 0.45;
/// The time constant, in seconds, of the eyes' turn to a target.
const GAZE_LAG: f64 = 0.05;
/// The seconds from one saccade to the next, on average.
const SACCADE_PERIOD: f32 = 1.1;
const SACCADE_SECONDS: f32 = 0.06;
/// The height of saccades, as a share of their width.
const SACCADE_HEIGHT: f32 = 0.5;

// The seconds into a blink at which the lids are shut, start to open, and are open again.
const BLINK_SHUT: f32 = 0.07;
const BLINK_OPENING: f32 = 0.11;
const BLINK_OPEN: f32 = 0.26;

/// The shapes that are weaker on one side of each face.
const ASYMMETRIC_SHAPES: [&str; 6] =
    ["browDown", "browOuterUp", "cheekSquint", "noseSneer", "mouthSmile", "mouthFrown"];

/// Keeps each use of the seed apart from the others.
#[derive(Clone, Copy)]
enum RandomStream {
    Blinks,
    Saccades,
    SaccadeYaw,
    SaccadePitch,
    Asymmetry,
}

/// Where the eyes point, before saccades.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Gaze {
    /// Radians to the character's left.
    yaw: f32,
    /// Radians up.
    pitch: f32,
    /// What the width of saccades is multiplied by.
    saccade_scale: f32,
}

impl Gaze {
    /// With nothing to look at, the eyes face ahead and roam more widely.
    const ROAMING: Self = Self { yaw: 0.0, pitch: 0.0, saccade_scale: 3.0 };
}

/// The weaker side of a shape.
#[derive(Clone, Copy, Debug)]
struct WeakSide {
    channel: usize,
    /// What the channel's weight is multiplied by.
    gain: f32,
}

/// One of a series of events that recur at random times.
struct Occurrence {
    /// Its place in the series.
    number: i32,
    /// The seconds since it began, which are negative before then.
    age: f32,
}

/// One face's blinks, gaze and asymmetry.
#[derive(Clone, Debug)]
pub(super) struct IdleMotion {
    seed: u32,
    settings: LifeSettings,
    weak_sides: [WeakSide; ASYMMETRIC_SHAPES.len()],
    target: Gaze,
    /// Follows `target`, with a lag.
    gaze: Gaze,
}

impl IdleMotion {
    pub(super) fn new(seed: u32, settings: LifeSettings) -> Self {
        let weak_sides = weak_sides(seed, settings.asymmetry);
        Self { seed, settings, weak_sides, target: Gaze::ROAMING, gaze: Gaze::ROAMING }
    }

    pub(super) fn set_settings(&mut self, settings: LifeSettings) {
        self.settings = settings;
        self.weak_sides = weak_sides(self.seed, settings.asymmetry);
    }

    /// Aims the eyes at a yaw and a pitch, or with `None` lets them roam.
    pub(super) fn look(&mut self, angles: Option<[f32; 2]>) {
        self.target = match angles {
            Some([yaw, pitch]) if yaw.is_finite() && pitch.is_finite() => Gaze {
                yaw: yaw.clamp(-MAX_YAW, MAX_YAW),
                pitch: pitch.clamp(-MAX_PITCH, MAX_PITCH),
                saccade_scale: 1.0,
            },
            _ => Gaze::ROAMING,
        };
    }

    /// Turns the eyes towards their target by exponential decay, which no step size changes.
    pub(super) fn advance(&mut self, seconds: f64) {
        /// A smaller gap is closed at once, so that a face at rest costs nothing here.
        const MIN_GAP: f32 = 1e-5;

        if self.gaze == self.target {
            return;
        }
        let decay = libm::expf((-seconds / GAZE_LAG) as f32);
        let approach = |value: f32, target: f32| {
            let gap = (value - target) * decay;
            if gap.abs() < MIN_GAP { target } else { target + gap }
        };
        self.gaze = Gaze {
            yaw: approach(self.gaze.yaw, self.target.yaw),
            pitch: approach(self.gaze.pitch, self.target.pitch),
            saccade_scale: approach(self.gaze.saccade_scale, self.target.saccade_scale),
        };
    }

    /// How far a blink has shut the lids at time `now`, from 0 to 1.
    pub(super) fn blink(&self, now: f64) -> f32 {
        if self.settings.blinks_per_minute < 0.001 {
            return 0.0;
        }
        let period = 60.0 / self.settings.blinks_per_minute;
        let age = self.occurrence(RandomStream::Blinks, period, BLINK_OPEN, now).age;
        if age <= 0.0 || age >= BLINK_OPEN {
            return 0.0;
        }
        smoothstep(0.0, BLINK_SHUT, age) - smoothstep(BLINK_OPENING, BLINK_OPEN, age)
    }

    /// Weakens one side of the face, and turns the eyes from wherever `weights` has them.
    ///
    /// `alive` scales the turn, from 0 for a dead face to 1.
    pub(super) fn apply(&self, now: f64, alive: f32, weights: &mut ChannelWeights) {
        for WeakSide { channel, gain } in self.weak_sides {
            weights[channel] *= gain;
        }

        // Each saccade moves from the last one's random offset to its own.
        let saccade = self.occurrence(RandomStream::Saccades, SACCADE_PERIOD, SACCADE_SECONDS, now);
        let progress = smoothstep(0.0, SACCADE_SECONDS, saccade.age);
        let offset = |stream: RandomStream| {
            let from = unit(self.seed, saccade.number.wrapping_sub(1), stream as i32);
            let to = unit(self.seed, saccade.number, stream as i32);
            (2.0 * mix(from, to, progress) - 1.0) * self.settings.darts * self.gaze.saccade_scale
        };
        let yaw = self.gaze.yaw + offset(RandomStream::SaccadeYaw);
        let pitch = self.gaze.pitch + SACCADE_HEIGHT * offset(RandomStream::SaccadePitch);
        let left = yaw * alive / MAX_YAW;
        let up = pitch * alive / MAX_PITCH;

        // To look left, the left eye turns out and the right eye, whose channels come next, turns in.
        turn_eye(weights, LOOK_OUT, LOOK_IN, left);
        turn_eye(weights, LOOK_IN + 1, LOOK_OUT + 1, left);
        turn_eye(weights, LOOK_UP, LOOK_DOWN, up);
        turn_eye(weights, LOOK_UP + 1, LOOK_DOWN + 1, up);
    }

    /// The event of the period that `now` lies in.
    ///
    /// Time is cut into periods, each with one event of `length` seconds at a random place in it.
    /// So the events are a function of the clock, and need no state.
    fn occurrence(&self, stream: RandomStream, period: f32, length: f32, now: f64) -> Occurrence {
        let phase = unit(self.seed, -1, stream as i32);
        let periods = now / f64::from(period) + f64::from(phase);
        let whole_periods = periods as i64;
        let number = whole_periods as i32;
        let start = unit(self.seed, number, stream as i32) * (period - length);
        Occurrence { number, age: (periods - whole_periods as f64) as f32 * period - start }
    }
}

/// Picks the weaker side of each of [`ASYMMETRIC_SHAPES`]. Shapes in one part of the face lean alike.
fn weak_sides(seed: u32, asymmetry: f32) -> [WeakSide; ASYMMETRIC_SHAPES.len()] {
    ASYMMETRIC_SHAPES.map(|shape| {
        let left = find_channels(shape).unwrap_or_default().start;
        let lean =
            2.0 * unit(seed, FacePart::of(left) as i32, RandomStream::Asymmetry as i32) - 1.0;
        let channel = if lean > 0.0 { left + 1 } else { left };
        WeakSide { channel, gain: 1.0 - lean.abs() * asymmetry }
    })
}

/// Adds a signed `amount` to a pair of opposing channels, and leaves at most one of them above 0.
fn turn_eye(weights: &mut ChannelWeights, toward: usize, away: usize, amount: f32) {
    let total = weights[toward] - weights[away] + amount;
    weights[toward] = total.max(0.0);
    weights[away] = (-total).max(0.0);
}

/// The yaw and pitch that the `eyeLook` shapes stand for, as the mean of the two eyes.
pub(super) fn gaze_angles(weights: &ChannelWeights) -> [f32; 2] {
    let left = weights[LOOK_OUT] - weights[LOOK_IN] + weights[LOOK_IN + 1] - weights[LOOK_OUT + 1];
    let up = weights[LOOK_UP] - weights[LOOK_DOWN] + weights[LOOK_UP + 1] - weights[LOOK_DOWN + 1];
    [left / 2.0 * MAX_YAW, up / 2.0 * MAX_PITCH]
}
