//! Stamps in their places, as the bake, queries and the GPU take them.
//!
//! A [`Stamp`](crate::stamps::Stamp) at a placement becomes one or more *primitives* ([`StampPrimitive`]),
//! each with one shape. Their effects are summed at the points of a [`StampLattice`] that is finer than
//! the world's grid. The stamped ground is the triangles between those points, and a hole is a set
//! of the lattice's cells.
//!
//! Queries, level of detail and drawing find primitives through a [`PrimitiveSource`], which usually
//! keeps them in an [`SpatialIndex`]. The GPU sums them into clipmaps, whose [`Clipmaps::update`] says what
//! to draw.

mod clipmap;
mod index;
mod lattice;
mod primitive;
mod resolve;
mod road;
mod sum;

pub use clipmap::{
    BLOCK_TEXELS, CLIPMAP_LEVELS, CLIPMAP_TEXELS, ClipmapBlock, ClipmapFocus, ClipmapLevel,
    Clipmaps,
};
pub use index::{ItemHandle, SpatialIndex};
pub use lattice::StampLattice;
pub use primitive::{LEVEL_STEPS_PER_METRE, PrimitiveShape, StampPrimitive};
pub(crate) use sum::{FIXED_ONE, HeightSum, is_hole};

use glam::DVec2;

use crate::Area;

/// Hands out the stamp primitives that are loaded.
pub trait PrimitiveSource {
    /// The lattice that the primitives are summed on.
    fn lattice(&self) -> &StampLattice;

    /// The most metres that all stamps together may dig.
    fn max_depth(&self) -> f32;

    /// The rules that give materials to the slopes that the stamps make.
    fn slope_rules(&self) -> &[crate::SlopeRule] {
        &[]
    }

    /// Calls `each` once for each primitive whose area overlaps `area`, and whose size is at least
    /// `min_size`.
    fn visit(&self, area: Area, min_size: f32, each: &mut dyn FnMut(&StampPrimitive));

    /// A quick test, which is false only where no primitive moves the ground or makes a hole.
    fn may_reshape(&self, _position: DVec2) -> bool {
        true
    }

    /// Whether all the primitives of an area are loaded.
    fn is_complete(&self, _area: Area) -> bool {
        true
    }
}

/// A region where stamp primitives were added or removed, so that what was made from them is out
/// of date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DirtyRegion {
    /// The bounds of the primitives that changed.
    pub area: Area,
    /// The size of the largest primitive that changed, in metres.
    pub size: f32,
    /// Whether any primitive that changed moves the ground or makes a hole.
    pub reshapes: bool,
    /// Whether the world changed, rather than only what is loaded of it.
    pub is_edit: bool,
}
