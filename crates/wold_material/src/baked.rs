//! A material and its textures, as a bake stores them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::FileFormat;

use crate::{Definition, Usage};

const HELP: &str = "bake the world again";

/// What the name of a converted film ends in.
pub const FILM_EXTENSION: &str = "wfilm";

/// A checked material file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BakedMaterial {
    /// What it says.
    pub definition: Definition,
    /// The baked files that it needs, from its own folder.
    pub files: BTreeMap<Usage, String>,
}

impl BakedMaterial {
    /// What its file's name ends in.
    pub const EXTENSION: &str = "wslot";
    /// Its header.
    pub const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDSLOT", version: 1, name: "material", help: HELP };
}

/// One of its textures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of a `Texture`")]
pub enum BakedTexture<'a> {
    /// Block-compressed.
    Ktx2 { is_color: bool, bytes: &'a [u8] },
    /// Linear RGBA through zstd, since block compression would lose a reflectance of 1/255.
    Exact { size: [u32; 2], levels: u32, packed: &'a [u8] },
}

impl BakedTexture<'_> {
    /// What its file's name ends in.
    pub const EXTENSION: &'static str = "wtexels";
    /// Its header.
    pub const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDTEXL", version: 1, name: "texture", help: HELP };
}
