//! Keyframed weights, for a face's channels or for a mesh's morph targets.

use wold_core::noise::{mix, smoothstep};

use crate::channels::{FacePart, PartWeights};

/// The seconds over which a loop's end blends into its start.
const LOOP_BLEND: f32 = 0.1;

/// How values between two keyframes are found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Interpolation {
    Linear,
    Smoothstep,
}

/// One weight that keyframes move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    /// The index of the channel or morph target.
    pub target: usize,
    /// The part of the face that it is in.
    pub part: FacePart,
}

/// The values of some weights at one or more times.
#[derive(Clone, Debug)]
pub(crate) struct Keyframes {
    tracks: Vec<Track>,
    times: Vec<f32>,
    /// A row for each time, with a value for each track.
    values: Vec<f32>,
    interpolation: Interpolation,
}

impl Keyframes {
    /// Makes keyframes from rising `times`, with a row of every target's weight for each.
    ///
    /// A target that stays at zero gets no track.
    pub(crate) fn new(
        times: Vec<f32>,
        rows: &[f32],
        part_of: impl Fn(usize) -> FacePart,
        interpolation: Interpolation,
    ) -> Self {
        let width = rows.len() / times.len();
        let tracks: Vec<Track> = (0..width)
            .filter(|&target| rows.chunks(width).any(|row| row[target] != 0.0))
            .map(|target| Track { target, part: part_of(target) })
            .collect();
        let values = (0..times.len())
            .flat_map(|key| tracks.iter().map(move |track| rows[key * width + track.target]))
            .collect();
        Self { tracks, times, values, interpolation }
    }

    pub(crate) fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// The time of the last keyframe.
    pub(crate) fn duration(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// Adds the values at `time` to `weights`, with each part of the face scaled by its gain.
    pub(crate) fn add_sample(
        &self,
        time: f64,
        repeats: bool,
        gains: &PartWeights,
        weights: &mut [f32],
    ) {
        let last = self.times.len() - 1;
        let duration = self.duration();
        if last == 0 || duration <= 0.0 {
            self.add_between(last, last, 0.0, gains, weights);
            return;
        }
        let time = if repeats { time % f64::from(duration) } else { time } as f32;

        // Near the end of a loop, the first keyframe fades in, in case the two ends do not meet.
        let blend_start = duration - LOOP_BLEND.min(duration / 2.0);
        let first_share = if repeats { smoothstep(blend_start, duration, time) } else { 0.0 };
        if first_share > 0.0 {
            self.add_between(0, 0, 0.0, &gains.map(|gain| gain * first_share), weights);
        }

        let next = self.times.partition_point(|&key_time| key_time <= time);
        let from = next.saturating_sub(1);
        let to = next.min(last);
        let progress = if from == to { 0.0 } else { self.progress(from, to, time) };
        self.add_between(
            from,
            to,
            progress,
            &gains.map(|gain| gain * (1.0 - first_share)),
            weights,
        );
    }

    /// How far the values have come from one keyframe to the next at `time`, from 0 to 1.
    fn progress(&self, from: usize, to: usize, time: f32) -> f32 {
        let start = self.times[from];
        let end = self.times[to];
        match self.interpolation {
            Interpolation::Linear => (time - start) / (end - start),
            Interpolation::Smoothstep => smoothstep(start, end, time),
        }
    }

    /// Adds a mix of two keyframes to `weights`. Tracks beyond the end of `weights` are skipped.
    fn add_between(
        &self,
        from: usize,
        to: usize,
        progress: f32,
        gains: &PartWeights,
        weights: &mut [f32],
    ) {
        let row = |key: usize| &self.values[key * self.tracks.len()..];
        for ((track, &from), &to) in self.tracks.iter().zip(row(from)).zip(row(to)) {
            if let Some(weight) = weights.get_mut(track.target) {
                *weight += mix(from, to, progress) * gains[track.part as usize];
            }
        }
    }
}

/// The hash of a glTF animation's name, so that a frame compares no strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AnimationId(u64);

impl AnimationId {
    /// Hashes a name with 64-bit FNV-1a.
    pub(crate) fn of(name: &str) -> Self {
        const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const PRIME: u64 = 0x0100_0000_01b3;

        Self(
            name.bytes()
                .fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME)),
        )
    }
}
