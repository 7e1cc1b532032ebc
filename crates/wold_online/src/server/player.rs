//! The server's side of one connection.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use glam::DVec2;
use wold_core::{ObjectId, Result};
use wold_save::Change;

use super::Rules;
use super::interest::Interest;
use super::ledger::Ledger;
use crate::protocol::{ClientMessage, ServerMessage, Update, VERSION, encode};
use crate::{BakeIdentity, MAX_VIEWS, Refusal};

/// An update stops growing at this many bytes. Renet sends about twice as many to a client in a tick.
const UPDATE_BYTES: usize = 32 << 10;
/// Nothing is sent to a client that has not confirmed this many bytes, so that no transport's buffer fills.
const WINDOW_BYTES: u64 = 256 << 10;
/// The most cells that are read for one player in a tick.
const CELLS_PER_TICK: usize = 16;
/// This many seconds' worth of requests may come at once.
const BURST_SECONDS: f64 = 4.0;
/// A client that is owed this many answers, or this many records, has stopped listening.
const MAX_OWED_ANSWERS: usize = 4096;
const MAX_OWED_RECORDS: usize = 1 << 20;

/// How far a connection has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    AwaitsHello,
    Playing,
    /// It has another bake or version, and is ignored.
    TurnedAway,
    /// It has broken the protocol in this way, and should be closed.
    Broken(&'static str),
}

/// A request as it has arrived, with where its player was.
#[derive(Debug)]
pub(super) struct Asked {
    pub(super) number: u64,
    pub(super) changes: Vec<Change>,
    pub(super) views: Vec<DVec2>,
}

/// What a server knows of one client.
#[derive(Debug)]
pub(super) struct Player {
    stage: Stage,
    /// Whether it is the server's own game, which no rule or limit applies to.
    pub(super) is_host: bool,
    /// Where the client says that it looks from.
    claimed_views: Vec<DVec2>,
    /// Where the game says that it is, which overrules that.
    assigned_views: Option<Vec<DVec2>>,
    views_received: u64,
    has_moved: bool,
    pub(super) interest: Interest,
    pub(super) asked: VecDeque<Asked>,
    /// How many more requests it may send now, and when that was worked out.
    allowance: (f64, Duration),
    answers: Vec<(u64, Option<Refusal>)>,
    /// The objects that its accepted requests touched, whose records go with the answers.
    touched: BTreeSet<ObjectId>,
    complete_for_views: u64,
    bytes_sent: u64,
    bytes_confirmed: u64,
    /// Why it is turned away, until that has been sent.
    farewell: Option<ServerMessage>,
}

impl Player {
    pub(super) fn new(is_host: bool) -> Self {
        Self {
            stage: Stage::AwaitsHello,
            is_host,
            claimed_views: Vec::new(),
            assigned_views: None,
            views_received: 0,
            has_moved: false,
            interest: Interest::default(),
            asked: VecDeque::new(),
            allowance: (f64::INFINITY, Duration::ZERO),
            answers: Vec::new(),
            touched: BTreeSet::new(),
            complete_for_views: 0,
            bytes_sent: 0,
            bytes_confirmed: 0,
            farewell: None,
        }
    }

    pub(super) fn views(&self) -> &[DVec2] {
        self.assigned_views.as_ref().unwrap_or(&self.claimed_views)
    }

    pub(super) fn assign_views(&mut self, views: Option<Vec<DVec2>>) {
        self.has_moved |= self.assigned_views != views;
        self.assigned_views = views;
    }

