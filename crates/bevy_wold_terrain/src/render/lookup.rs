//! Lets other shaders find the ground as it is drawn in this frame. `placing.wgsl` reads this.

use bevy::math::DVec2;
use bevy::render::render_resource::binding_types::{
    sampler, texture_2d_array, uniform_buffer_sized,
};
use bevy::render::render_resource::*;
use bytemuck::{Pod, Zeroable};
use wold_terrain::PATCH_CELLS;
use wold_terrain::primitives::PrimitiveSource;

use super::frame::{Instance, anchor, drawable};
use crate::StreamedTerrain;

/// In the tree, the bit that makes a number that of a patch, and not of a node.
const IS_PATCH: u32 = 1 << 31;

/// A patch, as long as WGSL makes it in an array.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PaddedPatch(Instance, [u32; 2]);

/// This frame's patches, in a quadtree over the lattice.
pub struct Lookup {
    /// Each node's children, of which 0 is none. The root comes first.
    pub tree: Vec<[u32; 4]>,
    /// The patches that the tree names.
    pub patches: Vec<PaddedPatch>,
    /// What makes a point that counts from the anchor count from the root's corner.
    pub bias: [i32; 2],
    /// The bit of such a point that picks a child of the root.
    pub top_bit: u32,
}

/// The terrain's bindings that another shader can use, as `bindings.wgsl` numbers them.
#[derive(Clone)]
pub struct GroundBindings {
    uniform: Buffer,
    sampler: Sampler,
    textures: [Texture; 4],
}

impl PartialEq for GroundBindings {
    fn eq(&self, other: &Self) -> bool {
        self.textures.iter().map(Texture::id).eq(other.textures.iter().map(Texture::id))
    }
}

impl GroundBindings {
    /// The layout of these bindings.
    pub fn layout(stages: ShaderStages) -> Vec<BindGroupLayoutEntry> {
        let filtered = texture_2d_array(TextureSampleType::Float { filterable: true });
        let entries = (
            (1, texture_2d_array(TextureSampleType::Sint)),
            (2, filtered),
            (3, filtered),
            (5, sampler(SamplerBindingType::Filtering)),
            (6, texture_2d_array(TextureSampleType::Uint)),
        );
        let world = uniform_buffer_sized(false, None).build(0, stages | ShaderStages::FRAGMENT);
        [&[world][..], &BindGroupLayoutEntries::with_indices(stages, entries)].concat()
    }

    /// Each resource, with its binding number.
    pub fn resources(&self) -> Vec<(u32, OwnedBindingResource)> {
        let textures =
            [1, 2, 3, 6].into_iter().zip(self.textures.iter().map(bevy_wold_render::array_binding));
        textures
            .chain([
                (0, OwnedBindingResource::Buffer(self.uniform.clone())),
                (
                    5,
                    OwnedBindingResource::Sampler(
                        SamplerBindingType::Filtering,
                        self.sampler.clone(),
                    ),
                ),
            ])
            .collect()
    }
}

impl StreamedTerrain {
    /// The ground's textures and uniform, if there is a GPU.
    pub fn ground_bindings(&self) -> Option<GroundBindings> {
        let gpu = self.gpu.as_ref()?;
        let masks = self.masks.gpu.as_ref().map_or(&gpu.no_masks, |masks| &masks.texture);
        Some(GroundBindings {
            uniform: gpu.uniform.clone(),
            sampler: gpu.sampler.clone(),
            textures: [&gpu.heights, &gpu.normals, &gpu.surfaces, masks].map(Texture::clone),
        })
    }

    /// This frame's patches, in a quadtree.
    pub fn lookup(&self, origin: DVec2) -> Lookup {
        let (lattice, anchor) = (self.stream.stamps.lattice(), anchor(self, origin));
        let bit_of = |level: u8| PATCH_CELLS.ilog2() + u32::from(level);
        let farthest = [lattice.fine.samples.first, lattice.fine.samples.last]
            .as_flattened()
            .iter()
            .map(|index| index.unsigned_abs())
            .fold(1, u32::max);
        let top_bit = farthest
            .next_power_of_two()
            .ilog2()
            .max(bit_of(lattice.refinement + self.manifest.grid.top_level()));
        let mut lookup = Lookup {
            tree: vec![[0; 4]],
            patches: Vec::new(),
            bias: anchor.map(|index| index + (1 << top_bit)),
            top_bit,
        };
        for patch in self.stream.patches() {
            let Some(drawn) = drawable(patch, &self.stream, lattice, anchor, origin) else {
                continue;
            };
            let [x, z] = patch.node.samples(PATCH_CELLS).first.map(|index| index + (1 << top_bit));
            let (quadrant, own_bit) = (
                |bit: u32| ((x >> bit & 1) + 2 * (z >> bit & 1)) as usize,
                bit_of(patch.node.level),
            );
            let parent = (own_bit + 1..=top_bit).rev().fold(0, |node, bit| {
                if lookup.tree[node][quadrant(bit)] == 0 {
                    lookup.tree[node][quadrant(bit)] = lookup.tree.len() as u32;
                    lookup.tree.push([0; 4]);
                }
                lookup.tree[node][quadrant(bit)] as usize
            });
            lookup.tree[parent][quadrant(own_bit)] = IS_PATCH | lookup.patches.len() as u32;
            lookup.patches.push(PaddedPatch(drawn.instance, [0; 2]));
        }
        lookup
    }
}
