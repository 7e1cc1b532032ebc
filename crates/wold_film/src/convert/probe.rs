//! Describes a clip from ffprobe's report.

use std::path::Path;

use serde_json::Value;
use wold_core::IoContext;

use super::ffmpeg::{Ffmpeg, INSTALL_FULL_BUILD};
use super::packets::Packets;
use super::tone_mapping::{HdrColors, HdrTransfer};
use super::{cut_off, truncation};
use crate::film::{MAX_FRAME_RATE, MIN_FRAME_RATE};
use crate::ratio::Ratio;
use crate::{Error, MAX_SIDE, Result};

/// A clip as it will be shown: upright, and at one frame rate.
pub(super) struct Clip {
    /// The index of the video stream that a player would show.
    pub video_stream: usize,
    /// The index of the audio stream that a player would play.
    pub audio_stream: Option<usize>,
    /// The width and height in pixels, after any rotation.
    pub size: [u32; 2],
    /// The display aspect ratio: width over height.
    pub aspect: f32,
    /// Frames in a second.
    pub rate: Ratio,
    /// Seconds from the start of the file to its first picture.
    pub lead_in: f64,
    /// The name that ffmpeg's scaler has for the clip's colour matrix.
    pub matrix: &'static str,
    /// Whether the pixels are already 8-bit 4:2:0 in BT.709's limited range, as a film's are.
    pub has_film_pixels: bool,
    /// How its colours are encoded, if it is HDR.
    pub hdr: Option<HdrColors>,
    /// Whether its first picture can be decoded. That of a recording which was cut out of a stream cannot.
    pub starts_with_keyframe: bool,
}

impl Clip {
    /// Runs ffprobe, and fails if the clip cannot become a film.
    pub fn probe(ffmpeg: &Ffmpeg) -> Result<Self> {
        let source = ffmpeg.source;
        let report: Value = serde_json::from_slice(&ffmpeg.probe()?).map_err(|error| {
            let cause = format!("ffprobe's report is unreadable: {error}");
            Error::new(source, cause, INSTALL_FULL_BUILD)
        })?;
        check_container(report["format"]["format_name"].as_str().unwrap_or_default(), ffmpeg)?;

        let Some(video_stream) = default_stream(&report, "video") else {
            return Err(Error::new(source, "this file has no picture", "name a video clip"));
        };
        let video = &report["streams"][video_stream];
        let mut size = picture_size(video, source)?;
        let [width, height] = size.map(f64::from);
        let pixel_aspect = parse_ratio(&video["sample_aspect_ratio"]).map_or(1.0, Ratio::to_f64);
        let mut aspect = pixel_aspect * (width / height);
        let matrix = color_matrix(video, size);
        if is_rotated_a_quarter_turn(video) {
            size.reverse();
            aspect = aspect.recip();
        }
        let packets = Packets::of_stream(&report, video_stream);
        let hdr = hdr_colors(video);
        Ok(Self {
            video_stream,
            audio_stream: default_stream(&report, "audio"),
            size,
            aspect: aspect as f32,
            rate: frame_rate(video, &packets),
            lead_in: lead_in(video, &report["format"]).unwrap_or(0.0),
            matrix,
            hdr,
            starts_with_keyframe: packets.starts_with_keyframe,
            has_film_pixels: matrix == "bt709"
                && hdr.is_none()
                && video["pix_fmt"] == "yuv420p"
                && video["color_range"] != "pc",
        })
    }
}

/// Refuses a playlist or a cut-off file. `format` is ffprobe's name for the container.
fn check_container(format: &str, ffmpeg: &Ffmpeg) -> Result<()> {
    let source = ffmpeg.source;
    // A playlist would pull other files into the film, and the bake would not notice them change.
    if matches!(format, "concat" | "dash" | "hls") {
        return Err(Error::new(source, "this is a playlist", "join its parts into one clip"));
    }
    if truncation::is_cut_off(ffmpeg.input, format).in_file(source)? {
        return Err(cut_off(source, "its end is missing"));
    }
    Ok(())
}

/// The index of the stream with a `codec_type` that is marked as the default, or else of the first.
/// Cover art does not count.
fn default_stream(report: &Value, codec_type: &str) -> Option<usize> {
    let streams = report["streams"].as_array()?.iter().enumerate();
    let candidates = streams.filter(|(_, stream)| {
        let is_cover_art = stream["disposition"]["attached_pic"] == 1;
        stream["codec_type"] == codec_type && !is_cover_art
    });
    let (index, _) = candidates.min_by_key(|(_, stream)| stream["disposition"]["default"] != 1)?;
    Some(index)
}

