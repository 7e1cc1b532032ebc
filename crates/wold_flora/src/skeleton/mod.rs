//! A plant at one age, as limbs and what they bear. Every mesh of it comes from this.

mod details;
mod growth;
mod limbs;
mod organs;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use glam::Vec3A;
use wold_core::{Error, Result};

use crate::{Dna, Grammar, Space};

static BUILT_IN_GRAMMAR: LazyLock<Result<Grammar>> =
    LazyLock::new(|| Grammar::parse(Path::new("built_in.lsys"), include_str!("../built_in.lsys")));

/// The structure of one plant at one age, in metres from its foot.
#[derive(Clone, Debug)]
pub(crate) struct Skeleton {
    /// The plant's DNA, with every gene in range.
    pub(crate) dna: Dna,
    pub(crate) seed: u32,
    /// About the plant's height in metres, at this age.
    pub(crate) size: f32,
    /// The joints of all limbs, limb by limb.
    pub(crate) joints: Vec<Joint>,
    /// The first is a trunk.
    pub(crate) limbs: Vec<Limb>,
    pub(crate) sprays: Vec<Spray>,
    /// How many sprays the plant has when grown, so that what depends on that does not change with age.
    pub(crate) grown_spray_count: usize,
    pub(crate) flowers: Vec<Flower>,
    pub(crate) polygons: Vec<LeafPolygon>,
}

/// A point on a limb's centre line.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joint {
    pub(crate) position: Vec3A,
    pub(crate) radius: f32,
    /// How far it moves with its branch in the wind: 0 on a trunk, and nearly 1 at the farthest tips.
    pub(crate) sway: f32,
    /// The distance along the wood from the plant's foot, as a share of the plant's size.
    pub(crate) distance: f32,
}

/// A trunk, branch, twig, root, stub, knot or thorn.
#[derive(Clone, Debug)]
pub(crate) struct Limb {
    /// Indices into [`Skeleton::joints`]. There are two or more, and the last has no radius.
    pub(crate) joints: Range<usize>,
    /// The radius at its foot.
    pub(crate) radius: f32,
}

/// A shoot of leaves or blossom, or a frond. It follows a quadratic Bézier curve from its foot to its tip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spray {
    pub(crate) foot: Joint,
    /// The curve's middle control point.
    pub(crate) control: Vec3A,
    pub(crate) tip: Vec3A,
    pub(crate) length: f32,
    pub(crate) is_blossom: bool,
    /// Identifies the main branch that bears it. The sprays of one bough are consecutive.
    pub(crate) bough: u32,
    /// The key of its random numbers.
    pub(crate) key: u32,
}

/// A single flower at the end of a shoot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flower {
    pub(crate) foot: Joint,
    /// The unit direction of its shoot.
    pub(crate) heading: Vec3A,
    pub(crate) radius: f32,
    /// The key of its random numbers.
    pub(crate) key: u32,
}

/// A polygon that a grammar drew with `{` and `}`, which is shown as a leaf.
#[derive(Clone, Debug)]
pub(crate) struct LeafPolygon {
    /// The joint that bears it.
    pub(crate) foot: Joint,
    /// There are three or more.
    pub(crate) corners: Vec<Vec3A>,
}

impl Skeleton {
    /// Derives the DNA's grammar, draws its word, and shrinks that drawing back to `age`.
    pub(crate) fn grow(dna: &Dna, seed: u32, age: f32, space: Space) -> Result<Self> {
        let dna = dna.clamped();
        let grammar = match &dna.grammar {
            Some(grammar) => grammar.as_ref(),
            None => BUILT_IN_GRAMMAR.as_ref().map_err(Error::clone)?,
        };
        let drawing = grammar.derive_for(&dna, seed, space)?.draw()?;
        if drawing.is_blank() {
            return Err(grammar.draws_nothing_error());
        }
        let age = if age.is_nan() { 1.0 } else { age.clamp(0.0, 1.0) };
        Ok(growth::skeleton_at_age(&drawing, &dna, seed, age, space))
    }

    /// The joints of one limb, from its foot.
    pub(crate) fn joints_of(&self, limb: &Limb) -> &[Joint] {
        &self.joints[limb.joints.clone()]
    }

    fn add_limb(&mut self, joints: impl IntoIterator<Item = Joint>) {
        let first = self.joints.len();
        self.joints.extend(joints);
        let radius = self.joints[first].radius;
        self.limbs.push(Limb { joints: first..self.joints.len(), radius });
    }
}

impl Spray {
    /// The position a share `t` of the way along, and the tangent there, which is not of unit length.
    #[inline]
    pub(crate) fn position_and_tangent(&self, t: f32) -> (Vec3A, Vec3A) {
        // De Casteljau's algorithm.
        let near = self.foot.position.lerp(self.control, t);
        let far = self.control.lerp(self.tip, t);
        (near.lerp(far, t), far - near)
    }
}
