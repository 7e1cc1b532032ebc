//! Turns the drawing of a grown plant into its skeleton at some age.
//!
//! There are four passes: place the joints, add the leaves and flowers, thicken the wood by what it
//! bears, and gather the joints into limbs.

use glam::Vec3A;
use wold_core::noise::{mix, smoothstep};

use super::{Joint, Skeleton};
use crate::lsystem::{Axis, NONE};
use crate::math::approx_pow;
use crate::random::{random_signed, random_unit};
use crate::{Dna, Drawing, Space};

/// A seedling's size, as a share of the grown plant's.
const SEEDLING_SCALE: f32 = 0.025;
/// The share by which a seed changes a plant's height, at most.
const HEIGHT_VARIATION: f32 = 0.08;
/// The share of a life over which a branch lengthens.
const LENGTHENING_TIME: f32 = 0.35;
/// The least radius of wood, as a share of the plant's size.
const MIN_RADIUS: f32 = 0.0004;

/// The working state of the passes that make a skeleton.
pub(super) struct Growth<'a> {
    pub(super) drawing: &'a Drawing,
    pub(super) dna: &'a Dna,
    pub(super) age: f32,
    /// Metres in one of the turtle's units, when the plant is grown.
    pub(super) metres_per_unit: f32,
    /// The plant's size, as a share of its grown size.
    pub(super) scale: f32,
    /// For each of the drawing's axes, the share of its full length that it has reached.
    pub(super) axis_progress: Vec<f32>,
    /// The joint at each of the drawing's nodes.
    pub(super) joints: Vec<Joint>,
    /// For each node, the axis of the main branch that it is on, or 0 on a trunk.
    pub(super) boughs: Vec<u32>,
    /// For each node, the metres of wood and leaf that it bears.
    pub(super) loads: Vec<f32>,
}

/// The skeleton, at an age from 0 to 1, of the plant whose grown form is `drawing`.
pub(super) fn skeleton_at_age(
    drawing: &Drawing,
    dna: &Dna,
    seed: u32,
    age: f32,
    space: Space,
) -> Skeleton {
    let grown_height = dna.height * (1.0 + HEIGHT_VARIATION * random_signed(seed, 2));
    let scale = mix(SEEDLING_SCALE, 1.0, mix(age, smoothstep(0.0, 1.0, age), 0.4));
    let node_count = drawing.nodes.len();
    let mut growth = Growth {
        drawing,
        dna,
        age,
        metres_per_unit: grown_height / extent(drawing, dna),
        scale,
        axis_progress: axis_progress(drawing, age),
        joints: vec![Joint::default(); node_count],
        boughs: vec![0; node_count],
        loads: vec![0.0; node_count],
    };
    let mut skeleton = Skeleton {
        dna: dna.clone(),
        seed,
        size: grown_height * scale,
        joints: Vec::with_capacity(node_count + 2 * drawing.axes.len() + 256),
        limbs: Vec::with_capacity(drawing.axes.len() + 64),
        sprays: Vec::with_capacity(drawing.sprays.len()),
        grown_spray_count: drawing.sprays.len(),
        flowers: Vec::new(),
        polygons: Vec::new(),
    };
    growth.place_joints(skeleton.size);
    growth.add_organs(&mut skeleton);
    growth.set_radii(skeleton.size);
    growth.add_limbs(&mut skeleton, space);
    skeleton
}

/// The drawing's height, or half its width if that is more, in the turtle's units.
fn extent(drawing: &Drawing, dna: &Dna) -> f32 {
    let droop_shortening = 1.0 - 0.9 * dna.droop * dna.droop;
    let spray_tips = drawing.sprays.iter().map(|spray| {
        drawing.nodes[spray.node as usize].position + spray.heading * spray.size * droop_shortening
    });
    let points = drawing.nodes.iter().map(|node| node.position).chain(spray_tips);
    let squared =
        points.fold(0.0_f32, |most, at| most.max(at.y * at.y).max(at.x * at.x + at.z * at.z));

    // A frond that hangs adds little height, but must not dwarf its plant.
    let extent =
        drawing.sprays.iter().fold(squared.sqrt(), |most, spray| most.max(spray.size * 0.85));
    if extent > 1e-9 { extent } else { 1.0 }
}

