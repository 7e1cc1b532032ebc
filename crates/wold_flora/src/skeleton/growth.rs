//! Turns the drawing of a grown plant into its skeleton at some age.

use glam::Vec3A;
use wold_core::noise::{mix, smoothstep};

use super::{Flower, Joint, Limb, Skeleton, Spray};
use crate::lsystem::{NONE, Organ};
use crate::math::{descend, lot, rough_power, signed_lot, unit_or};
use crate::{Dna, Drawing, Space};

/// A seedling's size, as a share of the grown plant's.
const SEEDLING: f32 = 0.025;
/// The share of a life over which a branch lengthens.
const LENGTHENING: f32 = 0.35;
/// The share over which a spray or flower opens.
const OPENING: f32 = 0.14;

struct Growth<'a> {
    drawing: &'a Drawing,
    dna: &'a Dna,
    age: f32,
    /// Metres in one of the turtle's units, when grown.
    unit: f32,
    /// Its size as a share of the grown one.
    scale: f32,
    /// One for each of the drawing's nodes, as are `boughs` and `loads`.
    joints: Vec<Joint>,
    boughs: Vec<u32>,
    /// The metres of wood and leaf that each bears.
    loads: Vec<f32>,
}

/// `None` if nothing is drawn.
pub(super) fn at_age(
    drawing: &Drawing,
    dna: &Dna,
    seed: u32,
    age: f32,
    space: Space,
) -> Option<Skeleton> {
    let height = dna.height * (1.0 + 0.08 * signed_lot(seed, 2));
    let scale = mix(SEEDLING, 1.0, mix(age, smoothstep(0.0, 1.0, age), 0.4));
    let unit = height / extent(drawing, dna)?;
    let mut growth = Growth {
        drawing,
        dna,
        age,
        unit,
        scale,
        joints: Vec::new(),
        boughs: Vec::new(),
        loads: Vec::new(),
    };
    let mut skeleton = Skeleton {
        dna: dna.clone(),
        seed,
        size: height * scale,
        joints: Vec::with_capacity(drawing.nodes.len() + 2 * drawing.axes.len() + 256),
        limbs: Vec::with_capacity(drawing.axes.len() + 64),
        sprays: Vec::with_capacity(drawing.sprays.len()),
        grown_sprays: drawing.sprays.len(),
        flowers: Vec::new(),
        patches: Vec::new(),
    };
    let reached = growth.lengthen(skeleton.size);
    growth.bear(&mut skeleton);
    growth.thicken(skeleton.size, &reached);
    growth.join(&mut skeleton, &reached, space);
    Some(skeleton)
}

/// The drawing's height, or half its width if that is more.
fn extent(drawing: &Drawing, dna: &Dna) -> Option<f32> {
    let tips = drawing.sprays.iter().map(|organ| {
        drawing.nodes[organ.node as usize].position
            + organ.heading * organ.size * (1.0 - 0.9 * dna.droop * dna.droop)
    });
    let places = drawing.nodes.iter().map(|node| node.position).chain(tips);
    let squared =
        places.fold(0.0_f32, |most, at| most.max(at.y * at.y).max(at.x * at.x + at.z * at.z));
    // A frond that hangs adds little height, but must not dwarf its plant.
    let reach =
        drawing.sprays.iter().fold(squared.sqrt(), |most, organ| most.max(organ.size * 0.85));
    let is_drawn = !(drawing.axes.is_empty()
        && drawing.sprays.is_empty()
        && drawing.flowers.is_empty()
        && drawing.polygons.is_empty());
    is_drawn.then_some(if reach > 1e-9 { reach } else { 1.0 })
}

