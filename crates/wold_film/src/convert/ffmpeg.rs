//! Runs ffmpeg and ffprobe, and turns what they log into errors.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use wold_core::IoContext;

use super::cut_off;
use crate::{Error, Result};

/// The help for an ffmpeg that is missing, or lacks something.
pub(super) const INSTALL_FULL_BUILD: &str = "install a full build of ffmpeg (`apt install ffmpeg`, \
    `brew install ffmpeg` or `winget install ffmpeg`), or set WOLD_FFMPEG to the path of one";

/// What ffmpeg says of input that is not all there, often while still exiting with success.
const SIGNS_OF_DAMAGE: [&str; 7] = [
    "moov atom not found",
    "partial file",
    "ended prematurely",
    "corrupt",
    "truncat",
    "end of file",
    "error while decoding",
];

/// An ffmpeg program, at work on one clip.
pub(super) struct Ffmpeg<'a> {
    pub program: &'a Path,
    /// The clip, as errors name it.
    pub source: &'a Path,
    /// The file that is read: the clip, or a copy of it.
    pub input: &'a Path,
}

/// A file for ffmpeg to write.
pub(super) struct OutputFile<'a> {
    pub options: Vec<String>,
    pub path: &'a Path,
}

impl Ffmpeg<'_> {
    /// The names of the encoders that this ffmpeg was built with.
    pub fn encoders(&self) -> Result<Vec<String>> {
        let output = self.run(command(self.program).arg("-encoders"))?;
        let table = String::from_utf8_lossy(&output.stdout);
        Ok(table.lines().filter_map(|row| row.split_whitespace().nth(1)).map(Into::into).collect())
    }

    /// ffprobe's JSON report of the clip's container, streams and packets.
    pub fn probe(&self) -> Result<Vec<u8>> {
        let mut command = command(&self.ffprobe());
        command.args(["-of", "json", "-show_format", "-show_streams"]);
        command.args(["-show_entries", "packet=stream_index,pts_time,flags"]);
        command.args(self.input_arguments()?);
        let output = self.run(&mut command)?;
        self.check_output(&output, "ffmpeg cannot read this as a clip")?;
        Ok(output.stdout)
    }

    /// Writes all the outputs in one run, which keeps them on one timeline. Files that filters name
    /// are found in `working_folder`.
    pub fn transcode(&self, outputs: &[OutputFile], working_folder: &Path) -> Result<()> {
        // A program that is named by a relative path must still be found from there.
        let is_bare_name = self.program.components().count() == 1;
        let absolute = std::path::absolute(self.program).in_file(self.program)?;
        let mut command = command(if is_bare_name { self.program } else { &absolute });
        command.current_dir(working_folder);
        command.args(["-nostdin", "-xerror"]).args(self.input_arguments()?);
        for output in outputs {
            command.args(&output.options).arg(file_url(output.path)?);
        }
        let output = self.run(&mut command)?;
        self.check_output(&output, "ffmpeg could not convert this clip")
    }

    /// The ffprobe program beside this ffmpeg, with the same prefix and suffix to its name.
    fn ffprobe(&self) -> PathBuf {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("ffmpeg") {
            self.program.with_file_name(name.replace("ffmpeg", "ffprobe"))
        } else {
            self.program.with_file_name("ffprobe")
        }
    }

    /// The arguments that name the clip. The whitelist keeps a playlist from opening any URL.
    fn input_arguments(&self) -> Result<[OsString; 4]> {
        Ok(["-protocol_whitelist".into(), "file".into(), "-i".into(), file_url(self.input)?])
    }

    /// Runs a command to its end. It fails only if the program does not start.
    fn run(&self, command: &mut Command) -> Result<Output> {
        command.output().map_err(|error| {
            let program = command.get_program().display();
            let cause =
                format!("converting a clip needs `{program}`, which did not start: {error}");
            Error::new(self.source, cause, INSTALL_FULL_BUILD)
        })
    }

    /// Fails if a run logged any sign of damage, or else with `failure` if it did not succeed.
    fn check_output(&self, output: &Output, failure: &str) -> Result<()> {
        // The clip's name is taken out, since it might itself look like a sign of damage.
        let log = String::from_utf8_lossy(&output.stderr)
            .replace(&*file_url(self.input)?.to_string_lossy(), "input");
        // Most lines start with a name and an address in brackets.
        let lines: Vec<&str> =
            log.lines().map(|line| line.rsplit("] ").next().unwrap_or(line).trim()).collect();

        for line in &lines {
            let lower_case = line.to_lowercase();
            if SIGNS_OF_DAMAGE.iter().any(|sign| lower_case.contains(sign)) {
                return Err(cut_off(self.source, &format!("ffmpeg says \"{line}\"")));
            }
        }
        if output.status.success() {
            return Ok(());
        }
        let reason = lines.first().map_or_else(|| output.status.to_string(), ToString::to_string);
        let help = "check that it is whole and plays, or export it again as MP4 or WebM";
        Err(Error::new(self.source, format!("{failure}: {reason}"), help))
    }
}

/// A command for ffmpeg or ffprobe that logs only errors.
fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // SVT-AV1 keeps a log of its own, where level 1 is errors only.
    command.args(["-v", "error"]).env("SVT_LOG", "1").stdin(Stdio::null());
    command
}

/// A whole path with `file:` before it, so that no name is taken for an option or for another protocol.
fn file_url(file: &Path) -> Result<OsString> {
    let mut url = OsString::from("file:");
    url.push(std::path::absolute(file).in_file(file)?);
    Ok(url)
}
