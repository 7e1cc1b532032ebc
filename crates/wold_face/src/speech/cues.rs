//! Reads cue files: Rhubarb Lip Sync's TSV and JSON, with its shapes or with Oculus visemes.

use std::fmt::Display;

use serde::Deserialize;
use wold_core::{Error, Result, TextFile};

use super::{Cue, Speech};
use crate::channels::{self, SILENCE};
use crate::rig::viseme;

/// The viseme nearest to each of Rhubarb's shapes.
const RHUBARB: [(&str, &str); 9] = [
    ("A", "pp"),
    ("B", "kk"),
    ("C", "e"),
    ("D", "aa"),
    ("E", "o"),
    ("F", "u"),
    ("G", "ff"),
    ("H", "nn"),
    ("X", "sil"),
];
/// Seconds that a last shape lasts, when nothing says.
const LAST_SHAPE: f64 = 0.15;
/// No speaker holds most shapes for this many seconds, and none is through them in as many ms.
const LONGEST_USUAL_SHAPE: f64 = 5.0;

#[derive(Deserialize)]
struct Row {
    start: f64,
    end: Option<f64>,
    value: String,
    #[serde(skip)]
    line: usize,
}

impl Speech {
    /// Reads lines of `seconds<TAB>shape`, or JSON with `mouthCues`. The shapes are either
    /// Rhubarb's (A to H, and X) or Oculus visemes.
    pub fn parse(file: &TextFile) -> Result<Self> {
        let is_json = file.text.trim_start().starts_with(['{', '[']);
        let rows = if is_json { json_rows(file)? } else { text_rows(file)? };
        let Some(last) = rows.last() else {
            let help = "write a line such as `0.25 A` for each mouth shape";
            return Err(Error::new(&file.file, "there are no cues", help));
        };
        // `E` is in both alphabets, so the file as a whole decides.
        let count = |read: fn(&str) -> Option<usize>| {
            rows.iter().filter(|row| read(&row.value).is_some()).count()
        };
        let is_rhubarb = count(rhubarb) >= count(oculus);

        let (mut cues, mut lengths) = (Vec::new(), Vec::new());
        for (index, row) in rows.iter().enumerate() {
            check_times(file, row, index.checked_sub(1).map(|before| &rows[before]))?;
            let channel = if is_rhubarb { rhubarb(&row.value) } else { oculus(&row.value) };
            let channel = channel.ok_or_else(|| unknown_shape(file, row, is_rhubarb))?;
            cues.push(Cue::new(row.start, channel));
            let next = rows.get(index + 1).map(|next| next.start);
            if let Some(end) = row.end.filter(|&end| next.is_some_and(|next| end < next)) {
                cues.push(Cue::new(end, SILENCE));
            }
            if let Some(end) = row.end.or(next).filter(|_| channel != SILENCE) {
                lengths.push((end - row.start, row));
            }
        }
        lengths.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((length, row)) = lengths.get(lengths.len() / 2)
            && *length > LONGEST_USUAL_SHAPE
        {
            let cause = format!("the times look like milliseconds: this shape lasts {length} s");
            return Err(fault(file, row.line, cause, "divide every time by 1000"));
        }
        let ends_silent = cues.last().is_some_and(|cue| cue.channel == SILENCE);
        let duration = last.end.unwrap_or(last.start + if ends_silent { 0.0 } else { LAST_SHAPE });
        Ok(Self::new(cues, duration))
    }
}

fn fault(file: &TextFile, line: usize, cause: impl Display, help: impl Display) -> Error {
    Error::new(&file.file, cause, help).at_line(line)
}

fn rhubarb(shape: &str) -> Option<usize> {
    viseme(RHUBARB.iter().find(|(letter, _)| letter.eq_ignore_ascii_case(shape))?.1)
}

fn oculus(shape: &str) -> Option<usize> {
    let shape = shape.to_ascii_lowercase();
    viseme(shape.strip_prefix("viseme_").unwrap_or(&shape))
}

fn unknown_shape(file: &TextFile, row: &Row, is_rhubarb: bool) -> Error {
    let help = if is_rhubarb {
        "use Rhubarb's shapes, A to H and X, or Oculus visemes throughout".to_owned()
    } else {
        let names = channels::NAMES[SILENCE..].join(", ").replace("viseme_", "");
        format!("use one of: {names}")
    };
    fault(file, row.line, format!("unknown mouth shape `{}`", row.value), help)
}

fn check_times(file: &TextFile, row: &Row, before: Option<&Row>) -> Result<()> {
    let start = row.start;
    let (cause, help) = if !(start.is_finite() && start >= 0.0) {
        (format!("the time is {start}"), "count seconds from the start of the sound")
    } else if let Some(before) = before.filter(|before| before.start > start) {
        let cause = format!("the cues are out of order: {start} s follows {} s", before.start);
        (cause, "sort them by time")
    } else if let Some(end) = row.end.filter(|&end| end < start) {
        (format!("the cue ends at {end} s, before it starts at {start} s"), "correct `end`")
    } else {
        return Ok(());
    };
    Err(fault(file, row.line, cause, help))
}

fn text_rows(file: &TextFile) -> Result<Vec<Row>> {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"');
    let mut rows = Vec::new();
    for (text, line) in file.text.lines().zip(1..) {
        // A comment needs its space, or a spreadsheet's `#REF!` would silently drop a cue.
        let text = text.split("# ").next().unwrap_or_default().trim_matches(is_gap);
        if text.is_empty() || text == "#" {
            continue;
        }
        let (time, value) = text.rsplit_once(is_gap).unwrap_or_default();
        let time = time.trim_matches(is_gap);
        let start = time.parse().map_err(|_| {
            let help = if time.replace(',', ".").parse::<f64>().is_ok() {
                "write the time with a decimal point"
            } else {
                "write seconds and then a shape, as in `0.25 A`, or start the line with `# `"
            };
            let shown: String = text.chars().take(60).collect();
            fault(file, line, format!("`{shown}` is not a time and a shape"), help)
        })?;
        rows.push(Row { start, end: None, value: value.to_owned(), line });
    }
    Ok(rows)
}

fn json_rows(file: &TextFile) -> Result<Vec<Row>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with `mouthCues`")]
    struct Document {
        #[serde(rename = "mouthCues")]
        rows: Vec<Row>,
    }
    let Document { mut rows } = serde_json::from_str(&file.text).map_err(|error| {
        let message = error.to_string().replace("field", "key");
        let cause = message.split(" at line ").next().unwrap_or_default();
        let help = r#"write {"mouthCues": [{"start": 0.0, "end": 0.25, "value": "A"}]}"#;
        fault(file, error.line().max(1), cause, help)
    })?;
    // Serde keeps no positions, but every cue has one `start`.
    let lines = file
        .text
        .lines()
        .zip(1..)
        .flat_map(|(text, line)| text.matches("\"start\"").map(move |_| line));
    for (row, line) in rows.iter_mut().zip(lines.chain(std::iter::repeat(1))) {
        row.line = line;
    }
    Ok(rows)
}
