//! Serves a shared world: takes in players' messages, has the game decide, and sends what they lack.

mod deciding;
mod viewers;

use std::path::Path;
use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec2;
use bevy::platform::cell::SyncCell;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_wold_world::OpenWorld;
use wold_baked::BakedWorld;
use wold_online::{BakeIdentity, ChangeStore, PlayerId, Rules, Server};

pub use self::deciding::{PlayerRequest, ServerAppExt, Verdict};
pub use self::viewers::PlayerViewer;
use crate::messages::{ToPlayer, ToServer};
use crate::{OnlineSystems, SharedWorld};

/// The server's own game, as one of its players. No entity has these bits.
const HOST: PlayerId = PlayerId(0);
/// A client may start this many sessions at once, and one more after each this long. Each resets its rate limit.
const SESSION_BURST: u32 = 4;
const SESSION_INTERVAL: Duration = Duration::from_secs(5);

/// Makes this app the server of the world on this entity.
///
/// The app's own changes need no permission. Its `WorldObjects` has the changes near its own viewers and its players.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_wold_online::{WorldServer, udp};
/// # use bevy_wold_world::WoldWorld;
/// fn serve(world: &mut World) -> Result {
///     let server = WorldServer::open("assets/island", "island.sqlite")?;
///     let island = world.load_asset("island/world.wold");
///     world.spawn((WoldWorld(island), server));
///     udp::listen(world, "127.0.0.1:7878".parse()?, 64)?;
///     Ok(())
/// }
/// ```
#[derive(Component)]
#[require(SharedWorld)]
pub struct WorldServer {
    /// Whether each player has a [`PlayerViewer`], so that the server has ground, objects and colliders around them.
    pub streams_around_players: bool,
    /// SQLite's connection may be sent to another thread, and not shared with one.
    server: SyncCell<Server>,
    /// By the entity that Replicon has for each client.
    sessions: EntityHashMap<Session>,
}

/// The latest session of one client.
#[derive(Clone, Copy, Default)]
struct Session {
    number: Option<u32>,
    /// When it would have used up no part of its burst of sessions.
    rested_at: Duration,
}

/// On a client's entity, on the server: where that player really is, as x and z in world metres.
///
/// They then get the changes around this place, and can act only there. Without it, their client is believed.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct PlayerPlace(pub DVec2);

fn player_of(client: Entity) -> PlayerId {
    PlayerId(client.to_bits())
}

fn client_of(player: PlayerId) -> Entity {
    Entity::from_bits(player.0)
}

impl WorldServer {
    /// Opens the baked or packed world in `folder`, and its changes in `database`, which is made if it is missing.
    pub fn open(folder: impl AsRef<Path>, database: impl AsRef<Path>) -> wold_core::Result<Self> {
        Self::new(ChangeStore::open(database, BakedWorld::open(folder)?)?)
    }

    /// Serves the changes in a store, under the default rules.
    pub fn new(store: ChangeStore) -> wold_core::Result<Self> {
        let server = Server::new(store, Rules::default())?;
        Ok(Self {
            streams_around_players: true,
            server: SyncCell::new(server),
            sessions: default(),
        })
    }

    /// What players may do before the game has its say.
    pub fn rules(&mut self) -> &mut Rules {
        &mut self.server.get().rules
    }

    /// All of the world's changes, as of the last frame. Its `export` gives a single-player save.
    pub fn store(&mut self) -> &ChangeStore {
        self.server.get().store()
    }

    /// Passes on a message from a client. Returns whether that client keeps to the limit on sessions.
    fn receive(&mut self, client: Entity, message: &ToServer, now: Duration) -> bool {
        let Some(session) = self.sessions.get_mut(&client) else { return true };
        if session.number.replace(message.session) != Some(message.session) {
            session.rested_at = session.rested_at.max(now) + SESSION_INTERVAL;
            if session.rested_at > now + SESSION_BURST * SESSION_INTERVAL {
                self.server.get().disconnect(player_of(client));
                return false;
            }
            self.server.get().connect(player_of(client));
        }
        self.server.get().receive(player_of(client), &message.bytes, now);
        true
    }

