//! The sprays of a 2D plant: four-cornered leaves, and the shade behind them.

use glam::Vec2;
use wold_core::noise::{mix, smoothstep};

use super::painter::{Gradient, Kite, Painter};
use crate::Dna;
use crate::color::Hsv;
use crate::math::direction;
use crate::random::{random_signed, random_unit};
use crate::skeleton::{Skeleton, Spray};
use crate::spray::SprayLayout;

/// The straight pieces of a frond's stalk.
const STALK_PIECES: u32 = 6;

/// From 0 for broad leaves to 1 for needles.
fn needleness(dna: &Dna) -> f32 {
    smoothstep(3.0, 6.0, dna.leaf_aspect_ratio)
}

/// The layout of a spray in 2D, for a plant that has `spray_count` when grown. It has fewer and
/// larger leaves than in 3D, all on one stalk.
pub(super) fn flat_spray_layout(dna: &Dna, spray_count: usize) -> SprayLayout {
    let spray_share = dna.spray_share();
    let needleness = needleness(dna);
    let aspect = dna.leaf_aspect_ratio;
    // The number of leaves follows the gene only weakly, and never passes it.
    let leaves_near =
        |usual: f32| (usual * libm::powf(dna.spray_leaves / 60.0, 0.08)).min(dna.spray_leaves);

    let mut flat = Dna { spray_forks: 0.0, ..dna.clone() };
    if dna.spray_forks > 0.0 {
        flat.spray_leaves =
            leaves_near(mix(5.5, 9.0, needleness) + 12.0 * spray_share + dna.spray_forks * 0.15);
        flat.max_leaf_size = 0.3 + 0.45 * dna.max_leaf_size + 0.12 * needleness;
        flat.leaf_aspect_ratio = aspect / (1.0 + aspect * 0.14) + 0.85;
    } else {
        flat.spray_leaves =
            leaves_near((8.0 + 70.0 * spray_share).min(2600.0 / spray_count as f32 + 6.0));
        flat.max_leaf_size = dna.max_leaf_size.max(2.6 / (flat.spray_leaves + 3.0));
        flat.leaf_aspect_ratio = aspect / (1.0 + aspect * 0.015) + 0.3;
    }
    // A flat spray of needles is drawn as a close comb, and a tuft of them as a brush.
    let comb = needleness * smoothstep(4.0, 9.0, dna.spray_forks);
    flat.leaf_angle = dna.leaf_angle * mix(1.0 + 0.015 * dna.spray_forks, 0.62, comb);
    SprayLayout::new(&flat)
}

/// How brightly a spray is lit, from about −0.5 to 1. The sun is high on the left, and each bough has its own tone.
pub(super) fn spray_light(skeleton: &Skeleton, spray: &Spray) -> f32 {
    let tip = spray.tip / skeleton.size;
    let sunlight = 0.5 * (tip.y - 0.55) - 0.4 * tip.x;
    let bough_tone = 0.3 * random_signed(skeleton.seed, spray.bough);
    let own_tone = 0.38 * random_signed(spray.key, 8);
    sunlight + bough_tone + own_tone + 0.2
}

