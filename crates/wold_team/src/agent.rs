//! Does an editor's teamwork on a thread, so that no frame waits for git.
//!
//! An edit happens at once, and its lock is asked for afterwards. If that is refused, the edit is undone, and can be redone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use wold_core::{Error, Result};
use wold_source::editing::{Part, Session};

use crate::locks::refusal;
use crate::repository::parts_of;
use crate::{
    Changes, Claimed, Conflict, Keep, Lock, Markers, Notify, Operation, Repository, Synced,
};

/// Between looks at the server.
const PERIOD: Duration = Duration::from_secs(15);

/// What a user can ask for.
#[derive(Clone, Debug)]
pub enum Job {
    /// Looks at the server and the files again.
    Refresh,
    /// With a message, which may be empty.
    Sync(String),
    /// Settles some places.
    Resolve(Vec<Conflict>, Keep),
    /// Reserves a part.
    Lock(Part),
    /// Releases or breaks a lock.
    Unlock(Part),
    /// Registers the `wold` program at a path with this clone.
    SetUp(PathBuf),
}

/// How things stood when last looked at.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// With a server that is down, those that were seen last.
    pub locks: Vec<Lock>,
    /// Why the server gave none, or why git cannot be used here.
    pub offline: Option<Error>,
    /// Why this clone cannot merge.
    pub unready: Option<Error>,
    /// What is saved, and not committed.
    pub changes: Changes,
    /// The places that wait for a choice.
    pub conflicts: Vec<Conflict>,
}

enum Request {
    Do(Job),
    /// With the first step that needs them.
    Claim(BTreeSet<Part>, u64),
}

enum Reply {
    Report(Box<Report>),
    Claimed(BTreeSet<Part>, u64, Claimed),
    Done(Job, Option<Result<String>>),
}

/// Dropping it releases the locks that it took for work which was given up.
pub struct Agent {
    /// The latest.
    pub report: Report,
    folder: PathBuf,
    asked: BTreeSet<Part>,
    /// The jobs under way that rewrite files, and all others.
    waiting: [usize; 2],
    was_saved: bool,
    requests: Option<Sender<Request>>,
    replies: Mutex<Receiver<Reply>>,
    thread: Option<JoinHandle<()>>,
}

impl Job {
    fn queue(&self) -> usize {
        usize::from(!matches!(self, Self::Sync(_) | Self::Resolve(..)))
    }
}

impl Agent {
    /// `None` for a world that is not a team's.
    pub fn start(folder: &Path) -> Option<Self> {
        if !Repository::is_team(folder) {
            return None;
        }
        let (requests, inbox) = channel();
        let (outbox, replies) = channel();
        let served = folder.to_owned();
        let mut agent = Self {
            report: Report::default(),
            folder: folder.to_owned(),
            asked: BTreeSet::new(),
            waiting: [0; 2],
            was_saved: true,
            requests: Some(requests),
            replies: Mutex::new(replies),
            thread: Some(thread::spawn(move || serve(&served, &inbox, &outbox))),
        };
        agent.ask(Job::Refresh);
        Some(agent)
    }

    fn send(&mut self, queue: usize, request: Request) {
        self.waiting[queue] += usize::from(
            self.requests.as_ref().is_some_and(|requests| requests.send(request).is_ok()),
        );
    }

    /// Starts a job.
    pub fn ask(&mut self, job: Job) {
        self.send(job.queue(), Request::Do(job));
    }

    /// Whether git may be rewriting files, so that editing should wait.
    pub fn is_syncing(&self) -> bool {
        self.waiting[0] > 0
    }

    /// Whether all has been answered.
    pub fn is_idle(&self) -> bool {
        self.waiting == [0; 2]
    }

    /// Locks what a session has touched, and makes others' work read-only. Gives the news for the user.
    pub fn update(&mut self, session: &mut Session) -> Vec<Result<String>> {
        let is_held =
            |part: &Part| self.report.locks.iter().any(|lock| lock.is_mine && lock.part == *part);
        let mut touched: BTreeMap<Part, u64> = std::mem::take(&mut session.touched);
        touched.retain(|part, _| !self.asked.contains(part) && !is_held(part));
        if let Some(&first) = touched.values().min() {
            self.asked.extend(touched.keys().cloned());
            self.send(1, Request::Claim(touched.into_keys().collect(), first));
        }
        let is_saved = session.unsaved().is_empty();
        if !std::mem::replace(&mut self.was_saved, is_saved) && is_saved {
            self.ask(Job::Refresh);
        }
        let replies: Vec<Reply> =
            self.replies.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter().collect();
        replies.into_iter().filter_map(|reply| self.take(reply, session)).collect()
    }