/// How a video stream's colours are encoded, if it is HDR.
fn hdr_colors(video: &Value) -> Option<HdrColors> {
    let transfer = HdrTransfer::named(video["color_transfer"].as_str()?)?;
    Some(HdrColors { transfer, is_wide_gamut: video["color_primaries"] != "bt709" })
}

/// A video stream's width and height, which must be within a film's limits.
fn picture_size(video: &Value, source: &Path) -> Result<[u32; 2]> {
    let width = video["width"].as_u64().unwrap_or(0);
    let height = video["height"].as_u64().unwrap_or(0);
    if width == 0 || height == 0 {
        return Err(cut_off(source, "its picture has no size"));
    }
    if width.max(height) > u64::from(MAX_SIDE) {
        let cause = format!("this clip is {width}x{height}");
        let help = format!("scale it down to at most {MAX_SIDE} pixels a side");
        return Err(Error::new(source, cause, help));
    }
    Ok([width as u32, height as u32])
}

/// The seconds by which a video stream starts after its container, if both have a start time.
fn lead_in(video: &Value, container: &Value) -> Option<f64> {
    let start_time = |section: &Value| section["start_time"].as_str()?.parse::<f64>().ok();
    Some((start_time(video)? - start_time(container)?).max(0.0))
}

/// Parses two positive numbers, written as `30000/1001` or `4:3`.
fn parse_ratio(value: &Value) -> Option<Ratio> {
    let (numerator, denominator) = value.as_str()?.split_once(['/', ':'])?;
    let ratio =
        Ratio { numerator: numerator.parse().ok()?, denominator: denominator.parse().ok()? };
    (ratio.numerator > 0 && ratio.denominator > 0).then_some(ratio)
}

/// The constant frame rate that a video stream is converted to: the one that it states, unless its
/// rate varies and that would drop frames.
fn frame_rate(video: &Value, packets: &Packets) -> Ratio {
    /// How much faster than stated the frames may come, for the rounding of their times.
    const TOLERANCE: f64 = 1.05;

    let stated = stated_frame_rate(video);
    match packets.fastest_rate() {
        Some(fastest) if fastest > TOLERANCE * stated.to_f64() => {
            let rate = (fastest.round() as u32).clamp(MIN_FRAME_RATE, MAX_FRAME_RATE);
            Ratio { numerator: rate, denominator: 1 }
        }
        _ => stated,
    }
}

/// The frame rate in a video stream's header, within a film's limits.
fn stated_frame_rate(video: &Value) -> Ratio {
    // `r_frame_rate` is the finest beat that frames fall on, which may be absurd if their rate varies.
    for key in ["r_frame_rate", "avg_frame_rate"] {
        let Some(rate) = parse_ratio(&video[key]) else { continue };
        if rate.to_f64() < f64::from(MIN_FRAME_RATE) {
            return Ratio { numerator: MIN_FRAME_RATE, denominator: 1 };
        }
        if rate.to_f64() <= f64::from(MAX_FRAME_RATE) {
            return rate;
        }
    }
    Ratio { numerator: MAX_FRAME_RATE, denominator: 1 }
}

/// The scaler's name for a video stream's colour matrix, which is guessed from its size if not stated.
fn color_matrix(video: &Value, [width, height]: [u32; 2]) -> &'static str {
    let is_high_definition = width > 1024 || height > 576;
    match video["color_space"].as_str() {
        Some("bt709") => "bt709",
        Some("bt470bg" | "smpte170m") => "bt601",
        Some("bt2020nc" | "bt2020c") => "bt2020",
        Some("smpte240m") => "smpte240m",
        Some("fcc") => "fcc",
        _ if is_high_definition => "bt709",
        _ => "bt601",
    }
}

/// Whether ffmpeg will turn a video stream on its side, as it does for a phone held upright.
fn is_rotated_a_quarter_turn(video: &Value) -> bool {
    let side_data = video["side_data_list"].as_array().into_iter().flatten();
    side_data
        .filter_map(|entry| entry["rotation"].as_f64())
        .any(|degrees| (degrees.rem_euclid(180.0) - 90.0).abs() < 1.0)
}
