//! The thread on which an agent runs git.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use wold_core::{Error, Result};
use wold_source::editing::LockUnit;

use super::{Job, Reply, Report, Request};
use crate::{Claimed, Markers, Notify, Operation, Repository, Synced, set_up};

/// How long the worker waits for a request before it looks at the server again.
const POLL_INTERVAL: Duration = Duration::from_secs(15);

/// Answers an agent's requests one at a time, and sends a fresh report before each answer.
pub(super) struct Worker {
    folder: PathBuf,
    /// The repository, or why it could not be opened at the last try.
    repository: Result<Repository>,
    /// The parts that this worker has asked the server to lock.
    claimed: BTreeSet<LockUnit>,
    report: Report,
}

impl Worker {
    pub(super) fn new(folder: PathBuf) -> Self {
        let repository = Repository::open(&folder);
        Self { folder, repository, claimed: BTreeSet::new(), report: Report::default() }
    }

    /// Serves until the agent is dropped, and then releases the locks that cover no work.
    pub(super) fn run(mut self, requests: &Receiver<Request>, replies: &Sender<Reply>) {
        loop {
            let request = match requests.recv_timeout(POLL_INTERVAL) {
                Ok(request) => Some(request),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            // Git may have been installed, or told to trust the clone, since the last try.
            if self.repository.is_err() {
                self.repository = Repository::open(&self.folder);
            }
            let is_claim = matches!(request, Some(Request::Claim(_)));
            let reply = request.map(|request| self.answer(request));
            self.refresh_locks();
            // A claim changes no file, and its answer should come quickly.
            if !is_claim {
                self.refresh_files();
            }
            replies.send(Reply::Report(Box::new(self.report.clone()))).ok();
            if let Some(reply) = reply {
                replies.send(reply).ok();
            }
        }
        if let Ok(repository) = &self.repository {
            repository.release_idle(&self.claimed).ok();
        }
    }

    fn answer(&mut self, request: Request) -> Reply {
        match (request, &self.repository) {
            (Request::Do(Job::Refresh), _) => Reply::Done(Job::Refresh, None),
            (Request::Do(job), Err(error)) => Reply::Done(job, Some(Err(error.clone()))),
            (Request::Do(job), Ok(repository)) => {
                let mut notes = Vec::new();
                let news = perform(repository, &job, &mut |note| notes.push(note));
                Reply::Done(job, Some(with_notes(news, &notes)))
            }
            (Request::Claim(claim), Err(error)) => {
                Reply::Claimed(claim, Claimed::Unlocked(error.clone()))
            }
            (Request::Claim(claim), Ok(repository)) => {
                self.claimed.extend(&claim.parts - &repository.taken_here());
                let outcome = repository.claim(&claim.parts);
                Reply::Claimed(claim, outcome)
            }
        }
    }

    fn refresh_locks(&mut self) {
        let locks = match &self.repository {
            Ok(repository) => repository.locks(),
            Err(error) => Err(error.clone()),
        };
        match locks {
            Ok(locks) => {
                self.report.locks = locks;
                self.report.offline = None;
            }
            Err(error) => self.report.offline = Some(error),
        }
    }

    fn refresh_files(&mut self) {
        let Ok(repository) = &self.repository else { return };
        self.report.unready = repository.check_drivers().err();
        self.report.conflicts = repository.conflicts().unwrap_or_default();
        self.report.changes = repository.diff(None).unwrap_or_default();
    }
}

/// Does a job, and gives the news for the user.
fn perform(repository: &Repository, job: &Job, notify: Notify) -> Result<String> {
    match job {
        Job::Refresh => Ok(String::new()),
        Job::Sync(message) => match repository.sync(Some(message), Markers::Omit, notify)? {
            Synced::Done { news, warning: None } => Ok(format!("Synced: {news}")),
            Synced::Done { warning: Some(warning), .. } => Err(warning),
            Synced::Stopped(conflicts) => Err(Error::new(
                repository.folder(),
                choices_needed(conflicts.len()),
                "choose under Team, and sync again",
            )),
        },
        Job::Resolve(chosen, keep) => {
            let left = repository.resolve(chosen, *keep, Markers::Omit, notify)?;
            if !left.is_empty() {
                return Ok(choices_needed(left.len()));
            }
            Ok(match repository.operation()? {
                None | Some(Operation::Sync) => "All is settled: sync to share it".into(),
                Some(operation) => {
                    format!("All is settled: go on with {}", operation.next_command())
                }
            })
        }
        Job::Lock(part) => match repository.claim(&BTreeSet::from([part.clone()])) {
            Claimed::Held => Ok(format!("You hold {part}")),
            Claimed::Refused(error) | Claimed::Unlocked(error) => Err(error),
        },
        Job::Unlock(part) => {
            repository.unlock(&BTreeSet::from([part.clone()]), true)?;
            Ok(format!("Unlocked {part}"))
        }
        Job::SetUp(program) => {
            for note in set_up(repository.folder(), program, false)? {
                notify(note);
            }
            Ok("This clone is set up".into())
        }
    }
}

/// Says how many conflicts are left.
fn choices_needed(count: usize) -> String {
    let places = if count == 1 { "place needs" } else { "places need" };
    format!("{count} {places} a choice between your work and theirs")
}

/// Adds a job's notes to its outcome, since the editor shows one notice at a time.
fn with_notes(news: Result<String>, notes: &[String]) -> Result<String> {
    let suffix: String = notes.iter().map(|note| format!("; {note}")).collect();
    match news {
        Ok(news) => Ok(news + &suffix),
        Err(mut error) => {
            error.cause += &suffix;
            Err(error)
        }
    }
}
