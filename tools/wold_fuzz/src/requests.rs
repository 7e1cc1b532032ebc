//! A server's checks of what players ask for.

use std::time::Duration;

use wold_baked::glam::{DVec2, DVec3};
use wold_baked::{BakedWorld, Change, ObjectId, Placement, Shape, Stamp};
use wold_core::{Error, Result};
use wold_online::{ChangeStore, Client, PlayerId, Rules, Server};

use crate::binary::{query_changed_world, stored};

const PLAYER: PlayerId = PlayerId(1);
/// Enough ticks for a client to join, and to get the answer to a request.
const TICKS: u32 = 4;
const TICK: Duration = Duration::from_millis(33);

pub(crate) fn request_seeds() -> Vec<Vec<u8>> {
    let placement = Placement::at(DVec3::new(40.0, 10.0, 40.0));
    let id = ObjectId::new("new");
    let mut pit = Stamp::new(Shape::Circle { radius: 3.0 });
    pit.depth = 1.0;
    let requests: [Vec<Change>; 3] = [
        vec![Change::Place { id, prefab: "hut".into(), placement }, Change::Move { id, placement }],
        Change::stamp(id, &pit, placement).into_iter().collect(),
        vec![Change::Destroy { id: ObjectId::new("mill") }],
    ];
    requests.map(|changes| postcard::to_stdvec(&changes).expect("changes serialise")).into()
}

/// Asks a server of the stored world for the changes in an input, and queries the world if it accepts them.
pub(crate) fn read_request(input: &[u8]) -> Result<()> {
    let refused = |cause: &dyn ToString| Error::new("fuzzed", cause.to_string(), "");
    let changes: Vec<Change> = postcard::from_bytes(input).map_err(|cause| refused(&cause))?;

    let folder = tempfile::tempdir().expect("there is a scratch folder");
    let world = BakedWorld::open(stored("baked"))?;
    let store = ChangeStore::open(folder.path().join("changes.sqlite"), world)?;
    let mut server = Server::new(store, Rules::default())?;
    let mut client = Client::default();
    server.connect(PLAYER);
    client.connect(server.store().world().manifest());
    client.set_views(&[DVec2::splat(32.0)]);
    client.request(changes);
    for tick in 0..TICKS {
        exchange_messages(&mut server, &mut client, TICK * tick);
    }

    let answer = client.take_received().answers.pop().expect("every request is answered");
    match answer.refusal {
        Some(refusal) => Err(refused(&refusal)),
        None => query_changed_world(&client.save()),
    }
}

/// Runs one tick of a server whose game accepts every request.
fn exchange_messages(server: &mut Server, client: &mut Client, now: Duration) {
    for message in client.take_outgoing() {
        server.receive(PLAYER, &message, now);
    }
    while let Some(request) = server.next_request() {
        server.answer(request, Ok(()));
    }
    for (_, message) in server.end_tick() {
        client.receive(&message);
    }
}
