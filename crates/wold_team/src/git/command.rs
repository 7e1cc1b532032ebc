//! One run of the `git` program.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use wold_core::{Error, Result};

use super::errors::{CHECK_NETWORK, explain};

/// A variable that is set for all that Wold runs, so that its hook does nothing in the middle of
/// its own work.
pub(crate) const NESTED: &str = "WOLD_RUNS_GIT";

/// Settings with which git gives up on a server that falls silent.
const NETWORK_TIMEOUTS: [&str; 5] = [
    "lfs.dialtimeout=8",
    "lfs.tlstimeout=8",
    "lfs.activitytimeout=20",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// Variables that git sets for its hooks and drivers, relative to another folder than Wold's.
const INHERITED_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE"];

/// A git command that is yet to be run. It never asks the user anything.
#[must_use]
pub(crate) struct GitCommand<'a> {
    folder: &'a Path,
    /// The first argument, which an error names.
    subcommand: &'a str,
    command: Command,
    input: Vec<u8>,
    timeout: Duration,
}

/// All that a program has printed.
struct Printed {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl<'a> GitCommand<'a> {
    pub(super) fn new(folder: &'a Path, arguments: &[&'a str]) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder);
        for setting in NETWORK_TIMEOUTS {
            command.args(["-c", setting]);
        }
        command.args(arguments);
        for name in INHERITED_VARIABLES {
            command.env_remove(name);
        }
        command.env(NESTED, "1");
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.env("GIT_OPTIONAL_LOCKS", "0");
        // Failures are recognised by git's English messages.
        command.env("LC_ALL", "C");
        let subcommand = arguments.first().copied().unwrap_or_default();
        Self { folder, subcommand, command, input: Vec::new(), timeout: Duration::MAX }
    }

    /// Adds arguments at the end.
    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets an environment variable.
    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the standard input, which is otherwise empty.
    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Has git killed if it runs for longer than `timeout`.
    pub(crate) fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs the command, and gives its standard output.
    pub(crate) fn output(mut self) -> Result<Vec<u8>> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(|error| {
            let cause = format!("git cannot be run here: {error}");
            Error::new(self.folder, cause, "check the path, and install git")
        })?;
        let Some(Printed { stdout, stderr }) = communicate(&mut child, self.input, self.timeout)
        else {
            child.kill().and_then(|()| child.wait()).ok();
            return Err(Error::new(self.folder, "the server does not answer", CHECK_NETWORK));
        };
        if child.wait().is_ok_and(|status| status.success()) {
            return Ok(stdout);
        }
        let output = [stderr, stdout].concat();
        Err(explain(self.folder, self.subcommand, &String::from_utf8_lossy(&output)))
    }

    /// Runs the command for its effect.
    pub(crate) fn run(self) -> Result<()> {
        self.output().map(drop)
    }

    /// Runs the command, and gives its output as text, without the last line end.
    pub(crate) fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output()?).trim_end_matches(['\n', '\r']).into())
    }

    /// Runs a command that has the option `-z`, and gives the entries that it lists.
    pub(crate) fn list(self) -> Result<Vec<String>> {
        let output = self.output()?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(String::from).collect())
    }

    /// Runs a command that takes `--pathspec-from-file` on some paths, however many they are.
    pub(crate) fn run_on(self, paths: &[String]) -> Result<()> {
        // An empty list would stand for every file.
        if paths.is_empty() {
            return Ok(());
        }
        let input: String = paths.iter().map(|path| format!(":(literal){path}\0")).collect();
        self.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).input(input).run()
    }
}

/// Feeds a child its input, and reads its output to the end. Gives `None` after `timeout`.
///
/// Each pipe has a thread of its own, since the child may block on any of them.
fn communicate(child: &mut Child, input: Vec<u8>, timeout: Duration) -> Option<Printed> {
    if let Some(mut stdin) = child.stdin.take() {
        thread::spawn(move || stdin.write_all(&input));
    }
    let stderr = child.stderr.take();
    let stderr_reader = thread::spawn(move || read_to_end(stderr));
    let stdout = child.stdout.take();
    let (sender, receiver) = channel();
    thread::spawn(move || {
        let stdout = read_to_end(stdout);
        let stderr = stderr_reader.join().unwrap_or_default();
        sender.send(Printed { stdout, stderr }).ok();
    });
    receiver.recv_timeout(timeout).ok()
}

fn read_to_end(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).ok();
    }
    bytes
}