impl Growth<'_> {
    /// Places the joints, and gives the share of its length that each axis has reached.
    fn lengthen(&mut self, size: f32) -> Vec<f32> {
        let Drawing { nodes, axes, .. } = self.drawing;
        let per_size = 1.0 / size;
        let orders = axes.iter().map(|axis| axis.order).max().unwrap_or(0) as f32;
        let reached: Vec<f32> = (axes.iter())
            .map(|axis| {
                if axis.order == 0 || self.age == 1.0 {
                    return 1.0;
                }
                let birth = (axis.order as f32 - 1.0) / orders * 0.65
                    + lot(nodes[axis.first as usize].key, 0) * 0.2
                    - 0.2;
                smoothstep(birth.max(0.0), birth + LENGTHENING, self.age)
            })
            .collect();
        // The built-in grammar's hanging twigs come to rest on the ground.
        let floor = if self.dna.grammar.is_some() { Vec3A::MIN } else { Vec3A::MIN.with_y(0.0) };
        (self.joints, self.boughs, self.loads) =
            (vec![Joint::default(); nodes.len()], vec![0; nodes.len()], vec![0.0; nodes.len()]);
        for (index, node) in nodes.iter().enumerate().skip(1) {
            let parent = node.parent as usize;
            let (order, share) = axes
                .get(node.axis as usize)
                .map_or((0, 1.0), |axis| (axis.order, reached[node.axis as usize]));
            let step = (node.position - nodes[parent].position) * (self.unit * self.scale * share);
            let (from, length) = (self.joints[parent], step.length());
            let position = (from.position + step).max(floor);
            let loosened = if order == 0 { 0.0 } else { (2.2 * length * per_size).min(1.0) };
            self.joints[index] = Joint {
                position,
                radius: 0.0,
                sway: mix(from.sway, 1.0, loosened),
                distance: from.distance + length * per_size,
            };
            self.boughs[index] = match order {
                0 => 0,
                1 => node.axis,
                _ => self.boughs[parent],
            };
            self.loads[index] = if node.axis == NONE { 0.0 } else { length };
        }
        reached
    }

    /// Adds the sprays, flowers and polygons that have begun to open.
    fn bear(&mut self, skeleton: &mut Skeleton) {
        let (dna, share) = (self.dna, self.dna.spray_share());
        // A sapling's leaves are large for it, and few.
        let leaf_scale = libm::powf(self.scale, mix(0.62, 1.0, share));
        let leaves = (self.drawing.sprays.len() + self.drawing.polygons.len()) as f32;
        let haste = 1.0 / libm::log10f(leaves / 60.0).max(1.0);
        let age = self.age;
        let opened = |birth: f32| smoothstep(birth, birth + OPENING, age);
        let leaf_opened = |key: u32| {
            if age == 1.0 {
                1.0
            } else {
                opened(
                    rough_power(lot(key, 0), haste)
                        * (0.95 - OPENING)
                        * mix(1.0, 0.3, (share * 2.5).min(1.0)),
                )
            }
        };
        let flower_opened = |key: u32| opened(mix(0.6, 0.98 - OPENING, lot(key, 1)));
        let full_size = |organ: &Organ, default: f32| {
            if organ.size > 0.0 {
                (organ.size * self.unit).min(2.0 * dna.height)
            } else {
                default * dna.height
            }
        };
        for organ in &self.drawing.sprays {
            let (node, length) = (
                organ.node as usize,
                full_size(organ, share) * leaf_scale * leaf_opened(organ.key),
            );
            let bloomed = if dna.blossom > 0.0 && lot(organ.key, 2) < dna.blossom {
                flower_opened(organ.key)
            } else {
                0.0
            };
            self.loads[node] += length * 0.6;
            for (length, is_blossom) in
                [(length * (1.0 - bloomed * bloomed), false), (length * bloomed, true)]
            {
                if length > skeleton.size * 1e-4 {
                    let foot = self.joints[node];
                    let curve = arch(foot.position, organ.heading, length, dna);
                    skeleton.sprays.push(Spray {
                        foot,
                        curve,
                        length,
                        is_blossom,
                        bough: self.boughs[node],
                        key: organ.key,
                    });
                }
            }
        }
        for organ in &self.drawing.flowers {
            let radius =
                full_size(organ, share * dna.petal_size) * leaf_scale * flower_opened(organ.key);
            self.loads[organ.node as usize] += radius;
            if radius > skeleton.size * 1e-4 {
                skeleton.flowers.push(Flower {
                    foot: self.joints[organ.node as usize],
                    heading: unit_or(organ.heading, Vec3A::Y),
                    radius,
                    key: organ.key,
                });
            }
        }
        for (index, (node, corners)) in self.drawing.polygons.iter().enumerate() {
            let (foot, origin) =
                (self.joints[*node as usize], self.drawing.nodes[*node as usize].position);
            let scale = self.unit * self.scale * leaf_opened(descend(skeleton.seed, index as u32));
            if scale > 0.0 {
                skeleton.patches.push((
                    foot,
                    corners
                        .iter()
                        .map(|&corner| foot.position + (Vec3A::from(corner) - origin) * scale)
                        .collect(),
                ));
            }
        }
    }

    /// The pipe model: wood is as thick as a power of all that it bears.
    fn thicken(&mut self, size: f32, reached: &[f32]) {
        let nodes = &self.drawing.nodes;
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            self.loads[node.parent as usize] += self.loads[index];
        }
        let radius = size * self.dna.branch_width * 0.5 * mix(0.45, 1.0, self.scale);
        let (per_load, power) =
            (1.0 / self.loads[0].max(1e-20), mix(0.42, 0.62, self.dna.branch_taper));
        for ((joint, node), load) in self.joints.iter_mut().zip(nodes).zip(&self.loads) {
            let budding =
                reached.get(node.axis as usize).map_or(0.0, |share| (share * 4.0).min(1.0));
            joint.radius = budding
                * if node.width > 0.0 {
                    (node.width * 0.5 * self.unit * self.scale).min(size)
                } else {
                    // Even where nothing branches off, a stem narrows as it rises.
                    let narrowing =
                        1.0 - (0.15 + 0.35 * self.dna.branch_taper) * joint.distance.min(1.0);
                    (radius * rough_power(load * per_load, power) * narrowing).max(size * 0.0004)
                };
        }
    }

    /// Makes a limb of each axis, and adds the natural touches.
    fn join(&self, skeleton: &mut Skeleton, reached: &[f32], space: Space) {
        let nodes = &self.drawing.nodes;
        for (axis, _) in self.drawing.axes.iter().zip(reached).filter(|(_, share)| **share > 0.0) {
            let (first, start) = (skeleton.joints.len(), &nodes[axis.first as usize]);
            let (own, parent) =
                (self.joints[axis.first as usize], self.joints[start.parent as usize]);
            let is_trunk = parent.radius == 0.0;
            let foot = Joint {
                radius: if is_trunk {
                    own.radius
                } else {
                    (own.radius * 1.25).min(parent.radius.max(own.radius))
                },
                ..parent
            };
            let is_rooted =
                is_trunk && foot.position.y.abs() < skeleton.size * 1e-3 && own.position.y > 0.0;
            if is_rooted {
                skeleton.flare(foot, own);
            } else {
                skeleton.joints.push(foot);
            }
            let (mut at, mut last) = (axis.first, start);
            while at != NONE {
                skeleton.joints.push(self.joints[at as usize]);
                last = &nodes[at as usize];
                at = last.next;
            }
            let count = skeleton.joints.len();
            let (before, tip) = (skeleton.joints[count - 2], &mut skeleton.joints[count - 1]);
            if last.width == 0.0 && tip.radius < skeleton.size * 0.003 {
                tip.radius = 0.0;
            } else {
                let cap = Joint {
                    position: tip.position
                        + unit_or(tip.position - before.position, Vec3A::Y) * tip.radius,
                    radius: 0.0,
                    ..*tip
                };
                skeleton.joints.push(cap);
            }
            skeleton.limbs.push(Limb { joints: first..skeleton.joints.len(), radius: foot.radius });
            if is_rooted {
                skeleton.spread_roots(foot, start.key, space);
            }
            if axis.order <= 1 + u32::from(self.dna.thorns > 0.0) {
                let steps = std::iter::successors(Some(axis.first), |&at| {
                    Some(nodes[at as usize].next).filter(|&next| next != NONE)
                });
                for (node, joint) in steps.map(|at| (&nodes[at as usize], self.joints[at as usize]))
                {
                    let grown = node.position.distance(nodes[node.parent as usize].position)
                        * self.unit
                        / self.dna.height;
                    skeleton.roughen(
                        [self.joints[node.parent as usize], joint],
                        (axis.order, grown, node.key),
                        self.age,
                        space,
                    );
                }
            }
        }
    }
}

/// The curve of a spray that sets out along `heading`, and droops.
fn arch(foot: Vec3A, heading: Vec3A, length: f32, dna: &Dna) -> [Vec3A; 2] {
    let droop = dna.droop;
    let stiff = 0.5 - 0.38 * droop * droop;
    // Even an upright frond arches, to the side that it leans to.
    let outward = unit_or(heading.with_y(0.0), Vec3A::ZERO)
        * (1.3 * droop * (1.0 - droop) * heading.y.max(0.0));
    let fall = droop * (0.7 + 0.55 * (heading.x * heading.x + heading.z * heading.z).sqrt());
    let end = unit_or(heading * (1.02 - droop) + outward - Vec3A::Y * fall, heading);
    let knee = foot + heading * (length * stiff);
    let floor = foot.y.min(length * 0.04);
    let floor = Vec3A::new(f32::MIN, floor, f32::MIN);
    [knee.max(floor), (knee + end * (length * (1.0 - stiff))).max(floor)]
}