/// The share of its full length that each axis has reached at `age`. Each order of branches sprouts in turn.
fn axis_progress(drawing: &Drawing, age: f32) -> Vec<f32> {
    let max_order = drawing.axes.iter().map(|axis| axis.order).max().unwrap_or(0) as f32;
    let progress = |axis: &Axis| {
        if axis.order == 0 || age == 1.0 {
            return 1.0;
        }
        let key = drawing.nodes[axis.first_node as usize].key;
        let sprouting_age =
            (axis.order as f32 - 1.0) / max_order * 0.65 + random_unit(key, 0) * 0.2 - 0.2;
        smoothstep(sprouting_age.max(0.0), sprouting_age + LENGTHENING_TIME, age)
    };
    drawing.axes.iter().map(progress).collect()
}

impl Growth<'_> {
    /// Places each joint by its step from its parent, shortened to this age. `size` is the plant's, in metres.
    fn place_joints(&mut self, size: f32) {
        let Drawing { nodes, axes, .. } = self.drawing;
        let inverse_size = 1.0 / size;
        // The built-in grammar's hanging twigs come to rest on the ground.
        let floor = if self.dna.grammar.is_some() { Vec3A::MIN } else { Vec3A::MIN.with_y(0.0) };

        for (index, node) in nodes.iter().enumerate().skip(1) {
            let parent = node.parent as usize;
            // A step that draws nothing has no axis.
            let order = axes.get(node.axis as usize).map_or(0, |axis| axis.order);
            let progress = self.axis_progress.get(node.axis as usize).copied().unwrap_or(1.0);
            let step_scale = self.metres_per_unit * self.scale * progress;
            let step = (node.position - nodes[parent].position) * step_scale;
            let length = step.length();

            // Each step along a branch brings its sway nearer to 1.
            let sway_gain = if order == 0 { 0.0 } else { (2.2 * length * inverse_size).min(1.0) };
            let from = self.joints[parent];
            self.joints[index] = Joint {
                position: (from.position + step).max(floor),
                radius: 0.0,
                sway: mix(from.sway, 1.0, sway_gain),
                distance: from.distance + length * inverse_size,
            };
            self.boughs[index] = match order {
                0 => 0,
                1 => node.axis,
                _ => self.boughs[parent],
            };
            self.loads[index] = if node.axis == NONE { 0.0 } else { length };
        }
    }

    /// Gives each joint its radius by the pipe model: wood is as thick as a power of all that it bears.
    fn set_radii(&mut self, size: f32) {
        let nodes = &self.drawing.nodes;
        // Nodes come after their parents, so one pass from the end sums the loads down to the foot.
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            self.loads[node.parent as usize] += self.loads[index];
        }

        let trunk_radius = size * self.dna.branch_width * 0.5 * mix(0.45, 1.0, self.scale);
        let inverse_total_load = 1.0 / self.loads[0].max(1e-20);
        let exponent = mix(0.42, 0.62, self.dna.branch_taper);
        for ((joint, node), load) in self.joints.iter_mut().zip(nodes).zip(&self.loads) {
            let full_radius = if node.width > 0.0 {
                // The grammar has set the width.
                (node.width * 0.5 * self.metres_per_unit * self.scale).min(size)
            } else {
                // Even where nothing branches off, a stem narrows as it rises.
                let narrowing =
                    1.0 - (0.15 + 0.35 * self.dna.branch_taper) * joint.distance.min(1.0);
                let pipe_radius = trunk_radius * approx_pow(load * inverse_total_load, exponent);
                (pipe_radius * narrowing).max(size * MIN_RADIUS)
            };
            // A new shoot swells to its full radius over the first quarter of its growth.
            let progress = self.axis_progress.get(node.axis as usize);
            let swelling = progress.map_or(0.0, |progress| (progress * 4.0).min(1.0));
            joint.radius = swelling * full_radius;
        }
    }
}
