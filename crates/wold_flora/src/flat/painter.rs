//! Builds a 2D plant's mesh from back to front, out of ribbons, kites and fans.

use glam::Vec2;
use wold_core::noise::{mix, smoothstep};

use super::FlatMesh;
use super::leaves::{flat_spray_layout, spray_light};
use crate::Dna;
use crate::random::{random_signed, random_unit};
use crate::skeleton::{Joint, Skeleton, Spray};
use crate::spray::SprayLayout;

/// A vertex's two sRGB colours: the one that it shows at the plant's foot, and the one at its farthest tip.
pub(super) type Gradient = [[u8; 4]; 2];

/// The state of one 2D plant's mesh while it is built. Each shape is drawn over those before it.
pub(super) struct Painter<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) dna: &'a Dna,
    pub(super) spray_layout: SprayLayout,
    /// By how much sprays and flowers are enlarged, since there are fewer than in 3D.
    pub(super) organ_scale: f32,
    /// The metres that a gale moves the trunk, a branch and a leaf, at this age.
    sway: [f32; 3],
    /// Scales joints' distances, so that the farthest tip is at 1.
    pub(super) distance_scale: f32,
    pub(super) mesh: FlatMesh,
}

/// A four-cornered leaf or petal.
pub(super) struct Kite {
    pub(super) foot: Vec2,
    /// The vector from its foot to its tip.
    pub(super) span: Vec2,
    pub(super) width: f32,
    /// The share of the way along at which it is widest.
    pub(super) widest_at: f32,
    /// The metres from the wood to its foot, or `None` if it does not flutter.
    pub(super) from_wood: Option<f32>,
    pub(super) colors: Gradient,
}

/// The 2D mesh of a skeleton.
pub(super) fn paint(skeleton: &Skeleton) -> FlatMesh {
    let dna = &skeleton.dna;
    let mut painter = Painter::new(skeleton);
    let has_crown = dna.iterations > 0.0;
    let front_share = if has_crown { 0.72 } else { 0.5 };
    let is_in_front = |spray: &Spray| random_unit(spray.key, 7) < front_share;

    // A shaded layer behind the wood gives the crown its mass.
    if has_crown {
        for spray in &skeleton.sprays {
            let is_bushy = dna.spray_forks > 0.0 || spray.is_blossom;
            if is_bushy && random_unit(spray.key, 9) < 0.7 {
                painter.add_backdrop(spray);
            }
        }
    }
    for spray in skeleton.sprays.iter().filter(|spray| !is_in_front(spray)) {
        painter.add_spray(spray, spray_light(skeleton, spray) * 0.5 - 0.6);
    }

    // The trunk is the first limb, and covers the others.
    for limb in skeleton.limbs.iter().rev() {
        painter.add_ribbon(skeleton.joints_of(limb));
    }
    painter.add_bark_marks();

    // A lit layer in front gives the crown its detail, with the brightest sprays on top.
    let front = skeleton.sprays.iter().filter(|spray| is_in_front(spray));
    let mut front: Vec<_> = front.map(|spray| (spray_light(skeleton, spray), spray)).collect();
    front.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    for (light, spray) in front {
        painter.add_spray(spray, light);
    }
    for (index, polygon) in skeleton.polygons.iter().enumerate() {
        let colors = painter.leaf_colors(0.5 * random_signed(skeleton.seed, index as u32), 0.0);
        painter.add_fan(&polygon.foot, polygon.corners.iter().map(|at| at.truncate()), colors);
    }
    for flower in &skeleton.flowers {
        let radius = flower.radius * painter.organ_scale;
        painter.add_flower(&flower.foot, flower.foot.position.truncate(), radius, 1.0, flower.key);
    }
    painter.mesh
}

impl<'a> Painter<'a> {
    fn new(skeleton: &'a Skeleton) -> Self {
        let dna = &skeleton.dna;
        let joint_distances = skeleton.joints.iter().map(|joint| joint.distance);
        let tip_distances =
            skeleton.sprays.iter().map(|spray| spray.foot.distance + spray.length / skeleton.size);
        let farthest = joint_distances.chain(tip_distances).fold(1e-6, f32::max);
        Self {
            skeleton,
            dna,
            spray_layout: flat_spray_layout(dna, skeleton.grown_spray_count),
            organ_scale: mix(1.45, 1.0, smoothstep(0.05, 0.3, dna.spray_share())),
            sway: dna.sway().map(|metres| metres * skeleton.size / dna.height),
            distance_scale: 1.0 / farthest,
            mesh: FlatMesh::default(),
        }
    }

    /// The index that the next vertex will have.
    pub(super) fn next_vertex(&self) -> u32 {
        self.mesh.positions.len() as u32
    }

    /// Adds a vertex that sways with `joint`, and flutters by how many metres it is from the wood.
    pub(super) fn add_vertex(
        &mut self,
        mut at: Vec2,
        joint: &Joint,
        from_wood: f32,
        colors: Gradient,
    ) {
        let size = self.skeleton.size;
        let spray_share = self.dna.spray_share();
        // Nothing of a built-in plant shows beneath the ground.
        if self.dna.grammar.is_none() {
            at.y = at.y.max(0.0);
        }
        self.mesh.positions.push(at.into());
        self.mesh.colors.push(colors);
        let distance = (joint.distance + from_wood / size) * self.distance_scale;
        self.mesh.distances.push(distance.min(1.0));

        // Wind travels across the plant as a wave, which is shorter for leaves.
        let phase = at.dot(Vec2::new(0.9, 0.6)) / size;
        let branch_phase = phase + random_unit(self.skeleton.seed, 3);
        let leaf_phase = phase * 0.5 / spray_share;
        self.mesh.phases.push([branch_phase, leaf_phase]);

        let [trunk_sway, branch_sway, leaf_sway] = self.sway;
        let height = (at.y / size).max(0.0);
        let flutter = (from_wood / (size * spray_share)).min(1.0);
        self.mesh.sways.push([
            trunk_sway * height * height,
            branch_sway * joint.sway,
            leaf_sway * flutter,
        ]);
    }

    /// Adds a kite that sways with `joint`.
    pub(super) fn add_kite(&mut self, joint: &Joint, kite: Kite) {
        let Kite { foot, span, width, widest_at, from_wood, colors } = kite;
        let first = self.next_vertex();
        let length = span.length().max(1e-9);
        let side = span.perp() * (0.5 * width / length);
        let corners = [(0.0, Vec2::ZERO), (widest_at, -side), (1.0, Vec2::ZERO), (widest_at, side)];
        for (along, offset) in corners {
            let from_wood = from_wood.map_or(0.0, |to_foot| to_foot + length * along);
            self.add_vertex(foot + span * along + offset, joint, from_wood, colors);
        }
        self.mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }

    /// Adds a polygon that sways with `joint`, as a fan of triangles round its middle.
    pub(super) fn add_fan(
        &mut self,
        joint: &Joint,
        corners: impl Iterator<Item = Vec2> + Clone,
        colors: Gradient,
    ) {
        let hub = self.next_vertex();
        let count = corners.clone().count() as u32;
        self.add_vertex(corners.clone().sum::<Vec2>() / count as f32, joint, 0.0, colors);
        for corner in corners {
            self.add_vertex(corner, joint, 0.0, colors);
        }
        for corner in 0..count {
            self.mesh.indices.extend([hub, hub + 1 + corner, hub + 1 + (corner + 1) % count]);
        }
    }
}
