//! Turns what git prints when it fails into an error that says what to do.

use std::path::Path;

use wold_core::Error;

/// The help for any failure of the network.
pub(super) const CHECK_NETWORK: &str = "check the network and the remote's address, and try again";
/// How many lines of git's output an error quotes.
const QUOTED_LINES: usize = 4;

/// A way in which git fails that Wold can explain.
struct KnownFailure {
    /// Git's output has one of these in it.
    signs: &'static [&'static str],
    cause: &'static str,
    help: &'static str,
}

/// The first failure that matches counts.
const KNOWN_FAILURES: &[KnownFailure] = &[
    KnownFailure {
        signs: &["No space left", "File too large", "Disk quota exceeded"],
        cause: "git cannot write its files",
        help: "free some disk space, and try again",
    },
    KnownFailure {
        signs: &["dubious ownership", "unsafe repository"],
        cause: "git does not trust this clone, since another user owns its folder",
        help: "run `git status` there, and then the `safe.directory` command that it prints",
    },
    KnownFailure {
        signs: &["'lfs' is not a git command", "git-lfs: not found", "'git-lfs' was not found"],
        cause: "Git LFS is not installed",
        help: "install it; Debian calls it git-lfs",
    },
    KnownFailure {
        signs: &["not a git repository"],
        cause: "this is not in a git repository",
        help: "run `git init` in the game's folder or in the world's",
    },
    KnownFailure {
        signs: &[
            "Authentication",
            "Authorization error",
            "credentials for",
            "could not read Username",
            "could not read Password",
            "Permission denied (",
            "error: 401",
            "error: 403",
        ],
        cause: "the server refused your credentials",
        help: "sign in again: run `git fetch` in a terminal, with a credential helper that keeps \
               the password or token",
    },
    KnownFailure {
        signs: &[
            "EOF",
            "connection reset",
            "Connection reset",
            "Empty reply",
            "hung up",
            "broken pipe",
            "server closed",
        ],
        cause: "the server broke off its reply",
        help: CHECK_NETWORK,
    },
    KnownFailure {
        signs: &[
            "onnection refused",
            "Failed to connect",
            "no such host",
            "Could not resolve",
            "unreachable",
            "timeout",
            "timed out",
            "dial tcp",
        ],
        cause: "the server cannot be reached",
        help: CHECK_NETWORK,
    },
    KnownFailure {
        signs: &[
            "missing protocol",
            "file:// URL",
            "Not Found",
            "Not Implemented",
            "Repository or object not found",
        ],
        cause: "the remote has no lock server",
        help: "use one that serves Git LFS, as GitHub, GitLab and Gitea do",
    },
    KnownFailure {
        signs: &["tell me who you are", "empty ident", "auto-detect email"],
        cause: "git does not know who you are",
        help: "run `git config --global user.name NAME`, and the same for user.email",
    },
    KnownFailure {
        signs: &["would be overwritten by merge"],
        cause: "files that are not committed are in the way",
        help: "commit or stash them",
    },
    KnownFailure {
        signs: &["index.lock"],
        cause: "another git program is at work here",
        help: "try again when it is done",
    },
];

/// The error for a run of `git SUBCOMMAND` in `folder` that printed `output` and failed.
pub(super) fn explain(folder: &Path, subcommand: &str, output: &str) -> Error {
    let is_worth_quoting = |line: &&str| {
        !line.trim().is_empty() && !line.starts_with("hint:") && !line.starts_with("warning:")
    };
    let lines = output.lines().filter(is_worth_quoting).take(QUOTED_LINES);
    let words: Vec<String> = lines.flat_map(str::split_whitespace).map(without_password).collect();
    let quote = printable(&words.join(" "));

    let is_match = |failure: &&KnownFailure| failure.signs.iter().any(|sign| output.contains(sign));
    match KNOWN_FAILURES.iter().find(is_match) {
        Some(known) => {
            Error::new(folder, format!("{} (git says: {quote})", known.cause), known.help)
        }
        None => {
            let cause = format!("`git {subcommand}` failed: {quote}");
            Error::new(folder, cause, "correct what git names, and try again")
        }
    }
}

/// Whether an error is a failure of git's that is none of the known ones, such as the network's.
pub(crate) fn is_unexplained(error: &Error) -> bool {
    error.cause.starts_with("`git")
}

/// Text from a server or another user, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

/// A word without the user name and password that it holds, if it is a URL with those.
fn without_password(word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((_credentials, host)) = rest.rsplit_once('@')
    {
        return format!("{scheme}://{host}");
    }
    word.to_owned()
}
