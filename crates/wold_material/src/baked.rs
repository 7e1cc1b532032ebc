//! A material and its textures, as a bake stores them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::FileFormat;

use crate::{FileUsage, MaterialDefinition};

const HELP: &str = "bake the world again";

/// The file extension of a converted film.
pub const FILM_EXTENSION: &str = "wfilm";

/// A material file after the bake has checked it and converted the files that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BakedMaterial {
    /// The material's kind and settings.
    pub definition: MaterialDefinition,
    /// The path of each baked texture or film that the material needs, from the material's folder.
    pub files: BTreeMap<FileUsage, String>,
}

impl BakedMaterial {
    /// The file extension of a baked material.
    pub const EXTENSION: &str = "wslot";
    /// The file format of a baked material.
    pub const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDSLOT", version: 1, name: "material", help: HELP };
}

/// A texture of a [`BakedMaterial`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BakedTexture<'a> {
    /// A block-compressed texture.
    Ktx2 {
        /// Whether the texels are sRGB colours, and not linear data.
        is_color: bool,
        /// The contents of a KTX2 file.
        bytes: &'a [u8],
    },
    /// Linear RGBA with no loss, since block compression would lose a reflectance of 1/255.
    Exact {
        /// The width and height of the finest mip level.
        size: [u32; 2],
        /// The number of mip levels.
        levels: u32,
        /// The texels of every level, finest first, compressed with zstd.
        packed: &'a [u8],
    },
}

impl BakedTexture<'_> {
    /// The file extension of a baked texture.
    pub const EXTENSION: &'static str = "wtexels";
    /// The file format of a baked texture.
    pub const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDTEXL", version: 1, name: "texture", help: HELP };
}
