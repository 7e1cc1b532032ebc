//! What a face does unbidden: blinks, gaze and a lopsidedness of its own.

use wold_core::noise::{mix, smoothstep, unit};

use crate::channels::{LOOK_DOWN, LOOK_IN, LOOK_OUT, LOOK_UP, Part, Weights, named};
use crate::rules::Life;

/// The yaw and the pitch, in radians, at which an `eyeLook` shape is at full weight.
const GAZE_RANGE: [f32; 2] = [0.6, 0.45];
/// The time constant, in seconds, of the eyes' turn to a target.
const GAZE_LAG: f64 = 0.05;
/// How much wider the eyes roam with nothing to look at.
const IDLE_ROAMING: f32 = 3.0;
/// Seconds from one dart to the next, on average, and the seconds that one takes.
const DART_PERIOD: f32 = 1.1;
const DART: f32 = 0.06;
/// Seconds into a blink at which the lids are shut, start to open, and are open.
const BLINK: [f32; 3] = [0.07, 0.11, 0.26];

/// Keeps each use of the seed apart from the others.
enum Stream {
    Blinks,
    Darts,
    DartYaw,
    DartPitch,
    Sides,
}

#[derive(Clone, Debug)]
pub(super) struct Habits {
    seed: u32,
    settings: Life,
    /// Channels on their weaker side, each with what is left of it.
    weaker: [(usize, f32); 6],
    /// Yaw, pitch and the width of darts: as they should be, and as they are.
    wanted: [f32; 3],
    gaze: [f32; 3],
}

impl Habits {
    pub(super) fn new(seed: u32, settings: Life) -> Self {
        let idle = [0.0, 0.0, IDLE_ROAMING];
        let mut habits = Self { seed, settings, weaker: [(0, 1.0); 6], wanted: idle, gaze: idle };
        habits.set(settings);
        habits
    }

    pub(super) fn set(&mut self, settings: Life) {
        self.settings = settings;
        let pairs =
            ["browDown", "browOuterUp", "cheekSquint", "noseSneer", "mouthSmile", "mouthFrown"];
        self.weaker = pairs.map(|pair| {
            let left = named(pair).unwrap_or_default().start;
            let lean = 2.0 * unit(self.seed, Part::of(left) as i32, Stream::Sides as i32) - 1.0;
            (left + usize::from(lean > 0.0), 1.0 - lean.abs() * settings.asymmetry)
        });
    }

    pub(super) fn look(&mut self, angles: Option<[f32; 2]>) {
        let within = |angle: f32, range: f32| angle.clamp(-range, range);
        self.wanted = match angles.filter(|angles| angles.iter().all(|angle| angle.is_finite())) {
            Some([yaw, pitch]) => [within(yaw, GAZE_RANGE[0]), within(pitch, GAZE_RANGE[1]), 1.0],
            None => [0.0, 0.0, IDLE_ROAMING],
        };
    }

    pub(super) fn advance(&mut self, step: f64) {
        if self.gaze == self.wanted {
            return;
        }
        let left = libm::expf((-step / GAZE_LAG) as f32);
        for (gaze, wanted) in self.gaze.iter_mut().zip(self.wanted) {
            let gap = (*gaze - wanted) * left;
            *gaze = if gap.abs() < 1e-5 { wanted } else { wanted + gap };
        }
    }

    /// Time is cut into periods, with one event of `length` somewhere in each. Returns the
    /// period's number, and the seconds since its event began (negative before it).
    fn event(&self, stream: Stream, period: f32, length: f32, now: f64) -> (i32, f32) {
        let stream = stream as i32;
        let periods = now / f64::from(period) + f64::from(unit(self.seed, -1, stream));
        let whole = periods as i64;
        let start = unit(self.seed, whole as i32, stream) * (period - length);
        (whole as i32, (periods - whole as f64) as f32 * period - start)
    }

    /// How far a blink has shut the lids.
    pub(super) fn blink(&self, now: f64) -> f32 {
        if self.settings.blinks_per_minute < 0.001 {
            return 0.0;
        }
        let [shut, opening, open] = BLINK;
        let (_, age) =
            self.event(Stream::Blinks, 60.0 / self.settings.blinks_per_minute, open, now);
        if age <= 0.0 || age >= open {
            return 0.0;
        }
        smoothstep(0.0, shut, age) - smoothstep(opening, open, age)
    }

    /// Weakens one side, and turns the eyes from wherever the poses have them.
    pub(super) fn apply(&self, now: f64, alive: f32, weights: &mut Weights) {
        for (channel, left) in self.weaker {
            weights[channel] *= left;
        }
        let (dart, age) = self.event(Stream::Darts, DART_PERIOD, DART, now);
        let along = smoothstep(0.0, DART, age);
        let darted = |stream: Stream| {
            let stream = stream as i32;
            let [from, to] = [dart.wrapping_sub(1), dart].map(|dart| unit(self.seed, dart, stream));
            (2.0 * mix(from, to, along) - 1.0) * self.settings.darts * self.gaze[2]
        };
        let left = (self.gaze[0] + darted(Stream::DartYaw)) * alive / GAZE_RANGE[0];
        let up = (self.gaze[1] + 0.5 * darted(Stream::DartPitch)) * alive / GAZE_RANGE[1];
        for (toward, away, turn) in [
            (LOOK_OUT, LOOK_IN, left),
            (LOOK_IN + 1, LOOK_OUT + 1, left),
            (LOOK_UP, LOOK_DOWN, up),
            (LOOK_UP + 1, LOOK_DOWN + 1, up),
        ] {
            let turn = weights[toward] - weights[away] + turn;
            (weights[toward], weights[away]) = (turn.max(0.0), (-turn).max(0.0));
        }
    }
}

/// The yaw and pitch that the `eyeLook` shapes stand for, as the mean of the two eyes.
pub(super) fn gaze_angles(weights: &Weights) -> [f32; 2] {
    let left = weights[LOOK_OUT] - weights[LOOK_IN] + weights[LOOK_IN + 1] - weights[LOOK_OUT + 1];
    let up = weights[LOOK_UP] - weights[LOOK_DOWN] + weights[LOOK_UP + 1] - weights[LOOK_DOWN + 1];
    [left / 2.0 * GAZE_RANGE[0], up / 2.0 * GAZE_RANGE[1]]
}
