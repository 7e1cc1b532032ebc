//! Keyframes over a few columns, which are a pose's channels or a mesh's targets.

use wold_core::noise::{mix, smoothstep};

use crate::channels::{Part, Shares};

/// Seconds over which a loop's end blends into its start.
const SEAM: f32 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct Keys {
    /// Where each column goes, and the part of the face that it moves.
    columns: Vec<(usize, Part)>,
    times: Vec<f32>,
    /// A row of columns for each time.
    values: Vec<f32>,
    is_eased: bool,
}

impl Keys {
    /// From one full row for each of some rising times. Columns that stay at zero are left out.
    pub(crate) fn new(
        times: Vec<f32>,
        rows: &[f32],
        part_of: impl Fn(usize) -> Part,
        is_eased: bool,
    ) -> Self {
        let width = rows.len() / times.len();
        let columns: Vec<_> = (0..width)
            .filter(|&column| rows.chunks(width).any(|row| row[column] != 0.0))
            .map(|column| (column, part_of(column)))
            .collect();
        let values = (0..times.len())
            .flat_map(|key| columns.iter().map(move |&(column, _)| rows[key * width + column]))
            .collect();
        Self { columns, times, values, is_eased }
    }

    pub(crate) fn columns(&self) -> &[(usize, Part)] {
        &self.columns
    }

    pub(crate) fn duration(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// Adds the pose at `time` to `weights`, each part scaled by its gain.
    pub(crate) fn add(&self, time: f64, repeats: bool, gains: &Shares, weights: &mut [f32]) {
        let (last, duration) = (self.times.len() - 1, self.duration());
        if last == 0 || duration <= 0.0 {
            return self.add_between(last, last, 0.0, gains, weights);
        }
        let time = if repeats { time % f64::from(duration) } else { time } as f32;
        let seam = if repeats {
            smoothstep(duration - SEAM.min(duration / 2.0), duration, time)
        } else {
            0.0
        };
        if seam > 0.0 {
            self.add_between(0, 0, 0.0, &gains.map(|gain| gain * seam), weights);
        }
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(last));
        let (start, end) = (self.times[from], self.times[to]);
        let along = match (from == to, self.is_eased) {
            (true, _) => 0.0,
            (_, true) => smoothstep(start, end, time),
            (_, false) => (time - start) / (end - start),
        };
        self.add_between(from, to, along, &gains.map(|gain| gain * (1.0 - seam)), weights);
    }

    fn add_between(&self, from: usize, to: usize, along: f32, gains: &Shares, weights: &mut [f32]) {
        let row = |key: usize| &self.values[key * self.columns.len()..];
        for ((&(column, part), &from), &to) in self.columns.iter().zip(row(from)).zip(row(to)) {
            if let Some(weight) = weights.get_mut(column) {
                *weight += mix(from, to, along) * gains[part as usize];
            }
        }
    }
}

/// Stands for an animation's name, so that a frame compares no strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AnimationId(u64);

impl AnimationId {
    /// The name's 64-bit FNV-1a hash.
    pub(crate) fn of(name: &str) -> Self {
        Self(name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        }))
    }
}
