//! Does an editor's teamwork on a thread, so that no frame waits for git.
//!
//! An edit happens at once, and its lock is asked for afterwards. If that is refused, the edit is
//! undone, and can be redone.

mod worker;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use wold_core::{Error, Result};
use wold_source::editing::{LockUnit, Session};

use self::worker::Worker;
use crate::repository::parts_of;
use crate::{Changes, Claimed, Conflict, Keep, Lock, Repository};

/// A step that comes after all others, so that a refused claim for it undoes nothing.
const NO_STEP: u64 = u64::MAX;

/// What a user can ask an [`Agent`] to do.
#[derive(Clone, Debug)]
pub enum Job {
    /// Looks at the server and the files again.
    Refresh,
    /// Syncs, with a commit message that may be empty.
    Sync(String),
    /// Settles some conflicts.
    Resolve(Vec<Conflict>, Keep),
    /// Reserves a sector or a layer.
    Lock(LockUnit),
    /// Releases or breaks a lock.
    Unlock(LockUnit),
    /// Registers the `wold` program at a path with this clone.
    SetUp(PathBuf),
}

impl Job {
    /// Whether git may change the world's files during this job.
    fn rewrites_files(&self) -> bool {
        matches!(self, Self::Sync(_) | Self::Resolve(..))
    }
}

/// The state of a team's world when its [`Agent`] last looked.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The world's locks. While the server is down, they are the ones that were seen last.
    pub locks: Vec<Lock>,
    /// Why the server gave no locks, or why git cannot be used here.
    pub offline: Option<Error>,
    /// Why this clone cannot merge, if it is not set up.
    pub unready: Option<Error>,
    /// What is saved, and not committed.
    pub changes: Changes,
    /// The places that wait for a choice.
    pub conflicts: Vec<Conflict>,
}

/// The locks that some edits need.
struct Claim {
    parts: BTreeSet<LockUnit>,
    /// The serial number of the first step of the session that needs them.
    first_step: u64,
}

/// A message to the worker thread.
enum Request {
    Do(Job),
    Claim(Claim),
}

/// A message from the worker thread.
enum Reply {
    Report(Box<Report>),
    Claimed(Claim, Claimed),
    /// A job is done. It comes with the news for the user, if there is any.
    Done(Job, Option<Result<String>>),
}

/// Runs git for an editor on a thread of its own. Call [`Self::update`] every frame.
///
/// Dropping it releases the locks that it took for work which was given up.
pub struct Agent {
    /// The latest state of the team's world.
    pub report: Report,
    folder: PathBuf,
    /// The parts that need no new claim: one is under way, or could not be answered.
    claimed: BTreeSet<LockUnit>,
    /// How many requests have no answer yet.
    pending_requests: usize,
    /// How many of the pending requests may rewrite files.
    pending_rewrites: usize,
    /// Whether the session had nothing unsaved at the last update.
    was_saved: bool,
    /// Dropping this ends the thread.
    requests: Option<Sender<Request>>,
    /// The mutex only makes the agent `Sync`.
    replies: Mutex<Receiver<Reply>>,
    thread: Option<JoinHandle<()>>,
}

impl Agent {
    /// Starts an agent for the world in `folder`. Gives `None` if that is not a team's.
    pub fn start(folder: &Path) -> Option<Self> {
        if !Repository::is_team(folder) {
            return None;
        }
        let (request_sender, request_receiver) = channel();
        let (reply_sender, reply_receiver) = channel();
        let worker_folder = folder.to_owned();
        let thread =
            thread::spawn(move || Worker::new(worker_folder).run(&request_receiver, &reply_sender));
        let mut agent = Self {
            report: Report::default(),
            folder: folder.to_owned(),
            claimed: BTreeSet::new(),
            pending_requests: 0,
            pending_rewrites: 0,
            was_saved: true,
            requests: Some(request_sender),
            replies: Mutex::new(reply_receiver),
            thread: Some(thread),
        };
        agent.ask(Job::Refresh);
        Some(agent)
    }

    /// Starts a job. Its outcome comes from a later [`Self::update`].
    pub fn ask(&mut self, job: Job) {
        self.send(Request::Do(job));
    }

