//! Makes speech from a cue file, whose shapes are Rhubarb Lip Sync's or Oculus visemes.

use wold_core::{Error, Result, TextFile};

use super::cue_rows::{CueRow, read_rows};
use super::{Cue, Speech};
use crate::channels::{CHANNEL_NAMES, SILENCE, find_viseme};

/// Each of Rhubarb's shapes, before the viseme that is nearest to it.
const RHUBARB_VISEMES: [(&str, &str); 9] = [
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
/// The seconds that the last shape lasts, if the file does not say.
const LAST_SHAPE_SECONDS: f64 = 0.15;
/// A file whose median shape lasts longer than this has its times in milliseconds, not seconds.
const MAX_MEDIAN_SHAPE_SECONDS: f64 = 5.0;

impl Speech {
    /// Reads lines of `seconds<TAB>shape`, or JSON with `mouthCues`. The shapes are either
    /// Rhubarb's (A to H, and X) or Oculus visemes.
    pub fn parse(file: &TextFile) -> Result<Self> {
        let rows = read_rows(file)?;
        let Some(last_row) = rows.last() else {
            let help = "write a line such as `0.25 A` for each mouth shape";
            return Err(Error::new(&file.file, "there are no cues", help));
        };
        let alphabet = Alphabet::of(&rows);

        let mut cues = Vec::new();
        let mut spoken_lengths = Vec::new();
        let mut previous = None;
        for (index, row) in rows.iter().enumerate() {
            check_times(file, row, previous)?;
            previous = Some(row);
            let Some(channel) = alphabet.channel(&row.shape) else {
                let cause = format!("unknown mouth shape `{}`", row.shape);
                return Err(Error::new(&file.file, cause, alphabet.help()).at_line(row.line));
            };
            cues.push(Cue::new(row.start, channel));

            // A gap before the next cue is silent.
            let next_start = rows.get(index + 1).map(|next| next.start);
            if let Some(end) = row.end
                && next_start.is_some_and(|next_start| end < next_start)
            {
                cues.push(Cue::new(end, SILENCE));
            }
            if channel != SILENCE
                && let Some(end) = row.end.or(next_start)
            {
                spoken_lengths.push(ShapeLength { seconds: end - row.start, line: row.line });
            }
        }
        refuse_milliseconds(file, spoken_lengths)?;

        let ends_silent = cues.last().is_some_and(|cue| cue.channel == SILENCE);
        let last_length = if ends_silent { 0.0 } else { LAST_SHAPE_SECONDS };
        Ok(Self::new(cues, last_row.end.unwrap_or(last_row.start + last_length)))
    }
}

/// A set of names for mouth shapes.
#[derive(Clone, Copy)]
enum Alphabet {
    Rhubarb,
    Oculus,
}

impl Alphabet {
    /// The alphabet that knows more of a file's shapes. `E` is in both, so one row cannot tell.
    fn of(rows: &[CueRow]) -> Self {
        let known =
            |alphabet: Self| rows.iter().filter_map(|row| alphabet.channel(&row.shape)).count();
        if known(Self::Rhubarb) >= known(Self::Oculus) { Self::Rhubarb } else { Self::Oculus }
    }

    /// The viseme channel of a shape's name, in any case.
    fn channel(self, shape: &str) -> Option<usize> {
        match self {
            Self::Rhubarb => {
                let (_, viseme) = RHUBARB_VISEMES
                    .iter()
                    .find(|(letter, _)| letter.eq_ignore_ascii_case(shape))?;
                find_viseme(viseme)
            }
            Self::Oculus => {
                let shape = shape.to_ascii_lowercase();
                find_viseme(shape.strip_prefix("viseme_").unwrap_or(&shape))
            }
        }
    }

    /// The help for a shape that is not in this alphabet.
    fn help(self) -> String {
        match self {
            Self::Rhubarb => {
                "use Rhubarb's shapes, A to H and X, or Oculus visemes throughout".into()
            }
            Self::Oculus => {
                let names = CHANNEL_NAMES[SILENCE..].join(", ").replace("viseme_", "");
                format!("use one of: {names}")
            }
        }
    }
}

/// How long the shape on one line of the file lasts.
struct ShapeLength {
    seconds: f64,
    line: usize,
}

/// Fails if the median shape lasts far longer than any speaker holds one.
fn refuse_milliseconds(file: &TextFile, mut lengths: Vec<ShapeLength>) -> Result<()> {
    lengths.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    if let Some(&ShapeLength { seconds, line }) = lengths.get(lengths.len() / 2)
        && seconds > MAX_MEDIAN_SHAPE_SECONDS
    {
        let cause = format!("the times look like milliseconds: this shape lasts {seconds} s");
        return Err(Error::new(&file.file, cause, "divide every time by 1000").at_line(line));
    }
    Ok(())
}

/// Fails if a row's times are negative, not finite, or out of order.
fn check_times(file: &TextFile, row: &CueRow, previous: Option<&CueRow>) -> Result<()> {
    let error = |cause: String, help: &str| Error::new(&file.file, cause, help).at_line(row.line);
    let start = row.start;
    if !start.is_finite() || start < 0.0 {
        let help = "count seconds from the start of the sound";
        return Err(error(format!("the time is {start}"), help));
    }
    if let Some(previous) = previous
        && previous.start > start
    {
        let cause = format!("the cues are out of order: {start} s follows {} s", previous.start);
        return Err(error(cause, "sort them by time"));
    }
    if let Some(end) = row.end
        && end < start
    {
        let cause = format!("the cue ends at {end} s, before it starts at {start} s");
        return Err(error(cause, "correct `end`"));
    }
    Ok(())
}
