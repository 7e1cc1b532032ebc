//! Turns a game's changes into requests, and applies what its server sends.

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_wold_objects::{Change, Objects, WorldObjectChanged, WorldObjects};
use bevy_wold_world::{OpenWorld, Viewer, WorldOrigin};
use wold_format::Manifest;
use wold_online::{Client, ClientStatus, MAX_VIEWS, Refusal};

use crate::messages::{ToPlayer, ToServer};

/// Makes the world on this entity the one that is shared with a server. An app has one at most.
///
/// Its save then holds only the changes near its viewers, and is the server's to decide: a change that
/// is made with no connection is taken back, and so is `Objects::load`.
#[derive(Component, Debug, Default)]
pub struct SharedWorld {
    pub(crate) client: Client,
    /// Whether the server is in this app.
    pub(crate) is_host: bool,
    /// Where the host's guests are, whose surroundings it needs too.
    pub(crate) guest_views: Vec<DVec2>,
    /// The bake that the present session is for, if there is a session.
    manifest: Option<Arc<Manifest>>,
    /// How many saves the world had loaded when it was last looked at. It is `None` until then.
    saves_loaded: Option<u64>,
}

impl SharedWorld {
    /// How it stands with its server. A game shows this, since a wrong bake or release is only logged.
    pub fn status(&self) -> ClientStatus {
        self.client.status()
    }

    /// Whether every request has been answered, and all changes around the viewers have arrived.
    pub fn is_up_to_date(&self) -> bool {
        self.client.is_up_to_date()
    }
}

/// The server has stored some of this game's changes, or has refused them and they have been taken back.
///
/// Changes that follow one another in a frame and are about one object are one request.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RequestAnswered {
    /// What the game did.
    pub changes: Vec<Change>,
    /// Why that was taken back. With `None` it is on the server's disk.
    pub refusal: Option<Refusal>,
}

/// The state of the connection to a server, which outlasts any world.
#[derive(Resource, Default)]
pub(crate) struct Link {
    is_welcome: bool,
    session: u32,
}

type OwnViewer = (With<Viewer>, Without<OfPlayer>);

/// Tells the server where the viewers are, those with cameras first.
pub(crate) fn report_views(
    mut shared: Single<&mut SharedWorld>,
    viewers: Query<(Entity, Has<Camera>), OwnViewer>,
    transforms: TransformHelper,
    origin: Res<WorldOrigin>,
) {
    let mut viewers: Vec<(Entity, bool)> = viewers.iter().collect();
    viewers.sort_by_key(|&(_, is_camera)| !is_camera);
    let places = viewers
        .into_iter()
        .filter_map(|(viewer, _)| transforms.compute_global_transform(viewer).ok());
    let mut views: Vec<DVec2> =
        places.map(|place| origin.to_world(place.translation()).xz()).collect();
    views.retain(|view| view.is_finite());
    if !shared.is_host && views.len() > MAX_VIEWS {
        warn_once!("a client has the changes near only {MAX_VIEWS} of its viewers");
        views.truncate(MAX_VIEWS);
    }
    views.extend(&shared.guest_views);
    shared.client.set_views(&views);
}

/// Marks a viewer that the server keeps for a player, whose place the host has from that player already.
#[derive(Component, Default)]
pub(crate) struct OfPlayer;

/// Asks the server for what the game has done in this frame.
pub(crate) fn request_changes(
    shared: Single<(Entity, &mut SharedWorld, &WorldObjects)>,
    mut changed: MessageReader<WorldObjectChanged>,
) {
    let (world, mut shared, objects) = shared.into_inner();
    let own = changed.read().filter(|changed| changed.world == Some(world));
    let mut changes: Vec<Change> = own.map(|changed| changed.change.clone()).collect();
    // The save that the world started with has all that was done to it so far.
    if shared.saves_loaded.is_none() {
        shared.saves_loaded = Some(objects.saves_loaded());
        changes = objects.save().changes().collect();
    }
    for request in changes.chunk_by(|a, b| a.id() == b.id()) {
        shared.client.request(request.to_vec());
    }
}

/// Starts and ends sessions with a server in another app, and passes messages both ways.
pub(crate) fn talk_to_server(
    shared: Option<Single<(&mut SharedWorld, Option<&OpenWorld>)>>,
    state: Res<State<ClientState>>,
    mut link: ResMut<Link>,
    mut incoming: MessageReader<ToPlayer>,
    mut outgoing: MessageWriter<ToServer>,
) {
    let mut shared = shared.map(Single::into_inner).filter(|(shared, _)| !shared.is_host);
    for message in incoming.read() {
        match (message, &mut shared) {
            (ToPlayer::Welcome, _) => link.is_welcome = true,
            (ToPlayer::InSession { session, bytes }, Some((shared, _)))
                if *session == link.session =>
            {
                let before = shared.status();
                shared.client.receive(bytes);
                log_if_turned_away(before, shared.status());
            }
            (ToPlayer::InSession { .. }, _) => {}
        }
    }
    link.is_welcome &= *state.get() == ClientState::Connected;

    let Some((mut shared, open)) = shared else { return };
    let manifest = open.map(OpenWorld::manifest).filter(|_| link.is_welcome);
    if manifest.map(Arc::as_ptr) != shared.manifest.as_ref().map(Arc::as_ptr) {
        shared.manifest = manifest.cloned();
        link.session += 1;
        match manifest {
            Some(manifest) => shared.client.connect(manifest),
            None => shared.client.disconnect(),
        }
    }
    for bytes in shared.client.take_outgoing() {
        outgoing.write(ToServer { session: link.session, bytes });
    }
}

fn log_if_turned_away(before: ClientStatus, now: ClientStatus) {
    match now {
        _ if now == before => {}
        ClientStatus::OtherBake => {
            error!("the server has another bake of this world; get the one that it has")
        }
        ClientStatus::OtherVersion => {
            error!("the server has another release of Wold; use the same game as it does")
        }
        _ => {}
    }
}

/// Applies other players' changes, and takes back those of this game's that were refused.
pub(crate) fn apply_received(
    shared: Single<(Entity, &mut SharedWorld)>,
    mut objects: Objects,
    mut answers: MessageWriter<RequestAnswered>,
) {
    let (world, mut shared) = shared.into_inner();
    let Some(mut objects) = objects.of(world) else { return };
    let received = shared.client.take_received();
    for change in received.changes {
        objects.apply(change);
    }
    for answer in received.answers {
        answers.write(RequestAnswered { changes: answer.changes, refusal: answer.refusal });
    }
    if shared.saves_loaded.is_some_and(|count| count != objects.saves_loaded()) {
        error!("a shared world cannot load a save; give it to the server with `wold convert-save`");
        objects.load(&shared.client.save());
        shared.saves_loaded = Some(objects.saves_loaded());
    }
}
