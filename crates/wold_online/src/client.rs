//! A client's copy of the changes near it, with its own on top until the server has answered.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use wold_core::ObjectId;
use wold_format::Manifest;
use wold_save::{Change, Record, Save};

use crate::protocol::{ClientMessage, ServerMessage, Update, VERSION, encode};
use crate::{BakeIdentity, Refusal};

/// The server is told of a view once it has moved this many metres.
const VIEW_STEP: f64 = 16.0;
/// The server is told how much has arrived after each this many bytes.
const RECEIPT_BYTES: u64 = 16 << 10;

/// How a [`Client`] stands with its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// There is no connection.
    #[default]
    Disconnected,
    /// It has connected, and the changes around it are on their way.
    CatchingUp,
    /// It has had all changes around the place where it joined, and gets the rest as it moves.
    Joined,
    /// The server has another bake of the world, or another world, and shares nothing.
    OtherBake,
    /// The server has another release of Wold, and shares nothing.
    OtherVersion,
}

/// What became of one of a client's requests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The changes that were asked for.
    pub changes: Vec<Change>,
    /// Why they were taken back. With `None` they are on the server's disk.
    pub refusal: Option<Refusal>,
}

/// What a [`Client`] has learnt since it was last asked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Received {
    /// The changes to apply to the game's world, in order: those of other players, and those that take back its own.
    pub changes: Vec<Change>,
    /// What became of its requests.
    pub answers: Vec<Answer>,
}

/// One player's side of a shared world. It lasts through reconnections.
///
/// The game applies its own changes itself, and passes them to [`Self::request`]. It then applies all that
/// [`Self::take_received`] gives, and its world is the server's with those requests that are still unanswered on top.
#[derive(Debug, Default)]
pub struct Client {
    status: ClientStatus,
    /// The records that the server has sent.
    confirmed: BTreeMap<ObjectId, Record>,
    /// Those among them that are from an earlier connection, and have not been sent again yet.
    unverified: BTreeSet<ObjectId>,
    /// The unanswered requests, by their numbers.
    pending: BTreeMap<u64, Vec<Change>>,
    next_number: u64,
    views: Vec<DVec2>,
    views_sent: u64,
    complete_for_views: u64,
    bytes_received: u64,
    bytes_reported: u64,
    outgoing: Vec<Vec<u8>>,
    received: Received,
}

impl Client {
    /// How it stands with its server.
    pub fn status(&self) -> ClientStatus {
        self.status
    }

    /// Whether every request has been answered, and all changes around its latest views have arrived.
    pub fn is_up_to_date(&self) -> bool {
        self.status == ClientStatus::Joined
            && self.pending.is_empty()
            && self.complete_for_views == self.views_sent
    }

    /// Starts a session over a connection that has just opened, for the world that `manifest` describes.
    pub fn connect(&mut self, manifest: &Manifest) {
        self.disconnect();
        self.status = ClientStatus::CatchingUp;
        self.unverified = self.confirmed.keys().copied().collect();
        self.send(&ClientMessage::Hello {
            version: VERSION,
            bake: &encode(&BakeIdentity::of(manifest)),
        });
    }

    /// Ends the session, and takes back each unanswered request. What the server has sent stays.
    pub fn disconnect(&mut self) {
        self.stop(ClientStatus::Disconnected);
    }

    /// Says where the player looks from, as x and z in world metres. Call it in every frame: it sends little.
    pub fn set_views(&mut self, views: &[DVec2]) {
        let is_alike = |(old, new): (&DVec2, &DVec2)| old.distance(*new) < VIEW_STEP;
        let has_moved =
            self.views.len() != views.len() || !self.views.iter().zip(views).all(is_alike);
        // Even a client with no view needs the switches.
        let is_news = has_moved || self.views_sent == 0;
        if self.is_connected() && is_news && views.iter().all(|view| view.is_finite()) {
            self.views = views.to_vec();
            self.views_sent += 1;
            self.send(&ClientMessage::Views(self.views.clone()));
        }
    }

