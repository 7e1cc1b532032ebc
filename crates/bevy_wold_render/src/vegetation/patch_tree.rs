//! A quadtree over the ground's patches, through which an instance finds the one beneath it.
//!
//! Instances store no height. `find_ground` in `placement.wgsl` walks this tree and works out the
//! height as the patch's own vertices do, so a plant neither floats nor sinks on coarse ground.

use bevy::prelude::*;
use bevy::render::render_resource::{BufferUsages, RawBufferVec};
use wold_terrain::PATCH_CELLS;

use crate::terrain::TerrainFrame;
use crate::terrain::patches::PatchInstance;

/// Set in a child that is the index of a patch, and not that of a node.
const IS_PATCH: u32 = 1 << 31;
/// A child where no ground is drawn. It is the index of the root, which is nobody's child.
const NO_CHILD: u32 = 0;

/// A node's north-west, north-east, south-west and south-east child.
type Node = [u32; 4];

/// One frame's patches, by their place on the lattice.
///
/// Each bit of a lattice point's x and z, counted from the root's corner, picks a child at one depth.
pub(super) struct PatchTree {
    /// The root comes first.
    pub(super) nodes: RawBufferVec<Node>,
    pub(super) patches: RawBufferVec<PatchInstance>,
    /// The anchor's lattice point, counted from the root's north-west corner.
    pub(super) anchor_in_root: IVec2,
    /// The bit of a point that picks a child of the root.
    pub(super) root_bit: u32,
}

impl Default for PatchTree {
    fn default() -> Self {
        Self {
            nodes: RawBufferVec::new(BufferUsages::STORAGE),
            patches: RawBufferVec::new(BufferUsages::STORAGE),
            anchor_in_root: IVec2::ZERO,
            root_bit: 0,
        }
    }
}

impl PatchTree {
    /// Replaces the tree with one of the patches that `terrain` draws.
    pub(super) fn rebuild(&mut self, terrain: &TerrainFrame) {
        // The root is centred on the lattice's point 0,0, and holds the whole world and its coarsest patch.
        let first_point = terrain.uniform.first_point + terrain.anchor;
        let last_point = terrain.uniform.last_point + terrain.anchor;
        let farthest = first_point.abs().max(last_point.abs()).max_element().max(1) as u32;
        let world_bit = farthest.next_power_of_two().ilog2();
        self.root_bit = world_bit.max(patch_bit(terrain.top_level.into()));
        self.anchor_in_root = terrain.anchor + (1 << self.root_bit);

        self.patches.clear();
        self.nodes.clear();
        self.nodes.push([NO_CHILD; 4]);
        for patch in &terrain.patches {
            self.insert(patch.instance);
        }
    }

    fn insert(&mut self, patch: PatchInstance) {
        let corner = patch.first_point + self.anchor_in_root;
        let quadrant = |bit: u32| ((corner.x >> bit & 1) + 2 * (corner.y >> bit & 1)) as usize;
        let own_bit = patch_bit(patch.level as u32);

        // Walk down to the patch's parent, adding the nodes that are missing.
        let nodes = self.nodes.values_mut();
        let mut parent = 0;
        for bit in (own_bit + 1..=self.root_bit).rev() {
            if nodes[parent][quadrant(bit)] == NO_CHILD {
                nodes[parent][quadrant(bit)] = nodes.len() as u32;
                nodes.push([NO_CHILD; 4]);
            }
            parent = nodes[parent][quadrant(bit)] as usize;
        }
        let index = self.patches.push(patch) as u32;
        nodes[parent][quadrant(own_bit)] = IS_PATCH | index;
    }
}

/// The bit of a lattice point that tells a patch of `level` from its siblings.
fn patch_bit(level: u32) -> u32 {
    PATCH_CELLS.ilog2() + level
}
