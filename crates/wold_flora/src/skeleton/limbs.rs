//! Gathers a drawing's joints into limbs, each with a foot and a closed tip.

use glam::Vec3A;

use super::details::WoodSegment;
use super::growth::Growth;
use super::{Joint, Limb, Skeleton};
use crate::Space;
use crate::lsystem::Axis;
use crate::math::normalize_or;

/// A branch is up to this many times as thick where it leaves its parent.
const COLLAR_SWELLING: f32 = 1.25;
/// A limb whose end is thinner than this share of the plant's size runs out to a point.
const MAX_POINTED_RADIUS: f32 = 0.003;

impl Growth<'_> {
    /// Makes a limb of each axis that has sprouted, and adds its roots, knots, stubs and thorns.
    pub(super) fn add_limbs(&self, skeleton: &mut Skeleton, space: Space) {
        let max_roughened_order = if self.dna.thorns > 0.0 { 2 } else { 1 };
        for (axis, &progress) in self.drawing.axes.iter().zip(&self.axis_progress) {
            if progress > 0.0 {
                self.add_limb(skeleton, axis, space);
                if axis.order <= max_roughened_order {
                    self.roughen(skeleton, axis, space);
                }
            }
        }
    }

    /// Adds the limb of one axis, and its roots if it stands on the ground.
    fn add_limb(&self, skeleton: &mut Skeleton, axis: &Axis, space: Space) {
        let first_joint = skeleton.joints.len();
        let first_node = &self.drawing.nodes[axis.first_node as usize];
        let own = self.joints[axis.first_node as usize];
        let parent = self.joints[first_node.parent as usize];

        // The limb starts at its parent's joint, with a radius of its own.
        let is_trunk = parent.radius == 0.0;
        let collar_radius = (own.radius * COLLAR_SWELLING).min(parent.radius.max(own.radius));
        let foot = Joint { radius: if is_trunk { own.radius } else { collar_radius }, ..parent };
        let is_on_ground = foot.position.y.abs() < skeleton.size * 1e-3;
        let is_rooted = is_trunk && is_on_ground && own.position.y > 0.0;
        if is_rooted {
            skeleton.add_flared_foot(foot, own);
        } else {
            skeleton.joints.push(foot);
        }

        let mut last_node = first_node;
        for (index, node) in self.drawing.nodes_along(axis) {
            skeleton.joints.push(self.joints[index]);
            last_node = node;
        }
        skeleton.close_tip(last_node.width != 0.0);
        skeleton
            .limbs
            .push(Limb { joints: first_joint..skeleton.joints.len(), radius: foot.radius });

        if is_rooted {
            skeleton.add_roots(foot, first_node.key, space);
        }
    }

    /// Scatters knots, stubs and thorns along each step of an axis.
    fn roughen(&self, skeleton: &mut Skeleton, axis: &Axis, space: Space) {
        for (index, node) in self.drawing.nodes_along(axis) {
            let parent = node.parent as usize;
            let drawn_length = node.position.distance(self.drawing.nodes[parent].position);
            let segment = WoodSegment {
                from: self.joints[parent],
                to: self.joints[index],
                order: axis.order,
                grown_length: drawn_length * self.metres_per_unit / self.dna.height,
                key: node.key,
            };
            skeleton.add_outgrowths(&segment, self.age, space);
        }
    }
}

impl Skeleton {
    /// Ends the newest limb at a radius of 0: thin wood is sharpened, and other wood gets a cone on its end.
    fn close_tip(&mut self, has_explicit_width: bool) {
        let last = self.joints.len() - 1;
        let tip = self.joints[last];
        if !has_explicit_width && tip.radius < self.size * MAX_POINTED_RADIUS {
            self.joints[last].radius = 0.0;
        } else {
            let heading = normalize_or(tip.position - self.joints[last - 1].position, Vec3A::Y);
            let position = tip.position + heading * tip.radius;
            self.joints.push(Joint { position, radius: 0.0, ..tip });
        }
    }
}
