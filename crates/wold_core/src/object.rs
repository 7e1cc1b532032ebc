//! What names an object, and where it stands.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Components by the name of their type, each as JSON text.
pub type Properties = BTreeMap<String, String>;

/// An object's identity, which lasts through edits, bakes and saves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u64);

impl ObjectId {
    /// The id that a layer file writes as `text`: 16 hexadecimal digits, or any other name.
    pub fn new(text: &str) -> Self {
        let is_number = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u64::from_str_radix(text, 16).ok().filter(|_| is_number);
        Self(number.unwrap_or_else(|| {
            let hash = blake3::hash(text.as_bytes());
            u64::from_be_bytes(std::array::from_fn(|i| hash.as_bytes()[i]))
        }))
    }

    /// The id with these bits.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The id as a number.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// An id that no other branch or player will make.
    pub fn random() -> Self {
        Self(getrandom::u64().expect("the system has a source of random numbers"))
    }
}

impl Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Text formats get the digits, since many JSON readers round large numbers.
impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.to_le_bytes().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer).map(|text| Self::new(&text))
        } else {
            <[u8; 8]>::deserialize(deserializer).map(|bytes| Self(u64::from_le_bytes(bytes)))
        }
    }
}

/// A transform whose position is exact anywhere in a world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// In metres.
    pub position: DVec3,
    /// Applied after the scale.
    pub rotation: Quat,
    /// Along the object's own axes. A negative factor mirrors it.
    pub scale: Vec3,
}

impl Placement {
    /// Upright and at its own size.
    pub fn at(position: DVec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// Where `inner`, which is relative to this, lies.
    #[must_use]
    pub fn then(&self, inner: &Self) -> Self {
        // A mirror reflects the axis of an inner rotation, and reverses its direction.
        let signs = self.scale.signum();
        let axis = inner.rotation.xyz() * signs * signs.element_product();
        let inner_rotation = Quat::from_vec4(axis.extend(inner.rotation.w));
        Self {
            position: self.position
                + self.rotation.as_dquat() * (self.scale.as_dvec3() * inner.position),
            rotation: self.rotation * inner_rotation,
            scale: self.scale * inner.scale,
        }
    }

    /// The most that it stretches any axis.
    pub fn max_scale(&self) -> f32 {
        self.scale.abs().max_element()
    }

    /// Whether a negative scale turns what it places into its mirror image.
    pub fn is_mirrored(&self) -> bool {
        self.scale.signum().element_product() < 0.0
    }

    /// Whether it has no NaN or infinity.
    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirrored_placement_composes_as_its_matrix_does() {
        let matrix = |placement: Placement| {
            let Placement { position, rotation, scale } = placement;
            glam::Mat4::from_scale_rotation_translation(scale, rotation, position.as_vec3())
        };
        let rotation = Quat::from_euler(glam::EulerRot::YXZ, 0.7, 0.3, -0.2);
        let inner = Placement { position: DVec3::new(1.0, 2.0, 3.0), rotation, scale: Vec3::ONE };
        for scale in [[-2.0, 2.0, 2.0], [2.0, 2.0, -2.0], [-2.0, 2.0, -2.0], [-2.0; 3]] {
            let outer = Placement { scale: scale.into(), ..inner };
            assert!(matrix(outer.then(&inner)).abs_diff_eq(matrix(outer) * matrix(inner), 1e-5));
        }
    }

    #[test]
    fn ids_never_change_since_saves_hold_them() {
        assert_eq!(ObjectId::new("00FF00000000abcd").to_string(), "00ff00000000abcd");
        // The first bytes of BLAKE3's published hash of no input.
        assert_eq!(ObjectId::new("").to_string(), "af1349b9f5f9a1a6");
        assert_ne!(ObjectId::new("+0ff00000000abcd"), ObjectId::new("00ff00000000abcd"));
    }
}
