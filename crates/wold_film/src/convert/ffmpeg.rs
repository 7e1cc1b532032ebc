//! Runs ffmpeg and ffprobe, and turns their complaints into faults.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::cut_off;
use crate::{Error, Result};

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
    pub source: &'a Path,
}

impl Ffmpeg<'_> {
    /// The names of the encoders that it was built with.
    pub fn encoders(&self) -> Result<Vec<String>> {
        let output = self.run(command(self.program).arg("-encoders"))?;
        let table = String::from_utf8_lossy(&output.stdout);
        Ok(table.lines().filter_map(|row| row.split_whitespace().nth(1)).map(Into::into).collect())
    }

    /// ffprobe's JSON report of the clip.
    pub fn probe(&self) -> Result<Vec<u8>> {
        let mut command = command(&self.ffprobe());
        command.args(["-of", "json", "-show_format", "-show_streams"]).args(self.input());
        let output = self.run(&mut command)?;
        self.judge(&output, "ffmpeg cannot read this as a clip")?;
        Ok(output.stdout)
    }

    /// Writes each file with its options. One run for all keeps them on one timeline.
    pub fn transcode(&self, outputs: &[(Vec<String>, &Path)]) -> Result<()> {
        let mut command = command(self.program);
        command.args(["-nostdin", "-xerror"]).args(self.input());
        for (options, file) in outputs {
            command.args(options).arg(file_url(file));
        }
        self.judge(&self.run(&mut command)?, "ffmpeg could not convert this clip")
    }

    fn ffprobe(&self) -> PathBuf {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        let name = name.contains("ffmpeg").then(|| name.replace("ffmpeg", "ffprobe"));
        self.program.with_file_name(name.as_deref().unwrap_or("ffprobe"))
    }

    fn input(&self) -> [OsString; 4] {
        ["-protocol_whitelist".into(), "file".into(), "-i".into(), file_url(self.source)]
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        command.output().map_err(|error| {
            let program = command.get_program().display();
            let cause =
                format!("converting a clip needs `{program}`, which did not start: {error}");
            Error::new(self.source, cause, INSTALL_FULL_BUILD)
        })
    }

    fn judge(&self, output: &Output, failure: &str) -> Result<()> {
        // Without the clip's name, which might itself look like a complaint.
        let log = String::from_utf8_lossy(&output.stderr)
            .replace(&*file_url(self.source).to_string_lossy(), "input");
        // Most lines start with a name and an address in brackets.
        let mut lines = log.lines().map(|line| line.rsplit("] ").next().unwrap_or(line).trim());
        let tells_of_damage =
            |line: &&str| SIGNS_OF_DAMAGE.iter().any(|sign| line.to_lowercase().contains(sign));
        if let Some(line) = lines.clone().find(tells_of_damage) {
            return Err(cut_off(self.source, &format!("ffmpeg says \"{line}\"")));
        }
        if output.status.success() {
            return Ok(());
        }
        let why = lines.next().map_or_else(|| output.status.to_string(), Into::into);
        let help = "check that it is whole and plays, or export it again as MP4 or WebM";
        Err(Error::new(self.source, format!("{failure}: {why}"), help))
    }
}

fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // SVT-AV1 keeps a log of its own, where level 1 is errors only.
    command.args(["-v", "error"]).env("SVT_LOG", "1").stdin(Stdio::null());
    command
}

/// With this prefix, no name is taken for an option or for another protocol.
fn file_url(file: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(file);
    url
}
