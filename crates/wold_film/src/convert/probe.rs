//! What ffprobe's report says of a clip.

use std::path::Path;

use serde_json::Value;

use super::cut_off;
use super::ffmpeg::INSTALL_FULL_BUILD;
use crate::{Error, MAX_SIDE, Result};

/// A clip as it will be shown: upright, and at one frame rate.
pub(super) struct Clip {
    pub picture_stream: usize,
    pub sound_stream: Option<usize>,
    pub size: [u32; 2],
    pub aspect: f32,
    pub rate: [u32; 2],
    /// Seconds from the start of the file to its first picture.
    pub lead_in: f64,
    /// The name that ffmpeg's scaler has for its colour matrix.
    pub matrix: &'static str,
    /// Whether its pixels are already like a film's.
    pub has_film_pixels: bool,
}

impl Clip {
    pub fn from_report(json: &[u8], source: &Path) -> Result<Self> {
        let report: Value = serde_json::from_slice(json).map_err(|error| {
            Error::new(
                source,
                format!("ffprobe's report is unreadable: {error}"),
                INSTALL_FULL_BUILD,
            )
        })?;
        // The bake would not notice a change to the files that one lists.
        if let Some("concat" | "dash" | "hls") = report["format"]["format_name"].as_str() {
            return Err(Error::new(source, "this is a playlist", "join its parts into one clip"));
        }
        let streams = report["streams"].as_array().map_or(&[][..], Vec::as_slice);
        let first = |kind: &str| {
            let is_cover = |stream: &Value| stream["disposition"]["attached_pic"] == 1;
            streams.iter().position(|stream| stream["codec_type"] == kind && !is_cover(stream))
        };
        let Some(picture_stream) = first("video") else {
            return Err(Error::new(source, "this file has no picture", "name a video clip"));
        };
        let picture = &streams[picture_stream];

        let [width, height] = ["width", "height"].map(|key| picture[key].as_u64().unwrap_or(0));
        if width.min(height) == 0 {
            return Err(cut_off(source, "its picture has no size"));
        }
        if width.max(height) > u64::from(MAX_SIDE) {
            let cause = format!("this clip is {width}x{height}");
            let help = format!("scale it down to at most {MAX_SIDE} pixels a side");
            return Err(Error::new(source, cause, help));
        }
        let mut size = [width as u32, height as u32];
        let pixel_aspect = ratio(&picture["sample_aspect_ratio"]).map_or(1.0, quotient);
        let mut aspect = pixel_aspect * quotient(size);
        let matrix = matrix(picture, size);
        if lies_on_its_side(picture) {
            size.reverse();
            aspect = aspect.recip();
        }
        let start = |of: &Value| of["start_time"].as_str()?.parse::<f64>().ok();
        let starts = start(picture).zip(start(&report["format"]));
        Ok(Self {
            picture_stream,
            sound_stream: first("audio"),
            size,
            aspect: aspect as f32,
            rate: frame_rate(picture),
            lead_in: starts.map_or(0.0, |(picture, file)| (picture - file).max(0.0)),
            matrix,
            has_film_pixels: matrix == "bt709"
                && picture["pix_fmt"] == "yuv420p"
                && picture["color_range"] != "pc",
        })
    }
}

/// Two positive numbers, written as `30000/1001` or `4:3`.
fn ratio(value: &Value) -> Option<[u32; 2]> {
    let (above, below) = value.as_str()?.split_once(['/', ':'])?;
    Some([above.parse().ok()?, below.parse().ok()?]).filter(|ratio| !ratio.contains(&0))
}

fn quotient([above, below]: [u32; 2]) -> f64 {
    f64::from(above) / f64::from(below)
}

fn frame_rate(picture: &Value) -> [u32; 2] {
    // The first is the finest beat that frames fall on, which may be absurd if their rate varies.
    let rates = ["r_frame_rate", "avg_frame_rate"].map(|key| ratio(&picture[key]));
    match rates.into_iter().flatten().find(|&rate| quotient(rate) <= 60.0) {
        Some(rate) if quotient(rate) < 1.0 => [1, 1],
        Some(rate) => rate,
        None => [60, 1],
    }
}

fn matrix(picture: &Value, [width, height]: [u32; 2]) -> &'static str {
    match picture["color_space"].as_str() {
        Some("bt709") => "bt709",
        Some("bt470bg" | "smpte170m") => "bt601",
        Some("bt2020nc" | "bt2020c") => "bt2020",
        Some("smpte240m") => "smpte240m",
        Some("fcc") => "fcc",
        _ if width > 1024 || height > 576 => "bt709",
        _ => "bt601",
    }
}

/// Whether ffmpeg will give it a quarter turn, as it does for a phone held upright.
fn lies_on_its_side(picture: &Value) -> bool {
    let notes = picture["side_data_list"].as_array().into_iter().flatten();
    notes
        .filter_map(|note| note["rotation"].as_f64())
        .any(|degrees| (degrees.rem_euclid(180.0) - 90.0).abs() < 1.0)
}
