//! The image of a painted stamp.

use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use wold_core::ContentId;

use super::StampFault;
use crate::codec::{compress, decompress};

/// Four channels from 0 to 255, with no gamma. Clones share their texels.
#[derive(Clone)]
pub struct Painting {
    size: [u32; 2],
    texels: Arc<[u8]>,
    id: ContentId,
}

impl Painting {
    /// The most texels along a side.
    pub const MAX_SIDE: u32 = 1024;

    /// From rows of red, green, blue and alpha bytes, the top one first.
    pub fn new(width: u32, height: u32, texels: &[u8]) -> Result<Self, StampFault> {
        let bytes = Self::bytes_for([width, height])?;
        StampFault::unless(texels.len() == bytes, "image", || {
            format!("{width} by {height} texels are {bytes} bytes, and not {}", texels.len())
        })?;
        let id = ContentId::of_value(&(width, ContentId::of(texels)));
        Ok(Self { size: [width, height], texels: texels.into(), id })
    }

    fn bytes_for([width, height]: [u32; 2]) -> Result<usize, StampFault> {
        StampFault::unless(
            [width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)),
            "image",
            || {
                format!(
                    "the image is {width} by {height} texels, and a side must be from 1 to {}",
                    Self::MAX_SIDE
                )
            },
        )?;
        Ok(4 * (width * height) as usize)
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// What it was made from.
    pub fn texels(&self) -> &[u8] {
        &self.texels
    }

    /// The same for all paintings that are equal.
    pub fn id(&self) -> ContentId {
        self.id
    }

    /// A channel from 0 to 1, filtered, at a place from 0 to 1.
    pub(crate) fn sample(&self, uv: Vec2, channel: u8) -> f32 {
        let last = Vec2::from(self.size.map(|side| (side - 1) as f32));
        let at = (uv * (last + 1.0) - 0.5).clamp(Vec2::ZERO, last);
        let (corner, share) = (at.floor(), at.fract());
        let texel = |east: f32, south: f32| {
            let at = (corner + Vec2::new(east, south)).min(last).as_uvec2();
            f32::from(
                self.texels[4 * (at.y * self.size[0] + at.x) as usize + usize::from(channel & 3)],
            )
        };
        let row =
            |south: f32| texel(0.0, south) + share.x * (texel(1.0, south) - texel(0.0, south));
        (row(0.0) + share.y * (row(1.0) - row(0.0))) / 255.0
    }
}

impl PartialEq for Painting {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Painting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Painting({} by {}, {})", self.size[0], self.size[1], self.id)
    }
}

impl Serialize for Painting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.size, compress(&self.texels)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Painting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (size, packed) = <([u32; 2], Vec<u8>)>::deserialize(deserializer)?;
        let texels = decompress(&packed, Self::bytes_for(size).map_err(de::Error::custom)?)
            .map_err(de::Error::custom)?;
        Self::new(size[0], size[1], &texels).map_err(de::Error::custom)
    }
}
