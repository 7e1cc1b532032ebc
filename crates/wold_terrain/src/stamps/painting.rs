//! The image of a painted stamp.

use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use wold_core::ContentId;

use super::StampError;
use crate::codec::{compress, decompress};

/// The image of a painted stamp: four channels from 0 to 255, with no gamma. Clones share their
/// texels.
#[derive(Clone)]
pub struct Painting {
    size: [u32; 2],
    texels: Arc<[u8]>,
    id: ContentId,
}

impl Painting {
    /// The most texels along a side.
    pub const MAX_SIDE: u32 = 1024;

    /// Makes a painting from rows of red, green, blue and alpha bytes, the top row first.
    pub fn new(width: u32, height: u32, texels: &[u8]) -> Result<Self, StampError> {
        let bytes = Self::byte_count(width, height)?;
        if texels.len() != bytes {
            let cause =
                format!("{width} by {height} texels are {bytes} bytes, and not {}", texels.len());
            return Err(StampError::new("image", cause));
        }
        let id = ContentId::of_value(&(width, ContentId::of(texels)));
        Ok(Self { size: [width, height], texels: texels.into(), id })
    }

    /// How many bytes the texels of a painting take, if its size is within the limits.
    fn byte_count(width: u32, height: u32) -> Result<usize, StampError> {
        let sides = 1..=Self::MAX_SIDE;
        if !sides.contains(&width) || !sides.contains(&height) {
            let cause = format!(
                "the image is {width} by {height} texels, and a side must be from 1 to {}",
                Self::MAX_SIDE
            );
            return Err(StampError::new("image", cause));
        }
        Ok(4 * (width * height) as usize)
    }

    /// The width and height, in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The rows of red, green, blue and alpha bytes, the top row first.
    pub fn texels(&self) -> &[u8] {
        &self.texels
    }

    /// A hash of the size and texels, which equal paintings share.
    pub fn id(&self) -> ContentId {
        self.id
    }

    /// A channel's value from 0 to 1 at `uv`, filtered bilinearly and clamped to the edge.
    pub(crate) fn sample(&self, uv: Vec2, channel: u8) -> f32 {
        let [width, _] = self.size;
        let last = Vec2::from(self.size.map(|side| (side - 1) as f32));
        let at = (uv * (last + 1.0) - 0.5).clamp(Vec2::ZERO, last);
        let corner = at.floor();
        let across = at.fract();
        let texel = |east: f32, south: f32| {
            let at = (corner + Vec2::new(east, south)).min(last).as_uvec2();
            f32::from(self.texels[4 * (at.y * width + at.x) as usize + usize::from(channel & 3)])
        };
        let row =
            |south: f32| texel(0.0, south) + across.x * (texel(1.0, south) - texel(0.0, south));
        (row(0.0) + across.y * (row(1.0) - row(0.0))) / 255.0
    }
}

impl PartialEq for Painting {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Painting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size;
        write!(f, "Painting({width} by {height}, {})", self.id)
    }
}

impl Serialize for Painting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.size, compress(&self.texels)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Painting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ([width, height], packed) = <([u32; 2], Vec<u8>)>::deserialize(deserializer)?;
        let bytes = Self::byte_count(width, height).map_err(de::Error::custom)?;
        let texels = decompress(&packed, bytes).map_err(de::Error::custom)?;
        Self::new(width, height, &texels).map_err(de::Error::custom)
    }
}