    /// Asks the server for some changes, all or none, which the game has applied to its own world already.
    pub fn request(&mut self, changes: Vec<Change>) {
        let number = self.next_number;
        self.next_number += 1;
        if self.is_connected() {
            self.send(&ClientMessage::Request { number, changes: &encode(&changes) });
        }
        self.pending.insert(number, changes);
        if !self.is_connected() {
            self.stop(self.status);
        }
    }

    /// Takes in a message from the server. One that cannot be decoded is from another version.
    pub fn receive(&mut self, message: &[u8]) {
        if !self.is_connected() {
            return;
        }
        match postcard::from_bytes(message) {
            Ok(ServerMessage::Update(update)) => self.apply_update(update),
            Ok(ServerMessage::OtherBake) => return self.stop(ClientStatus::OtherBake),
            Ok(ServerMessage::OtherVersion) | Err(_) => {
                return self.stop(ClientStatus::OtherVersion);
            }
        }
        self.bytes_received += message.len() as u64;
        if self.bytes_received >= self.bytes_reported + RECEIPT_BYTES {
            self.bytes_reported = self.bytes_received;
            self.send(&ClientMessage::Received(self.bytes_received));
        }
    }

    /// The changes that the game should have now: the server's, with the unanswered requests on top.
    pub fn save(&self) -> Save {
        let confirmed = self.confirmed.iter().flat_map(|(&id, record)| record.changes(id));
        let mut save = Save::default();
        for change in confirmed.chain(self.pending.values().flatten().cloned()) {
            save.apply(&change);
        }
        save
    }

    /// The messages to send to the server, in order.
    pub fn take_outgoing(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.outgoing)
    }

    /// The changes to apply and the answers that have come since the last call.
    pub fn take_received(&mut self) -> Received {
        std::mem::take(&mut self.received)
    }

    fn is_connected(&self) -> bool {
        matches!(self.status, ClientStatus::CatchingUp | ClientStatus::Joined)
    }

    fn send(&mut self, message: &ClientMessage) {
        self.outgoing.push(encode(message));
    }

    fn stop(&mut self, status: ClientStatus) {
        let answers = self.pending.keys().map(|&number| (number, Some(Refusal::NoConnection)));
        self.apply_update(Update { answers: answers.collect(), ..Update::default() });
        *self = Self {
            status,
            confirmed: std::mem::take(&mut self.confirmed),
            received: std::mem::take(&mut self.received),
            ..Self::default()
        };
    }

    fn apply_update(&mut self, mut update: Update) {
        for (id, _) in &update.records {
            self.unverified.remove(id);
        }
        self.complete_for_views = self.complete_for_views.max(update.complete_for_views);
        if self.status == ClientStatus::CatchingUp && self.complete_for_views > 0 {
            self.status = ClientStatus::Joined;
            // The server has sent all that it has here, so the rest went while there was no connection.
            update
                .records
                .extend(std::mem::take(&mut self.unverified).into_iter().map(|id| (id, None)));
        }

        let answered = update.answers.iter().filter_map(|(number, _)| self.pending.get(number));
        let ids =
            answered.flatten().map(Change::id).chain(update.records.iter().map(|&(id, _)| id));
        let shown = self.predicted(ids.collect());
        for (id, record) in update.records {
            match record {
                Some(record) => self.confirmed.insert(id, record),
                None => self.confirmed.remove(&id),
            };
        }
        for (number, refusal) in update.answers {
            let changes = self.pending.remove(&number);
            self.received.answers.extend(changes.map(|changes| Answer { changes, refusal }));
        }

        let to_show = self.predicted(shown.keys().copied().collect());
        for (id, old) in shown {
            self.received.changes.extend(old.changes_to(&to_show[&id], id));
        }
    }

    /// What the game shows of some objects: the server's record of each, with the unanswered requests applied.
    fn predicted(&self, ids: BTreeSet<ObjectId>) -> BTreeMap<ObjectId, Record> {
        let confirmed = |id: ObjectId| (id, self.confirmed.get(&id).cloned().unwrap_or_default());
        let mut records: BTreeMap<ObjectId, Record> = ids.into_iter().map(confirmed).collect();
        for change in self.pending.values().flatten() {
            if let Some(record) = records.get_mut(&change.id()) {
                record.apply(change.clone());
            }
        }
        records
    }
}
