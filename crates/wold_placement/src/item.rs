//! One thing that a path or an area has placed, and the random numbers that vary it.

use glam::{DQuat, DVec2, DVec3, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement};

/// One thing that a path or an area has placed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Item {
    /// What games and saves know it by.
    pub id: ObjectId,
    /// The index of what it is a copy of.
    pub prototype: usize,
    /// Where it stands.
    pub placement: Placement,
    /// If it rests on the ground, its metres above it.
    pub lift: Option<f32>,
}

/// What a rule places, and how each copy is turned and sized.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// The index of what it places.
    pub prototype: usize,
    /// How many times its own size each copy is.
    pub scale: f32,
    /// The share by which that varies either way, from copy to copy.
    pub scale_jitter: f32,
    /// Degrees by which each copy is turned further, anticlockwise from above.
    pub yaw: f32,
    /// The degrees by which that varies either way, from copy to copy.
    pub yaw_jitter: f32,
    /// Metres by which each copy is raised.
    pub lift: f32,
}

impl Style {
    /// Copies of a prototype as it is.
    pub fn plain(prototype: usize) -> Self {
        Self { prototype, scale: 1.0, scale_jitter: 0.0, yaw: 0.0, yaw_jitter: 0.0, lift: 0.0 }
    }

    /// A copy that stands on a `foot`, and whose +z faces a `direction` before its own yaw.
    pub(crate) fn standing(&self, key: Key, foot: DVec3, direction: DVec2, rests: bool) -> Item {
        let yaw = self.yaw + self.yaw_jitter * key.signed(Random::Yaw);
        let radians = libm::atan2(direction.x, direction.y) + f64::from(yaw).to_radians();
        let placement = Placement {
            position: foot + DVec3::Y * f64::from(self.lift),
            rotation: rotation_about(DVec3::Y, radians).as_quat(),
            scale: Vec3::splat(self.scale * (1.0 + self.scale_jitter * key.signed(Random::Scale))),
        };
        Item {
            id: key.id(),
            prototype: self.prototype,
            placement,
            lift: rests.then_some(self.lift),
        }
    }
}

/// A rotation about `axis`. It uses `libm`, so that it has the same bits on every platform.
pub(crate) fn rotation_about(axis: DVec3, radians: f64) -> DQuat {
    let (sin, cos) = libm::sincos(radians / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

/// A hash of all that tells one item from the others. Saves hold its ids, so it must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

/// Each of an item's random numbers.
#[derive(Clone, Copy)]
pub(crate) enum Random {
    Yaw = 1,
    Scale = 2,
    X = 3,
    Z = 4,
    Choice = 5,
    Filter = 6,
}

impl Key {
    /// The key of a path or an area.
    pub(crate) fn of(owner: ObjectId) -> Self {
        Self(owner.to_bits())
    }

    /// The key of a part with a `number`. It is mixed in by SplitMix64's finaliser.
    pub(crate) fn with(self, number: i64) -> Self {
        let mut bits =
            self.0.wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul((number << 1 | 1) as u64));
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ bits >> 31)
    }

    /// The key of a part that lies at an x and z, which counts to the millimetre.
    pub(crate) fn at(self, position: DVec2) -> Self {
        let [x, z] = (position * 1000.0).round().as_i64vec2().to_array();
        self.with(x).with(z)
    }

    pub(crate) fn id(self) -> ObjectId {
        ObjectId::from_bits(self.0)
    }

    /// A random number from 0 up to 1.
    pub(crate) fn unit(self, which: Random) -> f32 {
        (self.with(which as i64).0 >> 40) as f32 / (1 << 24) as f32
    }

    /// A random number from −1 up to 1.
    pub(crate) fn signed(self, which: Random) -> f32 {
        2.0 * self.unit(which) - 1.0
    }
}
