//! The files that the catalogue names.

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, ObjectId, Placement, Properties};
use wold_mesh::{Geometry, LodLevel, Material, Solid};

use crate::{BakedFile, FileKind, REBAKE, validation};

/// Texels along the side of the low-resolution fallback that a material keeps of each texture.
pub const FALLBACK_TEXTURE_SIZE: u32 = 16;

/// About what a blueprint's name, or a component apart from its text, takes in memory.
const ENTRY_BYTES: usize = 64;

/// A zone's objects, and what they need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ZoneFile {
    /// The resources in the order of loading, each with the number of objects that use it.
    pub resources: Vec<(ContentId, u32)>,
    /// The names of what the objects are copies of.
    pub blueprints: Vec<String>,
    /// Each different set of the objects' components, their blueprints' included.
    pub properties: Vec<Properties>,
    /// The objects, in the order of spawning.
    pub objects: Vec<BakedObject>,
    /// Each different place in the source that the objects come from. Tools read these, and games do not.
    pub origins: Vec<ObjectOrigin>,
    /// For each object, an index into `origins`. It is empty in a file of format version 1.
    pub origin_indices: Vec<u32>,
}

/// Where in a source world an object comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectOrigin {
    /// The name of its layer.
    pub layer: String,
    /// The path, road or area that placed it, unless it has a table of its own.
    pub generator: Option<ObjectId>,
}

impl BakedFile for ZoneFile {
    const KIND: FileKind = FileKind::Zone;
    const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDZONE", version: 2, name: "zone", help: REBAKE };

    fn from_payload(version: u32, payload: &[u8]) -> postcard::Result<Self> {
        if version > 1 {
            return postcard::from_bytes(payload);
        }
        let (resources, blueprints, properties, objects) = postcard::from_bytes(payload)?;
        Ok(Self { resources, blueprints, properties, objects, ..Self::default() })
    }

    fn is_valid(&self) -> bool {
        validation::zone(self)
    }
}

/// An object in a [`ZoneFile`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BakedObject {
    /// The object's identity.
    pub id: ObjectId,
    /// An index into the zone's blueprints.
    pub blueprint: u32,
    /// An index into the zone's properties.
    pub properties: u32,
    /// Where the object stands.
    pub placement: Placement,
    /// If the object rests on the ground, its metres above it.
    pub lift: Option<f32>,
}

impl ZoneFile {
    /// Where the object with an index comes from, if the file says.
    pub fn origin(&self, object: usize) -> Option<&ObjectOrigin> {
        self.origins.get(*self.origin_indices.get(object)? as usize)
    }

    /// About how many bytes the zone takes in memory.
    pub fn bytes(&self) -> u64 {
        let components = self.properties.iter().flatten();
        let text: usize =
            components.map(|(name, json)| ENTRY_BYTES + name.len() + json.len()).sum();
        let lists = size_of_val(&self.objects[..]) + size_of_val(&self.resources[..]);
        (lists + ENTRY_BYTES * self.blueprints.len() + text) as u64
    }
}

/// Geometry, from the finest level to the coarsest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeometryFile(pub Vec<LodLevel<Geometry>>);

/// The parts of a model's collider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColliderFile(pub Vec<Solid>);

/// A material, with the resources that its indices mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialFile {
    /// The material's factors and maps.
    pub material: Material,
    /// Each texture's resource, and its low-resolution fallback: [`FALLBACK_TEXTURE_SIZE`] squared texels of RGBA.
    pub textures: Vec<(ContentId, Vec<u8>)>,
}
