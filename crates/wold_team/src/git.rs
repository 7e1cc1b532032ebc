//! Runs git, and says why it failed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use wold_core::{Error, Result};

/// Set for all that Wold runs, so that its hook does nothing in the middle of its own work.
pub(crate) const NESTED: &str = "WOLD_RUNS_GIT";
/// Lists the tracked files whose attributes put them in Git LFS.
pub(crate) const LIST_LFS_FILES: [&str; 4] = ["ls-files", "-z", "--", ":(attr:filter=lfs)"];
const POINTER: &[u8] = b"version https://git-lfs";
/// A server that falls silent is given up.
const PATIENCE: [&str; 5] = [
    "lfs.dialtimeout=8",
    "lfs.tlstimeout=8",
    "lfs.activitytimeout=20",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

const SIGN_IN: &str = "sign in again: run `git fetch` in a terminal, with a credential helper that keeps the password or token";
const CONNECT: &str = "check the network and the remote's address, and try again";
/// What git says, what that means, and what to do. The first that matches counts.
const CAUSES: [(&[&str], &str, &str); 11] = [
    (
        &["No space left", "File too large", "Disk quota exceeded"],
        "git cannot write its files",
        "free some disk space, and try again",
    ),
    (
        &["dubious ownership", "unsafe repository"],
        "git does not trust this clone, since another user owns its folder",
        "run `git status` there, and then the `safe.directory` command that it prints",
    ),
    (
        &["'lfs' is not a git command", "git-lfs: not found", "'git-lfs' was not found"],
        "Git LFS is not installed",
        "install it; Debian calls it git-lfs",
    ),
    (
        &["not a git repository"],
        "this is not in a git repository",
        "run `git init` in the game's folder or in the world's",
    ),
    (
        &[
            "Authentication",
            "Authorization error",
            "credentials for",
            "could not read Username",
            "could not read Password",
            "Permission denied (",
            "error: 401",
            "error: 403",
        ],
        "the server refused your credentials",
        SIGN_IN,
    ),
    (
        &[
            "EOF",
            "connection reset",
            "Connection reset",
            "Empty reply",
            "hung up",
            "broken pipe",
            "server closed",
        ],
        "the server broke off its reply",
        CONNECT,
    ),
    (
        &[
            "onnection refused",
            "Failed to connect",
            "no such host",
            "Could not resolve",
            "unreachable",
            "timeout",
            "timed out",
            "dial tcp",
        ],
        "the server cannot be reached",
        CONNECT,
    ),
    (
        &[
            "missing protocol",
            "file:// URL",
            "Not Found",
            "Not Implemented",
            "Repository or object not found",
        ],
        "the remote has no lock server",
        "use one that serves Git LFS, as GitHub, GitLab and Gitea do",
    ),
    (
        &["tell me who you are", "empty ident", "auto-detect email"],
        "git does not know who you are",
        "run `git config --global user.name NAME`, and the same for user.email",
    ),
    (
        &["would be overwritten by merge"],
        "files that are not committed are in the way",
        "commit or stash them",
    ),
    (&["index.lock"], "another git program is at work here", "try again when it is done"),
];

/// Text from a server or another user, with nothing that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { '?' } else { letter }).collect()
}

/// Without the password that a remote's address may hold.
fn without_secrets(line: &str) -> String {
    let words = line.split_whitespace().map(|word| {
        match word
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)))
        {
            Some((scheme, host)) => format!("{scheme}://{host}"),
            None => word.into(),
        }
    });
    printable(&words.collect::<Vec<_>>().join(" "))
}

fn explain(folder: &Path, action: &str, log: &str) -> Error {
    let lines = log.lines().filter(|line| {
        !line.trim().is_empty() && !line.starts_with("hint:") && !line.starts_with("warning:")
    });
    let said = lines.take(4).map(without_secrets).collect::<Vec<_>>().join(" ");
    match CAUSES.iter().find(|(signs, ..)| signs.iter().any(|sign| log.contains(sign))) {
        Some((_, cause, help)) => Error::new(folder, format!("{cause} (git says: {said})"), help),
        None => Error::new(
            folder,
            format!("`git {action}` failed: {said}"),
            "help what git names, and try again",
        ),
    }
}

/// One version of a path in git's index.
pub(crate) struct IndexEntry {
    pub(crate) id: String,
    /// A link or a submodule is not a file.
    pub(crate) is_file: bool,
}

/// Git, in a folder.
#[derive(Clone, Debug)]
pub(crate) struct Git(pub(crate) PathBuf);

impl Git {
    /// Its standard output.
    pub(crate) fn run_with(
        &self,
        arguments: &[&str],
        input: &[u8],
        limit: Duration,
    ) -> Result<Vec<u8>> {
        self.run_in_environment(&[], arguments, input, limit)
    }

