//! The server, which decides what happens to a shared world.

mod cells;
mod interest;
mod ledger;
mod player;
mod request;
mod rules;
mod store;

use std::collections::BTreeMap;
use std::time::Duration;

use glam::DVec2;
use wold_core::{Error, Result};

use self::ledger::Ledger;
use self::player::{Asked, Player};
pub use self::request::Request;
use self::request::{Checker, Failure, trusted_rows};
pub use self::rules::Rules;
pub use self::store::ChangeStore;
use crate::{BakeIdentity, Refusal};

/// Names one connection. The caller chooses these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(pub u64);

/// Checks players' requests, stores what the game accepts, and tells each player of what happens near them.
///
/// It keeps no record in memory beyond a tick, which goes like this:
///
/// ```no_run
/// # use wold_online::{PlayerId, Server};
/// # fn send(player: PlayerId, message: Vec<u8>) {}
/// # fn tick(server: &mut Server, incoming: Vec<(PlayerId, Vec<u8>)>, now: std::time::Duration) {
/// for (player, message) in incoming {
///     server.receive(player, &message, now);
/// }
/// while let Some(request) = server.next_request() {
///     server.answer(request, Ok(()));
/// }
/// for (player, message) in server.end_tick() {
///     send(player, message);
/// }
/// for error in server.take_errors() {
///     eprintln!("{error}");
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct Server {
    /// What players may do. A change applies to the next request.
    pub rules: Rules,
    ledger: Ledger,
    bake: BakeIdentity,
    players: BTreeMap<PlayerId, Player>,
    /// The player whose request was taken last. Players take turns.
    last_served: PlayerId,
    /// Whether the last commit failed. Players' requests are refused until one succeeds.
    is_stalled: bool,
    errors: Vec<Error>,
}

impl Server {
    /// A server with no players, for the changes in a store.
    pub fn new(store: ChangeStore, rules: Rules) -> Result<Self> {
        Ok(Self {
            rules,
            bake: BakeIdentity::of(store.world().manifest()),
            ledger: Ledger::new(store)?,
            players: BTreeMap::new(),
            last_served: PlayerId(0),
            is_stalled: false,
            errors: Vec::new(),
        })
    }

    /// The store, as of the last [`Self::end_tick`].
    pub fn store(&self) -> &ChangeStore {
        &self.ledger.store
    }

    /// Adds a player whose connection has opened.
    pub fn connect(&mut self, player: PlayerId) {
        self.players.insert(player, Player::new(false));
    }

    /// Adds the server's own game as a client. Its requests are accepted unchecked, and it may have any number of views.
    pub fn connect_host(&mut self, host: PlayerId) {
        self.players.insert(host, Player::new(true));
    }

    /// Forgets a player, and those of their requests that have not been answered.
    pub fn disconnect(&mut self, player: PlayerId) {
        self.players.remove(&player);
    }

    /// The places that a player looks from, as x and z in world metres.
    pub fn views(&self, player: PlayerId) -> &[DVec2] {
        self.players.get(&player).map_or(&[], Player::views)
    }

    /// Says where a player is, in place of what their client claims. With `None`, the client is believed again.
    pub fn assign_views(&mut self, player: PlayerId, views: Option<Vec<DVec2>>) {
        if let Some(player) = self.players.get_mut(&player) {
            player.assign_views(
                views.map(|views| views.into_iter().filter(|view| view.is_finite()).collect()),
            );
        }
    }

    /// The players whose connections should be closed, each with the reason. They are ignored meanwhile.
    pub fn faulty_players(&self) -> impl Iterator<Item = (PlayerId, &'static str)> {
        self.players.iter().filter_map(|(&id, player)| Some((id, player.fault()?)))
    }

    /// Takes in one message from a player. `now` is on any clock that does not run backwards.
    pub fn receive(&mut self, player: PlayerId, message: &[u8], now: Duration) {
        if let Some(player) = self.players.get_mut(&player) {
            player.receive(message, now, &self.rules, &self.bake);
        }
    }

