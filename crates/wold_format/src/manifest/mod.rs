//! The manifest: the root of a baked world's hash tree.

mod old_versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Grid, Result, Sky, SwitchedContent, Viewpoint};
use wold_geography::MapProjection;
use wold_stream::{Limits, Pool};
use wold_terrain::stamps::Stamp;
use wold_terrain::{MAX_MATERIALS, SlopeRule};

use self::old_versions::{ManifestV1, ManifestV2, ManifestV3, ManifestV4};
use crate::sections::{self, Section};
use crate::{BundleLinks, GroundTexture, REBAKE, REPACK, TexelEncoding};

/// The name of the manifest, the file that a game loads.
pub const MANIFEST_FILE: &str = "world.wold";

const BAKED: FileFormat =
    FileFormat { magic: *b"WOLDMANI", version: 5, name: "baked world", help: REBAKE };
/// The manifest of a packed world is followed by its bundle links.
const PACKED: FileFormat =
    FileFormat { magic: *b"WOLDPACK", version: 5, name: "packed world", help: REPACK };

/// All that is known of a baked world before any other file loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// Where the ground's samples lie.
    pub grid: Grid,
    /// The lowest and highest ground, in metres.
    pub height_range: [f32; 2],
    /// The world's sun, haze and sea.
    pub sky: Sky,
    /// The world's named views.
    pub cameras: Vec<Viewpoint>,
    /// The ground's materials, by index. A bake of heights alone has none.
    pub materials: Vec<BakedMaterial>,
    /// How the materials' textures are stored.
    pub texture_encoding: TexelEncoding,
    /// The rules that give materials to slopes that stamps make, from the top material down.
    pub slope_rules: Vec<SlopeRule>,
    /// The tiles of [`Grid::roots`], in that order.
    pub roots: Vec<ContentId>,
    /// Each kind of content that the world has, by its name. See [`sections`].
    pub sections: BTreeMap<String, Section>,
    /// What depends on each state of a switch.
    pub switched: Vec<SwitchedContent>,
    /// The metres that the depths of all stamps together stop at.
    pub max_depth: f32,
    /// The memory limits that the world sets, by the name of their pool.
    pub budgets: BTreeMap<String, Limits>,
    /// The file that makes the next bake incremental. Games do not read it, and a pack has none.
    pub index: Option<ContentId>,
    /// The bytes that the heights of the finest level take.
    pub height_bytes: u64,
    /// The bytes of all files in the data folder.
    pub data_bytes: u64,
    /// How many errors in its source the bake passed over, by giving placeholders or leaving things out.
    pub error_count: u64,
    /// The messages of the first few errors that the bake passed over, with paths that count from the source's folder.
    pub errors: Vec<String>,
    /// The lines of attribution that the world's data asks for, for a game to show.
    pub credits: Vec<String>,
    /// Where on the Earth the world lies, if it was imported from files that say.
    pub projection: Option<MapProjection>,
    /// In a packed world, the bundles that hold the files which the manifest names.
    #[serde(skip)]
    pub links: Option<BundleLinks>,
}

/// A kind of ground.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BakedMaterial {
    /// The material's name in `world.toml`.
    pub name: String,
    /// The material's [`GroundTexture`].
    pub texture: ContentId,
    /// Texels along the side of that texture.
    pub texture_size: u32,
    /// The texture's mean colour, in linear red, green and blue.
    pub color: [f32; 3],
    /// Metres across one copy of the texture.
    pub repeat: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
    /// Whether the texture turns with a road that lays it.
    pub follows_roads: bool,
}

impl BakedMaterial {
    /// A fully rough material that repeats every metre.
    pub fn new(name: &str, texture: ContentId, texture_size: u32, color: [f32; 3]) -> Self {
        Self {
            name: name.to_owned(),
            texture,
            texture_size,
            color,
            repeat: 1.0,
            roughness: 1.0,
            follows_roads: false,
        }
    }
}

