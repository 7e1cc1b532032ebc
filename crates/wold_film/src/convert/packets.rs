//! What the packets of a video stream tell that its header does not.

use serde_json::Value;

/// Frames that are at least this share of all may set the frame rate. Fewer are only jitter.
const LEAST_SHARE_OF_FRAMES: f64 = 0.1;

/// Intervals within this factor of each other belong to one rate. A skipped frame doubles one.
const MAX_JITTER: f64 = 1.85;

/// The packets of one video stream.
pub(super) struct Packets {
    /// The seconds at which each is shown, in order.
    times: Vec<f64>,
    /// Whether decoding can start at the first.
    pub starts_with_keyframe: bool,
}

impl Packets {
    /// Picks the packets of the stream with an index out of ffprobe's report.
    pub(super) fn of_stream(report: &Value, stream: usize) -> Self {
        let all = report["packets"].as_array().into_iter().flatten();
        let own: Vec<&Value> = all.filter(|packet| packet["stream_index"] == stream).collect();
        let is_keyframe =
            |packet: &&Value| packet["flags"].as_str().is_some_and(|flags| flags.contains('K'));
        let mut times: Vec<f64> =
            own.iter().filter_map(|packet| packet["pts_time"].as_str()?.parse().ok()).collect();
        times.sort_by(f64::total_cmp);
        // Some containers flag no keyframes at all.
        Self {
            times,
            starts_with_keyframe: matches!(own.iter().position(is_keyframe), None | Some(0)),
        }
    }

    /// The frames in a second, where they come fastest. It is `None` with fewer than two.
    pub(super) fn fastest_rate(&self) -> Option<f64> {
        let intervals = self.times.array_windows().map(|[earlier, later]| later - earlier);
        let mut intervals: Vec<f64> = intervals.filter(|&seconds| seconds > 0.0).collect();
        intervals.sort_by(f64::total_cmp);
        let short = *intervals.get((intervals.len() as f64 * LEAST_SHARE_OF_FRAMES) as usize)?;

        // Cameras jitter and containers round times, which a mean of like intervals undoes.
        intervals.retain(|seconds| (short / MAX_JITTER..=short * MAX_JITTER).contains(seconds));
        Some(intervals.len() as f64 / intervals.iter().sum::<f64>())
    }
}
