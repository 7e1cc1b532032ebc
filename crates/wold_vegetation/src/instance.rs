//! One plant in six bytes, and the id that names it.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;

use crate::Layer;

/// Codes of scale in a doubling.
const SCALE_STEPS: f32 = 15.5;
/// An id holds this many bits of a plot's x, and of its z.
const PLOT_BITS: u32 = 10;
/// An id holds this many bits of its layer's key.
const KEY_BITS: u32 = 12;

/// A plant or rock in its plot. It has no height, since it stands on whatever ground is drawn.
/// `placing.wgsl` unpacks it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Instance {
    /// Its x and z, in 65,536ths of the plot.
    pub place: [u16; 2],
    /// From the lowest bit: 6 of scale, of which 0 hides it; 3 of variant; and 7 of turn.
    bits: u16,
}

impl Instance {
    /// The most variants of a species.
    pub const MAX_VARIANTS: usize = 8;
    /// The least and greatest scale.
    pub const SCALES: [f32; 2] = [0.25, 4.0];

    /// `turn` is in whole turns, anticlockwise from above.
    pub fn new(place: [u16; 2], turn: f32, scale: f32, variant: usize) -> Self {
        let scale = (libm::log2f(scale) * SCALE_STEPS + 32.5).clamp(1.0, 63.0) as u16;
        let turn = (turn * 128.0).round() as i32 as u16;
        Self { place, bits: scale | (variant as u16 & 7) << 6 | turn << 9 }
    }

    /// Its x and z, in metres from the corner of a plot that is `metres` wide.
    #[inline]
    pub fn offset(self, metres: f32) -> Vec2 {
        Vec2::from(self.place.map(f32::from)) * (metres / 65_536.0)
    }

    /// Its x and z in the world.
    pub fn position(self, layer: &Layer, plot: [i32; 2]) -> DVec2 {
        layer.position(plot, self.place)
    }

    /// How many times the size of its mesh it is.
    #[inline]
    pub fn scale(self) -> f32 {
        const STEP: f64 = 1.045_734_148_222_49;
        const TABLE: [f32; 64] = {
            let (mut table, mut code, mut scale) = ([0.0; 64], 1, 0.25);
            while code < 64 {
                table[code] = scale as f32;
                (code, scale) = (code + 1, scale * STEP);
            }
            table
        };
        TABLE[usize::from(self.bits & 63)]
    }

    /// Which of its species' shapes it has.
    #[inline]
    pub fn variant(self) -> usize {
        usize::from(self.bits >> 6 & 7)
    }

    /// Radians anticlockwise, seen from above.
    pub fn yaw(self) -> f32 {
        f32::from(self.bits >> 9) * (std::f32::consts::TAU / 128.0)
    }

    /// The same, as the GPU gets it when it is not to be drawn.
    #[must_use]
    pub fn hidden(self) -> Self {
        Self { bits: self.bits & !63, ..self }
    }
}

/// Where an instance is. Its id holds this, so a save finds a felled tree with no search.
///
/// Addresses are ordered by their plots first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// The low bits of the plot's x and z, as [`Address::plot_bits`] gives them.
    pub plot: u32,
    /// The low bits of the layer's key.
    layer: u32,
    /// As in [`Instance::place`].
    pub place: [u16; 2],
}

fn low_bits(value: u32, count: u32) -> u32 {
    value & ((1 << count) - 1)
}

impl Address {
    /// The address of a place in a plot of `layer`.
    pub fn new(layer: &Layer, plot: [i32; 2], place: [u16; 2]) -> Self {
        Self { plot: Self::plot_bits(plot), layer: low_bits(layer.key, KEY_BITS), place }
    }

    /// What an address holds of a plot's x and z.
    pub fn plot_bits(plot: [i32; 2]) -> u32 {
        let [x, z] = plot.map(|index| low_bits(index as u32, PLOT_BITS));
        x << PLOT_BITS | z
    }

    /// Every address in a plot, of any layer.
    pub fn all_in(plot: [i32; 2]) -> RangeInclusive<Self> {
        let plot = Self::plot_bits(plot);
        let first = Self { plot, layer: 0, place: [0; 2] };
        let last = Self { plot, layer: u32::MAX, place: [u16::MAX; 2] };
        first..=last
    }

    /// Whether it has the bits of `layer`.
    pub fn is_of(self, layer: &Layer) -> bool {
        self.layer == low_bits(layer.key, KEY_BITS)
    }

    /// The id of the instance at this address.
    pub fn id(self) -> ObjectId {
        let high = u64::from(self.layer << (2 * PLOT_BITS) | self.plot);
        let [x, z] = self.place.map(u64::from);
        ObjectId::from_bits(high << 32 | x << 16 | z)
    }

    /// What an id would mean if it were an instance's.
    pub fn of(id: ObjectId) -> Self {
        let bits = id.to_bits();
        let high = (bits >> 32) as u32;
        Self {
            plot: low_bits(high, 2 * PLOT_BITS),
            layer: high >> (2 * PLOT_BITS),
            place: [(bits >> 16) as u16, bits as u16],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_keeps_its_turn_size_and_variant() {
        for (turn, scale, variant) in
            [(0.0, 0.25, 0), (-0.25, 1.0, 7), (0.51, 1.37, 3), (0.2, 4.0, 1)]
        {
            let instance = Instance::new([5, 6], turn, scale, variant);
            assert!((instance.scale() / scale - 1.0).abs() < 0.023, "{scale}");
            assert!((instance.yaw() / std::f32::consts::TAU - turn.rem_euclid(1.0)).abs() < 0.004);
            assert_eq!((instance.variant(), instance.hidden().scale()), (variant, 0.0));
        }
        assert!((Instance::new([0; 2], 0.0, 1.0, 0).scale() - 1.0).abs() < 1e-6);
    }
}