    /// Why the connection should be closed, if it should.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let is_deaf =
            self.answers.len() > MAX_OWED_ANSWERS || self.interest.owed_count() > MAX_OWED_RECORDS;
        match self.stage {
            Stage::Broken(cause) => Some(cause),
            _ => (is_deaf && !self.is_host).then_some("it does not keep up with what it is sent"),
        }
    }

    pub(super) fn receive(
        &mut self,
        bytes: &[u8],
        now: Duration,
        rules: &Rules,
        bake: &BakeIdentity,
    ) {
        if self.fault().is_some() || self.stage == Stage::TurnedAway {
            return;
        }
        match (self.stage, postcard::from_bytes(bytes)) {
            (Stage::AwaitsHello, Ok(ClientMessage::Hello { version, bake: theirs })) => {
                self.greet(version, theirs, bake)
            }
            (Stage::Playing, Ok(ClientMessage::Views(views))) => {
                if !views.iter().all(|view| view.is_finite())
                    || views.len() > MAX_VIEWS && !self.is_host
                {
                    self.stage = Stage::Broken("its views are too many, or not finite");
                    return;
                }
                self.claimed_views = views;
                self.views_received += 1;
                self.has_moved = true;
            }
            (Stage::Playing, Ok(ClientMessage::Request { number, changes })) => match self
                .admit(changes, now, rules)
            {
                Ok(changes) => {
                    self.asked.push_back(Asked { number, changes, views: self.views().to_vec() })
                }
                Err(refusal) => self.answer(number, Some(refusal), []),
            },
            (Stage::Playing, Ok(ClientMessage::Received(bytes))) => self.bytes_confirmed = bytes,
            _ => self.stage = Stage::Broken("it sent a malformed message"),
        }
    }

    fn greet(&mut self, version: u32, theirs: &[u8], bake: &BakeIdentity) {
        if version != VERSION {
            self.farewell = Some(ServerMessage::OtherVersion);
        } else if !postcard::from_bytes(theirs).is_ok_and(|theirs| bake.matches(&theirs)) {
            self.farewell = Some(ServerMessage::OtherBake);
        }
        self.stage = if self.farewell.is_some() { Stage::TurnedAway } else { Stage::Playing };
    }

    /// Decodes a request's changes, unless it is one too many or too large.
    fn admit(
        &mut self,
        changes: &[u8],
        now: Duration,
        rules: &Rules,
    ) -> Result<Vec<Change>, Refusal> {
        if !self.is_host {
            let (left, since) = self.allowance;
            let earned = now.saturating_sub(since).as_secs_f64() * rules.requests_per_second;
            let allowance = (left + earned).min(BURST_SECONDS * rules.requests_per_second);
            if allowance < 1.0 {
                return Err(Refusal::TooFrequent);
            }
            self.allowance = (allowance - 1.0, now);
            if changes.len() > rules.max_request_bytes {
                return Err(Refusal::TooLarge);
            }
        }
        postcard::from_bytes(changes).map_err(|_| Refusal::Malformed)
    }

    pub(super) fn answer(
        &mut self,
        number: u64,
        refusal: Option<Refusal>,
        touched: impl IntoIterator<Item = ObjectId>,
    ) {
        self.answers.push((number, refusal));
        self.touched.extend(touched);
    }

    /// The next message for the client, if it lacks anything and has room for it.
    pub(super) fn next_message(
        &mut self,
        ledger: &mut Ledger,
        rules: &Rules,
    ) -> Result<Option<Vec<u8>>> {
        if let Some(farewell) = self.farewell.take() {
            return Ok(Some(encode(&farewell)));
        }
        let has_room =
            self.is_host || self.bytes_sent.saturating_sub(self.bytes_confirmed) < WINDOW_BYTES;
        if self.stage != Stage::Playing || !has_room {
            return Ok(None);
        }
        let update = self.next_update(ledger, rules)?;
        let is_news = !update.records.is_empty()
            || !update.answers.is_empty()
            || update.complete_for_views != self.complete_for_views;
        if !is_news {
            return Ok(None);
        }
        self.complete_for_views = update.complete_for_views;
        let message = encode(&ServerMessage::Update(update));
        self.bytes_sent += message.len() as u64;
        Ok(Some(message))
    }

    fn next_update(&mut self, ledger: &mut Ledger, rules: &Rules) -> Result<Update> {
        if std::mem::take(&mut self.has_moved) {
            let views = self.assigned_views.as_ref().unwrap_or(&self.claimed_views);
            self.interest.aim(views, rules.view_distance);
        }
        // The host needs what is near every player, and has no network in between.
        let share = if self.is_host { self.views().len().max(8) } else { 1 };
        self.interest.move_on(ledger, share * CELLS_PER_TICK)?;

        let mut records = Vec::new();
        for &id in &self.touched {
            self.interest.settle(id);
            records.push((id, self.interest.record_to_send(id, ledger)?));
        }
        let mut bytes = 0;
        while bytes < share * UPDATE_BYTES
            && let Some(id) = self.interest.next_owed()
        {
            let entry = (id, self.interest.record_to_send(id, ledger)?);
            bytes += postcard::experimental::serialized_size(&entry).unwrap_or(UPDATE_BYTES);
            records.push(entry);
        }
        self.touched.clear();
        let complete_for_views =
            if self.interest.is_complete() { self.views_received } else { self.complete_for_views };
        Ok(Update { records, answers: std::mem::take(&mut self.answers), complete_for_views })
    }

    /// Marks the connection as one to close, since what it is owed could not be read.
    pub(super) fn break_off(&mut self) {
        self.stage = Stage::Broken("the changes around it cannot be read");
    }
}
