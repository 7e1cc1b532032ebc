//! Tiny clips for the tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use wold_film::{Film, Player, VideoFrame, convert};

/// Samples in a second.
pub const RATE: usize = 48_000;

/// Runs ffmpeg with options that hold no spaces, and gives what it prints.
pub fn ffmpeg(before: &str, file: &Path, after: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-nostdin", "-y"]).args(before.split_whitespace());
    let output = command.arg(file).args(after.split_whitespace()).output();
    let output = output.expect("these tests need ffmpeg");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A clip in a folder of its own.
pub struct Clip {
    pub file: PathBuf,
    pub folder: TempDir,
}

impl Clip {
    /// Has ffmpeg make a clip called `name`, from inputs and settings in `options`.
    pub fn new(name: &str, options: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        ffmpeg(options, &file, "");
        Self { file, folder }
    }

    /// Converts the clip, and decodes the result.
    pub fn film(&self) -> Film {
        film_of(&convert(&self.file).unwrap_or_else(|error| panic!("{error}")))
    }
}

/// Decodes the bytes of a film file.
pub fn film_of(bytes: &[u8]) -> Film {
    Film::decode(bytes, Path::new("clip.film")).unwrap()
}

/// An input whose frames show their number, as eight black or white bars with the lowest bit first.
pub fn numbers(rate: &str, seconds: f64) -> String {
    format!(
        "-f lavfi -i color=s=64x32:r={rate}:d={seconds},format=yuv420p,\
         geq=lum='16+219*mod(floor(N/pow(2,floor(X/8))),2)':cb=128:cr=128"
    )
}

/// The number that a frame shows.
pub fn number_on(frame: &VideoFrame) -> u32 {
    (0..8).map(|bit| u32::from(frame.rgb(bit * 8 + 4, 16)[1] > 128) << bit).sum()
}

/// An input with a beep in the first tenth of each second.
pub fn beeps(seconds: f64) -> String {
    format!("-f lavfi -i aevalsrc='0.5*cos(2*PI*1000*t)*lt(mod(t,1),0.1)':s=44100:d={seconds}")
}

/// The samples at which beeps start.
pub fn beep_starts(samples: &[f32]) -> Vec<usize> {
    const MIN_GAP: usize = RATE / 100;

    let mut starts = Vec::new();
    let mut last_loud = None;
    for (at, sample) in samples.iter().enumerate() {
        if sample.abs() > 0.2 {
            if last_loud.is_none_or(|last| at - last > MIN_GAP) {
                starts.push(at);
            }
            last_loud = Some(at);
        }
    }
    starts
}

/// All of a film's sound.
pub fn sound_of(film: &Film) -> Vec<f32> {
    let player = Player::new(film.clone(), false);
    player.sound().unwrap().take((film.duration() * RATE as f64).round() as usize).collect()
}

/// A film file of 20 numbered frames in two seconds, with beeps.
pub static COUNTING: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let options = format!("{} {} -c:a flac", numbers("10", 2.0), beeps(2.0));
    convert(&Clip::new("counting.mkv", &options).file).unwrap()
});
