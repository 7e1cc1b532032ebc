//! Splits a cue file, in Rhubarb Lip Sync's TSV or JSON, into rows.

use serde::Deserialize;
use wold_core::{Error, Result, TextFile};

/// One cue, as its file has it.
#[derive(Deserialize)]
#[serde(expecting = "an object with `start` and `value`")]
pub(super) struct CueRow {
    /// Seconds from the start of the sound.
    pub start: f64,
    /// When the shape ends. Only JSON can say, and otherwise it lasts until the next.
    pub end: Option<f64>,
    /// The name of the mouth shape.
    #[serde(rename = "value")]
    pub shape: String,
    /// The line in the file, from 1.
    #[serde(skip)]
    pub line: usize,
}

/// The rows of a file in either format.
pub(super) fn read_rows(file: &TextFile) -> Result<Vec<CueRow>> {
    let is_json = file.text.trim_start().starts_with(['{', '[']);
    if is_json { json_rows(file) } else { tsv_rows(file) }
}

/// Reads lines of a time and a shape. A spreadsheet's commas, semicolons and quotes count as spaces.
fn tsv_rows(file: &TextFile) -> Result<Vec<CueRow>> {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"');
    let mut rows = Vec::new();
    for (text, line) in file.text.lines().zip(1..) {
        // A comment needs its space, or a spreadsheet's `#REF!` would silently drop a cue.
        let text = text.split("# ").next().unwrap_or_default().trim_matches(is_separator);
        if text.is_empty() || text == "#" {
            continue;
        }
        let (time, shape) = text.rsplit_once(is_separator).unwrap_or_default();
        let time = time.trim_matches(is_separator);
        let Ok(start) = time.parse() else {
            let has_decimal_comma = time.replace(',', ".").parse::<f64>().is_ok();
            let help = if has_decimal_comma {
                "write the time with a decimal point"
            } else {
                "write seconds and then a shape, as in `0.25 A`, or start the line with `# `"
            };
            let excerpt: String = text.chars().take(60).collect();
            let cause = format!("`{excerpt}` is not a time and a shape");
            return Err(Error::new(&file.file, cause, help).at_line(line));
        };
        rows.push(CueRow { start, end: None, shape: shape.to_owned(), line });
    }
    Ok(rows)
}

/// Reads the `mouthCues` array of a JSON file.
fn json_rows(file: &TextFile) -> Result<Vec<CueRow>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with `mouthCues`")]
    struct Document {
        #[serde(rename = "mouthCues")]
        rows: Vec<CueRow>,
    }

    let Document { mut rows } = serde_json::from_str(&file.text).map_err(|error| {
        // The manual says "key" for serde's "field", and an `Error` shows the line by itself.
        let message = error.to_string().replace("field", "key");
        let cause = message.split(" at line ").next().unwrap_or_default();
        let help = r#"write {"mouthCues": [{"start": 0.0, "end": 0.25, "value": "A"}]}"#;
        Error::new(&file.file, cause, help).at_line(error.line().max(1))
    })?;

    // Serde keeps no positions, but every cue has one `start`.
    let numbered_lines = file.text.lines().zip(1..);
    let mut start_lines =
        numbered_lines.flat_map(|(text, line)| text.matches("\"start\"").map(move |_| line));
    for row in &mut rows {
        row.line = start_lines.next().unwrap_or(1);
    }
    Ok(rows)
}
