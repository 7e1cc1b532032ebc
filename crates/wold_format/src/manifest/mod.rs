//! The files of a baked world.
//!
//! The manifest names the root tiles by their content, and each tile names its children. So
//! opening a world of any size reads one small file, and swapping that file swaps the whole world.

mod version_1;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Grid, Result, Sky, Viewpoint};
use wold_stream::{Limits, Pool};
use wold_terrain::{MAX_MATERIALS, PackedTile, Tile};

use self::version_1::ManifestV1;
use crate::GroundTexture;

/// The name of the manifest, the file that a game loads.
pub const MANIFEST_FILE: &str = "world.wold";
/// The folder of all other files.
pub const DATA_FOLDER: &str = "data";

/// What to do about any fault in a baked world.
pub const REBAKE: &str = "run `wold bake --force` on the source world";
const MANIFEST: FileFormat =
    FileFormat { magic: *b"WOLDMANI", version: 2, name: "baked world", help: REBAKE };
const PACKED: FileFormat = FileFormat {
    magic: *b"WOLDPACK",
    version: 2,
    name: "packed world",
    help: crate::bundles::REPACK,
};
const TILE: FileFormat = FileFormat { magic: *b"WOLDTILE", version: 1, name: "tile", help: REBAKE };

/// What a file in the data folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A [`TileFile`].
    Tile,
    /// A [`GroundTexture`].
    Texture,
    /// What the next bake needs to know. Games do not read it.
    Index,
    /// The zones, prefabs and resources of a world.
    Catalogue,
    /// A zone's objects.
    Zone,
    /// What a zone looks like from far away.
    StandIn,
    /// A model's nodes, skins and animations.
    Model,
    /// Vertices and indices, at each level of detail.
    Geometry,
    /// A model's material.
    Material,
    /// A model's texture.
    Image,
    /// What a model collides with.
    Collider,
    /// Where the stamps' files lie, and the stamps of prefabs.
    Stamps,
    /// The stamps of one size in one part of the world.
    Sheet,
    /// The vegetation layers, and where their files lie.
    Vegetation,
    /// Where some maps or plots lie.
    Directory,
    /// A sector's probability maps.
    Maps,
    /// One layer's instances in one part of the world.
    Plot,
    /// A layer's meshes, textures and impostors.
    Species,
    /// Several other files, in a packed world.
    Bundle,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Tile,
        Self::Texture,
        Self::Index,
        Self::Catalogue,
        Self::Zone,
        Self::StandIn,
        Self::Model,
        Self::Geometry,
        Self::Material,
        Self::Image,
        Self::Collider,
        Self::Stamps,
        Self::Sheet,
        Self::Vegetation,
        Self::Directory,
        Self::Maps,
        Self::Plot,
        Self::Species,
        Self::Bundle,
    ];

    /// What the names of its files end in.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Tile => "wtile",
            Self::Texture => "wtex",
            Self::Index => "windex",
            Self::Catalogue => "wcat",
            Self::Zone => "wzone",
            Self::StandIn => "wfar",
            Self::Model => "wmodel",
            Self::Geometry => "wgeo",
            Self::Material => "wmat",
            Self::Image => "ktx2",
            Self::Collider => "wcol",
            Self::Stamps => "wstamps",
            Self::Sheet => "wsheet",
            Self::Vegetation => "wveg",
            Self::Directory => "wdir",
            Self::Maps => "wmaps",
            Self::Plot => "wplot",
            Self::Species => "wspecies",
            Self::Bundle => "wpak",
        }
    }

    /// The path of the file with this content, from the manifest's folder.
    pub fn path(self, id: ContentId) -> PathBuf {
        data_path(id, self.extension())
    }
}

/// The path of any file in the data folder, from the manifest's folder.
pub fn data_path(id: ContentId, extension: &str) -> PathBuf {
    let name = id.to_string();
    format!("{DATA_FOLDER}/{}/{name}.{extension}", &name[..1]).into()
}

/// All that is known of a baked world before its tiles load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// Where its samples lie.
    pub grid: Grid,
    /// The lowest and highest ground, in metres.
    pub height_range: [f32; 2],
    /// Its sun, haze and sea.
    pub sky: Sky,
    /// Its named views.
    pub cameras: Vec<Viewpoint>,
    /// Its materials, by index. A bake of heights alone has none.
    pub materials: Vec<BakedMaterial>,
    /// The width in texels of every material's texture.
    pub texture_size: u32,
    /// The tiles of [`Grid::roots`], in that order.
    pub roots: Vec<ContentId>,
    /// Its zones, prefabs and resources, if it has any.
    pub catalogue: Option<ContentId>,
    /// How many objects it has.
    pub objects: u64,
    /// How many zones it has.
    pub zones: u64,
    /// The index of its stamps, if it has any.
    pub stamps: Option<ContentId>,
    /// The index of its vegetation, if it has any.
    pub vegetation: Option<ContentId>,
    /// How many instances of vegetation it stores.
    pub instances: u64,
    /// The metres that the depths of all stamps together stop at.
    pub max_depth: f32,
    /// The limits that it sets, by the name of their pool.
    pub budgets: BTreeMap<String, Limits>,
    /// The bake's own index.
    pub index: Option<ContentId>,
    /// The bytes that the heights of the finest level take.
    pub height_bytes: u64,
    /// The bytes of all files in the data folder.
    pub data_bytes: u64,
    /// How many errors in its source the bake passed over, by giving placeholders or leaving things out.
    pub error_count: u64,
    /// The messages of the first few of those errors, with paths that count from the source's folder.
    pub errors: Vec<String>,
    /// In a packed world, where the files that it names lie.
    #[serde(skip)]
    pub links: Option<crate::bundles::Links>,
}

