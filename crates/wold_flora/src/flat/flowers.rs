//! The flowers and blossom of a 2D plant: layers of petals round a centre.

use glam::Vec2;
use wold_core::noise::mix;

use super::painter::{Gradient, Kite, Painter};
use crate::color::{Hsv, POLLEN};
use crate::math::direction;
use crate::random::{child_key, random_signed, random_unit};
use crate::skeleton::{Joint, Spray};
use crate::textures::petal_breadth;

impl Painter<'_> {
    /// The colours of a layer of petals, counted from the outermost, in some light.
    pub(super) fn petal_colors(&self, layer: u32, light: f32) -> Gradient {
        let petal = self.dna.petal_hsv(layer);
        let lit = |light: f32| Hsv {
            hue: petal.hue + 6.0 * light,
            saturation: petal.saturation + 0.08 - 0.15 * light,
            value: petal.value * (0.98 + 0.1 * light),
        };
        [lit(light - 0.7).srgb(), lit(light).srgb()]
    }

    /// Adds a spray of blossom, as three flowers along it.
    pub(super) fn add_blossom(&mut self, spray: &Spray, light: f32) {
        let length = spray.length * self.organ_scale;
        let usual_radius =
            (length * (0.1 + 0.55 * self.dna.petal_size)).min(self.skeleton.size * 0.08);
        for (index, t) in [0.05, 0.3, 0.55].into_iter().enumerate() {
            let key = child_key(spray.key, index as u32);
            let (on_stalk, heading) = self.point_on_spray(spray, t);
            let centre = on_stalk + heading.perp() * length * 0.2 * random_signed(key, 1);
            let radius = usual_radius * mix(0.7, 1.1, random_unit(key, 0));
            self.add_flower(&spray.foot, centre, radius, light, key);
        }
    }

    /// Adds one flower, seen face on, that sways with `joint`.
    pub(super) fn add_flower(
        &mut self,
        joint: &Joint,
        centre: Vec2,
        radius: f32,
        light: f32,
        key: u32,
    ) {
        let dna = self.dna;
        // Small flowers show one layer of few petals as well as they would show all.
        let is_small = radius < self.skeleton.size * 0.04
            && self.skeleton.sprays.len() > 100
            && dna.blossom > 0.0;
        let petal_count = if is_small { dna.petal_count.min(6.0) } else { dna.petal_count };
        let layer_count = if is_small { 1.0 } else { dna.petal_layers };
        let breadth = (petal_breadth(dna) * dna.petal_count / petal_count).min(0.95) * 0.95;
        let spoke = |turns: f32| direction((turns + random_unit(key, 2)) * 360.0);

        // Each layer is shorter and brighter than the one behind it, and is turned by half a petal.
        for layer in 0..layer_count as u32 {
            let length = radius * (1.0 - 0.24 * layer as f32);
            let layer_light = light.min(0.7) - 0.3 * (layer_count - 1.0 - layer as f32);
            for petal in 0..petal_count as u32 {
                let light = layer_light + 0.3 * random_signed(key, 16 + layer * 32 + petal);
                let kite = Kite {
                    foot: centre,
                    span: spoke((petal as f32 + 0.5 * layer as f32) / petal_count) * length,
                    width: length * breadth,
                    widest_at: mix(0.4, 0.78, dna.petal_shape),
                    from_wood: None,
                    colors: self.petal_colors(layer, light),
                };
                self.add_kite(joint, kite);
            }
        }

        let disc_sides = if is_small { 4 } else { 8 };
        let disc_share = if is_small { 0.15 } else { 0.22 };
        let disc = (0..disc_sides)
            .map(|side| centre + spoke(side as f32 / disc_sides as f32) * radius * disc_share);
        self.add_fan(joint, disc, [POLLEN.srgb(); 2]);
    }
}
