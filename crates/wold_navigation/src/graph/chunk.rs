//! One square of the coarse graph.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{AgentKind, ContentId, ObjectId, Raster, Rect, Result};
use wold_save::Save;
use wold_terrain::Area;

use super::objects::ChunkObjects;
use super::sampling::{SPACING, Samples, centre_of};
use crate::marks::Link;
use crate::tile::SIDES;

/// Samples along the side of a block, which is as many as a `u16` has bits.
pub(super) const BLOCK_SAMPLES: i32 = 16;
/// Blocks along the side of a chunk.
pub(super) const CHUNK_BLOCKS: i32 = 16;
const CHUNK_SIZE: f64 = (BLOCK_SAMPLES * CHUNK_BLOCKS) as f64 * SPACING;

/// One agent's coarse graph over a square of 512 m.
///
/// The square is cut into blocks of 32 m. Each patch of a block that can be crossed without leaving the
/// block is a node. Two nodes are joined where their samples meet, so no edge is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GraphChunk {
    /// The nodes of each block, row by row.
    blocks: Vec<Vec<Node>>,
    /// The links that start in it.
    pub(super) links: Vec<Link>,
    /// Each object whose marks reach into it, and whether that was there when it was built.
    marked_objects: Vec<(ObjectId, bool)>,
}

/// A connected patch of one block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    /// Its samples, as a bit for each x in each row.
    rows: [u16; BLOCK_SAMPLES as usize],
    /// Its samples along each of the block's [`SIDES`].
    pub(super) sides: [u16; 4],
    /// Those among them that have its lowest cost: where a road leaves it, if it has one.
    pub(super) cheapest_sides: [u16; 4],
    pub(super) lowest_cost: f32,
    pub(super) mean_cost: f32,
    /// The x and z in the block of the sample that stands for it, which is a central one of its cheapest.
    centre: [u8; 2],
    height: f32,
}

impl Node {
    /// The node for some samples of the block whose first sample is `corner`.
    fn new(members: &[[i32; 2]], corner: [i32; 2], costs: &Raster<f32>, samples: &Samples) -> Self {
        let member_costs = || members.iter().map(|&at| costs[at]);
        let lowest_cost = member_costs().fold(f32::INFINITY, f32::min);
        let cheapest: Vec<[i32; 2]> =
            members.iter().copied().filter(|&at| costs[at] == lowest_cost).collect();
        let middle = cheapest.iter().copied().map(centre_of).sum::<DVec2>() / cheapest.len() as f64;
        let distance = |at: &&[i32; 2]| centre_of(**at).distance_squared(middle);
        let &centre =
            cheapest.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(&corner);

        let rows = rows_of(members, corner);
        Self {
            rows,
            sides: sides_of(&rows),
            cheapest_sides: sides_of(&rows_of(&cheapest, corner)),
            lowest_cost,
            mean_cost: member_costs().sum::<f32>() / members.len() as f32,
            centre: [0, 1].map(|axis| (centre[axis] - corner[axis]) as u8),
            height: samples.height(centre),
        }
    }

    /// Where the node is, given the place of its block.
    pub(super) fn position(&self, block: [i32; 2]) -> DVec3 {
        let centre = centre_of(
            [0, 1].map(|axis| block[axis] * BLOCK_SAMPLES + i32::from(self.centre[axis])),
        );
        DVec3::new(centre.x, self.height.into(), centre.y)
    }

    /// Whether it has a sample, which must be in its block.
    pub(super) fn has(&self, sample: [i32; 2]) -> bool {
        let [x, z] = sample.map(|index| index.rem_euclid(BLOCK_SAMPLES));
        self.rows[z as usize] >> x & 1 != 0
    }
}

fn rows_of(members: &[[i32; 2]], corner: [i32; 2]) -> [u16; BLOCK_SAMPLES as usize] {
    let mut rows = [0; BLOCK_SAMPLES as usize];
    for [x, z] in members {
        rows[(z - corner[1]) as usize] |= 1 << (x - corner[0]);
    }
    rows
}

fn sides_of(rows: &[u16; BLOCK_SAMPLES as usize]) -> [u16; 4] {
    let last = BLOCK_SAMPLES as usize - 1;
    let column = |x: usize| (0..).zip(rows).fold(0, |bits, (z, row)| bits | (row >> x & 1) << z);
    [column(0), rows[last], column(last), rows[0]]
}

impl GraphChunk {
    /// It is raised whenever the same world would give other chunks, or they are stored differently.
    pub const VERSION: u32 = 1;