/// A kind of ground.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BakedMaterial {
    /// Its name in `world.toml`.
    pub name: String,
    /// Its [`GroundTexture`].
    pub texture: ContentId,
    /// The texture's mean colour, in linear red, green and blue.
    pub color: [f32; 3],
    /// Metres across one copy of the texture.
    pub repeat: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
}

impl BakedMaterial {
    /// A fully rough material that repeats every metre.
    pub fn new(name: &str, texture: ContentId, color: [f32; 3]) -> Self {
        Self { name: name.to_owned(), texture, color, repeat: 1.0, roughness: 1.0 }
    }
}

impl Manifest {
    /// A manifest with no materials, cameras or statistics yet.
    pub fn new(grid: Grid, roots: Vec<ContentId>) -> Self {
        Self {
            grid,
            height_range: [0.0; 2],
            sky: Sky::default(),
            cameras: Vec::new(),
            materials: Vec::new(),
            texture_size: 1,
            roots,
            catalogue: None,
            objects: 0,
            zones: 0,
            stamps: None,
            vegetation: None,
            instances: 0,
            max_depth: wold_terrain::stamps::Stamp::DEFAULT_MAX_DEPTH,
            budgets: BTreeMap::new(),
            index: None,
            height_bytes: 0,
            data_bytes: 0,
            error_count: 0,
            errors: Vec::new(),
            links: None,
        }
    }

    /// A pool's limits, unless a game sets others.
    pub fn limits(&self, pool: Pool) -> Limits {
        self.budgets.get(pool.name()).copied().unwrap_or(pool.default_limits())
    }

    /// The bytes of its file.
    pub fn encode(&self) -> Vec<u8> {
        self.links
            .as_ref()
            .map_or_else(|| MANIFEST.encode(self), |links| PACKED.encode(&(self, links)))
            .0
    }

    /// Reads the bytes of `file`.
    pub fn decode(bytes: &[u8], file: &Path) -> Result<Self> {
        let manifest = if bytes.starts_with(&PACKED.magic) {
            Self::decode_packed(bytes, file)?
        } else {
            Self::decode_baked(bytes, file)?
        };
        manifest.grid.validate().map_err(|(_, cause)| MANIFEST.damaged(file, cause))?;
        let size = manifest.texture_size;
        let is_sound = manifest.roots.len() == manifest.grid.roots().count()
            && manifest.materials.len() <= MAX_MATERIALS
            && manifest.max_depth > 0.0
            && size.is_power_of_two()
            && size <= GroundTexture::MAX_SIZE;
        if is_sound { Ok(manifest) } else { Err(MANIFEST.damaged(file, "its parts do not agree")) }
    }

    fn decode_baked(bytes: &[u8], file: &Path) -> Result<Self> {
        match MANIFEST.stated_version(bytes, file)? {
            1 => MANIFEST.decode_version::<ManifestV1>(1, bytes, file).map(Self::from),
            _ => MANIFEST.decode(bytes, file),
        }
    }

    fn decode_packed(bytes: &[u8], file: &Path) -> Result<Self> {
        let (manifest, links) = match PACKED.stated_version(bytes, file)? {
            1 => {
                let (manifest, links): (ManifestV1, _) = PACKED.decode_version(1, bytes, file)?;
                (manifest.into(), links)
            }
            _ => PACKED.decode(bytes, file)?,
        };
        Ok(Self { links: Some(links), ..manifest })
    }
}

/// A tile as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TileFile {
    /// The tiles beneath it, by [quadrant](wold_core::TileKey::quadrant).
    pub children: [Option<ContentId>; 4],
    /// Its ground.
    pub packed: PackedTile,
}

impl TileFile {
    /// Packs a tile.
    pub fn new(tile: &Tile, children: [Option<ContentId>; 4]) -> Self {
        Self { children, packed: tile.pack() }
    }

    /// The bytes of its file, and their id.
    pub fn encode(&self) -> (Vec<u8>, ContentId) {
        TILE.encode(self)
    }

    /// The same as [`Self::decode`], but for the children alone.
    pub fn children(bytes: &[u8], file: &Path, id: ContentId) -> Result<[Option<ContentId>; 4]> {
        decode_named(&TILE, bytes, file, id)
    }

    /// Reads the bytes of `file`, which should hold the tile `id` of `level`, and its children.
    pub fn decode(
        bytes: &[u8],
        file: &Path,
        id: ContentId,
        level: u8,
    ) -> Result<(Tile, [Option<ContentId>; 4])> {
        let Self { children, packed } = decode_named(&TILE, bytes, file, id)?;
        Ok((packed.unpack(level).map_err(|error| TILE.damaged(file, error))?, children))
    }
}

/// Decodes a file that is named for its content.
pub(crate) fn decode_named<'a, T: Deserialize<'a>>(
    format: &FileFormat,
    bytes: &'a [u8],
    file: &Path,
    id: ContentId,
) -> Result<T> {
    if format.stated_id(bytes, file)? != id {
        return Err(format.damaged(file, "it does not hold what its name says"));
    }
    format.decode(bytes, file)
}
