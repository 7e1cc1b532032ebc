//! What a turtle has drawn: a tree of steps, and the organs and polygons on it.

use glam::{Vec3, Vec3A};

use super::NONE;

/// The lines and polygons that a word draws, in the turtle's own units.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// The end of every step, each after its parent. The first is the origin.
    pub(crate) nodes: Vec<StepNode>,
    pub(crate) axes: Vec<Axis>,
    pub(crate) sprays: Vec<Organ>,
    pub(crate) flowers: Vec<Organ>,
    pub(crate) polygons: Vec<DrawnPolygon>,
}

/// Where one step of the turtle ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepNode {
    pub(crate) position: Vec3A,
    /// The index of the node where the step starts, or [`NONE`] for the origin.
    pub(crate) parent: u32,
    /// The index of the child that carries on its axis, or [`NONE`].
    pub(crate) next: u32,
    /// The index of its axis, or [`NONE`] after a step that draws nothing.
    pub(crate) axis: u32,
    /// The wood's thickness, or 0 to leave that to the pipe model.
    pub(crate) width: f32,
    /// The key of its random numbers.
    pub(crate) key: u32,
}

/// An unbroken run of steps: a trunk, a branch or a twig.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// The index of the node where its first step ends.
    pub(crate) first_node: u32,
    /// 0 for a trunk, 1 for its branches, and so on.
    pub(crate) order: u32,
}

/// A spray of leaves, or a flower.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Organ {
    /// The index of the node that bears it.
    pub(crate) node: u32,
    pub(crate) heading: Vec3A,
    /// A spray's length or a flower's radius, or 0 to leave that to the genes.
    pub(crate) size: f32,
    /// The key of its random numbers.
    pub(crate) key: u32,
}

/// The corners that the turtle marked between `{` and `}`.
#[derive(Clone, Debug)]
pub(crate) struct DrawnPolygon {
    /// The index of the node that bears it.
    pub(crate) node: u32,
    pub(crate) corners: Vec<Vec3>,
}

impl Drawing {
    /// A drawing with more steps, sprays and flowers than this is refused.
    pub const MAX_PARTS: usize = 500_000;

    /// The two ends of each line.
    pub fn lines(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.nodes
            .iter()
            .filter(|node| node.axis != NONE)
            .map(|node| [self.nodes[node.parent as usize].position.into(), node.position.into()])
    }

    /// The corners of each polygon.
    pub fn polygons(&self) -> impl Iterator<Item = &[Vec3]> {
        self.polygons.iter().map(|polygon| polygon.corners.as_slice())
    }

    /// The least and greatest corner of all lines and polygons, or `None` if there are none.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let mut points = self.lines().flatten().chain(self.polygons().flatten().copied());
        let first = points.next()?;
        Some(points.fold([first; 2], |[low, high], point| [low.min(point), high.max(point)]))
    }

    /// Whether it has no line, organ or polygon.
    pub(crate) fn is_blank(&self) -> bool {
        self.axes.is_empty()
            && self.sprays.is_empty()
            && self.flowers.is_empty()
            && self.polygons.is_empty()
    }

    /// The nodes of an axis from its foot, each with its index.
    #[inline]
    pub(crate) fn nodes_along(&self, axis: &Axis) -> impl Iterator<Item = (usize, &StepNode)> {
        let mut next = axis.first_node;
        std::iter::from_fn(move || {
            if next == NONE {
                return None;
            }
            let index = next as usize;
            let node = &self.nodes[index];
            next = node.next;
            Some((index, node))
        })
    }

    /// The count that [`Self::MAX_PARTS`] limits.
    #[inline]
    pub(super) fn part_count(&self) -> usize {
        self.nodes.len() + self.sprays.len() + self.flowers.len()
    }
}