    /// The ground that the chunk at a place covers.
    pub fn area(at: [i32; 2]) -> Area {
        let low = DVec2::from(at.map(f64::from)) * CHUNK_SIZE;
        Area { low, high: low + CHUNK_SIZE }
    }

    /// The places of the chunks that an area reaches into.
    pub fn covering(area: Area) -> Rect {
        let first = (area.low / CHUNK_SIZE).floor().as_ivec2();
        let last = ((area.high / CHUNK_SIZE).ceil().as_ivec2() - 1).max(first);
        Rect { first: first.into(), last: last.into() }
    }

    /// Builds the chunk at a place for each of some agents, from the world as the game has left it.
    pub fn build(world: &BakedWorld, agents: &[AgentKind], at: [i32; 2]) -> Result<Vec<Self>> {
        let side = BLOCK_SAMPLES * CHUNK_BLOCKS;
        let rect = Rect::sized(at.map(|index| index * side), side as usize, side as usize);
        let objects = ChunkObjects::find(world, agents, Self::area(at))?;
        let samples = Samples::take(world, rect, &objects.footprints);
        let mut chunks = Vec::new();
        for (agent, marks) in agents.iter().zip(objects.marks) {
            let costs = samples.costs(agent, &marks);
            let blocks = rect.in_blocks_of(BLOCK_SAMPLES).points();
            let blocks = blocks.map(|block| nodes_of(block, &costs, &samples)).collect();
            chunks.push(Self { blocks, links: marks.links, marked_objects: marks.objects });
        }
        world.take_faults().pop().map_or(Ok(chunks), Err)
    }

    /// A hash of all that the chunk at a place takes from objects. It is far quicker than [`Self::build`].
    pub fn hash_objects(
        world: &BakedWorld,
        agents: &[AgentKind],
        at: [i32; 2],
    ) -> Result<ContentId> {
        let objects = ChunkObjects::find(world, agents, Self::area(at))?;
        world.take_faults().pop().map_or(Ok(ContentId::of_value(&objects)), Err)
    }

    /// The nodes of a block, which must be in this chunk.
    pub(super) fn nodes(&self, block: [i32; 2]) -> &[Node] {
        let [x, z] = block.map(|index| index.rem_euclid(CHUNK_BLOCKS));
        self.blocks.get((z * CHUNK_BLOCKS + x) as usize).map_or(&[], Vec::as_slice)
    }

    /// Whether a chunk that was built with no save is wrong for this one, since a mark has come, gone or changed.
    pub(super) fn has_changed_marks(&self, save: &Save) -> bool {
        self.marked_objects.iter().any(|&(id, was_there)| save.record(id).is_some() == was_there)
    }

    pub(crate) fn has_marks(&self) -> bool {
        !self.marked_objects.is_empty()
    }

    pub(crate) fn has_mark_of(&self, object: ObjectId) -> bool {
        self.marked_objects.iter().any(|&(id, _)| id == object)
    }

    /// About how many bytes it takes.
    pub(super) fn bytes(&self) -> u64 {
        let nodes: usize = self.blocks.iter().map(|nodes| size_of_val(&nodes[..])).sum();
        (size_of::<Self>() + nodes + size_of_val(&self.blocks[..]) + size_of_val(&self.links[..]))
            as u64
    }
}

/// Flood-fills a block, and gives a node for each connected patch.
fn nodes_of(block: [i32; 2], costs: &Raster<f32>, samples: &Samples) -> Vec<Node> {
    let corner = block.map(|index| index * BLOCK_SAMPLES);
    let rect = Rect::sized(corner, BLOCK_SAMPLES as usize, BLOCK_SAMPLES as usize);
    let mut is_unclaimed = Raster::from_fn(rect, |at| costs[at].is_finite());
    let mut nodes = Vec::new();
    for seed in rect.points() {
        if !std::mem::take(&mut is_unclaimed[seed]) {
            continue;
        }
        let mut members = vec![seed];
        let mut next = 0;
        while let Some(&[x, z]) = members.get(next) {
            next += 1;
            for neighbour in SIDES.map(|[step_x, step_z]| [x + step_x, z + step_z]) {
                if rect.contains(neighbour) && std::mem::take(&mut is_unclaimed[neighbour]) {
                    members.push(neighbour);
                }
            }
        }
        nodes.push(Node::new(&members, corner, costs, samples));
    }
    nodes.shrink_to_fit();
    nodes
}