    /// Runs a command on some paths, however many. It must take `--pathspec-from-file`.
    pub(crate) fn run_on(&self, arguments: &[&str], paths: &[String]) -> Result<()> {
        self.run_on_in_environment(&[], arguments, paths)
    }

    /// The same as [`Self::run_on`], with some environment variables set.
    pub(crate) fn run_on_in_environment(
        &self,
        environment: &[(&str, &OsStr)],
        arguments: &[&str],
        paths: &[String],
    ) -> Result<()> {
        // An empty list would stand for every file.
        if paths.is_empty() {
            return Ok(());
        }
        let arguments = [arguments, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat();
        let input: String = paths.iter().map(|path| format!(":(literal){path}\0")).collect();
        self.run_in_environment(environment, &arguments, input.as_bytes(), Duration::MAX).map(drop)
    }

    /// The same as [`Self::run_with`], with some environment variables set.
    pub(crate) fn run_in_environment(
        &self,
        environment: &[(&str, &OsStr)],
        arguments: &[&str],
        input: &[u8],
        limit: Duration,
    ) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command
            .current_dir(&self.0)
            .args(PATIENCE.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments);
        // Hooks and drivers get these, relative to another folder.
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE"]
            .iter()
            .for_each(|name| _ = command.env_remove(name));
        command.envs([
            (NESTED, "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("LC_ALL", "C"),
        ]);
        command.envs(environment.iter().copied());
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| {
            Error::new(
                &self.0,
                format!("git cannot be run here: {error}"),
                "check the path, and install git",
            )
        })?;
        let ((sender, finished), stdin, input) = (channel(), child.stdin.take(), input.to_vec());
        thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let log = thread::spawn(move || drain(stderr));
        thread::spawn(move || sender.send((drain(stdout), log.join().unwrap_or_default())));
        let Ok((output, log)) = finished.recv_timeout(limit) else {
            child.kill().and_then(|()| child.wait()).ok();
            return Err(Error::new(&self.0, "the server does not answer", CONNECT));
        };
        match child.wait() {
            Ok(status) if status.success() => Ok(output),
            _ => Err(explain(
                &self.0,
                arguments.first().unwrap_or(&""),
                &String::from_utf8_lossy(&[log, output].concat()),
            )),
        }
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.run_with(arguments, &[], Duration::MAX)
    }

    pub(crate) fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end_matches(['\n', '\r']).into())
    }

    /// What a command with `-z` lists.
    pub(crate) fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?)
            .split_terminator('\0')
            .map(String::from)
            .collect())
    }

    pub(crate) fn setting(&self, name: &str) -> Option<String> {
        self.line(&["config", "--get", name]).ok()
    }

    /// The id of a revision, which may be anything that a user typed.
    pub(crate) fn commit(&self, revision: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    /// The latest commits that two commits both come from. Unrelated histories have none.
    pub(crate) fn merge_bases(&self, one: &str, other: &str) -> Vec<String> {
        let bases = self.line(&["merge-base", "--all", one, other]).unwrap_or_default();
        bases.lines().map(String::from).collect()
    }

    /// The unmerged files beneath its folder, with the index's entries for their base, ours and theirs.
    pub(crate) fn unmerged(&self) -> Result<BTreeMap<String, [Option<IndexEntry>; 3]>> {
        let mut files: BTreeMap<String, [Option<IndexEntry>; 3]> = BTreeMap::new();
        for line in self.list(&["ls-files", "-z", "--unmerged"])? {
            let Some((facts, path)) = line.split_once('\t') else { continue };
            if let [mode, id, stage] = facts.split(' ').collect::<Vec<_>>()[..]
                && let Some(stage) = ["1", "2", "3"].iter().position(|known| *known == stage)
            {
                let entry = IndexEntry { id: id.into(), is_file: mode.starts_with("100") };
                files.entry(path.into()).or_default()[stage] = Some(entry);
            }
        }
        Ok(files)
    }

    /// Where one of the repository's own files lies.
    pub(crate) fn own_file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.0.join(self.line(&["rev-parse", "--git-path", name])?))
    }

    /// The file that some bytes stand for, if they are an LFS pointer.
    pub(crate) fn smudged(&self, path: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if !bytes.starts_with(POINTER) {
            return Ok(bytes);
        }
        let real = self.run_with(&["lfs", "smudge", "--", path], &bytes, Duration::MAX)?;
        match real.starts_with(POINTER) {
            true => Err(Error::new(
                self.0.join(path),
                "a version of this file is a Git LFS pointer whose content is not here",
                "run `git lfs fetch --all`, with GIT_LFS_SKIP_SMUDGE unset",
            )),
            false => Ok(real),
        }
    }
}

fn drain(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
    bytes
}
