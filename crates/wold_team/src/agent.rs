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

use crate::repository::parts_of;
use crate::{Changes, Claimed, Conflict, Keep, Lock, Repository, Synced};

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
    /// Why the server gave none.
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
    repository: Repository,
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
        let (repository, (requests, inbox), (outbox, replies)) =
            (Repository::of_team(folder)?, channel(), channel());
        let theirs = repository.clone();
        let mut agent = Self {
            report: Report::default(),
            repository,
            asked: BTreeSet::new(),
            waiting: [0; 2],
            was_saved: true,
            requests: Some(requests),
            replies: Mutex::new(replies),
            thread: Some(thread::spawn(move || serve(&theirs, &inbox, &outbox))),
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
                    others.map(|lock| (lock.part.clone(), self.repository.refusal(lock))).collect();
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

fn serve(repository: &Repository, inbox: &Receiver<Request>, outbox: &Sender<Reply>) {
    let (mut taken, mut report) = (BTreeSet::new(), Report::default());
    loop {
        let reply = match inbox.recv_timeout(PERIOD) {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => None,
            Ok(Request::Do(job)) => Some(Reply::Done(job.clone(), perform(repository, job))),
            Ok(Request::Claim(parts, first)) => {
                taken.extend(&parts - &repository.taken_here());
                let claimed = repository.claim(&parts);
                Some(Reply::Claimed(parts, first, claimed))
            }
        };
        let locks = repository.locks();
        (report.offline, report.locks) = (locks.clone().err(), locks.unwrap_or(report.locks));
        if !matches!(reply, Some(Reply::Claimed(..))) {
            (report.unready, report.conflicts) =
                (repository.check_drivers().err(), repository.conflicts().unwrap_or_default());
            report.changes = repository.diff(None).unwrap_or_default();
        }
        [Reply::Report(Box::new(report.clone()))]
            .into_iter()
            .chain(reply)
            .for_each(|reply| _ = outbox.send(reply));
    }
    repository.release_idle(&taken).ok();
}

fn perform(repository: &Repository, job: Job) -> Option<Result<String>> {
    let waiting = |count: usize| {
        format!(
            "{count} {} a choice between your work and theirs",
            if count == 1 { "place needs" } else { "places need" }
        )
    };
    Some(match job {
        Job::Refresh => return None,
        Job::Sync(message) => {
            repository.sync(Some(&message), false).and_then(|synced| match synced {
                Synced::Done { news, warning } => {
                    warning.map_or(Ok(format!("Synced: {news}")), Err)
                }
                Synced::Stopped(conflicts) => Err(Error::new(
                    repository.folder(),
                    waiting(conflicts.len()),
                    "choose under Team, and sync again",
                )),
            })
        }
        Job::Resolve(chosen, keep) => repository.resolve(&chosen, keep, false).map(|left| {
            if left.is_empty() {
                "All is settled: sync to share it".into()
            } else {
                waiting(left.len())
            }
        }),
        Job::Lock(part) => match repository.claim(&BTreeSet::from([part.clone()])) {
            Claimed::Held => Ok(format!("You hold {part}")),
            Claimed::Refused(fault) | Claimed::Unlocked(fault) => Err(fault),
        },
        Job::Unlock(part) => repository
            .unlock(&BTreeSet::from([part.clone()]), true)
            .map(|_| format!("Unlocked {part}")),
        Job::SetUp(program) => crate::set_up(repository.folder(), &program, false).map(|notes| {
            ["This clone is set up".into()].into_iter().chain(notes).collect::<Vec<_>>().join("; ")
        }),
    })
}