    /// Whether git may be rewriting files, so that editing should wait.
    pub fn is_syncing(&self) -> bool {
        self.pending_rewrites > 0
    }

    /// Whether every job and claim has been answered.
    pub fn is_idle(&self) -> bool {
        self.pending_requests == 0
    }

    /// Locks what a session has touched, and makes others' work read-only. Gives the news for the user.
    pub fn update(&mut self, session: &mut Session) -> Vec<Result<String>> {
        self.claim_touched(session);

        // A save changes what there is to commit.
        let is_saved = session.unsaved().is_empty();
        if is_saved && !self.was_saved {
            self.ask(Job::Refresh);
        }
        self.was_saved = is_saved;

        let mut news = Vec::new();
        while let Ok(reply) = self.replies.get_mut().try_recv() {
            match reply {
                Reply::Report(report) => self.receive_report(*report, session),
                Reply::Claimed(claim, outcome) => {
                    news.extend(self.receive_claim(&claim, outcome, session));
                }
                Reply::Done(job, outcome) => {
                    self.finish_job(&job);
                    news.extend(outcome);
                }
            }
        }
        news
    }

    fn send(&mut self, request: Request) {
        let rewrites_files = matches!(&request, Request::Do(job) if job.rewrites_files());
        let Some(requests) = &self.requests else { return };
        if requests.send(request).is_err() {
            return;
        }
        self.pending_requests += 1;
        if rewrites_files {
            self.pending_rewrites += 1;
        }
    }

    /// Asks for the locks that the session's latest edits need.
    fn claim_touched(&mut self, session: &mut Session) {
        let is_held = |part: &LockUnit| {
            self.report.locks.iter().any(|lock| lock.is_mine && lock.part == *part)
        };
        let mut touched = std::mem::take(&mut session.touched);
        touched.retain(|part, _| !self.claimed.contains(part) && !is_held(part));
        if let Some(&first_step) = touched.values().min() {
            self.claimed.extend(touched.keys().cloned());
            self.send(Request::Claim(Claim { parts: touched.into_keys().collect(), first_step }));
        }
    }

    fn receive_report(&mut self, report: Report, session: &mut Session) {
        // Locks that were seen before the server went down keep nobody from editing.
        let is_online = report.offline.is_none();
        session.read_only.clear();
        if is_online {
            for lock in report.locks.iter().filter(|lock| !lock.is_mine) {
                session.read_only.insert(lock.part.clone(), lock.refusal(&self.folder));
            }
        }

        // What was edited while the server was down is locked if it can be, and stays either way.
        if is_online && self.report.offline.is_some() {
            let saved = parts_of(report.changes.0.iter().map(|file| &file.path));
            let unsaved = parts_of(session.unsaved());
            session.touched.extend(saved.into_iter().chain(unsaved).map(|part| (part, NO_STEP)));
            self.claimed.clear();
        }
        self.report = report;
    }

    /// Undoes the edits of a claim that was refused. Gives the news for the user, if there is any.
    fn receive_claim(
        &mut self,
        claim: &Claim,
        outcome: Claimed,
        session: &mut Session,
    ) -> Option<Result<String>> {
        self.pending_requests -= 1;
        // A server that cannot answer is not asked again at each dab of a brush.
        if !matches!(outcome, Claimed::Unlocked(_)) {
            self.claimed.retain(|part| !claim.parts.contains(part));
        }
        match outcome {
            Claimed::Held => None,
            Claimed::Refused(refusal) => {
                Some(session.take_back(claim.first_step).and(Err(refusal)))
            }
            Claimed::Unlocked(error) => {
                Some(Ok(format!("Editing goes on without locks: {}", error.cause)))
            }
        }
    }

    fn finish_job(&mut self, job: &Job) {
        self.pending_requests -= 1;
        if job.rewrites_files() {
            self.pending_rewrites -= 1;
            self.claimed.clear();
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.requests = None;
        // A server that is down would only keep the user waiting.
        let is_worth_waiting = self.report.offline.is_none() || self.is_syncing();
        if is_worth_waiting && let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
