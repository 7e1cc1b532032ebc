//! A plant at one age, as limbs and what they bear. Every mesh of it comes from this.

mod growth;
mod touches;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use glam::Vec3A;
use wold_core::{Error, Result};

use crate::{Dna, Grammar, Space};

static BUILT_IN: LazyLock<Result<Grammar>> =
    LazyLock::new(|| Grammar::parse(Path::new("built_in.lsys"), include_str!("../built_in.lsys")));

#[derive(Clone, Debug)]
pub(crate) struct Skeleton {
    /// With every gene in range.
    pub(crate) dna: Dna,
    pub(crate) seed: u32,
    /// About its height in metres, at this age.
    pub(crate) size: f32,
    pub(crate) joints: Vec<Joint>,
    pub(crate) limbs: Vec<Limb>,
    pub(crate) sprays: Vec<Spray>,
    /// How many it will have, so that what depends on that does not change with age.
    pub(crate) grown_sprays: usize,
    pub(crate) flowers: Vec<Flower>,
    /// The polygons that a grammar drew, and the joint that bears each.
    pub(crate) patches: Vec<(Joint, Vec<Vec3A>)>,
}

/// A place on a limb.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Joint {
    pub(crate) position: Vec3A,
    pub(crate) radius: f32,
    /// How far it moves with its branch: 0 on a trunk, and nearly 1 at the farthest tips.
    pub(crate) sway: f32,
    /// Along the wood from the foot, over the plant's size.
    pub(crate) distance: f32,
}

/// A trunk, branch, twig, root, stub, knot or thorn. It has two joints or more, and the last has no radius.
#[derive(Clone, Debug)]
pub(crate) struct Limb {
    pub(crate) joints: Range<usize>,
    pub(crate) radius: f32,
}

/// A shoot of leaves or blossom, or a frond.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spray {
    pub(crate) foot: Joint,
    /// The second and third points of a quadratic Bézier curve from the foot.
    pub(crate) curve: [Vec3A; 2],
    pub(crate) length: f32,
    pub(crate) is_blossom: bool,
    /// Those on one main branch have the same, and follow one another.
    pub(crate) bough: u32,
    pub(crate) key: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flower {
    pub(crate) foot: Joint,
    pub(crate) heading: Vec3A,
    pub(crate) radius: f32,
    pub(crate) key: u32,
}

impl Skeleton {
    pub(crate) fn grow(dna: &Dna, seed: u32, age: f32, space: Space) -> Result<Self> {
        let dna = dna.clamped();
        let grammar =
            dna.grammar.as_deref().map_or_else(|| BUILT_IN.as_ref().map_err(Error::clone), Ok)?;
        let drawing = grammar.derive_for(&dna, seed, space)?.draw()?;
        let age = if age.is_nan() { 1.0 } else { age.clamp(0.0, 1.0) };
        growth::at_age(&drawing, &dna, seed, age, space).ok_or_else(|| grammar.draws_nothing())
    }

    fn add_limb(&mut self, joints: impl IntoIterator<Item = Joint>) {
        let first = self.joints.len();
        self.joints.extend(joints);
        self.limbs
            .push(Limb { joints: first..self.joints.len(), radius: self.joints[first].radius });
    }
}

impl Spray {
    /// Where it is a share `t` of the way along, and a vector that way.
    #[inline]
    pub(crate) fn at(&self, t: f32) -> (Vec3A, Vec3A) {
        let (near, far) =
            (self.foot.position.lerp(self.curve[0], t), self.curve[0].lerp(self.curve[1], t));
        (near.lerp(far, t), far - near)
    }
}