impl Painter<'_> {
    /// The colours of a leaf in some light. `hue_jitter` is from −1 to 1.
    pub(super) fn leaf_colors(&self, light: f32, hue_jitter: f32) -> Gradient {
        let leaf = self.dna.leaf_hsv();
        let variation = self.dna.color_variation;
        // Unlit colour must be bright by itself.
        let color = Hsv {
            hue: leaf.hue + hue_jitter * 20.0 * variation,
            saturation: leaf.saturation * 1.06,
            value: mix(leaf.value, 1.0, 0.16),
        };
        [light - 0.9, light + 0.4].map(|light| color.lit(light, 13.0 + 28.0 * variation).srgb())
    }

    /// The point a share `t` of the way along an enlarged spray, and the unit direction there.
    pub(super) fn point_on_spray(&self, spray: &Spray, t: f32) -> (Vec2, Vec2) {
        let foot = spray.foot.position.truncate();
        let (position, tangent) = spray.position_and_tangent(t);
        let enlarged = foot + (position.truncate() - foot) * self.organ_scale;
        (enlarged, tangent.truncate().normalize_or(Vec2::Y))
    }

    /// Adds three broad, dark shapes that stand for all the leaves in a spray's shade.
    pub(super) fn add_backdrop(&mut self, spray: &Spray) {
        let foot = spray.foot.position.truncate();
        let needleness = needleness(self.dna);
        let light = -1.0 + 0.12 * random_signed(spray.key, 10);
        let colors = if spray.is_blossom {
            self.petal_colors(0, light)
        } else {
            self.leaf_colors(light, 0.0)
        };
        // At the crown's rim it shrinks, or it would show as a shape of its own.
        let rim =
            smoothstep(0.5, 0.85, spray.foot.distance * self.distance_scale) * (1.0 - needleness);
        let span = (spray.tip.truncate() - foot) * self.organ_scale * mix(0.62, 0.3, rim);

        for degrees in [-62.0, 0.0, 62.0] {
            let span = span.rotate(direction(degrees * (1.0 - 0.4 * needleness)));
            let shade = Kite {
                foot: foot - span * 0.3,
                span: span * 1.2,
                width: span.length() * mix(0.66, 0.4, needleness),
                widest_at: 0.5,
                from_wood: Some(0.0),
                colors,
            };
            self.add_kite(&spray.foot, shade);
        }
    }

    /// Adds a spray of leaves or blossom, in a light from about −1 to 1.
    pub(super) fn add_spray(&mut self, spray: &Spray, light: f32) {
        if spray.is_blossom {
            self.add_blossom(spray, light);
            return;
        }
        let is_large_frond = self.spray_layout.leaf_count > 12
            && self.dna.spray_forks == 0.0
            && self.skeleton.grown_spray_count < 100;
        if is_large_frond {
            self.add_stalk(spray, light);
        }
        self.add_leaves(spray, light);
    }

    /// Adds a frond's stalk, as thin kites that overlap.
    fn add_stalk(&mut self, spray: &Spray, light: f32) {
        let length = spray.length * self.organ_scale;
        let colors = self.leaf_colors(light - 0.5, 0.0);
        let stalk_length = self.spray_layout.stalk_length();
        let start_of = |piece: u32| piece as f32 / STALK_PIECES as f32 * stalk_length;
        for piece in 0..STALK_PIECES {
            let (start, _) = self.point_on_spray(spray, start_of(piece));
            let (end, _) = self.point_on_spray(spray, start_of(piece + 1));
            let span = end - start;
            let kite = Kite {
                foot: start - span * 0.3,
                span: span * 1.6,
                width: length * 0.012,
                widest_at: 0.5,
                from_wood: Some(start_of(piece) * length),
                colors,
            };
            self.add_kite(&spray.foot, kite);
        }
    }

    /// Adds the leaves of the flat layout, bent along the spray's curve.
    fn add_leaves(&mut self, spray: &Spray, spray_light: f32) {
        let layout = self.spray_layout;
        let length = spray.length * self.organ_scale;
        for leaf in layout.leaves(spray.key) {
            // A long blade follows the curve that it lies along.
            let (foot, foot_heading) = self.point_on_spray(spray, leaf.foot.y);
            let (_, tip_heading) = self.point_on_spray(spray, (leaf.foot.y + leaf.span.y).min(1.0));
            let heading = (foot_heading + tip_heading).normalize_or(foot_heading);
            let span = (heading * leaf.span.y - heading.perp() * leaf.span.x) * length;

            // Leaves that point up catch more light.
            let skylight = 0.2 * span.y / (length * layout.leaf_length);
            let light = spray_light + 0.24 * random_signed(leaf.key, 2) + skylight;
            let lobe_narrowing = 1.0 - 0.25 * self.dna.leaf_lobes * random_unit(leaf.key, 4);
            let kite = Kite {
                foot,
                span,
                width: leaf.width * length * lobe_narrowing,
                widest_at: mix(0.3, 0.64, self.dna.leaf_shape),
                from_wood: Some(leaf.foot.y * length),
                colors: self.leaf_colors(light, random_signed(leaf.key, 3)),
            };
            self.add_kite(&spray.foot, kite);
        }
    }
}
