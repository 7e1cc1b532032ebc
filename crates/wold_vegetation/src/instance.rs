//! One plant in six bytes, and the id that names it.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;

use crate::VegetationLayer;

/// An instance's position is a whole number of these steps across its cell.
pub(crate) const POSITION_STEPS: u32 = 1 << u16::BITS;

// The fields of `Instance::bits`.
const SCALE_MASK: u16 = 0b11_1111;
const VARIANT_SHIFT: u32 = 6;
const VARIANT_MASK: u16 = 0b111;
const TURN_SHIFT: u32 = 9;
/// The codes of turn in a whole turn.
const TURN_STEPS: f32 = 128.0;
/// The codes of scale in a doubling. Code 32 is a scale of 1.
const SCALE_STEPS: f32 = 15.5;
/// The scale of each code. Code 0 hides an instance.
const SCALE_OF_CODE: [f32; 64] = {
    // This is 2 to the power of 1 / `SCALE_STEPS`.
    const RATIO: f64 = 1.045_734_148_222_49;
    let mut table = [0.0; 64];
    let mut scale = 0.25;
    let mut code = 1;
    while code < table.len() {
        table[code] = scale as f32;
        scale *= RATIO;
        code += 1;
    }
    table
};

/// An id holds this many bits of a cell's x, and of its z.
const CELL_BITS: u32 = 10;
/// An id holds this many bits of its layer's key.
const KEY_BITS: u32 = 12;

/// A plant or rock in its cell. It has no height, since it stands on whatever ground is drawn.
/// `placement.wgsl` unpacks it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Instance {
    /// The instance's x and z, in 65,536ths of its cell.
    pub place: [u16; 2],
    /// From the lowest bit: 6 of scale, of which 0 hides it; 3 of variant; and 7 of turn.
    bits: u16,
}

impl Instance {
    /// The most variants of a species.
    pub const MAX_VARIANTS: usize = 8;
    /// The least and greatest scale that an instance can have.
    pub const SCALES: [f32; 2] = [0.25, 4.0];

    /// Packs an instance, rounding its turn and scale. `turn` is in whole turns, anticlockwise from above.
    pub fn new(place: [u16; 2], turn: f32, scale: f32, variant: usize) -> Self {
        let scale_code =
            (libm::log2f(scale) * SCALE_STEPS + 32.5).clamp(1.0, SCALE_MASK.into()) as u16;
        let variant_code = variant as u16 & VARIANT_MASK;
        // Whole turns are shifted out of the top.
        let turn_code = (turn * TURN_STEPS).round() as i32 as u16;
        Self { place, bits: scale_code | variant_code << VARIANT_SHIFT | turn_code << TURN_SHIFT }
    }

    /// The instance's x and z, in metres from the corner of a cell that is `cell_metres` wide.
    #[inline]
    pub fn offset(self, cell_metres: f32) -> Vec2 {
        Vec2::from(self.place.map(f32::from)) * (cell_metres / POSITION_STEPS as f32)
    }

    /// The instance's x and z in the world, given its layer and its cell.
    pub fn position(self, layer: &VegetationLayer, cell: [i32; 2]) -> DVec2 {
        layer.position(cell, self.place)
    }

    /// How many times the size of its mesh the instance is. It is 0 for a hidden one.
    #[inline]
    pub fn scale(self) -> f32 {
        SCALE_OF_CODE[usize::from(self.bits & SCALE_MASK)]
    }

    /// Which of its species' variants the instance shows.
    #[inline]
    pub fn variant(self) -> usize {
        usize::from(self.bits >> VARIANT_SHIFT & VARIANT_MASK)
    }

    /// The instance's turn, in radians anticlockwise as seen from above.
    pub fn yaw(self) -> f32 {
        f32::from(self.bits >> TURN_SHIFT) * (TAU / TURN_STEPS)
    }

    /// A copy with a scale of 0, which the GPU does not draw.
    #[must_use]
    pub fn hidden(self) -> Self {
        Self { bits: self.bits & !SCALE_MASK, ..self }
    }
}

/// Where an instance is. Its id holds this, so a save finds a felled tree with no search.
///
/// Addresses are ordered by their cells first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstanceAddress {
    /// The low bits of the cell's x and z, as [`Self::cell_bits`] gives them.
    pub cell: u32,
    /// The low bits of the layer's key.
    layer: u32,
    /// The instance's x and z, in 65,536ths of its cell.
    pub place: [u16; 2],
}

/// The lowest `count` bits of `value`.
fn low_bits(value: u32, count: u32) -> u32 {
    value & ((1 << count) - 1)
}

impl InstanceAddress {
    /// The address of a place in a cell of `layer`.
    pub fn new(layer: &VegetationLayer, cell: [i32; 2], place: [u16; 2]) -> Self {
        Self { cell: Self::cell_bits(cell), layer: low_bits(layer.key, KEY_BITS), place }
    }

    /// What an address holds of a cell's x and z.
    pub fn cell_bits(cell: [i32; 2]) -> u32 {
        let [x, z] = cell.map(|index| low_bits(index as u32, CELL_BITS));
        x << CELL_BITS | z
    }

    /// Every address in a cell, of any layer.
    pub fn all_in(cell: [i32; 2]) -> RangeInclusive<Self> {
        let bits = Self::cell_bits(cell);
        let first = Self { cell: bits, layer: 0, place: [0; 2] };
        let last = Self { cell: bits, layer: u32::MAX, place: [u16::MAX; 2] };
        first..=last
    }

    /// Those of some `cells` that have the address's low bits. There are several only in a world over 500 km wide.
    pub fn cells_within(self, cells: wold_core::Rect) -> impl Iterator<Item = [i32; 2]> {
        let period = 1 << CELL_BITS;
        let along = move |axis: usize, bits: u32| {
            let first = cells.first[axis];
            (first + (bits as i32 - first).rem_euclid(period)..=cells.last[axis])
                .step_by(period as usize)
        };
        let zs = along(1, low_bits(self.cell, CELL_BITS));
        along(0, self.cell >> CELL_BITS).flat_map(move |x| zs.clone().map(move |z| [x, z]))
    }

    /// Whether the address has the low bits of this layer's key.
    pub fn is_of(self, layer: &VegetationLayer) -> bool {
        self.layer == low_bits(layer.key, KEY_BITS)
    }

    /// The id of the instance at this address.
    pub fn id(self) -> ObjectId {
        let high = u64::from(self.layer << (2 * CELL_BITS) | self.cell);
        let [x, z] = self.place.map(u64::from);
        ObjectId::from_bits(high << 32 | x << 16 | z)
    }

    /// What an id would mean if it were an instance's.
    pub fn of(id: ObjectId) -> Self {
        let bits = id.to_bits();
        let high = (bits >> 32) as u32;
        Self {
            cell: low_bits(high, 2 * CELL_BITS),
            layer: high >> (2 * CELL_BITS),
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
            assert!((instance.yaw() / TAU - turn.rem_euclid(1.0)).abs() < 0.004);
            assert_eq!((instance.variant(), instance.hidden().scale()), (variant, 0.0));
        }
        assert!((Instance::new([0; 2], 0.0, 1.0, 0).scale() - 1.0).abs() < 1e-6);
    }
}