impl Manifest {
    /// A manifest with no materials, cameras, sections or statistics yet.
    pub fn new(grid: Grid, roots: Vec<ContentId>) -> Self {
        Self {
            grid,
            height_range: [0.0; 2],
            sky: Sky::default(),
            cameras: Vec::new(),
            materials: Vec::new(),
            texture_encoding: TexelEncoding::Blocks,
            slope_rules: Vec::new(),
            roots,
            sections: BTreeMap::new(),
            switched: Vec::new(),
            max_depth: Stamp::DEFAULT_MAX_DEPTH,
            budgets: BTreeMap::new(),
            index: None,
            height_bytes: 0,
            data_bytes: 0,
            error_count: 0,
            errors: Vec::new(),
            credits: Vec::new(),
            projection: None,
            links: None,
        }
    }

    /// The root file of a section, or `None` if the world has no content of that kind.
    pub fn section(&self, name: &str) -> Option<ContentId> {
        Some(self.sections.get(name)?.root)
    }

    /// One of a section's statistics, or 0 if it has no such count.
    pub fn count(&self, section: &str, name: &str) -> u64 {
        let counts = self.sections.get(section).map(|section| &section.counts);
        counts.and_then(|counts| counts.get(name)).copied().unwrap_or(0)
    }

    /// How many objects the world has.
    pub fn object_count(&self) -> u64 {
        self.count(sections::OBJECTS, sections::OBJECT_COUNT)
    }

    /// How many zones the world has.
    pub fn zone_count(&self) -> u64 {
        self.count(sections::OBJECTS, sections::ZONE_COUNT)
    }

    /// How many instances of vegetation the world stores.
    pub fn instance_count(&self) -> u64 {
        self.count(sections::VEGETATION, sections::INSTANCE_COUNT)
    }

    /// The name of each switch that a layer depends on, in order.
    pub fn switches(&self) -> BTreeSet<&str> {
        self.switched.iter().map(|content| content.condition.switch.as_str()).collect()
    }

    /// A pool's limits, unless a game sets others.
    pub fn limits(&self, pool: Pool) -> Limits {
        self.budgets.get(pool.name()).copied().unwrap_or(pool.default_limits())
    }

    /// Returns the bytes of the manifest's file.
    pub fn encode(&self) -> Vec<u8> {
        let (bytes, _id) = match &self.links {
            Some(links) => PACKED.encode(&(self, links)),
            None => BAKED.encode(self),
        };
        bytes
    }

    /// Reads the bytes of `file`: a baked or packed manifest of any format version so far.
    pub fn decode(bytes: &[u8], file: &Path) -> Result<Self> {
        let format = if bytes.starts_with(&PACKED.magic) { &PACKED } else { &BAKED };
        let manifest = match format.stated_version(bytes, file)? {
            1 => Self::decode_as::<ManifestV1>(1, bytes, file)?,
            2 => Self::decode_as::<ManifestV2>(2, bytes, file)?,
            3 => Self::decode_as::<ManifestV3>(3, bytes, file)?,
            4 => Self::decode_as::<ManifestV4>(4, bytes, file)?,
            newest => Self::decode_as::<Self>(newest, bytes, file)?,
        };
        manifest.grid.validate().map_err(|(_, cause)| BAKED.damaged(file, cause))?;
        if !manifest.is_valid() {
            return Err(BAKED.damaged(file, "its parts do not agree"));
        }
        Ok(manifest)
    }

    /// Reads a baked or packed manifest, where `Layout` is how `version` stored it.
    fn decode_as<Layout>(version: u32, bytes: &[u8], file: &Path) -> Result<Self>
    where
        Layout: DeserializeOwned + Into<Self>,
    {
        if !bytes.starts_with(&PACKED.magic) {
            return BAKED.decode_version(version, bytes, file).map(Layout::into);
        }
        let (manifest, links): (Layout, BundleLinks) =
            PACKED.decode_version(version, bytes, file)?;
        Ok(Self { links: Some(links), ..manifest.into() })
    }

    /// Whether the fields agree with one another, and are within Wold's limits.
    fn is_valid(&self) -> bool {
        let is_texture_size = |size: u32| size.is_power_of_two() && size <= GroundTexture::MAX_SIZE;
        self.roots.len() == self.grid.roots().count()
            && self.materials.len() <= MAX_MATERIALS
            && self.max_depth > 0.0
            && self.materials.iter().all(|material| is_texture_size(material.texture_size))
            && self.slope_rules.len() <= SlopeRule::MAX_COUNT
            && self.slope_rules.iter().all(|rule| rule.is_valid(self.materials.len()))
    }
}