    fn take(&mut self, reply: Reply, session: &mut Session) -> Option<Result<String>> {
        match reply {
            Reply::Report(report) => {
                let others =
                    report.locks.iter().filter(|lock| !lock.is_mine && report.offline.is_none());
                session.read_only =
                    others.map(|lock| (lock.part.clone(), refusal(&self.folder, lock))).collect();
                if self.report.offline.is_some() && report.offline.is_none() {
                    // What was edited meanwhile is locked now if it can be, and stays either way.
                    let paths = report
                        .changes
                        .0
                        .iter()
                        .map(|file| file.path.clone())
                        .chain(session.unsaved().into_iter().map(String::from));
                    session.touched.extend(
                        parts_of(&paths.collect::<Vec<_>>())
                            .into_iter()
                            .map(|part| (part, u64::MAX)),
                    );
                    self.asked.clear();
                }
                self.report = *report;
                None
            }
            Reply::Claimed(parts, first, claimed) => {
                self.waiting[1] -= 1;
                if !matches!(claimed, Claimed::Unlocked(_)) {
                    self.asked = &self.asked - &parts;
                }
                match claimed {
                    Claimed::Held => None,
                    Claimed::Refused(refusal) => Some(session.take_back(first).and(Err(refusal))),
                    Claimed::Unlocked(fault) => {
                        Some(Ok(format!("Editing goes on without locks: {}", fault.cause)))
                    }
                }
            }
            Reply::Done(job, news) => {
                self.waiting[job.queue()] -= 1;
                if job.queue() == 0 {
                    self.asked.clear();
                }
                news
            }
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.requests = None;
        // A server that is down would only keep the user waiting.
        self.thread
            .take()
            .filter(|_| self.report.offline.is_none() || self.is_syncing())
            .map(JoinHandle::join);
    }
}

fn serve(folder: &Path, inbox: &Receiver<Request>, outbox: &Sender<Reply>) {
    let mut repository = Repository::open(folder);
    let mut taken = BTreeSet::new();
    let mut report = Report::default();
    loop {
        let request = match inbox.recv_timeout(PERIOD) {
            Ok(request) => Some(request),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        // Git may have been installed, or told to trust the clone, since the last try.
        repository = repository.or_else(|_| Repository::open(folder));
        let reply = request.map(|request| answer(&repository, request, &mut taken));
        match &repository {
            Ok(repository) => {
                refresh_locks(repository, &mut report);
                if !matches!(reply, Some(Reply::Claimed(..))) {
                    refresh_files(repository, &mut report);
                }
            }
            Err(error) => report.offline = Some(error.clone()),
        }
        outbox.send(Reply::Report(Box::new(report.clone()))).ok();
        if let Some(reply) = reply {
            outbox.send(reply).ok();
        }
    }
    if let Ok(repository) = repository {
        repository.release_idle(&taken).ok();
    }
}

/// Does what was asked, and adds to `taken` the parts that it asks the server for.
fn answer(repository: &Result<Repository>, request: Request, taken: &mut BTreeSet<Part>) -> Reply {
    match (request, repository) {
        (Request::Do(Job::Refresh), _) => Reply::Done(Job::Refresh, None),
        (Request::Do(job), Err(error)) => Reply::Done(job, Some(Err(error.clone()))),
        (Request::Do(job), Ok(repository)) => {
            let mut notes = Vec::new();
            let news = perform(repository, &job, &mut |note| notes.push(note));
            Reply::Done(job, Some(with_notes(news, &notes)))
        }
        (Request::Claim(parts, first), Err(error)) => {
            Reply::Claimed(parts, first, Claimed::Unlocked(error.clone()))
        }
        (Request::Claim(parts, first), Ok(repository)) => {
            taken.extend(&parts - &repository.taken_here());
            let claimed = repository.claim(&parts);
            Reply::Claimed(parts, first, claimed)
        }
    }
}

fn refresh_locks(repository: &Repository, report: &mut Report) {
    match repository.locks() {
        Ok(locks) => {
            report.locks = locks;
            report.offline = None;
        }
        Err(error) => report.offline = Some(error),
    }
}

fn refresh_files(repository: &Repository, report: &mut Report) {
    report.unready = repository.check_drivers().err();
    report.conflicts = repository.conflicts().unwrap_or_default();
    report.changes = repository.diff(None).unwrap_or_default();
}

/// The editor shows one notice at a time, so a job's notes go in the same one as its outcome.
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

fn perform(repository: &Repository, job: &Job, notify: Notify) -> Result<String> {
    let waiting = |count: usize| {
        let places = if count == 1 { "place needs" } else { "places need" };
        format!("{count} {places} a choice between your work and theirs")
    };
    match job {
        Job::Refresh => Ok(String::new()),
        Job::Sync(message) => match repository.sync(Some(message), Markers::Omit, notify)? {
            Synced::Done { news, warning: None } => Ok(format!("Synced: {news}")),
            Synced::Done { warning: Some(warning), .. } => Err(warning),
            Synced::Stopped(conflicts) => Err(Error::new(
                repository.folder(),
                waiting(conflicts.len()),
                "choose under Team, and sync again",
            )),
        },
        Job::Resolve(chosen, keep) => {
            let left = repository.resolve(chosen, *keep, Markers::Omit, notify)?;
            Ok(match repository.operation()? {
                _ if !left.is_empty() => waiting(left.len()),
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
            for note in crate::set_up(repository.folder(), program, false)? {
                notify(note);
            }
            Ok("This clone is set up".into())
        }
    }
}
