//! The files that the catalogue names.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, FileFormat, ObjectId, Placement, Properties, Result};
use wold_mesh::{Geometry, Level, Material, Model, Sketch, Solid};
use wold_terrain::codec::{compress, decompress};
use wold_vegetation::PackedMaps;
use wold_vegetation::species::Species;

use super::{Catalogue, StandInFile, soundness};
use crate::manifest::{Kind, REBAKE, decode_named};
use crate::stamps::{SheetFile, StampIndex};
use crate::vegetation::{Directory, PlotFile};

/// Texels along the side of a texture's replacement.
pub const TINY_SIZE: u32 = 16;

/// A value that is stored compressed, in a file of its own.
pub trait Packed: Serialize + DeserializeOwned {
    /// Its kind of file.
    const KIND: Kind;
    /// Its header.
    const FORMAT: FileFormat;

    /// Reads what a file of a format version holds, once it is unpacked.
    ///
    /// Each kind has its own copy of this, which is compiled in this crate alone.
    fn from_plain(version: u32, plain: &[u8]) -> postcard::Result<Self>;

    /// Whether each index in it points at something.
    fn is_sound(&self) -> bool {
        true
    }

    /// The bytes of its file, and their id.
    fn encode(&self) -> (Vec<u8>, ContentId) {
        let plain = postcard::to_stdvec(self).expect("plain data serialises");
        Self::FORMAT.encode(&(Self::KIND.extension(), plain.len() as u32, compress(&plain)))
    }

    /// Reads the bytes of `file`, which should hold `id`.
    fn decode(bytes: &[u8], file: &Path, id: ContentId) -> Result<Self> {
        let version = Self::FORMAT.stated_version(bytes, file)?;
        let format = FileFormat { version, ..Self::FORMAT };
        let (_, length, packed): (&str, u32, &[u8]) = decode_named(&format, bytes, file, id)?;
        let plain = decompress(packed, length as usize)
            .map_err(|error| Self::FORMAT.damaged(file, error))?;
        let value =
            Self::from_plain(version, &plain).map_err(|error| Self::FORMAT.damaged(file, error))?;
        match value.is_sound() {
            true => Ok(value),
            false => Err(Self::FORMAT.damaged(file, "its parts do not fit together")),
        }
    }
}

/// Implements [`Packed`] for the kinds of file that have only one version.
macro_rules! packed {
    ($($type:ty, $kind:ident, $magic:literal, $name:literal $(, $is_sound:path)?;)*) => {$(
        impl Packed for $type {
            const KIND: Kind = Kind::$kind;
            const FORMAT: FileFormat = FileFormat { magic: *$magic, version: 1, name: $name, help: REBAKE };

            fn from_plain(_version: u32, plain: &[u8]) -> postcard::Result<Self> {
                postcard::from_bytes(plain)
            }

            $(fn is_sound(&self) -> bool {
                $is_sound(self)
            })?
        }
    )*};
}

packed! {
    Catalogue, Catalogue, b"WOLDCATA", "catalogue", soundness::catalogue;
    ZoneFile, Zone, b"WOLDZONE", "zone", soundness::zone;
    StandInFile, StandIn, b"WOLDFARZ", "stand-in", soundness::stand_in;
    ModelFile, Model, b"WOLDMODL", "model", soundness::model;
    GeometryFile, Geometry, b"WOLDGEOM", "geometry", soundness::geometry;
    MaterialFile, Material, b"WOLDMATL", "material", soundness::material;
    ColliderFile, Collider, b"WOLDCOLL", "collider", soundness::collider;
    StampIndex, Stamps, b"WOLDSTMP", "index of stamps";
    SheetFile, Sheet, b"WOLDSHET", "sheet of stamps", soundness::sheet;
    Directory, Directory, b"WOLDVDIR", "directory of vegetation";
    PackedMaps, Maps, b"WOLDMAPS", "set of probability maps";
    PlotFile, Plot, b"WOLDPLOT", "plot of vegetation";
    Species, Species, b"WOLDSPEC", "species";
    Vec<Level<Sketch>>, Index, b"WOLDSKCH", "sketch";
}

/// Checks that a baked file of any kind, with a header or without, is the one named `id`.
pub fn verify(bytes: &[u8], file: &Path, id: ContentId) -> Result<()> {
    let is_whole = FileFormat::holds(bytes, id) || ContentId::of(bytes) == id;
    is_whole
        .then_some(())
        .ok_or_else(|| Error::new(file, "this baked file is cut off or corrupt", REBAKE))
}

/// A zone's objects, and what they need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ZoneFile {
    /// In the order of loading, each with the number of objects that use it.
    pub resources: Vec<(ContentId, u32)>,
    /// The names of what the objects are copies of.
    pub blueprints: Vec<String>,
    /// Each different set of the objects' components, their blueprints' included.
    pub properties: Vec<Properties>,
    /// In the order of spawning.
    pub objects: Vec<BakedObject>,
}

/// An object in a [`ZoneFile`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BakedObject {
    /// Its identity.
    pub id: ObjectId,
    /// An index into the zone's blueprints.
    pub blueprint: u32,
    /// An index into the zone's properties.
    pub properties: u32,
    /// Where it stands.
    pub placement: Placement,
    /// If it rests on the ground, its metres above that.
    pub lift: Option<f32>,
}

impl ZoneFile {
    /// About what it takes in memory.
    pub fn bytes(&self) -> u64 {
        let text: usize =
            self.properties.iter().flatten().map(|(name, json)| 64 + name.len() + json.len()).sum();
        (size_of_val(&self.objects[..])
            + size_of_val(&self.resources[..])
            + 64 * self.blueprints.len()
            + text) as u64
    }
}

/// A model, with the resources that its indices mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    /// Its nodes.
    pub model: Model,
    /// Its geometry.
    pub geometries: Vec<ContentId>,
    /// Its materials.
    pub materials: Vec<ContentId>,
    /// The name of each of those.
    pub slots: Vec<String>,
}

/// Geometry, from the finest level to the coarsest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeometryFile(pub Vec<Level<Geometry>>);

/// The parts of a model's collider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColliderFile(pub Vec<Solid>);

/// A material, with the resources that its indices mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialFile {
    /// How it looks.
    pub material: Material,
    /// Each texture, and its replacement: [`TINY_SIZE`] squared texels of RGBA.
    pub textures: Vec<(ContentId, Vec<u8>)>,
}