    /// Passes messages between the server and the game in its own app, which is a client with no network in between.
    fn talk_to_host(&mut self, shared: &mut SharedWorld) {
        let server = self.server.get();
        for message in shared.client.take_outgoing() {
            server.receive(HOST, &message, Duration::ZERO);
        }
        if let Some(message) = server.message_for_host(HOST) {
            shared.client.receive(&message);
        }
    }
}

pub(crate) fn add_systems(app: &mut App) {
    app.init_resource::<deciding::Hooks>().add_systems(
        SpawnScene,
        (
            (connect_host, check_bake).before(OnlineSystems::Request),
            (follow_clients, receive, deciding::decide, send, viewers::follow_players)
                .chain()
                .in_set(OnlineSystems::Serve),
        ),
    );
}

/// Connects the game to a server that has just been added to its world.
fn connect_host(world: Single<(&mut WorldServer, &mut SharedWorld), Added<WorldServer>>) {
    let (mut server, mut shared) = world.into_inner();
    let server = server.server.get();
    server.connect_host(HOST);
    shared.is_host = true;
    shared.client.connect(server.store().world().manifest());
}

/// Logs an error if the server's game has loaded another bake than the one that is served.
fn check_bake(world: Single<(&mut WorldServer, &OpenWorld), Changed<OpenWorld>>) {
    let (mut server, open) = world.into_inner();
    let served = server.store().world();
    if !BakeIdentity::of(served.manifest()).matches(&BakeIdentity::of(open.manifest())) {
        error!(
            "{}: the server has opened another bake than its world has; restart it",
            served.folder().display()
        );
    }
}

/// Welcomes each client that Replicon has authorised, and forgets those that have gone.
fn follow_clients(
    mut server: Single<&mut WorldServer>,
    clients: Query<(Entity, Option<&PlayerPlace>), With<AuthorizedClient>>,
    mut outgoing: MessageWriter<ToClients<ToPlayer>>,
) {
    let WorldServer { server, sessions, .. } = &mut **server;
    for (client, _) in sessions.extract_if(|&client, _| !clients.contains(client)) {
        server.get().disconnect(player_of(client));
    }
    for (client, _) in &clients {
        if !sessions.contains_key(&client) {
            sessions.insert(client, Session::default());
            outgoing.write(ToClients {
                targets: SendTargets::Single(client.into()),
                message: ToPlayer::Welcome,
            });
        }
    }
}

fn receive(
    world: Single<(&mut WorldServer, &mut SharedWorld)>,
    places: Query<&PlayerPlace>,
    time: Res<Time<Real>>,
    mut incoming: MessageReader<FromClient<ToServer>>,
    mut disconnections: MessageWriter<DisconnectRequest>,
) {
    let (mut server, mut shared) = world.into_inner();
    server.talk_to_host(&mut shared);
    for FromClient { client_id, message } in incoming.read() {
        let Some(client) = client_id.entity() else { continue };
        if !server.receive(client, message, time.elapsed()) {
            disconnections.write(DisconnectRequest { client });
        }
    }
    let WorldServer { server, sessions, .. } = &mut *server;
    for &client in sessions.keys() {
        let place = places.get(client).ok().map(|&PlayerPlace(place)| vec![place]);
        server.get().assign_views(player_of(client), place);
    }
}

/// Writes this frame's changes to the database, and then tells the players.
fn send(
    world: Single<(&mut WorldServer, &mut SharedWorld)>,
    mut outgoing: MessageWriter<ToClients<ToPlayer>>,
    mut disconnections: MessageWriter<DisconnectRequest>,
) {
    let (mut server, mut shared) = world.into_inner();
    let WorldServer { server, sessions, .. } = &mut *server;
    let server = server.get();
    for (player, bytes) in server.end_tick() {
        if player == HOST {
            shared.client.receive(&bytes);
        } else if let Some(session) =
            sessions.get(&client_of(player)).and_then(|session| session.number)
        {
            let targets = SendTargets::Single(client_of(player).into());
            outgoing.write(ToClients { targets, message: ToPlayer::InSession { session, bytes } });
        }
    }
    for (player, fault) in server.faulty_players().filter(|&(player, _)| player != HOST) {
        warn!("client {} is disconnected, since {fault}", client_of(player));
        disconnections.write(DisconnectRequest { client: client_of(player) });
    }
    for error in server.take_errors() {
        error!("{error}");
    }
}