    /// The next request that keeps to the rules. Pass it to [`Self::answer`] before asking for another.
    ///
    /// Those that do not are refused on the way, and the host's are carried out.
    pub fn next_request(&mut self) -> Option<Request> {
        while let Some((id, is_host, asked)) = self.take_asked() {
            let number = asked.number;
            match self.check(id, is_host, asked) {
                Ok(request) if is_host => self.answer(request, Ok(())),
                Ok(request) => return Some(request),
                Err(Failure::Refused(refusal)) => self.refuse(id, number, refusal),
                Err(Failure::Unreadable(error)) => {
                    self.report(error);
                    self.refuse(id, number, Refusal::ServerError);
                }
            }
        }
        None
    }

    /// Carries out a request, or refuses it. Its player hears once the change is on the disk.
    pub fn answer(&mut self, request: Request, verdict: Result<(), Refusal>) {
        if let Err(refusal) = verdict {
            return self.refuse(request.player, request.number, refusal);
        }
        if let Some(player) = self.players.get_mut(&request.player) {
            player.answer(request.number, None, request.rows.keys().copied());
        }
        for (id, row) in request.rows {
            // Checking the request has read the old row, so this cannot fail.
            let old = self.ledger.row(id).unwrap_or_default();
            if *old == row {
                continue;
            }
            let cells = [&old.cells[..], &row.cells[..]].concat();
            for player in self.players.values_mut() {
                player.interest.notice(id, &cells);
            }
            self.ledger.set(id, row);
        }
    }

    /// The next message for the host, without waiting for the disk. With it, the game sees each change before it decides on the next.
    pub fn message_for_host(&mut self, host: PlayerId) -> Option<Vec<u8>> {
        self.players.get(&host).filter(|player| player.is_host)?;
        self.message_for(host)
    }

    /// Writes this tick's changes to the disk, and then returns a message for each player who lacks anything.
    ///
    /// If they cannot be written, nobody is told of them, and the next call tries again.
    pub fn end_tick(&mut self) -> Vec<(PlayerId, Vec<u8>)> {
        let outcome = self.ledger.commit();
        let was_stalled = std::mem::replace(&mut self.is_stalled, outcome.is_err());
        if let Err(error) = outcome {
            self.errors.extend(Some(error).filter(|_| !was_stalled));
            return Vec::new();
        }
        let players: Vec<PlayerId> = self.players.keys().copied().collect();
        let messages =
            players.into_iter().filter_map(|id| Some((id, self.message_for(id)?))).collect();
        self.ledger.end_tick();
        messages
    }

    /// The errors of the world's files and of the database since the last call.
    pub fn take_errors(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.errors)
    }

    fn message_for(&mut self, id: PlayerId) -> Option<Vec<u8>> {
        let player = self.players.get_mut(&id)?;
        player.next_message(&mut self.ledger, &self.rules).unwrap_or_else(|error| {
            player.break_off();
            self.errors.push(error);
            None
        })
    }

    /// Takes a request of the next player in turn who has one, and says whether that is the host.
    fn take_asked(&mut self) -> Option<(PlayerId, bool, Asked)> {
        let has_asked = |(_, player): &(&PlayerId, &Player)| !player.asked.is_empty();
        // The host's own world has its changes already, so they come first.
        let host = self.players.iter().filter(has_asked).find(|(_, player)| player.is_host);
        let later =
            self.players.range(self.last_served..).filter(|(id, _)| **id != self.last_served);
        let (&id, _) = host.or_else(|| later.chain(&self.players).find(has_asked))?;
        self.last_served = id;
        let player = self.players.get_mut(&id)?;
        Some((id, player.is_host, player.asked.pop_front()?))
    }

    fn check(&mut self, player: PlayerId, is_host: bool, asked: Asked) -> Result<Request, Failure> {
        let Asked { number, mut changes, views } = asked;
        let rows = if is_host {
            trusted_rows(&mut self.ledger, &changes)?
        } else if self.is_stalled {
            return Err(Refusal::ServerError.into());
        } else {
            Checker { ledger: &mut self.ledger, rules: &self.rules, views: &views }
                .check(&mut changes)?
        };
        Ok(Request { player, number, changes, rows })
    }

    fn refuse(&mut self, player: PlayerId, number: u64, refusal: Refusal) {
        if let Some(player) = self.players.get_mut(&player) {
            player.answer(number, Some(refusal), []);
        }
    }

    fn report(&mut self, error: Error) {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}
