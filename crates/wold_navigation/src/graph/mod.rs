//! The coarse graph, on which routes of any length are planned without building a tile.

mod chunk;
mod objects;
mod planning;
mod sampling;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, ContentId, Error, Result};
use wold_format::{CustomFile, CustomReference, REBAKE, sections};

pub use self::chunk::GraphChunk;
pub(crate) use self::planning::{ChunkCache, Graph, Waypoint};

/// The root file of a world's navigation: its agents, and the baked chunks of their graphs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphIndex {
    /// The agents that `world.toml` names.
    pub agents: Vec<AgentKind>,
    /// By its place, each file that has a list of one [`GraphChunk`] for each agent. One that is missing is built when it is needed.
    pub chunks: BTreeMap<[i32; 2], ContentId>,
}

/// A [`GraphIndex`] as it is stored.
#[derive(Serialize, Deserialize)]
struct StoredIndex {
    /// The [`GraphChunk::VERSION`] of the chunks. Those of another version are built again.
    version: u32,
    /// As JSON, so that a later release can give agents more keys.
    agents: String,
    chunks: BTreeMap<[i32; 2], ContentId>,
}

impl GraphIndex {
    /// Reads a world's index. A world that names no agent has one: [`AgentKind::person`].
    pub fn of(world: &BakedWorld) -> Result<Self> {
        let Some(root) = world.manifest().section(sections::NAVIGATION) else {
            return Ok(Self { agents: vec![AgentKind::person()], chunks: BTreeMap::new() });
        };
        let (file, bytes) = world.bytes(&CustomFile::path(root))?;
        let mut stored: StoredIndex = CustomFile::decode(&bytes, &file, root)?;
        let agents = serde_json::from_str(&stored.agents).map_err(|cause| {
            Error::new(&file, format!("its agents cannot be read: {cause}"), REBAKE)
        })?;
        if stored.version != GraphChunk::VERSION {
            stored.chunks.clear();
        }
        Ok(Self { agents, chunks: stored.chunks })
    }

    /// Wraps the index in a file that refers to each of its chunks.
    pub fn to_file(&self) -> Result<CustomFile> {
        let references = self
            .chunks
            .iter()
            .map(|(&at, &id)| CustomReference { id, position: Some(GraphChunk::area(at).low) });
        let stored = StoredIndex {
            version: GraphChunk::VERSION,
            agents: serde_json::json!(self.agents).to_string(),
            chunks: self.chunks.clone(),
        };
        CustomFile::new(&stored, references.collect())
    }
}
