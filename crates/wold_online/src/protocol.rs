//! The messages between a server and its clients.

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, ObjectId};
use wold_format::Manifest;
use wold_save::Record;

/// It is raised whenever a message changes. `Hello` and `OtherVersion` stay first, so that any two versions can tell.
pub(crate) const VERSION: u32 = 1;

/// The most bytes that the changes of one request take, unless the server's rules say otherwise.
pub const MAX_REQUEST_BYTES: usize = 16 << 10;
/// The most places that a client can look from at once, as in split screen.
pub const MAX_VIEWS: usize = 8;

/// What tells one bake of a world from another.
///
/// A bake, its pack, and a server's bake with `--heights-only` all count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BakeIdentity {
    /// A hash of the grid, of the heights' range and compressed size, and of all that stands on the ground.
    pub(crate) content: ContentId,
    /// A hash of every tile, unless they hold heights only.
    tiles: Option<ContentId>,
}

impl BakeIdentity {
    /// The identity of the bake that a manifest describes.
    pub fn of(manifest: &Manifest) -> Self {
        let ground = (manifest.grid, manifest.height_range, manifest.height_bytes);
        Self {
            content: ContentId::of_value(&(ground, &manifest.sections, &manifest.switched)),
            tiles: (!manifest.materials.is_empty()).then(|| ContentId::of_value(&manifest.roots)),
        }
    }

    /// Whether players with these two bakes see the same world.
    pub fn matches(&self, other: &Self) -> bool {
        self.content == other.content
            && self.tiles.zip(other.tiles).is_none_or(|(own, other)| own == other)
    }
}

/// Why a request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The game's own hook refused it, for this reason.
    #[error("{0}")]
    ByGame(String),
    /// The object is not there, as when another player has felled the tree first.
    #[error("it is not there any more")]
    Gone,
    /// It is farther from the player than the server sends changes.
    #[error("it is out of reach")]
    OutOfReach,
    /// The server's rules do not allow this component or switch.
    #[error("players may not change `{0}`")]
    NotAllowed(String),
    /// A number, a name or a size in it is wrong or past a limit, as this says.
    #[error("{0}")]
    Invalid(String),
    /// It could not be decoded.
    #[error("the request is malformed")]
    Malformed,
    /// It has more bytes than the server takes.
    #[error("the request is too large")]
    TooLarge,
    /// The player has sent more requests in a second than the server takes.
    #[error("too many requests")]
    TooFrequent,
    /// The place holds as many changes as the server allows.
    #[error("there is no room for more here")]
    Crowded,
    /// The server cannot read its world, or cannot use its database.
    #[error("the server has trouble with its files")]
    ServerError,
    /// There was no connection, or it broke before the answer came. If the server had the request, its result arrives on reconnecting.
    #[error("there is no connection to the server")]
    NoConnection,
}

/// What a client sends.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ClientMessage<'a> {
    /// The first message. Its bytes are a [`BakeIdentity`], in this version.
    Hello { version: u32, bake: &'a [u8] },
    /// The client now looks from these places.
    Views(Vec<DVec2>),
    /// Some changes to make, all or none. They are encoded apart, so that malformed ones can be answered.
    Request { number: u64, changes: &'a [u8] },
    /// The client has had this many bytes of updates so far.
    Received(u64),
}

/// What a server sends.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ServerMessage {
    /// The server has another version of this protocol.
    OtherVersion,
    /// The server has another bake.
    OtherBake,
    Update(Update),
}

/// What a client lacks, or a part of that.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Update {
    /// The latest record of some objects. `None` is for one that is as baked, or that is out of the client's range.
    pub(crate) records: Vec<(ObjectId, Option<Record>)>,
    /// The numbers of requests that have been answered, with any refusal. What those accepted did is in `records`.
    pub(crate) answers: Vec<(u64, Option<Refusal>)>,
    /// How many `Views` the server had had when the client last lacked nothing.
    pub(crate) complete_for_views: u64,
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("the protocol has only types that postcard can store")
}
